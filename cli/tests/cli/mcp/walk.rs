//! Every check passes on a correct subject, and fails on that subject once it has the check's one fault.

use std::sync::Mutex;

use serde_json::Value;
use upheld_conformance::Role;

use super::{URL, checks, judge};
use crate::support::{Project, Run};

/// Flags of upheld, and arguments of the fixture.
type Setup = (Vec<&'static str>, Vec<&'static str>);

const TOOL: [&str; 4] = ["--tool", "work", "--arguments", r#"{"region":"é"}"#];

#[test]
fn each_server_check_passes_without_its_fault_and_fails_with_it() {
    let http = [&TOOL[..], &["--url", URL]].concat();
    let setups = [
        (TOOL.to_vec(), vec![]),
        (
            [&http[..], &["--header", "Authorization: Bearer sesame"]].concat(),
            vec!["--port", "{port}", "--token", "sesame"],
        ),
        (http.clone(), vec!["--port", "{port}", "--era", "modern"]),
        (http, vec!["--port", "{port}", "--sse", "--era", "legacy"]),
        (vec!["--revision", "2025-03-26"], vec![]),
    ];
    walk(Role::Server, "server", &setups);
}

#[test]
fn each_client_check_passes_without_its_fault_and_fails_with_it() {
    let flags = vec!["--client-timeout", "4"];
    walk(Role::Client, "client", &[(flags.clone(), vec![]), (flags, vec!["{upstream-command}"])]);
}

fn walk(role: Role, name: &str, setups: &[Setup]) {
    let project = Project::new(&[]);
    let correct = side_by_side(setups, |(flags, args)| {
        let run = judge(&project, name, &[&flags[..], &["--fail-on", "practice", "--deny", "unknown"]].concat(), args);
        let odd = odd(&run);
        assert!(run.code == 0 && odd.is_empty(), "{flags:?} {args:?}: {odd:#?}{}", run.stderr);
        checks(&run)
    });
    let ids: Vec<&str> =
        role.check_ids().into_iter().filter(|id| cfg!(target_os = "linux") || !LINUX_ONLY.contains(id)).collect();
    let problems = side_by_side(&ids, |id| {
        let mut passes =
            setups.iter().zip(&correct).flat_map(|(setup, results)| results.iter().map(move |one| (setup, one)));
        let Some(((flags, args), pass)) = passes.find(|(_, one)| one["id"] == *id && one["status"] == "pass") else {
            return Some(format!("{id} passes on no correct subject"));
        };
        let mut flags = [&flags[..], &["--only", id, "--timeout", "4", "--start-timeout", "60"]].concat();
        if role == Role::Server && !flags.contains(&"--revision") {
            flags.extend(["--revision", pass["revision"].as_str().unwrap()]);
        }
        let run = judge(&project, name, &flags, &[&args[..], &["--fault", id]].concat());
        let fails = checks(&run).iter().any(shows_failure);
        (run.code != 1 || !fails).then(|| format!("{id} does not show its fault: {}", run.stdout))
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

const LINUX_ONLY: [&str; 3] = ["binds-to-loopback", "dead-child-reaped", "leaves-no-process"];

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
