//! Keeps secret values out of reports, which CI uploads.

mod find;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};

pub use self::find::split_scheme;
use crate::Report;

/// What stands in the place of a secret.
pub const HIDDEN: &str = "[hidden]";
/// Evidence is cut to length, so a piece of a secret is hidden too once it is this long.
const PIECE: usize = 8;
/// Hiding every `1` or `on` would garble a report and protect nothing.
const SHORTEST: usize = 3;
/// A shorter secret is hidden only as a whole word.
const SHORTEST_WITHIN_A_WORD: usize = 6;
const URL_COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
/// What stands where evidence was cut.
const CUTS: [&str; 3] = ["…", "...", "*"];

/// The values that no report may show.
#[derive(Default)]
pub struct Secrets {
    values: BTreeSet<String>,
    pieces: HashSet<Vec<u8>>,
}

impl Secrets {
    /// Adds a value that is known to be secret, in each spelling that it gets on its way into a report.
    pub fn add(&mut self, value: &str) {
        let value = value.trim();
        if value.len() < SHORTEST {
            return;
        }
        let json = serde_json::Value::from(value).to_string();
        let spellings = [
            value.to_owned(),
            json[1..json.len() - 1].to_owned(),
            percent_encoding::percent_decode_str(value).decode_utf8_lossy().into_owned(),
            percent_encoding::utf8_percent_encode(value, URL_COMPONENT).to_string(),
        ];
        let lines = value.lines().map(str::trim).filter(|line| line.len() >= PIECE).map(str::to_owned);
        let encoded = (0..3).map(|offset| in_base64(value, offset)).filter(|encoded| encoded.len() >= PIECE);
        for spelling in spellings.into_iter().chain(lines).chain(encoded).filter(|spelling| spelling.len() >= SHORTEST)
        {
            self.pieces.extend(spelling.as_bytes().windows(PIECE).map(<[u8]>::to_vec));
            self.values.insert(spelling);
        }
    }

    /// The text with `[hidden]` in place of each secret.
    pub fn mask(&self, text: &str) -> String {
        let whole = self.values.iter().flat_map(|value| text.match_indices(value).map(|(at, it)| at..at + it.len()));
        let stands_out = |range: &Range<usize>| {
            let is_in_a_word = text[..range.start].ends_with(char::is_alphanumeric)
                || text[range.end..].starts_with(char::is_alphanumeric);
            range.len() >= SHORTEST_WITHIN_A_WORD || !is_in_a_word
        };
        let mut ranges: Vec<Range<usize>> = whole.filter(stands_out).chain(self.pieces_in(text)).collect();
        ranges.sort_by_key(|range| range.start);
        let (mut masked, mut end) = (String::with_capacity(text.len()), 0);
        for range in joined(ranges) {
            masked.extend([&text[end..range.start], HIDDEN]);
            end = range.end;
        }
        masked + &text[end..]
    }

    /// A secret may hold ordinary words, and those stay unless the text was cut there.
    fn pieces_in(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let windows = text.as_bytes().windows(PIECE).enumerate().filter(|(_, window)| self.pieces.contains(*window));
        let ranges = windows.map(|(at, _)| text.floor_char_boundary(at)..text.ceil_char_boundary(at + PIECE));
        joined(ranges).into_iter().filter(|range| {
            let is_cut = |cut: &&str| text[..range.start].ends_with(cut) || text[range.end..].starts_with(cut);
            CUTS.iter().any(is_cut) || find::looks_generated(&text[range.clone()])
        })
    }
}

/// The characters that `value` alone decides in a Base64 text, such as Basic credentials, after `offset` other bytes.
fn in_base64(value: &str, offset: usize) -> String {
    let encoded = BASE64_STANDARD_NO_PAD.encode(" ".repeat(offset) + value);
    encoded[(offset * 8).div_ceil(6)..(offset + value.len()) * 8 / 6].to_owned()
}

/// Joins the ranges that touch. They come in the order of their starts.
fn joined(ranges: impl IntoIterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut joined: Vec<Range<usize>> = Vec::new();
    for range in ranges {
        match joined.last_mut() {
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => joined.push(range),
        }
    }
    joined
}

impl Report {
    /// Masks all text that can come from a subject or a command line. Ids and the names of members stay.
    pub fn mask(&mut self, secrets: &Secrets) {
        let mut texts: Vec<&mut String> = self.error.iter_mut().chain(&mut self.notes).collect();
        for finding in &mut self.findings {
            texts.extend([&mut finding.message, &mut finding.help, &mut finding.label]);
            texts.extend(finding.notes.iter_mut().chain(&mut finding.reproduce));
            texts.extend(finding.trail.iter_mut().map(|step| &mut step.text));
        }
        texts.extend(self.members.iter_mut().map(|member| &mut member.evidence));
        texts.extend(self.changes.iter_mut().map(|change| &mut change.message));
        for check in &mut self.checks {
            texts.push(&mut check.detail);
            texts.extend(check.requirements.iter_mut().flat_map(|requirement| &mut requirement.observed));
            if let Some(failure) = &mut check.failure {
                texts.extend([&mut failure.expected, &mut failure.observed, &mut failure.reproduce]);
                texts.extend(failure.exchange.iter_mut().chain(&mut failure.stderr));
            }
        }
        texts.into_iter().for_each(|text| *text = secrets.mask(text));
    }
}
