//! Gives each generated file of `fixtures/published/awkward` to a program that really reads its format.

mod rivals;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use upheld_sandbox::{Limits, ScratchDir};

use crate::repo::{self, Profile};

const SHELLS: [&str; 3] = ["bash", "zsh", "fish"];
const VALIDATORS: [&str; 2] = ["jsonschema==4.25.1", "openapi-spec-validator==0.7.2"];

/// Check generated files with mandoc, bash, zsh, fish and Elvish, which must be installed, and with Python's validators.
#[derive(Args)]
pub struct Generated {
    /// Compare the files of three published programs with those of clap_mangen, clap_complete and usage.
    #[arg(long)]
    rivals: bool,
}

impl Generated {
    pub fn run(self) -> Result<()> {
        if self.rivals {
            return rivals::compare();
        }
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

fn validator() -> Result<PathBuf> {
    Ok(super::python::environment("validators", &VALIDATORS)?.join("python"))
}

struct Project<'a>(&'a Path);

impl Project<'_> {
    /// The output of a command that must succeed and complain of nothing.
    fn run(&self, program: impl AsRef<Path>, args: &[&str]) -> Result<String> {
        let [stdout, stderr] = self.succeed(program.as_ref(), args)?;
        ensure!(stderr.is_empty(), "{} {args:?} complains:\n{stdout}{stderr}", program.as_ref().display());
        Ok(stdout)
    }

    /// What a command that must succeed writes to stdout and to stderr.
    fn succeed(&self, program: &Path, args: &[&str]) -> Result<[String; 2]> {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.0).env_clear().env("HOME", self.0).env("LC_ALL", "C.UTF-8");
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
        let output = upheld_sandbox::run(command, b"", Limits::new(Duration::from_secs(120)))
            .with_context(|| format!("cannot start {}; is it installed?", program.display()))?;
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        ensure!(output.succeeded(), "{} {args:?}: {}\n{stdout}{stderr}", program.display(), output.end);
        Ok([stdout.into_owned(), stderr.into_owned()])
    }

    fn lint_man_pages(&self) -> Result<usize> {
        let pages = fs::read_dir(self.0.join("out/man"))?.collect::<Result<Vec<_>, _>>()?;
        for page in &pages {
            self.run("mandoc", &["-T", "lint", "-W", "style", &page.path().to_string_lossy()])?;
        }
        Ok(pages.len())
    }

    fn man_pages(&self) -> Result<()> {
        let pages = self.lint_man_pages()?;
        let page = self.run("mandoc", &["-T", "utf8", "-O", "width=200", "out/man/all.1"])?;
        for help in [
            ".SH Keeps books | <b>safe</b>.",
            "'Second' paragraph, with a \"quote\", a back\\slash and naïve 世界:",
            " | $(touch ran) <b>now</b>, it's \"fine\" [really]: 100% \\",
            ".br A flag with one dash.",
            ".fi    => \\fBnot bold",
        ] {
            ensure!(page.contains(help), "mandoc does not show {help:?}:\n{page}");
        }
        println!("man: mandoc's lint passes {pages} pages, and help is shown as it was written");
        Ok(())
    }

    /// What `shell` offers at the end of `line`, with the scripts in the directory `scripts`.
    fn offered(&self, shell: &str, scripts: &str, line: &str) -> Result<Vec<String>> {
        let driver = repo::root().join(format!("xtask/src/peers/generated/complete.{shell}"));
        let output = self.run(shell, &[&driver.to_string_lossy(), scripts, line])?;
        let words = output.lines().filter_map(|line| line.split('\t').next()).filter(|word| !word.is_empty());
        Ok(words.map(|word| word.replace("\\ ", " ")).collect())
    }

    fn completions(&self) -> Result<()> {
        fs::write(self.0.join("two words.txt"), "")?;
        for shell in SHELLS {
            for (line, offered, withheld) in [
                ("book-shelf ", "remote", "--url"),
                ("book-shelf --", "--verbose", "--secret"),
                ("book-shelf -n", "-name", "--name"),
                ("book-shelf --color ", "never", "words"),
                ("book-shelf --color never l", "list", "words"),
                ("book-shelf list --", "--width", "--url"),
                ("book-shelf list --", "--help", "--url"),
                ("book-shelf list sh", "shelves", "words"),
                ("book-shelf list --out tw", "two words.txt", "shelves"),
                ("book-shelf ls --order ", "year", "touch"),
                ("book-shelf help re", "remote", "words"),
                ("book-shelf remote ", "add", "list"),
                ("book-shelf remote add --", "--url", "--order"),
                ("book-shelf remote tag set --", "--force", "--url"),
            ] {
                let words = self.offered(shell, "out/completions", line)?;
                let is_right = words.iter().any(|it| it == offered) && !words.iter().any(|it| it.contains(withheld));
                ensure!(is_right, "after {line:?}, {shell} should offer {offered} and not {withheld}: {words:?}");
            }
            println!("completions: {shell} completes commands, flags, choices and files");
        }
        let driver = repo::root().join("xtask/src/peers/generated/complete.elv");
        let line = [&driver.to_string_lossy(), "out/completions/book-shelf.elv", "book-shelf list -"];
        ensure!(self.run("elvish", &line)?.lines().any(|word| word == "--order"), "Elvish does not offer --order");
        println!("completions: Elvish completes flags");
        Ok(())
    }

    fn validators(&self) -> Result<()> {
        let python = validator()?;
        let script = repo::root().join("xtask/src/peers/generated/validate.py");
        print!("{}", self.run(&python, &[&script.to_string_lossy(), &repo::root().to_string_lossy()])?);
        Ok(())
    }
}
