//! The packages and programs that a front end finds at a path.

use std::path::{Path, PathBuf};

use crate::Facts;

/// The projects of one language at a path.
pub trait FrontEnd: Sync {
    fn layout(&self) -> &Layout;

    /// The facts of each program of the layout, and after them those of the source that is part of none.
    fn extract(&self, request: Request) -> Vec<Facts>;
}

/// Which files outside any project are programs.
#[derive(Clone, Copy)]
pub struct Scripts<'a> {
    /// The one that the user named.
    pub only: Option<&'a Path>,
    /// Those that look as if they are meant to be started.
    pub is_wanted: bool,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The files of places are relative to this.
    pub root: &'a Path,
    /// The keys of the settings that registries declare.
    pub keys: &'a [&'a str],
}

#[derive(Debug, Clone, Default)]
pub struct Layout {
    /// The top of the workspace, which may lie above the path.
    pub root: PathBuf,
    pub packages: Vec<Package>,
    /// Those at or below the path.
    pub programs: Vec<Program>,
}

#[derive(Debug, Clone, Default)]
pub struct Package {
    pub name: String,
    pub dir: PathBuf,
    pub manifest: PathBuf,
    pub readme: Option<PathBuf>,
    /// It is not meant to be published.
    pub is_private: bool,
    /// How many executables it has.
    pub executables: usize,
    /// The names of those whose source is read, and of those whose source is not.
    pub read_dependencies: Vec<String>,
    pub unread_dependencies: Vec<String>,
}

/// An executable, or a library that no executable of its workspace uses.
#[derive(Debug, Clone)]
pub struct Program {
    pub name: String,
    pub is_executable: bool,
    /// Further names that start it, and the script that does.
    pub aliases: Vec<String>,
    /// The index of its package, and the front end's number for it there.
    pub target: (usize, usize),
}
