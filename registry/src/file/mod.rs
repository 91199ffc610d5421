//! Writes files so that a reader sees the old content or the new, never a part.

mod interrupt;
mod leftovers;
mod staged;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub use leftovers::remove_leftovers;
pub(crate) use leftovers::sweep;

use crate::{Error, Loaded, Registry, validate};
use interrupt::Deferred;
use staged::Staged;
pub(crate) use staged::has_hard_links;

/// Writes a new registry, and never overwrites a file.
pub fn create(path: &Path, registry: &Registry) -> Result<(), Error> {
    let text = validate::loadable(registry).to_toml();
    Loaded::parse(path, text.clone())?;
    let (_interrupts, _in_use) = (Deferred::start(), leftovers::claim(directory_of(path)));
    Staged::create(path, &text).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => Error::new("already exists, and is never overwritten")
            .in_file(path)
            .suggest("`upheld sync` updates it to match the program"),
        _ => unwritable(path, &error),
    })
}

/// Writes a file whole or not at all. One that exists keeps its owner, its mode and the links that lead to it.
pub fn replace(path: &Path, text: &str) -> Result<(), Error> {
    let target = match fs::canonicalize(path) {
        Ok(real) => real,
        Err(_) if path.is_symlink() => return Err(Error::new("is a link that leads nowhere").in_file(path)),
        Err(_) => path.to_owned(),
    };
    commit(&[(&target, Some(text))]).map_err(|error| error.in_file(path))
}

/// Gives each file its text, or removes it if it has none. Missing directories are made.
pub(crate) fn change_all(changes: &[(&Path, Option<&str>)]) -> Result<(), Error> {
    let _interrupts = Deferred::start();
    let mut made = Vec::new();
    let changed = changes
        .iter()
        .try_for_each(|(path, _)| make_parents(path, &mut made).map_err(|error| unwritable(path, &error)))
        .and_then(|()| commit(changes));
    changed.inspect_err(|_| made.iter().rev().for_each(|directory| _ = fs::remove_dir(directory)))
}

/// Each file is written in full beside its place before the first is moved there.
fn commit(changes: &[(&Path, Option<&str>)]) -> Result<(), Error> {
    let interrupts = Deferred::start();
    let directories: BTreeSet<_> = changes.iter().map(|(path, _)| directory_of(path)).collect();
    let _in_use: Vec<_> = directories.into_iter().map(leftovers::claim).collect();
    let mut all = Vec::new();
    for &(path, text) in changes {
        all.push(text.map(|text| Staged::new(path, text)).transpose().map_err(|error| unwritable(path, &error))?);
        if interrupts.has_arrived() {
            return Err(unwritable(path, &io::ErrorKind::Interrupted.into()));
        }
    }
    for (&(path, _), staged) in changes.iter().zip(all) {
        let moved = staged.map_or_else(|| fs::remove_file(path), |staged| staged.commit(path));
        moved.map_err(|error| unwritable(path, &error))?;
    }
    Ok(())
}

fn make_parents(path: &Path, made: &mut Vec<PathBuf>) -> io::Result<()> {
    let missing: Vec<_> = path.ancestors().skip(1).take_while(|directory| !directory.exists()).collect();
    for directory in missing.into_iter().rev() {
        fs::create_dir(directory)?;
        made.push(directory.to_owned());
    }
    Ok(())
}

pub(crate) fn directory_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(crate) fn unwritable(path: &Path, error: &io::Error) -> Error {
    // The error of a temporary file would name that file, which the user has never heard of.
    let cause = error.get_ref().and_then(|inner| inner.source()).map(ToString::to_string);
    let cause = cause.unwrap_or_else(|| error.to_string());
    Error::new(format!("cannot be written: {}", cause.split(" at path ").next().unwrap_or(&cause))).in_file(path)
}
