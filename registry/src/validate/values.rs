//! Defaults, choices and probe values agree with each other and with the type.

use serde_json::Value;

use super::Fault;
use crate::names::path_parameter;
use crate::surface::typed;
use crate::{MemberKind, Registry, Setting, ValueType, closest, spelling};

pub(super) fn faults(registry: &Registry) -> Vec<Fault> {
    let mut faults = Vec::new();
    let scopes = registry.scopes();
    for &command in &scopes {
        for (key, flag) in registry.flags_of(command) {
            let choices: Vec<_> = flag.choices.iter().chain(flag.choice_aliases.keys()).cloned().collect();
            if !flag.choices.is_empty() {
                let path = MemberKind::Flag.path(command, key);
                faults.extend(outside_choices(&path, &spelling(key), flag.default.as_deref(), &choices));
            }
        }
        for (key, argument) in registry.arguments_of(command) {
            let path = MemberKind::Argument.path(command, key);
            faults.extend(outside_choices(&path, key, argument.default.as_deref(), &argument.choices));
        }
    }
    for (name, variable) in &registry.env {
        faults.extend(outside_choices(&["env", name], name, variable.default.as_deref(), &variable.choices));
    }
    for (key, setting) in &registry.settings {
        faults.extend(setting_faults(key, setting));
        let unknown = setting.commands.iter().find(|command| !scopes.contains(command.as_str()));
        if let Some(unknown) = unknown.filter(|_| !registry.commands.is_empty()) {
            let suggestion = closest(unknown, scopes.iter().copied())
                .map_or_else(|| "declare the command, or take it out".into(), |near| format!("did you mean `{near}`?"));
            let message = format!("`{key}` names the command `{unknown}`, which is not declared");
            faults.push(Fault::new(&["setting", key, "commands"], message, suggestion));
        }
    }
    for (key, route) in &registry.routes {
        let is_parameter = |name: &str| {
            key.contains(&format!("{{{name}}}")) || key.split('/').any(|part| path_parameter(part) == Some(name))
        };
        for name in route.path.keys().filter(|name| !is_parameter(name)) {
            let suggestion = format!("write `{{{name}}}` in the path, or declare it under `query`");
            faults.push(Fault::new(&["route", key, "path", name], format!("`{key}` has no `{name}`"), suggestion));
        }
    }
    faults
}

fn setting_faults(key: &str, setting: &Setting) -> Vec<Fault> {
    let mut faults = Vec::new();
    if let Some(value_type) = setting.value_type {
        // The choices of an array are those of its items.
        let choices = if value_type == ValueType::Array { &[][..] } else { &setting.choices };
        for (field, values) in
            [("default", setting.default.as_slice()), ("choices", choices), ("try", &setting.try_values)]
        {
            if let Some(value) = values.iter().find(|value| !value_type.admits(value)) {
                let message = format!("`{key}` has the type {}, and its `{field}` holds {value}", value_type.name());
                let suggestion = format!("write a value such as {}, or change `type`", example(value_type, value));
                faults.push(Fault::new(&["setting", key, field], message, suggestion));
            }
        }
    }
    if !setting.choices.is_empty() {
        let choices: Vec<_> = setting.choices.iter().map(typed).chain(setting.choice_aliases.keys().cloned()).collect();
        let default = setting.default.as_ref().filter(|default| !default.is_object()).map(typed);
        faults.extend(outside_choices(&["setting", key], key, default.as_deref(), &choices));
    }
    faults
}

/// The value that was probably meant, else any of the type.
fn example(value_type: ValueType, written: &Value) -> String {
    let unquoted = written.as_str().and_then(|text| serde_json::from_str(text).ok());
    match (value_type, unquoted) {
        (_, Some(meant)) if value_type.admits(&meant) => typed(&meant),
        (ValueType::String | ValueType::Path, _) => Value::from(typed(written)).to_string(),
        (ValueType::Boolean, _) => "true".into(),
        (ValueType::Integer, _) => "80".into(),
        (ValueType::Float, _) => "0.5".into(),
        (ValueType::Array, _) => format!("[{written}]"),
        (ValueType::Table, _) => "{ key = \"value\" }".into(),
    }
}

fn outside_choices(path: &[impl AsRef<str>], name: &str, default: Option<&str>, choices: &[String]) -> Option<Fault> {
    let default = default.filter(|_| !choices.is_empty())?;
    let is_choice = |word: &str| word.is_empty() || choices.iter().any(|choice| choice.eq_ignore_ascii_case(word));
    if is_choice(default) || default.split([',', ' ']).all(is_choice) {
        return None;
    }
    let suggestion = match closest(default, choices.iter().map(String::as_str)) {
        Some(near) => format!("did you mean \"{near}\"?"),
        None => format!("add it to `choices`, or take one of {}", choices.join(", ")),
    };
    let message = format!("the default of `{name}`, \"{default}\", is not one of its choices");
    Some(Fault::new(path, message, suggestion).field("default"))
}
