//! Who may reach an HTTP server.

use std::collections::HashSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use hyper::Method;

use super::{Script, script};
use crate::Revision;
use crate::revision::{HTTP, Transport};
use crate::server::exchange::Answer;
use crate::server::http::Edits;
use crate::server::probe::Probe;
use crate::verdict::{Preparation, Step, Verdict, fail, require, skip, undecided};
use crate::wire::{SESSION_HEADER, header};

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "origin-validated",
        HTTP,
        AnySession,
        origin_validated,
        "Sends a first and a later request with a foreign Origin. Expects 403, or before 2025-11-25 any 4xx status."
    ),
    script!(
        "token-required",
        HTTP,
        AnySession,
        token_required,
        "Given a header that holds a token, sends a first and a later request with a wrong one, and with none. Expects 401."
    ),
    script!(
        "binds-to-loopback",
        HTTP,
        AnySession,
        binds_to_loopback,
        "Reads from the system's socket table which address the server's port is bound to. Linux only."
    ),
];

const FOREIGN_ORIGIN: &str = "http://upheld.invalid";

/// What the first request of a connection and a later one get, when their headers are edited.
async fn knock(probe: &Probe, edits: &Edits<'_>) -> Step<[(&'static str, Answer); 2]> {
    let (known, stranger) = (probe.session().await?, probe.unattached());
    let first = match probe.is_over(Transport::Sse) {
        true => stranger.http(Method::GET, edits),
        false => stranger.send_with(stranger.opening_message(), edits),
    };
    let first = first.head().await?;
    if first.headers.contains_key(SESSION_HEADER) && !first.is_refusal() {
        stranger.link.session_id.replace(Some(header(&first.headers, SESSION_HEADER)));
    }
    let later = known.send_with(known.idle_message(), edits).head().await?;
    Ok([("a first request", first), ("a later request", later)])
}

async fn origin_validated(probe: &Probe) -> Verdict {
    let names_status = probe.pass.dialect.revision >= Revision::V2025_11_25 && probe.is_over(Transport::Streamable);
    let expected = format!("HTTP {} for the Origin {FOREIGN_ORIGIN}", if names_status { "403" } else { "4xx" });
    for (what, answer) in knock(probe, &[("origin", Some(FOREIGN_ORIGIN))]).await? {
        let status = answer.status.unwrap_or_default();
        let is_refused = if names_status { status == 403 } else { (400..500).contains(&status) };
        require(is_refused, &expected, format!("{what} with a foreign Origin got HTTP {status}"))?;
    }
    Ok("a foreign Origin is refused".into())
}

async fn token_required(probe: &Probe) -> Verdict {
    let holds_token =
        |name: &str| ["auth", "token", "key", "secret"].iter().any(|word| name.to_ascii_lowercase().contains(word));
    let tokens: Vec<_> = probe.options().headers.iter().filter(|(name, _)| holds_token(name)).collect();
    if tokens.is_empty() {
        return skip("no token was given");
    }
    let wrong: Vec<String> =
        tokens.iter().map(|(_, value)| format!("{}dXBoZWxkOndyb25n", upheld_report::split_scheme(value).0)).collect();
    for (is_sent, kind) in [(true, "a wrong token"), (false, "no token")] {
        let edits =
            tokens.iter().zip(&wrong).map(|((name, _), wrong)| (name.as_str(), is_sent.then_some(wrong.as_str())));
        for (what, answer) in knock(probe, &edits.collect::<Vec<_>>()).await? {
            let status = answer.status.unwrap_or_default();
            require(status == 401, format!("HTTP 401 for {kind}"), format!("{what} with {kind} got HTTP {status}"))?;
        }
    }
    Ok("a wrong and a missing token get 401".into())
}

async fn binds_to_loopback(probe: &Probe) -> Verdict {
    let target = &probe.pass.target;
    let url = target.endpoint.as_ref().map(|endpoint| &endpoint.url).filter(|_| target.process().is_some());
    let Some(port) = url.and_then(reqwest::Url::port_or_known_default) else {
        return skip("upheld did not start the server");
    };
    let Ok(mut table) = std::fs::read_to_string("/proc/net/tcp") else {
        return skip("this system has no socket table to read");
    };
    table += &std::fs::read_to_string("/proc/net/tcp6").unwrap_or_default();
    probe.session().await?.round_trip().await.or_undecided("the server does not answer")?;
    let bound: HashSet<IpAddr> = table.lines().filter_map(|row| listener(row, port)).collect();
    match bound.iter().find(|address| !address.to_canonical().is_loopback()) {
        Some(address) => fail("a local server listens on loopback only", format!("it listens on {address}")),
        None if bound.is_empty() => undecided("the port is not in the socket table"),
        None => Ok("listens on loopback only".into()),
    }
}

/// The address in a row of the table, if the row is a listener on `port`.
fn listener(row: &str, port: u16) -> Option<IpAddr> {
    const LISTEN: &str = "0A";
    let columns: Vec<&str> = row.split_whitespace().collect();
    let (address, its_port) = columns.get(1)?.split_once(':')?;
    if *columns.get(3)? != LISTEN || u16::from_str_radix(its_port, 16).ok()? != port {
        return None;
    }
    let words =
        (0..address.len() / 8).filter_map(|index| u32::from_str_radix(address.get(index * 8..index * 8 + 8)?, 16).ok());
    let bytes: Vec<u8> = words.flat_map(u32::to_ne_bytes).collect();
    let short = <[u8; 4]>::try_from(bytes.as_slice()).map(|bytes| Ipv4Addr::from(bytes).into());
    short.or_else(|_| <[u8; 16]>::try_from(bytes.as_slice()).map(|bytes| Ipv6Addr::from(bytes).into())).ok()
}
