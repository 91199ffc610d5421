//! What documents say about the defaults of flags and settings.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use upheld_facts::words::{bare, long_flags_in, says};

use super::command_lines::usage_of;
use super::{Form, Mention, Program, SENTENCE, Spot, Standing, history, promises};
use crate::docs::{Block, BlockKind, Page, config};

pub(crate) struct Statement {
    pub text: String,
    /// `text` is the value itself, and no sentence.
    pub is_value: bool,
    /// The command that the pasted help or the section is about.
    pub command: Option<String>,
    /// The headings, the file's name and the text around it, without case and separators.
    pub context: Arc<str>,
}

/// A name, its line in the block, what is said, and whether that is the value itself.
type Said = (String, usize, String, bool);

fn speaks_of_defaults(text: &str) -> bool {
    text.contains("efault")
}

fn is_named_for_defaults(page: &Page) -> bool {
    page.file.rsplit('/').next().is_some_and(speaks_of_defaults)
        && page.blocks.first().is_some_and(|block| matches!(block.kind, BlockKind::Sample(_)))
}

pub(super) fn read<'a>(program: &Program<'a>, pages: &[&'a Page]) -> Vec<Mention<'a, Statement>> {
    let (mut found, pages) = (Vec::new(), &Vec::from_iter(pages.iter().copied().filter(|it| program.is_topic_of(it))));
    let named: Vec<&Path> = pages.iter().filter(|it| is_named_for_defaults(it)).map(|it| it.path.as_path()).collect();
    let is_one_of_several = |page: &Page| {
        is_named_for_defaults(page) && named.iter().filter(|it| it.parent() == page.path.parent()).count() > 1
    };
    for (page, block) in promises(pages) {
        let lines: Vec<&str> = block.text.lines().collect();
        let said: Vec<(Form, Said)> = match block.kind {
            BlockKind::Prose => of_entry(block).map(|said| (Form::Entry, said)).into_iter().collect(),
            _ => (of_keys(page, block, &lines).into_iter().map(|said| (Form::Sample, said)))
                .chain(of_pasted_help(block, &lines).into_iter().map(|said| (Form::Help, said)))
                .collect(),
        };
        if said.is_empty() {
            continue;
        }
        let around = block.headings.iter().map(String::as_str).chain([&page.file, &*block.intro, &block.text]);
        let context: Arc<str> = around.map(bare).collect::<Vec<_>>().join(" ").into();
        let section = || block.headings.last().and_then(|heading| program.command_named(heading));
        let command = usage_of(program, &block.text).or_else(section);
        for (form, (name, line, text, is_value)) in said {
            let is_example = is_value && (matches!(block.kind, BlockKind::Code(_)) || is_one_of_several(page));
            let own =
                if is_example { Standing::Doubtful("the block may be an example".into()) } else { Standing::Promised };
            let detail = Statement { text, is_value, command: command.map(str::to_owned), context: context.clone() };
            let past = match form {
                Form::Entry => history::reason(program, block),
                _ => history::of_key(program, block, &lines, line),
            };
            let standing = own.max(Standing::unless(past));
            found.push(Mention { name, spot: Spot::Page(page, block, line), form, standing, detail });
        }
    }
    found
}

fn of_entry(block: &Block) -> Option<Said> {
    let text = block.default_cell.as_ref().or(Some(&block.text).filter(|text| speaks_of_defaults(text)))?;
    let lead = block.lead.join(" ");
    let flag = long_flags_in(&lead).next().map(|(_, flag)| flag);
    let name = flag.or(lead.split([' ', '=', ':']).next()).filter(|name| !name.is_empty())?;
    Some((name.to_owned(), 0, text.clone(), block.default_cell.is_some()))
}

fn of_keys(page: &Page, block: &Block, lines: &[&str]) -> Vec<Said> {
    // A long paragraph that does not lead up to the block may speak of defaults in passing.
    let intro = Some(&*block.intro).filter(|intro| intro.ends_with(':') || intro.len() < SENTENCE);
    let header: String = lines.iter().take_while(|line| line.starts_with('#')).take(8).copied().chain(intro).collect();
    let titles = [
        "default values",
        "the defaults",
        "default config",
        "default configuration",
        "default settings",
        "are default",
    ];
    let lists_defaults = is_named_for_defaults(page) || says(&header, &titles);
    if !lists_defaults && !speaks_of_defaults(&block.text) {
        return Vec::new();
    }
    let keys = config::keys(block);
    let mut counts: FxHashMap<&[String], usize> = FxHashMap::default();
    keys.iter().for_each(|key| *counts.entry(&key.path).or_default() += 1);
    // The entries of a list each have a value of their own.
    let is_default = |key: &config::Key| lists_defaults && counts[&key.path[..]] == 1;
    let said = |key: &config::Key| {
        let above = lines.get(..key.line)?.iter().rev().take_while(|line| line.trim_start().starts_with('#')).copied();
        let beside = lines.get(key.line)?.split_once(" #").map(|(_, comment)| comment);
        let comments = beside.into_iter().chain(above);
        let comments: Vec<&str> = comments.filter(|line| speaks_of_defaults(line) && !header.contains(line)).collect();
        let is_value = comments.is_empty();
        let text = if is_value {
            format!("`{}`", key.value.as_ref().filter(|_| is_default(key))?)
        } else {
            comments.join(". ")
        };
        Some((key.path.join("."), key.line, text, is_value))
    };
    keys.iter().filter_map(said).collect()
}

/// Each flag's text runs to the next flag.
fn of_pasted_help(block: &Block, lines: &[&str]) -> Vec<Said> {
    if !speaks_of_defaults(&block.text) {
        return Vec::new();
    }
    let starts: Vec<usize> = (0..lines.len()).filter(|at| lines[*at].trim_start().starts_with('-')).collect();
    let said = |(number, &start): (usize, &usize)| {
        let text = lines[start..starts.get(number + 1).copied().unwrap_or(lines.len())].join("\n");
        let (_, flag) = long_flags_in(lines[start].trim_start().split("  ").next()?).next()?;
        Some((flag.to_owned(), start, text, false))
    };
    starts.iter().enumerate().filter_map(said).collect()
}
