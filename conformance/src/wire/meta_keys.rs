//! The grammar of `_meta` keys and extension ids.

use serde_json::Value;

use super::message::{CAPABILITIES_KEY, Message};
use super::trace::clip;
use crate::observations::Observations;
use crate::verdict::require;

/// Judges the keys of a message under the first requirement, and its extension ids under the second.
pub(crate) fn judge(message: &Value, [of_keys, of_extensions]: [&'static str; 2]) -> Observations {
    let body = &message[if message.is_response() { "result" } else { "params" }];
    let lists = ["tools", "prompts", "resources", "resourceTemplates", "content", "contents"];
    let holders = lists.iter().flat_map(|list| body[list].items()).chain([body]);
    let mut observed = Observations::default();
    let expected = "keys such as `com.example/name`, whose name starts and ends with a letter or digit";
    for (key, _) in holders.flat_map(|holder| holder["_meta"].members()) {
        observed.add(of_keys, require(is_meta_key(key), expected, format_args!("the key `{}`", clip(key))));
    }
    for (id, _) in
        [&body["capabilities"], message.meta(CAPABILITIES_KEY)].iter().flat_map(|it| it["extensions"].members())
    {
        let is_valid = is_meta_key(id) && id.contains('/');
        observed.add(of_extensions, require(is_valid, expected, format_args!("the key `{}`", clip(id))));
    }
    observed
}

/// Whether `key` is a `_meta` key: an optional prefix of dotted labels with a slash, then a name.
fn is_meta_key(key: &str) -> bool {
    let made_of = |word: &str, inner: &str| {
        word.ends_with(|last: char| last.is_ascii_alphanumeric())
            && word.chars().all(|character| character.is_ascii_alphanumeric() || inner.contains(character))
    };
    let is_label = |label: &str| label.starts_with(|first: char| first.is_ascii_alphabetic()) && made_of(label, "-");
    let (prefix, name) = key.split_once('/').map_or((None, key), |(prefix, name)| (Some(prefix), name));
    prefix.is_none_or(|prefix| prefix.split('.').all(is_label))
        && (name.is_empty() || (name.starts_with(|first: char| first.is_ascii_alphanumeric()) && made_of(name, "-_.")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn meta_keys_follow_the_grammar() {
        for key in ["progressToken", "com.example/a_b.c", "ui/", "a-1.b/2x"] {
            assert!(is_meta_key(key), "{key}");
        }
        for key in ["_private", "1com/a", "a/b/c", "a..b/c", "/a", "a b", "a-"] {
            assert!(!is_meta_key(key), "{key}");
        }
    }
}
