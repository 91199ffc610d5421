//! What the tables, lists and calls of a program say, as the models of libraries ask for it.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::{Action, Graph, HOLE, Kind, NONE, NodeId, ObjectId, Site, Text};
use crate::code::{Name, name};

/// A read or a write of a field.
pub(crate) struct Access {
    pub object: ObjectId,
    pub keys: Vec<Text>,
    /// The result, or what is stored.
    pub value: NodeId,
    pub is_write: bool,
    pub site: Site,
}

impl Graph<'_> {
    pub fn truth(&self, node: Option<NodeId>) -> bool {
        node.and_then(|node| self.text(node)).is_some_and(|text| text == "true")
    }

    /// Text for people, with an ellipsis for each part that is not known.
    pub fn prose(&self, node: Option<NodeId>) -> String {
        let texts = node.map(|node| self.texts(node)).unwrap_or_default();
        let written: Vec<&Text> = texts.iter().filter(|text| text.site.is_some()).collect();
        if let [only] = written[..] { only.value.replace(HOLE, "…") } else { String::new() }
    }

    /// The objects in `node` that are of a library's type for which `is_wanted` holds.
    pub fn of_type(&self, node: NodeId, is_wanted: impl Fn(&str) -> bool) -> Vec<ObjectId> {
        self.values(node).iter().copied().filter(|it| self.library_type(*it).is_some_and(&is_wanted)).collect()
    }

    pub fn functions(&self, node: NodeId) -> Vec<ObjectId> {
        self.values(node).iter().copied().filter(|it| matches!(self.kind(*it), Kind::Function(..))).collect()
    }

    /// Whether `node` may hold something of which nothing is known.
    pub fn is_unknown(&self, node: NodeId) -> bool {
        self.values(node).iter().any(|object| self.is_opaque(*object))
    }

    /// The nodes of the elements of the lists in `node`, in order, and `node` itself if it holds no list.
    pub fn items(&self, node: NodeId) -> Vec<NodeId> {
        let lists = self.values(node).iter().map(|it| &self.objects[*it as usize]).filter(|it| it.kind == Kind::List);
        let mut items = Vec::new();
        for list in lists {
            items.extend(list.fields.iter().filter(|(.., stored)| stored.is_some()).map(|(_, node, _)| *node));
            items.extend(Some(list.any).filter(|any| *any != NONE));
        }
        let is_no_list = self.values(node).iter().all(|it| self.kind(*it) != Kind::List) || self.is_unknown(node);
        items.extend(is_no_list.then_some(node));
        items
    }

    /// The strings in `node`, or in its lists, if all are known.
    pub fn strings(&self, node: NodeId) -> Option<Vec<String>> {
        let mut texts: Vec<Text> = self.items(node).into_iter().flat_map(|item| self.texts(item)).collect();
        texts.sort_by_key(|text| text.site.map(|site| site.span));
        let mut all: Vec<String> = Vec::new();
        for text in texts {
            text.is_known().then_some(())?;
            all.extend((!all.contains(&text.value)).then_some(text.value));
        }
        Some(all)
    }

    /// What the program stores in `object` and in those that are spread into it, and whether there may be more.
    pub fn entries(&self, object: ObjectId) -> (Vec<(Name, NodeId, Site)>, bool) {
        let mut all: Vec<(Name, NodeId, Site)> = Vec::new();
        let (mut is_open, mut keys) = (false, FxHashSet::default());
        for id in self.with_sources(&[object]) {
            let own = &self.objects[id as usize];
            is_open |= self.is_opaque(id)
                || own.kind == Kind::Record
                || own.any != NONE && self.incoming(own.any).next().is_some();
            for &(field, node, stored) in &own.fields {
                all.extend(stored.filter(|_| keys.insert(field)).map(|site| (field, node, site)));
            }
        }
        (all, is_open)
    }

    /// The entries of all tables in `node`, and whether there may be more.
    pub fn entries_in(&self, node: NodeId) -> (Vec<(Name, NodeId, Site)>, bool) {
        let (each, are_open): (Vec<_>, Vec<bool>) =
            self.values(node).iter().map(|object| self.entries(*object)).unzip();
        (each.concat(), are_open.contains(&true))
    }

    /// Each of `objects`, followed by what is spread into it, nearest first. None comes twice.
    fn with_sources(&self, objects: &[ObjectId]) -> impl Iterator<Item = ObjectId> {
        let (mut firsts, mut work, mut seen) = (objects.iter().copied(), VecDeque::new(), FxHashSet::default());
        std::iter::from_fn(move || {
            let next = std::iter::from_fn(|| work.pop_front().or_else(|| firsts.next())).find(|it| seen.insert(*it))?;
            work.extend(&self.objects[next as usize].sources);
            Some(next)
        })
    }

    /// What the program stores under `field` in `object`.
    pub fn stored(&self, object: ObjectId, field: &str) -> Option<NodeId> {
        self.stored_in(&[object], field)
    }

    /// The first store into the field, in `objects` or in what they are copies of.
    fn stored_in(&self, objects: &[ObjectId], field: &str) -> Option<NodeId> {
        let field = name(field);
        let mut fields = self.with_sources(objects).flat_map(|object| &self.objects[object as usize].fields);
        fields.find(|(name, _, site)| *name == field && site.is_some()).map(|(_, node, _)| *node)
    }

    /// The same for the first table in `node` that has it.
    pub fn entry(&self, node: Option<NodeId>, field: &str) -> Option<NodeId> {
        self.stored_in(self.values(node?), field)
    }

    pub fn is_used_or_copied(&self, node: NodeId) -> bool {
        self.outgoing(node).next().is_some() || self.watches_of(node).next().is_some()
    }

    pub(crate) fn is_lost(&self, object: ObjectId) -> bool {
        self.objects[object as usize].is_lost
    }

    /// Whether `site` is in a call that a branch of its function decides on.
    pub(crate) fn is_conditional(&self, site: Site) -> bool {
        let mut ops = self.function_at(site).ops.iter();
        ops.any(
            |(op, span)| matches!(op, crate::code::Op::Call(call) if call.is_conditional && span.contains(site.span)),
        )
    }

    pub(crate) fn is_typed(&self) -> bool {
        self.language.is_typed
    }

    pub fn is_read_by_computed_key(&self, object: ObjectId) -> bool {
        self.objects[object as usize].all != NONE
    }

    /// The names that are loaded from `object`.
    pub fn loaded(&self, object: ObjectId) -> Vec<(Name, NodeId)> {
        let fields =
            self.objects[object as usize].fields.iter().filter(|(_, node, _)| self.outgoing(*node).next().is_some());
        fields.map(|(field, node, _)| (*field, *node)).collect()
    }

    /// Where the field in `node` is first loaded.
    pub fn first_load(&self, node: NodeId) -> Option<Site> {
        self.outgoing(node).filter_map(|edge| self.site_of(edge.to)).last()
    }

    /// The values that are stored in a field, each with where it is computed.
    pub fn inputs(&self, node: NodeId) -> impl Iterator<Item = (NodeId, Site)> {
        self.incoming(node).filter_map(|edge| Some((edge.from, self.site_of(edge.from)?)))
    }

    pub fn objects_of(&self, is_wanted: impl Fn(Kind) -> bool) -> Vec<ObjectId> {
        (0..self.objects.len() as ObjectId).filter(|object| is_wanted(self.kind(*object))).collect()
    }

    /// Whether `object` takes the fields of an object for which `is_meant` holds, or is one.
    pub fn is_made_from(&self, object: ObjectId, is_meant: impl Fn(ObjectId) -> bool) -> bool {
        let (mut all, mut next) = (vec![object], 0);
        while let Some(&own) = all.get(next).filter(|_| next < 64) {
            if is_meant(own) {
                return true;
            }
            all.extend(self.objects[own as usize].sources.iter().filter(|it| !all.contains(it)).collect::<Vec<_>>());
            next += 1;
        }
        false
    }

    /// What is stored in `object` under keys that are not known.
    pub fn unnamed_values(&self, object: ObjectId) -> &[ObjectId] {
        Some(self.objects[object as usize].any).filter(|any| *any != NONE).map_or(&[], |any| self.values(any))
    }

    /// Every read and write of a field of `record`, and of the objects that take its fields.
    pub(crate) fn accesses(&self, record: ObjectId) -> Vec<Access> {
        let is_like: Vec<bool> = (0..self.objects.len() as ObjectId)
            .map(|it| self.objects[it as usize].is_tracked && self.is_made_from(it, |own| own == record))
            .collect();
        let mut found = Vec::new();
        for watch in &self.watches {
            let named = |name: Name| vec![Text { value: name.to_string(), site: None, is_scalar: false }];
            let unknown = || vec![Text { value: HOLE.into(), site: None, is_scalar: false }];
            let Some(&object) = self.values(watch.node).iter().find(|object| is_like[**object as usize]) else {
                continue;
            };
            let (keys, value, is_write) = match watch.action {
                Action::Load(to, name) => (named(name), to, false),
                Action::LoadKey(to, Some(key)) => {
                    (Some(self.texts(key)).filter(|it| !it.is_empty()).unwrap_or_else(unknown), to, false)
                }
                Action::LoadKey(to, None) | Action::Values(to) => (unknown(), to, false),
                Action::Store(value, name) => (named(name), value, true),
                Action::StoreKey(value, Some(key)) => (self.texts(key), value, true),
                _ => continue,
            };
            found.push(Access { object, keys, value, is_write, site: watch.site });
        }
        found
    }

    /// Whether it stands for any value of its library's type, and for none that the program is seen to make.
    pub fn is_any_of_type(&self, object: ObjectId) -> bool {
        matches!(self.kind(object), Kind::Library(own) if self.foreign.get(&crate::code::name(&format!("<{own}>"))) == Some(&object))
    }

    /// The strings that any value is compared with.
    pub fn compared_literals(&self) -> impl Iterator<Item = String> {
        self.comparisons
            .iter()
            .flat_map(|(left, right, _)| [*left, *right])
            .filter_map(|side| self.literal(side))
            .map(|it| it.to_string())
    }

    /// Where a method of `names` is called on something unknown, outside the calls that are `known`.
    pub fn unknown_calls(
        &self,
        names: &[&str],
        known: &rustc_hash::FxHashSet<usize>,
    ) -> impl Iterator<Item = &super::Call> {
        let calls = self.calls.iter().enumerate().filter(|(id, call)| call.is_external && !known.contains(id));
        calls.map(|(_, call)| call).filter(|call| call.method.is_some_and(|it| names.contains(&it.as_str())))
    }

    /// Where a member is declared: at its name, unless that is a constant from elsewhere.
    pub fn place_of(&self, name: Option<NodeId>, site: Site) -> Site {
        let written = name.and_then(|name| self.items(name).into_iter().find_map(|item| self.texts(item).pop()?.site));
        let mut callers = self.callers(site);
        written
            .filter(|written| callers.any(|call| call.frame == written.frame && call.span.contains(written.span)))
            .unwrap_or(site)
    }
}
