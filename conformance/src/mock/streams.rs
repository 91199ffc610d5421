//! Keeps streams open, which wiremock cannot. hyper passes each request on to wiremock, and where the response is marked,
//! gives it its stream as the body.

use std::collections::HashMap;
use std::error::Error;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use wiremock::ResponseTemplate;

use super::state::{Mock, lock};
use crate::wire::{MESSAGE_LIMIT, header};

const MARK: &str = "x-upheld-stream";

/// What a marked response still lacks.
pub(super) enum Pending {
    Body(mpsc::Receiver<Bytes>),
    /// Its release.
    Held,
}

#[derive(Default)]
pub(super) struct Streams(Mutex<HashMap<String, Pending>>);

impl Streams {
    pub fn mark(&self, response: ResponseTemplate, pending: Pending) -> ResponseTemplate {
        let key = crate::wire::random().to_string();
        lock(&self.0).insert(key.clone(), pending);
        response.insert_header(MARK, key)
    }

    pub async fn serve(self: Arc<Self>, mock: Arc<Mock>, wiremock: SocketAddr, socket: TcpStream) {
        let service = hyper::service::service_fn(|request| self.respond(&mock, wiremock, request));
        // A client may send its DELETE and exit without waiting.
        let _ = hyper::server::conn::http1::Builder::new()
            .half_close(true)
            .serve_connection(TokioIo::new(socket), service)
            .await;
    }

    async fn respond(
        &self,
        mock: &Mock,
        wiremock: SocketAddr,
        request: Request<Incoming>,
    ) -> Result<Response<UnsyncBoxBody<Bytes, hyper::Error>>, Box<dyn Error + Send + Sync>> {
        let (head, body) = request.into_parts();
        let body = Limited::new(body, MESSAGE_LIMIT).collect().await.inspect_err(|error| {
            if error.is::<LengthLimitError>() {
                mock.note_overrun();
            }
        })?;
        let socket = TcpStream::connect(wiremock).await?;
        socket.set_nodelay(true)?;
        let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(socket)).await?;
        tokio::spawn(connection);
        let (mut head, body) =
            sender.send_request(Request::from_parts(head, Full::new(body.to_bytes()))).await?.into_parts();

        let pending = lock(&self.0).remove(&header(&head.headers, MARK));
        head.headers.remove(MARK);
        let body = match pending {
            None => body.boxed_unsync(),
            Some(Pending::Held) => {
                mock.hold().await;
                body.boxed_unsync()
            }
            Some(Pending::Body(mut chunks)) => {
                head.headers.remove("content-length");
                let frames = futures_util::stream::poll_fn(move |context| {
                    chunks.poll_recv(context).map(|chunk| chunk.map(Frame::data).map(Ok))
                });
                StreamBody::new(frames).boxed_unsync()
            }
        };
        Ok(Response::from_parts(head, body))
    }
}
