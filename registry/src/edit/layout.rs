//! How declarations are laid out as TOML.

use serde_json::{Map, Value};
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table};

use crate::Registry;

/// Tables in which each entry gets a header of its own.
const COLLECTIONS: [&str; 8] = ["flag", "argument", "command", "setting", "env", "route", "fixture", "mcp"];
/// An array that is wider than this gets one line for each item.
const WIDEST_ARRAY: usize = 100;

impl Registry {
    /// The content of an `upheld.toml` that loads as this registry.
    pub(crate) fn to_toml(&self) -> String {
        let mut document = DocumentMut::new();
        for (key, value) in serde_json::to_value(self).unwrap_or_default().as_object().into_iter().flatten() {
            document[key] = match value {
                Value::Object(members) if COLLECTIONS.contains(&key.as_str()) => collection(members, key == "command"),
                Value::Object(fields) => Item::Table(table(fields, false)),
                Value::Array(entries) => {
                    let tables = entries.iter().filter_map(Value::as_object).map(|fields| table(fields, false));
                    Item::ArrayOfTables(ArrayOfTables::from_iter(tables))
                }
                other => field(other).map_or(Item::None, Item::Value),
            };
        }
        document.to_string()
    }
}

fn collection(members: &Map<String, Value>, are_commands: bool) -> Item {
    let mut collection = Table::new();
    collection.set_implicit(true);
    for (key, member) in members {
        collection[key] = member.as_object().map_or(Item::None, |fields| Item::Table(table(fields, are_commands)));
    }
    Item::Table(collection)
}

/// One member or entry. A map in it is written as dotted keys, one line for each.
pub(super) fn table(fields: &Map<String, Value>, is_command: bool) -> Table {
    let mut table = Table::new();
    for (key, value) in fields {
        table[key] = match value {
            Value::Object(members) if is_command => collection(members, false),
            other => entry(key, other),
        };
    }
    table
}

/// One field of a member.
pub(super) fn entry(key: &str, value: &Value) -> Item {
    match value {
        Value::Object(entries) if key != "default" && !entries.is_empty() => dotted(entries, key == "schema"),
        other => field(other).map_or(Item::None, Item::Value),
    }
}

/// With `is_deep`, an entry that is too wide for one line is split up in the same way.
fn dotted(entries: &Map<String, Value>, is_deep: bool) -> Item {
    let mut table = Table::new();
    for (key, value) in entries {
        table[key] = match value {
            Value::Object(inner) if is_deep && value.to_string().len() > WIDEST_ARRAY => dotted(inner, true),
            other => field(other).map_or(Item::None, Item::Value),
        };
    }
    table.set_dotted(true);
    Item::Table(table)
}

/// A value that stands after its own `=`.
pub(super) fn field(value: &Value) -> Option<toml_edit::Value> {
    let mut field = inline(value)?;
    if let Some(array) = field.as_array_mut().filter(|array| array.to_string().len() > WIDEST_ARRAY) {
        array.iter_mut().for_each(|item| item.decor_mut().set_prefix("\n  "));
        array.set_trailing_comma(true);
        array.set_trailing("\n");
    }
    Some(field)
}

/// `None` for what TOML cannot hold: null, and a whole number beyond 63 bits.
fn inline(value: &Value) -> Option<toml_edit::Value> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(switch) => (*switch).into(),
        Value::Number(number) if number.is_f64() => number.as_f64()?.into(),
        Value::Number(number) => number.as_i64()?.into(),
        Value::String(text) => text.into(),
        Value::Array(items) => Array::from_iter(items.iter().filter_map(inline)).into(),
        Value::Object(entries) => {
            InlineTable::from_iter(entries.iter().filter_map(|(key, it)| Some((key, inline(it)?)))).into()
        }
    })
}
