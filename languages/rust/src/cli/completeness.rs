//! Whether the declarations that were found are all that the program parses.

use rustc_hash::FxHashSet;

use super::budget::Budget;
use super::builder::{self, PARSING};
use super::derive::{PARSE_CALLS, is_parser};
use super::draft::{ArgDraft, CommandDraft};
use super::{asks, mixed};
use crate::code::Site;
use crate::eval::Value;
use crate::syntax::ir::{FunctionKind, Kind, Owner};
use crate::{Scope, target};

/// Parsers whose declarations are not read.
const OTHER_PARSERS: &[&str] = &[
    "bpaf",
    "gumdrop",
    "docopt",
    "xflags",
    "argparse",
    "lapp",
    "seahorse",
    "sarge",
    "noargs",
    "onlyargs",
    "palc",
    "usage-rs",
    "argp",
    "gflags",
    "facet-args",
    "fncmd",
    "clap-serde-derive",
];
const KNOWN_PARSERS: &[&str] = &["clap", "structopt", "argh", "lexopt", "pico-args", "getopts"];

/// Why a program in which no parser was found may have a command line all the same.
pub(super) fn not_understood(scope: &Scope) -> Option<String> {
    if scope.reach.is_library {
        return None;
    }
    let code = scope.code;
    let is_main = |id: &&u32| {
        let function = code.function(**id);
        function.krate == scope.entry && matches!(function.syntax.owner, Owner::Free)
    };
    let main = code.functions_named("main".into()).iter().find(is_main).map(|main| code.function(*main));
    let by_hand = || {
        let (site, _) = scope.outside_calls().find(|(site, _)| reads_arguments(scope, *site))?;
        Some(format!("it parses its arguments in a way that is not understood, at {}", scope.at(site)))
    };
    let by_macro = || {
        let is_made = main.is_none_or(|main| !main.params.is_empty());
        is_made.then(|| "a macro makes its `main`, and may parse its arguments".to_owned())
    };
    // The rest of a program may be a crate of the same family that is published by itself.
    let elsewhere = || {
        let family = scope.package().name.split(['-', '_']).find(|word| *word != "cargo")?;
        let (_, path) = scope.outside_calls().find(|(_, path)| path.krate.split('_').any(|word| word == family))?;
        Some(format!("it calls `{}`, whose source is not in the workspace", path.krate))
    };
    // A program may have clap only to describe another's command line, as for its man page.
    let calls = parsing_calls(scope);
    let is_of_a_parser = |krate: &str| krate != "clap" && KNOWN_PARSERS.contains(&krate.replace('_', "-").as_str());
    let runs_a_parser = !calls.is_empty() || scope.outside_calls().any(|(_, path)| is_of_a_parser(&path.krate));
    unread_parser(scope, OTHER_PARSERS)
        .or_else(|| unread_parser(scope, KNOWN_PARSERS).filter(|_| runs_a_parser))
        .or_else(|| unfollowed(scope, &calls))
        .or_else(by_hand)
        .or_else(by_macro)
        .or_else(elsewhere)
}

fn reads_arguments(scope: &Scope, call: Site) -> bool {
    matches!(scope.code.body(call.function).callee(call.expr), Some("args" | "args_os"))
        && scope.code.argument(call, 0).is_none()
}

fn unread_parser(scope: &Scope, parsers: &[&str]) -> Option<String> {
    let parser = parsers.iter().find(|parser| scope.uses(parser))?;
    Some(format!("its use of {parser} is not understood"))
}

/// Why the command line may have more than `root`. `others` are the arguments that are declared outside it, and
/// `is_manual` says that the program takes its arguments apart itself.
pub(super) fn doubt(scope: &Scope, root: &CommandDraft, others: &[ArgDraft], is_manual: bool) -> Option<String> {
    let calls = parsing_calls(scope);
    let paths = root.paths();
    let args = || paths.iter().flat_map(|path| &path[path.len() - 1].args);
    let known: FxHashSet<String> = args().flat_map(ArgDraft::spellings).collect();
    // A second parser often takes a few flags of the first.
    let is_repeated = |arg: &&ArgDraft| arg.long.as_ref().is_some_and(|long| known.contains(&format!("--{long}")));
    let outside = match others.iter().filter(|arg| !is_repeated(arg)).count() {
        0 => None,
        1 => Some("1 argument is built outside the commands that were found".to_owned()),
        count => Some(format!("{count} arguments are built outside the commands that were found")),
    };
    // In a method of the same name, `<Self as Parser>::parse()` looks like a call of that method.
    let is_wrapper = |id| {
        let function = scope.code.function(id);
        PARSE_CALLS.contains(&function.syntax.name.as_str())
            && function.self_ty.adt().is_some_and(|adt| is_parser(scope, adt))
    };
    let is_unrun = calls.is_empty() && !is_manual && !scope.reach.functions().any(is_wrapper);
    outside
        .or_else(|| unfollowed(scope, &calls))
        .or_else(|| is_unrun.then(|| "no call that runs its parser was found".to_owned()))
        .or_else(|| unread_parser(scope, OTHER_PARSERS))
        .or_else(|| undeclared_spelling(scope, &known))
}

/// A flag that the function which reads the raw arguments looks for, and no parser declares.
fn undeclared_spelling(scope: &Scope, known: &FxHashSet<String>) -> Option<String> {
    let code = scope.code;
    let readers: FxHashSet<_> = code
        .foreign_calls(&["args", "args_os"])
        .filter(|site| reads_arguments(scope, *site))
        .map(|site| site.function)
        .collect();
    let is_undeclared = |(spelling, site): &(String, Site)| {
        readers.contains(&site.function)
            && code.function(site.function).syntax.kind == FunctionKind::Fn
            && code.body(site.function).text(site.expr).is_some_and(|text| text.starts_with('-'))
            && spelling.contains(char::is_alphabetic)
            && !known.contains(spelling)
            && !matches!(spelling.as_str(), "--help" | "-h" | "--version" | "-V")
    };
    let (spelling, site) = asks::raw_spellings(scope).into_iter().filter(is_undeclared).min()?;
    Some(format!("it looks for `{spelling}` in its raw arguments at {}", scope.at(site)))
}

/// The calls that run a parser, and whether each runs one that was found.
fn parsing_calls(scope: &Scope) -> Vec<(Site, bool)> {
    let live = |names| scope.code.foreign_calls(names).filter(|site| scope.reach.runs(site));
    let derived = live(PARSE_CALLS).filter_map(|call| Some((call, parses_known_type(scope, call)?)));
    derived.chain(live(PARSING).map(|call| (call, parses_known_command(scope, call)))).collect()
}

pub(super) fn follows_every_parse(scope: &Scope) -> bool {
    let calls = parsing_calls(scope);
    !calls.is_empty() && unfollowed(scope, &calls).is_none()
}

fn unfollowed(scope: &Scope, calls: &[(Site, bool)]) -> Option<String> {
    let (call, _) = calls.iter().find(|(_, is_known)| !is_known)?;
    Some(format!("what is parsed at {} cannot be followed", scope.at(*call)))
}

/// `None` for a call that only has the name of one that parses a command line.
fn parses_known_type(scope: &Scope, call: Site) -> Option<bool> {
    let code = scope.code;
    let Kind::Call(_, args) = code.kind(call) else { return None };
    let is_known = target::types_at(code, call)
        .into_iter()
        .chain(mixed::owner(scope, call, PARSE_CALLS))
        .any(|adt| is_parser(scope, adt));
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
    match scope.eval.built(receiver).alternatives() {
        all @ [Value::Chain(_), ..] => all.iter().all(is_built),
        _ => mixed::command_at(scope, &Budget::default(), receiver).is_some(),
    }
}

/// Words that may be commands outside `root`: those that are built and not seen to be added, and the strings of a
/// function that looks at the arguments itself.
pub(super) fn other_commands(scope: &Scope, root: &CommandDraft) -> Vec<String> {
    let code = scope.code;
    let placed: FxHashSet<_> = root.paths().iter().map(|path| &path[path.len() - 1].place).collect();
    let loose = builder::constructors(scope, true).into_iter().filter(|site| !placed.contains(&code.place_of(*site)));
    let built = loose.filter_map(|site| code.argument(site, 0)).flat_map(|name| scope.eval.value(name).texts());
    let is_of_env = |site: &Site| code.typed(site.function).foreign(site.expr).is_some_and(|path| path.parent == "env");
    let readers = code.foreign_calls(&["args", "args_os"]).filter(|site| scope.reach.runs(site) && is_of_env(site));
    let compared = readers.map(|site| code.body(site.function)).flat_map(|body| {
        body.kinds().filter_map(|(_, kind)| if let Kind::Text(text) = kind { Some(text.to_string()) } else { None })
    });
    built.chain(compared).collect()
}
