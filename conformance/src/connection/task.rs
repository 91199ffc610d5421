//! A task that a server has created, and how it is followed to its outcome.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use serde_json::{Map, Value, json};
use tokio::time::{Instant, sleep};

use super::exchange::{Answer, Call, Intent, RATE_LIMITED};
use super::session::Session;
use crate::verdict::{Preparation, Step, Stop, seconds, undecided};
use crate::wire::message::INVALID_PARAMS;
use crate::wire::tasks::{self, CANCEL, GET, RESULT, UPDATE};
use crate::wire::trace::brief;

/// Polls begin this close and slow down to the suggested interval, which is often many times a task's length.
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

pub(crate) struct Task {
    pub session: Session,
    pub id: Value,
    /// The task is no older than this.
    pub asked_at: Instant,
    /// The task is at least as old as this.
    pub created_at: Instant,
    /// The `inputRequests` that have been answered.
    pub answered: RefCell<Map<String, Value>>,
    state: RefCell<Value>,
    next_pause: Cell<Duration>,
    /// The server has refused a poll that came before its suggested interval.
    is_limited: Cell<bool>,
}

impl Session {
    /// Whether the server runs calls of tools as tasks, in the way of this revision.
    pub fn offers_tasks(&self) -> bool {
        tasks::are_offered(&self.connection.server_description.borrow()["capabilities"], self.revision())
    }

    /// The methods that take the id of a task, as far as the server has them. Those that change it come last.
    pub fn task_methods(&self) -> Vec<&'static str> {
        match self.revision().is_modern() {
            true => vec![GET, UPDATE, CANCEL],
            false if self.capability("tasks")["cancel"].is_object() => vec![GET, RESULT, CANCEL],
            false => vec![GET, RESULT],
        }
    }

    /// A request that in 2026-07-28 declares the extension.
    pub fn task_message(&self, method: &str, mut params: Value) -> Value {
        if method == UPDATE && params.get("inputResponses").is_none() {
            params["inputResponses"] = json!({});
        }
        let mut request = self.message(method, params);
        if self.revision().is_modern() {
            tasks::declare_extension(&mut request);
        }
        request
    }

    pub fn send_about_task(&self, method: &str, id: &Value) -> Call {
        self.send(self.task_message(method, json!({ "taskId": id })))
    }
}

impl Task {
    /// The task in the answer to a call, if it has one.
    pub fn of(session: &Session, answer: &Answer, asked_at: Instant) -> Step<Option<Self>> {
        let Some(state) = answer.result().and_then(|result| tasks::created(result, session.revision())) else {
            return Ok(None);
        };
        if !state["taskId"].is_string() {
            return undecided(format!("the task has the id {}, which is not a string", brief(&state["taskId"])));
        }
        Ok(Some(Self {
            session: session.clone(),
            id: state["taskId"].clone(),
            asked_at,
            created_at: Instant::now(),
            answered: RefCell::default(),
            state: RefCell::new(state.clone()),
            next_pause: Cell::new(FIRST_PAUSE),
            is_limited: Cell::new(false),
        }))
    }

    /// What the server said of it last.
    pub fn state(&self) -> Value {
        self.state.borrow().clone()
    }

    pub fn has_ended(&self) -> bool {
        tasks::has_ended(&self.state.borrow())
    }

    /// `None` if it is kept for ever.
    pub fn ttl(&self) -> Option<Duration> {
        self.milliseconds(tasks::ttl_key(self.session.revision()))
    }

    fn interval(&self) -> Duration {
        let suggested = self.milliseconds(tasks::interval_key(self.session.revision()));
        suggested.unwrap_or(LONGEST_PAUSE).max(FIRST_PAUSE).min(self.session.timeout())
    }

    fn milliseconds(&self, key: &str) -> Option<Duration> {
        self.state.borrow()[key].as_f64().map(|number| Duration::from_millis(number as u64))
    }

    pub fn send(&self, method: &str) -> Call {
        self.session.send_about_task(method, &self.id)
    }

    /// Asks for its status. A server may refuse a poll that comes early, so such a one is repeated in due time.
    pub async fn get(&self) -> Step<Answer> {
        let mut answer = self.send(GET).answer().await;
        let is_refused = match &answer {
            Ok(answer) => answer.result().is_none() && answer.code() != Some(INVALID_PARAMS),
            Err(stop) => stop.cause() == RATE_LIMITED,
        };
        if is_refused {
            self.is_limited.set(true);
            sleep(self.interval()).await;
            answer = self.send(GET).answer().await;
        }
        answer.inspect(|answer| answer.result().into_iter().for_each(|state| _ = self.state.replace(state.clone())))
    }

    /// Waits until the next poll is due. Undecided once the task has had its time.
    pub async fn pause(&self) -> Step<()> {
        if self.created_at.elapsed() > self.session.timeout() {
            return self.too_slow();
        }
        let pause = self.next_pause.replace((self.next_pause.get() * 2).min(LONGEST_PAUSE));
        sleep(if self.is_limited.get() { self.interval() } else { pause.min(self.interval()) }).await;
        Ok(())
    }

    fn too_slow<T>(&self) -> Step<T> {
        undecided(format!(
            "the task is still running after {}; try a longer `--timeout`",
            seconds(self.session.timeout())
        ))
    }

    /// What the call comes to, once the task has had all the input that it asks for.
    pub async fn outcome(&self) -> Step<Answer> {
        if !self.session.revision().is_modern() {
            let call = self.send(RESULT);
            return match call.answer().await {
                Err(Stop::Fail(_)) if call.so_far().ended.is_none() => self.too_slow(),
                answer => answer,
            };
        }
        loop {
            let state = self.get().await?.into_result(GET).or_undecided("the task cannot be polled")?;
            let part = match state["status"].as_str() {
                Some("completed") => "result",
                Some("failed") => "error",
                Some("cancelled") => return undecided("the server cancelled the task"),
                _ => {
                    self.give_input().await?;
                    self.pause().await?;
                    continue;
                }
            };
            return match state.get(part).filter(|outcome| outcome.is_object()) {
                Some(outcome) => Ok(Answer { response: Some(json!({ part: outcome })), ..Answer::default() }),
                None => undecided(format!("the task ended without its `{part}`")),
            };
        }
    }

    /// Leaves no work behind: cancels the task, or else sees it to its end.
    pub async fn abandon(&self) {
        if self.has_ended() {
            return;
        }
        let _ = match self.session.task_methods().contains(&CANCEL) {
            true => self.send(CANCEL).intended(Intent::NotFound).answer().await,
            false => self.outcome().await,
        };
    }
}
