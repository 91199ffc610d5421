//! The flags of argparse and optparse.

use upheld_facts::code::name;
use upheld_facts::graph::{Call, Graph, ObjectId};
use upheld_facts::interface::OptionDraft;
use upheld_facts::{Fate, HyphenValues};

use super::{has_unknown_keywords, is_foreign, keyword, keyword_text, spellings};

/// What a call of `add_argument` or `add_option` declares. `records` get the values.
pub(super) fn options(
    graph: &mut Graph,
    call: &Call,
    records: &[ObjectId],
    is_optparse: bool,
) -> Option<Vec<OptionDraft>> {
    let named = keyword_text(graph, call, "dest").filter(|_| call.arg(0).is_none()).map(|dest| vec![vec![dest]]);
    let all = spellings(graph, call).or(named)?;
    let is_alone = all.len() == 1;
    let describe = |spellings: Vec<String>| {
        let help = if is_alone { graph.prose(keyword(graph, call, "help")) } else { String::new() };
        let mut option = OptionDraft::new(spellings, help, graph.place_of(call.arg(0), call.site));
        let long = option.spellings.iter().find(|it| it.starts_with("--")).unwrap_or(&option.spellings[0]);
        option.identifier =
            if option.positional { long.clone() } else { long.trim_start_matches('-').replace('-', "_") };
        let dests =
            keyword(graph, call, "dest").map_or(Some(vec![option.identifier.clone()]), |dest| graph.strings(dest));
        option.identifier = dests.iter().flatten().next().cloned().unwrap_or_default();
        for (record, dest) in records.iter().flat_map(|record| dests.iter().flatten().map(move |dest| (record, dest))) {
            option.sources.push(graph.field(*record, name(dest)));
        }
        shape(graph, call, &mut option, is_optparse);
        let doubts = [
            (records.is_empty(), "its parser is not seen to parse anything"),
            (dests.is_none() || has_unknown_keywords(graph, call), "it is not known where its value is put"),
        ];
        if let Some((_, why)) = doubts.into_iter().find(|(holds, _)| *holds) {
            option.effect.get_or_insert(Fate::Unknown(why.to_owned()));
        }
        option
    };
    Some(all.into_iter().map(describe).collect())
}

fn shape(graph: &Graph, call: &Call, option: &mut OptionDraft, is_optparse: bool) {
    let (given, text) = (|own: &str| keyword(graph, call, own), |own: &str| keyword_text(graph, call, own));
    let is_negatable = is_foreign(graph, given("action"), "argparse.BooleanOptionalAction");
    let action = text("action").unwrap_or_else(|| if given("action").is_some() { "own" } else { "store" }.to_owned());
    let count = text("nargs").unwrap_or_default();
    let takes_value = match action.as_str() {
        "store" | "append" | "extend" => true,
        "own" => !is_negatable && count != "0",
        "callback" => given("type").is_some(),
        _ => false,
    };
    match action.as_str() {
        "version" | "help" | "callback" => option.acts("the parser acts on it"),
        "own" if !is_negatable => {
            option.effect = Some(Fate::Unknown("an action of the program's own gets its value".to_owned()))
        }
        _ if given("type").is_some_and(|it| !graph.functions(it).is_empty()) && !option.positional => {
            option.is_checked = true
        }
        _ => {}
    }
    if is_negatable {
        let negated: Vec<String> =
            option.spellings.iter().filter_map(|it| Some(format!("--no-{}", it.strip_prefix("--")?))).collect();
        option.spellings.extend(negated);
    }
    if takes_value && !option.positional {
        option.takes_value(&text("metavar").unwrap_or_else(|| option.identifier.to_uppercase()));
        option.declared.value_optional = matches!(count.as_str(), "?" | "*");
    }
    let is_rest = is_foreign(graph, given("nargs"), "argparse.REMAINDER") || count == "...";
    option.hyphen_values = if is_rest { HyphenValues::Always } else { HyphenValues::Never };
    option.extra_values = if given("nargs").is_none() || count == "?" {
        0
    } else {
        count.parse::<usize>().map_or(usize::MAX, |it| it.saturating_sub(1))
    };
    option.is_list = matches!(action.as_str(), "append" | "extend") || matches!(count.as_str(), "*" | "+");
    option.declared.repeatable = action.starts_with("append")
        || matches!(action.as_str(), "extend" | "count")
        || option.positional && option.extra_values > 0;
    option.declared.required =
        graph.truth(given("required")) || option.positional && !is_rest && !matches!(count.as_str(), "?" | "*");
    option.declared.default = text("default").filter(|_| takes_value);
    option.declared.choices =
        given("choices").filter(|it| !graph.is_unknown(*it)).and_then(|it| graph.strings(it)).unwrap_or_default();
    option.declared.hidden =
        is_foreign(graph, given("help"), if is_optparse { "optparse.SUPPRESS_HELP" } else { "argparse.SUPPRESS" });
    let default = option.declared.default.as_deref().unwrap_or("…");
    option.help = ["%(default)s", "%(default)r", "%(default)d", "%default"]
        .iter()
        .fold(option.help.replace("%%", "%"), |help, it| help.replace(it, default));
}
