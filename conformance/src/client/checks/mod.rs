//! The checks of a client, one topic a file.

mod auth;
mod eras;
mod failures;
mod fallback;
mod features;
mod framing;
mod headers;
mod lifecycle;
mod messages;
mod mirroring;
mod pages;
mod process;
mod serving;
mod sessions;
mod streams;
mod tasks;

use super::check::Check;

const TOPICS: &[&[Check]] = &[
    messages::CHECKS,
    lifecycle::CHECKS,
    eras::CHECKS,
    headers::CHECKS,
    mirroring::CHECKS,
    sessions::CHECKS,
    fallback::CHECKS,
    pages::CHECKS,
    framing::CHECKS,
    streams::CHECKS,
    serving::CHECKS,
    features::CHECKS,
    tasks::CHECKS,
    auth::discovery::CHECKS,
    auth::registration::CHECKS,
    auth::code_flow::CHECKS,
    auth::scopes::CHECKS,
    auth::tokens::CHECKS,
    failures::CHECKS,
    process::CHECKS,
];

pub(crate) fn all() -> impl Iterator<Item = &'static Check> {
    TOPICS.iter().copied().flatten()
}
