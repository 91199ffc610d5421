//! One start of a gateway, with mocks behind it and upheld as its client.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::connection::{Client, Connector, List, Session, TOOLS, Target, Tool};
use crate::harness::Harness;
use crate::mock::Mock;
use crate::revision::Protocol;
use crate::verdict::{Step, Stop, fail, undecided};
use crate::wire::message::Message;
use crate::wire::trace::clip;
use crate::{Error, Options};

/// As many pages as a sensible client reads.
const MOST_PAGES: usize = 50;
const FIRST_PAUSE: Duration = Duration::from_millis(50);

pub(crate) struct Instance {
    pub client: Client,
}

impl Instance {
    pub async fn target_around(options: &Options, mock: &Arc<Mock>) -> Result<Rc<Target>, Error> {
        Target::new(options, Some(Harness::around(options, mock).await.map_err(Error::setup)?)).await
    }

    pub fn new(target: Rc<Target>, front: Protocol) -> Self {
        Self { client: Client::new(&Connector::new(target, front, []), None) }
    }

    pub fn target(&self) -> &Rc<Target> {
        &self.client.connector.target
    }

    /// Starts a gateway that listens. One that speaks stdio starts with each session.
    pub async fn start(&self) -> Step<()> {
        self.target().ensure_listening().await.map_err(|error| Stop::Undecided(error.headline()))
    }

    /// The mock's tool, under the name that the gateway gives it. The gateway may still be connecting.
    pub async fn tool(&self, session: &Session, mock: &Mock) -> Step<Tool> {
        let (deadline, mut pause) = (Instant::now() + mock.timeout / 2, FIRST_PAUSE);
        loop {
            let listed = offered(session, TOOLS).await;
            if let Some(definition) = listed.as_deref().ok().and_then(|tools| find(tools, mock)) {
                return Ok(Tool::new(session, definition.clone(), json!({ "message": "héllo" })));
            }
            let has_ended = self.client.process().is_some_and(|process| process.status().is_some());
            if has_ended || Instant::now() + pause > deadline || mock.record.borrow().pages_served > 0 {
                let names = clip(&TOOLS.keys(&listed?).join(", "));
                return fail(
                    "the gateway lists the upstream server's tool",
                    format!("no `{}` among the tools [{names}]", mock.tool),
                );
            }
            sleep(pause).await;
            pause = (pause * 2).min(Duration::from_secs(1));
        }
    }

    /// Plays the browser for a gateway that logs in to its upstream, and never returns.
    pub async fn browse(&self) {
        let printed = || self.client.process().map(|process| process.stderr.text()).unwrap_or_default();
        match &self.target().harness {
            Some(harness) => harness.browse(printed).await,
            None => std::future::pending().await,
        }
    }

    /// Ends the gateway at once, without a word to it.
    pub async fn close(&self) {
        self.target().stop().await;
        self.client.abandon().await;
    }
}

/// A whole list, as a correct client reads it.
pub(crate) async fn offered(session: &Session, list: List) -> Step<Vec<Value>> {
    let (mut items, mut params) = (Vec::new(), json!({}));
    for _ in 0..MOST_PAGES {
        let page = session.ask(list.method, params).await?.into_result(list.method)?;
        items.extend_from_slice(page[list.field].items());
        if page["nextCursor"].is_null() {
            return Ok(items);
        }
        params = json!({ "cursor": page["nextCursor"] });
    }
    undecided(format!("{} has more pages than upheld's limit of {MOST_PAGES}", list.method))
}

/// A gateway may give a tool any name, but has no reason to drop its description. If it does, the name must tell.
pub(crate) fn find<'a>(tools: &'a [Value], mock: &Mock) -> Option<&'a Value> {
    let holding = |field: &str, text: &str| {
        tools.iter().find(|tool| tool[field].as_str().is_some_and(|value| value.to_lowercase().contains(text)))
    };
    holding("description", &mock.description().to_lowercase()).or_else(|| holding("name", &mock.tool.to_lowercase()))
}
