use upheld_facts::Access;

use crate::testing::facts;

fn names(source: &str, test: fn(&Access) -> bool) -> Vec<String> {
    let accesses = facts(&format!("use std::env::var;\n{source}")).variables.accesses;
    accesses.into_iter().filter(test).map(|access| access.name).collect()
}

#[test]
fn a_read_after_a_missing_variable_is_a_fallback() {
    for body in [
        r#"var("NEW").ok().or_else(|| var("OLD").ok())"#,
        r#"get("NEW").or(get(OLD))"#,
        r#"match var("NEW") { Ok(value) => value, Err(_) => var("OLD")? }"#,
        r#"let new = get("NEW"); if new.is_none() { get("OLD") } else { new }"#,
        r#"if let Ok(value) = var("NEW") { return value; } var(OLD)"#,
        r#"["NEW", "OLD"].iter().find_map(|name| var(name).ok())"#,
    ] {
        let source = format!(
            r#"const OLD: &str = "OLD"; fn get(name: &str) -> Option<String> {{ var(name).ok() }} fn main() {{ {body} }}"#
        );
        assert_eq!(names(&source, |access| access.is_fallback), ["OLD"], "{body}");
    }
    let others = r#"fn main() { other::flag().or_else(|| var("ONE").ok()); if var("TWO").is_ok() { var("THREE"); } }"#;
    assert_eq!(names(others, |access| !access.is_fallback), ["ONE", "TWO", "THREE"]);
}

#[test]
fn tests_set_a_variable_only_by_giving_it_a_value() {
    let source = r#"const THIRD: &str = "C";
fn main() { var("A"); var("B"); var(THIRD); var("D"); var("E"); var("F"); var("G"); }
#[cfg(test)]
mod tests { fn prepare() { std::env::set_var(super::THIRD, "1"); std::env::remove_var("E"); } }
=== tests/run.rs
const FOURTH: &str = "D";
fn run() { command().env("A", "1").envs([("B", "1"), (FOURTH, "1")]).env_remove("E"); with_var("F", None); assert_eq!("G", name); }"#;
    assert_eq!(names(source, |access| access.set_by_tests), ["A", "B", "C", "D"]);
}

#[test]
fn the_comment_is_that_of_the_read_and_of_its_constant() {
    let source = r#"/// Not supported.
const SEED: &str = "SEED";
/// Reads any variable.
fn get(name: &str) -> Option<String> { std::env::var(name).ok() }
fn main() {
    // For benchmarks.
    let seed = get(SEED);
    let home = std::env::var("HOST").unwrap_or("http://a"); // Deprecated.
    let port = get("PORT");
}"#;
    let accesses = facts(source).variables.accesses;
    let found: Vec<_> = accesses.iter().map(|access| (access.place.line, access.comment.as_str())).collect();
    assert_eq!(found, [(2, "Not supported. For benchmarks."), (9, ""), (8, "Deprecated.")]);
}

#[test]
fn a_name_from_text_is_not_taken_from_the_calls_of_a_namesake() {
    let source = r#"struct Expander;
impl Expander { fn get(&self, name: &str) -> Option<String> { std::env::var(name).ok() } }
fn main() { Expander.get(&other::text()[1..]); other::message().get("id"); }"#;
    let variables = facts(source).variables;
    assert!(variables.accesses.is_empty() && variables.dynamic.is_some(), "{variables:?}");
}

#[test]
fn a_name_that_is_scanned_from_a_template_is_unknown() {
    let source = r#"fn main() {
        let mut name = String::new();
        for letter in "$USER at $HOST".chars() { name.push(letter); }
        std::env::var(name);
    }"#;
    let variables = facts(source).variables;
    assert!(variables.accesses.is_empty() && variables.dynamic.is_some());
}
