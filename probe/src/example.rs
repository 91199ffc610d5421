//! A registry for one example command line, which nobody has declared.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use upheld_registry::{Registry, Scenario, is_within};

use crate::help;
use crate::runner::command_line::{Flags, command_below, split};
use crate::runner::{Options, Program, Runner};

/// These run the script or module that follows their own options.
const INTERPRETERS: [&str; 15] = [
    "python", "pypy", "node", "nodejs", "ruby", "perl", "php", "sh", "bash", "zsh", "dash", "java", "lua", "tsx", "env",
];

/// How many of the words start the program, before its own arguments.
pub(crate) fn program_length(words: &[String], here: &Path) -> usize {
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

/// One command line, and what the help says of its program.
pub struct Example<'a> {
    pub runner: Runner<'a>,
    pub registry: Registry,
    /// The words that start the program, as they were typed.
    pub run: Vec<String>,
    pub scenario: Scenario,
    /// The text of each help page.
    pub help: Vec<String>,
}

impl<'a> Example<'a> {
    /// Reads the help of the commands that `words` name; of all, with `whole` or if they name none.
    pub fn read(words: &[String], dir: Option<&Path>, whole: bool, options: Options<'a>) -> Result<Self> {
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
        let runner = Runner::new(program, &registry, options)?;
        let wanted = |known: &Registry, words: &str| {
            let guess = |above: &str, word: &str| {
                Some(format!("{above} {word}").trim_start().to_owned()).filter(|it| is_within(words, it))
            };
            let named =
                split(known, args, &|above, word| command_below(known, above, word).or_else(|| guess(above, word)));
            // A first word that is no file may be an alias, which only the command's own page lists.
            let may_be_alias = named.command.is_empty()
                && !words.contains(' ')
                && args
                    .first()
                    .is_some_and(|word| word.chars().all(char::is_alphabetic) && !known.commands.contains_key(word));
            whole
                || may_be_alias
                || is_within(&named.command, words)
                || (named.args.is_empty() && is_within(words, &named.command))
        };
        let help::Help { mut surface, pages, .. } = help::read(&runner, &registry, &wanted)?;
        surface.probe = registry.probe;
        let scenario = split(&surface, args, &|above, word| command_below(&surface, above, word));
        let is_near = |words: &String| {
            is_within(&scenario.command, words) || (scenario.args.is_empty() && is_within(words, &scenario.command))
        };
        surface.commands.retain(|words, _| whole || is_near(words));
        Ok(Self { runner, registry: surface, run: run.to_vec(), scenario, help: pages })
    }

    /// The words that may name files to copy. The program's own files are read where they are.
    pub fn operands(&self) -> Vec<String> {
        let others = self.run.iter().skip(1).filter(|word| !Path::new(word).is_file());
        others.chain(&self.scenario.before).chain(&self.scenario.args).cloned().collect()
    }

    /// What is probed.
    pub fn surface(&self) -> Registry {
        let mut surface = self.registry.clone();
        surface.scenarios = self.scenarios();
        let tables = surface.commands.iter_mut().map(|(words, command)| (words.as_str(), &mut command.arguments));
        for (words, arguments) in tables.chain([("", &mut surface.arguments)]) {
            let has_more = arguments.values().skip(self.arguments_given()).any(|argument| !argument.required);
            if !(has_more && surface.scenarios.iter().any(|scenario| scenario.command == words)) {
                arguments.clear();
            }
        }
        surface
    }

    fn arguments_given(&self) -> usize {
        let tokens = Flags::of(&self.registry, &self.scenario.command).tokens(&self.scenario.args);
        tokens.iter().filter(|token| token.flag.is_none()).count()
    }

    /// Whether the example gives the argument of this name.
    pub fn gives_argument(&self, name: &str) -> bool {
        self.registry.arguments_of(&self.scenario.command).take(self.arguments_given()).any(|(own, _)| own == name)
    }

    /// The example itself; or, where it stops short of a subcommand, each of those.
    fn scenarios(&self) -> Vec<Scenario> {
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
