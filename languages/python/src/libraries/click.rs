//! The commands and the context of click.

use upheld_facts::code::{Passing, name};
use upheld_facts::graph::{Call, Graph, Invocation, NodeId, ObjectId};
use upheld_facts::interface::{CommandDraft, VariableDraft};
use upheld_facts::{Fate, Way};

use super::{Models, click_options, keyword, keyword_text};

const COMMAND: &str = "click.Command";

/// The one context, which has the values of all commands.
pub(super) fn context(graph: &mut Graph) -> ObjectId {
    let context = graph.any_of_type("click.Context");
    let [parent, ..] = ["parent", "obj", "params"].map(|field| graph.define(context, name(field)));
    graph.add(parent, context);
    context
}

impl Models {
    pub(super) fn click_call(&mut self, graph: &mut Graph, invocation: Invocation, call: &Call) -> Option<()> {
        let context = context(graph);
        let (object, params) = (graph.field(context, name("obj")), graph.field(context, name("params")));
        match (invocation.owner, invocation.name) {
            ("click.option", "") => graph.copy(call.arg(0)?, call.result()),
            ("click", own) if own == "argument" || own.ends_with("option") => {
                self.make(graph, invocation, "click.option");
                call.args.iter().for_each(|(_, value)| graph.call_anytime(*value));
            }
            ("click" | COMMAND, "command" | "group") if !call.is_decorator => {
                _ = self.make(graph, invocation, "click.decorator")
            }
            ("click" | COMMAND, "command" | "group") | ("click.decorator", "") | ("click", "Group") => {
                let command = self.make(graph, invocation, COMMAND);
                let (record, callback) = (self.record(graph, command), graph.define(command, name("callback")));
                graph.add(params, record);
                call.arg(0)
                    .filter(|_| invocation.name != "Group")
                    .into_iter()
                    .for_each(|function| graph.copy(function, callback));
            }
            ("click", "make_pass_decorator") => _ = self.make(graph, invocation, "click.pass"),
            ("click", "pass_context" | "pass_obj") | ("click.pass", "") => {
                let first = if invocation.name == "pass_context" { graph.holding(context) } else { object };
                if let Some(class) = invocation.receiver.and_then(|decorator| self.origin(graph, decorator)?.1.arg(0)) {
                    let made = graph.invoke(class, &[], call.site);
                    graph.copy(made, object);
                }
                // It is the command that calls the function.
                graph.prepare(call.arg(0)?, first, call.site);
                graph.copy(call.arg(0)?, call.result());
            }
            ("click", "get_current_context") | ("click.Context", "find_root") => graph.add(call.result(), context),
            ("click.Context", "ensure_object" | "find_object") => {
                let made = graph.invoke(call.arg(0)?, &[], call.site);
                graph.copy(made, object);
                graph.copy(object, call.result());
            }
            ("click.Context", "get_parameter_source") => graph.load_key(params, call.arg(0), call.result(), call.site),
            ("click.Context", "invoke" | "forward") => {
                let (callback, mut args) =
                    (graph.property(call.arg(0)?, "callback", call.site), call.args[1..].to_vec());
                args.extend((invocation.name == "forward").then_some((Passing::NamedRest, params)));
                [callback, call.arg(0)?].into_iter().for_each(|callee| _ = graph.invoke(callee, &args, call.site));
                graph.add_unknown(call.result());
            }
            (COMMAND, "" | "main" | "add_command") => {
                keyword(graph, call, "obj").into_iter().for_each(|it| graph.copy(it, object))
            }
            // A command is left as it is.
            ("click.Context", "exit" | "fail" | "abort" | "get_help") | (COMMAND, "get_help") => {
                graph.answer(invocation.call, None)
            }
            _ => return None,
        }
        Some(())
    }

    fn click_commands(&self, graph: &Graph) -> Vec<ObjectId> {
        graph.objects_of(|kind| kind == upheld_facts::graph::Kind::Library(COMMAND))
    }

    /// Calls the function of each command with the values of its flags.
    pub(super) fn start_click(&mut self, graph: &mut Graph) {
        let passes = self
            .calls_of(graph, &["click"])
            .into_iter()
            .filter(|(it, _)| it.name.starts_with("pass_") || it.owner == "click.pass");
        let passed = passes.filter_map(|(_, call)| call.arg(0)).flat_map(|function| graph.functions(function));
        let firsts: rustc_hash::FxHashSet<_> =
            passed.filter_map(|it| Some(graph.function(it)?.0.params.first()?.slot.name)).collect();
        for command in self.click_commands(graph) {
            let (record, callback) = (self.record(graph, command), graph.field(command, name("callback")));
            for function in graph
                .functions(callback)
                .into_iter()
                .filter(|it| self.connected.insert((command as usize, *it)))
                .collect::<Vec<_>>()
            {
                let own =
                    self.unwrapped(graph, callback).into_iter().filter_map(|it| graph.function(it)?.0.params.first());
                own.filter(|first| firsts.contains(&first.slot.name))
                    .collect::<Vec<_>>()
                    .into_iter()
                    .for_each(|it| _ = graph.define(record, it.slot.name));
                let (function, values) = (graph.holding(function), graph.holding(record));
                graph.invoke(function, &[(Passing::NamedRest, values)], graph.site(command));
            }
        }
    }

    pub(super) fn declare_click(&mut self, graph: &mut Graph) {
        let calls = self.calls_of(graph, &["click"]);
        let applied = calls.iter().filter(|(it, _)| it.owner == "click.option");
        let mut applied: Vec<(Invocation, Call, NodeId, bool)> = applied
            .filter_map(|(it, call)| self.origin(graph, it.receiver?).zip(call.arg(0)))
            .map(|((it, call), target)| (it, call, target, false))
            .collect();
        applied.sort_by_key(|(_, call, ..)| graph.callers(call.site).last().map(|site| site.span));
        for command in self.click_commands(graph) {
            let (record, callback) = (self.record(graph, command), graph.field(command, name("callback")));
            let functions = self.unwrapped(graph, callback);
            self.describe_click_command(graph, command, &functions, graph.is_unknown(callback));
            let signatures: Vec<_> =
                functions.iter().filter_map(|function| graph.function(*function)).map(|it| it.0).collect();
            let takes = |dest: &str| {
                signatures
                    .iter()
                    .flat_map(|it| &it.params)
                    .any(|it| it.passing == Passing::NamedRest || it.slot.name == dest)
            };
            for (invocation, call, target, is_placed) in &mut applied {
                if graph.values(*target).iter().any(|own| *own == command || functions.contains(own)) {
                    let mut options =
                        click_options::options(graph, invocation.name, call, Some(record), &mut self.declared);
                    for option in options.iter_mut().flatten().filter(|option| !takes(&option.identifier)) {
                        option.effect.get_or_insert(Fate::Unknown("code that is not read takes its value".to_owned()));
                    }
                    self.declared.add(graph, command, options);
                    *is_placed = true;
                }
            }
        }
        for (invocation, call, ..) in applied
            .iter()
            .filter(|(_, call, _, is_placed)| !is_placed && !graph.is_presumed(call.site))
            .collect::<Vec<_>>()
        {
            let options = click_options::options(graph, invocation.name, call, None, &mut self.declared);
            self.declared.unplaced.extend(options.into_iter().flatten());
        }
        for (invocation, call) in &calls {
            match (invocation.owner, invocation.name, invocation.receiver) {
                (COMMAND, "" | "main", Some(command)) => {
                    self.declared.command(graph, command).parsed_at.push(call.site);
                    self.add_prefix(graph, keyword(graph, call, "auto_envvar_prefix"), call);
                }
                (COMMAND, "add_command", Some(group)) => {
                    let children = call
                        .arg(0)
                        .or(call.named("cmd"))
                        .map(|it| graph.of_type(it, |own| own == COMMAND))
                        .unwrap_or_default();
                    let renamed =
                        call.arg(1).or(call.named("name")).map(|it| graph.text(it).filter(|_| children.len() == 1));
                    self.declared.command(graph, group).open_commands |= children.is_empty()
                        || renamed == Some(None)
                        || call.arg(0).is_some_and(|it| graph.is_unknown(it));
                    for child in children.into_iter().filter(|_| renamed != Some(None)) {
                        let is_placed = self.declared.commands.values().any(|draft| draft.children.contains(&child));
                        let draft = self.declared.command(graph, child);
                        match renamed.clone().flatten() {
                            Some(own) if is_placed => draft.declared.aliases.push(own),
                            Some(own) => draft.names = vec![own],
                            None => {}
                        }
                        self.declared.adopt(graph, group, child);
                    }
                }
                _ => {}
            }
        }
    }

    fn describe_click_command(&mut self, graph: &Graph, command: ObjectId, functions: &[ObjectId], is_decorated: bool) {
        let Some((applied, application)) = self.origin(graph, command) else { return };
        let decorator =
            applied.receiver.filter(|_| applied.owner == "click.decorator").and_then(|it| self.origin(graph, it));
        let (invocation, call) = decorator.unwrap_or((applied, application));
        let function = functions.last().and_then(|function| graph.function(*function)).map(|(function, _)| function);
        let draft = self.declared.command(graph, command);
        let given = call.arg(0).filter(|_| !call.is_decorator).or(keyword(graph, &call, "name"));
        describe(graph, draft, &call, given, function);
        draft.handlers = functions.to_vec();
        draft.open_flags |= is_decorated || keyword(graph, &call, "params").is_some();
        draft.open_commands |=
            keyword(graph, &call, "commands").is_some() || graph.truth(keyword(graph, &call, "chain"));
        draft.open_commands |= keyword(graph, &call, "cls").is_some() && invocation.name == "group";
        self.add_prefix(graph, graph.entry(keyword(graph, &call, "context_settings"), "auto_envvar_prefix"), &call);
        invocation.receiver.into_iter().for_each(|group| self.declared.adopt(graph, group, command));
    }

    /// With a prefix, every flag has a variable.
    pub(super) fn add_prefix(&mut self, graph: &Graph, prefix: Option<NodeId>, call: &Call) {
        let name =
            prefix.map(|prefix| graph.text(prefix).map_or("*".to_owned(), |it| format!("{}_*", it.to_uppercase())));
        self.declared.variables.extend(name.map(|name| VariableDraft {
            name,
            way: Way::Elsewhere,
            site: call.site,
            sources: Vec::new(),
        }));
    }
}

/// What click and typer both take from a decorator's arguments and from its function.
pub(super) fn describe(
    graph: &Graph,
    draft: &mut CommandDraft,
    call: &Call,
    given: Option<NodeId>,
    function: Option<&upheld_facts::code::Function>,
) {
    let derived = function.map(|function| function.name.to_lowercase().replace('_', "-"));
    draft.names = given
        .and_then(|it| graph.strings(it))
        .filter(|names| !names.is_empty())
        .or(derived.clone().map(|it| vec![it]).filter(|_| given.is_none_or(|it| graph.texts(it).is_empty())))
        .unwrap_or_default();
    // Since click 8.2, such an ending is left out.
    let shortened = ["-command", "-cmd", "-group", "-grp"].iter().find_map(|end| derived.as_ref()?.strip_suffix(end));
    draft.declared.aliases.extend(shortened.filter(|_| given.is_none()).map(str::to_owned));
    let help = keyword_text(graph, call, "help").or(function.map(|function| function.doc.clone())).unwrap_or_default();
    draft.declared.about = keyword_text(graph, call, "short_help").unwrap_or_else(|| help.clone());
    draft.help = vec![help, graph.prose(keyword(graph, call, "epilog"))];
    draft.declared.hidden = graph.truth(keyword(graph, call, "hidden"));
    let settings = keyword(graph, call, "context_settings");
    draft.open_flags |=
        ["ignore_unknown_options", "token_normalize_func"].iter().any(|own| graph.entry(settings, own).is_some());
    draft.takes_arguments = graph.entry(settings, "allow_extra_args").is_some();
    draft
        .other_flags
        .extend(graph.entry(settings, "help_option_names").and_then(|it| graph.strings(it)).unwrap_or_default());
}
