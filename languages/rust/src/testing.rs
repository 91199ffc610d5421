//! Small packages for unit tests.

use std::path::Path;

use upheld_facts::Facts;

use crate::code::Code;
use crate::index::{FieldId, FnId, Index};
use crate::reach::Reach;
use crate::{Workspace, files};

const MANIFEST: &str = "[package]\nname = 'shelf'\nversion = '0.1.0'\nedition = '2021'\n[workspace]\n";

/// `source` is `src/main.rs`, up to a line `=== path` that starts another file.
fn with_package<T>(source: &str, test: impl FnOnce(&Workspace, &Path) -> T) -> T {
    let dir = tempfile::tempdir().unwrap();
    for file in format!("Cargo.toml\n{MANIFEST}\n=== src/main.rs\n{source}").split("\n=== ") {
        let (name, text) = file.split_once('\n').unwrap();
        let path = dir.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    test(&Workspace::open(dir.path()).unwrap().unwrap(), dir.path())
}

/// Gives `test` the code, and what the program in `src/main.rs` runs of it.
pub(crate) fn with_code<T>(source: &str, test: impl FnOnce(&Code, &Reach) -> T) -> T {
    with_package(source, |workspace, root| {
        let files = files::load(workspace);
        assert!(files.iter().all(|file| file.skipped.is_none()), "does not parse: {source}");
        let code = Code::new(Index::build(workspace, &files), root);
        let entry = code.crates.iter().position(|krate| files[krate.files[0]].path.ends_with("src/main.rs")).unwrap();
        test(&code, &Reach::new(&code, &[entry]))
    })
}

pub(crate) fn facts(source: &str) -> Facts {
    with_package(source, |workspace, root| {
        crate::extract(workspace, upheld_facts::Request { root, keys: &[] }, &workspace.layout(root).programs)
            .unwrap()
            .remove(0)
            .unwrap()
    })
}

/// `name` is `Type.field`.
pub(crate) fn field(code: &Code, name: &str) -> FieldId {
    (0..code.fields.len() as FieldId).find(|id| code.field_name(*id) == name).unwrap()
}

/// `name` is `function` or `Type::method`.
pub(crate) fn function(code: &Code, name: &str) -> FnId {
    code.function_ids().find(|id| code.function_name(*id) == name).unwrap()
}
