//! `setting-half-read`: a setting is honoured from one channel and not from another.

use upheld_facts::words::bare;
use upheld_facts::{Fate, Opt, Setting};
use upheld_report::Finding;

use super::Case;
use super::case::with_trail;
use crate::{Rule, Verdicts};

pub(super) const RULE: Rule = Rule {
    id: "setting-half-read",
    commands: &["check"],
    summary: "The code uses a setting from one source (file, variable or flag) and not from another.",
    explanation: "A setting may come from the configuration file, an environment variable and a flag. This rule \
        reports a setting whose value from the file is always overwritten, and one where one of the three does \
        nothing while another works.\n\n\
        The registry says which variable and flag belong to a setting. Without that, upheld pairs an unused flag \
        with the setting of the same name, and gives only a warning.\n\n\
        Use the flag if it is given, otherwise the variable, otherwise the file.",
};

pub(super) fn judge(case: &Case, verdicts: &mut Verdicts) {
    let dropped: Vec<&Opt> = case
        .options()
        .map(|(_, option)| option)
        .filter(|option| option.fate.is_dropped() && super::flag_unread::excuse(option).is_none())
        .collect();
    for setting in case.facts.settings.iter().filter(|setting| setting.is_member() && case.found.is_some()) {
        let key = &setting.key;
        let finding = |message: String| {
            Finding::new(RULE.id, key, message).help("let the flag fall back on the variable, and that on the file")
        };
        let declared = case.subject.declared().and_then(|registry| registry.settings.get(key));
        let from_file = |finding: Finding| finding.then(setting.place.clone(), "the file's key is honoured");
        if let Some(place) = &setting.overwritten {
            let message = format!("the setting `{key}` from the file is always overwritten");
            verdicts.findings.push(
                finding(message)
                    .certain(setting.certain)
                    .at(place.clone(), "replaced here, whatever the file says")
                    .then(setting.place.clone(), "loaded here"),
            );
        } else if setting.fate.is_dropped() && has_working_channel(case, key) {
            let message = format!("the setting `{key}` does nothing when it comes from the file");
            verdicts
                .findings
                .push(with_trail(finding(message).at(setting.place.clone(), "loaded here"), &setting.fate));
        } else if matches!(setting.fate, Fate::Unknown(_)) {
            verdicts.undecided(RULE.id, key, None);
        }
        if !setting.fate.is_used() {
            continue;
        }
        let is_named = |option: &&&Opt| {
            declared.and_then(|declared| declared.flag.as_ref()).is_some_and(|flag| option.spellings().contains(flag))
        };
        if let Some(option) =
            dropped.iter().find(is_named).or_else(|| dropped.iter().find(|option| is_namesake(option, setting)))
        {
            let message = format!("the setting `{key}` works from the file, and not from `{}`", option.name());
            verdicts.findings.push(from_file(
                finding(message).certain(is_named(&option)).at(option.place.clone(), "this value is dropped"),
            ));
        } else if let Some(variable) =
            declared.and_then(|declared| declared.env.as_ref()).filter(|name| is_ignored(case, name))
        {
            let message = format!("the setting `{key}` works from the file, and not from `{variable}`");
            let place = case
                .accesses(variable)
                .next()
                .map(|access| access.place.clone())
                .or_else(|| case.subject.place(&["setting", key, "env"]));
            verdicts
                .findings
                .push(from_file(finding(message).at(place.unwrap_or_default(), "this variable reaches no use")));
        }
    }
}

fn is_ignored(case: &Case, variable: &str) -> bool {
    case.fate_of_variable(variable).map_or_else(
        || super::env_unread::may_be_read(case, variable).is_none() && case.facts.variables.dynamic.is_none(),
        |fate| fate.is_dropped(),
    )
}

/// Whether the registry gives the setting a flag or a variable that is used.
pub(super) fn has_working_channel(case: &Case, key: &str) -> bool {
    let Some(declared) = case.subject.declared().and_then(|registry| registry.settings.get(key)) else { return false };
    let flag_works =
        |flag: &String| case.options().any(|(_, option)| option.fate.is_used() && option.spellings().contains(flag));
    declared.flag.iter().any(flag_works)
        || declared.env.iter().any(|name| case.fate_of_variable(name).is_some_and(|fate| fate.is_used()))
}

fn is_namesake(option: &Opt, setting: &Setting) -> bool {
    let own = [Some(&option.key), Some(&option.identifier), option.declared.env.as_ref()];
    !setting.repeated
        && own
            .into_iter()
            .flatten()
            .filter(|name| !name.is_empty())
            .any(|name| bare(name) == bare(&setting.key) || bare(name) == bare(&setting.identifier))
}
