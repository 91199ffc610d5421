//! Commands that are part derived and part built: `Cli::command().arg(…)`, `Pour::augment_args(Command::new(…))`.

use super::budget::Budget;
use super::draft::CommandDraft;
use super::{builder, derive};
use crate::Scope;
use crate::code::Site;
use crate::eval::{Step, Value};
use crate::index::{AdtId, Def, Space};
use crate::syntax::ir::{BindingId, Kind, Origin};

/// Those that are parsed. A lenient pass only picks out a flag or two before the real one.
pub(super) fn roots(scope: &Scope) -> Vec<CommandDraft> {
    let code = scope.code;
    let is_lenient = |site: &Site| {
        let body = code.body(site.function);
        body.receivers(site.expr).any(|step| body.callee(step) == Some("ignore_errors"))
    };
    let calls = code.foreign_calls(builder::PARSING).filter(|call| scope.reach.runs(call) && !is_lenient(call));
    let parsed = calls.filter_map(|call| code.argument(call, 0));
    parsed
        .filter(|site| !matches!(scope.eval.built(*site), Value::Chain(_)))
        .filter_map(|site| command_at(scope, &Budget::default(), site))
        .collect()
}

/// The command at `site`, or those of the list there. `None` unless all are known.
pub(super) fn commands_at(scope: &Scope, budget: &Budget, site: Site) -> Option<Vec<CommandDraft>> {
    let items = if let Kind::Array(items) = scope.code.kind(site) { items } else { std::slice::from_ref(&site.expr) };
    items.iter().map(|item| command_at(scope, budget, site.with(*item))).collect()
}

pub(super) fn command_at(scope: &Scope, budget: &Budget, site: Site) -> Option<CommandDraft> {
    let (code, budget) = (scope.code, budget.deeper()?);
    if let Value::Chain(chain) = scope.eval.built(site) {
        return builder::is_command(&chain.head).then(|| builder::command(scope, &budget, &chain));
    }
    let mut parts: Vec<_> = code.body(site.function).receivers(site.expr).map(|expr| site.with(expr)).collect();
    let mut command = start(scope, &budget, parts.pop()?)?;
    for site in parts.into_iter().rev() {
        let Kind::Method(call) = code.kind(site) else { return None };
        // Each of clap's own steps takes a value. Any other is from an extension trait, and may add anything.
        if !code.typed(site.function).targets(site.expr).is_empty() || (call.args.is_empty() && call.name != "clone") {
            return None;
        }
        let args = call.args.iter().map(|arg| scope.eval.built(site.with(*arg))).collect();
        builder::apply(scope, &budget, &mut command, &Step { name: call.name, args, site });
    }
    Some(command)
}

/// The command that a chain of methods starts from.
fn start(scope: &Scope, budget: &Budget, site: Site) -> Option<CommandDraft> {
    let code = scope.code;
    let follow = |site: Site| command_at(scope, budget, site);
    match (code.kind(site), code.typed(site.function).targets(site.expr)) {
        (Kind::Block { tail, .. }, _) => follow(site.with((*tail)?)),
        (Kind::Local(binding), _) => follow(last_value(scope, site, *binding)?),
        (Kind::Call(..), [function]) => match code.function(*function).params.first() {
            Some(first) if matches!(first.foreign_name(), Some("Command" | "App")) => {
                let mut command = follow(code.argument(site, 0)?)?;
                builder::extend(scope, budget, *function, &mut command);
                Some(command)
            }
            _ => follow(Site { function: *function, expr: code.body(*function).root? }),
        },
        (Kind::Call(..), []) if let Some(adt) = augmenting(scope, site) => {
            let mut command = follow(code.argument(site, 0)?)?;
            derive::augment(scope, budget, adt, &mut command);
            Some(command)
        }
        (Kind::Call(..), []) => {
            let adt = owner(scope, site, &["command", "clap", "into_app"])?;
            derive::is_parser(scope, adt).then(|| derive::command(scope, budget, adt))
        }
        _ => None,
    }
}

/// What the variable was last given before `at`.
fn last_value(scope: &Scope, at: Site, binding: BindingId) -> Option<Site> {
    let body = scope.code.body(at.function);
    let declared = &body.bindings[binding as usize];
    let earlier = declared.updates.iter().rev().filter(|update| **update < at.expr);
    let mut assigned = earlier.filter_map(|update| match body[*update].kind {
        Kind::Assign { value, .. } => Some(value),
        _ => None,
    });
    let initial = || match declared.origin {
        Origin::Pattern(owner) if let Kind::Let(statement) = &body[owner].kind => {
            statement.init.filter(|_| statement.pat.binding().is_some())
        }
        _ => None,
    };
    Some(at.with(assigned.next().or_else(initial)?))
}

/// The type whose derived members the call adds to a command.
pub(super) fn augmenting(scope: &Scope, call: Site) -> Option<AdtId> {
    owner(scope, call, &["augment_args", "augment_subcommands", "augment_clap"])
}

/// The type in `Type::function(…)`, where the function is one of `names`.
pub(super) fn owner(scope: &Scope, call: Site, names: &[&str]) -> Option<AdtId> {
    let (code, function) = (scope.code, scope.code.function(call.function));
    let Kind::Call(callee, _) = code.kind(call) else { return None };
    let Kind::Path(path) = code.kind(call.with(*callee)) else { return None };
    match &path.segments[..] {
        _ if !names.contains(&path.last().trim_end_matches("_for_update")) => None,
        [first, _] if *first == "Self" => function.self_ty.adt(),
        segments => match code.resolve(function.scope, segments, Space::Value)? {
            (Def::Adt(adt), [_]) => Some(adt),
            _ => None,
        },
    }
}
