//! The declarations in `upheld.toml`: what a program promises.

mod mcp;
mod model;
mod publication;
mod scenario;

pub use mcp::*;
pub use model::*;
pub use publication::*;
pub use scenario::*;
