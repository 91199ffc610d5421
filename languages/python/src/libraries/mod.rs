//! The libraries that are understood. While the graph grows, their calls only make objects and are noted. What they
//! declare is worked out at the end, when all strings are known.

mod argparse;
mod arguments;
mod click;
mod click_options;
mod settings;
mod typer;

use rustc_hash::{FxHashMap, FxHashSet};
use upheld_facts::code::{Passing, name};
use upheld_facts::graph::{Call, Graph, Invocation, Kind, Libraries, NodeId, ObjectId};
use upheld_facts::interface::Declarations;

pub(crate) const PARSERS: &[&str] = &["argparse", "optparse", "click", "typer"];
pub(crate) const OTHER_PARSERS: &[&str] = &[
    "docopt",
    "fire",
    "absl.flags",
    "getopt",
    "cleo",
    "cyclopts",
    "configargparse",
    "jsonargparse",
    "tyro",
    "argh",
    "plac",
    "cliff",
    "cement",
    "tap",
    "simple_parsing",
    "defopt",
    "clize",
    "cappa",
    "hydra",
    "cloup",
    "knack",
    "clint.arguments",
    "plumbum.cli",
];

pub(crate) fn declares(own: &str) -> bool {
    matches!(
        own,
        "environ"
            | "getenv"
            | "add_argument"
            | "add_option"
            | "add_parser"
            | "add_subparsers"
            | "set_defaults"
            | "ArgumentParser"
    ) || matches!(
        own,
        "option" | "argument" | "command" | "group" | "Option" | "Argument" | "add_command" | "add_typer" | "wraps"
    )
}

#[derive(Default)]
pub(crate) struct Models {
    noted: Vec<Invocation>,
    /// The object that a call makes for its receiver, and the call that made each object.
    made: FxHashMap<(usize, Option<ObjectId>), ObjectId>,
    origins: FxHashMap<ObjectId, Invocation>,
    /// The values of the flags of each parser or command.
    records: FxHashMap<ObjectId, ObjectId>,
    /// Each wrapper with the function that it wraps.
    wrapped: Vec<(NodeId, NodeId)>,
    /// What has been connected already: a call or a command, with a record or a function.
    connected: FxHashSet<(usize, ObjectId)>,
    declared: Declarations,
}

impl Libraries for Models {
    fn call(&mut self, graph: &mut Graph, invocation: Invocation) -> bool {
        let call = graph.calls[invocation.call].clone();
        let is_known = match invocation.owner.split('.').next().unwrap_or_default() {
            "os" => return environment(graph, invocation, &call),
            "functools" => return self.wrapper_call(graph, invocation, &call).is_some(),
            "argparse" | "optparse" => self.argparse_call(graph, invocation, &call),
            "argcomplete" | "shtab" => {
                graph.answer(invocation.call, None);
                (!invocation.name.starts_with("add")).then_some(())
            }
            "click" => self.click_call(graph, invocation, &call),
            "typer" => self.typer_call(graph, invocation, &call),
            _ => self.settings_call(graph, invocation, &call),
        };
        self.noted.extend(is_known.map(|()| invocation));
        is_known.is_some()
    }

    fn settle(&mut self, graph: &mut Graph) {
        self.set_defaults(graph);
        self.start_click(graph);
        self.start_typer(graph);
    }
}

impl Models {
    pub fn finish(mut self, graph: &mut Graph) -> Declarations {
        self.declared.environment = Some(graph.foreign("os.environ"));
        self.declare_argparse(graph);
        self.declare_click(graph);
        self.declare_typer(graph);
        self.declare_settings(graph);
        let parsing = self.calls_of(graph, &["argparse", "optparse", "click", "typer"]);
        parsing.iter().filter(|(it, _)| it.owner != "click.Context").for_each(|(_, call)| graph.use_arguments(call));
        let known = self.noted.iter().map(|invocation| invocation.call).collect();
        let is_flag =
            |call: &Call| call.arg(0).and_then(|first| graph.text(first)).is_some_and(|first| first.starts_with('-'));
        // A browser's options have an `add_argument` too, which takes nothing else.
        let declares =
            |call: &Call| call.method.is_some_and(|it| it == "add_parser") || is_flag(call) && call.args.len() > 1;
        let unknown = graph.unknown_calls(&["add_argument", "add_option", "add_parser"], &known);
        self.declared.unknown.extend(unknown.filter(|call| declares(call)).map(|call| call.site));
        self.declared
    }

    /// The calls that were noted for `libraries`.
    fn calls_of(&self, graph: &Graph, libraries: &[&str]) -> Vec<(Invocation, Call)> {
        let own = self.noted.iter().filter(|it| libraries.contains(&it.owner.split('.').next().unwrap_or_default()));
        own.map(|invocation| (*invocation, graph.calls[invocation.call].clone())).collect()
    }

    /// The one object that a call makes for its receiver, as its result.
    fn make(&mut self, graph: &mut Graph, invocation: Invocation, own: &'static str) -> ObjectId {
        let (site, result) = (graph.calls[invocation.call].site, graph.calls[invocation.call].result());
        let object = *self
            .made
            .entry((invocation.call, invocation.receiver))
            .or_insert_with(|| graph.object(Kind::Library(own), site));
        self.origins.insert(object, invocation);
        graph.add(result, object);
        object
    }

    /// The call that made `object`.
    fn origin(&self, graph: &Graph, object: ObjectId) -> Option<(Invocation, Call)> {
        self.origins.get(&object).map(|invocation| (*invocation, graph.calls[invocation.call].clone()))
    }

    fn record(&mut self, graph: &mut Graph, command: ObjectId) -> ObjectId {
        *self.records.entry(command).or_insert_with(|| graph.object(Kind::Record, graph.site(command)))
    }

    fn wrapper_call(&mut self, graph: &mut Graph, invocation: Invocation, call: &Call) -> Option<()> {
        let wrapped = match (invocation.name, invocation.receiver) {
            ("wraps", None) => return Some(_ = self.make(graph, invocation, "functools.wraps")),
            ("update_wrapper", None) => call.arg(1)?,
            ("", Some(decorator)) => self.origin(graph, decorator)?.1.arg(0)?,
            _ => return None,
        };
        self.wrapped.push((call.arg(0)?, wrapped));
        graph.copy(call.arg(0)?, call.result());
        Some(())
    }

    /// The functions in `node`, and after them those that they wrap.
    fn unwrapped(&self, graph: &Graph, node: NodeId) -> Vec<ObjectId> {
        let (mut all, mut next) = (graph.functions(node), 0);
        while let Some(&own) = all.get(next) {
            let inner = self.wrapped.iter().filter(|(wrapper, _)| graph.values(*wrapper).contains(&own));
            let inner: Vec<ObjectId> =
                inner.flat_map(|(_, wrapped)| graph.functions(*wrapped)).filter(|it| !all.contains(it)).collect();
            all.extend(inner);
            next += 1;
        }
        all
    }
}

fn environment(graph: &mut Graph, invocation: Invocation, call: &Call) -> bool {
    let environment = graph.foreign("os.environ");
    let (environment, default) = (graph.holding(environment), call.arg(1).or(call.named("default")));
    match (invocation.owner, invocation.name, default) {
        ("os", "getenv", _) => {
            graph.load_key(environment, call.arg(0).or(call.named("key")), call.result(), call.site);
            default.into_iter().for_each(|default| graph.fall_back(call.result(), default));
        }
        ("os", "putenv", Some(value)) => graph.store_key(environment, call.arg(0), value, call.site),
        _ => return false,
    }
    true
}

/// The argument `keyword`, which may also come in a table.
fn keyword(graph: &Graph, call: &Call, keyword: &str) -> Option<NodeId> {
    let mut tables = call.args.iter().filter(|(passing, _)| *passing == Passing::NamedRest);
    call.named(keyword).or_else(|| tables.find_map(|(_, table)| graph.entry(Some(*table), keyword)))
}

fn keyword_text(graph: &Graph, call: &Call, own: &str) -> Option<String> {
    graph.text(keyword(graph, call, own)?)
}

/// Whether the call may have named arguments that cannot be seen.
fn has_unknown_keywords(graph: &Graph, call: &Call) -> bool {
    let mut tables = call.args.iter().filter(|(passing, _)| *passing == Passing::NamedRest);
    tables.any(|(_, table)| graph.entries_in(*table).1 || graph.values(*table).len() > 1)
}

/// Whether `node` may be the library's constant or class at `path`.
fn is_foreign(graph: &Graph, node: Option<NodeId>, path: &str) -> bool {
    node.is_some_and(|node| graph.values(node).iter().any(|object| graph.kind(*object) == Kind::Foreign(name(path))))
}

/// The spellings of each flag that a call declares. In a loop, one call may declare several.
fn spellings(graph: &Graph, call: &Call) -> Option<Vec<Vec<String>>> {
    let mut each: Vec<Vec<String>> = Vec::new();
    for &(passing, node) in
        call.args.iter().filter(|(passing, _)| matches!(passing, Passing::Positional | Passing::Rest))
    {
        let texts = graph.strings(node)?;
        match passing {
            Passing::Rest if texts.len() > 4 || graph.values(node).len() > 1 => return None,
            Passing::Rest => each.extend(texts.into_iter().map(|text| vec![text])),
            _ => each.push(texts),
        }
    }
    match &each[..] {
        [only] if !only.is_empty() => Some(only.iter().map(|text| vec![text.clone()]).collect()),
        _ => (!each.is_empty() && each.iter().all(|texts| texts.len() == 1)).then(|| vec![each.concat()]),
    }
    .filter(|all| all.iter().flatten().all(|spelling| !spelling.is_empty() && spelling != "--"))
}
