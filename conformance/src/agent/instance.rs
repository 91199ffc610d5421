//! One start of an agent, with its mock model and servers, and the sessions that upheld opens in it.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::MODEL_URL;
use super::editor::{Editor, Pending};
use super::model::{Model, Turn, Wanted};
use crate::harness::Harness;
use crate::mock::Mock;
use crate::mock::scenario::Behaviour;
use crate::subject::Subject;
use crate::verdict::{Step, Stop, fail, require, skip};
use crate::wire::message::{CLIENT_NAME, Message, implementation};
use crate::wire::trace::{Trace, brief};
use crate::{Error, Options};

const VERSION: u8 = 1;
const FIRST_PAUSE: Duration = Duration::from_millis(250);

pub(super) struct Instance {
    pub editor: Rc<Editor>,
    pub harness: Harness,
    /// The result of `initialize`.
    pub description: RefCell<Value>,
    model: Option<Model>,
    /// An agent starts processes for a session, and for a prompt it may wait for them.
    pub patience: Duration,
}

/// A mock as `mcpServers` lists it.
#[derive(Clone)]
pub(super) struct Server {
    pub mock: Arc<Mock>,
    pub entry: Value,
}

pub(super) struct Session {
    pub id: Value,
    pub directory: PathBuf,
}

/// A prompt that has been sent.
pub(super) struct Prompt {
    pub pending: Pending,
    turn: usize,
}

impl Server {
    /// `common` is an entry in the form of configuration files.
    pub fn new(name: &str, mock: &Arc<Mock>, common: &Value) -> Self {
        let entry = match common.get("url") {
            None => json!({ "name": name, "command": common["command"], "args": [], "env": [] }),
            Some(url) => {
                let headers = common["headers"].members().map(|(name, value)| json!({ "name": name, "value": value }));
                let kind =
                    if mock.scenario.protocol.transport == crate::revision::Transport::Sse { "sse" } else { "http" };
                json!({ "type": kind, "name": name, "url": url, "headers": Value::from_iter(headers) })
            }
        };
        Self { mock: mock.clone(), entry }
    }

    /// A call of its tool.
    pub fn saying(&self, message: &str) -> Option<Wanted> {
        Some(Wanted { server: self.entry["name"].as_str().unwrap_or_default().to_owned(), message: message.to_owned() })
    }
}

impl Instance {
    /// `mock` is served at once, as the harness's first server.
    pub async fn start(options: &Options, mock: &Arc<Mock>, trace: Trace) -> Result<Self, Error> {
        let model = match options.mentions(MODEL_URL) {
            true => Some(Model::start(trace.clone()).await.map_err(Error::setup)?),
            false => None,
        };
        let values = model.iter().map(|model| (MODEL_URL, model.url())).collect();
        let harness = Harness::with_values(options, mock, values).await.map_err(Error::setup)?;
        let words: Vec<String> =
            options.command.iter().map(|word| anchored(word, options.directory.as_deref())).collect();
        let mut command = harness.command(&words);
        let directory = harness.directory("start").map_err(Error::setup)?;
        command.current_dir(&directory).env("PWD", &directory);
        let editor = Editor::spawn(command, trace).map_err(Error::new)?;
        Ok(Self { editor, harness, description: RefCell::default(), model, patience: options.start_deadline() })
    }

    pub fn process(&self) -> &Subject {
        &self.editor.pipes.subject
    }

    pub fn has_model(&self) -> bool {
        self.model.is_some()
    }

    pub async fn initialize(&self) -> Step<()> {
        let params =
            json!({ "protocolVersion": VERSION, "clientCapabilities": {}, "clientInfo": implementation(CLIENT_NAME) });
        let result = self.editor.request("initialize", params).result(self.patience).await?;
        let other = format!(
            "the agent speaks version {} of the Agent Client Protocol, and upheld supports only version {VERSION}",
            brief(&result["protocolVersion"])
        );
        require(result["protocolVersion"] == VERSION, "ACP", other)?;
        self.description.replace(result);
        Ok(())
    }

    /// Whether it announces `session/close`, `session/resume` or `session/load`.
    pub fn has(&self, method: &str) -> bool {
        let capabilities = &self.description.borrow()["agentCapabilities"];
        match method.trim_start_matches("session/") {
            "load" => capabilities["loadSession"] == true,
            other => capabilities["sessionCapabilities"][other].is_object(),
        }
    }

    pub async fn serve(&self, name: &str, mock: &Arc<Mock>) -> Step<Server> {
        Ok(Server::new(name, mock, &self.harness.serve(mock).await.map_err(unprepared)?))
    }

    /// Asks for a session in the scratch directory of this name.
    pub fn begin_session(&self, directory: &str, servers: &[&Server]) -> Step<(Pending, PathBuf)> {
        let directory = self.harness.directory(directory).map_err(unprepared)?;
        let params = json!({ "cwd": directory.to_string_lossy(), "mcpServers": entries(servers) });
        Ok((self.editor.request("session/new", params), directory))
    }

    pub async fn open(&self, directory: &str, servers: &[&Server]) -> Step<Session> {
        let (pending, directory) = self.begin_session(directory, servers)?;
        let id = pending.result(self.patience).await?["sessionId"].take();
        require(id.is_string(), "a session", "the result of session/new has no `sessionId`")?;
        Ok(Session { id, directory })
    }

    /// With `session/load` or `session/resume`.
    pub async fn reopen(&self, method: &'static str, session: &Session, servers: &[&Server]) -> Step<()> {
        let (id, directory) = (&session.id, session.directory.to_string_lossy());
        let params = json!({ "sessionId": id, "cwd": directory, "mcpServers": entries(servers) });
        self.editor.request(method, params).result(self.patience).await.map(drop)
    }

    pub fn begin_close(&self, session: &Session) -> Pending {
        self.editor.request("session/close", json!({ "sessionId": session.id }))
    }

    pub fn begin_prompt(&self, session: &Session, wanted: Option<Wanted>) -> Step<Prompt> {
        let Some(model) = &self.model else {
            return skip(format!("this check sends a prompt, so the agent must be given `{MODEL_URL}`"));
        };
        let (turn, text) = model.expect(wanted);
        let params = json!({ "sessionId": session.id, "prompt": [{ "type": "text", "text": text }] });
        Ok(Prompt { pending: self.editor.request("session/prompt", params), turn })
    }

    /// What the model saw of a prompt, once that has ended.
    pub async fn prompt(&self, session: &Session, wanted: Option<Wanted>) -> Step<Turn> {
        let Prompt { pending, turn } = self.begin_prompt(session, wanted)?;
        pending.result(self.patience).await?;
        Ok(self.model.as_ref().map(|model| model.turn(turn)).unwrap_or_default())
    }

    /// Prompts until a turn is as wished, and gives the last one. An agent may connect, or notice a change, meanwhile.
    pub async fn prompt_until(
        &self,
        session: &Session,
        wanted: Option<Wanted>,
        time: Duration,
        is_reached: impl Fn(&Turn) -> bool,
    ) -> Step<Turn> {
        let (mut turn, mut pause) = (self.prompt(session, wanted.clone()).await?, FIRST_PAUSE);
        let deadline = Instant::now() + time;
        while !is_reached(&turn) && Instant::now() < deadline {
            sleep(pause.min(deadline - Instant::now())).await;
            (turn, pause) = (self.prompt(session, wanted.clone()).await?, pause * 3);
        }
        Ok(turn)
    }

    /// Has the model call the server's tool, and requires that the answer comes back to it.
    pub async fn call(&self, session: &Session, server: &Server, message: &str) -> Step<Turn> {
        debug_assert!(server.mock.scenario.has(&Behaviour::Strict), "only such a mock repeats the message");
        let turn =
            self.prompt_until(session, server.saying(message), server.mock.timeout, |turn| turn.is_called).await?;
        let expected = "the model can call the server's tool";
        if !turn.is_called {
            return fail(expected, "the server's tool is not offered to the model");
        }
        let has_arrived = server.mock.record.borrow().call_saying(message).is_some();
        require(has_arrived, expected, "the model's call did not reach the session's server")?;
        require(turn.results.contains(message), expected, "the server's answer did not reach the model")?;
        Ok(turn)
    }

    /// Ends the agent at once, without a word to it.
    pub async fn close(&self) {
        self.process().end().await;
        self.process().stderr.drained().await;
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // The task that reads its output holds the editor until then.
        self.process().kill();
    }
}

fn entries(servers: &[&Server]) -> Value {
    servers.iter().map(|server| server.entry.clone()).collect()
}

/// The agent starts in a scratch directory, so a word such as `./agent` or `agent.py` must say where that file is.
fn anchored(word: &str, directory: Option<&Path>) -> String {
    let path = std::path::absolute(directory.unwrap_or(Path::new(".")).join(word)).ok();
    let path = path.filter(|path| word.contains(['/', '.']) && path.exists());
    path.map_or(word.to_owned(), |path| path.to_string_lossy().into_owned())
}

pub(super) fn unprepared(error: std::io::Error) -> Stop {
    Stop::Undecided(Error::setup(error).headline())
}
