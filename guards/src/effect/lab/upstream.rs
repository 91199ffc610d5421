//! The mock at `{upstream-url}`, and the requests that it received.

use std::io;
use std::net::TcpListener;

use indexmap::IndexMap;
use serde_json::Value;
use tokio::runtime::Runtime;
use upheld_registry::Reply;
use wiremock::{Mock, MockServer, ResponseTemplate, matchers};

use super::http::{body_lines, path_matches};

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Request {
    pub(crate) method: String,
    pub(crate) path: String,
    /// The names of the fields of the query, and of a JSON or form body.
    pub(crate) query: Vec<String>,
    pub(crate) body: Vec<String>,
    pub(crate) lines: Vec<String>,
}

pub(super) struct Upstream {
    server: MockServer,
    runtime: Runtime,
}

fn answer(replies: &IndexMap<String, Reply>, request: &wiremock::Request) -> ResponseTemplate {
    let wanted = |(route, _): &(&String, &Reply)| {
        route
            .split_once(' ')
            .is_some_and(|(method, path)| method == request.method && path_matches(path, request.url.path()))
    };
    let reply = replies.iter().find(wanted).map(|(_, reply)| reply.clone()).unwrap_or_default();
    let template = ResponseTemplate::new(reply.status.filter(|status| (100..1000).contains(status)).unwrap_or(200));
    let template = match reply.body.unwrap_or_else(|| serde_json::json!({})) {
        Value::String(text) => template.set_body_string(text),
        json => template.set_body_json(json),
    };
    let header = |(name, value): (&String, &String)| {
        Some((name.parse::<wiremock::http::HeaderName>().ok()?, value.parse::<wiremock::http::HeaderValue>().ok()?))
    };
    reply
        .headers
        .iter()
        .filter_map(header)
        .fold(template, |template, (name, value)| template.insert_header(name, value))
}

impl Upstream {
    pub(super) fn start(listener: TcpListener, replies: &IndexMap<String, Reply>) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let replies = replies.clone();
        let server = runtime.block_on(async {
            let server = MockServer::builder().listener(listener).start().await;
            Mock::given(matchers::any())
                .respond_with(move |request: &_| answer(&replies, request))
                .mount(&server)
                .await;
            server
        });
        Ok(Self { server, runtime })
    }

    pub(super) fn requests(self) -> Vec<Request> {
        self.runtime.block_on(self.server.received_requests()).unwrap_or_default().iter().map(summarise).collect()
    }
}

fn summarise(request: &wiremock::Request) -> Request {
    let (method, path) = (request.method.to_string(), request.url.path().to_owned());
    let target = request.url.query().map_or(path.clone(), |query| format!("{path}?{query}"));
    let told = request.headers.iter().filter(|(name, _)| *name != "content-length");
    let mut headers: Vec<String> =
        told.map(|(name, value)| format!("{name}: {}", String::from_utf8_lossy(value.as_bytes()))).collect();
    headers.sort();
    let is_form = headers.iter().any(|header| header.starts_with("content-type: application/x-www-form-urlencoded"));
    let body = match serde_json::from_slice(&request.body) {
        Ok(Value::Object(fields)) => fields.keys().cloned().collect(),
        _ if is_form => String::from_utf8_lossy(&request.body)
            .split('&')
            .filter_map(|pair| Some(pair.split_once('=')?.0.to_owned()))
            .collect(),
        _ => Vec::new(),
    };
    let lines = [format!("{method} {target}")].into_iter().chain(headers).chain(body_lines(&request.body)).collect();
    Request { method, path, query: request.url.query_pairs().map(|(name, _)| name.into_owned()).collect(), body, lines }
}
