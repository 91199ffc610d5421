//! Which derived types are whole command lines that the program parses.

use super::{PART_DERIVES, ROOT_DERIVES, command, entries};
use crate::Scope;
use crate::cli::budget::Budget;
use crate::cli::draft::CommandDraft;
use crate::code::Site;
use crate::index::AdtId;
use crate::syntax::ir::{ExprId, FunctionKind, Kind};

pub(in crate::cli) const PARSE_CALLS: &[&str] = &[
    "parse",
    "try_parse",
    "parse_from",
    "try_parse_from",
    "from_args",
    "from_args_safe",
    "from_iter",
    "from_iter_safe",
    "from_clap",
    "from_arg_matches",
    "from_arg_matches_mut",
    "from_env",
    "cargo_from_env",
];

fn a_macro_derives_a_root(scope: &Scope) -> bool {
    let macros = scope.reach.functions().filter(|id| scope.code.function(*id).syntax.kind == FunctionKind::Macro);
    macros.map(|id| scope.code.body(id)).any(|body| {
        let is_root_derive = |id: ExprId| body.last_name(id).is_some_and(|name| ROOT_DERIVES.contains(&name));
        body.kinds().any(|(id, _)| body.callee(id) == Some("derive") && body.arguments(id).any(is_root_derive))
    })
}

/// Whether a whole command line of the program is derived from this type.
pub(in crate::cli) fn is_parser(scope: &Scope, adt: AdtId) -> bool {
    let (code, syntax) = (scope.code, scope.code.adt(adt).syntax);
    let fields = || syntax.variants.iter().flat_map(|variant| &variant.fields);
    // Other crates have derives of these names. pest's is on a struct without fields, with attributes of its own.
    let is_of_a_known_library = || {
        let mut all = fields().map(|field| &field.attributes).chain([&syntax.attributes]);
        let package = code.package(code.crate_of(adt));
        all.any(|attributes| entries(attributes).next().is_some())
            || (["clap", "structopt", "argh"].iter().any(|library| package.dependency(library).is_some())
                && (syntax.is_enum || fields().next().is_some() || syntax.attributes.entries.is_empty()))
    };
    ROOT_DERIVES.iter().any(|derive| syntax.attributes.derives(derive))
        && scope.reach.crates.contains(&code.crate_of(adt))
        && is_of_a_known_library()
}

/// The derived command lines that the program parses, the likeliest first.
pub(in crate::cli) fn roots(scope: &Scope) -> Vec<CommandDraft> {
    let code = scope.code;
    let derives = |adt: AdtId, list: &[&str]| list.iter().any(|derive| code.adt(adt).syntax.attributes.derives(derive));
    let is_root = |adt: &AdtId| is_parser(scope, *adt);
    let calls: Vec<Site> = code
        .foreign_calls(PARSE_CALLS)
        .filter(|site| scope.reach.runs(site) && matches!(code.kind(*site), Kind::Call(..)))
        .collect();
    let mut parsed: Vec<AdtId> =
        calls.iter().flat_map(|site| crate::target::types_at(code, *site)).filter(is_root).collect();
    // What is parsed may be a type that a macro declares, of which those that are found are only parts.
    let names_a_root = |site: &Site| code.typed(site.function).ty(site.expr).adts().iter().any(is_root);
    let is_in_macro = !calls.iter().any(names_a_root) && a_macro_derives_a_root(scope);
    if parsed.is_empty() {
        let is_part = |adt: AdtId| {
            code.holders(adt)
                .iter()
                .any(|field| derives(code.field(*field).adt, &[ROOT_DERIVES, PART_DERIVES].concat()))
        };
        let is_used = |adt: AdtId| {
            code.crate_of(adt) == scope.entry
                || code.fields_of(adt).any(|field| {
                    code.readers(field).iter().any(|function| scope.reach.runs(&Site { function: *function, expr: 0 }))
                })
        };
        parsed.extend(code.adt_ids().filter(is_root).filter(|adt| !is_part(*adt) && is_used(*adt)));
    }
    parsed.sort_unstable();
    parsed.dedup();
    let root = |adt: AdtId| {
        let mut command = command(scope, &Budget::default(), adt);
        command.open_flags |= is_in_macro;
        command.open_commands |= is_in_macro;
        command
    };
    let mut roots: Vec<CommandDraft> = parsed.into_iter().map(root).collect();
    roots.sort_by_cached_key(|root| std::cmp::Reverse(root.size()));
    roots
}
