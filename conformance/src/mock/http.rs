//! A mock over Streamable HTTP and HTTP+SSE, as wiremock mocks.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;
use wiremock::matchers::any;
use wiremock::{Match, Request, ResponseTemplate};

use super::behaviour::{self, action::EVENT_ID};
use super::matchers::{ENDPOINT, MESSAGES, endpoint, path_of, rpc_method, sse_message};
use super::record::Arrival;
use super::rule::{Call, Reply, Rule};
use super::scenario::{Action, Behaviour, Framing};
use super::state::{Mock, lock};
use super::streams::{Pending, Streams};
use super::writer::Writer;
use crate::wire::message::{self, Message};
use crate::wire::{EVENT_STREAM, JSON, SESSION_HEADER, header};

/// The body of a refused POST, to be found in the client's output.
pub(crate) const FIRST_REFUSAL: &str = "upheld-first-refusal";
/// How long a slow DELETE takes.
pub(crate) const SLOW_DELETE: Duration = Duration::from_millis(1200);
/// Below wiremock's default, so that a mock of the user's own answers first.
const PRIORITY: u8 = 100;

pub(super) struct Http {
    mock: Arc<Mock>,
    rules: Vec<Rule>,
    streams: Arc<Streams>,
    /// The messages of the request that is being matched. wiremock matches one request at a time.
    current: Mutex<Vec<Arrival>>,
}

impl Http {
    /// In the order in which they must be mounted. `deletes` is how many DELETEs the server is to expect.
    pub fn mocks(mock: &Arc<Mock>, streams: Arc<Streams>, deletes: Option<u64>) -> Vec<wiremock::Mock> {
        let rules = behaviour::rules(&mock.scenario);
        let http = Arc::new(Self { mock: mock.clone(), rules, streams, current: Mutex::default() });
        let mut mocks = vec![http.recorder()];
        mocks.extend(mock.scenario.behaviours.iter().flat_map(|behaviour| http.of_behaviour(behaviour)));
        mocks.push(http.unknown_session());
        mocks.extend(http.posts());
        if !mock.is_modern() {
            let delete = http.given(endpoint("DELETE"), Self::delete).named("a DELETE of a live session");
            mocks.push(deletes.into_iter().fold(delete, wiremock::Mock::expect));
        }
        mocks.push(http.given(any(), |http, request| http.bare(if path_of(request) == ENDPOINT { 405 } else { 404 })));
        mocks
    }

    fn given(
        self: &Arc<Self>,
        matcher: impl Match + 'static,
        respond: impl Fn(&Self, &Request) -> ResponseTemplate + Send + Sync + 'static,
    ) -> wiremock::Mock {
        let http = self.clone();
        wiremock::Mock::given(matcher)
            .respond_with(move |request: &Request| respond(&http, request))
            .with_priority(PRIORITY)
    }

    fn when(
        self: &Arc<Self>,
        matches: impl Fn(&Self, &Request) -> bool + Send + Sync + 'static,
    ) -> impl Match + 'static {
        let http = self.clone();
        move |request: &Request| matches(&http, request)
    }

    /// It is tried first and never matches, so it sees each request, whichever mock answers.
    fn recorder(self: &Arc<Self>) -> wiremock::Mock {
        let record = self.when(|http, request| {
            *lock(&http.current) = http.mock.hear(Some(request), &request.body, 0);
            false
        });
        wiremock::Mock::given(record).respond_with(ResponseTemplate::new(500)).with_priority(1)
    }

    fn of_behaviour(self: &Arc<Self>, behaviour: &Behaviour) -> Vec<wiremock::Mock> {
        match *behaviour {
            Behaviour::RefusePosts(status) => vec![self.given(endpoint("POST"), move |http, _| http.refuse(status))],
            Behaviour::RefuseGets(status) => vec![self.given(endpoint("GET"), move |http, _| http.bare(status))],
            Behaviour::Sse => vec![
                self.given(endpoint("GET"), |http, _| {
                    http.get_stream(&format!("event: endpoint\ndata: {MESSAGES}?session=1\n\n"))
                }),
                self.given(sse_message(), |http, _| http.answer_on_stream()),
            ],
            Behaviour::Streams => {
                let is_open =
                    self.when(|http, request| endpoint("GET").matches(request) && http.has_live_session(request));
                vec![self.given(is_open, Self::get)]
            }
            Behaviour::ExpireSession(ref method) => {
                let method = rpc_method(method);
                let expire = |http: &Self, request: &Request| {
                    http.mock.mark_trigger();
                    http.mock.end_session(&header(&request.headers, SESSION_HEADER));
                    http.session_not_found()
                };
                vec![
                    self.given(self.when(move |http, it| method.matches(it) && http.has_live_session(it)), expire)
                        .up_to_n_times(1),
                ]
            }
            _ => Vec::new(),
        }
    }

    fn has_live_session(&self, request: &Request) -> bool {
        self.mock.record.borrow().is_open(&(header(&request.headers, SESSION_HEADER), 0))
    }

    fn unknown_session(self: &Arc<Self>) -> wiremock::Mock {
        let is_unknown = self.when(|http, request| {
            let has_session = !header(&request.headers, SESSION_HEADER).is_empty() && !http.mock.is_modern();
            path_of(request) == ENDPOINT && has_session && !http.has_live_session(request)
        });
        self.given(is_unknown, |http, _| http.session_not_found())
    }

    /// One mock for each rule, and then one for a batch and for whatever is no request.
    fn posts(self: &Arc<Self>) -> Vec<wiremock::Mock> {
        let of_rule = |at: usize| {
            let post = endpoint("POST");
            let matches = self.when(move |http, request| {
                post.matches(request) && http.with_call(at, |call| (http.rules[at].matches)(call)) == Some(true)
            });
            self.given(matches, move |http, _| {
                let respond = |call: &Call| http.respond(call, (http.rules[at].reply)(call));
                http.with_call(at, respond).unwrap_or_else(|| http.bare(500))
            })
        };
        (0..self.rules.len()).map(of_rule).chain([self.given(endpoint("POST"), |http, _| http.acknowledge())]).collect()
    }

    /// `None` unless the body is a single JSON-RPC request.
    fn with_call<T>(&self, rule: usize, with: impl FnOnce(&Call) -> T) -> Option<T> {
        let current = lock(&self.current);
        let arrival = current.first().filter(|arrival| arrival.message.is_request() && !arrival.in_batch)?;
        Some(with(&Call { mock: &self.mock, arrival, rules: &self.rules[rule + 1..] }))
    }

    fn replies(&self) -> Vec<Reply> {
        lock(&self.current)
            .iter()
            .map(|arrival| Call { mock: &self.mock, arrival, rules: &self.rules }.next())
            .collect()
    }

    fn acknowledge(&self) -> ResponseTemplate {
        let responses: Vec<Value> = self.replies().into_iter().filter_map(Reply::into_message).collect();
        match responses.is_empty() {
            true => {
                self.bare(if lock(&self.current).iter().all(|arrival| arrival.message.is_null()) { 400 } else { 202 })
            }
            false => self.json(200, &responses.into()),
        }
    }

    fn respond(&self, call: &Call, reply: Reply) -> ResponseTemplate {
        let opens_session = call.method() == "initialize" && !matches!(reply, Reply::Nothing | Reply::Refusal(..));
        let is_plain = self.mock.scenario.framing == Framing::PLAIN;
        let template = match reply {
            Reply::Nothing => self.bare(202),
            Reply::Refusal(status, error) => self.json(status, &error),
            Reply::Response(response) if is_plain => self.json(200, &response),
            Reply::Delayed(delay, response) if is_plain => self.json(200, &response).set_delay(delay),
            Reply::Held(response) => {
                self.streams.mark(ResponseTemplate::new(200).set_body_raw(response.to_string(), JSON), Pending::Held)
            }
            Reply::Stream(message, _) if !self.mock.scenario.needs_streams() => {
                ResponseTemplate::new(200).set_body_raw(format!("data: {message}\n\n"), EVENT_STREAM)
            }
            reply => self.stream(|writer| drop(tokio::spawn(async move { reply.deliver(&writer).await }))),
        };
        if !opens_session {
            return template;
        }
        let id = self.mock.open_session(&call.arrival.message);
        self.mock.trace.sent(&format!("  {SESSION_HEADER}: {id}"));
        template.insert_header(SESSION_HEADER, id)
    }

    fn refuse(&self, status: u16) -> ResponseTemplate {
        self.mock.mark_trigger();
        self.mock.trace.sent(&format!("{status}  {FIRST_REFUSAL}"));
        let refusal = ResponseTemplate::new(status).set_body_string(FIRST_REFUSAL);
        if status == 401 { refusal.insert_header("www-authenticate", "Bearer") } else { refusal }
    }

    fn delete(&self, request: &Request) -> ResponseTemplate {
        let session = header(&request.headers, SESSION_HEADER);
        self.mock.end_session(&session);
        let is_slow = self.mock.record.borrow().slow_delete == Some(session);
        self.bare(200).set_delay(if is_slow { SLOW_DELETE } else { Duration::ZERO })
    }

    fn get(&self, request: &Request) -> ResponseTemplate {
        let resumes = header(&request.headers, "last-event-id") == EVENT_ID;
        match lock(&self.mock.owed).take_if(|_| resumes) {
            Some(response) => self.stream(|writer| drop(tokio::spawn(async move { writer.respond(response).await }))),
            None => self.get_stream(": open\n\n"),
        }
    }

    fn get_stream(&self, opening: &str) -> ResponseTemplate {
        self.stream(|writer| {
            writer.open_with(opening);
            if !self.mock.scenario.does(Action::Flap) {
                writer.keep_as_get_stream();
            }
            self.mock.update(|record| record.streams_opened += 1);
        })
    }

    /// HTTP+SSE: the POST is only acknowledged, and the answer goes to the stream.
    fn answer_on_stream(&self) -> ResponseTemplate {
        let Some(writer) = Writer::get_streams(&self.mock).pop() else { return self.bare(404) };
        let replies = self.replies();
        tokio::spawn(async move {
            for reply in replies {
                reply.deliver(&writer).await;
            }
        });
        self.bare(202)
    }

    fn stream(&self, start: impl FnOnce(Writer)) -> ResponseTemplate {
        let (writer, bytes) = Writer::new(&self.mock);
        self.mock.trace.sent(&format!("200  {EVENT_STREAM}"));
        start(writer);
        self.streams.mark(ResponseTemplate::new(200).insert_header("content-type", EVENT_STREAM), Pending::Body(bytes))
    }

    fn session_not_found(&self) -> ResponseTemplate {
        self.json(404, &message::error(&Value::Null, -32001, "Session not found"))
    }

    fn json(&self, status: u16, message: &Value) -> ResponseTemplate {
        let body = message.to_string();
        self.mock.trace.sent(&format!("{status}  {body}"));
        ResponseTemplate::new(status).set_body_raw(body, JSON)
    }

    fn bare(&self, status: u16) -> ResponseTemplate {
        self.mock.trace.sent(&status.to_string());
        ResponseTemplate::new(status)
    }
}
