//! The two kinds of check of a server.

use futures_util::future::LocalBoxFuture;

use crate::about::About;
use crate::connection::Client;
use crate::observations::Observations;

/// A name that no server has for a tool, a prompt or a method.
pub(super) const NO_SUCH: &str = "upheld-no-such-name";
pub(super) const NEVER_A_REVISION: &str = "1999-01-01";

/// A check that says something to the server, and judges the answer.
pub(crate) struct Script {
    pub about: About,
    pub needs: Needs,
    pub run: for<'a> fn(&'a Client) -> LocalBoxFuture<'a, Observations>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Needs {
    AnySession,
    OwnConnection,
    /// It calls a tool, or may bring a faulty server down, so nothing else may be talking to that process.
    OwnServer,
}

macro_rules! script {
    ($id:literal, $on:expr, $needs:ident, $run:ident, $how:literal) => {
        $crate::server::script::Script {
            about: $crate::about::About::new($id, $on, $how),
            needs: $crate::server::script::Needs::$needs,
            run: |client| Box::pin(async move { $run(client).await.into() }),
        }
    };
}

macro_rules! watcher {
    ($id:literal, $on:expr, $unit:literal, $judge:ident, $how:literal $(,)?) => {
        $crate::connection::Watcher {
            about: $crate::about::About::new($id, $on, $how),
            unit: $unit,
            judge: |connection, seen| $judge(connection, seen).into(),
        }
    };
}

pub(super) use {script, watcher};
