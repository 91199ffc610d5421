//! The project's own files, which a scenario may copy, and the secrets that it must not hold.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use upheld_registry::{FileDetails, ScenarioFile};
use upheld_report::paths::relative;
use upheld_report::{HIDDEN, Secrets};

use crate::runner::user_files::{MADE_BY_TOOLS, SMALL_DIRECTORY, unignored};

const MOST_FILES: usize = 200_000;
/// A file of the project is written into the registry up to the first size, and any other up to the second.
const SMALL: u64 = 512;
const MOST_INLINE: usize = 16 << 10;
/// A directory of the project is copied whole if more of its files are used.
pub(super) const MOST_NAMED_ONE_BY_ONE: usize = 8;

/// `text` with a harmless word in the place of each secret.
pub(super) fn without_secrets(secrets: &Secrets, text: &str) -> String {
    let masked = secrets.mask(text);
    if masked == text { masked } else { masked.replace(HIDDEN, "example-secret") }
}

pub(super) struct Project {
    /// The registry's directory.
    pub(super) root: PathBuf,
    /// The repository or workspace.
    pub(super) top: PathBuf,
    /// What git does not ignore, by absolute path.
    pub(super) files: BTreeSet<PathBuf>,
    by_size: HashMap<u64, Vec<PathBuf>>,
}

/// The repository or workspace that `root` is in.
pub(super) fn top_of(root: &Path) -> PathBuf {
    let home = std::env::home_dir();
    let above = || root.ancestors().take_while(|directory| Some(*directory) != home.as_deref());
    let marked = |mark: &str| above().find(|directory| directory.join(mark).exists());
    marked(".git").or_else(|| marked("Cargo.lock")).unwrap_or(root).to_owned()
}

fn detailed(set: impl FnOnce(&mut FileDetails)) -> ScenarioFile {
    let mut details = FileDetails::default();
    set(&mut details);
    ScenarioFile::Detailed(details)
}

pub(super) fn link(target: String) -> ScenarioFile {
    detailed(|file| file.link = Some(target))
}

impl Project {
    pub(super) fn at(root: &Path) -> Self {
        let top = top_of(root);
        let files: BTreeSet<PathBuf> = unignored(&top, |_| true).take(MOST_FILES).map(|path| top.join(path)).collect();
        let mut by_size: HashMap<u64, Vec<PathBuf>> = HashMap::new();
        for (path, metadata) in files.iter().filter_map(|path| Some((path, path.symlink_metadata().ok()?))) {
            by_size.entry(metadata.len()).or_default().extend(metadata.is_file().then(|| path.clone()));
        }
        Self { root: root.to_owned(), top, files, by_size }
    }

    /// `path` and what is in it, as far as that is the project's.
    pub(super) fn below<'p>(&'p self, path: &'p Path) -> impl Iterator<Item = &'p PathBuf> {
        self.files.range(path.to_owned()..).take_while(move |file| file.starts_with(path))
    }

    /// Whether every run may start with a copy of it.
    pub(super) fn is_small(&self, path: &Path) -> bool {
        let bytes = || self.below(path).filter_map(|file| file.symlink_metadata().ok()).map(|it| it.len()).sum::<u64>();
        self.below(path).nth(SMALL_DIRECTORY.0).is_none() && bytes() <= SMALL_DIRECTORY.1
    }

    /// Those of the caller's environment, and of small ignored files such as `.env`.
    pub(super) fn secrets(&self) -> Secrets {
        let mut secrets = Secrets::of_environment();
        let directories = [&self.top, &self.root].into_iter().flat_map(fs::read_dir);
        for path in directories.flatten().flatten().map(|entry| entry.path()) {
            let is_small = path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MOST_INLINE as u64);
            if is_small && !self.files.contains(&path) && !MADE_BY_TOOLS.iter().any(|name| path.ends_with(name)) {
                let text = fs::read_to_string(path).unwrap_or_default();
                let assigned =
                    text.lines().filter_map(|line| line.trim_start_matches("export ").split_once(['=', ':']));
                assigned
                    .for_each(|(name, value)| secrets.add_variable(name.trim(), value.trim_matches([' ', '"', '\''])));
                if !text.trim().contains(char::is_whitespace) && text.len() > 6 {
                    secrets.add_private(&text);
                }
            }
        }
        secrets
    }

    pub(super) fn copy(&self, path: &Path) -> ScenarioFile {
        let is_executable = path.is_file() && upheld_sandbox::is_executable(path);
        let source = Some(relative(&self.root, path)).filter(|source| !source.is_empty());
        detailed(|file| (file.copy, file.executable) = (Some(source.unwrap_or(".".to_owned())), is_executable))
    }

    /// One of the project's own files: its text if that is short, and otherwise a copy.
    pub(super) fn file(&self, path: &Path) -> ScenarioFile {
        let is_small = path.metadata().is_ok_and(|it| it.is_file() && it.len() <= SMALL);
        let text = is_small.then(|| fs::read_to_string(path).ok()).flatten().filter(|text| is_plain(text));
        text.filter(|_| !upheld_sandbox::is_executable(path)).map_or_else(|| self.copy(path), ScenarioFile::Text)
    }

    /// A file with this content. `None` if it is large, and the project has none like it.
    pub(super) fn content(&self, bytes: &[u8], is_executable: bool) -> Option<ScenarioFile> {
        let text = str::from_utf8(bytes).ok().filter(|text| is_plain(text));
        let alike = self.by_size.get(&(bytes.len() as u64)).filter(|_| text.is_none() || bytes.len() as u64 > SMALL);
        if let Some(path) = alike.into_iter().flatten().find(|path| fs::read(path).is_ok_and(|own| own == bytes)) {
            return Some(self.copy(path));
        }
        (bytes.len() <= MOST_INLINE).then(|| match text {
            Some(text) if !is_executable || text.starts_with("#!") => ScenarioFile::Text(text.to_owned()),
            Some(text) => detailed(|file| (file.text, file.executable) = (text.to_owned(), true)),
            None => {
                detailed(|file| (file.base64, file.executable) = (Some(BASE64_STANDARD.encode(bytes)), is_executable))
            }
        })
    }

    /// A file of the project that can stand in for one with this ending: a small one that is not trivial.
    pub(super) fn sample(&self, ending: &str) -> Option<&PathBuf> {
        let is_hidden = |path: &Path| relative(&self.top, path).split('/').any(|part| part.starts_with('.'));
        let sized = self.by_size.iter().flat_map(|(size, paths)| paths.iter().map(move |path| (*size, path)));
        let fitting = sized.filter(|(size, path)| {
            (1..1 << 20).contains(size) && path.extension().is_some_and(|own| own == ending) && !is_hidden(path)
        });
        fitting
            .min_by_key(|(size, path)| (path.parent() == Some(&self.top), size.abs_diff(SMALL), *path))
            .map(|it| it.1)
    }
}

/// It reads well in a TOML string.
fn is_plain(text: &str) -> bool {
    !text.contains('\0')
}
