use upheld_facts::Fate;

use super::{Node, fate};
use crate::testing::{field, with_code};

#[derive(Debug, Clone, Copy, PartialEq)]
enum End {
    Used,
    Unknown,
    Doubted,
    Dropped,
}

/// Asserts what becomes of `config.width` in each body of `main`.
fn assert_ends(expected: End, items: &str, bodies: &[&str]) {
    for body in bodies {
        let source = format!(
            "#[derive(Deserialize, Serialize)] struct Config {{ width: u8 }} struct Page {{ width: u8 }} {items}
            fn main() {{ let config: Config = other::load(); {body} }}"
        );
        let fate = with_code(&source, |code, reach| fate(code, reach, Node::Field(field(code, "Config.width"))));
        let end = match fate {
            Fate::Used(_) => End::Used,
            Fate::Unknown(_) => End::Unknown,
            Fate::Dropped { doubt: Some(_), .. } => End::Doubted,
            Fate::Dropped { doubt: None, .. } => End::Dropped,
        };
        assert_eq!(end, expected, "{items} {body}: {fate:?}");
    }
}

#[test]
fn a_value_is_followed_through_copies_calls_and_branches() {
    let items = "fn same(n: u8) -> u8 { n } fn ignore(_n: u8) {} fn never(page: Page) { other::show(page.width) }";
    let used = [
        "other::show(same(config.width));",
        "let Config { width } = config; other::show(width);",
        "let page = Page { width: config.width }; never(page);",
        "if config.width > 1 { other::wrap(); }",
    ];
    assert_ends(End::Used, items, &used);
    let dropped =
        ["", "ignore(same(config.width));", "let _ = config.width;", "let page = Page { width: config.width };"];
    assert_ends(End::Dropped, items, &dropped);
}

#[test]
fn a_use_of_the_name_that_is_not_attributed_leaves_a_doubt() {
    let items = "macro_rules! take { ($name:ident, $from:expr) => { let Config { $name } = $from; } }";
    let doubted = [
        "other::show(other::state().page.width);",
        "other::take!(width);",
        "other::html! { <p width> }",
        "take!(width, 1);",
    ];
    assert_ends(End::Doubted, items, &doubted);
    let dropped = [
        "let page: Page = other::page(); other::show(page.width);",
        "let size: other::Size = other::size(); other::show(size.width);",
        "other::state().width = 1;",
    ];
    assert_ends(End::Dropped, items, &dropped);
}

#[test]
fn code_that_was_not_read_leaves_a_doubt() {
    for items in ["mod written;", "#[cfg(unix)] mod written;", r#"include!(concat!(env!("OUT_DIR"), "/table.rs"));"#] {
        assert_ends(End::Doubted, items, &[""]);
    }
    assert_ends(End::Unknown, "mod written;", &["written::run(&config);"]);
    assert_ends(End::Dropped, "#[cfg(test)] mod written;", &[""]);
}

#[test]
fn to_be_saved_is_a_doubt_and_to_be_sent_is_unknown() {
    let items = "fn text(config: &Config) -> String { serde_json::to_string(config).unwrap() }";
    let saved = [
        r#"std::fs::write("a", text(&config));"#,
        r#"let mut file = std::fs::File::create("a")?; file.write_all(text(&config).as_bytes())?;"#,
        r#"serde_json::to_writer(std::fs::File::create("a")?, &config)?;"#,
    ];
    assert_ends(End::Doubted, items, &saved);
    let sent = [
        r#"let text = text(&config); std::fs::write("a", &text); println!("{text}");"#,
        "serde_json::to_writer(std::io::stdout(), &config)?;",
    ];
    assert_ends(End::Unknown, items, &sent);
}

#[test]
fn a_check_of_the_value_alone_is_no_use() {
    let checks = [
        r#"if config.width == 0 { bail!("too narrow"); }"#,
        r#"if !(1..=80).contains(&config.width) { eprintln!("not {}", config.width); std::process::exit(2); }"#,
        r#"match config.width { 1..=80 => {} _ => bail!("out of range") }"#,
        r#"if let Some(width) = config.width { ensure!(width > 0, "not {width}"); }"#,
        r#"ensure!(config.width > 0 && config.width < MOST, "too narrow");"#,
        r#"if let Some(width) = config.width { if width > MOST { return Err("too wide".into()); } }"#,
    ];
    assert_ends(End::Doubted, "const MOST: u8 = 80;", &checks);
}

#[test]
fn a_limit_and_a_guard_are_uses() {
    let refusals = [
        r#"if other::length() > config.width { bail!("too long"); }"#,
        r#"let left = config.width - other::length(); if left == 0 { bail!("full"); }"#,
        r#"let mut left = config.width; left -= 1; if left == 0 { bail!("full"); }"#,
        r#"if other::is_long() { if config.width == 0 { bail!("cannot wrap"); } }"#,
        r#"match config.width { 0 => bail!("none"), 1 => other::narrow(), _ => {} }"#,
        r#"if !config.width { bail!("confirm it"); }"#,
        r#"if config.width != "yes" { bail!("confirm it"); }"#,
        r#"if config.width == 0 { other::reset(); bail!("was reset"); }"#,
        r#"if other::fails() { bail!("at a width of {}", config.width); }"#,
    ];
    assert_ends(End::Used, "", &refusals);
}
