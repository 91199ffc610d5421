//! The checks that need both faces of a gateway, one topic a file.

mod isolation;
mod payloads;
mod pools;
mod relay;
mod takeover;
mod upstreams;

use super::check::Check;

pub(crate) fn all() -> impl Iterator<Item = &'static Check> {
    [isolation::CHECKS, payloads::CHECKS, relay::CHECKS, upstreams::CHECKS, pools::CHECKS, takeover::CHECKS]
        .into_iter()
        .flatten()
}
