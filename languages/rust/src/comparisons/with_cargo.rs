use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::assert_same;
use crate::Workspace;
use crate::cargo::TargetKind;

/// Each target of each member, as `package kind file`.
fn real_targets(dir: &Path) -> BTreeSet<String> {
    let home = tempfile::tempdir().unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--offline", "--format-version", "1"]).current_dir(dir);
    let output = cargo.env_clear().env("CARGO_HOME", home.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mut found = BTreeSet::new();
    for package in metadata["packages"].as_array().unwrap() {
        for target in package["targets"].as_array().unwrap() {
            let kind = match text(&target["kind"][0]) {
                kind if kind == "bin" => format!("bin {}", text(&target["name"])),
                kind => kind,
            };
            let file = upheld_facts::paths::normalize(Path::new(&text(&target["src_path"])));
            found.insert(format!("{} {kind} {}", text(&package["name"]), file.display()));
        }
    }
    found
}

fn extracted_targets(dir: &Path) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for package in Workspace::open(dir).unwrap().unwrap().packages.iter().filter(|package| package.is_member) {
        for target in &package.targets {
            let kind = match target.kind {
                TargetKind::Binary => format!("bin {}", target.name),
                TargetKind::Library => "lib".to_owned(),
                TargetKind::ProcMacro => "proc-macro".to_owned(),
                TargetKind::BuildScript => "custom-build".to_owned(),
            };
            found.insert(format!("{} {kind} {}", package.name, target.path.display()));
        }
    }
    found
}

/// Each package is a directory, the rest of its manifest and its files. The comparison is made from each of `starts`.
fn compare(workspace: &str, packages: &[(&str, &str, &str)], starts: &[&str]) {
    let mut files = vec![("top/Cargo.toml".to_owned(), workspace.to_owned())];
    for (dir, manifest, sources) in packages {
        let name = dir.rsplit('/').next().unwrap();
        files.push((format!("{dir}/Cargo.toml"), format!("[package]\nname = '{name}'\n{manifest}")));
        files.extend(sources.split(' ').map(|file| (format!("{dir}/{file}"), String::new())));
    }
    let dir = tempfile::tempdir().unwrap();
    for (path, text) in files.iter().map(|(name, text)| (dir.path().join(name), text)) {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    for start in starts {
        let start = dir.path().join(start).canonicalize().unwrap();
        assert_same(&extracted_targets(&start), &real_targets(&start));
    }
}

#[test]
fn the_members_are_those_that_cargo_finds() {
    let both = "src/lib.rs src/main.rs";
    let app = "[dependencies]\nhelper.path = '../helper'\ncopied.path = '../vendor/copied'\n\
        outside.path = '../../outside'\n[dev-dependencies]\ntester.path = '../tester'";
    compare(
        "[workspace]\nmembers = ['app', 'crates/*', 'tools/kept', '../beside']\n\
         exclude = ['vendor', 'tools', 'crates/old', 'crates/n*']",
        &[
            ("top/app", app, both),
            ("top/helper", "", both),
            ("top/tester", "", both),
            ("top/vendor/copied", "", both),
            ("top/crates/new", "", both),
            ("top/crates/old", "", both),
            ("top/tools/kept", "", both),
            ("top/tools/left", "", both),
            ("outside", "", both),
            ("beside", "workspace = '../top'", both),
        ],
        &["top", "top/helper", "top/vendor/copied", "top/tools/left", "beside"],
    );
}

#[test]
fn the_targets_are_those_that_cargo_finds() {
    let all = "src/lib.rs src/main.rs src/bin/a.rs src/bin/b/main.rs src/bin/.c.rs src/bin/d/other.rs build.rs";
    compare(
        "[workspace]\nmembers = ['*']",
        &[
            ("top/found", "edition = '2021'", all),
            ("top/off", "edition = '2021'\nautobins = false\nautolib = false\nbuild = false\n[[bin]]\nname = 'b'", all),
            ("top/renamed", "edition = '2021'\n[[bin]]\nname = 'other'\npath = 'src/main.rs'", all),
            ("top/old", "[[bin]]\nname = 'a'", all),
            ("top/older", "[[bin]]\nname = 'tool'", "src/tool.rs"),
            ("top/macros", "build = 'make.rs'\n[lib]\nproc-macro = true\npath = 'top.rs'", "top.rs make.rs"),
        ],
        &["top"],
    );
}
