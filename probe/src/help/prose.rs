//! The parts of a help text that only generated pages need: its long description, its headings and its end.

use upheld_registry::{Command, dedented};

use super::options::{indent, is_entry};

/// Headings that say no more than that flags follow.
const PLAIN_HEADINGS: &[&str] = &[
    "options",
    "flags",
    "optional arguments",
    "global flags",
    "global options",
    "switches",
    "usage",
    "example",
    "examples",
];
const MOST_HEADING_WORDS: usize = 6;

/// The heading of the flags that follow `line`, if it is one. It is empty for one such as `Options:`.
pub(super) fn heading(line: &str) -> Option<&str> {
    let title = line.trim().strip_suffix(':').filter(|_| indent(line) <= 1)?;
    let words: Vec<_> = title.split_whitespace().collect();
    // A sentence leads to a list within the section.
    if words.iter().any(|word| ["is", "are", "include"].contains(word)) || !title.starts_with(char::is_alphabetic) {
        return None;
    }
    let is_plain = PLAIN_HEADINGS.contains(&title.split(" (").next().unwrap_or(title).to_lowercase().as_str());
    Some(if is_plain || words.len() > MOST_HEADING_WORDS || title.starts_with("Usage of ") { "" } else { title })
}

/// Wider than what is read as a flag, so that a flag in an unknown layout is not taken for prose.
fn starts_with_flag(line: &str) -> bool {
    line.trim_start().strip_prefix('-').is_some_and(|rest| !rest.is_empty() && !rest.starts_with(' '))
}

fn is_usage(line: &str) -> bool {
    line.trim_start().to_lowercase().starts_with("usage")
}

/// Whether the line heads a list that is read as members.
fn heads_members(lines: &[&str], at: usize) -> bool {
    let title = lines[at].trim().trim_end_matches(':').to_lowercase();
    let is_known = ["commands", "commands are", "arguments", "args", "positionals", "aliases"];
    let next = lines[at + 1..].iter().find(|line| !line.is_empty());
    indent(lines[at]) <= 3
        && (lines[at].ends_with(':') || title.split(' ').count() <= 2)
        && !title.is_empty()
        && !is_entry(lines[at])
        && (is_known.iter().any(|it| title.ends_with(it)) || next.is_some_and(|next| starts_with_flag(next)))
}

/// The page without its usage and its lists of members: what stands before the first list, and what after.
fn around_members(lines: &[&str]) -> (String, String) {
    let (mut before, mut after, mut has_members) = (Vec::new(), Vec::new(), false);
    let mut at = 0;
    while let Some(line) = lines.get(at) {
        let rest = lines[at + 1..].iter();
        let is_list = heads_members(lines, at) || is_entry(line);
        has_members |= is_list;
        if is_list {
            at += rest.take_while(|next| next.is_empty() || indent(next) > 0 || starts_with_flag(next)).count();
            after.push("");
        } else if is_usage(line) || line.contains(" [OPTIONS]") {
            at += rest.take_while(|next| indent(next) > 0).count();
        } else {
            has_members |= line.trim_end_matches(':').eq_ignore_ascii_case("examples");
            if has_members { after.push(*line) } else { before.push(*line) }
        }
        at += 1;
    }
    (before.join("\n"), after.join("\n"))
}

/// The help of the page's own command, which `about` sums up.
pub(super) fn read(lines: &[&str], about: String) -> Command {
    let (before, after) = around_members(lines);
    let mut command = Command::default();
    let first_words = about.split(' ').take(2).collect::<Vec<_>>().join(" ");
    let description = before.lines().skip_while(|line| !line.trim_start().starts_with(&first_words));
    let description = dedented(&description.collect::<Vec<_>>().join("\n")).replace("\n\n\n", "\n\n");
    if !about.is_empty() && description.split_whitespace().count() > about.split_whitespace().count() {
        command.long_about = description;
    }
    let is_about = |paragraph: &str| paragraph.split_whitespace().eq(about.split_whitespace());
    // The parsers' own pointers to more help mean nothing on a page that has it all.
    let points_to_help = |paragraph: &&str| !paragraph.trim().contains('\n') && paragraph.contains(" --help");
    let paragraphs = after
        .split("\n\n")
        .map(|it| it.trim_matches('\n'))
        .filter(|it| !it.is_empty() && !points_to_help(it) && !is_about(it));
    command.set_closing_help(&paragraphs.collect::<Vec<_>>().join("\n\n"));
    command.about = about;
    command.command_required = requires_command(lines);
    command
}

/// Each form of the usage ends in a command that is not in square brackets.
fn requires_command(lines: &[&str]) -> bool {
    let usage = lines.iter().skip_while(|line| !is_usage(line)).take_while(|line| !line.is_empty());
    let forms: Vec<String> = usage.filter(|line| line.trim().contains(' ')).map(|line| line.to_lowercase()).collect();
    let is_required = |word: &str| ["<command>", "<subcommand>", "command"].contains(&word);
    !forms.is_empty() && forms.iter().all(|form| form.split(' ').any(is_required))
}
