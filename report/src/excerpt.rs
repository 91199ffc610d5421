//! The lines of a file that a finding points into.

use std::path::Path;

use crate::text::acts;

/// A file past the limit for sources is named and not quoted. A character stays one character, so that columns hold.
pub(crate) fn lines_of(path: &Path) -> Vec<Vec<char>> {
    let text = path.is_file().then(|| crate::text_file::read(path).ok()).flatten().unwrap_or_default();
    // The values of a dotenv file may be secrets, even in a sample.
    let is_dotenv = crate::paths::is_dotenv(&path.file_name().unwrap_or_default().to_string_lossy().to_lowercase());
    let quoted = text.lines().map(|line| line.split_inclusive('=').next().filter(|_| is_dotenv).unwrap_or(line));
    quoted.map(|line| line.replace(acts, "\u{fffd}").chars().collect()).collect()
}
