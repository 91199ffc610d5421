//! What a run prints, and its exit status.

use super::{MAIN, check, findings, members_in, shelf};

#[test]
fn a_finding_reads_like_a_compilers() {
    let run = shelf().upheld(&["check"]);
    assert_eq!((run.code, run.stderr.as_str()), (1, ""));
    insta::assert_snapshot!("human", run.stdout);
}

#[test]
fn the_json_report_has_findings_and_members() {
    insta::assert_snapshot!("json", check(&shelf()).stdout);
}

#[test]
fn only_picks_rules_and_refuses_a_name_that_is_none() {
    let project = shelf();
    assert_eq!(project.upheld(&["check", "--only", "env-*"]).code, 0);
    assert_eq!(project.upheld(&["check", "--only", "env-*,flag-unread"]).code, 1);
    let run = project.upheld(&["check", "--only", "flag-unred"]);
    assert!(run.code == 2 && run.stderr.contains("flag-unred"), "{}", run.stderr);
}

#[test]
fn warnings_and_unknown_members_fail_only_when_denied() {
    for (main, denied, other) in [
        (MAIN.replace("default_value", "hide = true, default_value"), "warnings", "unknown"),
        (MAIN.replace("list(&cli.title, cli.limit)", "made_by_a_macro(&cli)"), "unknown", "warnings"),
    ] {
        let project = shelf();
        project.write("src/main.rs", main);
        assert_eq!(project.upheld(&["check", "--deny", other]).code, 0, "{denied}");
        assert_eq!(project.upheld(&["check", "--deny", denied]).code, 1, "{denied}");
    }
}

#[test]
fn a_flag_that_admits_to_doing_nothing_waives_its_variable_too() {
    let project = shelf();
    let main = MAIN.replace("default_value", "env = \"SHELF_LIMIT\", default_value");
    project.write("src/main.rs", main.replace("Most books listed.", "Has no effect."));
    let run = check(&project);
    assert_eq!((run.code, members_in(&run, "waived")), (0, vec!["--limit".to_owned(), "SHELF_LIMIT".to_owned()]));
}

#[test]
fn a_parser_that_is_not_understood_is_said_to_be_so() {
    let project = shelf();
    project.write("Cargo.toml", super::MANIFEST.replace("clap", "bpaf"));
    project.write("src/main.rs", "fn main() { options().run(); }");
    let run = project.upheld(&["check"]);
    assert!(run.stdout.contains("its use of bpaf is not understood"), "{}", run.stdout);
}

#[test]
fn a_workspace_member_is_judged_alone_with_paths_from_its_own_directory() {
    let project = crate::support::Project::new(&[("Cargo.toml", "[workspace]\nmembers = [\"one\", \"two\"]\n")]);
    for name in ["one", "two"] {
        project.write(&format!("{name}/Cargo.toml"), super::MANIFEST.replace("shelf", name));
        project.write(&format!("{name}/src/main.rs"), MAIN);
    }
    assert_eq!(findings(&check(&project)).len(), 2);
    let run = project.upheld(&["check", "two", "--format", "json"]);
    assert_eq!(findings(&run), ["src/main.rs:11 error flag-unread --limit"]);
    assert_eq!(run.json()["findings"][0]["program"], "two");
}

#[test]
fn every_rule_is_explained() {
    let project = shelf();
    for rule in upheld_guards::rules() {
        let run = project.upheld(&["explain", rule.id]);
        assert!(run.code == 0 && run.stdout.contains(rule.summary), "{}: {}", rule.id, run.stdout);
    }
    let run = project.upheld(&["explain", "flag-unred"]);
    assert!(run.code == 2 && run.stderr.contains("`flag-unread`"), "{}", run.stderr);
}
