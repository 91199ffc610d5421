//! Where generated files go, and how they are written: all of them, or none.

use std::collections::HashMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use crate::file::{stage, unwritable};
use crate::{Error, Loaded};

const LARGEST: u64 = 16 * 1024 * 1024;

/// One generated file.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Target {
    /// The key of `[generate]` that names it.
    pub key: &'static str,
    /// Absolute, with links resolved.
    pub path: PathBuf,
    /// `None` if the file does not exist.
    pub current: Option<String>,
    /// `None` if it should not exist, or if there is an obstacle.
    pub wanted: Option<String>,
    pub obstacle: Option<Obstacle>,
}

/// Why a file cannot be written without losing what a person wrote.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Obstacle {
    /// It has no markers, and was not generated.
    Unmarked(Error),
    /// Its markers are not one pair.
    Markers(Error),
}

impl Obstacle {
    pub fn error(&self) -> &Error {
        let (Self::Unmarked(error) | Self::Markers(error)) = self;
        error
    }

    pub(super) fn in_file(self, path: &Path) -> Self {
        match self {
            Self::Unmarked(error) => Self::Unmarked(error.in_file(path)),
            Self::Markers(error) => Self::Markers(error.in_file(path)),
        }
    }
}

impl Target {
    /// Line ends and a byte order mark are a checkout's business, and make no file stale.
    pub fn is_stale(&self) -> bool {
        let plain = |text: &Option<String>| text.as_deref().map(crate::load::normalized);
        self.obstacle.is_some() || plain(&self.current) != plain(&self.wanted)
    }
}

pub(super) struct Project<'a> {
    loaded: &'a Loaded,
    registry: PathBuf,
    directory: PathBuf,
    boundary: PathBuf,
}

impl<'a> Project<'a> {
    pub(super) fn new(loaded: &'a Loaded, boundary: &Path) -> Result<Self, Error> {
        let real = |path: &Path| {
            fs::canonicalize(path).map_err(|error| Error::new(format!("cannot be read: {error}")).in_file(path))
        };
        let directory = loaded.path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
        Ok(Self { loaded, registry: real(&loaded.path)?, directory: real(directory)?, boundary: real(boundary)? })
    }

    /// Follows `..` and links as the system would, as far as the path exists.
    pub(super) fn resolve(&self, key: &str, named: &str) -> Result<PathBuf, Error> {
        let refuse = |why: &str| {
            let error = self.loaded.error(&["generate", key], format!("`{named}` {why}"));
            Err(error.suggest("name a file inside the project, relative to the registry"))
        };
        let mut path = self.directory.clone();
        for component in Path::new(named).components() {
            match component {
                Component::Prefix(_) | Component::RootDir => return refuse("is not a relative path"),
                Component::CurDir => {}
                Component::ParentDir => _ = path.pop(),
                Component::Normal(name) => path.push(name),
            }
            match fs::canonicalize(&path) {
                Ok(real) => path = real,
                Err(_) if path.is_symlink() => return refuse("is a link that leads nowhere"),
                Err(_) => {}
            }
        }
        match path.strip_prefix(&self.boundary) {
            Err(_) => refuse("lies outside the project"),
            Ok(inside) if inside.iter().any(|name| name.eq_ignore_ascii_case(".git")) => refuse("lies inside `.git`"),
            Ok(_) if path == self.registry => refuse("is the registry itself"),
            Ok(_) => Ok(path),
        }
    }

    pub(super) fn target(&self, key: &'static str, named: &str, wanted: Option<String>) -> Result<Target, Error> {
        let path = self.resolve(key, named)?;
        let current = read(&path).map_err(|error| unwritable(&path, &error))?;
        Ok(Target { key, path, current, wanted, obstacle: None })
    }

    pub(super) fn distinct(&self, targets: &[Target]) -> Result<(), Error> {
        let mut owners = HashMap::new();
        for Target { key, path, .. } in targets {
            if let Some(first) = owners.insert(path, key) {
                let message = format!("`{first}` and `{key}` would both write {}", path.display());
                return Err(self.loaded.error(&["generate", key], message).suggest("give each a file of its own"));
            }
        }
        Ok(())
    }
}

pub(super) fn read(path: &Path) -> io::Result<Option<String>> {
    match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
        Ok(found) if !found.is_file() => Err(io::Error::other("it is not a regular file")),
        Ok(found) if found.len() > LARGEST => Err(io::Error::other("it is larger than 16 MiB, the limit for a doc")),
        Ok(_) => String::from_utf8(fs::read(path)?).map(Some).map_err(|_| io::Error::other("it is not UTF-8")),
    }
}

/// Brings the stale targets up to date. Each is written in full beside its file before the first is moved into place.
pub fn write(targets: &[Target]) -> Result<(), Error> {
    if let Some(obstacle) = targets.iter().find_map(|target| target.obstacle.as_ref()) {
        return Err(obstacle.error().clone());
    }
    let stale: Vec<_> = targets.iter().filter(|target| target.is_stale()).collect();
    let mut made = Vec::new();
    let staged: Result<Vec<_>, _> = stale
        .iter()
        .map(|Target { path, wanted, .. }| {
            let staged =
                wanted.as_ref().map(|text| make_parents(path, &mut made).and_then(|()| stage(path, text.as_bytes())));
            // Closed, so that a program with many commands does not run out of descriptors.
            staged
                .transpose()
                .map(|file| file.map(|file| file.into_temp_path()))
                .map_err(|error| unwritable(path, &error))
        })
        .collect();
    let staged = staged.inspect_err(|_| made.iter().rev().for_each(|directory| _ = fs::remove_dir(directory)))?;
    for (Target { path, .. }, file) in stale.into_iter().zip(staged) {
        let moved = file.map_or_else(|| fs::remove_file(path), |file| Ok(file.persist(path)?));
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
