//! What the code asks of the parser by id, and of the raw arguments by spelling.

use rustc_hash::{FxHashMap, FxHashSet};
use upheld_facts::words::bare;

use super::draft::ArgDraft;
use crate::Scope;
use crate::code::Site;
use crate::eval::Value;
use crate::flow::short;
use crate::index::{FnId, Head};
use crate::library::{self, ARGUMENT_GETTERS};
use crate::syntax::ir::{Binary, FunctionKind, HOLE, Kind};

#[derive(Default)]
pub(super) struct Asks {
    /// The getter calls for each id.
    by_id: FxHashMap<String, Vec<Site>>,
    /// Ids that are written right at a getter of clap's.
    pub direct: Vec<(String, Site)>,
    patterns: Vec<(String, Site)>,
    /// A getter whose id cannot be worked out.
    pub dynamic: Option<Site>,
    /// Why any argument may be read unseen.
    pub escape: Option<String>,
}

impl Asks {
    pub fn find(scope: &Scope) -> Self {
        let code = scope.code;
        let mut asks = Self::default();
        let holds_matches = |site: Site| code.typed(site.function).ty(site.expr).any(&|ty| ty.is("ArgMatches"));
        for call in code.foreign_calls(ARGUMENT_GETTERS).filter(|site| scope.reach.runs(site)) {
            let (Some(receiver), Some(id)) = (code.argument(call, 0), code.argument(call, 1)) else { continue };
            let is_clap = holds_matches(receiver);
            let ids = scope.eval.value(id);
            for value in ids.alternatives() {
                match value {
                    Value::Text(text, _) if !text.contains(HOLE) => {
                        asks.by_id.entry(text.to_string()).or_default().push(call)
                    }
                    Value::Text(text, _) if text.chars().any(char::is_alphanumeric) => {
                        asks.patterns.push((text.replace(HOLE, "*"), call))
                    }
                    _ if is_clap || code.typed(call.function).ty(receiver.expr).has(Head::Unknown) => {
                        asks.dynamic = Some(call)
                    }
                    _ => {}
                }
            }
            let is_written_here = matches!(code.kind(id), Kind::Text(_) | Kind::Path(_));
            // A shared library may ask for another program's ids, and `from_arg_matches` for those of an unused type.
            let function = code.function(call.function);
            let may_be_absent = (function.krate != scope.entry && !std::ptr::eq(scope.reach, scope.everywhere))
                || function.of_trait.is_some_and(|name| name == "FromArgMatches")
                || code.body(call.function).callee(call.expr).is_some_and(|getter| getter.starts_with("try_"));
            asks.direct.extend(
                ids.text().filter(|_| is_clap && is_written_here && !may_be_absent).map(|text| (text.to_owned(), id)),
            );
        }
        asks.by_id.values_mut().for_each(|calls| calls.sort_unstable());
        let calls = scope
            .reach
            .functions()
            .filter(|function| code.function(*function).of_trait.is_none_or(|name| name != "Debug"))
            .flat_map(|function| {
                code.typed(function)
                    .foreign_calls
                    .iter()
                    .map(move |(name, expr)| (name, Site { function, expr: *expr }))
            });
        let is_exactly_matches = |site: Site| {
            let ty = code.typed(site.function).ty(site.expr);
            ty.is("ArgMatches")
                || (matches!(code.kind(site.with(code.body(site.function).peeled(site.expr))), Kind::Local(_))
                    && ty.head == Head::Derived
                    && holds_matches(site))
        };
        let mut leaks = calls.filter(|(name, call)| {
            code.body(call.function).arguments(call.expr).any(|arg| is_exactly_matches(call.with(arg)))
                && !is_harmless(name)
        });
        asks.escape = leaks.next().map(|(name, call)| {
            format!("the parsed arguments are handed to `{name}` at {}", short(&code.place_of(call)))
        });
        asks
    }

    pub fn sites(&self, arg: &ArgDraft) -> impl Iterator<Item = Site> {
        // structopt and clap 3 give a derived argument its field's name in kebab case.
        let renamed = Some(arg.id.replace('_', "-")).filter(|id| *id != arg.id && !arg.starts.is_empty());
        let exact =
            [Some(arg.id.clone()), renamed].into_iter().flatten().filter_map(|id| self.by_id.get(&id)).flatten();
        exact
            .chain(
                self.patterns
                    .iter()
                    .filter(|(pattern, _)| upheld_registry::variable_matches(pattern, &arg.id))
                    .map(|(_, site)| site),
            )
            .copied()
    }

    pub fn is_asked_at(&self, id: &str, call: Site) -> bool {
        self.by_id.get(id).is_some_and(|calls| calls.binary_search(&call).is_ok())
    }

    pub fn asks_for(&self, id: &str) -> Option<Site> {
        self.by_id.get(id)?.first().copied()
    }

    /// The ids that are asked for and are not declared, in order.
    pub fn strays(&self, is_declared: impl Fn(&str) -> bool) -> Vec<String> {
        let mut strays: Vec<String> = self.by_id.keys().filter(|asked| !is_declared(asked)).cloned().collect();
        strays.sort_unstable();
        strays
    }

    /// The one of `strays` that looks like a slip for `id`.
    pub fn near<'s>(&self, id: &str, strays: &'s [String]) -> Option<(&'s str, Site)> {
        let candidates: Vec<&str> = strays.iter().map(String::as_str).collect();
        let near = candidates
            .iter()
            .copied()
            .find(|asked| bare(asked) == bare(id))
            .or_else(|| upheld_registry::closest(id, candidates.iter().copied()))?;
        Some((near, self.asks_for(near)?))
    }
}

fn is_harmless(callee: &str) -> bool {
    ARGUMENT_GETTERS.contains(&callee)
        || library::is_common(callee)
        || callee.contains("subcommand")
        || callee.contains("from_arg_matches")
        || matches!(
            callee,
            "Some" | "Ok" | "new" | "from_clap" | "args_present" | "usage" | "error" | "exit" | "kind" | "print"
        )
}

fn reads_raw_arguments(scope: &Scope) -> bool {
    let is_raw =
        |site: Site| scope.reach.runs(&site) && matches!(scope.code.kind(site), Kind::Call(_, args) if args.is_empty());
    scope.code.foreign_calls(&["args", "args_os"]).any(is_raw)
}

/// The words that the program may put among its raw arguments before it parses them, as it would a default command.
pub(super) fn inserted_words<'a>(scope: &Scope<'a>) -> FxHashSet<&'a str> {
    if !reads_raw_arguments(scope) {
        return FxHashSet::default();
    }
    let calls = scope.code.foreign_calls(&["insert", "splice", "chain", "once"]).filter(|site| scope.reach.runs(site));
    let given = |call: Site| {
        let body = scope.code.body(call.function);
        body.arguments(call.expr).last().into_iter().flat_map(|last| body.subtree(last)).filter_map(|id| body.text(id))
    };
    calls.flat_map(given).collect()
}

/// The strings of live code that start with a dash and are compared with something, where it reads its raw arguments.
pub(super) fn raw_spellings(scope: &Scope) -> FxHashMap<String, Site> {
    let code = scope.code;
    if !reads_raw_arguments(scope) {
        return FxHashMap::default();
    }
    let mut found = FxHashMap::default();
    for function in scope.reach.functions() {
        let (body, typed) = (code.body(function), code.typed(function));
        let is_test = |id: u32| match &body[id].kind {
            Kind::Binary(Binary::Compare, ..) => true,
            Kind::Method(_) | Kind::Call(..) => {
                !typed.targets(id).is_empty()
                    || matches!(body.callee(id), Some("starts_with" | "strip_prefix" | "contains" | "eq" | "ne"))
            }
            _ => false,
        };
        for (expr, kind) in body.kinds() {
            let Kind::Text(text) = kind else { continue };
            // A helper that takes off the dashes is given the bare name.
            let strips_dashes =
                |helper: &FnId| code.body(*helper).kinds().any(|(id, _)| code.body(*helper).text(id) == Some("--"));
            if !text.starts_with('-')
                && body.parent(expr).is_some_and(|call| typed.targets(call).iter().any(strips_dashes))
            {
                found.entry(format!("--{text}")).or_insert(Site { function, expr });
            }
            if !text.starts_with('-') || text.contains(' ') {
                continue;
            }
            let in_pattern = body.parent(expr).is_some_and(|parent| match &body[parent].kind {
                Kind::Arm(arm) => arm.body != expr,
                Kind::Let(test) => test.init != Some(expr),
                _ => false,
            });
            if in_pattern
                || code.function(function).syntax.kind == FunctionKind::Const
                || body.ancestors(expr).take(5).any(is_test)
            {
                found.entry(text.trim_end_matches('=').to_owned()).or_insert(Site { function, expr });
            }
        }
    }
    found
}
