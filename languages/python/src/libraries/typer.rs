//! typer, whose flags are the parameters of functions.

use upheld_facts::code::{Function, Param, Passing, Shape, name};
use upheld_facts::graph::{Call, FrameId, Graph, Invocation, Kind, NodeId, ObjectId, Site};
use upheld_facts::interface::OptionDraft;

use super::{Models, click, click_options, keyword};

const APP: &str = "typer.Typer";

/// A function that typer calls.
struct Handler {
    /// The object for its flags, and the app that it belongs to.
    command: ObjectId,
    app: Option<ObjectId>,
    is_callback: bool,
    functions: NodeId,
    /// The call that names it.
    call: Call,
}

impl Models {
    pub(super) fn typer_call(&mut self, graph: &mut Graph, invocation: Invocation, call: &Call) -> Option<()> {
        match (invocation.owner, invocation.name) {
            ("typer", "Typer" | "run") => _ = self.make(graph, invocation, APP),
            ("typer", "Option" | "Argument") => {
                self.make(graph, invocation, "typer.Field");
                call.args.iter().for_each(|(_, value)| graph.call_anytime(*value));
            }
            (APP, "command" | "callback") => _ = self.make(graph, invocation, "typer.decorator"),
            ("typer.decorator", "") => graph.copy(call.arg(0)?, call.result()),
            (APP, "new") => _ = self.origins.insert(invocation.receiver?, invocation),
            (APP, "" | "add_typer") => {}
            ("typer.main", "get_command") => graph.copy(call.arg(0)?, call.result()),
            _ => return None,
        }
        Some(())
    }

    fn handlers(&self, graph: &Graph) -> Vec<Handler> {
        let handler = |(invocation, call): (Invocation, Call)| {
            let made = self.made.get(&(invocation.call, invocation.receiver)).copied();
            match (invocation.owner, invocation.name) {
                ("typer.decorator", "") => {
                    let (origin, named) = self.origin(graph, invocation.receiver?)?;
                    Some(Handler {
                        command: invocation.receiver?,
                        app: origin.receiver,
                        is_callback: origin.name == "callback",
                        functions: call.arg(0)?,
                        call: named,
                    })
                }
                ("typer", "run") => {
                    Some(Handler { command: made?, app: None, is_callback: true, functions: call.arg(0)?, call })
                }
                ("typer", "Typer") => Some(Handler {
                    command: made?,
                    app: None,
                    is_callback: true,
                    functions: keyword(graph, &call, "callback")?,
                    call,
                }),
                _ => None,
            }
        };
        self.calls_of(graph, &["typer"]).into_iter().filter_map(handler).collect()
    }

    /// The function whose parameters are the flags.
    fn signature<'a>(&self, graph: &Graph<'a>, functions: NodeId) -> Option<(&'a Function, FrameId)> {
        graph.function(*self.unwrapped(graph, functions).last()?)
    }

    pub(super) fn start_typer(&mut self, graph: &mut Graph) {
        for Handler { command, functions, call, .. } in self.handlers(graph) {
            let Some((signature, _)) = self.signature(graph, functions) else { continue };
            let (record, context) = (self.record(graph, command), click::context(graph));
            for function in graph
                .functions(functions)
                .into_iter()
                .filter(|it| self.connected.insert((command as usize, *it)))
                .collect::<Vec<_>>()
            {
                let params = graph.field(context, name("params"));
                graph.add(params, record);
                for param in signature.params.iter().filter(|param| param.slot.type_name == "Context") {
                    let field = graph.define(record, param.slot.name);
                    graph.add(field, context);
                }
                let (function, values) = (graph.holding(function), graph.holding(record));
                graph.invoke(function, &[(Passing::NamedRest, values)], call.site);
            }
        }
    }

    pub(super) fn declare_typer(&mut self, graph: &mut Graph) {
        let (calls, handlers) = (self.calls_of(graph, &["typer"]), self.handlers(graph));
        for app in graph.objects_of(|kind| matches!(kind, Kind::Library(APP) | Kind::Instance(_))) {
            let Some((invocation, call)) = self.origin(graph, app).filter(|(it, _)| it.owner.starts_with("typer"))
            else {
                continue;
            };
            let draft = self.declared.command(graph, app);
            click::describe(graph, draft, &call, call.named("name"), None);
            draft.other_flags.extend(["--install-completion", "--show-completion"].map(String::from));
            draft.open_commands |= keyword(graph, &call, "cls").is_some();
            draft.parsed_at.extend((invocation.name == "run").then_some(call.site));
            self.add_prefix(graph, graph.entry(keyword(graph, &call, "context_settings"), "auto_envvar_prefix"), &call);
        }
        let added =
            |app: ObjectId| calls.iter().filter(move |(it, _)| it.name == "add_typer" && it.receiver == Some(app));
        let is_added = |graph: &Graph, app: ObjectId| {
            calls.iter().any(|(it, call)| {
                it.name == "add_typer" && call.arg(0).is_some_and(|it| graph.values(it).contains(&app))
            })
        };
        for Handler { command, app, is_callback, functions, call } in &handlers {
            let (signature, several) = (self.signature(graph, *functions), graph.functions(*functions).len() > 1);
            // An app with one command and nothing else is that command.
            let is_only = |app: &ObjectId| {
                handlers.iter().filter(|it| it.app.unwrap_or(it.command) == *app).count() == 1
                    && added(*app).next().is_none()
                    && !is_added(graph, *app)
            };
            let owner = app.filter(|app| *is_callback || is_only(app)).unwrap_or(*command);
            let handlers = self.unwrapped(graph, *functions);
            let draft = self.declared.command(graph, owner);
            let (names, about) = (draft.names.clone(), draft.declared.about.clone());
            click::describe(
                graph,
                draft,
                call,
                call.arg(0).filter(|_| !is_callback).or(call.named("name")),
                signature.map(|it| it.0),
            );
            draft.declared.aliases.clear();
            draft.handlers.extend(handlers);
            draft.open_flags |= signature.is_none() || several;
            if owner != *command || app.is_none() {
                draft.names = names;
                draft.declared.about = if about.is_empty() { draft.declared.about.clone() } else { about };
            } else if several {
                draft.names.clear();
            }
            app.iter().for_each(|app| self.declared.adopt(graph, *app, owner));
            for (param, frame) in signature
                .into_iter()
                .filter(|_| !several)
                .flat_map(|(it, frame)| it.params.iter().map(move |param| (param, frame)))
            {
                let source = self.records.get(command).map(|record| graph.field(*record, param.slot.name));
                let option = source
                    .filter(|_| param.slot.type_name != "Context")
                    .map(|source| self.parameter(graph, param, frame, source));
                self.declared.add(graph, owner, option.map_or(Some(Vec::new()), |it| it.map(|option| vec![option])));
            }
        }
        for (invocation, call) in &calls {
            match (invocation.owner, invocation.name, invocation.receiver) {
                (APP, "", Some(app)) => self.declared.command(graph, app).parsed_at.push(call.site),
                (APP, "add_typer", Some(app)) => self.add_typer(graph, app, call),
                _ => {}
            }
        }
    }

    fn add_typer(&mut self, graph: &Graph, app: ObjectId, call: &Call) {
        let children = call.arg(0).map(|it| graph.of_type(it, |own| own == APP)).unwrap_or_default();
        let named = keyword(graph, call, "name").map(|it| graph.text(it).filter(|_| children.len() == 1));
        self.declared.command(graph, app).open_commands |= children.is_empty() || named == Some(None);
        for child in children.into_iter().filter(|_| named != Some(None)) {
            let is_placed = self.declared.commands.values().any(|draft| draft.children.contains(&child));
            let draft = self.declared.command(graph, child);
            match named.clone().flatten() {
                Some(own) if is_placed => draft.declared.aliases.push(own),
                Some(own) => draft.names = vec![own],
                None => {}
            }
            if let Some(help) = keyword(graph, call, "help").filter(|_| !is_placed) {
                draft.declared.about = graph.prose(Some(help));
            }
            // Without a name, its commands are those of the app itself.
            let adopted = if draft.names.is_empty() { draft.children.clone() } else { vec![child] };
            draft.is_part = draft.names.is_empty();
            adopted.into_iter().for_each(|own| self.declared.adopt(graph, app, own));
        }
    }

    fn parameter(&mut self, graph: &Graph, param: &Param, frame: FrameId, source: NodeId) -> Option<OptionDraft> {
        let (slot, site) = (&param.slot, Site { frame, span: param.slot.span });
        let [annotated, default] = [slot.values, slot.default].map(|var| var.map(|var| graph.var(frame, var)));
        let origin =
            |node: Option<NodeId>| self.origin(graph, *graph.of_type(node?, |own| own == "typer.Field").first()?);
        let (kind, call) = origin(annotated).or(origin(default)).map_or(("", None), |(it, call)| (it.name, Some(call)));
        let call = call.unwrap_or_else(|| Call::new(site, source, Default::default(), Default::default()));
        // As a default, `Option` takes the real default first.
        let skipped = usize::from(origin(annotated).is_none() && call.named("default").is_none());
        let default = if origin(default).is_some() { call.named("default").or(call.arg(0)) } else { default };
        let declared: Vec<Vec<String>> =
            call.positional().skip(skipped).map(|it| graph.strings(it)).collect::<Option<_>>()?;
        let mut spellings = click_options::split(&declared.concat());
        let is_switch = slot.type_name == "bool"
            || default.and_then(|it| graph.text(it)).is_some_and(|it| it == "true" || it == "false");
        let own = slot.name.trim_matches('_').to_lowercase().replace('_', "-");
        if kind == "Argument" || kind.is_empty() && default.is_none() {
            spellings = vec![slot.name.to_string()];
        } else if spellings.is_empty() {
            spellings = [format!("--{own}")].into_iter().chain(is_switch.then(|| format!("--no-{own}"))).collect();
        }
        let mut option = OptionDraft::new(spellings, graph.prose(call.named("help")), site);
        (option.identifier, option.is_list) = (slot.name.to_string(), slot.shape == Shape::List);
        option.sources.push(source);
        click_options::apply(graph, &call, default, is_switch, &mut option, &mut self.declared);
        option.declared.required = default.is_none() && call.named("default_factory").is_none();
        // An annotation that is not read may be the one that names the flag.
        (!kind.is_empty() || slot.type_name.is_empty() || annotated.is_none_or(|it| !graph.is_unknown(it)))
            .then_some(option)
    }
}
