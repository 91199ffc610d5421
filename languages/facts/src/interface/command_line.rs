//! The command line of one program, with the doubts about it.

use rustc_hash::FxHashSet;
use upheld_registry::dedented;

use super::options::{add_gaps, drop_expected_gaps, finish, in_full, summary};
use super::placement::{Placed, exclude_other_commands, parsers, place};
use super::{CommandDraft, Context, Declarations, OptionDraft, Scope, by_hand};
use crate::graph::{ObjectId, Target};
use crate::{Access, Cli, Command, Facts, Fate, HelpText, Opt, Way};

const PROBE: &str = "`upheld probe` can check its flags";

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
