//! Which words of a command line are commands, flags, their values and arguments.

use std::collections::BTreeMap;
use std::ops::Range;

use upheld_registry::{Flag, Registry, Scenario, ValueType, is_within, spelling};

/// The words as a person would type them.
pub fn shell_line<'w>(words: impl IntoIterator<Item = &'w String>) -> String {
    let is_plain =
        |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=:,+@%{}".contains(c));
    let quoted = |word: &String| match shlex::try_quote(word) {
        Ok(quoted) if !is_plain(word) => quoted.into_owned(),
        _ => word.clone(),
    };
    words.into_iter().map(quoted).collect::<Vec<_>>().join(" ")
}

/// The flags of `command` and of the commands above it: their command, key and declaration.
pub(crate) fn flags_above<'a>(registry: &'a Registry, command: &str) -> Vec<(&'a str, &'a String, &'a Flag)> {
    let commands = registry.commands.iter().map(|(words, declared)| (words.as_str(), &declared.flags));
    let tables = [("", &registry.flags)].into_iter().chain(commands).filter(|(words, _)| is_within(command, words));
    tables.flat_map(|(words, flags)| flags.iter().map(move |(key, flag)| (words, key, flag))).collect()
}

#[derive(Clone, PartialEq)]
enum Takes {
    Values(usize),
    /// A word of its own is known to be the value only if it is one of these.
    Optional(Vec<String>),
}

/// The flags that one command takes, by every spelling.
#[derive(Clone, Default)]
pub(crate) struct Flags(BTreeMap<String, Takes>);

/// A flag with its values, or an argument.
pub(crate) struct Token {
    pub(crate) words: Range<usize>,
    /// The spelling as it is declared. `None` for an argument.
    pub(crate) flag: Option<String>,
    /// Several are joined as a shell would take them.
    pub(crate) value: Option<String>,
}

impl Flags {
    pub(crate) fn of(registry: &Registry, command: &str) -> Self {
        let mut all = BTreeMap::new();
        for setting in registry.settings.values() {
            let values = usize::from(setting.value_type != Some(ValueType::Boolean));
            all.extend(setting.flag.iter().map(|flag| (spelling(flag), Takes::Values(values))));
        }
        for (_, key, flag) in flags_above(registry, command) {
            let takes = match &flag.value {
                Some(_) if flag.value_optional => Takes::Optional(flag.choices.clone()),
                Some(name) => Takes::Values(name.split_whitespace().count().max(1)),
                None => Takes::Values(usize::from(!flag.choices.is_empty())),
            };
            all.extend(flag.spellings(key).into_iter().map(|typed| (typed, takes.clone())));
        }
        Self(all)
    }

    /// The flag that `word` gives, and the value in the same word.
    fn find<'w>(&self, word: &'w str) -> Option<(&String, &Takes, Option<&'w str>)> {
        let (name, joined) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        // Go takes `-name` with two dashes too.
        let with_one_dash = || self.0.get_key_value(name.strip_prefix('-').filter(|rest| rest.len() > 2)?);
        if let Some((flag, takes)) = self.0.get_key_value(name).or_else(with_one_dash) {
            return Some((flag, takes, joined));
        }
        let (letter, attached) = word.split_at_checked(2)?;
        let (flag, takes) = self.0.get_key_value(letter).filter(|(_, takes)| **takes != Takes::Values(0))?;
        Some((flag, takes, Some(attached)))
    }

    /// Those before `--`.
    pub(crate) fn tokens(&self, words: &[String]) -> Vec<Token> {
        let (mut tokens, mut at) = (Vec::new(), 0);
        while let Some(word) = words.get(at).filter(|word| *word != "--") {
            let is_flag = word.len() > 1 && word.starts_with('-');
            let (flag, joined, following) = match self.find(word).filter(|_| is_flag) {
                Some((flag, Takes::Values(count), joined)) => {
                    (Some(flag), joined, count.saturating_sub(usize::from(joined.is_some())))
                }
                Some((flag, Takes::Optional(choices), joined)) => {
                    let is_choice = joined.is_none() && words.get(at + 1).is_some_and(|next| choices.contains(next));
                    (Some(flag), joined, usize::from(is_choice))
                }
                None => (is_flag.then_some(word), None, 0),
            };
            let end = (at + 1 + following).min(words.len());
            let values: Vec<String> = joined.map(String::from).into_iter().chain(words[at + 1..end].to_vec()).collect();
            let value = if values.len() > 1 { Some(shell_line(&values)) } else { values.into_iter().next() };
            tokens.push(Token { words: at..end, flag: flag.cloned(), value });
            at = end;
        }
        tokens
    }

    /// `-lan5` as `-l -a -n5`, so that each can be taken away.
    pub(crate) fn unclustered(&self, words: &[String]) -> Vec<String> {
        let (mut done, mut rest) = (Vec::new(), words.to_vec());
        while let Some(token) = self.tokens(&rest[..rest.len().min(16)]).into_iter().next() {
            let (first, others) = rest[0].split_at_checked(2).unwrap_or_default();
            let is_cluster = self.find(&rest[0]).is_none()
                && self.0.get(first) == Some(&Takes::Values(0))
                && others.chars().next().is_some_and(|letter| self.0.contains_key(&format!("-{letter}")));
            if is_cluster {
                done.push(first.to_owned());
                rest[0] = format!("-{others}");
            } else {
                done.extend(rest.drain(token.words));
            }
        }
        [done, rest].concat()
    }
}

/// The command below `above` that `word` names, perhaps by an alias.
pub(crate) fn command_below(registry: &Registry, above: &str, word: &str) -> Option<String> {
    let deeper = format!("{above} {word}").trim_start().to_owned();
    if !word.is_empty() && !word.contains(' ') && registry.commands.keys().any(|known| is_within(known, &deeper)) {
        return Some(deeper);
    }
    let mut below = registry.commands.iter().filter(|(known, _)| known.rsplit_once(' ').unwrap_or_default().0 == above);
    below.find(|(_, command)| command.aliases.iter().any(|alias| alias == word)).map(|(known, _)| known.clone())
}

/// The subcommand that `args` name, and the words before and after it.
pub(crate) fn split(registry: &Registry, args: &[String], below: &dyn Fn(&str, &str) -> Option<String>) -> Scenario {
    let (mut scenario, mut rest) = (Scenario::default(), args.to_vec());
    loop {
        let tokens = Flags::of(registry, &scenario.command).tokens(&rest);
        let first = tokens.iter().find(|token| token.flag.is_none()).map(|token| token.words.start);
        let Some((at, deeper)) = first.and_then(|at| Some((at, below(&scenario.command, &rest[at])?))) else {
            scenario.args = rest;
            return scenario;
        };
        rest.remove(at);
        if scenario.command.is_empty() {
            scenario.before = rest.drain(..at).collect();
        }
        scenario.command = deeper;
    }
}

#[cfg(test)]
mod tests {
    use upheld_registry::Loaded;

    use super::*;

    fn registry() -> Registry {
        let text = "flag.all.short = 'a'\nflag.limit = { short = 'n', value = 'N' }\nflag.set.value = 'KEY VALUE'\n\
            flag.color = { value = 'WHEN', value-optional = true, choices = ['never'] }\ncommand.list.aliases = ['ls']";
        Loaded::parse("upheld.toml".as_ref(), text.to_owned()).unwrap().registry
    }

    fn tokens(line: &str) -> Vec<String> {
        let flags = Flags::of(&registry(), "");
        let shown = |token: Token| format!("{}={}", token.flag.unwrap_or_default(), token.value.unwrap_or_default());
        flags.tokens(&flags.unclustered(&shlex::split(line).unwrap())).into_iter().map(shown).collect()
    }

    #[test]
    fn a_flag_has_its_values_in_every_form() {
        assert_eq!(tokens("-an5 -an -a --limit=7 x -- -a"), ["-a=", "-n=5", "-a=", "-n=-a", "--limit=7", "="]);
        assert_eq!(
            tokens("--set a 'b c' --color never --color x"),
            ["--set=a 'b c'", "--color=never", "--color=", "="]
        );
    }

    #[test]
    fn a_command_is_found_by_its_alias_and_not_in_a_value() {
        let (registry, args) = (registry(), shlex::split("-n list ls -a x").unwrap());
        let found = split(&registry, &args, &|above, word| command_below(&registry, above, word));
        assert_eq!([found.before.join(" "), found.command, found.args.join(" ")], ["-n list", "list", "-a x"]);
    }
}
