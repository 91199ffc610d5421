//! Judges what can be seen of a server that has an issuer of its own, when upheld has no token for it.

use std::rc::Rc;

use super::checks::{self, access, challenge};
use super::perform;
use crate::Revision;
use crate::auth::Challenge;
use crate::connection::{Client, Connector, Target};
use crate::result::Face;
use crate::revision::Protocol;
use crate::run::Run;
use crate::verdict::undecided;
use crate::wire::message::Message;

/// Says whether the server is such a one.
pub(super) async fn judge(run: &Run<'_>, target: &Rc<Target>) -> bool {
    let has_token = run.options.headers.iter().any(|(name, _)| access::holds_token(name));
    let Some(transport) = target.refused_on.get().filter(|_| !has_token) else { return false };
    // Which revisions it speaks does not show.
    let named = &run.options.revisions;
    let revisions = if named.is_empty() { &[Revision::LAST_LEGACY][..] } else { named };
    let protocols: Vec<Protocol> =
        revisions.iter().map(|revision| Protocol { transport, revision: *revision }).collect();
    let client = |protocol| Client::new(&Connector::new(target.clone(), protocol, []), None);
    if !has_own_issuer(&client(protocols[0])).await {
        return false;
    }

    let wanted = |protocol: &Protocol| checks::all().into_iter().filter(|about| run.wants(*about, *protocol)).count();
    run.plan(Face::Front, checks::all(), &protocols, protocols.iter().map(wanted).sum());
    for protocol in protocols {
        for about in checks::all() {
            match challenge::SCRIPTS.iter().find(|script| script.about.id == about.id) {
                Some(script) => perform(script, client(protocol)).await.record(run, protocol),
                None => run.record(Face::Front, about, protocol, undecided::<()>("this check needs a token")),
            }
        }
    }
    let (cause, other_way) = match target.credentials {
        Some(_) => {
            ("the server's metadata names an issuer other than `{issuer-url}`, and upheld does not log in there", "")
        }
        None => ("the server requires a token", ", or a server that is started with `{issuer-url}` as its issuer"),
    };
    run.note(format!(
        "{cause}, so only its 401 challenge and its metadata were checked; the other checks need `--header` or `--header-env`{other_way}"
    ));
    true
}

async fn has_own_issuer(client: &Client) -> bool {
    let Ok(refusal) = access::first_request(client, access::NO_TOKEN).await else { return false };
    let (challenge, target) = (Challenge::of(&refusal.headers), &client.connector.target);
    let Some(credentials) = &target.credentials else {
        // Another scheme, such as Basic, is no attempt at OAuth.
        let scheme = crate::wire::header(&refusal.headers, "www-authenticate").to_ascii_lowercase();
        return scheme.is_empty() || scheme.contains("bearer");
    };
    // It may use the mock issuer behind one of its own.
    challenge::metadata(client, challenge.as_ref()).await.is_ok_and(|metadata| {
        let issuers = metadata["authorization_servers"].items();
        let is_mock = |one: &serde_json::Value| {
            one.as_str().is_some_and(|url| url.trim_end_matches('/') == credentials.issuer.url)
        };
        !issuers.is_empty() && !issuers.iter().any(is_mock)
    })
}
