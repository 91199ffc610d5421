//! The keys of an enum with content, in each of serde's four representations.

use upheld_facts::{Fate, Setting, SettingShape};
use upheld_registry::ValueType;

use super::tables::{Above, Walk};
use crate::code::Code;
use crate::index::{AdtId, FieldId, Loc};
use crate::serde_shape::{Side, Tagging, has, is_custom, is_record, is_skipped, tagging, variant_names};

enum Content {
    Unit,
    Newtype(FieldId),
    Named(Vec<FieldId>),
    /// A tuple, or what a function of the program's reads.
    Opaque,
}

/// The variants that can be read, each with its number.
fn contents(code: &Code, adt: AdtId) -> impl Iterator<Item = (usize, Content)> {
    let variants = code.adt(adt).syntax.variants.iter().enumerate();
    variants.filter(|(_, variant)| !is_skipped(&variant.attributes, Side::Read)).map(move |(number, variant)| {
        let ids = code.adt(adt).variants[number].clone();
        let content = match &variant.fields[..] {
            _ if is_custom(&variant.attributes) => Content::Opaque,
            [] => Content::Unit,
            [only] if only.name == "0" => Content::Newtype(ids.start),
            [first, ..] if first.name == "0" => Content::Opaque,
            _ => Content::Named(ids.filter(|id| !is_skipped(&code.field(*id).syntax.attributes, Side::Read)).collect()),
        };
        (number, content)
    })
}

/// Whether a value that is no table may stand for the enum.
pub(super) fn may_be_plain(code: &Code, adt: AdtId) -> bool {
    contents(code, adt).any(|(number, content)| match (tagging(code, adt, number), content) {
        (Tagging::Untagged, Content::Newtype(id)) => {
            !code.field(id).ty.adt().is_some_and(|inner| is_record(code, inner, Side::Read))
        }
        (Tagging::Untagged, Content::Opaque) | (Tagging::Untagged | Tagging::External, Content::Unit) => true,
        _ => false,
    })
}

/// Not so for an enum that only takes one value in several forms, such as a string or a list of strings.
pub(super) fn has_keys(code: &Code, adt: AdtId) -> bool {
    contents(code, adt).any(|(number, content)| match content {
        _ if matches!(tagging(code, adt, number), Tagging::Internal(_) | Tagging::Adjacent(..)) => true,
        Content::Newtype(id) => code.field(id).ty.adts().iter().any(|inner| code.fields_of(*inner).next().is_some()),
        Content::Named(_) => true,
        Content::Unit | Content::Opaque => false,
    })
}

impl Walk<'_> {
    /// Adds the keys of every variant. Gives whether the enum takes others too.
    pub fn variants(&mut self, adt: AdtId, above: &Above) -> bool {
        let code = self.scope.code;
        let syntax = code.adt(adt).syntax;
        let selects =
            || above.lost.clone().unwrap_or_else(|| Fate::Used(format!("it selects a variant of `{}`", syntax.name)));
        let (mut tag, mut is_open) = (None, syntax.variants.iter().any(|variant| has(&variant.attributes, "other")));
        for (number, content) in contents(code, adt) {
            let variant = &syntax.variants[number];
            let place = code.place(Loc::of(code.adt(adt).file, variant.pos, &variant.name));
            let (names, tagging) = (variant_names(code, adt, number), tagging(code, adt, number));
            if let Tagging::Internal(key) | Tagging::Adjacent(key, _) = &tagging {
                let tag: &mut Setting = tag.get_or_insert_with(|| above.setting(key, place.clone(), selects()));
                tag.declared.choices.push(names[0].as_str().into());
                tag.declared.choice_aliases.extend(names[1..].iter().map(|alias| (alias.clone(), names[0].clone())));
            }
            let keys = match &tagging {
                Tagging::External => names,
                Tagging::Adjacent(_, content) => vec![content.clone()],
                Tagging::Internal(_) | Tagging::Untagged => Vec::new(),
            };
            match (content, keys.split_first()) {
                (Content::Unit, _) if tagging != Tagging::External => {}
                (Content::Newtype(id), Some(_)) => self.keyed(id, &keys, above),
                (content, Some((key, aliases))) => {
                    let mut table = above.setting(key, place, selects());
                    table.declared.aliases = aliases.iter().map(|alias| format!("{}{alias}", above.prefix)).collect();
                    if let Content::Named(ids) = content {
                        let is_open = self.fields(&ids, &Above { prefix: format!("{}.", table.key), ..above.clone() });
                        table.shape = if is_open { SettingShape::OpenTable } else { SettingShape::Table };
                    }
                    self.add(table);
                }
                // A string or a number brings no keys.
                (Content::Newtype(id), None) if is_scalar(self, id) => {}
                (Content::Newtype(id), None) => is_open |= self.flattened(id, above),
                (Content::Named(ids), None) => {
                    if let ([only], Tagging::Untagged) = (&ids[..], &tagging) {
                        self.presume(*only, selects());
                    }
                    is_open |= self.fields(&ids, above);
                }
                (_, None) => is_open = true,
            }
        }
        if let Some(mut tag) = tag {
            tag.declared.value_type = Some(ValueType::String);
            tag.declared.choices.retain(|_| !is_open);
            self.add(tag);
        }
        is_open
    }
}

fn is_scalar(walk: &Walk, id: FieldId) -> bool {
    let ty = &walk.scope.code.field(id).ty;
    walk.inner(id).is_none()
        && !matches!(super::defaults::value_type(walk.scope, ty), None | Some(ValueType::Table | ValueType::Array))
}
