//! A tree of files in memory: what a run starts with, and what it leaves.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File, FileTimes, Metadata};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

/// The most that a tree may hold.
pub(crate) const MAX_BYTES: u64 = 256 << 20;
pub(crate) const MAX_ENTRIES: usize = 50_000;
/// Files that are made from text date from the start of 2020.
const FIRST_DATE: Duration = Duration::from_secs(1_577_836_800);

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Content {
    Bytes(Arc<[u8]>),
    Directory,
    Link(PathBuf),
    /// Another name for the file at this path of the tree.
    HardLink(PathBuf),
    /// A pipe, socket or device. It is copied as a pipe.
    Special,
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    pub content: Content,
    pub mode: u32,
    pub modified: SystemTime,
    accessed: SystemTime,
}

/// Entries by relative path. No entry lies outside the tree or behind a link.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Files {
    entries: BTreeMap<PathBuf, Entry>,
}

fn refusal(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, message)
}

impl Files {
    pub fn iter(&self) -> impl Iterator<Item = (&Path, &Entry)> {
        self.entries.iter().map(|(path, entry)| (path.as_path(), entry))
    }

    pub fn get(&self, path: impl AsRef<Path>) -> Option<&Entry> {
        self.entries.get(path.as_ref())
    }

    /// Adds or replaces an entry, and the directories above it. Each new entry is an hour younger than the last.
    pub fn insert(&mut self, path: &Path, content: Content, mode: u32) -> io::Result<()> {
        let outside = || refusal(format!("the path `{}` leaves the scratch directory", path.display()));
        let mut inside = PathBuf::new();
        for part in path.components().filter(|part| *part != Component::CurDir) {
            let Component::Normal(name) = part else { return Err(outside()) };
            if !inside.as_os_str().is_empty() {
                let directory = self.dated(Content::Directory, 0o755);
                match self.entries.entry(inside.clone()).or_insert(directory).content {
                    Content::Directory => {}
                    Content::Link(_) => return Err(outside()),
                    _ => return Err(refusal(format!("`{}` is a file, not a directory", inside.display()))),
                }
            }
            inside.push(name);
        }
        if inside.as_os_str().is_empty() || matches!(content, Content::HardLink(_)) {
            return Err(refusal(format!("`{}` cannot be made as a file", path.display())));
        }
        let same_kind = |old: &&mut Entry| std::mem::discriminant(&old.content) == std::mem::discriminant(&content);
        if let Some(old) = self.entries.get_mut(&inside).filter(same_kind) {
            (old.content, old.mode) = (content, mode);
            return Ok(());
        }
        self.entries.retain(|known, _| !known.starts_with(&inside));
        let entry = self.dated(content, mode);
        self.entries.insert(inside, entry);
        Ok(())
    }

    fn dated(&self, content: Content, mode: u32) -> Entry {
        let date = SystemTime::UNIX_EPOCH + FIRST_DATE + Duration::from_secs(3600 * self.entries.len() as u64);
        Entry { content, mode, modified: date, accessed: date }
    }

    /// Adds what is in `directory` as `under`, with modes, times and links. `wanted` sees paths relative to it.
    pub fn copy_from(&mut self, directory: &Path, under: &Path, wanted: &dyn Fn(&Path) -> bool) -> io::Result<()> {
        self.read(directory, under, wanted, false, &mut { MAX_BYTES })
    }

    /// With `own`, the files are a subject's, and permissions that it took from them are given back.
    /// Their bytes are taken from `room`.
    pub(crate) fn read(
        &mut self,
        root: &Path,
        under: &Path,
        wanted: &dyn Fn(&Path) -> bool,
        own: bool,
        room: &mut u64,
    ) -> io::Result<()> {
        if !under.as_os_str().is_empty() {
            self.insert(under, Content::Directory, 0o755)?;
        }
        let (most, mut first_names) = (*room >> 20, HashMap::new());
        let mut pending = vec![PathBuf::new()];
        while let Some(directory) = pending.pop() {
            let listing = fs::read_dir(root.join(&directory)).map_err(|error| naming(&root.join(&directory), error))?;
            let mut names = listing.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
            names.sort();
            for relative in names.into_iter().map(|name| directory.join(name)).filter(|path| wanted(path)) {
                let (path, key) = (root.join(&relative), under.join(&relative));
                let metadata = path.symlink_metadata().map_err(|error| naming(&path, error))?;
                let mode = mode_of(&metadata);
                let first = identity(&metadata).map(|inode| first_names.entry(inode).or_insert(key.clone()).clone());
                let first = first.filter(|first| *first != key);
                let bytes = if metadata.is_file() && first.is_none() { metadata.len() } else { 0 };
                if bytes > *room || self.entries.len() > MAX_ENTRIES {
                    let limit = format!("more than the limit of {most} MiB or {MAX_ENTRIES} files");
                    return Err(io::Error::new(io::ErrorKind::QuotaExceeded, limit));
                }
                *room -= bytes;
                let needed = if metadata.is_dir() { 0o500 } else { 0o400 };
                if own && !metadata.is_symlink() && mode & needed != needed {
                    set_mode(&path, mode | needed)?;
                }
                let content = match first {
                    Some(first) => Content::HardLink(first),
                    None => content_of(&path, &metadata).map_err(|error| naming(&path, error))?,
                };
                if content == Content::Directory {
                    pending.push(relative);
                }
                let modified = metadata.modified()?;
                // Directories and links cannot be read without moving their access time.
                let accessed = metadata.accessed().ok().filter(|_| metadata.is_file()).unwrap_or(modified);
                self.entries.insert(key, Entry { content, mode, modified, accessed });
            }
        }
        Ok(())
    }

    pub(crate) fn write(&self, root: &Path) -> io::Result<()> {
        for (path, entry) in &self.entries {
            let make = || create(&root.join(path), entry).map_err(|error| naming(path, error));
            let is_program = matches!(entry.content, Content::Bytes(_)) && entry.mode & 0o111 != 0;
            if is_program { crate::interrupt::without_forks(make)? } else { make()? }
        }
        for (path, entry) in &self.entries {
            if let Content::HardLink(first) = &entry.content {
                fs::hard_link(root.join(first), root.join(path)).map_err(|error| naming(path, error))?;
            }
        }
        // Children first: making them changes a directory's time, and its mode may forbid them.
        for (path, entry) in self.entries.iter().rev().filter(|(_, entry)| entry.content == Content::Directory) {
            set_times(&root.join(path), entry)?;
            set_mode(&root.join(path), entry.mode)?;
        }
        set_times(root, &Self::default().dated(Content::Directory, 0o755))
    }
}

fn naming(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// Leaves the access time alone where that is allowed, so that the next copy is the same.
fn open_quietly(path: &Path) -> io::Result<File> {
    #[cfg(target_os = "linux")]
    if let Ok(file) =
        std::os::unix::fs::OpenOptionsExt::custom_flags(File::options().read(true), libc::O_NOATIME).open(path)
    {
        return Ok(file);
    }
    File::open(path)
}

fn content_of(path: &Path, metadata: &Metadata) -> io::Result<Content> {
    Ok(if metadata.is_dir() {
        Content::Directory
    } else if metadata.is_symlink() {
        Content::Link(fs::read_link(path)?)
    } else if metadata.is_file() {
        let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
        open_quietly(path)?.take(metadata.len()).read_to_end(&mut bytes)?;
        Content::Bytes(bytes.into())
    } else {
        Content::Special
    })
}

fn create(path: &Path, entry: &Entry) -> io::Result<()> {
    match &entry.content {
        Content::Directory => fs::create_dir(path).or_else(|error| if path.is_dir() { Ok(()) } else { Err(error) }),
        Content::HardLink(_) => Ok(()),
        Content::Bytes(bytes) => {
            let mut file = File::create_new(path)?;
            file.write_all(bytes)?;
            #[cfg(unix)]
            file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(entry.mode))?;
            file.set_times(FileTimes::new().set_accessed(entry.accessed).set_modified(entry.modified))
        }
        #[cfg(unix)]
        Content::Link(target) => std::os::unix::fs::symlink(target, path).and_then(|()| set_times(path, entry)),
        #[cfg(target_os = "linux")]
        Content::Special => {
            rustix::fs::mkfifoat(rustix::fs::CWD, path, rustix::fs::Mode::from_raw_mode(entry.mode))?;
            set_times(path, entry)
        }
        #[cfg(not(target_os = "linux"))]
        _ => Ok(()),
    }
}

#[cfg(unix)]
use unix::{identity, mode_of, set_mode, set_times};
#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, utimensat};

    use super::{Entry, Metadata, Path, SystemTime, fs, io};

    pub(super) fn mode_of(metadata: &Metadata) -> u32 {
        metadata.mode() & 0o7777
    }

    /// Of a file that has several names.
    pub(super) fn identity(metadata: &Metadata) -> Option<(u64, u64)> {
        (metadata.is_file() && metadata.nlink() > 1).then(|| (metadata.dev(), metadata.ino()))
    }

    pub(super) fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
        fs::set_permissions(path, fs::Permissions::from_mode(mode))
    }

    pub(super) fn set_times(path: &Path, entry: &Entry) -> io::Result<()> {
        let [last_access, last_modification] = [entry.accessed, entry.modified].map(|time| {
            let since = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
            Timespec { tv_sec: since.as_secs() as _, tv_nsec: since.subsec_nanos() as _ }
        });
        Ok(utimensat(CWD, path, &Timestamps { last_access, last_modification }, AtFlags::SYMLINK_NOFOLLOW)?)
    }
}

#[cfg(not(unix))]
use plain::{identity, mode_of, set_mode, set_times};
#[cfg(not(unix))]
mod plain {
    use super::{Entry, Metadata, Path, io};

    pub(super) fn mode_of(metadata: &Metadata) -> u32 {
        if metadata.permissions().readonly() { 0o555 } else { 0o755 }
    }

    pub(super) fn identity(_: &Metadata) -> Option<(u64, u64)> {
        None
    }

    pub(super) fn set_mode(_: &Path, _: u32) -> io::Result<()> {
        Ok(())
    }

    pub(super) fn set_times(_: &Path, _: &Entry) -> io::Result<()> {
        Ok(())
    }
}
