//! Which files are read as documents.

use std::time::Duration;

use super::{check, findings, shelf};
use crate::support::Project;

const GHOST: &str = "```sh\nshelf --title a --gone\n```\n";

fn with_pages(pages: &[&str], docs: &str) -> Project {
    let project = shelf();
    pages.iter().for_each(|page| project.write(page, GHOST));
    let members = "[flag.title]\nvalue = 'T'\nshort = 't'\n[flag.limit]\nvalue = 'N'\n";
    project.write("upheld.toml", format!("[program]\nname = 'shelf'\ndocs = [{docs}]\n{members}"));
    project
}

fn pages_read(project: &Project) -> Vec<String> {
    let ghosts = findings(&check(project)).into_iter().filter(|finding| finding.contains("doc-ghost"));
    ghosts.map(|finding| finding.split(':').next().unwrap().to_owned()).collect()
}

#[test]
fn ignored_and_installed_files_are_not_read_with_or_without_git() {
    let pages = [
        "docs/build/a.md",
        "docs/draft-a.md",
        "docs/draft-kept.md",
        "docs/env/lib/README.md",
        "docs/node_modules/x/README.md",
        "docs/vendor/guide.md",
    ];
    for docs in ["", "'docs/**/*.md'"] {
        for is_repository in [false, true] {
            let project = with_pages(&pages, docs);
            project.write(".gitignore", "/docs/build/\r\n");
            project.write("docs/.gitignore", "\u{feff}draft-*\n!draft-kept.md\n");
            project.write("docs/env/pyvenv.cfg", "");
            if is_repository {
                project.write(".git/HEAD", "");
            }
            assert_eq!(pages_read(&project), ["docs/draft-kept.md", "docs/vendor/guide.md"], "{docs}");
        }
    }
}

#[test]
fn an_ignored_file_is_read_when_it_is_named_in_full() {
    let project = with_pages(&["docs/built.md"], "'docs/built.md'");
    project.write(".gitignore", "built.md\n");
    assert_eq!(pages_read(&project), ["docs/built.md"]);
}

#[test]
fn a_project_inside_an_ignored_directory_keeps_its_documents() {
    let project = Project::new(&[
        (".git/HEAD", ""),
        (".gitignore", "*\n"),
        ("shelf/Cargo.toml", super::MANIFEST),
        ("shelf/src/main.rs", super::MAIN),
        ("shelf/docs/a.md", GHOST),
    ]);
    let run = project.upheld(&["check", "shelf", "--only", "doc-ghost", "--format", "json"]);
    assert_eq!(findings(&run), ["docs/a.md:2 error doc-ghost --gone"]);
}

#[test]
fn the_data_of_tests_is_no_manual() {
    let project = with_pages(&["tests/fixtures/docs/a.md", "vendor/x/docs/a.md", "docs/tests/a.md"], "");
    assert_eq!(pages_read(&project), ["docs/tests/a.md"]);
}

#[test]
#[cfg(unix)]
fn no_tangle_of_links_keeps_check_busy() {
    for docs in ["", "'docs/**/*.md'"] {
        let project = with_pages(&["docs/usage.md"], docs);
        let link = |target: &str, name: &str| std::os::unix::fs::symlink(target, project.path().join(name)).unwrap();
        [(".", "docs/a"), (".", "docs/b"), ("..", "docs/up"), ("/", "docs/root")]
            .iter()
            .for_each(|it| link(it.0, it.1));
        for level in 0..30 {
            project.write(&format!("docs/d{level}/keep"), "");
            ["x", "y"].iter().for_each(|name| link(&format!("../d{}", level + 1), &format!("docs/d{level}/{name}")));
        }
        project.command().arg("check").timeout(Duration::from_secs(60)).assert().code(1);
        assert_eq!(pages_read(&project), ["docs/usage.md"]);
    }
}

#[test]
fn a_docs_entry_that_matches_no_file_is_an_error() {
    for (entry, help) in [
        ("READM.md", "correct it"),
        ("doc/**/*.md", "correct it"),
        ("!docs/gone.md", "correct it"),
        ("docs", "`docs/**/*.md`"),
        ("docs/[a.md", "not a valid glob"),
        ("docs/b*.md", "ignored"),
    ] {
        let project =
            with_pages(&["docs/a.md", "docs/built.md"], &format!("'./docs/*.md', '!docs/built.md', '{entry}'"));
        project.write(".gitignore", "built.md\n");
        let run = project.upheld(&["check"]);
        let said = format!("upheld.toml:3:42: the `docs` entry `{entry}` matches no file");
        assert!(run.code == 2 && run.stderr.contains(&said) && run.stderr.contains(help), "{}", run.stderr);
    }
}
