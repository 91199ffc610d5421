//! npm packages: a launcher, and one with the binary for each platform. None has an install script.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::archive::write_tgz;
use super::platform::{self, Platform, System};
use super::{Contents, Entry, LICENSE, VERSION};

const LAUNCHER: &str = include_str!("launcher.js");

/// Gives the launcher, and the package of the platform.
pub(super) fn write(contents: &Contents, out: &Path) -> Result<[PathBuf; 2]> {
    // npm takes only the optional dependency whose `os` and `cpu` fit.
    let platforms: Map<String, Value> = platform::ALL.iter().map(|it| (name(it), VERSION.into())).collect();
    let launcher =
        json!({ "bin": { "upheld": "upheld.js" }, "engines": { "node": ">=18" }, "optionalDependencies": platforms });
    let script = Entry::program("package/upheld.js".to_owned(), LAUNCHER.as_bytes());

    let (os, cpu) = contents.platform.in_node();
    // Yarn would keep the package zipped, where the binary cannot be started.
    let mut binary = json!({ "os": [os], "cpu": [cpu], "preferUnplugged": true });
    if contents.platform.system == System::Linux {
        binary["libc"] = json!(["glibc"]);
    }
    Ok([
        package("upheld", launcher, script, contents, out)?,
        package(&name(contents.platform), binary, contents.upheld_in("package"), contents, out)?,
    ])
}

fn name(platform: &Platform) -> String {
    let (os, cpu) = platform.in_node();
    format!("upheld-{os}-{cpu}")
}

fn package(name: &str, mut manifest: Value, program: Entry, contents: &Contents, out: &Path) -> Result<PathBuf> {
    let shared = [("name", name), ("version", VERSION), ("description", &contents.description), ("license", LICENSE)];
    for (key, value) in shared {
        manifest[key] = value.into();
    }
    let manifest = format!("{manifest:#}\n");
    let mut entries = vec![Entry::text("package/package.json".to_owned(), &manifest), program];
    entries.extend(contents.licenses_in("package"));
    write_tgz(out.join(format!("{name}-{VERSION}.tgz")), &entries)
}
