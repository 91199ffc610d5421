//! The command line: its commands and flags, and what becomes of each flag's value.

mod asks;
mod borrowed;
mod budget;
mod builder;
mod completeness;
mod derive;
mod draft;
mod help;
mod judge;
mod manual;
mod merge;
mod mixed;
mod rivals;
mod usage;
mod views;

use rustc_hash::FxHashSet;
use upheld_facts::{Cli, Command, HelpText};

use super::Scope;
use super::eval::Value;
use draft::CommandDraft;
pub(super) use draft::summary;
pub(super) use help::long_text;

pub(super) fn extract(scope: &Scope, help: &mut Vec<HelpText>) -> Cli {
    let built = builder::roots(scope);
    let paths = built.iter().flat_map(CommandDraft::paths);
    let built_in: FxHashSet<_> = paths.flat_map(|path| &path[path.len() - 1].types).copied().collect();
    let mut roots = derive::roots(scope);
    roots.retain(|root| !root.types.first().is_some_and(|adt| built_in.contains(adt)));
    roots.extend(built);
    // A library that programs share may build another program's command line too, as for its completions.
    let is_sure = roots.len() > 1 && completeness::follows_every_parse(scope);
    roots.sort_by_cached_key(|root| (is_sure && root.is_only_built, std::cmp::Reverse(root.size())));
    let manual = manual::root(scope).filter(|root| root.args.iter().any(|arg| arg.is_named()));
    let is_manual = roots.is_empty();
    roots.extend(manual);
    if roots.is_empty() {
        return Cli { not_understood: completeness::not_understood(scope), ..Cli::default() };
    }
    let mut root = roots.remove(0);
    root.share_globals(&[]);
    root.settle_help(!is_manual);
    // A built command without a name is a subcommand whose name is computed, and no second parser.
    let (nameless, seconds): (Vec<_>, Vec<_>) =
        roots.iter().partition(|other| other.name.is_empty() && other.args.iter().all(|arg| arg.starts.is_empty()));
    let args = |root: &CommandDraft| {
        root.paths().iter().flat_map(|path| path[path.len() - 1].args.clone()).collect::<Vec<_>>()
    };
    let mut others: Vec<draft::ArgDraft> = seconds.into_iter().flat_map(args).collect();
    let first_unplaced = others.len();
    others.extend(nameless.into_iter().flat_map(args));
    let placed: FxHashSet<_> = root
        .paths()
        .iter()
        .flat_map(|path| &path[path.len() - 1].args)
        .chain(&others)
        .filter_map(|arg| arg.site)
        .collect();
    for site in builder::constructors(scope, false).into_iter().filter(|site| !placed.contains(site)) {
        // It is added somewhere, in a way that could not be followed.
        let body = scope.code.body(site.function);
        let end = std::iter::successors(Some(site.expr), |id| Some(body.called_on(*id)?.0)).last().unwrap_or(site.expr);
        let loose = if let Value::Chain(chain) = scope.eval.value(site.with(end)) {
            Some(builder::argument(scope, &chain))
        } else {
            None
        };
        root.open_flags |= loose.as_ref().is_none_or(|arg| arg.unnamed || arg.has_unknown_short);
        others.extend(loose);
    }
    let paths = root.paths();
    let judge = judge::Judge::new(scope, &paths, &others);
    let mut commands = Vec::new();
    for (number, path) in paths.iter().enumerate() {
        let draft = path[path.len() - 1];
        let words = words(path);
        let texts =
            draft.texts.iter().cloned().chain(draft.args.iter().map(|arg| (arg.help.clone(), arg.place.clone())));
        help.extend(texts.map(|(text, place)| HelpText { text, place, presumed: false }));
        commands.push(Command {
            takes_arguments: false,
            options: draft.args.iter().filter(|arg| arg.is_named()).map(|arg| judge.option(number, arg)).collect(),
            words,
            declared: draft.declared.clone(),
            place: draft.place.clone(),
            flag_spellings: draft.flag_spellings.clone(),
            open_flags: path.iter().any(|command| command.open_flags),
            open_commands: draft.open_commands || !roots.is_empty(),
            has_version: draft.has_version,
            has_help: !draft.lacks_help,
            has_short_help: scope.package().dependency("argh").is_none(),
        });
    }
    let of_commands = paths.iter().flat_map(|path| path[path.len() - 1].flag_spellings.clone());
    let spellings = others.iter().flat_map(draft::ArgDraft::spellings).chain(of_commands);
    let inserted = asks::inserted_words(scope);
    // The name that a multicall program or a plug-in is started by may stand for its first word.
    let program = &scope.package().targets[scope.code.crates[scope.entry].target].name;
    let is_own_name = |name: &str| {
        (program == name && root.open_commands)
            || (program.strip_prefix("cargo-") == Some(name) && root.children.len() == 1)
    };
    Cli {
        has_free_order: false,
        has_single_dashes: false,
        commands,
        not_understood: None,
        doubt: completeness::doubt(scope, &root, &others, is_manual),
        other_commands: completeness::other_commands(scope, &root),
        unplaced_commands: Vec::new(),
        abbreviates: paths.iter().flatten().any(|command| command.abbreviates),
        default_command: root
            .children
            .iter()
            .map(|child| &child.name)
            .find(|name| is_own_name(name) || inserted.contains(name.as_str()))
            .cloned(),
        unplaced: others[first_unplaced..]
            .iter()
            .filter(|arg| arg.is_named() && !arg.is_positional())
            .map(|arg| judge.option(0, arg))
            .collect(),
        other_flags: spellings.chain(judge.raw_spellings()).collect(),
        undeclared_ids: judge.undeclared_ids(),
    }
}

fn words(path: &[&CommandDraft]) -> String {
    path[1..].iter().map(|command| command.name.as_str()).collect::<Vec<_>>().join(" ")
}
