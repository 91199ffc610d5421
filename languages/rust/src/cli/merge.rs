//! Hand-written merges that leave out a field which a flag has filled.

use rustc_hash::FxHashMap;
use upheld_facts::Gap;

use crate::Scope;
use crate::flow::{self, Node};
use crate::index::{FieldId, FnId};
use crate::syntax::ir::{BindingId, Kind, Pat};

/// A merge takes over at least this many fields, and at least two in three.
const MIN_MERGED: usize = 2;

/// For each field that a merge leaves out, the gap.
pub(super) fn omissions(scope: &Scope) -> FxHashMap<FieldId, Gap> {
    scope.reach.functions().flat_map(|function| omitted_by(scope, function).unwrap_or_default()).collect()
}

fn omitted_by(scope: &Scope, id: FnId) -> Option<Vec<(FieldId, Gap)>> {
    let code = scope.code;
    let (function, typed) = (code.function(id), code.typed(id));
    let [first, second] = &function.params[..] else { return None };
    let adt = first.adt().filter(|adt| second.adt() == Some(*adt) && !code.adt(*adt).syntax.is_enum)?;
    let all: Vec<FieldId> = code.fields_of(adt).collect();
    let merged = all
        .iter()
        .filter(|field| typed.reads.contains(field) && typed.stores.iter().any(|(stored, _)| stored == *field))
        .count();
    let omitted: Vec<FieldId> = all
        .iter()
        .copied()
        .filter(|field| !typed.reads.contains(field) && typed.stores.iter().all(|(stored, _)| stored != field))
        .collect();
    let are_only_unpacked = function
        .syntax
        .params
        .iter()
        .filter_map(|(pat, _)| pat.binding())
        .filter(|binding| is_only_unpacked(scope, id, *binding))
        .count();
    let is_merge =
        merged >= MIN_MERGED && omitted.len() * 3 <= all.len() && are_only_unpacked > 0 && !function.of_foreign_trait;
    let gap = |field: &FieldId| {
        let (function, place) = (code.function_name(id), code.place(code.function_loc(id)));
        (
            *field,
            Gap::Merge {
                function,
                place,
                field: code.field(*field).syntax.name.to_string(),
                merged: all.len() - omitted.len(),
                omitted: omitted.len(),
            },
        )
    };
    // What is left out of the side that is kept is not lost, so the flags must be on the side that is taken apart.
    (is_merge && !keeps_flags(scope, id)).then(|| omitted.iter().map(gap).collect())
}

/// Whether the parameter is never used as a whole, which could take over the other fields.
fn is_only_unpacked(scope: &Scope, function: FnId, binding: BindingId) -> bool {
    let body = scope.code.body(function);
    let is_unpacked = |used| {
        body.parent(used).is_some_and(|parent| match &body[parent].kind {
            Kind::Field(..) => true,
            Kind::Let(statement) => matches!(statement.pat, Pat::Struct(..)),
            _ => false,
        })
    };
    body.uses(binding).all(is_unpacked)
}

/// Whether the side that the merge changes is the parsed command line itself.
fn keeps_flags(scope: &Scope, id: FnId) -> bool {
    let code = scope.code;
    let is_parsed = code.function(id).params[0].adt().is_some_and(|adt| {
        ["Parser", "Args", "StructOpt"].iter().any(|derive| code.adt(adt).syntax.attributes.derives(derive))
    });
    let mut calls =
        code.references(id).iter().filter(|site| scope.reach.runs(site)).filter_map(|site| code.call_at(*site));
    let is_from_file = |call| code.argument(call, 1).is_some_and(|other| crate::settings::is_loaded(scope, other));
    let changes_flags =
        |call| is_parsed && !code.argument(call, 0).is_some_and(|own| crate::settings::is_loaded(scope, own));
    calls.all(|call| is_from_file(call) || changes_flags(call))
}

/// The gaps on the way of a value that starts at `start`.
pub(super) fn gaps(scope: &Scope, omissions: &FxHashMap<FieldId, Gap>, start: Node) -> Vec<Gap> {
    let copies = flow::copies(scope.code, scope.reach, start);
    match copies.iter().map(|field| omissions.get(field)).collect::<Vec<_>>()[..] {
        [Some(gap), ..] | [None, Some(gap), ..] => vec![gap.clone()],
        _ => Vec::new(),
    }
}
