//! The names that stand in strings, and the long strings that are taken to be help.

use crate::words::{is_shouted, long_flags_in, says, variables_in};

/// Stands for a part of a text that is not known.
pub const HOLE: char = '\u{fffc}';

/// The names that stand in the strings of the workspace's code, outside help.
#[derive(Debug, Default)]
pub struct Literals {
    pub flags: rustc_hash::FxHashSet<String>,
    pub variables: rustc_hash::FxHashSet<String>,
    /// Format strings that could make a variable's name, with `*` for each placeholder.
    pub variable_patterns: Vec<String>,
    /// Whole strings that could be keys.
    pub words: rustc_hash::FxHashSet<String>,
    /// Variables that a library's doc comments name.
    pub documented: rustc_hash::FxHashSet<String>,
}

impl Literals {
    /// Help names flags and variables without reading them.
    pub fn add(&mut self, text: &str, is_help: impl FnOnce() -> bool) {
        if text.len() < 48 && !text.contains(' ') && !self.words.contains(text) {
            self.words.insert(text.to_owned());
        }
        if !(text.contains(['-', '_']) || is_shouted(text)) || is_help() || is_usage(text) {
            return;
        }
        if text.contains(HOLE)
            && text.split(HOLE).next().is_some_and(|start| is_shouted(start) && start.contains('_'))
            && !text.contains(' ')
        {
            self.variable_patterns.push(text.split('=').next().unwrap_or(text).replace(HOLE, "*"));
        }
        self.flags.extend(long_flags_in(text).map(|(_, flag)| flag.to_owned()));
        // A sentence that names a variable reads none; a script does.
        let is_code = |at: usize| !text.contains(' ') || text[..at].ends_with(['$', '{', '%', '"', '\'']);
        let named = variables_in(text).filter(|(at, _)| is_code(*at)).map(|(_, name)| name);
        self.variables.extend(named.chain(Some(text).filter(|text| is_shouted(text))).map(str::to_owned));
    }
}

pub fn is_usage(text: &str) -> bool {
    text.len() > 40
        && text.contains('\n')
        && (text.contains("--") || text.contains('_'))
        && says(text, &["usage", "options:", "flags:", "environment"])
}
