//! The `rename_all` styles of clap and serde.

use heck::{ToKebabCase, ToLowerCamelCase, ToShoutyKebabCase, ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};

/// As clap renames. It accepts a style in any spelling, with or without "case".
pub(crate) fn recase(name: &str, style: &str) -> String {
    match upheld_facts::words::bare(style).trim_end_matches("case") {
        "kebab" => name.to_kebab_case(),
        "snake" => name.to_snake_case(),
        "screamingsnake" => name.to_shouty_snake_case(),
        "screamingkebab" => name.to_shouty_kebab_case(),
        "camel" => name.to_lower_camel_case(),
        "pascal" => name.to_upper_camel_case(),
        "lower" => name.to_snake_case().replace('_', ""),
        "upper" => name.to_shouty_snake_case().replace('_', ""),
        _ => name.to_owned(),
    }
}

/// As serde renames a field, which it takes to be in snake case.
pub(crate) fn serde_field(name: &str, style: &str) -> String {
    let capitalized = |word: &str| with_first(word, char::to_ascii_uppercase);
    match style {
        "UPPERCASE" | "SCREAMING_SNAKE_CASE" => name.to_ascii_uppercase(),
        "PascalCase" => name.split('_').map(capitalized).collect(),
        "camelCase" => with_first(&serde_field(name, "PascalCase"), char::to_ascii_lowercase),
        "kebab-case" => name.replace('_', "-"),
        "SCREAMING-KEBAB-CASE" => name.to_ascii_uppercase().replace('_', "-"),
        _ => name.to_owned(),
    }
}

/// As serde renames a variant: it starts a word at every capital.
pub(crate) fn serde_variant(name: &str, style: &str) -> String {
    let spaced =
        |(at, letter): (usize, char)| (at > 0 && letter.is_uppercase()).then_some('_').into_iter().chain([letter]);
    match style {
        "" | "PascalCase" => name.to_owned(),
        "lowercase" => name.to_ascii_lowercase(),
        "UPPERCASE" => name.to_ascii_uppercase(),
        "camelCase" => with_first(name, char::to_ascii_lowercase),
        _ => serde_field(&name.char_indices().flat_map(spaced).collect::<String>().to_ascii_lowercase(), style),
    }
}

fn with_first(word: &str, change: fn(&char) -> char) -> String {
    word.chars().take(1).map(|first| change(&first)).chain(word.chars().skip(1)).collect()
}
