//! `upheld diff` on pairs of published releases, against the breaks that they are known to have.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use serde::Deserialize;
use upheld_sandbox::ScratchDir;

use crate::corpus::crates;
use crate::repo::{self, Profile};

/// Compare pairs of real releases with `upheld diff`, and fail on a false or a missed break.
#[derive(Args)]
pub struct Releases {}

#[derive(Deserialize)]
struct Labels {
    pair: Vec<Pair>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pair {
    name: String,
    base: String,
    head: String,
    #[serde(default)]
    breaks: Vec<String>,
    #[serde(default)]
    possible: Vec<String>,
}

#[derive(Deserialize)]
struct Report {
    #[serde(default)]
    changes: Vec<Change>,
    error: Option<String>,
}

#[derive(Deserialize)]
struct Change {
    impact: String,
    message: String,
}

impl Change {
    fn is(&self, label: &str) -> bool {
        let (member, words) = label.split_once(": ").unwrap_or((label, ""));
        self.message.split('`').nth(1) == Some(member) && self.message.contains(words)
    }
}

impl Releases {
    pub fn run(self) -> Result<()> {
        let labels: Labels = toml::from_str(&fs::read_to_string(repo::root().join("xtask/corpus/releases.toml"))?)?;
        let (upheld, mut faults) = (repo::upheld(Profile::Debug)?, Vec::new());
        for pair in &labels.pair {
            let changes = changes(pair, Command::new(&upheld)).with_context(|| pair.name.clone())?;
            let [breaks, possible] = ["break", "possible-break"]
                .map(|impact| Vec::from_iter(changes.iter().filter(|it| it.impact == impact)));
            println!(
                "{} {} to {}: breaks {}, possible {}",
                pair.name,
                pair.base,
                pair.head,
                breaks.len(),
                possible.len()
            );
            let unlabelled = breaks.iter().filter(|change| !pair.breaks.iter().any(|label| change.is(label)));
            faults.extend(unlabelled.map(|change| format!("{}: false break: {}", pair.name, change.message)));
            for (labels, found) in [(&pair.breaks, &breaks), (&pair.possible, &possible)] {
                let missed = labels.iter().filter(|label| !found.iter().any(|change| change.is(label)));
                faults.extend(missed.map(|label| format!("{}: missed: {label}", pair.name)));
            }
        }
        ensure!(faults.is_empty(), "{}", faults.join("\n"));
        Ok(())
    }
}

/// Tags each release in a scratch repository whose work tree stays empty.
fn changes(pair: &Pair, mut upheld: Command) -> Result<Vec<Change>> {
    let scratch = ScratchDir::new()?;
    let git = |args: &[&str]| {
        let mut git = Command::new("git");
        git.current_dir(scratch.path()).args(["-c", "user.name=xtask", "-c", "user.email=xtask@example.org"]);
        repo::run(git.args(["-c", "core.safecrlf=false"]).args(args))
    };
    git(&["init", "--quiet"])?;
    for version in [&pair.base, &pair.head] {
        let files = crates::unpacked(&format!("{}@{version}", pair.name))?;
        git(&[&format!("--work-tree={}", files.display()), "add", "--all", "--force"])?;
        git(&["commit", "--quiet", "--message", version])?;
        git(&["tag", version])?;
    }
    upheld.current_dir(scratch.path()).args(["diff", "--format=json", "--base", &pair.base, "--head", &pair.head]);
    match serde_json::from_slice(&upheld.output()?.stdout)? {
        Report { error: Some(error), .. } => bail!("{error}"),
        Report { changes, .. } => Ok(changes),
    }
}
