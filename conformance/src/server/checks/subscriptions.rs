//! Notifications of change.

use serde_json::{Value, json};

use crate::connection::Client;
use crate::connection::Connection;
use crate::connection::List;
use crate::connection::Seen;
use crate::connection::Session;
use crate::connection::Tool;
use crate::connection::Watcher;
use crate::connection::filter_key;
use crate::observations::Observations;
use crate::revision::ANY;
use crate::server::each_tool::any_tool;
use crate::server::script::{Script, script, watcher};
use crate::verdict::{Preparation, Step, Verdict, require, skip};
use crate::wire::message::{Message, SUBSCRIPTION_KEY};
use crate::wire::trace::{brief, clip};

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "subscription-acknowledged",
        ANY,
        OwnConnection,
        subscription_acknowledged,
        "Subscribes to changes of one announced list. The first message must acknowledge that subscription, and no other."
    ),
    script!(
        "list-change-notified",
        ANY,
        OwnServer,
        list_change_notified,
        "Reads the lists before and after calling the `--tool` tool. The server must have sent a notification for any change. In 2026-07-28 upheld subscribes to each list separately."
    ),
];

pub(super) const WATCHERS: &[Watcher] = &[watcher!(
    "changes-only-as-subscribed",
    ANY,
    "change notification",
    as_subscribed,
    "Each change notification must carry the id of an open subscription that asked for its kind.",
)];

const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";

async fn subscription_acknowledged(client: &Client) -> Verdict {
    let session = client.session().await?;
    let list = session.changing_lists()?[0];
    let (call, first) = session.subscribe(&[list]).await?;
    require(first.method() == ACKNOWLEDGED, "an acknowledgment first", format!("{} came first", clip(first.method())))?;
    let id = first.meta(SUBSCRIPTION_KEY);
    require(
        *id == call.exchange.request["id"],
        "the request's id as the subscription id",
        format!("the id {}", brief(id)),
    )?;
    let granted = &first["params"]["notifications"];
    let is_asked =
        |(key, value): (&String, &Value)| *key == filter_key(list.capability) || *value == false || *value == json!([]);
    let is_subset = granted.as_object().is_some_and(|granted| granted.iter().all(is_asked));
    require(
        is_subset,
        "an acknowledgment of only the requested notifications",
        format!("the server acknowledges {}", brief(granted)),
    )?;
    Ok(format!("acknowledges {}", brief(granted)))
}

async fn list_change_notified(client: &Client) -> Step<Observations> {
    any_tool(client, notifies_of_its_changes).await
}

async fn notifies_of_its_changes(tool: &Tool) -> Step<Observations> {
    let (session, mut subscriptions) = (&tool.session, Vec::new());
    let lists = session.changing_lists()?;
    for list in &lists {
        subscriptions.push(session.listen_for_changes(&[*list]).await?);
    }
    session.connection.heard.send_replace(Default::default());
    let before = keys(session, &lists).await?;
    tool.succeed().await.or_undecided("the tool call failed")?;
    let after = keys(session, &lists).await?;
    let (mut observed, mut came) = (Observations::default(), Vec::new());
    for (list, _) in lists.iter().zip(before.iter().zip(&after)).filter(|(_, (before, after))| before != after) {
        let notice = format!("notifications/{}/list_changed", list.capability);
        let requirement = match list.capability {
            "tools" => "tool-change-notified",
            "prompts" => "prompt-change-notified",
            _ => "resource-change-notified",
        };
        observed.add(
            requirement,
            require(session.hears(&notice).await, &notice, format!("{} changed without a notification", list.method)),
        );
        came.push(list.capability);
    }
    if came.is_empty() {
        skip("the tool changes no list")
    } else {
        Ok(observed.summarized(format!("notifies of changed {}", came.join(", "))))
    }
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

fn as_subscribed(_: &Connection, seen: &Seen) -> Option<Step<()>> {
    let arrival = seen.arrival()?;
    let method = arrival.message.method();
    let key = match method.strip_prefix("notifications/")? {
        "resources/updated" => "resourceSubscriptions".to_owned(),
        kind => filter_key(kind.strip_suffix("/list_changed")?),
    };
    let is_asked = arrival.concerns.is_some_and(|listen| !listen.request["params"]["notifications"][&key].is_null());
    let observed = format!("{} was sent without a subscription that asked for it", clip(method));
    Some(require(is_asked, "only what a subscription asked for, with that subscription's id", observed))
}
