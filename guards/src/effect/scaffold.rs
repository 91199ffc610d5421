//! First scenarios for a new registry, from the README's examples where there are any.

use std::fs;
use std::path::{Component, Path, PathBuf};

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use upheld_registry::{Argument, Flag, Registry, Scenario, ScenarioFile, spelling};

use super::evidence::echo::words;
use super::example::split;
use super::lab::inputs::unignored;
use super::lab::situation::{flags_above, is_within};

const SAMPLE: &str = "pear 3\napple 10\n\nBanana 2\napple 10\n";
/// A larger file is not written into the registry.
const MOST_INLINE: u64 = 4096;

/// The arguments of each line of the README's code blocks that starts the program.
fn readme_examples(dir: &Path, name: &str) -> Vec<Vec<String>> {
    let candidates =
        dir.ancestors().take(3).flat_map(|dir| ["README.md", "readme.md", "Readme.md"].map(|name| dir.join(name)));
    let text = candidates.into_iter().find_map(|path| fs::read_to_string(path).ok()).unwrap_or_default();
    let (mut code, mut in_block) = (String::new(), false);
    for event in Parser::new(&text) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_block = true,
            Event::End(TagEnd::CodeBlock) => in_block = false,
            Event::Text(text) if in_block => code += &text,
            _ => {}
        }
    }
    let arguments = |line: &str| {
        let words = shlex::split(line.trim_start_matches(['$', '>', '%', ' ']))?;
        let start =
            words.iter().take(2).position(|word| Path::new(word).file_stem().is_some_and(|stem| stem == name))?;
        let is_run = start == 0
            || ["python", "node", "ruby", "perl", "sh", "bash", "npx"]
                .iter()
                .any(|runner| words[0].starts_with(runner));
        let own = words
            .into_iter()
            .skip(start + 1)
            .take_while(|word| !["|", ">", ">>", "&&", "||", ";", "&"].contains(&word.as_str()));
        // A synopsis is no example, and neither is what needs a shell or a place outside.
        let is_literal = |word: &String| {
            !word.starts_with(['<', '[', '/', '~', '…'])
                && !word.contains(['$', '`'])
                && !word.contains("..")
                && !word.contains("://")
        };
        Some(own.collect::<Vec<_>>()).filter(|own| is_run && own.iter().all(is_literal))
    };
    code.replace("\\\n", " ").lines().filter_map(arguments).collect()
}

/// `words` without the flags that may be left out, since every flag is tried anyway. `None` for an unknown flag.
fn without_options(words: &[String], declared: &[(&str, &String, &Flag)]) -> Option<Vec<String>> {
    let (mut kept, mut rest) = (Vec::new(), words.iter());
    while let Some(word) = rest.next() {
        if word == "--" {
            kept.extend([word].into_iter().chain(rest.by_ref()).cloned());
        } else if word.len() > 1 && word.starts_with('-') {
            let (_, _, flag) = declared
                .iter()
                .find(|(_, key, flag)| flag.spellings(key).iter().any(|typed| word.split('=').next() == Some(typed)))?;
            let value =
                (flag.value.is_some() && !flag.value_optional && !word.contains('=')).then(|| rest.next()).flatten();
            kept.extend([word].into_iter().chain(value).filter(|_| flag.required).cloned());
        } else {
            kept.push(word.clone());
        }
    }
    Some(kept)
}

fn invented(name: &str, choices: &[String]) -> String {
    let has = |hints: &[&str]| words(name).iter().any(|word| hints.contains(&word.trim_end_matches('s')));
    let value = match choices.first() {
        Some(choice) => choice,
        None if has(&["dir", "directory", "root", "folder"]) => ".",
        None if has(&["out", "output", "dest", "target"]) => "out",
        None if has(&["file", "path", "input", "source", "src", "filename", "infile"]) => "sample.txt",
        None if has(&["n", "num", "number", "count", "id", "int", "integer"]) => "1",
        None => "apple",
    };
    value.to_owned()
}

/// Gives the scenario the files that its arguments name: the project's own where they are small, else a sample.
/// The registry gets committed, so an ignored file is taken only if `is_typed`: the user has named that very file.
pub(super) fn furnish(scenario: &mut Scenario, dir: &Path, is_typed: bool) {
    for name in scenario.before.iter().chain(&scenario.args).filter_map(|word| word.rsplit('=').next()) {
        let (name, path) = (name.trim_start_matches("./"), dir.join(name));
        if name.is_empty() || !Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
            continue;
        }
        let is_small =
            |path: &Path| path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() <= MOST_INLINE);
        let named = PathBuf::from(name);
        let near = unignored(dir, move |path| named.starts_with(path) || path.starts_with(&named));
        let typed = (is_typed && path.is_file()).then(|| PathBuf::from(name));
        let own = near.chain(typed).filter(|file| file.starts_with(name) && is_small(&dir.join(file))).take(8);
        let text = |file: PathBuf| Some((file.to_str()?.to_owned(), fs::read_to_string(dir.join(&file)).ok()?));
        let mut files: Vec<(String, String)> = own.filter_map(text).collect();
        let extension = name
            .rsplit_once('.')
            .map(|(_, extension)| extension)
            .filter(|extension| (1..=4).contains(&extension.len()) && extension.chars().all(char::is_alphabetic));
        if files.is_empty() && !name.contains(['*', '^', ' ', '\\']) {
            let sample = match extension {
                Some("json") => "{\"pear\": 3, \"apple\": [10, 2]}\n",
                Some("csv") => "name,count\npear,3\napple,10\n",
                Some("toml") => "pear = 3\n",
                _ => SAMPLE,
            };
            files.extend((extension.is_some() || path.is_file()).then(|| (name.to_owned(), sample.to_owned())));
            files.extend(
                (name.ends_with('/') || path.is_dir())
                    .then(|| (format!("{}/sample.txt", name.trim_end_matches('/')), SAMPLE.to_owned())),
            );
        }
        scenario.files.extend(files.into_iter().map(|(name, text)| (name, ScenarioFile::Text(text))));
    }
}

fn first_scenario(registry: &Registry, command: &str, examples: &[Scenario], dir: &Path) -> Scenario {
    let declared = flags_above(registry, command);
    let arguments = registry.commands.get(command).map_or(&registry.arguments, |declared| &declared.arguments);
    let is_needed = |argument: &Argument| argument.required;
    let usable = |example: &Scenario| {
        let mut scenario = example.clone();
        (scenario.before, scenario.args) =
            (without_options(&example.before, &declared)?, without_options(&example.args, &declared)?);
        (scenario.args.len() >= arguments.values().filter(|argument| is_needed(argument)).count()).then_some(scenario)
    };
    let mut fitting: Vec<Scenario> =
        examples.iter().filter(|example| example.command == command).filter_map(usable).collect();
    fitting.sort_by_key(|scenario| scenario.args.is_empty());
    let mut scenario = fitting.into_iter().next().unwrap_or_else(|| {
        let mut scenario = Scenario::default();
        for (owner, key, flag) in declared.iter().filter(|(_, _, flag)| flag.required) {
            let value = flag.value.as_ref().map(|name| invented(&format!("{key} {name}"), &flag.choices));
            let words = if *owner == command { &mut scenario.args } else { &mut scenario.before };
            words.extend([spelling(key)].into_iter().chain(value));
        }
        let needed = arguments.iter().filter(|(_, argument)| is_needed(argument));
        scenario.args.extend(needed.map(|(name, argument)| invented(name, &argument.choices)));
        scenario
    });
    scenario.command = command.to_owned();
    scenario.name = if command.is_empty() { registry.program.name.clone() } else { command.replace(' ', "-") };
    furnish(&mut scenario, dir, false);
    if scenario.files.is_empty() {
        scenario.files.insert("sample.txt".to_owned(), ScenarioFile::Text(SAMPLE.to_owned()));
        scenario.stdin = Some(SAMPLE.to_owned());
    }
    scenario
}

/// Adds a scenario for each command that has none and may be run. `dir` is the registry's directory.
pub fn add_scenarios(registry: &mut Registry, dir: &Path) {
    let is_command = |words: &str| registry.commands.keys().any(|known| is_within(known, words));
    let examples: Vec<Scenario> =
        readme_examples(dir, &registry.program.name).iter().map(|args| split(registry, args, &is_command)).collect();
    let is_leaf = |command: &str| !registry.commands.keys().any(|other| other != command && is_within(other, command));
    let has_arguments = |command: &str| {
        !registry.commands.get(command).map_or(&registry.arguments, |declared| &declared.arguments).is_empty()
    };
    let runnable = registry
        .commands
        .iter()
        .filter(|(_, command)| command.never_run.is_none() && !command.hidden)
        .map(|(words, _)| words.as_str());
    let lacking = [""].into_iter().chain(runnable).filter(|command| {
        (is_leaf(command) || has_arguments(command))
            && !registry.scenarios.iter().any(|scenario| scenario.command == *command)
    });
    let scenarios: Vec<Scenario> = lacking.map(|command| first_scenario(registry, command, &examples, dir)).collect();
    for mut scenario in scenarios {
        while registry.scenarios.iter().any(|known| known.name == scenario.name) {
            scenario.name += "-2";
        }
        registry.scenarios.push(scenario);
    }
}
