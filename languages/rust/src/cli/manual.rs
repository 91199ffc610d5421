//! Flags that are parsed by hand, with lexopt, pico-args or getopts.

use super::draft::{ArgDraft, CommandDraft};
use crate::Scope;
use crate::code::Site;
use crate::flow::Node;
use crate::syntax::ir::{Kind, Pat};

const PICO_CALLS: &[&str] = &[
    "contains",
    "value_from_str",
    "opt_value_from_str",
    "values_from_str",
    "value_from_fn",
    "opt_value_from_fn",
    "values_from_fn",
    "value_from_os_str",
    "opt_value_from_os_str",
    "values_from_os_str",
];
const GETOPTS_DECLARATIONS: &[&str] = &["optflag", "optflagmulti", "optflagopt", "optopt", "optmulti", "reqopt"];
const GETOPTS_GETTERS: &[&str] = &[
    "opt_present",
    "opts_present",
    "opts_present_any",
    "opt_str",
    "opts_str",
    "opts_str_first",
    "opt_strs",
    "opt_strs_pos",
    "opt_count",
    "opt_positions",
    "opt_default",
    "opt_get",
    "opt_get_default",
];

type Reader = fn(&Scope) -> Vec<ArgDraft>;

/// All flags as those of the top level, since hand-written code does not say which command each belongs to.
pub(super) fn root(scope: &Scope) -> Option<CommandDraft> {
    let mut command = CommandDraft { open_commands: true, lacks_help: true, ..CommandDraft::default() };
    let readers: [(&str, Reader); 3] = [("lexopt", lexopt), ("pico-args", pico_args), ("getopts", getopts)];
    for mut arg in readers.iter().filter(|(package, _)| scope.depends_on(package)).flat_map(|(_, read)| read(scope)) {
        arg.declared.global = true;
        command.add_arg(arg);
    }
    command.place = command.args.first()?.place.clone();
    Some(command)
}

/// One flag from its spellings as typed. An empty list, or one with other words, declares none that can be named.
fn spelt(scope: &Scope, spellings: &[String], site: Site) -> ArgDraft {
    let mut arg = ArgDraft { place: scope.code.place_of(site), unnamed: spellings.is_empty(), ..ArgDraft::default() };
    for spelling in spellings {
        match (spelling.strip_prefix("--"), spelling.chars().collect::<Vec<_>>().as_slice()) {
            (Some(long), _) if arg.long.is_none() => arg.long = Some(long.to_owned()),
            (None, ['-', short]) if arg.declared.short.is_none() => arg.declared.short = Some(*short),
            _ => arg.declared.aliases.push(spelling.clone()),
        }
    }
    arg.unnamed |= arg.is_positional();
    arg.id = arg.long.clone().or(arg.declared.short.map(String::from)).unwrap_or_default();
    arg
}

fn lexopt(scope: &Scope) -> Vec<ArgDraft> {
    let code = scope.code;
    let mut found = Vec::new();
    for function in scope.reach.functions() {
        let (body, typed) = (code.body(function), code.typed(function));
        for (expr, kind) in body.kinds() {
            let Kind::Arm(arm) = kind else { continue };
            let site = Site { function, expr };
            let (mut spellings, mut first, mut is_dynamic) = (Vec::new(), None, false);
            arm.pat.each(&mut |pat| {
                let Pat::Struct(path, fields) = pat else { return };
                let dashes =
                    match typed.foreign(*path).filter(|path| path.krate == "lexopt").map(|path| path.name.as_str()) {
                        Some("Long") => "--",
                        Some("Short") => "-",
                        _ => return,
                    };
                first = first.or(Some(*path));
                for (_, inner) in fields {
                    inner.each_expr(&mut |name| {
                        spellings.extend(
                            scope.eval.value(site.with(name)).texts().iter().map(|name| format!("{dashes}{name}")),
                        )
                    });
                    is_dynamic |= inner.binding().is_some();
                }
            });
            let Some(first) = first.filter(|_| is_dynamic || !spellings.is_empty()) else { continue };
            let mut arg = spelt(scope, &spellings, site.with(first));
            arg.starts.push(Node::Controls(site.with(arm.body)));
            if body
                .subtree(arm.body)
                .into_iter()
                .any(|id| matches!(body.callee(id), Some("value" | "values" | "optional_value")))
            {
                arg.take_value();
            }
            found.push(arg);
        }
    }
    found
}

fn pico_args(scope: &Scope) -> Vec<ArgDraft> {
    let code = scope.code;
    let read = |call: Site| {
        let (receiver, keys) = (code.argument(call, 0)?, code.argument(call, 1)?);
        let is_switch = code.body(call.function).callee(call.expr) == Some("contains");
        if is_switch && !code.typed(call.function).ty(receiver.expr).is("Arguments") {
            return None;
        }
        let keys_value = scope.eval.value(keys);
        let each = keys_value.alternatives().iter().map(|spellings| {
            let mut arg = spelt(scope, &spellings.texts(), keys);
            arg.starts.push(Node::Value(call));
            if !is_switch {
                arg.take_value();
            }
            arg
        });
        Some(each.collect::<Vec<_>>())
    };
    let mut calls: Vec<Site> = code.foreign_calls(PICO_CALLS).filter(|site| scope.reach.runs(site)).collect();
    calls.sort_unstable();
    calls.into_iter().filter_map(read).flatten().collect()
}

fn getopts(scope: &Scope) -> Vec<ArgDraft> {
    let code = scope.code;
    let texts = |call: Site, number: usize| {
        code.argument(call, number).map(|site| scope.eval.value(site).texts()).unwrap_or_default()
    };
    let asks: Vec<(Site, Vec<String>)> = code
        .foreign_calls(GETOPTS_GETTERS)
        .filter(|site| scope.reach.runs(site))
        .map(|site| (site, texts(site, 1)))
        .collect();
    let mut calls: Vec<Site> = code.foreign_calls(GETOPTS_DECLARATIONS).filter(|site| scope.reach.runs(site)).collect();
    calls.sort_unstable();
    let declare = |call: Site| {
        let (short, long) = (texts(call, 1), texts(call, 2));
        let spellings = short.iter().map(|name| format!("-{name}")).chain(long.iter().map(|name| format!("--{name}")));
        let spellings: Vec<String> = spellings.filter(|spelling| !spelling.ends_with('-')).collect();
        let mut arg = spelt(scope, &spellings, code.argument(call, 2).unwrap_or(call));
        arg.describe(&texts(call, 3).concat(), true);
        arg.declared.value = texts(call, 4).pop();
        let is_asked = |names: &Vec<String>| {
            names.is_empty() || names.iter().any(|name| short.contains(name) || long.contains(name))
        };
        arg.starts.extend(asks.iter().filter(|(_, names)| is_asked(names)).map(|(site, _)| Node::Value(*site)));
        arg
    };
    calls.into_iter().map(declare).collect()
}
