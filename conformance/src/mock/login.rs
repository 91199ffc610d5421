//! What a protected mock and its authorization servers have seen of a client.

use std::sync::Arc;

use reqwest::Url;
use serde_json::Value;
use wiremock::Request;

use super::matchers;
use crate::auth::{BROWSER_AGENT, Reply, Route, bearer_token, parameter, parameters};
use crate::wire::header;
use crate::wire::message::Message;
use crate::wire::trace::{brief, clip};

/// The parameters whose values may be shown. Any other could be a secret of the client's own.
const SHOWN: [&str; 6] = ["grant_type", "client_id", "code_challenge_method", "scope", "resource", "redirect_uri"];
const FIRST_LINES: usize = 20;
const LAST_LINES: usize = 12;

#[derive(Clone, Default)]
pub(crate) struct Login {
    pub issuers: Vec<String>,
    /// The first ones; a flood is not kept.
    pub requests: Vec<Logged>,
    /// Where the browser was sent with a code, and wherever it could not go, with the reason.
    pub visits: Vec<(Url, Result<(), &'static str>)>,
    /// Whether something listened at the redirect URI's port when a code was asked for.
    pub callback_listened: bool,
}

#[derive(Clone)]
pub(crate) struct Logged {
    pub to: Party,
    /// For a request that an issuer knows.
    pub route: Option<Route>,
    pub request: Arc<Request>,
    /// `None` for a request that was let through to the server.
    pub reply: Option<Reply>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Party {
    /// The MCP endpoint.
    Endpoint,
    /// Another path on its origin.
    Server,
    Issuer,
    /// The issuer that the server changes to.
    NextIssuer,
    /// The origin that the server redirects to.
    Elsewhere,
}

impl Login {
    pub fn to(&self, party: Party) -> impl Iterator<Item = &Logged> + Clone {
        self.requests.iter().filter(move |logged| logged.to == party)
    }

    pub fn on(&self, route: Route) -> impl DoubleEndedIterator<Item = &Logged> + Clone {
        self.requests.iter().filter(move |logged| logged.route == Some(route))
    }

    /// The requests that the server took.
    pub fn admitted(&self) -> impl Iterator<Item = &Logged> {
        self.to(Party::Endpoint).filter(|logged| logged.reply.is_none())
    }

    pub fn is_complete(&self) -> bool {
        self.admitted().next().is_some()
    }

    /// Whether the client has shown any sign of OAuth.
    pub fn has_begun(&self) -> bool {
        self.requests
            .iter()
            .any(|it| it.to == Party::Issuer || it.route.is_some() || it.path().contains("/.well-known/"))
    }

    /// The first request for a code or a token.
    pub fn first_grant(&self) -> Option<&Logged> {
        self.requests.iter().find(|logged| matches!(logged.route, Some(Route::Authorization | Route::Token)))
    }

    /// The values of a field in the issuers' replies.
    pub fn issued<'a>(&'a self, field: &'a str) -> impl Iterator<Item = &'a str> {
        self.requests.iter().filter_map(move |logged| logged.replied(field))
    }

    pub fn asked_for(&self, party: Party, path: &str) -> bool {
        self.to(party).any(|logged| logged.path() == path)
    }

    /// Whether this address, which may have been cut short, needs no visit: the browser has been there, or the client
    /// has, and has used its code. Some clients only try the address before they open it.
    pub fn is_settled(&self, url: &Url) -> bool {
        // One address may be printed and opened in different encodings.
        let decoded = |url: &Url| url.query_pairs().map(|(name, value)| format!("&{name}={value}")).collect::<String>();
        let start = decoded(url);
        let starts_so = |logged: &&Logged| {
            logged.route == Some(Route::Authorization)
                && !start.is_empty()
                && decoded(&logged.request.url).starts_with(&start)
        };
        let mut since = self.requests.iter().skip_while(|logged| !starts_so(logged));
        since.any(|logged| (starts_so(&logged) && logged.is_from_browser()) || logged.is_grant("authorization_code"))
    }

    /// Whether the answer to an authorization request has reached the client.
    pub fn was_called_back(&self) -> bool {
        match self.on(Route::Authorization).any(Logged::is_from_browser) {
            true => self.visits.iter().any(|(_, outcome)| outcome.is_ok()),
            false => self.on(Route::Authorization).next().is_some(),
        }
    }

    /// The port of the redirect URI, if the client listened there.
    pub fn callback_port(&self) -> Option<u16> {
        let is_used = self.callback_listened || !self.visits.is_empty();
        self.on(Route::Authorization).next().filter(|_| is_used)?.redirect_port()
    }

    /// As an exchange shows it. Of the requests that the server took in a row, only the first is there.
    pub fn lines(&self) -> Vec<String> {
        let mut requests: Vec<&Logged> = self.requests.iter().collect();
        requests.dedup_by(|next, first| next.reply.is_none() && first.reply.is_none());
        let mut lines: Vec<String> = requests.into_iter().flat_map(Logged::lines).collect();
        if let Some(left_out) = lines.len().checked_sub(FIRST_LINES + LAST_LINES).filter(|number| *number > 1) {
            lines.splice(FIRST_LINES..FIRST_LINES + left_out, [format!("* {left_out} more")]);
        }
        lines.extend(self.obstacle().map(|obstacle| format!("* {obstacle}")));
        lines
    }

    /// Why the browser did not reach the client.
    pub fn obstacle(&self) -> Option<String> {
        let (url, outcome) = self.visits.first()?;
        let address = clip(url.as_str().split('?').next().unwrap_or_default());
        outcome.err().map(|cause| format!("the browser was sent to {address}, and {cause}"))
    }
}

impl Logged {
    pub fn path(&self) -> &str {
        matchers::path_of(&self.request)
    }

    pub fn get(&self, name: &str) -> Option<String> {
        parameter(&self.request, name)
    }

    pub fn scopes(&self) -> Vec<String> {
        self.get("scope").unwrap_or_default().split_whitespace().map(str::to_owned).collect()
    }

    pub fn is_grant(&self, kind: &str) -> bool {
        self.route == Some(Route::Token) && self.get("grant_type").as_deref() == Some(kind)
    }

    /// The JSON in its body; null if there is none.
    pub fn message(&self) -> Value {
        self.request.body_json().unwrap_or_default()
    }

    pub fn replied(&self, field: &str) -> Option<&str> {
        self.reply.as_ref()?.body[field].as_str()
    }

    pub fn status(&self) -> Option<u16> {
        self.reply.as_ref().map(|reply| reply.status)
    }

    pub fn redirect_port(&self) -> Option<u16> {
        Url::parse(&self.get("redirect_uri")?).ok()?.port_or_known_default()
    }

    fn is_from_browser(&self) -> bool {
        header(&self.request.headers, "user-agent") == BROWSER_AGENT
    }

    /// Whether its address, a header or its body has this text.
    pub fn holds(&self, text: &str) -> bool {
        super::record::holds(&self.request, text)
    }

    /// `tools/call`, or `GET`.
    pub fn name(&self) -> String {
        match self.message().method() {
            "" => self.request.method.to_string(),
            method => clip(method),
        }
    }

    fn lines(&self) -> Vec<String> {
        let party = match self.to {
            Party::Endpoint | Party::Server => "",
            Party::Issuer => "to the issuer: ",
            Party::NextIssuer => "to the new issuer: ",
            Party::Elsewhere => "to another origin: ",
        };
        let show = |(name, value): (String, String)| match SHOWN.contains(&name.as_str()) {
            true => format!("  {name}={value}"),
            false => format!("  {name}"),
        };
        let mut details: String = parameters(&self.request).into_iter().map(show).collect();
        match (self.route, self.message().method()) {
            (Some(Route::Registration), _) => details += &format!("  {}", brief(&self.message())),
            (_, "") => {}
            (_, method) => details += &format!("  {method}"),
        }
        details.extend(bearer_token(&self.request).map(|_| "  with a token"));
        let asked = clip(&format!("< {party}{} {}{details}", self.request.method, self.path()));
        let answer = self.reply.as_ref().map(|reply| {
            let header = reply.header.iter().map(|(name, value)| format!("  {name}: {value}"));
            let fields = ["error", "resource", "issuer", "token_endpoint_auth_method", "scope"].into_iter();
            let fields = fields.filter_map(|field| Some(format!("  {field}: {}", self.replied(field)?)));
            clip(&format!("> {}{}", reply.status, header.chain(fields).collect::<String>()))
        });
        [asked].into_iter().chain(answer).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_that_the_browser_has_visited_is_settled_in_any_encoding() {
        let url = |query: &str| Url::parse(&format!("http://localhost/authorize?{query}")).unwrap();
        let headers = [("user-agent".parse().unwrap(), BROWSER_AGENT.parse().unwrap())].into_iter().collect();
        let request = Request { url: url("scope=a+b&state=12"), method: hyper::Method::GET, headers, body: Vec::new() };
        let visit =
            Logged { to: Party::Issuer, route: Some(Route::Authorization), request: request.into(), reply: None };
        let login = Login { requests: vec![visit], ..Login::default() };
        let settled = ["scope=a%20b&state=12", "scope=a+b&state=1", "scope=a+b&state=34"]
            .map(|query| login.is_settled(&url(query)));
        assert_eq!(settled, [true, true, false]);
    }
}
