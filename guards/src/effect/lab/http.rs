//! Calls a route over a socket of the sandbox's own network, which no client library can be given.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use upheld_registry::path_parameter;

use crate::effect::evidence::observation::lines_of;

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
    mut stream: TcpStream,
    call: &Call,
    headers: &IndexMap<String, String>,
    timeout: Duration,
) -> Answer {
    let host = stream.peer_addr().map_or("localhost".to_owned(), |address| address.to_string());
    let body = call.body.as_deref().unwrap_or_default();
    let mut head =
        vec![format!("{} {} HTTP/1.1", call.method, call.target), format!("Host: {host}"), "Connection: close".into()];
    head.extend(call.body.as_ref().map(|_| "Content-Type: application/json".to_owned()));
    head.extend((call.body.is_some() || call.method != "GET").then(|| format!("Content-Length: {}", body.len())));
    head.extend(headers.iter().map(|(name, value)| format!("{name}: {value}")));
    let head: Vec<String> = head.iter().map(|line| line.replace(['\r', '\n'], " ")).collect();
    let _ = stream.set_write_timeout(Some(timeout));
    let _ = stream.write_all(format!("{}\r\n\r\n{body}", head.join("\r\n")).as_bytes());
    let (mut received, mut buffer, mut deadline) = (Vec::new(), vec![0; 64 << 10], Instant::now() + timeout);
    let mut parsed = None;
    while received.len() < MAX_ANSWER
        && stream.set_read_timeout(Some(deadline.saturating_duration_since(Instant::now()))).is_ok()
    {
        let Ok(count @ 1..) = stream.read(&mut buffer) else { break };
        received.extend(&buffer[..count]);
        parsed = parse(&received);
        match &parsed {
            Some((_, true)) => break,
            Some((answer, _))
                if call.streaming || answer.headers.iter().any(|header| header.contains("event-stream")) =>
            {
                deadline = deadline.min(Instant::now() + STREAM_TIME);
            }
            _ => {}
        }
    }
    parsed.map(|(answer, _)| answer).unwrap_or_default()
}

/// The answer so far, and whether it is whole.
fn parse(received: &[u8]) -> Option<(Answer, bool)> {
    let mut fields = [httparse::EMPTY_HEADER; 128];
    let mut response = httparse::Response::new(&mut fields);
    let httparse::Status::Complete(start) = response.parse(received).ok()? else { return None };
    let named =
        |header: &httparse::Header| (header.name.to_lowercase(), String::from_utf8_lossy(header.value).into_owned());
    let mut headers: Vec<(String, String)> = response.headers.iter().map(named).collect();
    let value = |wanted: &str| headers.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.as_str());
    let (body, whole) = if value("transfer-encoding") == Some("chunked") {
        unchunked(&received[start..])
    } else {
        let length = value("content-length").and_then(|length| length.parse::<usize>().ok());
        (received[start..].to_vec(), length.is_some_and(|length| received.len() - start >= length))
    };
    // These follow from the body or the clock.
    headers.retain(|(name, _)| !["date", "content-length", "etag"].contains(&name.as_str()));
    headers.sort();
    let headers = headers.into_iter().map(|(name, value)| format!("{name}: {value}")).collect();
    Some((
        Answer { status: response.code, headers, body: body_lines(&body) },
        whole || matches!(response.code, Some(101 | 204 | 304)),
    ))
}

fn unchunked(mut rest: &[u8]) -> (Vec<u8>, bool) {
    let mut body = Vec::new();
    while let Ok(httparse::Status::Complete((start, size))) = httparse::parse_chunk_size(rest) {
        if size == 0 {
            return (body, true);
        }
        let end = start.saturating_add(size as usize).min(rest.len());
        body.extend(&rest[start..end]);
        rest = rest.get(end + 2..).unwrap_or_default();
    }
    (body, false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_are_joined() {
        let (answer, whole) =
            parse(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n2\r\nb\n\r\n0\r\n\r\n").unwrap();
        assert_eq!((answer.body, whole), (vec!["ab".to_owned()], true));
    }

    #[test]
    fn a_parameter_stands_for_one_segment() {
        assert!(path_matches("/books/{id}", "/books/1") && path_matches("/files/{*rest}", "/files/a/b"));
        assert!(!path_matches("/books/{id}", "/books/1/pages") && !path_matches("/books/{id}", "/books"));
    }
}
