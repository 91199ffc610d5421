//! A server that follows a plan, and records what the client does.

pub(crate) mod catalog;
pub(crate) mod cue;
pub(crate) mod http;
mod listen;
mod outlet;
pub(crate) mod plan;
mod record;
pub(crate) mod relay;
mod stdio;
mod strict;
pub(crate) mod twist;

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use hyper::{HeaderMap, Method};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::Instant;

pub(crate) use self::listen::Listening;
use self::outlet::Outlet;
use self::plan::{Offer, Opening, Plan, Twist};
pub(crate) use self::record::{Arrival, Connection, Record, WORK};
use crate::wire::message::{
    self, CAPABILITIES_KEY, Frame, METHOD_NOT_FOUND, Message, SERVER_KEY, UNSUPPORTED_VERSION, VERSION_KEY,
};
use crate::wire::trace::Trace;
use crate::{Options, Revision};

const KEPT_ARRIVALS: usize = 2_000;
const KEPT_BYTES: usize = 4 << 20;
pub(crate) const FUTURE_REVISION: &str = "2099-01-01";

pub(crate) struct Mock {
    pub plan: Plan,
    /// The name of the tool that the client calls, and the arguments that it is known to send.
    pub tool: String,
    pub arguments: Value,
    pub timeout: Duration,
    pub record: watch::Sender<Record>,
    pub trace: Trace,
    /// `http://127.0.0.1:PORT`
    pub origin: OnceLock<String>,
    /// Open GET streams, the newest last.
    streams: Mutex<Vec<Outlet>>,
    /// The response that an interrupted stream still owes.
    owed: Mutex<Option<Value>>,
}

/// What is due for a message.
enum Due {
    Nothing,
    Response(Value),
    /// An error that HTTP sends with this status.
    Refusal(u16, Value),
    /// The response, with the plan's twist before it.
    Twisted(Value),
    /// The response, with what the call's cue asks for before it.
    Cued(Value),
    /// A subscription, which stays open after this acknowledgment.
    Subscription(Value),
}

/// The revision that an agreeable server takes from an `initialize` request.
pub(crate) fn agreed_revision(request: &Value) -> Revision {
    Revision::legacy(&request["params"]["protocolVersion"]).unwrap_or(Revision::LAST_LEGACY)
}

fn unsupported_version(request: &Value, supported: &str) -> Due {
    let mut error = message::error(&request["id"], UNSUPPORTED_VERSION, "Unsupported protocol version");
    let requested = request.meta(VERSION_KEY).as_str().or(request["params"]["protocolVersion"].as_str());
    error["error"]["data"] = json!({ "supported": [supported], "requested": requested.unwrap_or_default() });
    Due::Refusal(400, error)
}

impl Mock {
    pub fn new(plan: Plan, tool: &str, arguments: Value, timeout: Duration) -> Arc<Self> {
        Self::traced(plan, tool, arguments, timeout, Trace::default())
    }

    pub fn traced(plan: Plan, tool: &str, arguments: Value, timeout: Duration, trace: Trace) -> Arc<Self> {
        let (record, origin, streams, owed) = Default::default();
        Arc::new(Self { plan, tool: tool.to_owned(), arguments, timeout, record, trace, origin, streams, owed })
    }

    pub fn of(options: &Options, plan: Plan) -> Arc<Self> {
        Self::new(plan, options.mock_tool(), options.arguments.clone().into(), options.timeout)
    }

    /// Another mock with the same tool.
    pub fn companion(&self, plan: Plan) -> Arc<Self> {
        Self::new(plan, &self.tool, self.arguments.clone(), self.timeout)
    }

    /// Lets the held responses go out.
    pub fn release(&self) {
        self.update(|record| record.released = true);
    }

    /// Returns when the client has been silent for `patience`, or has taken four times that since `started`.
    pub async fn runs_out(&self, started: Instant, patience: Duration) {
        let deadline = || {
            let record = self.record.borrow();
            // A client that keeps talking after a death or a stall has still not given the call up.
            let is_pinned =
                matches!(self.plan.twist, Twist::Die | Twist::Stall) || record.pages_served >= catalog::MANY_PAGES;
            let since = record.point.filter(|_| is_pinned).or(record.last_heard).unwrap_or(started);
            (since.max(started) + patience).min(started + patience * 4)
        };
        while Instant::now() < deadline() {
            tokio::time::sleep_until(deadline()).await;
        }
    }

    pub async fn until(&self, reached: impl Fn(&Record) -> bool) {
        let _ = self.record.subscribe().wait_for(reached).await;
    }

    pub async fn reaches(&self, deadline: Duration, reached: impl Fn(&Record) -> bool) -> bool {
        tokio::time::timeout(deadline, self.until(reached)).await.is_ok()
    }

    fn update<T>(&self, change: impl FnOnce(&mut Record) -> T) -> T {
        let mut changed = None;
        self.record.send_modify(|record| changed = Some(change(record)));
        changed.expect("`send_modify` calls its argument")
    }

    fn note_overrun(&self) {
        self.update(|record| record.is_overrun = true);
    }

    /// Marks the plan's special moment, and says whether this is the first time.
    fn reach_point(&self) -> bool {
        self.update(|record| {
            let is_first = record.point.is_none();
            record.point.get_or_insert_with(Instant::now);
            is_first
        })
    }

    /// Records a request or a line, and gives the messages in it.
    fn hear(&self, verb: Option<Method>, path: &str, headers: &HeaderMap, bytes: &[u8], child: usize) -> Vec<Arrival> {
        let has_body = verb.as_ref().is_none_or(|verb| verb == Method::POST);
        let frame = has_body.then(|| Frame::read(bytes));
        let Frame { mut messages, is_batch, flaw } =
            frame.unwrap_or(Frame { messages: vec![], is_batch: false, flaw: None });
        if messages.is_empty() {
            messages.push(Value::Null);
        }
        let at = Instant::now();
        let arrival = |message| {
            let (verb, path, headers, flaw) = (verb.clone(), path.to_owned(), headers.clone(), flaw.clone());
            Arrival { at, verb, path, headers, message, in_batch: is_batch, flaw, child }
        };
        let arrivals: Vec<Arrival> = messages.into_iter().take(KEPT_ARRIVALS).map(arrival).collect();
        arrivals.iter().flat_map(Arrival::lines).for_each(|line| self.trace.received(&line));
        self.update(|record| {
            record.last_heard = Some(at);
            let call = arrivals.iter().rfind(|arrival| arrival.message.method() == "tools/call");
            record.last_call = call.map(Arrival::connection).or(record.last_call.take());
            if record.arrivals.len() < KEPT_ARRIVALS && record.kept_bytes < KEPT_BYTES {
                record.kept_bytes += bytes.len();
                record.arrivals.extend_from_slice(&arrivals);
            }
        });
        arrivals
    }

    fn due(&self, arrival: &Arrival) -> Due {
        let request = &arrival.message;
        if !request.is_request() || self.plan.opening == Opening::StillStarting {
            return Due::Nothing;
        }
        let strict_refusal = || self.plan.is_strict().then(|| self.strict_refusal(arrival)).flatten();
        if let Some(refusal) = self.era_refusal(arrival).or_else(strict_refusal) {
            return refusal;
        }
        let (id, method) = (&request["id"], request.method());
        let announced = [&request["params"]["capabilities"], request.meta(CAPABILITIES_KEY)];
        if let Some(announced) = announced.into_iter().find(|capabilities| capabilities.is_object()) {
            self.update(|record| record.announced = announced.clone());
        }
        if method == "subscriptions/listen" && arrival.is_modern() {
            let params = json!({ "_meta": { message::SUBSCRIPTION_KEY: id }, "notifications": {} });
            return Due::Subscription(message::notification("notifications/subscriptions/acknowledged", params));
        }
        let mut result = match self.result(request) {
            Ok(result) => result,
            Err(METHOD_NOT_FOUND) if self.is_modern() => {
                return Due::Refusal(404, message::error(id, METHOD_NOT_FOUND, "No such method"));
            }
            Err(code) => return Due::Response(message::error(id, code, "The mock has nothing of that name")),
        };
        let is_twisted = self.plan.twist != Twist::None && method == self.plan.at && self.reach_point();
        let is_incomplete = is_twisted && matches!(self.plan.twist, Twist::NeedInput | Twist::NeedRetry);
        if is_incomplete {
            let asks = self.plan.twist == Twist::NeedInput;
            result = twist::input_required(if asks { request.meta(CAPABILITIES_KEY) } else { &Value::Null });
        } else if self.is_modern() {
            result["resultType"] = "complete".into();
            if !matches!(method, "tools/call" | "prompts/get") {
                (result["ttlMs"], result["cacheScope"]) = (60_000.into(), "private".into());
            }
        }
        if self.is_modern() {
            result["_meta"][SERVER_KEY] = message::implementation();
        }
        let response = message::result(id, result);
        match is_twisted && !is_incomplete {
            true => Due::Twisted(response),
            false if self.plan.offer == Offer::Cued && cue::of(arrival).is_some() => Due::Cued(response),
            false => Due::Response(response),
        }
    }

    fn is_modern(&self) -> bool {
        self.plan.dialect.revision.is_modern() && !matches!(self.plan.opening, Opening::Refuses(_) | Opening::TooNew)
    }

    /// What a request of the other era gets.
    fn era_refusal(&self, arrival: &Arrival) -> Option<Due> {
        let (request, is_fallback) = (&arrival.message, arrival.path == http::MESSAGES);
        let unsupported = |supported| unsupported_version(request, supported);
        let rejected = |code| Due::Refusal(400, message::error(&request["id"], code, "The server is not initialized"));
        Some(match self.plan.opening {
            Opening::TooNew if !is_fallback => {
                self.reach_point();
                unsupported(FUTURE_REVISION)
            }
            _ if self.is_modern() => {
                (request.method() == "initialize").then(|| unsupported(Revision::MODERN.date()))?
            }
            _ if !arrival.is_modern() => return None,
            Opening::RejectsProbe(code) => {
                self.reach_point();
                code.map_or(Due::Nothing, rejected)
            }
            _ if arrival.verb.is_some() && !is_fallback => rejected(-32000),
            _ => rejected(METHOD_NOT_FOUND),
        })
    }

    fn result(&self, request: &Value) -> Result<Value, i64> {
        let capabilities = match self.plan.offer {
            Offer::ToolsOnly => json!({ "tools": {} }),
            Offer::Cued => json!({ "tools": { "listChanged": true }, "prompts": {}, "resources": {} }),
            _ => json!({ "tools": {}, "prompts": {}, "resources": {}, "logging": {} }),
        };
        Ok(match request.method() {
            "initialize" => {
                let version = match self.plan.opening {
                    Opening::Insists(version) => version,
                    Opening::Normal => self.plan.dialect.revision.date(),
                    _ => agreed_revision(request).date(),
                };
                json!({ "protocolVersion": version, "capabilities": capabilities, "serverInfo": message::implementation() })
            }
            "server/discover" => {
                json!({ "supportedVersions": [Revision::MODERN.date()], "capabilities": capabilities })
            }
            "ping" | "logging/setLevel" => json!({}),
            _ => return self.serve(request),
        })
    }
}
