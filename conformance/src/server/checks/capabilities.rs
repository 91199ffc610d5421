//! What is announced is served, and what is used was announced.

use serde_json::{Value, json};

use super::{Script, Watcher, script};
use crate::revision::ANY;
use crate::server::audit::Seen;
use crate::server::link::Link;
use crate::server::listing::{LISTS, PROMPTS, RESOURCES, TEMPLATES, TOOLS};
use crate::server::probe::Probe;
use crate::server::session::Session;
use crate::verdict::{Step, Verdict, fail, require, skip};
use crate::wire::message::{CLIENT_FEATURES, METHOD_NOT_FOUND, Message};
use crate::wire::trace::clip;

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "capabilities-answer",
        ANY,
        AnySession,
        capabilities_answer,
        "Uses each announced capability once: lists, one read, one prompt, completion, a subscription and the log level."
    ),
    script!(
        "capabilities-declared",
        ANY,
        AnySession,
        capabilities_declared,
        "Asks for each list that is not announced. It must be refused or empty."
    ),
];

pub(super) const WATCHERS: &[Watcher] = &[Watcher::new(
    "only-offered-capabilities-used",
    ANY,
    "message",
    only_offered,
    "Announces no capability, and watches for sampling, roots and elicitation, and for logs that were not announced.",
)];

async fn capabilities_answer(probe: &Probe) -> Verdict {
    let session = probe.session().await?;
    let announced = |name: &str| !session.capability(name).is_null();
    let mut served = Vec::new();
    let mut first_items: Vec<(&str, Value)> = Vec::new();
    for list in LISTS.into_iter().filter(|list| announced(list.capability)) {
        let answer = session.ask(list.method, json!({})).await?;
        // Nothing says that a server with resources must have templates.
        if list != TEMPLATES || answer.code() != Some(METHOD_NOT_FOUND) {
            let page = answer.into_result(list.method)?;
            first_items.extend(page[list.field].items().first().map(|item| (list.method, item.clone())));
            served.push(list.method);
        }
    }
    let first = |method: &str| first_items.iter().find(|(listed, _)| *listed == method).map(|(_, item)| item);
    let mut uses: Vec<(&str, Value)> = Vec::new();
    if let Some(resource) = first(RESOURCES.method) {
        let target = json!({ "uri": resource["uri"] });
        uses.push(("resources/read", target.clone()));
        if session.capability("resources")["subscribe"] == true && !probe.is_modern() {
            uses.extend([("resources/subscribe", target.clone()), ("resources/unsubscribe", target)]);
        }
    }
    uses.extend(first(PROMPTS.method).map(|prompt| ("prompts/get", json!({ "name": prompt["name"] }))));
    if announced("completions") {
        let name = first(PROMPTS.method).map_or(json!(super::NO_SUCH), |prompt| prompt["name"].clone());
        let argument = json!({ "name": "upheld", "value": "" });
        uses.push((
            "completion/complete",
            json!({ "ref": { "type": "ref/prompt", "name": name }, "argument": argument }),
        ));
    }
    if announced("logging") && !probe.is_modern() {
        uses.push(("logging/setLevel", json!({ "level": "info" })));
    }
    for (method, params) in uses {
        is_served(&session, method, params).await?;
        served.push(method);
    }
    if served.is_empty() { skip("the server announces no capability") } else { Ok(served.join(", ")) }
}

/// Any other error may be about our arguments, and still shows that the method exists.
async fn is_served(session: &Session, method: &str, params: Value) -> Step<()> {
    let answer = session.ask(method, params).await?;
    let exists = answer.response.is_some() && answer.code() != Some(METHOD_NOT_FOUND);
    require(exists, format!("{method} is served, as announced"), format!("{method} got {answer}"))
}

async fn capabilities_declared(probe: &Probe) -> Verdict {
    let session = probe.session().await?;
    for list in [TOOLS, PROMPTS, RESOURCES].into_iter().filter(|list| session.capability(list.capability).is_null()) {
        let answer = crate::verdict::Preparation::or_undecided(session.ask(list.method, json!({})).await, list.method)?;
        if answer.result().is_some_and(|page| !page[list.field].items().is_empty()) {
            return fail(
                format!("the capability `{}`", list.capability),
                format!("it has {}, and does not announce them", list.field),
            );
        }
    }
    Ok("all that it lists is announced".into())
}

fn only_offered(link: &Link, seen: &Seen) -> Option<Step<()>> {
    let message = seen.arrival()?.message;
    let embedded = message["result"]["inputRequests"].as_object().into_iter().flat_map(|requests| requests.values());
    let mut methods = embedded.chain([message]).map(Message::method);
    let asked = methods.find(|method| CLIENT_FEATURES.iter().any(|(feature, _)| feature == method));
    let greeting = link.greeting.borrow();
    let logs_unannounced = message.method() == "notifications/message"
        && !greeting.is_null()
        && greeting["capabilities"]["logging"].is_null();
    Some(match asked.filter(|_| !link.announces_features.get()) {
        Some(method) => {
            fail("no request for what the client did not announce", format!("it asks for {}", clip(method)))
        }
        None => require(!logs_unannounced, "the capability `logging`", "it sends logs, and does not announce logging"),
    })
}
