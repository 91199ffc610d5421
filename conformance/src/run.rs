//! One run: which checks it makes, how far it is, and their results.

use std::cell::{Cell, RefCell};

use serde_json::Value;
use upheld_report::{Level, Load, Secrets, Selection};
use upheld_sandbox::was_interrupted;

use crate::about::About;
use crate::observations::Observations;
use crate::result::{CheckResult, Face};
use crate::revision::{Protocol, Transport};
use crate::wire::message::{CLIENT_NAME, MOCK_NAME};
use crate::wire::trace::clip;
use crate::{Options, Progress, Role, catalogue};

pub(crate) struct Run<'a> {
    pub options: &'a Options,
    selection: &'a Selection,
    progress: &'a dyn Fn(Progress),
    planned: Cell<usize>,
    done: Cell<usize>,
    pub results: RefCell<Vec<CheckResult>>,
    pub notes: RefCell<Vec<String>>,
    name: RefCell<Option<String>>,
}

impl<'a> Run<'a> {
    pub fn new(options: &'a Options, selection: &'a Selection, progress: &'a dyn Fn(Progress)) -> Self {
        progress(Progress { done: 0, total: 0, label: "detecting the transport and the revisions" });
        let (results, notes, name) = Default::default();
        Self { options, selection, progress, planned: Cell::new(0), done: Cell::new(0), results, notes, name }
    }

    pub fn wants(&self, about: About, protocol: Protocol) -> bool {
        self.selection.includes(about.id) && about.applies(protocol)
    }

    /// Announces the checks that will run, and records a skip for each selected one that fits none of `protocols`.
    pub fn plan(&self, face: Face, checks: impl IntoIterator<Item = About>, protocols: &[Protocol], runs: usize) {
        self.planned.set(self.planned.get() + runs);
        for about in checks {
            if !self.selection.includes(about.id) || protocols.iter().any(|protocol| about.applies(*protocol)) {
                continue;
            }
            let requirements = catalogue::judged_by(about.id);
            let known = protocols.iter().find(|it| requirements.iter().any(|one| one.holds_in(it.revision)));
            let scope = if known.is_some() { Transport::names(about.on) } else { catalogue::revisions_of(about.id) };
            if let Some(protocol) = known.or(protocols.first()) {
                self.push(face, about, *protocol, Observations::default().summarized(format!("only for {scope}")));
            }
        }
    }

    pub fn record(&self, face: Face, about: About, protocol: Protocol, observed: impl Into<Observations>) {
        // Ctrl-C kills the subject, which must not be blamed for that.
        if self.wants(about, protocol) && !was_interrupted() {
            self.push(face, about, protocol, observed.into());
            self.done.set(self.done.get() + 1);
            self.show(about.id);
        }
    }

    fn push(&self, face: Face, about: About, protocol: Protocol, observed: Observations) {
        let is_asked_for = about.is_opt_in || self.selection.names(about.id);
        let fail_on = if is_asked_for { Level::Practice } else { self.options.fail_on };
        let mut result = CheckResult::new(about, protocol, observed, fail_on);
        if let role @ (Role::Gateway | Role::Agent) = self.options.role {
            result.face = Some(face).filter(|_| role == Role::Gateway);
            result.edit_texts(|text| face.reword(text, role));
        }
        self.results.borrow_mut().push(result);
    }

    /// Gives a recorded check what a soak measured, and says whether memory still grew at its end.
    pub fn attach(&self, id: &str, loads: Vec<Load>, grows: bool) {
        if let Some(result) = self.results.borrow_mut().iter_mut().find(|result| result.about.id == id) {
            (result.loads, result.suspected) = (loads, grows && result.is_undecided());
        }
    }

    pub fn selects_any<'b>(&self, mut ids: impl Iterator<Item = &'b str>) -> bool {
        ids.any(|id| self.selection.includes(id))
    }

    /// Says what is going on, between two verdicts.
    pub fn show(&self, label: &str) {
        (self.progress)(Progress { done: self.done.get(), total: self.planned.get(), label });
    }

    pub fn note(&self, note: String) {
        if !self.notes.borrow().contains(&note) && !was_interrupted() {
            self.notes.borrow_mut().push(note);
        }
    }

    /// Takes the name that the subject gives itself. A bridge may only pass on that of upheld's own client or mock.
    pub fn introduce(&self, implementation: &Value) {
        let is_own = |name: &&str| !name.trim().is_empty() && !name.contains(CLIENT_NAME) && !name.contains(MOCK_NAME);
        if let Some(name) = implementation["name"].as_str().filter(is_own) {
            self.name.borrow_mut().get_or_insert_with(|| clip(name));
        }
    }

    pub fn subject_name(&self) -> String {
        self.name.borrow().clone().unwrap_or_else(|| self.options.subject())
    }

    /// The command that runs this one check again.
    pub fn reproduce(&self, result: &CheckResult, secrets: &Secrets) -> String {
        let Options { invocation, command, directory, role, revisions, .. } = self.options;
        let mut words: Vec<&str> = invocation.iter().map(String::as_str).collect();
        words.extend(["--only", result.about.id]);
        // Naming the revision that a client chose by itself would change what the mocks may do.
        let is_front = *role == Role::Server || result.face == Some(Face::Front);
        if is_front || (*role != Role::Gateway && !revisions.is_empty()) {
            words.extend(["--revision", result.protocol.revision.date()]);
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
