//! A name in a document that stands for nothing, and what its standing makes of it.

use indexmap::IndexMap;
use upheld_facts::words::is_shouted;
use upheld_registry::closest;
use upheld_report::{Correction, Finding};

use crate::Verdicts;
use crate::mentions::{Spot, Standing};

pub(super) struct Ghost<'a> {
    /// With its rule, name, command and message.
    pub finding: Finding,
    pub spot: Spot<'a>,
    pub standing: Standing,
    /// The nearest name that exists, and whether it is the only one that is one slip away.
    pub near: Option<(String, bool)>,
}

/// One letter more, less, wrong or swapped, whatever the case and the separators.
pub(super) fn nearest<'k>(name: &str, known: impl Iterator<Item = &'k str> + Clone) -> Option<(String, bool)> {
    let plain = |word: &str| word.to_lowercase().replace('_', "-");
    let known = known.filter(|other| other.len() > 2 && *other != name);
    let (near, own) = (closest(name, known.clone())?, plain(name));
    // In a short word, or in a number, one character makes another name.
    let digits = |word: &str| word.replace(|it: char| !it.is_ascii_digit(), "");
    let is_slip = |other: &&str| {
        let distance = strsim::osa_distance(&own, &plain(other));
        let last = own.rsplit('.').next().unwrap_or_default().trim_start_matches('-');
        distance == 0 || (distance == 1 && last.len() > 3 && digits(name) == digits(other))
    };
    let mut slips = known.filter(|other| other.len().abs_diff(name.len()) <= 1).filter(is_slip);
    let is_only = slips.next() == Some(near) && slips.all(|other| other == near);
    Some((near.to_owned(), is_only))
}

/// One finding for each name, command and file, at its most certain mention. `advice` is for one with no name near.
pub(super) fn report(ghosts: Vec<Ghost>, label: &str, advice: &str, verdicts: &mut Verdicts) {
    let mut groups: IndexMap<(String, String), Vec<Finding>> = IndexMap::new();
    for Ghost { finding, spot, standing, near } in ghosts {
        let place = spot.place(&finding.name);
        let slip = near.as_ref().filter(|(_, is_only)| *is_only).map(|(name, _)| name);
        let help = near.as_ref().map_or(advice.to_owned(), |(name, _)| format!("did you mean `{name}`?"));
        let mut finding = finding.at(place.clone(), label).help(help);
        let is_contrast = near.as_ref().is_some_and(|(name, _)| spot.sentence_names(name));
        match standing {
            _ if is_placeholder(&finding.name) => {
                verdicts.suppress(finding.rule, &finding.name, place, "it stands for any name");
                continue;
            }
            _ if is_contrast => {
                verdicts.suppress(finding.rule, &finding.name, place, "the text sets it beside the name that exists");
                continue;
            }
            Standing::Suppressed(reason) => {
                verdicts.suppress(finding.rule, &finding.name, place, reason);
                continue;
            }
            Standing::Doubtful(doubt) => finding = finding.certain(false).note(doubt),
            Standing::Unattributed(doubt) if slip.is_none() => finding = finding.certain(false).note(doubt),
            _ => finding.corrections.extend(slip.and_then(|new| correction(&finding.name, new, spot))),
        }
        groups.entry((place.file, finding.name.clone())).or_default().push(finding);
    }
    for mut group in groups.into_values() {
        group.sort_by(|a, b| (a.severity, &a.place).cmp(&(b.severity, &b.place)));
        let mut kept: Vec<Finding> = Vec::new();
        for finding in group {
            let is_same =
                |it: &&mut Finding| it.command == finding.command || it.command.is_none() || finding.command.is_none();
            match kept.iter_mut().find(is_same) {
                Some(first) => first.corrections.extend(finding.corrections),
                None => kept.push(finding),
            }
        }
        verdicts.findings.extend(kept);
    }
}

/// Such as `--flag`, `--no-` and `SHELF_SOME_OPTION`.
fn is_placeholder(name: &str) -> bool {
    const FLAGS: &[&str] = &["flag", "options", "arg", "args", "name", "key", "long", "opt"];
    const ANY: &[&str] = &["option", "setting", "variable", "foo", "bar"];
    match name.strip_prefix("--") {
        Some(flag) => FLAGS.contains(&flag) || ANY.contains(&flag) || flag.ends_with(['-', '_']),
        None => {
            is_shouted(name) && name.rsplit('_').next().is_some_and(|last| ANY.contains(&last.to_lowercase().as_str()))
        }
    }
}

/// A key is written in parts, so only a slip in its last part can be corrected in one place.
fn correction(old: &str, new: &str, spot: Spot) -> Option<Correction> {
    let [(old_table, old), (new_table, new)] = [old, new].map(|name| name.rsplit_once('.').unwrap_or(("", name)));
    (old_table == new_table && matches!(spot, Spot::Page(..))).then(|| Correction::new(spot.place(old), old, new))
}
