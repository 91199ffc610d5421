//! Pagination.

use serde_json::json;

use crate::connection::Client;
use crate::revision::ANY;
use crate::server::script::{Script, script};
use crate::verdict::{Verdict, count, fail, require, skip};
use crate::wire::message::{INVALID_PARAMS, Message};
use crate::wire::trace::brief;

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "pagination-ends",
        ANY,
        AnySession,
        pagination_ends,
        "Follows the cursors of each announced list. Fails if the same page comes twice, and is undecided after 10,000 pages or twice the timeout."
    ),
    script!(
        "cursors-stable",
        ANY,
        AnySession,
        cursors_stable,
        "Uses the first cursor of each paged list a second time."
    ),
    script!(
        "invalid-cursor-refused",
        ANY,
        AnySession,
        invalid_cursor_refused,
        "Sends a made-up cursor to each paged list. Expects error -32602."
    ),
    script!(
        "cache-scope-consistent",
        ANY,
        AnySession,
        cache_scope_consistent,
        "Compares `cacheScope` across the pages of each list."
    ),
];

const UNPAGED: &str = "no list has a second page";

async fn pagination_ends(client: &Client) -> Verdict {
    let listings = client.session().await?.listings().await?;
    if let Some(stop) = listings.iter().find_map(|(_, listing)| listing.unfinished.clone()) {
        return Err(stop);
    }
    if listings.iter().all(|(_, listing)| listing.pages == 1) {
        return skip(UNPAGED);
    }
    let pages = listings.iter().map(|(_, listing)| listing.pages).sum();
    Ok(format!("{} in {}", count(listings.len(), "list"), count(pages, "page")))
}

async fn cursors_stable(client: &Client) -> Verdict {
    let session = client.session().await?;
    let mut tried = 0;
    for (list, listing) in session.listings().await? {
        let Some((cursor, keys)) = &listing.second_page else { continue };
        let page = session.ask(list.method, json!({ "cursor": cursor })).await?.into_result(list.method)?;
        let observed =
            format!("the cursor {} of {} returns different items the second time", brief(cursor), list.method);
        require(list.keys(page[list.field].items()) == *keys, "a cursor returns the same page each time", observed)?;
        tried += 1;
    }
    if tried == 0 { skip(UNPAGED) } else { Ok(format!("{} returned the same page again", count(tried, "cursor"))) }
}

async fn invalid_cursor_refused(client: &Client) -> Verdict {
    let session = client.session().await?;
    let mut tried = 0;
    for (list, _) in session.listings().await?.into_iter().filter(|(_, listing)| listing.second_page.is_some()) {
        let answer = session.ask_in_vain(list.method, json!({ "cursor": "upheld: no cursor" })).await?;
        answer.require_code(INVALID_PARAMS, &format!("a made-up cursor for {}", list.method))?;
        tried += 1;
    }
    if tried == 0 { skip(UNPAGED) } else { Ok(format!("a made-up cursor is refused by {}", count(tried, "list"))) }
}

async fn cache_scope_consistent(client: &Client) -> Verdict {
    let mut listings = client.session().await?.listings().await?;
    listings.retain(|(_, listing)| listing.pages > 1 && listing.cache_scopes.iter().all(|scope| scope.is_string()));
    for (list, listing) in &listings {
        if let [first, other, ..] = &listing.cache_scopes[..] {
            client.trace.sent(list.method);
            [first, other].iter().for_each(|scope| client.trace.received(&format!("… \"cacheScope\":{scope}")));
            return fail("the same `cacheScope` on every page", format!("{} has {first}, then {other}", list.method));
        }
    }
    if listings.is_empty() {
        skip(UNPAGED)
    } else {
        Ok(format!("`cacheScope` is the same on all pages of {}", count(listings.len(), "paged list")))
    }
}
