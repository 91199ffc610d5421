//! Whether ten times the input takes `upheld check` about ten times as long, in each direction.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::usage::{TIME, measure, side_by_side};

const MANIFEST: &str = "[package]\nname = \"shelf\"\nedition = \"2024\"\n[dependencies]\nclap = \"4\"\n";
const ONE_FLAG: &str = "#[derive(clap::Parser)] struct Cli { #[arg(long)] all: bool }\n\
    fn main() { println!(\"{}\", <Cli as clap::Parser>::parse().all); }";

/// The source and the README of a project of some size.
type Generator = fn(usize) -> (String, String);

const DIRECTIONS: [(&str, usize, Generator); 4] = [
    ("subcommands", 250, |count| {
        let variants = repeated(count, |n| format!("C{n} {{ #[arg(long)] f{n}: bool }},\n"));
        let arms = repeated(count, |n| format!("Cli::C{n} {{ f{n} }} => println!(\"{{f{n}}}\"),\n"));
        let main = format!("fn main() {{ match <Cli as clap::Parser>::parse() {{\n{arms}}} }}");
        (format!("#[derive(clap::Parser)] enum Cli {{\n{variants}}}\n{main}"), String::new())
    }),
    ("flags that do not exist", 200, |count| {
        (ONE_FLAG.into(), repeated(count, |n| format!("- `--ghost{n}` goes with `shelf --ghost{n}`.\n")))
    }),
    ("commands on one line", 500, |count| {
        (ONE_FLAG.into(), format!("```sh\n{}\n```\n", repeated(count, |n| format!("shelf --all --ghost{n}; "))))
    }),
    ("variables", 500, |count| {
        let reads = repeated(count, |n| format!("println!(\"{{:?}}\", std::env::var(\"SHELF_V{n}\"));\n"));
        (format!("fn main() {{\n{reads}}}"), repeated(count, |n| format!("- `SHELF_V{n}`: a variable.\n")))
    }),
];

fn repeated(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

/// For each direction, the ratio of the times.
pub fn ratios(upheld: &Path, runs: u8) -> Result<Vec<(String, f64)>> {
    let ratio = |(name, count, generate): (&str, usize, Generator)| {
        let (small, large) = (project(generate(count))?, project(generate(count * 10))?);
        let cost = |dir: &&Path| Ok(measure(Command::new(TIME), &[upheld, Path::new("check"), dir])?.0);
        let [small, large] = side_by_side([small.path(), large.path()], runs, cost)?;
        Ok((format!("ten times the {name}"), large.wall / small.wall))
    };
    DIRECTIONS.into_iter().map(ratio).collect()
}

fn project((main, readme): (String, String)) -> Result<tempfile::TempDir> {
    let dir = tempfile::tempdir()?;
    fs::create_dir(dir.path().join("src"))?;
    for (name, text) in [("Cargo.toml", MANIFEST), ("src/main.rs", &main), ("README.md", &readme)] {
        fs::write(dir.path().join(name), text)?;
    }
    Ok(dir)
}
