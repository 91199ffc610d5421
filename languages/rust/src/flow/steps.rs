//! Where a value goes next.

use super::{Node, Trace, instances};
use crate::code::Site;
use crate::index::{AdtId, FieldId, FnId, Head, Ty};
use crate::infer::Res;
use crate::library;
use crate::syntax::ir::{Binary, ExprId, FunctionKind, Kind, MethodCall, Pat, Unary};

/// Deeper inside a macro's arguments than this, code is taken to mean what it says.
const MAX_MACRO_DEPTH: usize = 4;

impl Trace<'_> {
    pub(super) fn step(&mut self, node: Node) {
        match node {
            Node::Value(site) if self.is_only_checked(site) => self.excused = self.excused.or(Some(site)),
            Node::Value(site) => self.value(site),
            Node::Controls(region) => self.controls(region),
            Node::Binding(function, binding) => {
                self.code.body(function).uses(binding).for_each(|expr| self.go(Node::Value(Site { function, expr })))
            }
            Node::Return(function) => self.returned(function),
            Node::Field(field) => {
                for twin in self.code.field_twins(field) {
                    self.code.accesses(twin).for_each(|site| self.read(site, twin));
                }
            }
        }
    }

    /// `site` is an access of `field`, or the path of a pattern that takes it out.
    fn read(&mut self, site: Site, field: FieldId) {
        let (function, body) = (self.code.function(site.function), self.code.body(site.function));
        if function.of_trait.is_some_and(|name| name == "Debug") {
            return;
        }
        let Res::Variant(adt, variant) = *self.code.typed(site.function).res(site.expr) else {
            let is_of_another_value =
                || self.reach.is_partial() && instances::reads_a_default(self.code, self.reach, site, field);
            if !self.is_only_written(site) && !is_of_another_value() {
                self.go(Node::Value(site));
            }
            return;
        };
        let owner = body.parent(site.expr);
        let of_parameters = function.syntax.params.iter().map(|(pat, _)| pat).filter(|_| owner.is_none());
        for pat in owner.iter().flat_map(|owner| body[*owner].kind.patterns()).chain(of_parameters) {
            pat.each(&mut |pat| {
                let Pat::Struct(path, fields) = pat else { return };
                for (name, inner) in fields.iter().filter(|_| *path == site.expr) {
                    if self.code.matched_fields(adt, variant, *name).contains(&field) {
                        self.matched(site.function, inner, owner);
                    }
                }
            });
        }
    }

    pub(super) fn is_only_written(&self, site: Site) -> bool {
        let body = self.code.body(site.function);
        body.parent(site.expr)
            .is_some_and(|parent| matches!(body[parent].kind, Kind::Assign { target, .. } if target == site.expr))
    }

    /// The value meets `pat`, which belongs to the expression `owner` or else to a parameter.
    fn matched(&mut self, function: FnId, pat: &Pat, owner: Option<ExprId>) {
        pat.each(&mut |pat| {
            if let Pat::Bind(binding, _) = pat {
                self.go(Node::Binding(function, *binding));
            }
        });
        let typed = self.code.typed(function);
        let is_struct =
            |path: ExprId| matches!(typed.res(path), Res::Variant(adt, _) if self.code.adt(*adt).variants.len() == 1);
        if let Some(expr) = owner.filter(|_| pat.can_fail(&is_struct)) {
            self.decides(Site { function, expr });
        }
    }

    /// The value decides whether a `let` or an arm matches.
    fn decides(&mut self, owner: Site) {
        let body = self.code.body(owner.function);
        match (&body[owner.expr].kind, body.parent(owner.expr).map(|parent| (parent, &body[parent].kind))) {
            (Kind::Let(test), _) if test.is_condition => self.go(Node::Value(owner)),
            (Kind::Let(test), _) if test.otherwise.is_some() => self.used_at(owner),
            (Kind::Arm(_), Some((choice, Kind::Match(_, arms)))) => {
                arms.iter().for_each(|arm| self.go(Node::Controls(owner.with(*arm))));
                self.go(Node::Value(owner.with(choice)));
            }
            _ => {}
        }
    }

    fn value(&mut self, site: Site) {
        let (function, body) = (site.function, self.code.body(site.function));
        let Some(parent) = body.parent(site.expr) else {
            return if body.root == Some(site.expr) { self.go(Node::Return(function)) } else { self.used_at(site) };
        };
        let outer = site.with(parent);
        // What looks like a call or a literal among a macro's arguments may be turned into anything.
        let rewrites = |id: ExprId| matches!(&body[id].kind, Kind::Macro(call) if !library::macro_is_known(&call.name));
        match &body[parent].kind {
            _ if body.ancestors(parent).take(MAX_MACRO_DEPTH).any(rewrites) => self.used_at(site),
            Kind::Call(..) | Kind::Method(_) => self.passed(outer, site),
            Kind::Struct(literal) => {
                let number = literal.fields.binary_search_by_key(&site.expr, |(_, value)| *value);
                let name = number.ok().map(|number| literal.fields[number].0);
                match (self.code.typed(function).res(parent), name) {
                    (_, None) => self.go(Node::Value(outer)),
                    (Res::Variant(adt, variant), Some(name))
                        if let Some(field) = self.code.field_in(*adt, *variant as usize, name) =>
                    {
                        self.go(Node::Field(field))
                    }
                    _ => self.used_at(site),
                }
            }
            Kind::Assign { target, value, .. } if *value == site.expr => self.stored(site.with(*target)),
            Kind::Assign { .. } => {}
            Kind::Block { tail, .. } if *tail == Some(site.expr) => self.go(Node::Value(outer)),
            // Nobody writes such a statement but for its effect.
            Kind::Block { .. } => {
                let is_foreign_method = matches!(body[site.expr].kind, Kind::Method(_))
                    && self.code.typed(function).targets(site.expr).is_empty();
                if is_foreign_method || matches!(body[site.expr].kind, Kind::Unary(Unary::Try, _)) {
                    self.used_at(site);
                }
            }
            Kind::Unary(Unary::Try, _) if self.calls_ours(site) => self.used_at(site),
            Kind::Let(statement) if statement.init == Some(site.expr) => {
                self.matched(function, &statement.pat, Some(parent))
            }
            Kind::Let(_) => self.decides(outer),
            Kind::If { condition, then, otherwise } => {
                if *condition == site.expr {
                    [*then].into_iter().chain(*otherwise).for_each(|branch| self.go(Node::Controls(site.with(branch))));
                }
                otherwise.iter().for_each(|_| self.go(Node::Value(outer)));
            }
            Kind::Match(subject, arms) if *subject == site.expr => {
                arms.iter().for_each(|arm| {
                    body[*arm].kind.patterns().iter().for_each(|pat| self.matched(function, pat, Some(*arm)))
                });
            }
            Kind::Arm(arm) if arm.body != site.expr => self.decides(outer),
            Kind::For(each) if each.over == site.expr => {
                self.matched(function, &each.pat, None);
                self.go(Node::Controls(site.with(each.body)));
            }
            Kind::For(_) => {}
            Kind::Loop { body, .. } if *body == site.expr => {}
            Kind::Binary(Binary::Lazy, left, right) if *left == site.expr => {
                self.go(Node::Controls(site.with(*right)));
                self.go(Node::Value(outer));
            }
            Kind::Macro(call) if call.parsed && library::macro_is_pure(&call.name) => self.go(Node::Value(outer)),
            Kind::Return(_)
                if self.returns_something(function)
                    && !body.ancestors(parent).any(|id| matches!(body[id].kind, Kind::Closure(..))) =>
            {
                self.go(Node::Return(function));
            }
            Kind::Macro(_) | Kind::Return(_) | Kind::Jump(_) | Kind::Loop { .. } => self.used_at(site),
            _ => self.go(Node::Value(outer)),
        }
    }

    /// Whether `site` is a call of ours, or a chain of methods on one. Its failure is then an effect.
    fn calls_ours(&self, site: Site) -> bool {
        let body = self.code.body(site.function);
        body.receivers(site.expr)
            .any(|id| body.callee(id).is_some() && !self.code.typed(site.function).targets(id).is_empty())
    }

    fn returns_something(&self, function: FnId) -> bool {
        let output = &self.code.function(function).output;
        output.head != Head::Tuple || !output.args().is_empty()
    }

    fn stored(&mut self, target: Site) {
        match (self.code.kind(target), self.code.typed(target.function).res(target.expr)) {
            (Kind::Local(binding), _) => self.go(Node::Binding(target.function, *binding)),
            (_, Res::Field(field)) => self.go(Node::Field(*field)),
            _ => self.used_at(target),
        }
    }

    /// The field that a call such as `self.list.push(x)` writes to, where that is all that it does.
    fn filled_field(&self, call: Site, method: &MethodCall) -> Option<FieldId> {
        let Res::Field(field) = self.code.typed(call.function).res(method.receiver) else { return None };
        let written = &self.code.field(*field).syntax.ty;
        let is_owned = !written.borrowed
            && written.path.last().is_some_and(|name| {
                matches!(
                    name.as_str(),
                    "Vec" | "String" | "Option" | "PathBuf" | "HashMap" | "HashSet" | "BTreeMap" | "BTreeSet"
                )
            });
        (is_owned
            && self.is_discarded(call)
            && matches!(method.name.as_str(), "push" | "extend" | "insert" | "clone_from"))
        .then_some(*field)
    }

    fn passed(&mut self, call: Site, argument: Site) {
        let (body, typed) = (self.code.body(call.function), self.code.typed(call.function));
        let Some(number) = body.arguments(call.expr).position(|expr| expr == argument.expr) else {
            return self.used_at(argument);
        };
        match (typed.res(call.expr), &body[call.expr].kind) {
            (Res::Ours(targets), Kind::Method(method)) if self.is_guessed(targets, call.with(method.receiver)) => {
                self.used_at(argument)
            }
            // Its type decides which implementation runs.
            (Res::Ours(targets), Kind::Method(method))
                if number == 0 && targets.len() > 2 && typed.ty(method.receiver).has(Head::Trait) =>
            {
                self.used_at(argument)
            }
            (Res::Ours(targets), _) => targets.iter().for_each(|target| self.parameter(*target, number, argument)),
            (Res::Variant(adt, variant), _) => {
                match self.code.adt(*adt).variants[*variant as usize].clone().nth(number) {
                    Some(field) => self.go(Node::Field(field)),
                    None => self.used_at(argument),
                };
            }
            (Res::Foreign(path), _) if path.name == "drop" => {}
            (Res::Foreign(path), _) if library::wraps(path) => self.go(Node::Value(call)),
            (_, Kind::Method(method)) if let Some(field) = self.filled_field(call, method) => {
                self.go(Node::Field(field))
            }
            (_, Kind::Method(method)) if self.is_pure(call, method) => {
                self.go(Node::Value(call));
                for arg in method.args.iter().filter(|arg| **arg != argument.expr) {
                    if let Kind::Closure(params, inside) = &body[*arg].kind {
                        params.iter().for_each(|pat| self.matched(call.function, pat, None));
                        self.go(Node::Controls(call.with(*inside)));
                    } else if matches!(body[*arg].kind, Kind::Path(_)) {
                        typed.targets(*arg).iter().for_each(|target| self.controls_function(*target, call));
                    }
                }
            }
            _ => self.used_at(argument),
        }
    }

    /// Whether only their name says that `targets` are called, and not a method of the receiver's own crate.
    fn is_guessed(&self, targets: &[FnId], receiver: Site) -> bool {
        let (body, typed) = (self.code.body(receiver.function), self.code.typed(receiver.function));
        let ty = typed.ty(receiver.expr);
        let owners = || targets.iter().map(|target| &self.code.function(*target).self_ty);
        let is_foreign = |ty: &Ty| ty.adts().is_empty() && !ty.has(Head::Trait);
        // Further up a foreign builder's chain, another name that we have too may have suggested the type.
        let starts_foreign = || {
            body.receivers(receiver.expr).all(|id| {
                let is_start = !matches!(body[id].kind, Kind::Method(_));
                typed.ty(id).adt().is_none()
                    && (!is_start || (is_foreign(typed.ty(id)) && !typed.ty(id).has(Head::Unknown)))
            })
        };
        // A wrapper does not have the methods of what it wraps, but may have a foreign trait's.
        let only_wraps = |adt: AdtId| {
            owners().all(|owner| owner.adt().is_some())
                && self.code.methods(adt, "deref".into()).is_empty()
                && !self.code.adt(adt).syntax.attributes.derives("Deref")
        };
        owners().all(|owner| owner.head != ty.head)
            && (is_foreign(ty) || ty.adt().map_or_else(starts_foreign, only_wraps))
    }

    fn is_pure(&self, call: Site, method: &MethodCall) -> bool {
        let receiver = self.code.typed(call.function).ty(method.receiver);
        let may_be_ours = || {
            !self.code.functions_named(method.name).is_empty()
                && (receiver.has(Head::Unknown) || !receiver.adts().is_empty())
        };
        library::is_pure(&method.name) && (library::keeps_type(&method.name) || method.name == "into" || !may_be_ours())
    }

    fn parameter(&mut self, target: FnId, number: usize, argument: Site) {
        let function = self.code.function(target).syntax;
        match function.params.get(number) {
            // Somebody else may implement the trait.
            Some(_) if function.body.root.is_none() && self.code.functions_named(function.name).len() == 1 => {
                self.used_at(argument)
            }
            Some((pat, _)) => self.matched(target, pat, None),
            None => self.used_at(argument),
        }
    }

    fn returned(&mut self, id: FnId) {
        let function = self.code.function(id);
        let Some(root) = function.syntax.body.root.filter(|_| self.returns_something(id)) else { return };
        let is_called_unseen = function.of_foreign_trait
            || function.syntax.name == "main"
            || !function.syntax.attributes.entries.is_empty();
        if is_called_unseen || !matches!(function.syntax.kind, FunctionKind::Fn | FunctionKind::Const) {
            return self.used_at(Site { function: id, expr: root });
        }
        if self.reach.is_library && (function.syntax.public || function.of_trait.is_some()) {
            self.escape(|code| format!("returned from `{}` to the library's users", code.function_name(id)));
        }
        self.code.calls_by_name(id).for_each(|site| self.used_at(*site));
        for reference in self.code.references(id) {
            match self.code.call_at(*reference) {
                Some(call) => self.go(Node::Value(call)),
                None if function.syntax.kind == FunctionKind::Const => self.go(Node::Value(*reference)),
                None => self.used_at(*reference),
            }
        }
    }

    fn controls_function(&mut self, target: FnId, call: Site) {
        let function = self.code.function(target).syntax;
        match function.body.root {
            _ if function.kind == FunctionKind::Const => {}
            Some(expr) => self.go(Node::Controls(Site { function: target, expr })),
            None => self.used_at(call),
        }
    }

    /// Whatever `region` does, it does because of the value.
    fn controls(&mut self, region: Site) {
        let (body, typed) = (self.code.body(region.function), self.code.typed(region.function));
        for expr in body.subtree(region.expr) {
            let site = region.with(expr);
            match (&body[expr].kind, typed.res(expr)) {
                _ if self.used.is_some() => return,
                (
                    Kind::Call(..) | Kind::Method(_) | Kind::Macro(_) | Kind::Return(_) | Kind::Unary(Unary::Try, _),
                    _,
                ) if self.is_in_own_check(site, region.expr) => {}
                (Kind::Assign { target, .. }, _) => self.stored(site.with(*target)),
                (Kind::Call(..) | Kind::Method(_), Res::Ours(targets)) => {
                    targets.iter().for_each(|target| self.controls_function(*target, site))
                }
                (Kind::Call(..), Res::Variant(..)) => {}
                (Kind::Call(..), Res::Foreign(path)) if library::wraps(path) => {}
                (Kind::Method(method), _) if let Some(field) = self.filled_field(site, method) => {
                    self.go(Node::Field(field))
                }
                (Kind::Method(method), _)
                    if self.is_pure(site, method)
                        && !self.is_discarded(site)
                        && !matches!(method.name.as_str(), "take" | "join") => {}
                (Kind::Macro(call), _) if library::macro_is_pure(&call.name) => {}
                (Kind::Unary(Unary::Try, inner), _)
                    if !self.calls_ours(site.with(*inner)) && !self.is_discarded(site) => {}
                (
                    Kind::Call(..)
                    | Kind::Method(_)
                    | Kind::Macro(_)
                    | Kind::Return(_)
                    | Kind::Jump(_)
                    | Kind::Unary(Unary::Try | Unary::Await, _),
                    _,
                ) => self.used_at(site),
                _ => {}
            }
        }
    }

    fn is_discarded(&self, site: Site) -> bool {
        let body = self.code.body(site.function);
        body.parent(site.expr)
            .is_some_and(|parent| matches!(&body[parent].kind, Kind::Block { tail, .. } if *tail != Some(site.expr)))
    }
}
