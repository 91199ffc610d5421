//! The mock at `{upstream-url}`, and the requests that it received.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::thread::JoinHandle;

use indexmap::IndexMap;
use serde_json::Value;
use tokio::sync::oneshot;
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
    done: oneshot::Sender<()>,
    served: JoinHandle<Option<Vec<wiremock::Request>>>,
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

async fn relay(listener: tokio::net::TcpListener, mock: SocketAddr) {
    while let Ok((mut subject, _)) = listener.accept().await {
        tokio::spawn(async move {
            let mut mock = tokio::net::TcpStream::connect(mock).await?;
            subject.set_nodelay(true).and(mock.set_nodelay(true))?;
            tokio::io::copy_bidirectional(&mut subject, &mut mock).await
        });
    }
}

impl Upstream {
    /// wiremock calls its own address as it starts, and `listener` may be on another network. So the mock gets
    /// a port of this one, and connections are relayed to it.
    pub(super) fn start(listener: TcpListener, replies: &IndexMap<String, Reply>) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (own, replies) = (TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?, replies.clone());
        listener.set_nonblocking(true)?;
        let (done, is_done) = oneshot::channel();
        let serve = async move {
            let server = MockServer::builder().listener(own).start().await;
            Mock::given(matchers::any())
                .respond_with(move |request: &_| answer(&replies, request))
                .mount(&server)
                .await;
            tokio::spawn(relay(tokio::net::TcpListener::from_std(listener).ok()?, *server.address()));
            let _ = is_done.await;
            server.received_requests().await
        };
        Ok(Self { done, served: std::thread::Builder::new().spawn(move || runtime.block_on(serve))? })
    }

    pub(super) fn requests(self) -> Vec<Request> {
        drop(self.done);
        self.served.join().ok().flatten().unwrap_or_default().iter().map(summarise).collect()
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
