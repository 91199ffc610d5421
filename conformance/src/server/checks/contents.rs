//! Reads what the server lists.

use std::collections::HashMap;

use futures_util::stream::{self, StreamExt};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::completion::{self, COMPLETE};
use crate::connection::{Answer, Client, List, PROMPTS, RESOURCES, Session, TEMPLATES};
use crate::observations::Observations;
use crate::revision::ANY;
use crate::server::script::{Script, script};
use crate::verdict::{Step, Stop, count, fail, require, skip};
use crate::wire::message::{METHOD_NOT_FOUND, Message};
use crate::wire::trace::{Trace, clip};
use crate::wire::uri_template;

pub(super) const SCRIPTS: &[Script] = &[script!(
    "resources-readable",
    ANY,
    AnySession,
    resources_readable,
    "Reads the first 200 resources, 200 templates and 200 prompts, for at most three times the timeout. For a template variable or required argument, upheld uses the first completion offered, or else `1`; the server may refuse that guess."
)];

const MOST_ITEMS: usize = 200;
const AT_ONCE: usize = 4;

const KINDS: [(List, &str, &str); 3] = [
    (RESOURCES, "resource", "listed-resources-read"),
    (TEMPLATES, "template", "listed-templates-read"),
    (PROMPTS, "prompt", "listed-prompts-served"),
];

async fn resources_readable(client: &Client) -> Step<Observations> {
    let session = client.session().await?;
    let deadline = Instant::now() + session.timeout() * 3;
    let (mut observed, mut summary) = (Observations::default(), Vec::new());
    for (list, noun, requirement) in KINDS {
        // A list that cannot be read is `capabilities-answer`'s to report.
        let Some(listing) = session.listing(list).await.ok().filter(|listing| !listing.items.is_empty()) else {
            continue;
        };
        session.get_stream().await;
        let items = listing.items.iter().filter(|item| item[list.key].is_string()).take(MOST_ITEMS);
        let reads =
            stream::iter(items.take_while(|_| Instant::now() < deadline)).map(|item| read(&session, list, item));
        let steps: Vec<Step<()>> = reads.buffered(AT_ONCE).collect().await;
        let done = steps.iter().filter(|step| step.is_ok()).count();
        let share = if done < listing.items.len() { format!("{done} of ") } else { String::new() };
        summary.push(format!("{share}{}", count(listing.items.len(), noun)));
        steps.into_iter().for_each(|step| observed.add(requirement, step));
    }
    if summary.is_empty() {
        return skip("the server lists no resource, template or prompt");
    }
    Ok(observed.summarized(format!("read {}", summary.join(", "))))
}

async fn read(session: &Session, list: List, item: &Value) -> Step<()> {
    let (session, key) =
        (Session { trace: Trace::default(), ..session.clone() }, item[list.key].as_str().unwrap_or_default());
    let judged = async {
        let (method, params, is_guessed) = request(&session, list, item).await?;
        let answer = send(&session, method, &params).await?;
        if answer.result().is_some() {
            return Ok(());
        }
        if is_guessed && answer.error().is_some() && answer.code() != Some(METHOD_NOT_FOUND) {
            return skip("the server refuses the values that upheld guessed");
        }
        // It may have left the list since that was read.
        let is_gone = session.read_list(list).await.is_ok_and(|now| !list.keys(&now.items).iter().any(|it| it == key));
        if is_gone {
            return skip("the listed item no longer exists");
        }
        fail(format!("a result for {method}, since the item is listed"), format!("{method} got {answer}"))
    };
    judged.await.map_err(|stop: Stop| stop.about(&clip(key)).with_evidence(|| session.trace.lines(), Vec::new))
}

async fn send(session: &Session, method: &str, params: &Value) -> Step<Answer> {
    let with = |mut inputs: Value| {
        params.members().for_each(|(name, value)| inputs[name] = value.clone());
        session.send(session.message(method, inputs))
    };
    session.with_inputs(with).await
}

/// The method and parameters that read an item, and whether they hold a guess.
async fn request(session: &Session, list: List, item: &Value) -> Step<(&'static str, Value, bool)> {
    if list == RESOURCES {
        return Ok(("resources/read", json!({ "uri": item["uri"] }), false));
    }
    let template = item["uriTemplate"].as_str().filter(|_| list == TEMPLATES);
    let required = item["arguments"].items().iter().filter(|argument| argument["required"] == true);
    let names =
        template.map_or_else(|| Some(required.filter_map(|it| it["name"].as_str()).collect()), uri_template::variables);
    require(names.is_some(), "a valid RFC 6570 URI template", "a brace of the template is not closed")?;
    let mut values = HashMap::new();
    for name in names.into_iter().flatten() {
        values.insert(name, first_completion(session, item, name).await.unwrap_or_else(|| "1".to_owned()));
    }
    let uri = template.and_then(|template| uri_template::expand(template, |name| values[name].clone()));
    Ok(match uri {
        Some(uri) => ("resources/read", json!({ "uri": uri }), !values.is_empty()),
        None => ("prompts/get", json!({ "name": item["name"], "arguments": values }), !values.is_empty()),
    })
}

async fn first_completion(session: &Session, item: &Value, name: &str) -> Option<String> {
    session.require_capability("completions").ok()?;
    let answer = session.ask(COMPLETE, completion::params(item, name)).await.ok()?;
    answer.result()?["completion"]["values"][0].as_str().map(str::to_owned)
}
