//! Finds the protected resource metadata of a server, without leaving the host that the user named.

use std::time::Duration;

use reqwest::Url;
use serde_json::Value;

use super::http::{read_body, root_cause};
use super::target::{Endpoint, is_loopback};
use crate::auth::RESOURCE_METADATA;
use crate::verdict::{Step, Stop, fail, undecided};
use crate::wire::header;
use crate::wire::trace::{Trace, clip, excerpt};

const MOST_REDIRECTS: usize = 4;
const EXPECTED: &str = "protected resource metadata, as a JSON object";

impl Endpoint {
    /// The document at the address that a challenge names, or else at the first well-known one that has it.
    pub async fn resource_metadata(&self, named: Option<&str>, timeout: Duration, trace: &Trace) -> Step<Value> {
        if let Some(named) = named {
            let url = Url::parse(named)
                .map_err(|_| Stop::mismatch("an absolute URL", format!("the challenge names {}", clip(named))))?;
            return self.fetch(url, timeout, trace).await;
        }
        let mut paths =
            vec![format!("{RESOURCE_METADATA}{}", self.url.path().trim_end_matches('/')), RESOURCE_METADATA.into()];
        paths.dedup();
        for url in paths.iter().filter_map(|path| self.url.join(path).ok()) {
            match self.fetch(url, timeout, trace).await {
                Err(Stop::Fail(_)) => {}
                found => return found,
            }
        }
        fail(
            EXPECTED,
            format!("the challenge has no `resource_metadata`, and there is no metadata at {}", paths.join(" or ")),
        )
    }

    /// It is public, so none of the user's headers go with the request.
    async fn fetch(&self, mut url: Url, timeout: Duration, trace: &Trace) -> Step<Value> {
        for _ in 0..MOST_REDIRECTS {
            let is_named_host = url.host() == self.url.host() || (is_loopback(&url) && is_loopback(&self.url));
            if !is_named_host {
                return undecided(format!(
                    "the metadata is at {}, and upheld does not contact other hosts",
                    clip(url.as_str())
                ));
            }
            let _ = (url.set_username(""), url.set_password(None));
            trace.sent(&format!("GET {url}"));
            let sent = self.client.get(url.clone()).header("accept", crate::wire::JSON).timeout(timeout).send().await;
            let path = clip(url.path());
            let response =
                sent.map_err(|error| Stop::mismatch(EXPECTED, format!("GET {path}: {}", root_cause(&error))))?;
            let (status, location) = (response.status(), header(response.headers(), "location"));
            let body = read_body(response).await.map_err(Stop::Undecided)?;
            trace.received(&format!("{status}  {}", excerpt(&body)));
            match (url.join(&location), serde_json::from_slice(&body)) {
                (Ok(next), _) if status.is_redirection() => url = next,
                _ if status == 429 => return undecided(super::RATE_LIMITED),
                _ if status != 200 => return fail(EXPECTED, format!("GET {path} got HTTP {}", status.as_u16())),
                (_, Ok(document @ Value::Object(_))) => return Ok(document),
                _ => return fail(EXPECTED, format!("GET {path} got no JSON object")),
            }
        }
        fail(EXPECTED, "the metadata URL redirects too many times")
    }
}
