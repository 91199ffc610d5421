//! `flag-unread`: a flag is parsed, and its value reaches no use.

use upheld_facts::words::says;
use upheld_facts::{Fate, HyphenValues, Opt};
use upheld_report::Finding;

use super::Case;
use super::case::{typed, with_trail};
use crate::admissions::admits_no_effect;
use crate::{Rule, Verdicts};

pub(super) const RULE: Rule = Rule {
    id: "flag-unread",
    commands: &["check"],
    summary: "A flag is parsed, and its value is never used.",
    explanation: "The value is never read, or is only copied, passed on and dropped. An unused parameter, `let _ \
        =`, a derive, and a read in dead code or in a test do not count as uses.\n\n\
        Not reported: a flag that the parser itself acts on (such as an override or a required switch), one that \
        the code looks for in the raw arguments or gives to a second parser, one whose field allows dead code, \
        and one whose help says that it is ignored or is the default. If upheld cannot follow the value, the flag \
        is unknown. Trailing arguments get only a warning, and so does a flag that is hidden, has a single choice \
        or starts with an underscore.\n\n\
        Use the value, remove the flag, or say in its help that it is ignored.",
};

const NAMES_THE_DEFAULT: &[&str] = &[
    "(default)",
    "[default]",
    "is the default",
    "default behavior",
    "default behaviour",
    "on by default",
    "enabled by default",
    "set by default",
    "(the default",
];

/// Why it is fine that the value is dropped.
pub(super) fn excuse(option: &Opt) -> Option<&'static str> {
    let help = option.help.trim().to_lowercase();
    if admits_no_effect(&help) {
        Some("its help says that it does nothing")
    } else if option.marked_unused {
        Some("its field is marked as unused")
    } else if option.declared.value.is_none() && says(&help, NAMES_THE_DEFAULT) {
        Some("its help says that it names the default")
    } else if option.declared.required && option.declared.value.is_none() && !option.positional {
        Some("it is a required switch, which acts through the parser")
    } else if option.declared.hidden && help.is_empty() && !option.positional {
        Some("it is hidden and has no help, so it promises nothing")
    } else if option.declared.choices.len() == 1 && !option.positional && option.declared.default.is_some() {
        Some("its only value is the default")
    } else if option.positional && looks_like_a_filler(option) {
        Some("it only takes up a word of the command line")
    } else {
        None
    }
}

/// Such a one is often there only so that the parser does not refuse it.
fn looks_like_a_filler(option: &Opt) -> bool {
    option.declared.hidden || option.identifier.starts_with('_') || option.declared.choices.len() == 1
}

/// Of two switches whose help differs in one word, such as `--horizontal` and `--vertical`, one often names the default.
fn has_opposite(case: &Case, command: &str, option: &Opt) -> bool {
    let words = |it: &Opt| it.help.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
    let is_opposite = |other: &Opt| {
        let (own, others) = (words(option), words(other));
        own.len() > 3 && own.len() == others.len() && own.iter().zip(&others).filter(|(a, b)| a != b).count() == 1
    };
    let switches =
        case.all_options().filter(|(words, it)| *words == command && it.declared.value.is_none() && !it.positional);
    option.declared.value.is_none() && switches.filter(|(_, it)| it.fate.is_used() && is_opposite(it)).count() == 1
}

pub(super) fn judge(case: &Case, verdicts: &mut Verdicts) {
    for (command, option) in case.all_options() {
        let name = option.name();
        match &option.fate {
            Fate::Unknown(_) => verdicts.undecided(RULE.id, &name, Some(command)),
            Fate::Dropped { trail, .. } if excuse(option).is_none() => {
                let is_trailing = option.positional && option.hyphen_values != HyphenValues::Never;
                let finding =
                    Finding::new(RULE.id, &name, format!("`{}` is accepted and does nothing", typed(command, &name)))
                        .certain(!looks_like_a_filler(option) && !is_trailing && !has_opposite(case, command, option))
                        .on(command)
                        .at(
                            option.place.clone(),
                            if trail.is_empty() { "parsed here, and never read" } else { "parsed here" },
                        )
                        .help("use it, remove it, or waive it with a reason");
                verdicts.findings.push(with_trail(finding, &option.fate));
            }
            _ => {}
        }
    }
}
