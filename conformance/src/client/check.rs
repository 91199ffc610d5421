//! What a check of a client declares.

use futures_util::future::LocalBoxFuture;

use super::context::Context;
use crate::about::About;
use crate::observations::Observations;
use crate::verdict::{Verdict, held_for, skip};

pub(crate) struct Check {
    pub about: About,
    /// The revision makes no difference to it, and each trial costs a start of the client.
    pub once: bool,
    /// Its one run is in the newest revision, which asks the most of it.
    pub prefers_newest: bool,
    /// Its trials may last until a deadline.
    pub waits: bool,
    pub run: for<'a> fn(&'a Context<'a>) -> LocalBoxFuture<'a, Observations>,
}

impl Check {
    pub(super) const fn once(self) -> Self {
        Self { once: true, ..self }
    }

    pub(super) const fn newest(self) -> Self {
        Self { prefers_newest: true, ..self.once() }
    }

    pub(super) const fn waits(self) -> Self {
        Self { waits: true, ..self }
    }
}

macro_rules! check {
    ($id:literal, $on:expr, $run:ident $(($($argument:expr),*))?, $how:literal) => {
        $crate::client::check::Check {
            about: $crate::about::About::new($id, $on, $how),
            once: false,
            prefers_newest: false,
            waits: false,
            run: |context| Box::pin(async move { $run(context $($(, $argument)*)?).await.into() }),
        }
    };
}
pub(super) use check;

/// The verdict of a check that held for `judged` things.
pub(super) fn holds_for(judged: usize, noun: &str) -> Verdict {
    let summary = held_for(judged, noun, "client");
    if judged == 0 { skip(summary) } else { Ok(summary) }
}
