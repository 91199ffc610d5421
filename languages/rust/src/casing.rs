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

/// As serde renames: it starts a word at every capital, and keeps a field's underscores in plain lower or upper case.
pub(crate) fn serde_recase(name: &str, style: &str) -> String {
    let spaced: String =
        name.chars().flat_map(|letter| letter.is_uppercase().then_some('_').into_iter().chain([letter])).collect();
    match style {
        "lowercase" => name.to_lowercase(),
        "UPPERCASE" => name.to_uppercase(),
        "" => name.to_owned(),
        _ => recase(&spaced, style),
    }
}
