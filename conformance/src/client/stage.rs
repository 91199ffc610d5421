//! What a check is handed: trials, each run once however many checks ask for it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use serde_json::Value;
use tokio::sync::OnceCell;

use super::trial::Trial;
use crate::mock::catalog::MARK;
use crate::mock::plan::{Offer, Opening, Plan, Twist};
use crate::mock::{Arrival, WORK};
use crate::outcome::Dialect;
use crate::tail::TAIL_BYTES;
use crate::turns::{Slot, Turns};
use crate::verdict::{Step, Stop, fail, require, skip, undecided};
use crate::{Error, Options, Revision, Role};

type Outcome = Result<Rc<Trial>, String>;

/// Runs the subject once against a mock that follows the plan, and knows the arguments that the subject sends.
type Runner = dyn for<'a> Fn(&'a Options, Plan, Value, Slot) -> LocalBoxFuture<'a, Result<Trial, Error>>;

pub(crate) struct Trials<'a> {
    pub options: &'a Options,
    turns: &'a Turns,
    run: Box<Runner>,
    by_plan: RefCell<HashMap<Plan, Rc<OnceCell<Outcome>>>>,
}

impl<'a> Trials<'a> {
    pub fn new(
        options: &'a Options,
        turns: &'a Turns,
        run: impl for<'b> Fn(&'b Options, Plan, Value, Slot) -> LocalBoxFuture<'b, Result<Trial, Error>> + 'static,
    ) -> Self {
        Self { options, turns, run: Box::new(run), by_plan: RefCell::default() }
    }

    pub async fn get(&self, plan: Plan) -> Outcome {
        self.get_with(plan, self.options.arguments.clone().into()).await
    }

    async fn get_with(&self, plan: Plan, arguments: Value) -> Outcome {
        let cell = self.by_plan.borrow_mut().entry(plan).or_default().clone();
        let attempt = async |slot: Slot| (self.run)(self.options, plan, arguments.clone(), slot).await;
        let was_turned_away = |trial: &Result<Trial, Error>| {
            trial.as_ref().is_ok_and(|trial| trial.record.last_heard.is_none() && trial.status.is_some())
        };
        let run =
            async || self.turns.take(attempt, was_turned_away).await.map(Rc::new).map_err(|error| error.to_string());
        cell.get_or_init(run).await.clone()
    }

    /// Lets a trial stand for a plan that would have gone the same way.
    pub fn adopt(&self, plan: Plan, trial: Rc<Trial>) {
        self.by_plan.borrow_mut().insert(plan, Rc::new(OnceCell::from(Ok(trial))));
    }
}

pub(crate) struct Stage<'a> {
    trials: &'a Trials<'a>,
    pub dialect: Dialect,
    /// The trial that a failure is shown with.
    shown: RefCell<Option<Rc<Trial>>>,
}

impl<'a> Stage<'a> {
    pub fn new(trials: &'a Trials<'a>, dialect: Dialect) -> Self {
        Self { trials, dialect, shown: RefCell::default() }
    }

    pub fn options(&self) -> &Options {
        self.trials.options
    }

    pub fn plan(&self) -> Plan {
        Plan::plain(self.dialect)
    }

    /// The plan for a server of the older era, whatever revision is being judged.
    pub fn older_plan(&self, opening: Opening) -> Plan {
        Plan { opening, ..Plan::plain(Dialect { revision: Revision::LAST_LEGACY, ..self.dialect }) }
    }

    pub async fn trial(&self, plan: Plan) -> Step<Rc<Trial>> {
        self.trial_with(plan, self.options().arguments.clone().into()).await
    }

    pub async fn trial_with(&self, plan: Plan, arguments: Value) -> Step<Rc<Trial>> {
        let trial = self.trials.get_with(plan, arguments).await.map_err(Stop::Undecided)?;
        if trial.record.last_heard.is_none() {
            return undecided(format!("the client never reached the mock: it {}", trial.ending()));
        }
        self.look_at(&trial);
        Ok(trial)
    }

    pub fn look_at(&self, trial: &Rc<Trial>) {
        self.shown.replace(Some(trial.clone()));
    }

    pub fn show(&self, stop: Stop) -> Stop {
        let Some(trial) = self.shown.take() else { return stop };
        stop.shown(|| trial.exchange.clone(), || trial.last_stderr.clone())
    }

    /// The run against a server that does nothing special.
    pub async fn baseline(&self) -> Step<Rc<Trial>> {
        self.trial(self.plan()).await
    }

    /// Two runs in which the server did nothing wrong.
    pub async fn ordinary(&self) -> Step<[Rc<Trial>; 2]> {
        let (plain, paged) = tokio::join!(self.baseline(), self.trial(Plan { offer: Offer::Paged, ..self.plan() }));
        Ok([plain?, paged?])
    }

    /// Judges what arrived at the endpoint in the ordinary runs, and counts what `judge` had a view on.
    pub async fn each_arrival(&self, judge: impl Fn(&Trial, &Arrival) -> Option<Step<()>>) -> Step<usize> {
        let mut judged = 0;
        for trial in self.ordinary().await? {
            self.look_at(&trial);
            for arrival in trial.record.at_endpoint() {
                let Some(outcome) = judge(&trial, arrival) else { continue };
                outcome.map_err(|stop| {
                    stop.shown(|| arrival.lines().iter().map(|line| format!("< {line}")).collect(), Vec::new)
                })?;
                judged += 1;
            }
        }
        Ok(judged)
    }

    /// The most telling request that the client makes for its user.
    pub async fn work(&self) -> Step<&'static str> {
        let baseline = self.baseline().await?;
        let made = WORK.into_iter().find(|method| baseline.record.requests(method).next().is_some());
        made.map_or_else(|| undecided("the client asks for nothing after its handshake"), Ok)
    }

    pub async fn twisted(&self, twist: Twist) -> Step<Rc<Trial>> {
        self.reaching(Plan { twist, at: self.work().await?, ..self.plan() }).await
    }

    /// A trial in which the client got as far as the plan's special moment.
    pub async fn reaching(&self, plan: Plan) -> Step<Rc<Trial>> {
        let trial = self.trial(plan).await?;
        match trial.record.point {
            Some(_) => Ok(trial),
            None => undecided(format!("the client did not get that far: it {}", trial.ending())),
        }
    }

    /// Requires that the client got as far in `trial` as it does with a plain server.
    pub async fn require_as_usual(&self, trial: &Rc<Trial>, expected: &str) -> Step<()> {
        let baseline = self.baseline().await?;
        self.work().await?;
        self.look_at(trial);
        let makes = |trial: &Trial, method: &str| trial.record.requests(method).next().is_some();
        if let Some(missed) = WORK.into_iter().rev().find(|method| makes(&baseline, method) && !makes(trial, method)) {
            return fail(expected, format!("the client never sent {missed}, and {}", trial.ending()));
        }
        let ends_alike = trial.succeeded() || trial.outcome() == baseline.outcome();
        require(ends_alike, expected, format!("the client {}", trial.ending()))?;
        // Only the end of a long output is kept.
        let is_printed = trial.stdout.contains(MARK) || trial.stdout.len() >= TAIL_BYTES;
        require(
            is_printed || !baseline.stdout.contains(MARK),
            expected,
            "the result is missing from the client's output",
        )
    }

    /// Requires a client that ends by itself, as a check of how it ends does.
    pub async fn require_ending(&self) -> Step<Rc<Trial>> {
        let baseline = self.baseline().await?;
        if !baseline.is_over() { undecided(format!("the client {}", baseline.ending())) } else { Ok(baseline) }
    }

    /// Judges a run that comes to a normal end. For a daemon that is whichever of SIGTERM and SIGINT it handles.
    pub async fn at_normal_end<T>(&self, plan: Plan, judge: impl Fn(&Trial) -> Step<T>) -> Step<T> {
        let baseline = self.require_ending().await?;
        let trial = self.trial(plan).await?;
        let judged = judge(&trial);
        if judged.is_err() && baseline.errand.as_ref().is_some_and(|errand| errand.needs_signal) {
            let interrupted = self.trial(Plan { stops_otherwise: true, ..plan }).await.and_then(|trial| judge(&trial));
            self.look_at(&trial);
            return interrupted.or(judged);
        }
        judged
    }

    /// A run in which a call is never answered.
    pub async fn stalled(&self) -> Step<Rc<Trial>> {
        if self.options().role == Role::Gateway && self.options().client_timeout.is_none() {
            return skip("a gateway may leave timeouts to its client, unless `--client-timeout` names its own");
        }
        self.twisted(Twist::Stall).await
    }

    /// The verdict on a client that is still waiting for a server that will never answer.
    pub fn still_waiting<T>(&self, trial: &Trial, expected: &str) -> Step<T> {
        let observed = format!("the client {}", trial.ending());
        match self.options().client_timeout {
            Some(_) => fail(expected, observed),
            None => undecided(format!("{observed}; `--client-timeout` says how long it may wait")),
        }
    }

    /// Requires a client that speaks both eras.
    pub async fn require_both_eras(&self) -> Step<Rc<Trial>> {
        let older = self.trial(self.older_plan(Opening::Agreeable)).await?;
        let initializes = older.record.requests("initialize").next().is_some();
        if initializes { Ok(older) } else { skip("the client does not speak an older revision") }
    }
}
