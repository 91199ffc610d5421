//! Whether a paragraph speaks of another program's flags.

use rustc_hash::FxHashSet;
use upheld_facts::words::{long_flags_in, phrase_in};

use super::Program;
use super::command_lines::own_arguments;
use crate::docs::{Block, command_lines};
use crate::well_known::PROGRAMS;

/// Sections in which other tools are run.
const HEADINGS: &[&str] = &[
    "install",
    "installation",
    "installing",
    "build",
    "building",
    "compiling",
    "development",
    "developing",
    "contributing",
    "benchmark",
    "benchmarking",
    "test",
    "testing",
    "comparison",
    "alternative",
    "package",
    "packaging",
    "integration",
    "difference",
    "editor",
    "pager",
];
const PHRASES: &[&str] = &[
    "pass",
    "passed",
    "passes",
    "passing",
    "forward",
    "forwarded",
    "like",
    "similar",
    "equivalent",
    "same as",
    "e.g",
    "such as",
    "for example",
    "underlying",
];

pub(super) struct Ownership<'p, 'a> {
    program: &'p Program<'a>,
    /// The names of the programs, and of this one's commands, flags and choices.
    own_words: FxHashSet<&'a str>,
}

impl<'p, 'a> Ownership<'p, 'a> {
    pub fn new(program: &'p Program<'a>) -> Self {
        let mut own_words: FxHashSet<&str> = program.all.iter().map(|(subject, _)| subject.name.as_str()).collect();
        for command in &program.facts.cli.commands {
            own_words.extend(command.words.split(' '));
            for option in &command.options {
                own_words.extend(option.declared.choices.iter().chain([&option.key]).map(String::as_str));
            }
        }
        Self { program, own_words }
    }

    /// Why the flags of `block` may be another program's.
    pub fn reason(&self, block: &Block) -> Option<String> {
        let program = self.program;
        let is_ours = |cell: &str| program.all.iter().any(|(subject, _)| cell.contains(&subject.name));
        let row = block.program_cell.as_deref().filter(|cell| !is_ours(cell)).map(str::to_owned);
        let other = row.or_else(|| self.command_in(block)).or_else(|| self.word_before_flag(block));
        // With its links, which may lead to the other program's manual.
        let text = if block.raw.is_empty() { &block.text } else { &block.raw };
        let others: Vec<&str> = PROGRAMS.iter().copied().filter(|name| *name != program.subject.name).collect();
        if let Some(name) = other.or_else(|| phrase_in(text, &others).map(str::to_owned)) {
            return Some(format!("the text names the program `{name}`"));
        }
        if block.text.contains("'s `-") || block.text.contains("’s `-") {
            return Some("the text gives it an owner".to_owned());
        }
        // The first heading is the page's title, which is often just the name of a command.
        let is_elsewhere = |(depth, heading): &(usize, &String)| match depth {
            0 => heading.split(' ').count() > 2 && phrase_in(heading, &others).is_some(),
            _ => phrase_in(heading, HEADINGS).or(phrase_in(heading, &others)).is_some(),
        };
        let is_own_command = |heading: &str| program.command_named(heading).is_some();
        let heading = block.headings.iter().enumerate().filter(is_elsewhere).find(|(_, it)| !is_own_command(it));
        heading
            .map(|(_, heading)| format!("it is under the heading \"{heading}\""))
            .or_else(|| phrase_in(&block.text, PHRASES).map(|phrase| format!("the text says \"{phrase}\"")))
    }

    fn command_in(&self, block: &Block) -> Option<String> {
        let lines = block.code_spans().filter(|span| span.contains(" -"));
        let mut lines = lines.filter_map(|span| command_lines::find(span).into_iter().next());
        let other = lines.find(|line| !line.program.starts_with('-') && own_arguments(self.program, line).is_none());
        other.map(|line| line.program)
    }

    /// As in "`rm` has `--one-file-system`".
    fn word_before_flag(&self, block: &Block) -> Option<String> {
        let is_known = |span: &&str| long_flags_in(span).all(|(_, flag)| self.program.has_flag(flag));
        let word = block.code_spans().take_while(is_known).filter(|span| !span.starts_with('-')).last()?;
        let is_own = self.own_words.contains(word) || self.program.facts.literals.words.contains(word);
        (word.chars().all(|letter| letter.is_ascii_lowercase()) && !is_own).then(|| word.to_owned())
    }
}
