//! What one run of a client against one mock showed.

use std::process::ExitStatus;
use std::time::Duration;

use tokio::time::Instant;

use crate::Error;
use crate::mock::{Arrival, Mock, Record};
use crate::subject::Subject;
use crate::verdict::seconds;

/// Time for a request that the client sent as it exited to reach the mock.
pub(crate) const IN_FLIGHT: Duration = Duration::from_millis(100);
/// How long a client may finish its call after SIGTERM, or leave a dead child unreaped.
pub(crate) const A_MOMENT: Duration = Duration::from_secs(2);

pub(crate) struct Trial {
    pub record: Record,
    /// `None` if the process was still running at the deadline.
    pub status: Option<ExitStatus>,
    pub timeout: Duration,
    /// Of a gateway, what came out of its front.
    pub stdout: String,
    pub stderr: String,
    pub last_stderr: Vec<String>,
    pub exchange: Vec<String>,
    /// Whether a child that had died was still unreaped a moment later.
    pub left_zombie: bool,
    pub front_work: Option<FrontWork>,
}

/// A gateway does nothing by itself. This is how the work went that was asked of it on its front.
#[derive(Default)]
pub(crate) struct FrontWork {
    /// `None` if it was still going on at the deadline.
    pub outcome: Option<Result<(), String>>,
    /// When the same work was asked for again, and when that was done.
    pub repeated: Option<(Instant, Instant)>,
    /// It keeps its upstream when its client has left.
    pub needs_signal: bool,
}

impl Trial {
    /// As things stand now.
    pub fn of(mock: &Mock, subject: Option<&Subject>, timeout: Duration) -> Self {
        let record = mock.record.borrow().clone();
        Self {
            exchange: if mock.scenario.protection.is_some() { record.login.lines() } else { mock.trace.lines() },
            record,
            status: subject.and_then(Subject::status),
            timeout,
            stdout: String::new(),
            stderr: subject.map(|subject| subject.stderr.text()).unwrap_or_default(),
            last_stderr: subject.map(|subject| subject.stderr.last_lines()).unwrap_or_default(),
            left_zombie: false,
            front_work: None,
        }
    }

    /// Whether the work succeeded; `None` if it was not over at the deadline.
    pub fn outcome(&self) -> Option<bool> {
        match &self.front_work {
            Some(front_work) => front_work.outcome.as_ref().map(Result::is_ok),
            None => self.status.map(|status| status.success()),
        }
    }

    /// What had reached the endpoint before `arrival`.
    pub fn before<'a>(&'a self, arrival: &'a Arrival) -> impl Iterator<Item = &'a Arrival> + Clone {
        self.record.at_endpoint().take_while(move |one| !std::ptr::eq(*one, arrival))
    }

    pub fn is_over(&self) -> bool {
        self.outcome().is_some()
    }

    pub fn succeeded(&self) -> bool {
        self.outcome() == Some(true)
    }

    /// Completes "the client …".
    pub fn ending(&self) -> String {
        match (self.front_work.as_ref().and_then(|front_work| front_work.outcome.as_ref()), self.status) {
            (Some(Err(cause)), _) => format!("failed to complete upheld's request ({cause})"),
            (_, Some(status)) => format!("exited ({status})"),
            (Some(Ok(())), None) => "completed upheld's request and kept running".to_owned(),
            (None, None) => format!("was still running after {}", seconds(self.timeout)),
        }
    }

    pub fn to_error(&self, problem: &str) -> Error {
        let error = Error::new(format!("{problem}: it {}", self.ending()));
        error.with("exchange", &self.exchange).with("stderr", &self.last_stderr)
    }
}
