//! The files of a git revision in a scratch directory, opened as a project.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use upheld_report::{Finding, Place};
use upheld_sandbox::ScratchDir;

use super::git::Repository;
use crate::check::Project;

/// Media and archives: no language declares anything in them, and they can be most of a repository.
const NEVER_READ: &[&str] = &[
    "png", "jpg", "jpeg", "gif", "webp", "ico", "pdf", "mp3", "mp4", "webm", "wav", "ttf", "otf", "woff", "woff2",
    "zip", "gz", "xz", "bz2", "zst", "tar", "jar", "wasm",
];

/// The absolute directory of `path`, and the file's name if `path` is a file.
pub(super) fn located(path: &Path) -> Result<(PathBuf, Option<OsString>)> {
    let resolved = path.canonicalize().with_context(|| format!("cannot open {}", path.display()))?;
    // The `\\?\` of Windows would end up in what git is asked.
    let mut root = if cfg!(windows) { upheld_facts::paths::normalize(&std::path::absolute(path)?) } else { resolved };
    let file = root.file_name().filter(|_| root.is_file()).map(OsStr::to_owned);
    if file.is_some() {
        root.pop();
    }
    Ok((root, file))
}

pub(super) struct Export {
    pub(super) commit: String,
    /// As the user typed it.
    name: String,
    top: PathBuf,
    /// The copy of the directory that is compared.
    root: PathBuf,
    _scratch: ScratchDir,
}

impl Export {
    /// `root` is the directory in the work tree that is compared.
    pub(super) fn of(repository: &Repository, revision: &str, root: &Path) -> Result<Self> {
        let (commit, scratch) = (repository.commit(revision)?, ScratchDir::new()?);
        // A program may be named after its directory.
        let top = located(scratch.path())?.0.join(repository.top.file_name().unwrap_or("top".as_ref()));
        let is_wanted = |file: &str| !file.rsplit_once('.').is_some_and(|(_, ending)| NEVER_READ.contains(&ending));
        repository.export(&commit, &top, is_wanted)?;
        let root = top.join(root.strip_prefix(&repository.top)?);
        Ok(Self { commit, name: revision.to_owned(), top, root, _scratch: scratch })
    }

    /// The programs of the directory, or of one `file` in it. An error names files as git does: `REV:PATH`.
    pub(super) fn open(&self, file: Option<&OsStr>) -> Result<Project> {
        Project::open(&file.map_or_else(|| self.root.clone(), |file| self.root.join(file))).map_err(|error| {
            let (top, name) = (self.top.display().to_string(), format!("{}:", self.name));
            let text = format!("{error:#}").replace(&format!("{top}{}", std::path::MAIN_SEPARATOR), &name);
            anyhow!("{}", text.replace(&top, &name))
        })
    }

    /// `None` where the directory had no project yet. One that cannot be read must not pass for that.
    pub(super) fn open_if_any(&self) -> Result<Option<Project>> {
        match self.open(None) {
            Err(error) if !self.root.is_dir() || error.to_string().starts_with("nothing to check") => Ok(None),
            opened => opened.map(Some),
        }
    }

    /// Reports quote the work tree at `root`. A place in a file that is different there becomes a note.
    pub(super) fn keep_true_places(&self, finding: &mut Finding, root: &Path) {
        let differs = |at: &Place| fs::read(self.root.join(&at.file)).ok() != fs::read(root.join(&at.file)).ok();
        let note = |at: &Place, label: &str| format!("{}:{} at `{}`: {label}", at.file, at.line, self.name);
        finding.notes.extend(finding.place.take_if(|at| differs(at)).map(|at| note(&at, &finding.label)));
        let steps = finding.trail.extract_if(.., |step| differs(&step.place));
        finding.notes.extend(steps.map(|step| note(&step.place, &step.text)));
    }
}
