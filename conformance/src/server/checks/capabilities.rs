//! What is announced is served, and what is used was announced.

use serde_json::{Value, json};

use crate::connection::{Client, LISTS, PROMPTS, RESOURCES, Session, TEMPLATES, TOOLS};
use crate::observations::Observations;
use crate::revision::ANY;
use crate::server::script::{NO_SUCH, Script, script};
use crate::verdict::{Preparation, Step, Verdict, fail, require, skip};
use crate::wire::message::{METHOD_NOT_FOUND, Message};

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
        "Requests each list whose capability is not announced. The server must refuse, or return an empty list."
    ),
];

async fn capabilities_answer(client: &Client) -> Verdict {
    let session = client.session().await?;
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
        if session.capability("resources")["subscribe"] == true && !client.is_modern() {
            uses.extend([("resources/subscribe", target.clone()), ("resources/unsubscribe", target)]);
        }
    }
    uses.extend(first(PROMPTS.method).map(|prompt| ("prompts/get", json!({ "name": prompt["name"] }))));
    if announced("completions") {
        let name = first(PROMPTS.method).map_or(json!(NO_SUCH), |prompt| prompt["name"].clone());
        let argument = json!({ "name": "upheld", "value": "" });
        uses.push((
            "completion/complete",
            json!({ "ref": { "type": "ref/prompt", "name": name }, "argument": argument }),
        ));
    }
    if announced("logging") && !client.is_modern() {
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
    require(
        exists,
        format!("the server handles {method}, since it announces that capability"),
        format!("{method} got {answer}"),
    )
}

async fn capabilities_declared(client: &Client) -> Step<Observations> {
    let (session, mut observed) = (client.session().await?, Observations::default());
    for (list, requirement) in
        [(TOOLS, "tools-announced"), (PROMPTS, "prompts-announced"), (RESOURCES, "resources-announced")]
    {
        if !session.capability(list.capability).is_null() {
            observed.add(requirement, Ok(()));
            continue;
        }
        let answer = session.ask_in_vain(list.method, json!({})).await.or_undecided(list.method)?;
        if answer.result().is_some_and(|page| !page[list.field].items().is_empty()) {
            let has = format!("the server has {}, but does not announce them", list.field);
            observed.add(requirement, fail(format!("the capability `{}`", list.capability), has));
        }
    }
    let is_empty = observed.by_requirement.is_empty();
    Ok(observed.summarized(if is_empty {
        "the server has no tools, prompts or resources"
    } else {
        "announces a capability for everything that it lists"
    }))
}
