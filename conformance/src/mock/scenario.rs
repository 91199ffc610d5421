//! How a mock behaves in one run of the client. Checks that ask for the same scenario share the run.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::auth::Protection;
use crate::revision::Protocol;
use crate::{Options, Revision};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Scenario {
    pub protocol: Protocol,
    /// What sets it apart from a plain server. Of two that match a request, the earlier in their order answers.
    pub behaviours: BTreeSet<Behaviour>,
    pub framing: Framing,
    pub child: Child,
    /// How it demands a token, if it does.
    pub protection: Option<Protection>,
    /// The second way to stop a gateway: SIGINT for one that listens, SIGTERM after the end of stdin for another.
    pub stops_otherwise: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Behaviour {
    /// Gives each POST this status.
    RefusePosts(u16),
    /// Gives each GET this status.
    RefuseGets(u16),
    /// Serves HTTP+SSE at the same URL.
    Sse,
    /// Offers the GET stream, or in 2026-07-28 keeps a subscription open.
    Streams,
    /// The first request for this method finds its session gone.
    ExpireSession(String),
    /// Never answers, and the client gets SIGTERM meanwhile.
    StillStarting,
    /// Speaks only a revision from the future, and says so as 2026-07-28 does.
    TooNew,
    /// Answers a request of 2026-07-28 with this error code, or not at all.
    RejectProbe(Option<i64>),
    /// Refuses the requests of the other era. Every scenario has it.
    OneEra,
    /// Marks its tools so that an agent offers them to its model at once, and calls them without a review.
    ReadyForModels,
    /// Runs its tool as a task.
    Tasks(TaskPlan),
    /// Offers a tool, a prompt and resources with every kind of content that this revision has.
    Payloads(Revision),
    /// Makes every refusal of a correct server, and names what it offers after its tool.
    Strict,
    /// Does this at the first request for a method.
    At(String, Action),
    /// Does what the `message` of a call asks for.
    Triggers,
    /// Takes a moment over `initialize`.
    SlowHandshake,
    /// Answers `initialize` with this version.
    InsistOn(&'static str),
    /// Agrees to any older revision that the client asks for.
    AnyOlderRevision,
    ToolsOnly,
    Pages(Pages),
    /// The tool's arguments have `x-mcp-header`, and another tool has an invalid one.
    HeaderAnnotations,
    /// The tool's schemas refer to a URL of the mock.
    RemoteSchema,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Pages {
    /// Three, with the real items on the first.
    ItemsFirst,
    ItemsLast,
    Endless,
}

/// What happens in the middle of the client's work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Action {
    /// The client gets SIGTERM while it waits.
    Terminate,
    Stall,
    Die,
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
    /// The same with input, and without state.
    NeedInputOnly,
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
pub(crate) struct Framing(u16);

impl Framing {
    /// JSON bodies, or plain lines.
    pub const PLAIN: Self = Self(0);
    /// Event streams. Every other framing implies it over HTTP.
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
    /// The completion of an elicitation that never was, which only some clients may be sent.
    pub const UNKNOWN_COMPLETION: Self = Self(1 << 10);
    /// Of those before it, all but CR, which excludes CRLF, and LARGE, which fails so often that it would spoil the run for the rest.
    pub const MIXED: Self = Self(((1 << 10) - 1) & !Self::CR.0 & !Self::LARGE.0);

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl Behaviour {
    /// Whether some reply is not whole and at once, which wiremock cannot give.
    fn needs_streams(&self) -> bool {
        match self {
            Self::Sse | Self::Streams | Self::Triggers | Self::Tasks(_) => true,
            Self::At(_, action) => !matches!(action, Action::NeedInput | Action::NeedRetry | Action::NeedInputOnly),
            _ => false,
        }
    }
}

/// What a mock does about tasks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum TaskPlan {
    Completes,
    /// It asks for each client feature that was announced.
    NeedsInput,
    Ends(Ending),
    Lasts(Duration),
    /// The `message` of a call chooses among the plans above.
    OnTrigger,
    /// The tool allows tasks, and the server announces none.
    Unannounced,
    /// The server announces tasks, and the tool allows none.
    Forbidden,
    /// During a call the server has the client run a task.
    Delegates,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Ending {
    Failed,
    Cancelled,
    Expired,
}

impl Scenario {
    /// A correct server, whose replies are all whole and at once.
    pub fn new(protocol: Protocol) -> Self {
        let behaviours = [Behaviour::OneEra].into();
        Self {
            protocol,
            behaviours,
            framing: Framing::PLAIN,
            child: Child::Polite,
            protection: None,
            stops_otherwise: false,
        }
    }

    /// The same with a GET stream.
    pub fn plain(protocol: Protocol) -> Self {
        Self::new(protocol).with(Behaviour::Streams)
    }

    /// A correct server that refuses all that it should.
    pub fn strict(protocol: Protocol) -> Self {
        Self::new(protocol).agreeable().with(Behaviour::Strict)
    }

    pub fn with(mut self, behaviour: Behaviour) -> Self {
        self.behaviours.insert(behaviour);
        self
    }

    /// Takes any older revision that it is asked for, if it is of that era.
    pub fn agreeable(self) -> Self {
        if self.protocol.revision.is_modern() { self } else { self.with(Behaviour::AnyOlderRevision) }
    }

    pub fn has(&self, behaviour: &Behaviour) -> bool {
        self.behaviours.contains(behaviour)
    }

    pub fn does(&self, action: Action) -> bool {
        self.behaviours.iter().any(|behaviour| matches!(behaviour, Behaviour::At(_, own) if *own == action))
    }

    pub fn expires_a_session(&self) -> bool {
        self.behaviours.iter().any(|behaviour| matches!(behaviour, Behaviour::ExpireSession(_)))
    }

    /// Whether the server does nothing out of the way, so that the run comes to a normal end.
    pub fn is_ordinary(&self) -> bool {
        use Behaviour::{AnyOlderRevision, OneEra, ReadyForModels, SlowHandshake, Streams};
        let is_ordinary = |it: &Behaviour| {
            matches!(
                it,
                OneEra
                    | ReadyForModels
                    | Streams
                    | AnyOlderRevision
                    | SlowHandshake
                    | Behaviour::Pages(Pages::ItemsLast)
            )
        };
        self.behaviours.iter().all(is_ordinary)
            && self.framing == Framing::PLAIN
            && self.child != Child::Noisy
            && self.protection.as_ref().is_none_or(|protection| protection.variations.is_empty())
    }

    pub fn needs_streams(&self) -> bool {
        self.framing != Framing::PLAIN || self.behaviours.iter().any(Behaviour::needs_streams)
    }

    pub fn sends_sigterm(&self) -> bool {
        self.does(Action::Terminate) || self.has(&Behaviour::StillStarting)
    }

    /// How long the client may be silent.
    pub fn timeout(&self, options: &Options) -> Duration {
        let Options { timeout, client_timeout, .. } = *options;
        match self.does(Action::Stall) || self.has(&Behaviour::RejectProbe(None)) {
            // Only the client's own timeout can end this. Half as much again, so that one equal to ours is no gamble.
            true => client_timeout.unwrap_or(timeout) + timeout / 2,
            false => timeout,
        }
    }
}
