//! Objects and their fields, and what loads and stores do with each kind.

use super::{Action, Exposure, FrameId, Graph, Link, NONE, NodeId, Owner, Site};
use crate::code::{ClassKind, Name, name};

pub type ObjectId = u32;
pub(super) const UNKNOWN: ObjectId = 0;
/// A longer path names nothing that a library's table has.
const MOST_PATH_PARTS: usize = 4;
/// Copies of copies multiply. Past this many fields in all, what is copied is lost.
const MOST_COPIED_FIELDS: usize = 100_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Unknown,
    /// A name in a library whose source is not read, such as `os.environ.get`.
    Foreign(Name),
    Table,
    List,
    /// What a library fills from the command line, the environment or a file.
    Record,
    Module,
    /// With the index of the class.
    Class(usize),
    /// With its class or constructor.
    Instance(ObjectId),
    /// The index of a function in the file of the frame that made it.
    Function(FrameId, usize),
    /// An object of a library that a front end understands, with its type.
    Library(&'static str),
    /// A member of such an object.
    Member(ObjectId, Name),
    /// A pointer.
    Place(NodeId),
    Data(Data),
}

/// Values of which only the origin is known.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Data {
    /// A word of the command line.
    Word,
    /// The content of a file, or a part of it.
    File,
    /// A parsed file, or a part of it.
    Document,
    /// A map that has no order.
    Unordered,
}

pub(super) struct Object {
    pub kind: Kind,
    pub site: Site,
    /// Each with the first store into it.
    pub fields: Vec<(Name, NodeId, Option<Site>)>,
    /// The objects whose fields it has too.
    pub sources: Vec<ObjectId>,
    /// The node that gets every field, and the one that is stored under keys that are not known.
    pub all: NodeId,
    pub any: NodeId,
    /// It holds or makes members, so it is kept in a node that is full for others.
    pub is_tracked: bool,
    pub is_lost: bool,
}

impl Graph<'_> {
    pub fn object(&mut self, kind: Kind, site: Site) -> ObjectId {
        // What only describes a field is met where it is written, and need not be followed far.
        let is_tracked = kind == Kind::Record || matches!(kind, Kind::Library(own) if !own.ends_with(".Field"));
        let (fields, sources) = (Vec::new(), Vec::new());
        self.objects.push(Object { kind, site, fields, sources, all: NONE, any: NONE, is_tracked, is_lost: false });
        self.objects.len() as ObjectId - 1
    }

    pub fn kind(&self, object: ObjectId) -> Kind {
        self.objects[object as usize].kind
    }

    pub fn site(&self, object: ObjectId) -> Site {
        self.objects[object as usize].site
    }

    /// A new node with `object` in it.
    pub fn holding(&mut self, object: ObjectId) -> NodeId {
        let node = self.node();
        self.add(node, object);
        node
    }

    /// The one object for `path`.
    pub fn foreign(&mut self, path: &str) -> ObjectId {
        if let Some(&known) = self.foreign.get(&name(path)) {
            return known;
        }
        let object = match (self.language.alias)(path) {
            Some(other) => self.foreign(other),
            None => self.object((self.language.object)(path).unwrap_or(Kind::Foreign(name(path))), Site::default()),
        };
        self.foreign.insert(name(path), object);
        if self.kind(object) == Kind::List {
            let word = self.data(Data::Word);
            let any = self.any(object);
            self.add(any, word);
        }
        object
    }

    pub fn data(&mut self, data: Data) -> ObjectId {
        let key = name(&format!("<{data:?}>"));
        let object = self.foreign.get(&key).copied().unwrap_or_else(|| self.object(Kind::Data(data), Site::default()));
        *self.foreign.entry(key).or_insert(object)
    }

    pub fn holds(&self, node: NodeId, data: Data) -> bool {
        self.values(node).iter().any(|object| self.kind(*object) == Kind::Data(data))
    }

    pub fn field(&mut self, object: ObjectId, field: Name) -> NodeId {
        if let Some(&known) = self.fields.get(&(object, field)) {
            return known;
        }
        let node = self.new_node(Owner::Field(object, field));
        self.fields.insert((object, field), node);
        let own = &mut self.objects[object as usize];
        own.fields.push((field, node, None));
        let (kind, all, any, is_lost) = (own.kind, own.all, own.any, own.is_lost);
        if all != NONE {
            self.link(node, all, if kind == Kind::List { Link::Copy } else { Link::Maybe });
        }
        if any != NONE {
            self.link(any, node, if kind == Kind::List { Link::Copy } else { Link::Maybe });
        }
        match kind {
            Kind::Foreign(path) if path.split('.').count() < MOST_PATH_PARTS + path.matches('/').count() => {
                let member = if field == "default" { object } else { self.foreign(&format!("{path}.{field}")) };
                self.nodes[node as usize].is_opaque = true;
                self.add(node, member);
            }
            Kind::Foreign(_) | Kind::Unknown => self.add_unknown(node),
            Kind::Data(_) => {
                self.add_unknown(node);
                self.add(node, object);
            }
            Kind::Record => self.work.record_fields.push((object, field)),
            Kind::Instance(class) => self.add_class_members(class, object, field, node),
            _ => {}
        }
        for index in 0..self.objects[object as usize].sources.len() {
            self.inherit(object, self.objects[object as usize].sources[index], field, node);
        }
        if is_lost {
            self.lose_field(object, field, node);
        }
        node
    }

    fn inherit(&mut self, object: ObjectId, source: ObjectId, field: Name, node: NodeId) {
        if self.defined.contains(&(object, field)) {
            return;
        }
        let is_copy = !matches!(self.kind(source), Kind::Class(_) | Kind::Module);
        self.work.copied_fields += usize::from(is_copy);
        if is_copy && self.work.copied_fields > MOST_COPIED_FIELDS {
            self.overflow(source);
            return self.add_unknown(node);
        }
        let from = self.field(source, field);
        self.copy(from, node);
    }

    /// A field that has only the values which are put into it.
    pub fn define(&mut self, object: ObjectId, field: Name) -> NodeId {
        self.defined.insert((object, field));
        self.field(object, field)
    }

    /// Gives `object` all fields or elements of `source`.
    pub fn spread(&mut self, object: ObjectId, source: ObjectId) {
        let is_tracked = self.objects[source as usize].is_tracked;
        let own = &mut self.objects[object as usize];
        if own.kind == Kind::List {
            let (from, to) = (self.all(source), self.any(object));
            return self.copy(from, to);
        }
        if object == source || own.sources.contains(&source) {
            return;
        }
        own.sources.push(source);
        own.is_tracked |= is_tracked;
        let (all, is_lost) = (own.all, own.is_lost);
        for index in 0..self.objects[object as usize].fields.len() {
            let (field, node, _) = self.objects[object as usize].fields[index];
            self.inherit(object, source, field, node);
        }
        if all != NONE {
            let from = self.all(source);
            self.copy(from, all);
        }
        if is_lost {
            self.lose(source, self.site(object));
        }
    }

    /// The node that has the value of every field or element.
    pub fn all(&mut self, object: ObjectId) -> NodeId {
        if self.objects[object as usize].all != NONE {
            return self.objects[object as usize].all;
        }
        let all = self.new_node(Owner::Nobody);
        self.objects[object as usize].all = all;
        let kind = self.kind(object);
        for (_, node, _) in self.objects[object as usize].fields.clone() {
            if !matches!(kind, Kind::Foreign(_) | Kind::Unknown | Kind::Data(_)) {
                self.link(node, all, if kind == Kind::List { Link::Copy } else { Link::Maybe });
            }
        }
        let any = self.any(object);
        self.copy(any, all);
        for source in self.objects[object as usize].sources.clone() {
            let from = self.all(source);
            self.copy(from, all);
        }
        match kind {
            Kind::Table | Kind::List | Kind::Module | Kind::Class(_) => {}
            Kind::Instance(class) if matches!(self.kind(class), Kind::Class(_)) && !self.is_open(object) => {}
            _ => self.add_unknown(all),
        }
        if let Kind::Data(_) = kind {
            self.add(all, object);
        }
        all
    }

    /// The node for what is stored under a key that is not known.
    pub fn any(&mut self, object: ObjectId) -> NodeId {
        if self.objects[object as usize].any == NONE {
            let any = self.new_node(Owner::Field(object, name("")));
            self.objects[object as usize].any = any;
            let link = if self.kind(object) == Kind::List { Link::Copy } else { Link::Maybe };
            self.objects[object as usize]
                .fields
                .clone()
                .into_iter()
                .for_each(|(_, node, _)| self.link(any, node, link));
            if self.objects[object as usize].is_lost {
                self.watch(any, Action::Lose, self.site(object));
            }
        }
        self.objects[object as usize].any
    }

    /// Whether nothing is known of what the object holds or does.
    pub(super) fn is_opaque(&self, object: ObjectId) -> bool {
        matches!(self.kind(object), Kind::Unknown | Kind::Foreign(_) | Kind::Member(..) | Kind::Data(_))
    }

    pub(super) fn act(&mut self, action: Action, node: NodeId, object: ObjectId, site: Site) {
        let kind = self.kind(object);
        match action {
            _ if kind == Kind::Data(Data::Unordered) => {}
            Action::Load(to, field) => self.load_from(node, object, field, to),
            Action::LoadKey(to, _) | Action::Values(to) if self.is_opaque(object) => {
                self.link(node, to, Link::Derive);
                let all = self.all(if matches!(kind, Kind::Data(_)) { object } else { UNKNOWN });
                self.copy(all, to);
            }
            Action::LoadKey(to, Some(key)) if kind != Kind::List => self.work.keyed.push((object, key, to, Vec::new())),
            Action::LoadKey(to, None) if kind != Kind::List => {
                // A loop gets the keys of a table, and whatever the iterator of another object gives.
                self.add_unknown(to);
                self.link(node, to, Link::Derive);
                if matches!(kind, Kind::Instance(_)) {
                    let alone = self.holding(object);
                    self.watch(alone, Action::Expose(Exposure::Given), site);
                }
            }
            Action::LoadKey(to, _) | Action::Values(to) => {
                let all = self.all(object);
                self.copy(all, to);
            }
            Action::Store(value, _) | Action::Define(value, _) | Action::StoreKey(value, _)
                if self.is_opaque(object) =>
            {
                self.give(value, site);
            }
            Action::Store(..) | Action::StoreKey(..) if matches!(kind, Kind::Place(_)) => {}
            Action::Store(value, field) | Action::Define(value, field) => {
                if matches!(action, Action::Define(..)) {
                    self.defined.insert((object, field));
                }
                self.store(object, field, value, site);
            }
            Action::StoreKey(value, _) => {
                let any = self.any(object);
                self.copy(value, any);
                if self.is_environment(object) {
                    self.uses(value, site);
                }
                // What is done with a list that was filled later is not followed.
                if kind == Kind::List {
                    self.link(value, node, Link::Decide);
                }
            }
            Action::SpreadFrom(from) if self.is_opaque(object) => self.give(from, site),
            Action::SpreadFrom(from) => self.watch(from, Action::SpreadInto(object), site),
            Action::SpreadInto(target) => {
                if self.is_opaque(object) {
                    let any = self.any(target);
                    self.link(node, any, Link::Derive);
                }
                self.spread(target, object);
            }
            Action::Promote(field_node, field) if matches!(kind, Kind::Instance(_) | Kind::Library(_)) => {
                let inner = self.field(object, field);
                self.copy(inner, field_node);
                self.copy(field_node, inner);
            }
            Action::Address(to, field) if !self.is_opaque(object) && !matches!(kind, Kind::Place(_)) => {
                let field = self.field(object, field);
                self.point_at(to, field, site);
            }
            Action::Address(to, _) if self.is_opaque(object) => self.add_unknown(to),
            Action::StoreThrough(value) => match kind {
                Kind::Place(place) => self.copy(value, place),
                Kind::Instance(_) => self.watch(value, Action::SpreadInto(object), site),
                _ => self.give(value, site),
            },
            Action::Extend(_) | Action::Instance(..) | Action::Family(_) | Action::Make(_) => {
                self.act_on_type(action, object, site);
            }
            Action::Prepare(first) => self.work.prepared.push((object, first)),
            Action::Method(call) => self.work.methods.push_back((call, object)),
            Action::Invoke(call, receiver) => self.work.invocations.push_back((call, object, receiver)),
            Action::Expose(Exposure::Given) | Action::Lose => self.lose(object, site),
            Action::Promote(..) | Action::Address(..) | Action::Expose(_) | Action::Use => {}
        }
    }

    /// The one record that the language itself has.
    fn is_environment(&self, object: ObjectId) -> bool {
        self.kind(object) == Kind::Record && self.site(object) == Site::default()
    }

    /// A pointer stands for what it points at, too.
    pub(super) fn point_at(&mut self, pointer: NodeId, place: NodeId, site: Site) {
        let object = self.object(Kind::Place(place), site);
        self.add(pointer, object);
        self.copy(place, pointer);
    }

    pub fn store(&mut self, object: ObjectId, field: Name, value: NodeId, site: Site) {
        let node = self.field(object, field);
        self.copy(value, node);
        // The field that is stored is most often the last that was made.
        let mut fields = self.objects[object as usize].fields.iter_mut().rev().take(64);
        if let Some((.., stored)) = fields.find(|(_, own, _)| *own == node) {
            stored.get_or_insert(site);
        }
        let is_for_library =
            matches!(self.kind(object), Kind::Library(_)) && !self.language.kept.contains(&field.as_str());
        // A literal of a named map looks like that of a struct.
        if is_for_library
            || self.is_environment(object)
            || self.class(object).is_some_and(|(class, _)| matches!(class.kind, ClassKind::Named(..)))
        {
            self.uses(value, site);
        }
    }

    fn load_from(&mut self, node: NodeId, object: ObjectId, field: Name, to: NodeId) {
        let kind = self.kind(object);
        if self.is_opaque(object) || (kind == Kind::List && field == "length") {
            self.link(node, to, Link::Derive);
        }
        match kind {
            Kind::Place(_) => return,
            Kind::List if field == "length" => {
                let all = self.all(object);
                self.link(all, to, Link::Derive);
                return self.add_unknown(to);
            }
            Kind::Unknown | Kind::Member(..) => {
                self.load_by_name(field, to);
                return self.add_unknown(to);
            }
            // A class that is derived from a library's has its methods.
            Kind::Instance(_) if (self.language.declares)(&field) && self.library_type(object).is_some() => {
                let member = self.object(Kind::Member(object, field), Site::default());
                self.add(to, member);
            }
            Kind::Library(_) if !self.language.is_typed && !self.defined.contains(&(object, field)) => {
                let member = self.object(Kind::Member(object, field), Site::default());
                self.nodes[to as usize].is_opaque = true;
                self.add(to, member);
            }
            _ => {}
        }
        let from = self.field(object, field);
        self.copy(from, to);
    }
}
