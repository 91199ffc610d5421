//! The values that serde takes for a setting, as JSON Schema. What cannot be told is left open.

use serde_json::{Map, Value as Json, json};
use upheld_registry::{Setting, ValueType};

use super::defaults;
use crate::Scope;
use crate::cli::summary;
use crate::code::Site;
use crate::index::{AdtId, FieldId, FnId, Head, Ty};
use crate::serde_shape::{
    Side, field_names, fields, has, is_choice_of_tables, is_custom, is_record, is_required, is_skipped, texts,
    variant_names, wrapped,
};
use crate::syntax::ir::{Attributes, Kind, Variant};

/// The most types that are described for one setting, which all stand in its entry.
const MOST_TYPES: usize = 200;
/// Types of other crates that are read from a string.
const TEXTS: &[&str] = &["IpAddr", "Ipv4Addr", "Ipv6Addr", "SocketAddr", "Uuid", "VersionReq"];

/// Adds to `setting` what its type, default and choices leave unsaid about the field `id`.
pub(super) fn describe(scope: &Scope, id: FieldId, setting: &mut Setting) {
    let Some(ty) = read_type(scope, id) else { return };
    setting.nullable = ty.is("Option");
    let ty = if setting.nullable { ty.content() } else { ty };
    let Json::Object(mut schema) = Reader { scope, open: Vec::new(), left: MOST_TYPES }.of(&ty) else { return };
    setting.minimum = schema.shift_remove("minimum").and_then(|least| least.as_i64());
    setting.maximum = schema.shift_remove("maximum").and_then(|most| most.as_i64());
    schema.retain(|keyword, _| match keyword.as_str() {
        "type" => setting.value_type.is_none(),
        "enum" => setting.choices.is_empty(),
        _ => true,
    });
    setting.schema = schema.into_iter().collect();
    if let Some(adt) = ty.adt().filter(|_| !setting.choices.is_empty()) {
        for (number, variant) in scope.code.adt(adt).syntax.variants.iter().enumerate() {
            let (name, about) =
                (variant_names(scope.code, adt, number).swap_remove(0), summary(&variant.attributes.doc));
            if !about.is_empty() && setting.choices.iter().any(|choice| *choice == name) {
                setting.choice_about.insert(name, about);
            }
        }
    }
}

/// Whether serde_with reads the field in another form than its type has.
pub(super) fn is_adapted(attributes: &Attributes) -> bool {
    attributes.entries.iter().any(|entry| entry.group == "serde_as")
}

/// The type that is read for a field. With `deserialize_with`, that is the one which the function reads.
fn read_type(scope: &Scope, id: FieldId) -> Option<Ty> {
    let (code, field) = (scope.code, scope.code.field(id));
    let attributes = &field.syntax.attributes;
    if is_adapted(attributes) {
        return None;
    } else if !is_custom(attributes) {
        return Some(field.ty.clone());
    }
    let text = |key| texts(code, field.adt, attributes, key, Side::Read).pop();
    let path = text("deserialize_with").or_else(|| Some(format!("{}::deserialize", text("with")?)))?;
    let function = defaults::named_function(scope, field.adt, &path)?;
    let body = code.body(function);
    let deserializer = code.function(function).syntax.params.first()?.0.binding()?;
    let [only_use] = body.uses(deserializer).collect::<Vec<_>>()[..] else { return None };
    let call = body.parent(only_use).filter(|call| body.callee(*call) == Some("deserialize"))?;
    // Only a type that is written out counts: `Type::deserialize(…)`, or `let name: Type = …`.
    let is_try = |id: &u32| matches!(body[*id].kind, Kind::Unary(..));
    let statement = std::iter::successors(body.parent(call), |id| body.parent(*id)).find(|id| !is_try(id));
    let bound = statement.and_then(|id| if let Kind::Let(it) = &body[id].kind { it.pat.binding() } else { None });
    let typed = code.typed(function);
    let written = match code.kind(Site { function, expr: call }) {
        Kind::Call(..) if typed.foreign(call).is_some_and(|path| path.parent == "String") => {
            return Some(Ty::of(Head::Foreign("String".into())));
        }
        _ => bound.and_then(|binding| body.uses(binding).next()).unwrap_or(call),
    };
    // What is done with the error is not known: the function may take any value.
    let ty = typed.ty(written);
    Some(if ty.is("Result") { ty.content() } else { ty.clone() }).filter(|_| !swallows_errors(scope, function))
}

fn swallows_errors(scope: &Scope, function: FnId) -> bool {
    let body = scope.code.body(function);
    let is_lenient = |name: &str| name == "ok" || name.starts_with("unwrap_or") || name.starts_with("or");
    let on_result = |id| {
        scope.code.argument(Site { function, expr: id }, 0).is_some_and(|it| {
            scope.code.typed(function).ty(it.expr).is("Result") || body.callee(it.expr) == Some("deserialize")
        })
    };
    body.kinds().any(|(id, kind)| match kind {
        Kind::Method(call) => is_lenient(&call.name) && on_result(id),
        Kind::Match(subject, _) => {
            scope.code.typed(function).ty(*subject).is("Result") || body.callee(*subject) == Some("deserialize")
        }
        _ => false,
    })
}

struct Reader<'a> {
    scope: &'a Scope<'a>,
    /// The types on the way here.
    open: Vec<AdtId>,
    left: usize,
}

impl Reader<'_> {
    fn of(&mut self, ty: &Ty) -> Json {
        let Some(left) = self.left.checked_sub(1) else { return json!({}) };
        self.left = left;
        if let Some(adt) = ty.adt() {
            if self.open.contains(&adt) {
                return json!({});
            }
            self.open.push(adt);
            let schema = self.own_type(adt, ty);
            self.open.pop();
            return schema;
        }
        let name = ty.foreign_name().unwrap_or_default();
        if name == "Option" {
            return or_null(self.of(&ty.content()));
        }
        let scope = self.scope;
        let mut holding = |kind: &str, keyword: &str, inner: Option<&Ty>| match inner.map(|inner| self.of(inner)) {
            Some(inner) if inner != json!({}) => json!({ "type": kind, keyword: inner }),
            _ => json!({ "type": kind }),
        };
        match defaults::value_type(scope, ty) {
            Some(ValueType::Array) => holding("array", "items", ty.args().first()),
            Some(ValueType::Table) => holding("object", "additionalProperties", ty.args().get(1)),
            Some(ValueType::Integer) => integer(name, ty),
            Some(ValueType::Float) => json!({ "type": "number" }),
            Some(ValueType::Boolean) => json!({ "type": "boolean" }),
            Some(_) => json!({ "type": "string" }),
            None if TEXTS.contains(&name) => json!({ "type": "string" }),
            None if name == "Version" && scope.package().dependency("semver").is_some() => json!({ "type": "string" }),
            None => json!({}),
        }
    }

    fn field(&mut self, id: FieldId) -> Json {
        read_type(self.scope, id).map_or(json!({}), |ty| self.of(&ty))
    }

    fn own_type(&mut self, adt: AdtId, ty: &Ty) -> Json {
        let code = self.scope.code;
        let syntax = code.adt(adt).syntax;
        let words = defaults::choices(self.scope, ty).concat();
        let sources = ["from", "try_from"].map(|key| texts(code, adt, &syntax.attributes, key, Side::Read)).concat();
        if !words.is_empty() {
            json!({ "enum": words })
        } else if sources.iter().any(|source| source == "String") {
            json!({ "type": "string" })
        } else if let Some(only) = wrapped(code, adt) {
            self.field(only)
        } else if is_record(code, adt, Side::Read) && !has(&syntax.attributes, "tag") {
            self.record(&fields(code, adt, Side::Read))
        } else if is_choice_of_tables(code, adt) && has(&syntax.attributes, "untagged") {
            let form = |(number, variant): (usize, &Variant)| {
                let ids = Vec::from_iter(code.adt(adt).variants[number].clone());
                match &variant.fields[..] {
                    _ if is_custom(&variant.attributes) => json!({}),
                    [only] if only.name == "0" => self.field(ids[0]),
                    [first, ..] if first.name != "0" => self.record(&ids),
                    _ => json!({}),
                }
            };
            let forms: Vec<_> = syntax.variants.iter().enumerate().map(form).collect();
            if forms.contains(&json!({})) { json!({}) } else { json!({ "anyOf": forms }) }
        } else {
            json!({})
        }
    }

    fn record(&mut self, ids: &[FieldId]) -> Json {
        let code = self.scope.code;
        let (mut properties, mut required, mut is_open) = (Map::new(), Vec::new(), false);
        for &id in ids {
            let attributes = &code.field(id).syntax.attributes;
            if has(attributes, "flatten") {
                is_open = true;
                continue;
            }
            let (names, mut schema) = (field_names(code, id, Side::Read), self.field(id));
            // A type that is not understood may stand for an `Option`.
            let is_needed = is_required(code, id) && attributes.cfg.is_none() && schema != json!({});
            if is_needed && names.len() == 1 && !is_skipped(attributes, Side::Read) {
                required.push(names[0].clone());
            }
            if !attributes.doc.trim().is_empty() {
                schema["description"] = summary(&attributes.doc).into();
            }
            properties.extend(names.into_iter().map(|name| (name, schema.clone())));
        }
        let mut schema = json!({ "type": "object", "properties": properties });
        if !required.is_empty() {
            schema["required"] = required.into();
        }
        if !is_open {
            schema["additionalProperties"] = false.into();
        }
        schema
    }
}

/// TOML cannot hold a null, so an `enum` cannot list one.
fn or_null(mut schema: Json) -> Json {
    match schema.get("type").and_then(Json::as_str) {
        Some(kind) => schema["type"] = json!([kind, "null"]),
        None if schema != json!({}) => schema = json!({ "anyOf": [schema, { "type": "null" }] }),
        None => {}
    }
    schema
}

fn integer(name: &str, ty: &Ty) -> Json {
    let inner = ty.args().first().and_then(Ty::foreign_name).unwrap_or_default();
    let plain = format!("{}{inner}", name.trim_start_matches("NonZero")).to_lowercase();
    let bits = plain.get(1..).and_then(|bits| bits.parse::<u32>().ok()).filter(|bits| (1..64).contains(bits));
    let (least, most) = match plain.starts_with('u') {
        true => (Some(i64::from(name.starts_with("NonZero"))), bits.map(|bits| i64::MAX >> (63 - bits))),
        false => (bits.map(|bits| -1 << (bits - 1)), bits.map(|bits| i64::MAX >> (64 - bits))),
    };
    let mut schema = json!({ "type": "integer" });
    for (keyword, limit) in [("minimum", least), ("maximum", most)] {
        limit.into_iter().for_each(|limit| schema[keyword] = limit.into());
    }
    schema
}
