//! Pagination.

use serde_json::json;

use super::{Script, script};
use crate::revision::ANY;
use crate::server::probe::Probe;
use crate::verdict::{Verdict, count, require, skip};
use crate::wire::message::{INVALID_PARAMS, Message};
use crate::wire::trace::brief;

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "pagination-ends",
        ANY,
        AnySession,
        pagination_ends,
        "Follows the cursors of each announced list, for at most 10,000 pages and twice the timeout."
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
];

const UNPAGED: &str = "no list has a second page";

async fn pagination_ends(probe: &Probe) -> Verdict {
    let listings = probe.session().await?.listings().await?;
    if let Some(stop) = listings.iter().find_map(|(_, listing)| listing.unfinished.clone()) {
        return Err(stop);
    }
    let pages = listings.iter().map(|(_, listing)| listing.pages).sum();
    Ok(format!("{} in {}", count(listings.len(), "list"), count(pages, "page")))
}

async fn cursors_stable(probe: &Probe) -> Verdict {
    let session = probe.session().await?;
    let mut tried = 0;
    for (list, listing) in session.listings().await? {
        let Some((cursor, keys)) = &listing.second_page else { continue };
        let page = session.ask(list.method, json!({ "cursor": cursor })).await?.into_result(list.method)?;
        let observed = format!("the cursor {} of {} leads to other items the second time", brief(cursor), list.method);
        require(list.keys(page[list.field].items()) == *keys, "a cursor leads to the same page each time", observed)?;
        tried += 1;
    }
    if tried == 0 { skip(UNPAGED) } else { Ok(format!("{} led to the same page again", count(tried, "cursor"))) }
}

async fn invalid_cursor_refused(probe: &Probe) -> Verdict {
    let session = probe.session().await?;
    let mut tried = 0;
    for (list, _) in session.listings().await?.into_iter().filter(|(_, listing)| listing.second_page.is_some()) {
        let answer = session.ask(list.method, json!({ "cursor": "upheld: no cursor" })).await?;
        answer.require_code(INVALID_PARAMS, &format!("a made-up cursor for {}", list.method))?;
        tried += 1;
    }
    if tried == 0 { skip(UNPAGED) } else { Ok(format!("refused by {}", count(tried, "list"))) }
}
