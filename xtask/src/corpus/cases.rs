//! Known bugs, their fixed releases, and traps.

use anyhow::Result;
use serde::Deserialize;

use super::crates::{Checker, Severity};

const LEAST_FOUND: usize = 17;
const LEAST_ERRORS: usize = 11;
const MOST_FALSE_WARNINGS: usize = 2;

#[derive(Deserialize)]
struct Cases {
    bugs: Vec<Case>,
    traps: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    #[serde(rename = "crate")]
    spec: String,
    rule: String,
    name: String,
    fixed: Option<String>,
}

/// Prints each case, and says whether the targets are met.
pub fn score(checker: &Checker) -> Result<bool> {
    let Cases { bugs, traps } = toml::from_str(include_str!("../../corpus/cases.toml"))?;
    let judge = |spec: &str, case: &Case, if_found: &str, if_not: &str| -> Result<Option<Severity>> {
        let found = checker.check_crate(spec)?.severity(&case.rule, &case.name);
        let verdict = found.map_or(if_not.to_owned(), |severity| format!("{if_found} ({severity:?})"));
        println!("{verdict:24}{spec:26}{:22}{}", case.rule, case.name);
        Ok(found)
    };
    let hits: Vec<_> = bugs.iter().map(|bug| judge(&bug.spec, bug, "hit", "MISS")).collect::<Result<_>>()?;
    let fixed = bugs.iter().filter_map(|bug| Some((bug.fixed.as_ref()?, bug)));
    let clean = fixed.chain(traps.iter().map(|trap| (&trap.spec, trap)));
    let alarms: Vec<_> = clean.map(|(spec, case)| judge(spec, case, "FALSE ALARM", "quiet")).collect::<Result<_>>()?;

    let count = |all: &[Option<Severity>], severity: Severity| all.iter().filter(|one| **one == Some(severity)).count();
    let (found, errors) = (hits.iter().flatten().count(), count(&hits, Severity::Error));
    let (false_errors, false_warnings) = (count(&alarms, Severity::Error), count(&alarms, Severity::Warning));
    println!(
        "bugs: {found} of {} found (at least {LEAST_FOUND}), {errors} as errors (at least {LEAST_ERRORS})",
        bugs.len()
    );
    println!(
        "{} traps and {} fixed releases: {false_errors} errors (none), {false_warnings} warnings (at most {MOST_FALSE_WARNINGS})\n",
        traps.len(),
        alarms.len() - traps.len()
    );
    Ok(found >= LEAST_FOUND && errors >= LEAST_ERRORS && false_errors == 0 && false_warnings <= MOST_FALSE_WARNINGS)
}
