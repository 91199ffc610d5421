//! What a front end says of a program, in any language: plain data, with its doubts. It has no parser.

mod layout;
mod model;
pub mod paths;
pub mod words;

pub use layout::{Layout, Package, Program};
pub use model::*;
