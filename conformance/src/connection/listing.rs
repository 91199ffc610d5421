//! The server's lists, each read to its end once for a connection.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::rc::Rc;

use serde_json::{Value, json};
use tokio::time::Instant;

use super::list::{LISTS, List, Listing};
use super::session::Session;
use crate::verdict::{Preparation, Step, Stop, fail, seconds, skip, undecided};
use crate::wire::PAGE_LIMIT;
use crate::wire::message::Message;
use crate::wire::trace::{Trace, brief};

/// Items past this many bytes are judged for their shape, and not kept.
const KEPT_BYTES: usize = 4 << 20;

impl Session {
    /// The list, if it is announced and its first page can be had.
    pub async fn listing(&self, list: List) -> Step<Rc<Listing>> {
        self.require_capability(list.capability)?;
        let cell = &self.connection.listings[LISTS.iter().position(|known| *known == list).unwrap_or_default()];
        cell.get_or_init(|| self.read_list(list)).await.clone().or_undecided("the list cannot be read")
    }

    /// A request of 2026-07-28 that the server has, and that changes nothing.
    pub fn first_list_method(&self) -> &'static str {
        let announced = LISTS.into_iter().find(|list| self.require_capability(list.capability).is_ok());
        announced.map_or("server/discover", |list| list.method)
    }

    /// Every list that can be read.
    pub async fn listings(&self) -> Step<Vec<(List, Rc<Listing>)>> {
        let read = futures_util::future::join_all(LISTS.map(|list| self.listing(list))).await;
        let readable: Vec<_> =
            LISTS.into_iter().zip(&read).filter_map(|(list, read)| Some((list, read.clone().ok()?))).collect();
        match read.into_iter().filter_map(Result::err).find(|stop| matches!(stop, Stop::Undecided(_))) {
            _ if !readable.is_empty() => Ok(readable),
            Some(cause) => Err(cause),
            None => skip("the server announces no tools, prompts or resources"),
        }
    }

    /// Reads the list anew.
    pub async fn read_list(&self, list: List) -> Step<Rc<Listing>> {
        let reader = Session { connection: self.connection.clone(), trace: Trace::default() };
        let first = reader.ask(list.method, json!({})).await?.into_result(list.method)?;
        let mut listing = Listing::default();
        let followed = reader.follow(list, first, &mut listing).await;
        listing.unfinished = followed.err().map(|stop| stop.with_evidence(|| last(reader.trace.lines()), Vec::new));
        Ok(Rc::new(listing))
    }

    async fn follow(&self, list: List, mut page: Value, listing: &mut Listing) -> Step<()> {
        let expected = format!("{} ends with a page that has no `nextCursor`", list.method);
        let (timeout, started) = (self.timeout() * 2, Instant::now());
        let (mut seen, mut bytes) = (HashSet::new(), 0);
        loop {
            listing.pages += 1;
            let (items, cursor) = (page[list.field].items(), page["nextCursor"].clone());
            let text = page[list.field].to_string();
            bytes += text.len();
            if listing.cache_scopes.len() < 2 && !listing.cache_scopes.contains(&page["cacheScope"]) {
                listing.cache_scopes.push(page["cacheScope"].clone());
            }
            if listing.pages == 1 || bytes < KEPT_BYTES {
                listing.items.extend_from_slice(items);
            }
            // Before 2026-07-28 the specification leaves an empty cursor open, and clients stop at it.
            if cursor.is_null() || (cursor == "" && !self.revision().is_modern()) {
                return Ok(());
            }
            // A cursor may name a place that the server keeps, so only the same page again proves a circle.
            if !seen.insert(BuildHasherDefault::<DefaultHasher>::default().hash_one((text, cursor.to_string()))) {
                return fail(
                    expected,
                    format!("{} loops: the cursor {} comes again with the same page", list.method, brief(&cursor)),
                );
            }
            if listing.pages == PAGE_LIMIT {
                return undecided(format!("{} has more pages than upheld's limit of {PAGE_LIMIT}", list.method));
            }
            if started.elapsed() > timeout {
                let (pages, waited) = (listing.pages, seconds(timeout));
                return undecided(format!("{} has not ended after {pages} pages and {waited}", list.method));
            }
            page = self.ask(list.method, json!({ "cursor": cursor })).await?.into_result(list.method)?;
            listing.second_page.get_or_insert_with(|| (cursor, list.keys(page[list.field].items())));
        }
    }
}

fn last(mut lines: Vec<String>) -> Vec<String> {
    lines.split_off(lines.len().saturating_sub(8))
}
