//! The values of calls: ours are entered, builders are recorded, and a few methods on text are understood.

use std::rc::Rc;

use super::{Argument, Chain, Evaluator, Frame, MAX_CALL_DEPTH, Step, Value};
use crate::code::Site;
use crate::index::{FnId, ForeignPath, Head};
use crate::infer::Res;
use crate::library;
use crate::syntax::ir::{ExprId, Kind, MacroCall, MethodCall};

/// The step that stands for a builder's passing through code that cannot be seen.
pub(crate) const UNSEEN_STEP: &str = "<unseen>";

/// The methods whose arguments are builders in their turn.
const NESTING_STEPS: &[&str] =
    &["arg", "args", "subcommand", "subcommands", "route", "nest", "merge", "service", "push", "extend", "chain"];

fn is_builder(path: &ForeignPath) -> bool {
    matches!(path.krate.as_str(), "clap" | "clap_builder" | "structopt" | "axum" | "actix_web")
        || matches!(path.parent.as_str(), "Duration" | "Router" | "Arg")
}

impl Evaluator<'_> {
    fn enter(&self, frame: &Rc<Frame>, targets: &[FnId], call: Site) -> Value {
        if frame.call_depth > MAX_CALL_DEPTH {
            return Value::Unknown;
        }
        // Overloads that call each other would otherwise be entered without end.
        let is_open = |function: FnId| frame.callers().any(|open| open.function == function && open.args.is_some());
        if targets.iter().any(|target| is_open(*target)) {
            return Value::Unknown;
        }
        let with_body = targets.iter().filter(|target| self.code.body(**target).root.is_some());
        Value::any(with_body.map(|&function| {
            let args: Vec<Argument> = self
                .code
                .body(call.function)
                .arguments(call.expr)
                .map(|id| Argument::Pending(frame.clone(), id))
                .collect();
            match args.is_empty() {
                true => self.returned(&self.general(function)),
                false => self.returned(&Rc::new(Frame {
                    function,
                    args: Some(args),
                    round: None,
                    call_depth: frame.call_depth + 1,
                })),
            }
        }))
    }

    pub(super) fn call(&self, frame: &Rc<Frame>, site: Site, args: &[ExprId]) -> Value {
        let typed = self.code.typed(site.function);
        match (typed.res(site.expr), args) {
            (Res::Ours(targets), _) => self.enter(frame, targets, site),
            (Res::Variant(..), _) => Value::List(self.all(frame, args).into()),
            (Res::Foreign(path), _) if is_builder(path) => {
                let of_start = |arg: &ExprId| {
                    if matches!(self.code.kind(site.with(*arg)), Kind::Closure(..)) {
                        Value::Unknown
                    } else {
                        self.aside(frame, *arg)
                    }
                };
                Value::Chain(Chain::start(*path, args.iter().map(of_start).collect(), site))
            }
            (Res::Foreign(path), [only])
                if library::wraps(path) || matches!(path.parent.as_str(), "OsStr" | "Cow" | "Lazy" | "LazyLock") =>
            {
                self.eval(frame, *only)
            }
            (Res::Foreign(path), []) if path.is("Vec", "new") => Value::List(Rc::new([])),
            (Res::Foreign(path), []) if path.is("String", "new") => Value::Text("".into(), site),
            (Res::Foreign(path), _) if path.name == "Err" => Value::Nothing,
            // Foreign code that is given a builder is taken to hand it back.
            (_, [first, ..]) if self.may_be_builder(site.with(*first)) => {
                let unseen = Rc::new(Step { name: UNSEEN_STEP.into(), args: Vec::new(), site });
                self.eval(frame, *first).map(|one| {
                    if let Value::Chain(chain) = one {
                        Value::Chain(chain.then(unseen.clone()))
                    } else {
                        Value::Unknown
                    }
                })
            }
            _ => Value::Unknown,
        }
    }

    fn may_be_builder(&self, site: Site) -> bool {
        let output = &self.code.function(site.function).output;
        output.any(&|ty| matches!(ty.foreign_name(), Some("Command" | "App" | "Router")))
    }

    /// A builder's type is only roughly known, so its methods may be taken for their namesakes in a trait of ours.
    fn is_builders_own(&self, frame: &Rc<Frame>, targets: &[FnId], call: &MethodCall) -> bool {
        self.code.typed(frame.function).ty(call.receiver).head == Head::Derived
            && !targets.iter().any(|target| self.code.extends_foreign_type(*target))
            && matches!(self.eval(frame, call.receiver).alternatives(), [Value::Chain(_), ..])
    }

    pub(super) fn method(&self, frame: &Rc<Frame>, site: Site, call: &MethodCall) -> Value {
        let targets = self.code.typed(site.function).targets(site.expr);
        if !targets.is_empty() && !self.is_builders_own(frame, targets, call) {
            return self.enter(frame, targets, site);
        }
        let receiver = self.eval(frame, call.receiver);
        let name = call.name.as_str();
        let args = || self.all(frame, &call.args);
        match (name, &call.args[..]) {
            ("map" | "filter_map" | "flat_map" | "and_then", [each])
                if matches!(self.code.kind(site.with(*each)), Kind::Closure(..)) =>
            {
                let results: Vec<Value> =
                    self.rounds(frame, *each, &receiver).iter().map(|round| self.eval(round, *each)).collect();
                if matches!(receiver, Value::List(_)) { Value::List(results.into()) } else { Value::any(results) }
            }
            ("unwrap_or" | "unwrap_or_else" | "or" | "or_else", _) => Value::any([receiver].into_iter().chain(args())),
            // A URL's path, below a base that is only known at run time.
            ("join", [path])
                if matches!(receiver, Value::Unknown)
                    && matches!(self.eval(frame, *path), Value::Text(text, _) if text.starts_with('/')) =>
            {
                Value::concat(&[receiver, self.eval(frame, *path)], site)
            }
            // Only the first letter is followed. A loop over all would spell words that no run does.
            ("chars", [])
                if self.code.body(site.function).called_on(site.expr).is_none_or(|(_, it)| it.name != "next") =>
            {
                Value::Unknown
            }
            ("then" | "then_some", _) => Value::any(args()),
            _ if library::keeps_type(name) || library::converts(name) || library::unwraps(name) => receiver,
            _ => {
                let of_step = |arg: &ExprId| match self.code.kind(site.with(*arg)) {
                    _ if NESTING_STEPS.contains(&name) => self.eval(frame, *arg),
                    Kind::Closure(..) => Value::Unknown,
                    _ => self.aside(frame, *arg),
                };
                let step = std::cell::LazyCell::new(|| {
                    Rc::new(Step { name: call.name, args: call.args.iter().map(of_step).collect(), site })
                });
                receiver.map(|one| match one {
                    Value::Chain(chain) => Value::Chain(chain.then(step.clone())),
                    Value::Text(text, origin) => text_method(text, *origin, name, &|| step.clone()),
                    // A variable may have been advanced before.
                    Value::List(items)
                        if name == "next" && matches!(self.code.kind(site.with(call.receiver)), Kind::Method(_)) =>
                    {
                        items.first().cloned().unwrap_or(Value::Nothing)
                    }
                    Value::List(items) if name == "push" => {
                        Value::List(items.iter().chain(&step.args).cloned().collect())
                    }
                    Value::List(items) if matches!(name, "extend" | "chain") => {
                        Value::List(items.iter().chain(step.arg(0).items()).cloned().collect())
                    }
                    _ => Value::Unknown,
                })
            }
        }
    }

    pub(super) fn macro_call(&self, frame: &Rc<Frame>, site: Site, call: &MacroCall) -> Value {
        let krate = self.code.function(site.function).krate;
        let package = self.code.package(krate);
        let text = |text: &str| Value::Text(text.into(), site);
        let first = call.args.first().and_then(|first| self.code.body(site.function).text(*first));
        match (call.name.as_str(), first) {
            ("format" | "format_args" | "concat" | "concatcp" | "formatcp" | "indoc" | "formatdoc", _) => {
                Value::concat(&self.all(frame, &call.args), site)
            }
            ("env", Some("CARGO_PKG_NAME")) | ("crate_name", _) => text(&package.name),
            ("env", Some("CARGO_PKG_DESCRIPTION")) | ("crate_description", _) => text(&package.description),
            ("env", Some("CARGO_PKG_AUTHORS")) | ("crate_authors", _) => text(&package.authors),
            ("env", Some("CARGO_BIN_NAME")) => text(&package.targets[self.code.crates[krate].target].name),
            ("env", Some("CARGO_CRATE_NAME")) => {
                text(&package.targets[self.code.crates[krate].target].name.replace('-', "_"))
            }
            ("arg" | "command" | "app_from_crate" | "value_parser", _) => {
                let head = ForeignPath { krate: "clap".into(), parent: "!".into(), name: call.name };
                let types = call
                    .args
                    .iter()
                    .filter_map(|arg| self.code.typed(site.function).ty(*arg).adt())
                    .map(|adt| Value::Variant(adt, 0));
                Value::Chain(Chain::start(
                    head,
                    if call.name == "value_parser" { types.collect() } else { self.all(frame, &call.args) },
                    site,
                ))
            }
            ("panic" | "unreachable" | "todo" | "unimplemented" | "bail", _) => Value::Nothing,
            _ => Value::Unknown,
        }
    }
}

fn text_method(text: &str, origin: Site, name: &str, step: &dyn Fn() -> Rc<Step>) -> Value {
    let changed = match name {
        "to_uppercase" | "to_ascii_uppercase" => text.to_uppercase(),
        "to_lowercase" | "to_ascii_lowercase" => text.to_lowercase(),
        "chars" => {
            return Value::List(text.chars().map(|letter| Value::Text(letter.to_string().into(), origin)).collect());
        }
        "trim" | "trim_end" | "trim_start" => text.trim().to_owned(),
        "push_str" | "push" => {
            return Value::concat(&[Value::Text(text.into(), origin), step().arg(0).clone()], origin);
        }
        "replace" => match (step().arg(0).text(), step().arg(1).text()) {
            (Some(from), Some(to)) => text.replace(from, to),
            _ => return Value::Unknown,
        },
        _ => return Value::Unknown,
    };
    Value::Text(changed.into(), origin)
}
