//! How members are spelt, and when two spellings mean one member.

/// A flag as it is typed, from its key in the registry.
pub fn spelling(key: &str) -> String {
    if key.starts_with('-') { key.to_owned() } else { format!("--{key}") }
}

/// The candidate that `name` is most likely a misspelling of.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |word: &str| word.to_lowercase().replace('_', "-");
    let name = plain(name);
    let allowed = (name.chars().count() / 3).max(1);
    let distance = |candidate: &str| {
        let candidate = plain(candidate);
        if candidate.len().abs_diff(name.len()) > allowed * 4 {
            return usize::MAX;
        }
        strsim::osa_distance(&name, &candidate)
    };
    let scored = candidates.into_iter().map(|candidate| (distance(candidate), candidate));
    scored.filter(|&(distance, _)| distance <= allowed).min_by_key(|&(distance, _)| distance).map(|(_, best)| best)
}

/// Whether `name` is the variable `pattern`, in which `*` stands for any text.
pub fn variable_matches(pattern: &str, name: &str) -> bool {
    let Some((prefix, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, suffix) = rest.rsplit_once('*').unwrap_or(("", rest));
    let Some(inner) = name.strip_prefix(prefix).and_then(|name| name.strip_suffix(suffix)) else { return false };
    middle.split('*').try_fold(inner, |inner, part| inner.split_once(part).map(|(_, after)| after)).is_some()
}

/// Whether the command `words` is `ancestor` or lies below it. `""` is the top level.
pub fn is_within(words: &str, ancestor: &str) -> bool {
    ancestor.is_empty() || words.strip_prefix(ancestor).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
}

/// The command above `words`, and the last word.
pub(crate) fn split_command(words: &str) -> (&str, &str) {
    words.rsplit_once(' ').unwrap_or(("", words))
}

/// The commands above `words`, nearest first, ending with the top level.
pub(crate) fn ancestors(words: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(words), |words| (!words.is_empty()).then(|| split_command(words).0)).skip(1)
}

/// The name of the parameter that a path segment stands for: `{id}`, `{*rest}`, `{id:\d+}`, `:id` or `*rest`.
pub fn path_parameter(segment: &str) -> Option<&str> {
    match segment.strip_prefix('{').and_then(|segment| segment.strip_suffix('}')) {
        Some(inner) => inner.trim_start_matches('*').split(':').next().filter(|name| !name.contains(['{', '}'])),
        None => segment.strip_prefix([':', '*']),
    }
}

/// A route without the names of its parameters, which a caller never sees.
pub(crate) fn route_shape(route: &str) -> String {
    let shape = |segment| match path_parameter(segment) {
        Some(_) if segment.trim_start_matches('{').starts_with('*') => "{*}",
        Some(_) if !(segment.starts_with('{') && segment.contains(':')) => "{}",
        _ => segment,
    };
    route.split('/').map(shape).collect::<Vec<_>>().join("/")
}

/// A positional argument's name without its case and punctuation: `<OUT_DIR>` is `out-dir`.
pub(crate) fn argument_shape(name: &str) -> String {
    name.trim_matches(['<', '>', '[', ']', '.']).to_lowercase().replace('_', "-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_any_text() {
        assert!(variable_matches("APP_*", "APP_HOME"));
        assert!(variable_matches("APP_*_URL_*", "APP_DB_URL_2"));
        assert!(!variable_matches("APP_*_URL", "APP_URL"));
        assert!(!variable_matches("APP", "APP_HOME"));
    }

    #[test]
    fn only_a_near_name_is_suggested() {
        assert_eq!(closest("abuot", ["short", "about"]), Some("about"));
        assert_eq!(closest("never_run", ["never-run"]), Some("never-run"));
        assert_eq!(closest("colour", ["short", "about"]), None);
    }

    #[test]
    fn parameter_names_do_not_tell_routes_apart() {
        assert_eq!(route_shape("GET /books/:id"), route_shape("GET /books/{book}"));
        assert_ne!(route_shape("GET /books/{*rest}"), route_shape("GET /books/{book}"));
    }
}
