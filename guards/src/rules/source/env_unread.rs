//! `env-unread`: a variable is declared or documented, and nothing reads it.

use indexmap::IndexMap;
use upheld_facts::Way;
use upheld_registry::{Direction, variable_matches};
use upheld_report::{Finding, Place};

use super::Case;
use super::case::with_trail;
use super::ghost::{self, Ghost, nearest};
use crate::mentions::{Mention, Standing};
use crate::{Rule, Verdicts, coverage};

pub(super) const RULE: Rule = Rule {
    id: "env-unread",
    commands: &["check"],
    summary: "A variable is declared or documented, and nothing reads it.",
    explanation: "The registry, a document or a help text names a variable that the code never looks up, or looks up \
        and drops. An outbound variable must be given to a child process.\n\n\
        From documents it is an error if the name has the prefix of the program, and is in a list, in a section \
        on variables, in the help or before a command of the program. A passing mention gets a warning, since \
        an extension may be what reads it. So does any name where the code also reads names that cannot be \
        worked out.\n\n\
        Left alone: a name that fits a pattern which the code builds, one that a shipped shell script or configuration, \
        a build script or another program of the project reads, in any language, a note on its removal, and a shell variable in an \
        example.\n\n\
        Read the variable, or take it out of the docs.",
};

const ADVICE: &str = "read it, or stop promising it";

/// Why a variable that the program is not seen to read may be read all the same.
pub(super) fn may_be_read(case: &Case, name: &str) -> Option<&'static str> {
    let others = case.all.iter().map(|(_, facts)| *facts).chain(case.rest);
    let mut literals = others.clone().map(|facts| &facts.literals);
    let mut elsewhere =
        (others.filter(|facts| !std::ptr::eq(*facts, case.facts)).flat_map(|it| &it.variables.accesses))
            .chain(case.accesses(name).filter(|access| access.way == Way::Elsewhere));
    let is_built = |pattern: &String| variable_matches(pattern, name) && case.accesses(pattern).next().is_none();
    let dependencies =
        case.package.into_iter().flat_map(|it| it.read_dependencies.iter().chain(&it.unread_dependencies));
    if case.mentions.is_read_by_a_script(name) {
        Some("a shipped script names it")
    } else if elsewhere.any(|access| variable_matches(&access.name, name)) {
        Some("it is read at build time, or by another program of the workspace")
    } else if literals.any(|it| it.variables.contains(name) || it.variable_patterns.iter().any(is_built)) {
        Some("its name is in a string whose use cannot be followed")
    } else if is_under_a_bare_prefix(case, name) {
        Some("its prefix is given to a library")
    } else {
        let is_of_a_library = case.is_well_known(name) && !case.reads_family_of(name)
            || dependencies.filter_map(|it| shared_start(name, it)).any(|start| !is_closer_to_own(case, name, start));
        is_of_a_library.then_some("a library may read it")
    }
}

/// The length of the start of `name` that names `dependency`, as `CHROMA_` names chromadb.
fn shared_start(name: &str, dependency: &str) -> Option<usize> {
    let (prefix, first) = (prefix_of(dependency), name.split('_').next().unwrap_or(name));
    let is_shortened = first.len() > 3 && prefix.strip_prefix(first).is_some_and(|rest| (2..=4).contains(&rest.len()));
    name.starts_with(&prefix).then_some(prefix.len()).or((is_shortened && first != name).then_some(first.len() + 1))
}

/// Whether `name` has more in common with the program's name or variables than its first `start` bytes.
fn is_closer_to_own(case: &Case, name: &str, start: usize) -> bool {
    let Some(longer) = name[start..].find('_').map(|end| &name[..=start + end]) else { return false };
    let read = case.facts.variables.accesses.iter().filter(|access| access.way == Way::Read);
    prefix_of(&case.subject.name).starts_with(longer) || read.filter(|it| it.name.starts_with(longer)).count() > 2
}

fn prefix_of(package: &str) -> String {
    format!("{}_", package.to_uppercase().replace('-', "_"))
}

/// `loader.add_env("SHELF")` looks like the read of one variable, and stands for all that start so.
fn is_under_a_bare_prefix(case: &Case, name: &str) -> bool {
    let read = || case.all.iter().flat_map(|(_, facts)| &facts.variables.accesses).filter(|it| it.way == Way::Read);
    let is_read = |prefix: &String| read().any(|it| it.name.trim_end_matches('_') == prefix.trim_end_matches('_'));
    case.prefixes.iter().filter(|prefix| name.starts_with(*prefix)).any(is_read)
}

/// What code that cannot be seen means for a variable that is only documented.
fn unseen_code(case: &Case) -> Standing {
    let mut unread = case.package.into_iter().flat_map(|package| &package.unread_dependencies);
    if let Some(relative) = unread.find(|dependency| case.has_prefix(&prefix_of(dependency))) {
        return Standing::Suppressed(format!("`{relative}`, whose source is not here, may read it"));
    }
    let Some(doubt) = coverage::about_variables(case.facts) else { return Standing::Promised };
    let accesses = &case.facts.variables.accesses;
    match accesses.iter().any(|access| access.way != Way::Exported && case.has_prefix(&access.name)) {
        true => Standing::Doubtful(doubt),
        // It spells out none of its own, so they are what that code reads.
        false => Standing::Suppressed(doubt),
    }
}

pub(super) fn judge(case: &Case, verdicts: &mut Verdicts) {
    if case.found.is_none() {
        return;
    }
    let (declared, unseen) = (declared(case), unseen_code(case));
    for (name, (place, direction)) in &declared {
        let Some(finding) = fault(case, name, Some(*direction), verdicts) else { continue };
        let finding = finding.at(place.clone(), "declared here").help(ADVICE);
        verdicts.findings.push(match &unseen {
            Standing::Doubtful(doubt) | Standing::Suppressed(doubt) if finding.trail.is_empty() => {
                finding.certain(false).note(doubt)
            }
            _ => finding,
        });
    }
    let mut documented: IndexMap<&str, Vec<&Mention>> = IndexMap::new();
    for mention in case.mentions.variables.iter().filter(|mention| !declared.contains_key(&mention.name)) {
        documented.entry(&mention.name).or_default().push(mention);
    }
    let read = case.facts.variables.accesses.iter().map(|access| access.name.as_str()).filter(|it| !it.contains('*'));
    for (name, mentions) in documented {
        let Some(finding) = fault(case, name, None, verdicts) else { continue };
        let is_unread = finding.trail.is_empty();
        let near = nearest(name, read.clone()).filter(|_| is_unread);
        let standing = |mention: &Mention| match &mention.standing {
            own if is_unread => own.clone().max(unseen.clone()),
            // The read shows whose it is.
            Standing::Unattributed(_) => Standing::Promised,
            own => own.clone(),
        };
        let ghosts = mentions.into_iter().map(|it| Ghost {
            finding: finding.clone(),
            spot: it.spot,
            standing: standing(it),
            near: near.clone(),
        });
        let mut own = Verdicts::default();
        ghost::report(ghosts.collect(), "documented here", ADVICE, &mut own);
        // One finding stands for all the pages.
        own.findings.sort_by_key(|finding| finding.severity);
        let corrections = own.findings.iter().flat_map(|finding| finding.corrections.clone()).collect();
        own.findings.truncate(1);
        match own.findings.first_mut() {
            Some(first) => first.corrections = corrections,
            None => own.undecided(RULE.id, name, None),
        }
        verdicts.extend(own);
    }
}

/// The variables of the registry, and those that it gives to settings which are not seen to work.
fn declared(case: &Case) -> IndexMap<String, (Place, Direction)> {
    let Some(registry) = case.subject.declared() else { return IndexMap::new() };
    let place = |path: &[&str]| case.subject.place(path).unwrap_or_default();
    let mut all: IndexMap<String, (Place, Direction)> =
        registry.env.iter().map(|(name, it)| (name.clone(), (place(&["env", name]), it.direction))).collect();
    for (key, name) in registry.settings.iter().filter_map(|(key, setting)| Some((key, setting.env.as_ref()?))) {
        if !case.facts.settings.iter().any(|setting| setting.key == *key && setting.fate.is_used()) {
            all.entry(name.clone()).or_insert_with(|| (place(&["setting", key, "env"]), Direction::In));
        }
    }
    all
}

/// What is wrong with a promised variable. It has a trail if the variable is read and then dropped.
fn fault(case: &Case, name: &str, direction: Option<Direction>, verdicts: &mut Verdicts) -> Option<Finding> {
    let source = if direction.is_some() { "declared" } else { "documented" };
    let finding = |fault: &str| Finding::new(RULE.id, name, format!("`{name}` is {source}, and {fault}"));
    if direction != Some(Direction::In) && case.accesses(name).any(|access| access.way == Way::Exported) {
        return None;
    }
    match case.fate_of_variable(name) {
        // A flag's variable is reported with the flag.
        Some(fate) if fate.is_dropped() && case.accesses(name).all(|access| access.way == Way::Read) => {
            let read = case.accesses(name).next()?.place.clone();
            Some(with_trail(finding("its value reaches no use").then(read, "read here"), &fate))
        }
        Some(_) => None,
        None if may_be_read(case, name).is_some() => {
            verdicts.undecided(RULE.id, name, None);
            None
        }
        None if direction == Some(Direction::Out) => Some(finding("is never given to a child process")),
        None => Some(finding("nothing reads it")),
    }
}
