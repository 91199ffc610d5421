//! The default and the type of a setting, as the code states them.

use serde_json::{Value as Json, json};
use upheld_registry::ValueType;

use crate::Scope;
use crate::code::Site;
use crate::eval::Value;
use crate::index::{AdtId, Def, FieldId, FnId, Space, Ty};
use crate::serde_shape::{Side, has, is_custom, is_skipped, texts, variant_names};
use crate::syntax::ir::{Kind, Name};

pub(super) fn value_type(scope: &Scope, ty: &Ty) -> Option<ValueType> {
    Some(match ty.foreign_name() {
        Some("Option") => return value_type(scope, &ty.content()),
        Some("bool") => ValueType::Boolean,
        Some("f32" | "f64") => ValueType::Float,
        Some("String" | "str" | "char" | "Url") => ValueType::String,
        Some("PathBuf" | "Utf8PathBuf") => ValueType::Path,
        Some("Vec" | "VecDeque" | "HashSet" | "BTreeSet" | "IndexSet") => ValueType::Array,
        Some("HashMap" | "BTreeMap" | "IndexMap") => ValueType::Table,
        Some(name)
            if name.starts_with("NonZero")
                || name.strip_prefix(['u', 'i']).is_some_and(|bits| bits == "size" || bits.parse::<u8>().is_ok()) =>
        {
            ValueType::Integer
        }
        _ if !choices(scope, ty).is_empty() => ValueType::String,
        _ => return None,
    })
}

/// The names of each variant, where `ty` is an enum of plain words.
pub(super) fn choices(scope: &Scope, ty: &Ty) -> Vec<Vec<String>> {
    let Some(adt) =
        (if ty.is("Option") { ty.content().adt() } else { ty.adt() }).filter(|adt| is_word_enum(scope, *adt))
    else {
        return Vec::new();
    };
    let variants = scope.code.adt(adt).syntax.variants.iter().enumerate();
    let read = variants.filter(|(_, variant)| !is_skipped(&variant.attributes, Side::Read));
    read.map(|(number, _)| variant_names(scope.code, adt, number)).collect()
}

pub(super) fn choice_name(scope: &Scope, adt: AdtId, number: u32) -> Option<String> {
    variant_names(scope.code, adt, number as usize).into_iter().next().filter(|_| is_word_enum(scope, adt))
}

fn is_word_enum(scope: &Scope, adt: AdtId) -> bool {
    let syntax = scope.code.adt(adt).syntax;
    let is_plain = !["tag", "untagged", "from", "try_from"].iter().any(|key| has(&syntax.attributes, key));
    syntax.is_enum
        && syntax.attributes.derives("Deserialize")
        && is_plain
        && syntax.variants.iter().all(|variant| variant.fields.is_empty() && !has(&variant.attributes, "other"))
}

fn as_json(scope: &Scope, value: &Value, ty: &Ty) -> Option<Json> {
    match (value, value_type(scope, ty)?) {
        (Value::Scalar(number), ValueType::Float) => Some(json!(number.parse::<f64>().ok()?)),
        (Value::Scalar(scalar), ValueType::Integer | ValueType::Boolean) => serde_json::from_str(scalar).ok(),
        (Value::Variant(adt, number), ValueType::String) if is_word_enum(scope, *adt) => {
            Some(json!(variant_names(scope.code, *adt, *number as usize)[0]))
        }
        (Value::Text(..), ValueType::String | ValueType::Path) => Some(json!(value.text()?)),
        (Value::List(items), ValueType::Array) => items
            .iter()
            .map(|item| as_json(scope, item, &if ty.is("Option") { ty.content().element() } else { ty.element() }))
            .collect(),
        _ => None,
    }
}

/// What `Default::default()` gives.
fn of_type(scope: &Scope, ty: &Ty) -> Option<Json> {
    as_json(scope, &crate::fallbacks::default_of(scope, ty), ty)
}

/// The default that `impl Default` gives the field, and where.
pub(super) fn in_default_impl(scope: &Scope, id: FieldId) -> Option<(Json, Site)> {
    let code = scope.code;
    let field = code.field(id);
    let function = *code.methods(field.adt, "default".into()).first()?;
    let Value::Record(entries) = scope.eval.result(function, Vec::new()) else { return None };
    // A value that is changed after it is built is not followed.
    let is_changed = code.body(function).kinds().any(|(_, kind)| matches!(kind, Kind::Assign { .. }));
    let value = entries.iter().find(|(name, _)| *name == field.syntax.name && !is_changed)?;
    let site = code.stores(id).iter().find(|site| site.function == function)?;
    Some((as_json(scope, &value.1, &field.ty)?, *site))
}

pub(super) fn named_function(scope: &Scope, adt: AdtId, path: &str) -> Option<FnId> {
    let segments: Vec<Name> = path.split("::").map(Name::from).collect();
    match scope.code.resolve(scope.code.adt(adt).module, &segments, Space::Value)? {
        (Def::Function(function), []) => {
            Some(function).filter(|function| scope.code.alternatives(*function).len() == 1)
        }
        (Def::Adt(owner), [name]) => scope.code.methods(owner, *name).first().copied(),
        _ => None,
    }
}

/// The value that serde gives the field when its key is left out.
pub(super) fn when_absent(scope: &Scope, id: FieldId) -> Option<Json> {
    let code = scope.code;
    let field = code.field(id);
    let (own, container) = (&field.syntax.attributes, &code.adt(field.adt).syntax.attributes);
    if is_custom(own) {
        return None;
    }
    match texts(code, field.adt, own, "default", Side::Read).pop() {
        Some(path) => {
            as_json(scope, &scope.eval.result(named_function(scope, field.adt, &path)?, Vec::new()), &field.ty)
        }
        None if has(own, "default") => of_type(scope, &field.ty),
        None if container.entry("serde", "default").is_none_or(|entry| !entry.args.is_empty()) => None,
        None if container.derives("Default") => of_type(scope, &field.ty),
        None => in_default_impl(scope, id).map(|(value, _)| value),
    }
}
