//! Source that cannot be read costs a warning, and never the run.

use super::{MAIN, MANIFEST, check, findings, members_in, shelf};
use crate::support::Project;

fn with_module(content: impl AsRef<[u8]>) -> Project {
    let project = shelf();
    project.write("src/main.rs", format!("{MAIN}mod more;\n"));
    project.write("src/more.rs", content);
    project
}

#[test]
fn a_stray_byte_or_another_encoding_changes_nothing() {
    let utf16: Vec<u8> = "\u{feff}fn more() {}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in [b"// caf\xe9\nfn more() {}".to_vec(), utf16] {
        assert_eq!(findings(&check(&with_module(content))), ["src/main.rs:11 error flag-unread --limit"]);
    }
}

#[test]
fn a_file_that_does_not_parse_makes_what_it_names_unknown() {
    let run = check(&with_module("fn show() { println!(\"{}\", CLI.limit) + }"));
    assert_eq!((run.code, findings(&run)), (0, vec!["src/more.rs:1 warning file-skipped src/more.rs".to_owned()]));
    assert_eq!(members_in(&run, "unknown"), ["--limit"]);
}

#[test]
fn deep_nesting_is_skipped_and_the_rest_is_judged() {
    let bodies = [
        format!("{}1{}", "(".repeat(50_000), ")".repeat(50_000)),
        "!".repeat(200_000) + "true",
        "a.b()".to_owned() + &".c()".repeat(100_000),
    ];
    for body in bodies {
        let run = check(&with_module(format!("fn deep() {{ {body}; }}")));
        assert_eq!(
            findings(&run),
            ["src/main.rs:11 error flag-unread --limit", "src/more.rs:1 warning file-skipped src/more.rs"]
        );
        assert!(run.stdout.contains("nested more than 256 deep"));
    }
}

#[test]
fn nesting_within_the_limit_is_followed() {
    let project = shelf();
    let deep = format!(
        "println!(\"{{title}} {{}}\", {}_limit{}{})",
        "Some(".repeat(250),
        ")".repeat(250),
        ".clone()".repeat(2_000)
    );
    project.write("src/main.rs", MAIN.replace("println!(\"{title}\")", &deep));
    assert_eq!(members_in(&check(&project), "read"), ["--limit", "--title"]);
}

#[test]
fn a_file_past_the_size_limit_might_read_anything() {
    let run = check(&with_module(vec![b' '; (16 << 20) + 1]));
    assert!(run.stdout.contains("limit of 16 MiB"), "{}", run.stdout);
    assert_eq!((run.code, members_in(&run, "unknown")), (0, vec!["--limit".to_owned()]));
}

#[test]
fn a_directory_with_nothing_to_check_says_what_was_looked_for() {
    let run = check(&Project::new(&[("notes.txt", "")]));
    assert!(
        run.code == 2 && run.json()["error"].as_str().unwrap().contains("looked for upheld.toml"),
        "{}",
        run.stdout
    );
    assert_eq!(check(&Project::new(&[("Cargo.toml", MANIFEST), ("src/main.rs", "fn main( {")])).code, 2);
}

#[test]
fn a_broken_manifest_is_named() {
    let run = check(&Project::new(&[("Cargo.toml", "[package")]));
    assert!(run.code == 2 && run.stderr.contains("Cargo.toml is not valid TOML"), "{}", run.stderr);
}

#[test]
#[cfg(unix)]
fn odd_paths_and_linked_directories_give_the_same_findings() {
    let project = Project::new(&[("my [bücher]/Cargo.toml", MANIFEST), ("elsewhere/main.rs", MAIN)]);
    let link = |target: &str, name: &str| {
        std::os::unix::fs::symlink(project.path().join(target), project.path().join(name)).unwrap()
    };
    link("elsewhere", "my [bücher]/src");
    link("my [bücher]", "my [bücher]/docs");
    link("my [bücher]", "linked");
    for path in ["my [bücher]", "linked"] {
        assert_eq!(
            findings(&project.upheld(&["check", path, "--format", "json"])),
            ["src/main.rs:11 error flag-unread --limit"]
        );
    }
}

#[test]
#[cfg(unix)]
fn a_page_with_two_names_gives_its_findings_once() {
    let project = shelf();
    project.write("docs/usage.md", "```sh\nshelf --shuffle\n```\n");
    std::os::unix::fs::symlink("docs", project.path().join("book")).unwrap();
    let run = project.upheld(&["check", "--only", "doc-ghost", "--format", "json"]);
    assert_eq!(findings(&run), ["docs/usage.md:2 error doc-ghost --shuffle"]);
}
