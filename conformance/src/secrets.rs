//! Keeps header values out of everything that is printed or written.

use crate::Options;

const HIDDEN: &str = "[hidden]";
/// Evidence is cut to length, so a secret's start is hidden too once it is this long.
const TELLING_PREFIX: usize = 8;
/// Hiding every `1` or `on` would garble a report and protect nothing.
const SHORTEST: usize = 3;

pub(crate) struct Secrets(Vec<String>);

impl Secrets {
    pub fn of(options: &Options) -> Self {
        let password = options.url.as_deref().and_then(|url| {
            let authority = url.split_once("://")?.1.split('/').next()?;
            Some(authority.rsplit_once('@')?.0.split_once(':')?.1)
        });
        Self::new(options.headers.iter().map(|(_, value)| credential(value).1).chain(password))
    }

    fn new<'a>(values: impl Iterator<Item = &'a str>) -> Self {
        let escaped = |value: &str| serde_json::Value::from(value).to_string().trim_matches('"').to_owned();
        let mut values: Vec<String> =
            values.filter(|value| value.len() >= SHORTEST).flat_map(|value| [escaped(value), value.into()]).collect();
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        Self(values)
    }

    pub fn hide(&self, text: &str) -> String {
        let mut shown = String::with_capacity(text.len());
        let mut rest = text;
        while let Some(next) = rest.chars().next() {
            match self.0.iter().filter_map(|secret| telling_start(rest, secret)).max() {
                Some(length) => {
                    shown += HIDDEN;
                    rest = &rest[length..];
                }
                None => {
                    shown.push(next);
                    rest = &rest[next.len_utf8()..];
                }
            }
        }
        shown
    }
}

/// Splits a header value into its scheme with the space, if it has one, and the rest.
pub(crate) fn credential(value: &str) -> (&str, &str) {
    match value.split_once(' ') {
        Some((scheme, _)) if ["bearer", "basic", "token"].contains(&scheme.to_ascii_lowercase().as_str()) => {
            let (scheme, rest) = value.split_at(scheme.len() + 1);
            (scheme, rest.trim_start())
        }
        _ => ("", value),
    }
}

fn telling_start(text: &str, secret: &str) -> Option<usize> {
    let common: usize = text.chars().zip(secret.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
    (common >= secret.len().min(TELLING_PREFIX)).then_some(common)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_hidden_whole_cut_short_and_escaped() {
        let secrets = Secrets::new(["sk-0123456789abcdef", "a\"b", "1"].into_iter());
        assert_eq!(secrets.hide("got sk-0123456789abcdef."), "got [hidden].");
        assert_eq!(secrets.hide("got sk-0123456…"), "got [hidden]…");
        assert_eq!(secrets.hide(r#"{"id":1,"key":"a\"b"}"#), r#"{"id":1,"key":"[hidden]"}"#);
    }

    #[test]
    fn the_scheme_is_no_part_of_the_secret() {
        assert_eq!(credential("Bearer  abc"), ("Bearer ", "abc"));
        assert_eq!(credential("two words"), ("", "two words"));
    }
}
