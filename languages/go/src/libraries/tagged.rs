//! kong and go-flags, which take a struct with tags.

use heck::ToKebabCase;
use upheld_facts::code::{ClassKind, Shape, Slot, name};
use upheld_facts::graph::{Call, Graph, Invocation, Kind, NodeId, ObjectId, Site};
use upheld_facts::interface::{OptionDraft, VariableDraft};
use upheld_facts::{Fate, HyphenValues, Way};

use super::tags::Tags;
use super::{About, Models};

const MOST_NESTED: usize = 10;
const HANDLERS: &[&str] = &["Run", "Execute"];
const HOOKS: &[&str] = &["BeforeReset", "BeforeResolve", "BeforeApply", "AfterApply", "AfterRun", "Validate"];

/// The structs among the values of `node`.
pub(super) fn structs(graph: &Graph, node: NodeId) -> Vec<ObjectId> {
    let is_struct = |it: &ObjectId| {
        graph
            .class(*it)
            .is_some_and(|(class, own)| own == *it && matches!(class.kind, ClassKind::Class | ClassKind::Data))
    };
    graph.values(node).iter().copied().filter(is_struct).collect()
}

/// Where the fields of a struct go.
#[derive(Clone)]
struct Within {
    command: ObjectId,
    is_kong: bool,
    prefix: String,
    env_prefix: String,
    is_positional: bool,
    depth: usize,
}

impl Models<'_> {
    pub(super) fn tagged_call(&mut self, graph: &mut Graph, invocation: Invocation, call: &Call) -> About {
        let made = match (invocation.name, invocation.receiver) {
            ("Parse" | "ParseArgs" | "Must" | "New" | "NewParser" | "NewNamedParser", None)
            | ("AddCommand", Some(_)) => Some(self.make(
                graph,
                invocation,
                if invocation.owner == "kong" { "kong.Context" } else { "goflags.Parser" },
            )),
            ("Parse" | "ParseArgs" | "AddGroup" | "Run" | "Bind" | "BindTo", _) => invocation.receiver,
            _ => return None,
        };
        made.filter(|_| invocation.owner == "kong.Context").into_iter().for_each(|it| graph.add(call.result(), it));
        Some(made)
    }

    /// Calls the methods that the libraries look for, on every struct below those that they are given.
    pub(super) fn start_tagged(&mut self, graph: &mut Graph) {
        for (.., call) in self.calls_of(graph, &["kong", "goflags"]) {
            let mut work: Vec<ObjectId> = call.positional().flat_map(|arg| structs(graph, arg)).collect();
            while let Some(own) = work.pop() {
                let Some((class, _)) = graph.class(own).filter(|_| self.started.insert(own)) else { continue };
                for method in
                    HANDLERS.iter().chain(HOOKS).filter(|it| graph.has_member(own, name(it))).collect::<Vec<_>>()
                {
                    let functions = graph.field(own, name(method));
                    match HOOKS.contains(method) {
                        true => graph.call_anytime(functions),
                        false => _ = graph.invoke(functions, &[], call.site),
                    }
                }
                for slot in class.slots.iter().filter(|slot| !slot.tag.is_empty() || slot.is_embedded) {
                    let field = graph.field(own, slot.name);
                    work.extend(graph.values(field).iter().filter(|it| matches!(graph.kind(**it), Kind::Instance(_))));
                }
            }
        }
    }

    pub(super) fn declare_tagged(&mut self, graph: &mut Graph) {
        for (invocation, command, call) in self.calls_of(graph, &["kong", "goflags"]) {
            let Some(command) = command.filter(|_| !matches!(invocation.name, "Run" | "Bind" | "BindTo")) else {
                continue;
            };
            if graph.is_any_of_type(command) {
                self.declared.unknown.extend((invocation.name == "AddGroup").then_some(call.site));
                continue;
            }
            let is_kong = invocation.owner.starts_with("kong");
            let draft = self.declared.command(graph, command);
            draft.parsed_at.extend(invocation.name.starts_with("Parse").then_some(call.site));
            draft.takes_arguments = !is_kong;
            let target = match invocation.name {
                "AddCommand" => {
                    (draft.names, draft.declared.about) =
                        (call.arg(0).and_then(|it| graph.strings(it)).unwrap_or_default(), graph.prose(call.arg(1)));
                    invocation
                        .receiver
                        .filter(|it| !graph.is_any_of_type(*it))
                        .into_iter()
                        .for_each(|parent| self.declared.adopt(graph, parent, command));
                    call.arg(3)
                }
                "AddGroup" => call.arg(2),
                _ => call.arg(0).filter(|_| invocation.receiver.is_none()),
            };
            let within = Within {
                command,
                is_kong,
                prefix: String::new(),
                env_prefix: String::new(),
                is_positional: false,
                depth: 0,
            };
            target
                .into_iter()
                .flat_map(|it| structs(graph, it))
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|own| self.add_fields(graph, own, &within));
            // A resolver gives any flag a variable.
            let mut options = graph.calls.iter().filter(|it| it.site.frame == call.site.frame && is_kong);
            if options.any(|it| it.method.is_some_and(|method| method == "DefaultEnvars")) {
                self.declared.variables.push(VariableDraft {
                    name: "*".into(),
                    way: Way::Read,
                    site: call.site,
                    sources: Vec::new(),
                });
            }
        }
        let is_own =
            |command: &ObjectId| matches!(graph.kind(*command), Kind::Library("kong.Context" | "goflags.Parser"));
        for (_, draft) in
            self.declared.commands.iter_mut().filter(|(command, draft)| is_own(command) && !draft.children.is_empty())
        {
            draft.options.iter_mut().for_each(|option| option.declared.global = !option.positional);
            draft.takes_arguments = false;
        }
    }

    fn add_fields(&mut self, graph: &mut Graph, own: ObjectId, within: &Within) {
        let Some((class, _)) = graph.class(own).filter(|_| within.depth < MOST_NESTED) else { return };
        for method in HANDLERS.iter().filter(|method| graph.has_member(own, name(method))).collect::<Vec<_>>() {
            let functions = graph.field(own, name(method));
            self.declared.command(graph, within.command).handlers.extend(graph.functions(functions));
        }
        for slot in class.slots.iter().filter(|slot| slot.is_embedded || slot.name.starts_with(char::is_uppercase)) {
            let (tags, site, field) = (
                Tags::of(&slot.tag),
                Site { frame: graph.site(own).frame, span: slot.span },
                graph.field(own, slot.name),
            );
            let mut inner = Within { depth: within.depth + 1, ..within.clone() };
            let is_command = tags.says(if within.is_kong { "cmd" } else { "command" });
            let is_flag = match within.is_kong {
                true => !slot.is_embedded && !tags.says("embed"),
                false => within.is_positional || tags.says("long") || tags.says("short"),
            };
            if tags.says("-") || tags.says("no-flag") {
                continue;
            } else if is_command {
                inner.command =
                    graph.object(Kind::Library(if within.is_kong { "kong.Context" } else { "goflags.Parser" }), site);
                self.declared.adopt(graph, within.command, inner.command);
                let draft = self.declared.command(graph, inner.command);
                let named = tags
                    .get("name")
                    .or(tags.get("command"))
                    .or(tags.get("cmd"))
                    .filter(|it| !it.is_empty() && !tags.says("cmd") || tags.says("name"));
                draft.names = vec![named.map_or_else(|| slot.name.to_kebab_case(), str::to_owned)];
                draft.declared.about = tags.get("help").or(tags.get("description")).unwrap_or_default().to_owned();
                draft.declared.aliases = tags
                    .all("aliases")
                    .chain(tags.all("alias"))
                    .flat_map(|it| it.split(','))
                    .map(|it| it.trim().to_owned())
                    .collect();
                (draft.declared.hidden, draft.is_default) = (tags.says("hidden"), tags.says("default"));
                (draft.takes_arguments, draft.open_flags) = (!within.is_kong, tags.says("passthrough"));
            } else if is_flag && (!tags.says("arg") || structs(graph, field).is_empty()) {
                let option = option(graph, slot, &tags, field, site, within);
                let negated = tags.get("negatable").map(|it| {
                    if it.is_empty() || it == "true" {
                        option.name().replacen("--", "--no-", 1)
                    } else {
                        format!("--{it}")
                    }
                });
                let further = tags.all("env").flat_map(|it| it.split(',')).skip(1);
                self.declared.variables.extend(further.map(|it| VariableDraft {
                    name: format!("{}{it}", within.env_prefix),
                    way: Way::Flag,
                    site,
                    sources: vec![field],
                }));
                self.declared.command(graph, within.command).other_flags.extend(negated);
                self.declared.add(graph, within.command, Some(vec![option]));
                continue;
            }
            inner.prefix +=
                &tags.get("namespace").map_or(tags.get("prefix").unwrap_or_default().to_owned(), |it| format!("{it}."));
            inner.env_prefix += &tags
                .get("env-namespace")
                .map_or(tags.get("envprefix").unwrap_or_default().to_owned(), |it| format!("{it}_"));
            inner.is_positional = tags.says("positional-args");
            let draft = self.declared.command(graph, inner.command);
            draft.open_flags |=
                graph.is_unknown(field) && (is_command || slot.is_embedded || tags.says("embed") || tags.says("group"));
            draft.open_commands |= tags.says("arg");
            structs(graph, field).into_iter().for_each(|part| self.add_fields(graph, part, &inner));
        }
    }
}

fn option(graph: &mut Graph, slot: &Slot, tags: &Tags, field: NodeId, site: Site, within: &Within) -> OptionDraft {
    let own =
        tags.get("name").or(tags.get("positional-arg-name")).map_or_else(|| slot.name.to_kebab_case(), str::to_owned);
    let long = if within.is_kong { Some(own.as_str()) } else { tags.get("long") }
        .map(|long| format!("--{}{long}", within.prefix));
    let aliases = tags.all("aliases").flat_map(|it| it.split(',')).map(|alias| format!("--{}", alias.trim()));
    let spellings = match within.is_positional || tags.says("arg") {
        true => vec![own.clone()],
        false => long.into_iter().chain(tags.get("short").map(|short| format!("-{short}"))).chain(aliases).collect(),
    };
    let mut option =
        OptionDraft::new(spellings, tags.get("help").or(tags.get("description")).unwrap_or_default().to_owned(), site);
    let is_switch = slot.type_name.ends_with("bool")
        || slot.type_name == "func()"
        || slot.type_name.ends_with("VersionFlag")
        || tags.get("type") == Some("counter");
    if !is_switch && !option.positional {
        option.takes_value(tags.get("placeholder").or(tags.get("value-name")).unwrap_or_default());
    }
    // kong fills in `${name}` at run time.
    let plain = |key: &str| tags.get(key).filter(|value| !value.contains("${") && !value.is_empty());
    option.declared.default = plain("default").filter(|_| slot.shape == Shape::Single).map(str::to_owned);
    option.declared.env =
        plain("env").and_then(|names| names.split(',').next()).map(|name| format!("{}{name}", within.env_prefix));
    option.declared.choices = plain("enum")
        .into_iter()
        .flat_map(|it| it.split(','))
        .chain(tags.all("choice"))
        .map(|it| it.trim().to_owned())
        .collect();
    option.declared.required =
        tags.says("required") || tags.says("arg") && !tags.says("optional") && !tags.says("default");
    option.declared.value_optional = !within.is_kong && tags.says("optional") && !is_switch;
    (option.declared.hidden, option.declared.repeatable) = (tags.says("hidden"), slot.shape != Shape::Single);
    option.hyphen_values = if tags.says("passthrough") { HyphenValues::Always } else { HyphenValues::Never };
    (option.is_list, option.is_object) = (slot.type_name == "[]string", true);
    option.identifier = slot.name.to_string();
    option.sources.push(field);
    let has_hook =
        graph.values(field).iter().any(|value| HOOKS.iter().any(|hook| graph.has_member(*value, name(hook))));
    if has_hook || slot.type_name.starts_with("func") || slot.type_name.starts_with("kong.") {
        option.effect = Some(Fate::Used("the library acts on it".to_owned()));
    }
    graph.add_unknown(field);
    option
}
