//! The flags of a help text, in the layouts of clap, GNU, argparse, click, cobra, Go and commander.

use indexmap::IndexMap;
use upheld_registry::Flag;

use super::{notes, prose};

/// A line that is indented further belongs to a description.
const DEEPEST_ENTRY: usize = 8;

pub(super) fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// `line` with only the indentation that goes past `column`.
pub(super) fn from_column(line: &str, column: usize) -> &str {
    line.get(indent(line).min(column)..).unwrap_or(line.trim_start())
}

pub(super) fn is_entry(line: &str) -> bool {
    indent(line) <= DEEPEST_ENTRY && entry(line, None).is_some()
}

/// The left column of one entry.
#[derive(Default)]
struct Spec {
    names: Vec<String>,
    /// The words after the last name that had any.
    values: Vec<String>,
    /// A `/` separates a switch from its opposite, at this index of `names`.
    opposite: Option<usize>,
    repeatable: bool,
}

/// Splits at spaces and commas outside brackets.
fn pieces(text: &str) -> Vec<(usize, &str)> {
    let (mut pieces, mut depth, mut start) = (Vec::new(), 0usize, 0);
    for (at, character) in text.char_indices().chain([(text.len(), ' ')]) {
        match character {
            '[' | '<' | '{' | '(' => depth += 1,
            ']' | '>' | '}' | ')' => depth = depth.saturating_sub(1),
            ' ' | ',' | '|' if depth == 0 || at == text.len() => {
                pieces.extend((start < at).then(|| (start, &text[start..at])));
                start = at + 1;
            }
            _ => {}
        }
    }
    pieces
}

/// The spec at the start of `line`, and the description after it. Most descriptions start at the column `usual`.
fn entry(line: &str, usual: Option<usize>) -> Option<(Spec, &str)> {
    let text = line.trim_start().trim_start_matches("* ").trim_start();
    let body = text.strip_prefix("--").or(text.strip_prefix('-'))?;
    body.starts_with(|character: char| character.is_alphanumeric() || "[?#".contains(character)).then_some(())?;
    // Some layouts align long forms in a column of their own.
    let is_gap = |(at, _): &(usize, &str)| {
        let next = text[*at..].trim_start();
        let is_name = next.starts_with('-') && !next.split("  ").next().unwrap_or_default().contains(' ');
        !(text[..*at].trim_end().ends_with(',') && next.starts_with('-')
            || is_name && text[*at..].trim_start().contains("  "))
    };
    let column = text.match_indices("  ").find(is_gap).map(|(at, _)| at);
    // A spec that fills its column is set off by one space.
    let filled = usual.and_then(|usual| usual.checked_sub(line.len() - text.len() + 1));
    let is_filled = |at: &usize| {
        text.get(*at..).is_some_and(|rest| {
            rest.starts_with(' ') && !rest[1..].starts_with(['-', '<', '[']) && rest[1..].contains(' ')
        }) && pieces(&text[..*at]).len() <= 4
    };
    let column = column.or(filled.filter(is_filled)).unwrap_or(text.len());
    let (mut spec, all) = (Spec::default(), pieces(&text[..column]));
    let mut follows_name = false;
    for (index, (at, piece)) in all.iter().copied().enumerate() {
        let is_last = index + 1 == all.len() || all[index + 1].1.starts_with('-');
        let is_placeholder = piece.starts_with(['<', '[', '{', '=']) || !piece.contains(char::is_lowercase);
        if piece == "..." && index + 1 < all.len() {
            break;
        } else if piece == "/" {
            spec.opposite = Some(spec.names.len());
        } else if piece.starts_with('-') {
            let start = if piece.starts_with("--[no-]") { 7 } else { 2 };
            let end = piece
                .char_indices()
                .find(|(at, character)| *at >= start && ("=[<".contains(*character) || piece[*at..].starts_with("..")));
            let (name, value) = piece.split_at(end.map_or(piece.len(), |(at, _)| at));
            // In `--check, --check=first` the second only shows a value that may be left out.
            if spec.names.iter().any(|known| known == name) {
                continue;
            }
            spec.names.push(name.to_owned());
            spec.repeatable |= value == "...";
            if !value.is_empty() && value != "..." {
                spec.values = vec![value.to_owned()];
            }
        } else if is_placeholder
            || (follows_name && is_last)
            || (column < text.len() && all.len() - index <= 2 && index <= 3)
        {
            if follows_name {
                spec.values.clear();
            }
            spec.values.push(piece.to_owned());
        } else {
            // One space set the description off; at the margin that is a sentence which starts with a flag.
            return (indent(line) > 0).then_some((spec, &text[at..]));
        }
        follows_name = piece.starts_with('-');
    }
    Some((spec, text[column..].trim_start()))
}

fn set_value(flag: &mut Flag, values: &[String]) {
    let Some(first) = values.first() else { return };
    flag.repeatable |= values.iter().any(|value| value.contains("..."));
    flag.multiple_values = values.iter().any(|value| value.contains(">...") || value.ends_with("...]"));
    let inner = first
        .split(">[")
        .next()
        .unwrap_or(first)
        .trim_end_matches("...")
        .trim_matches(['[', ']', '=', '<', '>', '{', '}', '(', ')', '"']);
    let is_list = (inner.contains('|') || first.starts_with('{'))
        && !inner.contains(['<', '=', ' '])
        && inner.contains(char::is_lowercase);
    flag.value_optional =
        (first.starts_with('[') && !is_list) || (first.contains("[=") && !first.starts_with(['<', '=']));
    if is_list {
        flag.choices = inner.split(['|', ',']).map(String::from).collect();
    }
    let further =
        values[1..].iter().filter(|value| !value.starts_with('[') && !value.contains("...") && *value != "RANGE");
    let name = if is_list {
        "CHOICE"
    } else {
        inner.split("[=").next().unwrap_or(inner).split(" ...").next().unwrap_or(inner)
    };
    let names =
        [name.replace(' ', "_")].into_iter().chain(further.map(|value| value.trim_matches(['<', '>']).to_owned()));
    flag.value = Some(names.collect::<Vec<_>>().join(" ")).filter(|name| !name.is_empty());
    flag.multiple_values |= flag.value.as_ref().is_some_and(|names| names.contains(' '));
}

/// Such as `-NUM` or `--TYPE-format`.
fn is_pattern(name: &str) -> bool {
    name.trim_start_matches('-').chars().take_while(char::is_ascii_uppercase).count() > 2
}

fn add(flags: &mut IndexMap<String, Flag>, mut spec: Spec, description: &[&str], heading: &str) {
    if let Some(base) = spec.names.iter_mut().find(|name| name.starts_with("--[no-]")) {
        let stem = base.split_off("--[no-]".len());
        *base = format!("--{stem}");
        spec.names.push(format!("--no-{stem}"));
    }
    let is_negation =
        |name: &String| name.strip_prefix("--no-").is_some_and(|stem| spec.names.contains(&format!("--{stem}")));
    let opposite = spec.opposite.or(spec.names.iter().position(is_negation)).unwrap_or(spec.names.len());
    for (names, values) in [(&spec.names[..opposite], &spec.values[..]), (&spec.names[opposite..], &[][..])] {
        let is_taken = |name: &String| flags.iter().any(|(key, flag)| flag.spellings(key).contains(name));
        let is_name = |name: &String| {
            !is_pattern(name) && name.chars().skip(1).all(|c| c.is_alphanumeric() || "-_.?#".contains(c))
        };
        let mut free: Vec<&String> = names.iter().filter(|name| is_name(name) && !is_taken(name)).collect();
        // In `-p, --style=slash` the long form is another flag with a fixed value.
        let is_fixed = values
            .first()
            .is_some_and(|value| value.starts_with('=') && value[1..].chars().all(|c| c.is_lowercase() || c == '-'));
        let stands_for_value = is_fixed && names.len() > 1 && free.len() < names.len();
        free.sort_by_key(|name| !name.starts_with("--"));
        let Some((main, others)) = free.split_first() else { continue };
        let mut flag = Flag::default();
        (flag.repeatable, flag.heading) = (spec.repeatable, heading.to_owned());
        set_value(&mut flag, if stands_for_value { &[] } else { values });
        let short = others.iter().position(|name| name.chars().count() == 2);
        flag.short = short.and_then(|index| others[index].chars().nth(1));
        flag.aliases = others
            .iter()
            .enumerate()
            .filter(|(index, _)| Some(*index) != short)
            .map(|(_, name)| name.to_string())
            .collect();
        notes::describe(&mut flag, description);
        flags.insert(main.strip_prefix("--").unwrap_or(main).to_owned(), flag);
    }
}

/// In a usage line, `[-fhv]` lists three switches. A word such as `-debug` is in lower case and in no order.
fn unclustered(spec: &str) -> Vec<String> {
    let letters = spec.trim().strip_prefix('-').unwrap_or_default();
    let is_letter = |(at, letter): (usize, char)| letter.is_ascii_alphanumeric() && !letters[..at].contains(letter);
    let is_ordered = letters.as_bytes().is_sorted() || letters.contains(char::is_uppercase);
    match letters.len() > 1 && letters.char_indices().all(is_letter) && is_ordered {
        true => letters.chars().map(|letter| format!("-{letter}")).collect(),
        false => vec![spec.to_owned()],
    }
}

pub(super) fn flags(lines: &[&str]) -> IndexMap<String, Flag> {
    let mut flags = IndexMap::new();
    let described = lines.iter().filter_map(|line| Some((line.len(), entry(line, None)?.1.len())));
    let mut columns: Vec<usize> = described.filter(|(_, rest)| *rest > 0).map(|(all, rest)| all - rest).collect();
    columns.sort_unstable();
    let (usual, mut at) = (columns.get(columns.len() / 2).copied(), 0);
    let mut heading = "";
    while let Some(line) = lines.get(at) {
        at += 1;
        heading = prose::heading(line).unwrap_or(heading);
        let Some((spec, first)) = entry(line, usual).filter(|_| indent(line) <= DEEPEST_ENTRY) else { continue };
        let mut description = vec![first];
        let mut column = (!first.is_empty()).then(|| line.len() - first.len());
        while let Some(next) = lines.get(at) {
            let is_entry = indent(next) <= DEEPEST_ENTRY
                && column.is_none_or(|column| indent(next) < column)
                && entry(next, usual).is_some();
            if !next.is_empty() && (indent(next) <= indent(line) || is_entry) {
                break;
            }
            column = column.or((!next.is_empty()).then(|| indent(next)));
            description.push(from_column(next, column.unwrap_or_default()));
            at += 1;
        }
        add(&mut flags, spec, &description, heading);
    }
    if flags.is_empty() {
        in_usage(lines).into_iter().for_each(|spec| add(&mut flags, spec, &[], ""));
    } else if flags.values().all(|flag| flag.value.is_none()) {
        // Such a list leaves the values to the usage line.
        for spec in in_usage(lines) {
            let listed = flags.iter_mut().find(|(key, it)| it.spellings(key).iter().any(|it| spec.names.contains(it)));
            listed.into_iter().for_each(|(_, flag)| set_value(flag, &spec.values));
        }
    }
    flags
}

/// The flags in the brackets of the usage line.
fn in_usage(lines: &[&str]) -> Vec<Spec> {
    let usage =
        lines.iter().skip_while(|line| !line.to_lowercase().contains("usage")).take_while(|line| !line.is_empty());
    let groups = usage.flat_map(|line| line.split('[').skip(1)).filter_map(|group| group.split(']').next());
    groups
        .flat_map(|group| group.split('|').flat_map(unclustered))
        .filter_map(|spec| Some(entry(&spec, None)?.0))
        .collect()
}
