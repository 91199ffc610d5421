//! The comments at a place in the code. The parser keeps none, so the file is read again.

use rustc_hash::FxHashMap;
use upheld_report::text_file;

use crate::code::{Code, Site};
use crate::index::FileId;
use crate::syntax::ir::Kind;

/// Of a longer comment, the lines that are nearest count.
const MAX_LINES: usize = 40;
/// A longer line holds so much that a comment at its end is not about one part.
const MAX_LINE_BYTES: usize = 400;

pub(super) struct Comments<'a> {
    code: &'a Code<'a>,
    lines: FxHashMap<FileId, Vec<String>>,
}

impl<'a> Comments<'a> {
    pub fn new(code: &'a Code<'a>) -> Self {
        Self { code, lines: FxHashMap::default() }
    }

    pub fn at(&mut self, sites: impl Iterator<Item = Site>) -> String {
        let code = self.code;
        let (mut found, mut seen) = (Vec::new(), Vec::new());
        for site in sites {
            let file = code.function(site.function).file;
            let lines = self.lines.entry(file).or_insert_with(|| {
                text_file::read(&code.files[file].path).unwrap_or_default().lines().map(str::to_owned).collect()
            });
            for line in starts(code, site) {
                if !seen.contains(&(file, line)) {
                    seen.push((file, line));
                    found.extend(around(lines, line as usize));
                }
            }
        }
        found.join(" ")
    }
}

/// The lines on which the expression and its statement start, and the item if that holds nothing else.
fn starts(code: &Code, site: Site) -> Vec<u32> {
    let (function, body) = (code.function(site.function).syntax, code.body(site.function));
    let mut lines = vec![body[site.expr].pos.line];
    let is_whole_item = body.ancestors(site.expr).all(|outer| match &body[outer].kind {
        Kind::Block { statements, tail } => {
            body.root == Some(outer) && statements.len() + usize::from(tail.is_some()) == 1
        }
        Kind::Struct(_) | Kind::Array(_) | Kind::Arm(_) => false,
        _ => {
            lines.extend(Some(body[outer].pos.line).filter(|line| Some(line) < lines.last()));
            true
        }
    });
    lines.extend(Some(function.pos.line).filter(|line| is_whole_item && Some(line) < lines.last()));
    lines.reverse();
    lines
}

/// The comments right above line `number`, which is counted from 1, and at its end.
fn around(lines: &[String], number: usize) -> Vec<String> {
    let Some((own, before)) = lines.get(..number).and_then(<[_]>::split_last) else { return Vec::new() };
    let above = before.iter().rev().take(MAX_LINES).map(|line| line.trim()).filter(|line| !line.starts_with("#["));
    let mut found: Vec<&str> =
        above.map_while(|line| line.strip_prefix("//").filter(|text| !text.starts_with('!'))).collect();
    found.reverse();
    if own.len() <= MAX_LINE_BYTES {
        let is_outside_strings = |at: &usize| own[..*at].matches('"').count().is_multiple_of(2);
        found.extend(own.match_indices("//").map(|(at, _)| at).find(is_outside_strings).map(|at| &own[at..]));
    }
    let texts = found.into_iter().map(|text| text.trim_start_matches('/').trim());
    texts.filter(|text| !text.is_empty()).map(str::to_owned).collect()
}
