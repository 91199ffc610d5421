//! Findings, each with the lines that it points at.

use std::collections::HashMap;

use maud::{Markup, html};

use super::{Card, block, evidence, prose};
use crate::excerpt::lines_of;
use crate::{Finding, Place, Severity, View, printable};

/// Of a long line, this many characters are quoted on each side of the place.
const AROUND: usize = 160;

pub(super) fn cards(findings: &[Finding], view: &View) -> Vec<Card> {
    let mut files: HashMap<String, Vec<Vec<char>>> = HashMap::new();
    let mut quote = |at: &Place, label: &str| {
        let lines = files.entry(at.file.clone()).or_insert_with(|| lines_of(&view.root.join(&at.file)));
        let line = (at.line as usize).checked_sub(1).and_then(|index| lines.get(index));
        html! {
            p { code.quiet { (printable(&view.in_repository(&at.file))) ":" (at.line) } " " (prose(label)) }
            @if let Some(line) = line { (marked(line, at)) }
        }
    };
    let card = |finding: &Finding| Card {
        fails: finding.severity == Severity::Error || view.gate.deny_warnings,
        rule: finding.rule.to_owned(),
        message: finding.message.clone(),
        setting: String::new(),
        evidence: html! {
            @if let Some(place) = &finding.place { (quote(place, &finding.label)) }
            @for step in &finding.trail { (quote(&step.place, &step.text)) }
            @for note in &finding.notes { (evidence(note)) }
            (block("Reproduce", finding.reproduce.as_slice()))
            @if !finding.help.is_empty() { p { b { "Help: " } (prose(&finding.help)) } }
        },
    };
    findings.iter().map(card).collect()
}

fn marked(line: &[char], at: &Place) -> Markup {
    let start = (at.column.saturating_sub(1) as usize).min(line.len());
    let end = start.saturating_add(at.width as usize).min(line.len());
    let text = |from: usize, to: usize| String::from_iter(&line[from..to.min(line.len())]);
    html! {
        pre { (text(start.saturating_sub(AROUND), start).trim_start()) mark { (text(start, end)) } (text(end, end + AROUND)) }
    }
}
