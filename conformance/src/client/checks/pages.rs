//! Pagination.

use crate::client::check::{Check, check};
use crate::client::context::Context;
use crate::mock::behaviour::pages::{LISTS, MANY_PAGES, cursors};
use crate::mock::expect;
use crate::mock::scenario::{Behaviour, Pages};
use crate::observations::Observations;
use crate::revision::ANY;
use crate::verdict::{Step, Verdict, count, fail, require, skip, undecided};
use crate::wire::PAGE_LIMIT;
use crate::wire::trace::brief;

pub(super) const CHECKS: &[Check] = &[
    check!(
        "pagination-followed",
        ANY,
        pagination_followed,
        "Splits each list into three pages, with the client's tool on the last. In 2026-07-28 one cursor is empty."
    ),
    check!(
        "empty-cursor-followed",
        ANY,
        empty_cursor_followed,
        "A client that asks for the second page must ask for the third, whose cursor is empty."
    ),
    check!(
        "cursors-kept-opaque",
        ANY,
        cursors_kept_opaque,
        "The cursors have spaces, digits and JSON in them, and must come back unchanged."
    ),
    check!(
        "endless-pages-abandoned",
        ANY,
        endless_pages_abandoned,
        "Gives every page a new cursor, so the list never ends. The client must stop before 10,000 pages and, once it has read 1,500, before the timeout."
    )
    .once()
    .waits(),
];

async fn require_listing(context: &Context<'_>) -> Step<()> {
    let baseline = context.baseline().await?;
    let lists = LISTS.iter().any(|list| baseline.record.requests(list).next().is_some());
    if lists { Ok(()) } else { skip("the client asks for no list") }
}

async fn pagination_followed(context: &Context<'_>) -> Verdict {
    require_listing(context).await?;
    let trial = context.trial(context.paged()).await?;
    let asked = expect::all_pages(&trial.record, context.protocol.revision.is_modern())?;
    if trial.front_work.is_some() && context.baseline().await?.succeeded() {
        context.show_with(&trial);
        require(
            trial.succeeded(),
            "the client serves the tool from the last page",
            format!("the client {}", trial.ending()),
        )?;
    }
    if asked.is_empty() {
        undecided("the client asked for no list this time")
    } else {
        Ok(format!("all 3 pages of {}", asked.join(", ")))
    }
}

async fn cursors_kept_opaque(context: &Context<'_>) -> Step<Observations> {
    let issued = cursors(context.protocol.revision.is_modern());
    context
        .each_arrival("cursor", |_, arrival| {
            let cursor = arrival.message["params"].get("cursor").filter(|cursor| !cursor.is_null())?;
            let expected = format!("one of the cursors {issued:?}");
            Some(require(
                issued.iter().any(|issued| cursor == issued),
                expected,
                format!("the cursor {}", brief(cursor)),
            ))
        })
        .await
}

async fn endless_pages_abandoned(context: &Context<'_>) -> Verdict {
    require_listing(context).await?;
    let [_, paged] = context.ordinary().await?;
    if !paged.record.messages().any(|arrival| arrival.message["params"]["cursor"].is_string()) {
        return skip("the client reads only the first page");
    }
    let trial = context.reaching(context.scenario_with(Behaviour::Pages(Pages::Endless))).await?;
    let (pages, expected) = (trial.record.pages_served, "the client gives up on a list that never ends");
    match trial.outcome() {
        _ if pages > PAGE_LIMIT => fail(expected, format!("the client read over {PAGE_LIMIT} pages")),
        Some(_) => Ok(format!("stops after {}", count(pages, "page"))),
        None if pages >= MANY_PAGES => fail(expected, format!("the client read {pages} pages, and {}", trial.ending())),
        None => undecided(format!("the client had read only {} at the deadline", count(pages, "page"))),
    }
}

async fn empty_cursor_followed(context: &Context<'_>) -> Verdict {
    require_listing(context).await?;
    let trial = context.trial(context.paged()).await?;
    let reads =
        |list: &str, cursor: &str| trial.record.requests(list).any(|one| one.message["params"]["cursor"] == cursor);
    let [second, third] = cursors(true);
    let mut followed = LISTS.into_iter().filter(|list| reads(list, second)).peekable();
    if followed.peek().is_none() {
        return skip("the client reads only the first page");
    }
    let is_followed = followed.all(|list| reads(list, third));
    require(
        is_followed,
        "the client requests the next page when the cursor is empty",
        "the client treats the empty cursor as the end of the list",
    )?;
    Ok("follows an empty cursor".into())
}
