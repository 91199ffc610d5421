//! What a check is handed: trials, each run once however many checks ask for it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use serde_json::Value;
use tokio::sync::OnceCell;

use super::callbacks::Callbacks;
use super::trial::Trial;
use crate::mock::behaviour::features::MARK;
use crate::mock::scenario::{Action, Behaviour, Pages, Scenario};
use crate::mock::{Arrival, WORK};
use crate::observations::Observations;
use crate::revision::Protocol;
use crate::scheduler::{Scheduler, Slot};
use crate::tail::TAIL_BYTES;
use crate::verdict::{Step, Stop, fail, held_for, require, skip, undecided};
use crate::{Error, Options, Revision, Role};

type Outcome = Result<Rc<Trial>, String>;

/// Runs the subject once against a mock that follows the scenario, and knows the arguments that the subject sends.
type Runner = dyn for<'a> Fn(&'a Options, Scenario, Value, Slot) -> LocalBoxFuture<'a, Result<Trial, Error>>;

pub(crate) struct Trials<'a> {
    pub options: &'a Options,
    scheduler: &'a Scheduler,
    run: Box<Runner>,
    by_scenario: RefCell<HashMap<Scenario, Rc<OnceCell<Outcome>>>>,
    callbacks: Callbacks,
}

impl<'a> Trials<'a> {
    pub fn new(
        options: &'a Options,
        scheduler: &'a Scheduler,
        run: impl for<'b> Fn(&'b Options, Scenario, Value, Slot) -> LocalBoxFuture<'b, Result<Trial, Error>> + 'static,
    ) -> Self {
        Self {
            options,
            scheduler,
            run: Box::new(run),
            by_scenario: RefCell::default(),
            callbacks: Callbacks::default(),
        }
    }

    pub async fn get(&self, scenario: Scenario) -> Outcome {
        self.get_with(scenario, self.options.mock_arguments()).await
    }

    async fn get_with(&self, scenario: Scenario, arguments: Value) -> Outcome {
        let cell = self.by_scenario.borrow_mut().entry(scenario.clone()).or_default().clone();
        let attempt = async |slot: Slot| (self.run)(self.options, scenario.clone(), arguments.clone(), slot).await;
        let was_turned_away = |trial: &Result<Trial, Error>| {
            trial.as_ref().is_ok_and(|trial| trial.record.last_heard.is_none() && trial.status.is_some())
        };
        let run = async || {
            let turn = if scenario.protection.is_some() { self.callbacks.wait_for_turn().await } else { None };
            let trial = self.scheduler.take(attempt, was_turned_away).await.map_err(|error| error.to_string())?;
            turn.inspect(|_| self.callbacks.learn_from(&trial.record.login));
            Ok(Rc::new(trial))
        };
        cell.get_or_init(run).await.clone()
    }

    /// Lets a trial stand for a scenario that would have gone the same way.
    pub fn adopt(&self, scenario: Scenario, trial: Rc<Trial>) {
        self.by_scenario.borrow_mut().insert(scenario, Rc::new(OnceCell::from(Ok(trial))));
    }
}

pub(crate) struct Context<'a> {
    trials: &'a Trials<'a>,
    pub protocol: Protocol,
    /// The trial that a failure is shown with.
    shown: RefCell<Option<Rc<Trial>>>,
}

impl<'a> Context<'a> {
    pub fn new(trials: &'a Trials<'a>, protocol: Protocol) -> Self {
        Self { trials, protocol, shown: RefCell::default() }
    }

    pub fn options(&self) -> &Options {
        self.trials.options
    }

    pub fn scenario(&self) -> Scenario {
        Scenario::plain(self.protocol)
    }

    /// The scenario for a server of the older era, whatever revision is being judged.
    pub fn older_scenario(&self, behaviour: Behaviour) -> Scenario {
        let older = Scenario::plain(Protocol { revision: Revision::LAST_LEGACY, ..self.protocol });
        // A client that is refused may fall back, and must find a server there.
        let serves_sse = matches!(behaviour, Behaviour::RefusePosts(_) | Behaviour::TooNew);
        if serves_sse { older.with(Behaviour::Sse) } else { older }.agreeable().with(behaviour)
    }

    /// A server with this one behaviour, and no GET stream.
    pub fn scenario_with(&self, behaviour: Behaviour) -> Scenario {
        Scenario::new(self.protocol).with(behaviour)
    }

    /// The second ordinary server: slow to answer `initialize`, and with the client's tool on a third page.
    pub fn paged(&self) -> Scenario {
        self.scenario_with(Behaviour::Pages(Pages::ItemsLast)).with(Behaviour::SlowHandshake)
    }

    pub async fn trial(&self, scenario: Scenario) -> Step<Rc<Trial>> {
        self.trial_with(scenario, self.options().mock_arguments()).await
    }

    pub async fn trial_with(&self, scenario: Scenario, arguments: Value) -> Step<Rc<Trial>> {
        let trial = self.trials.get_with(scenario, arguments).await.map_err(Stop::Undecided)?;
        if trial.record.last_heard.is_none() {
            return undecided(format!("the client never connected to the mock server: it {}", trial.ending()));
        }
        self.show_with(&trial);
        Ok(trial)
    }

    pub fn show_with(&self, trial: &Rc<Trial>) {
        self.shown.replace(Some(trial.clone()));
    }

    pub fn add_evidence(&self, observed: Observations) -> Observations {
        let Some(trial) = self.shown.borrow().clone() else { return observed };
        observed.with_evidence(|| trial.exchange.clone(), || trial.last_stderr.clone())
    }

    /// The run against a server that does nothing special.
    pub async fn baseline(&self) -> Step<Rc<Trial>> {
        self.trial(self.scenario()).await
    }

    /// Two runs in which the server did nothing wrong.
    pub async fn ordinary(&self) -> Step<[Rc<Trial>; 2]> {
        let (plain, paged) = tokio::join!(self.baseline(), self.trial(self.paged()));
        Ok([plain?, paged?])
    }

    /// Judges what arrived at the endpoint in the ordinary runs. `noun` names what `judge` has a view on.
    pub async fn each_arrival<T: Into<Observations>>(
        &self,
        noun: &str,
        judge: impl Fn(&Trial, &Arrival) -> T,
    ) -> Step<Observations> {
        let (mut all, mut judged) = (Observations::default(), 0);
        for trial in self.ordinary().await? {
            self.show_with(&trial);
            for arrival in trial.record.at_endpoint() {
                let observed: Observations = judge(&trial, arrival).into();
                judged += usize::from(!observed.by_requirement.is_empty());
                all.merge(observed.with_evidence(|| arrival.evidence(), || trial.last_stderr.clone()));
            }
        }
        Ok(all.summarized(held_for(judged, noun, "client")))
    }

    /// The most telling request that the client makes for its user.
    pub async fn work(&self) -> Step<&'static str> {
        let baseline = self.baseline().await?;
        let made = WORK.into_iter().find(|method| baseline.record.requests(method).next().is_some());
        made.map_or_else(|| undecided("the client sends no request after its handshake"), Ok)
    }

    pub async fn with_action(&self, action: Action) -> Step<Rc<Trial>> {
        self.reaching(self.scenario().with(Behaviour::At(self.work().await?.to_owned(), action))).await
    }

    /// A trial in which the client got as far as the scenario's special moment.
    pub async fn reaching(&self, scenario: Scenario) -> Step<Rc<Trial>> {
        let trial = self.trial(scenario).await?;
        match trial.record.triggered_at {
            Some(_) => Ok(trial),
            None => {
                undecided(format!("the client did not reach the step that this check tests: it {}", trial.ending()))
            }
        }
    }

    /// Requires that the client got as far in `trial` as it does with a plain server. `given` says what was different.
    pub async fn require_as_usual(&self, trial: &Rc<Trial>, given: &str) -> Step<()> {
        let expected = &format!("the client works as usual, given {given}");
        let baseline = self.baseline().await?;
        self.work().await?;
        self.show_with(trial);
        let makes = |trial: &Trial, method: &str| trial.record.requests(method).next().is_some();
        if let Some(missed) = WORK.into_iter().rev().find(|method| makes(&baseline, method) && !makes(trial, method)) {
            return fail(expected, format!("given {given}, the client never sent {missed}, and {}", trial.ending()));
        }
        let ends_alike = trial.succeeded() || trial.outcome() == baseline.outcome();
        require(ends_alike, expected, format!("given {given}, the client {}", trial.ending()))?;
        // Only the end of a long output is kept.
        let is_printed = trial.stdout.contains(MARK) || trial.stdout.len() >= TAIL_BYTES;
        require(
            is_printed || !baseline.stdout.contains(MARK),
            expected,
            format!("given {given}, the result is missing from the client's output"),
        )
    }

    /// Requires a client that ends by itself, as a check of how it ends does.
    pub async fn require_ending(&self) -> Step<Rc<Trial>> {
        let baseline = self.baseline().await?;
        if !baseline.is_over() { undecided(format!("the client {}", baseline.ending())) } else { Ok(baseline) }
    }

    /// Judges a run that comes to a normal end. For a daemon that is whichever of SIGTERM and SIGINT it handles.
    pub async fn at_normal_end<T>(&self, scenario: Scenario, judge: impl Fn(&Trial) -> Step<T>) -> Step<T> {
        let baseline = self.require_ending().await?;
        let trial = self.trial(scenario.clone()).await?;
        let judged = judge(&trial);
        if judged.is_err() && baseline.front_work.as_ref().is_some_and(|front_work| front_work.needs_signal) {
            let interrupted =
                self.trial(Scenario { stops_otherwise: true, ..scenario }).await.and_then(|trial| judge(&trial));
            self.show_with(&trial);
            return interrupted.or(judged);
        }
        judged
    }

    /// A run in which a call is never answered.
    pub async fn stalled(&self) -> Step<Rc<Trial>> {
        if self.options().role != Role::Client && self.options().client_timeout.is_none() {
            return skip(
                "the client may leave timeouts to its caller; if it has its own, pass it as `--client-timeout`",
            );
        }
        self.with_action(Action::Stall).await
    }

    /// The verdict on a client that is still waiting for a server that will never answer.
    pub fn still_waiting<T>(&self, trial: &Trial, expected: &str) -> Step<T> {
        let observed = format!("the client {}", trial.ending());
        match self.options().client_timeout {
            Some(_) => fail(expected, observed),
            None => undecided(format!("{observed}; pass its own request timeout as `--client-timeout`")),
        }
    }

    /// Requires a client that speaks both eras.
    pub async fn require_both_eras(&self) -> Step<Rc<Trial>> {
        let older = self.trial(self.older_scenario(Behaviour::AnyOlderRevision)).await?;
        let initializes = older.record.requests("initialize").next().is_some();
        if initializes { Ok(older) } else { skip("the client does not speak an older revision") }
    }
}
