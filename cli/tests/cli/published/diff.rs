use std::process::Command;

use super::{edit, findings, shelf};
use crate::support::{Project, Run};

fn git(project: &Project, args: &[&str]) -> String {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", "/usr/local/bin:/usr/bin:/bin").env("GIT_CONFIG_NOSYSTEM", "1");
    git.current_dir(project.path()).args(["-c", "user.name=Test", "-c", "user.email=test@example.org"]);
    let output = git.args(args).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn commit(project: &Project) {
    git(project, &["add", "--all"]);
    git(project, &["commit", "--quiet", "--message", "Change"]);
}

/// Committed on `main`, with the branch `topic` checked out.
fn branched(project: Project) -> Project {
    git(&project, &["init", "--quiet", "--initial-branch", "main"]);
    commit(&project);
    git(&project, &["switch", "--quiet", "--create", "topic"]);
    project
}

fn diff(project: &Project) -> Run {
    project.upheld(&["diff", "--base", "main", "--format", "json"])
}

fn on_main(project: &Project, change: impl Fn()) {
    git(project, &["switch", "--quiet", "main"]);
    change();
    commit(project);
    git(project, &["switch", "--quiet", "topic"]);
}

#[test]
fn a_break_needs_an_epoch_above_the_bases_and_an_addition_does_not() {
    let project = branched(shelf());
    edit(&project, "upheld.toml", "[command.tools]", "[command.lend]\n[command.tools]");
    assert_eq!(diff(&project).code, 0);
    edit(&project, "upheld.toml", "default = \"file\"", "default = \"title\"");
    let status = git(&project, &["status", "--porcelain"]);
    let run = diff(&project);
    assert_eq!((run.code, findings(&run)), (1, vec!["breaking-change --order".to_owned()]));
    assert!(run.stdout.contains("epoch = 4"));
    assert_eq!(git(&project, &["status", "--porcelain"]), status);
    edit(&project, "upheld.toml", "epoch = 3", "epoch = 4");
    let run = project.upheld(&["diff", "--base", "main", "--format", "markdown"]);
    assert_eq!(run.code, 0);
    let listed = "### Breaks\n\n- flag `list --order` changed its default from `file` to `title`\n\n\
        ### Additions\n\n- command `lend` is new\n";
    assert!(run.stdout.contains(listed), "{}", run.stdout);
}

#[test]
fn two_branches_cannot_take_one_number() {
    let project = branched(shelf());
    on_main(&project, || edit(&project, "upheld.toml", "epoch = 3", "epoch = 4"));
    edit(&project, "upheld.toml", "epoch = 3", "epoch = 4");
    let run = diff(&project);
    assert_eq!(findings(&run), ["breaking-change epoch"]);
    assert!(run.stdout.contains("also taken on `main`; take 5"), "{}", run.stdout);
}

#[test]
fn an_epoch_that_fell_behind_is_told_the_number_to_take() {
    let project = branched(shelf());
    on_main(&project, || edit(&project, "upheld.toml", "epoch = 3", "epoch = 6"));
    git(&project, &["rebase", "--quiet", "main"]);
    assert_eq!(diff(&project).code, 0);
    edit(&project, "upheld.toml", "epoch = 6", "epoch = 4");
    assert!(diff(&project).stdout.contains("epoch 4 fell behind: `main` is at 6; take 6"));
    edit(&project, "upheld.toml", "[command.tools]", "[command.kit]");
    let run = diff(&project);
    assert!(run.code == 1 && run.stdout.contains("take 7"), "{}", run.stdout);
}

#[test]
fn without_a_registry_the_source_is_compared_even_in_a_subdirectory() {
    let manifest = "[package]\nname = 'p'\nversion = '0.1.0'\nedition = '2021'\n[dependencies]\nclap = '4'\n";
    let source = "use clap::Parser;\n#[derive(Parser)]\nstruct Cli {\n    /// Say more.\n    #[arg(short, long)]\n    verbose: bool,\n}\n\
        fn main() { let _ = Cli::parse(); }\n";
    let project = branched(Project::new(&[("tool/Cargo.toml", manifest), ("tool/src/main.rs", source)]));
    let diff = || project.upheld(&["diff", "tool", "--base", "main", "--format", "json"]);
    assert_eq!(findings(&diff()), [""; 0]);
    project.write("tool/upheld.toml", "[flag.verbose]\n");
    assert_eq!(findings(&diff()), [""; 0], "adopting a short registry breaks nothing");
    edit(&project, "tool/src/main.rs", "verbose:", "loud:");
    assert_eq!(findings(&diff()), ["breaking-change --verbose"]);
    edit(&project, "tool/src/main.rs", "fn main()", "fn main(");
    let run = diff();
    assert!(run.code == 2 && run.stderr.contains("src/main.rs"), "{}", run.stderr);
}

#[test]
fn a_directory_outside_git_an_unknown_revision_and_a_bad_base_are_named() {
    let project = shelf();
    let refusal = |base: &str| {
        let run = project.upheld(&["diff", &format!("--base={base}")]);
        assert_eq!(run.code, 2);
        run.stderr
    };
    assert!(refusal("main").contains("not inside a git repository"));
    git(&project, &["init", "--quiet", "--initial-branch", "main"]);
    edit(&project, "upheld.toml", "epoch", "epoc");
    commit(&project);
    edit(&project, "upheld.toml", "epoc", "epoch");
    assert!(refusal("v9").contains("unknown revision `v9`"));
    assert!(refusal("--all").contains("unknown revision `--all`"));
    assert!(refusal("main").contains("main:upheld.toml:6:1: unknown key `epoc`"));
}
