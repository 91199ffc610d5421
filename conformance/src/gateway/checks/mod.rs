//! The checks that need both faces of a gateway, one topic a file.

mod isolation;
mod pools;
mod relay;
mod takeover;
mod upstreams;

use futures_util::future::LocalBoxFuture;

use super::bench::Bench;
use crate::outcome::About;
use crate::verdict::Verdict;

/// It runs once for each transport of the back that `about` names.
pub(crate) struct Check {
    pub about: About,
    /// It may run the command of `--takeover`.
    pub is_takeover: bool,
    pub run: for<'a> fn(&'a Bench<'a>) -> LocalBoxFuture<'a, Verdict>,
}

impl Check {
    const fn taking_over(self) -> Self {
        Self { is_takeover: true, ..self }
    }
}

macro_rules! check {
    ($id:literal, $on:expr, $run:ident, $how:literal) => {
        $crate::gateway::checks::Check {
            about: $crate::outcome::About { id: $id, on: $on, how: $how },
            is_takeover: false,
            run: |bench| Box::pin($run(bench)),
        }
    };
}
use check;

pub(crate) fn all() -> impl Iterator<Item = &'static Check> {
    [isolation::CHECKS, relay::CHECKS, upstreams::CHECKS, pools::CHECKS, takeover::CHECKS].into_iter().flatten()
}
