//! Where the words of a block are in its file.

use rustc_hash::FxHashMap;
use upheld_report::Place;

use super::{Block, Page};

/// For each word, its lines from 0 and its columns from 1, in order.
pub(super) type Words = FxHashMap<String, Vec<(usize, usize)>>;

fn is_part(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '-'
}

fn words(text: &str) -> Words {
    let mut found = Words::default();
    for (number, line) in text.lines().enumerate() {
        let mut column = 1;
        for word in line.split(|character| !is_part(character)) {
            found.entry(word.to_owned()).or_default().push((number, column));
            column += word.chars().count() + 1;
        }
    }
    found.remove("");
    found
}

impl Page {
    /// Where `name` stands in `block`, from its line `skip` on; or else where that line starts.
    /// For a dotted name, that is where its last part stands.
    pub fn place(&self, block: &Block, skip: usize, name: &str) -> Place {
        let word = name.rsplit(|character| !is_part(character)).next().unwrap_or(name);
        let first = |words: &Words| {
            let places = words.get(word)?;
            places.get(places.partition_point(|(line, _)| *line < skip)).copied()
        };
        let (written, plain) = &**block.words.get_or_init(|| Box::new((words(&block.raw), words(&block.text))));
        // Escapes, as those of roff, hide a word in the file.
        let (line, column, width) = match first(written) {
            Some((line, column)) => (line, column, word.chars().count()),
            None => (first(plain).map_or(skip, |(line, _)| line), 1, 1),
        };
        Place::new(&self.file, block.line + line as u32, column as u32, width as u32)
    }
}
