//! How one value is put on the command line, into a variable or into the configuration file.

use serde_json::Value;
use upheld_registry::typed;
use upheld_report::Kind;

use super::member::{Arity, Member, Source, positionals};
use crate::runner::situation::{Situation, Variation};

/// A value, given to a member in one source.
#[derive(Debug, Clone)]
pub(super) struct Given<'k> {
    pub(super) member: &'k Member,
    pub(super) source: &'k Source,
    pub(super) value: Value,
    /// The other form: `--flag=value` for `--flag value`, `1` for `true`.
    pub(super) alternate: bool,
    pub(super) guessed: bool,
}

impl<'k> Given<'k> {
    pub(super) fn new(member: &'k Member, source: &'k Source, value: Value, guessed: bool) -> Self {
        Self { member, source, value, alternate: false, guessed }
    }

    /// False if this source cannot say this value.
    pub(super) fn add_to(&self, situation: &Situation, variation: &mut Variation) -> bool {
        let (domain, text) = (&self.member.domain, typed(&self.value));
        match self.source {
            Source::Flag(flag) => {
                let is_long = flag.len() > 2;
                let is_last_command =
                    self.member.depth(situation) == situation.scenario.command.split_whitespace().count();
                let joined = || vec![format!("{flag}{}{text}", if is_long { "=" } else { "" })];
                // One that takes several values would take the arguments too.
                let prefers_joined = text.starts_with('-') || (domain.repeatable && !text.is_empty());
                let words = match domain.arity {
                    Arity::Switch if self.alternate => vec![flag.clone(), text],
                    Arity::Switch if self.value == !self.member.is_negated_by(flag) => vec![flag.clone()],
                    Arity::Switch => return false,
                    // Before an argument, some parsers would take that for the flag's value.
                    _ if self.value.is_null()
                        && !self.alternate
                        && is_last_command
                        && !variation.args.contains(&"--".into()) =>
                    {
                        variation.args.push(flag.clone());
                        Vec::new()
                    }
                    _ if self.value.is_null() => vec![flag.clone()],
                    _ if domain.words() > 1 && !self.alternate => {
                        let values = shlex::split(&text).unwrap_or(vec![text]).into_iter().cycle();
                        [flag.clone()].into_iter().chain(values.take(domain.words())).collect()
                    }
                    arity if (prefers_joined || arity == Arity::Optional) != self.alternate => joined(),
                    _ => vec![flag.clone(), text],
                };
                variation.flags.extend(words.into_iter().map(|word| (self.member.depth(situation), word)));
            }
            _ if self.value.is_null() => return false,
            Source::Position(index) => {
                let places = positionals(situation, &variation.args);
                match places.get(*index) {
                    Some(at) => variation.args[*at] = text,
                    None if places.len() == *index => {
                        let separator = variation.args.iter().position(|word| situation.has_last && word == "--");
                        variation.args.insert(separator.unwrap_or(variation.args.len()), text);
                    }
                    None => return false,
                }
            }
            Source::Last => {
                variation.args.extend(["--".to_owned()].into_iter().chain(shlex::split(&text).unwrap_or(vec![text])))
            }
            Source::Env(name) => {
                let digit = self.value.as_bool().filter(|_| self.alternate).map(|value| u8::from(value).to_string());
                variation.env.insert(name.clone(), digit.unwrap_or(text));
            }
            Source::File(key) => variation.settings.push((key.clone(), Some(self.value.clone()))),
        }
        true
    }

    pub(super) fn has_alternate(&self) -> bool {
        match self.source {
            Source::Flag(_) if self.member.domain.arity == Arity::Switch => self.member.id.kind == Kind::Setting,
            // Set apart from its flag, an optional value would be taken for an argument.
            Source::Flag(_) => {
                (self.member.domain.arity == Arity::Value && self.member.domain.words() == 1) || self.value.is_null()
            }
            Source::Env(_) => self.value.is_boolean(),
            _ => false,
        }
    }
}
