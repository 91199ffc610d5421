//! What a registry must satisfy beyond its shape.

mod publication;
mod scenarios;
mod spellings;
mod values;
mod waivers;

use serde_json::Value;

use crate::{FORMAT, Registry};

/// What is wrong at one key path.
pub(crate) struct Fault {
    pub(crate) path: Vec<String>,
    pub(crate) message: String,
    pub(crate) suggestion: String,
}

impl Fault {
    pub(crate) fn new(path: &[impl AsRef<str>], message: impl Into<String>, suggestion: impl Into<String>) -> Self {
        let path = path.iter().map(|part| part.as_ref().to_owned()).collect();
        Self { path, message: message.into(), suggestion: suggestion.into() }
    }

    fn field(mut self, name: &str) -> Self {
        self.path.push(name.to_owned());
        self
    }
}

pub(crate) fn member_faults(registry: &Registry) -> Vec<Fault> {
    let mut faults = spellings::faults(registry);
    faults.extend(values::faults(registry));
    faults
}

pub(crate) fn check(registry: &Registry) -> Result<(), Fault> {
    member_faults(registry).into_iter().next().map_or(Ok(()), Err)?;
    waivers::check(&registry.waivers)?;
    scenarios::check(registry)?;
    publication::check(registry)
}

/// `found` without the statements that a registry may not make.
///
/// Source can contradict itself, or be misread. What is written from it must load all the same.
pub(crate) fn loadable(found: &Registry) -> Registry {
    let mut registry = Registry { format: FORMAT, ..found.clone() };
    loop {
        let faults = member_faults(&registry);
        if faults.is_empty() {
            return registry;
        }
        let Ok(mut tree) = serde_json::to_value(&registry) else { return registry };
        let removed = faults.iter().filter(|fault| remove(&mut tree, &fault.path).is_some()).count();
        match serde_json::from_value(tree) {
            Ok(smaller) if removed > 0 => registry = smaller,
            _ => return registry,
        }
    }
}

fn remove(tree: &mut Value, path: &[String]) -> Option<Value> {
    let (last, above) = path.split_last()?;
    above.iter().try_fold(tree, |tree, part| tree.get_mut(part))?.as_object_mut()?.shift_remove(last)
}
