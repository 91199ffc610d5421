//! Settings that are asked for by key: of the config and figment crates, or in a parsed file.

use upheld_facts::{Fate, Setting, SettingShape};
use upheld_registry::ValueType;

use super::LOADERS;
use crate::Scope;
use crate::code::Site;
use crate::eval::Value;
use crate::flow::{self, Node};

const GETTERS: &[&str] = &[
    "get",
    "get_string",
    "get_str",
    "get_int",
    "get_float",
    "get_bool",
    "get_array",
    "get_table",
    "extract_inner",
    "find_value",
];

/// Adds the keys that are asked for, and those that only get a default. `settings` has those of structs.
/// Gives whether a key is asked for that cannot be worked out.
pub(super) fn add(scope: &Scope, settings: &mut Vec<Setting>) -> bool {
    let code = scope.code;
    let uses_crate = |site: &Site| {
        scope.reach.runs(site)
            && ["config", "figment"]
                .iter()
                .any(|name| code.package(code.function(site.function).krate).dependency(name).is_some())
    };
    let key_of = |call: Site| code.argument(call, 1).map_or(Value::Unknown, |key| scope.eval.value(key));
    let mut is_dynamic = false;
    for call in code.foreign_calls(GETTERS).filter(uses_crate) {
        let getter = code.body(call.function).callee(call.expr).unwrap_or_default();
        let is_store = code.argument(call, 0).is_some_and(|receiver| {
            code.typed(call.function).ty(receiver.expr).any(&|ty| ty.is("Config") || ty.is("Figment"))
        });
        if !is_store && !matches!(getter, "extract_inner" | "find_value") {
            continue;
        }
        let keys = key_of(call);
        is_dynamic |= keys.alternatives().iter().any(|key| key.text().is_none());
        for key in keys.texts() {
            let setting = entry(scope, settings, &key, call);
            setting.fate = setting.fate.clone().or(|| flow::fate(code, scope.everywhere, Node::Value(call)));
            setting.declared.value_type = setting.declared.value_type.or(type_of(getter));
        }
    }
    let has_struct = settings.iter().any(|setting| !setting.identifier.is_empty());
    for call in code.foreign_calls(&["set_default"]).filter(uses_crate) {
        let Some(key) = key_of(call).text().map(str::to_owned) else { continue };
        let is_inside_known = settings
            .iter()
            .any(|known| known.shape != SettingShape::Table && key.starts_with(&format!("{}.", known.key)));
        if is_inside_known {
            continue;
        }
        let is_unseen = is_dynamic
            || (!has_struct && code.foreign_calls(&["try_deserialize", "try_into"]).any(|site| uses_crate(&site)));
        let setting = entry(scope, settings, &key, call);
        setting.declared.default = match code.argument(call, 2).map(|value| scope.eval.value(value)) {
            Some(Value::Scalar(scalar)) => serde_json::from_str(&scalar).ok(),
            other => other.and_then(|value| Some(value.text()?.into())),
        };
        if is_unseen && setting.identifier.is_empty() {
            setting.fate =
                setting.fate.clone().or(|| Fate::Unknown("keys are asked for in a way that cannot be followed".into()));
        }
    }
    is_dynamic
}

/// A key may be read from the untyped form of the file, as a minimum version is before all else.
pub(super) fn excuse_looked_up(scope: &Scope, settings: &mut [Setting]) {
    let code = scope.code;
    let parses = |call: &Site| {
        code.typed(call.function)
            .foreign_calls
            .iter()
            .any(|(name, _)| LOADERS.contains(&name.as_str()) || *name == "parse")
    };
    let is_untyped = |call: &Site| {
        let ty = code.argument(*call, 0).map(|receiver| code.typed(call.function).ty(receiver.expr));
        ty.is_some_and(|ty| ty.any(&|ty| ty.is("Value") || ty.is("Table")))
    };
    for setting in settings.iter_mut().filter(|setting| setting.fate.is_dropped() && !setting.identifier.is_empty()) {
        let last = setting.key.rsplit('.').next();
        let asks = |call: &Site| {
            code.argument(*call, 1).is_some_and(|key| code.body(key.function).text(key.expr) == last)
                && scope.everywhere.runs(call)
                && (parses(call) || !setting.topics.is_empty() && is_untyped(call))
        };
        if let Some(call) = code.foreign_calls(&["get", "get_mut", "remove", "contains_key"]).find(asks) {
            setting.fate = Fate::Unknown(format!("its key is looked up at {}", flow::short(&code.place_of(call))));
        }
    }
}

fn type_of(getter: &str) -> Option<ValueType> {
    Some(match getter.strip_prefix("get_")? {
        "int" => ValueType::Integer,
        "float" => ValueType::Float,
        "bool" => ValueType::Boolean,
        "array" => ValueType::Array,
        "table" => ValueType::Table,
        _ => ValueType::String,
    })
}

fn entry<'s>(scope: &Scope, settings: &'s mut Vec<Setting>, key: &str, call: Site) -> &'s mut Setting {
    let at = settings.iter().position(|setting| setting.key == key).unwrap_or_else(|| {
        settings.push(Setting::new(key.to_owned(), scope.code.place_of(scope.code.argument(call, 1).unwrap_or(call))));
        settings.len() - 1
    });
    &mut settings[at]
}
