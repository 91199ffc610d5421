//! The libraries that are understood. While the graph grows, their calls only make objects and are noted. What they
//! declare is worked out at the end, when all strings are known.

mod cac;
mod commander;
mod flat;
mod usage;
mod yargs;
mod zod;

use rustc_hash::{FxHashMap, FxHashSet};
use upheld_facts::code::name;
use upheld_facts::graph::{Call, Graph, Invocation, Kind, Libraries, NodeId, ObjectId};
use upheld_facts::interface::Declarations;

pub(crate) const PARSERS: &[&str] = &["commander", "yargs", "cac", "meow", "minimist"];
pub(crate) const OTHER_PARSERS: &[&str] = &[
    "@oclif",
    "clipanion",
    "yargs-parser",
    "citty",
    "cleye",
    "sade",
    "arg",
    "args",
    "argparse",
    "command-line-args",
    "nopt",
    "optionator",
    "cmd-ts",
    "@stricli",
    "caporal",
    "@caporal",
    "gluegun",
    "@effect/cli",
    "optimist",
    "dashdash",
    "getopts",
    "gunshi",
    "type-flag",
    "docopt",
    "nest-commander",
    "pastel",
    "trpc-cli",
    "jackspeak",
    "nomnom",
    "@bomb.sh/args",
    "@cliffy",
    "@std/cli",
    "@drizzle-team/brocli",
];

const COLOUR_LIBRARIES: &[&str] =
    &["chalk", "supports-color", "picocolors", "colorette", "colors", "colors/safe", "ansis", "tinyrainbow"];

pub(crate) fn declares(own: &str) -> bool {
    matches!(
        own,
        "env"
            | "option"
            | "options"
            | "requiredOption"
            | "addOption"
            | "command"
            | "action"
            | "Option"
            | "Command"
            | "parseArgs"
    ) || own.ends_with("ParseArgs")
        || matches!(own, "minimist" | "meow" | "mri")
}

#[derive(Default)]
pub(crate) struct Models {
    /// commander before version 7 gives an action the command in place of the values.
    is_old_commander: bool,
    /// Every call that is understood, with the object that it is about.
    noted: Vec<(Invocation, ObjectId)>,
    made: FxHashMap<(usize, Option<ObjectId>), ObjectId>,
    /// The values of the flags of each parser or command.
    records: FxHashMap<ObjectId, ObjectId>,
    /// The values of the positional arguments of each command, as its action gets them.
    arguments: FxHashMap<(ObjectId, usize), NodeId>,
    /// What has been connected already: a call, with an object that it was given.
    connected: FxHashSet<(usize, ObjectId, ObjectId)>,
    yargs_commands: Vec<yargs::Command>,
    schemas: FxHashMap<ObjectId, zod::Schema>,
    /// The record for a key of another.
    nested: FxHashMap<(ObjectId, upheld_facts::code::Name), ObjectId>,
    declared: Declarations,
}

impl Libraries for Models {
    fn call(&mut self, graph: &mut Graph, invocation: Invocation) -> bool {
        let call = graph.calls[invocation.call].clone();
        let about = match (invocation.owner.split('.').next().unwrap_or_default(), invocation.name) {
            ("commander", _) => self.commander_call(graph, invocation, &call),
            ("cac", _) => self.cac_call(graph, invocation, &call),
            ("yargs", _) => self.yargs_call(graph, invocation, &call),
            ("zod", _) => self.zod_call(graph, invocation, &call),
            ("meow" | "minimist", "") | ("util", "parseArgs") => Some(self.flat_call(graph, invocation, &call)),
            ("Deno", "get") if invocation.owner == "Deno.env" => {
                let environment = graph.foreign("process.env");
                let environment = graph.holding(environment);
                graph.load_key(environment, call.arg(0), call.result(), call.site);
                return true;
            }
            _ => None,
        };
        self.noted.extend(about.map(|about| (invocation, about)));
        about.is_some()
    }

    fn settle(&mut self, graph: &mut Graph) {
        self.start_commander(graph);
        self.start_cac(graph);
        self.start_yargs(graph);
        self.start_zod(graph);
    }
}

impl Models {
    pub fn new(is_old_commander: bool) -> Self {
        Self { is_old_commander, ..Self::default() }
    }

    pub fn finish(mut self, graph: &mut Graph) -> Declarations {
        self.declared.environment = Some(graph.foreign("process.env"));
        self.declare_commander(graph);
        self.declare_cac(graph);
        self.declare_yargs(graph);
        self.declare_flat(graph);
        self.declare_zod(graph);
        self.calls_of(graph, &["commander", "cac", "yargs", "meow", "minimist", "util"])
            .iter()
            .for_each(|(.., call)| graph.use_arguments(call));
        self.excuse_colours(graph);
        let known = self.noted.iter().map(|(invocation, _)| invocation.call).collect();
        let declares = |call: &&Call| {
            call.arg(0).is_some_and(|it| {
                graph.text(it).is_some() || graph.entries_in(it).0.len() > 1 || !graph.of_type(it, |_| true).is_empty()
            })
        };
        let unknown = graph.unknown_calls(&["option", "options", "requiredOption", "addOption", "addCommand"], &known);
        self.declared.unknown.extend(unknown.filter(declares).map(|call| call.site));
        self.declared
    }

    /// Libraries for colours look for their flags on the command line themselves.
    fn excuse_colours(&mut self, graph: &Graph) {
        let mut imports = graph.units.iter().flat_map(|unit| &unit.code.imports);
        if imports.any(|path| COLOUR_LIBRARIES.contains(&path.as_str())) {
            let options = self.declared.commands.values_mut().flat_map(|command| &mut command.options);
            options
                .filter(|it| ["--color", "--colors"].contains(&it.name().replace("no-", "").as_str()))
                .for_each(|it| it.acts("a library for colours looks for it"));
            self.declared
                .commands
                .values_mut()
                .for_each(|it| it.other_flags.extend(["--color", "--no-color"].map(String::from)));
        }
    }

    /// The calls that were noted for `libraries`.
    fn calls_of(&self, graph: &Graph, libraries: &[&str]) -> Vec<(Invocation, ObjectId, Call)> {
        let own =
            self.noted.iter().filter(|(it, _)| libraries.contains(&it.owner.split('.').next().unwrap_or_default()));
        own.map(|(invocation, about)| (*invocation, *about, graph.calls[invocation.call].clone())).collect()
    }

    /// The one object that a call makes for its receiver, as its result.
    fn make(&mut self, graph: &mut Graph, invocation: Invocation, own: &'static str) -> ObjectId {
        let (site, result) = (graph.calls[invocation.call].site, graph.calls[invocation.call].result());
        let object = *self
            .made
            .entry((invocation.call, invocation.receiver))
            .or_insert_with(|| graph.object(Kind::Library(own), site));
        graph.add(result, object);
        object
    }

    fn record(&mut self, graph: &mut Graph, command: ObjectId) -> ObjectId {
        *self.records.entry(command).or_insert_with(|| graph.object(Kind::Record, graph.site(command)))
    }

    fn argument(&mut self, graph: &mut Graph, command: ObjectId, index: usize) -> NodeId {
        *self.arguments.entry((command, index)).or_insert_with(|| {
            let node = graph.node();
            graph.add_unknown(node);
            node
        })
    }
}

/// Gives back the receiver of a call in a chain. The library keeps the arguments, and may call them.
fn chain(graph: &mut Graph, call: &Call, receiver: ObjectId) {
    for (_, value) in &call.args {
        graph.uses(*value, call.site);
        graph.call_anytime(*value);
    }
    graph.add(call.result(), receiver);
}

/// The fields that a flag's value is put into by libraries that also offer its name in camel case.
fn fields(graph: &mut Graph, record: ObjectId, spellings: &[String]) -> Vec<NodeId> {
    let names = spellings.iter().map(|spelling| spelling.trim_start_matches('-').split('.').next().unwrap_or_default());
    names.flat_map(|own| [own.to_owned(), camel_case(own)]).map(|own| graph.field(record, name(&own))).collect()
}

/// `dry-run` as `dryRun`, with every other letter left as it is.
fn camel_case(own: &str) -> String {
    let capital =
        |word: &str| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>();
    own.split('-').enumerate().map(|(at, word)| if at == 0 { word.to_owned() } else { capital(word) }).collect()
}

fn dashed(own: &str) -> String {
    format!("{}{own}", if own.chars().count() == 1 { "-" } else { "--" })
}
