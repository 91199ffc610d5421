//! Writes a first ledger from a run.

use std::io::Write;
use std::path::Path;

use indexmap::IndexSet;
use serde_json::{Value, json};
use upheld_report::Status;

use super::entry::Standing;
use super::read::FORMAT;
use crate::catalogue::{REQUIREMENTS, Requirement};
use crate::result::{CheckResult, Judged};
use crate::revision::Protocol;
use crate::verdict::count;
use crate::wire::message::Message;
use crate::{Error, pattern};

type Evidence<'a> = (&'a CheckResult, &'a Judged);

/// A ledger holds reasons that a person wrote.
pub(crate) fn refuse_to_replace(path: &Path) -> Result<(), Error> {
    match path.symlink_metadata() {
        Ok(_) => Err(Error::new(format!(
            "{} already exists; pass it as `--requirements` to compare a run with it",
            path.display()
        ))),
        Err(_) if !directory_of(path).is_dir() => {
            Err(Error::new(format!("{} is not a directory", directory_of(path).display())))
        }
        Err(_) => Ok(()),
    }
}

fn directory_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Records each requirement that the run exercised, and says what was written.
pub(crate) fn write(path: &Path, subject: &str, results: &[CheckResult]) -> Result<String, Error> {
    let entries: Vec<Value> = REQUIREMENTS.iter().flat_map(|requirement| entries(requirement, results)).collect();
    let failures = count(entries.iter().filter(|entry| entry.get("reason").is_some()).count(), "known failure");
    let requirements = count(entries.iter().map(|entry| &entry["id"]).collect::<IndexSet<_>>().len(), "requirement");
    let note = format!("wrote {requirements} to {}, with {failures}", path.display());
    let document = json!({ "format": FORMAT, "subject": subject, "requirements": entries });
    let created = std::fs::File::create_new(path)
        .and_then(|mut file| writeln!(file, "{document:#}").inspect_err(|_| _ = std::fs::remove_file(path)));
    created.map(|()| note).map_err(|error| Error::new(format!("cannot write {}: {error}", path.display())))
}

/// One entry, unless the subject meets the requirement in one revision or transport and violates it in another.
fn entries(requirement: &Requirement, results: &[CheckResult]) -> Vec<Value> {
    let all = results.iter().flat_map(CheckResult::verdicts);
    let evidence: Vec<Evidence> = all.filter(|(_, judged)| judged.requirement.id == requirement.id).collect();
    let (failed, others): (Vec<Evidence>, Vec<Evidence>) =
        evidence.iter().partition(|(_, it)| it.status() == Status::Fail);
    let failing: IndexSet<Protocol> = failed.iter().map(|(result, _)| result.protocol).collect();
    let is_open = |protocol| {
        failing.contains(&protocol) || others.iter().any(|(it, judged)| it.protocol == protocol && judged.is_undecided)
    };
    let met: Vec<Evidence> = others
        .iter()
        .copied()
        .filter(|(it, judged)| judged.status() == Status::Pass && !is_open(it.protocol))
        .collect();
    if failed.is_empty() || met.is_empty() {
        return entry(if failed.is_empty() { &met } else { &failed }, json!({})).into_iter().collect();
    }
    let limits = |Protocol { transport, revision }: Protocol| match () {
        () if met.iter().all(|(it, _)| it.protocol.transport != transport) => json!({ "transport": transport.name() }),
        () if met.iter().all(|(it, _)| it.protocol.revision != revision) => json!({ "revision": revision.date() }),
        () => json!({ "transport": transport.name(), "revision": revision.date() }),
    };
    let scopes: IndexSet<Value> = failing.iter().copied().map(limits).collect();
    let excuses = scopes.into_iter().filter_map(|scope| {
        entry(&failed.iter().copied().filter(|(it, _)| limits(it.protocol) == scope).collect::<Vec<_>>(), scope)
    });
    entry(&met, json!({})).into_iter().chain(excuses).collect()
}

fn entry(evidence: &[Evidence], limits: Value) -> Option<Value> {
    let (result, judged) = evidence.last()?;
    let requirement = judged.requirement;
    let mut entry = json!({ "id": requirement.id, "status": Standing::Implemented });
    limits.members().for_each(|(key, value)| entry[key] = value.clone());
    if let Some(first) = judged.violations.first() {
        let violations = evidence.iter().flat_map(|(_, judged)| &judged.violations);
        let observed: IndexSet<String> = violations.map(|one| pattern::of(&one.mismatch.observed)).collect();
        entry["status"] = json!(Standing::KnownFailure);
        entry["reason"] = json!(format!("{}: {}", result.about.id, first.mismatch.observed));
        entry["observed"] = json!(observed);
    }
    entry["level"] = json!(judged.level);
    entry["summary"] = json!(requirement.summary);
    entry["source"] = json!(result.link(requirement));
    entry["checks"] = json!(requirement.checks);
    Some(entry)
}
