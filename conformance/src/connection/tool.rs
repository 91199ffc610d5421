//! The tools that may be called.

use std::rc::Rc;
use std::time::Duration;

use serde_json::{Value, json};

use super::client::{Client, Connector};
use super::exchange::{Answer, Call};
use super::http::Edits;
use super::list::TOOLS;
use super::session::Session;
use super::target::Target;
use crate::revision::Protocol;
use crate::verdict::{Step, Stop, skip, undecided};
use crate::wire::message::{METHOD_NOT_FOUND, Message};
use crate::wire::mirror;
use crate::wire::trace::{brief, clip};
use crate::{Error, Options, ToolCall};

/// A tool that may be called, in one session.
#[derive(Clone)]
pub(crate) struct Tool {
    pub session: Session,
    pub definition: Value,
    pub arguments: Value,
    pub(super) task_use: TaskUse,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TaskUse {
    /// Only if the tool cannot be called otherwise.
    IfRequired,
    Never,
    Always,
    /// As a task that is to be kept this long, which only 2025-11-25 can ask for.
    KeptFor(Duration),
}

impl Tool {
    pub fn new(session: &Session, definition: Value, arguments: Value) -> Self {
        Self { session: session.clone(), definition, arguments, task_use: TaskUse::IfRequired }
    }

    pub fn name(&self) -> &str {
        self.definition["name"].as_str().unwrap_or_default()
    }

    /// Each tool of `--tool`, or why it cannot be called, in a session that hears the server's requests.
    pub async fn all(client: &Client) -> Step<Vec<Step<Self>>> {
        if client.connector.target.tools.borrow().is_empty() {
            return skip("no tool is called unless `--tool` names one");
        }
        Self::all_in(&client.session().await?).await
    }

    pub async fn all_in(session: &Session) -> Step<Vec<Step<Self>>> {
        if !session.connection.target.tools.borrow().is_empty() {
            session.get_stream().await;
        }
        let is_callable = |tool: Self| match tool.objection(&session.connection.target.options) {
            Some(objection) => undecided(objection),
            None => tool.unless_it_lacks_tasks(),
        };
        Ok(Self::listed(session).await?.into_iter().map(|tool| tool.and_then(is_callable)).collect())
    }

    /// Refuses a run whose tools may not be called, or are in no revision's list, before any check has begun.
    pub async fn require_callable(target: &Rc<Target>, protocols: &[Protocol]) -> Result<(), Error> {
        let mut missing: Vec<Option<String>> = vec![Some(String::new()); target.tools.borrow().len()];
        for protocol in protocols {
            if missing.iter().all(Option::is_none) {
                break;
            }
            let client = Client::new(&Connector::new(target.clone(), *protocol, []), None);
            let listed = async {
                let session = client.session().await?;
                match Self::listed(&session).await {
                    Err(Stop::Skip(why)) if session.read_list(TOOLS).await.is_ok() => undecided(why),
                    listed => listed,
                }
            };
            let listed = listed.await;
            client.close().await;
            let listed = match listed {
                Ok(listed) => listed,
                Err(Stop::Skip(why)) => {
                    missing.iter().map(|_| undecided(format!("no tool can be called: {why}"))).collect()
                }
                // The checks report a list that is broken, or served and not announced.
                Err(_) => return Ok(()),
            };
            for (tool, missing) in listed.into_iter().zip(&mut missing) {
                match tool {
                    Err(Stop::Undecided(why)) => *missing = missing.take().map(|_| why),
                    Ok(tool) if let Some(objection) = tool.objection(&target.options) => {
                        return Err(Error::new(objection));
                    }
                    _ => *missing = None,
                }
            }
        }
        missing.into_iter().flatten().next().map_or(Ok(()), |why| Err(Error::new(why)))
    }

    fn objection(&self, options: &Options) -> Option<String> {
        let hints = &self.definition["annotations"];
        // The specification gives the first hint no meaning for a tool that only reads.
        let is_destructive = hints["destructiveHint"] == true && hints["readOnlyHint"] != true;
        (is_destructive && !options.allow_destructive).then(|| {
            format!(
                "the server marks `{}` as destructive (`destructiveHint`), and it would be called many times; \
                 name another tool, or confirm with `--allow-destructive`",
                self.name()
            )
        })
    }

    async fn listed(session: &Session) -> Step<Vec<Step<Self>>> {
        let wanted = session.connection.target.tools.borrow().clone();
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        let mut listing = session.listing(TOOLS).await?;
        let lacks = |items: &[Value], name: &str| items.iter().all(|tool| tool["name"] != name);
        // A server may add the tools that need a client feature just after the handshake.
        if wanted.iter().any(|tool| lacks(&listing.items, &tool.name)) && session.round_trip().await.is_ok() {
            listing = session.read_list(TOOLS).await.unwrap_or(listing);
        }
        let find = |ToolCall { name, arguments }| match listing.items.iter().find(|tool| tool["name"] == name) {
            Some(definition) => Ok(Self::new(session, definition.clone(), Value::Object(arguments))),
            None => undecided(format!(
                "the server lists no tool `{name}`, only {}",
                clip(&TOOLS.keys(&listing.items).join(", "))
            )),
        };
        Ok(wanted.into_iter().map(find).collect())
    }

    pub fn call(&self) -> Call {
        self.call_with(&self.arguments, &[])
    }

    pub fn call_with(&self, arguments: &Value, edits: &Edits) -> Call {
        self.send(json!({}), arguments, edits)
    }

    pub(super) fn send(&self, mut params: Value, arguments: &Value, edits: &Edits) -> Call {
        (params["name"], params["arguments"]) = (self.definition["name"].clone(), arguments.clone());
        let mut request = self.session.message("tools/call", params);
        request["params"]["_meta"]["progressToken"] = format!("upheld-{}", request["id"]).into();
        self.ask_for_task(&mut request);
        let mirrored = if self.session.revision().is_modern() { self.mirrored(arguments) } else { Vec::new() };
        let mirrored = mirrored.iter().map(|(name, value)| (name.as_str(), Some(value.as_str())));
        self.session.send_with(request, &mirrored.chain(edits.iter().copied()).collect::<Vec<_>>())
    }

    pub fn mirrored(&self, arguments: &Value) -> Vec<(String, String)> {
        let parameters = mirror::parameters(&self.definition["inputSchema"], arguments);
        parameters.into_iter().map(|(name, value)| (name, mirror::encode(&value))).collect()
    }

    /// Waits for as long as an earlier call may still be running, by making another.
    pub async fn outlast(&self) {
        self.call().reaches(self.session.timeout(), |answer| answer.response.is_some()).await;
    }

    /// The last answer to a call that is given all the input that it asks for. The connection then has in `asked`
    /// what this call asked for.
    pub async fn complete(&self, arguments: &Value) -> Step<Answer> {
        self.session.connection.asked.take();
        self.outcome(self.begin(arguments).await?.0).await
    }

    /// The result of a call that did its work.
    pub async fn succeed(&self) -> Step<Value> {
        let answer = self.complete(&self.arguments).await?;
        match answer.result() {
            Some(result) if result["isError"] == true => undecided(format!(
                "the tool reports an error: {}",
                brief(result["content"].items().first().map_or(result, |block| block.get("text").unwrap_or(block)))
            )),
            Some(result) => Ok(result.clone()),
            None if answer.code() == Some(METHOD_NOT_FOUND) => answer.into_result("tools/call"),
            None => undecided(format!("the call got {answer}; are `--arguments` right?")),
        }
    }
}
