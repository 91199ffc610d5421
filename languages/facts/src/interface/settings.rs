//! Settings: the fields of the classes and structs that configuration is loaded into.

use serde_json::Value;
use upheld_registry::ValueType;

use super::{Declarations, Scope, SettingDraft, options::summary};
use crate::code::{ClassKind, Shape, Slot};
use crate::graph::{Data, Graph, Kind, ObjectId, Search, Site};
use crate::words::{bare, says};
use crate::{Access, Facts, Fate, Setting, SettingShape, Way};

const MOST_SETTINGS: usize = 3000;

/// How a field is spelt in the file.
pub enum Key {
    Named(String),
    /// Its own fields stand in the table around it.
    Inline,
    Skipped,
}

/// Whether a type, function or file is named after configuration, as `loadConfig` and `app_settings.py` are.
pub fn is_named_as_configuration(name: &str) -> bool {
    let name = bare(name);
    ["config", "settings", "cfg"].iter().any(|word| name.contains(word)) || name.ends_with("conf")
}

/// The settings of the class `root`, below `prefix`. `describe` names each field, and may add to its draft.
pub fn settings_of(
    graph: &mut Graph,
    root: ObjectId,
    prefix: &str,
    loaded_at: Site,
    describe: &mut dyn FnMut(&mut Graph, &Slot, &mut SettingDraft) -> Key,
) -> Vec<SettingDraft> {
    let mut found: Vec<SettingDraft> = Vec::new();
    let mut work = vec![(root, prefix.to_owned(), false, vec![root])];
    while let Some((instance, prefix, repeated, path)) = work.pop().filter(|_| found.len() < MOST_SETTINGS) {
        let open =
            |found: &mut Vec<SettingDraft>| match found.iter_mut().find(|it| it.key == prefix.trim_end_matches('.')) {
                Some(table) if table.shape == SettingShape::Table => table.shape = SettingShape::OpenTable,
                Some(table) => {
                    table.shape =
                        if table.shape == SettingShape::Collection { SettingShape::Value } else { table.shape }
                }
                None => {
                    let draft = SettingDraft::new(prefix.trim_end_matches('.').to_owned(), loaded_at, Vec::new());
                    found.push(SettingDraft { shape: SettingShape::OpenTable, repeated, ..draft });
                }
            };
        if graph.is_open(instance) || reads_itself(graph, instance) {
            open(&mut found);
        }
        let mut tables = Vec::new();
        for owner in graph.lineage(instance) {
            let (Some((class, _)), frame) = (graph.class(owner), graph.site(owner).frame) else { continue };
            for slot in &class.slots {
                let source = graph.field(instance, slot.name);
                let mut draft = SettingDraft::new(String::new(), Site { frame, span: slot.span }, vec![source]);
                (draft.loaded_at, draft.repeated, draft.whole) = (loaded_at, repeated, Some(root));
                (draft.doc, draft.identifier) = (slot.doc.clone(), slot.name.to_string());
                let (inner, shape) =
                    slot.values.map_or((None, slot.shape), |it| table_in(graph, graph.var(frame, it), slot.shape));
                draft.declared.value_type = value_type(&slot.type_name, shape);
                let default = slot.default.and_then(|default| graph.text(graph.var(frame, default)));
                draft.declared.default = default.and_then(|text| typed_value(&text, draft.declared.value_type));
                let inner = inner.filter(|inner| !path.contains(inner));
                let below = match (describe(graph, slot, &mut draft), inner) {
                    (Key::Named(key), _) if !key.is_empty() && !key.split('.').any(str::is_empty) => {
                        draft.key = format!("{prefix}{key}");
                        if found.iter().any(|other| other.key == draft.key) {
                            continue;
                        }
                        let below = format!("{}.{}", draft.key, if shape == Shape::Map { "<name>." } else { "" });
                        if inner.is_some() {
                            draft.shape =
                                if shape == Shape::Single { SettingShape::Table } else { SettingShape::Collection };
                        }
                        found.push(draft);
                        below
                    }
                    (Key::Inline, Some(_)) if shape == Shape::Single => prefix.clone(),
                    (Key::Inline, _) => {
                        open(&mut found);
                        continue;
                    }
                    _ => continue,
                };
                tables.extend(
                    inner.map(|inner| {
                        (inner, below, repeated || shape != Shape::Single, [&path[..], &[inner]].concat())
                    }),
                );
            }
        }
        work.extend(tables.into_iter().rev());
    }
    found
}

/// The class whose fields are the keys of a value of this type, and how often the value has them.
fn table_in(graph: &Graph, values: u32, mut shape: Shape) -> (Option<ObjectId>, Shape) {
    let is_container = |object: &&ObjectId| matches!(graph.kind(**object), Kind::List | Kind::Table);
    let inner = graph.values(values).iter().filter(is_container).flat_map(|object| graph.unnamed_values(*object));
    let mut tables: Vec<ObjectId> = Vec::new();
    for &object in graph.values(values).iter().chain(inner).filter(|it| matches!(graph.kind(**it), Kind::Instance(_))) {
        // A type that reads itself has a form of its own, unless it has tags for a plain copy of it.
        let is_tagged =
            || graph.class(object).is_some_and(|(class, _)| class.slots.iter().any(|slot| !slot.tag.is_empty()));
        match graph.class(object).map(|(class, _)| class.kind) {
            _ if reads_itself(graph, object) && !is_tagged() => return (None, shape),
            Some(ClassKind::Named(_, own)) if shape == Shape::Single => shape = own,
            Some(ClassKind::Named(_, Shape::Single)) => {}
            Some(ClassKind::Named(..) | ClassKind::Interface) => return (None, shape),
            _ if graph.is_data(object) => tables.push(object),
            _ => {}
        }
    }
    // One of several classes has keys that depend on the others.
    let only = tables.first().copied().filter(|_| tables.len() == 1);
    (
        only.filter(|it| {
            graph.lineage(*it).iter().filter_map(|own| graph.class(*own)).any(|(class, _)| !class.slots.is_empty())
        }),
        shape,
    )
}

fn reads_itself(graph: &Graph, object: ObjectId) -> bool {
    ["YAML", "JSON", "TOML", "Text"]
        .iter()
        .any(|format| graph.has_member(object, crate::code::name(&format!("Unmarshal{format}"))))
}

fn value_type(written: &str, shape: Shape) -> Option<ValueType> {
    Some(match (shape, written.trim_start_matches('*').trim_end_matches(|it: char| it.is_ascii_digit())) {
        (Shape::List, _) => ValueType::Array,
        (Shape::Map, _) => ValueType::Table,
        (_, "bool" | "boolean") => ValueType::Boolean,
        (_, "int" | "uint") => ValueType::Integer,
        (_, "float" | "number") => ValueType::Float,
        (_, "str" | "string") => ValueType::String,
        _ => return None,
    })
}

/// A default as a value of its setting's type, if it is one.
pub fn typed_value(text: &str, value_type: Option<ValueType>) -> Option<Value> {
    let parsed = serde_json::from_str::<Value>(text).ok();
    match value_type {
        Some(ValueType::String | ValueType::Path) => Some(text.into()),
        Some(ValueType::Boolean) => parsed.filter(Value::is_boolean),
        Some(ValueType::Integer) => parsed.filter(Value::is_i64),
        Some(ValueType::Float) => parsed.filter(Value::is_number),
        None => Some(parsed.filter(|it| it.is_number() || it.is_boolean()).unwrap_or_else(|| text.into())),
        _ => None,
    }
    .filter(|_| !text.is_empty())
}

pub(super) fn extract(scope: &Scope, declared: &Declarations, facts: &mut Facts) {
    let mut numbers: rustc_hash::FxHashMap<&str, usize> = Default::default();
    for draft in declared.settings.iter().filter(|draft| scope.has(draft.loaded_at)) {
        let search = Search { is_object: true, whole: draft.whole, ..Search::default() };
        let fate = match draft
            .effect
            .clone()
            .unwrap_or_else(Fate::never_read)
            .or(|| scope.flow.search(&draft.sources, search))
        {
            Fate::Dropped { .. } if scope.entry.is_library => {
                Fate::Unknown("the library's users may read it".to_owned())
            }
            fate => fate,
        };
        let place = scope.flow.place(draft.site);
        facts.variables.accesses.extend(
            draft.declared.env.iter().map(|name| Access::new(name.clone(), Way::Setting, place.clone(), fate.clone())),
        );
        // Two files may each have the key.
        if let Some(first) = numbers.get(draft.key.as_str()).map(|number| &mut facts.settings[*number]) {
            first.fate = first.fate.clone().or(|| fate);
            first.declared.default = first.declared.default.take().or(draft
                .declared
                .default
                .clone()
                .filter(|_| first.declared.value_type == draft.declared.value_type));
            first.shape = if first.shape == draft.shape { first.shape } else { SettingShape::Value };
            continue;
        }
        let mut own = draft.declared.clone();
        own.about = summary(&draft.doc);
        own.env.take_if(|name| facts.settings.iter().any(|other| other.declared.env.as_ref() == Some(name)));
        numbers.insert(&draft.key, facts.settings.len());
        facts.settings.push(Setting {
            declared: own,
            doc: draft.doc.clone(),
            identifier: draft.identifier.clone(),
            shape: draft.shape,
            repeated: draft.repeated,
            certain: draft.certain,
            fate,
            ..Setting::new(draft.key.clone(), place)
        });
    }
    facts.keys_ignore_case = declared.keys_ignore_case;
    facts.other_keys.clone_from(&declared.other_keys);
    let doubt = declared.settings_doubts.iter().find(|(site, _)| scope.has(*site)).copied();
    let untyped = || {
        let is_about_configuration = |site: Site| {
            is_named_as_configuration(&scope.graph.function_at(site).name)
                || says(
                    &scope.graph.unit(site).file.replace(['_', '/', '.'], " "),
                    &["config", "configuration", "settings"],
                )
        };
        let parses = scope.graph.calls.iter().filter(|call| scope.graph.holds(call.result(), Data::Document));
        let site = parses.map(|call| call.site).find(|site| scope.has(*site) && is_about_configuration(*site))?;
        Some((site, "its configuration is loaded into a plain map, whose keys cannot be listed"))
    };
    let doubt = doubt.or_else(|| untyped().filter(|_| facts.settings.is_empty()));
    facts.settings_doubt = doubt.map(|(site, why)| format!("{why}, at {}", scope.flow.at(site)));
}
