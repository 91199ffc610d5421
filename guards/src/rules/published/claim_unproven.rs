//! `claim-unproven`: the docs say something that nothing shows to be so.

use upheld_registry::{Claim, Registry, closest};
use upheld_report::{Finding, Place};

use super::{Rule, showing};
use crate::Subject;
use crate::published::examples::{Example, Line};
use crate::published::named_tests::NamedTest;

pub(crate) const RULE: Rule = Rule {
    id: "claim-unproven",
    commands: &["check", "probe", "mcp"],
    summary: "A sentence or example in the docs is no longer backed by a passing test, scenario or check.",
    explanation: "A `[[claim]]` in the registry ties a sentence in a document or comment to its proof: a scenario \
        with an expected result, a named test, or an MCP check. `check` reports a claim whose sentence is gone, \
        or whose proof is missing, is ignored or expects nothing. `probe` reports a claim whose scenario fails, \
        and `mcp` one whose check fails.\n\n\
        Example command lines in the docs are checked too. `check` reports one that does not fit the registry: a \
        value outside the choices, a missing value, a missing required flag or argument. `probe` runs the code \
        blocks that are marked `run`. Placeholders, synopses, changelogs and examples that show an error are not \
        reported.\n\n\
        Fix the program or the proof. If the sentence is no longer true, remove it together with its claim.",
};

pub(crate) struct Evidence {
    /// Where the sentence stands, or a clause that tells why it was not found.
    pub(crate) sentence: Result<Place, String>,
    /// The tests that have the claimed name.
    pub(crate) tests: Vec<NamedTest>,
}

fn unproven(claim: &Claim, why: &str) -> Finding {
    Finding::new(RULE.id, claim.title(), format!("\"{}\" is unproven: {why}", claim.says))
}

pub(crate) fn judge(subject: &Subject, index: usize, evidence: &Evidence) -> Vec<Finding> {
    let claim = &subject.surface.claims[index];
    let declared = |key: &str| subject.place(&["claim", &index.to_string(), key]);
    let mut findings = Vec::new();
    if let Err(why) = &evidence.sentence {
        let finding = Finding::new(RULE.id, claim.title(), format!("the claim \"{}\" has gone: {why}", claim.says));
        let finding = finding.help("quote the sentence's current wording, or remove the claim");
        findings.push(showing(finding, [(declared("says"), "claimed here")]));
    }
    let mut report = |key: &str, why: String, help: &str, proof: Option<Place>| {
        let places =
            [(evidence.sentence.clone().ok(), "said here"), (declared(key), "claimed here"), (proof, "never runs")];
        findings.push(showing(unproven(claim, &why).help(help), places));
    };
    if claim.scenario.is_none() && claim.test.is_none() && claim.check.is_none() {
        report("says", "it names no proof".into(), "add `scenario`, `test` or `check`", None);
    }
    if let Some((why, help)) = claim.scenario.as_deref().and_then(|name| scenario_fault(&subject.surface, name)) {
        report("scenario", why, &help, None);
    }
    if let Some(name) = &claim.test {
        if evidence.tests.is_empty() {
            let place = claim.test_file.as_ref().map(|file| format!(" in `{file}`")).unwrap_or_default();
            report(
                "test",
                format!("there is no test `{name}`{place}"),
                "write the test, or name the one that proves it",
                None,
            );
        }
        if let Some((test, why)) = evidence.tests.iter().find_map(|test| Some((test, test.dormant?))) {
            let help = if evidence.tests.len() > 1 {
                "let it run, or tell the tests of that name apart with `test-file`"
            } else {
                "let it run"
            };
            report("test", format!("the test `{name}` {why}"), help, Some(test.place.clone()));
        }
    }
    let saved = &subject.surface.mcp;
    if claim.check.is_some() && claim.mcp.as_ref().map_or(saved.len() != 1, |name| !saved.contains_key(name)) {
        let why = "it names no saved subject for its check".into();
        report("check", why, "save one under `[mcp.NAME]`, and name it in `mcp`", None);
    }
    findings
}

fn scenario_fault(registry: &Registry, name: &str) -> Option<(String, String)> {
    match registry.scenarios.iter().find(|scenario| scenario.name == name) {
        Some(scenario) if scenario.states_a_result() => None,
        Some(_) => {
            let help = "give it `expect`, `reproducible`, or two modes and `modes-agree`";
            Some((format!("the scenario `{name}` expects nothing"), help.into()))
        }
        None => {
            let near = closest(name, registry.scenarios.iter().map(|scenario| scenario.name.as_str()));
            let help = near.map_or("declare it as a `[[scenario]]`".into(), |near| format!("did you mean `{near}`?"));
            Some((format!("there is no scenario `{name}`"), help))
        }
    }
}

pub(crate) fn judge_examples(surface: &Registry, program: &str, examples: &[Example]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for example in examples {
        for line in example.lines.iter().filter(|line| !line.shows_a_failure()) {
            let commands = line.commands();
            let calls =
                commands.iter().filter(|words| words[0].rsplit('/').next() == Some(program)).map(|words| &words[1..]);
            // A block without a language or a prompt may as well be output or prose.
            let is_command = |words: &&[String]| example.is_shell || words.iter().any(|word| word.starts_with('-'));
            findings.extend(
                calls.filter(is_command).find_map(|words| surface.misuse(words)).map(|it| refused(line, &it.why)),
            );
        }
    }
    findings
}

fn refused(line: &Line, why: &str) -> Finding {
    Finding::new(RULE.id, &line.text, format!("this example would be refused: {why}"))
        .at(line.place.clone(), "does not parse against the registry")
        .help("correct the example, or the registry")
}

#[cfg(feature = "effect")]
pub(crate) fn scenario_failed(subject: &Subject, index: usize, sentence: Option<Place>, why: &str) -> Finding {
    let claim = &subject.surface.claims[index];
    let finding = unproven(claim, &format!("the scenario `{}` fails", claim.scenario.as_deref().unwrap_or_default()));
    let declared = subject.place(&["claim", &index.to_string(), "scenario"]);
    showing(
        finding.note(why).help("fix the program, or what the docs say"),
        [(sentence, "said here"), (declared, "claimed here")],
    )
}

#[cfg(feature = "effect")]
pub(crate) fn example_failed(line: &Line, why: &str, output: &str) -> Finding {
    let finding = Finding::new(RULE.id, &line.text, format!("this example fails: {why}"))
        .at(line.place.clone(), "marked as runnable")
        .help("fix the program, or the example");
    if output.trim().is_empty() {
        finding
    } else {
        finding.note(format!("it printed:\n{}", crate::published::text::excerpt(output, 20)))
    }
}
