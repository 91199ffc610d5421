//! Which parts of the file system a subject sees.

use std::path::{Path, PathBuf};

/// A path where visibility turns: below it the other state holds, until the next turn.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Turn {
    pub(crate) path: PathBuf,
    pub(crate) visible: bool,
}

/// Where users keep their own files and sockets.
fn private_directories() -> Vec<PathBuf> {
    let fixed = ["/home", "/root", "/run", "/var/run", "/tmp", "/var/tmp", "/dev"].map(PathBuf::from);
    let own =
        [std::env::home_dir(), std::env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from), Some(std::env::temp_dir())];
    let real = fixed.into_iter().chain(own.into_iter().flatten()).filter_map(|path| path.canonicalize().ok());
    // Service accounts have homes such as `/` and `/usr/sbin`.
    real.filter(|path| path.is_dir() && path.parent().is_some() && !path.starts_with("/usr")).collect()
}

/// Parents come before their children. A private directory is never shown whole.
pub(crate) fn turns(readable: &[PathBuf]) -> Vec<Turn> {
    let real = readable.iter().filter_map(|path| Some((path.canonicalize().ok()?, std::path::absolute(path).ok()?)));
    let private = private_directories();
    let shown = real.filter(|(real, _)| !private.contains(real)).flat_map(|(real, given)| {
        // A link in a hidden directory vanishes, so its target is shown under the given name as well.
        let via_link = given != real && !given.components().any(|part| part == std::path::Component::ParentDir);
        let in_private = private.iter().any(|directory| given.starts_with(directory));
        [Some(real), (via_link && in_private).then_some(given)].into_iter().flatten()
    });
    reduce(shown.collect(), private)
}

fn reduce(shown: Vec<PathBuf>, hidden: Vec<PathBuf>) -> Vec<Turn> {
    let turn = |visible| move |path| Turn { path, visible };
    let mut wishes: Vec<Turn> = hidden.into_iter().map(turn(false)).chain(shown.into_iter().map(turn(true))).collect();
    wishes.sort();
    wishes.dedup_by(|later, earlier| later.path == earlier.path);
    let mut turns = Vec::new();
    for wish in wishes {
        if is_visible(&turns, &wish.path) != wish.visible {
            turns.push(wish);
        }
    }
    turns
}

pub(crate) fn is_visible(turns: &[Turn], path: &Path) -> bool {
    turns.iter().rev().find(|turn| path.starts_with(&turn.path)).is_none_or(|turn| turn.visible)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_home_inside_a_shown_project_stays_hidden() {
        let paths = |names: &[&str]| names.iter().map(PathBuf::from).collect();
        let turns =
            reduce(paths(&["/tmp/p", "/tmp/p/src", "/tmp/p/home/.rustup", "/usr"]), paths(&["/tmp", "/tmp/p/home"]));
        assert_eq!(turns.len(), 4);
        let visible = |path| is_visible(&turns, Path::new(path));
        assert!(visible("/tmp/p/src/a") && visible("/tmp/p/home/.rustup/b") && visible("/etc"));
        assert!(!visible("/tmp/q") && !visible("/tmp/p/home/.ssh"));
    }
}
