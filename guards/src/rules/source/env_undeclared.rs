//! `env-undeclared`: a variable is read or exported, and users are not told.

use rustc_hash::FxHashSet;
use upheld_facts::words::{bare, is_for_tests, is_shouted, says, words_in};
use upheld_facts::{Access, Facts, Way};
use upheld_registry::{Change, MemberKind, variable_matches};
use upheld_report::Finding;

use super::Case;
use crate::{Rule, Subject, Verdicts};

pub(super) const RULE: Rule = Rule {
    id: "env-undeclared",
    commands: &["check"],
    summary: "A variable is read or exported, and users are not told.",
    explanation: "With a registry that declares members, every variable must be in it. Without one, it must be named \
        in a document or a help text; a changelog and a comment in the source do not count, and a doc \
        comment counts for a library. Documents may give the prefix once, and list what follows it.\n\n\
        Well-known variables (`HOME`, `PATH`, `NO_COLOR`, `XDG_*` and the like) need no declaration. Without \
        a registry, only a variable with the prefix of the program is an error; one of another name, or one \
        that looks internal, gets a warning. One that is set for another program, is for tests or starts \
        with an underscore is left alone, and so is an unpublished package of tests.\n\n\
        Declare it (`upheld sync` does), or document it.",
};

const INTERNAL: &[&str] =
    &["debug", "internal", "dev ", "trace", "bench", "unstable", "experimental", "mock", "fuzz", "profil"];

pub(super) fn judge(case: &Case, verdicts: &mut Verdicts) {
    let mut accesses: Vec<&Access> = case
        .facts
        .variables
        .accesses
        .iter()
        .filter(|access| matches!(access.way, Way::Read | Way::Exported) && !case.is_well_known(&access.name))
        .collect();
    accesses.sort_by_key(|access| (&access.name, access.way));
    accesses.dedup_by_key(|access| &access.name);
    let finding = |access: &Access, lack: &str| {
        let verb = if access.way == Way::Read { "read" } else { "given to child processes" };
        Finding::new(RULE.id, &access.name, format!("`{}` is {verb}, and is {lack}", access.name))
            .at(access.place.clone(), format!("{verb} here"))
    };
    if case.subject.declared().is_some() {
        let drifts = super::registry_drift::all(case);
        let is_added = |access: &&&Access| {
            drifts.iter().any(|drift| {
                drift.kind == MemberKind::Env && drift.change == Change::Added && drift.name == access.name
            })
        };
        verdicts.findings.extend(
            accesses
                .iter()
                .filter(is_added)
                .map(|access| finding(access, "not in the registry").help("run `upheld sync`, and say what it does")),
        );
        return;
    }
    if accesses.is_empty() || case.package.is_some_and(|package| package.is_private && is_for_tests(&package.name)) {
        return;
    }
    let (documented, prefixes) = (documented(case), case.prefixes());
    let is_own = |access: &Access| prefixes.iter().any(|prefix| access.name.starts_with(prefix));
    // The documents may give the prefix once, and then list the names or the settings that follow it.
    let stated: Vec<&String> = prefixes.iter().filter(|prefix| documented.contains(prefix.as_str())).collect();
    let is_a_setting = |rest: &str| case.facts.settings.iter().any(|setting| bare(&setting.key) == bare(rest));
    accesses.retain(|access| {
        documented.contains(access.name.as_str())
            || !stated.iter().filter_map(|prefix| access.name.strip_prefix(*prefix)).any(is_a_setting)
    });
    let is_documented = |name: &str| {
        documented.contains(name)
            || stated.iter().filter_map(|prefix| name.strip_prefix(*prefix)).any(|rest| documented.contains(rest))
            || documented.iter().any(|word| {
                (word.ends_with('_') && name.starts_with(word) && !prefixes.iter().any(|prefix| prefix == word))
                    || (name.contains('*') && variable_matches(name, word))
            })
    };
    // Where none of many is documented here, the manual is likely to be somewhere else.
    let own: Vec<&&Access> = accesses.iter().filter(|access| is_own(access)).collect();
    let missing = own.iter().filter(|access| !is_documented(&access.name)).count();
    let has_manual = missing < 4 || missing * 2 <= own.len();
    for access in
        accesses.iter().filter(|access| !is_documented(&access.name) && (access.way == Way::Read || is_own(access)))
    {
        if access.name.starts_with('_') || access.name.split('_').any(|word| word == "TEST") {
            continue;
        }
        let is_internal = says(&format!("{} ", access.name.replace('_', " ")), INTERNAL)
            || case.accesses(&access.name).any(|other| other.way == Way::Exported);
        let certain = is_own(access) && has_manual && !is_internal && !access.name.contains('*');
        verdicts.findings.push(
            finding(access, "in no document or help text")
                .certain(certain)
                .help("document it, or waive it with a reason"),
        );
    }
}

/// The words that users can find, of those that could be the program's variables.
fn documented<'a>(case: &Case<'a>) -> FxHashSet<&'a str> {
    let accesses = &case.facts.variables.accesses;
    let lower: Vec<&str> =
        accesses.iter().map(|access| access.name.as_str()).filter(|name| name.contains(char::is_lowercase)).collect();
    let pages = case.library.all_pages().iter();
    let in_lower_case =
        |name: &&str| pages.clone().flat_map(|page| &page.blocks).any(|block| block.text.contains(*name));
    let shares_package = |(other, _): &&(&Subject, &Facts)| {
        other.target.map(|target| target.0) == case.subject.target.map(|target| target.0)
    };
    let help = case
        .all
        .iter()
        .filter(shares_package)
        .flat_map(|(_, facts)| &facts.help)
        .flat_map(|help| words_in(&help.text))
        .map(|(_, word)| word);
    let of_flags = accesses.iter().filter(|access| access.way == Way::Flag).map(|access| access.name.as_str());
    let of_library = case.facts.literals.documented.iter().filter(|_| case.facts.is_library).map(String::as_str);
    (case.library.shouted.iter().map(String::as_str))
        .chain(lower.iter().copied().filter(in_lower_case))
        .chain(help.filter(|word| is_shouted(word) || lower.contains(word)))
        .chain(of_flags)
        .chain(of_library)
        .collect()
}
