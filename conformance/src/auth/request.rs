//! What OAuth's requests carry, and how a mock answers them.

use std::io;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use wiremock::{MockServer, Request, ResponseTemplate};

use crate::wire::header;

/// Those of the query, and of a form in the body.
pub(crate) fn parameters(request: &Request) -> Vec<(String, String)> {
    let is_form = crate::wire::media_type(&request.headers) == "application/x-www-form-urlencoded";
    let form = url::form_urlencoded::parse(if is_form { &request.body } else { &[] });
    request.url.query_pairs().into_owned().chain(form.into_owned()).collect()
}

/// OAuth takes an empty value for none.
pub(crate) fn parameter(request: &Request, name: &str) -> Option<String> {
    parameters(request).into_iter().find(|(key, value)| key == name && !value.is_empty()).map(|(_, value)| value)
}

fn credentials(request: &Request, scheme: &str) -> Option<String> {
    let value = header(&request.headers, "authorization");
    let (given, rest) = value.split_once(' ')?;
    given.eq_ignore_ascii_case(scheme).then(|| rest.trim().to_owned())
}

pub(crate) fn bearer_token(request: &Request) -> Option<String> {
    credentials(request, "bearer")
}

/// Who a client says that it is.
pub(crate) struct ClientCredentials {
    pub id: String,
    pub secret: Option<String>,
    /// As `token_endpoint_auth_method` names it.
    pub method: &'static str,
}

pub(crate) fn client_credentials(request: &Request) -> ClientCredentials {
    let basic =
        credentials(request, "basic").and_then(|text| String::from_utf8(BASE64_STANDARD.decode(text).ok()?).ok());
    if let Some((id, secret)) = basic.as_ref().and_then(|pair| pair.split_once(':')) {
        return ClientCredentials { id: id.into(), secret: Some(secret.into()), method: "client_secret_basic" };
    }
    let secret = parameter(request, "client_secret");
    let method = if secret.is_some() { "client_secret_post" } else { "none" };
    ClientCredentials { id: parameter(request, "client_id").unwrap_or_default(), secret, method }
}

#[derive(Clone, Default)]
pub(crate) struct Reply {
    pub status: u16,
    pub header: Option<(&'static str, String)>,
    /// Null for none.
    pub body: Value,
}

impl Reply {
    pub fn json(status: u16, body: Value) -> Self {
        Self { status, header: None, body }
    }

    pub fn error(status: u16, code: &str) -> Self {
        Self::json(status, json!({ "error": code }))
    }

    pub fn redirect(status: u16, location: impl Into<String>) -> Self {
        Self { status, header: Some(("location", location.into())), body: Value::Null }
    }

    pub fn to_template(&self) -> ResponseTemplate {
        let mut template = ResponseTemplate::new(self.status).insert_header("cache-control", "no-store");
        if let Some((name, value)) = &self.header {
            template = template.insert_header(*name, value.as_str());
        }
        if self.body.is_null() { template } else { template.set_body_json(&self.body) }
    }
}

/// Starts a server on loopback. `responder` is given its origin.
pub(crate) async fn serve<R>(responder: impl FnOnce(String) -> R) -> io::Result<MockServer>
where
    R: Fn(&Request) -> Reply + Send + Sync + 'static,
{
    crate::loopback::serve(|origin| {
        let respond = responder(origin);
        move |request: &Request| respond(request).to_template()
    })
    .await
}
