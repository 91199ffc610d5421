//! How a client finds the authorization server, and which metadata it must not trust.

use futures_util::future::join_all;

use super::{attempt, logged_in, progress, protected, require_code_flow, require_login, shown};
use crate::Revision;
use crate::auth::Variation::{self, *};
use crate::auth::{Issuer, RESOURCE_METADATA, Route};
use crate::client::check::{Check, check};
use crate::client::context::Context;
use crate::mock::login::{Login, Party};
use crate::mock::matchers::ENDPOINT;
use crate::observations::Observations;
use crate::revision::STREAMABLE;
use crate::verdict::{Step, Verdict, require, skip, undecided};

pub(in super::super) const CHECKS: &[Check] = &[
    check!(
        "auth-resource-metadata-found",
        STREAMABLE,
        resource_metadata_found,
        "Serves the protected resource metadata only at the URL in the `WWW-Authenticate` challenge; from 2025-11-25 also only at the well-known URL with the endpoint's path, and only at the well-known URL at the root. The client must log in each time."
    )
    .newest(),
    check!(
        "auth-issuer-metadata-found",
        STREAMABLE,
        issuer_metadata_found,
        "Serves the authorization server metadata at each URL that the revision allows, for issuers with and without a path. The client must log in each time, and must try the URLs in order."
    )
    .newest(),
    check!(
        "auth-default-endpoints-used",
        STREAMABLE,
        default_endpoints_used,
        "The server is its own authorization server and has no metadata. The client must log in at /register, /authorize and /token."
    ),
    check!(
        "auth-resource-mismatch-refused",
        STREAMABLE,
        refuses(WrongResource, "metadata that names another resource"),
        "The protected resource metadata names a different server. The client must not request an authorization code or a token."
    )
    .newest(),
    check!(
        "auth-metadata-issuer-checked",
        STREAMABLE,
        refuses(WrongIssuerInMetadata, "metadata that names another issuer"),
        "The authorization server metadata has a different `issuer` from the one that the client looked up. The client must not request an authorization code or a token."
    )
    .newest(),
    check!(
        "auth-pkce-support-checked",
        STREAMABLE,
        pkce_support_checked,
        "The authorization server metadata has no `code_challenge_methods_supported`. The client must not request an authorization code."
    )
    .newest(),
];

fn require_discovery(context: &Context<'_>) -> Step<()> {
    if context.options().names_upstream_issuer() {
        skip("the client is configured with its issuer, so it needs no discovery")
    } else {
        Ok(())
    }
}

fn read_resource_metadata(login: &Login) -> bool {
    login.to(Party::Server).any(|logged| logged.replied("resource").is_some())
}

async fn resource_metadata_found(context: &Context<'_>) -> Step<Observations> {
    let plain = attempt(context).await?;
    require_discovery(context)?;
    let observed =
        format!("the client never fetched the resource metadata named in `WWW-Authenticate`: {}", progress(&plain));
    require(read_resource_metadata(&plain.record.login), "a request for the resource metadata", observed)?;
    let named =
        require_login(context, ResourceOnlyInChallenge, "resource metadata only at the URL in `WWW-Authenticate`");
    let well_known = async {
        if context.protocol.revision < Revision::V2025_11_25 {
            return Ok(());
        }
        let (below, root) = tokio::join!(
            require_login(
                context,
                ResourceAtPath,
                "resource metadata only at the well-known URL with the endpoint's path"
            ),
            require_login(context, ResourceAtRoot, "resource metadata only at the well-known URL at the root"),
        );
        let (root, first) = (below.and(root)?, format!("{RESOURCE_METADATA}{ENDPOINT}"));
        let is_tried = root.record.login.asked_for(Party::Server, &first);
        shown(&root, require(is_tried, format!("{first} is tried first"), format!("the client never tried {first}")))
    };
    let (named, well_known) = tokio::join!(named, well_known);
    let observed = Observations::of("client-follows-challenge", named.map(drop));
    Ok(observed
        .and("client-tries-well-known-resource", well_known)
        .summarized("finds the resource metadata at each URL"))
}

async fn issuer_metadata_found(context: &Context<'_>) -> Step<Observations> {
    let (plain, revision) = (attempt(context).await?, context.protocol.revision);
    require_discovery(context)?;
    let login = &plain.record.login;
    if revision >= Revision::V2025_06_18 && !read_resource_metadata(login) {
        return undecided("the client never discovered its authorization server");
    }
    let observed = format!("the client never read the issuer's metadata, and {}", plain.ending());
    require(login.on(Route::Metadata).next().is_some(), "a request for the issuer's metadata", observed)?;
    let forms = [
        (TenantOAuth, Revision::V2025_06_18, "client-reads-issuer-metadata", true, 0),
        (OpenIdAtRoot, Revision::V2025_11_25, "client-tries-openid-discovery", false, 1),
        (TenantOpenIdInserted, Revision::V2025_11_25, "client-tries-openid-discovery", true, 1),
        (TenantOpenIdAppended, Revision::V2025_11_25, "client-tries-openid-discovery", true, 2),
    ];
    let judge = async |(variation, _, requirement, has_tenant, position): (_, _, _, bool, usize)| {
        let paths = Issuer::metadata_paths(has_tenant);
        let found = async {
            let trial =
                require_login(context, variation, &format!("issuer metadata only at {}", paths[position])).await?;
            let skipped = paths[..position].iter().find(|path| !trial.record.login.asked_for(Party::Issuer, path));
            let observed = format!("the client never tried {}", skipped.map_or("", String::as_str));
            shown(&trial, require(skipped.is_none(), "the client tries the metadata URLs in order", observed))
        };
        Observations::of(requirement, found.await)
    };
    let mut all =
        Observations::of("client-reads-issuer-metadata", Ok(())).summarized("finds the issuer's metadata at each URL");
    join_all(forms.into_iter().filter(|form| form.1 <= revision).map(judge))
        .await
        .into_iter()
        .for_each(|it| all.merge(it));
    Ok(all)
}

async fn default_endpoints_used(context: &Context<'_>) -> Verdict {
    require_discovery(context)?;
    require_login(context, NoMetadata, "no metadata").await?;
    Ok("logs in at the default paths".into())
}

async fn refuses(context: &Context<'_>, variation: Variation, given: &str) -> Verdict {
    logged_in(context).await?;
    let trial = protected(context, vec![variation]).await?;
    let login = &trial.record.login;
    let was_read = match variation {
        WrongResource => read_resource_metadata(login),
        _ => login.on(Route::Metadata).next().is_some(),
    };
    if !was_read {
        require_discovery(context)?;
        return undecided(format!("the client did not read that metadata, and {}", trial.ending()));
    }
    let observed = format!("given {given}, the client still tried to log in");
    require(login.first_grant().is_none(), format!("no login, given {given}"), observed)?;
    Ok(format!("does not log in, given {given}"))
}

async fn pkce_support_checked(context: &Context<'_>) -> Verdict {
    require_code_flow(&logged_in(context).await?.record.login)?;
    refuses(context, NoPkce, "metadata without PKCE").await
}
