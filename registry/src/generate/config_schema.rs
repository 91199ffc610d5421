//! A JSON Schema of the program's configuration file.

use serde_json::{Value, json};

use super::{NOTICE, public};
use crate::{ConfigFormat, Registry, Setting, ValueType};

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
    for key in &program.open_tables {
        let table = key.split('.').filter(|part| !part.is_empty()).fold(&mut root, slot);
        if !table.is_object() {
            *table = json!({});
        } else if table.get("additionalProperties") == Some(&Value::Bool(false)) {
            table["additionalProperties"] = true.into();
        }
    }
    // TOML has no null.
    if program.format_of_config() != Some(ConfigFormat::Toml) {
        for (key, setting) in &surface.settings {
            [key].into_iter().chain(&setting.aliases).for_each(|key| allow_nulls(&mut root, key, setting.nullable));
        }
    }
    root
}

/// The schema of `key` in a table. `*` stands for every key that has no schema of its own.
fn slot<'a>(schema: &'a mut Value, key: &str) -> &'a mut Value {
    if !schema.is_object() {
        *schema = json!({});
    }
    let table = if schema["type"] == "array" { &mut schema["items"] } else { schema };
    // A setting's own `schema` may have put anything here.
    if !table.is_object() {
        *table = json!({});
    }
    if table.get("properties").is_some_and(|properties| !properties.is_object()) {
        table["properties"] = json!({});
    }
    table["type"] = "object".into();
    if table["additionalProperties"].is_null() {
        table["additionalProperties"] = false.into();
    }
    if key == "*" { &mut table["additionalProperties"] } else { &mut table["properties"][key] }
}

/// A table on the way to `key` may be null, as one is in YAML that has no key left in it.
fn allow_nulls(table: &mut Value, key: &str, is_nullable: bool) {
    let (first, rest) = key.split_once('.').map_or((key, None), |(first, rest)| (first, Some(rest)));
    let holder = if table.get("items").is_some() { "/items" } else { "" };
    let Some(table) = table.pointer_mut(holder) else { return };
    let inner = match first {
        "*" => table.get_mut("additionalProperties"),
        name => table.get_mut("properties").and_then(|properties| properties.get_mut(name)),
    };
    let Some(inner) = inner else { return };
    if is_nullable && rest.is_none() || rest.is_some() && inner["type"] == "object" {
        allow_null(inner);
    }
    rest.into_iter().for_each(|rest| allow_nulls(inner, rest, is_nullable));
}

fn allow_null(schema: &mut Value) {
    for (keyword, entry) in [("type", json!("null")), ("enum", Value::Null), ("anyOf", json!({ "type": "null" }))] {
        match schema.get_mut(keyword) {
            Some(Value::Array(list)) if !list.contains(&entry) => list.push(entry),
            Some(one) if one.is_string() && *one != entry => *one = json!([one.take(), entry]),
            _ => {}
        }
    }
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
    let about = public::longest(&setting.about, &setting.long_about);
    let meanings = setting.choice_about.iter().map(|(choice, about)| format!("\n- `{choice}`: {about}"));
    let description = format!("{about}\n{}", meanings.collect::<String>());
    if !setting.hidden && !description.trim().is_empty() {
        schema["description"] = description.trim().into();
    }
    for (keyword, limit) in [("minimum", setting.minimum), ("maximum", setting.maximum)] {
        limit.into_iter().for_each(|limit| schema[keyword] = limit.into());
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
    for (keyword, value) in &setting.schema {
        match (schema[keyword].as_object_mut(), value.as_object()) {
            (Some(known), Some(more)) => known.extend(more.clone()),
            _ => schema[keyword] = value.clone(),
        }
    }
    if setting.deprecated.is_some() {
        schema["deprecated"] = true.into();
    }
    schema
}
