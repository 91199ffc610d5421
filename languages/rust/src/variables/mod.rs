//! Environment variables that are read, and those that are given to child processes.

mod comments;
mod fallback;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashMap;
use upheld_facts::words::is_shouted;
use upheld_facts::{Access, Cli, Fate, Variables, Way};

use super::Scope;
use super::code::Site;
use super::eval::{Evaluator, Value};
use super::flow::{self, Node};
use super::syntax::ir::{FunctionKind, HOLE, Kind};
use comments::Comments;

/// So many of the places that name a variable's constant are looked at.
const MAX_MENTIONS: usize = 8;

struct Finder<'a> {
    scope: &'a Scope<'a>,
    eval: Evaluator<'a>,
    found: Variables,
    comments: Comments<'a>,
    /// What becomes of the result of each read. One read in a helper may be of many variables.
    fates: FxHashMap<Site, Fate>,
}

pub(super) fn extract<'a>(scope: &'a Scope<'a>) -> Variables {
    let code = scope.code;
    let mut finder = Finder {
        scope,
        eval: Evaluator::new(code, scope.reach).without_guesses(),
        found: Variables::default(),
        comments: Comments::new(code),
        fates: FxHashMap::default(),
    };
    let is_of_interest = |name: &str| ["env", "var", "Env", "prefix"].iter().any(|part| name.contains(part));
    for (call, name) in code.foreign_calls_where(is_of_interest) {
        // Other programs and build scripts of the workspace share its docs.
        let is_own = scope.reach.runs(&call);
        let krate = code.function(call.function).krate;
        if is_own
            || scope.outside.contains(&krate)
            || (scope.reach.crates.contains(&krate) && scope.everywhere.runs(&call))
        {
            finder.call(&name, call, is_own);
        }
    }
    finder.found
}

/// The variables that the parser reads for its flags.
pub(super) fn of_flags(cli: &Cli) -> impl Iterator<Item = Access> {
    cli.commands.iter().flat_map(|command| &command.options).filter_map(|option| {
        Some(Access::new(option.declared.env.clone()?, Way::Flag, option.place.clone(), option.fate.clone()))
    })
}

impl Finder<'_> {
    fn call(&mut self, name: &str, call: Site, is_own: bool) {
        let code = self.scope.code;
        let path = code.typed(call.function).foreign(call.expr).copied().unwrap_or_default();
        let is_environment = path.parent == "env" || path.krate.starts_with("dotenv");
        let count = code.body(call.function).arguments(call.expr).count();
        let or_elsewhere = |way: Way| if is_own { way } else { Way::Elsewhere };
        match (name, code.kind(call)) {
            ("env" | "option_env", Kind::Macro(compiled)) => {
                self.names(compiled.args.first().map(|arg| call.with(*arg)), Way::Elsewhere, call, "")
            }
            ("var" | "var_os", _) if is_environment => {
                self.names(code.argument(call, 0), or_elsewhere(Way::Read), call, "")
            }
            ("set_var", _) if is_environment => {
                self.names(code.argument(call, 0), or_elsewhere(Way::Exported), call, "")
            }
            ("vars" | "vars_os", _) if is_environment => self.scanned(call, or_elsewhere(Way::Read)),
            ("env", Kind::Method(_)) if count == 3 => {
                self.names(code.argument(call, 1), or_elsewhere(Way::Exported), call, "")
            }
            ("envs", Kind::Method(_)) => self.pairs(call, or_elsewhere(Way::Exported)),
            ("with_prefix", _) if path.parent == "Environment" => {
                self.names(code.argument(call, 0), or_elsewhere(Way::Read), call, "_*")
            }
            ("prefixed", _) if path.parent == "Env" || path.krate == "envy" => {
                self.names(code.argument(call, 0), or_elsewhere(Way::Read), call, "*")
            }
            ("env_remove" | "remove_var" | "env", _) => {}
            // `Layer::Env(Some("APP_".into()))`
            _ if name.to_lowercase().contains("env")
                && let Some(prefix) = self.prefix_given_to(call) =>
            {
                self.names(Some(prefix), or_elsewhere(Way::Read), call, "*")
            }
            // `EnvFilter::from_env("APP_LOG")` and its like.
            _ if name.contains("env") || path.parent == "Env" => {
                let given = code.body(call.function).arguments(call.expr).map(|arg| call.with(arg));
                let named = given.filter(|arg| {
                    matches!(code.kind(*arg), Kind::Text(_) | Kind::Path(_))
                        && self.eval.value(*arg).text().is_some_and(is_shouted)
                });
                named
                    .take(1)
                    .collect::<Vec<_>>()
                    .into_iter()
                    .for_each(|arg| self.names(Some(arg), or_elsewhere(Way::Read), call, ""));
            }
            _ => {}
        }
    }

    fn prefix_given_to(&self, call: Site) -> Option<Site> {
        let body = self.scope.code.body(call.function);
        let parts = body.arguments(call.expr).skip(usize::from(matches!(body[call.expr].kind, Kind::Method(_))));
        let is_prefix = |text: &str| is_shouted(text) && text.ends_with('_');
        let parts = parts.flat_map(|argument| body.subtree(argument)).map(|part| call.with(part));
        let mut constants = parts.filter(|part| matches!(body[part.expr].kind, Kind::Text(_) | Kind::Path(_)));
        let is_built = body
            .subtree(call.expr)
            .into_iter()
            .any(|part| matches!(body[part].kind, Kind::Template(_) | Kind::Binary(..)));
        constants.find(|part| !is_built && self.eval.value(*part).text().is_some_and(is_prefix))
    }

    fn names(&mut self, argument: Option<Site>, way: Way, call: Site, suffix: &str) {
        let value = argument.map_or(Value::Unknown, |argument| self.eval.value(argument));
        value.alternatives().iter().for_each(|name| self.add(name, way, call, suffix));
    }

    fn add(&mut self, name: &Value, way: Way, call: Site, suffix: &str) {
        let code = self.scope.code;
        let (text, origin) = match name {
            Value::Text(text, _) if text.starts_with('-') => return,
            Value::Text(text, origin) if text.chars().any(char::is_alphanumeric) && !text.contains([' ', '=']) => {
                (text, origin)
            }
            _ if way == Way::Read => return self.found.dynamic = Some(code.place_of(call)),
            _ => return,
        };
        let mut name = format!("{}{suffix}", text.replace(HOLE, "*"));
        if !suffix.is_empty() {
            name = name.to_uppercase().replace("__*", "_*");
        }
        let is_followed =
            way == Way::Read && matches!(code.body(call.function).callee(call.expr), Some("var" | "var_os"));
        let holder = code.function(origin.function).syntax;
        let is_constant = holder.kind == FunctionKind::Const;
        // A helper that is given the name says nothing about this variable, so the place is where the name is.
        let is_named_at_call = || {
            let parts = code.body(call.function).subtree(call.expr);
            parts.into_iter().any(|part| code.typed(call.function).targets(part).contains(&origin.function))
        };
        let is_at_origin = holder.kind == FunctionKind::Fn || (is_constant && !is_named_at_call());
        let place = code.place_of(if is_at_origin { *origin } else { call });
        let fate = match is_followed {
            true => self
                .fates
                .entry(call)
                .or_insert_with(|| flow::fate_with_checks(code, self.scope.reach, Node::Value(call)))
                .clone(),
            false => Fate::Used(format!(
                "{} at {}",
                if way == Way::Exported { "exported" } else { "read" },
                flow::short(&place)
            )),
        };
        let mut access = Access::new(name.replace("**", "*"), way, place, fate);
        if way == Way::Read {
            let uses =
                code.references(origin.function).iter().filter(|site| is_constant && self.scope.reach.runs(site));
            let reads: Vec<Site> =
                uses.copied().take(MAX_MENTIONS).filter(|site| fallback::is_given_to_read(code, *site)).collect();
            let named_at = if reads.is_empty() { std::slice::from_ref(origin) } else { &reads };
            access.is_fallback =
                fallback::is_fallback(code, call) || named_at.iter().all(|site| fallback::is_fallback(code, *site));
            access.set_by_tests =
                code.tests.sets(code, &access.name) || (is_constant && code.tests.sets(code, &holder.name));
            let in_same_function = Some(call).filter(|call| call.function == origin.function);
            access.comment = self.comments.at([*origin].into_iter().chain(reads).chain(in_same_function));
        }
        self.found.accesses.push(access);
    }

    /// `envs([("NAME", value), …])`
    fn pairs(&mut self, call: Site, way: Way) {
        let given = self.scope.code.argument(call, 1).map_or(Value::Unknown, |argument| self.eval.value(argument));
        for pair in given.items() {
            if let Value::List(pair) = pair
                && let [names, _] = &pair[..]
            {
                names.alternatives().iter().for_each(|name| self.add(name, way, call, ""));
            }
        }
    }

    /// A loop over the whole environment reads what starts with the prefixes that its function tests for.
    fn scanned(&mut self, call: Site, way: Way) {
        let code = self.scope.code;
        let tests = code
            .typed(call.function)
            .foreign_calls
            .iter()
            .filter(|(name, _)| *name == "starts_with" || *name == "strip_prefix");
        let prefixes: Vec<Site> = tests.filter_map(|(_, test)| code.argument(call.with(*test), 1)).collect();
        if prefixes.is_empty() && way == Way::Read {
            self.found.dynamic = Some(code.place_of(call));
        }
        prefixes.into_iter().for_each(|prefix| self.names(Some(prefix), way, call, "*"));
    }
}
