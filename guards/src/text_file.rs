//! Reads a source or doc file, within the stated limit.

use std::fs;
use std::path::Path;

const MAX_BYTES: u64 = 16 << 20;

#[derive(Debug)]
pub(crate) struct Unreadable {
    /// Completes "skipped, because …".
    pub reason: String,
    /// What could be read of it all the same.
    pub remains: Option<String>,
}

/// The text without a byte-order mark, and with plain line ends.
pub(crate) fn read(path: &Path) -> Result<String, Unreadable> {
    let failed = |error: std::io::Error| Unreadable { reason: format!("it cannot be read: {error}"), remains: None };
    if fs::metadata(path).map_err(failed)?.len() > MAX_BYTES {
        return Err(Unreadable { reason: "it is larger than the limit of 16 MiB".into(), remains: None });
    }
    match String::from_utf8(fs::read(path).map_err(failed)?) {
        Ok(text) if text.starts_with('\u{feff}') || text.contains('\r') => {
            Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
        }
        Ok(text) => Ok(text),
        Err(error) => {
            // Without its zero bytes, UTF-16 still shows its ASCII words.
            let remains = String::from_utf8_lossy(error.as_bytes()).replace('\0', "");
            Err(Unreadable { reason: "it is not UTF-8".into(), remains: Some(remains) })
        }
    }
}
