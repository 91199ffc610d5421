//! Names as they stand in running text.

/// The words of `text` that look like `SOME_VARIABLE`, with their offsets.
pub fn variables_in(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let searched = if text.contains('_') { text } else { "" };
    // After two underscores may come the key of a map, as the user spells it.
    words_in(searched).filter(|(_, word)| {
        word.contains('_') && (is_shouted(word) || word.rsplit_once("__").is_some_and(|(start, _)| is_shouted(start)))
    })
}

/// The runs of letters, digits and underscores in `text`, with their offsets.
pub fn words_in(text: &str) -> impl Iterator<Item = (usize, &str)> {
    // By bytes, as no character has to be decoded to tell that it is not ASCII.
    let words = text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
    words.filter(|word| !word.is_empty()).map(move |word| {
        let at = word.as_ptr() as usize - text.as_ptr() as usize;
        (at, &text[at..at + word.len()])
    })
}

/// Whether `word` is written as variables are.
pub fn is_shouted(word: &str) -> bool {
    word.len() > 1
        && word.trim_start_matches('_').starts_with(|c: char| c.is_ascii_uppercase())
        && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}

/// The long flags in `text`, with their offsets.
pub fn long_flags_in(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_part = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    text.match_indices("--").filter_map(move |(at, _)| {
        let starts_word = !text[..at].ends_with(|c: char| c.is_alphanumeric() || "-_!<$".contains(c));
        let rest = &text[at + 2..];
        // A version, as in `--http1.1`, is part of the name.
        let is_in_number = |at: usize| {
            rest[..at].ends_with(|c: char| c.is_ascii_digit())
                && rest[at..].strip_prefix('.').is_some_and(|after| after.starts_with(|c: char| c.is_ascii_digit()))
        };
        let end = rest.char_indices().find(|(at, c)| !is_part(*c) && !is_in_number(*at));
        let name = &rest[..end.map_or(rest.len(), |(at, _)| at)];
        // `--colo[u]r` and `--no-{a,b}` stand for several.
        let goes_on = rest[name.len()..]
            .strip_prefix(['[', '{', '('])
            .is_some_and(|after| after.starts_with(|c: char| c.is_ascii_lowercase() || c == '-'));
        (starts_word && !goes_on && !name.contains("--") && name.starts_with(|c: char| c.is_ascii_alphabetic()))
            .then(|| (at, &text[at..at + 2 + name.len()]))
    })
}

/// The first of `phrases`, which are in lower case, that `text` has as whole words. A plural counts.
pub fn phrase_in<'p>(text: &str, phrases: &[&'p str]) -> Option<&'p str> {
    let mut text = text.to_lowercase();
    if text.contains("  ") || text.contains(|c: char| c != ' ' && c.is_whitespace()) {
        text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    }
    let is_whole = |(at, phrase): (usize, &str)| {
        let after = &text[at + phrase.len()..];
        let goes_on = after.strip_prefix('s').unwrap_or(after).starts_with(char::is_alphanumeric);
        !(text[..at].ends_with(char::is_alphanumeric) || goes_on && phrase.ends_with(char::is_alphanumeric))
    };
    // `contains` is much quicker to start than a search for positions.
    phrases.iter().copied().find(|phrase| text.contains(phrase) && text.match_indices(phrase).any(is_whole))
}

pub fn says(text: &str, phrases: &[&str]) -> bool {
    phrase_in(text, phrases).is_some()
}

/// Whether a function, module or package is named as one that serves tests.
pub fn is_for_tests(name: &str) -> bool {
    const WORDS: &[&str] = &[
        "test", "tests", "testing", "testutil", "e2e", "mock", "fake", "dummy", "fixture", "fixtures", "bench",
        "benches",
    ];
    name.split(['_', '-']).any(|word| WORDS.contains(&word))
}

/// A name without its case and separators, for comparing `cache-size`, `cacheSize` and `CACHE_SIZE`.
pub fn bare(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The line and column of a byte offset, both counted from 1.
pub fn position(text: &str, offset: usize) -> (u32, u32) {
    let before = &text[..offset];
    let line_start = before.rfind('\n').map_or(0, |end| end + 1);
    (before.bytes().filter(|byte| *byte == b'\n').count() as u32 + 1, before[line_start..].chars().count() as u32 + 1)
}

/// The `//` or `#` comments directly above the line that has `offset`, or else the one at its end.
pub fn comment_at(text: &str, offset: usize) -> String {
    let start = text.get(..offset).and_then(|before| before.rfind('\n')).map_or(0, |end| end + 1);
    let comments = text[..start].lines().rev().map_while(|line| {
        let line = line.trim();
        ["//", "#", "/**", "*/", "*"].iter().find_map(|mark| line.strip_prefix(mark))
    });
    let mut lines: Vec<&str> = comments.take(40).map(|line| line.trim_end_matches("*/").trim()).collect();
    lines.reverse();
    let own = text[start..].lines().next().unwrap_or_default();
    let beside = own.split_once(" // ").or(own.split_once("  # ")).map(|(_, comment)| comment.trim());
    if lines.is_empty() { beside.unwrap_or_default().to_owned() } else { lines.join("\n").trim().to_owned() }
}
