//! `env-unread`: a variable is declared or documented, and nothing reads it.

use rustc_hash::FxHashSet;
use upheld_facts::Way;
use upheld_facts::words::{says, variables_in};
use upheld_registry::{Direction, variable_matches};
use upheld_report::{Finding, Place};

use super::Case;
use super::case::with_trail;
use crate::docs::{Block, BlockKind, Page};
use crate::{Rule, Verdicts};

pub(super) const RULE: Rule = Rule {
    id: "env-unread",
    commands: &["check"],
    summary: "A variable is declared or documented, and nothing reads it.",
    explanation: "The registry, a document or a help text names a variable that the code never looks up, or looks up \
        and drops. An outbound variable must be given to a child process.\n\n\
        Left alone: a name that fits a pattern which the code builds, one that a shipped script, a build \
        script or another program of the workspace reads, a note on its removal, and a shell variable in an \
        example. From documents, only names with the prefix of the program are errors; where the code also \
        reads names that cannot be worked out, they are warnings.\n\n\
        Read the variable, or take it out of the docs.",
};

const MAX_SLIPS: usize = 3;
const CONTEXT: &[&str] = &["env", "variable", "export"];

/// Why a variable that the program is not seen to read may be read all the same.
pub(super) fn may_be_read(case: &Case, name: &str) -> Option<&'static str> {
    if case.library.script_variables.contains(name) {
        Some("a shipped script names it")
    } else if case
        .all
        .iter()
        .filter(|(other, _)| other.name != case.subject.name)
        .flat_map(|(_, facts)| &facts.variables.accesses)
        .chain(case.accesses(name).filter(|access| access.way == Way::Elsewhere))
        .any(|access| variable_matches(&access.name, name))
    {
        Some("it is read at build time, or by another program of the workspace")
    } else if case.facts.literals.variables.contains(name)
        || case
            .facts
            .literals
            .variable_patterns
            .iter()
            .any(|pattern| variable_matches(pattern, name) && case.accesses(pattern).next().is_none())
    {
        Some("its name is in a string whose use cannot be followed")
    } else if is_under_a_bare_prefix(case, name) {
        Some("its prefix is given to a library")
    } else {
        let is_named_after =
            |dependency: &String| name.starts_with(&format!("{}_", dependency.to_uppercase().replace('-', "_")));
        (case.is_well_known(name)
            || case.package.is_some_and(|package| {
                package.read_dependencies.iter().chain(&package.unread_dependencies).any(is_named_after)
            }))
        .then_some("a library may read it")
    }
}

/// `loader.add_env("SHELF")` looks like the read of one variable, and stands for all that start so.
fn is_under_a_bare_prefix(case: &Case, name: &str) -> bool {
    let accesses =
        || case.all.iter().flat_map(|(_, facts)| &facts.variables.accesses).filter(|access| access.way == Way::Read);
    let is_read =
        |prefix: &String| accesses().any(|access| access.name.trim_end_matches('_') == prefix.trim_end_matches('_'));
    case.prefixes().iter().filter(|prefix| name.starts_with(*prefix)).any(is_read)
}

pub(super) fn judge(case: &Case, verdicts: &mut Verdicts) {
    if case.found.is_none() {
        return;
    }
    let has_relatives = has_unseen_relatives(case);
    let is_sure = case.facts.variables.dynamic.is_none() && !has_relatives;
    let declared = case.subject.declared().into_iter().flat_map(|registry| &registry.env);
    let declared = declared.map(|(name, variable)| Promise {
        name: name.clone(),
        place: case.subject.place(&["env", name]).unwrap_or_default(),
        direction: Some(variable.direction),
        certain: true,
    });
    let channels =
        case.subject.declared().into_iter().flat_map(|registry| &registry.settings).filter(|(key, _)| {
            !case.facts.settings.iter().any(|setting| setting.key == **key && setting.fate.is_used())
        });
    let channels = channels.filter_map(|(key, setting)| {
        Some(Promise {
            name: setting.env.clone()?,
            place: case.subject.place(&["setting", key, "env"])?,
            direction: Some(Direction::In),
            certain: true,
        })
    });
    let documented = documented(case);
    // So many names that nothing is seen to read are no slip: they are what the code that cannot be followed reads.
    let unseen: FxHashSet<&str> = documented
        .iter()
        .map(|promise| promise.name.as_str())
        .filter(|name| case.accesses(name).next().is_none())
        .collect();
    let are_read_unseen = has_relatives || (!is_sure && unseen.len() > MAX_SLIPS);
    // Several with one prefix that is not the program's belong to a library.
    let families: Vec<String> =
        unseen.iter().filter_map(|name| Some(name.split_once('_')?.0.to_owned() + "_")).collect();
    let is_of_library = |name: &str| families.iter().filter(|prefix| name.starts_with(*prefix)).count() > 1;
    let mut seen: Vec<String> = Vec::new();
    for Promise { name, place, direction, certain } in declared.chain(channels).chain(documented) {
        if seen.contains(&name) {
            continue;
        }
        seen.push(name.clone());
        let is_exported = case.accesses(&name).any(|access| access.way == Way::Exported);
        let source = if direction.is_some() { "declared" } else { "documented" };
        let finding = |fault: &str| {
            Finding::new(RULE.id, &name, format!("`{name}` is {source}, and {fault}"))
                .at(place.clone(), format!("{source} here"))
                .help("read it, or stop promising it")
        };
        match case.fate_of_variable(&name) {
            _ if is_exported && direction != Some(Direction::In) => {}
            // A flag's variable is reported with the flag.
            Some(fate) if fate.is_dropped() && case.accesses(&name).all(|access| access.way == Way::Read) => {
                let read = case.accesses(&name).take(1).fold(finding("its value reaches no use"), |finding, access| {
                    finding.then(access.place.clone(), "read here")
                });
                verdicts.findings.push(with_trail(read, &fate));
            }
            Some(_) => {}
            None if may_be_read(case, &name).is_some()
                || (direction.is_none() && (are_read_unseen || (!certain && is_of_library(&name)))) =>
            {
                verdicts.undecided(RULE.id, &name, None)
            }
            None => {
                let finding = finding(if direction == Some(Direction::Out) {
                    "is never given to a child process"
                } else {
                    "nothing reads it"
                })
                .certain(certain && is_sure);
                verdicts.findings.push(case.facts.variables.dynamic.iter().fold(finding, |finding, place| {
                    finding.then(place.clone(), "unless it is among the names that are read here")
                }));
            }
        }
    }
}

/// Whether a crate of the same family, which is not here to be read, may read the program's variables.
fn has_unseen_relatives(case: &Case) -> bool {
    let prefixes = case.prefixes();
    let dependencies = case.package.into_iter().flat_map(|package| &package.unread_dependencies);
    dependencies
        .map(|dependency| format!("{}_", dependency.to_uppercase().replace('-', "_")))
        .any(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)))
}

pub(super) struct Promise {
    pub name: String,
    pub place: Place,
    /// Where the registry declares it.
    direction: Option<Direction>,
    pub certain: bool,
}

/// The variables that documents and help texts offer to users.
pub(super) fn documented(case: &Case) -> Vec<Promise> {
    let prefixes = case.prefixes();
    let is_own = |name: &str| prefixes.iter().any(|prefix| name.starts_with(prefix));
    let mut found = Vec::new();
    for (page, block) in case.promises() {
        for (at, name) in variables_in(&block.text) {
            let is_listed = || {
                block.lead.first().is_some_and(|lead| lead.trim().trim_start_matches('$') == name)
                    && block.is_under(&["env"])
                    && !case.is_well_known(name)
                    && case.found.is_some()
            };
            if (is_own(name) || is_listed())
                && is_offered(block, at, name)
                && !case.is_history(block)
                && !is_for_a_script(page, name)
            {
                found.push(Promise {
                    name: name.to_owned(),
                    place: page.place(block, 0, name),
                    direction: None,
                    certain: is_own(name),
                });
            }
        }
    }
    for help in case.facts.help.iter().filter(|help| !help.presumed || says(&help.text, &["usage:"])) {
        let block = || Block { text: help.text.clone(), ..Block::default() };
        let offered = variables_in(&help.text)
            .filter(|(at, name)| is_own(name) && is_offered(&block(), *at, name) && !Case::tells_history(&help.text));
        found.extend(offered.map(|(_, name)| Promise {
            name: name.to_owned(),
            place: help.place.clone(),
            direction: None,
            certain: !help.presumed,
        }));
    }
    found
}

/// Whether a script on the page reads the variable itself.
fn is_for_a_script(page: &Page, name: &str) -> bool {
    page.blocks.iter().any(|block| block.kind != BlockKind::Prose && is_expanded(block, name))
}

fn is_expanded(block: &Block, name: &str) -> bool {
    // The last two are those of cmd.exe.
    ["$", "${", "%", "defined "].iter().any(|start| block.text.contains(&format!("{start}{name}")))
}

/// Whether the word at `at` is put forward as a variable to set, and is no constant, pattern or shell variable.
fn is_offered(block: &Block, at: usize, name: &str) -> bool {
    let (before, after) = (&block.text[..at], &block.text[at + name.len()..]);
    let is_partial = name.ends_with('_')
        || after.starts_with(['*', '{', '<', '…', '['])
        || before.ends_with(['.', '<', '/'])
        || after.starts_with(".md")
        || name.ends_with("_VERSION");
    match &block.kind {
        _ if is_partial => false,
        BlockKind::Prose => {
            after.starts_with('=')
                || before.ends_with('$')
                || says(&block.text, CONTEXT)
                || block.is_under(CONTEXT)
                || says(&block.text, &["set "])
        }
        _ => after.starts_with('='),
    }
}
