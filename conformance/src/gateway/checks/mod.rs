//! The checks that need both faces of a gateway, one topic a file.

mod isolation;
mod payloads;
mod pools;
mod relay;
mod takeover;
mod tasks;
mod tokens;
mod upstreams;

use super::check::Check;

const TOPICS: &[&[Check]] = &[
    isolation::CHECKS,
    tokens::CHECKS,
    payloads::CHECKS,
    relay::CHECKS,
    tasks::CHECKS,
    upstreams::CHECKS,
    pools::CHECKS,
    takeover::CHECKS,
];

pub(crate) fn all() -> impl Iterator<Item = &'static Check> {
    TOPICS.iter().copied().flatten()
}
