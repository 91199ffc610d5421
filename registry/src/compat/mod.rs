//! What changed between two surfaces, and whether it breaks those who use the older one.

mod arguments;
mod combinations;
mod commands;
mod complete;
mod configuration;
mod flags;
mod routes;

pub use complete::completed;

use crate::{MemberKind, Registry};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effect {
    /// Something that worked no longer does, or does something else.
    Break,
    /// A break, unless the program's own code makes up for it.
    PossibleBreak,
    Addition,
    Compatible,
}

/// One change to one member.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    pub effect: Effect,
    pub kind: MemberKind,
    /// As it was typed before; for an addition, as it is typed now.
    pub name: String,
    /// The command that a flag or argument belongs to; `""` at the top level and for other kinds.
    pub command: String,
    /// The member's key path in the newer surface, if it is still there.
    pub path: Vec<String>,
    pub message: String,
    /// What would make a possible break harmless.
    pub doubt: Option<String>,
}

/// Every difference between two registries that a user could notice. Help texts are not compared.
pub fn differences(base: &Registry, head: &Registry) -> Vec<Difference> {
    compare(base, head, false)
}

/// The same for surfaces that were read from source. There, a default or a condition that is not declared may still be
/// in the code, so one that comes or goes is only a possible break.
pub fn source_differences(base: &Registry, head: &Registry) -> Vec<Difference> {
    compare(base, head, true)
}

fn compare(base: &Registry, head: &Registry, is_source: bool) -> Vec<Difference> {
    let mut changes = Changes { base: &base.spelt_out(), head: &head.spelt_out(), is_source, list: Vec::new() };
    changes.commands();
    changes.settings();
    changes.variables();
    changes.routes();
    changes.list
}

struct Changes<'a> {
    base: &'a Registry,
    head: &'a Registry,
    is_source: bool,
    list: Vec<Difference>,
}

impl Changes<'_> {
    /// `key` is where the member is declared now, or was.
    fn member(&mut self, kind: MemberKind, command: &str, name: &str, key: &str) -> Member<'_> {
        let shown = format!("{command} {name}");
        let label = format!("{} `{}`", kind.noun(), shown.trim_start());
        let (name, path, is_source) = (name.to_owned(), kind.path(command, key), self.is_source);
        Member { list: &mut self.list, is_source, kind, name, command: command.to_owned(), path, label }
    }
}

/// Records the changes to one member.
struct Member<'a> {
    list: &'a mut Vec<Difference>,
    is_source: bool,
    kind: MemberKind,
    name: String,
    command: String,
    path: Vec<String>,
    label: String,
}

/// What every kind of member says of where it is to be found.
struct Life<'a> {
    cfg: &'a Option<String>,
    is_deprecated: bool,
    is_hidden: bool,
}

macro_rules! life {
    ($member:expr) => {
        $crate::compat::Life {
            cfg: &$member.cfg,
            is_deprecated: $member.deprecated.is_some(),
            is_hidden: $member.hidden,
        }
    };
}
use life;

fn quoted<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| format!("`{}`", item.as_ref())).collect::<Vec<_>>().join(", ")
}

impl Member<'_> {
    fn record(&mut self, effect: Effect, what: &str, doubt: Option<&str>) {
        let (kind, name, command, path) = (self.kind, self.name.clone(), self.command.clone(), self.path.clone());
        let (message, doubt) = (format!("{} {what}", self.label).replace('\n', "\\n"), doubt.map(str::to_owned));
        self.list.push(Difference { effect, kind, name, command, path, message, doubt });
    }

    fn say(&mut self, effect: Effect, what: impl AsRef<str>) {
        self.record(effect, what.as_ref(), None);
    }

    fn possibly(&mut self, what: impl AsRef<str>, doubt: &str) {
        self.record(Effect::PossibleBreak, what.as_ref(), Some(doubt));
    }

    /// A registry is taken at its word. The source may do in code what it does not declare.
    fn if_declared(&mut self, effect: Effect, what: impl AsRef<str>, doubt: &str) {
        if self.is_source { self.possibly(what, doubt) } else { self.say(effect, what) }
    }

    fn added(&mut self, required: bool) {
        if required { self.say(Effect::Break, "is new, and required") } else { self.say(Effect::Addition, "is new") }
    }

    fn gone(&mut self, successor: Option<&str>) {
        match successor {
            Some(successor) => self.say(Effect::Break, format!("was renamed to `{successor}`")),
            None => self.say(Effect::Break, "was removed"),
        }
    }

    /// A property that users may have relied on.
    fn freedom(&mut self, before: bool, now: bool, lost: &str, gained: &str) {
        match (before, now) {
            (true, false) => self.say(Effect::Break, lost),
            (false, true) => self.say(Effect::Compatible, gained),
            _ => {}
        }
    }

    fn required(&mut self, before: bool, now: bool) {
        self.freedom(!before, !now, "is now required", "is no longer required");
    }

    fn spellings(&mut self, before: &[String], now: &[String]) {
        let (lost, gained) = (missing(before, now), missing(now, before));
        if !lost.is_empty() {
            self.say(Effect::Break, format!("can no longer be written as {}", quoted(lost)));
        }
        if !gained.is_empty() {
            self.say(Effect::Addition, format!("can now be written as {}", quoted(gained)));
        }
    }

    /// No choices means any value.
    fn choices(&mut self, before: &[String], now: &[String]) {
        let (lost, gained) = (missing(before, now), missing(now, before));
        match (before.is_empty(), now.is_empty()) {
            (true, true) => {}
            (true, false) => self.say(Effect::Break, format!("is narrowed to the choices {}", quoted(now))),
            (false, true) => self.say(Effect::Compatible, "is no longer limited to its choices"),
            (false, false) => {
                if !lost.is_empty() {
                    self.say(Effect::Break, format!("is narrowed: it no longer takes {}", quoted(lost)));
                }
                if !gained.is_empty() {
                    self.say(Effect::Addition, format!("now also takes {}", quoted(gained)));
                }
            }
        }
    }

    /// Choices that could not be read before are not new.
    fn validated_choices(&mut self, was_validated: bool, before: &[String], now: &[String]) {
        if was_validated && before.is_empty() && !now.is_empty() {
            let doubt = "its values were checked before too, in a way that cannot be read";
            self.possibly(format!("is narrowed to the choices {}", quoted(now)), doubt);
        } else {
            self.choices(before, now);
        }
    }

    fn default_value(&mut self, before: Option<&str>, now: Option<&str>) {
        match (before, now) {
            (Some(before), Some(now)) if before != now => {
                let what = format!("changed its default from `{before}` to `{now}`");
                match may_be_one_quantity(before, now) {
                    true => self.possibly(what, "it may be the same amount in another unit"),
                    false => self.say(Effect::Break, what),
                }
            }
            (Some(before), None) => {
                let doubt = "the code may still fall back to that value";
                self.if_declared(Effect::Break, format!("lost its default, `{before}`"), doubt);
            }
            (None, Some(now)) => {
                let doubt = "the code may have fallen back to that value before";
                self.if_declared(Effect::Compatible, format!("now has the default `{now}`"), doubt);
            }
            _ => {}
        }
    }

    /// `choices` are the values that were allowed before.
    fn delimiter(&mut self, before: Option<char>, now: Option<char>, choices: &[String]) {
        match (before, now) {
            (Some(before), Some(now)) if before != now => {
                self.say(Effect::Break, format!("changed its delimiter from `{before}` to `{now}`"));
            }
            (Some(before), None) => self.say(Effect::Break, format!("no longer splits its value at `{before}`")),
            (None, Some(now)) => {
                let could_hold_it = choices.is_empty() || choices.iter().any(|choice| choice.contains(now));
                let effect = if could_hold_it { Effect::Break } else { Effect::Compatible };
                self.say(effect, format!("now splits its value at `{now}`"));
            }
            _ => {}
        }
    }

    /// Stating a type for the first time changes no promise.
    fn value_type(&mut self, before: Option<crate::ValueType>, now: Option<crate::ValueType>) {
        use crate::ValueType::{Float, Integer, Path, String};
        match (before, now) {
            (Some(String), Some(Path)) | (Some(Path), Some(String)) | (_, None) => {}
            (Some(Integer), Some(Float)) => self.say(Effect::Compatible, "now takes fractions"),
            (None, Some(now)) => self.say(Effect::Compatible, format!("now has the type `{}`", now.name())),
            (Some(before), Some(now)) if before == now => {}
            (Some(before), Some(now)) => {
                self.say(Effect::Break, format!("changed its type from `{}` to `{}`", before.name(), now.name()));
            }
        }
    }

    fn life(&mut self, before: Life, now: Life) {
        match (before.cfg, now.cfg) {
            (None, Some(cfg)) => {
                let doubt = "the code may have had the same condition before, or every build may meet it";
                self.if_declared(Effect::Break, format!("is now only in builds with `{cfg}`"), doubt);
            }
            (Some(old), Some(cfg)) if old != cfg => {
                self.say(Effect::Compatible, format!("is now in builds with `{cfg}`"))
            }
            (Some(_), None) => self.say(Effect::Compatible, "is now in every build"),
            _ => {}
        }
        if !before.is_deprecated && now.is_deprecated {
            self.say(Effect::Compatible, "is now deprecated");
        }
        if before.is_hidden != now.is_hidden {
            self.say(Effect::Compatible, if now.is_hidden { "is now hidden" } else { "is no longer hidden" });
        }
    }
}

/// Whether they are numbers that a change of unit would explain, as `50` and `50ms`, or `60s` and `1m`.
fn may_be_one_quantity(one: &str, other: &str) -> bool {
    const FACTORS: [f64; 6] = [1.0, 60.0, 1000.0, 1024.0, 3600.0, 1_048_576.0];
    let split = |text: &str| {
        let number = text.trim_end_matches(char::is_alphabetic);
        Some((number.trim_end().parse::<f64>().ok()?, text[number.len()..].to_owned()))
    };
    split(one).zip(split(other)).is_some_and(|((one, unit), (other, other_unit))| {
        unit != other_unit && FACTORS.iter().any(|factor| one.min(other) * factor == one.max(other))
    })
}

fn missing<'a>(these: &'a [String], from: &[String]) -> Vec<&'a String> {
    these.iter().filter(|item| !from.contains(item)).collect()
}

/// Takes from `added` the one member with the same help text, which the lost one was probably renamed to.
fn successor<T>(added: &mut Vec<T>, about: &str, about_of: impl Fn(&T) -> &str) -> Option<T> {
    let mut alike = added.iter().enumerate().filter(|(_, it)| !about.is_empty() && about_of(it) == about);
    let (only, None) = (alike.next()?.0, alike.next()) else { return None };
    Some(added.remove(only))
}
