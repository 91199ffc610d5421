//! Settings: the keys of the structs that configuration is read into.

mod completeness;
mod defaults;
mod environment;
mod formats;
mod keys;
mod lookups;
mod overwrite;
mod roots;
mod schema;
mod tables;
#[cfg(test)]
mod tests;
mod variants;

use rustc_hash::FxHashSet;
use upheld_facts::{Setting, SettingShape};

use super::Scope;
use super::index::AdtId;
pub(super) use completeness::doubt;
pub(super) use environment::name_variables;
pub(super) use formats::{Format, LOADERS, format_at};
pub(super) use lookups::lookups;
pub(super) use roots::is_loaded;
use tables::{Above, Walk};

/// More structs than this that are loaded by themselves are tables of a file, and not files.
const MOST_FILES: usize = 3;

/// The settings, and the types that they are fields of.
pub(super) fn extract(scope: &Scope) -> (Vec<Setting>, FxHashSet<AdtId>) {
    let mut walk = Walk::new(scope);
    let roots = roots::find(scope);
    let mut is_open = false;
    for root in &roots {
        let topic = Some(root.topic(scope)).filter(|topic| roots.len() > MOST_FILES && !topic.is_empty());
        let above = Above { prefix: String::new(), repeated: false, certain: root.certain, topic, lost: None };
        is_open |= walk.table(root.adt, &above);
    }
    is_open |= keys::add(scope, &mut walk.settings);
    keys::excuse_looked_up(scope, &mut walk.settings);
    let top = Setting { shape: SettingShape::OpenTable, ..Setting::new(String::new(), Default::default()) };
    walk.settings.extend(is_open.then_some(top));
    (walk.settings, walk.types)
}
