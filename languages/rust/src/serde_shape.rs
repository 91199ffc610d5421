//! What serde's attributes make of a type's fields.

use super::casing::serde_recase;
use super::code::Code;
use super::index::{AdtId, FieldId};
use super::syntax::ir::{Attributes, Kind};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Read,
    Written,
}

pub(crate) fn has(attributes: &Attributes, key: &str) -> bool {
    attributes.entry("serde", key).is_some()
}

/// The strings of `key = "…"`, or of `key(deserialize = "…")` for that side.
pub(crate) fn texts(code: &Code, adt: AdtId, attributes: &Attributes, key: &str, side: Side) -> Vec<String> {
    let Some(body) = code.adt(adt).attribute_body.map(|id| code.body(id)) else { return Vec::new() };
    let wanted = if side == Side::Read { "deserialize" } else { "serialize" };
    let args = attributes
        .entries
        .iter()
        .filter(|entry| entry.group == "serde" && entry.key == key)
        .flat_map(|entry| &entry.args);
    let text = |arg: &u32| match body[*arg].kind {
        Kind::Assign { target, value, .. } => body.text(value).filter(|_| body.last_name(target) == Some(wanted)),
        _ => body.text(*arg),
    };
    args.filter_map(text).map(str::to_owned).collect()
}

fn names(
    code: &Code,
    adt: AdtId,
    identifier: &str,
    own: &Attributes,
    container: &Attributes,
    side: Side,
) -> Vec<String> {
    let style = texts(code, adt, container, "rename_all", side).concat();
    let name = texts(code, adt, own, "rename", side).pop().unwrap_or_else(|| serde_recase(identifier, &style));
    [vec![name], texts(code, adt, own, "alias", side)].concat()
}

/// A struct field's name on the wire, then its aliases.
pub(crate) fn field_names(code: &Code, id: FieldId, side: Side) -> Vec<String> {
    let field = code.field(id);
    names(code, field.adt, &field.syntax.name, &field.syntax.attributes, &code.adt(field.adt).syntax.attributes, side)
}

pub(crate) fn variant_names(code: &Code, adt: AdtId, number: usize) -> Vec<String> {
    let syntax = code.adt(adt).syntax;
    names(code, adt, &syntax.variants[number].name, &syntax.variants[number].attributes, &syntax.attributes, Side::Read)
}

/// Whether the type is read from a table with its fields' names as keys.
pub(crate) fn is_record(code: &Code, adt: AdtId, side: Side) -> bool {
    let syntax = code.adt(adt).syntax;
    syntax.attributes.derives(if side == Side::Read { "Deserialize" } else { "Serialize" })
        && !syntax.is_enum
        && syntax.variants[0].fields.iter().all(|field| !field.name.starts_with(|c: char| c.is_ascii_digit()))
        && !["from", "try_from", "into", "transparent", "remote"].iter().any(|key| has(&syntax.attributes, key))
}

pub(crate) fn fields(code: &Code, adt: AdtId, side: Side) -> Vec<FieldId> {
    let skip = if side == Side::Read { "skip_deserializing" } else { "skip_serializing" };
    code.fields_of(adt)
        .filter(|id| !["skip", skip].iter().any(|key| has(&code.field(*id).syntax.attributes, key)))
        .collect()
}

/// Whether reading fails without the field.
pub(crate) fn is_required(code: &Code, id: FieldId) -> bool {
    let field = code.field(id);
    !field.ty.is("Option")
        && !has(&field.syntax.attributes, "default")
        && !has(&code.adt(field.adt).syntax.attributes, "default")
}
