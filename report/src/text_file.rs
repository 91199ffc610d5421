//! Reads a source or doc file, within the stated limit.

use std::path::Path;
use std::{fs, io};

const MAX_BYTES: u64 = 16 << 20;

/// The text with plain line ends. It is UTF-8 unless a byte-order mark says otherwise.
pub fn read(path: &Path) -> io::Result<String> {
    if fs::metadata(path)?.len() > MAX_BYTES {
        return Err(io::Error::other("it is larger than the limit of 16 MiB"));
    }
    Ok(encoding_rs::UTF_8.decode(&fs::read(path)?).0.replace("\r\n", "\n"))
}
