//! How much of a program is in the source that was read.

use std::path::Path;

use upheld_facts::{Command, Facts, SettingShape};
use upheld_registry::{Change, Drift, MemberKind, Registry, drift};
use upheld_report::{Coverage, Kind, Member};

use crate::{Subject, surface};

pub(crate) const COMMAND_LINE: [MemberKind; 3] = [MemberKind::Command, MemberKind::Flag, MemberKind::Argument];

/// An entry for each kind, also one of which no member was found.
pub(crate) fn of_program(subject: &Subject, facts: &Facts, is_read: bool, members: &[Member]) -> Vec<Coverage> {
    let cli = &facts.cli;
    let any_open = |what: &str, is_open: fn(&Command) -> bool| {
        let own = || {
            cli.commands
                .iter()
                .any(is_open)
                .then(|| format!("some of its {what} are declared in a way that is not understood"))
        };
        cli.not_understood.clone().or_else(|| cli.doubt.clone()).or_else(own)
    };
    let open_table = facts.settings.iter().find(|setting| setting.shape == SettingShape::OpenTable);
    let open_table = open_table.map(|table| match table.key.as_str() {
        "" => "its configuration takes keys that cannot be seen".to_owned(),
        key => format!("`{key}` takes keys that cannot be seen"),
    });
    let open_prefix =
        facts.routes.open.first().map(|it| format!("requests below `{it}/` go to code that cannot be followed"));
    let doubts = [
        (Kind::Command, any_open("commands", |command| command.open_commands)),
        (Kind::Flag, any_open("flags", |command| command.open_flags)),
        (Kind::Argument, any_open("flags", |command| command.open_flags)),
        (Kind::Setting, facts.settings_doubt.clone().or(open_table)),
        (Kind::Env, about_variables(facts)),
        (Kind::Route, facts.routes.doubt.clone().or(open_prefix)),
    ];
    let about_all = if is_read { unseen_code(facts) } else { Some("its source is not read".to_owned()) };
    let found_any = |kind: Kind| is_read && members.iter().any(|member| member.kind == kind);
    doubts.map(|(kind, doubt)| Coverage::new(&subject.name, kind, found_any(kind), about_all.clone().or(doubt))).into()
}

fn unseen_code(facts: &Facts) -> Option<String> {
    facts.skipped.first().map(|(place, fault)| format!("{} {fault}", place.file)).or_else(|| facts.generated.clone())
}

/// Why the program may read more variables than it is seen to.
pub(crate) fn about_variables(facts: &Facts) -> Option<String> {
    let dynamic = facts.variables.dynamic.as_ref();
    let dynamic =
        dynamic.map(|at| format!("a variable whose name cannot be worked out is read at {}:{}", at.file, at.line));
    dynamic.or_else(|| unseen_code(facts))
}

/// Whether the registry is that of another program, which only has the name or the directory of the one whose source is read.
pub(crate) fn is_another_program(subject: &Subject, facts: &Facts) -> bool {
    let Some(declared) = subject.declared() else { return false };
    if declared.program.run.is_empty() {
        return facts.is_library
            && facts.skipped.is_empty()
            && facts.cli.commands.is_empty()
            && has_command_line(declared);
    }
    if runs_the_target(subject) {
        return false;
    }
    // `run` may also be a script around the Rust program. The source then has most of what is declared.
    let kinds: &[MemberKind] = if has_command_line(declared) {
        &COMMAND_LINE
    } else {
        &[MemberKind::Setting, MemberKind::Env, MemberKind::Route]
    };
    let all: usize = kinds.iter().map(|kind| declared.members(*kind).len()).sum();
    let drifts = drift(declared, &surface::found(subject, facts));
    let lacking = drifts.iter().filter(|it| it.change == Change::Removed && kinds.contains(&it.kind)).count();
    lacking * 2 >= all
}

pub(crate) fn has_command_line(registry: &Registry) -> bool {
    !(registry.commands.is_empty() && registry.flags.is_empty() && registry.arguments.is_empty())
}

/// Whether `run` is left out, is a call of cargo, or names the binary as cargo builds or installs it.
pub(crate) fn runs_the_target(subject: &Subject) -> bool {
    let run = &subject.surface.program.run;
    let is_named = |word: &str, name: &str| word.trim_end_matches(".exe").rsplit(['/', '\\']).next() == Some(name);
    if subject.target.is_some() && !subject.is_rust {
        return run.is_empty() || run.iter().take(3).any(|word| subject.is_started_by(word));
    }
    let is_built = |word: &str| Path::new(word).iter().any(|directory| directory == "target");
    run.first().is_none_or(|first| is_named(first, "cargo"))
        || subject.cargo.as_ref().is_some_and(|binary| {
            run[0] == binary.name || run.iter().any(|word| is_named(word, &binary.name) && is_built(word))
        })
}

/// Whether the registry's command line is that of the program's `--help`, which `run` starts.
pub(crate) fn is_known_by_help(subject: &Subject) -> bool {
    !runs_the_target(subject) || help_outranks_source(subject)
}

/// Whether the source is read, and the help has the last word all the same: outside Rust, much of it is computed.
pub(crate) fn help_outranks_source(subject: &Subject) -> bool {
    subject.target.is_some() && !subject.is_rust && !subject.surface.program.run.is_empty()
}

/// Why the program may have a member that the source does not show. Without a doubt, the member is gone.
pub(crate) fn doubt(subject: &Subject, facts: &Facts, missing: &Drift) -> Option<String> {
    if let unseen @ Some(_) = unseen_code(facts) {
        return unseen;
    }
    if !runs_the_target(subject) {
        return Some("`run` starts another program than the one whose source is read".to_owned());
    }
    match missing.kind {
        // Where the command line is in another crate, the configuration is likely there too.
        MemberKind::Setting if facts.cli.commands.is_empty() && has_command_line(&subject.surface) => {
            about_command_line(facts, missing)
        }
        MemberKind::Setting => about_setting(facts, &missing.name),
        MemberKind::Route => {
            let path = missing.name.split_once(' ').map_or("", |(_, path)| path);
            let is_open = !facts.routes.understood
                || facts.routes.doubt.is_some()
                || facts.routes.open.iter().any(|prefix| path.starts_with(prefix));
            is_open.then(|| "its router cannot be followed".to_owned())
        }
        _ => about_command_line(facts, missing),
    }
}

fn about_setting(facts: &Facts, key: &str) -> Option<String> {
    let mut open = facts.settings.iter().filter(|setting| setting.shape == SettingShape::OpenTable);
    if open.any(|table| table.key.is_empty() || key.starts_with(&format!("{}.", table.key))) {
        Some("its configuration takes keys that cannot be seen".to_owned())
    } else if !facts.settings.iter().any(|setting| setting.certain) {
        Some("no code that loads its configuration was found".to_owned())
    } else {
        facts.settings_doubt.clone()
    }
}

fn about_command_line(facts: &Facts, missing: &Drift) -> Option<String> {
    let cli = &facts.cli;
    let words = if missing.kind == MemberKind::Command { &missing.name } else { &missing.command };
    let rest = |above: &str| format!("{words} ").strip_prefix(format!("{above} ").trim_start()).map(str::to_owned);
    let known = cli.commands.iter().filter_map(|command| Some((command, rest(&command.words)?)));
    let Some((nearest, rest)) = known.max_by_key(|(command, _)| command.words.len()) else {
        return Some(cli.not_understood.clone().unwrap_or_else(|| "no command-line parser was found".to_owned()));
    };
    let (is_open, what) = match rest.split_whitespace().next() {
        Some(word) => {
            // A part that is flattened in, and cannot be seen, may bring the subcommands.
            let is_leaf =
                !cli.commands.iter().any(|it| it.words != nearest.words && it.words.starts_with(&nearest.words));
            let is_elsewhere = cli.other_commands.iter().chain(&cli.unplaced_commands).any(|other| other == word);
            (nearest.open_commands || (nearest.open_flags && is_leaf) || is_elsewhere, "commands")
        }
        None if missing.kind == MemberKind::Argument => (nearest.open_flags || nearest.open_commands, "arguments"),
        // A setting's flag may be on any command.
        None if missing.path[0] == "setting" => {
            let is_open = cli.commands.iter().any(|command| command.open_flags || command.open_commands);
            (is_open || cli.other_flags.contains(&missing.name), "flags")
        }
        None => (nearest.open_flags || cli.other_flags.contains(&missing.name), "flags"),
    };
    cli.doubt
        .clone()
        .or_else(|| is_open.then(|| format!("some of its {what} are declared in a way that is not understood")))
}
