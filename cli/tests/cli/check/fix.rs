//! `check --fix`.

use super::{MAIN, findings, shelf};
use crate::support::Project;

fn fixed(project: &Project, readme: &str) -> (String, Vec<String>) {
    project.write("README.md", readme);
    let run = project.upheld(&["check", "--fix", "--only", "doc-ghost,env-unread", "--format", "json"]);
    (project.read("README.md"), findings(&run))
}

#[test]
fn each_misspelling_is_corrected_and_no_other_byte_changes() {
    let before = "\u{feff}Use `--limt` — or `--titel`.  \r\n\r\n```sh\r\nshelf --limt 3 --titel é --limt 4\r\n```";
    let after = before.replace("--limt", "--limit").replace("--titel", "--title");
    assert_eq!(fixed(&shelf(), before), (after, Vec::new()));
}

#[test]
fn a_key_and_a_variable_are_corrected_too() {
    let main = "#[derive(serde::Deserialize)]\nstruct Config { output: Output }\n\
                #[derive(serde::Deserialize)]\nstruct Output { line_width: u8 }\n\
                fn main() { let config: Config = toml::from_str(\"\").unwrap();\n\
                println!(\"{} {:?}\", config.output.line_width, std::env::var(\"SHELF_OWNER\")); }";
    let project = shelf();
    project.write("src/main.rs", main);
    project.write("Cargo.toml", format!("{}serde = \"1\"\ntoml = \"1\"\n", super::MANIFEST));
    let before = "Set `SHELF_ONWER`, and `output.line-width`:\n\n```toml\n[output]\nline-width = 3\n```\n";
    let after = before.replace("ONWER", "OWNER").replace("line-width", "line_width");
    assert_eq!(fixed(&project, before), (after, Vec::new()));
}

#[test]
fn what_has_no_single_candidate_or_may_be_meant_stays() {
    let project = shelf();
    project.write("src/main.rs", MAIN.replace("short, long", "long, alias = \"limits\""));
    let readme = "```sh\nshelf --limitz 3\nshelf --no-limit\n```\n\n\
                  ```console\n$ shelf --titl x\nerror: unexpected argument\n```\n\n`--titles` was removed.\n";
    let (after, left) = fixed(&project, readme);
    assert_eq!((after.as_str(), left.len()), (readme, 3), "{left:?}");
}
