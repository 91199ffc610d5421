//! The library, the programs and the build script of a package: those that it lists, and those that cargo finds.

use std::path::{Path, PathBuf};

use toml::{Table, Value};
use upheld_facts::paths::{expand, normalize};

use super::{Target, TargetKind};

pub(super) fn find(dir: &Path, name: &str, manifest: &Table, package: &Value, edition_2015: bool) -> Vec<Target> {
    let field = |table: Option<&Value>, key: &str| Some(table?.get(key)?.as_str()?.to_owned());
    let mut found: Vec<Target> = Vec::new();
    let mut add = |kind: TargetKind, name: String, candidates: Vec<String>| {
        let path = candidates.iter().map(|file| normalize(&dir.join(file))).find(|path| path.is_file());
        let is_new = |path: &PathBuf, automatic: &Target| {
            automatic.kind != kind || (automatic.name != name && automatic.path != *path)
        };
        if let Some(path) = path.filter(|path| found.iter().all(|other| is_new(path, other))) {
            found.push(Target { kind, name, path });
        }
    };
    let lib = manifest.get("lib");
    let is_macro =
        ["proc-macro", "proc_macro"].iter().any(|key| lib.and_then(|lib| lib.get(key)?.as_bool()) == Some(true));
    let is_automatic = |key: &str| package.get(key).and_then(Value::as_bool);
    if lib.is_some() || is_automatic("autolib") != Some(false) {
        let name = field(lib, "name").unwrap_or_else(|| name.replace('-', "_"));
        let old_place = (edition_2015 && lib.is_some()).then(|| format!("src/{name}.rs"));
        let files = field(lib, "path").into_iter().chain(["src/lib.rs".into()]).chain(old_place).collect();
        add(if is_macro { TargetKind::ProcMacro } else { TargetKind::Library }, name, files);
    }
    let bins = manifest.get("bin").and_then(Value::as_array);
    for bin in bins.into_iter().flatten() {
        let name = field(Some(bin), "name").unwrap_or_else(|| name.to_owned());
        let mut usual = vec![format!("src/bin/{name}.rs"), format!("src/bin/{name}/main.rs"), "src/main.rs".into()];
        usual.extend(edition_2015.then(|| format!("src/{name}.rs")));
        add(TargetKind::Binary, name, field(Some(bin), "path").map_or(usual, |path| vec![path]));
    }
    // In edition 2015, to list one program turns off the search for others.
    if is_automatic("autobins").unwrap_or(!edition_2015 || bins.is_none()) {
        add(TargetKind::Binary, name.to_owned(), vec!["src/main.rs".into()]);
        for path in expand(dir, "src/bin/[!.]*") {
            let entry = path.file_name().unwrap_or_default().to_string_lossy();
            let stem = entry.strip_suffix(".rs").unwrap_or(&entry);
            add(
                TargetKind::Binary,
                stem.to_owned(),
                vec![format!("src/bin/{stem}.rs"), format!("src/bin/{stem}/main.rs")],
            );
        }
    }
    if package.get("build").and_then(Value::as_bool) != Some(false) {
        let script = field(Some(package), "build").unwrap_or_else(|| "build.rs".into());
        add(TargetKind::BuildScript, "build".into(), vec![script]);
    }
    found
}
