//! `doc-ghost`: a document or a help text names a command, flag, setting or variable that does not exist.

mod invocation;

use upheld_facts::{Command, Opt, Setting};
use upheld_registry::variable_matches;
use upheld_report::Finding;

use self::invocation::Refused;
use super::Case;
use super::case::typed;
use super::ghost::{self, Ghost, nearest};
use crate::mentions::{Arguments, FlagUse, Form, Mention, Standing, is_built_in};
use crate::{Rule, Verdicts};

pub(super) const RULE: Rule = Rule {
    id: "doc-ghost",
    commands: &["check"],
    summary: "A document or a help text names a command, flag, setting or variable that does not exist.",
    explanation: "upheld parses the command lines in documents and help texts as the program would, so each flag \
        must exist on the command that it is given to. It also checks lists of options, pasted help, man pages, \
        flags in prose and sample configuration.\n\n\
        It is an error if the context shows that the name is meant for this program, or if it is one letter away \
        from a name that exists. A flag or a command that stands alone in prose gets a warning. So does a sample \
        that is not described as the program's configuration.\n\n\
        Not reported: changelogs and upgrade notes, sentences about what was removed or is planned, the flags of \
        other programs, and any command whose flags upheld cannot all see. `--evidence` lists these. For a Rust \
        program, a variable that nothing reads is reported as `env-unread`.\n\n\
        Correct the text, or implement what it describes. `check --fix` corrects a misspelt name.",
};

pub(super) fn judge(case: &Case, verdicts: &mut Verdicts) {
    if !case.facts.skipped.is_empty() {
        return;
    }
    let mentions = &case.mentions;
    let mut ghosts: Vec<Ghost> = mentions.command_lines.iter().filter_map(|it| in_command_line(case, it)).collect();
    if case.facts.cli.commands.iter().all(|command| !command.open_flags) {
        ghosts.extend(mentions.flags.iter().filter_map(|mention| of_flag(case, mention)));
    }
    ghosts.extend(mentions.unknown_settings.iter().map(|mention| of_setting(case, mention)));
    if case.found.is_none() {
        ghosts.extend(of_variables(case));
    }
    ghost::report(ghosts, "named here", "correct the text, or waive it with a reason", verdicts);
}

fn ghost<'a, T>(mention: &Mention<'a, T>, name: &str, command: &str, message: String) -> Ghost<'a> {
    let finding = Finding::new(RULE.id, name, message).on(command);
    Ghost { finding, spot: mention.spot, standing: mention.standing.clone(), near: None }
}

impl Ghost<'_> {
    fn doubted(mut self, doubt: Option<&str>) -> Self {
        self.standing = self.standing.max(doubt.map_or(Standing::Promised, |it| Standing::Doubtful(it.to_owned())));
        self
    }
}

fn in_command_line<'a>(case: &Case, mention: &Mention<'a, Arguments>) -> Option<Ghost<'a>> {
    let (Arguments { words, is_typed }, cli, literals) = (&mention.detail, &case.facts.cli, &case.facts.literals);
    let Refused { word, command, is_flag } = invocation::refused(cli, words)?;
    if !is_flag && words.len() > 5 && words.iter().all(|word| !word.starts_with('-')) {
        return None;
    }
    let known: Vec<String> = match is_flag {
        true => invocation::flags(cli, command).flat_map(Opt::spellings).collect(),
        false => invocation::children(cli, command).map(|(word, _)| word.to_owned()).collect(),
    };
    let whole = typed(&case.subject.name, &command.words);
    let message = format!("`{}` has no {} `{word}`", whole.trim_end(), if is_flag { "flag" } else { "command" });
    let is_in_a_string = match is_flag {
        true => literals.flags.contains(&word) && !case.flags.contains_key(&word),
        false => command.open_flags && literals.words.contains(&word),
    };
    let doubt = is_in_a_string.then_some("the program may look for the word itself, before its parser does");
    // A flag of another command is misplaced, and not misspelt.
    let near = nearest(&word, known.iter().map(String::as_str))
        .map(|(name, is_slip)| (name, is_slip && !case.has_flag(&word)));
    // Outside a shell block the line may be a sentence, as in "shelf lists books", unless the word is a slip.
    let is_slip = near.as_ref().is_some_and(|(name, is_slip)| *is_slip && !word.starts_with(name));
    if !(is_flag || *is_typed || is_slip) {
        return None;
    }
    let mut ghost = Ghost { near, ..ghost(mention, &word, &command.words, message) };
    if !is_flag && mention.form == Form::Prose && words.len() == 1 {
        let doubt = "two words in running text may be a phrase, or a command of another version";
        ghost.standing = ghost.standing.max(Standing::Unattributed(doubt.to_owned()));
    }
    if is_flag && mention.form == Form::Prose && case.has_flag(&word) && !case.subject.is_rust {
        let doubt = "the flag exists on another command, and the text may be warning of that";
        ghost.standing = ghost.standing.max(Standing::Doubtful(doubt.to_owned()));
    }
    Some(ghost.doubted(doubt.or(cli.doubt.as_deref())))
}

fn of_flag<'a>(case: &Case, mention: &Mention<'a, FlagUse>) -> Option<Ghost<'a>> {
    let (flag, FlagUse { short, command }, program) = (&mention.name, &mention.detail, &case.subject.name);
    let doubt = case.facts.cli.doubt.as_deref();
    if !case.has_flag(flag) {
        let mut known: Vec<&str> = case.flags.keys().map(String::as_str).collect();
        known.sort_unstable();
        let mut ghost = ghost(mention, flag, "", format!("`{program}` has no flag `{flag}`"));
        if mention.form == Form::Help && !case.subject.is_rust {
            let doubt = "the help may speak of another program's flag";
            ghost.standing = ghost.standing.max(Standing::Unattributed(doubt.to_owned()));
        }
        return Some(Ghost { near: nearest(flag, known.into_iter()), ..ghost }.doubted(doubt));
    }
    let owners = case.flags.get(flag).filter(|owners| !owners.is_empty())?;
    let is_within =
        |inner: &str, outer: &str| outer.is_empty() || format!("{inner} ").starts_with(&format!("{outer} "));
    let is_related = |owner: &Command, words: &str| is_within(words, &owner.words) || is_within(&owner.words, words);
    if let Some(words) = command.as_ref().filter(|words| !owners.iter().any(|(owner, _)| is_related(owner, words))) {
        return Some(ghost(mention, flag, words, format!("`{program} {words}` has no flag `{flag}`")).doubted(doubt));
    }
    let (short, is_stated) = short.as_ref().filter(|(short, _)| !is_built_in(short))?;
    // Go's own library has no short forms, so programs declare two flags.
    let is_right = case.facts.cli.has_single_dashes && case.flags.contains_key(short)
        || owners.iter().any(|(_, option)| case.facts.cli.spellings(option).contains(short));
    let message = format!("`{short}` is not the short form of `{flag}`");
    (!is_right && !case.facts.cli.other_flags.contains(short) && (*is_stated || !case.flags.contains_key(short)))
        .then(|| ghost(mention, short, &owners[0].0.words, message))
}

fn of_setting<'a>(case: &Case, mention: &Mention<'a>) -> Ghost<'a> {
    let (key, settings) = (&mention.name, &case.facts.settings);
    let is_guessed = settings.iter().any(|setting| !setting.certain);
    let doubt = is_guessed.then_some("some structs are taken for its configuration by their names alone");
    // The entries of a map have the names that the document gives them.
    let as_written = |setting: &Setting| {
        let written = key.split('.').map(Some).chain(std::iter::repeat(None));
        let parts = setting.key.split('.').zip(written).map(|(own, it)| it.filter(|_| own == "<name>").unwrap_or(own));
        parts.collect::<Vec<_>>().join(".")
    };
    let known: Vec<String> = settings.iter().map(as_written).collect();
    let near = nearest(key, known.iter().map(String::as_str));
    let ghost = Ghost { near, ..ghost(mention, key, "", format!("there is no setting `{key}`")) };
    // Another loader can add keys only at the top.
    ghost.doubted(doubt.or(case.facts.settings_doubt.as_deref().filter(|_| !key.contains('.'))))
}

/// For a program that is known only by its registry.
fn of_variables<'a>(case: &Case<'a>) -> Vec<Ghost<'a>> {
    let surface = &case.subject.surface;
    let of_settings = surface.settings.values().filter_map(|setting| setting.env.as_ref());
    let of_flags = case.options().filter_map(|(_, option)| option.declared.env.as_ref());
    let known: Vec<&str> = surface.env.keys().chain(of_settings).chain(of_flags).map(String::as_str).collect();
    // Most help texts name no variable, so a registry that was read from one says nothing about them.
    if known.is_empty() {
        return Vec::new();
    }
    let undeclared =
        case.mentions.variables.iter().filter(|it| !known.iter().any(|name| variable_matches(name, &it.name)));
    let of_one = |mention: &Mention<'a>| Ghost {
        near: nearest(&mention.name, known.iter().copied()),
        ..ghost(mention, &mention.name, "", format!("there is no variable `{}`", mention.name))
    };
    undeclared.map(of_one).collect()
}
