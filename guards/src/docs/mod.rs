//! What a project's documents say: Markdown, reStructuredText, man pages and sample configuration, as blocks of text.

pub(crate) mod command_lines;
pub(crate) mod config;
mod find;
mod markdown;
pub(crate) mod named;
mod places;
mod plain;
mod roff;
mod role;
pub(crate) mod stated;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

pub(crate) use find::Library;
pub(crate) use role::is_test_data_or_vendored;

#[derive(Debug)]
pub(crate) struct Page {
    pub path: PathBuf,
    /// As findings name it.
    pub file: String,
    /// It tells users how the program is today. Other pages can document a variable, and promise nothing.
    pub promises: bool,
    /// Why it promises nothing, where its format could.
    pub set_aside: Option<&'static str>,
    /// It is in the directory of its package or workspace itself.
    pub is_at_the_top: bool,
    pub is_in_manual: bool,
    pub is_manual_page: bool,
    pub blocks: Vec<Block>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) enum BlockKind {
    #[default]
    Prose,
    /// With its language, which may be empty.
    Code(String),
    /// A whole configuration file, with its format.
    Sample(String),
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Block {
    pub kind: BlockKind,
    /// Without markup, but for the backticks around code.
    pub text: String,
    /// As it stands in the file, from the start of its first line.
    pub raw: String,
    pub line: u32,
    /// The headings above it, from the outside in.
    pub headings: Arc<[String]>,
    /// The paragraph before a code block, or the one that announces a list.
    pub intro: Arc<str>,
    /// What a list item, table row or heading starts with, where that is code: the thing that it describes.
    pub lead: Vec<String>,
    /// The same for all items of one list or table.
    pub list: usize,
    /// A table row's cell in the column of defaults.
    pub default_cell: Option<String>,
    /// The program that a table row is about, where the table compares some.
    pub program_cell: Option<String>,
    /// upheld wrote it, from the help texts.
    pub generated: bool,
    /// Those of `raw` and of `text`.
    words: OnceLock<Box<(places::Words, places::Words)>>,
}

impl Block {
    pub fn of(kind: BlockKind, text: &str) -> Self {
        Self { kind, text: text.to_owned(), raw: text.to_owned(), line: 1, ..Self::default() }
    }

    pub fn code_spans(&self) -> impl Iterator<Item = &str> {
        self.text.split('`').skip(1).step_by(2).filter(|_| self.kind == BlockKind::Prose)
    }

    pub fn is_under(&self, words: &[&str]) -> bool {
        self.headings.iter().any(|heading| upheld_facts::words::says(heading, words))
    }
}
