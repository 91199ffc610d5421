//! Arguments that exclude each other. To be refused beside another is no use, but a switch that nothing reads may
//! still be the name of what happens without the others.

use super::draft::{ArgDraft, CommandDraft, Group};

fn is_in(arg: &ArgDraft, group: &Group) -> bool {
    arg.is_among(&group.members) || arg.groups.contains(&group.id)
}

/// The arguments that the parser refuses beside `arg`.
pub(super) fn rivals<'a>(owner: &'a CommandDraft, arg: &'a ArgDraft) -> impl Iterator<Item = &'a ArgDraft> {
    let has = |ids: &[String], arg: &ArgDraft| {
        arg.is_among(ids) || owner.groups.iter().any(|group| ids.contains(&group.id) && is_in(arg, group))
    };
    let names = move |one: &ArgDraft, other: &ArgDraft| {
        one.is_exclusive
            || has(&one.conflicts, other)
            || owner.groups.iter().any(|group| has(&group.conflicts, other) && is_in(one, group))
    };
    let allows_several = |id: &String| owner.groups.iter().any(|group| group.id == *id && group.multiple);
    let shares_group = move |other: &ArgDraft| {
        owner.groups.iter().any(|group| !group.multiple && is_in(arg, group) && is_in(other, group))
            || arg.groups.iter().any(|id| other.groups.contains(id) && !allows_several(id))
    };
    owner
        .args
        .iter()
        .filter(move |other| other.id != arg.id && (names(arg, other) || names(other, arg) || shares_group(other)))
}

/// Whether the switch says all by being given: it meets a required group, or is the opposite of a switch.
pub(super) fn is_implied(owner: &CommandDraft, switch: &ArgDraft) -> bool {
    let negates = |one: &ArgDraft, other: &ArgDraft| {
        other.long.is_some() && one.long.as_deref().and_then(|long| long.strip_prefix("no-")) == other.long.as_deref()
    };
    owner.groups.iter().any(|group| group.required && is_in(switch, group))
        || rivals(owner, switch)
            .any(|other| other.declared.value.is_none() && (negates(switch, other) || negates(other, switch)))
}

/// Why `arg`, which nothing reads, may mean something all the same.
pub(super) fn doubt(owner: &CommandDraft, arg: &ArgDraft, is_read: impl Fn(&ArgDraft) -> bool) -> Option<String> {
    let rivals: Vec<_> = rivals(owner, arg).collect();
    let is_one_choice =
        arg.declared.value.is_none() && rivals.iter().all(|other| other.declared.value.is_none() && is_read(other));
    let first = rivals.first().filter(|_| is_one_choice)?.spellings().next()?;
    Some(format!("it excludes `{first}`, and may be the name of what happens without that"))
}
