//! One flag or argument: its declaration, and what becomes of it on each command.

use upheld_registry::{dedented, is_within};

use super::placement::Placed;
use super::{OptionDraft, Scope};
use crate::graph::{Frames, Search};
use crate::{Cli, Fate, Gap, Opt, Sharing};

/// Finds the commands that offer the flag and do not read it, where others do.
pub(super) fn add_gaps(scope: &Scope, command: &Placed, all: &[Placed], draft: &OptionDraft, option: &mut Opt) {
    let reads = |other: &Placed| !fate_of(scope, draft, other.excluded.as_ref()).is_dropped();
    let gap = |other: &Placed, shared: Sharing, siblings_reading: usize, siblings: usize| {
        let (command, place) = (other.words.clone(), scope.flow.place(other.draft.site));
        Gap::Command { command, place, shared, siblings_reading, siblings }
    };
    if option.fate.is_dropped() && command.excluded.is_some() {
        let is_same = |own: &OptionDraft| own.name() == draft.name() && scope.flow.place(own.site) == option.place;
        let others = all.iter().filter(|other| other.words != command.words);
        let shared = others.filter_map(|other| Some((other, other.draft.options.iter().find(|own| is_same(own))?)));
        let fates: Vec<Fate> = shared.map(|(other, own)| fate_of(scope, own, other.excluded.as_ref())).collect();
        if let Some(fate) = fates.iter().find(|fate| !fate.is_dropped()) {
            let reading = fates.iter().filter(|fate| !fate.is_dropped()).count();
            // A helper may declare it for some of its callers only.
            let is_offered = !scope.graph.is_conditional(draft.site);
            option.gaps.extend(is_offered.then(|| gap(command, Sharing::Flattened, reading, fates.len())));
            option.fate = fate.clone();
        }
    } else if draft.declared.global && option.fate.is_used() {
        let is_leaf = |other: &&Placed| other.draft.children.is_empty() && other.words != command.words;
        let below: Vec<&Placed> =
            all.iter().filter(|it| is_within(&it.words, &command.words)).filter(is_leaf).collect();
        let ignoring: Vec<&&Placed> = below.iter().filter(|other| !reads(other)).take(below.len() / 2 + 1).collect();
        let gaps =
            ignoring.iter().map(|other| gap(other, Sharing::Inherited, below.len() - ignoring.len(), below.len() - 1));
        option.gaps.extend(gaps.filter(|_| ignoring.len() * 3 <= below.len()));
    }
    let search = Search { excluded: command.excluded.as_ref(), ignores_length: true, ..Search::default() };
    if draft.is_list && draft.effect.is_none() && option.fate.is_used() && option.gaps.is_empty() {
        option.gaps.extend(scope.flow.search(&draft.sources, search).is_dropped().then_some(Gap::Counted));
    }
}

/// A command that ignores several inherited flags is of another sort than its siblings, and needs none of them.
pub(super) fn drop_expected_gaps(cli: &mut Cli) {
    let inherited = |gap: &Gap| {
        if let Gap::Command { command, shared: Sharing::Inherited, .. } = gap { Some(command.clone()) } else { None }
    };
    let all: Vec<String> =
        cli.commands.iter().flat_map(|it| &it.options).flat_map(|it| &it.gaps).filter_map(inherited).collect();
    for option in cli.commands.iter_mut().flat_map(|command| &mut command.options) {
        option
            .gaps
            .retain(|gap| inherited(gap).is_none_or(|own| all.iter().filter(|other| **other == own).count() == 1));
    }
}

fn fate_of(scope: &Scope, draft: &OptionDraft, excluded: Option<&Frames>) -> Fate {
    let search = Search { excluded, is_object: draft.is_object, ..Search::default() };
    let doubt = match draft.spellings.iter().any(|own| ["-h", "-help", "--help"].contains(&own.as_str()))
        && draft.declared.value.is_none()
    {
        true => Some("it may be declared so that the program goes on to print its own help".to_owned()),
        false => draft.is_checked.then(|| "the function that converts its value may do more with it".to_owned()),
    };
    draft
        .effect
        .clone()
        .unwrap_or(Fate::Dropped { trail: Vec::new(), doubt })
        .or(|| scope.flow.search(&draft.sources, search))
}

pub(super) fn finish(scope: &Scope, draft: &OptionDraft, excluded: Option<&Frames>) -> Opt {
    let (name, mut declared) = (draft.name(), draft.declared.clone());
    let others = draft.spellings.iter().filter(|it| *it != name);
    let short = others.clone().find(|it| it.chars().count() == 2);
    declared.short = short.and_then(|short| short.chars().nth(1));
    declared.aliases = others.filter(|it| Some(*it) != short).cloned().collect();
    (declared.about, declared.long_about) = (summary(&draft.help), in_full(&draft.help));
    declared.multiple_values = declared.value.is_some() && draft.extra_values > 0;
    declared
        .default
        .take_if(|default| default.is_empty() || declared.value.is_none() && !draft.positional && default == "false");
    if declared.default.as_ref().is_some_and(|default| !declared.choices.contains(default)) {
        declared.choices.clear();
    }
    let takes_fallback = declared.default.is_none() && declared.value.is_some();
    Opt {
        key: name.strip_prefix("--").unwrap_or(name).to_owned(),
        positional: draft.positional,
        declared,
        place: scope.flow.place(draft.site),
        help: draft.help.clone(),
        identifier: draft.identifier.clone(),
        hyphen_values: draft.hyphen_values,
        extra_values: draft.extra_values,
        last: false,
        fate: fate_of(scope, draft, excluded),
        marked_unused: false,
        gaps: Vec::new(),
        fallbacks: if takes_fallback { scope.flow.fallbacks(&draft.sources) } else { Vec::new() },
    }
}

/// All of a help text, if it has more than its summary.
pub(super) fn in_full(help: &str) -> String {
    let (first, rest) = help.trim().split_once('\n').unwrap_or_default();
    let whole = format!("{first}\n{}{}", if rest.starts_with('\n') { "\n" } else { "" }, dedented(rest));
    if whole.split_whitespace().eq(summary(help).split(' ')) || first.is_empty() { String::new() } else { whole }
}

/// The first paragraph, on one line.
pub(super) fn summary(help: &str) -> String {
    help.trim()
        .lines()
        .take_while(|line| !line.trim().is_empty())
        .flat_map(str::split_whitespace)
        .collect::<Vec<_>>()
        .join(" ")
}
