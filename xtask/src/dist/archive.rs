//! The archive that cargo-binstall and `scripts/install` download.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::write::GzEncoder;
use sha2::{Digest, Sha256};

use super::platform::Platform;
use super::{Contents, Entry, VERSION};

/// The start of 2020. With a fixed date, the same binary gives the same archive.
const DATE: u64 = 1_577_836_800;

/// The name of the archive and of the directory in it. `cli/Cargo.toml` tells cargo-binstall the same.
pub(super) fn name(platform: &Platform) -> String {
    format!("upheld-{}-v{VERSION}", platform.target)
}

/// Gives the archive, and the file with its checksum.
pub(super) fn write(contents: &Contents, out: &Path) -> Result<[PathBuf; 2]> {
    let name = name(contents.platform);
    let mut entries = contents.licenses_in(&name);
    entries.push(contents.upheld_in(&name));
    let cargo_upheld = format!("{name}/{}", contents.platform.executable("cargo-upheld"));
    entries.push(Entry::program(cargo_upheld, &contents.cargo_upheld));
    let archive = write_tgz(out.join(format!("{name}.tgz")), &entries)?;

    let digest: String = Sha256::digest(fs::read(&archive)?).iter().map(|byte| format!("{byte:02x}")).collect();
    let checksum = out.join(format!("{name}.tgz.sha256"));
    fs::write(&checksum, format!("{digest}  {name}.tgz\n"))?;
    Ok([archive, checksum])
}

pub(super) fn write_tgz(path: PathBuf, entries: &[Entry]) -> Result<PathBuf> {
    let file = File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
    let mut tar = tar::Builder::new(GzEncoder::new(file, Compression::default()));
    for entry in entries {
        let mut header = tar::Header::new_ustar();
        header.set_size(entry.bytes.len() as u64);
        header.set_mode(entry.mode);
        header.set_mtime(DATE);
        header.set_uid(0);
        header.set_gid(0);
        tar.append_data(&mut header, &entry.path, entry.bytes)?;
    }
    tar.into_inner()?.finish()?;
    Ok(path)
}
