//! Tests that refuse a value which makes no sense, such as `if trays == 0 { bail!(…) }`. They do not use it.
//!
//! A switch such as `--force`, and a limit that is compared with something that the program finds, are no such
//! tests: to decide on the refusal is their job.

use super::{Excuse, Node, Trace};
use crate::code::{Code, Site};
use crate::index::FieldId;
use crate::infer::Res;
use crate::library;
use crate::syntax::ir::{Binary, BindingId, Body, ExprId, FunctionKind, Kind, Origin, Pat, Unary};

/// How far inside a check its value may stand, and how many parts its condition may have.
const MAX_DEPTH: usize = 12;

/// What a condition tests: a variable, or a field below it.
#[derive(Clone, Copy, PartialEq)]
struct Subject {
    variable: BindingId,
    field: Option<FieldId>,
}

impl Trace<'_> {
    /// Whether the value at `site` is tested by a check, or shown in the message of one that tests it.
    pub(super) fn is_only_checked(&self, site: Site) -> bool {
        self.excuse == Excuse::Checks
            && subject(self.code, site)
                .is_some_and(|own| checked_around(self.code, site).is_some_and(|(_, subjects)| subjects.contains(&own)))
            && self.is_unchanged()
    }

    /// Whether `site` is in a check of the followed value that lies inside `region`, as one below
    /// `if let Some(count) = count` does. That check is judged when the value gets there.
    pub(super) fn is_in_own_check(&self, site: Site, region: ExprId) -> bool {
        let body = self.code.body(site.function);
        let is_own = |subject: &Subject| {
            subject.field.is_none() && self.seen.contains(&Node::Binding(site.function, subject.variable))
        };
        self.excuse == Excuse::Checks
            && checked_around(self.code, site).is_some_and(|(check, subjects)| {
                subjects.iter().any(is_own) && body.ancestors(check).any(|outer| outer == region)
            })
    }

    /// Whether the value has only been copied on its way here. What is computed from it may well be a limit.
    fn is_unchanged(&self) -> bool {
        let code = self.code;
        let is_counted = |value: &Site| {
            let body = code.body(value.function);
            body.parent(value.expr).is_some_and(|parent| matches!(body[parent].kind, Kind::Assign { .. }))
        };
        let mut way = std::iter::successors(Some(self.current), |at| (*at != 0).then(|| self.nodes[*at].1));
        way.all(|at| match self.nodes[at].0 {
            Node::Controls(_) => false,
            Node::Return(_) => true,
            // A file says which version of its format it has, so that other versions can refuse it.
            Node::Field(field) => {
                !code.field(field).syntax.name.contains("version") && !code.stores(field).iter().any(is_counted)
            }
            Node::Binding(function, binding) => code.body(function).bindings[binding as usize].updates.is_empty(),
            Node::Value(site) => match code.kind(site) {
                Kind::Method(call) if at != 0 && code.typed(site.function).targets(site.expr).is_empty() => {
                    is_same_value(&call.name)
                }
                Kind::Binary(..) | Kind::If { .. } | Kind::Match(..) | Kind::Template(_) => false,
                _ => true,
            },
        })
    }
}

fn is_same_value(method: &str) -> bool {
    (library::keeps_type(method) && method != "filter")
        || library::unwraps(method)
        || library::converts(method)
        || matches!(method, "parse" | "trim")
}

fn subject(code: &Code, site: Site) -> Option<Subject> {
    let (body, typed) = (code.body(site.function), code.typed(site.function));
    let id = body.peeled(site.expr);
    let base = |id: &ExprId| if let Kind::Field(base, _) = body[*id].kind { Some(body.peeled(base)) } else { None };
    let Kind::Local(variable) = body[std::iter::successors(Some(id), base).last()?].kind else { return None };
    let field = typed.fields(id).first().copied();
    (field.is_some() || base(&id).is_none()).then_some(Subject { variable, field })
}

/// The check around `site`, and what it tests.
fn checked_around(code: &Code, site: Site) -> Option<(ExprId, Vec<Subject>)> {
    let body = code.body(site.function);
    let mut steps =
        [site.expr].into_iter().chain(body.ancestors(site.expr)).zip(body.ancestors(site.expr)).take(MAX_DEPTH);
    let (check, condition) = steps.find_map(|(inner, outer)| match &body[outer].kind {
        Kind::If { otherwise, .. } if *otherwise == Some(inner) => None,
        _ => Some((outer, condition_of_refusal(code, site.with(outer))?)),
    })?;
    let mut subjects = Vec::new();
    let is_tested_alone = match body[check].kind {
        Kind::Match(..) => {
            subjects.extend(subject(code, site.with(condition)));
            true
        }
        _ => tests_alone(code, site.with(condition), &mut subjects),
    };
    let is_check = is_tested_alone
        && subjects.iter().all(|subject| subject.variable == subjects[0].variable)
        && subjects.first().is_some_and(|subject| always_runs(body, check, subject.variable));
    is_check.then_some((check, subjects))
}

fn condition_of_refusal(code: &Code, site: Site) -> Option<ExprId> {
    let body = code.body(site.function);
    let is_for_numbers = |arm: &ExprId| matches!(body[*arm].kind.patterns(), [Pat::Value(value)] if is_written_out(code, site.with(*value)));
    let only_judges = |arm: &ExprId| matches!(&body[*arm].kind, Kind::Arm(arm) if arm.guard.is_none() && (only_fails(body, arm.body) || does_nothing(body, arm.body)));
    match &body[site.expr].kind {
        Kind::Match(subject, arms) => {
            let refuses = |arm: &ExprId| matches!(&body[*arm].kind, Kind::Arm(arm) if only_fails(body, arm.body));
            (arms.first().is_some_and(is_for_numbers) && arms.iter().all(only_judges) && arms.iter().any(refuses))
                .then_some(*subject)
        }
        Kind::If { condition, then, .. } => only_fails(body, *then).then_some(*condition),
        Kind::Macro(call) if call.parsed && matches!(call.name.as_str(), "ensure" | "assert") => {
            call.args.first().copied()
        }
        _ => None,
    }
}

/// `{}`, `()` or `Ok(())`
fn does_nothing(body: &Body, id: ExprId) -> bool {
    match &body[id].kind {
        Kind::Block { statements, tail } => statements.is_empty() && tail.is_none(),
        Kind::Tuple(items) => items.is_empty(),
        Kind::Call(_, args) => body.callee(id) == Some("Ok") && args.iter().all(|arg| does_nothing(body, *arg)),
        _ => false,
    }
}

/// Whether `block` ends in a failure, and does nothing before but to say so.
fn only_fails(body: &Body, block: ExprId) -> bool {
    let statements = if let Kind::Block { statements, .. } = &body[block].kind { &statements[..] } else { &[] };
    let last = body.last_step(block);
    let end = if let Kind::Return(Some(value)) = body[last].kind { value } else { body.peeled(last) };
    let is_message = |id: &ExprId| body.callee(*id).is_some_and(|name| library::macro_logs(name) || name == "println");
    let is_success = |status: ExprId| matches!(body[status].kind, Kind::Scalar(number) if number == "0");
    let fails = match body.callee(end) {
        Some("exit") => !body.arguments(end).any(is_success),
        Some(name) => matches!(name, "Err" | "bail" | "panic"),
        None => body.last_name(end) == Some("FAILURE"),
    };
    fails && statements.iter().all(|id| *id == last || is_message(id))
}

/// Whether `condition` compares values with numbers, or asks if they are empty. Adds those values to `subjects`.
fn tests_alone(code: &Code, condition: Site, subjects: &mut Vec<Subject>) -> bool {
    let body = code.body(condition.function);
    let is_fixed = |id: ExprId| is_written_out(code, condition.with(id));
    let tested = match &body[condition.expr].kind {
        _ if subjects.len() > MAX_DEPTH => None,
        Kind::Unary(Unary::Not, inner) => return tests_alone(code, condition.with(*inner), subjects),
        Kind::Binary(Binary::Lazy, left, right) => {
            return [left, right].iter().all(|side| tests_alone(code, condition.with(**side), subjects));
        }
        Kind::Binary(Binary::Compare, left, right) if is_fixed(*right) => Some(*left),
        Kind::Binary(Binary::Compare, left, right) if is_fixed(*left) => Some(*right),
        Kind::Method(call) if call.name == "is_empty" => Some(call.receiver),
        Kind::Method(call) if call.name == "contains" && is_fixed(call.receiver) => call.args.first().copied(),
        _ => None,
    };
    let is_subject = |id: &ExprId| body.callee(*id).is_none_or(|name| name != "len" && !is_same_value(name));
    let found = tested.and_then(|tested| subject(code, condition.with(body.receivers(tested).find(is_subject)?)));
    subjects.extend(found);
    found.is_some()
}

/// A number, or a range or list that is written out.
fn is_written_out(code: &Code, site: Site) -> bool {
    let (body, typed) = (code.body(site.function), code.typed(site.function));
    let is_list = matches!(body[site.expr].kind, Kind::Array(_));
    body.subtree(site.expr).into_iter().all(|part| match (&body[part].kind, typed.res(part)) {
        (Kind::Scalar(scalar), _) => scalar.parse::<bool>().is_err(),
        (Kind::Text(text), _) => is_list || text.is_empty(),
        (Kind::Path(_), Res::Ours(targets)) => {
            targets.iter().all(|target| code.function(*target).syntax.kind == FunctionKind::Const)
        }
        (Kind::Path(_) | Kind::Call(..), Res::Foreign(path)) => path.name == "Some",
        (Kind::Binary(..) | Kind::Unary(..) | Kind::Array(_) | Kind::Tuple(_), _) => true,
        _ => false,
    })
}

/// Whether `check` runs whenever `variable` has a value. Under another condition it says what to do in that case.
fn always_runs(body: &Body, check: ExprId, variable: BindingId) -> bool {
    let binds = |owner: ExprId| body.bindings[variable as usize].origin == Origin::Pattern(owner);
    body.ancestors(check).zip(body.ancestors(check).skip(1)).all(|(inner, outer)| match &body[outer].kind {
        Kind::If { condition, then, .. } if inner == *then => binds(*condition),
        Kind::If { then, .. } => only_fails(body, *then),
        Kind::Arm(_) | Kind::For(_) | Kind::Closure(..) | Kind::Loop { .. } => binds(outer),
        _ => true,
    })
}
