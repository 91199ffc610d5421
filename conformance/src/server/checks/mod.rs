//! The checks of a server, one topic a file.

pub(super) mod access;
mod cancellation;
mod capabilities;
pub(super) mod challenge;
mod client_features;
mod completion;
mod contents;
mod framing;
mod headers;
mod lifecycle;
mod logging;
pub(super) mod messages;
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
mod tasks;
mod tokens;
mod tool_calls;
mod tools;

use super::script::Script;
use crate::about::About;
use crate::connection::Watcher;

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
    contents::SCRIPTS,
    completion::SCRIPTS,
    logging::SCRIPTS,
    client_features::SCRIPTS,
    subscriptions::SCRIPTS,
    cancellation::SCRIPTS,
    tasks::SCRIPTS,
    access::SCRIPTS,
    challenge::SCRIPTS,
    tokens::SCRIPTS,
    headers::SCRIPTS,
    sessions::SCRIPTS,
    streams::SCRIPTS,
    process::SCRIPTS,
];

const WATCHERS: &[&[Watcher]] = &[
    messages::WATCHERS,
    stateless::WATCHERS,
    client_features::WATCHERS,
    logging::WATCHERS,
    tool_calls::WATCHERS,
    progress::WATCHERS,
    subscriptions::WATCHERS,
    tasks::WATCHERS,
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
