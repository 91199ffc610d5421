//! Judges a value against a shape. Fields that a shape does not name are free.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use serde_json::Value;

use super::trace::brief;
use crate::Revision;
use crate::verdict::{Step, fail};

pub(crate) enum Shape {
    Any,
    Text,
    Number,
    Integer,
    Flag,
    /// A string or an integer.
    Id,
    Base64,
    MediaType,
    Word(&'static [&'static str]),
    List(&'static Shape),
    /// A name that ends in `?` is optional.
    Object(&'static [(&'static str, Shape)]),
    /// A shape that depends on the value or the revision, or else what was expected instead.
    Chosen(fn(&Value, Revision) -> Result<&'static Shape, &'static str>),
}

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

impl Shape {
    /// `path` names `value` in a failure.
    pub fn judge(&self, value: &Value, path: &str, revision: Revision) -> Step<()> {
        let integer = value.as_f64().is_some_and(|number| number.fract() == 0.0);
        let text = |test: &dyn Fn(&str) -> bool| value.as_str().is_some_and(test);
        let (holds, expected) = match (self, value) {
            (Self::Any, _) => return Ok(()),
            (Self::Text, _) => (value.is_string(), "a string".into()),
            (Self::Number, _) => (value.is_number(), "a number".into()),
            (Self::Integer, _) => (integer, "an integer".into()),
            (Self::Flag, _) => (value.is_boolean(), "true or false".into()),
            (Self::Id, _) => (integer || value.is_string(), "a string or an integer".into()),
            (Self::Base64, _) => (text(&|data| BASE64.decode(data.replace(['\r', '\n'], "")).is_ok()), "base64".into()),
            (Self::MediaType, _) => (text(&|name| name.trim_matches('/').contains('/')), "a MIME type".into()),
            (Self::Word(words), _) => (text(&|word| words.contains(&word)), format!("\"{}\"", words.join("\" or \""))),
            (Self::List(shape), Value::Array(items)) => {
                let mut items = items.iter().enumerate();
                return items.try_for_each(|(index, item)| shape.judge(item, &format!("{path}[{index}]"), revision));
            }
            (Self::List(_), _) => (false, "an array".into()),
            (Self::Object(fields), Value::Object(_)) => return judge_fields(fields, value, path, revision),
            (Self::Object(_), _) => (false, "an object".to_owned()),
            (Self::Chosen(choose), _) => match choose(value, revision) {
                Ok(shape) => return shape.judge(value, path, revision),
                Err(expected) => (false, expected.into()),
            },
        };
        if holds { Ok(()) } else { fail(format!("`{path}` is {expected}"), format!("`{path}` is {}", brief(value))) }
    }
}

fn judge_fields(fields: &[(&str, Shape)], object: &Value, path: &str, revision: Revision) -> Step<()> {
    for (name, shape) in fields {
        let key = name.trim_end_matches('?');
        let path = || if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
        match object.get(key) {
            Some(value) => shape.judge(value, &path(), revision)?,
            None if key == *name => return fail(format!("`{}` is there", path()), format!("`{}` is missing", path())),
            None => {}
        }
    }
    Ok(())
}

/// Whether `key` is a `_meta` key: an optional prefix of dotted labels with a slash, then a name.
pub(crate) fn is_meta_key(key: &str) -> bool {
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
