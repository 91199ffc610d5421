//! What was not examined, and what was suppressed, is said.

use serde_json::json;

use super::{MAIN, check, findings, shelf};
use crate::support::Project;

/// It reads a variable whose name the user gives.
fn with_a_gap() -> Project {
    let project = shelf();
    project.write("src/main.rs", MAIN.replace("{title}\")", "{_limit} {:?}\", std::env::var(title))"));
    project
}

#[test]
fn each_kind_has_its_extent_and_a_gap_its_reason() {
    let project = with_a_gap();
    let coverage = check(&project).json()["coverage"].take();
    let extents: Vec<_> = coverage.as_array().unwrap().iter().map(|it| json!([it["kind"], it["extent"]])).collect();
    let complete = |kind| json!([kind, "complete"]);
    let env = json!(["env", "none"]);
    assert_eq!(
        extents,
        [complete("command"), complete("flag"), complete("argument"), complete("setting"), env, complete("route")]
    );
    let said =
        "shelf: variables not examined, because a variable whose name cannot be worked out is read at src/main.rs:15";
    for format in ["human", "markdown", "html"] {
        assert!(project.upheld(&["check", "--format", format]).stdout.contains("variables not examined"), "{format}");
    }
    assert!(project.upheld(&["check"]).stdout.contains(said));
}

#[test]
fn a_gap_fails_a_run_that_denies_unknowns_until_it_is_waived() {
    let project = with_a_gap();
    let denying = |format| project.upheld(&["check", "--deny", "unknown", "--format", format]);
    assert_eq!([check(&project).code, denying("json").code], [0, 1]);
    assert!(denying("sarif").stdout.contains("not-examined") && denying("junit").stdout.contains("<failure"));
    project.write("upheld.toml", "[[waiver]]\nrule = 'not-examined'\nname = 'env'\nreason = 'The user names it.'\n");
    assert_eq!(denying("json").code, 0);
    project.write("src/main.rs", MAIN.replace("{title}", "{title} {_limit}"));
    assert_eq!(findings(&check(&project)), ["upheld.toml:3 error waiver-stale env"]);
}

#[test]
fn evidence_gives_the_reason_of_each_suppression() {
    let project = shelf();
    project.write("README.md", "`--shuffle` has been removed.\n\nInstall it with `--locked`, as cargo advises.\n");
    project.write("CHANGELOG.md", "");
    let shown = project.upheld(&["check", "--evidence"]).stdout;
    for part in [
        "suppressed[doc-ghost] --shuffle at README.md:1\n    the text says \"removed\"",
        "suppressed[doc-ghost] --locked at README.md:3\n    the text names the program `cargo`",
        "CHANGELOG.md:1\n    it tells of the past or the future",
    ] {
        assert!(shown.contains(part), "no {part} in {shown}");
    }
    assert!(check(&project).json().get("suppressed").is_none());
}
