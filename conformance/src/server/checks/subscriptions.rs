//! Notifications of change.

use serde_json::{Value, json};

use super::{Script, Watcher, script};
use crate::revision::ANY;
use crate::server::audit::Seen;
use crate::server::changes::filter_key;
use crate::server::link::Link;
use crate::server::listing::{List, PROMPTS, RESOURCES, TOOLS};
use crate::server::probe::Probe;
use crate::server::session::Session;
use crate::server::tool::Tool;
use crate::verdict::{Preparation, Step, Verdict, require, skip};
use crate::wire::message::{Message, SUBSCRIPTION_KEY};
use crate::wire::trace::{brief, clip};

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "subscription-acknowledged",
        ANY,
        OwnConnection,
        subscription_acknowledged,
        "Listens for one announced list. The first message must acknowledge that, and nothing more."
    ),
    script!(
        "list-change-notified",
        ANY,
        OwnServer,
        list_change_notified,
        "Reads the lists before and after a call of the tool of `--tool`. A change must have been notified."
    ),
];

pub(super) const WATCHERS: &[Watcher] = &[Watcher::new(
    "changes-only-as-subscribed",
    ANY,
    "change notification",
    as_subscribed,
    "Each change notification must carry the id of an open subscription that asked for its kind.",
)];

const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";

fn changing_lists(session: &Session) -> Step<Vec<List>> {
    let lists = [TOOLS, PROMPTS, RESOURCES].into_iter();
    let lists: Vec<List> = lists.filter(|list| session.capability(list.capability)["listChanged"] == true).collect();
    if lists.is_empty() { skip("the server announces no `listChanged`") } else { Ok(lists) }
}

async fn subscription_acknowledged(probe: &Probe) -> Verdict {
    let session = probe.session().await?;
    let list = changing_lists(&session)?[0];
    let (call, first) = session.subscribe(&[list]).await?;
    require(first.method() == ACKNOWLEDGED, "an acknowledgment first", format!("{} came first", clip(first.method())))?;
    let id = first.meta(SUBSCRIPTION_KEY);
    require(
        *id == call.exchange.request["id"],
        "the request's id as the subscription's",
        format!("the id {}", brief(id)),
    )?;
    let granted = &first["params"]["notifications"];
    let is_asked =
        |(key, value): (&String, &Value)| *key == filter_key(list.capability) || *value == false || *value == json!([]);
    let is_subset = granted.as_object().is_some_and(|granted| granted.iter().all(is_asked));
    require(is_subset, "no more than was asked for", format!("it grants {}", brief(granted)))?;
    Ok(format!("grants {}", brief(granted)))
}

async fn list_change_notified(probe: &Probe) -> Verdict {
    let tool = Tool::named(probe).await?;
    let session = &tool.session;
    let lists = changing_lists(session)?;
    let _stream = session.listen_for_changes(&lists).await?;
    session.link.heard.send_replace(Default::default());
    let before = keys(session, &lists).await?;
    let notice = |list: &List| format!("notifications/{}/list_changed", list.capability);
    tool.succeed().await.or_undecided("the call")?;
    let after = keys(session, &lists).await?;
    let changed = lists.iter().zip(before.iter().zip(&after)).find(|(_, (before, after))| before != after);
    let Some((list, _)) = changed else {
        return skip("the tool changes no list");
    };
    let came = session.hears(&notice(list)).await;
    require(came, notice(list), format!("{} changed without a notification", list.method))?;
    Ok(format!("{} came", notice(list)))
}

async fn keys(session: &Session, lists: &[List]) -> Step<Vec<Vec<String>>> {
    let mut all = Vec::new();
    for list in lists {
        let mut keys = list.keys(&session.read_list(*list).await.or_undecided("the list cannot be read")?.items);
        keys.sort();
        all.push(keys);
    }
    Ok(all)
}

fn as_subscribed(_: &Link, seen: &Seen) -> Option<Step<()>> {
    let arrival = seen.arrival()?;
    let method = arrival.message.method();
    let key = match method.strip_prefix("notifications/")? {
        "resources/updated" => "resourceSubscriptions".to_owned(),
        kind => filter_key(kind.strip_suffix("/list_changed")?),
    };
    let is_asked = arrival.concerns.is_some_and(|listen| !listen.request["params"]["notifications"][&key].is_null());
    let observed = format!("{} outside a subscription that asked for it", clip(method));
    Some(require(is_asked, "only what a subscription asked for, with that subscription's id", observed))
}
