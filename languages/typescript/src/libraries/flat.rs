//! The parsers that are one call, and know no commands: meow, minimist and `util.parseArgs`.

use heck::ToKebabCase;
use upheld_facts::Fate;
use upheld_facts::code::name;
use upheld_facts::graph::{Call, Graph, Invocation, Kind, NodeId, ObjectId};
use upheld_facts::interface::{CommandDraft, OptionDraft};

use super::{Models, camel_case, dashed};

/// A parser that takes any flag has those that the program reads, declared or not.
pub(super) fn add_undeclared(graph: &Graph, record: ObjectId, draft: &mut CommandDraft) {
    for (key, _) in graph.loaded(record) {
        let kebab = key.to_kebab_case();
        draft.other_flags.extend([dashed(&key), dashed(&kebab), format!("--{key}"), format!("--no-{kebab}")]);
    }
    draft.open_flags |= graph.is_read_by_computed_key(record);
    draft.values.push(record);
}

impl Models {
    pub(super) fn flat_call(&mut self, graph: &mut Graph, invocation: Invocation, call: &Call) -> ObjectId {
        let parser =
            *self.made.entry((invocation.call, None)).or_insert_with(|| graph.object(Kind::Library("flat"), call.site));
        let record = self.record(graph, parser);
        let (values, words) = (graph.holding(record), graph.node());
        graph.add_unknown(words);
        call.positional().for_each(|arg| graph.call_anytime(arg));
        if invocation.owner == "minimist" {
            graph.copy(values, call.result());
            return parser;
        }
        let result = graph.object(Kind::Table, call.site);
        let keys = if invocation.owner == "meow" { &["flags", "unnormalizedFlags"][..] } else { &["values"] };
        keys.iter().for_each(|key| graph.store(result, name(key), values, call.site));
        ["input", "positionals", "showHelp", "showVersion", "pkg"]
            .iter()
            .for_each(|key| graph.store(result, name(key), words, call.site));
        graph.add(call.result(), result);
        parser
    }

    pub(super) fn declare_flat(&mut self, graph: &mut Graph) {
        for (invocation, parser, call) in self.calls_of(graph, &["meow", "minimist", "util"]) {
            let (record, settings) = (self.record(graph, parser), call.positional().last());
            let table = graph.entry(settings, if invocation.owner == "meow" { "flags" } else { "options" });
            let (entries, is_open) = table.map(|table| graph.entries_in(table)).unwrap_or_default();
            let mut options: Vec<OptionDraft> = match invocation.owner {
                "minimist" => of_minimist(graph, call.arg(1), record),
                _ => entries
                    .into_iter()
                    .map(|(key, own, site)| described(graph, &key, own, site, invocation.owner == "meow"))
                    .collect(),
            };
            let tokens =
                graph.values(call.result()).iter().any(|it| graph.loaded(*it).iter().any(|(key, _)| *key == "tokens"));
            for option in &mut options {
                let keys =
                    option.spellings.iter().map(|it| it.trim_start_matches('-')).chain([option.identifier.as_str()]);
                let keys = keys.filter_map(|key| key.split('.').next()).filter(|key| !key.is_empty());
                option.sources = keys.map(|key| graph.field(record, name(key))).collect();
                match option.name() {
                    "--help" | "--version" if invocation.owner == "meow" => option.acts("meow acts on it"),
                    _ if tokens => option.effect = Some(Fate::Unknown("the program walks the tokens".to_owned())),
                    _ => {}
                }
            }
            let draft = self.declared.command(graph, parser);
            let negated = options
                .iter()
                .filter_map(|it| it.name().strip_prefix("--"))
                .flat_map(|it| [format!("--no-{it}"), format!("--{}", camel_case(it))]);
            draft.other_flags.extend(negated);
            draft.open_flags =
                is_open || settings.is_some_and(|it| invocation.owner != "minimist" && graph.entries_in(it).1);
            (draft.options, draft.parsed_at, draft.takes_arguments) = (options, vec![call.site], true);
            (draft.has_version, draft.lacks_help) = (invocation.owner == "meow", invocation.owner != "meow");
            let is_lax = graph.entry(settings, "strict").and_then(|it| graph.text(it)).is_some_and(|it| it == "false");
            if invocation.owner != "util" || is_lax {
                add_undeclared(graph, record, draft);
            }
        }
    }
}

/// A flag of meow or `parseArgs`.
fn described(
    graph: &Graph,
    key: &str,
    settings: NodeId,
    site: upheld_facts::graph::Site,
    is_meow: bool,
) -> OptionDraft {
    let entry = |own: &str| graph.entry(Some(settings), own);
    let others =
        ["short", "shortFlag", "alias", "aliases"].into_iter().filter_map(|own| graph.strings(entry(own)?)).flatten();
    let long = format!("--{}", if is_meow { key.to_kebab_case() } else { key.to_owned() });
    let mut option = OptionDraft::new(
        [long].into_iter().chain(others.map(|it| dashed(&it))).collect(),
        graph.prose(entry("description")),
        site,
    );
    if entry("type").and_then(|it| graph.text(it)).or(graph.text(settings)).is_none_or(|own| own != "boolean") {
        option.takes_value("");
    }
    option.identifier = if is_meow { camel_case(key) } else { key.to_owned() };
    option.declared.default =
        entry("default").and_then(|it| graph.text(it)).filter(|_| graph.values(settings).len() == 1);
    option.declared.repeatable = graph.truth(entry("multiple").or(entry("isMultiple")));
    option.declared.required = graph.truth(entry("isRequired"));
    option.declared.choices = entry("choices").and_then(|it| graph.strings(it)).unwrap_or_default();
    option
}

/// The flags that minimist's options name, and those that the program reads.
fn of_minimist(graph: &Graph, settings: Option<NodeId>, record: ObjectId) -> Vec<OptionDraft> {
    let mut options: Vec<OptionDraft> = Vec::new();
    let table = |own: &str| graph.entry(settings, own).map(|it| graph.entries_in(it).0).unwrap_or_default();
    fn entry<'o>(options: &'o mut Vec<OptionDraft>, key: &str, site: upheld_facts::graph::Site) -> &'o mut OptionDraft {
        let at = options.iter().position(|it| it.spellings.iter().any(|own| *own == dashed(key)));
        let at = at.unwrap_or_else(|| {
            options.push(OptionDraft::new(vec![dashed(key)], String::new(), site));
            options.last_mut().into_iter().for_each(|option| {
                (option.declared.value, option.declared.value_optional) = (Some("VALUE".into()), true)
            });
            options.len() - 1
        });
        &mut options[at]
    }
    for (key, others, site) in table("alias") {
        entry(&mut options, &key, site)
            .spellings
            .extend(graph.strings(others).unwrap_or_default().iter().map(|it| dashed(it)));
    }
    for (kind, list) in ["string", "boolean"].into_iter().filter_map(|kind| Some((kind, graph.entry(settings, kind)?)))
    {
        for text in graph
            .items(list)
            .into_iter()
            .flat_map(|item| graph.texts(item))
            .filter(|it| it.is_known() && !it.is_scalar && it.value != "_")
        {
            let option = entry(&mut options, &text.value, text.site.unwrap_or(graph.site(record)));
            (option.declared.value, option.declared.value_optional) =
                ((kind == "string").then(|| "VALUE".into()), false);
        }
    }
    for (key, value, site) in table("default") {
        entry(&mut options, &key, site).declared.default = graph.text(value);
    }
    for (key, field) in graph.loaded(record).into_iter().filter(|(key, _)| key.starts_with(char::is_alphabetic)) {
        graph.first_load(field).into_iter().for_each(|site| {
            let count = options.len();
            entry(&mut options, &key, site);
            // It is a flag only because it is read.
            options.iter_mut().skip(count).for_each(|option| {
                option.effect = Some(Fate::Unknown("it is not declared, and only looked up".to_owned()))
            });
        });
    }
    options
}
