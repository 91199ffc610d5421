//! Reads a revision from git's object store. The work tree and the index are never touched.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use upheld_sandbox::{End, Limits, Output};

/// A file that is larger is past what the guards read.
const LARGEST_FILE: usize = 16 << 20;
/// How much is asked of git at once, which keeps its answer under the cap on output.
const BATCH: usize = 24 << 20;
const LINKED_FILE: usize = 1 << 20;

pub(super) struct Repository {
    pub(super) top: PathBuf,
    deadline: Duration,
}

/// The files below `directory` that git tracks though a rule ignores them. None where git cannot say.
pub(crate) fn tracked_and_ignored(directory: &Path) -> Vec<PathBuf> {
    let here = Repository { top: directory.to_owned(), deadline: Duration::from_secs(20) };
    // A monitor is a program that the repository's own configuration may name.
    let listed = here
        .answer(&["-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--ignored", "--exclude-standard"], b"");
    String::from_utf8_lossy(&listed.unwrap_or_default())
        .split_terminator('\0')
        .map(|file| directory.join(file))
        .collect()
}

impl Repository {
    pub(super) fn around(directory: &Path, deadline: Duration) -> Result<Self> {
        let asking = Self { top: directory.to_owned(), deadline };
        let output = asking.git(&["rev-parse", "--show-cdup"], b"")?;
        if !output.succeeded() {
            bail!(
                "{} is not inside a git repository, so it has no revision to compare with{}",
                directory.display(),
                said(&output)
            );
        }
        let up = String::from_utf8_lossy(&output.stdout).matches("../").count();
        Ok(Self { top: directory.ancestors().nth(up).unwrap_or(directory).to_owned(), deadline })
    }

    fn git(&self, args: &[&str], stdin: &[u8]) -> Result<Output> {
        let mut git = Command::new("git");
        git.args(args).current_dir(&self.top).env("LC_ALL", "C");
        // Inside a hook these name the repository relative to another directory.
        git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        let output = upheld_sandbox::run(git, stdin, Limits::new(self.deadline)).context("cannot start git")?;
        if output.end == End::TimedOut {
            bail!("`git {}` took longer than {:?}; `--timeout` allows more", args[0], self.deadline);
        }
        Ok(output)
    }

    fn answer(&self, args: &[&str], stdin: &[u8]) -> Result<Vec<u8>> {
        let output = self.git(args, stdin)?;
        if !output.succeeded() {
            bail!("`git {}` failed with {}{}", args[0], output.end, said(&output));
        }
        Ok(output.stdout)
    }

    fn line(&self, args: &[&str]) -> Result<Option<String>> {
        let output = self.git(args, b"")?;
        Ok(output.succeeded().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned()))
    }

    /// The id of the commit that `revision` names.
    pub(super) fn commit(&self, revision: &str) -> Result<String> {
        let id =
            self.line(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")])?;
        id.filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit())).with_context(|| {
            format!(
                "unknown revision `{revision}`: git has no such commit here (a shallow clone needs `git fetch` first)"
            )
        })
    }

    /// The commit at which `tip` left the history of `commit`, if the clone is deep enough to know.
    pub(super) fn fork_point(&self, commit: &str, tip: &str) -> Result<Option<String>> {
        self.line(&["merge-base", commit, tip])
    }

    pub(super) fn file(&self, commit: &str, path: &Path) -> Result<Option<String>> {
        let path = upheld_facts::paths::relative(&self.top, &upheld_facts::paths::normalize(path));
        self.line(&["cat-file", "blob", &format!("{commit}:{path}")])
    }

    /// Writes the files of `commit` that `is_wanted` picks below `into`. A link becomes the file that it leads to.
    pub(super) fn export(&self, commit: &str, into: &Path, is_wanted: fn(&str) -> bool) -> Result<()> {
        let listing = self.answer(&["ls-tree", "-r", "-z", "--long", "--full-tree", commit], b"")?;
        let mut batches: Vec<(usize, Vec<(String, &str)>)> = Vec::new();
        for entry in listing.split(|&byte| byte == 0).filter_map(|entry| str::from_utf8(entry).ok()) {
            let Some((facts, path)) = entry.split_once('\t').filter(|(_, path)| is_wanted(path)) else { continue };
            let [mode, "blob", id, size] = facts.split_whitespace().collect::<Vec<_>>()[..] else { continue };
            // git gives the size of a link, and not that of the file behind it.
            let size = if mode == "120000" { LINKED_FILE } else { size.parse().unwrap_or(0) };
            let stays_inside = Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
            if !stays_inside || path.contains('\n') || size > LARGEST_FILE {
                continue;
            }
            let request = if mode == "120000" { format!("{commit}:{path}\n") } else { format!("{id}\n") };
            match batches.last_mut().filter(|(total, _)| total + size < BATCH) {
                Some((total, files)) => {
                    *total += size;
                    files.push((request, path));
                }
                None => batches.push((size, vec![(request, path)])),
            }
        }
        batches.iter().try_for_each(|(_, files)| self.export_batch(files, into))
    }

    fn export_batch(&self, files: &[(String, &str)], into: &Path) -> Result<()> {
        let requests: String = files.iter().map(|(request, _)| request.as_str()).collect();
        let answer = self.answer(&["cat-file", "--batch", "--follow-symlinks"], requests.as_bytes())?;
        let mut rest = &answer[..];
        for (_, path) in files {
            let unreadable = || format!("git does not have the content of {path}");
            let end = rest.iter().position(|&byte| byte == b'\n').with_context(unreadable)?;
            let header = String::from_utf8_lossy(&rest[..end]);
            let size: usize = header.rsplit(' ').next().and_then(|size| size.parse().ok()).with_context(unreadable)?;
            let content = rest.get(end + 1..end + 1 + size).with_context(unreadable)?;
            if header.contains(" blob ") {
                let file = into.join(path);
                fs::create_dir_all(file.parent().unwrap_or(into))?;
                fs::write(&file, content).with_context(|| format!("cannot write {}", file.display()))?;
            }
            rest = rest.get(end + size + 2..).unwrap_or_default();
        }
        Ok(())
    }
}

fn said(output: &Output) -> String {
    let stderr = String::from_utf8_lossy(&output.stderr);
    stderr.lines().next().map(|line| format!(" (git: {})", line.trim_start_matches("fatal: "))).unwrap_or_default()
}
