//! The share of findings that are true, by a label for each.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Deserialize;

use super::crates::{Checker, Severity};

const LEAST_TRUE: [(Severity, f64); 2] = [(Severity::Error, 95.0), (Severity::Warning, 75.0)];

/// For each crate and rule, the names whose findings are true. Any other finding counts as false.
#[derive(Deserialize)]
pub struct Labels(BTreeMap<String, BTreeMap<String, Vec<String>>>);

impl Labels {
    pub fn read() -> Result<Self> {
        Ok(toml::from_str(include_str!("../../corpus/labels.toml"))?)
    }

    pub fn crates(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Prints the findings that are not known to be true, and says whether the targets are met.
    pub fn score(&self, checker: &Checker) -> Result<bool> {
        let mut judged: Vec<(Severity, bool)> = Vec::new();
        let mut by_rule: BTreeMap<(Severity, String), usize> = BTreeMap::new();
        for (spec, labelled) in &self.0 {
            let findings = checker.check_crate(spec)?.findings.into_iter();
            let distinct: BTreeSet<_> =
                findings.map(|finding| (finding.severity, finding.rule, finding.name)).collect();
            for (severity, rule, name) in distinct {
                let is_true = labelled.get(&rule).is_some_and(|names| names.contains(&name));
                if !is_true {
                    println!("{:24}{spec:26}{rule:22}{name}", format!("false ({severity:?})"));
                }
                judged.push((severity, is_true));
                *by_rule.entry((severity, rule)).or_default() += 1;
            }
        }
        by_rule.iter().for_each(|((severity, rule), count)| println!("{count:4} {severity:?} {rule}"));
        let mut met = true;
        for (severity, least) in LEAST_TRUE {
            let [right, wrong] =
                [true, false].map(|label| judged.iter().filter(|one| **one == (severity, label)).count());
            let share = 100.0 * right as f64 / (right + wrong) as f64;
            println!(
                "{severity:?}s in {} crates: {right} of {} true, {share:.0}% (at least {least}%)",
                self.0.len(),
                right + wrong
            );
            met &= share >= least;
        }
        println!();
        Ok(met)
    }
}
