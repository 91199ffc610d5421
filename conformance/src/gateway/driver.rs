//! The work that upheld asks of a gateway in a trial. It does it as a correct client would, since a bridge may pass
//! all of it on.

use std::cell::{Cell, RefCell};

use tokio::time::Instant;

use super::instance::{Instance, offered};
use crate::connection::{PROMPTS, RESOURCES, Session, TOOLS, Tool};
use crate::mock::Mock;
use crate::mock::scenario::Behaviour;
use crate::verdict::{Step, fail};
use crate::wire::trace::brief;

pub(super) struct Driver<'a> {
    pub instance: &'a Instance,
    pub mock: &'a Mock,
    /// What a client would print.
    pub output: RefCell<String>,
    pub session: RefCell<Option<Session>>,
    pub repeated: Cell<Option<(Instant, Instant)>>,
}

impl<'a> Driver<'a> {
    pub fn new(instance: &'a Instance, mock: &'a Mock) -> Self {
        Self { instance, mock, output: RefCell::default(), session: RefCell::default(), repeated: Cell::default() }
    }

    pub async fn work(&self) -> Step<()> {
        self.instance.start().await?;
        let mut tool = self.connect().await?;
        for list in
            [PROMPTS, RESOURCES].into_iter().filter(|list| tool.session.require_capability(list.capability).is_ok())
        {
            let _ = offered(&tool.session, list).await;
        }
        let called = self.call(&tool).await;
        if self.mock.scenario.expires_a_session() && called.is_err() {
            // The gateway may recover with the next call, or end the session so that its client does.
            let again = tool.call().answer().await;
            if again.is_ok_and(|answer| answer.status == Some(404)) {
                tool = self.connect().await?;
            }
            return self.call(&tool).await;
        }
        called?;
        if self.mock.scenario.is_ordinary() {
            let started = Instant::now();
            self.print(TOOLS.keys(&offered(&tool.session, TOOLS).await?).join(" "));
            self.call(&tool).await?;
            self.repeated.set(Some((started, Instant::now())));
        }
        Ok(())
    }

    /// Opens a session, and finds the mock's tool in it.
    pub async fn connect(&self) -> Step<Tool> {
        let session = self.instance.client.session().await?;
        self.session.replace(Some(session.clone()));
        let version = session.connection.server_description.borrow()["protocolVersion"].clone();
        if version.as_str().is_some_and(|version| version.parse::<crate::Revision>().is_err()) {
            return fail("a known revision", format!("the gateway answers with the revision {}", brief(&version)));
        }
        let tool = self.instance.tool(&session, self.mock).await?;
        if self.mock.scenario.has(&Behaviour::HeaderAnnotations) {
            self.print(TOOLS.keys(&offered(&session, TOOLS).await?).join(" "));
        }
        Ok(tool)
    }

    pub async fn call(&self, tool: &Tool) -> Step<()> {
        let result = tool.call().answer().await?.into_result("tools/call")?;
        self.print(result["content"].to_string());
        match result["isError"] == true {
            true => fail("a result", format!("the tool reports {}", brief(&result["content"]))),
            false => Ok(()),
        }
    }

    fn print(&self, line: String) {
        *self.output.borrow_mut() += &(line + "\n");
    }
}
