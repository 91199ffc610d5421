//! Instances of functions. A function has one, unless it declares members for its callers: then each call has its own.

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::texts::Constant;
use super::{Action, Call, Exposure, Graph, Kind, Link, NodeId, ObjectId, Owner, Site};
use crate::code::{Code, Function, Name, Op, Var};

pub type FrameId = u32;

/// How deep instances for single calls are nested, and how many operations they have in all.
const MOST_NESTED: u8 = 5;
const MOST_COPIED: usize = 400_000;
/// A call that may mean more functions than this is a dispatch, and shares their instances.
const MOST_FOR_ONE_CALL: usize = 4;
/// A function this short, which calls one that declares members, passes its arguments on.
const SHORT: usize = 80;

/// A file, with its imports resolved.
pub struct Unit {
    pub path: PathBuf,
    /// As findings name it.
    pub file: String,
    pub text: String,
    pub code: Code,
    /// The files of a Go package share one module.
    pub module: usize,
    /// One for each of `code.imports`.
    pub targets: Vec<Target>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Target {
    Module(usize),
    Foreign(Name),
    /// A file of the project that is not read.
    Missing,
    /// It turns out to be no module.
    Nothing,
}

pub(super) struct Frame {
    pub unit: usize,
    pub function: usize,
    first_node: NodeId,
    /// The frame of the code around the function.
    pub outer: Option<FrameId>,
    /// The call that this instance is for.
    pub call: Option<Site>,
    nesting: u8,
    pub is_called: bool,
}

#[derive(Default)]
pub(super) struct Instances {
    pub all: Vec<Frame>,
    shared: FxHashMap<ObjectId, FrameId>,
    pub of_function: FxHashMap<ObjectId, Vec<FrameId>>,
    /// The frames of the top level of each module.
    pub of_module: Vec<Vec<FrameId>>,
    /// By unit and index.
    declaring: FxHashSet<(usize, usize)>,
    copied: usize,
    for_call: FxHashMap<Site, usize>,
    /// What each call or import starts.
    pub started: Vec<(Site, FrameId)>,
    /// Frames that may be started from anywhere, and those of them that nothing was seen to call.
    pub floating: Vec<FrameId>,
    pub presumed: Vec<(ObjectId, FrameId)>,
}

impl<'a> Graph<'a> {
    pub(super) fn find_declaring_functions(&mut self) {
        let units = self.units.iter().enumerate();
        let all =
            units.flat_map(|(unit, own)| own.code.functions.iter().enumerate().map(move |(at, it)| ((unit, at), it)));
        let all: Vec<_> = all.filter(|(_, function)| !function.params.is_empty()).collect();
        let declares = self.language.declares;
        let mut names = FxHashSet::default();
        for round in 0..3 {
            let is_new = |(key, function): &&((usize, usize), &Function)| match round {
                0 => function.names().any(|name| declares(&name)) || copies_tables(function),
                _ if function.ops.len() > SHORT || self.frames.declaring.contains(key) => false,
                _ => function.names().any(|name| names.contains(&name)),
            };
            for (key, function) in all.iter().filter(is_new).collect::<Vec<_>>() {
                self.frames.declaring.insert(*key);
                names.extend(Some(function.name).filter(|name| !name.is_empty()));
            }
        }
    }

    pub(super) fn start_modules(&mut self, count: usize) {
        self.frames.of_module = vec![Vec::new(); count];
        for (frame, unit) in self.units.iter().enumerate() {
            self.frames.of_module[unit.module].push(frame as FrameId);
            self.new_frame(frame, 0, None, None);
        }
        self.modules = (0..count).map(|_| self.object(Kind::Module, Site::default())).collect();
        for (frame, unit) in self.units.iter().enumerate() {
            self.add(self.var(frame as FrameId, Var::MODULE), self.modules[unit.module]);
            self.run(frame as FrameId);
        }
    }

    pub fn module(&self, module: usize) -> ObjectId {
        self.modules[module]
    }

    pub fn unit(&self, site: Site) -> &'a Unit {
        &self.units[self.frames.all[site.frame as usize].unit]
    }

    /// The function that `site` is in.
    pub fn function_at(&self, site: Site) -> &'a Function {
        &self.unit(site).code.functions[self.frames.all[site.frame as usize].function]
    }

    /// A function, with the frame of the code around it.
    pub fn function(&self, object: ObjectId) -> Option<(&'a Function, FrameId)> {
        let Kind::Function(outer, index) = self.kind(object) else { return None };
        Some((&self.units[self.frames.all[outer as usize].unit].code.functions[index], outer))
    }

    /// Each instance of the function at `index` of a unit.
    pub fn frames_of(&self) -> impl Iterator<Item = (FrameId, usize, usize)> {
        self.frames.all.iter().enumerate().map(|(id, frame)| (id as FrameId, frame.unit, frame.function))
    }

    pub fn var(&self, mut frame: FrameId, var: Var) -> NodeId {
        loop {
            let own = &self.frames.all[frame as usize];
            match own.outer {
                Some(outer) if self.units[own.unit].code.functions[own.function].depth > var.depth => frame = outer,
                _ => return own.first_node + var.index,
            }
        }
    }

    pub(super) fn is_declaring(&self, function: ObjectId) -> bool {
        let Kind::Function(outer, index) = self.kind(function) else { return false };
        self.frames.declaring.contains(&(self.frames.all[outer as usize].unit, index))
    }

    /// The instance of `function` that `call` runs, or the one that all share.
    pub(super) fn instance(&mut self, function: ObjectId, call: Option<(Site, bool)>) -> Option<FrameId> {
        let (Kind::Function(outer, index), (own, _)) = (self.kind(function), self.function(function)?) else {
            return None;
        };
        let is_apart = |(site, is_decorator): &(Site, bool)| {
            (*is_decorator || self.is_declaring(function))
                && [site.frame, outer].iter().all(|frame| self.frames.all[*frame as usize].nesting < MOST_NESTED)
                && self.frames.copied < MOST_COPIED
                && self.frames.for_call.get(site).is_none_or(|count| *count < MOST_FOR_ONE_CALL)
                && !self.callers(*site).any(|caller| std::ptr::eq(self.function_at(caller), own))
        };
        let call = call.filter(is_apart).map(|(site, _)| site);
        if let (None, Some(&shared)) = (call, self.frames.shared.get(&function)) {
            return Some(shared);
        }
        let frame = self.new_frame(self.frames.all[outer as usize].unit, index, Some(outer), call);
        match call {
            Some(site) => {
                self.frames.copied += own.ops.len();
                *self.frames.for_call.entry(site).or_default() += 1;
            }
            None => _ = self.frames.shared.insert(function, frame),
        }
        self.frames.of_function.entry(function).or_default().push(frame);
        self.run(frame);
        Some(frame)
    }

    /// `site`, and the calls that its instance was made for, from the inside out.
    pub fn callers(&self, site: Site) -> impl Iterator<Item = Site> {
        std::iter::successors(Some(site), |site| self.frames.all[site.frame as usize].call)
    }

    fn new_frame(&mut self, unit: usize, function: usize, outer: Option<FrameId>, call: Option<Site>) -> FrameId {
        let (frame, first_node) = (self.frames.all.len() as FrameId, self.nodes.len() as NodeId);
        for &span in &self.units[unit].code.functions[function].vars {
            self.new_node(Owner::Variable(Site { frame, span }));
        }
        let nesting_of = |frame: FrameId| self.frames.all[frame as usize].nesting;
        let nesting = call
            .map_or(outer.map_or(0, nesting_of), |call| nesting_of(call.frame).max(outer.map_or(0, nesting_of)) + 1);
        self.frames.all.push(Frame { unit, function, first_node, outer, call, nesting, is_called: false });
        frame
    }

    fn run(&mut self, frame: FrameId) {
        for (op, span) in &self.function_at(Site { frame, ..Site::default() }).ops {
            self.apply(op, Site { frame, span: *span });
        }
    }

    fn apply(&mut self, op: &'a Op, site: Site) {
        let first_node = self.frames.all[site.frame as usize].first_node;
        let depth = self.function_at(site).depth;
        macro_rules! node {
            ($var:expr) => {
                if $var.depth == depth { first_node + $var.index } else { self.var(site.frame, $var) }
            };
        }
        match *op {
            Op::Text { to, text } => self.set_constant(node!(to), Constant::Text(text)),
            Op::Scalar { to, text } => self.set_constant(node!(to), Constant::Scalar(text)),
            Op::Unknown { to } => self.add_unknown(node!(to)),
            Op::Copy { to, from } => self.copy(node!(from), node!(to)),
            Op::Element { to, from } => self.link(node!(from), node!(to), Link::Element),
            Op::Decide { to, from } => self.link(node!(from), node!(to), Link::Decide),
            Op::Derive { to, from } => self.derive(node!(from), node!(to), site),
            Op::Length { to, from } => {
                self.link(node!(from), node!(to), Link::Length);
                self.watch(node!(from), Action::Expose(Exposure::Shown), site);
                self.add_unknown(node!(to));
            }
            Op::Join { to, ref parts } => {
                let parts: Vec<NodeId> = parts.iter().map(|part| node!(*part)).collect();
                parts.iter().for_each(|part| self.derive(*part, node!(to), site));
                self.set_constant(node!(to), Constant::Join(parts));
            }
            Op::Compare { to, left, right } => {
                self.add_unknown(node!(to));
                [left, right].into_iter().for_each(|side| self.derive(node!(side), node!(to), site));
                self.comparisons.push((node!(left), node!(right), site));
            }
            Op::Fallback { value, default } => self.fallbacks.push((node!(value), node!(default))),
            Op::Table { to } => self.make(node!(to), Kind::Table, site),
            Op::Record { to } => self.make(node!(to), Kind::Record, site),
            Op::List { to } => self.make(node!(to), Kind::List, site),
            Op::Function { to, function } => self.make(node!(to), Kind::Function(site.frame, function), site),
            Op::Import { to, import } => self.import(node!(to), import, site),
            Op::Foreign { to, path } => {
                let object = self.foreign(&path);
                self.add(node!(to), object);
            }
            Op::Load { to, object, name } => self.watch(node!(object), Action::Load(node!(to), name), site),
            Op::Store { object, name, value } => self.watch(node!(object), Action::Store(node!(value), name), site),
            Op::Define { object, name, value } => self.watch(node!(object), Action::Define(node!(value), name), site),
            Op::LoadKey { to, object, key } => self.load_key(node!(object), key.map(|it| node!(it)), node!(to), site),
            Op::StoreKey { object, key, value } => {
                self.store_key(node!(object), key.map(|it| node!(it)), node!(value), site);
            }
            Op::Spread { object, from } => self.spread_into(node!(object), node!(from), site),
            Op::Class { to, class } => self.declare_class(node!(to), &self.unit(site).code.classes[class], site),
            Op::Instance { to, of, is_exact } => self.watch(node!(of), Action::Instance(node!(to), is_exact), site),
            Op::Family { to, of } => self.watch(node!(of), Action::Family(node!(to)), site),
            Op::Make { to, of } => self.watch(node!(of), Action::Make(node!(to)), site),
            Op::Address { to, of, name: None } => self.point_at(node!(to), node!(of), site),
            Op::Address { to, of, name: Some(name) } => self.watch(node!(of), Action::Address(node!(to), name), site),
            Op::StoreThrough { pointer, value } => self.watch(node!(pointer), Action::StoreThrough(node!(value)), site),
            Op::Call(ref call) => {
                let args = call.args.iter().map(|(passing, var)| (*passing, node!(*var))).collect();
                let results = call.results.iter().map(|var| node!(*var)).collect();
                let (method, written, is_decorator, is_new) =
                    (call.method, call.written, call.is_decorator, call.is_new);
                let callee = node!(call.callee);
                self.start(Call { method, written, is_decorator, is_new, ..Call::new(site, callee, args, results) });
            }
            Op::Use { value } => self.show(node!(value), site),
            Op::Escape { value } => self.give(node!(value), site),
        }
    }

    fn make(&mut self, node: NodeId, kind: Kind, site: Site) {
        let object = self.object(kind, site);
        self.add(node, object);
    }

    fn import(&mut self, to: NodeId, import: usize, site: Site) {
        match self.unit(site).targets[import] {
            Target::Module(module) => {
                self.add(to, self.modules[module]);
                self.frames.started.extend(self.frames.of_module[module].iter().map(|frame| (site, *frame)));
            }
            Target::Foreign(path) => {
                let object = self.foreign(&path);
                self.add(to, object);
            }
            Target::Nothing => {}
            Target::Missing => self.add_unknown(to),
        }
    }

    pub(super) fn derive(&mut self, from: NodeId, to: NodeId, site: Site) {
        self.link(from, to, Link::Derive);
        if self.literal(from).is_none() {
            self.watch(from, Action::Expose(Exposure::Shown), site);
        }
    }

    pub fn load_key(&mut self, object: NodeId, key: Option<NodeId>, to: NodeId, site: Site) {
        key.into_iter().for_each(|key| self.link(key, to, Link::Decide));
        match key.and_then(|key| self.literal(key)) {
            Some(name) => self.watch(object, Action::Load(to, name), site),
            None => self.watch(object, Action::LoadKey(to, key), site),
        }
    }

    pub fn store_key(&mut self, object: NodeId, key: Option<NodeId>, value: NodeId, site: Site) {
        match key.and_then(|key| self.literal(key)) {
            Some(name) => self.watch(object, Action::Store(value, name), site),
            None => {
                key.into_iter().for_each(|key| self.uses(key, site));
                self.watch(object, Action::StoreKey(value, key), site);
            }
        }
    }

    /// Gives the objects of `targets` all that those of `from` hold.
    pub fn spread_into(&mut self, targets: NodeId, from: NodeId, site: Site) {
        self.watch(targets, Action::SpreadFrom(from), site);
    }
}

/// Whether it is a helper such as `merge` or `pick`, which would mix the tables of all its callers.
fn copies_tables(function: &Function) -> bool {
    function.ops.len() <= SHORT
        && function.ops().any(|op| matches!(op, Op::Table { .. }))
        && function.ops().any(|op| matches!(op, Op::LoadKey { key: None, .. } | Op::Spread { .. }))
}
