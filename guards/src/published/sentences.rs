//! Finds a sentence in a doc or a comment, however it is wrapped and marked up.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser};
use upheld_report::Place;

use super::text::Source;
use crate::Subject;

/// Where `file` says it, or a clause that tells why it does not.
pub(super) fn find(subject: &Subject, file: &str, sentence: &str) -> Result<Place, String> {
    let source = Source::open(subject, file)?;
    let is_markdown = [".md", ".markdown", ".mdx"].iter().any(|ending| file.to_lowercase().ends_with(ending));
    let span = span_of(&source.text, is_markdown, sentence);
    span.map(|span| source.place(span)).ok_or_else(|| format!("`{}` does not say it", source.name))
}

fn span_of(text: &str, is_markdown: bool, sentence: &str) -> Option<Range<usize>> {
    let text = if is_markdown { shown_words(text) } else { words(text, 0) };
    [words(sentence, 0), shown_words(sentence)].iter().filter(|wanted| !wanted.is_empty()).find_map(|wanted| {
        let found =
            text.windows(wanted.len()).find(|run| run.iter().map(|it| &it.0).eq(wanted.iter().map(|it| &it.0)))?;
        Some(found.first()?.1.start..found.last()?.1.end)
    })
}

/// Lower-cased words, and the signs that change a meaning. Scripts without spaces count by the character.
fn words(text: &str, offset: usize) -> Vec<(String, Range<usize>)> {
    let is_letter = |character: char| character.is_alphanumeric() && character < '\u{2e80}';
    let mut words: Vec<(String, Range<usize>)> = Vec::new();
    let mut in_word = false;
    for (at, character) in text.char_indices() {
        let span = offset + at..offset + at + character.len_utf8();
        match words.last_mut() {
            Some((word, whole)) if in_word && is_letter(character) => {
                word.extend(character.to_lowercase());
                whole.end = span.end;
            }
            _ if character.is_alphanumeric() || "<>=".contains(character) => {
                words.push((character.to_lowercase().collect(), span))
            }
            _ => {}
        }
        in_word = is_letter(character);
    }
    words
}

/// What a reader sees: not the addresses of links, nor what is commented out.
fn shown_words(markdown: &str) -> Vec<(String, Range<usize>)> {
    let mut shown = Vec::new();
    let markup = super::text::fixed(r"(?s)<!--.*?(-->|$)|<[^>]*>");
    for (event, span) in Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Text(text) if *text != markdown[span.clone()] => {
                shown.extend(words(&text, 0).into_iter().map(|(word, _)| (word, span.clone())));
            }
            Event::Text(_) | Event::Code(_) => shown.extend(words(&markdown[span.clone()], span.start)),
            Event::Start(pulldown_cmark::Tag::HtmlBlock) => {
                let text =
                    markup.replace_all(&markdown[span.clone()], |tag: &regex_lite::Captures| " ".repeat(tag[0].len()));
                shown.extend(words(&text, span.start));
            }
            _ => {}
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::span_of;

    const SENTENCE: &str = "Two spellings of one directory give one identity.";

    #[test]
    fn wrapping_markup_and_comment_signs_do_not_hide_a_sentence() {
        let markdown = "> Two *spellings* of one [directory](https://example.org/dirs)\n> give **one** `identity`.";
        assert!(span_of(markdown, true, SENTENCE).is_some());
        assert!(span_of(&format!("<p align=\"center\">\n{SENTENCE}\n</p>"), true, SENTENCE).is_some());
        assert!(
            span_of("    /// Two spellings of one\n    /// directory give one identity.\n", false, SENTENCE).is_some()
        );
    }

    #[test]
    fn a_changed_or_commented_out_sentence_is_gone() {
        assert!(span_of("Two spellings of one directory may give one identity.", true, SENTENCE).is_none());
        assert!(span_of(&format!("<!--\n\n{SENTENCE}\n-->"), true, SENTENCE).is_none());
        assert!(span_of("It waits 100 seconds.", true, "It waits 10").is_none());
        assert!(span_of("It holds for n > 3.", true, "It holds for n < 3.").is_none());
    }
}
