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

#[cfg(target_os = "linux")]
#[test]
fn the_help_does_not_settle_what_the_source_left_open_about_a_setting() {
    let source = "import argparse\np = argparse.ArgumentParser(prog='shelf')\np.add_argument('--all')\n\
        print(p.parse_args().all)\n";
    let registry = "[program]\nname = 'shelf'\nrun = ['python3', '{root}/shelf/__main__.py']\n\
        [flag.all]\nvalue = 'ALL'\n[setting.width]\n";
    let project = Project::new(&[
        ("pyproject.toml", "[project]\nname = 'shelf'\n"),
        ("shelf/__main__.py", source),
        ("upheld.toml", registry),
    ]);
    let run = project.upheld(&["sync"]);
    assert!(run.stdout.contains("kept setting `width`"), "{}{}", run.stdout, run.stderr);
}

#[cfg(target_os = "linux")]
#[test]
fn a_flag_that_the_source_may_hide_is_renamed_by_the_help_with_its_waiver() {
    let source = "import argparse\np = argparse.ArgumentParser(prog='shelf')\n\
        p.add_argument('-sl', '--silent', action='store_true', help='say less')\nprint(p.parse_args())\n\
        if '--quiet' in __import__('sys').argv: p.error('unrecognized arguments: --quiet')\n";
    let registry = "[program]\nname = 'shelf'\nrun = ['python3', '{root}/shelf/__main__.py']\n\
        [flag.quiet]\nabout = 'say less'\n[[waiver]]\nrule = 'inert'\nname = '--quiet'\nreason = 'Later.'\n";
    let manifest = ("pyproject.toml", "[project]\nname = 'shelf'\n");
    let project = Project::new(&[manifest, ("shelf/__main__.py", source), ("upheld.toml", registry)]);
    let run = project.upheld(&["sync"]);
    assert!(run.stdout.contains("renamed flag `--quiet` to `--silent`"), "{}{}", run.stdout, run.stderr);
    assert!(!project.read("upheld.toml").contains("quiet"));
    assert_eq!(drifts(&project), [""; 0]);
}
