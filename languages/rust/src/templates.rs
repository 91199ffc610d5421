//! The functions that templates call. A derive such as askama's compiles them into the program.

use std::path::Path;

use upheld_facts::words::words_in;
use upheld_report::text_file;
use ustr::UstrSet;
use walkdir::WalkDir;

use super::index::Index;
use super::syntax::ir::{Kind, Name};

/// Where the engines look by default, and where projects commonly move that to.
const DIRECTORIES: &[&str] = &["templates", "src/templates", "assets/templates", "views"];

pub(super) fn is_derive(derive: &str) -> bool {
    derive.contains("Template") || derive == "Boilerplate"
}

/// The names that stand as a call or as a filter in any template.
pub(super) fn called(index: &Index) -> UstrSet {
    let mut names = UstrSet::default();
    let mut packages: Vec<&Path> = Vec::new();
    for id in index.adt_ids().filter(|id| index.adt(*id).syntax.attributes.derives.iter().any(|name| is_derive(name))) {
        packages.push(&index.package(index.crate_of(id)).dir);
        for (_, kind) in index.adt(id).attribute_body.iter().flat_map(|body| index.body(*body).kinds()) {
            if let Kind::Text(inline) = kind {
                names.extend(calls_in(inline));
            }
        }
    }
    packages.dedup();
    let directories = packages.iter().flat_map(|package| DIRECTORIES.iter().map(|name| package.join(name)));
    for file in directories.flat_map(|directory| WalkDir::new(directory).follow_links(true)).flatten() {
        if file.file_type().is_file() {
            names.extend(text_file::read(file.path()).iter().flat_map(|text| calls_in(text)));
        }
    }
    names
}

fn calls_in(template: &str) -> impl Iterator<Item = Name> {
    words_in(template)
        .filter(|(at, word)| template[at + word.len()..].starts_with('(') || template[..*at].trim_end().ends_with('|'))
        .filter_map(|(_, word)| Name::from_existing(word))
}
