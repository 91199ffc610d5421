use super::*;
use crate::check::Project;

const REGISTRY: &str = "program.name = 'shelf'\n[flag.limit]\n[flag.reverse]\n[command.upgrade]\n[env.SHELF_ROOM]\n";

/// What `pick` takes from the mentions in a README, as name, line, form and standing.
fn read<T>(readme: &str, pick: impl for<'m, 'a> Fn(&'m Mentions<'a>) -> &'m [Mention<'a, T>]) -> Vec<String> {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("upheld.toml"), REGISTRY).unwrap();
    std::fs::write(dir.path().join("README.md"), readme).unwrap();
    let project = Project::open(dir.path()).unwrap();
    let shown =
        |it: &Mention<T>| format!("{}:{} {:?} {:?}", it.name, it.spot.place(&it.name).line, it.form, it.standing);
    pick(&project.case(0).mentions).iter().map(shown).collect()
}

#[test]
fn a_flag_has_the_form_and_the_owner_that_the_structure_gives_it() {
    let readme = "- --limit: how many\n- --dust: clean\n\nTry `--odd`.\n\n`rm` has `--force`.\n";
    assert_eq!(
        read(readme, |mentions| &mentions.flags),
        [
            "--limit:1 Entry Promised",
            "--dust:2 Entry Promised",
            "--odd:4 Prose Unattributed(\"running text does not show whose flag it is\")",
            "--force:6 Prose Suppressed(\"the text names the program `rm`\")",
        ]
    );
}

#[test]
fn only_whole_words_and_no_command_name_make_a_section_history() {
    let section = |heading: &str| format!("## {heading}\n\n`shelf --old`\n\n");
    let readme = ["upgrade", "Futuristic shelves", "Todoist", "Upgrading"].map(section).concat();
    let standings = read(&readme, |mentions| &mentions.command_lines);
    assert_eq!(standings.iter().map(|it| it.ends_with("Promised")).collect::<Vec<_>>(), [true, true, true, false]);
}

#[test]
fn a_variable_is_offered_only_where_the_text_puts_it_forward() {
    let readme = "`SHELF_MAX` is a constant.\n\n## Environment\n\n`SHELF_ROOM`, `SHELF_COLOR_*` and `HOME`.\n";
    assert_eq!(read(readme, |mentions| &mentions.variables), ["SHELF_ROOM:5 Prose Promised"]);
}
