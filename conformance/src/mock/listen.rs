//! Puts a mock on a loopback port.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use wiremock::MockServer;

use super::http::Http;
use super::matchers::ENDPOINT;
use super::state::Mock;
use super::streams::Streams;
use super::{behaviour, stdio};
use crate::revision::Transport;

/// Dropping it closes the port and every connection.
pub(crate) struct Listening {
    pub address: SocketAddr,
    /// Unless it is a stdio mock.
    pub wiremock: Option<MockServer>,
    _tasks: JoinSet<()>,
}

impl Listening {
    pub fn url(&self) -> String {
        format!("http://{}{ENDPOINT}", self.address)
    }
}

/// With `deletes`, wiremock expects that many, and panics when it is dropped without them.
pub(crate) async fn listen(mock: &Arc<Mock>, deletes: Option<u64>) -> io::Result<Listening> {
    let (mut tasks, own) = (JoinSet::new(), mock.clone());
    if mock.scenario.protocol.transport == Transport::Stdio {
        let (listener, rules) =
            (TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?, Arc::new(behaviour::rules(&mock.scenario)));
        let address = listener.local_addr()?;
        tasks.spawn(accept(listener, move |socket| stdio::serve(own.clone(), rules.clone(), socket)));
        return Ok(Listening { address, wiremock: None, _tasks: tasks });
    }

    let (streams, listener) = (Arc::new(Streams::default()), std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?);
    let server = MockServer::builder().listener(listener).disable_request_recording().start().await;
    for mounted in Http::mocks(mock, streams.clone(), deletes) {
        server.register(mounted).await;
    }
    let mut address = *server.address();
    if mock.scenario.needs_streams() {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (wiremock, dying) = (std::mem::replace(&mut address, listener.local_addr()?), mock.clone());
        let accepting = accept(listener, move |socket| streams.clone().serve(own.clone(), wiremock, socket));
        tasks.spawn(async move {
            tokio::select! { () = accepting => {}, () = dying.until(|record| record.died) => {} }
        });
    }
    let _ = mock.origin.set(format!("http://{address}"));
    Ok(Listening { address, wiremock: Some(server), _tasks: tasks })
}

async fn accept<F: Future<Output = ()> + Send + 'static>(listener: TcpListener, serve: impl Fn(TcpStream) -> F) {
    let mut connections = JoinSet::new();
    while let Ok((socket, _)) = listener.accept().await {
        while connections.try_join_next().is_some() {}
        let _ = socket.set_nodelay(true);
        connections.spawn(serve(socket));
    }
    // The connections that were accepted go on.
    connections.join_all().await;
}
