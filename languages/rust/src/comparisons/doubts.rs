//! What is not understood is admitted, and a program that has nothing of a kind gets no doubt.

use super::facts_of;

#[track_caller]
fn assert_says(reason: Option<String>, part: &str) {
    assert!(reason.as_ref().is_some_and(|reason| reason.contains(part)), "{reason:?} lacks {part:?}");
}

#[test]
fn a_program_with_nothing_to_find_has_no_doubt() {
    let source = r#"
        #[derive(pest_derive::Parser)]
        #[grammar = "words.pest"]
        struct Words;
        fn count(settings: &Run) { std::fs::File::open(&settings.input); }
        fn main() {
            count(&run());
            let manifest: toml::Table = toml::from_str(&std::fs::read_to_string("Cargo.toml").unwrap()).unwrap();
            std::process::Command::new("ls").args(["-l"]).status();
            hyper::Request::get("/");
            Words::parse(Rule::word, &toml::to_string(&manifest).unwrap());
        }"#;
    let facts = facts_of(source, "toml = '1'\nhyper = '1'\npest_derive = '2'");
    assert!(facts.cli.commands.is_empty() && facts.routes.open.is_empty());
    assert_eq!(
        [facts.cli.not_understood, facts.cli.doubt, facts.settings_doubt, facts.routes.doubt],
        [None, None, None, None]
    );
}

#[test]
fn a_command_line_that_is_not_found_is_admitted() {
    for (source, dependencies, reason) in [
        ("fn main() { docopt::Docopt::new(USAGE); }", "docopt = '1'", "docopt"),
        ("fn main() { for word in std::env::args() {} }", "", "a way that is not understood"),
        ("fn main() { options::Options::parse(); }", "options = '1'", "cannot be followed"),
        ("fn main() { shelf_core::run() }", "shelf-core = '1'", "`shelf_core`"),
        ("starter::main!(shelf);", "starter = '1'", "a macro makes"),
    ] {
        assert_says(facts_of(source, dependencies).cli.not_understood, reason);
    }
}

#[test]
fn arguments_outside_the_commands_are_counted() {
    let source = r#"
        use clap::{Arg, Command};
        fn main() {
            plugins::register(Arg::new("a").long("a"), Arg::new("b").long("b"));
            Command::new("shelf").arg(Arg::new("c").long("c")).get_matches();
        }"#;
    assert_says(facts_of(source, "clap = '4'").cli.doubt, "2 arguments are built outside");
}

#[test]
fn a_flag_that_is_only_looked_for_is_admitted() {
    let source = r#"
        fn main() {
            if std::env::args().any(|word| word == "--early") { return }
            clap::Command::new("shelf").get_matches();
        }"#;
    assert_says(facts_of(source, "clap = '4'").cli.doubt, "`--early`");
}

#[test]
fn settings_that_are_not_found_are_admitted() {
    for (source, dependencies, reason) in [
        (r#"fn main() { ini::Ini::load_from_file("shelf"); }"#, "rust-ini = '0.21'", "cannot be seen"),
        ("fn main() { toml_span::parse(text()); }", "toml-span = '0.5'", "cannot be seen"),
        ("fn main() { let made: Made = toml::from_str(text()); }", "toml = '1'", "cannot be seen"),
        (r#"fn main() { std::fs::read_to_string(".shelfrc"); }"#, "", "may be configuration"),
        ("fn main() { Shelf::builder().load(); }", "confique = '0.3'", "confique"),
        (
            "#[derive(Deserialize)] struct Shelf { width: u8 } fn main() { toml::from_str::<Shelf>(text()); }",
            "toml = '1'",
            "`Shelf` is loaded",
        ),
    ] {
        assert_says(facts_of(source, dependencies).settings_doubt, reason);
    }
}

#[test]
fn what_only_programs_write_is_no_configuration() {
    let source = "#[derive(Deserialize)] struct Preferences { wide: bool }
        fn main() { let saved: Preferences = bincode::deserialize(cookie()).unwrap(); }";
    assert!(facts_of(source, "bincode = '1'").settings.is_empty());
}

#[test]
fn routes_that_are_not_found_are_admitted() {
    for (source, dependencies, reason) in [
        ("fn main() { rocket::build(); }", "rocket = '0.5'", "rocket"),
        ("fn main() { hyper::service::service_fn(answer); }", "hyper = '1'", "hyper"),
        ("fn main() { axum::serve(listener(), pages::router()); }", "axum = '0.8'", "axum"),
        (r#"fn main() { pages::router().route("/", pages::home()); }"#, "axum = '0.8'", "1 route is added outside"),
        (r#"fn main() { std::net::TcpListener::bind(at()); send("HTTP/1.1 200 OK"); }"#, "", "by hand"),
    ] {
        assert_says(facts_of(source, dependencies).routes.doubt, reason);
    }
}
