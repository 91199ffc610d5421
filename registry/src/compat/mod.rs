//! What changed between two surfaces, and whether it breaks those who use the older one.

mod command_line;
mod configuration;
mod routes;

use crate::{MemberKind, Registry};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effect {
    /// Something that worked no longer does, or does something else.
    Break,
    Addition,
    Compatible,
}

/// One change to one member.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    pub effect: Effect,
    /// As it was typed before; for an addition, as it is typed now.
    pub name: String,
    /// The command that a flag or argument belongs to; `""` at the top level and for other kinds.
    pub command: String,
    /// The member's key path in the newer surface, if it is still there.
    pub path: Vec<String>,
    pub message: String,
}

/// Every difference that a user could notice. Help texts are not compared.
pub fn differences(base: &Registry, head: &Registry) -> Vec<Difference> {
    let mut changes = Changes { base: &base.spelt_out(), head: &head.spelt_out(), list: Vec::new() };
    changes.commands();
    changes.settings();
    changes.variables();
    changes.routes();
    changes.list
}

struct Changes<'a> {
    base: &'a Registry,
    head: &'a Registry,
    list: Vec<Difference>,
}

impl Changes<'_> {
    /// `key` is where the member is declared now, or was.
    fn member(&mut self, kind: MemberKind, command: &str, name: &str, key: &str) -> Member<'_> {
        let shown = format!("{command} {name}");
        let label = format!("{} `{}`", kind.noun(), shown.trim_start());
        let (name, path) = (name.to_owned(), kind.path(command, key));
        Member { list: &mut self.list, name, command: command.to_owned(), path, label }
    }
}

/// Records the changes to one member.
struct Member<'a> {
    list: &'a mut Vec<Difference>,
    name: String,
    command: String,
    path: Vec<String>,
    label: String,
}

fn quoted<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| format!("`{}`", item.as_ref())).collect::<Vec<_>>().join(", ")
}

impl Member<'_> {
    fn say(&mut self, effect: Effect, what: impl AsRef<str>) {
        let (name, command, path) = (self.name.clone(), self.command.clone(), self.path.clone());
        self.list.push(Difference {
            effect,
            name,
            command,
            path,
            message: format!("{} {}", self.label, what.as_ref()),
        });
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

    /// A default or a type. Stating one for the first time changes no promise.
    fn stated(&mut self, what: &str, before: Option<&str>, now: Option<&str>) {
        match (before, now) {
            (Some(before), Some(now)) if before != now => {
                self.say(Effect::Break, format!("changed its {what} from `{before}` to `{now}`"));
            }
            (Some(before), None) => self.say(Effect::Break, format!("lost its {what}, `{before}`")),
            (None, Some(now)) => self.say(Effect::Compatible, format!("now has the {what} `{now}`")),
            _ => {}
        }
    }

    fn value_type(&mut self, before: Option<crate::ValueType>, now: Option<crate::ValueType>) {
        use crate::ValueType::{Float, Integer, Path, String};
        match (before, now) {
            (Some(String), Some(Path)) | (Some(Path), Some(String)) | (_, None) => {}
            (Some(Integer), Some(Float)) => self.say(Effect::Compatible, "now takes fractions"),
            _ => self.stated("type", before.map(|it| it.name()), now.map(|it| it.name())),
        }
    }

    /// Each pair is (`cfg`, `deprecated`).
    fn life(&mut self, before: (&Option<String>, &Option<String>), now: (&Option<String>, &Option<String>)) {
        match (before.0, now.0) {
            (None, Some(cfg)) => self.say(Effect::Break, format!("is now only in builds with `{cfg}`")),
            (Some(old), Some(cfg)) if old != cfg => {
                self.say(Effect::Compatible, format!("is now in builds with `{cfg}`"))
            }
            (Some(_), None) => self.say(Effect::Compatible, "is now in every build"),
            _ => {}
        }
        if before.1.is_none() && now.1.is_some() {
            self.say(Effect::Compatible, "is now deprecated");
        }
    }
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
