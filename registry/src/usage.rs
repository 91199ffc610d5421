//! Whether a command line would be accepted by the program that a registry describes.

use std::collections::HashSet;

use crate::surface::Spelt;
use crate::{Flag, Registry, closest};

/// Why a command line would be refused.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Misuse {
    /// The flag or argument at fault, as typed.
    pub name: String,
    /// The subcommand's words; `""` at the top level.
    pub command: String,
    pub why: String,
}

/// Ends the reading of a line: with `None`, because nothing certain can be said about the rest.
type Stop = Option<Misuse>;

impl Registry {
    /// Reads the words after the program's name, against a registry that is [spelt out](Self::spelt_out).
    ///
    /// A word such as `<FILE>` or `$DIR` stands for any value. A line with an unknown flag or command is not judged.
    pub fn misuse(&self, words: &[String]) -> Option<Misuse> {
        let asks_for_help = words.iter().any(|word| ["--help", "-h", "--version", "-V"].contains(&word.as_str()));
        let is_synopsis = words.iter().any(|word| word.starts_with('[') || word.contains("...") || word.contains('…'));
        if asks_for_help || is_synopsis {
            return None;
        }
        let mut line = Line { registry: self, command: "", given: HashSet::new(), values: Vec::new(), is_open: false };
        line.read(words).and_then(|()| line.finish()).err().flatten()
    }
}

struct Line<'a> {
    registry: &'a Registry,
    command: &'a str,
    /// Every spelling of each flag that was given.
    given: HashSet<String>,
    values: Vec<&'a str>,
    /// Words may belong to an option that takes several, so their number says nothing.
    is_open: bool,
}

fn is_placeholder(word: &str) -> bool {
    word.contains(['<', '{', '$', '`', '|', '*'])
        || (word.len() > 1 && word.chars().all(|c| c.is_ascii_uppercase() || c == '_'))
}

impl<'a> Line<'a> {
    fn refuse<T>(&self, name: &str, why: String) -> Result<T, Stop> {
        Err(Some(Misuse { name: name.to_owned(), command: self.command.to_owned(), why }))
    }

    fn read(&mut self, words: &'a [String]) -> Result<(), Stop> {
        let mut words = words.iter().map(String::as_str).peekable();
        let mut flags = self.registry.flags_spelt(self.command);
        while let Some(word) = words.next() {
            if word == "--" {
                self.is_open = true;
                self.values.extend(words.by_ref());
            } else if word.len() > 1 && word.starts_with('-') {
                for (name, flag, attached) in split_flags(&flags, word).ok_or(None)? {
                    self.given.extend(flag.spellings(name));
                    let needs_next = flag.value.is_some() && !flag.value_optional && attached.is_none();
                    let value = attached.or_else(|| words.next_if(|next| needs_next && !flags.contains_key(*next)));
                    self.take(name, flag, value, words.peek().is_some())?;
                }
            } else if let Some(below) = self.subcommand(word) {
                (self.command, self.is_open) = (below, false);
                self.values.clear();
                flags = self.registry.flags_spelt(self.command);
            } else {
                self.values.push(word);
            }
        }
        Ok(())
    }

    fn subcommand(&self, word: &str) -> Option<&'a str> {
        let is_named = |&(words, last): &(&str, &str)| {
            last == word || self.registry.commands[words].aliases.iter().any(|it| it == word)
        };
        self.registry.commands_below(self.command).find(is_named).map(|(words, _)| words)
    }

    fn take(&mut self, name: &str, flag: &Flag, value: Option<&str>, has_more: bool) -> Result<(), Stop> {
        self.is_open |= flag.value.is_some();
        match (&flag.value, value) {
            (None, Some(value)) if !["true", "false"].contains(&value) => {
                self.refuse(name, format!("`{name}` is a switch, and takes no value"))
            }
            // The next word is a flag, which some options take as their value.
            (Some(_), None) if has_more && !flag.value_optional && flag.choices.is_empty() && flag.repeatable => {
                Err(None)
            }
            (Some(_), None) if !flag.value_optional => self.refuse(name, format!("`{name}` needs a value")),
            (Some(_), Some(value)) => self.choose(name, value, &flag.choices, flag.choice_aliases.keys()),
            _ => Ok(()),
        }
    }

    fn choose<'c>(
        &self,
        name: &str,
        value: &str,
        choices: &'c [String],
        aliases: impl Iterator<Item = &'c String> + Clone,
    ) -> Result<(), Stop> {
        let is_choice =
            |word: &str| choices.iter().chain(aliases.clone()).any(|choice| choice.eq_ignore_ascii_case(word));
        if choices.is_empty() || is_placeholder(value) || is_choice(value) || value.split(',').all(is_choice) {
            return Ok(());
        }
        let hint = match closest(value, choices.iter().map(String::as_str)) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("its choices are {}", choices.join(", ")),
        };
        self.refuse(name, format!("`{name}` does not take `{value}`; {hint}"))
    }

    fn finish(&self) -> Result<(), Stop> {
        let arguments: Vec<_> = self.registry.arguments_of(self.command).collect();
        let may_name_a_command = self.registry.commands_below(self.command).next().is_some();
        let may_expand = self.values.iter().any(|value| value.contains(['$', '`', '*']));
        if may_expand || (may_name_a_command && (arguments.is_empty() || !self.values.is_empty())) {
            return Ok(());
        }
        let known = self.registry.flags_spelt(self.command);
        for (name, flag) in self.registry.flags_taken(self.command) {
            if flag.required && flag.env.is_none() && flag.default.is_none() && !self.given.contains(&name) {
                return self.refuse(&name, format!("`{name}` is required"));
            }
            let is_missing = |needed: &String| {
                let has_fallback = known.get(needed).is_none_or(|(_, it)| it.env.is_some() || it.default.is_some());
                self.given.contains(&name) && !self.given.contains(needed) && !has_fallback
            };
            if let Some(needed) = flag.requires.iter().map(|needed| crate::spelling(needed)).find(is_missing) {
                return self.refuse(&name, format!("`{name}` needs `{needed}`"));
            }
        }
        let mut required = arguments.iter().filter(|(_, it)| it.required && it.env.is_none() && it.default.is_none());
        if let Some((name, _)) = required.nth(self.values.len()) {
            return self.refuse(name, format!("the argument `{name}` is required"));
        }
        let fixed = arguments.iter().take_while(|(_, argument)| !argument.repeatable).count();
        let only_last_is_loose = arguments.iter().rev().skip(1).all(|(_, it)| it.required && !it.repeatable);
        for (index, value) in self.values.iter().enumerate().filter(|_| only_last_is_loose) {
            match arguments.get(index).or(arguments.last().filter(|_| fixed < arguments.len())) {
                Some((name, argument)) => self.choose(name, value, &argument.choices, std::iter::empty())?,
                None if self.is_open || arguments.is_empty() => {}
                None => return self.refuse(value, format!("`{value}` is one argument too many")),
            }
        }
        Ok(())
    }
}

type Given<'f, 'w> = (&'f str, &'f Flag, Option<&'w str>);

/// The flags in one word, such as `--limit=3` or `-vn3`; `None` if one is unknown.
fn split_flags<'f, 'w>(flags: &'f Spelt<'f>, word: &'w str) -> Option<Vec<Given<'f, 'w>>> {
    let (spelt, attached) = word.split_once('=').map_or((word, None), |(spelt, value)| (spelt, Some(value)));
    if let Some((name, flag)) = flags.get(spelt) {
        return Some(vec![(name, flag, attached)]);
    }
    let mut given = Vec::new();
    for (at, letter) in word.char_indices().skip(1) {
        let (name, flag) = flags.get(&format!("-{letter}"))?;
        let rest = Some(&word[at + letter.len_utf8()..]).filter(|rest| flag.value.is_some() && !rest.is_empty());
        given.push((name.as_str(), *flag, rest.map(|rest| rest.trim_start_matches('='))));
        if rest.is_some() {
            break;
        }
    }
    Some(given)
}
