//! Puts a mock on a loopback port: in wiremock where each request gets one reply, in hyper where a stream stays open.

use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use bytes::Bytes;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use wiremock::{MockServer, ResponseTemplate};

use super::Mock;
use super::http::{Body, Reply};
use crate::revision::Transport;
use crate::wire::MESSAGE_LIMIT;

/// Dropping it closes the port and every connection.
pub(crate) struct Listening {
    pub address: SocketAddr,
    _tasks: JoinSet<()>,
    _wiremock: Option<MockServer>,
}

impl Listening {
    pub fn url(&self) -> String {
        format!("http://{}{}", self.address, super::http::ENDPOINT)
    }
}

impl Mock {
    pub async fn listen(self: &Arc<Self>) -> io::Result<Listening> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let address = listener.local_addr()?;
        let _ = self.origin.set(format!("http://{address}"));
        let mut tasks = JoinSet::new();
        if self.plan.dialect.transport != Transport::Stdio && self.plan.is_request_and_reply() {
            let server = MockServer::builder().listener(listener).disable_request_recording().start().await;
            let mock = self.clone();
            let respond = move |request: &wiremock::Request| {
                template(mock.reply(&request.method, request.url.path(), &request.headers, &request.body))
            };
            wiremock::Mock::given(wiremock::matchers::any()).respond_with(respond).mount(&server).await;
            return Ok(Listening { address, _tasks: tasks, _wiremock: Some(server) });
        }
        listener.set_nonblocking(true)?;
        tasks.spawn(self.clone().accept(TcpListener::from_std(listener)?));
        Ok(Listening { address, _tasks: tasks, _wiremock: None })
    }

    async fn accept(self: Arc<Self>, listener: TcpListener) {
        let is_stdio = self.plan.dialect.transport == Transport::Stdio;
        let mut connections = JoinSet::new();
        loop {
            let socket = tokio::select! {
                Ok((socket, _)) = listener.accept() => socket,
                Some(_) = connections.join_next() => continue,
                () = self.until(|record| record.died && !is_stdio) => return,
            };
            let _ = socket.set_nodelay(true);
            if is_stdio {
                connections.spawn(self.clone().serve_relay(socket))
            } else {
                connections.spawn(self.clone().serve_http(socket))
            };
        }
    }

    async fn serve_http(self: Arc<Self>, socket: TcpStream) {
        let service = hyper::service::service_fn(|request| self.clone().respond(request));
        // A client may send its DELETE and exit without waiting.
        let _ = hyper::server::conn::http1::Builder::new()
            .half_close(true)
            .serve_connection(TokioIo::new(socket), service)
            .await;
    }

    async fn respond(
        self: Arc<Self>,
        request: Request<Incoming>,
    ) -> hyper::http::Result<Response<UnsyncBoxBody<Bytes, Infallible>>> {
        let (head, body) = request.into_parts();
        let body = Limited::new(body, MESSAGE_LIMIT).collect().await;
        if body.as_ref().is_err_and(|error| error.is::<LengthLimitError>()) {
            self.note_overrun();
        }
        let body = body.map(|body| body.to_bytes()).unwrap_or_default();
        let Reply { status, headers, body } = self.reply(&head.method, head.uri.path(), &head.headers, &body);
        if matches!(body, Body::Held(_)) {
            self.hold().await;
        }
        let body = match body {
            Body::Whole(text) | Body::Held(text) => Full::from(text).boxed_unsync(),
            Body::Late(delay) => {
                tokio::time::sleep(delay).await;
                Full::default().boxed_unsync()
            }
            Body::Stream(mut chunks) => {
                let frames = futures_util::stream::poll_fn(move |context| {
                    chunks.poll_recv(context).map(|chunk| chunk.map(Frame::data).map(Ok))
                });
                StreamBody::new(frames).boxed_unsync()
            }
        };
        headers
            .into_iter()
            .fold(Response::builder().status(status), |response, (name, value)| response.header(name, value))
            .body(body)
    }
}

fn template(reply: Reply) -> ResponseTemplate {
    let Reply { status, headers, body } = reply;
    let template = match body {
        Body::Whole(text) => ResponseTemplate::new(status).set_body_bytes(text),
        Body::Late(delay) => ResponseTemplate::new(status).set_delay(delay),
        Body::Held(_) | Body::Stream(_) => ResponseTemplate::new(500),
    };
    headers.into_iter().fold(template, |template, (name, value)| template.insert_header(name, value))
}
