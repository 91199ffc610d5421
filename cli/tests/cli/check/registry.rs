//! `sync`, waivers and rule levels.

use super::{MAIN, check, findings, members_in, shelf};

const WAIVER: &str =
    "format = 1\n[[waiver]]\nrule = \"flag-unread\"\nname = \"--limit\"\nreason = \"Old scripts give it.\"\n";

#[test]
fn sync_mends_drift_and_keeps_what_a_person_wrote() {
    let project = shelf();
    project.write(
        "upheld.toml",
        "format = 1\n\n# Ask the librarian.\n[flag.limit]\nabout = \"Most books listed.\"\nvalue = \"N\"\ndefault = \"5\"\ntry = [\"1\"]\n\n[flag.gone]\n",
    );
    let drifts =
        |project| findings(&check(project)).into_iter().filter(|finding| finding.contains("registry-drift")).count();
    assert_eq!(drifts(&project), 3);
    assert_eq!(project.upheld(&["sync"]).code, 0);
    assert_eq!(drifts(&project), 0);
    let synced = project.read("upheld.toml");
    assert!(synced.contains("# Ask the librarian.\n[flag.limit]") && synced.contains("try = [\"1\"]"), "{synced}");
    project.upheld(&["sync"]);
    assert_eq!(project.read("upheld.toml"), synced);
}

#[test]
fn sync_removes_nothing_while_a_file_does_not_parse() {
    let project = shelf();
    project.upheld(&["init"]);
    let written = project.read("upheld.toml");
    project.write("src/main.rs", MAIN.replace("struct Cli", "struct"));
    project.upheld(&["sync"]);
    assert_eq!(project.read("upheld.toml"), written);
}

#[test]
fn a_waiver_covers_its_own_member_and_is_counted() {
    let project = shelf();
    project.write("upheld.toml", WAIVER);
    let run = check(&project);
    assert_eq!((run.code, members_in(&run, "waived")), (0, vec!["--limit".to_owned()]));
    assert!(project.upheld(&["check"]).stdout.contains("1 waiver"));
    project.write("src/main.rs", MAIN.replace("println!(\"{title}\")", ""));
    assert_eq!(findings(&check(&project)), ["src/main.rs:8 error flag-unread --title"]);
}

#[test]
fn a_waiver_needs_a_reason_a_real_rule_and_one_member() {
    for (from, to, complaint) in [
        ("Old scripts give it.", "", "reason"),
        ("flag-unread", "flag-unred", "did you mean `flag-unread`"),
        ("--limit", "--*", "wildcard"),
    ] {
        let project = shelf();
        project.write("upheld.toml", WAIVER.replace(from, to));
        let run = check(&project);
        assert!(run.code == 2 && run.json()["error"].as_str().unwrap().contains(complaint), "{}", run.stdout);
    }
}

#[test]
fn a_lowered_rule_is_named_in_the_summary() {
    let project = shelf();
    project.write("upheld.toml", "format = 1\n[rules]\nflag-unread = \"warning\"\n");
    let run = project.upheld(&["check"]);
    assert!(run.code == 0 && run.stdout.contains("`flag-unread` is lowered"), "{}", run.stdout);
}

#[test]
fn a_page_can_be_left_out_of_the_docs() {
    let project = shelf();
    for page in ["docs/own.md", "docs/other.md"] {
        project.write(page, "```sh\nshelf --gone\n```\n");
    }
    let ghosts = |docs: &str| {
        project.write("upheld.toml", format!("format = 1\n[program]\nname = \"shelf\"\ndocs = [{docs}]\n"));
        findings(&check(&project)).into_iter().filter(|finding| finding.contains("doc-ghost")).collect::<Vec<_>>()
    };
    assert_eq!(ghosts(r#""docs/*.md", "!docs/own.md""#), ["docs/other.md:2 error doc-ghost --gone"]);
    assert_eq!(ghosts(r#""docs/*.md", "!docs/other.md""#), ["docs/own.md:2 error doc-ghost --gone"]);
}
