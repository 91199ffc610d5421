//! The structure of a help text: paragraphs, lists, lines that keep their layout, and code between backticks.

use crate::help::section_title;
use crate::{Command, dedented};

#[derive(Debug, PartialEq)]
pub(super) enum Block {
    Paragraph(String),
    /// Each item with its mark: `-`, or a number and a dot.
    List(Vec<(String, String)>),
    /// Commands, or a table that is laid out with spaces.
    Verbatim(Vec<String>),
}

#[derive(Debug, PartialEq)]
pub(super) enum Span<'a> {
    Text(&'a str),
    Code(&'a str),
}

/// Spaces, and what a page shows as one: control characters and noncharacters.
fn is_blank(character: char) -> bool {
    character.is_whitespace() || character.is_control() || ('\u{fdd0}'..='\u{fdef}').contains(&character)
}

pub(super) fn one_line(text: &str) -> String {
    let words = text.split(is_blank);
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The first paragraph, on one line.
pub(super) fn summary(text: &str) -> String {
    one_line(dedented(text).split("\n\n").next().unwrap_or_default())
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn item(line: &str) -> Option<(String, String)> {
    let (mark, words) = line.trim_start().split_once(' ')?;
    let is_number = mark
        .strip_suffix('.')
        .is_some_and(|it| it.len() < 3 && it.bytes().all(|it| it.is_ascii_digit()) && !it.is_empty());
    let mark = if is_number { mark } else { ["-", "*", "•"].contains(&mark).then_some("-")? };
    Some((mark.to_owned(), one_line(words)))
}

fn verbatim(lines: &[&str]) -> Option<Block> {
    let text = dedented(&lines.join("\n"));
    (!text.is_empty()).then(|| Block::Verbatim(text.lines().map(str::to_owned).collect()))
}

/// Indented lines that are each a sentence. They are set as prose, so that a long one is wrapped.
fn sentences(lines: &[&str]) -> Option<Block> {
    let is_sentence = |line: &str| {
        let ends = line.strip_suffix('.').is_some_and(|rest| rest.ends_with(|c: char| c.is_alphanumeric() || c == ')'));
        ends && line.starts_with(char::is_alphabetic) && line.contains(' ') && !line.contains("  ")
    };
    let lines: Vec<_> = lines.iter().map(|line| line.trim()).filter(|line| !line.is_empty()).collect();
    lines.iter().all(|line| is_sentence(line)).then(|| match lines[..] {
        [only] => Block::Paragraph(only.to_owned()),
        _ => Block::List(lines.iter().map(|line| ("-".to_owned(), line.to_string())).collect()),
    })
}

/// `text` with no control character but the line feed.
fn cleaned(text: &str) -> String {
    dedented(&dedented(text).replace(|c: char| c != '\n' && is_blank(c), " "))
}

pub(super) fn blocks(text: &str) -> Vec<Block> {
    let text = cleaned(text);
    let lines: Vec<&str> = text.lines().collect();
    let is_fence = |line: &str| {
        indent(line) < 4 && line.trim_start().strip_prefix("```").is_some_and(|rest| !rest.contains(['`', ' ']))
    };
    let is_laid_out = |line: &str| indent(line) > 1 || line.starts_with("$ ") || line.trim().contains("   ");
    let (mut blocks, mut rest) = (Vec::new(), &lines[..]);
    while let [line, after @ ..] = rest {
        let while_ = |goes_on: &dyn Fn(&str) -> bool| 1 + after.iter().take_while(|next| goes_on(next)).count();
        let mut taken = 1;
        if line.is_empty() {
        } else if is_fence(line) {
            let end = while_(&|next| !is_fence(next));
            blocks.extend(verbatim(&rest[1..end]));
            taken = rest.len().min(end + 1);
        } else if let Some((mark, first)) = item(line) {
            taken = while_(&|next| indent(next) > indent(line) && item(next).is_none() && !is_fence(next));
            let item = (mark, one_line(&format!("{first} {}", rest[1..taken].join(" "))));
            match blocks.last_mut() {
                Some(Block::List(items)) => items.push(item),
                _ => blocks.push(Block::List(vec![item])),
            }
        } else if is_laid_out(line) {
            // What a command prints follows it at the margin.
            taken = match line.starts_with("$ ") {
                true => while_(&|next| !next.is_empty()),
                false => while_(&|next| (next.is_empty() || is_laid_out(next)) && !is_fence(next)),
            };
            blocks.extend(sentences(&rest[..taken]).or_else(|| verbatim(&rest[..taken])));
        } else {
            taken = while_(&|next| !(next.is_empty() || is_fence(next) || is_laid_out(next) || item(next).is_some()));
            blocks.push(Block::Paragraph(one_line(&rest[..taken].join(" "))));
        }
        rest = &rest[taken..];
    }
    blocks
}

/// For a comment in a file.
pub(super) fn plain_lines(text: &str) -> Vec<String> {
    let lines = |block| match block {
        Block::Paragraph(words) => vec![words],
        Block::List(items) => items.iter().map(|(mark, words)| format!("{mark} {words}")).collect(),
        Block::Verbatim(lines) => lines.into_iter().filter(|line| !line.is_empty()).collect(),
    };
    blocks(text).into_iter().flat_map(lines).collect()
}

/// Code is what stands between two equal runs of backticks, with no space inside either. So GNU's `` `a' or `b' `` is text.
pub(super) fn spans(line: &str) -> Vec<Span<'_>> {
    let mut runs: Vec<(usize, usize)> = Vec::new();
    for (at, _) in line.match_indices('`') {
        match runs.last_mut() {
            Some((_, end)) if *end == at => *end += 1,
            _ => runs.push((at, at + 1)),
        }
    }
    let (mut spans, mut done) = (Vec::new(), 0);
    for pair in runs.windows(2) {
        let ((open, start), (end, close)) = (pair[0], pair[1]);
        let code = &line[start..end];
        if open >= done && start - open == close - end && code.trim() == code {
            spans.extend([Span::Text(&line[done..open]), Span::Code(code)]);
            done = close;
        }
    }
    spans.push(Span::Text(&line[done..]));
    spans
}

pub(super) fn without_backticks(line: &str) -> String {
    spans(line).into_iter().map(|(Span::Text(part) | Span::Code(part))| part).collect()
}

/// The examples of a command, and the sections of its `after-help`.
pub(super) fn closing_sections(command: &Command) -> Vec<(String, Vec<Block>)> {
    let text = cleaned(&command.after_help);
    let lines: Vec<&str> = text.lines().collect();
    let mut parts = vec![("Notes", Vec::new())];
    for (at, line) in lines.iter().enumerate() {
        match (section_title(&lines, at), parts.last_mut()) {
            (None, Some((_, body))) => body.push(*line),
            (title, _) => parts.push((title.unwrap_or_default(), Vec::new())),
        }
    }
    let mut sections = vec![("Examples".to_owned(), examples(&command.examples))];
    for (index, (title, body)) in parts.into_iter().enumerate() {
        match blocks(&body.join("\n")) {
            // A title with nothing under it was a sentence.
            none if none.is_empty() && index > 0 => sections.last_mut().into_iter().for_each(|(_, before)| {
                before.push(Block::Paragraph(title.to_owned()));
            }),
            blocks => sections.push((title.to_owned(), blocks)),
        }
    }
    sections.retain(|(_, blocks)| !blocks.is_empty());
    sections
}

/// Examples keep their lines, unless they are sentences that each lead to code.
fn examples(text: &str) -> Vec<Block> {
    let text = cleaned(text);
    let lines: Vec<&str> = text.lines().collect();
    let filled: Vec<_> = lines.iter().filter(|line| !line.is_empty()).collect();
    let mut leads = filled.windows(2).filter(|pair| indent(pair[0]) == 0 && indent(pair[1]) > 1).peekable();
    let is_prose = leads.peek().is_some() && leads.all(|pair| pair[0].ends_with([':', '.']));
    if is_prose || text.contains("```") { blocks(&text) } else { Vec::from_iter(verbatim(&lines)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_and_layout_are_kept_and_wrapped_lines_are_joined() {
        let text = "One\nsentence:\n\n    0   => fast\n      1 => slow\n\n- an item\n  that goes on\n* another\n```sh\n- a\n```\nEnd.";
        let items = ["an item that goes on", "another"].map(|it| ("-".to_owned(), it.to_owned()));
        let expected = [
            Block::Paragraph("One sentence:".into()),
            Block::Verbatim(vec!["0   => fast".into(), "  1 => slow".into()]),
            Block::List(items.into()),
            Block::Verbatim(vec!["- a".into()]),
            Block::Paragraph("End.".into()),
        ];
        assert_eq!(blocks(text), expected);
    }

    #[test]
    fn only_a_pair_of_backticks_makes_code() {
        assert_eq!(spans("give `--all` too"), [Span::Text("give "), Span::Code("--all"), Span::Text(" too")]);
        for text in ["`a' or `b'", "one ` alone", "``a`"] {
            assert_eq!(spans(text), [Span::Text(text)]);
        }
    }

    #[test]
    fn the_end_of_a_help_page_is_cut_at_its_titles() {
        let mut command = Command::default();
        command.set_closing_help(
            "See the site.\n\n\u{1b}[1mExamples:\u{1b}[0m\n  a -x\n  a -y\n\nExit status:\n  0   fine",
        );
        let expected = [
            ("Examples".to_owned(), vec![Block::Verbatim(vec!["a -x".into(), "a -y".into()])]),
            ("Notes".to_owned(), vec![Block::Paragraph("See the site.".into())]),
            ("Exit status".to_owned(), vec![Block::Verbatim(vec!["0   fine".into()])]),
        ];
        assert_eq!(closing_sections(&command), expected);
    }
}
