//! What serde's attributes make of a type's fields and variants.

use super::casing::{serde_field, serde_variant};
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

/// `usual` is the name unless `own` gives another.
fn names(code: &Code, adt: AdtId, usual: String, own: &Attributes, side: Side) -> Vec<String> {
    [vec![texts(code, adt, own, "rename", side).pop().unwrap_or(usual)], texts(code, adt, own, "alias", side)].concat()
}

/// A field's name on the wire, then its aliases.
pub(crate) fn field_names(code: &Code, id: FieldId, side: Side) -> Vec<String> {
    let field = code.field(id);
    let syntax = code.adt(field.adt).syntax;
    let style = |attributes, key| texts(code, field.adt, attributes, key, side).pop();
    let style = match syntax.is_enum {
        true => style(&syntax.variants[code.variant_of(id)].attributes, "rename_all")
            .or_else(|| style(&syntax.attributes, "rename_all_fields")),
        false => style(&syntax.attributes, "rename_all"),
    };
    names(code, field.adt, serde_field(&field.syntax.name, &style.unwrap_or_default()), &field.syntax.attributes, side)
}

pub(crate) fn variant_names(code: &Code, adt: AdtId, number: usize) -> Vec<String> {
    let syntax = code.adt(adt).syntax;
    let (variant, style) =
        (&syntax.variants[number], texts(code, adt, &syntax.attributes, "rename_all", Side::Read).concat());
    names(code, adt, serde_variant(&variant.name, &style), &variant.attributes, Side::Read)
}

/// Where the name of a variant stands.
#[derive(PartialEq)]
pub(crate) enum Tagging {
    /// It is the key of the variant's content, or a plain value where there is none.
    External,
    /// Under this key, beside the variant's own.
    Internal(String),
    /// Under the first key, with the variant's content under the second.
    Adjacent(String, String),
    Untagged,
}

pub(crate) fn tagging(code: &Code, adt: AdtId, variant: usize) -> Tagging {
    let syntax = code.adt(adt).syntax;
    let text = |key| texts(code, adt, &syntax.attributes, key, Side::Read).pop();
    match (text("tag"), text("content")) {
        _ if has(&syntax.attributes, "untagged") || has(&syntax.variants[variant].attributes, "untagged") => {
            Tagging::Untagged
        }
        (Some(tag), Some(content)) => Tagging::Adjacent(tag, content),
        (Some(tag), None) => Tagging::Internal(tag),
        (None, _) => Tagging::External,
    }
}

fn is_derived(attributes: &Attributes, side: Side) -> bool {
    attributes.derives(if side == Side::Read { "Deserialize" } else { "Serialize" })
        && !["from", "try_from", "into", "remote"].iter().any(|key| has(attributes, key))
}

/// Whether the type is an enum with content that is read as its variants declare.
pub(crate) fn is_choice_of_tables(code: &Code, adt: AdtId) -> bool {
    let syntax = code.adt(adt).syntax;
    syntax.is_enum && is_derived(&syntax.attributes, Side::Read) && code.fields_of(adt).next().is_some()
}

/// The one field that a newtype or a `transparent` struct is read as.
pub(crate) fn wrapped(code: &Code, adt: AdtId) -> Option<FieldId> {
    let syntax = code.adt(adt).syntax;
    let [only] = fields(code, adt, Side::Read)[..] else { return None };
    let is_newtype = code.fields_of(adt).count() == 1 && code.field(only).syntax.name == "0";
    (!syntax.is_enum
        && is_derived(&syntax.attributes, Side::Read)
        && (is_newtype || has(&syntax.attributes, "transparent")))
    .then_some(only)
}

/// Whether a function of the program's reads it, in place of the derive.
pub(crate) fn is_custom(attributes: &Attributes) -> bool {
    has(attributes, "deserialize_with") || has(attributes, "with")
}

pub(crate) fn is_skipped(attributes: &Attributes, side: Side) -> bool {
    has(attributes, "skip")
        || has(attributes, if side == Side::Read { "skip_deserializing" } else { "skip_serializing" })
}

/// Whether the type is read from a table with its fields' names as keys.
pub(crate) fn is_record(code: &Code, adt: AdtId, side: Side) -> bool {
    let syntax = code.adt(adt).syntax;
    is_derived(&syntax.attributes, side)
        && !syntax.is_enum
        && syntax.variants[0].fields.iter().all(|field| !field.name.starts_with(|c: char| c.is_ascii_digit()))
        && !has(&syntax.attributes, "transparent")
}

pub(crate) fn fields(code: &Code, adt: AdtId, side: Side) -> Vec<FieldId> {
    code.fields_of(adt).filter(|id| !is_skipped(&code.field(*id).syntax.attributes, side)).collect()
}

/// Whether reading fails without the field.
pub(crate) fn is_required(code: &Code, id: FieldId) -> bool {
    let field = code.field(id);
    !field.ty.is("Option")
        && !has(&field.syntax.attributes, "default")
        && !has(&code.adt(field.adt).syntax.attributes, "default")
}
