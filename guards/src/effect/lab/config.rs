//! Writes settings into a configuration file, in the format that its name tells.

use anyhow::Result;
use serde_json::{Map, Value};

/// `text` with each dotted key set, or taken out where it has no value.
pub(super) fn edit(name: &str, text: &str, settings: &[(String, Option<Value>)]) -> Result<String> {
    let format = name.rsplit('.').next().unwrap_or_default();
    let mut document = parse(name, text)?;
    for (key, value) in settings {
        set(&mut document, key, value.as_ref());
    }
    Ok(match format {
        "json" => serde_json::to_string_pretty(&document)? + "\n",
        "yaml" | "yml" => serde_saphyr::to_string(&document)?,
        _ => toml::to_string(&document)?,
    })
}

fn parse(name: &str, text: &str) -> Result<Map<String, Value>> {
    Ok(match name.rsplit('.').next() {
        _ if text.trim().is_empty() => Map::new(),
        Some("json") => serde_json::from_str(text)?,
        Some("yaml" | "yml") => serde_saphyr::from_str::<Option<_>>(text)?.unwrap_or_default(),
        _ => toml::from_str(text)?,
    })
}

pub(super) fn get(name: &str, text: &str, key: &str) -> Option<Value> {
    key.split('.').try_fold(&Value::Object(parse(name, text).ok()?), |value, part| value.get(part)).cloned()
}

fn set(table: &mut Map<String, Value>, key: &str, value: Option<&Value>) {
    match (key.split_once('.'), value) {
        (None, Some(value)) => drop(table.insert(key.to_owned(), value.clone())),
        (None, None) => drop(table.shift_remove(key)),
        (Some((first, rest)), _) => {
            if value.is_some() && !table.get(first).is_some_and(Value::is_object) {
                table.insert(first.to_owned(), Map::new().into());
            }
            if let Some(Value::Object(inner)) = table.get_mut(first) {
                set(inner, rest, value);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_set_beside_the_others_in_each_format() {
        let width = [("output.width".to_owned(), Some(20.into()))];
        assert_eq!(edit("a.toml", "b = 1", &width).unwrap(), "b = 1\n\n[output]\nwidth = 20\n");
        assert_eq!(edit("a.yml", "b: 1", &width).unwrap(), "b: 1\noutput:\n  width: 20\n");
        assert_eq!(get("a.json", &edit("a.json", "", &width).unwrap(), "output.width"), Some(20.into()));
    }
}
