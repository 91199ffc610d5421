//! Paths and calls: what is called, and what comes back.

use super::{Exposure, Inference, Res};
use crate::index::{Def, FnId, Fns, ForeignPath, Head, Space, Ty};
use crate::library;
use crate::syntax::ir::{ExprId, FunctionKind, Kind, MethodCall, Name, PathRef};

pub(super) enum Located {
    Def(Def),
    /// `Type::name`
    Associated(Ty, Name),
    Unresolved,
}

impl Inference<'_> {
    pub(super) fn locate(&self, path: &PathRef) -> Located {
        let is_parameter = |first: &Name| self.function.syntax.generics.iter().any(|(name, _)| name == first);
        let (owner, rest) = match &path.segments[..] {
            [first, rest @ ..] if *first == "Self" => (self.function.self_ty.clone(), rest),
            [first, rest @ ..] if is_parameter(first) => (Ty::new(Head::Generic, vec![Ty::of(Head::Trait)]), rest),
            segments => match self.index.resolve(self.function.scope, segments, Space::Value) {
                Some((def, [])) => return Located::Def(def),
                Some((def, rest)) => (self.index.type_of(def, Vec::new()), rest),
                None => return Located::Unresolved,
            },
        };
        match (owner.head, rest) {
            (Head::Adt(adt), []) => Located::Def(Def::Adt(adt)),
            (Head::Adt(adt), [name]) if let Some(variant) = self.index.variant(adt, *name) => Located::Def(variant),
            (_, [name]) => Located::Associated(owner, *name),
            _ => Located::Unresolved,
        }
    }

    /// Records what the path at `id` refers to. Gives the type that it is associated with, if any.
    fn refer(&mut self, id: ExprId, path: &PathRef) -> Ty {
        let (res, owner) = match self.locate(path) {
            Located::Def(Def::Function(function)) => (Res::Ours(self.index.alternatives(function)), Ty::PLAIN),
            // `Trait::method(value)` and a trait of ours on a foreign type both look foreign.
            Located::Def(Def::Foreign(foreign)) => {
                let ours: Fns = self
                    .trait_methods(foreign.name)
                    .filter(|_| foreign.parent.starts_with(char::is_uppercase))
                    .collect();
                self.out.references.extend(ours.iter().map(|target| (*target, id)));
                // A glob of another crate is only a guess at where a name comes from.
                if (path.segments.len() == 1 && !foreign.parent.is_empty()) || self.index.has_stray_method(foreign.name)
                {
                    self.out.by_name.push((foreign.name, id));
                }
                (Res::Foreign(foreign), Ty::PLAIN)
            }
            Located::Def(_) => self.constructor(path),
            Located::Associated(owner, name) => {
                let found = self.methods_of(&owner, name);
                if found.is_empty() && (owner.adt().is_none() || self.index.has_stray_method(name)) {
                    self.out.by_name.push((name, id));
                }
                let parent = owner.foreign_name().unwrap_or_default().into();
                (
                    if found.is_empty() {
                        Res::Foreign(ForeignPath { krate: Name::default(), parent, name })
                    } else {
                        Res::Ours(found)
                    },
                    owner,
                )
            }
            Located::Unresolved => {
                self.out.by_name.push((path.last(), id));
                (Res::Nothing, Ty::UNKNOWN)
            }
        };
        match &res {
            Res::Ours(targets) => self.out.references.extend(targets.iter().map(|target| (*target, id))),
            Res::Variant(adt, variant) => self.out.constructed.push((*adt, *variant)),
            _ => {}
        }
        self.out.named.extend(owner.adts());
        self.out.res[id as usize] = res;
        owner
    }

    pub(super) fn path_value(&mut self, id: ExprId, path: &PathRef) -> Ty {
        let owner = self.refer(id, path);
        let Some(target) = self.out.targets(id).first().map(|target| self.index.function(*target)) else {
            return owner;
        };
        match target.syntax.kind {
            FunctionKind::Const => target.output.clone(),
            _ => Ty::new(Head::Callable, vec![target.output.clone()]),
        }
    }

    pub(super) fn call(&mut self, id: ExprId, callee: ExprId, args: &[ExprId]) -> Ty {
        let Kind::Path(path) = &self.body[callee].kind else {
            let callable = self.expr(callee);
            self.foreign_arguments(args, &Ty::PLAIN, "");
            let result = callable.args().last().filter(|_| callable.head == Head::Callable);
            return result.cloned().unwrap_or_else(|| Ty::derived([&callable]));
        };
        let owner = self.refer(callee, path);
        let written: Vec<Ty> = path.types.iter().map(|ty| self.written(ty)).collect();
        self.out.res[id as usize] = self.out.res(callee).clone();
        match self.out.res(callee).clone() {
            Res::Ours(targets) => self.our_call(&targets, None, args, &[written, vec![owner]].concat()),
            Res::Variant(adt, variant) => {
                let values = self.all(args);
                self.out
                    .stores
                    .extend(self.index.adt(adt).variants[variant as usize].clone().zip(args.iter().copied()));
                self.built(adt, &values)
            }
            Res::Foreign(foreign) => {
                self.out.foreign_calls.push((foreign.name, id));
                self.foreign_call(&foreign, owner, written, args)
            }
            _ => {
                self.out.foreign_calls.push((path.last(), id));
                let given = self.foreign_arguments(args, &Ty::UNKNOWN, "");
                if self.index.functions_named(path.last()).is_empty() {
                    args.iter().for_each(|arg| self.expose(*arg, Exposure::Unseen));
                }
                Ty::derived([&given, &Ty::UNKNOWN, &self.guess_result(path.last())])
            }
        }
    }

    fn foreign_call(&mut self, path: &ForeignPath, owner: Ty, mut written: Vec<Ty>, args: &[ExprId]) -> Ty {
        if library::wraps(path) {
            let inner = self.all(args).pop().unwrap_or(Ty::PLAIN);
            return match (path.parent.as_str(), path.name.as_str()) {
                (_, "Some") => Ty::new(Head::Foreign("Option".into()), vec![inner]),
                ("Box" | "Arc" | "Rc" | "mem", _) => inner,
                (_, "Ok") => Ty::new(Head::Foreign("Result".into()), vec![inner]),
                _ => Ty::new(Head::Foreign(path.parent), vec![inner]),
            };
        }
        if library::is_hand_written(&path.krate)
            && (path.name.starts_with("to_") || path.name.starts_with("store"))
            && path.name != "to_value"
        {
            self.all(args);
            args.iter().for_each(|arg| self.expose(*arg, Exposure::Saved));
            return Ty::PLAIN;
        }
        // `serde_json::to_string` is no conversion like the method of that name.
        let is_writer =
            path.name.starts_with("to_") && (path.krate.starts_with("serde") || path.krate.contains("json"));
        let callee = if is_writer { "serialize" } else { &path.name };
        let given = self.foreign_arguments(args, &Ty::derived(&written), callee);
        if is_writer && path.name != "to_value" {
            return Ty::PLAIN;
        }
        let makes_self = matches!(
            path.name.as_str(),
            "new"
                | "default"
                | "with_capacity"
                | "from"
                | "from_iter"
                | "parse"
                | "parse_from"
                | "from_args"
                | "from_env"
                | "from_vec"
        );
        match owner.head {
            Head::Adt(_) | Head::Foreign(_) if makes_self => owner,
            Head::Derived
                if makes_self
                    && matches!(
                        path.parent.as_str(),
                        "HashMap" | "HashSet" | "Parser" | "Arguments" | "Options" | "String"
                    ) =>
            {
                written.resize(if path.parent == "HashMap" { 2 } else { 1 }, given);
                Ty::new(Head::Foreign(path.parent), written)
            }
            _ if matches!(path.krate.as_str(), "config" | "figment")
                && matches!(path.parent.as_str(), "Config" | "Figment") =>
            {
                Ty::of(Head::Foreign(path.parent))
            }
            _ => Ty::derived([&given, &owner]),
        }
    }

    fn our_call(&mut self, targets: &[FnId], receiver: Option<&Ty>, args: &[ExprId], written: &[Ty]) -> Ty {
        let Some(first) = targets.first().map(|target| self.index.function(*target)) else { return Ty::UNKNOWN };
        let unknown = Ty::UNKNOWN;
        let declared = first.params.iter().skip(usize::from(receiver.is_some())).chain(std::iter::repeat(&unknown));
        let mut given: Vec<Ty> = Vec::new();
        for (arg, declared) in args.iter().zip(declared) {
            let around = || Ty::derived(receiver.into_iter().chain(written).chain(&given));
            let ty = match self.body[*arg].kind {
                Kind::Closure(..) => {
                    let signature = [declared].into_iter().chain(declared.args()).find(|ty| ty.head == Head::Callable);
                    let parameter = |number: usize| {
                        signature
                            .and_then(|ty| ty.args().get(number))
                            .map_or(Ty::UNKNOWN, |ty| ty.instantiated(&around))
                    };
                    self.closure(*arg, &parameter)
                }
                _ => self.expr(*arg),
            };
            if declared.has(Head::Generic) || declared.has(Head::Unknown) {
                self.expose(*arg, Exposure::Lost);
                if declared.any(&|bound| bound.is("Serialize")) {
                    self.expose(*arg, Exposure::Passed);
                } else if declared.has(Head::Unknown) {
                    self.expose(*arg, Exposure::Given);
                }
                given.push(ty);
            }
        }
        let around = || Ty::derived(receiver.into_iter().chain(written).chain(&given));
        match targets {
            // In a trait, `Self` is whatever the method is called on.
            _ if first.output.head == Head::Trait
                || (first.self_ty.head == Head::Trait && first.output.has(Head::Trait)) =>
            {
                Ty::derived([&first.output, &around()])
            }
            [_] => first.output.instantiated(&around),
            _ if targets.iter().all(|target| self.index.function(*target).output == first.output) => {
                first.output.instantiated(&around)
            }
            _ => Ty::derived(targets.iter().map(|target| &self.index.function(*target).output).chain([&around()])),
        }
    }

    /// Walks the arguments of foreign code, which hands `context` to closures. Gives all that it could return.
    fn foreign_arguments(&mut self, args: &[ExprId], context: &Ty, callee: &str) -> Ty {
        let mut known = context.clone();
        let looks_inside = !args.is_empty() && !library::is_pure(callee) && !library::keeps(callee);
        for arg in args {
            let ty = self.closure(*arg, &|_| known.clone());
            if looks_inside && ty.head != Head::Callable && !ty.adts().is_empty() {
                self.expose(*arg, Exposure::to(callee));
            }
            if ty != Ty::PLAIN {
                known = Ty::derived([&known, &ty]);
            }
        }
        known
    }

    /// What the functions of that name return, where they are few.
    fn guess_result(&self, name: Name) -> Ty {
        match self.index.functions_named(name) {
            few @ ([] | [_] | [_, _] | [_, _, _]) => Ty::derived(few.iter().map(|id| &self.index.function(*id).output)),
            _ => Ty::UNKNOWN,
        }
    }

    pub(super) fn method(&mut self, id: ExprId, call: &MethodCall) -> Ty {
        let receiver = self.expr(call.receiver);
        let written: Vec<Ty> = call.types.iter().map(|ty| self.written(ty)).collect();
        let targets = self.methods_of(&receiver, call.name);
        if !targets.is_empty() {
            let ty = self.our_call(&targets, Some(&receiver), &call.args, &written);
            self.out.references.extend(targets.iter().map(|target| (*target, id)));
            self.out.res[id as usize] = Res::Ours(targets);
            return ty;
        }
        let name = call.name.as_str();
        self.out.foreign_calls.push((call.name, id));
        let is_exact = receiver.adt().is_some()
            || receiver
                .foreign_name()
                .is_some_and(|name| matches!(name, "Option" | "Result" | "Vec" | "String" | "str" | "HashMap"));
        let may_be_ours =
            self.index.functions_named(call.name).iter().any(|id| self.index.function(*id).syntax.has_self)
                && (!is_exact
                    || self.trait_methods(call.name).next().is_some()
                    || self.index.has_stray_method(call.name));
        if may_be_ours {
            self.out.by_name.push((call.name, id));
        }
        let is_common = library::is_common(name);
        if name == "serialize" || (receiver.adt().is_some() && !is_common) {
            self.expose(call.receiver, Exposure::to(name));
            self.expose(call.receiver, Exposure::Lost);
        }
        let context = if receiver.head == Head::Derived && written.is_empty() {
            receiver.clone()
        } else {
            Ty::derived(written.iter().chain([&receiver]))
        };
        let given = self.foreign_arguments(&call.args, &context, name);
        if library::keeps(name) && receiver.head == Head::Derived {
            self.learn(call.receiver, given.clone());
        } else if library::keeps(name) && receiver.foreign_name().is_some() {
            self.learn(call.receiver, Ty::new(receiver.head, receiver.args().iter().map(|_| given.clone()).collect()));
        }
        // `map.entry(key).or_default().push(value)` fills the map.
        if library::keeps(name)
            && let Some(root) = self.body.receivers(call.receiver).skip(1).last()
        {
            let whole = self.out.ty(root);
            let args = whole.args().iter().map(|_| given.clone()).collect();
            self.learn(root, if whole.head == Head::Derived { given.clone() } else { Ty::new(whole.head, args) });
        }
        match (name, receiver.head) {
            (_, Head::Foreign(_)) if library::unwraps(name) => receiver.content().join(given),
            (_, Head::Foreign(_) | Head::Adt(_)) if library::keeps_type(name) => receiver,
            ("lock" | "read" | "write" | "borrow" | "borrow_mut", Head::Foreign(_))
                if let [inner] = receiver.args() =>
            {
                inner.clone()
            }
            (_, Head::Adt(_)) if library::unwraps(name) => receiver,
            ("iter" | "iter_mut" | "into_iter", Head::Foreign(_)) => {
                Ty::new(Head::Foreign("Iter".into()), vec![receiver.element()])
            }
            ("collect", _)
                if let [only] = &written[..]
                    && only.foreign_name().is_some() =>
            {
                only.clone().join(given)
            }
            _ if name.contains("get_matches") => Ty::derived([&Ty::of(Head::Foreign("ArgMatches".into()))]),
            _ if library::ARGUMENT_GETTERS.contains(&name)
                || (name.starts_with("get") && receiver.any(&|ty| ty.is("Config"))) =>
            {
                Ty::derived(&written)
            }
            // A method that a derive or a macro made may hand out any field.
            (_, Head::Adt(adt)) if !is_common => {
                Ty::derived(self.index.fields_of(adt).map(|field| &self.index.field(field).ty).chain([&given]))
            }
            _ if may_be_ours && (!is_common || receiver.has(Head::Unknown)) => {
                Ty::derived([&given, &self.guess_result(call.name)])
            }
            _ if may_be_ours => Ty::derived(
                receiver
                    .adts()
                    .into_iter()
                    .flat_map(|adt| self.index.methods(adt, call.name))
                    .map(|id| &self.index.function(id).output)
                    .chain([&given]),
            ),
            _ => given,
        }
    }
}
