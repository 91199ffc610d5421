use super::parse;

/// One line for each flag, argument and command.
fn surface(text: &str) -> Vec<String> {
    let page = parse(text, "shelf");
    let flags = page.flags.iter().map(|(key, flag)| {
        let value = flag.value.iter().map(|name| if flag.value_optional { format!("[{name}]") } else { name.clone() });
        let choices = (!flag.choices.is_empty()).then(|| flag.choices.join("|"));
        let default = flag.default.iter().map(|default| format!("={default}"));
        let variable = flag.env.iter().map(|name| format!("${name}"));
        flag.spellings(key)
            .into_iter()
            .chain(value)
            .chain(choices)
            .chain(default)
            .chain(variable)
            .collect::<Vec<_>>()
            .join(" ")
    });
    let arguments =
        page.arguments.iter().map(|(name, argument)| format!("{name}{}", if argument.required { "!" } else { "?" }));
    flags.chain(arguments).chain(page.commands.keys().map(|name| format!("> {name}"))).collect()
}

#[test]
fn clap() {
    let text = "Keeps books

Usage: shelf [OPTIONS] [FILE]... <COMMAND>

Commands:
  list  List the books
  help  Print this message

Arguments:
  [FILE]...  Where to look

Options:
  -n, --limit <N>     Most books [env: SHELF_LIMIT=] [default: 10]
  -v, --verbose...    Say more
      --color[=<WHEN>]
          --no-color wins over this.

          Possible values:
          - always: Even on a pipe
          - never

      --pair <A> <B>  Two of them
";
    let expected = [
        "--limit -n N =10 $SHELF_LIMIT",
        "--verbose -v",
        "--color [WHEN] always|never",
        "--pair A B",
        "FILE?",
        "> list",
    ];
    assert_eq!(surface(text), expected);
}

#[test]
fn gnu() {
    let text = "Usage: shelf [OPTION]... [FILE]...
  -w, --width=COLS           set the width; with
                             -l it is ignored
      --style=WORD           how to mark
  -p, --style=slash
                             mark with a slash
      --color[=WHEN]         paint
  -1                         one a line
  -q, --quiet, --silent  say nothing
      --a-very-long-flag-name-here say it with one space

--width is also read from the terminal.
";
    let expected = [
        "--width -w COLS",
        "--style WORD",
        "-p",
        "--color [WHEN]",
        "-1",
        "--quiet -q --silent",
        "--a-very-long-flag-name-here",
        "FILE?",
    ];
    assert_eq!(surface(text), expected);
}

#[test]
fn argparse() {
    let text = "usage: shelf [-h] [-n N] [--sort {name,date}]
             --home HOME
             file {add,list,drop} ...

positional arguments:
  file
  {add,list,drop}
    add                 add a book
    list                list the books

options:
  -n N, --limit N       most books (default: 10)
  --sort {name,date}    order (default: name)
  --out [OUT]           target (default: the terminal)
  --tag TAG [TAG ...]
  --wrap, --no-wrap     wrap lines
";
    let expected = [
        "--limit -n N =10",
        "--sort CHOICE name|date =name",
        "--out [OUT]",
        "--tag TAG",
        "--wrap",
        "--no-wrap",
        "file!",
        "> add",
        "> list",
        "> drop",
    ];
    assert_eq!(surface(text), expected);
}

#[test]
fn click() {
    let text = "Usage: shelf [OPTIONS] SOURCE

Options:
  -n, --limit INTEGER RANGE  Most books.  [default: 10; x>=0]
  --sort [name|date]         Order.
  -s, --shout / -S, --quiet  Loudness.

Commands:
  list  List the books.
";
    assert_eq!(
        surface(text),
        ["--limit -n INTEGER =10", "--sort CHOICE name|date", "--shout -s", "--quiet -S", "SOURCE!", "> list"]
    );
}

#[test]
fn cobra() {
    let text = "Usage:
  shelf [command]

Available Commands:
  list        List the books

Flags:
  -n, --limit int              most books (default 10)
      --color string[=\"auto\"]  paint (default \"never\")
  -v, --verbose                say more
";
    assert_eq!(surface(text), ["--limit -n int =10", "--color [string] =never", "--verbose -v", "> list"]);
}

#[test]
fn go_flag() {
    let text =
        "Usage of shelf:\n  -limit int\n    \tmost books (default 10)\n  -v\tsay more\n  -wrap\n    \t-v shows where\n";
    assert_eq!(surface(text), ["-limit int =10", "-v", "-wrap"]);
}

#[test]
fn commander() {
    let text = "Usage: shelf [options] [command]

Options:
  -s, --sort <key>        order (choices: \"name\", \"date\", default: \"name\")
  -c, --cheese [type]     with cheese
  --no-wrap               keep lines whole

Commands:
  add|a [options] <title>  add a book
  help [command]           display help for command
";
    assert_eq!(surface(text), ["--sort -s key name|date =name", "--cheese -c [type]", "--no-wrap", "> add"]);
}

#[test]
fn a_flag_outside_the_brackets_of_the_usage_is_required() {
    let page = parse("Usage: shelf [-v] --base <REV>\n\n  -v  more\n  --base <REV>  from\n  --pair a b  two", "shelf");
    assert_eq!(page.flags.values().map(|flag| flag.required).collect::<Vec<_>>(), [false, true, false]);
    assert_eq!(page.flags["pair"].value.as_deref(), Some("a b"));
}

#[test]
fn a_spec_that_fills_its_column_keeps_both_values() {
    let text = "  --all            list all\n  --tab            use tabs\n  --from name file read it from there\n";
    assert_eq!(surface(text), ["--all", "--tab", "--from name file"]);
}

#[test]
fn a_switch_that_is_on_by_default_can_be_turned_off() {
    assert_eq!(surface("  --wrap   wrap lines (default true)"), ["--wrap [BOOL] true|false =true"]);
}

#[test]
fn descriptions_and_aliases_are_read_whole() {
    let text = "Keeps books,\nand lends them.\n\nAliases:\n  list, ls\n\nFlags:\n  --all\n      List all.\n\n      Lent ones too (default: no).\n";
    let page = parse(text, "shelf");
    assert_eq!(
        (page.own.about.as_str(), page.aliases.join(" ")),
        ("Keeps books, and lends them.", "list ls".to_owned())
    );
    assert_eq!(page.flags["all"].about, "List all.\n\nLent ones too (default: no).");
}

#[test]
fn a_usage_line_alone() {
    assert_eq!(surface("usage: shelf [-v] [--limit N] [--up | --down] file"), ["-v", "--limit N", "--up", "--down"]);
    assert_eq!(surface("usage: shelf [-fvV] [-debug] [-d file]"), ["-f", "-v", "-V", "-debug", "-d file"]);
}

#[test]
fn a_list_that_shows_no_values_has_them_from_the_usage_line() {
    let text = "usage: shelf [-a] [-d sep]\n  -a list all the books\n  -d split at this sign\n";
    assert_eq!(surface(text), ["-a", "-d sep"]);
}

#[test]
fn colours_and_overstrikes_are_no_part_of_a_name() {
    assert_eq!(surface("  \x1b[1m--all\x1b[0m  list all\n  --n\x08new  the new\n"), ["--all", "--new"]);
}

proptest::proptest! {
    #![proptest_config(crate::seeded::seeded(1000))]

    #[test]
    fn a_flag_is_read_whatever_its_name_and_margins(name in "[a-z]{2,8}(-[a-z]{1,5})?", short in "[a-zA-Z]", margin in " {1,6}", gap in " {2,9}|\t|\r?\n {12}", about in "[A-Z][a-z]{1,6}( [a-z]{1,6}){0,4}") {
        let page = parse(&format!("Options:\n{margin}-{short}, --{name} <FILE>{gap}{about}\n"), "a");
        let read: Vec<_> = page.flags.iter().map(|(key, it)| (key, it.short, it.value.as_deref(), &it.about)).collect();
        proptest::prop_assert_eq!(read, [(&name, short.chars().next(), Some("FILE"), &about)]);
    }

    #[test]
    fn any_text_is_read_without_a_panic(text in r"( {0,4}(-|--|--\[no-\]|Commands:|usage:|é|[a-cA-C]{1,3}|\[default:|\(default |[\[\]<>{}=,|/.()]|\n)){0,60}") {
        parse(&text, "a");
    }
}

const LONG_HELP: &str = "Keeps books

It lends them too.

Usage: shelf [OPTIONS] [WHAT] <COMMAND>

Commands:
  list  List the books
  help  Print this message

Arguments:
  [WHAT]
          What to keep

          Any kind will do.

          [env: SHELF_WHAT=]

Options:
  -j, --jobs <N>
          How many at once [default: one for each core]

Looks:
      --color <WHEN>
          When to paint:

              0   => never
              1   => always

          Possible values:
          - always: Even on
            a pipe
          - never

Examples:
  shelf list
  shelf --color never list

Exit status:
  0 if all went well.

Use \"shelf [command] --help\" for more.
";

#[test]
fn the_long_help_of_a_command_is_read_with_its_examples() {
    let own = parse(LONG_HELP, "shelf").own;
    assert_eq!((&*own.about, &*own.long_about), ("Keeps books", "Keeps books\n\nIt lends them too."));
    assert_eq!(own.examples, "shelf list\nshelf --color never list");
    assert_eq!(own.after_help, "Exit status:\n  0 if all went well.");
    assert!(own.command_required && own.help_command);
    assert!(!parse(&LONG_HELP.replace("<COMMAND>", "[COMMAND]"), "shelf").own.command_required);
}

#[test]
fn members_keep_their_headings_layout_and_the_meanings_of_their_choices() {
    let page = parse(LONG_HELP, "shelf");
    let (jobs, color, what) = (&page.flags["jobs"], &page.flags["color"], &page.arguments["WHAT"]);
    assert_eq!((&*jobs.heading, &*color.heading), ("", "Looks"));
    assert_eq!((&jobs.default, &*jobs.long_about), (&None, "How many at once [default: one for each core]"));
    assert_eq!(color.long_about, "When to paint:\n\n    0   => never\n    1   => always");
    assert_eq!(Vec::from_iter(color.choice_about.values()), ["Even on a pipe"]);
    assert_eq!((&*what.about, &*what.long_about), ("What to keep", "What to keep\n\nAny kind will do."));
    assert_eq!(what.env.as_deref(), Some("SHELF_WHAT"));
}

#[test]
fn examples_above_the_flags_are_no_part_of_the_description() {
    let text =
        "Keeps books.\n\nUsage:\n  shelf [flags]\n\nExamples:\n  # all\n  shelf -a\n\nFlags:\n  -a, --all   list all\n";
    let own = parse(text, "shelf").own;
    assert_eq!((&*own.long_about, &*own.examples, &*own.after_help), ("", "# all\nshelf -a", ""));
}

#[test]
fn sentences_are_no_headings_and_end_the_examples() {
    let text = "Examples:\n  shelf -a\n\n Output:\n  -f, --format=F   how\n\n F is one of the following:\n\n  --old   the old one\n\nReport bugs to us.\n";
    let page = parse(text, "shelf");
    assert_eq!(page.flags["old"].heading, "Output");
    assert_eq!((&*page.own.examples, &*page.own.after_help), ("shelf -a", "Report bugs to us."));
}
