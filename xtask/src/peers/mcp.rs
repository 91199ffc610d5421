//! Holds real MCP programs to the verdicts in `fixtures/mcp/peers/verdicts.toml`.

pub mod install;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde::Deserialize;
use upheld_sandbox::{Limits, ScratchDir};

use self::install::Installed;
use crate::repo::{self, Profile};

const PAGE: &str = "docs/mcp-peers.md";

/// Check pinned MCP servers and clients, and compare the verdicts with the recorded ones. Needs npm and Python.
#[derive(Args)]
pub struct Mcp {
    /// Run each program this often; every run must give the same verdicts.
    #[arg(long, default_value_t = 1)]
    runs: usize,
    /// Only the programs whose name holds this text.
    #[arg(long, default_value = "")]
    only: String,
    /// Only the programs for these commands of `upheld mcp`. The soaks take most of the time.
    #[arg(long, value_delimiter = ',', default_value = "server,client,gateway,agent,soak")]
    roles: Vec<String>,
    /// Write the verdicts to docs/mcp-peers.md. A program that was not run, or not as recorded, keeps its row.
    #[arg(long)]
    write: bool,
}

#[derive(Deserialize)]
pub struct Recorded {
    #[serde(rename = "peer")]
    pub peers: Vec<Peer>,
    reading: toml::Table,
}

#[derive(Deserialize)]
pub struct Peer {
    pub name: String,
    /// What follows `upheld mcp`.
    pub run: String,
    fails: BTreeSet<String>,
    #[serde(default)]
    passes: Vec<String>,
}

#[derive(Deserialize)]
struct Report {
    error: Option<String>,
    checks: BTreeSet<Verdict>,
}

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Verdict {
    id: String,
    revision: String,
    transport: String,
    status: String,
}

impl Recorded {
    pub fn read() -> Result<Self> {
        Ok(toml::from_str(&fs::read_to_string(repo::root().join("fixtures/mcp/peers/verdicts.toml"))?)?)
    }
}

impl Mcp {
    fn includes(&self, peer: &Peer) -> bool {
        peer.name.contains(&self.only) && self.roles.iter().any(|role| peer.run.starts_with(role))
    }

    pub fn run(self) -> Result<()> {
        let (installed, recorded, scratch) = (Installed::ensure()?, Recorded::read()?, ScratchDir::new()?);
        if recorded.peers.iter().any(|peer| self.includes(peer) && peer.run.starts_with("agent")) {
            installed.add_agents()?;
        }
        // The mock stdio server is this executable too, so a build must not replace it in mid-run.
        let upheld = scratch.path().join("upheld");
        fs::copy(repo::upheld(Profile::Debug)?, &upheld)?;
        let (mut results, mut problems) = (BTreeMap::new(), 0);
        for round in 1..=self.runs {
            for (index, peer) in recorded.peers.iter().enumerate().filter(|(_, peer)| self.includes(peer)) {
                let started = Instant::now();
                let verdicts = peer.judge(&installed, &upheld)?;
                let mut surprises = peer.surprises(&verdicts);
                let changed = results.get(&index).into_iter().flat_map(|first| verdicts.difference(first));
                surprises.extend(changed.map(|Verdict { id, revision, transport, status }| {
                    format!("unlike the first run, {id} ({revision}, {transport}): {status}")
                }));
                let outcome = if surprises.is_empty() { "as recorded".to_owned() } else { surprises.join("; ") };
                println!("run {round}, {} ({:.1?}): {outcome}", peer.name, started.elapsed());
                problems += surprises.len();
                results.entry(index).or_insert(verdicts);
            }
        }
        ensure!(!results.is_empty(), "no program was run");
        if self.write {
            results.retain(|index, verdicts| recorded.peers[*index].surprises(verdicts).is_empty());
            let path = repo::root().join(PAGE);
            fs::write(&path, matrix(&recorded, &results, &fs::read_to_string(&path)?)?)?;
        }
        ensure!(problems == 0, "{problems} verdicts are not as recorded");
        Ok(())
    }
}

impl Peer {
    pub fn judge(&self, installed: &Installed, upheld: &Path) -> Result<BTreeSet<Verdict>> {
        let (home, words) = (ScratchDir::new()?, shlex::split(&self.run).context("unbalanced quotes")?);
        let mut command = installed.command(upheld, home.path());
        command.args(["mcp", &words[0], "--format", "json"]).args(&words[1..]);
        let output = upheld_sandbox::run(command, b"", Limits::new(Duration::from_secs(1800)))?;
        let report: Report =
            serde_json::from_slice(&output.stdout).with_context(|| format!("{}: {}", self.name, output.end))?;
        ensure!(report.error.is_none(), "{}: {}", self.name, report.error.unwrap_or_default());
        ensure!(output.survivors.is_empty(), "{} left {:?} running", self.name, output.survivors);
        Ok(report.checks)
    }

    fn surprises(&self, verdicts: &BTreeSet<Verdict>) -> Vec<String> {
        let with =
            |status: &str| verdicts.iter().filter(|one| one.status == status).map(|one| one.id.clone()).collect();
        let (failed, passed): (BTreeSet<String>, BTreeSet<String>) = (with("fail"), with("pass"));
        let unexpected = failed.difference(&self.fails).map(|id| format!("{id} fails"));
        let mended = self.fails.difference(&failed).map(|id| format!("{id} does not fail"));
        let unproven = self.passes.iter().filter(|id| !passed.contains(*id)).map(|id| format!("{id} does not pass"));
        unexpected.chain(mended).chain(unproven).collect()
    }
}

fn matrix(recorded: &Recorded, results: &BTreeMap<usize, BTreeSet<Verdict>>, before: &str) -> Result<String> {
    let mut page = String::from(
        "<!-- Generated from a run. Edit fixtures/mcp/peers/verdicts.toml, and run `cargo xtask peers mcp --write`. -->\n\n\
         # Verdicts on real MCP programs\n\n\
         `cargo xtask peers mcp` installs these versions, runs them on loopback and fails if a verdict differs; `--runs 10`\n\
         repeats that. The SDK programs are the small ones in `fixtures/mcp/peers`, with each SDK's defaults.\n\n\
         | Program | Revisions | Pass | Fail | Skip | Failing checks |\n|---|---|--:|--:|--:|---|\n",
    );
    for (index, peer) in recorded.peers.iter().enumerate() {
        let Some(verdicts) = results.get(&index) else {
            let start = format!("| {} |", peer.name);
            page.extend(before.split_inclusive('\n').find(|row| row.starts_with(&start)));
            continue;
        };
        let [pass, fail, skip] =
            ["pass", "fail", "skip"].map(|status| verdicts.iter().filter(|one| one.status == status).count());
        let revisions: BTreeSet<&str> = verdicts.iter().map(|one| one.revision.as_str()).collect();
        let revisions = Vec::from_iter(revisions).join(", ");
        let failing = peer.fails.iter().map(|id| format!("`{id}`")).collect::<Vec<_>>().join(", ");
        writeln!(page, "| {} | {revisions} | {pass} | {fail} | {skip} | {failing} |", peer.name)?;
    }
    page += "\n## The failures, read against the specification\n\nThe readings are model-labelled.\n\n| Check | Reading |\n|---|---|\n";
    for id in recorded.peers.iter().flat_map(|peer| &peer.fails).collect::<BTreeSet<_>>() {
        let reading = recorded.reading.get(id).and_then(toml::Value::as_str);
        writeln!(page, "| `{id}` | {} |", reading.with_context(|| format!("the failure of {id} has no reading"))?)?;
    }
    Ok(page)
}
