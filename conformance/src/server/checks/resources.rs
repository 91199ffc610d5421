//! Resources.

use serde_json::json;

use super::{NO_SUCH, Script, script};
use crate::revision::ANY;
use crate::server::listing::RESOURCES;
use crate::server::probe::Probe;
use crate::verdict::{Verdict, count, fail, require, skip};
use crate::wire::message::INVALID_PARAMS;
use crate::wire::trace::{brief, clip};

pub(super) const SCRIPTS: &[Script] = &[
    script!("resource-uris-valid", ANY, AnySession, resource_uris_valid, "Holds each listed URI against RFC 3986."),
    script!(
        "unknown-resource-refused",
        ANY,
        AnySession,
        unknown_resource_refused,
        "Reads a URI that no server has. Expects error -32602, or before 2026-07-28 also -32002."
    ),
];

async fn resource_uris_valid(probe: &Probe) -> Verdict {
    let listing = probe.session().await?.listing(RESOURCES).await?;
    for (uri, resource) in RESOURCES.keys(&listing.items).iter().zip(&listing.items) {
        if !is_uri(uri) {
            probe.trace.sent(RESOURCES.method);
            probe.trace.received(&format!("… {}", brief(resource)));
            return fail("a scheme, and only the characters of RFC 3986", format!("the URI `{}`", clip(uri)));
        }
    }
    if listing.items.is_empty() { skip("the server lists no resource") } else { Ok(count(listing.items.len(), "URI")) }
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

async fn unknown_resource_refused(probe: &Probe) -> Verdict {
    let session = probe.session().await?;
    session.require_capability("resources")?;
    let answer = session.ask("resources/read", json!({ "uri": format!("upheld://{NO_SUCH}") })).await?;
    // The older revisions name -32002, but the SDKs moved to the newer code before the specification did.
    let is_right = answer.code() == Some(INVALID_PARAMS) || (answer.code() == Some(-32002) && !probe.is_modern());
    let expected = format!("error {} for an unknown resource", if probe.is_modern() { INVALID_PARAMS } else { -32002 });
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
