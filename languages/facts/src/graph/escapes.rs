//! Objects that reach code which is not read: what may come back of them, and who may look inside.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Action, Graph, Kind, Link, NONE, NodeId, ObjectId, Site, Target};
use crate::code::Name;

/// How an object is handed over as a whole. The weakest comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exposure {
    /// It is printed or compared. That uses what the program has put into a table, and no more.
    Shown,
    /// It is serialized.
    Saved,
    /// It goes to a function that is not read.
    Given,
}

#[derive(Default)]
pub(super) struct Lost {
    queue: Vec<(ObjectId, Site)>,
    /// For each name, the node of all lost fields that have it, once a load of unknown origin asks for it.
    by_name: FxHashMap<Name, NodeId>,
    /// The lost fields that no such load has asked for.
    waiting: FxHashMap<Name, Vec<(NodeId, Site)>>,
    pub unimported: FxHashSet<ObjectId>,
    overflowed: FxHashSet<ObjectId>,
}

/// The site of a loss that has no place of its own. What it starts may run at any time.
const ANYWHERE: Site = Site { frame: NONE, span: crate::code::Span { start: 0, end: 0 } };

/// How an object is handed over, where, and the object that was handed over and holds it.
pub(super) type Exposed = Option<(Exposure, Site, ObjectId)>;

impl Graph<'_> {
    /// The value is used by code that is not read, and that may look inside it.
    pub fn give(&mut self, node: NodeId, site: Site) {
        self.expose(node, Exposure::Given, site);
    }

    pub fn show(&mut self, node: NodeId, site: Site) {
        self.expose(node, Exposure::Shown, site);
    }

    /// The value is serialized.
    pub fn save(&mut self, node: NodeId, site: Site) {
        self.expose(node, Exposure::Saved, site);
    }

    fn expose(&mut self, node: NodeId, exposure: Exposure, site: Site) {
        if self.literal(node).is_none() {
            self.watch(node, Action::Expose(exposure), site);
        }
        // A literal holds nothing, but the condition that leads to it is used.
        self.uses(node, site);
    }

    /// The functions in `node` are called by a library, at a time that is not known.
    pub fn call_anytime(&mut self, node: NodeId) {
        self.watch(node, Action::Lose, ANYWHERE);
    }

    /// A module that no program is seen to import is there for something else, which may use all that it exports.
    pub fn expose_unimported(&mut self, entries: &[crate::interface::Entry]) {
        let mut is_imported = vec![false; self.modules.len()];
        let imported = self
            .units
            .iter()
            .flat_map(|unit| &unit.targets)
            .filter_map(|it| if let Target::Module(it) = it { Some(it) } else { None });
        imported
            .chain(entries.iter().filter(|it| !it.is_library).flat_map(|it| &it.modules))
            .for_each(|module| is_imported[*module] = true);
        for (frame, unit) in (0..).zip(self.units).filter(|(_, unit)| !is_imported[unit.module]) {
            let (site, module) = (Site { frame, ..Site::default() }, self.modules[unit.module]);
            self.lose(module, site);
            self.lost.unimported.insert(module);
        }
    }

    pub(super) fn overflow(&mut self, object: ObjectId) {
        if self.lost.overflowed.insert(object) {
            self.lose(object, ANYWHERE);
        }
    }

    pub(super) fn lose(&mut self, object: ObjectId, site: Site) {
        let is_function = matches!(self.kind(object), Kind::Function(..));
        if is_function || !(self.is_opaque(object) || self.objects[object as usize].is_lost) {
            self.lost.queue.push((object, site));
        }
    }

    /// Handles one lost object, if there is one.
    pub(super) fn lose_next(&mut self) -> bool {
        let Some((object, site)) = self.lost.queue.pop() else { return false };
        let was_lost = std::mem::replace(&mut self.objects[object as usize].is_lost, true);
        if let Some(((function, _), frame)) = self.function(object).zip(self.instance(object, None)) {
            match site {
                ANYWHERE => self.frames.floating.push(frame),
                _ => self.frames.started.push((site, frame)),
            }
            if !was_lost {
                let (own, this) = (self.site(object), function.this.filter(|_| !function.is_method));
                self.frames.all[frame as usize].is_called = true;
                function
                    .params
                    .iter()
                    .map(|it| it.var)
                    .chain(this)
                    .for_each(|it| self.add_unknown(self.var(frame, it)));
                function.results.iter().for_each(|result| self.give(self.var(frame, *result), own));
            }
        }
        if was_lost {
            return true;
        }
        if let Kind::Place(place) = self.kind(object) {
            self.add_unknown(place);
        }
        let own = &self.objects[object as usize];
        let (fields, sources, any) = (own.fields.clone(), own.sources.clone(), own.any);
        self.work.lost_at.insert(object, site);
        fields.into_iter().for_each(|(field, node, _)| self.lose_field(object, field, node));
        sources.into_iter().for_each(|source| self.lose(source, site));
        if any != NONE {
            self.watch(any, Action::Lose, site);
        }
        true
    }

    /// Other code may walk a table or a list. Of other objects it reaches only what it can name.
    pub(super) fn lose_field(&mut self, object: ObjectId, field: Name, node: NodeId) {
        let site = self.work.lost_at.get(&object).copied().unwrap_or(ANYWHERE);
        let is_reached = match self.kind(object) {
            Kind::Table | Kind::List | Kind::Record => true,
            Kind::Library(_) => false,
            _ if self.language.is_typed => is_exported(field),
            _ => self.is_open(object) && matches!(self.kind(object), Kind::Class(_)),
        };
        if is_reached {
            self.watch(node, Action::Lose, if matches!(self.kind(object), Kind::Class(_)) { ANYWHERE } else { site });
        }
        match self.lost.by_name.get(&field) {
            Some(&all) => self.offer(node, all),
            None => self.lost.waiting.entry(field).or_default().push((node, site)),
        }
    }

    fn offer(&mut self, field: NodeId, all: NodeId) {
        self.link(field, all, Link::ByName);
        self.watch(field, Action::Lose, ANYWHERE);
    }

    /// A load from an object of unknown origin may mean the field of any lost one.
    pub(super) fn load_by_name(&mut self, field: Name, to: NodeId) {
        let all = self.lost.by_name.get(&field).copied().unwrap_or_else(|| {
            let all = self.node();
            self.lost.by_name.insert(field, all);
            self.lost.waiting.remove(&field).into_iter().flatten().for_each(|(node, _)| self.offer(node, all));
            all
        });
        self.link(all, to, Link::ByName);
    }

    /// For each object, the strongest way in which it is handed over.
    pub(super) fn exposures(&self) -> Vec<Exposed> {
        let mut exposed: Vec<Exposed> = vec![None; self.objects.len()];
        let mut work: Vec<(ObjectId, Exposure, Site, ObjectId)> = Vec::new();
        work.extend(self.lost.overflowed.iter().map(|object| (*object, Exposure::Given, self.site(*object), *object)));
        for watch in &self.watches {
            if let Action::Expose(exposure) = watch.action {
                let objects = self.values(watch.node).iter().filter(|object| !self.is_opaque(**object));
                work.extend(objects.map(|object| (*object, exposure, watch.site, *object)));
            }
        }
        work.reverse();
        while let Some((object, exposure, site, whole)) = work.pop() {
            let own = &self.objects[object as usize];
            let is_literal = matches!(own.kind, Kind::Table | Kind::List);
            let is_weaker =
                |(known, _, by): (Exposure, Site, ObjectId)| (known, by == object) >= (exposure, whole == object);
            if self.is_opaque(object) || exposed[object as usize].is_some_and(is_weaker) {
                continue;
            }
            let is_data = is_literal || own.kind == Kind::Record || self.is_data(object) || exposure == Exposure::Saved;
            if (exposure == Exposure::Shown && !is_literal) || (whole != object && !is_data) {
                continue;
            }
            exposed[object as usize] = Some((exposure, site, whole));
            work.extend(own.sources.iter().map(|source| (*source, exposure, site, *source)));
            let fields = own.fields.iter().filter(|(field, ..)| !self.language.is_typed || is_exported(*field));
            for node in fields.map(|(_, node, _)| *node).chain(Some(own.any).filter(|any| *any != NONE)) {
                // What an object with behaviour keeps is its own business.
                let inner = self.values(node).iter().filter(|_| is_data || own.kind == Kind::Module);
                work.extend(inner.map(|inner| (*inner, exposure, site, if is_literal { *inner } else { whole })));
            }
        }
        exposed
    }
}

pub(super) fn is_exported(field: Name) -> bool {
    field.starts_with(char::is_uppercase)
}
