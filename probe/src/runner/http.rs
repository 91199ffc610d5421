//! Calls a route over a socket of the sandbox's own network.

use std::net::TcpStream;
use std::time::Duration;

use anyhow::Result;
use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use hyper::header::{CONNECTION, CONTENT_LENGTH, CONTENT_TYPE, DATE, ETAG, HOST, HeaderName};
use hyper_util::rt::TokioIo;
use indexmap::IndexMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use tokio::time::{Instant, timeout_at};
use upheld_registry::path_parameter;

use crate::evidence::observation::lines_of;

/// How long an open stream is listened to.
const STREAM_TIME: Duration = Duration::from_millis(300);
const MAX_ANSWER: usize = 4 << 20;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Call {
    pub(crate) method: String,
    /// The path and the query.
    pub(crate) target: String,
    pub(crate) body: Option<String>,
    pub(crate) streaming: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Answer {
    /// `None` if no HTTP came back.
    pub(crate) status: Option<u16>,
    pub(crate) headers: Vec<String>,
    pub(crate) body: Vec<String>,
}

impl Answer {
    pub(crate) fn summary(&self) -> String {
        self.status.map_or("no answer".to_owned(), |status| format!("status {status}"))
    }

    pub(crate) fn lines(&self) -> impl Iterator<Item = String> {
        [self.summary()].into_iter().chain(self.headers.iter().chain(&self.body).cloned())
    }
}

pub(crate) fn escaped(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(text, RESERVED).to_string()
}

pub(crate) fn path_matches(pattern: &str, path: &str) -> bool {
    let mut segments = path.split('/');
    for expected in pattern.split('/') {
        match (segments.next(), path_parameter(expected)) {
            (Some(_), _) if expected.trim_start_matches('{').starts_with('*') => return true,
            (Some(segment), parameter) if segment == expected || (parameter.is_some() && !segment.is_empty()) => {}
            _ => return false,
        }
    }
    segments.next().is_none()
}

/// JSON gets a line for each field, so that a mask or an echo covers no more than one.
pub(super) fn body_lines(body: &[u8]) -> Vec<String> {
    match serde_json::from_slice::<Value>(body) {
        Ok(json) => format!("{json:#}").lines().map(|line| line.trim_end_matches(',').to_owned()).collect(),
        Err(_) => lines_of(body),
    }
}

pub(super) fn exchange(
    stream: TcpStream,
    call: &Call,
    headers: &IndexMap<String, String>,
    timeout: Duration,
) -> Answer {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.ok().and_then(|it| it.block_on(send(stream, call, headers, timeout)).ok()).unwrap_or_default()
}

async fn send(stream: TcpStream, call: &Call, headers: &IndexMap<String, String>, timeout: Duration) -> Result<Answer> {
    let mut deadline = Instant::now() + timeout;
    let body = Bytes::from(call.body.clone().unwrap_or_default());
    let mut request = hyper::Request::builder().method(call.method.as_str()).uri(&call.target);
    request = request.header(HOST, stream.peer_addr()?.to_string()).header(CONNECTION, "close");
    if call.body.is_some() {
        request = request.header(CONTENT_TYPE, "application/json");
    }
    if call.body.is_some() || call.method != "GET" {
        request = request.header(CONTENT_LENGTH, body.len());
    }
    let mut request = request.body(Full::new(body))?;
    for (name, value) in headers {
        request.headers_mut().insert(name.parse::<HeaderName>()?, value.replace(['\r', '\n'], " ").parse()?);
    }
    stream.set_nonblocking(true)?;
    let socket = TokioIo::new(tokio::net::TcpStream::from_std(stream)?);
    let (mut sender, connection) =
        hyper::client::conn::http1::Builder::new().title_case_headers(true).handshake(socket).await?;
    tokio::spawn(connection);
    let (head, mut incoming) = timeout_at(deadline, sender.send_request(request)).await??.into_parts();
    // These follow from the body or the clock.
    let told = head.headers.iter().filter(|(name, _)| ![DATE, CONTENT_LENGTH, ETAG].contains(name));
    let mut headers: Vec<String> =
        told.map(|(name, value)| format!("{name}: {}", String::from_utf8_lossy(value.as_bytes()))).collect();
    headers.sort();
    if call.streaming || headers.iter().any(|header| header.contains("event-stream")) {
        deadline = deadline.min(Instant::now() + STREAM_TIME);
    }
    let mut received = Vec::new();
    while received.len() < MAX_ANSWER
        && let Ok(Some(Ok(frame))) = timeout_at(deadline, incoming.frame()).await
    {
        received.extend(frame.data_ref().into_iter().flatten());
    }
    Ok(Answer { status: Some(head.status.as_u16()), headers, body: body_lines(&received) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parameter_stands_for_one_segment() {
        assert!(path_matches("/books/{id}", "/books/1") && path_matches("/files/{*rest}", "/files/a/b"));
        assert!(!path_matches("/books/{id}", "/books/1/pages") && !path_matches("/books/{id}", "/books"));
    }
}
