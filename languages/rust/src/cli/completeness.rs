//! Whether the declarations that were found are all that the program parses.

use super::builder::{self, PARSING};
use super::derive::{PARSE_CALLS, is_parser};
use super::draft::CommandDraft;
use crate::Scope;
use crate::code::Site;
use crate::eval::Value;
use crate::syntax::ir::Kind;
use crate::{flow, target};

/// Why the command line may have more than was found. `is_manual` says that the program takes it apart itself.
pub(super) fn doubt(scope: &Scope, is_manual: bool) -> Option<String> {
    let code = scope.code;
    let live = |names| code.foreign_calls(names).filter(|site| scope.reach.runs(site));
    let derived = live(PARSE_CALLS).filter_map(|call| Some((call, parses_known_type(scope, call)?)));
    let calls: Vec<_> = derived.chain(live(PARSING).map(|call| (call, parses_known_command(scope, call)))).collect();
    match calls.iter().find(|(_, is_known)| !is_known) {
        Some((call, _)) => Some(format!("what is parsed at {} cannot be followed", flow::short(&code.place_of(*call)))),
        None if calls.is_empty() && !is_manual => Some("no call that runs its parser was found".to_owned()),
        None => None,
    }
}

/// `None` for a call that only has the name of one that parses a command line.
fn parses_known_type(scope: &Scope, call: Site) -> Option<bool> {
    let code = scope.code;
    let Kind::Call(_, args) = code.kind(call) else { return None };
    let is_known = target::types_at(code, call).into_iter().any(|adt| is_parser(scope, adt));
    let is_surely_parsing = match code.body(call.function).callee(call.expr)? {
        "parse" | "try_parse" | "from_args" | "from_args_safe" => args.is_empty(),
        name => name.ends_with("parse_from"),
    };
    (is_known || is_surely_parsing).then_some(is_known)
}

fn parses_known_command(scope: &Scope, call: Site) -> bool {
    let Some(receiver) = scope.code.argument(call, 0) else { return false };
    // Each of clap's own steps takes a value. One without is from another crate's extension trait.
    let is_built = |value: &Value| {
        matches!(value, Value::Chain(chain)
            if builder::is_command(&chain.head) && chain.steps[1..].iter().all(|step| !step.args.is_empty()))
    };
    is_derived_command(scope, receiver)
        || matches!(scope.eval.built(receiver).alternatives(), all @ [_, ..] if all.iter().all(is_built))
}

/// `Cli::command().styles(…)`, with no step that adds a member.
fn is_derived_command(scope: &Scope, receiver: Site) -> bool {
    let (code, body) = (scope.code, scope.code.body(receiver.function));
    let steps: Vec<_> = body.receivers(receiver.expr).collect();
    let Some((start, methods)) = steps.split_last() else { return false };
    let adds = |name: &str| matches!(name, "arg" | "args" | "subcommand" | "subcommands" | "mut_subcommand" | "defer");
    matches!(body.callee(*start), Some("command" | "clap" | "into_app"))
        && matches!(code.kind(receiver.with(*start)), Kind::Call(_, args) if args.is_empty())
        && target::types_at(code, receiver.with(*start)).into_iter().any(|adt| is_parser(scope, adt))
        && !methods.iter().any(|step| body.callee(*step).is_some_and(adds) || body.arguments(*step).count() == 1)
}

/// Words that may be commands outside `root`: those that are built and not seen to be added, and the strings of a
/// function that looks at the arguments itself.
pub(super) fn other_commands(scope: &Scope, root: &CommandDraft) -> Vec<String> {
    let code = scope.code;
    let placed: Vec<_> = root.paths().iter().map(|path| &path[path.len() - 1].place).collect();
    let loose = builder::constructors(scope, true).into_iter().filter(|site| !placed.contains(&&code.place_of(*site)));
    let built = loose.filter_map(|site| code.argument(site, 0)).flat_map(|name| scope.eval.value(name).texts());
    let is_of_env = |site: &Site| code.typed(site.function).foreign(site.expr).is_some_and(|path| path.parent == "env");
    let readers = code.foreign_calls(&["args", "args_os"]).filter(|site| scope.reach.runs(site) && is_of_env(site));
    let compared = readers.map(|site| code.body(site.function)).flat_map(|body| {
        body.kinds().filter_map(|(_, kind)| if let Kind::Text(text) = kind { Some(text.to_string()) } else { None })
    });
    built.chain(compared).collect()
}
