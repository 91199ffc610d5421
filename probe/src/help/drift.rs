//! Which differences between a registry and the help are faults. A help text tells less than source code does.

use upheld_registry::{Certainty, Change, Drift, MemberKind, Registry, is_within, spelling};

use super::Help;

/// Whether `drift`, between `declared` and the help's surface, is one to report and to mend.
pub fn certainty(help: &Help, declared: &Registry, drift: &Drift) -> Certainty {
    let command = if drift.kind == MemberKind::Command { &drift.name } else { &drift.command };
    let flag = declared.flags_of(&drift.command).find(|(key, _)| spelling(key) == drift.name).map(|(_, flag)| flag);
    let is_unlisted = flag.is_some_and(|flag| flag.hidden || flag.cfg.is_some())
        || declared.commands.iter().any(|(words, it)| is_within(command, words) && (it.hidden || it.cfg.is_some()));
    let unread = help.unread.iter().find(|words| is_within(command, words) && drift.name != **words);
    // People name arguments freely, so the help's names count only where the registry uses them.
    let shares_arguments = || {
        let mut ours = declared.arguments_of(command).map(|(name, _)| name).peekable();
        ours.peek().is_none() || ours.any(|name| help.surface.arguments_of(command).any(|(other, _)| other == name))
    };
    let is_compared = match drift.kind {
        MemberKind::Command => drift.name != "help",
        MemberKind::Flag => !["--help", "-help", "-h"].contains(&drift.name.as_str()) && (drift.path[0] != "setting"),
        MemberKind::Argument => shares_arguments(),
        _ => false,
    };
    match &drift.change {
        _ if !is_compared => Certainty::Harmless,
        Change::Removed if is_unlisted => Certainty::Harmless,
        Change::Removed => {
            unread.map_or(Certainty::Certain, |words| Certainty::Doubtful(format!("`{words}` has no help of its own")))
        }
        // That the help leaves something out does not make it untrue.
        Change::Differs { field, found, .. }
            if ["none", "false", "a switch"].contains(&found.as_str()) || ["aliases", "global"].contains(field) =>
        {
            Certainty::Harmless
        }
        _ => Certainty::Certain,
    }
}
