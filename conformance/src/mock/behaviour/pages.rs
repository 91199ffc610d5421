//! Splits a mock's lists into pages.

use serde_json::{Value, json};

use crate::mock::rule::{Call, Reply, Rule};
use crate::mock::scenario::{Framing, Pages};
use crate::wire::PAGE_LIMIT;
use crate::wire::message::INVALID_PARAMS;

pub(crate) use crate::mock::state::MANY_PAGES;

pub(crate) const LISTS: [&str; 3] = ["tools/list", "prompts/list", "resources/list"];
/// Starts the names of the items that fill the other pages.
pub(crate) const FILLER: &str = "filler-";
/// The cursor of a list that has a split character in it.
pub(crate) const SPLIT_CURSOR: &str = "page €";

/// The cursors of a paged list. They tempt a client to parse, trim or drop them.
pub(crate) fn cursors(is_modern: bool) -> [&'static str; 2] {
    [" 007+/=", if is_modern { "" } else { "{\"page\":3}" }]
}

fn is_list(call: &Call) -> bool {
    LISTS.contains(&call.method())
}

/// The whole list, or in its place the fillers of these numbers.
fn page(call: &Call, fillers: Option<&[usize]>, next: Option<&str>) -> Reply {
    let field = call.method().trim_end_matches("/list");
    let filler = |number: &usize| {
        let name = format!("{FILLER}{number}");
        match field {
            "tools" => json!({ "name": name, "inputSchema": { "type": "object" } }),
            "resources" => json!({ "name": name, "uri": format!("upheld://{name}") }),
            _ => json!({ "name": name }),
        }
    };
    call.next().edit(|result| {
        fillers.inspect(|numbers| result[field] = Value::from_iter(numbers.iter().map(filler)));
        next.inspect(|cursor| result["nextCursor"] = (*cursor).into());
    })
}

fn invalid_cursor(call: &Call) -> Reply {
    Reply::Response(call.error(INVALID_PARAMS, "No such cursor"))
}

/// A list of one page, unless a cursor is needed to split a character in.
pub(super) fn single() -> Rule {
    let is_paged = |call: &Call| {
        call.mock.scenario.behaviours.iter().any(|it| matches!(it, crate::mock::scenario::Behaviour::Pages(_)))
    };
    Rule::new(
        move |call| is_list(call) && !is_paged(call),
        |call| match call.params()["cursor"].as_str() {
            None => page(call, None, call.mock.scenario.framing.has(Framing::SPLIT).then_some(SPLIT_CURSOR)),
            Some(SPLIT_CURSOR) => page(call, Some(&[]), None),
            Some(_) => invalid_cursor(call),
        },
    )
}

pub(super) fn paged(pages: Pages) -> Rule {
    Rule::new(is_list, move |call| {
        let [second, third] = cursors(call.mock.is_modern());
        match (pages, call.params()["cursor"].as_str()) {
            (Pages::Endless, _) => {
                call.mock.mark_trigger();
                let number = call.mock.update(|record| {
                    record.pages_served += 1;
                    record.pages_served
                });
                page(call, Some(&[number]), (number <= PAGE_LIMIT).then(|| number.to_string()).as_deref())
            }
            (_, None) => page(call, (pages == Pages::ItemsLast).then_some(&[1, 2]), Some(second)),
            (_, Some(cursor)) if cursor == second => page(call, Some(&[3]), Some(third)),
            (_, Some(cursor)) if cursor == third => page(call, (pages == Pages::ItemsFirst).then_some(&[4]), None),
            _ => invalid_cursor(call),
        }
    })
}
