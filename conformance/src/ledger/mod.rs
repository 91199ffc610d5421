//! `requirements.json`: what a program's owner says of it, compared with a run in both directions.

mod entry;
mod read;
mod write;

use upheld_report::{Finding, Place, Selection, Status};

use self::entry::Entry;
pub(crate) use self::read::Ledger;
pub(crate) use self::write::{refuse_to_replace, write};
use crate::pattern;
use crate::result::{CheckResult, Judged};

const CLAIM_BROKEN: &str = "ledger-claim-broken";
const CLAIM_UNVERIFIED: &str = "ledger-claim-unverified";
const FAILURE_CHANGED: &str = "ledger-failure-changed";
const EXCUSE_STALE: &str = "ledger-excuse-stale";

pub(crate) const RULES: [(&str, &str); 4] = [
    (
        CLAIM_BROKEN,
        "The ledger says `implemented`, and the run violates that entry. Fix the program, or record a `known-failure` with its reason.",
    ),
    (
        CLAIM_UNVERIFIED,
        "The ledger says `implemented`, and the run did not exercise that entry. This is a warning; `--deny warnings` makes it fail the run.",
    ),
    (
        FAILURE_CHANGED,
        "The ledger allows one failure for this entry, and the run observed a different one. Fix the program, or add the new failure to the entry's `observed`, where `*` stands for any text.",
    ),
    (
        EXCUSE_STALE,
        "The ledger lists a failure that no longer happens. Record the entry as `implemented`, so that a regression fails the run. This is only a warning if the entry has no `observed` and another requirement of the same check still fails.",
    ),
];

impl Ledger {
    /// Excuses the violations that the ledger covers, and reports where it and the run disagree. Only a complete
    /// run can show that an entry is stale or unverified.
    pub fn hold(&self, results: &mut [CheckResult], selection: &Selection, is_complete: bool) -> Vec<Finding> {
        let mut findings: Vec<Option<Finding>> = vec![None; self.entries.len()];
        for result in results.iter_mut() {
            self.apply(result, &mut findings);
        }
        let located = self.entries.iter().zip(findings).filter_map(|(entry, finding)| {
            let finding = finding.or_else(|| match entry.is_excuse() {
                _ if !is_complete => None,
                true => self.stale(entry, results, selection),
                false => self.unverified(entry, results),
            })?;
            let (line, column) = entry.position;
            Some(finding.at(Place::new(&self.file, line, column, entry.id.len() as u32 + 2), "recorded here"))
        });
        located.collect()
    }

    /// The entries that decide on a requirement in this result, with their positions.
    fn deciding<'a>(&'a self, result: &CheckResult, judged: &Judged) -> Vec<(usize, &'a Entry)> {
        let mut entries: Vec<_> = self.entries.iter().enumerate().filter(|(_, it)| it.names(result, judged)).collect();
        let narrowest = entries.iter().map(|(_, entry)| entry.narrowness(result)).max();
        entries.retain(|(_, entry)| Some(entry.narrowness(result)) == narrowest);
        entries
    }

    fn apply(&self, result: &mut CheckResult, findings: &mut [Option<Finding>]) {
        for position in 0..result.requirements.len() {
            let deciding = self.deciding(result, &result.requirements[position]);
            result.suspected &= !deciding.iter().any(|(_, entry)| entry.is_excuse());
            for number in 0..result.requirements[position].violations.len() {
                let observed = &result.requirements[position].violations[number].mismatch.observed;
                let excuse = deciding.iter().map(|(_, entry)| *entry).find(|entry| entry.excuses(result, observed));
                let quoting =
                    || self.entries.iter().find(|entry| deciding.is_empty() && entry.quotes(result, observed));
                let excuse = excuse.or_else(quoting);
                let unmet = deciding.first().filter(|_| excuse.is_none());
                if let Some((index, entry)) = unmet {
                    findings[*index].get_or_insert_with(|| contradiction(entry, result.about.id, observed));
                }
                let violation = &mut result.requirements[position].violations[number];
                violation.fails_run = excuse.is_none() && (violation.fails_run || unmet.is_some());
                violation.excuse = excuse.and_then(|entry| entry.reason.clone());
            }
        }
    }

    /// The verdicts that an entry is about. One for another transport or revision is another run's to judge.
    fn evidence<'a>(&self, entry: &Entry, results: &'a [CheckResult]) -> Vec<(&'a CheckResult, &'a Judged)> {
        let all = results.iter().flat_map(CheckResult::verdicts);
        let decides = |result, judged| self.deciding(result, judged).iter().any(|(_, one)| std::ptr::eq(*one, entry));
        all.filter(|(result, judged)| entry.names(result, judged) && decides(result, judged)).collect()
    }

    fn unverified(&self, entry: &Entry, results: &[CheckResult]) -> Option<Finding> {
        let (id, evidence) = (&entry.id, self.evidence(entry, results));
        let (first, _) = evidence.first().filter(|_| evidence.iter().all(|(_, it)| it.status() == Status::Skip))?;
        let message = format!("`{id}` is recorded as implemented, and this run could not verify it");
        let why = match first.status() {
            Status::Skip => first.detail.clone(),
            _ => format!("`{}` did not exercise it", first.about.id),
        };
        let finding = Finding::new(CLAIM_UNVERIFIED, id, message).certain(false).note(why);
        Some(finding.help("give the check what it needs, or remove the entry"))
    }

    fn stale(&self, entry: &Entry, results: &[CheckResult], selection: &Selection) -> Option<Finding> {
        let (id, evidence) = (&entry.id, self.evidence(entry, results));
        let is_open = |judged: &Judged| judged.status() == Status::Fail || judged.is_undecided;
        let is_met = entry.checks().iter().all(|check| selection.includes(check))
            && evidence.iter().any(|(_, judged)| judged.status() == Status::Pass)
            && !evidence.iter().any(|(_, judged)| is_open(judged));
        let finding = is_met.then(|| {
            let message = format!("`{id}` is recorded as {}, and now passes", entry.status.word());
            Finding::new(EXCUSE_STALE, id, message).help("record it as `implemented`")
        })?;
        let is_same_check =
            |result: &&CheckResult| entry.checks().contains(&result.about.id) && entry.covers(result.protocol);
        let mut siblings = results.iter().filter(is_same_check).flat_map(|result| &result.requirements);
        let is_another = |judged: &&Judged| judged.status() == Status::Fail && judged.requirement.id != *id;
        Some(match siblings.find(is_another).filter(|_| entry.observed.is_empty()) {
            Some(other) => {
                finding.certain(false).note(format!("the requirement that fails is `{}`", other.requirement.id))
            }
            None => finding,
        })
    }
}

fn contradiction(entry: &Entry, check: &str, observed: &str) -> Finding {
    let id = &entry.id;
    if !entry.is_excuse() {
        let finding = Finding::new(CLAIM_BROKEN, id, format!("`{id}` is recorded as implemented, and `{check}` fails"));
        return finding.note(observed).help("fix the program, or record a `known-failure` with its reason");
    }
    let recorded = entry.failure_in_reason().map_or_else(|| entry.observed.join("; "), |(_, text)| text.to_owned());
    let pattern = serde_json::Value::from(pattern::of(observed));
    Finding::new(FAILURE_CHANGED, id, format!("`{id}` fails differently from the failure that the ledger records"))
        .note(format!("recorded: {recorded}"))
        .note(format!("observed: {observed}"))
        .help(format!("fix the program, or add {pattern} to the entry's `observed`"))
}

/// The registry's claims whose checks ran and were not seen to pass.
pub(crate) fn unproven_claims(claims: &[(String, String)], results: &[CheckResult]) -> Vec<Finding> {
    let unproven = |(id, text): &(String, String)| {
        let own: Vec<&CheckResult> = results.iter().filter(|result| result.about.id == id).collect();
        let (outcome, detail) = match own.iter().find_map(|result| result.worst()) {
            Some((_, violation)) => ("fails", &violation.mismatch.observed),
            None if own.iter().all(|result| result.status() == Status::Skip) => ("was skipped", &own.first()?.detail),
            None => return None,
        };
        let message = format!("the claim \"{text}\" depends on the check `{id}`, which {outcome}");
        Some(Finding::new("claim-unproven", text, message).note(detail).help("fix the program, or remove the claim"))
    };
    claims.iter().filter_map(unproven).collect()
}
