//! `requirements.json`: what a program's owner says of it, held against a run in both directions.

mod file;

use upheld_report::{Check, Finding, Place, Report, Selection, Status};

use self::file::{Entry, Standing};
pub(crate) use self::file::{Ledger, refuse_to_replace, write};
use crate::{Role, catalogue};

const CLAIM_BROKEN: &str = "ledger-claim-broken";
const CLAIM_UNVERIFIED: &str = "ledger-claim-unverified";
const EXCUSE_STALE: &str = "ledger-excuse-stale";

pub(crate) const RULES: [(&str, &str); 3] = [
    (
        CLAIM_BROKEN,
        "The ledger says `implemented`, and a check of that entry fails. Mend the program, or record a `known-failure` with its reason.",
    ),
    (
        CLAIM_UNVERIFIED,
        "The ledger says `implemented`, and no check of that entry reached a verdict. This is a warning; `--deny warnings` makes it fail the run.",
    ),
    (
        EXCUSE_STALE,
        "The ledger excuses an entry whose checks now pass. Record it as `implemented`, so that it stays that way.",
    ),
];

/// The results that bear on a requirement or a check.
fn evidence<'a>(id: &str, checks: &'a [Check]) -> Vec<&'a Check> {
    checks.iter().filter(|check| bears_on(id, check)).collect()
}

fn bears_on(id: &str, check: &Check) -> bool {
    let Some(requirement) = catalogue::find(id) else { return check.id == id };
    let is_in_force = |revision| requirement.holds_in(revision) || catalogue::basis(&check.id, revision).is_none();
    requirement.checks.contains(&check.id) && check.revision.parse().is_ok_and(is_in_force)
}

fn checks_of(id: &str) -> Vec<&str> {
    catalogue::find(id).map_or(vec![id], |requirement| requirement.checks.iter().map(String::as_str).collect())
}

impl Ledger {
    pub fn hold(&self, report: &mut Report, role: Role, selection: &Selection) {
        let ids = role.check_ids();
        let is_judged =
            |entry: &&Entry| checks_of(&entry.id).iter().any(|id| ids.contains(id) && selection.includes(id));
        let (claims, excuses): (Vec<&Entry>, Vec<&Entry>) =
            self.entries.iter().filter(is_judged).partition(|entry| entry.status == Standing::Implemented);
        // An entry for a check is more exact than one for a requirement, and wins over it.
        let has_own_excuse = |check: &Check| excuses.iter().any(|entry| entry.id == check.id);
        for check in report.checks.iter_mut().filter(|check| check.status == Status::Fail) {
            if !has_own_excuse(check) && claims.iter().any(|entry| bears_on(&entry.id, check)) {
                check.fails_run = true;
            } else if let Some(excuse) = excuses.iter().find(|entry| bears_on(&entry.id, check)) {
                (check.fails_run, check.excused) = (false, excuse.reason.clone());
            }
        }
        for check in report.checks.iter_mut().filter(|check| check.suspected) {
            check.suspected = !excuses.iter().any(|entry| bears_on(&entry.id, check));
        }
        let of_claims = claims.iter().filter_map(|entry| Some((entry, judge_claim(entry, &report.checks)?)));
        let of_excuses =
            excuses.iter().filter_map(|entry| Some((entry, judge_excuse(entry, &report.checks, selection)?)));
        for (entry, mut finding) in of_claims.chain(of_excuses).collect::<Vec<_>>() {
            finding.program.clone_from(&self.subject);
            let (line, column) = entry.position;
            report
                .findings
                .push(finding.at(Place::new(&self.file, line, column, entry.id.len() as u32 + 2), "recorded here"));
        }
    }
}

fn judge_claim(entry: &Entry, checks: &[Check]) -> Option<Finding> {
    let (id, evidence) = (&entry.id, evidence(&entry.id, checks));
    if let Some(failed) = evidence.iter().find(|check| check.status == Status::Fail && check.excused.is_none()) {
        let finding =
            Finding::new(CLAIM_BROKEN, id, format!("`{id}` is recorded as implemented, and `{}` fails", failed.id));
        return Some(
            finding.note(&failed.detail).help("mend the program, or record a `known-failure` with its reason"),
        );
    }
    // A check for another transport or revision is another run's to verify.
    let skipped = evidence.iter().find(|check| !check.detail.starts_with(crate::outcome::ELSEWHERE))?;
    evidence.iter().all(|check| check.status == Status::Skip).then(|| {
        let finding = Finding::new(
            CLAIM_UNVERIFIED,
            id,
            format!("`{id}` is recorded as implemented, and this run could not verify it"),
        );
        finding.certain(false).note(&skipped.detail).help("give the check what it needs, or remove the entry")
    })
}

fn judge_excuse(entry: &Entry, checks: &[Check], selection: &Selection) -> Option<Finding> {
    let (id, evidence) = (&entry.id, evidence(&entry.id, checks));
    let is_open = |check: &&Check| check.status == Status::Fail || check.undecided;
    let has_run_whole = checks_of(id).iter().all(|check| selection.includes(check));
    let passes =
        has_run_whole && evidence.iter().any(|check| check.status == Status::Pass) && !evidence.iter().any(is_open);
    let message = format!("`{id}` is recorded as {}, and now passes", entry.status.word());
    passes.then(|| Finding::new(EXCUSE_STALE, id, message).help("record it as `implemented`"))
}

/// Holds the registry's claims: each must have been seen to pass.
pub(crate) fn hold_claims(claims: &[(String, String)], subject: &str, report: &mut Report, selection: &Selection) {
    for (id, text) in claims.iter().filter(|(id, _)| selection.includes(id)) {
        let results = evidence(id, &report.checks);
        let failed = results.iter().find(|check| check.status == Status::Fail);
        let unproven = failed.or(results.first().filter(|_| results.iter().all(|check| check.status == Status::Skip)));
        if let Some(check) = unproven {
            let outcome = if failed.is_some() { "fails" } else { "was skipped" };
            let finding =
                Finding::new("claim-unproven", text, format!("the claim \"{text}\" rests on `{id}`, which {outcome}"));
            let mut finding = finding.note(&check.detail).help("mend the program, or take the claim back");
            finding.program = subject.to_owned();
            report.findings.push(finding);
        }
    }
}
