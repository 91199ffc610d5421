//! A JSON Schema of the program's configuration file.

use serde_json::{Value, json};

use super::NOTICE;
use crate::{Registry, Setting, ValueType};

/// Hidden settings are in it, without their help: a file that uses one is valid.
pub(super) fn render(surface: &Registry) -> Value {
    let program = &surface.program;
    let mut root = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$comment": NOTICE,
        "title": program.config_file.clone().unwrap_or_else(|| format!("{} configuration", program.name)),
        "type": "object",
        "properties": { "$schema": { "type": "string" } },
        "additionalProperties": false,
    });
    // A table is described before the keys in it, which need to know whether it is an array.
    let spellings =
        surface.settings.iter().flat_map(|(key, it)| [key].into_iter().chain(&it.aliases).map(move |key| (key, it)));
    let mut settings: Vec<_> = spellings.collect();
    settings.sort_by_key(|(key, _)| key.matches('.').count());
    for (key, setting) in settings {
        *key.split('.').fold(&mut root, slot) = described(setting);
    }
    root
}

/// The schema of `key` in a table. `*` stands for every key that has no schema of its own.
fn slot<'a>(schema: &'a mut Value, key: &str) -> &'a mut Value {
    if !schema.is_object() {
        *schema = json!({});
    }
    let table = if schema["type"] == "array" { &mut schema["items"] } else { schema };
    table["type"] = "object".into();
    if table["additionalProperties"].is_null() {
        table["additionalProperties"] = false.into();
    }
    if key == "*" { &mut table["additionalProperties"] } else { &mut table["properties"][key] }
}

pub(super) fn of_type(value_type: Option<ValueType>) -> Value {
    match value_type {
        None => json!({}),
        Some(ValueType::Float) => json!({ "type": "number" }),
        Some(ValueType::Path) => json!({ "type": "string" }),
        Some(ValueType::Table) => json!({ "type": "object" }),
        Some(other) => json!({ "type": other.name() }),
    }
}

fn described(setting: &Setting) -> Value {
    let mut schema = of_type(setting.value_type);
    if !setting.hidden && !setting.about.is_empty() {
        schema["description"] = setting.about.as_str().into();
    }
    if let Some(default) = &setting.default {
        schema["default"] = default.clone();
    }
    if !setting.choices.is_empty() {
        let aliases = setting.choice_aliases.keys().map(|alias| Value::from(alias.as_str()));
        let choices: indexmap::IndexSet<_> = setting.choices.iter().cloned().chain(aliases).collect();
        let holder = if setting.value_type == Some(ValueType::Array) { &mut schema["items"] } else { &mut schema };
        holder["enum"] = choices.into_iter().collect();
    }
    if setting.deprecated.is_some() {
        schema["deprecated"] = true.into();
    }
    schema
}
