//! Builds the graph of a project: runs all that is seen to be called, and then whatever else may be.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Action, Base, Builtin, CallId, Data, FrameId, Graph, HOLE, Invocation, Kind, NONE, NodeId, ObjectId};
use super::{Owner, Site, Unit};
use crate::code::{Function, Name, name};

/// The tables of a language. Paths are those of [`Kind::Foreign`].
pub struct Language {
    /// Declared types hold, and only exported fields can be reached by reflection.
    pub is_typed: bool,
    /// Tables have built-in methods, and a call fails if its arguments do not fit.
    pub is_python: bool,
    pub constructor: &'static str,
    /// The fields in which a library's objects only keep something for the program.
    pub kept: &'static [&'static str],
    /// The path that stands for the same thing as this one.
    pub alias: fn(&str) -> Option<&'static str>,
    /// What a path is, where it is an object. A list is the command line.
    pub object: fn(&str) -> Option<Kind>,
    pub base: fn(&str) -> Base,
    pub function: fn(&str) -> Option<Builtin>,
    pub method: fn(&str) -> Option<Builtin>,
    /// Whether a function or method of that name declares or looks up a member.
    pub declares: fn(&str) -> bool,
}

/// The libraries that a front end understands.
pub trait Libraries {
    /// Does what the call does, and says whether it is known.
    fn call(&mut self, graph: &mut Graph, invocation: Invocation) -> bool;

    /// Does what has to wait until strings and tables are known. It is called again whenever more code has run.
    fn settle(&mut self, graph: &mut Graph);

    /// Whether a function that nothing was seen to call may be called all the same.
    fn may_run(&self, _graph: &Graph, _function: &Function, _outer: Site) -> bool {
        true
    }
}

#[derive(Default)]
pub(super) struct Work {
    pub methods: VecDeque<(CallId, ObjectId)>,
    pub invocations: VecDeque<(CallId, ObjectId, Option<ObjectId>)>,
    /// Loads by a computed key: the object, the key, the result, and the names that were loaded so far.
    pub keyed: Vec<(ObjectId, NodeId, NodeId, Vec<Name>)>,
    /// Functions, each with its first argument.
    pub prepared: Vec<(ObjectId, NodeId)>,
    pub record_fields: Vec<(ObjectId, Name)>,
    /// What is parsed, and the result.
    pub parsed: Vec<(NodeId, NodeId)>,
    /// The values of a field's type, and the field.
    pub typed_fields: Vec<(NodeId, NodeId)>,
    pub bound: FxHashSet<(CallId, ObjectId)>,
    pub frames: FxHashMap<(CallId, ObjectId), FrameId>,
    pub forwarded: FxHashSet<(CallId, NodeId)>,
    pub builtin: FxHashSet<(CallId, bool)>,
    pub prototyped: FxHashMap<ObjectId, ObjectId>,
    pub copied_fields: usize,
    pub lost_at: FxHashMap<ObjectId, Site>,
}

impl<'a> Graph<'a> {
    /// Runs the top level of each file.
    pub fn new(units: &'a [Unit], modules: usize, language: &'a Language) -> Self {
        let mut graph = Self {
            units,
            language,
            nodes: Vec::with_capacity(
                units.iter().flat_map(|it| &it.code.functions).map(|it| it.vars.len()).sum::<usize>() * 2,
            ),
            edges: Vec::new(),
            watches: Vec::new(),
            objects: Vec::new(),
            fields: Default::default(),
            defined: Default::default(),
            foreign: Default::default(),
            modules: Vec::new(),
            frames: Default::default(),
            classes: Vec::new(),
            calls: Vec::new(),
            lost: Default::default(),
            constants: Vec::new(),
            comparisons: Vec::new(),
            fallbacks: Vec::new(),
            work: Work::default(),
            changed: VecDeque::new(),
        };
        graph.object(Kind::Unknown, Site::default());
        graph.find_declaring_functions();
        graph.start_modules(modules);
        while let Some(node) = graph.changed.pop_front() {
            graph.spread_news(node);
        }
        graph.implement_interfaces();
        graph
    }

    /// Follows what is known so far to its end. Values come before calls, so that a class has its bases when it is made.
    pub fn propagate(&mut self, libraries: &mut dyn Libraries) {
        loop {
            if let Some(node) = self.changed.pop_front() {
                self.spread_news(node);
            } else if let Some((call, receiver)) = self.work.methods.pop_front() {
                self.call_method(call, receiver, libraries);
            } else if let Some((call, callee, this)) = self.work.invocations.pop_front() {
                self.call_value(call, callee, this, libraries);
            } else if let Some((function, first)) = self.work.prepared.pop() {
                let param = self.function(function).and_then(|(own, _)| own.params.first());
                param
                    .zip(self.instance(function, None))
                    .into_iter()
                    .for_each(|(it, frame)| self.copy(first, self.var(frame, it.var)));
            } else if !self.lose_next() {
                return;
            }
        }
    }

    pub fn solve(&mut self, libraries: &mut dyn Libraries) {
        // Each step guesses more than the one before, so it waits until those have nothing left to do.
        let mut done = [0; 3];
        loop {
            self.propagate(libraries);
            let size = self.size();
            libraries.settle(self);
            for step in 0..7 {
                if self.size() != size {
                    break;
                }
                match step {
                    0 => self.resolve_keys(),
                    1 => self.fill_records(),
                    2 => self.presume_functions(libraries, false),
                    3 => self.presume_functions(libraries, true),
                    4 => self.presume_arguments(&mut done[0]),
                    5 => self.presume_calls(&mut done[1]),
                    _ => self.presume_values(&mut done[2]),
                }
            }
            if self.size() == size {
                return;
            }
        }
    }

    fn size(&self) -> [usize; 4] {
        [self.nodes.len(), self.edges.len(), self.watches.len(), self.changed.len()]
    }

    fn resolve_keys(&mut self) {
        let mut keyed = std::mem::take(&mut self.work.keyed);
        let mut known: FxHashMap<NodeId, Option<Vec<Name>>> = FxHashMap::default();
        keyed.retain_mut(|(object, key, to, loaded)| {
            let names = known.entry(*key).or_insert_with(|| {
                let texts = self.texts(*key);
                let is_known = !texts.is_empty() && texts.iter().all(|text| !text.value.contains(HOLE));
                is_known.then(|| texts.iter().map(|text| name(&text.value)).collect())
            });
            let Some(names) = names else {
                let all = self.all(*object);
                self.copy(all, *to);
                return false;
            };
            for name in names.iter().filter(|name| !loaded.contains(name)).copied().collect::<Vec<_>>() {
                let field = self.field(*object, name);
                self.copy(field, *to);
                loaded.push(name);
            }
            true
        });
        self.work.keyed.extend(keyed);
        let mut parsed = std::mem::take(&mut self.work.parsed);
        let document = self.data(Data::Document);
        for (_, result) in parsed.extract_if(.., |(text, _)| self.holds(*text, Data::File)).collect::<Vec<_>>() {
            self.add(result, document);
        }
        self.work.parsed = parsed;
    }

    /// What the user gives is of no known type.
    fn fill_records(&mut self) {
        for (record, field) in std::mem::take(&mut self.work.record_fields) {
            if !self.defined.contains(&(record, field)) {
                let node = self.field(record, field);
                self.add_unknown(node);
            }
        }
    }

    /// Runs the functions that nothing was seen to call. Those that declare members for their callers come last.
    fn presume_functions(&mut self, libraries: &dyn Libraries, with_declaring: bool) {
        for object in 0..self.objects.len() as ObjectId {
            let Some((function, frame)) = self.function(object) else { continue };
            if self.frames.of_function.contains_key(&object)
                || (self.is_declaring(object) && !with_declaring)
                || !libraries.may_run(self, function, Site { frame, span: function.span })
            {
                continue;
            }
            let frame = self.instance(object, None);
            self.frames.presumed.extend(frame.map(|frame| (object, frame)));
        }
    }

    fn presume_arguments(&mut self, done: &mut usize) {
        for index in std::mem::replace(done, self.frames.presumed.len())..*done {
            let (object, frame) = self.frames.presumed[index];
            let Some((function, outer)) = self.function(object).filter(|_| !self.frames.all[frame as usize].is_called)
            else {
                continue;
            };
            let site = Site { frame: outer, span: function.span };
            match function.depth {
                1 => self.frames.floating.push(frame),
                _ => self.frames.started.push((site, frame)),
            }
            function
                .params
                .iter()
                .map(|it| it.var)
                .chain(function.this)
                .for_each(|it| self.add_unknown(self.var(frame, it)));
            for result in &function.results {
                self.uses(self.var(frame, *result), site);
                self.call_anytime(self.var(frame, *result));
            }
        }
    }

    /// A call of nothing that is known is a call of code that is not read.
    fn presume_calls(&mut self, done: &mut usize) {
        for call in std::mem::replace(done, self.calls.len())..*done {
            if !self.calls[call].is_resolved {
                // A method that is not known may look inside its receiver.
                let own = &self.calls[call];
                if own.method.is_some() && !self.values(own.callee).is_empty() {
                    self.give(own.callee, own.site);
                }
                self.call_external(call);
            }
        }
    }

    /// A value of which nothing is known, and that something is done with, is of unknown origin.
    fn presume_values(&mut self, done: &mut usize) {
        for index in std::mem::replace(done, self.watches.len())..*done {
            let (node, action) = (self.watches[index].node, self.watches[index].action);
            let own = &self.nodes[node as usize];
            let matters = match (action, own.owner) {
                (Action::Invoke(..), Owner::Field(object, _)) => self.is_open(object),
                (Action::Load(..) | Action::LoadKey(..) | Action::Values(_) | Action::Address(..), _) => true,
                (Action::Store(..) | Action::StoreKey(..) | Action::SpreadFrom(_) | Action::SpreadInto(_), _) => true,
                (Action::StoreThrough(_) | Action::Make(_) | Action::Extend(_), _) => true,
                _ => false,
            };
            if matters && own.values.is_empty() && own.constant == NONE {
                self.add_unknown(node);
            }
        }
    }
}
