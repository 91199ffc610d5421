//! Each check of an agent passes on a correct one and fails on its fault, and the agent is kept from doing harm.

use upheld_conformance::Role;

use super::walk::{cases, odd, requirements, shows_failure, side_by_side};
use super::{check, checks, error, fixture, judge};
use crate::support::{Project, Run};

const MODEL: [&str; 2] = ["--model", "{model-url}"];

fn agent(project: &Project, only: &str, flags: &[&str], args: &[&str]) -> Run {
    judge(project, "agent", &[&["--only", only, "--start-timeout=15"], flags].concat(), args)
}

fn with_model(only: &str, flags: &[&str], args: &[&str]) -> Run {
    agent(&Project::new(&[]), only, flags, &[&MODEL, args].concat())
}

fn own_ids() -> Vec<&'static str> {
    Role::Agent.check_ids().into_iter().filter(|id| !Role::Client.check_ids().contains(id)).collect()
}

#[test]
fn a_correct_agent_meets_each_requirement() {
    let run = with_model("agent-*", &["--fail-on=practice"], &[]);
    assert!(run.code == 0 && odd(&run).is_empty(), "{:#?}{}", odd(&run), run.stdout);
    let met = requirements(&checks(&run), "pass");
    for case in cases(&own_ids(), "agent") {
        assert!(met.contains(case.violates.unwrap()), "{case:?}");
    }
}

#[test]
fn each_requirement_of_an_agent_is_violated_with_its_fault() {
    let problems = side_by_side(&cases(&own_ids(), "agent"), |case| {
        let mut flags = vec!["--timeout=3", "--client-timeout=8"];
        // The other sessions are held up for as long as the agent waits, and it must give up in the end.
        if case.fault == "silent-server-spares-other-sessions" {
            flags[1] = "--client-timeout=60";
        }
        case.problem(&with_model(case.checks[0], &flags, &["--fault", case.fault, "--delay=6"]))
    });
    let problems: Vec<String> = problems.into_iter().flatten().collect();
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn the_model_speaks_each_interface_streamed_or_not() {
    let forms =
        ["chat", "responses", "messages", "gemini"].map(|api| [vec!["--api", api], vec!["--api", api, "--stream"]]);
    side_by_side(forms.as_flattened(), |args| {
        let run = with_model("agent-follows-tool-changes", &[], args);
        assert_eq!(check(&run, "agent-follows-tool-changes")["status"], "pass", "{args:?}: {}", run.stdout);
    });
}

#[test]
fn the_checks_of_a_client_run_through_an_agent() {
    let ids = ["session-deleted-once", "pagination-followed", "version-header-sent", "reinitializes-after-404"];
    let run = with_model(&ids.join(","), &[], &[]);
    assert!(checks(&run).iter().all(|one| one["status"] == "pass"), "{}", run.stdout);
    side_by_side(&ids, |id| {
        let failure = check(&with_model(id, &[], &["--fault", id]), id);
        assert!(shows_failure(&failure) && !failure["detail"].to_string().contains("the client"), "{failure}");
    });
}

#[test]
fn an_agent_gets_scratch_directories_and_may_call_only_the_mocks_tool() {
    let project = Project::new(&[("model.txt", "{model-url}\n")]);
    let notes = project.path().join("notes");
    let args = ["--config", "{config}", "--notes", notes.to_str().unwrap()];
    let run = agent(&project, "agent-follows-tool-changes", &["--config-template=model.txt"], &args);
    assert_eq!(run.code, 0, "{}", run.stdout);
    let notes = std::fs::read_to_string(notes).unwrap();
    let mut permissions: Vec<&str> =
        notes.lines().filter(|line| line.ends_with("_once") || line.ends_with("_always")).collect();
    permissions.sort();
    permissions.dedup();
    assert_eq!(permissions, ["mcp__alpha__upheld_echo: allow_once", "rm -r .: reject_once"]);
    let directories: Vec<&str> =
        notes.lines().filter_map(|line| line.strip_prefix("directories: ")).flat_map(|it| it.split(' ')).collect();
    assert!(!directories.is_empty() && directories.iter().all(|it| !std::path::Path::new(it).exists()), "{notes}");
}

#[test]
fn no_prompt_is_sent_without_the_mock_model_and_only_one_that_misses_it() {
    let project = Project::new(&[]);
    let notes = project.path().join("notes");
    let prompts = || std::fs::read_to_string(&notes).unwrap().lines().filter(|line| *line == "prompt").count();
    let args = ["--notes", notes.to_str().unwrap()];
    let run = agent(&project, "agent-*,session-deleted-once", &[], &args);
    assert_eq!((run.code, prompts()), (0, 0), "{}", run.stdout);
    for (id, status) in
        [("agent-close-ends-servers", "pass"), ("session-deleted-once", "pass"), ("agent-sessions-isolated", "skip")]
    {
        assert_eq!(check(&run, id)["status"], status, "{id}");
    }
    let astray = agent(&project, "agent-*", &[], &[&args[..], &MODEL, &["--fault=prompt-goes-elsewhere"]].concat());
    assert!(error(&astray).contains("did not reach the mock model at `{model-url}`"));
    assert_eq!(prompts(), 1);
}

#[test]
fn a_saved_agent_is_held_to_its_ledger() {
    let registry = "format = 1\n[program]\nname = 'helper'\n[mcp.helper]\n\
         command = ['python3', '-B', 'start.py', '--model', '{model-url}', '--fault', 'session-offers-own-tools']\n";
    let start = format!("import runpy; runpy.run_path('{}', run_name='__main__')", fixture("agent"));
    let project = Project::new(&[("upheld.toml", registry), ("start.py", &start)]);
    let run = |flag| project.upheld(&["mcp", "agent", "--saved=helper", "--only=agent-sessions-isolated", flag]);
    assert_eq!(run("--write-requirements=requirements.json").code, 1);
    assert_eq!(run("--requirements=requirements.json").code, 0);
}
