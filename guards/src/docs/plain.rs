//! reStructuredText and plain-text manuals as blocks. Both show their structure by indentation and underlines.

use super::{Block, BlockKind};

#[derive(Default)]
struct Reader {
    blocks: Vec<Block>,
    /// Each with the sign that underlines it.
    headings: Vec<(char, String)>,
    list: usize,
}

pub(super) fn blocks(source: &str) -> Vec<Block> {
    let lines: Vec<&str> = source.lines().collect();
    let (mut reader, mut at) = (Reader { list: 1, ..Reader::default() }, 0);
    while at < lines.len() {
        at += reader.read(&lines[at..], at).max(1);
    }
    reader.blocks
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn underline(line: &str) -> Option<char> {
    let sign = line.chars().next().filter(char::is_ascii_punctuation)?;
    (line.trim_end().len() >= 3 && line.trim_end().chars().all(|other| other == sign)).then_some(sign)
}

/// How many of `lines` are blank or indented by more than `outer`.
fn body(lines: &[&str], outer: usize) -> usize {
    lines.iter().take_while(|line| line.trim().is_empty() || indent(line) > outer).count()
}

fn starts_entry(line: &str) -> bool {
    let text = line.trim_start();
    text.starts_with(['-', '*']) || text.starts_with("``") || text.starts_with(".. ") || text.starts_with("$ ")
}

/// With single backticks around code only. In reStructuredText they also mark links, as in `title <url>`_.
fn prose(raw: &str) -> String {
    let text = raw.replace("``", "`");
    let parts: Vec<&str> = text.split('`').collect();
    let is_link = |at: usize| {
        parts.get(at + 1).is_some_and(|after| after.starts_with('_'))
            || parts[at - 1].ends_with(":ref:")
            || parts[at - 1].ends_with(":doc:")
    };
    let marked =
        |(at, part): (usize, &&str)| if at % 2 == 1 && !is_link(at) { format!("`{part}`") } else { part.to_string() };
    parts.iter().enumerate().map(marked).collect()
}

impl Reader {
    /// Reads what starts at the first of `lines`, and says how many it took.
    fn read(&mut self, lines: &[&str], at: usize) -> usize {
        let (first, text) = (lines[0], lines[0].trim());
        if text.is_empty() || underline(first).is_some() {
            return 1;
        }
        let is_shouted = indent(first) == 0 && !text.contains(|c: char| c.is_lowercase() || c == '_' || c == '-');
        if let Some(sign) = lines.get(1).and_then(|next| underline(next)).or(is_shouted.then_some(' ')) {
            let depth = self.headings.iter().position(|(known, _)| *known == sign).unwrap_or(self.headings.len());
            self.headings.truncate(depth);
            self.headings.push((sign, text.replace('`', "")));
            self.list += 1;
            self.push(BlockKind::Prose, &lines[..1], at);
            return 1;
        }
        if let Some(directive) = text.strip_prefix(".. ") {
            let length = body(&lines[1..], indent(first));
            return match directive.split_once("::").map(|(name, rest)| (name, rest.trim())) {
                Some(("code" | "code-block" | "sourcecode", language)) => {
                    self.push(BlockKind::Code(language.to_lowercase()), &lines[1..=length], at + 1);
                    length + 1
                }
                Some(("option" | "cmdoption" | "envvar" | "confval", name)) => {
                    self.push(BlockKind::Prose, &lines[..=length], at).lead = vec![name.to_owned()];
                    length + 1
                }
                // These tell the history, and a comment tells nothing.
                Some(("deprecated" | "versionchanged" | "versionremoved", _)) | None => length + 1,
                Some(_) => 1,
            };
        }
        let is_continued = |line: &&&str| !line.trim().is_empty() && (text.starts_with("$ ") || !starts_entry(line));
        let length = 1 + lines[1..].iter().take_while(is_continued).count();
        if text.starts_with("$ ") {
            self.push(BlockKind::Code("console".into()), &lines[..length], at);
            return length;
        }
        let is_defined = lines.get(1).is_some_and(|next| length > 1 && indent(next) > indent(first));
        let item = text.strip_prefix("- ").or(text.strip_prefix("* ")).unwrap_or(text);
        let lead = match item.strip_prefix("``") {
            Some(code) => code.split("``").next(),
            None => item.split("  ").next().filter(|head| head.starts_with('-') || (is_defined && !head.contains(' '))),
        };
        let is_announced = self.blocks.last().is_some_and(|last| last.text.trim_end().ends_with(':'));
        // A line that is set off from the text may be a command, as in a code block without a language.
        let kind = if lead.is_none() && is_announced && indent(first) > 0 {
            BlockKind::Code(String::new())
        } else {
            BlockKind::Prose
        };
        let block = self.push(kind, &lines[..length], at);
        block.lead.extend(lead.map(str::to_owned));
        if !block.text.trim_end().ends_with("::") {
            return length;
        }
        let literal = body(&lines[length..], indent(first));
        self.push(BlockKind::Code(String::new()), &lines[length..length + literal], at + length);
        length + literal
    }

    fn push(&mut self, kind: BlockKind, lines: &[&str], at: usize) -> &mut Block {
        let raw = lines.join("\n");
        let outer = lines.iter().filter(|line| !line.trim().is_empty()).map(|line| indent(line)).min().unwrap_or(0);
        // The options of a directive, such as `:caption:`, are no part of its code.
        let code = |line: &&str| line.get(outer..).filter(|line| !line.starts_with(':')).unwrap_or_default().to_owned();
        let (text, intro) = match kind {
            BlockKind::Prose => (prose(&raw), None),
            _ => {
                let intro = self.blocks.last().filter(|last| last.kind == BlockKind::Prose);
                (lines.iter().map(code).collect::<Vec<_>>().join("\n"), intro.map(|last| last.text.as_str().into()))
            }
        };
        let headings = self.headings.iter().map(|(_, heading)| heading.clone()).collect();
        let (line, list, intro) = (at as u32 + 1, self.list, intro.unwrap_or_default());
        self.blocks.push_mut(Block { kind, text, raw, line, headings, list, intro, ..Block::default() })
    }
}
