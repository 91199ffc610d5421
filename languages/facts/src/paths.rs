//! Paths, as findings and manifests name them.

use std::path::{Path, PathBuf};

pub use upheld_report::paths::{normalize, relative};

/// The paths below `dir` that match `pattern`, in order.
pub fn expand(dir: &Path, pattern: &str) -> Vec<PathBuf> {
    let full = format!("{}/{}", glob::Pattern::escape(&dir.to_string_lossy()), pattern.trim_end_matches('/'));
    glob::glob(&full).into_iter().flatten().flatten().map(|path| normalize(&path)).collect()
}
