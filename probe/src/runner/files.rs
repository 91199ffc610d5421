//! The files of a scenario, as a run finds them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use upheld_registry::ScenarioFile;
use upheld_sandbox::Content;

use super::UserFiles;

/// `~/` is the home directory, and anything else is under the working directory.
pub(crate) fn in_cell(name: &str) -> PathBuf {
    name.strip_prefix("~/").map_or(Path::new("work").join(name), |rest| Path::new("home").join(rest))
}

pub(crate) fn text_of(content: &Content) -> Option<&str> {
    if let Content::Bytes(bytes) = content { std::str::from_utf8(bytes).ok() } else { None }
}

pub(super) fn bytes_of(file: &ScenarioFile, root: &Path) -> Result<Arc<[u8]>> {
    Ok(match file {
        ScenarioFile::Text(text) => text.as_bytes().into(),
        ScenarioFile::Detailed(details) => match (&details.base64, &details.copy) {
            (Some(encoded), _) => {
                BASE64_STANDARD.decode(String::from_iter(encoded.split_whitespace())).context("bad base64")?.into()
            }
            (_, Some(source)) => {
                let path = root.join(source);
                ensure!(path.is_file(), "there is no file `{source}` to copy");
                std::fs::read(path).with_context(|| format!("cannot copy `{source}`"))?.into()
            }
            _ => details.text.as_bytes().into(),
        },
        _ => bail!("it is of an unknown kind"),
    })
}

impl UserFiles {
    /// Adds one of a scenario's `files`. What it copies is relative to `root`.
    pub(super) fn add_file(&mut self, name: &str, file: &ScenarioFile, root: &Path) -> Result<()> {
        let path: PathBuf = in_cell(name).components().collect();
        let details = if let ScenarioFile::Detailed(details) = file { details.clone() } else { Default::default() };
        if let Some(source) = details.copy.as_ref().map(|source| root.join(source)).filter(|source| source.is_dir()) {
            return Ok(self.add_unignored(&source, &path)?);
        }
        let (content, mode) = match &details.link {
            _ if name.ends_with('/') && details.copy.is_none() => (Content::Directory, 0o755),
            Some(target) => (Content::Link(target.into()), 0o777),
            None => {
                let bytes = bytes_of(file, root)?;
                let mode = if details.executable || bytes.starts_with(b"#!") { 0o755 } else { 0o644 };
                (Content::Bytes(bytes), mode)
            }
        };
        self.files.insert(&path, content, mode)?;
        self.ignored.remove(&path);
        if details.copy.is_some() {
            self.copied.insert(path);
        } else {
            self.copied.remove(&path);
        }
        Ok(())
    }
}
