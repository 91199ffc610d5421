//! Classes and struct types. One object stands for all instances of a class.

use super::{Action, Graph, Kind, NodeId, ObjectId, Site};
use crate::code::{self, ClassKind, Name, name};

/// What a class of a library means for those derived from it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Base {
    /// It reads no field and calls no method.
    Harmless,
    /// It fills the fields from the arguments of the constructor.
    Data,
    /// Its instances are those of a library that the front end understands.
    Library(&'static str),
    Unknown,
}

pub(super) struct Class<'a> {
    pub declared: &'a code::Class,
    pub object: ObjectId,
    pub instance: ObjectId,
    /// The instances, and the classes, of this class and of those derived from it.
    instances: NodeId,
    family: NodeId,
    foreign_bases: Vec<Name>,
    /// The fields whose values lend it their fields and methods.
    pub embedded: Vec<NodeId>,
}

impl<'a> Graph<'a> {
    pub(super) fn declare_class(&mut self, to: NodeId, declared: &'a code::Class, site: Site) {
        let object = self.object(Kind::Class(self.classes.len()), site);
        let instance = self.object(Kind::Instance(object), site);
        let (instances, family) = (self.holding(instance), self.holding(object));
        let (foreign_bases, embedded) = (Vec::new(), Vec::new());
        self.classes.push(Class { declared, object, instance, instances, family, foreign_bases, embedded });
        let index = self.classes.len() - 1;
        self.spread(instance, object);
        self.add(to, object);
        for slot in &declared.slots {
            if self.language.is_typed {
                self.defined.insert((object, slot.name));
            }
            let field = self.field(instance, slot.name);
            self.nodes[field as usize].is_exact = slot.is_plain;
            slot.values.into_iter().for_each(|values| self.copy(self.var(site.frame, values), field));
            self.work.typed_fields.extend(slot.values.map(|values| (self.var(site.frame, values), field)));
            self.classes[index].embedded.extend(slot.is_embedded.then_some(field));
        }
        if let ClassKind::Named(values, _) = declared.kind {
            self.copy(self.var(site.frame, values), instances);
        }
        declared.bases.iter().for_each(|base| self.watch(self.var(site.frame, *base), Action::Extend(object), site));
    }

    pub(super) fn class_of(&self, object: ObjectId) -> Option<&Class<'a>> {
        match self.kind(object) {
            Kind::Class(index) => Some(&self.classes[index]),
            Kind::Instance(class) => self.class_of(class),
            _ => None,
        }
    }

    /// The declaration of a class or of an instance's class, with the object that stands for its instances.
    pub fn class(&self, object: ObjectId) -> Option<(&'a code::Class, ObjectId)> {
        self.class_of(object).map(|class| (class.declared, class.instance))
    }

    pub fn instances(&self) -> impl Iterator<Item = ObjectId> {
        self.classes.iter().map(|class| class.instance)
    }

    /// The class of `object` and its bases, the nearest first, each as its instance.
    pub fn lineage(&self, object: ObjectId) -> Vec<ObjectId> {
        let mut all: Vec<ObjectId> = self.class_of(object).map(|class| class.instance).into_iter().collect();
        let mut next = 0;
        while let Some(class) = all.get(next).and_then(|instance| self.class_of(*instance)) {
            for base in self.objects[class.object as usize].sources.iter().filter_map(|base| self.class_of(*base)) {
                all.extend((!all.contains(&base.instance)).then_some(base.instance));
            }
            next += 1;
        }
        all
    }

    /// The classes of libraries that `object` is derived from.
    pub fn foreign_bases(&self, object: ObjectId) -> Vec<Name> {
        let classes = self.lineage(object).into_iter().filter_map(|instance| self.class_of(instance));
        classes.flat_map(|class| class.foreign_bases.iter().copied()).collect()
    }

    fn bases(&self, object: ObjectId) -> impl Iterator<Item = Base> {
        self.foreign_bases(object).into_iter().map(|path| (self.language.base)(&path))
    }

    /// Whether code that is not read may use its fields and give it methods.
    pub fn is_open(&self, object: ObjectId) -> bool {
        self.bases(object).any(|base| base == Base::Unknown)
    }

    pub fn is_data(&self, object: ObjectId) -> bool {
        let mut classes = self.lineage(object).into_iter().filter_map(|instance| self.class(instance));
        classes.any(|(class, _)| class.kind == ClassKind::Data) || self.bases(object).any(|base| base == Base::Data)
    }

    /// The type of a library's object, or of the one that a class of the project is derived from.
    pub fn library_type(&self, object: ObjectId) -> Option<&'static str> {
        match self.kind(object) {
            Kind::Library(own) => Some(own),
            Kind::Instance(_) => {
                self.bases(object).find_map(|it| if let Base::Library(own) = it { Some(own) } else { None })
            }
            _ => None,
        }
    }

    /// Whether the class of `object`, or a base, has a member of that name.
    pub fn has_member(&self, object: ObjectId, member: Name) -> bool {
        let is_in = |class: &Class| self.defined.contains(&(class.object, member));
        self.class_of(object).is_some_and(is_in)
            || (!self.language.is_typed && self.lineage(object).iter().filter_map(|it| self.class_of(*it)).any(is_in))
    }

    /// What an instance has besides what is stored in it: the members of embedded values, or an interface's methods.
    pub(super) fn add_class_members(&mut self, class: ObjectId, instance: ObjectId, member: Name, node: NodeId) {
        let Some(own) = self.class_of(class).filter(|_| self.language.is_typed) else { return };
        if self.defined.contains(&(class, member)) {
            return;
        }
        for embedded in own.embedded.clone() {
            self.watch(embedded, Action::Promote(node, member), self.site(instance));
        }
    }

    /// Gives each method of an interface all methods of that name. Types are known by then.
    pub(super) fn implement_interfaces(&mut self) {
        let mut methods: rustc_hash::FxHashMap<Name, Vec<NodeId>> = Default::default();
        for class in &self.classes {
            let stored = self.objects[class.object as usize].fields.iter().filter(|(.., stored)| stored.is_some());
            stored.for_each(|(method, node, _)| methods.entry(*method).or_default().push(*node));
        }
        let interfaces = self.classes.iter().filter(|class| class.declared.kind == ClassKind::Interface);
        for (declared, instance) in interfaces.map(|class| (class.declared, class.instance)).collect::<Vec<_>>() {
            for slot in declared.slots.iter().filter(|slot| !slot.is_embedded) {
                let field = self.field(instance, slot.name);
                methods.get(&slot.name).into_iter().flatten().for_each(|method| self.copy(*method, field));
            }
        }
        for (values, field) in std::mem::take(&mut self.work.typed_fields) {
            self.nodes[field as usize].is_exact |= self.nodes[values as usize].is_exact;
        }
    }

    pub(super) fn act_on_type(&mut self, action: Action, object: ObjectId, site: Site) {
        let class = self.class_of(object).filter(|class| class.object == object);
        let class = class.map(|class| (class.declared.kind, class.instances, class.family));
        match (action, class, self.kind(object)) {
            (Action::Extend(derived), _, kind) => self.extend(derived, object, kind, site),
            (Action::Family(to), Some((.., family)), _) => self.copy(family, to),
            (Action::Instance(to, is_exact), Some((kind, instances, _)), _) => {
                self.copy(instances, to);
                self.nodes[to as usize].is_exact |= is_exact && matches!(kind, ClassKind::Class | ClassKind::Data);
            }
            (Action::Make(to), Some((_, instances, _)), _) => self.copy(instances, to),
            (Action::Instance(to, _) | Action::Make(to), _, Kind::Foreign(path)) if self.language.is_typed => {
                let Base::Library(own) = (self.language.base)(&path) else { return self.add_unknown(to) };
                let object = match action {
                    Action::Make(_) => self.object(Kind::Library(own), site),
                    _ => self.any_of_type(own),
                };
                self.add(to, object);
                self.nodes[to as usize].is_exact |= matches!(action, Action::Instance(_, true));
            }
            (Action::Instance(to, _), _, Kind::Instance(_)) if !self.language.is_typed && self.is_data(object) => {
                self.add(to, object)
            }
            // What a type is annotated with describes the value.
            (Action::Instance(to, _), _, Kind::Library(_)) => self.add(to, object),
            (Action::Instance(to, _) | Action::Make(to), ..) if self.language.is_typed => self.add_unknown(to),
            _ => {}
        }
    }

    /// The object for a value of a library's type whose origin is not known.
    pub fn any_of_type(&mut self, own: &'static str) -> ObjectId {
        let key = name(&format!("<{own}>"));
        let known = self.foreign.get(&key).copied();
        let object = known.unwrap_or_else(|| self.object(Kind::Library(own), Site::default()));
        *self.foreign.entry(key).or_insert(object)
    }

    fn extend(&mut self, derived: ObjectId, base: ObjectId, kind: Kind, site: Site) {
        let Kind::Class(index) = self.kind(derived) else { return };
        let Class { instance, instances, family, .. } = self.classes[index];
        if let Kind::Class(above) = kind {
            self.spread(derived, base);
            self.copy(instances, self.classes[above].instances);
            self.copy(family, self.classes[above].family);
            // The fields that a base declares have their types in the derived class too.
            for slot in &self.classes[above].declared.slots {
                let (frame, field) = (self.site(base).frame, self.field(instance, slot.name));
                slot.values.into_iter().for_each(|values| self.copy(self.var(frame, values), field));
            }
        } else {
            let path = if let Kind::Foreign(path) = kind { path } else { name("") };
            self.classes[index].foreign_bases.push(path);
        }
        if self.is_open(instance) {
            self.lose(instance, site);
        }
    }

    /// The object that a constructor gives. A library's objects are told apart by where they are made.
    pub(super) fn new_instance(&mut self, class: ObjectId, site: Site) -> Option<ObjectId> {
        let &Class { instance, instances, .. } = self.class_of(class)?;
        if self.library_type(instance).is_none() {
            return Some(instance);
        }
        let own = self.object(Kind::Instance(class), site);
        self.objects[own as usize].is_tracked = true;
        self.spread(own, class);
        self.add(instances, own);
        Some(own)
    }
}
