//! What a flag's description says in brackets: its default, its choices, its variable.

use upheld_registry::Flag;

/// The text between `opener` and the bracket that closes it, which is cut out of `text`.
fn take(text: &mut String, opener: &str) -> Option<String> {
    let start = text.find(opener)?;
    let (open, close) = if opener.starts_with('[') { ('[', ']') } else { ('(', ')') };
    let mut depth = 0;
    let (length, _) = text[start..].char_indices().find(|(_, character)| {
        depth += i32::from(*character == open) - i32::from(*character == close);
        depth == 0
    })?;
    let note: String = text.drain(start..=start + length).collect();
    Some(note.get(opener.len()..length).unwrap_or_default().trim().to_owned())
}

fn unquoted(text: &str) -> String {
    text.trim().trim_matches(['"', '\'']).to_owned()
}

fn list(text: &str) -> Vec<String> {
    text.split(',').map(unquoted).filter(|item| !item.is_empty()).collect()
}

pub(super) fn aliases(text: &mut String) -> Vec<String> {
    let note = ["[aliases:", "[alias:"].iter().find_map(|opener| take(text, opener));
    text.truncate(text.trim_end().len());
    note.map(|note| list(&note)).unwrap_or_default()
}

/// `- name: what it means`, which may go on in the lines below.
fn choice_meanings(flag: &mut Flag, lines: &[&str]) {
    let listed = lines.iter().skip_while(|line| **line != "Possible values:").skip(1);
    let listed: Vec<&str> = listed.take_while(|line| !line.is_empty()).copied().collect();
    for item in listed.chunk_by(|_, next| !next.starts_with("- ")).map(|item| item.join(" ")) {
        if let Some((choice, about)) = item.strip_prefix("- ").and_then(|item| item.split_once(": ")) {
            flag.choice_about.insert(choice.to_owned(), about.trim().to_owned());
        }
    }
}

/// The description line by line, where it has what `about` loses: a list, a table, or a default that is no value.
fn laid_out(lines: &[&str], flag: &Flag) -> String {
    let lines = &lines[..lines.iter().position(|line| line.trim() == "Possible values:").unwrap_or(lines.len())];
    let mut text = lines.join("\n");
    let describes_default =
        flag.default.is_none() && take(&mut text.clone(), "[default:").is_some_and(|it| it.contains(' '));
    if !describes_default {
        take(&mut text, "[default:");
    }
    for opener in ["[possible values:", "[env:", "[aliases:", "[alias:", "[short aliases:"] {
        take(&mut text, opener);
    }
    let text = upheld_registry::dedented(&text);
    // GNU indents every line after the first, so an indented line counts only after a colon or an empty line.
    let lines: Vec<&str> = text.lines().collect();
    let starts_layout = |pair: &[&str]| {
        pair[1].starts_with("- ")
            || pair[1].starts_with("* ")
            || pair[1].starts_with("  ") && (pair[0].is_empty() || pair[0].ends_with(':'))
    };
    if describes_default || lines.windows(2).any(starts_layout) { text } else { String::new() }
}

pub(super) fn describe(flag: &mut Flag, indented: &[&str]) {
    let lines: Vec<&str> = indented.iter().map(|line| line.trim_start()).collect();
    choice_meanings(flag, &lines);
    let listed =
        lines.iter().skip_while(|line| **line != "Possible values:").filter_map(|line| line.strip_prefix("- "));
    flag.choices
        .extend(listed.filter_map(|item| item.split(": ").next()).map(|name| name.trim_end_matches(':').to_owned()));
    let lines = &lines[..lines.iter().position(|line| *line == "Possible values:").unwrap_or(lines.len())]
        .iter()
        .chain(lines.iter().skip_while(|line| **line != "Possible values:").filter(|line| line.starts_with('[')))
        .copied()
        .collect::<Vec<&str>>();
    let paragraphs = lines.split(|line| line.is_empty()).filter(|paragraph| !paragraph.is_empty());
    let paragraphs: Vec<String> = paragraphs.map(|paragraph| paragraph.join(" ")).collect();
    let mut text = paragraphs.join("\n");

    let mut default = None;
    if let Some(note) =
        ["[possible values:", "(choices:", "[choices:"].iter().find_map(|opener| take(&mut text, opener))
    {
        let (choices, rest) =
            note.split_once(", default:").map_or((note.as_str(), None), |(choices, rest)| (choices, Some(rest)));
        flag.choices =
            list(choices.split(", preset:").next().unwrap_or(choices).split(", env:").next().unwrap_or(choices));
        default = rest.and_then(|rest| rest.split(',').next()).map(unquoted);
    }
    let bracketed = take(&mut text, "[default:").map(|note| note.split(';').next().unwrap_or_default().to_owned());
    // Go's switches that are on by default are turned off with `=false`.
    if flag.value.is_none() && text.contains("(default true)") {
        (flag.value, flag.value_optional, flag.choices) = (Some("BOOL".to_owned()), true, list("true,false"));
    }
    let mut without_default = text.clone();
    let in_prose = ["(default:", "(default "].iter().find_map(|opener| take(&mut without_default, opener));
    // Prose may describe a default without being one: "(default: the current directory)".
    let is_value = |note: &String| {
        note.starts_with(['"', '\'']) || note.starts_with(|c: char| c.is_ascii_digit()) || flag.choices.contains(note)
    };
    let in_prose = in_prose.filter(is_value).inspect(|_| text = without_default);
    let default = default.or(bracketed.or(in_prose).map(|note| unquoted(&note)));
    let variable = ["[env:", "(env:", "[env var:"].iter().find_map(|opener| take(&mut text, opener));
    flag.env = variable
        .and_then(|note| Some(note.split(['=', ';']).next()?.to_owned()))
        .filter(|name| !name.is_empty() && !name.contains([' ', ',']));
    flag.aliases.extend(aliases(&mut text).iter().map(|alias| upheld_registry::spelling(alias)));
    flag.required = take(&mut text, "[required").is_some();
    for kind in ["[string", "[number", "[array"] {
        if text.contains(&format!("{kind}]")) && take(&mut text, kind).is_some() {
            flag.value.get_or_insert(kind[1..].to_uppercase());
        }
    }
    take(&mut text, "[boolean");
    if !flag.choices.is_empty() {
        flag.value.get_or_insert("CHOICE".to_owned());
    }
    let fits = |default: &String| {
        !default.contains([' ', '(', '\\']) && (flag.choices.is_empty() || flag.choices.contains(default))
    };
    flag.default = default.filter(|default| flag.value.is_some() && !default.is_empty() && fits(default));
    let paragraphs = text.lines().map(|paragraph| paragraph.split_whitespace().collect::<Vec<_>>().join(" "));
    flag.about = paragraphs.filter(|paragraph| !paragraph.is_empty()).collect::<Vec<_>>().join("\n\n");
    flag.long_about = laid_out(indented, flag);
}
