//! The checks of a client, one topic a file.

mod eras;
mod failures;
mod fallback;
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

use futures_util::future::LocalBoxFuture;

use super::stage::Stage;
use crate::outcome::About;
use crate::verdict::Verdict;

pub(crate) struct Check {
    pub about: About,
    /// The revision makes no difference to it, and each trial costs a start of the client.
    pub once: bool,
    /// Its trials may last until a deadline.
    pub waits: bool,
    pub run: for<'a> fn(&'a Stage<'a>) -> LocalBoxFuture<'a, Verdict>,
}

impl Check {
    const fn once(self) -> Self {
        Self { once: true, ..self }
    }

    const fn waits(self) -> Self {
        Self { waits: true, ..self }
    }
}

macro_rules! check {
    ($id:literal, $on:expr, $run:ident $(($($argument:expr),*))?, $how:literal) => {
        $crate::client::checks::Check {
            about: $crate::outcome::About { id: $id, on: $on, how: $how },
            once: false,
            waits: false,
            run: |stage| Box::pin($run(stage $($(, $argument)*)?)),
        }
    };
}
use check;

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
    failures::CHECKS,
    process::CHECKS,
];

pub(crate) fn all() -> impl Iterator<Item = &'static Check> {
    TOPICS.iter().copied().flatten()
}

/// The verdict of a check that held for `judged` things.
fn holds_for(judged: usize, noun: &str) -> Verdict {
    match judged {
        0 => crate::verdict::skip(format!("the client sent no {noun}")),
        _ => Ok(format!("holds for {}", crate::verdict::count(judged, noun))),
    }
}
