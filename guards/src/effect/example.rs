//! A registry for one example command line, which nobody has declared.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use upheld_registry::{Registry, Scenario};

use super::Options;
use super::help;
use super::lab::Lab;
use super::lab::program::Program;
use super::lab::situation::{flags_above, is_within};

/// These run the script or module that follows their own options.
const INTERPRETERS: [&str; 15] = [
    "python", "pypy", "node", "nodejs", "ruby", "perl", "php", "sh", "bash", "zsh", "dash", "java", "lua", "tsx", "env",
];

/// How many of the words start the program, before its own arguments.
fn program_length(words: &[String], here: &Path) -> usize {
    let file = words[0].rsplit('/').next().unwrap_or_default();
    let name = file.trim_end_matches(|character: char| character.is_ascii_digit() || character == '.');
    let runs = ["deno", "bun", "uv"].contains(&name) && words.get(1).is_some_and(|word| word == "run");
    if !INTERPRETERS.contains(&name) && !runs {
        return 1;
    }
    let is_operand = |at: &usize| !words[*at].starts_with('-') && !words[*at].contains('=');
    match (1 + usize::from(runs)..words.len()).find(is_operand) {
        Some(at) if name == "env" || name == "uv" => at + program_length(&words[at..], here),
        Some(at) if words[at - 1] == "-m" || here.join(&words[at]).exists() || !words[at - 1].starts_with('-') => {
            at + 1
        }
        _ => 1,
    }
}

/// The subcommand that `args` name, and the words before and after it.
pub(super) fn split(registry: &Registry, args: &[String], is_command: &dyn Fn(&str) -> bool) -> Scenario {
    let mut scenario = Scenario::default();
    let (mut at, mut pending) = (0, Vec::new());
    while let Some(word) = args.get(at).filter(|word| *word != "--") {
        let deeper = format!("{} {word}", scenario.command).trim_start().to_owned();
        let mut declared = flags_above(registry, &scenario.command).into_iter();
        let takes_value = declared
            .any(|(_, key, flag)| flag.value.is_some() && !flag.value_optional && flag.spellings(key).contains(word));
        if word.starts_with('-') {
            let end = (at + 1 + usize::from(takes_value)).min(args.len());
            pending.extend_from_slice(&args[at..end]);
            at = end;
        } else if is_command(&deeper) {
            if scenario.command.is_empty() {
                scenario.before = std::mem::take(&mut pending);
            }
            (scenario.command, at) = (deeper, at + 1);
        } else {
            break;
        }
    }
    scenario.args = [&pending, &args[at..]].concat();
    scenario
}

pub(super) struct Example<'a> {
    pub(super) lab: Lab<'a>,
    pub(super) registry: Registry,
    /// The words that start the program, as they were typed.
    pub(super) run: Vec<String>,
    pub(super) scenario: Scenario,
}

impl<'a> Example<'a> {
    /// Reads the help of the commands that `words` name; of all, with `whole` or if they name none.
    pub(super) fn read(words: &[String], dir: Option<&Path>, whole: bool, options: &Options<'a>) -> Result<Self> {
        anyhow::ensure!(!words.is_empty(), "no command follows `--`");
        let here = std::env::current_dir().context("cannot read the working directory")?;
        let dir =
            dir.map(|dir| dir.canonicalize().with_context(|| format!("cannot open {}", dir.display()))).transpose()?;
        // A script may lie in the directory that is copied.
        let is_there = |dir: &&PathBuf| {
            words
                .iter()
                .take(2)
                .any(|word| word.contains(['/', '.']) && !here.join(word).exists() && dir.join(word).is_file())
        };
        let root = dir.as_ref().filter(is_there).unwrap_or(&here);
        let (run, args) = words.split_at(program_length(words, root));
        let program = Program::from_words(run, root)?;
        let name = run.last().map(Path::new).and_then(Path::file_stem).unwrap_or_default().to_string_lossy();
        let mut registry = Registry::new(name);
        registry.probe.timeout = options.timeout;
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        let is_public =
            |path: PathBuf| (path.is_file() || path.is_dir()) && !home.iter().any(|home| path.starts_with(home));
        let named = args
            .iter()
            .filter(|word| Path::new(word).is_absolute() && Path::new(word).canonicalize().is_ok_and(is_public));
        registry.probe.readable.extend(named.cloned());
        if let [_, .., module_flag, _] = run
            && module_flag == "-m"
        {
            registry.probe.env.insert("PYTHONPATH".to_owned(), "{root}".to_owned());
        }
        let lab = Lab::new(program, &registry, options.progress);
        options.check_confinement(&lab)?;
        let wanted = |known: &Registry, words: &str| {
            let named = split(known, args, &|deeper| is_within(words, deeper) || known.commands.contains_key(deeper));
            whole || is_within(&named.command, words) || (named.args.is_empty() && is_within(words, &named.command))
        };
        help::read(&lab, &mut registry, &wanted)?;
        let scenario = split(&registry, args, &|words| registry.commands.contains_key(words));
        Ok(Self { lab, registry, run: run.to_vec(), scenario })
    }

    /// The words that may name files to copy. The program's own files are read where they are.
    pub(super) fn operands(&self) -> Vec<String> {
        let others = self.run.iter().skip(1).filter(|word| !Path::new(word).is_file());
        others.chain(&self.scenario.before).chain(&self.scenario.args).cloned().collect()
    }

    /// The example itself; or, where it stops short of a subcommand, each of those.
    pub(super) fn scenarios(&self) -> Vec<Scenario> {
        let commands = || self.registry.commands.keys();
        let is_leaf = |words: &&String| !commands().any(|other| other != *words && is_within(other, words));
        let below =
            commands().filter(|words| **words != self.scenario.command && is_within(words, &self.scenario.command));
        let named = |name: &str, command: &str| {
            let mut scenario = self.scenario.clone();
            if scenario.command.is_empty() && !command.is_empty() {
                scenario.before = std::mem::take(&mut scenario.args);
            }
            (scenario.name, scenario.command) = (name.to_owned(), command.to_owned());
            scenario
        };
        let leaves: Vec<Scenario> = below.filter(is_leaf).map(|words| named(words, words)).collect();
        if leaves.is_empty() { vec![named("example", &self.scenario.command)] } else { leaves }
    }
}
