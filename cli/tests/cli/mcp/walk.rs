//! Walks the catalogue: each requirement that it counts as checked is met by a correct subject, and is the only one that
//! its checks find violated once the subject has that one fault. Each check fails on some fault.

use std::collections::BTreeSet;
use std::sync::Mutex;

use serde_json::Value;
use upheld_conformance::{Role, checked_requirements};

use super::{URL, checks, fixture, judge};
use crate::support::{Project, Run};

/// Flags of upheld, and arguments of the fixture.
type Setup = (Vec<&'static str>, Vec<&'static str>);

const TOOL: [&str; 4] = ["--tool", "work", "--arguments", r#"{"region":"é"}"#];
/// One that requires a task, one that allows it and one that does not.
const TASK_TOOLS: [&str; 10] =
    ["--tool", "job", "--arguments", TOOL[3], "--tool", "either", "--arguments", TOOL[3], "--tool", "idle"];
/// The other checks do without the slow tool, whose calls they would only wait for.
const NEED_A_SLOW_TOOL: [&str; 2] = ["cancellation-honoured", "disconnect-survived"];
const LINUX_ONLY: [&str; 3] = ["binds-to-loopback", "dead-child-reaped", "leaves-no-process"];
/// A requirement of gateways that a check of servers judges.
pub const OF_INTERMEDIARIES: &str = "intermediary-refuses-with-a-status";

#[test]
fn each_requirement_of_a_server_is_met_without_its_fault_and_violated_with_it() {
    let http = [&TOOL[..], &["--url", URL]].concat();
    let setups = [
        (TOOL.to_vec(), vec![]),
        (
            [&http[..], &["--header", "Authorization: Bearer sesame"]].concat(),
            vec!["--port", "{port}", "--token", "sesame"],
        ),
        (http.clone(), vec!["--port", "{port}", "--era", "modern"]),
        ([&http[..], &["--only", "auth-*"]].concat(), vec!["--port", "{port}", "--issuer", "{issuer-url}"]),
        (http, vec!["--port", "{port}", "--sse", "--era", "legacy"]),
        ([&TOOL[..], &["--revision", "2025-03-26"]].concat(), vec!["--no-completions"]),
        ([&TASK_TOOLS[..], &["--only", "*task*,progress-valid"]].concat(), vec!["--tasks"]),
        (
            [&TASK_TOOLS[..4], &["--url", URL, "--only", "task-support-enforced,task-isolation"]].concat(),
            vec!["--tasks", "--port", "{port}"],
        ),
        (
            [&TASK_TOOLS[..4], &["--url", URL, "--only", "task-isolation"]].concat(),
            vec!["--tasks", "--port", "{port}", "--issuer", "{issuer-url}"],
        ),
    ];
    walk(Role::Server, &setups, &["--tool", "slow"]);
}

#[test]
fn each_requirement_of_a_client_is_met_without_its_fault_and_violated_with_it() {
    let flags = vec!["--client-timeout", "4"];
    let only = |ids| [&flags[..], &["--only", ids]].concat();
    // The first request waits for the whole login.
    let login = ["--login", "direct", "--timeout", "30"];
    let setups = [
        (flags.clone(), vec![]),
        (flags.clone(), vec!["{upstream-command}"]),
        (only("auth-*"), login.to_vec()),
        (
            only("auth-given-client-used"),
            [&login[..], &["--client", "{client-id}", "{client-secret}", "{upstream-url}"]].concat(),
        ),
        ([&only("auth-*")[..], &["--revision", "2025-03-26"]].concat(), login.to_vec()),
        (only("unannounced-features-refused"), vec!["--without", "roots", "--without", "url"]),
        (
            [&only("client-message-shape,only-offered-features-used")[..], &["--revision", "2025-03-26"]].concat(),
            vec![],
        ),
        ([&only("stderr-drained")[..], &["--revision", "2025-06-18"]].concat(), vec!["{upstream-command}"]),
        ([&only("only-offered-features-used")[..], &["--revision", "2026-07-28"]].concat(), vec![]),
        (only("client-task-*"), vec!["--tasks"]),
    ];
    walk(Role::Client, &setups, &[]);
}

/// A fault of a fixture, the checks that are run, and the one requirement that must then be violated.
#[derive(Debug)]
pub struct Case {
    pub fault: &'static str,
    pub checks: Vec<&'static str>,
    pub violates: Option<&'static str>,
}

/// A fault is named after its requirement, or else after that requirement's first check.
pub fn cases(ids: &[&'static str], fixture_name: &str) -> Vec<Case> {
    let files = std::fs::read_dir(fixture(fixture_name))
        .unwrap()
        .filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok());
    let source: String = files.collect();
    let mut cases = Vec::new();
    for (id, checks) in
        checked_requirements().into_iter().filter(|(id, checks)| ids.contains(&checks[0]) && *id != OF_INTERMEDIARIES)
    {
        let fault = if source.contains(&format!("\"{id}\"")) { id } else { checks[0] };
        cases.push(Case { fault, checks, violates: Some(id) });
    }
    for id in ids.iter().filter(|id| cases.iter().all(|case| case.checks[0] != **id)).collect::<Vec<_>>() {
        cases.push(Case { fault: id, checks: vec![id], violates: None });
    }
    cases.retain(|case| cfg!(target_os = "linux") || !LINUX_ONLY.contains(&case.checks[0]));
    cases
}

impl Case {
    /// What is wrong with the run on the faulty subject, if anything.
    pub fn problem(&self, run: &Run) -> Option<String> {
        // In a revision that lacks the requirement, the same fault violates the one that stands in its place.
        let mut results = checks(run);
        results.retain(|check| {
            self.violates.is_none_or(|id| check["requirements"].to_string().contains(&format!("\"{id}\"")))
        });
        let is_alone = self.violates.is_none_or(|id| requirements(&results, "fail") == [id.to_owned()].into());
        let found =
            || odd(run).iter().map(|one| format!("\n  {} {}", one["detail"], one["requirements"])).collect::<String>();
        (run.code != 1 || !results.iter().any(shows_failure) || !is_alone)
            .then(|| format!("{self:?} ends with {}{}", run.code, found()))
    }

    fn passes_in(&self, check: &Value) -> bool {
        let is_met = self.violates.is_none_or(|id| requirements(std::slice::from_ref(check), "pass").contains(id));
        check["id"] == self.checks[0] && check["status"] == "pass" && is_met
    }
}

/// The requirements that have this status in some check.
pub fn requirements(checks: &[Value], status: &str) -> BTreeSet<String> {
    let all = checks.iter().flat_map(|check| check["requirements"].as_array().into_iter().flatten());
    all.filter(|one| one["status"] == status).map(|one| one["id"].as_str().unwrap().to_owned()).collect()
}

fn walk(role: Role, setups: &[Setup], slow: &[&str]) {
    let project = Project::new(&[]);
    let correct = side_by_side(setups, |(flags, args)| {
        let run = judge(
            &project,
            role.noun(),
            &[&flags[..], slow, &["--fail-on", "practice", "--deny", "unknown"]].concat(),
            args,
        );
        let odd = odd(&run);
        assert!(run.code == 0 && odd.is_empty(), "{flags:?} {args:?}: {odd:#?}{}", run.stderr);
        checks(&run)
    });
    let problems = side_by_side(&cases(&role.check_ids(), role.noun()), |case| {
        let mut passes =
            setups.iter().zip(&correct).flat_map(|(setup, results)| results.iter().map(move |one| (setup, one)));
        let Some(((flags, args), pass)) = passes.find(|(_, one)| case.passes_in(one)) else {
            return Some(format!("{case:?} passes on no correct subject"));
        };
        let only = case.checks.join(",");
        let own = flags.chunks(2).filter(|pair| pair[0] != "--only").flatten().copied();
        // A busy machine needs longer for thousands of pages.
        let timeout = if only == "endless-pages-abandoned" { "30" } else { "4" };
        let mut flags: Vec<&str> =
            own.chain(["--only", &only, "--timeout", timeout, "--start-timeout", "60"]).collect();
        if NEED_A_SLOW_TOOL.contains(&case.checks[0]) {
            flags.extend(slow);
        }
        if role == Role::Server && !flags.contains(&"--revision") {
            flags.extend(["--revision", pass["revision"].as_str().unwrap()]);
        }
        case.problem(&judge(&project, role.noun(), &flags, &[&args[..], &["--fault", case.fault]].concat()))
    });
    let problems: Vec<String> = problems.into_iter().flatten().collect();
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

/// The checks that failed, or could not reach their point.
pub fn odd(run: &Run) -> Vec<Value> {
    checks(run).into_iter().filter(|one| one["status"] == "fail" || one["undecided"] == true).collect()
}

/// Whether the check failed, with all of its evidence.
pub fn shows_failure(check: &Value) -> bool {
    let is_shown = ["expected", "observed", "source", "reproduce"].iter().all(|field| check[field].as_str() > Some(""));
    check["status"] == "fail" && is_shown && check["exchange"][0].is_string()
}

/// The runs mostly wait, so there are more workers than cores.
pub fn side_by_side<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let (queue, results) = (Mutex::new(items.iter().enumerate()), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                while let Some((index, item)) = next() {
                    let result = work(item);
                    results.lock().unwrap().push((index, result));
                }
            });
        }
    });
    let mut results = results.into_inner().unwrap();
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
