//! A small HTTP server for the mocks that need no matchers.

use std::io;
use std::net::{Ipv4Addr, TcpListener};

use wiremock::matchers::any;
use wiremock::{Mock, MockServer, Respond};

/// Gives each request to one responder, which is made from the server's own origin.
pub(crate) async fn serve<R: Respond + 'static>(responder: impl FnOnce(String) -> R) -> io::Result<MockServer> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let server = MockServer::builder().listener(listener).disable_request_recording().start().await;
    server.register(Mock::given(any()).respond_with(responder(server.uri()))).await;
    Ok(server)
}
