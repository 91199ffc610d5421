//! The flags of click, and what those of typer have in common with them.

use upheld_facts::code::name;
use upheld_facts::graph::{Call, Graph, Kind, NodeId, ObjectId};
use upheld_facts::interface::{Declarations, OptionDraft, VariableDraft};
use upheld_facts::{Fate, Way};

use super::{has_unknown_keywords, keyword, keyword_text, spellings};

/// `--shout/--no-shout` is two spellings.
pub(super) fn split(declared: &[String]) -> Vec<String> {
    declared
        .iter()
        .flat_map(|it| it.split('/'))
        .map(str::trim)
        .filter(|it| it.starts_with('-'))
        .map(str::to_owned)
        .collect()
}

/// What a call of `option`, `argument` or `version_option` and the like declares. `record` gets the values.
pub(super) fn options(
    graph: &mut Graph,
    kind: &str,
    call: &Call,
    record: Option<ObjectId>,
    all: &mut Declarations,
) -> Option<Vec<OptionDraft>> {
    let is_built_in = kind != "option" && kind != "argument";
    let declared = match kind.strip_suffix("_option") {
        Some(own) => {
            let given: Vec<String> =
                call.positional().filter_map(|it| graph.text(it)).filter(|it| it.starts_with('-')).collect();
            vec![if given.is_empty() { vec![format!("--{}", own.replace("confirmation", "yes"))] } else { given }]
        }
        None => spellings(graph, call)?,
    };
    let describe = |declared: Vec<String>| {
        let spellings = if kind == "argument" { declared[..1].to_vec() } else { split(&declared) };
        let first = spellings.iter().find(|it| it.starts_with("--")).or(spellings.first())?;
        let derived = first.trim_start_matches('-').to_lowercase().replace('-', "_");
        let mut option = OptionDraft::new(
            spellings,
            graph.prose(keyword(graph, call, "help")),
            graph.place_of(call.arg(0), call.site),
        );
        option.identifier =
            declared.iter().find(|it| !it.contains('-') && kind != "argument").cloned().unwrap_or(derived);
        option.sources.extend(record.map(|record| graph.field(record, name(&option.identifier))));
        let is_switch = declared.iter().any(|it| it.contains('/'))
            || (is_built_in && kind != "password_option")
            || graph.truth(keyword(graph, call, "is_flag"));
        let is_switch =
            is_switch || keyword(graph, call, "flag_value").is_some() && keyword(graph, call, "is_flag").is_none();
        apply(graph, call, keyword(graph, call, "default"), is_switch, &mut option, all);
        option.declared.required |= option.positional
            && keyword(graph, call, "required").is_none()
            && keyword(graph, call, "default").is_none()
            && option.extra_values != usize::MAX;
        if is_built_in && kind != "password_option" {
            option.acts("click acts on it");
        } else if record.is_none() {
            option.effect.get_or_insert(Fate::Unknown("no command is seen to have it".to_owned()));
        }
        Some(option)
    };
    declared.into_iter().map(describe).collect()
}

/// Applies the named arguments of `call`.
pub(super) fn apply(
    graph: &Graph,
    call: &Call,
    default: Option<NodeId>,
    is_switch: bool,
    option: &mut OptionDraft,
    all: &mut Declarations,
) {
    let given = |own: &str| keyword(graph, call, own);
    let is_counted = graph.truth(given("count"));
    if !is_switch && !is_counted && !option.positional {
        option.takes_value(&keyword_text(graph, call, "metavar").unwrap_or_default());
        option.declared.value_optional = given("flag_value").is_some() || given("prompt_required").is_some();
    }
    option.extra_values = keyword_text(graph, call, "nargs")
        .map_or(0, |count| count.parse::<usize>().map_or(usize::MAX, |it| it.saturating_sub(1)));
    option.is_list |= graph.truth(given("multiple")) || option.extra_values == usize::MAX;
    option.declared.repeatable = option.is_list || is_counted;
    option.declared.default = default.and_then(|default| graph.text(default)).filter(|_| !is_switch && !is_counted);
    (option.declared.required, option.declared.hidden) = (graph.truth(given("required")), graph.truth(given("hidden")));
    let choice =
        graph.calls.iter().find(|it| Some(it.result()) == given("type") && it.method.unwrap_or(it.written) == "Choice");
    option.declared.choices =
        choice.and_then(|it| graph.strings(it.arg(0).filter(|it| !graph.is_unknown(*it))?)).unwrap_or_default();
    let variables =
        given("envvar").map(|it| graph.strings(it).unwrap_or_else(|| vec!["*".to_owned()])).unwrap_or_default();
    option.declared.env = variables.first().filter(|first| *first != "*").cloned();
    let further = variables.into_iter().skip(usize::from(option.declared.env.is_some()));
    all.variables.extend(further.map(|name| VariableDraft {
        name,
        way: Way::Flag,
        site: option.site,
        sources: option.sources.clone(),
    }));
    let is_own_type = |it: NodeId| {
        graph.values(it).iter().any(|own| matches!(graph.kind(*own), Kind::Instance(_) | Kind::Function(..)))
    };
    option.is_checked = given("type").is_some_and(is_own_type);
    if given("callback").is_some()
        && (graph.truth(given("is_eager")) || keyword_text(graph, call, "expose_value").as_deref() == Some("false"))
    {
        option.acts("its callback gets its value");
    } else if given("callback").or(given("cls")).is_some() || has_unknown_keywords(graph, call) {
        option.effect = Some(Fate::Unknown("a callback or a class of its own may act on it".to_owned()));
    } else if given("prompt").is_some() && is_switch {
        option.acts("it answers a prompt");
    }
}
