//! Puts the files that upheld generates for real programs beside those of clap_mangen, clap_complete and usage.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use upheld_registry::Loaded;

use super::{Project, SHELLS};
use crate::corpus::crates;
use crate::repo::{self, Profile};

struct Program {
    spec: &'static str,
    name: &'static str,
    /// The file that declares its command line, and the expression that builds it.
    file: &'static str,
    command: &'static str,
    /// Words that only the others have, for the reason that stands with them.
    excused: &'static str,
}

const PROGRAMS: [Program; 3] = [
    Program {
        spec: "oxipng@10.1.1",
        name: "oxipng",
        file: "src/cli.rs",
        command: "cli::build_command()",
        // A list that it computes for its help, which the source does not show.
        excused: "acTL cICP fcTL fdAT pHYs sRGB",
    },
    Program {
        spec: "convco@0.7.0",
        name: "convco",
        file: "src/cli.rs",
        command: "cli::Opt::command()",
        // usage shows a hidden argument and a hidden default.
        excused: "call case dir editmsg error msg recover store 18446744073709551615",
    },
    Program {
        spec: "television@0.15.9",
        name: "tv",
        file: "television/cli/args.rs",
        command: "cli::Cli::command()",
        // usage gives a switch these as its choices.
        excused: "true false",
    },
];

/// The others' labels, and clap's own words for `--help`.
const LABELS: &str =
    "aliases arguments choices flags global may possible see specified subcommand subcommands summary usage values";

const DEPENDENCIES: &str = r#"
[workspace]
[profile.dev]
debug = false
[dependencies]
clap = { version = "4.6", features = ["derive", "env", "cargo", "wrap_help"] }
clap_complete = "4.6"
clap_mangen = { version = "0.3", features = ["env"] }
usage-lib = { version = "=7.5.0", features = ["clap"] }
parse-size = "1"
semver = "1"
"#;

const GENERATE: &str = "\n[generate]\nreference = 'out/reference.md'\nman = 'out/man'\ncompletions = 'out/completions'\n\
    config-schema = 'out/config.schema.json'\n";

pub(super) fn compare() -> Result<()> {
    let upheld = repo::upheld(Profile::Debug)?;
    let home = repo::target().join("peers/references");
    for program in &PROGRAMS {
        let dir = home.join(program.name);
        if dir.exists() {
            fs::remove_dir_all(&dir)?;
        }
        let (source, help) = (dir.join("source"), dir.join("help"));
        crates::copy(&crates::unpacked(program.spec)?, &source)?;
        fs::create_dir_all(&help)?;
        let binary = build_rivals(program, &dir)?;
        Project(&dir).run(&binary, &["--write-rivals"])?;
        println!("{}", program.spec);
        for (project, command) in [(&source, &[][..]), (&help, &["--", &*binary.to_string_lossy()][..])] {
            // Each is a project of its own, whatever lies around it.
            Project(project).run("git", &["init", "--quiet", "--initial-branch=main"])?;
            Project(project).succeed(&upheld, &[&["init", "--no-scenarios"], command].concat())?;
            let registry = project.join("upheld.toml");
            fs::write(&registry, fs::read_to_string(&registry)? + GENERATE)?;
            Project(project).succeed(&upheld, &["docs"])?;
            println!("  from its {}", project.file_name().unwrap_or_default().display());
            pages(program, &dir, project)?;
        }
        command_lines(program, &dir, &binary)?;
    }
    let convco = Project(&home.join("convco/source"));
    let python = super::validator()?;
    let script = repo::root().join("xtask/src/peers/generated/convco.py");
    print!("{}", convco.run(&python, &[&script.to_string_lossy()])?);
    println!("All the files are in {}", home.display());
    Ok(())
}

/// Builds the program's declaration alone, under the program's own name, version and authors.
fn build_rivals(program: &Program, dir: &Path) -> Result<PathBuf> {
    let original: toml::Table = fs::read_to_string(dir.join("source/Cargo.toml"))?.parse()?;
    let mut package = original["package"].as_table().context("the manifest has no package")?.clone();
    package.retain(|key, _| ["version", "authors", "description", "edition"].contains(&key));
    package.insert("name".into(), program.name.into());
    fs::create_dir_all(dir.join("rivals/src"))?;
    fs::write(dir.join("rivals/Cargo.toml"), format!("[package]\n{package}{DEPENDENCIES}"))?;
    let main = include_str!("rivals.rs.in").replace("{command}", program.command);
    fs::write(dir.join("rivals/src/main.rs"), main.replace("{file}", &format!("../../source/{}", program.file)))?;
    let target = repo::target().join("peers/rivals");
    repo::run(repo::cargo().current_dir(dir.join("rivals")).args(["build", "--quiet", "--target-dir"]).arg(&target))?;
    Ok(target.join("debug").join(program.name))
}

/// The text of all man pages in `dir`.
fn manual(dir: &Path) -> Result<String> {
    let shown = |page: std::io::Result<fs::DirEntry>| {
        let text = Project(dir).run("mandoc", &["-T", "utf8", "-O", "width=1000", &page?.path().to_string_lossy()])?;
        // Bold is a letter, a backspace and the letter again.
        let mut parts: Vec<&str> = text.split('\x08').collect();
        let last = parts.pop().unwrap_or_default();
        let kept = parts.iter().map(|part| &part[..part.char_indices().last().map_or(0, |(at, _)| at)]);
        Ok(kept.chain([last]).collect::<String>())
    };
    fs::read_dir(dir)?.map(shown).collect()
}

fn words(text: &str) -> BTreeSet<String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

fn pages(program: &Program, dir: &Path, project: &Path) -> Result<()> {
    Project(project).lint_man_pages()?;
    let (man, reference) = (manual(&project.join("out/man"))?, fs::read_to_string(project.join("out/reference.md"))?);
    let mut excused = words(&format!("{LABELS} {}", program.excused));
    let manifest: toml::Table = fs::read_to_string(dir.join("source/Cargo.toml"))?.parse()?;
    let stated = |key| manifest["package"].get(key).map(ToString::to_string).unwrap_or_default().replace('"', "");
    // clap_mangen writes a `v` before the version. A help text has neither that nor the authors.
    excused.extend(words(&format!("v{}", stated("version"))).into_iter().filter(|word| word.starts_with('v')));
    if project.ends_with("help") {
        excused.extend(words(&format!("authors {} {}", stated("version"), stated("authors"))));
    }
    for (what, ours, theirs) in [
        ("man, clap_mangen", &man, manual(&dir.join("clap/man"))?),
        ("man, usage", &man, manual(&dir.join("usage/man"))?),
        ("Markdown, usage", &reference, fs::read_to_string(dir.join("usage/reference.md"))?),
    ] {
        let missing = Vec::from_iter(words(&theirs).difference(&words(ours)).cloned());
        let [ours, theirs] = [ours, &theirs].map(|text| text.split_whitespace().count());
        println!("    {what}: {ours} words to their {theirs}; only in theirs: {}", missing.join(" "));
        ensure!(
            missing.iter().all(|word| excused.contains(word)),
            "the generated pages lack words that the others have"
        );
    }
    Ok(())
}

/// Each synopsis is the program's own usage line, and each shell offers at least what it does with clap_complete's script.
fn command_lines(program: &Program, dir: &Path, binary: &Path) -> Result<()> {
    let source = dir.join("source");
    let registry = Loaded::open(&source.join("upheld.toml"))?.registry;
    let reference = fs::read_to_string(source.join("out/reference.md"))?;
    // What is behind a cargo feature is not in the binary that was built.
    let built = registry.commands.iter().filter(|(_, it)| it.cfg.is_none()).map(|(words, _)| words.as_str());
    let (mut synopses, mut lines) = (0, 0);
    for command in [""].into_iter().chain(built) {
        let args: Vec<_> = command.split_whitespace().chain(["--help"]).collect();
        let help = Project(dir).run(binary, &args)?;
        let usage = help.lines().find_map(|line| line.strip_prefix("Usage: ")).context("the help has no usage")?;
        ensure!(reference.lines().any(|line| line == usage), "the reference lacks `{usage}`");
        synopses += 1;
        let start = format!("{} {command}", program.name).trim().to_owned();
        let with_choices = registry.flags_of(command).filter(|(_, flag)| !flag.choices.is_empty() && !flag.hidden);
        let values = with_choices.map(|(key, _)| format!("{start} {} ", upheld_registry::spelling(key)));
        for line in [format!("{start} --")].into_iter().chain(values).chain([format!("{start} he")]) {
            for shell in SHELLS {
                let ours = Project(dir).offered(shell, "source/out/completions", &line)?;
                let mut theirs = Project(dir).offered(shell, "clap/completions", &line)?;
                // Files are what a shell falls back to.
                theirs.retain(|word| !ours.contains(word) && !dir.join(word).exists());
                ensure!(
                    theirs.is_empty(),
                    "after {line:?}, {shell} offers {theirs:?} only with clap_complete's script"
                );
            }
            lines += 1;
        }
    }
    println!(
        "  {synopses} synopses are as in its help; {lines} command lines complete in bash, zsh and fish as with clap_complete"
    );
    Ok(())
}
