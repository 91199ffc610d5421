//! What can be told of an example's line before a shell reads it.

use std::path::{Component, Path};

use upheld_registry::Registry;

/// What may stand before the program's name.
const LAUNCHERS: [&str; 12] =
    ["python", "python3", "-m", "node", "npx", "ruby", "perl", "sh", "bash", "env", "time", "exec"];
const FILE_MAKERS: [&str; 5] = ["echo", "printf", "cat", "touch", "mkdir"];

/// `line` with `{program}` where it starts the program `name`. `None` if it does not.
pub(super) fn script(line: &str, name: &str) -> Option<String> {
    let words: Vec<&str> = line.split(' ').collect();
    let is_program =
        |word: &str| Path::new(word).file_stem().is_some_and(|it| it == name) && !word.contains(['=', '\'', '"']);
    let is_launcher = |word: &&&str| word.is_empty() || LAUNCHERS.contains(word);
    let is_assignment = |word: &&&str| {
        word.split_once('=')
            .is_some_and(|(key, _)| !key.is_empty() && key.chars().all(|it| it.is_ascii_uppercase() || it == '_'))
    };
    let (start, at) = (0..words.len()).filter(|at| is_program(words[*at].trim_end())).find_map(|at| {
        let start = at - words[..at].iter().rev().take_while(is_launcher).count();
        let before =
            words[..start].iter().rev().find(|word| !is_assignment(word) && word.trim() != "\\" && !word.is_empty());
        before.is_none_or(|word| word.trim_end_matches(['\\', '\n']).ends_with(['|', '&', ';'])).then_some((start, at))
    })?;
    Some([&words[..start], &["{program}"], &words[at + 1..]].concat().join(" "))
}

/// Whether it may make the files for a later example.
pub(super) fn makes_files(line: &str) -> bool {
    FILE_MAKERS.contains(&line.split(' ').next().unwrap_or_default())
}

/// Whether it is a single start of the program that names nothing outside its directory.
pub(super) fn stays_in_place(script: &str) -> bool {
    let leaves = |word: &str| {
        word.contains("..")
            || word.contains(":/")
            || word.split('=').any(|it| it.trim_start_matches(['\'', '"']).starts_with('/'))
    };
    script.starts_with("{program}")
        && !script.contains(['|', '&', ';', '$', '`', '(', '>', '\n'])
        && !script.split(' ').any(leaves)
}

/// The words that may name files below the working directory.
pub(super) fn file_names(line: &str) -> Vec<&str> {
    let words = line.split(|character: char| character.is_whitespace() || "=<>|;&'\"`(),:@".contains(character));
    let is_below = |word: &&str| Path::new(word).components().all(|it| matches!(it, Component::Normal(_)));
    let names = words.map(|word| word.trim_start_matches("./").trim_end_matches(['/', '.']));
    names.filter(|word| !word.is_empty() && !word.starts_with(['-', '$', '~'])).filter(is_below).collect()
}

pub(super) fn ending(name: &str) -> Option<&str> {
    let (stem, ending) = name.rsplit_once('.')?;
    let is_ending =
        ending.len() <= 5 && ending.starts_with(char::is_alphabetic) && ending.chars().all(char::is_alphanumeric);
    (is_ending && !stem.is_empty() && !stem.starts_with('.')).then_some(ending)
}

/// The file that a sentence ends up speaking of.
pub(super) fn last_file(sentence: &str) -> Option<&str> {
    file_names(sentence).into_iter().rfind(|name| ending(name).is_some())
}

/// The flags and commands that a line has.
pub(super) fn outline<'l>(line: &'l str, registry: &Registry) -> Vec<&'l str> {
    let is_command = |word: &str| registry.commands.keys().any(|known| known.split(' ').any(|own| own == word));
    line.split_whitespace().filter(|word| word.starts_with('-') || is_command(word)).collect()
}

/// Whether `word`, which the shell made of `script`, only stands for an argument or is a pattern that matched nothing.
pub(super) fn is_placeholder(word: &str, script: &str) -> bool {
    let is_shouted = word.len() > 2 && word.chars().all(|it| it.is_ascii_uppercase() || it == '_');
    let is_unquoted = script.split_whitespace().any(|typed| typed == word);
    is_unquoted && (is_shouted || word.contains(['*', '[', '…']) || word.contains("..."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_program_is_found_only_where_a_command_starts() {
        let found = |line: &str| script(line, "shelf");
        assert_eq!(found("cat a |  A=1 python3 ./shelf.py list").unwrap(), "cat a |  A=1 {program} list");
        assert_eq!(found("echo '[\n1]' | \\\n  shelf add -").unwrap(), "echo '[\n1]' | \\\n {program} add -");
        assert_eq!([found("pip install shelf"), found("cd shelf"), found("sudo shelf")], [None, None, None]);
    }

    #[test]
    fn without_confinement_a_line_reaches_nothing_outside() {
        assert!(stays_in_place("{program} list a/b"));
        assert!(
            !["{program} rm /", "{program} --in='/x'", "{program} a; rm b", "rm b"].into_iter().any(stays_in_place)
        );
    }
}
