//! Resources.

use serde_json::json;

use crate::connection::Client;
use crate::connection::RESOURCES;
use crate::observations::Observations;
use crate::revision::ANY;
use crate::server::script::{NO_SUCH, Script, script};
use crate::verdict::{PRIMARY, Step, Verdict, count, require, skip};
use crate::wire::message::INVALID_PARAMS;
use crate::wire::trace::clip;

pub(super) const SCRIPTS: &[Script] = &[
    script!("resource-uris-valid", ANY, AnySession, resource_uris_valid, "Validates each listed URI against RFC 3986."),
    script!(
        "unknown-resource-refused",
        ANY,
        AnySession,
        unknown_resource_refused,
        "Reads a resource that does not exist. Expects error -32602, or before 2026-07-28 also -32002."
    ),
];

async fn resource_uris_valid(client: &Client) -> Step<Observations> {
    let (listing, mut observed) = (client.session().await?.listing(RESOURCES).await?, Observations::default());
    for (uri, resource) in RESOURCES.keys(&listing.items).iter().zip(&listing.items) {
        let step = require(
            is_uri(uri),
            "a URI with a scheme, and only the characters that RFC 3986 allows",
            format_args!("the URI `{}`", clip(uri)),
        );
        observed.add(PRIMARY, RESOURCES.blame(resource, step));
    }
    if listing.items.is_empty() {
        skip("the server lists no resource")
    } else {
        Ok(observed.summarized(count(listing.items.len(), "URI")))
    }
}

fn is_uri(text: &str) -> bool {
    let Some((scheme, rest)) = text.split_once(':') else { return false };
    let only =
        |part: &str, marks: &[u8]| part.bytes().all(|byte| byte.is_ascii_alphanumeric() || marks.contains(&byte));
    let is_escape =
        |after: &str| after.get(..2).is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()));
    scheme.starts_with(|first: char| first.is_ascii_alphabetic())
        && only(scheme, b"+-.")
        && only(rest, b"-._~:/?#[]@!$&'()*+,;=%")
        && rest.split('%').skip(1).all(is_escape)
}

async fn unknown_resource_refused(client: &Client) -> Verdict {
    let session = client.session().await?;
    session.require_capability("resources")?;
    let answer = session.ask_in_vain("resources/read", json!({ "uri": format!("upheld://{NO_SUCH}") })).await?;
    // The older revisions name -32002, but the SDKs moved to the newer code before the specification did.
    let is_right = answer.code() == Some(INVALID_PARAMS) || (answer.code() == Some(-32002) && !client.is_modern());
    let expected =
        format!("error {} for an unknown resource", if client.is_modern() { INVALID_PARAMS } else { -32002 });
    require(is_right, expected, format!("an unknown resource got {answer}"))?;
    Ok(answer.to_string())
}

#[cfg(test)]
mod tests {
    use super::is_uri;

    #[test]
    fn a_uri_has_a_scheme_and_escapes_the_rest() {
        assert!(["file:///a%20b", "urn:x:1", "db+x://h/t?q=1#f"].into_iter().all(is_uri));
        assert!(!["notes.txt", "file:///a b", "1a://x", "a://%zz", "a://{id}"].into_iter().any(is_uri));
    }
}
