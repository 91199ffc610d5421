//! Prompts.

use serde_json::json;

use crate::connection::Client;
use crate::connection::PROMPTS;
use crate::revision::ANY;
use crate::server::script::{NO_SUCH, Script, script};
use crate::verdict::{Verdict, skip};
use crate::wire::message::{INVALID_PARAMS, Message};

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "unknown-prompt-refused",
        ANY,
        AnySession,
        unknown_prompt_refused,
        "Gets a prompt that is not in the list. Expects error -32602."
    ),
    script!(
        "prompt-arguments-required",
        ANY,
        AnySession,
        prompt_arguments_required,
        "Gets a prompt without its required arguments. Expects error -32602."
    ),
];

async fn unknown_prompt_refused(client: &Client) -> Verdict {
    let session = client.session().await?;
    session.require_capability("prompts")?;
    let answer = session.ask_in_vain("prompts/get", json!({ "name": NO_SUCH })).await?;
    answer.require_code(INVALID_PARAMS, "an unknown prompt")?;
    Ok(answer.to_string())
}

async fn prompt_arguments_required(client: &Client) -> Verdict {
    let session = client.session().await?;
    let listing = session.listing(PROMPTS).await?;
    let demanding =
        listing.items.iter().find(|prompt| prompt["arguments"].items().iter().any(|one| one["required"] == true));
    let Some(prompt) = demanding else { return skip("no prompt has a required argument") };
    let answer = session.ask_in_vain("prompts/get", json!({ "name": prompt["name"], "arguments": {} })).await?;
    answer.require_code(INVALID_PARAMS, "a prompt without its required arguments")?;
    Ok(format!("error {INVALID_PARAMS}"))
}
