//! Fields that are deserialized from requests, answers and data files.

use rustc_hash::{FxHashMap, FxHashSet};
use upheld_facts::PayloadField;

use super::code::Site;
use super::flow::{self, Node};
use super::index::{AdtId, FnId};
use super::routes::Served;
use super::serde_shape::{Side, field_names, fields, has, is_record, texts};
use super::settings::{Format, LOADERS, format_at};
use super::{Scope, target, wire};

pub(super) fn extract(scope: &Scope, settings: &FxHashSet<AdtId>, served: &[Served]) -> Vec<PayloadField> {
    let code = scope.code;
    let mut routes: FxHashMap<AdtId, &str> = FxHashMap::default();
    for (handler, name) in served.iter().filter_map(|served| Some((served.handler?, &served.route.name))) {
        let taken = ["Json", "Query", "Form"].iter().filter_map(|it| wire::extracted(scope, handler, it));
        let taken = taken.filter(|(parameter, _)| !is_marked_unused(scope, handler, *parameter));
        routes.extend(taken.filter_map(|(_, ty)| Some((ty.adt()?, name.as_str()))));
    }
    let loaders = loads(scope).filter(|site| format_at(scope, *site).is_some());
    let decoders = code
        .foreign_calls(&["json", "into_json", "read_json"])
        .filter(|site| scope.everywhere.runs(site) && code.argument(*site, 1).is_none());
    let by_hand = hand_written(scope, settings);
    let pending: Vec<AdtId> =
        loaders.chain(decoders).flat_map(|site| target::types_at(code, site)).chain(routes.keys().copied()).collect();
    let of_type = |adt: AdtId| unused_fields(scope, adt, routes.get(&adt).copied(), by_hand.contains(&adt));
    let is_judged = |adt: &AdtId| is_record(code, *adt, Side::Read) && scope.owns(code.crate_of(*adt));
    with_parts(scope, pending, settings).into_iter().filter(is_judged).flat_map(of_type).collect()
}

/// A handler that takes `_body` ignores all of it on purpose, as one that only refuses does.
fn is_marked_unused(scope: &Scope, handler: FnId, parameter: usize) -> bool {
    let mut bound = Vec::new();
    scope.code.function(handler).syntax.params[parameter].0.each(&mut |pat| bound.extend(pat.binding()));
    bound.iter().all(|binding| scope.code.body(handler).bindings[*binding as usize].name.starts_with('_'))
}

/// The keys of the files that people write, other than the configuration.
pub(super) fn other_keys(scope: &Scope, settings: &FxHashSet<AdtId>) -> Vec<String> {
    let code = scope.code;
    let of_type = |adt: AdtId| {
        let tags = texts(code, adt, &code.adt(adt).syntax.attributes, "tag", Side::Read);
        code.fields_of(adt).flat_map(|field| field_names(code, field, Side::Read)).chain(tags)
    };
    hand_written(scope, settings).into_iter().flat_map(of_type).collect()
}

fn loads<'a>(scope: &'a Scope) -> impl Iterator<Item = Site> + 'a {
    scope.code.foreign_calls(LOADERS).filter(|site| scope.everywhere.runs(site))
}

fn hand_written(scope: &Scope, settings: &FxHashSet<AdtId>) -> Vec<AdtId> {
    let loads = loads(scope).filter(|site| format_at(scope, *site) == Some(Format::HandWritten));
    with_parts(scope, loads.flat_map(|site| target::types_at(scope.code, site)).collect(), settings)
}

/// The deserialized types among `pending` and inside them, but for the settings.
fn with_parts(scope: &Scope, mut pending: Vec<AdtId>, settings: &FxHashSet<AdtId>) -> Vec<AdtId> {
    let code = scope.code;
    let mut types: Vec<AdtId> = Vec::new();
    let mut seen = settings.clone();
    while let Some(adt) = pending.pop() {
        if code.adt(adt).syntax.attributes.derives("Deserialize") && seen.insert(adt) {
            pending.extend(code.fields_of(adt).flat_map(|field| code.field(field).ty.adts()));
            types.push(adt);
        }
    }
    types.sort_unstable();
    types
}

fn unused_fields(scope: &Scope, adt: AdtId, route: Option<&str>, is_hand_written: bool) -> Vec<PayloadField> {
    let code = scope.code;
    let syntax = code.adt(adt).syntax;
    let all = fields(code, adt, Side::Read);
    let fates: Vec<_> = all
        .iter()
        .map(|field| (*field, flow::fate_with_checks(code, scope.everywhere, Node::Field(*field))))
        .filter(|(_, fate)| !fate.is_used())
        .collect();
    let dropped = fates.iter().filter(|(_, fate)| fate.is_dropped()).count();
    let tells_shapes_apart = has(&syntax.attributes, "deny_unknown_fields")
        || code.holders(adt).iter().any(|field| has(&code.adt(code.field(*field).adt).syntax.attributes, "untagged"));
    // An answer, or a type that is written too, mirrors a whole format, of which the program may need only a part.
    let is_excused = !is_hand_written
        || tells_shapes_apart
        || syntax.attributes.allows_dead_code
        || syntax.attributes.derives("Serialize");
    let describe = |(id, fate)| {
        let field = code.field(id).syntax;
        PayloadField {
            name: field_names(code, id, Side::Read).remove(0),
            owner: syntax.name.to_string(),
            place: code.place(code.field_loc(id)),
            fate,
            route: route.map(str::to_owned),
            fields: all.len(),
            dropped,
            excused: is_excused
                || field.attributes.allows_dead_code
                || field.name.starts_with('_')
                || has(&field.attributes, "flatten"),
        }
    };
    fates.into_iter().map(describe).collect()
}
