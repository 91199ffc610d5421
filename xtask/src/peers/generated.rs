//! Gives each generated file of `fixtures/published/awkward` to a program that really reads its format.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use upheld_sandbox::{Limits, ScratchDir};

use crate::repo::{self, Profile};

const VALIDATORS: [&str; 2] = ["jsonschema==4.25.1", "openapi-spec-validator==0.7.2"];

/// Check generated files with mandoc, bash, zsh and fish, which must be installed, and with Python's validators.
#[derive(Args)]
pub struct Generated {}

impl Generated {
    pub fn run(self) -> Result<()> {
        let scratch = ScratchDir::new()?;
        let project = Project(scratch.path());
        let registry = fs::read_to_string(repo::root().join("fixtures/published/awkward/upheld.toml"))?;
        let one_page = registry.replace("man = \"out/man\"", "man = \"out/man/all.1\"");
        for text in [registry, one_page] {
            fs::write(scratch.path().join("upheld.toml"), text)?;
            project.run(repo::upheld(Profile::Debug)?, &["docs"])?;
        }
        project.man_pages()?;
        project.completions()?;
        project.validators()?;
        project.run("bash", &["-c", "sed -E 's/^#([A-Z_]+=)/\\1/' out/example.env > set.env"])?;
        let prompt = project.run("bash", &["-c", "source ./set.env; printf %s \"$SHELF_PROMPT\""])?;
        ensure!(prompt == "it's $(touch ran)", "the example env file gives the prompt {prompt:?}");
        ensure!(!scratch.path().join("ran").exists(), "a consumer ran a help text as a command");
        println!("env file: bash reads the defaults as they were declared; no consumer ran a help text");
        Ok(())
    }
}

struct Project<'a>(&'a Path);

impl Project<'_> {
    /// The output of a command that must succeed and complain of nothing.
    fn run(&self, program: impl AsRef<Path>, args: &[&str]) -> Result<String> {
        let program = program.as_ref();
        let mut command = Command::new(program);
        command.args(args).current_dir(self.0).env_clear().env("HOME", self.0).env("LC_ALL", "C.UTF-8");
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
        let output = upheld_sandbox::run(command, b"", Limits::new(Duration::from_secs(120)))
            .with_context(|| format!("cannot start {}; is it installed?", program.display()))?;
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        ensure!(
            output.succeeded() && stderr.is_empty(),
            "{} {args:?}: {}\n{stdout}{stderr}",
            program.display(),
            output.end
        );
        Ok(stdout.into_owned())
    }

    fn man_pages(&self) -> Result<()> {
        let pages = fs::read_dir(self.0.join("out/man"))?.collect::<Result<Vec<_>, _>>()?;
        for page in &pages {
            self.run("mandoc", &["-T", "lint", "-W", "style", &page.path().to_string_lossy()])?;
        }
        let page = self.run("mandoc", &["-T", "utf8", "-O", "width=200", "out/man/all.1"])?;
        for help in [
            ".SH Keeps books | <b>safe</b>.",
            "'Second' paragraph, with a \"quote\", a back\\slash and naïve 世界:",
            "Say `touch ran` | $(touch ran) <b>now</b>, it's \"fine\" [really]: 100% \\",
            ".br A flag with one dash.",
        ] {
            ensure!(page.contains(help), "mandoc does not show {help:?}:\n{page}");
        }
        println!("man: mandoc's lint passes {} pages, and help is shown as it was written", pages.len());
        Ok(())
    }

    fn completions(&self) -> Result<()> {
        let scripts = repo::root().join("xtask/src/peers/generated");
        for shell in ["bash", "zsh", "fish"] {
            let script = scripts.join(format!("complete.{shell}"));
            for (line, offered, withheld) in [
                ("book-shelf ", "remote", "--url"),
                ("book-shelf --", "--verbose", "--secret"),
                ("book-shelf -n", "-name", "--name"),
                ("book-shelf list --", "--width", "--url"),
                ("book-shelf ls --order ", "year", "touch"),
                ("book-shelf remote ", "add", "list"),
                ("book-shelf remote add --", "--url", "--order"),
            ] {
                let output = self.run(shell, &[&script.to_string_lossy(), line])?;
                let words: Vec<_> = output.lines().filter_map(|line| line.split_whitespace().next()).collect();
                let is_right = words.contains(&offered) && !words.iter().any(|word| word.contains(withheld));
                ensure!(is_right, "after {line:?}, {shell} should offer {offered} and not {withheld}:\n{output}");
            }
            println!("completions: {shell} completes commands, flags and choices");
        }
        Ok(())
    }

    fn validators(&self) -> Result<()> {
        let python = super::python::environment("validators", &VALIDATORS)?.join("python");
        let script = repo::root().join("xtask/src/peers/generated/validate.py");
        print!("{}", self.run(&python, &[&script.to_string_lossy(), &repo::root().to_string_lossy()])?);
        Ok(())
    }
}
