//! What a project's documents say: Markdown, man pages and sample configuration, as blocks of text.

pub(crate) mod command_lines;
pub(crate) mod config;
mod find;
mod markdown;
pub(crate) mod named;
mod roff;
pub(crate) mod stated;

use std::path::PathBuf;

pub(crate) use find::Library;
use upheld_report::Place;

#[derive(Debug)]
pub(crate) struct Page {
    pub path: PathBuf,
    /// As findings name it.
    pub file: String,
    /// It tells users how the program is today. Other pages can document a variable, and promise nothing.
    pub promises: bool,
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
    pub headings: Vec<String>,
    /// The paragraph before a code block, or the one that announces a list.
    pub intro: String,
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
}

impl Block {
    pub fn code_spans(&self) -> impl Iterator<Item = &str> {
        self.text.split('`').skip(1).step_by(2).filter(|_| self.kind == BlockKind::Prose)
    }

    pub fn is_under(&self, words: &[&str]) -> bool {
        self.headings.iter().any(|heading| upheld_facts::words::says(heading, words))
    }
}

impl Page {
    /// Where `name` stands in `block`, from its line `skip` on; or else where that line starts.
    pub fn place(&self, block: &Block, skip: usize, name: &str) -> Place {
        let is_part = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
        let found = (0..).zip(block.raw.lines()).skip(skip).find_map(|(number, line)| {
            let mut places = line.match_indices(name).map(|(at, _)| at);
            let at =
                places.find(|at| !line[..*at].ends_with(is_part) && !line[at + name.len()..].starts_with(is_part))?;
            Some(Place::new(
                &self.file,
                block.line + number,
                line[..at].chars().count() as u32 + 1,
                name.chars().count() as u32,
            ))
        });
        let escaped = || {
            (0..)
                .zip(block.raw.lines())
                .skip(skip)
                .find(|(_, line)| line.replace('\\', "").contains(name))
                .map(|(number, _)| number)
        };
        found.unwrap_or_else(|| Place::new(&self.file, block.line + escaped().unwrap_or(skip as u32), 1, 1))
    }
}
