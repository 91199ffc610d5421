//! Reads and parses the source files of a front end, with tree-sitter.

mod sources;
mod syntax;

pub use sources::{Lowered, Role, Sources, below, broken_manifest, is_for_development, is_script_for, read};
pub use syntax::{Grammar, Syntax, Tree};
