//! How a client gives a task the input that it needs.

use serde_json::Value;

use super::trials::{has_cancelled, polls, requests, with_task};
use crate::client::context::Context;
use crate::client::trial::Trial;
use crate::mock::behaviour::questions::{self, Question};
use crate::mock::scenario::TaskPlan;
use crate::observations::Observations;
use crate::verdict::{Step, Stop, fail, require, skip};
use crate::wire::message::Message;
use crate::wire::schema::Sender;
use crate::wire::tasks::{self, RELATED_KEY, RESULT, UPDATE};
use crate::wire::trace::clip;

pub(super) async fn input(context: &Context<'_>) -> Step<Observations> {
    let asked = questions::announced(&with_task(context, TaskPlan::Completes).await?.record.announced);
    if asked.is_empty() {
        return skip("the client announces none of roots, sampling and elicitation");
    }
    let trial = with_task(context, TaskPlan::NeedsInput).await?;
    let answering = if context.protocol.revision.is_modern() { UPDATE } else { RESULT };
    match (requests(&trial, answering).is_empty(), polls(&trial).is_empty()) {
        (true, true) => skip("the client does not poll the task"),
        (true, false) if has_cancelled(&trial) => skip("the client cancels a task that needs input"),
        _ if answering == UPDATE => Ok(by_update(Sender::client(context.protocol.revision), &trial, &asked)),
        _ => Ok(by_request(&trial, &asked)),
    }
}

fn by_request(trial: &Trial, asked: &[Question]) -> Observations {
    let Some(result) = requests(trial, RESULT).first().copied() else {
        let step = fail(format!("{RESULT} for a task that needs input"), "the client only polls");
        return Observations::of("result-asked-for-on-input-required", step);
    };
    // The mock's task fails when it has waited long enough, and a client may then ask for that outcome.
    let was_asked = !trial.record.asked.is_empty();
    let in_time = require(
        was_asked,
        format!("{RESULT} for a task that needs input"),
        "the client only polls until the task fails",
    );
    let mut observed = Observations::of("result-asked-for-on-input-required", in_time);
    let answers = asked.iter().filter_map(|question| Some((question.method, trial.record.response_to(question.name)?)));
    // An error has no place for `_meta`.
    for (method, answer) in answers.filter(|(_, answer)| answer.message.get("result").is_some()) {
        let is_named = *tasks::related(&answer.message) == result.message["params"]["taskId"];
        let step = require(
            is_named,
            format!("the task's id under `{RELATED_KEY}`"),
            format!("the answer to {method} does not name its task"),
        );
        observed
            .add("answer-for-task-names-it", step.map_err(|stop| stop.with_evidence(|| answer.evidence(), Vec::new)));
    }
    observed.summarized("gets the task's requests, and answers them")
}

fn by_update(sender: Sender, trial: &Trial, asked: &[Question]) -> Observations {
    let (updates, mut observed) = (requests(trial, UPDATE), Observations::default());
    let given: Vec<(&String, &Value)> =
        updates.iter().flat_map(|it| it.message["params"]["inputResponses"].members()).collect();
    for update in &updates {
        observed.add("task-input-well-formed", sender.require("TaskUpdate", &update.message["params"], "params"));
    }
    for (key, input) in &given {
        let step = match asked.iter().find(|question| question.name == *key) {
            Some(question) => match sender.judge_input(input, question.method).violations().next() {
                Some(flaw) => Err(Stop::Fail(Box::new(flaw.clone()))),
                None => Ok(()),
            },
            None => {
                fail("only the keys of `inputRequests`", format!("the client answers under the key `{}`", clip(key)))
            }
        };
        observed.add("task-input-well-formed", step);
    }
    for Question { name, method, .. } in asked {
        let times = given.iter().filter(|(key, _)| key == name).count();
        // A client that cannot serve one of the requests has no other way to say so.
        let step = require(
            times > 0 || has_cancelled(trial),
            format!("{UPDATE} with the input"),
            format!("{method} gets no answer"),
        );
        observed.add("task-input-given", step);
        if times > 0 {
            observed
                .add("task-input-given-once", require(times == 1, "one answer", format!("{method} is answered again")));
        }
    }
    if let Some(first) = updates.first().filter(|_| !has_cancelled(trial)) {
        let goes_on = polls(trial).iter().any(|poll| poll.at > first.at);
        observed.add("task-input-given", require(goes_on, "more polls after the input", "the client stops polling"));
    }
    observed.summarized("answers each request once")
}
