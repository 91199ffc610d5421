//! What the project's own tests do. They are not parsed, only scanned.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use upheld_facts::paths::relative;
use upheld_facts::words::{is_shouted, position};
use upheld_report::Place;
use upheld_report::text_file;

use super::Scope;
use super::index::Index;
use super::syntax::scan::{Token, scan};

/// Read once for all programs, and only if something is asked. Nothing here may wait for other threads of the pool,
/// which could be waiting for it.
#[derive(Default)]
pub(crate) struct TestCode {
    files: OnceLock<Vec<TestFile>>,
    variables: OnceLock<FxHashSet<String>>,
}

struct TestFile {
    path: PathBuf,
    text: String,
    /// The bytes that are test code.
    parts: Vec<Range<usize>>,
}

impl TestCode {
    fn files(&self, index: &Index) -> &[TestFile] {
        self.files.get_or_init(|| read(index))
    }

    /// The places where tests call each of `names`.
    pub fn calls(&self, scope: &Scope, names: &FxHashSet<&str>) -> FxHashMap<&str, Vec<Place>> {
        let (files, root) = (self.files(scope.code), scope.root);
        let found: Vec<_> = files.par_iter().map(|file| file.calls(names)).collect();
        let mut calls: FxHashMap<&str, Vec<Place>> = FxHashMap::default();
        for (file, found) in files.iter().zip(found) {
            for (name, (line, column)) in found {
                let place = Place::new(relative(root, &file.path), line, column, name.len() as u32);
                calls.entry(name).or_default().push(place);
            }
        }
        calls
    }

    /// Whether a test gives a value to the variable that has this name, or whose name is in this constant.
    pub fn sets(&self, index: &Index, name: &str) -> bool {
        self.variables.get_or_init(|| variables(self.files(index))).contains(name)
    }
}

impl TestFile {
    fn scan<'a>(&'a self, mut visit: impl FnMut(Token<'a>, usize)) {
        self.parts.iter().for_each(|part| scan(&self.text[part.clone()], |token, at| visit(token, part.start + at)));
    }

    fn calls(&self, names: &FxHashSet<&str>) -> Vec<(&str, (u32, u32))> {
        let (mut found, mut helpers, mut previous) = (Vec::new(), Vec::new(), Token::Punct(b';'));
        self.scan(|token, at| {
            if let Token::Word(name) = token
                && self.text[at + name.len()..].starts_with(['(', '<'])
                && names.contains(name)
            {
                match previous {
                    Token::Word("fn") => helpers.push(name),
                    _ => found.push((name, position(&self.text, at))),
                }
            }
            previous = token;
        });
        // A test that has a function of that name means its own.
        found.retain(|(name, _)| !helpers.contains(name));
        found
    }
}

fn read(index: &Index) -> Vec<TestFile> {
    let whole = std::slice::from_ref(&(0..u32::MAX));
    let mut files: Vec<(PathBuf, &[Range<u32>])> = Vec::new();
    let mut directories: Vec<PathBuf> =
        index.workspace.packages.iter().map(|package| package.dir.join("tests")).collect();
    for file in index.files {
        files.extend((!file.syntax.test_lines.is_empty()).then(|| (file.path.clone(), &file.syntax.test_lines[..])));
        files.extend(file.test_children.iter().map(|path| (path.clone(), whole)));
        directories.extend(file.test_children.iter().filter_map(|path| {
            if path.ends_with("mod.rs") { Some(path.parent()?.to_owned()) } else { Some(path.with_extension("")) }
        }));
    }
    let entries =
        directories.iter().flat_map(|dir| walkdir::WalkDir::new(dir).max_depth(3).sort_by_file_name()).flatten();
    files.extend(
        entries
            .map(walkdir::DirEntry::into_path)
            .filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
            .map(|path| (path, whole)),
    );
    let load = |(path, lines): (PathBuf, &[Range<u32>])| {
        let text = text_file::read(&path).unwrap_or_default();
        let starts: Vec<usize> = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let offset = |line: u32| starts.get(line.saturating_sub(1) as usize).copied().unwrap_or(text.len());
        let parts = lines.iter().map(|lines| offset(lines.start)..offset(lines.end)).collect();
        TestFile { path, text, parts }
    };
    files.into_iter().map(load).collect()
}

/// The first of each pair in `.env(NAME, value)`, `set_var(NAME, value)` or `[(NAME, value)]`.
fn variables(files: &[TestFile]) -> FxHashSet<String> {
    use Token::{Punct, Text, Word};
    let mut found: FxHashSet<&str> = FxHashSet::default();
    let mut constants: Vec<(&str, &str)> = Vec::new();
    for file in files.iter().filter(|file| file.parts.iter().any(|part| file.text[part.clone()].contains("env"))) {
        // The last tokens, of a path only its last name.
        let mut last = [Punct(b';'); 6];
        file.scan(|token, _| {
            match (last, token) {
                ([.., Word(_), Punct(b':')], Punct(b':')) => return last.rotate_right(2),
                ([.., Word(name), Punct(b':'), Punct(b'&'), Word("str"), Punct(b'=')], Text(text)) => {
                    constants.push((name, text))
                }
                (_, Word("None") | Punct(b')')) => {}
                ([.., before, Punct(b'('), Text(name), Punct(b',')], _) if may_set(before) => _ = found.insert(name),
                ([.., before, Punct(b'('), Word(name), Punct(b',')], _) if may_set(before) && is_shouted(name) => {
                    found.insert(name);
                }
                _ => {}
            }
            last.rotate_left(1);
            last[5] = token;
        });
    }
    let named = constants.iter().filter(|(constant, _)| found.contains(constant)).map(|(_, text)| text);
    found.iter().chain(named).map(|name| (*name).to_owned()).collect()
}

/// Whether a pair in parentheses after this token may be a variable and its value.
fn may_set(before: Token) -> bool {
    match before {
        Token::Word(callee) => callee.split('_').any(|word| matches!(word, "env" | "set" | "with" | "insert")),
        other => other != Token::Punct(b'!'),
    }
}
