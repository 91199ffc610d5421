//! What a program needs in order to start when the home directory is hidden.

use std::ffi::OsString;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::{Limits, run};

/// Parts of the home directory that hold programs and libraries, and no credentials.
const IN_HOME: [&str; 10] = [
    ".rustup",
    ".cargo/registry",
    ".cargo/git",
    ".local/lib",
    ".local/pipx/venvs",
    ".local/share/pipx",
    ".local/share/uv/python",
    ".local/share/uv/tools",
    ".local/share/mise",
    "go/pkg/mod",
];

/// Directories beside whose `bin` there are credentials or documents.
const MIXED: [&str; 4] = [".cargo", ".local", ".config", ".docker"];

pub(crate) fn search_path() -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
    std::env::split_paths(&path).filter_map(|directory| std::path::absolute(directory).ok()).collect()
}

pub fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    return path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok();
    #[cfg(not(unix))]
    path.is_file()
}

/// The file that a shell in `directory` would start for `name`.
///
/// A version manager's shim is resolved: it would choose another version in a scratch directory, and is slow.
pub fn find_program(name: &str, directory: &Path) -> Option<PathBuf> {
    if Path::new(name).components().count() > 1 {
        return std::path::absolute(directory.join(name)).ok().filter(|path| path.is_file());
    }
    let names = [name.to_owned(), format!("{name}{}", std::env::consts::EXE_SUFFIX)];
    let mut candidates = search_path().into_iter().flat_map(|entry| names.clone().map(|name| entry.join(name)));
    let found = candidates.find(|path| is_executable(path))?;
    Some(behind_shim(&found, directory).unwrap_or(found))
}

fn behind_shim(shim: &Path, directory: &Path) -> Option<PathBuf> {
    let root = shim.parent().filter(|parent| parent.ends_with("shims"))?.parent()?;
    let manager = root.file_name()?.to_str()?.trim_start_matches('.');
    let own = root.join("bin").join(manager);
    let mut which = Command::new(if own.is_file() { own } else { manager.into() });
    which.arg("which").arg(shim.file_name()?).current_dir(directory);
    let answer = run(which, b"", Limits::new(Duration::from_secs(10))).ok()?;
    Some(PathBuf::from(String::from_utf8(answer.stdout).ok()?.trim()))
        .filter(|path| path.is_absolute() && path.is_file())
}

/// The installation that a `bin` or `shims` directory belongs to.
fn installation(directory: &Path) -> Option<PathBuf> {
    if let Some(modules) = directory.ancestors().filter(|above| above.ends_with("node_modules")).last() {
        return Some(modules.to_owned());
    }
    let prefix =
        directory.parent().filter(|_| ["bin", "sbin", "shims"].iter().any(|name| directory.ends_with(name)))?;
    (!MIXED.iter().any(|name| prefix.ends_with(name))).then(|| prefix.to_owned())
}

/// Everything on PATH, with the installations behind it.
pub(crate) fn directories() -> Vec<PathBuf> {
    let mut found = search_path();
    found.extend(search_path().iter().filter_map(|directory| installation(directory)));
    found.extend(std::env::home_dir().iter().flat_map(|home| IN_HOME.map(|part| home.join(part))));
    found.extend(variables().into_iter().filter(|(name, _)| name == "RUSTUP_HOME").map(|(_, path)| path.into()));
    found
}

/// `file` and, if it is a program or script, its installation, what it links to and its interpreter.
pub(crate) fn needed_by(file: &Path, found: &mut Vec<PathBuf>) {
    if found.iter().any(|known| known == file) {
        return;
    }
    found.push(file.to_owned());
    let Some(directory) = file.parent().filter(|_| file.is_file()) else { return };
    found.extend(installation(directory));
    if let Ok(target) = fs::read_link(file) {
        let target = directory.join(target);
        let parent = target.parent().and_then(|parent| parent.canonicalize().ok());
        if let Some((parent, name)) = parent.zip(target.file_name()) {
            found.extend(target.parent().and_then(installation));
            needed_by(&parent.join(name), found);
        }
    }
    let mut start = Vec::new();
    let _ = fs::File::open(file).and_then(|file| file.take(256).read_to_end(&mut start));
    if let Some(interpreter) =
        String::from_utf8_lossy(&start).strip_prefix("#!").and_then(|line| line.split_whitespace().next())
    {
        needed_by(Path::new(interpreter), found);
    }
}

/// Variables without which toolchains would look for themselves in the scratch home.
pub(crate) fn variables() -> Vec<(OsString, OsString)> {
    let located = |name: &str, directory: &str, sign: &str| {
        let usual = std::env::home_dir().map(|home| home.join(directory)).filter(|path| path.join(sign).is_dir());
        Some((name.into(), std::env::var_os(name).or(usual.map(PathBuf::into_os_string))?))
    };
    [located("RUSTUP_HOME", ".rustup", "toolchains"), located("PYTHONUSERBASE", ".local", "lib")]
        .into_iter()
        .flatten()
        .collect()
}
