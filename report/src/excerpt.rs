//! The lines of a file that a finding points into.

use std::path::Path;

use crate::text::acts;

/// A file past the limit for sources is named and not quoted. A character stays one character, so that columns hold.
pub(crate) fn lines_of(path: &Path) -> Vec<Vec<char>> {
    let text = path.is_file().then(|| crate::text_file::read(path).ok()).flatten().unwrap_or_default();
    text.lines().map(|line| line.replace(acts, "\u{fffd}").chars().collect()).collect()
}
