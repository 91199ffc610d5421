//! `upheld sync` loses nothing that a person wrote.

mod coverage;
mod renames;

use crate::support::Project;

const MANIFEST: &str = "[package]\nname = 'shelf'\nedition = '2021'\n\
    [dependencies]\nclap = '4'\nserde = '1'\ntoml = '1'\naxum = '0.8'\noutside = '1'\n";

fn project(main: &str, registry: &str) -> Project {
    Project::new(&[("Cargo.toml", MANIFEST), ("src/main.rs", main), ("upheld.toml", registry)])
}

/// A program with these variants as its commands.
fn with_commands(variants: &str) -> String {
    format!("#[derive(clap::Parser)]\nenum Cli {{\n{variants}\n}}\nfn main() {{ outside::run(Cli::parse()) }}\n")
}

/// The names that `registry-drift` reports.
fn drifts(project: &Project) -> Vec<String> {
    let report = project.upheld(&["check", "--only", "registry-drift", "--format", "json"]).json();
    assert!(report["error"].is_null(), "{report}");
    report["findings"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap().to_owned()).collect()
}
