//! The files that belong to a project: not those that git ignores, and not what a package manager put there.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use ignore::WalkBuilder;

/// The files at most `depth` below `root`, in order, from the directories that `enters` accepts.
/// `root` itself was asked for, and is read even if it is ignored.
pub(crate) fn below(root: &Path, depth: usize, enters: impl Fn(&Path) -> bool + Send + Sync + 'static) -> Vec<PathBuf> {
    // An outer rule that takes in all of `root`, such as `*` in a repository of dotfiles, says nothing of its files.
    let is_ignored = |outer: &Path| root.is_dir() && !walker(outer, 1).build().flatten().any(|it| it.path() == root);
    let mut walk = walker(root, depth);
    files(walk.parents(!root.parent().is_some_and(is_ignored)), root, move |dir| !is_installed(dir) && enters(dir))
}

/// The files that may be source. A rule for a built program, such as `shelf`, also takes in `cmd/shelf`, so what git
/// tracks all the same is among them. Outside a repository, that is every file.
pub(crate) fn sources_below(root: &Path, depth: usize) -> Vec<PathBuf> {
    let enters = |dir: &Path| !is_hidden(dir) && !is_installed(dir);
    if !root.ancestors().any(|dir| dir.join(".git").exists()) {
        return files(WalkBuilder::new(root).standard_filters(false).max_depth(Some(depth)), root, enters);
    }
    let tracked = crate::published::git::tracked_and_ignored(root).into_iter();
    let tracked =
        tracked.filter(|file| file.is_file() && file.ancestors().skip(1).take_while(|dir| *dir != root).all(enters));
    below(root, depth, enters).into_iter().chain(tracked).collect()
}

pub(crate) fn walker(root: &Path, depth: usize) -> WalkBuilder {
    let mut walk = WalkBuilder::new(root);
    // Outside a repository, as in an unpacked archive, `.gitignore` counts too. Inside one, none above it does.
    let is_in_repository = root.ancestors().any(|dir| dir.join(".git").exists());
    walk.standard_filters(false).parents(true).git_ignore(true).git_exclude(true).require_git(is_in_repository);
    walk.max_depth(Some(depth));
    walk
}

/// As [`below`], with the ignored files too.
pub(crate) fn all_below(root: &Path, depth: usize) -> Vec<PathBuf> {
    files(WalkBuilder::new(root).standard_filters(false).max_depth(Some(depth)), root, |_| true)
}

pub(crate) fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// The directories of npm, Python and cargo, for the projects that have no `.gitignore` to name them.
fn is_installed(dir: &Path) -> bool {
    dir.ends_with("node_modules") || dir.join("pyvenv.cfg").exists() || dir.join("CACHEDIR.TAG").exists()
}

fn files(walk: &mut WalkBuilder, root: &Path, enters: impl Fn(&Path) -> bool + Send + Sync + 'static) -> Vec<PathBuf> {
    let links = Links { root: root.to_owned(), followed: Mutex::default() };
    walk.follow_links(true).sort_by_file_name(Ord::cmp).filter_entry(move |entry| {
        let path = entry.path();
        !entry.file_type().is_some_and(|kind| kind.is_dir())
            || (!path.ends_with(".git") && enters(path) && (!entry.path_is_symlink() || links.follows(path)))
    });
    let found = walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    found.map(ignore::DirEntry::into_path).collect()
}

/// Which links to directories are followed. Links can give a directory more names than any walk could visit.
struct Links {
    root: PathBuf,
    followed: Mutex<HashSet<PathBuf>>,
}

impl Links {
    /// Never one that leads up, and behind another link only one that leads somewhere new.
    fn follows(&self, link: &Path) -> bool {
        let (Ok(target), Some(Ok(home))) = (link.canonicalize(), link.parent().map(Path::canonicalize)) else {
            return false;
        };
        let is_behind_a_link = link.ancestors().skip(1).take_while(|dir| *dir != self.root).any(Path::is_symlink);
        !home.starts_with(&target)
            && (self.followed.lock().is_ok_and(|mut all| all.insert(target)) || !is_behind_a_link)
    }
}
