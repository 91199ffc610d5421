//! What a protected server says to a client that it refuses.

use hyper::HeaderMap;
use reqwest::Url;

use crate::connection::is_loopback;

pub(crate) const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource";

/// The parameters of `WWW-Authenticate: Bearer`.
#[derive(Clone, Default)]
pub(crate) struct Challenge {
    pub error: Option<String>,
    pub scopes: Vec<String>,
    pub resource_metadata: Option<String>,
}

impl Challenge {
    /// `None` without a well-formed one.
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        let values = headers.get_all("www-authenticate").iter().filter_map(|value| value.to_str().ok());
        let mut all = values.filter_map(|value| http_auth::parse_challenges(value).ok()).flatten();
        let bearer = all.find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer"))?;
        let get = |name: &str| {
            bearer.params.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.to_unescaped())
        };
        let scopes = get("scope").unwrap_or_default().split_whitespace().map(str::to_owned).collect();
        Some(Self { error: get("error"), scopes, resource_metadata: get("resource_metadata") })
    }
}

/// Whether the resource identifier stands for the server at `url`: it is that URL, or a part of it that ends at a slash.
/// The names of loopback count as one host.
pub(crate) fn covers(resource: &str, url: &Url) -> bool {
    let Ok(resource) = Url::parse(resource) else { return false };
    let is_local = is_loopback(&resource) && is_loopback(url) && resource.port() == url.port();
    let rest = url.path().strip_prefix(resource.path().trim_end_matches('/'));
    (resource.origin() == url.origin() || (is_local && resource.scheme() == url.scheme()))
        && resource.fragment().is_none()
        && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bearer_challenge_is_found_among_others() {
        let value = r#"Basic realm="a, Bearer b", bearer Scope="read  write", resource_metadata="http://h/m""#;
        let headers = HeaderMap::from_iter([("www-authenticate".parse().unwrap(), value.parse().unwrap())]);
        let challenge = Challenge::of(&headers).unwrap();
        assert_eq!(challenge.scopes, ["read", "write"]);
        assert_eq!(challenge.resource_metadata.unwrap(), "http://h/m");
    }

    #[test]
    fn a_resource_covers_its_own_url_and_those_below_it() {
        let url = Url::parse("http://127.0.0.1:81/a/mcp").unwrap();
        let covering = ["http://127.0.0.1:81/a/mcp", "HTTP://localhost:81/a/mcp/", "http://127.0.0.1:81"];
        let others = ["http://127.0.0.1:81/a/m", "http://127.0.0.1:82/a/mcp", "http://127.0.0.1:81/a/mcp#x", "/a/mcp"];
        assert_eq!((covering.map(|it| covers(it, &url)), others.map(|it| covers(it, &url))), ([true; 3], [false; 4]));
    }
}
