//! What a front end says of a program, in any language: plain data, with its doubts. It has no parser.
//!
//! With the feature `graph` it also has what front ends share: they turn each file into `code`, the `graph` finds
//! where values go, and `interface` makes facts of the flags and settings that their libraries declare.

#[cfg(feature = "graph")]
pub mod code;
#[cfg(feature = "graph")]
pub mod graph;
#[cfg(feature = "graph")]
pub mod interface;
mod layout;
mod literals;
mod model;
pub mod paths;
pub mod words;

pub use layout::{FrontEnd, Layout, Package, Program, Request, Scripts};
pub use literals::{HOLE, Literals, is_usage};
pub use model::*;
