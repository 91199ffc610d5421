//! Writes settings into a configuration file.

use anyhow::Result;
use serde_json::{Map, Value};
use upheld_registry::ConfigFormat;

/// `text` with each dotted key set, or taken out where it has no value.
pub(super) fn edit(format: ConfigFormat, text: &str, settings: &[(String, Option<Value>)]) -> Result<String> {
    let mut document = parse(format, text)?;
    for (key, value) in settings {
        set(&mut document, key, value.as_ref());
    }
    Ok(match format {
        ConfigFormat::Json => serde_json::to_string_pretty(&document)? + "\n",
        ConfigFormat::Yaml => serde_saphyr::to_string(&document)?,
        ConfigFormat::Toml => toml::to_string(&document)?,
    })
}

fn parse(format: ConfigFormat, text: &str) -> Result<Map<String, Value>> {
    let text = text.trim_start_matches('\u{feff}');
    Ok(match format {
        _ if text.trim().is_empty() => Map::new(),
        ConfigFormat::Json => serde_json::from_str(text)?,
        ConfigFormat::Yaml => serde_saphyr::from_str::<Option<_>>(text)?.unwrap_or_default(),
        ConfigFormat::Toml => toml::from_str(text)?,
    })
}

pub(super) fn get(format: ConfigFormat, text: &str, key: &str) -> Option<Value> {
    key.split('.').try_fold(&Value::Object(parse(format, text).ok()?), |value, part| value.get(part)).cloned()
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
        assert_eq!(edit(ConfigFormat::Toml, "b = 1", &width).unwrap(), "b = 1\n\n[output]\nwidth = 20\n");
        assert_eq!(edit(ConfigFormat::Yaml, "b: 1", &width).unwrap(), "b: 1\noutput:\n  width: 20\n");
        assert_eq!(
            get(ConfigFormat::Json, &edit(ConfigFormat::Json, "", &width).unwrap(), "output.width"),
            Some(20.into())
        );
    }
}
