//! What a call does with each function, class or receiver that it may mean.

use smallvec::SmallVec;

use super::objects::UNKNOWN;
use super::{Action, Graph, Kind, Libraries, Link, NodeId, ObjectId, Site};
use crate::code::{ClassKind, Function, Name, Passing, name};

pub type CallId = usize;

#[derive(Clone)]
pub struct Call {
    pub site: Site,
    /// The function, or the object that has `method`.
    pub callee: NodeId,
    pub method: Option<Name>,
    pub written: Name,
    pub args: SmallVec<[(Passing, NodeId); 3]>,
    pub results: SmallVec<[NodeId; 2]>,
    pub is_decorator: bool,
    pub is_new: bool,
    /// A library makes it, which may give a function more than it takes.
    pub is_indirect: bool,
    pub(super) is_resolved: bool,
    /// It may run code that is not read.
    pub is_external: bool,
}

impl Call {
    pub fn new(
        site: Site,
        callee: NodeId,
        args: SmallVec<[(Passing, NodeId); 3]>,
        results: SmallVec<[NodeId; 2]>,
    ) -> Self {
        let [is_decorator, is_new, is_indirect, is_resolved, is_external] = [false; 5];
        let (method, written) = (None, name(""));
        Self {
            site,
            callee,
            method,
            written,
            args,
            results,
            is_decorator,
            is_new,
            is_indirect,
            is_resolved,
            is_external,
        }
    }

    pub fn result(&self) -> NodeId {
        self.results[0]
    }

    pub fn positional(&self) -> impl Iterator<Item = NodeId> {
        self.args.iter().filter(|(passing, _)| *passing == Passing::Positional).map(|(_, node)| *node)
    }

    pub fn arg(&self, index: usize) -> Option<NodeId> {
        self.positional().nth(index)
    }

    pub fn named(&self, keyword: &str) -> Option<NodeId> {
        self.args.iter().find(|(passing, _)| matches!(passing, Passing::Named(own) if *own == keyword)).map(|it| it.1)
    }

    pub fn has(&self, passing: Passing) -> bool {
        self.args.iter().any(|(own, _)| *own == passing)
    }
}

/// A call of a library's function, or of a method of one of its objects.
#[derive(Debug, Clone, Copy)]
pub struct Invocation {
    pub call: CallId,
    /// The path of the module, or the type of `receiver`.
    pub owner: &'static str,
    /// Empty where the module or the object itself is called.
    pub name: &'static str,
    pub receiver: Option<ObjectId>,
}

impl Graph<'_> {
    pub(super) fn start(&mut self, call: Call) {
        let (id, Call { callee, site, method, .. }) = (self.calls.len(), call.clone());
        self.calls.push(call);
        self.watch(callee, if method.is_some() { Action::Method(id) } else { Action::Invoke(id, None) }, site);
    }

    /// Calls the functions in `callee` as a library would, and gives the result.
    pub fn invoke(&mut self, callee: NodeId, args: &[(Passing, NodeId)], site: Site) -> NodeId {
        self.invoke_on(None, callee, args, site)
    }

    pub fn invoke_on(
        &mut self,
        this: Option<ObjectId>,
        callee: NodeId,
        args: &[(Passing, NodeId)],
        site: Site,
    ) -> NodeId {
        let result = self.node();
        let call = Call::new(site, callee, args.into(), [result].as_slice().into());
        self.calls.push(Call { is_indirect: true, is_resolved: true, ..call });
        self.watch(callee, Action::Invoke(self.calls.len() - 1, this), site);
        result
    }

    /// Gives the functions in `callee` their first argument, for a call that comes from elsewhere.
    pub fn prepare(&mut self, callee: NodeId, first: NodeId, site: Site) {
        self.watch(callee, Action::Prepare(first), site);
    }

    pub(super) fn call_method(&mut self, id: CallId, receiver: ObjectId, libraries: &mut dyn Libraries) {
        let Call { method: Some(method), site, callee, .. } = self.calls[id] else { return };
        let kind = self.kind(receiver);
        let is_own = matches!(kind, Kind::Instance(_) | Kind::Class(_)) && self.has_member(receiver, method);
        // A class that overrides a library's method most often calls that too.
        if (!is_own || self.library_type(receiver).is_some())
            && self.call_library_method(id, receiver, method, libraries)
        {
            self.calls[id].is_resolved = true;
            if !is_own {
                return;
            }
        }
        match kind {
            Kind::Place(_) => {}
            Kind::Unknown | Kind::Member(..) | Kind::Data(_) | Kind::Library(_) | Kind::List => {
                if let Kind::Data(_) = kind {
                    self.add(self.calls[id].result(), receiver);
                }
                if kind == Kind::List {
                    // Such as `sort` and `join`.
                    self.give(callee, site);
                }
                // A library's object may hold a function of the program.
                if let (Kind::Library(_), Some(&field)) = (kind, self.fields.get(&(receiver, method))) {
                    self.watch(field, Action::Invoke(id, Some(receiver)), site);
                }
                self.call_external(id);
            }
            Kind::Instance(_) if self.language.is_typed && !is_own => {
                let embedded = self.class_of(receiver).map(|class| class.embedded.clone()).unwrap_or_default();
                for node in embedded {
                    if self.work.forwarded.insert((id, node)) {
                        self.watch(node, Action::Method(id), site);
                    }
                }
            }
            _ => {
                if matches!(kind, Kind::Instance(_)) && self.language.is_typed {
                    self.uses(callee, site);
                }
                let field = self.field(receiver, method);
                self.watch(field, Action::Invoke(id, Some(receiver)), site);
            }
        }
    }

    fn call_library_method(&mut self, id: CallId, receiver: ObjectId, method: Name, all: &mut dyn Libraries) -> bool {
        let kind = self.kind(receiver);
        let invocation =
            |owner: &'static str| Invocation { call: id, owner, name: method.as_str(), receiver: Some(receiver) };
        if self.library_type(receiver).is_some_and(|owner| all.call(self, invocation(owner))) {
            return true;
        }
        if matches!(kind, Kind::Class(_) | Kind::Instance(_)) {
            let bases = self.foreign_bases(receiver);
            if bases.into_iter().any(|base| all.call(self, invocation(base.as_str()))) {
                return true;
            }
        }
        // A table may have a function of its own under the name of a built-in method.
        let mut stored = self.objects[receiver as usize].fields.iter().take(64).filter(|(.., stored)| stored.is_some());
        let is_hidden = kind != Kind::Record && stored.any(|(own, ..)| *own == method) && !self.language.is_python;
        !is_hidden
            && (self.language.method)(&method).is_some_and(|builtin| self.call_builtin_method(id, builtin, receiver))
    }

    pub(super) fn call_value(&mut self, id: CallId, callee: ObjectId, this: Option<ObjectId>, all: &mut dyn Libraries) {
        let is_new = self.work.bound.insert((id, callee));
        let is_resolved = match self.kind(callee) {
            Kind::Function(..) => {
                self.call_function(id, callee, this, is_new);
                true
            }
            _ if !is_new => return,
            Kind::Class(_) => {
                self.construct(id, callee, all);
                true
            }
            Kind::Foreign(path) => {
                let (owner, name) = split_path(path.as_str());
                all.call(self, Invocation { call: id, owner, name, receiver: None })
                    || (self.language.function)(&path).is_some_and(|builtin| self.call_builtin(id, builtin))
            }
            Kind::Library(owner) => all.call(self, Invocation { call: id, owner, name: "", receiver: Some(callee) }),
            Kind::Member(object, member) => self.call_library_method(id, object, member, all),
            Kind::Instance(_) if self.language.is_python => {
                let field = self.field(callee, name("__call__"));
                return self.watch(field, Action::Invoke(id, Some(callee)), self.calls[id].site);
            }
            Kind::Unknown | Kind::Data(_) => false,
            _ => return,
        };
        match is_resolved {
            true => self.calls[id].is_resolved = true,
            false => self.call_external(id),
        }
    }

    fn call_function(&mut self, id: CallId, callee: ObjectId, this: Option<ObjectId>, is_new: bool) {
        let (call, Some((function, _))) = (self.calls[id].clone(), self.function(callee)) else { return };
        let apart = (!call.args.is_empty() && !call.is_indirect).then_some((call.site, call.is_decorator));
        let known = self.work.frames.get(&(id, callee)).copied().filter(|_| !is_new);
        let Some(frame) = known.or_else(|| self.instance(callee, apart)) else { return };
        let this =
            if call.is_new && this.is_none() { Some(self.instance_of_function(callee, call.result())) } else { this };
        if let Some(var) = function.this {
            self.work.frames.insert((id, callee), frame);
            this.into_iter().for_each(|this| self.add(self.var(frame, var), this));
        }
        if !is_new {
            return;
        }
        self.frames.all[frame as usize].is_called = true;
        self.frames.started.push((call.site, frame));
        // `Base.method(self, …)` names its receiver among the arguments.
        let is_unbound = function.is_method && this.is_some_and(|this| matches!(self.kind(this), Kind::Class(_)));
        self.bind(&call, function, frame, usize::from(is_unbound));
        let is_constructor = this.is_some() && call.method.is_none() && function.name == self.language.constructor;
        for (result, to) in function.results.iter().zip(&call.results).filter(|_| !is_constructor) {
            self.copy(self.var(frame, *result), *to);
        }
    }

    fn instance_of_function(&mut self, function: ObjectId, result: NodeId) -> ObjectId {
        let instance = self.work.prototyped.get(&function).copied().unwrap_or_else(|| {
            let (site, prototype) = (self.site(function), self.field(function, name("prototype")));
            let instance = self.object(Kind::Instance(function), site);
            let table = self.object(Kind::Table, site);
            self.add(prototype, table);
            self.watch(prototype, Action::SpreadInto(instance), site);
            instance
        });
        self.work.prototyped.insert(function, instance);
        self.add(result, instance);
        instance
    }

    fn bind(&mut self, call: &Call, function: &Function, frame: u32, skipped: usize) {
        let params = |graph: &Self, passing: Passing| -> Vec<NodeId> {
            function.params.iter().filter(|it| it.passing == passing).map(|it| graph.var(frame, it.var)).collect()
        };
        let (positional, rest) = (params(self, Passing::Positional), params(self, Passing::Rest));
        let named_rest = params(self, Passing::NamedRest).pop();
        let named =
            || function.params.iter().filter(|it| matches!(it.passing, Passing::Positional | Passing::Named(_)));
        let (mut next, mut is_in_place) = (0, true);
        for &(passing, value) in call.args.iter().skip(skipped) {
            match passing {
                Passing::Positional | Passing::Rest => {
                    is_in_place &= passing == Passing::Positional;
                    let value = if passing == Passing::Rest { self.elements(value, call.site) } else { value };
                    let own = positional.iter().skip(next).take(if is_in_place { 1 } else { usize::MAX });
                    let takes_rest = !is_in_place || next >= positional.len();
                    own.chain(rest.iter().filter(|_| takes_rest)).for_each(|param| self.copy(value, *param));
                    if next >= positional.len() && rest.is_empty() && self.language.is_python && !call.is_indirect {
                        self.give(value, call.site);
                    }
                    next += usize::from(is_in_place);
                }
                Passing::Named(keyword) => match (named().find(|param| param.slot.name == keyword), named_rest) {
                    (Some(param), _) => self.copy(value, self.var(frame, param.var)),
                    (None, Some(table)) => self.watch(table, Action::Store(value, keyword), call.site),
                    (None, None) => self.give(value, call.site),
                },
                Passing::NamedRest => {
                    for param in named() {
                        self.watch(value, Action::Load(self.var(frame, param.var), param.slot.name), call.site);
                    }
                    named_rest.into_iter().for_each(|table| self.spread_into(table, value, call.site));
                }
            }
        }
    }

    fn construct(&mut self, id: CallId, class: ObjectId, libraries: &mut dyn Libraries) {
        let (call, Some((declared, _))) = (self.calls[id].clone(), self.class(class)) else { return };
        let Some(instance) = self.new_instance(class, call.site) else { return };
        self.add(call.result(), instance);
        if self.language.is_typed {
            // A conversion.
            let value = call.arg(0).unwrap_or(call.callee);
            self.copy(value, call.result());
            self.act_on_type(Action::Instance(call.result(), false), class, call.site);
            if matches!(declared.kind, ClassKind::Class | ClassKind::Data) {
                self.watch(value, Action::SpreadInto(instance), call.site);
            }
            return;
        }
        if let Some(owner) = self.library_type(instance) {
            libraries.call(self, Invocation { call: id, owner, name: "new", receiver: Some(instance) });
        }
        let constructor = name(self.language.constructor);
        if self.has_member(class, constructor) && !self.is_data(class) {
            let field = self.field(class, constructor);
            return self.watch(field, Action::Invoke(id, Some(instance)), call.site);
        }
        if self.is_open(class) {
            return self.call_external(id);
        }
        let lineage = self.lineage(class).into_iter().rev().filter_map(|it| self.class(it));
        let mut slots = lineage.flat_map(|(class, _)| &class.slots).collect::<Vec<_>>().into_iter();
        for &(passing, value) in &call.args {
            match (passing, slots.next().filter(|_| passing == Passing::Positional)) {
                (_, Some(slot)) => self.store(instance, slot.name, value, call.site),
                (Passing::Named(field), _) => self.store(instance, field, value, call.site),
                (Passing::NamedRest, _) => self.watch(value, Action::SpreadInto(instance), call.site),
                _ => self.give(value, call.site),
            }
        }
        if self.has_member(class, constructor) {
            let field = self.field(class, constructor);
            self.watch(field, Action::Invoke(id, Some(instance)), call.site);
        }
    }

    /// The call runs code that is not read, which may do anything with what it gets.
    pub fn call_external(&mut self, id: CallId) {
        if std::mem::replace(&mut self.calls[id].is_external, true) {
            return;
        }
        self.calls[id].is_resolved = true;
        let call = self.calls[id].clone();
        if let Some(method) = call.method {
            self.load_by_name(method, call.result());
        }
        if call.method.and_then(|method| (self.language.method)(&method)).is_some_and(|it| self.convert_text(id, it)) {
            return;
        }
        self.uses(call.callee, call.site);
        call.args.iter().for_each(|(_, value)| self.give(*value, call.site));
        call.results.iter().for_each(|result| self.add_unknown(*result));
        // A decorator most often gives back what it gets.
        call.arg(0).filter(|_| call.is_decorator).into_iter().for_each(|it| self.link(it, call.result(), Link::Copy));
    }

    /// A library uses the defaults and names that it is given. It only writes through a pointer.
    pub fn use_arguments(&mut self, call: &Call) {
        for &(_, value) in &call.args {
            if !self.values(value).iter().any(|object| matches!(self.kind(*object), Kind::Place(_))) {
                self.show(value, call.site);
            }
        }
    }

    /// Records that a library takes the arguments of `call`, and gives `object` for them.
    pub fn answer(&mut self, call: CallId, object: Option<ObjectId>) {
        let Call { site, ref args, ref results, .. } = self.calls[call].clone();
        args.iter().for_each(|(_, value)| self.uses(*value, site));
        self.add(results[0], object.unwrap_or(UNKNOWN));
        self.nodes[results[0] as usize].is_opaque = true;
    }
}

/// A path as its module and its last name. Go's import paths have dots of their own.
fn split_path(path: &'static str) -> (&'static str, &'static str) {
    path.rsplit_once('.').filter(|(_, last)| !last.contains('/')).unwrap_or((path, ""))
}
