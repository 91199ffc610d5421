//! The checks of a server, one topic a file.

mod access;
mod cancellation;
mod capabilities;
mod framing;
mod headers;
mod lifecycle;
mod messages;
mod pages;
mod process;
mod progress;
mod prompts;
mod requests;
mod resources;
mod sessions;
mod stateless;
mod streams;
mod subscriptions;
mod tool_calls;
mod tools;

use futures_util::future::LocalBoxFuture;

use super::audit::Seen;
use super::link::Link;
use super::probe::Probe;
use crate::outcome::About;
use crate::revision::Transport;
use crate::verdict::{Step, Verdict};

/// A check that says something to the server, and judges the answer.
pub(crate) struct Script {
    pub about: About,
    pub needs: Needs,
    pub run: for<'a> fn(&'a Probe) -> LocalBoxFuture<'a, Verdict>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Needs {
    AnySession,
    OwnConnection,
    /// It calls a tool, or may bring a faulty server down, so nothing else may be talking to that process.
    OwnServer,
}

/// A check that judges whatever the scripts make the server send.
pub(crate) struct Watcher {
    pub about: About,
    /// What one judgement is about, as a noun.
    pub unit: &'static str,
    /// `None` for traffic that is not its concern.
    pub judge: fn(&Link, &Seen) -> Option<Step<()>>,
}

impl Watcher {
    const fn new(
        id: &'static str,
        on: &'static [Transport],
        unit: &'static str,
        judge: fn(&Link, &Seen) -> Option<Step<()>>,
        how: &'static str,
    ) -> Self {
        Self { about: About { id, on, how }, unit, judge }
    }
}

macro_rules! script {
    ($id:literal, $on:expr, $needs:ident, $run:ident, $how:literal) => {
        $crate::server::checks::Script {
            about: $crate::outcome::About { id: $id, on: $on, how: $how },
            needs: $crate::server::checks::Needs::$needs,
            run: |probe| Box::pin($run(probe)),
        }
    };
}
use script;

const SCRIPTS: &[&[Script]] = &[
    lifecycle::SCRIPTS,
    stateless::SCRIPTS,
    requests::SCRIPTS,
    framing::SCRIPTS,
    capabilities::SCRIPTS,
    pages::SCRIPTS,
    tools::SCRIPTS,
    tool_calls::SCRIPTS,
    resources::SCRIPTS,
    prompts::SCRIPTS,
    subscriptions::SCRIPTS,
    cancellation::SCRIPTS,
    access::SCRIPTS,
    headers::SCRIPTS,
    sessions::SCRIPTS,
    streams::SCRIPTS,
    process::SCRIPTS,
];

const WATCHERS: &[&[Watcher]] = &[
    messages::WATCHERS,
    stateless::WATCHERS,
    capabilities::WATCHERS,
    tool_calls::WATCHERS,
    progress::WATCHERS,
    subscriptions::WATCHERS,
    streams::WATCHERS,
];

pub(crate) fn scripts() -> impl Iterator<Item = &'static Script> {
    SCRIPTS.iter().copied().flatten()
}

pub(crate) fn watchers() -> impl Iterator<Item = &'static Watcher> {
    WATCHERS.iter().copied().flatten()
}

pub(crate) fn all() -> Vec<About> {
    watchers().map(|watcher| watcher.about).chain(scripts().map(|script| script.about)).collect()
}

/// A name that no server has for a tool, a prompt or a method.
const NO_SUCH: &str = "upheld-no-such-name";
