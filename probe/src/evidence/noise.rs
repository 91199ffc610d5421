//! Learns which words of which lines vary by themselves, and masks just those.

use std::collections::{BTreeMap, HashMap, HashSet};

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// Stands for one word. Followed by a number, for one of that length.
pub(super) const WORD: char = '\u{e000}';
/// Stands for any text.
pub(super) const ANY: char = '\u{e001}';
/// Shorter words have one length by chance.
const TELLING_LENGTH: usize = 6;
/// How many lines are looked at for the counterpart of one.
const WINDOW: usize = 48;
const MAX_LOOSE: usize = 64;

/// Words, runs of spaces, and single marks. A decimal number is one word.
pub(super) fn tokens(line: &str) -> Vec<&str> {
    let is_word = |character: char| character.is_alphanumeric() || character == '_' || character == WORD;
    let mut tokens = Vec::new();
    let mut rest = line;
    while let Some(first) = rest.chars().next() {
        let digit_at = |at: usize| rest.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
        let goes_on = |(at, character): &(usize, char)| match first {
            ' ' => *character == ' ',
            _ => is_word(first) && (is_word(*character) || (*character == '.' && digit_at(at - 1) && digit_at(at + 1))),
        };
        let end = rest.char_indices().skip(1).find(|next| !goes_on(next)).map_or(rest.len(), |(at, _)| at);
        tokens.push(&rest[..end]);
        rest = &rest[end..];
    }
    tokens
}

pub(super) fn is_wild(token: &str) -> bool {
    token.starts_with([WORD, ANY])
}

/// Of a word, or of those that a hole stands for.
pub(super) fn length(token: &str) -> Option<usize> {
    token.strip_prefix(WORD).map_or(Some(token.len()), |length| length.parse().ok())
}

/// The masked tokens of a line: their place, and their length where that never varied.
type Holes = Vec<(usize, Option<usize>)>;

#[derive(Default)]
pub(super) struct Mask {
    /// Masked lines, by number of tokens and holes. The most general holes come first.
    templates: HashMap<usize, BTreeMap<(isize, Holes), HashSet<String>>>,
    /// Masked lines whose number of tokens varies.
    loose: Vec<String>,
    /// Lines whose words come in any order, as those of a printed set do.
    unordered: HashSet<String>,
}

impl Mask {
    /// Learns from runs that ought to be the same.
    pub(super) fn learn(&mut self, samples: &[&[String]]) {
        let Some((first, others)) = samples.split_first() else { return };
        for other in others.iter().filter(|other| *other != first) {
            let (ours, theirs) = (self.apply(first), self.apply(other));
            let mut candidates: std::collections::VecDeque<Vec<&str>> =
                surplus(&theirs, &ours).into_iter().map(tokens).collect();
            for line in surplus(&ours, &theirs).into_iter().map(tokens) {
                if let Some(counterpart) = closest(&line, candidates.iter()).and_then(|index| candidates.remove(index))
                {
                    self.add(&line, &counterpart);
                }
            }
        }
    }

    fn add(&mut self, one: &[&str], other: &[&str]) {
        if in_any_order(one) == in_any_order(other) {
            self.unordered.insert(in_any_order(one));
            return;
        }
        if one.len() != other.len() {
            let ops = capture_diff_slices(Algorithm::Myers, one, other);
            let kept = |op: &similar::DiffOp| Some(one[op.old_range()].concat()).filter(|_| op.tag() == DiffTag::Equal);
            let template: String = ops.iter().map(|op| kept(op).unwrap_or(ANY.into())).collect();
            if self.loose.len() < MAX_LOOSE && tokens(&template).iter().any(|token| is_literal_word(token)) {
                self.loose.insert(0, template);
            }
            return;
        }
        let varying = one.iter().zip(other).enumerate().filter(|(_, (one, other))| one != other || is_wild(one));
        let hole = |(at, (one, other)): (usize, (&&str, &&str))| {
            (at, length(one).filter(|kept| *kept >= TELLING_LENGTH && length(other) == Some(*kept)))
        };
        let holes: Holes = varying.map(hole).collect();
        let template = fill(one, &holes);
        if template.contains(ANY) {
            return self.loose.insert(0, template);
        }
        let generality = holes.iter().map(|(_, length)| if length.is_some() { -2 } else { -3 }).sum();
        self.templates.entry(one.len()).or_default().entry((generality, holes)).or_default().insert(template);
    }

    pub(super) fn apply(&self, lines: &[String]) -> Vec<String> {
        if self.templates.is_empty() && self.loose.is_empty() && self.unordered.is_empty() {
            return lines.to_vec();
        }
        lines.iter().map(|line| self.masked(&tokens(line)).unwrap_or_else(|| line.clone())).collect()
    }

    fn masked(&self, line: &[&str]) -> Option<String> {
        let unordered = (!self.unordered.is_empty()).then(|| self.unordered.get(&in_any_order(line))).flatten();
        unordered.or_else(|| self.loose.iter().find(|template| matches(&tokens(template), line))).cloned().or_else(
            || {
                self.templates.get(&line.len())?.iter().find_map(|((_, holes), known)| {
                    let fits = holes.iter().all(|(at, length)| length.is_none_or(|length| line[*at].len() == length));
                    known.get(&fill(line, holes)).filter(|_| fits).cloned()
                })
            },
        )
    }
}

/// The same for every order of the same tokens.
fn in_any_order(line: &[&str]) -> String {
    let mut sorted = line.to_vec();
    sorted.sort_by_key(|token| (!is_literal_word(token), *token));
    let (words, marks) = sorted.split_at(sorted.partition_point(|token| is_literal_word(token)));
    format!("(in any order) {} {}", words.join(" "), marks.concat().trim())
}

pub(super) fn is_literal_word(token: &str) -> bool {
    token.starts_with(char::is_alphanumeric)
}

fn fill(line: &[&str], holes: &Holes) -> String {
    let mut holes = holes.iter().peekable();
    let mut filled = String::new();
    for (at, token) in line.iter().enumerate() {
        match holes.next_if(|(hole, _)| *hole == at).filter(|_| !token.starts_with(ANY)) {
            Some((_, Some(length))) => filled += &format!("{WORD}{length}"),
            Some((_, None)) => filled.push(WORD),
            None => filled += token,
        }
    }
    filled
}

/// Whether `line` is `template` with its holes filled.
pub(super) fn matches(template: &[&str], line: &[&str]) -> bool {
    let (mut at, mut read, mut retry) = (0, 0, None);
    while read < line.len() {
        match (template.get(at), retry) {
            (Some(token), _) if token.starts_with(ANY) => (at, retry) = (at + 1, Some((at + 1, read + 1))),
            (Some(token), _) if *token == line[read] || is_wild(token) => (at, read) = (at + 1, read + 1),
            (_, Some((after_hole, next))) => (at, read, retry) = (after_hole, next, Some((after_hole, next + 1))),
            (_, None) => return false,
        }
    }
    template[at..].iter().all(|token| token.starts_with(ANY))
}

/// The lines of `lines` that `others` does not have as often.
pub(super) fn surplus<'a>(lines: &'a [String], others: &[String]) -> Vec<&'a str> {
    let mut available = counts(others);
    let mut take = |line: &str| available.get_mut(line).filter(|count| **count > 0).map(|count| *count -= 1).is_some();
    lines.iter().map(String::as_str).filter(|line| !take(line)).collect()
}

pub(super) fn counts(lines: &[String]) -> HashMap<&str, usize> {
    let mut counts = HashMap::new();
    lines.iter().for_each(|line| *counts.entry(line.as_str()).or_default() += 1);
    counts
}

/// The first of the candidates that is most like `line`, if any is like it at all.
pub(super) fn closest<'a>(line: &[&str], candidates: impl Iterator<Item = &'a Vec<&'a str>>) -> Option<usize> {
    let likeness = |other: &[&str]| {
        let same = |(one, other): &(&&str, &&str)| one == other || is_wild(one) || is_wild(other);
        if other.len() == line.len() {
            return 1 + 2 * line.iter().zip(other).filter(same).count();
        }
        line.iter().zip(other).take_while(same).count()
            + line.iter().rev().zip(other.iter().rev()).take_while(same).count()
    };
    let scored = candidates.take(WINDOW).map(|candidate| likeness(candidate)).enumerate();
    scored.filter(|(_, score)| *score > 0).min_by_key(|(_, score)| std::cmp::Reverse(*score)).map(|(index, _)| index)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(samples: &[&str], text: &str) -> String {
        let split = |text: &str| text.lines().map(String::from).collect::<Vec<_>>();
        let samples: Vec<_> = samples.iter().map(|sample| split(sample)).collect();
        let mut mask = Mask::default();
        mask.learn(&samples.iter().map(Vec::as_slice).collect::<Vec<_>>());
        mask.apply(&split(text)).join("\n").replace([WORD, ANY], "*")
    }

    #[test]
    fn only_the_word_that_varied_is_masked() {
        let samples = ["pid 10 saw 3 books", "pid 11 saw 3 books"];
        assert_eq!(masked(&samples, "pid 99 saw 3 books"), "pid * saw 3 books");
        assert_eq!(masked(&samples, "pid 99 saw 1 books"), "pid 99 saw 1 books");
    }

    #[test]
    fn a_clock_that_rolls_over_widens_the_mask() {
        assert_eq!(masked(&["at 1:58 ok", "at 1:59 ok", "at 2:00 ok"], "at 7:07 ok"), "at *:* ok");
    }

    #[test]
    fn shuffled_lines_find_their_counterparts() {
        assert_eq!(masked(&["1.5ms job a\n1.7ms job b", "2.1ms job b\n980us job a"], "9ms job b"), "* job b");
    }

    #[test]
    fn a_name_of_several_words_is_masked_whole() {
        assert_eq!(masked(&["wrote x-y to disk", "wrote z to disk"], "wrote a-b-c to disk"), "wrote * to disk");
    }

    #[test]
    fn a_random_token_keeps_its_length() {
        assert_eq!(masked(&["a1b2c3d4", "e5f6a7b8"], "00000000\n0000"), "*8\n0000");
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded::seeded(500))]

        #[test]
        fn tokens_make_up_the_line(line in ".*") {
            proptest::prop_assert_eq!(tokens(&line).concat(), line);
        }

        #[test]
        fn a_varying_number_is_masked_and_no_word_beside_it(before in "[a-z :/=-]{0,20}", after in "[a-z :/=-]{0,20}", [one, two, three] in [0..999u32, 1000..2000, 0..99_999]) {
            let line = |number: u32, word: &str| format!("{before} {number} {word} {after}");
            let samples = [line(one, "kept"), line(two, "kept")];
            let samples = [samples[0].as_str(), &samples[1]];
            proptest::prop_assert_eq!(masked(&samples, &line(three, "kept")), format!("{before} * kept {after}"));
            proptest::prop_assert_eq!(masked(&samples, &line(three, "other")), line(three, "other"));
        }
    }
}
