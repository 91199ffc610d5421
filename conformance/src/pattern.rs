//! Tells whether two observations are the same failure, although ids, ports, counts and times differ between runs.

use std::collections::BTreeSet;

/// The observation with `*` for each part that may vary.
pub(crate) fn of(observed: &str) -> String {
    let scratch = std::env::temp_dir().join("upheld").to_string_lossy().into_owned();
    let (mut pattern, mut previous) = (String::new(), "");
    for word in observed.split_inclusive(' ') {
        // A status and an error code are the failure itself.
        if ["HTTP ", "error "].contains(&previous) {
            pattern += word;
        } else if word.contains(&scratch) {
            pattern += if word.ends_with(' ') { "* " } else { "*" };
        } else {
            for piece in word.split_inclusive(|character| !is_in_token(character)) {
                let token = piece.trim_end_matches(|character| !is_in_token(character));
                // A bare 0 says that there was none at all. In an index or a fraction it is a number like any other.
                let is_kept = word == "0 " || !varies(token);
                pattern.extend([if is_kept { token } else { "*" }, &piece[token.len()..]]);
            }
        }
        previous = word;
    }
    pattern
}

fn is_in_token(character: char) -> bool {
    character.is_alphanumeric() || "-_".contains(character)
}

/// A name such as `tool2` is no id.
fn varies(token: &str) -> bool {
    let digits = token.chars().filter(char::is_ascii_digit).count();
    let is_numbered_name = digits == 1 && token.starts_with(char::is_alphabetic) && !token.contains('-');
    digits > 0 && !is_numbered_name
}

/// Whether `observed` is `pattern`, with any text in the place of each `*`.
pub(crate) fn covers(pattern: &str, observed: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == observed };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = observed.strip_prefix(start).and_then(|inner| inner.strip_suffix(end));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |left, part| Some(left.split_once(part)?.1))).is_some()
}

/// Whether two observations agree on what the subject did, whatever upheld's own words around that are.
pub(crate) fn has_same_facts(recorded: &str, observed: &str) -> bool {
    let mut names = recorded.split('`').skip(1).step_by(2);
    codes(recorded) == codes(observed) && names.all(|name| covers(&format!("*`{}`*", of(name)), observed))
}

/// The statuses and error codes, and each 0, which says that there was none at all.
fn codes(text: &str) -> BTreeSet<i64> {
    let words: Vec<&str> = [""].into_iter().chain(text.split(' ')).collect();
    let counted = words.windows(2).filter(|pair| ["HTTP", "error"].contains(&pair[0]) || pair[1] == "0");
    counted.filter_map(|pair| pair[1].trim_end_matches(|character| !is_in_token(character)).parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_varies_between_runs_is_the_same_failure() {
        for (one, other) in [
            ("2 DELETEs for upheld-session-1", "3 DELETEs for upheld-session-2"),
            ("the id `0b1e-77aa` is used again", "the id `c9f3-abcd` is used again"),
            ("it is still running after 10 s", "it is still running after 4 s"),
            ("`result.tools[0].name` is missing", "`result.tools[12].name` is missing"),
            ("+66.4 MiB at the end", "+0.9 MiB at the end"),
        ] {
            assert!(covers(&of(one), other) && covers(&of(other), one), "{} / {}", of(one), of(other));
        }
    }

    #[test]
    fn another_status_code_name_or_none_at_all_is_another_failure() {
        for (one, other) in [
            ("it got HTTP 400", "it got HTTP 500"),
            ("it got error -32603 (no)", "it got error -32000 (no)"),
            ("a tool is named `tool1`", "a tool is named `tool2`"),
            ("0 DELETEs for upheld-session-1", "2 DELETEs for upheld-session-1"),
            ("`result.serverInfo.version` is missing", "`result.serverInfo.name` is missing"),
        ] {
            assert!(!covers(&of(one), other) && !has_same_facts(one, other), "{}", of(one));
        }
    }

    #[test]
    fn other_words_for_one_failure_have_the_same_facts() {
        for (one, other) in [
            ("a POST with a foreign Origin got HTTP 200", "a POST with another site's `Origin` got HTTP 200."),
            ("the id `0b1e-77aa` is used again", "the server reuses the id `c9f3-abcd`"),
            ("it still runs after 10 s", "the server is still running after 4 s"),
        ] {
            assert!(has_same_facts(one, other), "{one}");
        }
    }
}
