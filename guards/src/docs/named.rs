//! The files that `docs` in a registry names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use glob::{MatchOptions, Pattern, PatternError};
use upheld_facts::paths::{normalize, relative};

use crate::{Subject, project_files};

/// A glob, split where its first wildcard is.
struct Glob {
    base: PathBuf,
    rest: Pattern,
    depth: usize,
}

impl Glob {
    fn new(dir: &Path, written: &str) -> Result<Self, PatternError> {
        let parts: Vec<&str> = written.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        let (plain, rest) = parts.split_at(parts.iter().take_while(|part| !part.contains(['*', '?', '['])).count());
        Ok(Self {
            base: normalize(&dir.join(plain.join("/"))),
            rest: Pattern::new(&rest.join("/"))?,
            depth: if rest.contains(&"**") { usize::MAX } else { rest.len() },
        })
    }

    fn matches(&self, file: &Path) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        file.starts_with(&self.base) && self.rest.matches_with(&relative(&self.base, file), options)
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        project_files::below(&self.base, self.depth, |_| true).into_iter().filter(|file| self.matches(file))
    }

    fn matches_on_disk(&self) -> bool {
        project_files::all_below(&self.base, self.depth).iter().any(|file| self.matches(file))
    }
}

/// What `entries` match, in order. One that starts with `!` takes away from what those before it matched.
pub(crate) fn files<'a>(dir: &Path, entries: impl IntoIterator<Item = &'a str>) -> Vec<PathBuf> {
    let mut files: BTreeSet<PathBuf> = BTreeSet::new();
    for entry in entries {
        match (entry.starts_with('!'), Glob::new(dir, entry.strip_prefix('!').unwrap_or(entry))) {
            (true, Ok(glob)) => files.retain(|file| !glob.matches(file)),
            (false, Ok(glob)) => files.extend(glob.files()),
            (_, Err(_)) => {}
        }
    }
    files.into_iter().collect()
}

/// Fails for an entry that matches no file: the pages that it meant would go unchecked.
pub(crate) fn require_matches(subject: &Subject) -> Result<()> {
    for (index, entry) in subject.surface.program.docs.iter().enumerate() {
        let unwanted = entry.strip_prefix('!');
        let help = match Glob::new(&subject.dir, unwanted.unwrap_or(entry)) {
            Err(error) => format!("it is not a valid glob: {}", error.msg),
            Ok(glob) if glob.files().next().is_some() => continue,
            Ok(glob) if glob.matches_on_disk() => match unwanted {
                Some(_) => continue,
                None => "a wildcard leaves out ignored files; name such a file in full".to_owned(),
            },
            Ok(glob) if glob.depth == 0 && glob.base.is_dir() => {
                format!("it is a directory; write `{}/**/*.md` for its pages", entry.trim_end_matches('/'))
            }
            Ok(_) => "correct it, or remove it; paths are relative to the registry".to_owned(),
        };
        let at = subject.place(&["program", "docs", &index.to_string()]).unwrap_or_default();
        bail!("{}:{}:{}: the `docs` entry `{entry}` matches no file\nhelp: {help}", at.file, at.line, at.column);
    }
    Ok(())
}
