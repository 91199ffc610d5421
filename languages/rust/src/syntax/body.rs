//! Expressions and statements, with local variables resolved.

use std::ops::Range;

use syn::{BinOp, Expr as E, Stmt, UnOp};
use ustr::UstrMap;

use super::attributes::{condition_holds, is_test_only};
use super::ir::{
    Arm, Binary, Binding, BindingId, Body, Expr, ExprId, Exprs, For, Kind, Let, MethodCall, NO_PARENT, Name, Origin,
    Pos, StructLiteral, Unary,
};
use super::patterns::member;
use super::{name, pos, types};

#[derive(Default)]
pub(super) struct Lowering {
    body: Body,
    /// In ascending order.
    in_scope: Vec<BindingId>,
    /// The last variable of each name, and for each variable the one that it hides.
    latest: UstrMap<BindingId>,
    hidden: Vec<Option<BindingId>>,
    /// Items that were declared among the statements.
    pub items: Vec<syn::Item>,
}

impl Lowering {
    pub fn is_empty(&self) -> bool {
        self.body.exprs.is_empty()
    }

    pub fn finish(mut self, root: Option<ExprId>) -> Body {
        self.body.root = root;
        self.body.exprs.shrink_to_fit();
        self.body.bindings.shrink_to_fit();
        self.body
    }

    pub fn push(&mut self, kind: Kind, pos: Pos) -> ExprId {
        let id = self.body.exprs.len() as ExprId;
        kind.each_child(&mut |child| self.body.exprs[child as usize].parent = id);
        self.body.exprs.push(Expr { kind, pos, parent: NO_PARENT });
        id
    }

    /// For an expression that starts where its part `first` does.
    pub fn push_at(&mut self, kind: Kind, first: ExprId) -> ExprId {
        self.push(kind, self.body[first].pos)
    }

    pub fn next_binding(&self) -> BindingId {
        self.body.bindings.len() as BindingId
    }

    pub fn bind(&mut self, name: Name, pos: Pos, first: BindingId) -> BindingId {
        let id = self.next_binding();
        (first..id).find(|earlier| self.body.bindings[*earlier as usize].name == name).unwrap_or_else(|| {
            self.body.bindings.push(Binding { name, pos, origin: Origin::Param(0), updates: Vec::new() });
            self.hidden.push(self.local(name));
            self.latest.insert(name, id);
            self.in_scope.push(id);
            id
        })
    }

    pub fn own_bindings(&mut self, bindings: Range<BindingId>, origin: Origin) {
        bindings.for_each(|binding| self.body.bindings[binding as usize].origin = origin);
    }

    pub fn local(&self, name: Name) -> Option<BindingId> {
        std::iter::successors(self.latest.get(&name).copied(), |binding| self.hidden[*binding as usize])
            .find(|binding| self.in_scope.binary_search(binding).is_ok())
    }

    pub fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.in_scope.len();
        let result = lower(self);
        self.in_scope.truncate(outer);
        result
    }

    /// Lowers `pats`, then the expression that `make` builds around them.
    fn binding_form<'a>(
        &mut self,
        pats: impl Iterator<Item = &'a syn::Pat>,
        at: Pos,
        make: impl FnOnce(&mut Self, Vec<super::ir::Pat>) -> Kind,
    ) -> ExprId {
        let first = self.next_binding();
        let pats = pats.map(|pat| self.pattern(pat)).collect();
        let bound = first..self.next_binding();
        let kind = make(self, pats);
        let id = self.push(kind, at);
        self.own_bindings(bound, Origin::Pattern(id));
        id
    }

    pub fn let_form(
        &mut self,
        pat: &syn::Pat,
        init: Option<ExprId>,
        otherwise: Option<ExprId>,
        is_condition: bool,
        at: Pos,
    ) -> ExprId {
        self.binding_form([pat].into_iter(), at, |_, mut pats| {
            Kind::Let(Box::new(Let { pat: pats.remove(0), init, otherwise, is_condition }))
        })
    }

    pub fn block(&mut self, block: &syn::Block) -> ExprId {
        self.statements(&block.stmts, pos(block.brace_token.span.open()))
    }

    pub fn statements(&mut self, list: &[Stmt], at: Pos) -> ExprId {
        self.scoped(|this| {
            let mut statements = Vec::with_capacity(list.len());
            let mut values = 0;
            for statement in list {
                let Some(id) = this.statement(statement) else { continue };
                statements.push(id);
                values = match statement {
                    Stmt::Expr(expr, None) if !attributes(expr).is_empty() => values + 1,
                    Stmt::Expr(_, None) | Stmt::Macro(syn::StmtMacro { semi_token: None, .. }) => 1,
                    _ => 0,
                };
            }
            // Under `cfg`, any of the last blocks may be the one that is left as the value.
            let tail = statements.split_off(statements.len() - values).into_iter().reduce(|then, otherwise| {
                let condition = this.push(Kind::Opaque, at);
                this.push(Kind::If { condition, then, otherwise: Some(otherwise) }, at)
            });
            this.push(Kind::Block { statements: statements.into(), tail }, at)
        })
    }

    fn statement(&mut self, statement: &Stmt) -> Option<ExprId> {
        match statement {
            Stmt::Local(local) if !is_test_only(&local.attrs) => Some(self.declaration(local)),
            Stmt::Expr(expr, _) if !is_test_only(attributes(expr)) => {
                let id = self.expr(expr);
                if let Some(root) = self.body.receivers(id).skip(1).last() {
                    self.update(root, id);
                }
                Some(id)
            }
            Stmt::Macro(call) if !is_test_only(&call.attrs) => Some(self.macro_call(&call.mac)),
            Stmt::Item(item) => {
                self.items.push(item.clone());
                // A macro defined here sees the variables around it.
                let syn::Item::Macro(definition) = item else { return None };
                Some(self.scrap_macro(
                    Name::default(),
                    definition.mac.tokens.clone(),
                    pos(definition.mac.bang_token.span),
                ))
            }
            _ => None,
        }
    }

    fn declaration(&mut self, local: &syn::Local) -> ExprId {
        let at = pos(local.let_token.span);
        let init = local.init.as_ref().map(|init| self.expr(&init.expr));
        let otherwise = local.init.as_ref().and_then(|init| init.diverge.as_ref()).map(|(_, block)| self.expr(block));
        if !local.attrs.iter().any(|attribute| attribute.path().is_ident("cfg")) {
            return self.let_form(&local.pat, init, otherwise, false, at);
        }
        // Under `cfg` a `let` may not be there, and the variables that it hides are then the ones in use.
        let first = self.next_binding();
        let mut steps = vec![self.let_form(&local.pat, init, otherwise, false, at)];
        let bound: Vec<BindingId> = self.in_scope.extract_if(.., |binding| *binding >= first).collect();
        for new in bound {
            match self.local(self.body.bindings[new as usize].name) {
                Some(old) => {
                    let (target, value) = (self.push(Kind::Local(old), at), self.push(Kind::Local(new), at));
                    let (condition, then) = (self.push(Kind::Opaque, at), self.assignment(target, value, false));
                    steps.push(self.push(Kind::If { condition, then, otherwise: None }, at));
                }
                None => self.in_scope.push(new),
            }
        }
        self.push(Kind::Block { statements: steps.into(), tail: None }, at)
    }

    fn update(&mut self, target: ExprId, by: ExprId) {
        if let Kind::Local(binding) = self.body[target].kind {
            self.body.bindings[binding as usize].updates.push(by);
        }
    }

    pub fn exprs<'a>(&mut self, list: impl IntoIterator<Item = &'a E>) -> Exprs {
        list.into_iter().filter(|expr| !is_test_only(attributes(expr))).map(|expr| self.expr(expr)).collect()
    }

    pub fn path(&mut self, qself: Option<&syn::QSelf>, path: &syn::Path) -> ExprId {
        let at = path.segments.last().map(|last| pos(last.ident.span())).unwrap_or_default();
        let local = path.get_ident().filter(|_| qself.is_none()).and_then(|ident| self.local(name(ident)));
        self.push(local.map_or_else(|| Kind::Path(Box::new(types::path_ref(qself, path))), Kind::Local), at)
    }

    pub fn literal(&mut self, literal: &syn::Lit) -> ExprId {
        let kind = match literal {
            syn::Lit::Str(text) => Kind::Text(text.value().into()),
            syn::Lit::Char(letter) => Kind::Text(letter.value().to_string().into()),
            syn::Lit::Int(number) => Kind::Scalar(number.base10_digits().into()),
            syn::Lit::Float(number) => Kind::Scalar(number.base10_digits().into()),
            syn::Lit::Bool(truth) => Kind::Scalar(if truth.value { "true" } else { "false" }.into()),
            _ => Kind::Tuple(Box::default()),
        };
        self.push(kind, pos(literal.span()))
    }

    pub fn range(&mut self, range: &syn::ExprRange) -> ExprId {
        let mut end = |end: &Option<Box<E>>| match end {
            Some(end) => self.expr(end),
            None => self.push(Kind::Tuple(Box::default()), Pos::default()),
        };
        let (start, end) = (end(&range.start), end(&range.end));
        self.push_at(Kind::Binary(Binary::Range, start, end), start)
    }

    fn unary(&mut self, operator: Unary, operand: &E) -> ExprId {
        let operand = self.expr(operand);
        self.push_at(Kind::Unary(operator, operand), operand)
    }

    fn binary(&mut self, operator: Binary, left: &E, right: &E) -> ExprId {
        let (left, right) = (self.expr(left), self.expr(right));
        self.push_at(Kind::Binary(operator, left, right), left)
    }

    fn assign(&mut self, target: &E, value: &E, compound: bool) -> ExprId {
        let (target, value) = (self.expr(target), self.expr(value));
        self.assignment(target, value, compound)
    }

    fn assignment(&mut self, target: ExprId, value: ExprId, compound: bool) -> ExprId {
        let id = self.push_at(Kind::Assign { target, value, compound }, target);
        self.update(target, id);
        id
    }

    fn conditional(&mut self, branch: &syn::ExprIf) -> ExprId {
        let at = pos(branch.if_token.span);
        if let E::Macro(call) = &*branch.cond
            && call.mac.path.is_ident("cfg")
            && condition_holds(&call.mac.tokens) == Some(false)
        {
            return match &branch.else_branch {
                Some((_, otherwise)) => self.expr(otherwise),
                None => self.statements(&[], at),
            };
        }
        let (condition, then) = self.scoped(|this| (this.expr(&branch.cond), this.block(&branch.then_branch)));
        let otherwise = branch.else_branch.as_ref().map(|(_, otherwise)| self.expr(otherwise));
        self.push(Kind::If { condition, then, otherwise }, at)
    }

    fn arm(&mut self, arm: &syn::Arm) -> ExprId {
        self.scoped(|this| {
            this.binding_form([&arm.pat].into_iter(), pos(arm.fat_arrow_token.spans[0]), |this, mut pats| {
                let guard =
                    if let syn::Pat::Guard(guarded) = &arm.pat { Some(this.expr(&guarded.guard)) } else { None };
                Kind::Arm(Box::new(Arm { pat: pats.remove(0), guard, body: this.expr(&arm.body) }))
            })
        })
    }

    pub fn expr(&mut self, expr: &E) -> ExprId {
        let (kind, span) = match expr {
            E::Lit(literal) => return self.literal(&literal.lit),
            E::Path(path) => return self.path(path.qself.as_ref(), &path.path),
            E::Paren(inner) => return self.expr(&inner.expr),
            E::Group(inner) => return self.expr(&inner.expr),
            E::Block(inner) => return self.block(&inner.block),
            E::Unsafe(inner) => return self.block(&inner.block),
            E::Const(inner) => return self.block(&inner.block),
            E::Async(inner) => return self.block(&inner.block),
            E::TryBlock(inner) => return self.block(&inner.block),
            E::Macro(call) => return self.macro_call(&call.mac),
            E::Range(range) => return self.range(range),
            E::If(branch) => return self.conditional(branch),
            E::Try(inner) => return self.unary(Unary::Try, &inner.expr),
            E::Await(inner) => return self.unary(Unary::Await, &inner.base),
            E::Cast(inner) => return self.unary(Unary::Cast, &inner.expr),
            E::RawAddr(inner) => return self.unary(Unary::BorrowMut, &inner.expr),
            E::Reference(inner) => {
                return self
                    .unary(if inner.mutability.is_some() { Unary::BorrowMut } else { Unary::Borrow }, &inner.expr);
            }
            E::Unary(inner) => return self.unary(unary_operator(inner.op), &inner.expr),
            E::Index(index) => return self.binary(Binary::Index, &index.expr, &index.index),
            E::Repeat(repeat) => return self.binary(Binary::Other, &repeat.expr, &repeat.len),
            E::Assign(assign) => return self.assign(&assign.left, &assign.right, false),
            E::Binary(both) => {
                return match binary_operator(both.op) {
                    Some(operator) => self.binary(operator, &both.left, &both.right),
                    None => self.assign(&both.left, &both.right, true),
                };
            }
            E::Let(test) => {
                let init = self.expr(&test.expr);
                return self.let_form(&test.pat, Some(init), None, true, pos(test.let_token.span));
            }
            E::ForLoop(each) => {
                let over = self.expr(&each.expr);
                let make = |this: &mut Self, mut pats: Vec<_>| {
                    Kind::For(Box::new(For { pat: pats.remove(0), over, body: this.block(&each.body) }))
                };
                return self.scoped(|this| this.binding_form([&*each.pat].into_iter(), pos(each.for_token.span), make));
            }
            E::Closure(closure) => {
                let make = |this: &mut Self, pats: Vec<_>| Kind::Closure(pats.into(), this.expr(&closure.body));
                return self
                    .scoped(|this| this.binding_form(closure.inputs.iter(), pos(closure.inputs_begin.span), make));
            }
            E::Call(call) => {
                let (callee, args) = (self.expr(&call.func), self.exprs(&call.args));
                return self.push_at(Kind::Call(callee, args), callee);
            }
            E::Field(field) => {
                let span = match &field.member {
                    syn::Member::Named(ident) => ident.span(),
                    syn::Member::Unnamed(index) => index.span,
                };
                (Kind::Field(self.expr(&field.base), member(&field.member)), span)
            }
            E::MethodCall(call) => {
                let (receiver, args) = (self.expr(&call.receiver), self.exprs(&call.args));
                let types = call.turbofish.iter().flat_map(types::arguments).collect();
                (
                    Kind::Method(Box::new(MethodCall { receiver, name: name(&call.method), types, args })),
                    call.method.span(),
                )
            }
            E::Struct(literal) => {
                let kept = literal.fields.iter().filter(|field| !is_test_only(&field.attrs));
                let fields = kept.map(|field| (member(&field.member), self.expr(&field.expr))).collect();
                let rest = literal.rest.as_ref().map(|rest| self.expr(rest));
                let path = types::path_ref(literal.qself.as_ref(), &literal.path);
                (Kind::Struct(Box::new(StructLiteral { path, fields, rest })), literal.brace_token.span.open())
            }
            E::Match(choice) => {
                let subject = self.expr(&choice.expr);
                let arms =
                    choice.arms.iter().filter(|arm| !is_test_only(&arm.attrs)).map(|arm| self.arm(arm)).collect();
                (Kind::Match(subject, arms), choice.match_token.span)
            }
            E::While(repeat) => {
                let (condition, body) = self.scoped(|this| (Some(this.expr(&repeat.cond)), this.block(&repeat.body)));
                (Kind::Loop { condition, body }, repeat.while_token.span)
            }
            E::Loop(repeat) => (Kind::Loop { condition: None, body: self.block(&repeat.body) }, repeat.loop_token.span),
            E::Tuple(tuple) => (Kind::Tuple(self.exprs(&tuple.elems)), tuple.paren_token.span.open()),
            E::Array(array) => (Kind::Array(self.exprs(&array.elems)), array.bracket_token.span.open()),
            E::Return(exit) => (Kind::Return(exit.expr.as_ref().map(|value| self.expr(value))), exit.return_token.span),
            E::Break(exit) => (Kind::Jump(exit.expr.as_ref().map(|value| self.expr(value))), exit.break_token.span),
            E::Continue(exit) => (Kind::Jump(None), exit.continue_token.span),
            E::Infer(_) => return self.push(Kind::Opaque, Pos::default()),
            other => return self.scrap_macro(Name::default(), quote::ToTokens::to_token_stream(other), Pos::default()),
        };
        self.push(kind, pos(span))
    }
}

/// The attributes of the expressions that can carry a `cfg`.
fn attributes(expr: &E) -> &[syn::Attribute] {
    match expr {
        E::Block(expr) => &expr.attrs,
        E::Call(expr) => &expr.attrs,
        E::MethodCall(expr) => &expr.attrs,
        E::If(expr) => &expr.attrs,
        E::Match(expr) => &expr.attrs,
        E::ForLoop(expr) => &expr.attrs,
        E::Macro(expr) => &expr.attrs,
        E::Return(expr) => &expr.attrs,
        E::Try(expr) => &expr.attrs,
        E::Unsafe(expr) => &expr.attrs,
        _ => &[],
    }
}

fn unary_operator(operator: UnOp) -> Unary {
    match operator {
        UnOp::Deref(_) => Unary::Deref,
        UnOp::Neg(_) => Unary::Negate,
        _ => Unary::Not,
    }
}

/// `None` for one that assigns.
fn binary_operator(operator: BinOp) -> Option<Binary> {
    Some(match operator {
        BinOp::And(_) | BinOp::Or(_) => Binary::Lazy,
        BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_) => Binary::Compare,
        BinOp::Add(_) => Binary::Add,
        BinOp::Sub(_) => Binary::Subtract,
        BinOp::Mul(_) => Binary::Multiply,
        BinOp::Div(_) => Binary::Divide,
        BinOp::Shl(_) => Binary::ShiftLeft,
        BinOp::Rem(_) | BinOp::BitXor(_) | BinOp::BitAnd(_) | BinOp::BitOr(_) | BinOp::Shr(_) => Binary::Other,
        _ => return None,
    })
}
