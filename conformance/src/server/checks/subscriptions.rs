//! Notifications of change.

use hyper::Method;
use serde_json::{Value, json};

use super::tool_calls::Tool;
use super::{Script, Watcher, script};
use crate::revision::{ANY, Transport};
use crate::server::audit::Seen;
use crate::server::exchange::Call;
use crate::server::link::Link;
use crate::server::listing::{List, PROMPTS, RESOURCES, TOOLS};
use crate::server::probe::Probe;
use crate::server::session::Session;
use crate::verdict::{Preparation, Step, Verdict, fail, require, skip};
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

fn filter_key(capability: &str) -> String {
    format!("{capability}ListChanged")
}

async fn listen(session: &Session, lists: &[List]) -> Step<(Call, Value)> {
    let filter: Value = lists.iter().map(|list| (filter_key(list.capability), true)).collect();
    session.link.has_subscribed.set(true);
    let call = session.send(session.message("subscriptions/listen", json!({ "notifications": filter })));
    let answer =
        call.until("an acknowledgment", |answer| !answer.related.is_empty() || answer.response.is_some()).await?;
    match answer.related.first() {
        Some(first) => Ok((call, first.clone())),
        None => fail("an acknowledgment", format!("subscriptions/listen got {answer}")),
    }
}

async fn subscription_acknowledged(probe: &Probe<'_>) -> Verdict {
    let session = probe.session().await?;
    let list = changing_lists(&session)?[0];
    let (call, first) = listen(&session, &[list]).await?;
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

async fn list_change_notified(probe: &Probe<'_>) -> Verdict {
    let tool = Tool::named(probe).await?;
    let session = &tool.session;
    let lists = changing_lists(session)?;
    let _stream = if probe.is_modern() {
        Some(listen(session, &lists).await.or_undecided("no subscription")?.0)
    } else if probe.is_over(Transport::Streamable) {
        let stream = session.http(Method::GET, &[]);
        if stream.head().await.or_undecided("GET")?.is_refusal() {
            return skip("the server offers no stream for notifications");
        }
        Some(stream)
    } else {
        None
    };
    session.link.heard.send_replace(Default::default());
    let before = keys(session, &lists).await?;
    let notice = |list: &List| format!("notifications/{}/list_changed", list.capability);
    tool.succeed().await.or_undecided("the call")?;
    let after = keys(session, &lists).await?;
    let changed = lists.iter().zip(before.iter().zip(&after)).find(|(_, (before, after))| before != after);
    let Some((list, _)) = changed else {
        return skip("the tool changes no list");
    };
    let mut heard = session.link.heard.subscribe();
    let came =
        tokio::time::timeout(session.timeout(), heard.wait_for(|heard| heard.contains(&notice(list)))).await.is_ok();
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
