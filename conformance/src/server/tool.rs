//! A tool that may be called.

use std::rc::Rc;

use serde_json::{Value, json};

use super::exchange::Call;
use super::http::Edits;
use super::listing::TOOLS;
use super::probe::{Pass, Probe};
use super::session::Session;
use super::target::Target;
use crate::outcome::Dialect;
use crate::verdict::{Preparation, Step, skip, undecided};
use crate::wire::mirror;
use crate::wire::trace::{brief, clip};
use crate::{Error, Options};

/// The tool that may be called, in a session of its own.
pub(crate) struct Tool {
    pub session: Session,
    pub definition: Value,
    pub arguments: Value,
}

impl Tool {
    pub fn new(session: &Session, definition: Value, arguments: Value) -> Self {
        Self { session: session.clone(), definition, arguments }
    }

    pub fn name(&self) -> &str {
        self.definition["name"].as_str().unwrap_or_default()
    }

    pub async fn named(probe: &Probe) -> Step<Self> {
        let tool = Self::listed(probe).await?;
        tool.objection(probe.options()).map_or(Ok(tool), undecided)
    }

    /// Refuses a run whose tool may not be called, before any check has begun.
    pub async fn require_consent(target: &Rc<Target>, dialect: Dialect) -> Result<(), Error> {
        let probe = Probe::new(&Pass::new(target.clone(), dialect), None);
        let objection = Self::listed(&probe).await.ok().and_then(|tool| tool.objection(&target.options));
        probe.close().await;
        objection.map_or(Ok(()), |objection| Err(Error::new(objection)))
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

    async fn listed(probe: &Probe) -> Step<Self> {
        let Some(name) = probe.pass.target.tool.borrow().clone() else {
            return skip("no tool is called unless `--tool` names one");
        };
        let session = probe.session().await?;
        let listing = session.listing(TOOLS).await?;
        let Some(definition) = listing.items.iter().find(|tool| tool["name"] == *name).cloned() else {
            return undecided(format!(
                "the server lists no tool `{name}`, only {}",
                clip(&TOOLS.keys(&listing.items).join(", "))
            ));
        };
        Ok(Self { session, definition, arguments: probe.options().arguments.clone().into() })
    }

    pub fn call(&self) -> Call {
        self.call_with(&self.arguments, &[])
    }

    pub fn call_with(&self, arguments: &Value, edits: &Edits) -> Call {
        let mut request =
            self.session.message("tools/call", json!({ "name": self.definition["name"], "arguments": arguments }));
        request["params"]["_meta"]["progressToken"] = format!("upheld-{}", request["id"]).into();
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

    /// The result of a call that did its work.
    pub async fn succeed(&self) -> Step<Value> {
        let call = self.call();
        let answer = call.answer().await;
        // A tool may simply be slow.
        let answer = if call.so_far().ended.is_some() {
            answer?
        } else {
            answer.or_undecided("the tool may need a longer `--timeout`")?
        };
        match answer.result() {
            Some(result) if result["resultType"] == "input_required" => undecided("the tool asks for more input"),
            Some(result) if result["isError"] == true => {
                undecided(format!("the tool reports an error: {}", brief(&result["content"])))
            }
            Some(result) => Ok(result.clone()),
            None if answer.code() == Some(crate::wire::message::METHOD_NOT_FOUND) => answer.into_result("tools/call"),
            None => undecided(format!("the call got {answer}; are `--arguments` right?")),
        }
    }
}
