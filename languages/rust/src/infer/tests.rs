use crate::reach::Life;
use crate::testing::{field, function, with_code};

/// Whether `source` reads `Book.title`, and whether it reads `Film.title`.
fn reads(source: &str) -> [bool; 2] {
    let types = "mod books { pub struct Book { pub title: u8 } } mod films { pub struct Film { pub title: u8 } }";
    with_code(&format!("{types} {source}"), |code, _| {
        ["Book.title", "Film.title"].map(|name| !code.readers(field(code, name)).is_empty())
    })
}

fn life(name: &str, source: &str) -> Life {
    with_code(source, |code, reach| reach.of(function(code, name)))
}

#[test]
fn a_field_is_found_through_imports_and_aliases() {
    for names in [
        "use books::Book as Item;",
        "use crate as shelf; use shelf::books::Book as Item;",
        "type Item = Box<crate::books::Book>;",
        "mod all { pub use super::books::{Book as Item}; } use all::*;",
        "mod a { pub use crate::b::*; } mod b { pub use crate::a::*; pub type Item = crate::books::Book; } use a::Item;",
    ] {
        assert_eq!(reads(&format!("{names} fn show(item: &Item) {{ item.title; }}")), [true, false], "{names}");
    }
}

#[test]
fn an_import_in_a_function_hides_that_of_the_module() {
    let source = "use books::Book as Item; fn show() { use films::Film as Item; let item: Item = get(); item.title; }";
    assert_eq!(reads(source), [false, true]);
}

#[test]
fn the_type_of_an_element_survives_collecting() {
    for collected in [
        "let all = other::items().map(load).collect::<Result<Vec<_>, _>>()?;",
        "let all: Vec<_> = other::items().filter_map(|item| load(item).ok()).collect();",
        "let all: Option<Vec<_>> = other::items().map(|item| load(item).ok()).collect(); let all = all.unwrap();",
    ] {
        let source = format!(
            "fn load(item: u8) -> Result<books::Book, ()> {{}}
            fn show() {{ {collected} all.iter().fold(0, |sum, book| sum + book.title); }}"
        );
        assert_eq!(reads(&source), [true, false], "{collected}");
    }
}

#[test]
fn a_call_in_an_attribute_runs() {
    for attribute in [
        r#"display("{}", join(_0))"#,
        r#"error("{}", join(.0))"#,
        r#"display(fmt = "{}", "join(_0, 1)")"#,
        "default(join())",
    ] {
        let source = format!("enum Fault {{ #[{attribute}] Of(u8) }} fn join() {{}} fn main() {{}}");
        assert_eq!(life("join", &source), Life::Live, "{attribute}");
    }
    assert_eq!(
        life("help", r#"struct Cli { #[arg(help("How many"))] count: u8 } fn help() {} fn main() {}"#),
        Life::Dead
    );
}

#[test]
fn a_method_call_never_means_a_free_function() {
    let main = "fn main() { other::job().status(); }";
    assert_eq!(life("status", &format!("fn status() {{}} {main}")), Life::Dead);
    assert_eq!(life("Job::status", &format!("struct Job; impl Job {{ fn status(&self) {{}} }} {main}")), Life::Live);
}

#[test]
fn one_of_several_programs_runs_only_the_methods_of_types_that_it_has() {
    let rest = "
=== src/bin/second.rs
fn main() {}
=== src/lib.rs
pub struct Queue(Vec<Job>);
pub struct Job;
impl Job { pub fn status(&self) {} }
impl Drop for Job { fn drop(&mut self) {} }";
    for name in ["Job::status", "Job::drop"] {
        assert_eq!(life(name, &format!("fn main() {{ other::job().status(); }}{rest}")), Life::Dead);
        assert_eq!(life(name, &format!("fn main() {{ other::job::<shelf::Queue>().0.status(); }}{rest}")), Life::Live);
    }
}

#[test]
fn a_namesake_under_another_cfg_runs_only_where_one_path_leads_to_both() {
    let modules = "#[cfg(unix)] mod unix { pub fn open() {} }
        #[cfg(windows)] mod windows { pub fn open() { helper() } fn helper() {} }";
    for (rest, expected) in [
        ("fn main() { unix::open() }", Life::Dead),
        ("#[cfg(unix)] use unix::*; #[cfg(windows)] use windows::*; fn main() { open() }", Life::Live),
        ("#[cfg(unix)] use unix as os; #[cfg(windows)] use windows as os; fn main() { os::open() }", Life::Live),
        ("#[cfg(unix)] use unix::open; #[cfg(windows)] use windows::open; fn main() { open() }", Life::Live),
    ] {
        assert_eq!(life("helper", &format!("{modules} {rest}")), expected, "{rest}");
    }
}
