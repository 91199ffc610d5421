//! What a check of an agent declares.

use futures_util::future::LocalBoxFuture;

use super::context::Context;
use crate::about::About;
use crate::observations::Observations;

pub(crate) struct Check {
    pub about: About,
    /// It may wait for a slow cleanup, so it starts early.
    pub waits: bool,
    pub run: for<'a> fn(&'a Context<'a>) -> LocalBoxFuture<'a, Observations>,
}

impl Check {
    pub(super) const fn waits(self) -> Self {
        Self { waits: true, ..self }
    }
}

macro_rules! check {
    ($id:literal, $on:expr, $run:ident, $how:literal) => {
        $crate::agent::check::Check {
            about: $crate::about::About::new($id, $on, $how),
            waits: false,
            run: |context| Box::pin(async move { $run(context).await.into() }),
        }
    };
}
pub(super) use check;
