//! Judges a coding agent that speaks the Agent Client Protocol: how it hosts each session's servers, and as a client.

mod back;
mod check;
pub(crate) mod checks;
mod context;
mod editor;
mod instance;
mod model;

use futures_util::future::join_all;
use serde_json::{Value, json};

use self::check::Check;
use self::context::Context;
use self::instance::Instance;
use crate::client::{self, Trials};
use crate::mock::Mock;
use crate::mock::scenario::Scenario;
use crate::observations::Observations;
use crate::result::Face;
use crate::revision::{Protocol, Transport};
use crate::run::Run;
use crate::scheduler::{Scheduler, Slot};
use crate::verdict::{Step, undecided};
use crate::wire::trace::Trace;
use crate::{Error, Options, Revision, Role};

pub(crate) const MODEL_URL: &str = "{model-url}";
/// The only tool that the mock model calls. No tool of an agent's own has such a name.
pub(crate) const TOOL: &str = "upheld_echo";

pub(crate) async fn judge(run: &Run<'_>) -> Result<(), Error> {
    let description = introduce(run.options).await?;
    run.introduce(&description["agentInfo"]);
    let announced = &description["agentCapabilities"]["mcpCapabilities"];
    let transports = [
        (Transport::Stdio, &json!(true)),
        (Transport::Streamable, &announced["http"]),
        (Transport::Sse, &announced["sse"]),
    ];
    let transports: Vec<Transport> = transports.into_iter().filter(|(_, it)| **it == true).map(|(it, _)| it).collect();

    let scheduler = Scheduler::new(run.options);
    tokio::join!(judge_hosting(run, &scheduler, &transports), judge_as_client(run, &scheduler, &transports));
    if run.results.borrow().iter().any(|result| result.detail.contains(MODEL_URL)) {
        run.note(format!(
            "no prompt was sent, since it would reach a real model; give the agent `{MODEL_URL}` to run the checks that need one"
        ));
    }
    Ok(())
}

/// What the agent says of itself, once it has shown that it opens a session and takes its prompts to the mock model.
async fn introduce(options: &Options) -> Result<Value, Error> {
    let unused = Mock::of(options, Scenario::new(protocol(Transport::Stdio)), Value::Null);
    let instance = Instance::start(options, &unused, Trace::default()).await?;
    let works: Step<()> = async {
        instance.initialize().await?;
        let session = instance.open("first", &[]).await?;
        if instance.has_model() && instance.prompt(&session, None).await?.offered.is_none() {
            return undecided(format!(
                "a prompt did not reach the mock model at `{MODEL_URL}`, so upheld sends no more prompts"
            ));
        }
        Ok(())
    }
    .await;
    instance.close().await;
    let problem = |cause: &str| {
        let error = Error::new(format!("the agent cannot be tested: {cause}"));
        error.with("exchange", &instance.editor.trace.lines()).with("stderr", &instance.process().stderr.last_lines())
    };
    works.map(|()| instance.description.take()).map_err(|stop| problem(stop.cause()))
}

/// The mocks of the agent's own checks agree to any revision up to this one.
fn protocol(transport: Transport) -> Protocol {
    Protocol { transport, revision: Revision::LAST_LEGACY }
}

async fn judge_hosting(run: &Run<'_>, scheduler: &Scheduler, transports: &[Transport]) {
    let protocols: Vec<Protocol> = transports.iter().copied().map(protocol).collect();
    let pairs = checks::all().flat_map(|check| protocols.iter().map(move |protocol| (check, *protocol)));
    let mut planned: Vec<(&Check, Protocol)> = pairs.filter(|(check, it)| run.wants(check.about, *it)).collect();
    planned.sort_by_key(|(check, _)| !check.waits);
    run.plan(Face::Through, checks::all().map(|check| check.about), &protocols, planned.len());
    join_all(planned.into_iter().map(async |(check, protocol)| {
        let attempt = async |slot: Slot| {
            let context = Context::new(run.options, protocol, slot);
            let observed = (check.run)(&context).await;
            context.finish(observed).await
        };
        // An agent that is short of CPU gives up on its servers, so a failure must also show when it runs alone.
        let is_doubtful = |(observed, came_up): &(Observations, bool)| {
            !came_up || (!check.waits && observed.violations().next().is_some())
        };
        let (observed, _) = scheduler.take(attempt, is_doubtful).await;
        run.record(Face::Through, check.about, protocol, observed);
    }))
    .await;
}

async fn judge_as_client(run: &Run<'_>, scheduler: &Scheduler, transports: &[Transport]) {
    if !run.selects_any(Role::Client.check_ids().into_iter()) {
        return;
    }
    let trials = Trials::new(run.options, scheduler, |options, scenario, arguments, slot| {
        Box::pin(back::run(options, scenario, arguments, slot))
    });
    let transports = [Transport::Streamable, Transport::Stdio].into_iter().filter(|it| transports.contains(it));
    match client::protocols_over(run, &trials, transports).await {
        Ok(protocols) => client::judge_protocols(run, &trials, &protocols).await,
        // Whether it must connect is for `agent-servers-started` to say.
        Err(error) => run.note(format!("the client checks were not run: {error}")),
    }
}
