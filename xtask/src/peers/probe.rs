//! Probes real command-line programs, each with one example and no registry.

use std::fmt::{self, Display};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::Value;
use upheld_sandbox::ScratchDir;

use crate::repo::{self, Profile};

const INPUTS: [(&str, &str); 4] = [
    ("text", "a\tb\n\n\n\nc\x01\n"),
    (
        "bytes",
        "Hello\tworld\n\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0é",
    ),
    (
        "query.sql",
        "-- all books\nselect id, Title, pages+1 from books b join authors a on a.id=b.author where year>1900;\n",
    ),
    (
        "style.css",
        "/*! keep */\na { color: #ff0000 }\n@media print { b { top: 0 } }\nb { color: red }\n@media print { i { top: 1px } }\n",
    ),
];

/// Probe GNU `cat` and `ls`, and a clap, a Python and a Node program.
#[derive(Args)]
pub struct Probe {}

/// The flags of a report, without `--help` and `--version`.
pub struct Tally {
    proven: usize,
    others: Vec<String>,
}

impl Tally {
    pub fn of(report: &[u8]) -> Result<Self> {
        let report: Value = serde_json::from_slice(report)?;
        ensure!(report["error"].is_null(), "{}", report["error"]);
        let is_counted =
            |member: &&Value| member["kind"] == "flag" && member["name"] != "--help" && member["name"] != "--version";
        let flags = report["members"].as_array().context("the report has no members")?.iter().filter(is_counted);
        let (proven, others): (Vec<&Value>, Vec<&Value>) = flags.partition(|flag| flag["state"] == "proven");
        Ok(Self {
            proven: proven.len(),
            others: others.iter().filter_map(|flag| flag["name"].as_str().map(String::from)).collect(),
        })
    }
}

impl Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} of {} flags proven; not {}", self.proven, self.proven + self.others.len(), self.others.join(" "))
    }
}

/// Names, sizes, ages and kinds that differ.
pub fn varied_directory(directory: &Path) -> Result<()> {
    fs::create_dir_all(directory.join("sub"))?;
    let names = [".hidden", "backup~", "file10", "file9", "with space.md", "bell\x07", "big.log", "b.txt", "sub/a"];
    for (index, name) in names.into_iter().enumerate() {
        fs::write(directory.join(name), vec![b'x'; index.pow(6)])?;
        let date = SystemTime::UNIX_EPOCH + Duration::from_secs(1_600_000_000 + (index as u64 * 4 % 9) * 86_400);
        fs::File::options().write(true).open(directory.join(name))?.set_modified(date)?;
    }
    #[cfg(unix)]
    std::os::unix::fs::symlink("sub", directory.join("link"))?;
    Ok(())
}

/// The paths of hexyl, sqlformat and csso.
fn install() -> Result<[PathBuf; 3]> {
    let home = repo::target().join("peers/probe");
    let programs = ["bin/hexyl", "python/bin/sqlformat", "node_modules/.bin/csso"].map(|path| home.join(path));
    if !programs.iter().all(|program| program.exists()) {
        repo::run(
            repo::cargo().args(["install", "--quiet", "--locked", "--debug", "hexyl@0.16.0", "--root"]).arg(&home),
        )?;
        super::python::environment("probe/python", &["sqlparse==0.5.3"])?;
        repo::run(
            Command::new("npm")
                .args(["install", "--silent", "--ignore-scripts", "csso-cli@4.0.2", "--prefix"])
                .arg(&home),
        )?;
    }
    Ok(programs)
}

impl Probe {
    pub fn run(self) -> Result<()> {
        let (upheld, scratch) = (repo::upheld(Profile::Debug)?, ScratchDir::new()?);
        let [hexyl, sqlformat, csso] = install()?;
        let (varied, inputs) = (scratch.path().join("varied"), scratch.path().join("inputs"));
        varied_directory(&varied)?;
        fs::create_dir(&inputs)?;
        INPUTS.iter().try_for_each(|(name, text)| fs::write(inputs.join(name), text))?;
        let peers = [
            ("cat".into(), &inputs, "text", 9),
            ("ls".into(), &varied, ".", 50),
            (hexyl, &inputs, "bytes", 17),
            (sqlformat, &inputs, "query.sql", 13),
            (csso, &inputs, "style.css", 9),
        ];
        for (program, directory, argument, least) in peers {
            let start = Instant::now();
            let mut command = Command::new(&upheld);
            command.args(["probe", "--format=json", "--dir"]).arg(directory).arg("--").arg(&program).arg(argument);
            let tally = Tally::of(&command.output()?.stdout)?;
            let name = program.file_name().unwrap_or_default().display();
            println!("{name}: {tally} ({:.1?})", start.elapsed());
            ensure!(tally.proven >= least, "at least {least} flags of {name} should be proven");
        }
        Ok(())
    }
}
