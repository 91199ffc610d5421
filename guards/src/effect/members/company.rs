//! The company in which a knob that shows nothing alone is tried, the likeliest first.

use std::collections::HashSet;

use serde_json::Value;
use upheld_registry::typed;
use upheld_sandbox::Content;

use super::knob::Knob;
use super::search::{Context, Given, Trial};
use crate::effect::evidence::echo::{has_whole, words};
use crate::effect::lab::Stage;

/// How many of the knobs that add most to the output are combined.
const GROUP: usize = 6;

/// A knob that the program takes.
#[derive(Clone)]
pub(super) struct Companion<'k> {
    pub(super) given: Given<'k>,
    /// How many words it adds to the output; `None` if it showed nothing alone.
    pub(super) growth: Option<isize>,
    /// It changes files.
    pub(super) writes: bool,
}

fn stem(name: &str) -> &str {
    let name = name.trim_start_matches('-');
    ["no-", "disable-", "enable-", "without-", "with-", "show-", "hide-"]
        .iter()
        .find_map(|prefix| name.strip_prefix(prefix))
        .unwrap_or(name)
}

/// Whether `text` names `knob`, also in a cluster such as `-lt`.
fn names(text: &str, knob: &Knob) -> bool {
    let clusters = || {
        text.split([' ', ',', ':', ';'])
            .filter_map(|word| word.strip_prefix('-'))
            .filter(|rest| rest.len() < 4 && rest.chars().all(char::is_alphabetic))
    };
    has_whole(text, &knob.topic.name)
        || knob.spellings().any(|typed| {
            has_whole(text, typed) || (typed.len() == 2 && clusters().any(|cluster| cluster.contains(&typed[1..])))
        })
}

fn vocabulary(knob: &Knob) -> HashSet<String> {
    let all = words(&format!("{} {}", knob.topic.name, knob.about));
    all.into_iter().filter(|word| word.len() > 3).map(|word| word.chars().take(5).collect()).collect()
}

/// `companion` with its own value, and with the other choices.
fn variants<'k>(companion: &Companion<'k>) -> Vec<Given<'k>> {
    let given = &companion.given;
    let others = given.knob.domain.choices.iter().filter(|choice| **choice != given.value).take(5);
    [given.value.clone()].into_iter().chain(others.cloned()).map(|value| Given { value, ..given.clone() }).collect()
}

/// Those that the knob requires, undoes or is described with. `complaints` is what the program said in refusing it.
fn related<'k>(knob: &Knob, companions: &[&Companion<'k>], complaints: &str) -> Vec<Vec<Given<'k>>> {
    let about = words(&knob.about);
    let mut groups = Vec::new();
    let mut all_named = Vec::new();
    for companion in companions {
        let other = companion.given.knob;
        let spelt = |word: &str| {
            other.spellings().find_map(|flag| {
                word.split_once(&format!("{flag}="))
                    .map(|(_, value)| value.trim_end_matches([',', '.', ';', ')']).into())
            })
        };
        let mentioned =
            other.domain.choices.iter().filter(|choice| about.contains(&typed(choice).to_lowercase())).cloned();
        let values: Vec<Value> = knob.about.split_whitespace().filter_map(spelt).chain(mentioned).collect();
        groups.extend(values.into_iter().map(|value| vec![Given { value, ..companion.given.clone() }]));
        let is_named = names(&knob.about, other) || names(complaints, other);
        if is_named
            || stem(&other.topic.name) == stem(&knob.topic.name)
            || names(&other.about, knob)
            || other.requires.contains(&knob.topic.name)
        {
            groups.extend(variants(companion).into_iter().map(|given| vec![given]));
        }
        all_named.extend(is_named.then(|| companion.given.clone()));
    }
    groups.extend((all_named.len() > 1).then_some(all_named));
    groups
}

/// At most `budget` contexts, besides the terminal and what the knob requires.
pub(super) fn contexts<'k>(
    stage: &Stage,
    knob: &'k Knob,
    all: &[Companion<'k>],
    required: &[Given<'k>],
    complaints: &str,
    budget: usize,
) -> Vec<Context<'k>> {
    let fits = |other: &Knob| {
        other.applies_in(&stage.situation)
            && other.topic.name != knob.topic.name
            && !other.ways.iter().any(|way| knob.ways.contains(way))
    };
    let mut companions: Vec<&Companion> = all.iter().filter(|companion| fits(companion.given.knob)).collect();
    let related = related(knob, &companions, complaints);

    companions.sort_by_key(|companion| std::cmp::Reverse(companion.growth));
    let mut group: Vec<Given> = Vec::new();
    for companion in
        companions.iter().filter(|companion| companion.growth > Some(0)).take(if budget > 0 { GROUP } else { 0 })
    {
        let company = [&group[..], std::slice::from_ref(&companion.given)].concat();
        if Trial::new(stage, knob, Context { company: company.clone(), ..Context::default() }).is_some() {
            group = company;
        }
    }
    let richest = group.first().cloned();
    let own_words = vocabulary(knob);
    companions
        .sort_by_key(|companion| std::cmp::Reverse(vocabulary(companion.given.knob).intersection(&own_words).count()));
    let (closest, others) = companions.split_at(companions.len().min(8));
    let alone = |companion: &&Companion<'k>| vec![companion.given.clone()];
    let with_richest = |given: Vec<Given<'k>>| richest.iter().cloned().chain(given).collect::<Vec<_>>();

    let on_terminal = related.iter().take(3).chain([&group]).cloned().map(|company| (company, true));
    let first =
        related.iter().cloned().chain([with_richest(Vec::new()), group.clone()]).chain(closest.iter().map(alone));
    let pairs = related.iter().take(4).cloned().chain(closest.iter().take(6).map(alone)).map(with_richest);
    let mut others = others.to_vec();
    others.sort_by_key(|companion| companion.growth.is_none());
    let choices =
        companions.iter().flat_map(|companion| variants(companion).into_iter().skip(1)).map(|given| vec![given]);
    let rest = pairs.chain(others.iter().map(alone)).chain(choices);
    let on_pipe = |company| (company, false);
    let mut seen = HashSet::new();
    let is_new = |(company, terminal): &(Vec<Given>, bool)| {
        let key: Vec<_> = company.iter().map(|given| (given.knob.topic.path.clone(), typed(&given.value))).collect();
        !key.is_empty() && seen.insert((key, *terminal))
    };
    let chosen = first.map(on_pipe).chain(on_terminal).chain(rest.map(on_pipe)).filter(is_new).take(budget);
    let basics = (!required.is_empty()).then_some((Vec::new(), false)).into_iter().chain([(Vec::new(), true)]);
    let context = |(company, terminal): (Vec<Given<'k>>, bool), strained| Context {
        company: [required, &company].concat(),
        terminal,
        strained,
    };
    let clashes =
        overwriting(stage, &companions).into_iter().take(budget).map(|given| context((vec![given], false), true));
    basics.chain(chosen).map(|one| context(one, false)).chain(clashes).collect()
}

/// Those that write the file which they name, each aimed at one that exists.
fn overwriting<'k>(stage: &Stage, companions: &[&Companion<'k>]) -> Vec<Given<'k>> {
    let files = stage.situation.work_files().filter(|(_, content)| matches!(content, Content::Bytes(_)));
    let Some((existing, _)) = files.min_by_key(|(name, _)| stage.plain().args.iter().any(|word| word == name)) else {
        return Vec::new();
    };
    let writers = companions.iter().filter(|companion| companion.writes && companion.given.value.is_string());
    writers.take(2).map(|writer| Given { value: existing.into(), ..writer.given.clone() }).collect()
}
