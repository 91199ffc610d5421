//! The value of a local variable at one point: where it was bound, and what has changed it since.

use std::rc::Rc;

use super::{Argument, Evaluator, Frame, Value};
use crate::code::Site;
use crate::index::{FnId, Head};
use crate::infer::Res;
use crate::library;
use crate::syntax::ir::{BindingId, ExprId, Kind, Origin, Pat};

impl Evaluator<'_> {
    pub(super) fn is_parameter(&self, frame: &Frame, id: ExprId) -> bool {
        let body = self.code.body(frame.function);
        match body[body.peeled(id)].kind {
            Kind::Local(binding) => matches!(body.bindings[binding as usize].origin, Origin::Param(_)),
            Kind::Field(base, _) => self.is_parameter(frame, base),
            _ => false,
        }
    }

    /// The value of `binding` just before the expression `at`.
    pub(super) fn variable(&self, frame: &Rc<Frame>, binding: BindingId, at: ExprId) -> Value {
        let body = self.code.body(frame.function);
        let declared = &body.bindings[binding as usize];
        let is_inside = |id: ExprId, outer: ExprId| body.ancestors(id).any(|ancestor| ancestor == outer);
        let last = declared.updates.iter().rev().find(|update| **update < at);
        if let Some((outer, repeated, _)) = &frame.round
            && !matches!(declared.origin, Origin::Pattern(owner) if is_inside(owner, *repeated))
            && !last.is_some_and(|update| is_inside(*update, *repeated))
        {
            return self.variable(outer, binding, at);
        }
        let Some(&update) = last else { return self.initial(frame, binding) };
        let first_part = body.subtree(update).into_iter().min().unwrap_or(update);
        let before = || self.variable(frame, binding, first_part);
        let is_assignment = matches!(body[update].kind, Kind::Assign { .. });
        if !is_assignment && !matches!(body.callee(body.peeled(update)), Some("push" | "push_str" | "extend")) {
            let before = before();
            if !matches!(before, Value::Chain(_)) {
                return before;
            }
        }
        let skipped = || body.ancestors(update).skip(1).take_while(|outer| *outer != at && !is_inside(at, *outer));
        let after = match skipped()
            .find_map(|outer| if let Kind::For(each) = &body[outer].kind { Some((outer, each.over)) } else { None })
        {
            Some((each, over)) => Value::any(
                self.rounds(frame, each, &self.eval(frame, over)).iter().map(|round| self.eval(round, update)),
            ),
            None => self.eval(frame, update),
        };
        let may_not_run = skipped().any(|outer| !matches!(body[outer].kind, Kind::Block { .. }));
        // A list or a builder that has grown contains what it was.
        if may_not_run && is_assignment && !matches!(after, Value::Chain(_)) {
            Value::any([before(), after])
        } else {
            after
        }
    }

    /// A frame for each element of `over`, in the loop or closure `repeated`.
    pub(super) fn rounds(&self, frame: &Rc<Frame>, repeated: ExprId, over: &Value) -> Vec<Rc<Frame>> {
        let round = |item: &Value| {
            Rc::new(Frame {
                function: frame.function,
                args: None,
                round: Some((frame.clone(), repeated, item.clone())),
                call_depth: frame.call_depth,
            })
        };
        over.items().into_iter().map(round).collect()
    }

    fn initial(&self, frame: &Rc<Frame>, binding: BindingId) -> Value {
        let function = self.code.function(frame.function).syntax;
        let body = &function.body;
        let owner = match body.bindings[binding as usize].origin {
            Origin::Param(number) => {
                return self.unpacked(
                    frame,
                    &function.params[number as usize].0,
                    &self.parameter(frame, number as usize),
                    binding,
                );
            }
            Origin::Pattern(owner) => owner,
        };
        let items = |id: ExprId| Value::any(self.eval(frame, id).items().into_iter().cloned());
        let source = match (&body[owner].kind, body.parent(owner).map(|parent| &body[parent].kind)) {
            _ if let Some((_, _, item)) = frame.round.as_ref().filter(|round| round.1 == owner) => item.clone(),
            (Kind::Let(statement), _) => statement.init.map_or(Value::Nothing, |init| self.eval(frame, init)),
            (Kind::Arm(_), Some(Kind::Match(subject, _))) => self.eval(frame, *subject),
            (Kind::For(each), _) => items(each.over),
            (Kind::Closure(params, _), Some(Kind::Method(call))) if params.len() == 1 => items(call.receiver),
            (Kind::Closure(params, _), Some(Kind::Let(statement))) if let Some(name) = statement.pat.binding() => {
                return self.closure_argument(frame, name, params, binding);
            }
            _ => Value::Unknown,
        };
        Value::any(body[owner].kind.patterns().iter().map(|pat| self.unpacked(frame, pat, &source, binding)))
    }

    /// What the closure in the variable `name` is called with.
    fn closure_argument(&self, frame: &Rc<Frame>, name: BindingId, params: &[Pat], binding: BindingId) -> Value {
        let body = self.code.body(frame.function);
        let number = params.iter().position(|pat| pat.binding() == Some(binding));
        Value::any(body.uses(name).map(|used| match (body.parent(used).map(|call| &body[call].kind), number) {
            (Some(Kind::Call(callee, args)), Some(number)) if *callee == used && number < args.len() => {
                self.eval(frame, args[number])
            }
            _ => Value::Unknown,
        }))
    }

    fn parameter(&self, frame: &Rc<Frame>, number: usize) -> Value {
        if let Some(args) = &frame.args {
            return match args.get(number) {
                Some(Argument::Given(value)) => value.clone(),
                Some(Argument::Pending(caller, id)) => self.eval(caller, *id),
                None => Value::Unknown,
            };
        }
        let function = self.code.function(frame.function);
        let may_call = |site: &&Site| self.reach.runs(site);
        let (likely, doubtful): (Vec<&Site>, Vec<&Site>) = (self.code.calls_by_name(frame.function))
            .filter(may_call)
            .partition(|site| !self.wants_proof || self.likely_calls(**site, frame.function));
        let callers: Vec<&Site> = self.code.references(frame.function).iter().filter(may_call).chain(likely).collect();
        let has_unseen = callers.is_empty()
            || doubtful.iter().any(|site| self.could_call(**site, frame.function))
            || function.of_foreign_trait
            || (self.reach.is_library && function.syntax.public);
        let given = callers.into_iter().map(|reference| {
            let body = self.code.body(reference.function);
            match (self.code.call_at(*reference), body.parent(reference.expr).map(|parent| &body[parent].kind)) {
                (Some(call), _) if body.arguments(call.expr).count() != function.params.len() => Value::Nothing,
                (Some(call), _) => {
                    self.code.argument(call, number).map_or(Value::Unknown, |argument| self.anywhere(argument))
                }
                (None, Some(Kind::Method(each))) if function.params.len() == 1 => {
                    Value::any(self.anywhere(reference.with(each.receiver)).items().into_iter().cloned())
                }
                _ => Value::Unknown,
            }
        });
        Value::any(given.chain(has_unseen.then_some(Value::Unknown)))
    }

    /// Whether a call that has only its name in common with `function` fits it at all.
    fn could_call(&self, site: Site, function: FnId) -> bool {
        let Kind::Method(call) = self.code.kind(site) else { return true };
        call.args.len() + 1 == self.code.function(function).params.len()
            && self.code.typed(site.function).ty(call.receiver).foreign_name().is_none()
    }

    /// Whether such a call is one of `function`, and not of a namesake such as a map's `get`.
    fn likely_calls(&self, site: Site, function: FnId) -> bool {
        let Kind::Method(call) = self.code.kind(site) else { return true };
        let (owner, receiver) =
            (&self.code.function(function).self_ty, self.code.typed(site.function).ty(call.receiver));
        let is_open =
            owner.adt().is_none() || [Head::Unknown, Head::Trait, Head::Generic].iter().any(|head| receiver.has(*head));
        (owner.adt().is_some() && receiver.has(owner.head)) || (is_open && !library::is_common(&call.name))
    }

    /// The part of `value` that `pat` gives to `binding`.
    fn unpacked(&self, frame: &Frame, pat: &Pat, value: &Value, binding: BindingId) -> Value {
        let mut binds = false;
        pat.each(&mut |inner| binds |= matches!(inner, Pat::Bind(bound, _) if *bound == binding));
        let part = |name: &str, fields: &[u32]| value.map(|one| self.project(one, name, fields));
        match pat {
            _ if !binds => Value::Nothing,
            Pat::Bind(bound, _) if *bound == binding => value.clone(),
            Pat::Typed(typed) => self.unpacked(frame, &typed.0, value, binding),
            Pat::Tuple(items) => Value::any(
                items
                    .iter()
                    .enumerate()
                    .map(|(number, item)| self.unpacked(frame, item, &part(&number.to_string(), &[]), binding)),
            ),
            Pat::Struct(path, fields) => Value::any(fields.iter().map(|(name, inner)| {
                let content = match self.code.typed(frame.function).res(*path) {
                    Res::Variant(adt, variant) => part(name, &self.code.matched_fields(*adt, *variant, *name)),
                    Res::Foreign(path) if path.name == "Some" || path.name == "Ok" => value.clone(),
                    _ => Value::Unknown,
                };
                self.unpacked(frame, inner, &content, binding)
            })),
            _ => Value::Unknown,
        }
    }
}
