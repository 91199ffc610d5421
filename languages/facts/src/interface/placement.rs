//! Which parser is a program's own, and where each of its commands stands.

use rustc_hash::{FxHashMap, FxHashSet};
use upheld_registry::is_within;

use super::{CommandDraft, Declarations, OptionDraft, Scope};
use crate::graph::{Frames, ObjectId, Site};

const MOST_COMMANDS: usize = 5000;
const MOST_WORDS: usize = 8;

/// A command of the program, with the words that lead to it.
pub(super) struct Placed {
    pub words: String,
    pub draft: CommandDraft,
    /// The code that other commands run, and this one and those below it do not.
    pub excluded: Option<Frames>,
}

/// The parser that gets the program's command line first, and the others that it runs. Each call of a function
/// that makes a parser has a copy of it.
pub(super) fn parsers(scope: &Scope, declared: &Declarations) -> (Vec<ObjectId>, Vec<ObjectId>) {
    let below: FxHashSet<ObjectId> =
        declared.commands.values().flat_map(|it| it.children.iter().chain(&it.includes)).copied().collect();
    let roots = || declared.commands.iter().filter(|(object, draft)| !below.contains(*object) && !draft.is_part);
    let parsed = |holds: &dyn Fn(Site) -> bool| -> Vec<ObjectId> {
        roots()
            .filter(|(_, draft)| draft.parsed_at.iter().any(|site| scope.has(*site) && holds(*site)))
            .map(|it| *it.0)
            .collect()
    };
    let mut found = parsed(&|site| scope.runs.has(site));
    if found.iter().all(|object| declared.commands[object].is_preliminary) {
        found = parsed(&|_| true);
    }
    if found.is_empty() {
        let is_handed_over = |object: ObjectId| scope.flow.given_at(object).is_some_and(|site| scope.has(site));
        found.extend(roots().map(|(object, _)| *object).filter(|object| is_handed_over(*object)));
    }
    let size = |object: &ObjectId| {
        let parts = place(scope, declared, &[*object], &mut FxHashSet::default());
        parts.iter().map(|part| part.draft.options.len() + usize::from(!part.words.is_empty())).sum::<usize>()
    };
    found.sort_by_cached_key(|object| (declared.commands[object].is_preliminary, std::cmp::Reverse(size(object))));
    let place_of = |object: &ObjectId| scope.flow.place(declared.commands[object].site);
    let first = found.first().map(place_of);
    let (copies, mut others): (Vec<ObjectId>, Vec<ObjectId>) =
        found.iter().partition(|it| Some(place_of(it)) == first && size(it) == size(&found[0]));
    others.retain(|object| size(object) > 0);
    let mut places = FxHashSet::default();
    let rivals = others.iter().filter(|it| !declared.commands[*it].is_preliminary && places.insert(place_of(it)));
    match copies.first().map_or(0, size) >= 2 * rivals.map(size).sum::<usize>() {
        true => (copies, others),
        false => (Vec::new(), found),
    }
}

/// The top level, of which there may be several copies, and the commands below it, parents first.
pub(super) fn place(
    scope: &Scope,
    declared: &Declarations,
    tops: &[ObjectId],
    used: &mut FxHashSet<ObjectId>,
) -> Vec<Placed> {
    let mut placed: Vec<Placed> = Vec::new();
    let mut taken: FxHashMap<String, usize> = FxHashMap::default();
    let mut work = Vec::from_iter(tops.iter().map(|top| (String::new(), *top, vec![*top])));
    while let Some((words, object, path)) = work.pop().filter(|_| placed.len() < MOST_COMMANDS) {
        let mut draft = declared.commands[&object].clone();
        let (mut parts, mut next) = (vec![object], 0);
        while let Some(&part) = parts.get(next) {
            let is_given = scope.flow.given_at(part).is_some();
            let own = declared.commands.get(&part);
            draft.open_flags |= is_given || own.is_none_or(|own| own.open_flags);
            draft.open_commands |= is_given && (tops.contains(&part) || !draft.children.is_empty());
            if let Some(own) = own {
                draft.options.extend(own.options.iter().filter(|it| next > 0 && scope.has(it.site)).cloned());
                parts.extend(own.includes.iter().filter(|it| !parts.contains(it)).collect::<Vec<_>>());
            }
            next += 1;
        }
        used.extend(parts.into_iter().filter(|part| declared.commands.contains_key(part)));
        draft.open_flags |= draft.values.iter().any(|record| scope.flow.given_at(*record).is_some());
        let can_be_typed = |option: &OptionDraft| option.positional || !option.name().contains([' ', '=', '\n']);
        draft.options.retain(|option| scope.has(option.site) && can_be_typed(option));
        for child in draft.children.clone().into_iter().rev().filter(|child| !path.contains(child)) {
            let own = &declared.commands[&child];
            let is_word =
                |name: &&String| !name.is_empty() && !name.contains(|it: char| it.is_whitespace() || it.is_control());
            // The flags of a command that a loop makes cannot be told from those of its siblings.
            let is_blurred = own.names.len() != 1 && !own.options.is_empty() || path.len() >= MOST_WORDS;
            draft.open_commands |= scope.has(own.site) && (is_blurred || !own.names.iter().any(|name| is_word(&name)));
            let names = own.names.iter().rev().filter(is_word).filter(|_| !is_blurred && scope.has(own.site));
            work.extend(names.map(|name| {
                (format!("{words} {name}").trim_start().to_owned(), child, [&path[..], &[child]].concat())
            }));
        }
        match taken.get(&words) {
            Some(&first) => {
                let first = &mut placed[first].draft;
                first.options.extend(draft.options);
                first.handlers.extend(draft.handlers);
                (first.open_flags, first.open_commands) =
                    (first.open_flags || draft.open_flags, first.open_commands || draft.open_commands);
            }
            None => {
                taken.insert(words.clone(), placed.len());
                placed.push(Placed { words, draft, excluded: None });
            }
        }
    }
    placed
}

pub(super) fn exclude_other_commands(scope: &Scope, placed: &mut [Placed]) {
    let frames_of = |command: &Placed| -> Vec<u32> {
        command.draft.handlers.iter().flat_map(|it| scope.graph.frames_of_function(*it)).copied().collect()
    };
    let handlers: Vec<u32> = placed.iter().flat_map(frames_of).collect();
    if handlers.len() < 2 {
        return;
    }
    let entry = scope.entry_frames();
    let common = scope.starts.from(&[&entry[..], scope.graph.floating()].concat(), &entry, &handlers);
    let of_commands = scope.starts.from(&handlers, &entry, &[]).without(&common);
    for index in 0..placed.len() {
        let words = &placed[index].words;
        let related = placed.iter().filter(|other| is_within(&other.words, words) || is_within(words, &other.words));
        // Without a handler, it is not known what a command runs.
        let is_known =
            |it: &Placed| !it.draft.open_commands && (!frames_of(it).is_empty() || !it.draft.children.is_empty());
        if related.clone().filter(|other| is_within(&other.words, words)).all(is_known) {
            let own: Vec<u32> = related.flat_map(frames_of).collect();
            placed[index].excluded = Some(of_commands.clone().without(&scope.starts.from(&own, &entry, &[])));
        }
    }
}
