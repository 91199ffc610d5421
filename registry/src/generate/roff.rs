//! Help text as roff.
//!
//! clap_mangen escapes all that it is given, and has no way to say a font or a request. So they pass through it as
//! Unicode's noncharacters, of which help text has none left, and `tidy` spells them out.

use clap_mangen::roff::{Roff, roman};

use super::parser::ONE_DASH;
use super::public::{Entry, worded};
use super::text::{Block, Span, blocks, one_line, spans};

/// What mandoc's lint takes for the longest line of text.
const WIDTH: usize = 78;
/// Starts a line that is a request.
const REQUEST: char = '\u{fdd0}';
const BOLD: char = '\u{fdd1}';
const ROMAN: char = '\u{fdd2}';
const BULLET: char = '\u{fdd3}';

pub(super) fn bold(typed: &str) -> String {
    format!("{BOLD}{}{ROMAN}", if typed.is_empty() { "\"\"".to_owned() } else { one_line(typed) })
}

fn inline(line: &str) -> String {
    let written = |span| match span {
        Span::Text(words) => words.to_owned(),
        Span::Code(typed) => bold(typed),
    };
    spans(line).into_iter().map(written).collect()
}

fn list(items: impl Iterator<Item = (String, String)>) -> String {
    let item = |(mark, words): (String, String)| match mark.as_str() {
        "-" => format!("{REQUEST}IP {BULLET} 2\n{words}\n"),
        number => format!("{REQUEST}IP {number} 4\n{words}\n"),
    };
    format!("{REQUEST}RS\n{}{REQUEST}RE", items.map(item).collect::<String>())
}

pub(super) fn prose(blocks: &[Block]) -> String {
    let written = |block: &Block| match block {
        Block::Paragraph(words) => inline(words),
        Block::List(items) => list(items.iter().map(|(mark, words)| (mark.clone(), inline(words)))),
        Block::Verbatim(lines) => format!("{REQUEST}nf\n  {}\n{REQUEST}fi", lines.join("\n  ")),
    };
    blocks.iter().map(written).collect::<Vec<_>>().join("\n\n")
}

pub(super) fn entry(Entry { help, choices, remarks, default }: Entry) -> String {
    let choice = |(names, about): &(Vec<String>, String)| {
        let names = names.iter().map(|name| bold(name)).collect::<Vec<_>>().join(", ");
        ("-".to_owned(), if about.is_empty() { names } else { format!("{names}: {}", inline(about)) })
    };
    let choices =
        if choices.is_empty() { String::new() } else { format!("One of:\n{}", list(choices.iter().map(choice))) };
    let parts = [prose(&blocks(&help)), choices, worded(&remarks.list("Default:", default).0, inline, bold)];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// The lines of roff for what `bold`, `prose` or `entry` gave.
pub(super) fn escaped(text: &str) -> String {
    if text.is_empty() { String::new() } else { Roff::from(roman(text)).render().replacen(&preamble(), "", 1) }
}

pub(super) fn line(text: &str) -> String {
    escaped(&one_line(text))
}

pub(super) fn heading(request: &str, title: &str) -> String {
    let title = line(title).trim_end().replace('"', "\\(dq");
    if title.contains(' ') { format!(".{request} \"{title}\"\n") } else { format!(".{request} {title}\n") }
}

fn preamble() -> String {
    Roff::new().render()
}

fn is_space(line: &str) -> bool {
    [".sp", ".br", ".PP", ".IP"].contains(&line)
}

/// Joins the sections into one page that mandoc's lint has nothing to say about.
pub(super) fn tidy(roff: &str) -> String {
    let roff = roff.replace(&preamble(), "").replace(&format!("\\-\\-{ONE_DASH}"), "\\-");
    let mut lines: Vec<String> = Vec::new();
    let (mut keeps_layout, mut is_in_entry) = (false, false);
    for line in roff.lines().map(str::trim_end) {
        let line = match line.strip_prefix(REQUEST) {
            Some(request) => format!(".{request}"),
            None if line.is_empty() => if keeps_layout { "\\&" } else { ".sp" }.to_owned(),
            None => line.to_owned(),
        };
        let previous = lines.last().map_or("", String::as_str);
        is_in_entry = line == ".TP" || is_in_entry && ![".SH", ".SS", ".PP"].iter().any(|it| line.starts_with(it));
        // The end of a list goes back to the section's margin, and not to that of the entry.
        let line = if is_in_entry && previous == ".RE" && line == ".sp" { ".IP".to_owned() } else { line };
        if is_space(&line) && previous.starts_with('.') && ![".fi", ".RE"].contains(&previous) {
            if line == ".PP" && lines.pop_if(|last| is_space(last)).is_some() {
                lines.push(line);
            }
        } else if line.starts_with('.') {
            if line != ".nf" {
                lines.pop_if(|last| is_space(last));
            }
            lines.pop_if(|last| last.starts_with(".SH") && line.starts_with(".SH"));
            keeps_layout = line == ".nf";
            lines.push(portable(&line));
        } else if keeps_layout || previous == ".TP" {
            lines.push(portable(&line));
        } else {
            lines.extend(wrapped(&portable(&line)));
        }
    }
    while lines.pop_if(|last| is_space(last) || last.starts_with(".SH")).is_some() {}
    format!("{}{}\n", preamble(), lines.join("\n"))
}

/// Spells out what formatters would change or misread.
pub(super) fn portable(line: &str) -> String {
    let spell = |character: char| match character {
        BOLD => "\\fB".to_owned(),
        ROMAN => "\\fR".to_owned(),
        BULLET => "\\(bu".to_owned(),
        '`' => "\\(ga".to_owned(),
        '^' => "\\(ha".to_owned(),
        '~' => "\\(ti".to_owned(),
        _ if character.is_ascii() => character.to_string(),
        _ => format!("\\[u{:04X}]", u32::from(character)),
    };
    line.replace("\\\\", "\\e").chars().map(spell).collect()
}

fn wrapped(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ').filter(|word| !word.is_empty()) {
        match lines.last_mut() {
            Some(line) if line.len() + 1 + word.len() <= WIDTH => *line = format!("{line} {word}"),
            _ => lines.push(if word.starts_with(['.', '\'']) { format!("\\&{word}") } else { word.to_owned() }),
        }
    }
    lines
}
