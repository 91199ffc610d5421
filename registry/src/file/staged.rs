//! A file's new content, ready to take its place.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::Path;

use tempfile::{NamedTempFile, TempPath};

use super::{directory_of, leftovers};

pub(super) struct Staged<'a> {
    text: &'a str,
    /// Closed, so that a program with many commands does not run out of descriptors. It is removed when dropped.
    temporary: TempPath,
    /// A new file would lack the owner or the hard links of the old one, so the text goes into that.
    in_place: bool,
}

impl<'a> Staged<'a> {
    pub(super) fn new(target: &Path, text: &'a str) -> io::Result<Self> {
        let Ok(old) = fs::metadata(target) else {
            return Ok(Self { text, temporary: beside(target, text, 0o666)?.into_temp_path(), in_place: false });
        };
        if !old.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        if old.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        let new = beside(target, text, 0o600)?;
        let in_place = has_hard_links(&old) || copy_owner(&old, new.as_file()).is_err();
        if in_place {
            File::options().write(true).open(target)?;
        } else {
            // After the owner, whose change clears the set-id bits.
            new.as_file().set_permissions(old.permissions())?;
        }
        Ok(Self { text, temporary: new.into_temp_path(), in_place })
    }

    pub(super) fn commit(self, target: &Path) -> io::Result<()> {
        if !self.in_place {
            return Ok(self.temporary.persist(target)?);
        }
        // This frees as much room as the text needs.
        drop(self.temporary);
        let mut file = File::options().write(true).open(target)?;
        file.write_all(self.text.as_bytes())?;
        file.set_len(self.text.len() as u64)?;
        file.sync_all()
    }

    /// Fails if there is a file at `target`.
    pub(super) fn create(target: &Path, text: &str) -> io::Result<()> {
        Ok(beside(target, text, 0o666)?.into_temp_path().persist_noclobber(target)?)
    }
}

fn beside(target: &Path, text: &str, #[cfg_attr(not(unix), allow(unused))] mode: u32) -> io::Result<NamedTempFile> {
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut builder = leftovers::names();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    let mut file = builder.tempfile_in(directory_of(target))?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file)
}

#[cfg(unix)]
pub(crate) fn has_hard_links(file: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(file) > 1
}

#[cfg(not(unix))]
pub(crate) fn has_hard_links(_: &Metadata) -> bool {
    false
}

#[cfg(unix)]
fn copy_owner(from: &Metadata, to: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};
    let own = to.metadata()?;
    if (own.uid(), own.gid()) == (from.uid(), from.gid()) {
        return Ok(());
    }
    fchown(to, Some(from.uid()), Some(from.gid()))
}

#[cfg(not(unix))]
fn copy_owner(_: &Metadata, _: &File) -> io::Result<()> {
    Ok(())
}
