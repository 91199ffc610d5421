//! One mode of one scenario, ready to run; and the ways in which a run may depart from it.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use upheld_registry::{ConfigFormat, Mode, Registry, Scenario, spelling, typed};
use upheld_sandbox::{Content, Files, Trace};

use super::command_line::{Flags, flags_above};
use super::files::{bytes_of, in_cell, text_of};
use super::http::Call;
use super::{UserFiles, config};

const DEFAULT_TIMEOUT: f64 = 10.0;
const MOST_TRIED_BYTES: u64 = 1 << 20;
pub(super) const PLACEHOLDERS: [&str; 5] = ["{root}", "{work-dir}", "{home-dir}", "{port}", "{upstream-url}"];

/// Everything about a run that a probe may change.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Variation {
    pub(crate) before: Vec<String>,
    /// Stands for the command's last word.
    pub(crate) last_word: Option<String>,
    /// How many of the command's words are left, where a command above the scenario's is run.
    pub(crate) command_words: Option<usize>,
    /// Each with the number of command words that it follows.
    pub(crate) flags: Vec<(usize, String)>,
    pub(crate) args: Vec<String>,
    pub(crate) env: BTreeMap<String, String>,
    /// Keys of the configuration file that are set or taken out.
    pub(crate) settings: Vec<(String, Option<Value>)>,
    pub(crate) terminal: bool,
    /// Standard input and the files of the working directory are empty.
    pub(crate) without_input: bool,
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
    pub(crate) stdin: Arc<[u8]>,
    pub(super) start: UserFiles,
    /// The files that hold a placeholder.
    pub(super) templates: Vec<PathBuf>,
    pub(crate) timeout: Duration,
    /// Where it listens, if it is a server.
    pub(crate) listen: Option<String>,
    /// Relative to the cell's root.
    config_file: Option<(PathBuf, ConfigFormat)>,
    pub(crate) flags: Flags,
    /// The words after `--` are one argument of their own.
    pub(crate) has_last: bool,
}

/// A file like the one that an argument names, with other content, and out of the working directory's sight.
pub(crate) fn stand_in(name: &str) -> String {
    format!("../tmp/other-{}", name.rsplit('/').next().unwrap_or(name))
}

/// Where a run finds its copy of the project's file that a `try` value names. That too is out of sight.
pub(crate) fn tried_file(name: &str) -> String {
    format!("../tmp/project/{}", name.trim_start_matches("./"))
}

fn add_tried_files(registry: &Registry, command: &str, root: &Path, start: &mut UserFiles) -> Result<()> {
    let of_flags = flags_above(registry, command).into_iter().flat_map(|(.., flag)| flag.try_values.clone());
    let of_arguments = registry.arguments_of(command).flat_map(|(_, argument)| argument.try_values.clone());
    let of_variables = registry.env.values().flat_map(|variable| variable.try_values.clone());
    let of_settings = registry.settings.values().flat_map(|setting| setting.try_values.iter().map(typed));
    for name in of_flags.chain(of_arguments).chain(of_variables).chain(of_settings) {
        let is_below = Path::new(&name).components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir));
        let is_small_file = || root.join(&name).metadata().is_ok_and(|it| it.is_file() && it.len() <= MOST_TRIED_BYTES);
        if is_below && is_small_file() && start.files.get(in_cell(&name)).is_none() {
            let bytes = std::fs::read(root.join(&name)).with_context(|| format!("cannot copy `{name}`"))?;
            let path = PathBuf::from(&tried_file(&name)[3..]);
            start.files.insert(&path, Content::Bytes(bytes.into()), 0o755)?;
            start.copied.insert(path);
        }
    }
    Ok(())
}

fn other_text(text: &str) -> String {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    if lines.len() > 1 { lines[..lines.len() / 2].concat() } else { text.repeat(2) }
}

/// The unchanged run, with the required flags that the scenario leaves out.
fn plain(registry: &Registry, scenario: &Scenario, mode: &Mode, flags: &Flags) -> Variation {
    let passed = registry.probe.pass_env.iter().filter_map(|name| Some((name.clone(), std::env::var(name).ok()?)));
    let given = registry.probe.env.iter().chain(&scenario.env).chain(&mode.env);
    let mut plain = Variation {
        before: Flags::of(registry, "").unclustered(&scenario.before),
        args: flags.unclustered(&[&scenario.args[..], &mode.args].concat()),
        env: passed.chain(given.map(|(name, value)| (name.clone(), value.clone()))).collect(),
        ..Variation::default()
    };
    let required = flags_above(registry, &scenario.command).into_iter().filter(|(_, _, flag)| flag.required);
    for (command, key, flag) in required.filter(|_| scenario.recorded.is_none()) {
        let tokens = [&plain.before, &plain.args].map(|words| flags.tokens(words));
        let is_given = tokens.iter().flatten().flat_map(|token| &token.flag).any(|it| flag.spellings(key).contains(it));
        if let Some(value) = flag.try_values.first().or(flag.choices.first()).filter(|_| !is_given) {
            let words = if command == scenario.command { &mut plain.args } else { &mut plain.before };
            words.splice(..0, [spelling(key), value.clone()]);
        }
    }
    plain
}

impl Situation {
    /// One for each mode. `root` is the registry's directory.
    pub(crate) fn all(registry: &Registry, scenario: &Scenario, root: &Path, start: &UserFiles) -> Result<Vec<Self>> {
        let scenario = &scenario.with_fixture(&registry.fixtures);
        let describe = || format!("scenario `{}`", scenario.name);
        let mut start = start.clone();
        if let Some(dir) = &scenario.dir {
            let source = root.join(dir.replace("{root}", "."));
            start.add_directory(&source).context("cannot copy its `dir`").with_context(describe)?;
        }
        let modes = scenario.modes.iter().map(|(name, mode)| (Some(name), mode));
        let only = Mode::default();
        let modes = modes.chain(scenario.modes.is_empty().then_some((None, &only)));
        modes.map(|mode| Self::new(registry, scenario, mode, root, start.clone()).with_context(describe)).collect()
    }

    fn new(
        registry: &Registry,
        scenario: &Scenario,
        (name, mode): (Option<&String>, &Mode),
        root: &Path,
        mut start: UserFiles,
    ) -> Result<Self> {
        for (name, file) in scenario.files.iter().chain(&mode.files) {
            start.add_file(name, file, root).with_context(|| format!("the file `{name}` is refused"))?;
        }
        let seconds = scenario.timeout.or(registry.probe.timeout).unwrap_or(DEFAULT_TIMEOUT);
        let flags = Flags::of(registry, &scenario.command);
        let plain = plain(registry, scenario, mode, &flags);
        for word in plain.before.iter().chain(&plain.args).filter_map(|word| word.rsplit('=').next()) {
            let text = start.files.get(in_cell(word)).and_then(|entry| text_of(&entry.content));
            if let Some(text) = text.map(other_text) {
                start.files.insert(Path::new(&stand_in(word)[3..]), Content::Bytes(text.as_bytes().into()), 0o644)?;
            }
        }
        add_tried_files(registry, &scenario.command, root, &mut start)?;
        let stdin = match (&mode.stdin, &scenario.stdin) {
            (Some(text), _) => text.as_bytes().into(),
            (None, Some(file)) => bytes_of(file, root).context("its `stdin`")?,
            (None, None) => Arc::default(),
        };
        let program = &registry.program;
        let mut situation = Self {
            listen: scenario.listen.clone(),
            scenario: scenario.clone(),
            mode: name.cloned(),
            plain,
            stdin,
            start,
            templates: Vec::new(),
            timeout: timeout(seconds)?,
            config_file: program.config_file.as_deref().map(in_cell).zip(program.format_of_config()),
            flags,
            has_last: registry.arguments_of(&scenario.command).any(|(_, argument)| argument.last),
        };
        situation.find_templates();
        let plain = &situation.plain;
        let words = plain.before.iter().chain(&plain.args).chain(plain.env.values()).map(String::as_str);
        let has_port = words.chain(situation.template_texts().map(|(_, text)| text)).any(|it| it.contains("{port}"));
        if has_port && !registry.routes.is_empty() && scenario.around.is_none() {
            situation.listen.get_or_insert("{port}".to_owned());
        }
        Ok(situation)
    }

    pub(super) fn find_templates(&mut self) {
        let written = self.files().iter().filter(|(path, _)| !self.start.copied.contains(*path));
        let has_placeholder = |text: &str| PLACEHOLDERS.iter().any(|name| text.contains(name));
        let templates = written.filter(|(_, entry)| text_of(&entry.content).is_some_and(has_placeholder));
        self.templates = templates.map(|(path, _)| path.to_owned()).collect();
    }

    pub(super) fn template_texts(&self) -> impl Iterator<Item = (&Path, &str)> {
        self.templates.iter().filter_map(|path| Some((path.as_path(), text_of(&self.files().get(path)?.content)?)))
    }

    pub(crate) fn files(&self) -> &Files {
        &self.start.files
    }

    /// How many flags the scenario gives.
    pub(crate) fn flags_given(&self) -> usize {
        let tokens = [&self.plain.before, &self.plain.args].into_iter().flat_map(|words| self.flags.tokens(words));
        tokens.filter(|token| token.flag.is_some()).count()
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
        for (index, word) in command.iter().enumerate().take(variation.command_words.unwrap_or(usize::MAX)) {
            words.push(variation.last_word.clone().filter(|_| index + 1 == command.len()).unwrap_or(word.to_string()));
            words.extend(flags_at(index + 1));
        }
        words.extend(variation.args.iter().cloned());
        words
    }

    fn config(&self) -> Option<(&Path, ConfigFormat, &str)> {
        let (path, format) = self.config_file.as_ref()?;
        Some((path, *format, self.files().get(path).and_then(|entry| text_of(&entry.content)).unwrap_or_default()))
    }

    /// The value that the scenario's own configuration file gives to `key`.
    pub(crate) fn configured(&self, key: &str) -> Option<Value> {
        self.config().and_then(|(_, format, text)| config::get(format, text, key))
    }

    /// The configuration file of a variation that has settings.
    pub(super) fn config_for(&self, variation: &Variation) -> Result<Option<(&Path, String)>> {
        let Some((path, format, text)) = self.config().filter(|_| !variation.settings.is_empty()) else {
            return Ok(None);
        };
        let edited = config::edit(format, text, &variation.settings);
        Ok(Some((path, edited.context("cannot put a setting into the configuration file")?)))
    }

    /// The names in the working directory that may be offered as values, with their content.
    pub(crate) fn work_files(&self) -> impl Iterator<Item = (&str, &Content)> {
        let offered = self.files().iter().filter(|(path, _)| !self.start.ignored.contains(*path));
        let inside = offered.filter_map(|(path, it)| Some((path.strip_prefix("work").ok()?.to_str()?, &it.content)));
        inside.filter(|(name, _)| !name.is_empty())
    }

    pub(crate) fn has_input(&self) -> bool {
        !self.stdin.is_empty() || self.input_files().next().is_some()
    }

    /// The files that [`Variation::without_input`] empties.
    pub(crate) fn input_files(&self) -> impl Iterator<Item = &Path> {
        let is_input =
            |content: &Content| matches!(content, Content::Bytes(it) if !it.is_empty() && !it.starts_with(b"#!"));
        let filled = self.files().iter().filter(move |(path, it)| path.starts_with("work") && is_input(&it.content));
        filled.map(|(path, _)| path)
    }
}

pub(super) fn timeout(seconds: f64) -> Result<Duration> {
    ensure!(seconds > 0.0 && seconds < 1e7, "the timeout must be a positive number of seconds, not {seconds}");
    Ok(Duration::from_secs_f64(seconds))
}
