//! The flags of common crates that a command line flattens into itself.

use super::draft::ArgDraft;
use crate::Scope;
use crate::flow::Node;
use crate::index::FieldId;

/// A long name, a letter, the name of its value, and its help.
type Flag = (&'static str, Option<char>, Option<&'static str>, &'static str);

/// Each crate with its type, and whether the flags are global.
const KNOWN: &[(&str, &str, bool, &[Flag])] = &[
    (
        "clap-verbosity-flag",
        "Verbosity",
        true,
        &[("verbose", Some('v'), None, "Log more."), ("quiet", Some('q'), None, "Log less.")],
    ),
    ("colorchoice-clap", "Color", true, &[("color", None, Some("WHEN"), "When to use color.")]),
    ("clap-cargo", "Manifest", false, &[("manifest-path", None, Some("PATH"), "Where Cargo.toml is.")]),
    (
        "clap-cargo",
        "Features",
        false,
        &[
            ("features", Some('F'), Some("FEATURES"), "The features to turn on."),
            ("all-features", None, None, "Turn on every feature."),
            ("no-default-features", None, None, "Leave the default features off."),
        ],
    ),
    (
        "clap-cargo",
        "Workspace",
        false,
        &[
            ("package", Some('p'), Some("SPEC"), "A package to work on."),
            ("workspace", None, None, "Work on every package."),
            ("all", None, None, "Work on every package."),
            ("exclude", None, Some("SPEC"), "A package to leave out."),
        ],
    ),
];

/// The flags that end up in the field `id`, where its type is known.
pub(super) fn flags(scope: &Scope, id: FieldId) -> Option<Vec<ArgDraft>> {
    let (code, field) = (scope.code, scope.code.field(id));
    let package = code.package(code.crate_of(field.adt));
    let (_, _, global, flags) =
        KNOWN.iter().find(|(krate, ty, ..)| field.ty.is(ty) && package.dependency(krate).is_some())?;
    let draft = |(long, short, value, help): &Flag| {
        let mut arg = ArgDraft {
            id: long.replace('-', "_"),
            long: Some((*long).to_owned()),
            place: code.place(code.field_loc(id)),
            starts: vec![Node::Field(id)],
            ..ArgDraft::default()
        };
        (arg.declared.short, arg.declared.value, arg.declared.global) = (*short, value.map(str::to_owned), *global);
        arg.describe(help, true);
        arg
    };
    Some(flags.iter().map(draft).collect())
}
