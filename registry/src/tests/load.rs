use std::fs;
use std::path::Path;

use proptest::prelude::*;

use super::{arbitrary, registry, seeded};
use crate::{Loaded, Registry, create};

fn refusal(text: &str) -> String {
    Loaded::parse(Path::new("upheld.toml"), text.to_owned()).expect_err(text).to_string()
}

#[test]
fn a_misspelt_key_is_shown_with_its_place_and_the_key_that_was_meant() {
    let expected =
        "upheld.toml:3:1: unknown key `abuot`\n  |\n3 | abuot = \"x\"\n  | ^^^^^\n  = help: did you mean `about`?";
    assert_eq!(refusal("format = 1\n[flag.a]\nabuot = \"x\"\n"), expected);
}

#[test]
fn each_fault_names_its_line_column_and_cure() {
    let waiver = "[[waiver]]\nrule = 'inert'\n";
    for (text, place, said) in [
        ("[flags.a]", "1:2", "did you mean `flag`?"),
        ("[flag.a]\nhelp = 'x'", "2:1", "did you mean `about`?"),
        ("[flag.a]\n[flag.a]", "2:7", "duplicate key `a`"),
        ("[flag.a]\ndefault = 10", "2:11", "\"10\""),
        ("[flag.a]\nshort = '-n'", "2:9", "without its dash"),
        ("[flag.a]\ndefault = 'fats'\nchoices = ['fast']", "2:1", "did you mean \"fast\"?"),
        ("[setting.a]\ntype = 'integer'\ndefault = '80'", "3:1", "such as 80"),
        ("[setting.a]\ntype = 'boolean'\ntry = [1]", "3:1", "has the type boolean"),
        ("[setting.a]\ntype = 'int'", "2:8", "did you mean `integer`?"),
        ("[setting.output.width]\ntype = 'integer'", "1:17", "[setting.\"output.width\"]"),
        ("[flag.a]\nshort = 'n'\n[flag.b]\nshort = 'n'", "4:1", "the same spelling, `-n`"),
        ("[flag.a]\n[flag.'--a']", "2:7", "the same spelling, `--a`"),
        ("[flag.a]\nshort = 'n'\nglobal = true\n[command.c.flag.b]\nshort = 'n'", "5:1", "the same spelling, `-n`"),
        ("[command.list]\n[command.show]\naliases = ['list']", "3:1", "the same spelling, `list`"),
        ("[setting.a]\nenv = 'A'\n[setting.b]\nenv = 'A'", "4:1", "the same spelling, `A`"),
        ("[setting.a]\nflag = '--a'\n[setting.b]\nflag = '--a'", "4:1", "the same spelling, `--a`"),
        ("[command.list]\n[setting.a]\ncommands = ['lsit']", "3:1", "did you mean `list`?"),
        ("[route.'GET /a/{x}']\n[route.'GET /a/:y']", "2:8", "the same spelling"),
        ("[route.'/a']", "1:8", "GET /v1/books"),
        ("format = 2\n[novelty]", "1:10", "upgrade upheld"),
        ("format = '1'", "1:10", "`format = 1`"),
        ("[flag.a\n", "1:8", "invalid TOML"),
        (&format!("{waiver}name = '--a'"), "1:1", "`reason` is missing"),
        (&format!("{waiver}name = '--a'\nreason = ' '"), "4:1", "has no reason"),
        (&format!("{waiver}name = '*'\nreason = 'r'"), "3:1", "wildcard"),
        (&format!("{waiver}name = '--no-*'\nreason = 'r'"), "3:1", "wildcard"),
        (&format!("{waiver}name = 'APP_*'\nreason = 'r'\nfile = 'src/**'"), "5:1", "wildcard"),
        ("[[waiver]]\nrule = 'fn-uncalled'\nname = 'parse_*'\nreason = 'r'", "3:1", "wildcard"),
        ("[[waiver]]\nrule = '*'\nname = 'a'\nreason = 'r'", "2:1", "wildcard"),
        ("[[version]]\nkey = 'a'", "1:1", "`file = \"Cargo.toml\"`"),
        ("[[version]]\nfile = 'a'\npattern = 'v'", "3:1", "`{version}` exactly once"),
        ("[[parity]]\nname = 'p'\nleft = {}\nright = { kind = 'route' }", "3:1", "one of `kind`"),
    ] {
        let message = refusal(text);
        assert!(message.starts_with(&format!("upheld.toml:{place}: ")), "{message}");
        assert!(message.contains(said) && message.contains("= help: "), "{message}");
    }
}

#[test]
fn what_only_looks_like_a_fault_loads() {
    for text in [
        "[command.a.flag.x]\nshort = 'n'\n[command.b.flag.y]\nshort = 'n'",
        "[flag.x]\nshort = 'n'\n[command.b.flag.y]\nshort = 'n'",
        "[flag.x]\nshort = 'n'\ncfg = 'unix'\n[flag.y]\nshort = 'n'\ncfg = 'windows'",
        "[flag.x]\nshort = 'n'\nglobal = true\n[command.b.flag.x]\nshort = 'n'",
        "[setting.ratio]\ntype = 'float'\ndefault = 1",
    ] {
        assert!(registry(text).declares_members());
    }
    for name in ["APP_*", "GET /files/{*rest}"] {
        let waivers_alone = registry(&format!("[[waiver]]\nrule = 'registry-drift'\nname = '{name}'\nreason = 'r'"));
        assert!(!waivers_alone.declares_members());
    }
}

#[test]
fn a_byte_order_mark_and_windows_line_ends_change_no_value_and_no_place() {
    let text = "[command.list.flag.'é']\nabout = '''a\nb'''\n\n[[waiver]]\nrule = 'r'\nname = 'n'\nreason = 'r'\n";
    let windows = Loaded::parse(Path::new("x"), format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    assert_eq!(windows.registry, registry(text));
    let at = |path: &[&str]| windows.locate(path).map(|at| (at.line, at.column, at.width));
    assert_eq!(at(&["command", "list", "flag", "é"]), Some((1, 20, 3)));
    assert_eq!(at(&["waiver", "0", "name"]), Some((7, 1, 4)));
    assert_eq!(at(&["waiver", "1"]), None);
}

#[test]
fn a_file_past_the_limit_or_in_another_encoding_is_refused_by_name() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("upheld.toml");
    let refusal = || Loaded::open(&path).unwrap_err().to_string();
    fs::File::create(&path).unwrap().set_len((16 << 20) + 1).unwrap();
    assert!(refusal().contains("16 MiB"));
    fs::write(&path, b"format = 1\n# caf\xe9\n").unwrap();
    assert!(refusal().contains("upheld.toml:2:6: is not UTF-8"));
    fs::write(&path, format!("a = {}", "[".repeat(100_000))).unwrap();
    assert!(refusal().contains("invalid TOML"));
}

#[test]
fn create_never_overwrites_and_leaves_nothing_else() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("upheld.toml");
    create(&path, &Registry::new("first")).unwrap();
    assert!(create(&path, &Registry::new("second")).unwrap_err().to_string().contains("already exists"));
    assert_eq!(Loaded::open(&path).unwrap().registry.program.name, "first");
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_registry_is_read_back_as_it_was_written(written in arbitrary::sound()) {
        let text = written.to_toml();
        let read = registry(&text);
        prop_assert_eq!(&read, &written);
        prop_assert_eq!(read.to_toml(), text);
    }
}
