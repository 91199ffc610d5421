//! The commands and flags of one program, and what becomes of each flag on each command.

use rustc_hash::{FxHashMap, FxHashSet};
use upheld_registry::{dedented, is_within};

use super::{CommandDraft, Context, Declarations, OptionDraft, Scope, by_hand};
use crate::graph::{Frames, ObjectId, Search, Site, Target};
use crate::{Access, Cli, Command, Facts, Fate, Gap, HelpText, Opt, Sharing, Way};

const MOST_COMMANDS: usize = 5000;
const MOST_WORDS: usize = 8;
const PROBE: &str = "`upheld probe` can check its flags";

/// A command of the program, with the words that lead to it.
struct Placed {
    words: String,
    draft: CommandDraft,
    /// The code that other commands run, and this one and those below it do not.
    excluded: Option<Frames>,
}

pub(super) fn extract(scope: &Scope, declared: &Declarations, context: &Context, facts: &mut Facts) {
    let (top, mut others) = parsers(scope, declared);
    let mut used = FxHashSet::default();
    let mut placed = place(scope, declared, &top, &mut used);
    // What it leaves over may go to a parser that is called in a way that is not seen.
    let leaves_words = |it: &Placed| {
        it.draft.open_flags || it.draft.options.iter().any(|own| own.hyphen_values == crate::HyphenValues::Always)
    };
    if placed.iter().any(leaves_words) {
        let (entry, known) = (scope.entry_frames(), [&top[..], &others].concat());
        let unseen = scope.starts.from(scope.graph.floating(), &entry, &[]);
        let is_parsed = |draft: &CommandDraft| draft.parsed_at.iter().any(|site| scope.has(*site) && unseen.has(*site));
        others.extend(
            declared
                .commands
                .iter()
                .filter(|(it, draft)| is_parsed(draft) && !known.contains(it) && !used.contains(*it))
                .map(|it| *it.0),
        );
    }
    let mut cli = Cli::default();
    let mut unplaced: Vec<OptionDraft> = declared.unplaced.iter().filter(|it| scope.has(it.site)).cloned().collect();
    let mut is_open = !unplaced.is_empty();
    for other in &others {
        let parts = place(scope, declared, &[*other], &mut used);
        is_open |= !declared.commands[other].is_preliminary;
        unplaced.extend(parts.into_iter().flat_map(|part| part.draft.options));
    }
    // What the other programs of the project parse is not astray.
    let parsed = declared.commands.iter().filter(|(_, draft)| !draft.parsed_at.is_empty());
    let mut taken: Vec<ObjectId> = parsed.map(|(object, _)| *object).collect();
    while let Some(draft) = taken.pop().map(|object| (used.insert(object), &declared.commands[&object])) {
        taken.extend(draft.1.children.iter().chain(&draft.1.includes).filter(|it| !used.contains(*it)));
    }
    let spans: FxHashSet<_> = used.iter().map(|object| scope.flow.place(declared.commands[object].site)).collect();
    let astray = declared.commands.iter().filter(|(object, it)| !used.contains(*object) && scope.has(it.site));
    let astray: Vec<&CommandDraft> =
        astray.map(|(_, it)| it).filter(|it| !spans.contains(&scope.flow.place(it.site))).collect();
    cli.unplaced_commands.extend(astray.iter().flat_map(|draft| draft.names.iter().cloned()));
    unplaced.extend(astray.iter().flat_map(|draft| draft.options.iter().cloned()));
    // What is not known to be a parser can be this one only if that has gone out of sight.
    let is_seen = |top: &ObjectId| declared.commands[top].parsed_at.iter().any(|site| scope.runs.has(*site));
    let is_lost =
        scope.graph.is_typed() || !top.iter().any(is_seen) || used.iter().any(|object| scope.graph.is_lost(*object));
    let unknown = declared.unknown.iter().find(|site| scope.has(**site) && (is_lost || placed.is_empty()));
    let has_stray_flags = astray.iter().any(|draft| draft.names.is_empty() && !draft.options.is_empty());
    let parents: FxHashSet<String> =
        placed.iter().filter(|it| !it.draft.children.is_empty()).map(|it| it.words.clone()).collect();
    for Placed { words, draft, .. } in &mut placed {
        draft.open_flags |= is_open || has_stray_flags || unknown.is_some();
        draft.open_commands |=
            (is_open || !cli.unplaced_commands.is_empty()) && (words.is_empty() || parents.contains(words));
    }
    let raw = by_hand::Comparisons::of(scope);
    exclude_other_commands(scope, &mut placed);
    cli.commands = placed.iter().map(|command| describe(scope, command, &placed)).collect();
    drop_expected_gaps(&mut cli);
    cli.unplaced = unplaced.iter().map(|option| finish(scope, option, None)).collect();
    cli.unplaced.sort_by(|a, b| (&a.place, &a.key, a.fate.is_dropped()).cmp(&(&b.place, &b.key, b.fate.is_dropped())));
    cli.unplaced.dedup_by(|a, b| (&a.place, &a.key) == (&b.place, &b.key));
    cli.other_flags.extend(unplaced.iter().filter(|it| !it.positional).flat_map(|it| it.spellings.iter().cloned()));
    cli.other_flags.extend(placed.iter().flat_map(|command| command.draft.other_flags.iter().cloned()));
    cli.other_flags.extend(raw.flags.iter().map(|(flag, _)| flag.clone()));
    if let Some(Placed { draft, .. }) = placed.first() {
        (cli.abbreviates, cli.has_single_dashes) = (draft.abbreviates, draft.has_single_dashes);
        cli.has_free_order = draft.has_free_order;
        cli.unplaced_commands.extend(draft.other_commands.iter().cloned());
    }
    cli.default_command =
        placed.iter().find(|it| it.draft.is_default && !it.words.contains(' ')).map(|it| it.words.clone());
    settle_namesakes(&mut cli, &raw);
    for option in cli.commands.iter_mut().flat_map(|command| &mut command.options).chain(&mut cli.unplaced) {
        if let (Fate::Dropped { doubt, .. }, Some(site)) = (&mut option.fate, raw.passed_on) {
            *doubt =
                Some(format!("the command line is passed on at {}, and may take effect there", scope.flow.at(site)));
        }
    }
    let imports = scope.graph.units.iter().filter(|unit| scope.has_module(unit.module)).flat_map(|unit| &unit.targets);
    let is_parser = |path: &str| {
        context
            .other_parsers
            .iter()
            .any(|it| path.strip_prefix(it).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '.'])))
    };
    let other_parser = imports
        .clone()
        .find_map(|it| if let Target::Foreign(path) = it { is_parser(path).then_some(*path) } else { None });
    match (other_parser, cli.commands.is_empty()) {
        (Some(parser), true) => {
            cli.not_understood = Some(format!("it uses {parser}, which is not understood; {PROBE}"))
        }
        (Some(parser), false) => cli.doubt = Some(format!("it uses {parser} too, which is not understood; {PROBE}")),
        (None, true) if !cli.unplaced.is_empty() || !others.is_empty() => {
            cli.not_understood = Some(format!("it is not known which of its parsers comes first; {PROBE}"));
        }
        (None, true) if unknown.is_some() => {
            cli.not_understood = unknown.map(|site| {
                format!("flags are added at {} to a parser that is not known; {PROBE}", scope.flow.at(*site))
            });
        }
        (None, true) => raw.describe(scope, &mut cli, PROBE),
        (None, false) => {}
    }
    let known = imports.clone().find_map(|it| {
        if let Target::Foreign(path) = it { context.parsers.contains(&path.as_str()).then_some(*path) } else { None }
    });
    if let Some(parser) = known.filter(|_| cli.commands.is_empty() && cli.not_understood.is_none()) {
        cli.not_understood = Some(format!("it uses {parser} in a way that is not understood; {PROBE}"));
    }
    if scope.entry.modules.is_empty() {
        cli.not_understood = Some(format!("the file that it starts from was not found; {PROBE}"));
    }
    if cli.commands.is_empty() && cli.not_understood.is_none() && imports.into_iter().any(|it| *it == Target::Missing) {
        cli.not_understood = Some(format!("it imports a file that is not read; {PROBE}"));
    }
    add_help_and_variables(scope, &placed, &cli, facts);
    facts.cli = cli;
}

/// The parser that gets the program's command line first, and the others that it runs. Each call of a function
/// that makes a parser has a copy of it.
fn parsers(scope: &Scope, declared: &Declarations) -> (Vec<ObjectId>, Vec<ObjectId>) {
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
fn place(scope: &Scope, declared: &Declarations, tops: &[ObjectId], used: &mut FxHashSet<ObjectId>) -> Vec<Placed> {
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

fn exclude_other_commands(scope: &Scope, placed: &mut [Placed]) {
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

fn describe(scope: &Scope, command: &Placed, all: &[Placed]) -> Command {
    let Placed { words, draft, excluded } = command;
    let mut options: Vec<Opt> = Vec::new();
    let mut spellings: FxHashSet<&str> = FxHashSet::default();
    for own in &draft.options {
        let mut option = finish(scope, own, excluded.as_ref());
        if let Some(first) = options.iter_mut().find(|it| it.key == option.key && it.positional == option.positional) {
            // Two branches may each declare it in their own way.
            first.gaps.retain(|_| option.fate.is_dropped());
            first.fate = first.fate.clone().or(|| option.fate);
            first.declared.default.take_if(|default| Some(&*default) != option.declared.default.as_ref());
            continue;
        }
        option.declared.short.take_if(|short| spellings.contains(format!("-{short}").as_str()));
        option.declared.aliases.retain(|alias| !spellings.contains(alias.as_str()));
        if !spellings.contains(own.name()) {
            spellings.extend(own.spellings.iter().map(String::as_str));
            add_gaps(scope, command, all, own, &mut option);
            options.push(option);
        }
    }
    let mut declared = draft.declared.clone();
    let (above, _) = words.rsplit_once(' ').unwrap_or_default();
    let siblings = || all.iter().filter(|other| other.words.rsplit_once(' ').unwrap_or_default().0 == above);
    let before = siblings().take_while(|other| other.words != *words);
    let is_taken = |alias: &String| {
        siblings().any(|other| other.words.rsplit(' ').next() == Some(alias))
            || before.clone().any(|it| it.draft.declared.aliases.contains(alias))
    };
    declared.aliases.retain(|alias| !is_taken(alias) && !alias.is_empty());
    let long = if declared.long_about.is_empty() { &declared.about } else { &declared.long_about };
    (declared.about, declared.long_about) =
        (summary(if declared.about.is_empty() { long } else { &declared.about }), declared.long_about.clone());
    declared.long_about =
        if declared.long_about.is_empty() { in_full(&draft.declared.about) } else { dedented(&declared.long_about) };
    declared.long_about = Some(declared.long_about).filter(|long| *long != declared.about).unwrap_or_default();
    Command {
        words: words.clone(),
        declared,
        place: scope.flow.place(draft.site),
        flag_spellings: Vec::new(),
        options,
        open_flags: draft.open_flags,
        open_commands: draft.open_commands,
        takes_arguments: draft.takes_arguments,
        has_version: draft.has_version,
        has_help: !draft.lacks_help,
        has_short_help: false,
    }
}

/// Finds the commands that offer the flag and do not read it, where others do.
fn add_gaps(scope: &Scope, command: &Placed, all: &[Placed], draft: &OptionDraft, option: &mut Opt) {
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
fn drop_expected_gaps(cli: &mut Cli) {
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
fn in_full(help: &str) -> String {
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

/// A flag that another parser takes, or that the program looks for itself, may be declared only for the help.
fn settle_namesakes(cli: &mut Cli, raw: &by_hand::Comparisons) {
    let read = cli.unplaced.iter().filter(|option| !option.fate.is_dropped()).flat_map(Opt::spellings);
    let read: FxHashSet<String> = read.chain(raw.flags.iter().map(|(flag, _)| flag.clone())).collect();
    let all = cli.commands.iter_mut().flat_map(|command| &mut command.options).chain(&mut cli.unplaced);
    for option in all.filter(|it| it.fate.is_dropped() && it.spellings().iter().any(|own| read.contains(own))) {
        option.fate = Fate::Unknown("the program looks for its spelling elsewhere too".to_owned());
    }
}

fn add_help_and_variables(scope: &Scope, placed: &[Placed], cli: &Cli, facts: &mut Facts) {
    for Placed { draft, .. } in placed {
        let texts = draft.help.iter().chain([&draft.declared.about]).filter(|text| !text.is_empty());
        facts.help.extend(texts.map(|text| HelpText {
            text: text.clone(),
            place: scope.flow.place(draft.site),
            presumed: false,
        }));
    }
    for option in cli.commands.iter().flat_map(|command| &command.options).chain(&cli.unplaced) {
        facts.help.push(HelpText { text: option.help.clone(), place: option.place.clone(), presumed: false });
        let access = |name: &String| Access::new(name.clone(), Way::Flag, option.place.clone(), option.fate.clone());
        facts.variables.accesses.extend(option.declared.env.iter().map(access));
    }
}
