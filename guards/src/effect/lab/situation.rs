//! One mode of one scenario, ready to run; and the ways in which a run may depart from it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use upheld_registry::{Flag, Mode, Registry, Scenario, ScenarioFile, spelling};
use upheld_sandbox::{Content, Files, Trace};

use super::http::Call;
use super::program::Program;
use super::{Inputs, config};

const DEFAULT_TIMEOUT: f64 = 10.0;

/// Everything about a run that a probe may change.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Variation {
    pub(crate) before: Vec<String>,
    /// Stands for the command's last word.
    pub(crate) last_word: Option<String>,
    /// Each with the number of command words that it follows.
    pub(crate) flags: Vec<(usize, String)>,
    pub(crate) args: Vec<String>,
    pub(crate) env: BTreeMap<String, String>,
    /// Keys of the configuration file that are set or taken out.
    pub(crate) settings: Vec<(String, Option<Value>)>,
    pub(crate) terminal: bool,
    pub(crate) trace: Option<Trace>,
    /// What a server is asked, and which of the calls is under test.
    pub(crate) calls: Vec<Call>,
    pub(crate) tested_call: Option<usize>,
}

#[derive(Clone)]
pub(crate) struct Situation {
    pub(crate) scenario: Scenario,
    pub(crate) mode: Option<String>,
    pub(crate) plain: Variation,
    pub(crate) stdin: String,
    pub(crate) files: Files,
    /// Those of `files` that git ignores.
    ignored: BTreeSet<PathBuf>,
    pub(crate) timeout: Duration,
    /// Where it listens, if it is a server.
    pub(crate) listen: Option<String>,
    /// Relative to the cell's root.
    config_file: Option<PathBuf>,
    /// The flags that its command takes, by every spelling, and whether each needs a value.
    pub(crate) arities: BTreeMap<String, bool>,
    /// The words after `--` are one argument of their own.
    pub(crate) has_last: bool,
}

/// `~/` is the home directory, and anything else is under the working directory.
fn in_cell(name: &str) -> PathBuf {
    name.strip_prefix("~/").map_or(Path::new("work").join(name), |rest| Path::new("home").join(rest))
}

/// A file like the one that an argument names, with other content, and out of the working directory's sight.
pub(crate) fn stand_in(name: &str) -> String {
    format!("../tmp/other-{}", name.rsplit('/').next().unwrap_or(name))
}

fn other_text(text: &str) -> String {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    if lines.len() > 1 { lines[..lines.len() / 2].concat() } else { text.repeat(2) }
}

pub(crate) fn is_within(command: &str, ancestor: &str) -> bool {
    ancestor.is_empty() || command.strip_prefix(ancestor).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
}

/// The flags of `command` and of the commands above it: their command, key and declaration.
pub(crate) fn flags_above<'a>(registry: &'a Registry, command: &str) -> Vec<(&'a str, &'a String, &'a Flag)> {
    let commands = registry.commands.iter().map(|(words, declared)| (words.as_str(), &declared.flags));
    let tables = [("", &registry.flags)].into_iter().chain(commands).filter(|(words, _)| is_within(command, words));
    tables.flat_map(|(words, flags)| flags.iter().map(move |(key, flag)| (words, key, flag))).collect()
}

fn add_file(files: &mut Files, name: &str, file: &ScenarioFile) -> Result<()> {
    let text = |text: &str, executable: bool| {
        (Content::Bytes(text.as_bytes().into()), if executable || text.starts_with("#!") { 0o755 } else { 0o644 })
    };
    let (content, mode) = match file {
        _ if name.ends_with('/') => (Content::Directory, 0o755),
        ScenarioFile::Text(content) => text(content, false),
        ScenarioFile::Detailed(details) => match &details.link {
            Some(target) => (Content::Link(target.into()), 0o777),
            None => text(&details.text, details.executable),
        },
        _ => anyhow::bail!("the file `{name}` is of an unknown kind"),
    };
    files.insert(&in_cell(name), content, mode).with_context(|| format!("the file `{name}` is refused"))
}

impl Situation {
    pub(crate) fn all(
        registry: &Registry,
        scenario: &Scenario,
        program: &Program,
        start: &Inputs,
    ) -> Result<Vec<Self>> {
        let describe = || format!("scenario `{}`", scenario.name);
        let mut inputs = start.clone();
        if let Some(dir) = &scenario.dir {
            let source = program.root.join(dir.replace("{root}", "."));
            inputs.add_directory(&source).context("cannot copy its `dir`").with_context(describe)?;
        }
        let modes = scenario.modes.iter().map(|(name, mode)| (Some(name), mode));
        let only = Mode::default();
        let modes = modes.chain(scenario.modes.is_empty().then_some((None, &only)));
        modes
            .map(|(name, mode)| Self::new(registry, scenario, name, mode, inputs.clone()).with_context(describe))
            .collect()
    }

    fn new(
        registry: &Registry,
        scenario: &Scenario,
        name: Option<&String>,
        mode: &Mode,
        Inputs { mut files, mut ignored }: Inputs,
    ) -> Result<Self> {
        for (name, file) in scenario.files.iter().chain(&mode.files) {
            add_file(&mut files, name, file)?;
            ignored.remove(&in_cell(name));
        }
        let seconds = scenario.timeout.or(registry.probe.timeout).unwrap_or(DEFAULT_TIMEOUT);
        ensure!(seconds > 0.0 && seconds < 1e7, "the timeout must be a positive number of seconds, not {seconds}");
        let passed = registry.probe.pass_env.iter().filter_map(|name| Some((name.clone(), std::env::var(name).ok()?)));
        let given = registry.probe.env.iter().chain(&scenario.env).chain(&mode.env);
        let declared = flags_above(registry, &scenario.command);
        let mut arities = BTreeMap::new();
        for setting in registry.settings.values() {
            let is_switch = setting.value_type == Some(upheld_registry::ValueType::Boolean);
            arities.extend(setting.flag.iter().map(|flag| (spelling(flag), !is_switch)));
        }
        for (_, key, flag) in &declared {
            arities.extend(
                flag.spellings(key).into_iter().map(|typed| (typed, flag.value.is_some() && !flag.value_optional)),
            );
        }
        let mut plain = Variation {
            before: unclustered(&scenario.before, &arities),
            args: unclustered(&[&scenario.args[..], &mode.args].concat(), &arities),
            env: passed.chain(given.map(|(name, value)| (name.clone(), value.clone()))).collect(),
            ..Variation::default()
        };
        for (command, key, flag) in declared.iter().filter(|(_, _, flag)| flag.required) {
            let spellings = flag.spellings(key);
            let is_given = plain
                .before
                .iter()
                .chain(&plain.args)
                .any(|word| spellings.iter().any(|typed| word.split('=').next() == Some(typed)));
            if let Some(value) = flag.try_values.first().or(flag.choices.first()).filter(|_| !is_given) {
                let words = if *command == scenario.command { &mut plain.args } else { &mut plain.before };
                words.splice(..0, [spelling(key), value.clone()]);
            }
        }
        for word in plain.before.iter().chain(&plain.args).filter_map(|word| word.rsplit('=').next()) {
            if let Some(text) = files.get(in_cell(word)).and_then(|entry| text_of(&entry.content)).map(other_text) {
                files.insert(Path::new(&stand_in(word)[3..]), Content::Bytes(text.as_bytes().into()), 0o644)?;
            }
        }
        let has_port =
            plain.before.iter().chain(&plain.args).chain(plain.env.values()).any(|word| word.contains("{port}"))
                || files.iter().any(|(_, entry)| text_of(&entry.content).is_some_and(|text| text.contains("{port}")));
        Ok(Self {
            listen: scenario.listen.clone().or_else(|| {
                (has_port && !registry.routes.is_empty() && scenario.around.is_none()).then(|| "{port}".to_owned())
            }),
            scenario: scenario.clone(),
            mode: name.cloned(),
            plain,
            stdin: mode.stdin.as_ref().or(scenario.stdin.as_ref()).cloned().unwrap_or_default(),
            files,
            ignored,
            timeout: Duration::from_secs_f64(seconds),
            config_file: registry.program.config_file.as_deref().map(in_cell),
            arities,
            has_last: registry.arguments_of(&scenario.command).any(|(_, argument)| argument.last),
        })
    }

    /// Such as "scenario `three-books`, mode `stdin`".
    pub(crate) fn label(&self) -> String {
        let mode = self.mode.as_ref().map(|mode| format!(", mode `{mode}`")).unwrap_or_default();
        format!("scenario `{}`{mode}", self.scenario.name)
    }

    /// The words after the program's own.
    pub(crate) fn words(&self, variation: &Variation) -> Vec<String> {
        let flags_at =
            |depth: usize| variation.flags.iter().filter(move |(at, _)| *at == depth).map(|(_, word)| word.clone());
        let mut words: Vec<String> = variation.before.iter().cloned().chain(flags_at(0)).collect();
        let command: Vec<&str> = self.scenario.command.split_whitespace().collect();
        for (index, word) in command.iter().enumerate() {
            words.push(variation.last_word.clone().filter(|_| index + 1 == command.len()).unwrap_or(word.to_string()));
            words.extend(flags_at(index + 1));
        }
        words.extend(variation.args.iter().cloned());
        words
    }

    fn config(&self) -> Option<(&Path, &str)> {
        let path = self.config_file.as_deref()?;
        Some((path, self.files.get(path).and_then(|entry| text_of(&entry.content)).unwrap_or_default()))
    }

    /// The value that the scenario's own configuration file gives to `key`.
    pub(crate) fn configured(&self, key: &str) -> Option<Value> {
        self.config().and_then(|(path, text)| config::get(&path.to_string_lossy(), text, key))
    }

    /// The configuration file of a variation that has settings.
    pub(super) fn config_for(&self, variation: &Variation) -> Result<Option<(&Path, String)>> {
        let Some((path, text)) = self.config().filter(|_| !variation.settings.is_empty()) else { return Ok(None) };
        let edited = config::edit(&path.to_string_lossy(), text, &variation.settings);
        Ok(Some((path, edited.context("cannot put a setting into the configuration file")?)))
    }

    /// The names in the working directory that may be offered as values, with their content.
    pub(crate) fn work_files(&self) -> impl Iterator<Item = (&str, &Content)> {
        let inside = self
            .files
            .iter()
            .filter(|(path, _)| !self.ignored.contains(*path))
            .filter_map(|(path, entry)| Some((path.strip_prefix("work").ok()?.to_str()?, &entry.content)));
        inside.filter(|(name, _)| !name.is_empty())
    }
}

pub(crate) fn text_of(content: &Content) -> Option<&str> {
    if let Content::Bytes(bytes) = content { std::str::from_utf8(bytes).ok() } else { None }
}

/// `-la` as `-l -a`, so that each can be taken away.
fn unclustered(words: &[String], arities: &BTreeMap<String, bool>) -> Vec<String> {
    let end = words.iter().position(|word| word == "--").unwrap_or(words.len());
    let split = |word: &String| {
        let letters: Vec<String> = word.chars().skip(1).map(|letter| format!("-{letter}")).collect();
        let is_cluster = word.starts_with('-') && letters.len() > 1 && !arities.contains_key(word);
        if is_cluster && letters.iter().all(|letter| arities.get(letter) == Some(&false)) {
            letters
        } else {
            vec![word.clone()]
        }
    };
    words[..end].iter().flat_map(split).chain(words[end..].iter().cloned()).collect()
}
