//! Paths, as findings name them.

use std::path::{Component, Path, PathBuf, Prefix};

/// Removes `.` and `..` without asking the file system.
pub fn normalize(path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if clean.pop() => {}
            other => clean.push(other),
        }
    }
    clean
}

/// `path` as seen from `base`, with forward slashes. Both are absolute.
pub fn relative(base: &Path, path: &Path) -> String {
    let common = base.components().zip(path.components()).take_while(|(a, b)| is_same(*a, *b)).count();
    let up = base.components().skip(common).map(|_| "..".into());
    let down = path.components().skip(common).map(|part| part.as_os_str().to_string_lossy());
    up.chain(down).collect::<Vec<_>>().join("/")
}

/// On Windows, `canonicalize` spells `C:` as `\\?\C:`.
fn is_same(a: Component, b: Component) -> bool {
    let plain = |prefix| match prefix {
        Prefix::VerbatimDisk(drive) => Prefix::Disk(drive),
        Prefix::VerbatimUNC(server, share) => Prefix::UNC(server, share),
        other => other,
    };
    match (a, b) {
        (Component::Prefix(a), Component::Prefix(b)) => plain(a.kind()) == plain(b.kind()),
        _ => a == b,
    }
}

/// Whether a file of this name, in lower case, holds `NAME=value` lines: a `.env` file, or a sample of one.
pub fn is_dotenv(name: &str) -> bool {
    let is_sample = ["example", "sample", "template"].iter().any(|word| name.contains(word));
    name.starts_with(".env") || name.ends_with(".env") || (name.starts_with("env") && is_sample)
}
