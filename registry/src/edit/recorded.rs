//! Replaces the scenarios that `upheld record` wrote, and keeps those that a person wrote or edited.

use std::hash::Hasher;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table};

use super::{document, editable, finish, layout};
use crate::load::{interpret, normalized};
use crate::{Error, Fixture, Registry, Scenario};

fn fields(entry: &impl Serialize) -> serde_json::Map<String, Value> {
    let tree = serde_json::to_value(entry).unwrap_or_default();
    let mut fields = tree.as_object().cloned().unwrap_or_default();
    fields.shift_remove("recorded");
    fields
}

fn checksum(entry: &impl Serialize) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(Value::from(fields(entry)).to_string().as_bytes());
    format!("{:08x}", hasher.finish() as u32)
}

fn marked(entry: &impl Serialize) -> Table {
    let mut fields = fields(entry);
    fields.insert("recorded".to_owned(), checksum(entry).into());
    layout::table(&fields, false)
}

/// The registry `text` without the recorded scenarios and fixtures that nobody has edited, commented on or named.
pub fn without_recorded(text: &str) -> Result<(String, Registry), Error> {
    let (registry, mut document) = (interpret(text)?.1, editable(&normalized(text))?);
    let is_named = |name: &String| {
        registry.claims.iter().any(|claim| claim.scenario.as_ref() == Some(name))
            || registry.waivers.iter().any(|waiver| waiver.name == *name)
    };
    let mut used = Vec::new();
    let mut scenarios = registry.scenarios.iter();
    match document.get_mut("scenario").and_then(Item::as_array_of_tables_mut) {
        Some(tables) => tables.retain(|table| {
            let Some(scenario) = scenarios.next() else { return true };
            let stays = scenario.recorded != Some(checksum(scenario)) || is_named(&scenario.name) || has_comment(table);
            used.extend(scenario.fixture.iter().filter(|_| stays));
            stays
        }),
        None => used.extend(scenarios.flat_map(|scenario| &scenario.fixture)),
    }
    for (name, fixture) in registry.fixtures.iter().filter(|(name, _)| !used.contains(name)) {
        let is_bare = document["fixture"][name].as_table().is_some_and(|table| !has_comment(table));
        if is_bare && fixture.recorded == Some(checksum(fixture)) {
            document["fixture"].as_table_like_mut().into_iter().for_each(|all| drop(all.remove(name)));
        }
    }
    let text = finish(text, document.to_string())?;
    let rest = interpret(&text)?.1;
    Ok((text, rest))
}

fn has_comment(table: &Table) -> bool {
    let above = table.decor().prefix().and_then(|prefix| prefix.as_str());
    let mut alone = DocumentMut::new();
    alone["entry"] = Item::Table(table.clone());
    above.is_some_and(|above| above.contains('#')) || document::has_comment(&alone, &["entry".to_owned()])
}

/// The registry `text` with these scenarios and fixtures, marked as recorded.
pub fn add_recorded(
    text: &str,
    scenarios: &[Scenario],
    fixtures: &IndexMap<String, Fixture>,
    also_tested: &[String],
) -> Result<String, Error> {
    let mut document = editable(&normalized(text))?;
    if !(also_tested.is_empty() || document.contains_key("probe")) {
        document::insert(&mut document, &["probe".to_owned()], Table::new());
    }
    let list = (!also_tested.is_empty()).then(|| Value::from(also_tested));
    document::set(&mut document, &["probe".to_owned()], "also-tested", list.as_ref());
    for (name, fixture) in fixtures {
        document::insert(&mut document, &["fixture".to_owned(), name.clone()], marked(fixture));
    }
    scenarios.iter().for_each(|scenario| super::push(&mut document, "scenario", marked(scenario)));
    finish(text, document.to_string())
}
