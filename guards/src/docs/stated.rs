//! Defaults as people state them in sentences, and whether such a statement fits a value.

use upheld_facts::words::{bare, says, words_in};

/// The units of each dimension: how they are written, and their sizes. A kilobyte has two.
type Units = &'static [(&'static [&'static str], &'static [f64])];
const TIMES: Units = &[
    (&["ns", "nanosecond"], &[1e-9]),
    (&["us", "µs", "microsecond"], &[1e-6]),
    (&["ms", "msec", "milli", "millisecond"], &[1e-3]),
    (&["s", "sec", "second"], &[1.0]),
    (&["m", "min", "minute"], &[60.0]),
    (&["h", "hr", "hour"], &[3600.0]),
    (&["d", "day"], &[86_400.0]),
    (&["w", "week"], &[604_800.0]),
];
const SIZES: Units = &[
    (&["b", "byte"], &[1.0]),
    (&["k", "kb", "kib", "kilobyte", "thousand"], &[1e3, 1024.0]),
    (&["m", "mb", "mib", "megabyte", "million"], &[1e6, 1_048_576.0]),
    (&["g", "gb", "gib", "gigabyte", "billion"], &[1e9, 1_073_741_824.0]),
];
const SHARES: Units = &[(&["%", "percent"], &[0.01]), (&[], &[1.0])];
const CONDITIONS: &[&str] = &["if", "unless", "when", "for", "on", "otherwise", "except", "in"];
const LINKS: &[&str] =
    &[" value is", " value:", " value of", " is set to", " is", "s to", "s:", ":", " :", " =", "=", " of", " to", ""];

#[derive(Debug, PartialEq)]
pub(crate) struct Contradiction {
    pub stated: String,
    pub certain: bool,
}

/// What `text` gives as the default, where that cannot be `actual`. One statement that fits is enough.
pub(crate) fn contradiction(text: &str, actual: &str, choices: &[String]) -> Option<Contradiction> {
    let flat = text.split_whitespace().collect::<Vec<_>>().join(" ").replace('*', "×").replace("××", "");
    let lower = flat.to_ascii_lowercase();
    let statements = lower
        .match_indices("default")
        .filter(|(at, _)| !lower[..*at].ends_with(|c: char| c.is_alphanumeric() || "_-`".contains(c)))
        // "On Windows the default is …" is about a case that the declaration does not show.
        .filter(|(at, _)| {
            let sentence = lower[..*at].rsplit(['.', ':', ';', '(', '[']).next().unwrap_or_default();
            !sentence
                .split_whitespace()
                .next()
                .is_some_and(|first| CONDITIONS.contains(&first) && !sentence.contains(" not "))
        })
        .filter_map(|(at, word)| {
            let rest = &flat[at + word.len()..];
            // In "the default page layout is brief", only a choice shows that the words between name the member.
            let described = rest
                .split_once(" is ")
                .filter(|(between, _)| between.starts_with(' ') && between.split(' ').count() <= 4);
            let is_choice = |value: &&str| {
                split_value(value).is_some_and(|(it, ..)| choices.iter().any(|choice| bare(choice) == bare(it)))
            };
            if let Some(value) = described.map(|(_, value)| value).filter(is_choice) {
                return Some(value);
            }
            let link = LINKS.iter().find(|link| rest.starts_with(**link))?;
            // "default 5" states one only in brackets; "the default 5 files" does not.
            let is_statement = !link.is_empty() || flat[..at].ends_with(['(', '[']) || flat[..at].ends_with(", ");
            is_statement.then(|| rest[link.len()..].trim_start())
        });
    statements.map(|statement| of_value(statement, actual, choices)).collect::<Option<Vec<_>>>()?.into_iter().next()
}

/// The same, where `statement` starts with the value.
pub(crate) fn of_value(statement: &str, actual: &str, choices: &[String]) -> Option<Contradiction> {
    let sentence = statement.split(". ").next().unwrap_or(statement).trim_end_matches('.');
    let (value, after, is_quoted) = split_value(sentence)?;
    let is_hedged = says(after, CONDITIONS) || says(after, &["or", "per"]);
    if actual.is_empty() || words_in(sentence).any(|(_, word)| word == actual) && is_hedged {
        return None;
    }
    let certain = match (number(actual), truth(actual), number(value)) {
        (Some((actual, "")), _, Some((stated, unit))) => {
            let rest = format!("{unit}{}", if unit.is_empty() { after } else { "" });
            let is_converted = is_same_amount(stated, rest.trim_start(), actual);
            let is_sum = rest.trim_start().starts_with(['×', '^', '+', '/', '<', 'x', '-']) && !rest.starts_with(" - ");
            if is_near(stated, actual) || is_converted || is_sum {
                return None;
            }
            // Zero often stands for "work it out".
            actual != 0.0
        }
        (_, Some(actual), _) if truth(value)? != actual => true,
        (None, None, _) if choices.iter().any(|choice| bare(choice) == bare(value)) && bare(value) != bare(actual) => {
            true
        }
        (None, None, _)
            if is_quoted
                && choices.is_empty()
                && !value.contains([' ', '$', '~', '<', '(', ':'])
                && actual != "auto" =>
        {
            let (stated, actual) = (bare(value), bare(actual));
            if stated.contains(&actual)
                || actual.contains(&stated)
                || (upheld_facts::words::is_shouted(value) && value.contains('_'))
            {
                return None;
            }
            !value.contains('/')
        }
        _ => return None,
    };
    Some(Contradiction { stated: value.to_owned(), certain: certain && !is_hedged })
}

/// Whether `actual` is `stated` of the unit that `rest` starts with, in any unit of that dimension.
fn is_same_amount(stated: f64, rest: &str, actual: f64) -> bool {
    let word = rest.split(|c: char| !c.is_alphabetic() && c != '%').next().unwrap_or_default().to_lowercase();
    let is_meant = |names: &[&str]| {
        names.iter().any(|name| word == *name || (name.len() > 1 && word.strip_suffix('s') == Some(name)))
    };
    [TIMES, SIZES, SHARES].into_iter().any(|units| {
        let mut own = units.iter().filter(|(names, _)| is_meant(names)).flat_map(|(_, sizes)| *sizes);
        own.any(|own| units.iter().flat_map(|(_, sizes)| *sizes).any(|size| is_near(stated * own, actual * size)))
    })
}

/// The value, what follows it, and whether it was in quotes.
fn split_value(text: &str) -> Option<(&str, &str, bool)> {
    let first = text.chars().next()?;
    if "`\"'".contains(first) {
        let (value, after) = text[1..].split_once(first)?;
        return Some((value.trim_matches(['"', '\'']), after, true));
    }
    let is_group_at = |at: usize| {
        first.is_ascii_digit()
            && text[..at].ends_with(|c: char| c.is_ascii_digit())
            && text[at + 1..].bytes().take_while(u8::is_ascii_digit).count() == 3
    };
    let end = text
        .match_indices([' ', ',', ';', ')', ']'])
        .map(|(at, _)| at)
        .find(|at| !is_group_at(*at))
        .unwrap_or(text.len());
    Some((&text[..end], &text[end..], false))
}

/// A number with any separators of thousands, and the unit after it.
fn number(text: &str) -> Option<(f64, &str)> {
    if let Ok(plain) = text.parse::<f64>()
        && plain.is_finite()
    {
        return Some((plain, ""));
    }
    let end = text.find(|c: char| !c.is_ascii_digit() && !"._, \u{202f}\u{a0}".contains(c)).unwrap_or(text.len());
    let digits: String = text[..end].chars().filter(|c| c.is_ascii_digit() || *c == '.').collect();
    let is_other_base = text.starts_with("0x") || text.starts_with("0o");
    Some((
        digits.parse().ok().filter(|_| !is_other_base && text.starts_with(|c: char| c.is_ascii_digit()))?,
        &text[end..],
    ))
}

fn truth(text: &str) -> Option<bool> {
    match text.to_lowercase().as_str() {
        "true" | "enabled" => Some(true),
        "false" | "disabled" => Some(false),
        _ => None,
    }
}

fn is_near(a: f64, b: f64) -> bool {
    (a - b).abs() <= a.abs() * 1e-6
}

/// Whether two values, as the code or a registry writes them, are one.
pub(crate) fn is_same(a: &str, b: &str) -> bool {
    a == b || matches!((number(a), number(b)), (Some((a, "")), Some((b, ""))) if is_near(a, b))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stated(text: &str, actual: &str) -> Option<(String, bool)> {
        contradiction(text, actual, &[]).map(|found| (found.stated, found.certain))
    }

    #[test]
    fn a_plain_disagreement_is_certain() {
        for text in [
            "Default: `10`.",
            "It defaults to 10.",
            "Rounds [default: 10]",
            "Rounds (default 10)",
            "The default is 10 seconds.",
        ] {
            assert_eq!(stated(text, "30"), Some(("10".into(), true)), "{text}");
        }
        assert_eq!(stated("Defaults to `false`.", "true"), Some(("false".into(), true)));
        assert_eq!(stated("Default: \"less\"", "more"), Some(("less".into(), true)));
    }

    #[test]
    fn an_amount_agrees_only_with_itself_in_another_unit() {
        for (text, actual) in
            [("5 minutes", "300"), ("2 MiB", "2048"), ("90s", "1.5"), ("50%", "0.5"), ("10k", "10000")]
        {
            assert_eq!(stated(&format!("Default: {text}"), actual), None, "{text}");
        }
        for (text, actual) in [("5 seconds", "300"), ("5 retries", "5000"), ("2 MiB", "120"), ("1 day", "7")] {
            assert!(stated(&format!("Default: {text}"), actual).is_some(), "{text}");
        }
    }

    #[test]
    fn a_choice_may_follow_a_description_of_the_member() {
        let choices = ["brief", "long"].map(String::from);
        let stated = |text| contradiction(text, "long", &choices).map(|found| found.stated);
        assert_eq!(stated("The default page layout is \"brief\"."), Some("brief".into()));
        assert_eq!([stated("The default layout is long."), stated("The default port is `80`.")], [None, None]);
    }

    #[test]
    fn another_way_to_write_the_value_is_no_disagreement() {
        let same = [
            "Default: 30 000",
            "Default: 30,000 ms",
            "Default: `30_000`",
            "Default: 30s",
            "Default: 30 seconds",
            "Default: `30 * 1000`",
            "Default: 3e4",
        ];
        for text in same.into_iter().chain([
            "Default: the number of cores",
            "On Windows the default is 5.",
            "Overrides the default 5 files",
            "Default: 5 on Linux, or 30000",
        ]) {
            assert_eq!(stated(text, "30000"), None, "{text}");
        }
    }
}
