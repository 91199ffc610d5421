//! Where values go in a whole project, whatever its language.
//!
//! Each variable and field is a node that holds the objects which it may refer to. Calls add edges as their targets
//! become known. An object that reaches code which cannot be seen is *lost*: a load of unknown origin may then mean any
//! of its fields of that name. Every approximation errs towards "used" or "unknown".

mod builtins;
mod calls;
mod classes;
mod escapes;
mod fate;
mod frames;
mod objects;
mod queries;
mod reach;
mod solve;
mod texts;

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub use self::builtins::{Builtin, Conversion};
pub use self::calls::{Call, CallId, Invocation};
pub use self::classes::Base;
pub use self::escapes::Exposure;
pub use self::fate::Flow;
pub use self::frames::{FrameId, Target, Unit};
pub use self::objects::{Data, Kind, ObjectId};
pub use self::reach::Frames;
pub use self::solve::{Language, Libraries};
pub use self::texts::Text;
pub(crate) use self::{fate::Search, reach::Starts};
use crate::HOLE;
use crate::code::{Name, Span};

pub type NodeId = u32;
const NONE: u32 = u32::MAX;
/// A node holds no more objects than this. Further ones are lost.
const MOST_OBJECTS: usize = 40;

/// A place in one instance of a function.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub frame: FrameId,
    pub span: Span,
}

pub struct Graph<'a> {
    pub units: &'a [Unit],
    language: &'a Language,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    watches: Vec<Watch>,
    objects: Vec<objects::Object>,
    fields: FxHashMap<(ObjectId, Name), NodeId>,
    /// The fields that a class or a library gives a value of its own.
    defined: FxHashSet<(ObjectId, Name)>,
    foreign: FxHashMap<Name, ObjectId>,
    modules: Vec<ObjectId>,
    frames: frames::Instances,
    classes: Vec<classes::Class<'a>>,
    pub calls: Vec<Call>,
    lost: escapes::Lost,
    constants: Vec<texts::Constant>,
    pub(crate) comparisons: Vec<(NodeId, NodeId, Site)>,
    pub(crate) fallbacks: Vec<(NodeId, NodeId)>,
    work: solve::Work,
    changed: VecDeque<NodeId>,
}

struct Node {
    values: SmallVec<[ObjectId; 4]>,
    owner: Owner,
    /// The heads of lists in `edges` and `watches`.
    outgoing: u32,
    incoming: u32,
    watches: u32,
    constant: u32,
    /// How many of `values` have gone along its edges.
    sent: u32,
    is_queued: bool,
    /// It gets a value that is no constant.
    is_opaque: bool,
    /// Its declared type says which objects it holds.
    is_exact: bool,
}

#[derive(Clone, Copy)]
enum Owner {
    Variable(Site),
    /// With the empty name for the nodes that stand for all or any of the fields.
    Field(ObjectId, Name),
    Nobody,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Copy,
    /// A copy of one of several fields, of which only some may be meant.
    Maybe,
    /// A copy by the name of a field alone.
    ByName,
    Element,
    Derive,
    Decide,
    Length,
}

struct Edge {
    from: NodeId,
    to: NodeId,
    link: Link,
    next_outgoing: u32,
    next_incoming: u32,
}

/// What is done with each object of a node.
struct Watch {
    node: NodeId,
    action: Action,
    site: Site,
    seen: u32,
    next: u32,
}

#[derive(Clone, Copy)]
enum Action {
    Load(NodeId, Name),
    /// With the key; without one, the elements.
    LoadKey(NodeId, Option<NodeId>),
    /// Each value of a table.
    Values(NodeId),
    Store(NodeId, Name),
    Define(NodeId, Name),
    StoreKey(NodeId, Option<NodeId>),
    /// Into the objects of this node.
    SpreadFrom(NodeId),
    /// Of the objects of this node.
    SpreadInto(ObjectId),
    Extend(ObjectId),
    /// A field that an embedded value has.
    Promote(NodeId, Name),
    Instance(NodeId, bool),
    Family(NodeId),
    Make(NodeId),
    Address(NodeId, Name),
    StoreThrough(NodeId),
    Prepare(NodeId),
    Method(CallId),
    /// With the receiver.
    Invoke(CallId, Option<ObjectId>),
    Use,
    Expose(Exposure),
    Lose,
}

impl Graph<'_> {
    fn new_node(&mut self, owner: Owner) -> NodeId {
        let (values, sent) = (SmallVec::new(), 0);
        let [outgoing, incoming, watches, constant] = [NONE; 4];
        let [is_queued, is_opaque, is_exact] = [false; 3];
        self.nodes.push(Node {
            values,
            owner,
            outgoing,
            incoming,
            watches,
            constant,
            sent,
            is_queued,
            is_opaque,
            is_exact,
        });
        self.nodes.len() as NodeId - 1
    }

    pub fn node(&mut self) -> NodeId {
        self.new_node(Owner::Nobody)
    }

    pub fn values(&self, node: NodeId) -> &[ObjectId] {
        &self.nodes[node as usize].values
    }

    pub fn add(&mut self, node: NodeId, object: ObjectId) {
        let (own, added) = (&mut self.nodes[node as usize], &self.objects[object as usize]);
        let is_refused = || match added.kind {
            Kind::Place(_) | Kind::Library(_) | Kind::Data(Data::Unordered) => false,
            kind => self.language.is_typed || matches!(kind, Kind::Instance(_) | Kind::Table),
        };
        if own.values.contains(&object) || (own.is_exact && is_refused()) {
            return;
        }
        let most = match added.kind {
            Kind::Record | Kind::Library(_) if added.is_tracked => usize::MAX,
            _ if added.is_tracked => 2 * MOST_OBJECTS,
            _ => MOST_OBJECTS,
        };
        if own.values.len() >= most && object != objects::UNKNOWN {
            self.overflow(object);
            return self.add_unknown(node);
        }
        own.values.push(object);
        if !std::mem::replace(&mut own.is_queued, true) {
            self.changed.push_back(node);
        }
    }

    pub fn add_unknown(&mut self, node: NodeId) {
        self.nodes[node as usize].is_opaque = true;
        self.add(node, objects::UNKNOWN);
    }

    pub fn copy(&mut self, from: NodeId, to: NodeId) {
        self.link(from, to, Link::Copy);
    }

    pub fn link(&mut self, from: NodeId, to: NodeId, link: Link) {
        if from == to {
            return;
        }
        let number = self.edges.len() as u32;
        let next_outgoing = std::mem::replace(&mut self.nodes[from as usize].outgoing, number);
        let next_incoming = std::mem::replace(&mut self.nodes[to as usize].incoming, number);
        self.edges.push(Edge { from, to, link, next_outgoing, next_incoming });
        self.send(number, 0);
    }

    /// Sends the objects of an edge's start along it, but for the first `skipped`.
    fn send(&mut self, edge: u32, skipped: u32) {
        let Edge { from, to, link, .. } = self.edges[edge as usize];
        if matches!(link, Link::Derive | Link::Decide | Link::Length) {
            return;
        }
        for index in skipped as usize..self.values(from).len() {
            let object = self.values(from)[index];
            let own = &self.objects[object as usize];
            let passes = match link {
                Link::ByName => own.is_tracked || (self.language.is_typed && matches!(own.kind, Kind::Instance(_))),
                Link::Element => own.kind != Kind::Data(Data::Unordered),
                _ => true,
            };
            if passes {
                self.add(to, object);
            }
        }
    }

    fn outgoing(&self, node: NodeId) -> impl Iterator<Item = &Edge> {
        let first = self.edges.get(self.nodes[node as usize].outgoing as usize);
        std::iter::successors(first, |edge| self.edges.get(edge.next_outgoing as usize))
    }

    fn incoming(&self, node: NodeId) -> impl Iterator<Item = &Edge> {
        let first = self.edges.get(self.nodes[node as usize].incoming as usize);
        std::iter::successors(first, |edge| self.edges.get(edge.next_incoming as usize))
    }

    fn watches_of(&self, node: NodeId) -> impl Iterator<Item = &Watch> {
        let first = self.watches.get(self.nodes[node as usize].watches as usize);
        std::iter::successors(first, |watch| self.watches.get(watch.next as usize))
    }

    fn watch(&mut self, node: NodeId, action: Action, site: Site) {
        let number = self.watches.len() as u32;
        let next = std::mem::replace(&mut self.nodes[node as usize].watches, number);
        self.watches.push(Watch { node, action, site, seen: 0, next });
        self.catch_up(number);
    }

    fn catch_up(&mut self, number: u32) {
        loop {
            let Watch { node, action, site, seen, .. } = self.watches[number as usize];
            let Some(&object) = self.values(node).get(seen as usize).filter(|_| !matches!(action, Action::Use)) else {
                return;
            };
            self.watches[number as usize].seen += 1;
            self.act(action, node, object, site);
        }
    }

    /// Passes on what is new in a node.
    fn spread_news(&mut self, node: NodeId) {
        let own = &mut self.nodes[node as usize];
        let (mut edge, mut watch) = (own.outgoing, own.watches);
        let sent = std::mem::replace(&mut own.sent, own.values.len() as u32);
        own.is_queued = false;
        while edge != NONE {
            self.send(edge, sent);
            edge = self.edges[edge as usize].next_outgoing;
        }
        while watch != NONE {
            self.catch_up(watch);
            watch = self.watches[watch as usize].next;
        }
    }

    pub fn uses(&mut self, node: NodeId, site: Site) {
        self.watch(node, Action::Use, site);
    }
}
