//! `setting-unread`: a setting is read from the file, and its value reaches no use.

use rustc_hash::{FxHashMap, FxHashSet};
use upheld_facts::{Fate, Setting};
use upheld_report::Finding;

use super::Case;
use super::case::with_trail;
use crate::admissions::admits_no_effect;
use crate::{Rule, Verdicts};

pub(super) const RULE: Rule = Rule {
    id: "setting-unread",
    commands: &["check"],
    summary: "A setting is read from the file, and its value reaches no use.",
    explanation: "Settings are the fields of the serde structs that configuration is loaded into, and the keys that \
        the config and figment crates are asked for. docs/languages.md has those of other languages, and the \
        settings of a registry that are read by their keys. The value is followed as for `flag-unread`, through \
        every program of the workspace. A table of more than three keys that is never read is one finding.\n\n\
        Left alone: a setting whose doc comment says that it is ignored, one whose field allows dead code, and a key such as `$schema` or `version` that is \
        there for other tools. A struct that is serialized as a whole, or is public in a library without a \
        program, is unknown. A struct that is taken for configuration by its name alone gets warnings, \
        unless the docs name the key.\n\n\
        Use the value, or remove the key from the struct and the docs.",
};

/// Why it is fine that the value is dropped.
pub(super) fn excuse(setting: &Setting) -> Option<&'static str> {
    (admits_no_effect(&setting.doc)
        || setting.marked_unused
        || setting.identifier.starts_with('_')
        || setting.key.starts_with('$')
        || setting.key == "version")
        .then_some("the source says that it is ignored")
}

/// A table that is never read is reported as one, unless it has only this many keys.
const FEW_KEYS: usize = 3;

pub(super) fn judge(case: &Case, verdicts: &mut Verdicts) {
    let settings = &case.facts.settings;
    let mut sizes: FxHashMap<&str, usize> = FxHashMap::default();
    let dropped = settings.iter().filter(|setting| setting.is_member() && setting.fate.is_dropped());
    dropped.flat_map(tables_of).for_each(|table| *sizes.entry(table).or_default() += 1);
    let is_reported = |setting: &&Setting| {
        setting.is_member()
            || (setting.fate == Fate::never_read()
                && sizes.get(setting.key.as_str()).is_some_and(|keys| *keys > FEW_KEYS))
    };
    let whole: FxHashSet<&str> =
        settings.iter().filter(is_reported).filter(|it| it.fate.is_dropped()).map(|it| it.key.as_str()).collect();
    for setting in settings.iter().filter(is_reported) {
        match &setting.fate {
            Fate::Unknown(_) => verdicts.undecided(RULE.id, &setting.key, None),
            Fate::Dropped { trail, .. }
                if excuse(setting).is_none()
                    && !tables_of(setting).any(|table| whole.contains(table))
                    && !super::setting_half_read::has_working_channel(case, &setting.key) =>
            {
                let finding = Finding::new(
                    RULE.id,
                    &setting.key,
                    format!("the setting `{}` is accepted and does nothing", setting.key),
                )
                .certain(setting.certain || case.mentions.has_setting(&setting.key))
                .at(setting.place.clone(), if trail.is_empty() { "loaded here, and never read" } else { "loaded here" })
                .help("use it, remove it, or waive it with a reason");
                verdicts.findings.push(with_trail(finding, &setting.fate));
            }
            _ => {}
        }
    }
}

/// `a` and `a.b` for `a.b.c`.
fn tables_of(setting: &Setting) -> impl Iterator<Item = &str> {
    setting.key.match_indices('.').map(|(at, _)| &setting.key[..at])
}
