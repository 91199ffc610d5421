//! `upheld check`, `sync` and `explain`.

mod archive;
mod bad_input;
mod coverage;
mod documents;
mod fix;
mod fixtures;
mod languages;
mod output;
mod registry;
mod rules;

use crate::support::{Project, Run};

const MANIFEST: &str = "[package]\nname = \"shelf\"\nedition = \"2021\"\n[dependencies]\nclap = \"4\"\n";

/// Reads `--title`, and not `--limit`.
const MAIN: &str = r#"use clap::Parser;

/// Keep books.
#[derive(Parser)]
struct Cli {
    /// The book.
    #[arg(short, long)]
    title: String,
    /// Most books listed.
    #[arg(long, default_value = "10")]
    limit: u32,
}

fn list(title: &str, _limit: u32) {
    println!("{title}");
}

fn main() {
    let cli = Cli::parse();
    list(&cli.title, cli.limit);
}
"#;

fn shelf() -> Project {
    Project::new(&[("Cargo.toml", MANIFEST), ("src/main.rs", MAIN)])
}

fn check(project: &Project) -> Run {
    project.upheld(&["check", "--format", "json"])
}

/// Each as `file:line severity rule name`, in order.
fn findings(run: &Run) -> Vec<String> {
    let report = run.json();
    let line = |finding: &serde_json::Value| {
        let [file, severity, rule, name] =
            ["file", "severity", "rule", "name"].map(|key| finding[key].as_str().unwrap());
        format!("{file}:{} {severity} {rule} {name}", finding["line"])
    };
    let mut lines: Vec<_> = report["findings"].as_array().unwrap().iter().map(line).collect();
    lines.sort();
    lines
}

fn members_in(run: &Run, state: &str) -> Vec<String> {
    let report = run.json();
    let members = report["members"].as_array().unwrap().iter().filter(|member| member["state"] == state);
    let mut names: Vec<_> = members.map(|member| member["name"].as_str().unwrap().to_owned()).collect();
    names.sort();
    names
}
