//! A registry with the fields that it leaves out, so that a short one hides no change and a longer one invents none.

use indexmap::IndexMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::names::argument_shape;
use crate::{Argument, Flag, Registry, spelling};

/// These say which members there are, and where. Only the registry does that.
const LAYOUT: [&str; 3] = ["flag", "argument", "global"];

/// Each member of `declared` takes what it does not state from the first of `sources` that has the member.
pub fn completed(declared: &Registry, sources: &[&Registry]) -> Registry {
    let mut whole = declared.spelt_out();
    if let Some(source) = sources.first() {
        whole.program.name.clone_from(&source.program.name);
        whole.program.add_help(&source.program.as_command());
    }
    complete_command("", &mut whole.flags, &mut whole.arguments, sources);
    for (words, command) in &mut whole.commands {
        fill(command, sources.iter().find_map(|source| source.commands.get(words)));
        complete_command(words, &mut command.flags, &mut command.arguments, sources);
    }
    for (key, setting) in &mut whole.settings {
        fill(setting, sources.iter().find_map(|source| source.settings.get(key)));
    }
    whole
}

fn complete_command(
    words: &str,
    flags: &mut IndexMap<String, Flag>,
    arguments: &mut IndexMap<String, Argument>,
    sources: &[&Registry],
) {
    let taken: Vec<_> = sources.iter().map(|source| source.flags_taken(words)).collect();
    for (key, flag) in flags {
        let found = taken.iter().find_map(|flags| flags.get(&spelling(key)).copied());
        fill(flag, found);
        flag.is_validated = found.is_some_and(|it| it.is_validated);
        (flag.excludes, flag.excludes_more) =
            found.map(|it| (it.excludes.clone(), it.excludes_more)).unwrap_or_default();
        flag.also_requires = found.map(|it| [&it.requires[..], &it.also_requires].concat()).unwrap_or_default();
        flag.also_requires.retain(|name| !flag.requires.contains(name));
    }
    for (key, argument) in arguments {
        let mut all = sources.iter().flat_map(|source| source.arguments_of(words));
        let found = all.find(|(other, _)| argument_shape(other) == argument_shape(key)).map(|(_, it)| it);
        fill(argument, found);
        argument.is_validated = found.is_some_and(|it| it.is_validated);
    }
}

fn fill<T: Serialize + DeserializeOwned>(member: &mut T, found: Option<&T>) {
    let (Ok(Value::Object(mut ours)), Ok(Value::Object(theirs))) =
        (serde_json::to_value(&*member), serde_json::to_value(found))
    else {
        return;
    };
    for (field, value) in theirs.into_iter().filter(|(field, _)| !LAYOUT.contains(&field.as_str())) {
        ours.entry(field).or_insert(value);
    }
    if let Ok(filled) = serde_json::from_value(Value::Object(ours)) {
        *member = filled;
    }
}
