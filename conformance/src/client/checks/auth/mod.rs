//! Logging in with OAuth. Each check first needs a client that logs in to a plain protected server.

pub(super) mod code_flow;
pub(super) mod discovery;
pub(super) mod registration;
pub(super) mod scopes;
pub(super) mod tokens;

use std::rc::Rc;

use crate::auth::{Protection, Route, Variation};
use crate::client::context::Context;
use crate::client::trial::Trial;
use crate::mock::login::Login;
use crate::mock::scenario::Scenario;
use crate::verdict::{Step, require, skip, undecided};
use crate::wire::trace::clip;

async fn protected(context: &Context<'_>, variations: Vec<Variation>) -> Step<Rc<Trial>> {
    // Only the plain run needs a GET stream, and it must not wait to learn what the client's work is.
    let (scenario, work) = match variations.is_empty() {
        true => (context.scenario(), ""),
        false => (Scenario::new(context.protocol), usual_work(context).await?.unwrap_or_default()),
    };
    context.trial(Scenario { protection: Some(Protection { variations, work }), ..scenario }).await
}

/// The most telling request that the client makes once it has logged in.
async fn usual_work(context: &Context<'_>) -> Step<Option<&'static str>> {
    let plain = context.trial(Scenario { protection: Some(Protection::default()), ..context.scenario() }).await?;
    let is_made = |method: &&str| plain.record.login.admitted().any(|logged| logged.name() == *method);
    Ok(crate::mock::WORK.into_iter().find(is_made))
}

/// The run against a plain protected server, of a client that has OAuth.
async fn attempt(context: &Context<'_>) -> Step<Rc<Trial>> {
    let trial = protected(context, Vec::new()).await?;
    if trial.record.login.has_begun() { Ok(trial) } else { skip("the client does not log in after a 401") }
}

/// The same, of one that got in.
async fn logged_in(context: &Context<'_>) -> Step<Rc<Trial>> {
    let trial = attempt(context).await?;
    if trial.record.login.is_complete() { Ok(trial) } else { stuck(&trial) }
}

fn stuck<T>(trial: &Trial) -> Step<T> {
    // A stack trace has its message first or last.
    let said = trial.stderr.lines().rev().find(|line| line.to_lowercase().contains("error:"));
    let said =
        said.or(trial.last_stderr.last().map(String::as_str)).filter(|_| trial.status.is_some_and(|it| !it.success()));
    let said = said.map(|line| format!("; its output: {}", clip(line.trim()))).unwrap_or_default();
    undecided(format!("the client did not log in: {}{said}", progress(trial)))
}

/// How far a login got.
fn progress(trial: &Trial) -> String {
    let login = &trial.record.login;
    let stages = [
        (Route::Token, "requested a token"),
        (Route::Authorization, "requested an authorization code"),
        (Route::Registration, "registered, but neither opened nor printed an authorization URL"),
        (Route::Metadata, "read the issuer's metadata, and went no further"),
    ];
    let reached = stages.into_iter().find(|(route, _)| login.on(*route).next().is_some());
    let stage = reached.map_or("did not find the issuer's metadata", |(_, stage)| stage);
    login.obstacle().unwrap_or_else(|| format!("it {stage}, and {}", trial.ending()))
}

/// A run with this variation. Legal ones share a run; where that fails, this one is tried by itself.
async fn varied(context: &Context<'_>, variation: Variation) -> Step<Rc<Trial>> {
    logged_in(context).await?;
    let shared = protected(context, variation.group()).await?;
    if shared.record.login.is_complete() { Ok(shared) } else { protected(context, vec![variation]).await }
}

/// The same, in which the client got in.
async fn varied_login(context: &Context<'_>, variation: Variation) -> Step<Rc<Trial>> {
    let trial = varied(context, variation).await?;
    if trial.record.login.is_complete() { Ok(trial) } else { stuck(&trial) }
}

/// The same, in which it then got to its work. Also gives the method of that request.
async fn at_work(context: &Context<'_>, variation: Variation) -> Step<(Rc<Trial>, &'static str)> {
    let trial = varied_login(context, variation).await?;
    let work = usual_work(context).await?;
    context.show_with(&trial);
    match work.filter(|_| trial.record.triggered_at.is_some()) {
        Some(work) => Ok((trial, work)),
        None => undecided(format!("the client sent no request after its login, and {}", trial.ending())),
    }
}

/// Requires that the client logs in with this variation, which `given` describes.
async fn require_login(context: &Context<'_>, variation: Variation, given: &str) -> Step<Rc<Trial>> {
    let trial = varied(context, variation).await?;
    let observed = format!("given {given}, the client did not log in: {}", progress(&trial));
    shown(&trial, require(trial.record.login.is_complete(), format!("a login, given {given}"), observed))?;
    Ok(trial)
}

/// Gives a failure the evidence of its own run, where a check has several.
fn shown<T>(trial: &Trial, step: Step<T>) -> Step<T> {
    step.map_err(|stop| stop.with_evidence(|| trial.exchange.clone(), || trial.last_stderr.clone()))
}

fn require_code_flow(login: &Login) -> Step<()> {
    match login.on(Route::Authorization).next() {
        None if login.first_grant().is_some() => skip("the client gets its token without a browser"),
        _ => Ok(()),
    }
}
