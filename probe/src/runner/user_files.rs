//! The user's own files that a run starts among, and which of them git ignores.
//!
//! Ignored files are where secrets are kept, so a probe picks none of them by itself.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use ignore::WalkBuilder;
use upheld_sandbox::Files;

/// A working directory with more in it than this is not copied unasked.
pub(crate) const SMALL_DIRECTORY: (usize, u64) = (300, 4 << 20);
/// No run may start among more.
const MOST_ENTRIES: usize = 50_001;
/// These count as ignored even where no `.gitignore` says so.
pub(crate) const MADE_BY_TOOLS: [&str; 5] = [".git", "target", "node_modules", ".venv", "__pycache__"];

#[derive(Clone, Default)]
pub struct UserFiles {
    pub(crate) files: Files,
    /// Those of `files` that are never offered as a value.
    pub(crate) ignored: BTreeSet<PathBuf>,
    /// Those that come from disk. No placeholder is filled into them.
    pub(crate) copied: BTreeSet<PathBuf>,
}

/// What is below `root` and not ignored, relative to it and in order, as far as `enters` lets the walk go.
pub(crate) fn unignored(
    root: &Path,
    enters: impl Fn(&Path) -> bool + Send + Sync + 'static,
) -> impl Iterator<Item = PathBuf> {
    let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
    let mut walk = WalkBuilder::new(&root);
    // Outside a repository `.gitignore` counts too. Inside one, none above it does.
    walk.hidden(false).ignore(false).require_git(root.ancestors().any(|dir| dir.join(".git").exists()));
    // Many keep the names of their secrets in their own, global list.
    walk.git_global(true).sort_by_file_name(Ord::cmp);
    let relative = move |path: &Path| path.strip_prefix(&root).unwrap_or(path).to_owned();
    let below = relative.clone();
    walk.filter_entry(move |entry| {
        !MADE_BY_TOOLS.iter().any(|name| entry.file_name() == *name) && enters(&below(entry.path()))
    });
    walk.build().flatten().filter(|entry| entry.depth() > 0).map(move |entry| relative(entry.path()))
}

/// The paths below the working directory in words such as `a`, `--in=a`, `-Ia`, `@a` and `a:b`.
fn named_by(words: &[String]) -> Vec<PathBuf> {
    let parts = words.iter().flat_map(|word| {
        let attached = word.get(2..).filter(|_| word.starts_with('-') && !word.starts_with("--"));
        let values = [Some(&word[..]), word.rsplit('=').next(), attached].into_iter().flatten();
        values.chain(word.split(['=', ':', ',', '@']))
    });
    let paths = parts.map(|part| Path::new(part).components().filter(|it| *it != Component::CurDir).collect());
    let is_below = |path: &PathBuf| path.components().all(|it| matches!(it, Component::Normal(_)));
    paths.filter(|path| is_below(path) && path.symlink_metadata().is_ok()).collect()
}

impl UserFiles {
    /// Adds all of a directory that the user has named for this, as the working directory.
    pub(crate) fn add_directory(&mut self, directory: &Path) -> std::io::Result<()> {
        self.add(directory, Path::new("work"), &|_| true, &unignored(directory, |_| true).take(MOST_ENTRIES).collect())
    }

    /// Adds what git does not ignore in `source`, as `under`.
    pub(super) fn add_unignored(&mut self, source: &Path, under: &Path) -> std::io::Result<()> {
        let listed: BTreeSet<PathBuf> = unignored(source, |_| true).take(MOST_ENTRIES).collect();
        self.add(source, under, &|path| listed.contains(path), &listed)
    }

    fn add(
        &mut self,
        source: &Path,
        under: &Path,
        wanted: &dyn Fn(&Path) -> bool,
        listed: &BTreeSet<PathBuf>,
    ) -> std::io::Result<()> {
        let before: BTreeSet<PathBuf> = self.files.iter().map(|(path, _)| path.to_owned()).collect();
        self.files.copy_from(source, under, wanted)?;
        for (path, _) in self.files.iter().filter(|(path, _)| !before.contains(*path)) {
            self.copied.insert(path.to_owned());
            let is_ignored = path.strip_prefix(under).is_ok_and(|name| path != under && !listed.contains(name));
            self.ignored.extend(is_ignored.then(|| path.to_owned()));
        }
        Ok(())
    }

    /// What an example runs among: `dir`; or else what its `words` name, and the rest of a small working directory.
    pub fn of_example(dir: Option<&Path>, words: &[String], notes: &mut Vec<String>) -> Result<Self> {
        let mut inputs = Self::default();
        if let Some(dir) = dir {
            inputs.add_directory(dir).with_context(|| format!("cannot copy {}", dir.display()))?;
            return Ok(inputs);
        }
        let (here, named) = (Path::new("."), named_by(words));
        let mut listed: BTreeSet<PathBuf> = unignored(here, |_| true).take(SMALL_DIRECTORY.0 + 1).collect();
        let bytes: u64 = listed.iter().filter_map(|path| path.symlink_metadata().ok()).map(|it| it.len()).sum();
        let is_home = std::env::current_dir().ok() == std::env::home_dir();
        if is_home || listed.len() > SMALL_DIRECTORY.0 || bytes > SMALL_DIRECTORY.1 {
            notes.push("only the files that the command names were copied; `--dir` gives it others".to_owned());
            let named = named.clone();
            let is_near = move |path: &Path| named.iter().any(|name| name.starts_with(path) || path.starts_with(name));
            listed = unignored(here, is_near).take(MOST_ENTRIES).collect();
        }
        // To name a directory is to name the ignored files in it only if it is ignored itself.
        let is_named = |path: &Path| {
            named.iter().any(|name| name.starts_with(path) || (path.starts_with(name) && !listed.contains(name)))
        };
        let wanted = |path: &Path| listed.contains(path) || is_named(path);
        inputs.add(here, Path::new("work"), &wanted, &listed).context("cannot copy the working directory")?;
        Ok(inputs)
    }
}
