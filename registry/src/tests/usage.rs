use super::registry;

const SHELF: &str = "
flag.verbose = { short = 'v', global = true }
setting.order = { flag = '--order', choices = ['title', 'year'] }
[command.add]
aliases = ['a']
flag.to = { short = 't', value = 'SHELF', required = true }
flag.force.requires = ['--verbose']
argument.title.required = true
[command.show]
argument.what.choices = ['books', 'shelves']
";

fn why(line: &str) -> Option<String> {
    let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
    registry(SHELF).spelt_out().misuse(&words).map(|misuse| misuse.why)
}

#[test]
fn what_the_parser_would_refuse_is_refused() {
    for (line, said) in [
        ("show --order yaer", "`--order` does not take `yaer`; did you mean `year`?"),
        ("show films", "`what` does not take `films`; its choices are books, shelves"),
        ("show books shelves", "`shelves` is one argument too many"),
        ("show --verbose=2", "`--verbose` is a switch, and takes no value"),
        ("add Emma --to", "`--to` needs a value"),
        ("add Emma -t -v", "`--to` needs a value"),
        ("a Emma", "`--to` is required"),
        ("add -t top", "the argument `title` is required"),
        ("add -t top Emma --force", "`--force` needs `--verbose`"),
    ] {
        assert_eq!(why(line).as_deref(), Some(said));
    }
}

#[test]
fn good_lines_placeholders_and_unknown_names_are_left_alone() {
    for line in [
        "-v add -vttop Emma --force",
        "add --to=-1 -- -Emma",
        "show --order <ORDER> WHAT",
        "add --to top $TITLES",
        "add [OPTIONS]",
        "add --help",
        "add --unknown",
        "unknown",
    ] {
        assert_eq!(why(line), None, "{line}");
    }
}
