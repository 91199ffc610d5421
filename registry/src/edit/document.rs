//! Changes to a TOML document that leave the rest of it as it was written.

use serde_json::Value;
use toml_edit::{Array, Decor, DocumentMut, Item, Key, RawString, Table, TableLike};

use super::layout;

/// The table at `path`, if there is one.
fn existing<'a>(document: &'a mut DocumentMut, path: &[String]) -> Option<&'a mut dyn TableLike> {
    let root: &mut dyn TableLike = document.as_table_mut();
    path.iter().try_fold(root, |table, key| table.get_mut(key)?.as_table_like_mut())
}

/// Adds a member, and the tables above it that are missing.
pub(super) fn insert(document: &mut DocumentMut, path: &[String], member: Table) {
    let Some((key, above)) = path.split_last() else { return };
    let mut table: &mut dyn TableLike = document.as_table_mut();
    for part in above {
        if !table.contains_key(part) {
            let mut implicit = Table::new();
            implicit.set_implicit(true);
            table.insert(part, Item::Table(implicit));
        }
        let Some(inner) = table.get_mut(part).and_then(Item::as_table_like_mut) else { return };
        table = inner;
    }
    let siblings_are_inline = table.iter().any(|(_, sibling)| sibling.is_inline_table());
    table.insert(key, if siblings_are_inline { member.into_inline_table().into() } else { Item::Table(member) });
}

/// Sets or removes one field of the member at `path`. A comment beside the old value stays.
pub(super) fn set(document: &mut DocumentMut, path: &[String], field: &str, value: Option<&Value>) {
    let item = value.map(|value| layout::entry(field, value)).unwrap_or_default();
    let Some(mut value) = value.and_then(layout::field) else {
        return remove(document, &[path, &[field.to_owned()]].concat());
    };
    let is_inline = path.iter().try_fold(document.as_item(), |item, part| item.get(part)).is_some_and(Item::is_value);
    let Some(member) = existing(document, path) else { return };
    match member.get_mut(field).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(member.insert(field, if is_inline { Item::Value(value) } else { item })),
    }
}

pub(super) fn rename(document: &mut DocumentMut, path: &[String], new_key: &str) {
    let Some((key, above)) = path.split_last() else { return };
    let Some(table) = existing(document, above) else { return };
    let order: Vec<_> = table.iter().map(|(other, _)| other.to_owned()).collect();
    refill(table, &order, |other| if other == key { new_key } else { other });
}

/// Changes the strings at `path`, in which `*` stands for every key or index. Comments beside them stay.
pub(super) fn rewrite(item: &mut Item, path: &[&str], change: &dyn Fn(&str) -> Option<String>) {
    let Some((&part, rest)) = path.split_first() else {
        if let (Some(text), Some(value)) = (item.as_str().and_then(change), item.as_value_mut()) {
            let decor = value.decor().clone();
            *value = text.into();
            *value.decor_mut() = decor;
        }
        return;
    };
    if let Some(table) = item.as_table_like_mut() {
        let chosen = table.iter_mut().filter(|(key, _)| part == "*" || key.get() == part);
        return chosen.for_each(|(_, inner)| rewrite(inner, rest, change));
    }
    for index in 0.. {
        let Some(inner) = item.get_mut(index) else { break };
        if part == "*" || part.parse() == Ok(index) {
            rewrite(inner, rest, change);
        }
    }
}

/// Whether removing the member at `path` would take a comment along.
pub(super) fn has_comment(document: &DocumentMut, path: &[String]) -> bool {
    fn touches(decor: &Decor) -> bool {
        text(decor.prefix()).rsplit("\n\n").next().is_some_and(|last| last.contains('#'))
            || text(decor.suffix()).contains('#')
    }
    fn in_entry(key: &Key, item: &Item) -> bool {
        let in_list =
            |list: &Array| text(Some(list.trailing())).contains('#') || list.iter().any(|it| touches(it.decor()));
        let mut inner =
            item.as_table_like().into_iter().flat_map(|table| table.iter().filter_map(|it| table.get_key_value(it.0)));
        touches(key.leaf_decor())
            || item.as_table().map(Table::decor).or(item.as_value().map(|value| value.decor())).is_some_and(touches)
            || item.as_array().is_some_and(in_list)
            || inner.any(|(key, item)| in_entry(key, item))
    }
    let Some((key, above)) = path.split_last() else { return false };
    let table = above.iter().try_fold(document.as_item(), |item, part| item.get(part)).and_then(Item::as_table_like);
    table.and_then(|table| table.get_key_value(key)).is_some_and(|(key, item)| in_entry(key, item))
}

/// Puts the members that `order` names in that order, ahead of the others.
pub(super) fn reorder(document: &mut DocumentMut, path: &[String], order: &[String]) {
    let Some(table) = existing(document, path) else { return };
    let others = table.iter().map(|(key, _)| key.to_owned()).filter(|key| !order.contains(key));
    let order: Vec<_> = order.iter().cloned().chain(others).collect();
    let mut positions: Vec<_> = table.iter().filter_map(|(_, member)| member.as_table()?.position()).collect();
    positions.sort_unstable();
    refill(table, &order, |key| key);
    let headed = table.iter_mut().filter_map(|(_, member)| member.as_table_mut()).filter(|it| it.position().is_some());
    headed.zip(positions).for_each(|(member, position)| member.set_position(Some(position)));
}

fn refill<'a>(table: &mut dyn TableLike, order: &'a [String], name: impl Fn(&'a str) -> &'a str) {
    for key in order {
        let Some(old) = table.key(key).cloned() else { continue };
        let Some(member) = table.remove(key) else { continue };
        let renamed = || Key::new(name(key)).with_leaf_decor(old.leaf_decor().clone());
        table.entry_format(&if name(key) == key { old.clone() } else { renamed() }).or_insert(member);
    }
}

/// Removes a member or field with the comment that touches it. Comments that stand apart from it stay.
pub(super) fn remove(document: &mut DocumentMut, path: &[String]) {
    let Some((key, above)) = path.split_last() else { return };
    let Some(table) = existing(document, above) else { return };
    let before_key = table.key(key).map(|key| apart(key.leaf_decor().prefix())).unwrap_or_default();
    let next_key = table.iter().skip_while(|(other, _)| other != key).skip(1).find(|(_, item)| item.is_value());
    let next_key = next_key.map(|(key, _)| key.to_owned());
    let Some(mut removed) = table.remove(key) else { return };
    let mut kept = Vec::new();
    match next_key.and_then(|next| table.key_mut(&next)) {
        Some(mut next) if !before_key.is_empty() => {
            let prefix = format!("{before_key}{}", text(next.leaf_decor().prefix()));
            next.leaf_decor_mut().set_prefix(prefix);
        }
        _ => kept.push((isize::MAX, before_key)),
    }
    each_header(&mut removed, &mut |table| {
        kept.extend(table.position().map(|position| (position, apart(table.decor().prefix()))));
    });
    kept.sort();
    for (position, comment) in kept.into_iter().rev().filter(|(_, comment)| !comment.is_empty()) {
        keep_after(document, position, &comment);
    }
    if existing(document, above).is_some_and(|table| table.is_empty()) {
        keep_declared(document, above);
    }
}

/// A member that was written only through its last field still has to be there.
fn keep_declared(document: &mut DocumentMut, path: &[String]) {
    let member = if path.len() % 2 == 1 { &path[..path.len() - 1] } else { path };
    let Some((key, above)) = member.split_last() else { return };
    let Some(table) = existing(document, above).and_then(|table| table.get_mut(key)) else { return };
    let is_bare = |table: &dyn TableLike| {
        table.iter().all(|(_, inner)| inner.as_table_like().is_some_and(|inner| inner.is_empty()))
    };
    match table {
        Item::Table(table) if is_bare(table) => {
            table.set_dotted(false);
            table.set_implicit(false);
        }
        Item::Value(toml_edit::Value::InlineTable(table)) if is_bare(table) => table.set_dotted(false),
        _ => {}
    }
}

fn text(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}

/// The comments of a prefix up to its last blank line.
fn apart(prefix: Option<&RawString>) -> String {
    let prefix = text(prefix);
    let apart = prefix.rfind("\n\n").map_or("", |blank| &prefix[..blank + 1]);
    if apart.contains('#') { apart.to_owned() } else { String::new() }
}

/// Puts a comment ahead of the first header after `position`, or at the end of the file.
fn keep_after(document: &mut DocumentMut, position: isize, comment: &str) {
    let mut next = None;
    each_header(document.as_item_mut(), &mut |table| {
        next = table.position().filter(|&other| other > position).into_iter().chain(next).min();
    });
    if next.is_none() {
        let trailing = format!("{comment}{}", text(Some(document.trailing())));
        return document.set_trailing(trailing);
    }
    each_header(document.as_item_mut(), &mut |table| {
        if table.position() == next {
            let prefix = format!("{comment}{}", text(table.decor().prefix()));
            table.decor_mut().set_prefix(prefix);
        }
    });
}

fn each_header(item: &mut Item, visit: &mut dyn FnMut(&mut Table)) {
    let tables = match item {
        Item::Table(table) => vec![table],
        Item::ArrayOfTables(tables) => tables.iter_mut().collect(),
        _ => return,
    };
    for table in tables {
        if !table.is_implicit() && !table.is_dotted() {
            visit(table);
        }
        table.iter_mut().for_each(|(_, inner)| each_header(inner, visit));
    }
}
