//! `env-undeclared`: a variable is read or exported, and users are not told.

use rustc_hash::FxHashSet;
use upheld_facts::words::{bare, is_shouted, phrase_in, words_in};
use upheld_facts::{Access, Way};
use upheld_registry::{Change, MemberKind, variable_matches};
use upheld_report::Finding;

use super::Case;
use crate::{Rule, Verdicts};

pub(super) const RULE: Rule = Rule {
    id: "env-undeclared",
    commands: &["check"],
    summary: "The program reads or exports an environment variable that is not documented.",
    explanation: "If the registry declares members, every variable must be in it, and a missing one is an error. \
        Well-known variables (`HOME`, `PATH`, `NO_COLOR`, `XDG_*` and the like) need no declaration.\n\n\
        Without such a registry, a variable with the program's prefix gets a warning unless a document or a help \
        text names it. A changelog and a comment in the source do not count; a doc comment counts for a library. \
        Documents may give the prefix once, and list the rest of each name.\n\n\
        Not reported without a registry: a variable without the prefix, which may belong to another program; one \
        that the program, its scripts or its tests set; an old name that is a fallback for a new one; and one \
        whose name or comment says that it is internal. `--evidence` lists these.\n\n\
        Declare it (`upheld sync` does), or document it.",
};

const INTERNAL: &[&str] = &[
    "test",
    "testing",
    "internal",
    "deprecated",
    "legacy",
    "unsupported",
    "undocumented",
    "debug",
    "dev",
    "development",
    "mock",
];

pub(super) fn judge(case: &Case, verdicts: &mut Verdicts) {
    let all = case.facts.variables.accesses.iter();
    let mut accesses: Vec<&Access> =
        all.filter(|it| matches!(it.way, Way::Read | Way::Exported) && !case.is_well_known(&it.name)).collect();
    accesses.sort_by_key(|access| (&access.name, access.way));
    accesses.dedup_by_key(|access| &access.name);
    let finding = |access: &Access, lack: &str| {
        let verb = if access.way == Way::Read { "read" } else { "given to child processes" };
        Finding::new(RULE.id, &access.name, format!("`{}` is {verb}, and is {lack}", access.name))
            .at(access.place.clone(), format!("{verb} here"))
    };
    if case.subject.declared().is_some() {
        let added = case.drifts.iter().filter(|drift| drift.kind == MemberKind::Env && drift.change == Change::Added);
        let added: FxHashSet<&str> = added.map(|drift| drift.name.as_str()).collect();
        for access in accesses.into_iter().filter(|access| added.contains(access.name.as_str())) {
            verdicts
                .findings
                .push(finding(access, "not in the registry").help("run `upheld sync`, and say what it does"));
        }
        return;
    }
    if accesses.is_empty() {
        return;
    }
    let documented = Documented::of(case);
    for access in accesses.into_iter().filter(|access| !documented.has(&access.name)) {
        match reason_to_stay_silent(case, access) {
            Some(reason) => {
                verdicts.suppress(RULE.id, &access.name, access.place.clone(), reason);
                verdicts.undecided(RULE.id, &access.name, None);
            }
            None => {
                let finding = finding(access, "in no document or help text").certain(false);
                verdicts.findings.push(finding.help("document it, or waive it with a reason"));
            }
        }
    }
}

/// Why users need not be told of the variable.
fn reason_to_stay_silent(case: &Case, access: &Access) -> Option<String> {
    let name = &access.name;
    let own_part = case.prefixes.iter().filter_map(|prefix| name.strip_prefix(prefix)).min_by_key(|rest| rest.len());
    let Some(own_part) = own_part else {
        return Some("it lacks the program's prefix, so another program may define it".to_owned());
    };
    let is_exported = case.accesses(name).any(|other| other.way == Way::Exported);
    let reasons = [
        (is_exported, "the program sets it, for itself or for its children"),
        (name.contains('*'), "only the start of its name is known"),
        (case.mentions.is_set_by_a_script(name), "a shipped script sets it"),
        (access.set_by_tests, "the tests set it"),
        (case.accesses(name).all(|other| other.is_fallback), "it is read only where another variable is missing"),
    ];
    let marked = || {
        phrase_in(&format!("{} {}", own_part.replace('_', " "), access.comment), INTERNAL)
            .map(|word| format!("it is marked \"{word}\""))
    };
    reasons.into_iter().find(|(holds, _)| *holds).map(|(_, reason)| reason.to_owned()).or_else(marked)
}

/// The words that users can find, of those that could be the program's variables.
struct Documented<'a> {
    words: FxHashSet<&'a str>,
    /// The program's prefixes that the documents give, to list the names or the settings that follow.
    prefixes: Vec<&'a str>,
    /// Longer starts, such as `SHELF_COLOR_`, which stand for all that follow.
    families: Vec<&'a str>,
    settings: FxHashSet<String>,
}

impl<'a> Documented<'a> {
    fn of(case: &'a Case) -> Self {
        let accesses = &case.facts.variables.accesses;
        let names = accesses.iter().map(|access| access.name.as_str());
        let lower: FxHashSet<&str> = names.filter(|name| name.contains(char::is_lowercase)).collect();
        let package = |subject: &crate::Subject| subject.target.map(|(package, _)| package);
        let siblings = case.all.iter().filter(|(other, _)| package(other) == package(case.subject));
        let help = siblings.flat_map(|(_, facts)| &facts.help).flat_map(|help| words_in(&help.text));
        let of_flags = accesses.iter().filter(|access| access.way == Way::Flag).map(|access| access.name.as_str());
        let of_library = case.facts.literals.documented.iter().filter(|_| case.facts.is_library).map(String::as_str);
        let mut words: FxHashSet<&str> = of_flags.chain(of_library).chain(case.mentions.among(&lower)).collect();
        words.extend(case.mentions.upper_case_words());
        words.extend(help.map(|(_, word)| word).filter(|word| is_shouted(word) || lower.contains(word)));
        let starts = words.iter().copied().filter(|word| word.ends_with('_'));
        let (prefixes, families) = starts.partition(|start| case.prefixes.iter().any(|prefix| prefix == start));
        Self { words, prefixes, families, settings: case.facts.settings.iter().map(|it| bare(&it.key)).collect() }
    }

    fn has(&self, name: &str) -> bool {
        let mut rests = self.prefixes.iter().filter_map(|prefix| name.strip_prefix(prefix));
        self.words.contains(name)
            || rests.any(|rest| self.words.contains(rest) || self.settings.contains(&bare(rest)))
            || self.families.iter().any(|start| name.starts_with(start))
            || (name.contains('*') && self.words.iter().any(|word| variable_matches(name, word)))
    }
}
