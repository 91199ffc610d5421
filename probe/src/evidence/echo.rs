//! Tells a line that only repeats a member's name and value from one that shows an effect.

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::noise::{ANY, WORD, closest, is_wild, tokens};
use super::observation::Channel;

/// Words that say no more than that something was given.
const FILLERS: &str = "true false none null nil undefined some on off yes no enabled disabled is was set to the with \
    using use got given option options flag flags arg args argument mode value setting config env info debug note \
    warning warn ignored ignoring accepted received requested selected active";
/// The longest old value, in words, that a new one is taken to replace.
const OLD_VALUE: usize = 8;

/// What a run was told, in every spelling.
#[derive(Debug, Clone, Default)]
pub(crate) struct Terms {
    /// Flags as typed, variables and keys.
    pub(crate) names: Vec<String>,
    pub(crate) values: Vec<String>,
    /// The program and its command, with which a line may start.
    pub(crate) program: String,
}

pub(crate) fn words(text: &str) -> Vec<String> {
    let parts = text.split(|character: char| !character.is_alphanumeric() && character != WORD && character != ANY);
    parts.filter(|part| !part.is_empty()).map(str::to_lowercase).collect()
}

/// Whether `text` has `spelling` as a whole, and not as a part of a longer name.
pub(crate) fn has_whole(text: &str, spelling: &str) -> bool {
    let joins = |character: char| character.is_alphanumeric() || character == '-' || character == '_';
    !spelling.is_empty()
        && text
            .match_indices(spelling)
            .any(|(at, _)| !text[..at].ends_with(joins) && !text[at + spelling.len()..].starts_with(joins))
}

impl Terms {
    /// Each name as one word, as `dry-run`, `dry_run` and `dryRun` all are.
    fn joined_names(&self) -> Vec<String> {
        let stems = self.names.iter().flat_map(|name| {
            let last = name.rsplit('.').next().unwrap_or(name);
            [name.as_str(), last, name.strip_prefix("--no-").unwrap_or(name)]
        });
        stems.map(|stem| words(stem).concat()).filter(|stem| !stem.is_empty()).collect()
    }

    /// The index after each place where `line` says a name.
    fn mentions(&self, line: &[String]) -> Vec<usize> {
        let names = self.joined_names();
        let says_name =
            |end: &usize| (end.saturating_sub(6)..*end).any(|start| names.contains(&line[start..*end].concat()));
        (1..=line.len()).filter(says_name).collect()
    }

    fn is_own(&self, word: &String) -> bool {
        self.names.iter().chain(&self.values).any(|text| words(text).contains(word))
            || self.joined_names().contains(word)
    }

    fn says_nothing(&self, word: &String) -> bool {
        self.is_own(word) || is_wild(word) || FILLERS.split_whitespace().any(|filler| filler == word)
    }

    fn is_typed_in(&self, line: &str) -> bool {
        self.names.iter().any(|name| name.starts_with('-') && has_whole(line, name))
    }

    fn is_echo_of(&self, old: &str, new: &str) -> bool {
        let (old_words, new_words) = (words(old), words(new));
        let is_built_into_a_name =
            |value: &String| new.contains(&format!("{value}_")) || new.contains(&format!("_{value}"));
        if self.values.iter().any(|value| !value.is_empty() && is_built_into_a_name(value) && !has_whole(new, value)) {
            return false;
        }
        let mentions = self.mentions(&new_words);
        let typed = self.is_typed_in(new) || self.is_typed_in(old);
        let ops = capture_diff_slices(Algorithm::Myers, &old_words, &new_words);
        let is_noise = |op: &similar::DiffOp| {
            let all_wild = |side: &[String]| !side.is_empty() && side.iter().all(|word| is_wild(word));
            all_wild(&old_words[op.old_range()]) || all_wild(&new_words[op.new_range()])
        };
        let changes: Vec<_> = ops.iter().filter(|op| op.tag() != DiffTag::Equal && !is_noise(op)).collect();
        if changes.is_empty() {
            // A value such as `,` has no word to show.
            return !mentions.is_empty()
                && self.values.iter().any(|value| words(value).is_empty() && new.contains(value));
        }
        let swap = |op: &similar::DiffOp| (&old_words[op.old_range()], &new_words[op.new_range()]);
        let is_echo = |op: &similar::DiffOp| {
            let (gone, come) = swap(op);
            let at = op.new_range();
            let beside_name = typed || mentions.iter().any(|end| (at.start.saturating_sub(2)..=at.end).contains(end));
            let is_count = |word: &String| self.values.is_empty() && ["0", "1"].contains(&word.as_str());
            let plain = |side: &[String]| side.iter().all(|word| self.says_nothing(word) || is_count(word));
            let replaces_value = !self.values.is_empty() && !come.is_empty() && gone.len() <= OLD_VALUE;
            beside_name && plain(come) && (replaces_value || plain(gone))
        };
        // The value may be repeated further from its name.
        let echoes: Vec<_> = changes.iter().filter(|op| is_echo(op)).map(|op| swap(op)).collect();
        changes.iter().all(|op| echoes.contains(&swap(op)))
    }

    fn is_echo_alone(&self, line: &str) -> bool {
        let line_words = words(line);
        let Some(&name_end) = self.mentions(&line_words).first() else { return false };
        let program = words(&self.program);
        // A log line may start with a time.
        let is_preamble =
            |at: usize, word: &String| at < name_end && (word.starts_with(char::is_numeric) || program.contains(word));
        self.is_typed_in(line)
            || line_words.iter().enumerate().all(|(at, word)| self.says_nothing(word) || is_preamble(at, word))
    }

    /// Takes the echoes out of the lines that went and came.
    pub(crate) fn drop_echoes(&self, channel: Channel, removed: &mut Vec<String>, added: &mut Vec<String>) {
        // To store or send a name with its value is an effect, and so is to print them as markup.
        let may_echo = |line: &str| match channel {
            Channel::Stdout | Channel::Stderr | Channel::Terminal | Channel::Answer => !line.contains("</"),
            Channel::Files => {
                self.is_typed_in(line)
                    || line.split_once(": ").is_some_and(|(path, _)| words(path).contains(&"log".into()))
            }
            _ => false,
        };
        let suspect = |line: &str| may_echo(line) && !self.mentions(&words(line)).is_empty();
        if self.names.is_empty() || removed.len() + added.len() > 200 {
            return;
        }
        let before = removed.len() + added.len();
        let mut judged = Vec::new();
        added.retain(|new| {
            let candidates: Vec<Vec<&str>> = removed.iter().map(|line| tokens(line)).collect();
            let alike = |index: &usize| words(&removed[*index]).iter().any(|word| words(new).contains(word));
            let Some(index) = closest(&tokens(new), candidates.iter()).filter(alike) else { return true };
            if !(suspect(new) || suspect(&removed[index])) {
                return true;
            }
            if self.is_echo_of(&removed[index], new) {
                removed.remove(index);
                return false;
            }
            judged.extend([new.clone(), removed[index].clone()]);
            true
        });
        for lines in [&mut *removed, &mut *added] {
            lines.retain(|line| judged.contains(line) || !(suspect(line) && self.is_echo_alone(line)));
        }
        // A pretty-printed dump puts the value and a bracket on lines of their own.
        if removed.len() + added.len() < before {
            let is_remnant = |line: &String| {
                line.ends_with(',') && line.starts_with(' ') && words(line).iter().all(|word| self.is_own(word))
            };
            added.retain(|line| !is_remnant(line));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_echo(name: &str, value: &str, old: &str, new: &str) -> bool {
        let values = Vec::from_iter((!value.is_empty()).then(|| value.to_owned()));
        let terms = Terms { names: vec![name.into()], values, program: "shelf".into() };
        let [mut removed, mut added] = [old, new].map(|text| text.lines().map(String::from).collect::<Vec<_>>());
        terms.drop_echoes(Channel::Stdout, &mut removed, &mut added);
        removed.is_empty() && added.is_empty()
    }

    #[test]
    fn dumps_of_the_arguments_are_echoes() {
        assert!(is_echo("--dry-run", "", "Namespace(dry_run=False, n=3)", "Namespace(dry_run=True, n=3)"));
        assert!(is_echo("--dry-run", "", "{ n: 3 }", "{ n: 3, dryRun: true }"));
        assert!(is_echo("--limit", "1", "argv: ['a']", "argv: ['--limit', '1', 'a']"));
        assert!(is_echo("--limit", "1", "    limit: None,", "    limit: Some(\n        1,\n    ),"));
        assert!(is_echo("net.transport", "sse", "transport is stdio", "transport is sse"));
    }

    #[test]
    fn announcements_are_echoes() {
        assert!(is_echo("--turbo", "", "", "shelf: turbo mode enabled"));
        assert!(is_echo("--turbo", "", "", "warning: --turbo is deprecated and has no effect"));
        assert!(is_echo("--limit", "1", "Up to 10 of the books (limit=10)", "Up to 1 of the books (limit=1)"));
        assert!(is_echo("--level", "3", "", "12:00:01 INFO using level=3"));
    }

    #[test]
    fn a_line_that_says_more_is_an_effect() {
        assert!(!is_echo("--verbose", "", "", "verbose: reading books.txt"));
        assert!(!is_echo("--name", "other", "name: own__read", "name: other__read"));
        assert!(!is_echo("--count", "", "", "count: 3"));
        assert!(!is_echo("--limit", "1", "limit 10: Emma Ulysses", "limit 1: Emma"));
        assert!(!is_echo("--name", "Bob", "Hello, world", "Hello, Bob"));
        assert!(!is_echo("--title", "Hi", "<title>x</title>", "<title>Hi</title>"));
        assert!(!is_echo("--width", "5", "width=80\na b", "width=5\na\nb"));
    }
}
