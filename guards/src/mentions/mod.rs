//! What the documents and help texts say of one program: each name, with its place, its form and its standing.
//!
//! Rules see these and no document.

mod command_lines;
mod defaults;
mod flags;
mod history;
mod ownership;
mod program;
mod settings;
#[cfg(test)]
mod tests;
mod variables;

use rustc_hash::FxHashSet;
use upheld_facts::words::words_in;
use upheld_report::Place;

pub(crate) use self::defaults::Statement;
pub(crate) use self::program::{Program, is_built_in};
use crate::docs::{Block, BlockKind, Library, Page, config};

/// A longer paragraph speaks of several things.
const SENTENCE: usize = 200;

pub(crate) struct Mention<'a, T = ()> {
    /// As it is written; a setting's is dotted.
    pub name: String,
    pub spot: Spot<'a>,
    pub form: Form,
    pub standing: Standing,
    pub detail: T,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Form {
    CommandLine,
    /// A key in a configuration sample.
    Sample,
    /// An entry of a list, a table or pasted help.
    Entry,
    Prose,
    /// The program's own help.
    Help,
}

/// Whether a mention is about this program as it is today. Each doubt has its reason; the greatest comes last.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    Promised,
    /// Nothing shows whose it is. A name that is one slip away from one of the program's does.
    Unattributed(String),
    Doubtful(String),
    /// It is another program's, or is about the past or the future.
    Suppressed(String),
}

impl Standing {
    fn unless(reason: Option<String>) -> Self {
        reason.map_or(Self::Promised, Self::Suppressed)
    }
}

/// Where a mention is. Only one that is reported needs its exact place.
#[derive(Clone, Copy)]
pub(crate) enum Spot<'a> {
    /// With the line in the block, counted from 0.
    Page(&'a Page, &'a Block, usize),
    Help(&'a Place),
}

impl Spot<'_> {
    pub fn place(self, word: &str) -> Place {
        match self {
            Self::Page(page, block, line) => page.place(block, line, word),
            Self::Help(place) => place.clone(),
        }
    }

    /// Whether it is in a paragraph that has `name` as code too.
    pub fn sentence_names(self, name: &str) -> bool {
        matches!(self, Self::Page(_, block, _) if block.text.len() < SENTENCE && block.code_spans().any(|span| span == name))
    }

    fn on_line(self, line: usize) -> Self {
        if let Self::Page(page, block, _) = self { Self::Page(page, block, line) } else { self }
    }
}

/// The words after the program's name.
pub(crate) struct Arguments {
    pub words: Vec<String>,
    /// It is in a shell block or behind a prompt. Elsewhere a line that starts with the name may be a sentence.
    pub is_typed: bool,
}

#[derive(Default)]
pub(crate) struct FlagUse {
    /// What is given as its short form, and whether a comma says so: `-v/--quiet` may also list two flags.
    pub short: Option<(String, bool)>,
    /// The command whose section lists it.
    pub command: Option<String>,
}

#[derive(Default)]
pub(crate) struct Mentions<'a> {
    pub command_lines: Vec<Mention<'a, Arguments>>,
    pub flags: Vec<Mention<'a, FlagUse>>,
    /// Only the keys that the table around them lacks.
    pub unknown_settings: Vec<Mention<'a>>,
    pub variables: Vec<Mention<'a>>,
    pub defaults: Vec<Mention<'a, Statement>>,
    /// The pages that could not be read, and those that promise nothing, each with the reason.
    pub unreadable: Vec<(Place, String)>,
    pub set_aside: Vec<(&'a str, &'a str)>,
    pages: Vec<&'a Page>,
    library: Option<&'a Library>,
}

impl<'a> Mentions<'a> {
    pub fn read(program: &Program<'a>, pages: Vec<&'a Page>, library: &'a Library) -> Self {
        let set_aside = pages.iter().filter_map(|page| Some((page.file.as_str(), page.set_aside?))).collect();
        let is_own = |(place, _): &&(Place, String)| pages.iter().any(|page| page.file == place.file);
        let mut unreadable: Vec<_> = library.skipped.iter().filter(is_own).cloned().collect();
        let pages: Vec<&Page> = pages.into_iter().filter(|page| page.promises).collect();
        unreadable.extend(settings::broken_samples(program, &pages));
        let ((command_lines, flags), (unknown_settings, (variables, defaults))) = rayon::join(
            || flags::read(program, &pages),
            || (settings::read(program, &pages), (variables::read(program, &pages), defaults::read(program, &pages))),
        );
        let library = Some(library);
        Self { command_lines, flags, unknown_settings, variables, defaults, unreadable, set_aside, pages, library }
    }

    /// Every word of any page that is written as variables are.
    pub fn upper_case_words(&self) -> impl Iterator<Item = &'a str> {
        self.library.into_iter().flat_map(|library| &library.shouted).map(String::as_str)
    }

    /// Those of `words` that any page has.
    pub fn among<'w>(&self, words: &FxHashSet<&'w str>) -> Vec<&'w str> {
        let blocks = self.all_pages().filter(|_| !words.is_empty()).flat_map(|page| &page.blocks);
        blocks.flat_map(|block| words_in(&block.text)).filter_map(|(_, word)| words.get(word).copied()).collect()
    }

    pub fn is_read_by_a_script(&self, variable: &str) -> bool {
        self.library.is_some_and(|library| library.read_by_scripts.contains(variable))
    }

    pub fn is_set_by_a_script(&self, variable: &str) -> bool {
        self.library.is_some_and(|library| library.set_by_scripts.contains(variable))
    }

    /// A key that is a plain word, such as `files`, is in most documents by chance.
    pub fn has_setting(&self, key: &str) -> bool {
        let last = key.rsplit('.').next().unwrap_or(key);
        let is_plain_word = last.bytes().all(|byte| byte.is_ascii_lowercase());
        promises(&self.pages).filter(|(_, block)| block.text.contains(last)).any(|(_, block)| {
            !is_plain_word
                || block.code_spans().any(|span| span.split([' ', '=', ':']).next() == Some(key))
                || block.lead.iter().any(|lead| lead == last)
                || config::keys(block).iter().any(|own| own.path.join(".") == key)
        })
    }

    /// Whether a page shows how other code uses `library`, or its `function`.
    pub fn presents(&self, library: &str, function: &str) -> bool {
        let (path, call) = (format!("{library}::"), format!("{function}("));
        let link = format!("docs.rs/{}", library.replace('_', "-"));
        self.all_pages().filter(|page| page.promises).flat_map(|page| &page.blocks).any(|block| {
            let is_dependency = block.kind != BlockKind::Prose
                && block.text.contains("[dependencies]")
                && block.text.replace('-', "_").contains(library);
            is_dependency || block.text.contains(&path) || block.text.contains(&call) || block.raw.contains(&link)
        })
    }

    fn all_pages(&self) -> impl Iterator<Item = &'a Page> {
        self.library.into_iter().flat_map(Library::all_pages)
    }
}

/// The blocks that people wrote.
fn promises<'a>(pages: &[&'a Page]) -> impl Iterator<Item = (&'a Page, &'a Block)> {
    let blocks = pages.iter().flat_map(|&page| page.blocks.iter().map(move |block| (page, block)));
    blocks.filter(|(_, block)| !block.generated)
}
