//! What a check of both faces of a gateway declares.

use futures_util::future::LocalBoxFuture;

use super::context::Context;
use crate::about::About;
use crate::observations::Observations;

/// It runs once for each transport of the back that `about` names.
pub(crate) struct Check {
    pub about: About,
    /// It may run the command of `--takeover`.
    pub is_takeover: bool,
    pub run: for<'a> fn(&'a Context<'a>) -> LocalBoxFuture<'a, Observations>,
}

impl Check {
    pub(super) const fn taking_over(self) -> Self {
        Self { is_takeover: true, ..self }
    }

    /// It runs only with `--takeover`.
    pub(super) const fn of_takeover(self) -> Self {
        Self { about: self.about.opt_in(), ..self.taking_over() }
    }
}

macro_rules! check {
    ($id:literal, $on:expr, $run:ident, $how:literal) => {
        $crate::gateway::check::Check {
            about: $crate::about::About::new($id, $on, $how),
            is_takeover: false,
            run: |context| Box::pin(async move { $run(context).await.into() }),
        }
    };
}
pub(super) use check;
