//! How a mock behaves in one run of the client. Checks that ask for the same plan share the run.

use std::time::Duration;

use crate::Options;
use crate::outcome::Dialect;

/// How long a slow DELETE takes.
pub(crate) const SLOW_DELETE: Duration = Duration::from_millis(1200);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Plan {
    pub dialect: Dialect,
    pub opening: Opening,
    pub offer: Offer,
    pub spelling: Spelling,
    pub twist: Twist,
    /// The method of the request at which the twist comes.
    pub at: &'static str,
    pub child: Child,
    /// The second way to stop a gateway: SIGINT for one that listens, SIGTERM after the end of stdin for another.
    pub stops_otherwise: bool,
}

/// What the first requests get.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Opening {
    Normal,
    /// Agrees to any older revision that the client asks for.
    Agreeable,
    /// Answers `initialize` with this version.
    Insists(&'static str),
    /// Gives each POST this status, and serves HTTP+SSE.
    Refuses(u16),
    /// Gives each POST 405, and the GET of HTTP+SSE 502.
    RefusesBoth,
    /// Speaks only a revision from the future, and says so as 2026-07-28 does. Over HTTP it serves HTTP+SSE too.
    TooNew,
    /// Answers a request of 2026-07-28 with this error code, or not at all.
    RejectsProbe(Option<i64>),
    /// Never answers, and the client gets SIGTERM meanwhile.
    StillStarting,
}

/// What is listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Offer {
    Plain,
    /// Three pages, with the client's tool on the last.
    Paged,
    Endless,
    ToolsOnly,
    /// The tool's arguments have `x-mcp-header`, and another tool has an invalid one.
    Annotated,
    /// The tool's schemas refer to a URL of the mock.
    RemoteSchema,
    /// Behind a gateway's front: three pages with the tool on the first, and every refusal of a correct server.
    Strict,
    /// The same on one page, and calls may give cues.
    Cued,
    /// The same without cues, so that every reply is whole.
    Whole,
}

/// What happens in the middle of the client's work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Twist {
    None,
    /// The client gets SIGTERM while it waits.
    Terminate,
    Stall,
    Die,
    /// The session is gone.
    Expire,
    /// The server makes requests of its own.
    Ask,
    /// The stream is closed early, and may be resumed.
    Interrupt,
    /// Each GET stream ends at once.
    Flap,
    /// The call must be retried, with the state that it got and all the input that the client can give.
    NeedInput,
    /// The same without input.
    NeedRetry,
}

/// What a stdio mock does about being shut down.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Child {
    /// Exits when its stdin ends.
    Polite,
    /// Polite, and writes more to stderr than a pipe holds.
    Noisy,
    /// Sits behind a wrapper, ignores the end of stdin, and dies on SIGTERM.
    Wrapped,
    /// Ignores SIGTERM too.
    Stubborn,
}

/// Legal ways to write messages that clients get wrong; a set.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Spelling(u16);

impl Spelling {
    /// JSON bodies, or plain lines.
    pub const PLAIN: Self = Self(0);
    /// Event streams. Every other spelling implies it over HTTP.
    pub const STREAM: Self = Self(1);
    pub const CRLF: Self = Self(1 << 1);
    pub const CR: Self = Self(1 << 2);
    pub const MULTILINE: Self = Self(1 << 3);
    pub const TIGHT: Self = Self(1 << 4);
    pub const FOREIGN: Self = Self(1 << 5);
    pub const PRIMED: Self = Self(1 << 6);
    pub const SPLIT: Self = Self(1 << 7);
    pub const LARGE: Self = Self(1 << 8);
    pub const CHATTY: Self = Self(1 << 9);
    /// All but CR, which excludes CRLF, and LARGE, which fails so often that it would spoil the run for the rest.
    pub const MIXED: Self = Self(((1 << 10) - 1) & !Self::CR.0 & !Self::LARGE.0);

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl Plan {
    pub fn plain(dialect: Dialect) -> Self {
        Self {
            dialect,
            opening: Opening::Normal,
            offer: Offer::Plain,
            spelling: Spelling::PLAIN,
            twist: Twist::None,
            at: "",
            child: Child::Polite,
            stops_otherwise: false,
        }
    }

    /// A server that speaks this era, and takes any older revision that it is asked for.
    pub fn agreeable(dialect: Dialect) -> Self {
        Self {
            opening: if dialect.revision.is_modern() { Opening::Normal } else { Opening::Agreeable },
            ..Self::plain(dialect)
        }
    }

    pub fn is_strict(&self) -> bool {
        matches!(self.offer, Offer::Strict | Offer::Cued | Offer::Whole)
    }

    /// Whether the server does nothing out of the way, so that the run comes to a normal end.
    pub fn is_ordinary(&self) -> bool {
        matches!((self.opening, self.offer), (Opening::Normal | Opening::Agreeable, Offer::Plain | Offer::Paged))
            && (self.twist, self.spelling) == (Twist::None, Spelling::PLAIN)
            && self.child != Child::Noisy
    }

    /// Whether every reply is whole and at once, so that no stream has to stay open.
    pub fn is_request_and_reply(&self) -> bool {
        let is_special =
            self.offer != Offer::Plain || self.twist != Twist::None || matches!(self.opening, Opening::Insists(_));
        is_special
            && !matches!(self.offer, Offer::Strict | Offer::Cued)
            && matches!(self.twist, Twist::None | Twist::Expire | Twist::NeedInput | Twist::NeedRetry)
            && self.spelling == Spelling::PLAIN
    }

    pub fn sends_sigterm(&self) -> bool {
        self.twist == Twist::Terminate || self.opening == Opening::StillStarting
    }

    /// How long the client may be silent.
    pub fn patience(&self, options: &Options) -> Duration {
        let Options { timeout, client_timeout, .. } = *options;
        match self.twist == Twist::Stall || self.opening == Opening::RejectsProbe(None) {
            // Only the client's own timeout can end this. Half as much again, so that one equal to ours is no gamble.
            true => client_timeout.unwrap_or(timeout) + timeout / 2,
            false => timeout,
        }
    }
}
