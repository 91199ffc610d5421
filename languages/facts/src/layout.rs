//! The packages and programs that a front end finds at a path.

use std::path::PathBuf;

#[derive(Debug, Clone, Default)]
pub struct Layout {
    /// The top of the workspace, which may lie above the path.
    pub root: PathBuf,
    pub packages: Vec<Package>,
    /// Those at or below the path.
    pub programs: Vec<Program>,
}

#[derive(Debug, Clone)]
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
    /// The index of its package, and the front end's number for it there.
    pub target: (usize, usize),
}
