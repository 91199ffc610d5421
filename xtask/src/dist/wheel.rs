//! A Python wheel whose one script is the binary.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::{Contents, Entry, LICENSE, LICENSE_FILES, VERSION};

pub(super) fn write(contents: &Contents, out: &Path) -> Result<PathBuf> {
    // In the name of a wheel a dash separates fields. Python reads `1.0.0rc.1` as the pre-release that `1.0.0-rc.1` is.
    let version = VERSION.replace('-', "");
    let tag = format!("py3-none-{}", contents.platform.wheel_tag(&contents.upheld)?);
    let info = format!("upheld-{version}.dist-info");
    let metadata = format!(
        "Metadata-Version: 2.4\nName: upheld\nVersion: {version}\nSummary: {}\nLicense-Expression: {LICENSE}\n{}",
        contents.description,
        LICENSE_FILES.map(|name| format!("License-File: {name}\n")).concat(),
    );
    let wheel = format!("Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: false\nTag: {tag}\n");

    let mut entries = vec![contents.upheld_in(&format!("upheld-{version}.data/scripts"))];
    entries.extend(contents.licenses_in(&format!("{info}/licenses")));
    entries.push(Entry::text(format!("{info}/METADATA"), &metadata));
    entries.push(Entry::text(format!("{info}/WHEEL"), &wheel));
    let record = format!("{}{info}/RECORD,,\n", entries.iter().map(record_line).collect::<String>());
    entries.push(Entry::text(format!("{info}/RECORD"), &record));

    let path = out.join(format!("upheld-{version}-{tag}.whl"));
    let mut zip = ZipWriter::new(File::create(&path).with_context(|| format!("cannot write {}", path.display()))?);
    for entry in entries {
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
        zip.start_file(entry.path, options.unix_permissions(entry.mode))?;
        zip.write_all(entry.bytes)?;
    }
    zip.finish()?;
    Ok(path)
}

fn record_line(entry: &Entry) -> String {
    let digest = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(entry.bytes));
    format!("{},sha256={digest},{}\n", entry.path, entry.bytes.len())
}
