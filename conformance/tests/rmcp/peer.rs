//! A server and a client on rmcp, with its defaults but for Origin validation.

use std::convert::Infallible;
use std::error::Error;

use hyper_util::rt::TokioIo;
use rmcp::model::{CallToolRequestParams, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{
    StreamableHttpClientTransport, StreamableHttpServerConfig, StreamableHttpService, TokioChildProcess,
};
use rmcp::{ServiceExt, tool, tool_router};

pub type Outcome = Result<(), Box<dyn Error>>;

#[derive(Clone)]
struct Echo;

#[tool_router(server_handler)]
impl Echo {
    #[tool(description = "Answers with a fixed text.")]
    fn echo(&self) -> String {
        "echo".to_owned()
    }
}

pub async fn serve_stdio() -> Outcome {
    Echo.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}

pub async fn serve_http(port: u16) -> Outcome {
    let config = StreamableHttpServerConfig::default().with_allowed_origins([format!("http://127.0.0.1:{port}")]);
    let service = StreamableHttpService::new(|| Ok(Echo), LocalSessionManager::default().into(), config);
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await?;
    loop {
        let (socket, service) = (listener.accept().await?.0, service.clone());
        tokio::spawn(async move {
            let handle =
                hyper::service::service_fn(|request| async { Ok::<_, Infallible>(service.handle(request).await) });
            let _ = hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(socket), handle).await;
        });
    }
}

pub async fn call_echo(server: &str) -> Outcome {
    let lifecycle =
        ClientLifecycleMode::Auto { preferred_versions: vec![ProtocolVersion::V_2026_07_28], legacy_version: None };
    let client = if server.starts_with("http") {
        #[allow(deprecated, reason = "it is the provider that the crate is built with")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let http = reqwest::Client::builder().tls_certs_only([]).build()?;
        let config = rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig::with_uri(server);
        ().serve_with_lifecycle(StreamableHttpClientTransport::with_client(http, config), lifecycle).await?
    } else {
        ().serve_with_lifecycle(TokioChildProcess::new(tokio::process::Command::new(server))?, lifecycle).await?
    };
    let called = async {
        client.list_all_tools().await?;
        client.call_tool(CallToolRequestParams::new("echo")).await
    };
    let called = called.await;
    client.cancel().await?;
    println!("{}", serde_json::to_string(&called?)?);
    Ok(())
}
