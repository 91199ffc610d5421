//! The settings of a registry that the program reads by their keys, as in `settings.Int("catalog.budget")`.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use upheld_facts::words::says;
use upheld_facts::{Facts, Fate, Lookup, Setting, SettingShape};
use upheld_registry::{Registry, variable_matches};

use crate::Subject;

const WRITES: &[&str] =
    &["set", "put", "insert", "register", "define", "declare", "bind", "add", "store", "remove", "delete"];

/// Adds the declared settings that no struct has, and the keys beside them that are not declared.
pub(crate) fn add_settings(subject: &Subject, declared: &Registry, facts: &mut Facts) {
    let is_free = |key: &str| facts.settings.iter().all(|known| known.key != key);
    let is_declared =
        |key: &str| declared.settings.iter().any(|(own, it)| own == key || it.aliases.iter().any(|alias| alias == key));
    let is_key = |key: &str| !key.contains(char::is_whitespace) && !key.split('.').any(str::is_empty);
    let is_read = |lookup: &&Lookup| !says(&heck::ToTitleCase::to_title_case(lookup.method.as_str()), WRITES);
    let mut by_owner: IndexMap<&str, Vec<&Lookup>> = IndexMap::new();
    facts.lookups.iter().filter(is_read).for_each(|lookup| by_owner.entry(&lookup.owner).or_default().push(lookup));
    // What is given other strings more often than declared keys only happens to get one.
    by_owner.retain(|_, lookups| {
        let keys: FxHashSet<&str> =
            lookups.iter().map(|lookup| lookup.key.as_str()).filter(|key| !key.contains('*')).collect();
        let own = keys.iter().filter(|key| is_declared(key)).count();
        own * 2 >= keys.len() && keys.iter().any(|key| is_declared(key) && is_free(key))
    });
    let reads: Vec<&Lookup> = by_owner.into_values().flatten().filter(|lookup| is_key(&lookup.key)).collect();
    if reads.is_empty() {
        return;
    }
    let mut added: IndexMap<String, Setting> = IndexMap::new();
    for (key, own) in declared.settings.iter().filter(|(key, _)| is_free(key)) {
        let is_meant =
            |it: &str| it == key || own.aliases.iter().any(|alias| alias == it) || key.starts_with(&format!("{it}."));
        let fate = |lookup: &&Lookup| match &lookup.key {
            it if is_meant(it) => Some(lookup.fate.clone()),
            it => variable_matches(it, key).then(|| {
                Fate::Unknown(format!("a key that is built at {}:{} may be it", lookup.place.file, lookup.place.line))
            }),
        };
        let other = facts.lookups.iter().filter(is_read).find(|lookup| lookup.key == *key);
        let other = other.map(|it| {
            Fate::Unknown(format!("its key is given to `{}` at {}:{}", it.method, it.place.file, it.place.line))
        });
        let fate = reads
            .iter()
            .filter_map(fate)
            .reduce(|all, next| all.or(|| next))
            .or(other)
            .unwrap_or_else(Fate::never_read);
        let read_at = reads.iter().find(|lookup| lookup.key == *key).map(|lookup| lookup.place.clone());
        let place = read_at.or_else(|| subject.place(&["setting", key])).unwrap_or_default();
        added.insert(key.clone(), Setting { fate, doc: own.about.clone(), ..Setting::new(key.clone(), place) });
    }
    let is_table = |key: &str| declared.settings.keys().any(|own| own.starts_with(&format!("{key}.")));
    for lookup in reads
        .iter()
        .filter(|it| !it.key.contains('*') && !is_declared(&it.key) && !is_table(&it.key) && is_free(&it.key))
    {
        let setting = Setting { fate: lookup.fate.clone(), ..Setting::new(lookup.key.clone(), lookup.place.clone()) };
        added.entry(lookup.key.clone()).or_insert(setting);
    }
    for setting in added.values().cloned().collect::<Vec<_>>() {
        for table in setting.key.match_indices('.').map(|(at, _)| &setting.key[..at]).filter(|table| is_free(table)) {
            let fate = Fate::Used("it is a table".to_owned());
            added.entry(table.to_owned()).or_insert(Setting {
                shape: SettingShape::Table,
                fate,
                ..Setting::new(table.to_owned(), setting.place.clone())
            });
        }
    }
    let built = reads.iter().find(|lookup| lookup.key.contains('*')).map(|lookup| &lookup.place);
    facts.settings_doubt =
        built.map(|at| format!("a key that cannot be worked out is read at {}:{}", at.file, at.line));
    facts.settings.extend(added.into_values());
}
