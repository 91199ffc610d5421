//! Mock upstreams for a project's own tests of its MCP client.
//!
//! An [`Upstream`] is a wiremock server that speaks MCP on a loopback port, with a tool `echo` that needs no argument. It runs on
//! a thread of its own, so it serves blocking and asynchronous tests alike. A failed assertion shows the exchange.
//!
//! ```
//! use upheld_conformance::testing::Upstream;
//! # mod example { include!("example_client.rs"); } use example::run_my_client;
//!
//! let upstream = Upstream::start()?;
//! run_my_client(upstream.url());
//!
//! upstream.assert_each_session_deleted_once();
//! upstream.assert_header_on_every_request("x-team", "blue");
//! assert_eq!(upstream.methods(), ["initialize", "tools/call"]);
//! # Ok::<(), upheld_conformance::Error>(())
//! ```

mod builder;
#[cfg(test)]
mod tests;
mod upstream;

/// The version whose mocks [`Upstream::mount`] takes.
pub use wiremock;

pub use self::builder::{Builder, respond_with_error, respond_with_result};
pub use self::upstream::Upstream;

/// wiremock matchers for MCP.
pub mod matchers {
    pub use crate::mock::matchers::{endpoint, rpc_method, session, sse_message};
}
