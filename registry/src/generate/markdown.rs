//! Writes help text as Markdown. Its paragraphs, lists and code are kept, and no other markup has an effect.

use super::text::{Block, Span, blocks, spans};

/// One line of help for a cell. What stands between backticks is code.
pub(super) fn text(line: &str) -> String {
    inline(line, cell_code)
}

fn inline(line: &str, code: fn(&str) -> String) -> String {
    let written = |span| match span {
        Span::Text(words) => escaped(words),
        Span::Code(typed) => code(typed),
    };
    spans(line).into_iter().map(written).collect()
}

fn escaped(line: &str) -> String {
    let characters: Vec<_> = line.chars().collect();
    let mut escaped = String::new();
    for (at, &character) in characters.iter().enumerate() {
        let is_letter = |at: Option<usize>| at.and_then(|at| characters.get(at)).is_some_and(|c| c.is_alphanumeric());
        match character {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '_' if is_letter(at.checked_sub(1)) && is_letter(Some(at + 1)) => escaped.push('_'),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// Text that starts a line, where more characters have a meaning.
pub(super) fn line(line: &str) -> String {
    let mut escaped = inline(line, code);
    let digits = escaped.bytes().take_while(u8::is_ascii_digit).count();
    let is_special = if digits == 0 {
        escaped.starts_with(['#', '-', '+', '=', ':'])
    } else {
        escaped[digits..].starts_with(['.', ')'])
    };
    if is_special {
        escaped.insert(digits, '\\');
    }
    escaped
}

pub(super) fn prose(blocks: &[Block]) -> String {
    let written = |block: &Block| match block {
        Block::Paragraph(words) => line(words),
        Block::List(items) => Vec::from_iter(items.iter().map(|(mark, it)| format!("{mark} {}", line(it)))).join("\n"),
        Block::Verbatim(lines) => code_block(lines),
    };
    blocks.iter().map(written).collect::<Vec<_>>().join("\n\n")
}

/// Help text for one cell, which can hold no block.
pub(super) fn cell(help: &str) -> String {
    let lines = |block: &Block| match block {
        Block::Paragraph(words) => text(words),
        Block::List(items) => {
            Vec::from_iter(items.iter().map(|(mark, it)| format!("{mark} {}", text(it)))).join("<br>")
        }
        Block::Verbatim(lines) => {
            Vec::from_iter(lines.iter().filter(|it| !it.is_empty()).map(|it| cell_code(it))).join("<br>")
        }
    };
    blocks(help).iter().map(lines).collect::<Vec<_>>().join("<br><br>")
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

pub(super) fn code(typed: &str) -> String {
    let mut shown = String::new();
    for character in typed.chars() {
        if character.is_control() { shown.extend(character.escape_default()) } else { shown.push(character) }
    }
    if shown.trim().is_empty() {
        shown = format!("\"{shown}\"");
    }
    let fence = "`".repeat(longest_backtick_run(&shown) + 1);
    let pad = if shown.starts_with(['`', ' ']) || shown.ends_with(['`', ' ']) { " " } else { "" };
    format!("{fence}{pad}{shown}{pad}{fence}")
}

/// In a table a bar ends the cell even inside code.
pub(super) fn cell_code(typed: &str) -> String {
    code(typed).replace('|', "\\|")
}

pub(super) fn code_block(lines: &[String]) -> String {
    let lines = lines.join("\n");
    let fence = "`".repeat(longest_backtick_run(&lines).max(2) + 1);
    format!("{fence}text\n{lines}\n{fence}")
}

/// Leaves out the columns that are empty, and is empty without rows.
pub(super) fn table<const N: usize>(head: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.into_iter().collect();
    let used: Vec<_> = (0..N).filter(|&column| rows.iter().any(|row| !row[column].is_empty())).collect();
    if used.is_empty() {
        return String::new();
    }
    let written =
        |cells: [&str; N]| format!("| {} |", used.iter().map(|&it| cells[it]).collect::<Vec<_>>().join(" | "));
    let body = rows.iter().map(|row| written(row.each_ref().map(String::as_str)));
    [written(head), written(["---"; N])].into_iter().chain(body).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::super::text::one_line;
    use super::*;
    use crate::tests::seeded;

    const MARKUP: &str = r"([-a1 .|<>b`$()'\x22*_&#;!\[\]\\~=+:/]|<b>|&lt;|```|---){1,12}";

    /// The text of each paragraph or cell; any other markup fails.
    fn shown(markdown: &str) -> Vec<String> {
        let mut blocks = Vec::new();
        for event in
            Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH)
        {
            match event {
                Event::Start(Tag::Paragraph | Tag::TableCell) => blocks.push(String::new()),
                Event::Text(text) | Event::Code(text) => blocks.last_mut().unwrap().push_str(&text),
                Event::Start(Tag::Table(_) | Tag::TableHead | Tag::TableRow) | Event::End(_) => {}
                other => panic!("{other:?} in {markdown}"),
            }
        }
        blocks
    }

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn any_text_is_shown_as_it_is(help in MARKUP.prop_map(|it| one_line(&it)).prop_filter("blank", |it| !it.is_empty())) {
            let words: String = spans(&help).into_iter().map(|(Span::Text(it) | Span::Code(it))| it).collect();
            prop_assert_eq!(words.replace('`', ""), help.replace('`', ""));
            prop_assert_eq!(shown(&line(&help)), [words.as_str()]);
            let table = table(["A", "B", "C"], [[text(&help), cell_code(&help), "end".into()]]);
            prop_assert_eq!(shown(&table), ["A", "B", "C", &words, &help, "end"]);
        }
    }
}
