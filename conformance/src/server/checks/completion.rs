//! Completion of arguments.

use serde_json::{Value, json};

use crate::connection::{Client, PROMPTS, Session, TEMPLATES};
use crate::observations::Observations;
use crate::revision::ANY;
use crate::server::script::{NO_SUCH, Script, script};
use crate::verdict::{Preparation, Step, fail, skip};
use crate::wire::message::{INVALID_PARAMS, METHOD_NOT_FOUND, Message};
use crate::wire::uri_template;

pub(super) const SCRIPTS: &[Script] = &[script!(
    "completion-valid",
    ANY,
    AnySession,
    completion_valid,
    "Requests completion for an argument of a prompt, of a resource template, and of a prompt that does not exist."
)];

pub(super) const COMPLETE: &str = "completion/complete";

/// The parameters that complete an argument of a listed prompt or template.
pub(super) fn params(item: &Value, argument: &str) -> Value {
    let reference = match item.get("uriTemplate") {
        Some(template) => json!({ "type": "ref/resource", "uri": template }),
        None => json!({ "type": "ref/prompt", "name": item["name"] }),
    };
    json!({ "ref": reference, "argument": { "name": argument, "value": "" } })
}

async fn first_arguments(session: &Session) -> Vec<Value> {
    let (prompts, templates) = tokio::join!(session.listing(PROMPTS), session.listing(TEMPLATES));
    let of_prompt = |prompt: &Value| Some(params(prompt, prompt["arguments"][0]["name"].as_str()?));
    let of_template =
        |template: &Value| Some(params(template, uri_template::variables(template["uriTemplate"].as_str()?)?.first()?));
    let prompt = prompts.ok().and_then(|listing| listing.items.iter().find_map(of_prompt));
    prompt.into_iter().chain(templates.ok().and_then(|listing| listing.items.iter().find_map(of_template))).collect()
}

async fn completion_valid(client: &Client) -> Step<Observations> {
    let (session, mut observed) = (client.session().await?, Observations::default());
    if session.require_capability("completions").is_ok() {
        observed.add("completions-announced", Ok(()));
        for params in first_arguments(&session).await {
            session.ask(COMPLETE, params).await.or_undecided(COMPLETE)?;
        }
        if session.require_capability("prompts").is_ok() {
            let answer = session.ask_in_vain(COMPLETE, params(&json!({ "name": NO_SUCH }), "upheld")).await;
            let step =
                answer.and_then(|answer| answer.require_code(INVALID_PARAMS, "completion for an unknown prompt"));
            observed.add("completion-of-unknown-prompt-refused", step);
        }
        return Ok(observed.summarized("announces completions, and provides them"));
    }
    for params in first_arguments(&session).await {
        let answer = session.ask_in_vain(COMPLETE, params).await.or_undecided(COMPLETE)?;
        match answer.result().map(|result| result["completion"]["values"].items()) {
            // Like an empty list, it offers nothing.
            Some([]) => {}
            Some(_) => observed.add(
                "completions-announced",
                fail("the capability `completions`", "the server returns completions, but does not announce them"),
            ),
            None => {
                observed.add("unsupported-completion-is-32601", answer.require_code(METHOD_NOT_FOUND, "a completion"))
            }
        }
    }
    if observed.by_requirement.is_empty() {
        return skip("the server does not announce completions");
    }
    Ok(observed.summarized("does not announce completions, and provides none"))
}
