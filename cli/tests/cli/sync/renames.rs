//! What a person wrote follows a rename, or waits for that person.

use super::{drifts, project, with_commands};

/// `registry` must become itself with each of `renames` made, and nothing else changed.
fn assert_carried(main: &str, registry: &str, renames: &[(&str, &str)]) {
    let expected = renames.iter().fold(registry.to_owned(), |text, (old, new)| text.replace(old, new));
    for save in [str::to_owned, |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        let project = project(main, &save(registry));
        let run = project.upheld(&["sync"]);
        assert!(run.code == 0 && run.stdout.contains("renamed"), "{registry}\n{}{}", run.stdout, run.stderr);
        assert_eq!(project.read("upheld.toml"), save(&expected));
        assert_eq!(project.upheld(&["sync"]).stdout, "upheld.toml is up to date\n");
        assert_eq!(drifts(&project), [""; 0]);
    }
}

fn assert_asked(main: &str, registry: &str, old: &str, new: &str) {
    let project = project(main, registry);
    for _ in 0..2 {
        let run = project.upheld(&["sync"]);
        let is_asked = run.stdout.contains(&format!("kept {old}")) && run.stdout.contains(&format!("become {new}"));
        assert!(run.code == 1 && is_asked, "{registry}\n{}{}", run.stdout, run.stderr);
        assert_eq!(project.read("upheld.toml"), registry);
    }
}

#[test]
fn a_command_takes_its_members_scenarios_and_waivers_along() {
    let registry = "# Careful.\n[command.purge] # very\nnever-run = 'It deletes.'\nsince = '1.0'\n\n\
        # Of the flag.\n[command.purge.flag.days]\nvalue = 'N'\ntry = ['3']\n\n[command.list]\n\n\
        [[scenario]]\nname = 's'\ncommand = \"purge\" # barred\n\n\
        [[waiver]]\nrule = 'inert'\nname = '--days'\ncommand = \"purge\"\nreason = 'Why.'\n";
    let main = with_commands("#[command(alias = \"purge\")] Wipe { #[arg(long)] days: Option<u8> }, List");
    assert_carried(&main, registry, &[("purge", "wipe")]);
}

#[test]
fn a_command_its_subcommand_and_their_flag_are_renamed_at_once() {
    let main = with_commands("/// Peers.\n#[command(subcommand)] Peer(Peer)")
        + "#[derive(clap::Subcommand)] enum Peer { /// Forget one.\n Forget { /// Ask nobody.\n #[arg(long)] yes: bool } }";
    let registry = "[command.remote]\nabout = 'Peers.'\n# Gone for good.\n[command.\"remote drop\"]\nabout = 'Forget one.'\n\
        [command.\"remote drop\".flag.force]\nabout = 'Ask nobody.'\nnever-run = 'It deletes.'\n";
    assert_carried(&main, registry, &[("remote", "peer"), ("drop", "forget"), ("force", "yes")]);
}

#[test]
fn a_flag_is_known_by_its_alias_help_letter_variable_or_spelling() {
    for (attributes, old, fields) in [
        ("#[arg(long, alias = \"old\")]", "old", ""),
        ("/// Send it.\n#[arg(long)]", "old", "about = 'Send it.'\n"),
        ("#[arg(long, short = 'o')]", "old", "short = 'o'\n"),
        ("#[arg(long, env = \"SHELF_TO\")]", "old", "env = 'SHELF_TO'\n"),
        ("#[arg(long)]", "send_to", ""),
    ] {
        let main = with_commands(&format!("List {{ {attributes} send_to: Option<String> }}"));
        let registry = format!(
            "# Mails.\n[command.list.flag.{old}]\n{fields}value = 'TO'\nnever-run = 'It mails.'\ntry = ['a'] # one\n\
             [[scenario]]\nname = 's'\ncommand = 'list'\nargs = [\"--{old}=a\", '--{old}er']\n\
             [[waiver]]\nrule = 'inert'\nname = \"--{old}\"\nreason = 'Why.'\n"
        );
        let renames = [(&*format!(".{old}]"), ".send-to]"), (&format!("\"--{old}"), "\"--send-to")];
        assert_carried(&main, &registry, &renames);
    }
}

#[test]
fn an_argument_is_known_by_its_position_in_any_style_of_table() {
    let main = with_commands("Copy { source: String, to: String }");
    for registry in [
        "# Mine.\n[command.copy.argument.from]\ntry = ['a']\n[command.copy.argument.to]\n",
        "[command.copy]\n# Mine.\nargument.from.try = ['a']\nargument.to = {}\n",
        "[command.copy.argument]\n# Mine.\nfrom = { try = ['a'] }\nto = {}\n",
    ] {
        assert_carried(&main, registry, &[("from", "source")]);
    }
}

#[test]
fn a_setting_and_the_flag_of_a_setting_are_renamed_too() {
    let main = "#[derive(clap::Parser)] struct Cli { /// Longest line.\n #[arg(long)] cols: Option<u8> }\n\
        #[derive(serde::Deserialize)] struct Config { /// Longest line.\n cols: u8 }\n\
        fn main() { Cli::parse(); let config: Config = toml::from_str(\"\").unwrap(); }";
    let registry = "[setting.width]\nabout = 'Longest line.'\nflag = \"--width\" # mine\ntry = [3]\n";
    assert_carried(main, registry, &[("width", "cols")]);
}

#[test]
fn a_command_that_moves_below_a_new_one_keeps_its_entry() {
    let main = with_commands("/// The cache.\n#[command(subcommand)] Cache(Cache)")
        + "#[derive(clap::Subcommand)] enum Cache { /// Delete all.\n Purge }";
    let project = project(&main, "[command.purge]\nabout = 'Delete all.'\nnever-run = 'It deletes.'\n");
    assert_eq!(project.upheld(&["sync"]).code, 0);
    let registry = project.read("upheld.toml");
    assert!(registry.contains("[command.\"cache purge\"]\nabout = 'Delete all.'\nnever-run"), "{registry}");
    assert!(registry.contains("[command.cache]\nabout = \"The cache"), "{registry}");
}

#[test]
fn a_rename_that_is_not_evident_waits_and_the_new_name_is_not_declared() {
    let ask = |variants: &str, registry: &str, old: &str, new: &str| {
        assert_asked(&with_commands(variants), registry, old, new)
    };
    let purge = "[command.purge]\nabout = 'Delete all.'\nnever-run = 'It deletes.'\n";
    ask("/// Start anew.\nReset { #[arg(long)] hard: bool }", purge, "command `purge`", "command `reset`");
    ask("/// Delete all.\nA,\n/// Delete all.\nB", purge, "command `purge`", "command `a` or command `b`");
    ask("Reset", "[command.purge.flag.all]\nsince = '1.0'\n", "command `purge`", "command `reset`");
    let force = "[command.list.flag.force]\nabout = 'Ask nobody.'\nshort = 'f'\n";
    let fast = "List { /// Hurry.\n #[arg(long, short)] fast: bool }";
    for entry in
        [format!("{force}never-run = 'It deletes.'\n"), format!("# Mine.\n{force}"), force.replace("'f'", "'f' # mine")]
    {
        ask(fast, &entry, "flag `list --force`", "flag `list --fast`");
    }
    let moved = format!("[command.add]\n{force}never-run = 'It deletes.'\n");
    ask("List, Add { #[arg(long)] force: bool }", &moved, "flag `list --force`", "flag `add --force`");
    let both = format!("[command.wipe]\n{purge}");
    ask("#[command(alias = \"purge\")] Wipe", &both, "command `purge`", "command `wipe`");
}

#[test]
fn a_command_does_not_leave_a_parent_that_is_never_run_unasked() {
    let main = with_commands("Admin,\n/// Delete all.\nPurge");
    let registry = "[command.admin]\nnever-run = 'For staff.'\n[command.\"admin purge\"]\nabout = 'Delete all.'\n";
    assert_asked(&main, registry, "command `admin purge`", "command `purge`");
}

#[test]
fn a_route_that_may_replace_one_that_is_never_run_waits() {
    let main = "fn main() { axum::serve(axum::Router::new().route(\"/wipe\", axum::routing::post(|| ()))); }";
    assert_asked(
        main,
        "[route.\"POST /purge\"]\nnever-run = 'It deletes.'\n",
        "route `POST /purge`",
        "route `POST /wipe`",
    );
}

#[test]
fn the_answer_of_the_user_ends_the_wait_and_other_changes_do_not_wait() {
    let main = with_commands("Reset, List { #[arg(long)] all: bool }");
    let project = project(&main, "[command.list]\n[command.purge]\nnever-run = 'It deletes.'\n");
    let run = project.upheld(&["sync"]);
    assert!(run.code == 1 && run.stdout.contains("added flag `list --all`"), "{}", run.stdout);
    project.write("upheld.toml", project.read("upheld.toml").replace("purge", "reset"));
    assert_eq!(project.upheld(&["sync"]).stdout, "upheld.toml is up to date\n");
}

#[test]
fn a_flag_that_becomes_global_is_never_run_anywhere() {
    let main = "#[derive(clap::Parser)] struct Cli { #[arg(long, global = true)] force: bool, #[command(subcommand)] c: C }\n\
        #[derive(clap::Subcommand)] enum C { List, Add }\nfn main() { Cli::parse(); }";
    let project = project(main, "[command.add]\n[command.list.flag.force]\nnever-run = 'It deletes.'\n");
    assert_eq!(project.upheld(&["sync"]).code, 0);
    let registry = project.read("upheld.toml");
    assert!(registry.contains("[flag.force]\nglobal = true\nnever-run = \"It deletes.\""), "{registry}");
}
