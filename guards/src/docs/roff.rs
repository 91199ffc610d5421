//! Man pages as blocks: one for each paragraph. The tag of a `.TP`, `.IP` or `.It` is its lead.

use super::Block;

pub(super) fn blocks(source: &str) -> Vec<Block> {
    let mut blocks: Vec<Block> = vec![Block { line: 1, ..Block::default() }];
    let mut heading = String::new();
    let mut wants_tag = false;
    for (number, line) in (1..).zip(source.lines()) {
        let (request, rest) = match line.strip_prefix(['.', '\'']) {
            Some(call) => call.split_once(' ').unwrap_or((call, "")),
            None => ("", line),
        };
        let text = match request {
            _ if request.starts_with("\\\"") => String::new(),
            "BR" | "RB" | "BI" | "IB" | "IR" | "RI" => {
                shlex::split(&plain(rest)).map_or_else(|| plain(rest), |words| words.concat())
            }
            "It" | "Fl" | "Op" => format!("{request} {}", plain(rest)).replace("Fl ", "-").replace("It ", ""),
            _ => plain(rest).replace('"', ""),
        };
        if matches!(request, "SH" | "Sh") {
            heading.clone_from(&text);
        }
        if matches!(request, "SH" | "SS" | "Sh" | "TP" | "HP" | "IP" | "PP" | "P" | "LP" | "Pp" | "It") {
            blocks.push(Block { line: number, headings: [heading.clone()].into(), list: 1, ..Block::default() });
            wants_tag = matches!(request, "TP" | "HP" | "IP" | "It");
        }
        let Some(block) = blocks.last_mut() else { continue };
        if wants_tag && !text.is_empty() && !matches!(request, "TP" | "HP") {
            block.lead.push(text.clone());
            wants_tag = false;
        }
        block.text += &format!("{text}\n");
        block.raw += &format!("{line}\n");
    }
    blocks
}

/// Without font changes and other escapes.
fn plain(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        if letter != '\\' {
            out.push(if letter == '`' { '\'' } else { letter });
            continue;
        }
        match letters.next() {
            Some('f' | '*') => match letters.next() {
                Some('(') => drop(letters.nth(1)),
                Some('[') => drop(letters.find(|letter| *letter == ']')),
                _ => {}
            },
            Some('(') => out.extend(letters.nth(1).map(|_| ' ')),
            Some('[') => out.extend(letters.find(|letter| *letter == ']').map(|_| ' ')),
            Some('"') => break,
            Some('&' | '^' | '|' | '/' | ',' | '%' | ':' | 'c') | None => {}
            Some(other) => out.push(other),
        }
    }
    out
}
