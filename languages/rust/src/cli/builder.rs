//! Command lines that are put together with clap's builder.

use rustc_hash::{FxHashMap, FxHashSet};
use upheld_registry::Completion;

use super::budget::Budget;
use super::derive::{self, enum_choices};
use super::draft::{ArgDraft, CommandDraft, summary};
use super::mixed;
use super::usage::{usage_line, usage_tokens};
use crate::Scope;
use crate::code::Site;
use crate::eval::{Chain, Step, UNSEEN_STEP, Value};
use crate::index::{FnId, ForeignPath};
use crate::syntax::ir::Kind;

const CONSTRUCTORS: &[&str] = &["new", "with_name", "from_usage", "arg", "command", "app_from_crate"];

pub(super) const PARSING: &[&str] = &[
    "get_matches",
    "get_matches_mut",
    "get_matches_from",
    "get_matches_safe",
    "get_matches_from_safe",
    "get_matches_from_safe_borrow",
    "try_get_matches",
    "try_get_matches_from",
    "try_get_matches_from_mut",
];

fn is_clap(path: &ForeignPath) -> bool {
    matches!(path.krate.as_str(), "clap" | "clap_builder" | "structopt")
}

pub(super) fn is_command(head: &ForeignPath) -> bool {
    is_clap(head)
        && (matches!(head.parent.as_str(), "Command" | "App" | "SubCommand")
            || matches!(head.name.as_str(), "command" | "app_from_crate"))
}

/// The live calls that make a command, or else those that make an argument.
pub(super) fn constructors(scope: &Scope, of_commands: bool) -> Vec<Site> {
    let code = scope.code;
    let is_wanted = |site: &Site| match (code.kind(*site), code.typed(site.function).foreign(site.expr)) {
        (Kind::Macro(call), _) => {
            (call.name == "arg") != of_commands
                && call.name != "new"
                && code.package(code.function(site.function).krate).dependency("clap").is_some()
        }
        (_, Some(path)) if of_commands => is_command(path),
        (_, Some(path)) => path.parent == "Arg" && (is_clap(path) || path.name == "with_name"),
        _ => false,
    };
    // A library that never parses what it builds only describes some command line, as for its man page.
    let package = |site: &Site| code.crates[code.function(site.function).krate].package;
    // `Cli::command().get_matches()` parses no more than `Cli::parse()` does.
    let is_derived = |call: Site| {
        code.argument(call, 0)
            .and_then(|it| mixed::owner(scope, it, &["command"]))
            .is_some_and(|adt| derive::is_parser(scope, adt))
    };
    let parses = code.foreign_calls(PARSING).any(|site| scope.reach.runs(&site) && !is_derived(site));
    let is_parsed = |site: &Site| parses || package(site) == code.crates[scope.entry].package;
    code.foreign_calls(CONSTRUCTORS)
        .filter(|site| scope.reach.runs(site) && is_wanted(site) && is_parsed(site))
        .collect()
}

/// The built command lines, the largest first. Commands that are part of another are left out.
pub(super) fn roots(scope: &Scope) -> Vec<CommandDraft> {
    let code = scope.code;
    let mut starts: FxHashMap<FnId, Vec<Site>> = FxHashMap::default();
    constructors(scope, true).into_iter().for_each(|site| starts.entry(site.function).or_default().push(site));
    let mut functions: Vec<FnId> = starts.keys().copied().collect();
    functions.sort_unstable();
    let mut seen: FxHashSet<FnId> = functions.iter().copied().collect();
    let mut next = 0;
    let (mut built, mut returned): (Vec<Value>, Vec<Value>) = Default::default();
    while let Some(&function) = functions.get(next) {
        next += 1;
        let (body, typed) = (code.body(function), code.typed(function));
        let is_handed_on = |name: &str| name.contains("get_matches");
        let parsed = typed
            .foreign_calls
            .iter()
            .filter(|(name, _)| is_handed_on(name))
            .filter_map(|(_, call)| code.argument(Site { function, expr: *call }, 0));
        let before = built.len();
        built.extend(parsed.map(|site| scope.eval.built(site)));
        if code.function(function).output.any(&|ty| matches!(ty.foreign_name(), Some("Command" | "App"))) {
            let callers = code.references(function).iter().filter(|site| scope.reach.runs(site));
            functions.extend(callers.map(|site| site.function).filter(|caller| seen.insert(*caller)));
            returned.extend(body.root.map(|expr| scope.eval.built(Site { function, expr })));
        } else if built.len() == before {
            // It is handed to foreign code that parses, from the end of a chain or from a variable.
            let ends =
                starts.get(&function).into_iter().flatten().filter_map(|site| {
                    std::iter::successors(Some(site.expr), |id| Some(body.called_on(*id)?.0)).last()
                });
            built.extend(ends.map(|expr| scope.eval.built(Site { function, expr })));
        }
    }
    let drafts = |values: &[Value]| -> Vec<CommandDraft> {
        let items = values.iter().flat_map(Value::items);
        let chains = items.filter_map(|value| if let Value::Chain(chain) = value { Some(chain) } else { None });
        chains.filter(|chain| is_command(&chain.head)).map(|chain| command(scope, &Budget::default(), chain)).collect()
    };
    let mut all = drafts(&built);
    all.extend(mixed::roots(scope));
    let parsed: FxHashSet<_> = all.iter().map(|root| root.place.clone()).collect();
    all.extend(
        drafts(&returned).into_iter().map(|it| CommandDraft { is_only_built: !parsed.contains(&it.place), ..it }),
    );
    all.sort_by_cached_key(|root| std::cmp::Reverse(root.size()));
    let mut roots: Vec<CommandDraft> = Vec::new();
    let mut taken = FxHashSet::default();
    for candidate in all {
        if !taken.contains(&candidate.place) {
            taken.extend(candidate.paths().iter().flatten().map(|command| command.place.clone()));
            roots.push(candidate);
        }
    }
    roots
}

pub(super) fn command(scope: &Scope, budget: &Budget, chain: &Chain) -> CommandDraft {
    let first = chain.first();
    let mut command = CommandDraft {
        name: first.arg(0).text().unwrap_or_default().to_owned(),
        place: scope.code.place_of(first.site),
        ..CommandDraft::default()
    };
    command.has_version = chain.head.parent == "!" || chain.head.parent == "App";
    command.open_flags = chain.head.name.starts_with("from");
    if chain.head.parent == "!" {
        command.declared.author.clone_from(&scope.package().authors);
        // One that is given a name is a subcommand, which the package's description is not about.
        if command.name.is_empty() {
            command.declared.about = summary(&scope.package().description);
        }
    }
    chain.steps[1..].iter().for_each(|step| apply(scope, budget, &mut command, step));
    command
}

pub(super) fn apply(scope: &Scope, budget: &Budget, command: &mut CommandDraft, step: &Step) {
    match step.name.as_str() {
        "arg" | "args" | "subcommand" | "subcommands" => {
            add(scope, budget, command, &step.name, step.arg(0), scope.code.argument(step.site, 1))
        }
        "arg_from_usage" | "args_from_usage" if let Some(usage) = step.arg(0).text() => {
            for line in usage.lines().filter(|line| !line.trim().is_empty()) {
                let mut arg = ArgDraft { place: scope.code.place_of(step.site), ..ArgDraft::default() };
                usage_line(&mut arg, line);
                command.add_arg(arg);
            }
        }
        "defer" if let Value::Function(function) = step.arg(0) => extend(scope, budget, *function, command),
        UNSEEN_STEP if let Some((adt, budget)) = mixed::augmenting(scope, step.site).zip(budget.deeper()) => {
            super::derive::augment(scope, &budget, adt, command)
        }
        method => command.apply(scope.code, method, &step.args),
    }
}

/// Adds what `function` adds to the command that it is given and hands back.
pub(super) fn extend(scope: &Scope, budget: &Budget, function: FnId, to: &mut CommandDraft) {
    let head = ForeignPath { krate: "clap".into(), parent: "Command".into(), name: "new".into() };
    let start = Value::Chain(Chain::start(head, Vec::new(), Site { function, expr: 0 }));
    match (scope.eval.result(function, vec![start]), budget.deeper()) {
        (Value::Chain(chain), Some(budget)) => chain.steps[1..].iter().for_each(|step| apply(scope, &budget, to, step)),
        _ => (to.open_flags, to.open_commands) = (true, true),
    }
}

/// `arg`, `args`, `subcommand` or `subcommands`. `given` is the value at `site`.
pub(super) fn add(
    scope: &Scope,
    budget: &Budget,
    to: &mut CommandDraft,
    method: &str,
    given: &Value,
    site: Option<Site>,
) {
    let (items, are_args) = (given.items(), method.starts_with("arg"));
    if !are_args
        && !items.iter().all(|item| matches!(item, Value::Chain(_)))
        && let Some(children) = site.and_then(|site| mixed::commands_at(scope, budget, site))
    {
        return children.into_iter().for_each(|child| to.add_child(child));
    }
    for item in items {
        match (are_args, item) {
            (true, Value::Chain(chain)) => to.add_arg(argument(scope, chain)),
            (false, Value::Chain(chain)) => to.add_child(command(scope, budget, chain)),
            (true, _) => to.open_flags = true,
            (false, _) => to.open_commands = true,
        }
    }
}

pub(super) fn argument(scope: &Scope, chain: &Chain) -> ArgDraft {
    let first = chain.first();
    let is_named_here =
        |site: &&Site| scope.code.function(site.function).syntax.kind == crate::syntax::ir::FunctionKind::Fn;
    let named_at = if let Value::Text(_, site) = first.arg(0) { Some(site) } else { None };
    let place = scope.code.place_of(*named_at.filter(is_named_here).unwrap_or(&first.site));
    let mut arg = ArgDraft { place, site: Some(first.site), ..ArgDraft::default() };
    match (chain.head.name.as_str(), first.arg(0).text()) {
        ("arg", _) => usage_tokens(&mut arg, first.args.iter().filter_map(Value::text)),
        ("from_usage", Some(line)) => usage_line(&mut arg, line),
        (_, Some(id)) => arg.id = id.to_owned(),
        (_, None) => arg.unnamed = true,
    }
    let has = |methods: &[&str]| chain.steps.iter().any(|step| methods.contains(&step.name.as_str()));
    // Since clap 4 an argument takes a value unless its action says otherwise.
    let requirement = scope
        .code
        .package(scope.code.function(first.site.function).krate)
        .dependency("clap")
        .map_or("4", |clap| clap.requirement.trim_start_matches(['^', '=', '~', '>', ' ']));
    let is_modern = chain.head.name == "new" && !requirement.starts_with(['2', '3']);
    if is_modern || has(&["default_value", "possible_values", "possible_value"]) {
        arg.take_value();
    }
    // A switch's action wins over a value's name, in whichever order they come.
    let (actions, others): (Vec<_>, Vec<_>) = chain.steps[1..].iter().partition(|step| step.name == "action");
    for step in others.into_iter().chain(actions) {
        arg.apply(&step.name, &step.args);
        if let Some(range) = scope.code.argument(step.site, 1).filter(|_| step.name == "num_args") {
            arg.limit_values(scope.code, range);
        }
        if let ("value_parser", Value::Chain(parser)) = (step.name.as_str(), step.arg(0))
            && let Value::Variant(adt, _) = parser.first().arg(0)
        {
            enum_choices(scope, *adt, &mut arg);
        }
        if let ("value_parser", Value::Chain(parser)) = (step.name.as_str(), step.arg(0))
            && names_a_path(scope, parser.first().site)
        {
            arg.declared.completes.get_or_insert(Completion::Path);
        }
    }
    // The builder shows an argument by its id, as it is written.
    if arg.is_positional() && arg.value_names.is_empty() && matches!(chain.head.name.as_str(), "new" | "with_name") {
        arg.declared.value = arg.declared.value.take().map(|_| arg.id.clone());
    }
    arg
}

/// Whether the call at `site` is `value_parser!(PathBuf)` or the like.
fn names_a_path(scope: &Scope, site: Site) -> bool {
    let body = scope.code.body(site.function);
    body.subtree(site.expr).into_iter().any(|id| match &body[id].kind {
        Kind::Word(word) => *word == "PathBuf",
        _ => matches!(body.last_name(id), Some("PathBuf" | "path_buf")),
    })
}
