//! Writes files so that a reader sees the old content or the new, never a part.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::{Error, Loaded, Registry, validate};

/// Writes a new registry, and never overwrites a file.
pub fn create(path: &Path, registry: &Registry) -> Result<(), Error> {
    let text = validate::loadable(registry).to_toml();
    Loaded::parse(path, text.clone())?;
    let written = stage(path, text.as_bytes()).and_then(|staged| Ok(staged.persist_noclobber(path)?));
    written.map(drop).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => Error::new("already exists, and is never overwritten")
            .in_file(path)
            .suggest("`upheld sync` brings it in step with the source"),
        _ => unwritable(path, &error),
    })
}

/// Replaces a file's content, keeping its permissions and any symbolic link that leads to it.
pub fn replace(path: &Path, text: &str) -> Result<(), Error> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let written = stage(&target, text.as_bytes()).and_then(|staged| Ok(staged.persist(&target)?));
    written.map(drop).map_err(|error| unwritable(path, &error))
}

pub(crate) fn unwritable(path: &Path, error: &io::Error) -> Error {
    // The error of a temporary file would name that file, which the user has never heard of.
    let cause = error.get_ref().and_then(|inner| inner.source()).map(ToString::to_string);
    let cause = cause.unwrap_or_else(|| error.to_string());
    Error::new(format!("cannot be written: {}", cause.split(" at path ").next().unwrap_or(&cause))).in_file(path)
}

/// The whole content in a temporary file beside `target`, which is removed unless it is persisted.
pub(crate) fn stage(target: &Path, content: &[u8]) -> io::Result<NamedTempFile> {
    let existing = fs::metadata(target).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    if existing.as_ref().is_some_and(|existing| existing.permissions().readonly()) {
        return Err(io::Error::other("it is read-only"));
    }
    let mut builder = tempfile::Builder::new();
    builder.prefix(".upheld-");
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let directory = target.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut staged = builder.tempfile_in(directory)?;
    staged.write_all(content)?;
    if let Some(existing) = existing {
        staged.as_file().set_permissions(existing.permissions())?;
    }
    staged.as_file().sync_all()?;
    Ok(staged)
}
