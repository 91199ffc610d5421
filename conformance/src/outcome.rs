//! Collects verdicts, and turns them into a report.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use upheld_report::{Check, Failure, Level, Load, Report, Secrets, Selection, Status};

use crate::revision::{STREAMABLE, Transport};
use crate::verdict::{Stop, Verdict, skip};
use crate::{Options, Progress, Revision, Role, catalogue};

/// Starts the reason of a check that is for another transport or revision.
pub(crate) const ELSEWHERE: &str = "only for";

/// What every check says of itself.
#[derive(Clone, Copy)]
pub(crate) struct About {
    pub id: &'static str,
    pub on: &'static [Transport],
    /// What it does, for `upheld explain`.
    pub how: &'static str,
}

/// One revision over one transport.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Dialect {
    pub transport: Transport,
    pub revision: Revision,
}

pub(crate) struct Run<'a> {
    pub options: &'a Options,
    selection: &'a Selection,
    progress: &'a dyn Fn(Progress),
    planned: Cell<usize>,
    done: Cell<usize>,
    verdicts: RefCell<Vec<(Dialect, &'static str, Verdict)>>,
    notes: RefCell<Vec<String>>,
    name: RefCell<Option<String>>,
    /// By check: what a soak measured, and whether memory still grew at its end.
    loads: RefCell<HashMap<&'static str, (Vec<Load>, bool)>>,
}

impl<'a> Run<'a> {
    pub fn new(options: &'a Options, selection: &'a Selection, progress: &'a dyn Fn(Progress)) -> Self {
        progress(Progress { done: 0, total: 0, label: "finding out what the subject speaks" });
        let (verdicts, notes, name, loads) = Default::default();
        Self { options, selection, progress, planned: Cell::new(0), done: Cell::new(0), verdicts, notes, name, loads }
    }

    pub fn applies(about: About, dialect: Dialect) -> bool {
        // Some programs name 2024-11-05 over the transport that came after it, whose rules then still hold.
        let revision =
            if about.on == STREAMABLE { dialect.revision.max(Revision::V2025_03_26) } else { dialect.revision };
        about.on.contains(&dialect.transport) && catalogue::basis(about.id, revision).is_some()
    }

    pub fn wants(&self, about: About, dialect: Dialect) -> bool {
        self.selection.includes(about.id) && Self::applies(about, dialect)
    }

    /// Announces the checks that will run, and records a skip for each selected one that fits none of `dialects`.
    pub fn plan(&self, checks: impl IntoIterator<Item = About>, dialects: &[Dialect], runs: usize) {
        self.planned.set(self.planned.get() + runs);
        for about in checks {
            if !self.selection.includes(about.id) || dialects.iter().any(|dialect| Self::applies(about, *dialect)) {
                continue;
            }
            let known = dialects.iter().find(|dialect| catalogue::basis(about.id, dialect.revision).is_some());
            let reason = match known {
                Some(_) => format!("{ELSEWHERE} {}", Transport::names(about.on)),
                None => format!("{ELSEWHERE} {}", catalogue::revisions_of(about.id)),
            };
            if let Some(dialect) = known.or(dialects.first()) {
                self.verdicts.borrow_mut().push((*dialect, about.id, skip(reason)));
            }
        }
    }

    pub fn record(&self, about: About, dialect: Dialect, verdict: Verdict) {
        if self.wants(about, dialect) {
            self.verdicts.borrow_mut().push((dialect, about.id, verdict));
            self.done.set(self.done.get() + 1);
            self.show(about.id);
        }
    }

    pub fn selects_any<'b>(&self, mut ids: impl Iterator<Item = &'b str>) -> bool {
        ids.any(|id| self.selection.includes(id))
    }

    /// Says what is going on, between two verdicts.
    pub fn show(&self, label: &str) {
        (self.progress)(Progress { done: self.done.get(), total: self.planned.get(), label });
    }

    /// Keeps what a soak measured for a check.
    pub fn attach(&self, id: &'static str, loads: Vec<Load>, grows: bool) {
        self.loads.borrow_mut().insert(id, (loads, grows));
    }

    /// Where a gateway's check looks, by the role that it comes from.
    fn face(&self, id: &str) -> Option<(usize, &'static str)> {
        let face = Role::ALL.iter().position(|role| role.own_checks().iter().any(|about| about.id == id))?;
        (self.options.role == Role::Gateway).then(|| (face, ["front", "back", "through"][face]))
    }

    pub fn note(&self, note: String) {
        if !self.notes.borrow().contains(&note) {
            self.notes.borrow_mut().push(note);
        }
    }

    /// Takes the name that the subject gives itself.
    pub fn introduce(&self, implementation: &serde_json::Value) {
        if let Some(name) = implementation["name"].as_str() {
            self.name.borrow_mut().get_or_insert_with(|| crate::wire::trace::clip(name));
        }
    }

    pub fn subject_name(&self) -> String {
        let given = self.options.command.first().or(self.options.url.as_ref());
        self.name.borrow().as_ref().or(given).cloned().unwrap_or_default()
    }

    pub fn into_report(self, secrets: &Secrets) -> Report {
        let order = self.options.role.check_ids();
        let mut verdicts = self.verdicts.take();
        verdicts.sort_by_cached_key(|(dialect, id, _)| {
            (self.face(id), *dialect, order.iter().position(|known| known == id))
        });
        let mut report = Report::default();
        report.checks =
            verdicts.iter().map(|(dialect, id, verdict)| self.check(id, *dialect, verdict, secrets)).collect();
        report.notes = self.notes.take();
        if report.checks.iter().all(|check| check.status == Status::Skip) {
            report.error = Some("nothing was examined: every selected check was skipped".to_owned());
        }
        report
    }

    fn check(&self, id: &str, dialect: Dialect, verdict: &Verdict, secrets: &Secrets) -> Check {
        let (status, detail) = match verdict {
            Ok(seen) => (Status::Pass, seen.as_str()),
            Err(stop @ Stop::Fail(_)) => (Status::Fail, stop.cause()),
            Err(stop) => (Status::Skip, stop.cause()),
        };
        let basis = catalogue::nearest_basis(id, dialect.revision);
        let level = basis.map_or(Level::Practice, |requirement| requirement.level);
        let Dialect { revision, transport } = dialect;
        let mut check = Check::new(id, revision.date(), transport.name(), level, status, detail.to_owned());
        check.source = basis.map(|requirement| requirement.link(revision));
        check.face = self.face(id).map(|(_, face)| face.to_owned());
        let (loads, grows) = self.loads.borrow_mut().remove(id).unwrap_or_default();
        check.loads = loads;
        check.undecided = matches!(verdict, Err(Stop::Undecided(_)));
        check.suspected = check.undecided && grows;
        if let Err(Stop::Fail(mismatch)) = verdict {
            let mut failure = Failure::default();
            failure.expected = mismatch.expected.clone();
            failure.observed = check.detail.clone();
            failure.exchange = mismatch.exchange.clone();
            failure.stderr = mismatch.stderr.clone();
            failure.reproduce = self.reproduce(id, revision, secrets);
            check.failure = Some(failure);
            // Nobody asks for a soak or a takeover in order to ignore its outcome.
            let is_asked_for =
                self.selection.names(id) || self.options.role == Role::Soak || id.starts_with("takeover-");
            check.fails_run = level <= self.options.fail_on || is_asked_for;
        }
        check
    }

    fn reproduce(&self, id: &str, revision: Revision, secrets: &Secrets) -> String {
        let Options { invocation, command, directory, .. } = self.options;
        let mut words: Vec<&str> = invocation.iter().map(String::as_str).collect();
        words.extend(["--only", id]);
        // Naming the revision that a client chose by itself would change what the mocks may do.
        let is_front = self.options.role == Role::Server || matches!(self.face(id), Some((0, _)));
        if is_front || (self.options.role != Role::Gateway && !self.options.revisions.is_empty()) {
            words.extend(["--revision", revision.date()]);
        }
        // A saved subject has a directory, and the invocation names its command.
        if !command.is_empty() && directory.is_none() {
            words.push("--");
            words.extend(command.iter().map(String::as_str));
        }
        // Quoting could split a secret.
        let words: Vec<String> = words.iter().map(|word| secrets.mask(word)).collect();
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "))
    }
}
