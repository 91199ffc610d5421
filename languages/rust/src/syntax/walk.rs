//! Moving about in a body.

use std::ops::Index;

use super::ir::{Body, Expr, ExprId, Kind, MethodCall, NO_PARENT, Origin, Pat, Unary};

impl Index<ExprId> for Body {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.exprs[id as usize]
    }
}

/// The expressions that go with `key` in a sorted list.
pub(crate) fn paired_with(sorted: &[(u32, ExprId)], key: u32) -> impl Iterator<Item = ExprId> {
    let rest = &sorted[sorted.partition_point(|(other, _)| *other < key)..];
    rest.iter().take_while(move |(other, _)| *other == key).map(|(_, id)| *id)
}

impl Body {
    pub fn kinds(&self) -> impl Iterator<Item = (ExprId, &Kind)> {
        (0..).zip(self.exprs.iter().map(|expr| &expr.kind))
    }

    /// The expressions that name a variable.
    pub fn uses(&self, binding: u32) -> impl Iterator<Item = ExprId> {
        let all = self.uses.get_or_init(|| {
            let locals = self
                .kinds()
                .filter_map(|(id, kind)| if let Kind::Local(used) = kind { Some((*used, id)) } else { None });
            let mut all: Box<[_]> = locals.collect();
            all.sort_unstable();
            all
        });
        paired_with(all, binding)
    }

    pub fn parent(&self, id: ExprId) -> Option<ExprId> {
        Some(self[id].parent).filter(|parent| *parent != NO_PARENT)
    }

    /// `id` and what encloses it, from the inside out.
    pub fn ancestors(&self, id: ExprId) -> impl Iterator<Item = ExprId> {
        std::iter::successors(Some(id), |id| self.parent(*id))
    }

    /// `id` and everything inside it.
    pub fn subtree(&self, id: ExprId) -> Vec<ExprId> {
        let mut found = vec![id];
        let mut next = 0;
        while let Some(&current) = found.get(next) {
            self[current].kind.each_child(&mut |child| found.push(child));
            next += 1;
        }
        found
    }

    /// Without the `&`, `*`, `?` and `.await` around it.
    pub fn peeled(&self, mut id: ExprId) -> ExprId {
        while let Kind::Unary(Unary::Borrow | Unary::BorrowMut | Unary::Deref | Unary::Try | Unary::Await, inner) =
            self[id].kind
        {
            id = inner;
        }
        id
    }

    /// The method call whose receiver is `id`, with any `&`, `?` or `.await` between.
    pub fn called_on(&self, id: ExprId) -> Option<(ExprId, &MethodCall)> {
        let outer = self.ancestors(id).take_while(|outer| self.peeled(*outer) == self.peeled(id)).last()?;
        let parent = self.parent(outer)?;
        match &self[parent].kind {
            Kind::Method(call) if call.receiver == outer => Some((parent, call)),
            _ => None,
        }
    }

    /// `id` and the receivers of the method calls that it is made of, from the last call back.
    pub fn receivers(&self, id: ExprId) -> impl Iterator<Item = ExprId> {
        std::iter::successors(Some(self.peeled(id)), |id| match &self[*id].kind {
            Kind::Method(call) => Some(self.peeled(call.receiver)),
            _ => None,
        })
    }

    /// The arguments of a call, with the receiver first.
    pub fn arguments(&self, call: ExprId) -> impl Iterator<Item = ExprId> {
        let (receiver, args): (Option<ExprId>, &[ExprId]) = match &self[call].kind {
            Kind::Method(call) => (Some(call.receiver), &call.args),
            Kind::Call(_, args) => (None, args),
            _ => (None, &[]),
        };
        receiver.into_iter().chain(args.iter().copied())
    }

    /// The last name of what a call or macro calls.
    pub fn callee(&self, call: ExprId) -> Option<&'static str> {
        match &self[call].kind {
            Kind::Method(call) => Some(call.name.as_str()),
            Kind::Macro(call) => Some(call.name.as_str()),
            Kind::Call(callee, _) => self.last_name(*callee),
            _ => None,
        }
    }

    pub fn last_name(&self, path: ExprId) -> Option<&'static str> {
        match &self[path].kind {
            Kind::Path(path) => Some(path.last().as_str()),
            _ => None,
        }
    }

    pub fn text(&self, id: ExprId) -> Option<&str> {
        match &self[self.peeled(id)].kind {
            Kind::Text(text) => Some(text),
            _ => None,
        }
    }

    /// What `let name = …` starts a variable with.
    pub fn initializer(&self, binding: u32) -> Option<ExprId> {
        let Origin::Pattern(owner) = self.bindings[binding as usize].origin else { return None };
        let Kind::Let(statement) = &self[owner].kind else { return None };
        statement.init.filter(|_| statement.pat.binding() == Some(binding))
    }

    /// What a block does last, or else `id` itself.
    pub fn last_step(&self, id: ExprId) -> ExprId {
        let inner = |id: &ExprId| match &self[*id].kind {
            Kind::Block { statements, tail } => tail.or(statements.last().copied()),
            _ => None,
        };
        std::iter::successors(Some(id), inner).last().unwrap_or(id)
    }

    /// Whether `id` runs only under a condition of this body.
    pub fn is_conditional(&self, id: ExprId) -> bool {
        self.ancestors(id).zip(self.ancestors(id).skip(1)).any(|(inner, outer)| match &self[outer].kind {
            Kind::If { condition, .. } => inner != *condition,
            Kind::Arm(_) | Kind::Closure(..) | Kind::Loop { .. } => true,
            Kind::For(each) => inner == each.body,
            Kind::Let(statement) => statement.otherwise == Some(inner),
            _ => false,
        })
    }
}

impl Kind {
    pub fn patterns(&self) -> &[Pat] {
        match self {
            Self::Let(statement) => std::slice::from_ref(&statement.pat),
            Self::Arm(arm) => std::slice::from_ref(&arm.pat),
            Self::For(each) => std::slice::from_ref(&each.pat),
            Self::Closure(params, _) => params,
            _ => &[],
        }
    }

    pub fn each_child(&self, visit: &mut impl FnMut(ExprId)) {
        match self {
            Self::Opaque | Self::Text(_) | Self::Scalar(_) | Self::Local(_) | Self::Path(_) | Self::Word(_) => {}
            Self::Field(inner, _) | Self::Unary(_, inner) => visit(*inner),
            Self::Call(first, rest) | Self::Match(first, rest) => {
                visit(*first);
                rest.iter().copied().for_each(visit);
            }
            Self::Method(call) => {
                visit(call.receiver);
                call.args.iter().copied().for_each(visit);
            }
            Self::Struct(literal) => literal.fields.iter().map(|field| field.1).chain(literal.rest).for_each(visit),
            Self::Tuple(items) | Self::Array(items) => items.iter().copied().for_each(visit),
            Self::Object(entries) => entries.iter().flat_map(|&(key, value)| [key, value]).for_each(visit),
            Self::Binary(_, left, right) | Self::Assign { target: left, value: right, .. } => {
                visit(*left);
                visit(*right);
            }
            Self::Block { statements, tail } => statements.iter().copied().chain(*tail).for_each(visit),
            Self::Let(statement) => {
                statement.pat.each_expr(visit);
                statement.init.into_iter().chain(statement.otherwise).for_each(visit);
            }
            Self::If { condition, then, otherwise } => {
                [*condition, *then].into_iter().chain(*otherwise).for_each(visit)
            }
            Self::Arm(arm) => {
                arm.pat.each_expr(visit);
                arm.guard.into_iter().chain([arm.body]).for_each(visit);
            }
            Self::For(each) => {
                each.pat.each_expr(visit);
                [each.over, each.body].into_iter().for_each(visit);
            }
            Self::Loop { condition, body } => condition.iter().copied().chain([*body]).for_each(visit),
            Self::Closure(params, body) => {
                params.iter().for_each(|pat| pat.each_expr(visit));
                visit(*body);
            }
            Self::Return(value) | Self::Jump(value) => value.iter().copied().for_each(visit),
            Self::Macro(call) => call.args.iter().copied().for_each(visit),
            Self::Template(template) => template.args.iter().copied().for_each(visit),
        }
    }
}

impl Pat {
    /// Visits this pattern and those inside it.
    pub fn each<'a>(&'a self, visit: &mut impl FnMut(&'a Pat)) {
        visit(self);
        match self {
            Self::Wild | Self::Value(_) | Self::Bind(_, None) => {}
            Self::Bind(_, Some(inner)) => inner.each(visit),
            Self::Struct(_, fields) => fields.iter().for_each(|(_, pat)| pat.each(visit)),
            Self::Tuple(items) | Self::Slice(items) | Self::Or(items) => items.iter().for_each(|pat| pat.each(visit)),
            Self::Typed(typed) => typed.0.each(visit),
        }
    }

    pub fn each_expr(&self, visit: &mut impl FnMut(ExprId)) {
        self.each(&mut |pat| {
            if let Self::Value(id) | Self::Struct(id, _) = pat {
                visit(*id);
            }
        });
    }

    /// Whether the pattern can fail to match. `is_struct` says of a path whether it names a type with one form.
    pub fn can_fail(&self, is_struct: &impl Fn(ExprId) -> bool) -> bool {
        let mut can_fail = false;
        self.each(&mut |pat| {
            can_fail |= matches!(pat, Self::Value(_) | Self::Slice(_))
                || matches!(pat, Self::Struct(path, _) if !is_struct(*path))
        });
        can_fail
    }

    /// The variable, where the pattern is just one.
    pub fn binding(&self) -> Option<u32> {
        match self {
            Self::Bind(binding, _) => Some(*binding),
            Self::Typed(typed) => typed.0.binding(),
            _ => None,
        }
    }
}
