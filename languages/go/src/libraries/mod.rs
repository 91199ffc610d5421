//! The libraries that are understood. While the graph grows, their calls only make objects and are noted. What they
//! declare is worked out at the end, when all strings are known.

mod cobra;
mod flag;
mod kingpin;
mod settings;
mod tagged;
mod tags;
mod urfave;
mod viper;

use rustc_hash::{FxHashMap, FxHashSet};
use upheld_facts::code::{Function, Passing};
use upheld_facts::graph::{Call, Flow, Graph, Invocation, Kind, Libraries, Link, NodeId, ObjectId, Site};
use upheld_facts::interface::{Declarations, OptionDraft};

use crate::uncalled::Names;

pub(crate) const PARSERS: &[&str] = &["flag", "pflag", "cobra", "cli", "kingpin", "kong", "goflags"];
pub(crate) const OTHER_PARSERS: &[&str] = &[
    "github.com/docopt",
    "github.com/alexflint/go-arg",
    "github.com/peterbourgon/ff",
    "github.com/mitchellh/cli",
    "github.com/hashicorp/cli",
    "github.com/google/subcommands",
    "github.com/pborman/getopt",
    "github.com/jawher/mow.cli",
    "github.com/integrii/flaggy",
    "github.com/projectdiscovery/goflags",
    "github.com/akamensky/argparse",
    "github.com/namsral/flag",
    "github.com/golang/glog",
    "golang.org/x/tools/go/analysis/singlechecker",
    "golang.org/x/tools/go/analysis/multichecker",
];

pub(crate) fn declares(name: &str) -> bool {
    matches!(
        name,
        "Getenv" | "LookupEnv" | "Setenv" | "Command" | "NewFlagSet" | "Flags" | "PersistentFlags" | "Flag" | "Arg"
    ) || matches!(
        name,
        "BindPFlag" | "BindEnv" | "SetDefault" | "GetString" | "GetBool" | "GetInt" | "Lookup" | "AddCommand"
    ) || name.trim_end_matches('P').ends_with("Var")
        || name.ends_with("Flag")
}

pub(crate) struct Models<'m> {
    names: &'m Names,
    programs: &'m [&'m str],
    /// Every call that is understood, with the object that it is about.
    noted: Vec<(Invocation, Option<ObjectId>)>,
    /// The objects that calls make, and the flag sets of commands, by the command and whether they are persistent.
    made: FxHashMap<(usize, Option<ObjectId>), ObjectId>,
    sets: FxHashMap<(ObjectId, bool), ObjectId>,
    /// The commands and structs whose functions have been called.
    started: FxHashSet<ObjectId>,
    declared: Declarations,
    /// Each flag under each name that code can ask for it by, with whether it has a variable too.
    by_name: Vec<(String, NodeId, bool)>,
}

impl Libraries for Models<'_> {
    fn call(&mut self, graph: &mut Graph, invocation: Invocation) -> bool {
        let call = graph.calls[invocation.call].clone();
        let about = match invocation.owner.split('.').next().unwrap_or_default() {
            "os" => return environment(graph, invocation, &call),
            "flag" | "pflag" => self.flag_call(graph, invocation, &call),
            "cobra" => self.cobra_call(graph, invocation, &call),
            "cli" => self.urfave_call(graph, invocation, &call),
            "kingpin" => self.kingpin_call(graph, invocation, &call),
            "kong" | "goflags" => self.tagged_call(graph, invocation, &call),
            "viper" => self.viper_call(graph, invocation, &call),
            "json" | "yaml" | "jsonyaml" | "toml" | "env" | "envconfig" | "cleanenv" => {
                self.loader_call(graph, invocation, &call)
            }
            _ => None,
        };
        self.noted.extend(about.map(|about| (invocation, about)));
        about.is_some()
    }

    fn settle(&mut self, graph: &mut Graph) {
        let is_command = |kind: Kind| matches!(kind, Kind::Library("cobra.Command" | "cli.App" | "cli.Command"));
        for command in graph.objects_of(is_command) {
            if !graph.is_any_of_type(command) && self.started.insert(command) {
                let (cobra, site) = (graph.kind(command) == Kind::Library("cobra.Command"), graph.site(command));
                let first = graph.holding(command);
                for handler in if cobra { cobra::HANDLERS } else { urfave::HANDLERS } {
                    let functions = graph.field(command, upheld_facts::code::name(handler));
                    // A command that is looked up at run time may be this one.
                    let any = graph.any_of_type("cobra.Command");
                    let any = graph.field(any, upheld_facts::code::name(handler));
                    graph.copy(functions, any);
                    let words = graph.node();
                    graph.add_unknown(words);
                    let args = [first, words].map(|node| (Passing::Positional, node));
                    graph.invoke(functions, if cobra { &args } else { &[] }, site);
                }
            }
        }
        self.start_tagged(graph);
    }

    fn may_run(&self, _: &Graph, function: &Function, _: Site) -> bool {
        self.names.may_run(function)
    }
}

/// What a model says of a call: nothing if it does not know it, and else the object that the call is about, if any.
type About = Option<Option<ObjectId>>;

impl<'m> Models<'m> {
    pub fn new(names: &'m Names, programs: &'m [&'m str]) -> Self {
        let (noted, made, sets, started, declared, by_name) = Default::default();
        Self { names, programs, noted, made, sets, started, declared, by_name }
    }

    pub fn finish(mut self, graph: &mut Graph) -> Declarations {
        // A parameter holds the objects that are seen to reach it, and one that stands for any.
        let is_vague = |about: &Option<ObjectId>| about.is_some_and(|object| graph.is_any_of_type(object));
        let exact: FxHashSet<usize> =
            self.noted.iter().filter(|(_, about)| !is_vague(about)).map(|(it, _)| it.call).collect();
        let kept = self.noted.iter().filter(|(it, about)| !is_vague(about) || !exact.contains(&it.call));
        self.noted = kept.copied().collect();
        self.declared.environment = Some(graph.foreign("environment"));
        self.calls_of(graph, &["flag", "pflag", "cobra", "cli", "kingpin"])
            .iter()
            .for_each(|(.., call)| graph.use_arguments(call));
        self.declare_flags(graph);
        self.declare_cobra(graph);
        self.declare_urfave(graph);
        self.declare_kingpin(graph);
        self.declare_tagged(graph);
        self.connect_lookups(graph);
        self.declare_viper(graph);
        self.declare_settings(graph);
        self.excuse_handed_over(graph);
        self.declared
    }

    /// The calls that were noted for the libraries or types `owners`.
    fn calls_of(&self, graph: &Graph, owners: &[&str]) -> Vec<(Invocation, Option<ObjectId>, Call)> {
        let is_meant = |owner: &str| owners.iter().any(|it| owner == *it || owner.split('.').next() == Some(it));
        let own = self.noted.iter().filter(|(invocation, _)| is_meant(invocation.owner));
        own.map(|(invocation, about)| (*invocation, *about, graph.calls[invocation.call].clone())).collect()
    }

    /// The one object that a call makes for `receiver`, as its result.
    fn make(&mut self, graph: &mut Graph, invocation: Invocation, own: &'static str) -> ObjectId {
        let (site, result) = (graph.calls[invocation.call].site, graph.calls[invocation.call].result());
        let receiver = invocation.receiver.filter(|_| own != "pflag.Flag");
        let object =
            *self.made.entry((invocation.call, receiver)).or_insert_with(|| graph.object(Kind::Library(own), site));
        graph.add(result, object);
        object
    }

    /// Lets code find the value of `option` by `name`.
    fn list_by_name(&mut self, graph: &mut Graph, name: &str, option: &mut OptionDraft, has_variable: bool) {
        let known = self.by_name.iter().find(|own| own.0 == name && own.2 == has_variable).map(|own| own.1);
        let node = known.unwrap_or_else(|| graph.node());
        option.sources.push(node);
        self.by_name.extend(known.is_none().then(|| (name.to_owned(), node, has_variable)));
    }

    /// Copies the flags that `key` names to `to`. If it is not known, any that has no variable may be meant.
    fn look_up(&self, graph: &mut Graph, key: Option<NodeId>, to: NodeId) {
        let keys = key.map(|key| graph.texts(key)).unwrap_or_default();
        let is_open = keys.is_empty() || keys.iter().any(|key| !key.is_known());
        for (name, source, has_variable) in &self.by_name {
            match keys.iter().any(|key| key.value == *name) {
                true => graph.copy(*source, to),
                false if is_open && !has_variable => graph.link(*source, to, Link::Maybe),
                false => {}
            }
        }
    }

    fn connect_lookups(&mut self, graph: &mut Graph) {
        for (invocation, about, call) in self.calls_of(graph, &["flag", "pflag", "cobra", "cli"]) {
            match (invocation.name, about) {
                ("Lookup" | "Flag" | "Visit" | "VisitAll", Some(flag))
                    if graph.kind(flag) == Kind::Library("pflag.Flag") =>
                {
                    for field in ["Value", "Changed"] {
                        let to = graph.field(flag, upheld_facts::code::name(field));
                        self.look_up(graph, call.arg(0).filter(|_| !invocation.name.starts_with("Visit")), to);
                    }
                }
                (name, _)
                    if flag::is_getter(name) || invocation.owner.starts_with("cli.") && urfave::is_getter(name) =>
                {
                    self.look_up(graph, call.arg(0), call.result());
                }
                _ => {}
            }
        }
        // The receiver may be of an interface type, or come from code that is not read.
        let unknown = graph.calls.iter().filter(|call| call.is_external && call.args.len() == 1);
        let unknown: Vec<_> = unknown
            .filter(|call| call.method.is_some_and(|it| flag::is_getter(&it) || urfave::is_getter(&it)))
            .cloned()
            .collect();
        for call in
            unknown.iter().filter(|call| call.arg(0).and_then(|key| graph.text(key)).is_some()).collect::<Vec<_>>()
        {
            self.look_up(graph, call.arg(0), call.result());
        }
    }

    /// A library that gets a command or a flag set may ask it for any flag.
    fn excuse_handed_over(&mut self, graph: &Graph) {
        let flow = Flow::new(graph, &[]);
        let is_holder = |kind: Kind| matches!(kind, Kind::Library(own) if ["cobra", "pflag", "flag", "cli"].iter().any(|it| own.starts_with(it)));
        let Some(site) = graph.objects_of(is_holder).into_iter().find_map(|object| flow.given_at(object)) else {
            return;
        };
        let without_variable: FxHashSet<NodeId> = self.by_name.iter().filter(|it| !it.2).map(|it| it.1).collect();
        let Declarations { commands, unplaced, .. } = &mut self.declared;
        for option in commands.values_mut().flat_map(|command| &mut command.options).chain(unplaced) {
            if option.sources.iter().any(|source| without_variable.contains(source)) {
                let why = format!("code that is not read gets the flags at {}, and may ask for it", flow.at(site));
                option.effect.get_or_insert(upheld_facts::Fate::Unknown(why));
            }
        }
    }
}

fn environment(graph: &mut Graph, invocation: Invocation, call: &Call) -> bool {
    let environment = graph.foreign("environment");
    let environment = graph.holding(environment);
    match (invocation.name, call.arg(1)) {
        ("Getenv" | "LookupEnv", _) => graph.load_key(environment, call.arg(0), call.result(), call.site),
        ("Setenv", Some(value)) => {
            graph.store_key(environment, call.arg(0), value, call.site);
            graph.uses(value, call.site);
        }
        _ => return false,
    }
    call.results.iter().skip(1).for_each(|found| graph.link(call.result(), *found, Link::Derive));
    true
}

/// The variables and fields that the pointers in `node` point at.
fn places(graph: &Graph, node: NodeId) -> Vec<NodeId> {
    let place = |object: &ObjectId| if let Kind::Place(place) = graph.kind(*object) { Some(place) } else { None };
    graph.values(node).iter().filter_map(place).collect()
}

/// Says that the library writes the value of `option` where `pointer` points.
fn fill_through(graph: &mut Graph, pointer: NodeId, option: &mut OptionDraft) {
    let places = places(graph, pointer);
    if places.is_empty() || graph.is_unknown(pointer) && places.iter().all(|place| !graph.is_unknown(*place)) {
        option.effect = Some(upheld_facts::Fate::Unknown("it is not known which variable gets its value".to_owned()));
    }
    places.iter().for_each(|place| graph.add_unknown(*place));
    option.is_object = true;
    option.sources.extend(places);
}

/// The spelling of a flag whose library writes one dash before a letter, and two before a word.
fn dashed(name: &str) -> String {
    format!("{}{name}", if name.chars().count() == 1 { "-" } else { "--" })
}
