//! Command lines that are put together with clap's builder.

use super::derive::enum_choices;
use super::draft::{ArgDraft, CommandDraft};
use crate::Scope;
use crate::code::Site;
use crate::eval::{Chain, Value};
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
    let parses = code.foreign_calls(PARSING).any(|site| scope.reach.runs(&site));
    let is_parsed = |site: &Site| parses || package(site) == code.crates[scope.entry].package;
    code.foreign_calls(CONSTRUCTORS)
        .filter(|site| scope.reach.runs(site) && is_wanted(site) && is_parsed(site))
        .collect()
}

/// The built command lines, the largest first. Commands that are part of another are left out.
pub(super) fn roots(scope: &Scope) -> Vec<CommandDraft> {
    let code = scope.code;
    let mut functions: Vec<FnId> = constructors(scope, true).iter().map(|site| site.function).collect();
    functions.sort_unstable();
    functions.dedup();
    let mut next = 0;
    let mut built: Vec<Value> = Vec::new();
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
            let callers: Vec<FnId> = code
                .references(function)
                .iter()
                .filter(|site| scope.reach.runs(site))
                .map(|site| site.function)
                .collect();
            callers.into_iter().for_each(|caller| {
                if !functions.contains(&caller) {
                    functions.push(caller)
                }
            });
            built.extend(body.root.map(|expr| scope.eval.built(Site { function, expr })));
        } else if built.len() == before {
            // It is handed to foreign code that parses, from the end of a chain or from a variable.
            let starts = constructors(scope, true).into_iter().filter(|site| site.function == function);
            let ends = starts
                .filter_map(|site| std::iter::successors(Some(site.expr), |id| Some(body.called_on(*id)?.0)).last());
            built.extend(ends.map(|expr| scope.eval.built(Site { function, expr })));
        }
    }
    let chains = built
        .iter()
        .flat_map(Value::items)
        .filter_map(|value| if let Value::Chain(chain) = value { Some(chain) } else { None });
    let mut all: Vec<CommandDraft> =
        chains.filter(|chain| is_command(&chain.head)).map(|chain| command(scope, chain)).collect();
    all.sort_by_cached_key(|root| std::cmp::Reverse(root.size()));
    let mut roots: Vec<CommandDraft> = Vec::new();
    let mut taken = rustc_hash::FxHashSet::default();
    for candidate in all {
        if !taken.contains(&candidate.place) {
            taken.extend(candidate.paths().iter().flatten().map(|command| command.place.clone()));
            roots.push(candidate);
        }
    }
    roots
}

pub(super) fn command(scope: &Scope, chain: &Chain) -> CommandDraft {
    let first = chain.first();
    let mut command = CommandDraft {
        name: first.arg(0).text().unwrap_or_default().to_owned(),
        place: scope.code.place_of(first.site),
        ..CommandDraft::default()
    };
    command.has_version = chain.head.parent == "!" || chain.head.parent == "App";
    command.open_flags = chain.head.name.starts_with("from");
    for step in &chain.steps[1..] {
        match step.name.as_str() {
            "arg" | "args" | "subcommand" | "subcommands" => add(scope, &mut command, &step.name, step.arg(0)),
            "arg_from_usage" | "args_from_usage" if let Some(usage) = step.arg(0).text() => {
                for line in usage.lines().filter(|line| !line.trim().is_empty()) {
                    let mut arg = ArgDraft { place: scope.code.place_of(step.site), ..ArgDraft::default() };
                    usage_line(&mut arg, line);
                    command.add_arg(arg);
                }
            }
            method => command.apply(scope.code, method, &step.args),
        }
    }
    command
}

/// `arg`, `args`, `subcommand` or `subcommands`.
pub(super) fn add(scope: &Scope, to: &mut CommandDraft, method: &str, given: &Value) {
    for item in given.items() {
        match (method.starts_with("arg"), item) {
            (true, Value::Chain(chain)) => to.add_arg(argument(scope, chain)),
            (false, Value::Chain(chain)) => to.add_child(command(scope, chain)),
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
        if let ("value_parser", Value::Chain(parser)) = (step.name.as_str(), step.arg(0))
            && let Value::Variant(adt, _) = parser.first().arg(0)
        {
            enum_choices(scope, *adt, &mut arg);
        }
    }
    arg
}

/// clap 2's `-c, --config=[FILE] 'Help'`, which says what `arg!` says.
fn usage_line(arg: &mut ArgDraft, line: &str) {
    let (syntax, help) = line.split_once('\'').unwrap_or((line, ""));
    let words: Vec<String> = syntax
        .replace("...", " . ")
        .split([' ', ',', '=', '\t'])
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect();
    let help = format!("\"{}", help.trim_end().trim_end_matches('\''));
    let names_id = |word: &String| word.starts_with(['[', '<']) && words.iter().any(|other| other.starts_with('-'));
    let id =
        words.first().filter(|word| names_id(word)).map(|word| format!("{}:", word.trim_matches(['[', ']', '<', '>'])));
    usage_tokens(arg, id.iter().chain(words.iter().skip(id.iter().count())).chain([&help]).map(String::as_str));
}

/// The tokens of `arg!(id: -s --long <VALUE> ... "Help")`, where a string starts with its quote.
fn usage_tokens<'t>(arg: &mut ArgDraft, tokens: impl Iterator<Item = &'t str>) {
    let mut spaced = String::new();
    for token in tokens {
        match token.strip_prefix('"') {
            Some(help) if !spaced.ends_with('-') && !spaced.ends_with('<') && !spaced.is_empty() => {
                arg.describe(help, true)
            }
            quoted => {
                let token = quoted.unwrap_or(token);
                // `--dry-run` and `-d -r` have the same tokens but for their dashes: a name goes on after one letter only.
                let continues = spaced.rsplit(' ').next().is_some_and(|last| {
                    last.starts_with("--") || last == "-" || last.starts_with('<') && !last.ends_with('>')
                });
                let is_new =
                    token.starts_with(['<', '[', '.']) || (token.starts_with('-') && (!continues || token.len() > 1));
                spaced += if is_new { " " } else { "" };
                spaced += token;
            }
        }
    }
    let mut value: Option<(String, bool)> = None;
    for word in spaced.split_whitespace() {
        match word.as_bytes() {
            [.., b':'] => arg.id = word.trim_end_matches(':').to_owned(),
            [b'-', b'-', ..] => arg.long = Some(word[2..].to_owned()),
            [b'-', ..] => arg.declared.short = word[1..].chars().next(),
            [b'<' | b'[', ..] => {
                value = Some((word.trim_matches(['<', '>', '[', ']']).to_owned(), word.starts_with('<')))
            }
            _ => arg.declared.repeatable = true,
        }
    }
    if let Some((name, is_required)) = value {
        arg.declared.required = is_required && arg.is_positional();
        arg.declared.value_optional = !is_required && !arg.is_positional();
        arg.declared.value = Some(name);
    }
    if arg.id.is_empty() {
        arg.id = arg
            .long
            .clone()
            .or(arg.declared.value.clone())
            .or(arg.declared.short.map(String::from))
            .unwrap_or_default();
    }
}
