//! A waiver is one rule, one member and a reason.

use std::collections::HashSet;

use super::Fault;
use crate::Waiver;

pub(super) fn check(waivers: &[Waiver]) -> Result<(), Fault> {
    let mut seen = HashSet::new();
    for (index, waiver) in waivers.iter().enumerate() {
        let fault = |message: String, suggestion| Fault::new(&["waiver", &index.to_string()], message, suggestion);
        let Waiver { rule, name, command, file, .. } = waiver;
        if waiver.reason.trim().is_empty() {
            let message = format!("the waiver of `{name}` has no reason");
            return Err(fault(message, "say in `reason` why the finding is acceptable").field("reason"));
        }
        let vague = [
            ("rule", Some(rule).filter(|rule| rule.trim().is_empty() || rule.contains(['*', '?', ',']))),
            ("name", Some(name).filter(|name| name.trim().is_empty() || is_wildcard(rule, name))),
            ("command", command.as_ref().filter(|command| command.contains('*'))),
            ("file", file.as_ref().filter(|file| file.contains('*'))),
        ];
        if let Some((field, text)) = vague.into_iter().find_map(|(field, text)| Some((field, text?))) {
            let what = if text.trim().is_empty() { "empty".to_owned() } else { format!("a wildcard, `{text}`") };
            let message = format!("a waiver names one rule and one member, and this `{field}` is {what}");
            return Err(fault(message, "write one waiver for each finding, with the name that it reports").field(field));
        }
        if !seen.insert((rule, name, command, file)) {
            return Err(fault(format!("`{name}` is waived twice for `{rule}`"), "remove one of the two"));
        }
    }
    Ok(())
}

/// A star can be part of a member's own name, and then matches that member alone.
fn is_wildcard(rule: &str, name: &str) -> bool {
    if !name.contains('*') {
        return false;
    }
    let names_only_others = ["flag-", "fn-", "field-"].iter().any(|prefix| rule.starts_with(prefix));
    let is_route = name.split_once(" /").is_some_and(|(method, _)| !method.contains('*'));
    let is_word = name.chars().all(|character| character.is_alphanumeric() || "_*.".contains(character));
    let is_variable = is_word && name.contains(char::is_alphanumeric) && !rule.starts_with("setting-");
    names_only_others || !(is_route || is_variable)
}
