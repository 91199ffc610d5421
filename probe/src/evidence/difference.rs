//! What holds in every run of one kind and in no run of another.

use std::collections::HashMap;

use super::echo::Terms;
use super::noise::{ANY, Mask, WORD, counts, is_literal_word, is_wild, length, matches, surplus, tokens};
use super::observation::{Channel, Observation};
use super::screen::FRAME;

const SHOWN_LINES: usize = 2;
const SHOWN_CHARACTERS: usize = 100;
/// A line with this many masked words is packed or encrypted, and could hide any change.
const MOST_HOLES: usize = 24;
/// This many lines may come and go by themselves, as a tip or a warning does, in runs that still count as steady.
const MOST_OCCASIONAL: usize = 2;

#[derive(Debug, Clone)]
struct Change {
    channel: Channel,
    removed: Vec<String>,
    added: Vec<String>,
    /// The lines are the same, and their order is not.
    reordered: bool,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Difference {
    changes: Vec<Change>,
    /// Something varied among runs of one kind.
    noisy: bool,
    /// No mask made the runs of one kind alike, so that a difference may have gone unseen.
    pub(crate) unsteady: bool,
    /// A channel that varies by itself on one side only, and whether that is the first side.
    pub(crate) lopsided: Option<(Channel, bool)>,
}

/// The lines that every one of `ours` has more often than any of `theirs`.
fn always_more<'a>(ours: &[&'a [String]], theirs: &[&[String]]) -> Vec<String> {
    let our_counts: Vec<_> = ours.iter().map(|sample| counts(sample)).collect();
    let their_counts: Vec<_> = theirs.iter().map(|sample| counts(sample)).collect();
    let mut seen: HashMap<&str, usize> = HashMap::new();
    let first = ours.first().copied().unwrap_or_default();
    let exceeds = |line: &&'a String| {
        let occurrence = *seen.entry(line).and_modify(|count| *count += 1).or_insert(1);
        let has_it =
            |counts: &HashMap<&str, usize>| counts.get(line.as_str()).is_some_and(|count| *count >= occurrence);
        our_counts.iter().all(has_it) && !their_counts.iter().any(has_it)
    };
    first.iter().filter(exceeds).cloned().collect()
}

fn distinct<'a>(samples: impl IntoIterator<Item = &'a [String]>) -> Vec<&'a [String]> {
    let mut found = Vec::new();
    for sample in samples {
        if !found.contains(&sample) {
            found.push(sample);
        }
    }
    found
}

fn covers(template: &str, line: &str) -> bool {
    let (template, line) = (tokens(template), tokens(line));
    let has_other_length = |(hole, word): (&&str, &&str)| {
        let fixed = hole.strip_prefix(WORD).and(length(hole));
        fixed.zip(length(word)).is_some_and(|(fixed, length)| fixed != length)
    };
    template.iter().any(|token| is_wild(token))
        && matches(&template, &line)
        && !template.iter().zip(&line).any(has_other_length)
}

impl Change {
    fn between(channel: Channel, before: &[&[String]], after: &[&[String]]) -> Option<Self> {
        let (mut removed, mut added) = (always_more(before, after), always_more(after, before));
        // A word that one side happened to keep says nothing against a side where it varies.
        if removed.len() * added.len() < 10_000 {
            removed.retain(|old| {
                let twin = added.iter().position(|new| covers(old, new) || covers(new, old));
                twin.map(|index| added.remove(index)).is_none()
            });
        }
        let changed = !(removed.is_empty() && added.is_empty());
        changed.then_some(Self { channel, removed, added, reordered: false })
    }

    /// Looks past the lines that only one side has.
    fn in_order(channel: Channel, before: &[&[String]], after: &[&[String]]) -> Option<Self> {
        let ([before], [after]) = (before, after) else { return None };
        let (old, new) = (counts(before), counts(after));
        let shared = |lines: &'_ [String]| -> Vec<String> {
            lines.iter().filter(|line| old.get(line.as_str()) == new.get(line.as_str())).cloned().collect()
        };
        let (before, after) = (shared(before), shared(after));
        let first = before.iter().zip(&after).position(|(old, new)| old != new)?;
        let from_there = |lines: Vec<String>| lines.into_iter().skip(first).take(SHOWN_LINES).collect();
        Some(Self { channel, removed: from_there(before), added: from_there(after), reordered: true })
    }
}

impl Difference {
    /// Also gives what was set aside as an echo of `terms`.
    pub(crate) fn between(
        before: &[&Observation],
        after: &[&Observation],
        channels: &[Channel],
        terms: &Terms,
    ) -> (Self, Self) {
        let (mut real, mut echoed) = (Self::default(), Self::default());
        for &channel in channels {
            let raw = [before, after].map(|side| distinct(side.iter().map(|sample| sample.on(channel))));
            if raw[0].len() == 1 && raw[0] == raw[1] {
                continue;
            }
            let mut mask = Mask::default();
            if channel != Channel::Status {
                raw.iter().for_each(|side| mask.learn(side));
            }
            let owned = raw.each_ref().map(|side| side.iter().map(|sample| mask.apply(sample)).collect::<Vec<_>>());
            let masked = owned.each_ref().map(|side| distinct(side.iter().map(Vec::as_slice)));
            real.noisy |= raw.iter().any(|side| side.len() > 1);
            real.unsteady |= masked.iter().zip(&raw).any(|(masked, raw)| !is_steady(channel, masked, raw));
            if (raw[0].len() == 1) != (raw[1].len() == 1) {
                real.lopsided.get_or_insert((channel, raw[0].len() > 1));
            }
            // A mask may swallow a line that never varied, so the lines as they were have their say too.
            let swallowed = || {
                Change::between(channel, &raw[0], &raw[1])
                    .filter(|change| !change.removed.is_empty() && !change.added.is_empty())
            };
            let change = Change::between(channel, &masked[0], &masked[1]).or_else(swallowed);
            let mut found = None;
            if let Some(mut change) = change {
                let whole = change.clone();
                terms.drop_echoes(channel, &mut change.removed, &mut change.added);
                if change.removed.is_empty() && change.added.is_empty() {
                    echoed.changes.push(whole);
                } else {
                    found = Some(change);
                }
            }
            real.changes.extend(found.or_else(|| Change::in_order(channel, &masked[0], &masked[1])));
        }
        (real, echoed)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    pub(crate) fn is_on(&self, channel: Channel) -> bool {
        self.changes.iter().any(|change| change.channel == channel)
    }

    /// One side varies by itself and the other never does.
    pub(crate) fn of_steadiness(channel: Channel, first_varies: bool) -> Self {
        let [removed, added] = [first_varies, !first_varies].map(|varies| {
            vec![if varies { "(differs from run to run)" } else { "(the same in every run)" }.to_owned()]
        });
        Self { changes: vec![Change { channel, removed, added, reordered: false }], ..Self::default() }
    }

    /// How many runs of each kind must agree: more where chance or load could have made the difference.
    pub(crate) fn samples_needed(&self) -> usize {
        let numbers_only = |change: &Change| {
            let shape = |lines: &[String]| lines.concat().replace(|c: char| c.is_ascii_digit() || c == ' ', "");
            shape(&change.removed) == shape(&change.added)
        };
        let frames_only =
            |change: &Change| change.removed.iter().chain(&change.added).all(|line| line.starts_with(FRAME));
        if self.unsteady || self.changes.iter().all(frames_only) {
            return 8;
        }
        let may_be_chance = self.changes.iter().all(|change| change.reordered || numbers_only(change));
        2 + 2 * usize::from(self.noisy) + 2 * usize::from(may_be_chance)
    }

    /// How many more words there are afterwards.
    pub(crate) fn growth(&self) -> isize {
        let words = |lines: &[String]| lines.iter().map(|line| line.split_whitespace().count()).sum::<usize>() as isize;
        self.changes.iter().map(|change| words(&change.added) - words(&change.removed)).sum()
    }

    /// Such as "stdout and files".
    pub(crate) fn channels(&self) -> String {
        let nouns: Vec<&str> = self.changes.iter().map(|change| change.channel.noun()).collect();
        nouns.join(" and ")
    }

    /// A few lines of each side, the same from run to run.
    pub(crate) fn short(&self) -> String {
        let mut shown = Vec::new();
        for change in self.changes.iter().take(2) {
            let skip = change.removed.first().zip(change.added.first()).map_or(0, |(old, new)| {
                let common =
                    timeless(old).chars().zip(timeless(new).chars()).take_while(|(old, new)| old == new).count();
                if common > SHOWN_CHARACTERS - 20 { common - 20 } else { 0 }
            });
            for (sign, lines) in [('-', &change.removed), ('+', &change.added)] {
                shown.extend(lines.iter().take(SHOWN_LINES).map(|line| format!("{sign} {}", excerpt(line, skip))));
                if lines.len() > SHOWN_LINES {
                    shown.push(format!("{sign} ..."));
                }
            }
        }
        shown.join("\n")
    }
}

/// Steady runs have the same lines in some order, but for occasional ones, and something that no mask hides.
fn is_steady(channel: Channel, masked: &[&[String]], raw: &[&[String]]) -> bool {
    let Some((first, others)) = masked.split_first() else { return true };
    let count = |line: &String, test: fn(&str) -> bool| tokens(line).into_iter().filter(|token| test(token)).count();
    let holds_still = |line: &String| !line.trim().is_empty() && raw.iter().all(|sample| sample.contains(line));
    let all_masked = first.iter().any(|line| line.contains([WORD, ANY]))
        && first.iter().all(|line| count(line, is_literal_word) == 0)
        && !raw[0].iter().take(64).any(holds_still);
    let is_scrambled = first.iter().any(|line| line.contains(WORD) && count(line, is_wild) >= MOST_HOLES);
    let occasional = if channel == Channel::Status { 0 } else { MOST_OCCASIONAL };
    let is_near = |other: &&[String]| surplus(other, first).len() + surplus(first, other).len() <= occasional;
    !all_masked && !is_scrambled && others.iter().all(is_near)
}

/// Masks clocks and durations, which may have stood still for the few runs that were made.
fn timeless(line: &str) -> String {
    let words = tokens(line);
    let is_number = |word: &str| word.starts_with(|c: char| c.is_ascii_digit()) || is_wild(word);
    let at = |index: Option<usize>| index.and_then(|index| words.get(index)).copied().unwrap_or("");
    let is_timely = |index: usize| {
        let (word, back) = (words[index], |by: usize| at(index.checked_sub(by)));
        // In `main.rs:3:17` they are a line and a column.
        let follows_file = |by: usize| back(by) == ":" && back(by + 2) == "." && !is_number(back(by + 1));
        let in_clock = (at(Some(index + 1)) == ":" && is_number(at(Some(index + 2))) && !follows_file(1))
            || (back(1) == ":" && is_number(back(2)) && !follows_file(3));
        let unit = word.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let digits = word.bytes().take_while(u8::is_ascii_digit).count();
        is_number(word)
            && ((in_clock && (digits == 2 || word.contains('T')))
                || digits >= 10
                || ["ms", "µs", "us", "ns"].contains(&unit)
                || (unit == "s" && word.contains('.')))
    };
    (0..words.len()).map(|index| if is_wild(words[index]) || is_timely(index) { "*" } else { words[index] }).collect()
}

/// One line for a report, without what would differ in the next.
pub(crate) fn excerpt(line: &str, skip: usize) -> String {
    let line = timeless(line);
    let mut shown = if skip > 0 { "...".to_owned() } else { String::new() };
    for character in line.chars().skip(skip).take(SHOWN_CHARACTERS) {
        if character.is_control() { shown.extend(character.escape_debug()) } else { shown.push(character) }
    }
    if line.chars().count() > skip + SHOWN_CHARACTERS {
        shown += "...";
    }
    shown
}

/// The first lines in which two runs differ as they are.
pub(crate) fn first_deviation(one: &Observation, other: &Observation) -> Option<(Channel, String)> {
    let channel = Channel::ALL.into_iter().find(|channel| one.on(*channel) != other.on(*channel))?;
    let mut mask = Mask::default();
    mask.learn(&[one.on(channel), other.on(channel)]);
    let masked = mask.apply(one.on(channel));
    let shown = match masked.iter().find(|line| line.contains([WORD, ANY])) {
        Some(line) => format!("this line varies at `*`: {}", excerpt(line, 0)),
        None => "its lines vary, or their order".to_owned(),
    };
    Some((channel, shown))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn between(before: &[&str], after: &[&str]) -> Difference {
        let [before, after] =
            [before, after].map(|side| side.iter().map(|text| Observation::of(0, text, "")).collect::<Vec<_>>());
        Difference::between(&Vec::from_iter(&before), &Vec::from_iter(&after), &Channel::ALL, &Terms::default()).0
    }

    #[test]
    fn noise_alone_is_no_difference() {
        assert!(between(&["took 1 s\na\nb", "took 2 s\nb\na"], &["took 3 s\nb\na", "took 3 s\nb\na"]).is_empty());
    }

    #[test]
    fn a_change_beside_noise_on_one_line_is_seen() {
        let difference = between(&["id 1 rows 3", "id 2 rows 3"], &["id 3 rows 1", "id 4 rows 1"]);
        assert_eq!(difference.short(), "- id * rows 3\n+ id * rows 1");
    }

    #[test]
    fn a_steady_line_that_looks_like_a_noisy_one_is_still_compared() {
        assert_eq!(between(&["101\n3", "102\n3"], &["103\n1", "104\n1"]).short(), "- 3\n+ 1");
    }

    #[test]
    fn order_counts_only_where_it_is_steady() {
        assert!(!between(&["a\nb", "a\nb"], &["b\na", "b\na"]).is_empty());
        assert!(between(&["a\nb\nc", "b\na\nc"], &["c\nb\na", "c\nb\na"]).is_empty());
    }

    #[test]
    fn the_order_of_a_printed_set_hides_no_change_in_it() {
        let set = ["{a: 1, b: 2}", "{b: 2, a: 1}"];
        let same = between(&set, &["{b: 2, a: 1}", "{a: 1, b: 2}"]);
        assert!(same.is_empty() && !same.unsteady);
        assert!(!between(&set, &["{b: 3, a: 1}", "{a: 1, b: 3}"]).is_empty());
    }

    #[test]
    fn a_random_token_of_another_length_differs() {
        assert!(!between(&["key aaaaaaaa", "key bbbbbbbb"], &["key cccccc", "key dddddd"]).is_empty());
    }

    #[test]
    fn a_varying_number_of_lines_is_unsteady() {
        assert!(between(&["x", "x\nx\nx\nx"], &["x", "x"]).unsteady);
    }

    #[test]
    fn an_occasional_line_is_noise() {
        let difference = between(&["x", "x\ntip"], &["x\ntip", "x\ntip"]);
        assert!(difference.is_empty() && !difference.unsteady);
    }

    #[test]
    fn clocks_stay_out_of_reports() {
        assert_eq!(excerpt("12:03:44 a.rs:13:17 took 1.5s\t", 0), "*:*:* a.rs:13:17 took *\\t");
    }
}
