//! Puts the reference between the markers of a file that a person wrote.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use super::{NOTICE, Obstacle, is_generated};
use crate::Error;

const BEGIN: &str = "<!-- upheld:begin -->";
const END: &str = "<!-- upheld:end -->";

/// The file's new content. `render` is given the level of the heading that the text will stand under, if any.
pub(super) fn place(current: Option<&str>, render: impl Fn(Option<usize>) -> String) -> Result<String, Obstacle> {
    let text = current.unwrap_or_default();
    let Markers { begins, ends, level } = find(text);
    let broken = |message: String, span: &Range<usize>| {
        let suggestion = format!("leave one `{BEGIN}` and, below it, one `{END}`, each on a line of its own");
        Err(Obstacle::Markers(Error::new(message).at(text, Some(span.clone())).suggest(suggestion)))
    };
    match (&begins[..], &ends[..]) {
        ([], []) if text.trim().is_empty() || is_generated(text) => {
            Ok(format!("<!-- {NOTICE} -->\n\n{}", render(None)))
        }
        ([], []) => {
            let error = Error::new("has no markers, and upheld did not generate it");
            let suggestion =
                format!("put the lines `{BEGIN}` and `{END}` where the reference goes, or remove the file");
            Err(Obstacle::Unmarked(error.suggest(suggestion)))
        }
        ([_, second, ..], _) => broken(format!("the marker `{BEGIN}` is doubled"), second),
        (_, [_, second, ..]) => broken(format!("the marker `{END}` is doubled"), second),
        ([begin], []) => broken(format!("the marker `{END}` is missing"), begin),
        ([], [end]) => broken(format!("the marker `{BEGIN}` is missing"), end),
        ([begin], [end]) if end.start < begin.start => broken(format!("the marker `{END}` comes first"), end),
        ([begin], [end]) => {
            let between = format!("\n\n{}\n", render(Some(level)));
            let between = if text[begin.end..].starts_with('\r') { between.replace('\n', "\r\n") } else { between };
            Ok([&text[..begin.end], &between, &text[end.start..]].concat())
        }
    }
}

struct Markers {
    /// Their lines, without the line ends.
    begins: Vec<Range<usize>>,
    ends: Vec<Range<usize>>,
    /// The level of the last heading above the first marker.
    level: usize,
}

/// A marker that is quoted in code is no marker.
fn find(text: &str) -> Markers {
    let start = text.len() - text.trim_start_matches('\u{feff}').len();
    let mut markers = Markers { begins: Vec::new(), ends: Vec::new(), level: 1 };
    for (event, span) in Parser::new(&text[start..]).into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { level, .. }) if markers.begins.is_empty() => markers.level = level as usize,
            Event::Html(_) => {
                let at = start + span.start;
                let line_start = text[..at].rfind('\n').map_or(start, |newline| newline + 1);
                let line = text[line_start..].lines().next().unwrap_or_default();
                let is = |marker: &str| line.replace([' ', '\t'], "") == marker.replace(' ', "");
                let list = if is(BEGIN) { &mut markers.begins } else { &mut markers.ends };
                let span = line_start..line_start + line.len();
                if (is(BEGIN) || is(END)) && list.last() != Some(&span) {
                    list.push(span);
                }
            }
            _ => {}
        }
    }
    markers
}

#[cfg(test)]
mod tests {
    use super::*;

    fn placed(text: &str) -> Result<String, String> {
        place(Some(text), |level| format!("level {level:?}\n")).map_err(|obstacle| obstacle.error().message.clone())
    }

    #[test]
    fn text_outside_the_markers_stays_byte_for_byte() {
        let text = format!("\u{feff}# A\r\n## B  \r\n{BEGIN}\r\nold\r\n# old\r\n{END}\r\ntail");
        let expected = format!("\u{feff}# A\r\n## B  \r\n{BEGIN}\r\n\r\nlevel Some(2)\r\n\r\n{END}\r\ntail");
        assert_eq!(placed(&text).unwrap(), expected);
        assert_eq!(placed(&expected).unwrap(), expected);
    }

    #[test]
    fn a_marker_that_is_quoted_in_code_is_no_marker() {
        let quoted = format!("Write `{BEGIN}`:\n\n```\n{BEGIN}\n{END}\n```\n\n");
        assert!(placed(&quoted).unwrap_err().contains("no markers"));
        assert!(placed(&format!("{quoted}{BEGIN}\n{END}\n")).unwrap().starts_with(&quoted));
    }

    #[test]
    fn anything_but_one_pair_in_order_is_refused() {
        for (lines, cause) in [
            (vec![BEGIN], "end -->` is missing"),
            (vec![END], "begin -->` is missing"),
            (vec![END, BEGIN], "comes first"),
            (vec![BEGIN, END, BEGIN, END], "begin -->` is doubled"),
            (vec![BEGIN, END, END], "end -->` is doubled"),
        ] {
            assert!(placed(&lines.join("\n")).unwrap_err().contains(cause), "{lines:?}");
        }
    }
}
