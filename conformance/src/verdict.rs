//! How a check ends.

/// What was seen on a pass, or why there is none.
pub(crate) type Verdict = Step<String>;
pub(crate) type Step<T> = Result<T, Stop>;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Stop {
    /// The check does not apply to this subject.
    Skip(String),
    /// The check applies, and could not reach its point.
    Undecided(String),
    Fail(Box<Mismatch>),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Mismatch {
    pub expected: String,
    pub observed: String,
    pub exchange: Vec<String>,
    pub stderr: Vec<String>,
}

/// Stands for the first of a check's requirements that holds for the subject. Most checks have no other.
pub(crate) const PRIMARY: &str = "";

impl Mismatch {
    pub fn add_evidence(&mut self, exchange: impl FnOnce() -> Vec<String>, stderr: impl FnOnce() -> Vec<String>) {
        if self.exchange.is_empty() {
            self.exchange = exchange();
        }
        if self.stderr.is_empty() {
            self.stderr = stderr();
        }
    }
}

impl Stop {
    pub fn mismatch(expected: impl Into<String>, observed: impl Into<String>) -> Self {
        Self::Fail(Box::new(Mismatch { expected: expected.into(), observed: observed.into(), ..Mismatch::default() }))
    }

    /// Gives a failure the evidence that it still lacks.
    pub fn with_evidence(
        mut self,
        exchange: impl FnOnce() -> Vec<String>,
        stderr: impl FnOnce() -> Vec<String>,
    ) -> Self {
        if let Self::Fail(mismatch) = &mut self {
            mismatch.add_evidence(exchange, stderr);
        }
        self
    }

    /// Says which of several things, such as tools, it is about.
    pub fn about(mut self, name: &str) -> Self {
        let text = match &mut self {
            Self::Skip(_) => return self,
            Self::Undecided(cause) => cause,
            Self::Fail(mismatch) => &mut mismatch.observed,
        };
        *text += &format!(" (`{name}`)");
        self
    }

    pub fn cause(&self) -> &str {
        match self {
            Self::Skip(cause) | Self::Undecided(cause) => cause,
            Self::Fail(mismatch) => &mismatch.observed,
        }
    }
}

pub(crate) fn fail<T>(expected: impl Into<String>, observed: impl Into<String>) -> Step<T> {
    Err(Stop::mismatch(expected, observed))
}

pub(crate) fn skip<T>(reason: impl Into<String>) -> Step<T> {
    Err(Stop::Skip(reason.into()))
}

pub(crate) fn undecided<T>(cause: impl Into<String>) -> Step<T> {
    Err(Stop::Undecided(cause.into()))
}

pub(crate) fn require(holds: bool, expected: impl Into<String>, observed: impl std::fmt::Display) -> Step<()> {
    if holds { Ok(()) } else { fail(expected, observed.to_string()) }
}

pub(crate) trait Preparation<T> {
    /// A failure on the way to a check's point is another check's to report; this one stays undecided.
    fn or_undecided(self, step: &str) -> Step<T>;
}

impl<T> Preparation<T> for Step<T> {
    fn or_undecided(self, step: &str) -> Step<T> {
        self.map_err(|stop| match stop {
            Stop::Fail(mismatch) => Stop::Undecided(format!("{step}: {}", mismatch.observed)),
            other => other,
        })
    }
}

/// "1 page", "3 pages".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The summary of a check that had a view on `judged` things that the `sender` sent.
pub(crate) fn held_for(judged: usize, noun: &str, sender: &str) -> String {
    if judged == 0 { format!("the {sender} sent no {noun}") } else { format!("checked {}", count(judged, noun)) }
}

pub(crate) fn seconds(duration: std::time::Duration) -> String {
    match duration.as_secs_f64() {
        short @ ..0.1 => format!("{short} s"),
        seconds => format!("{} s", (seconds * 10.0).round() / 10.0),
    }
}
