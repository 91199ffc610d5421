//! The names and forms of tasks: the core feature of 2025-11-25, and the extension that replaces it in 2026-07-28.

use serde_json::{Value, json};

use super::message::{CAPABILITIES_KEY, Message};
use crate::Revision;

pub(crate) const EXTENSION: &str = "io.modelcontextprotocol/tasks";
pub(crate) const RELATED_KEY: &str = "io.modelcontextprotocol/related-task";

pub(crate) const GET: &str = "tasks/get";
pub(crate) const CANCEL: &str = "tasks/cancel";
/// Only in 2025-11-25.
pub(crate) const RESULT: &str = "tasks/result";
pub(crate) const LIST: &str = "tasks/list";
pub(crate) const STATUS_CHANGED: &str = "notifications/tasks/status";
/// Only in the extension.
pub(crate) const UPDATE: &str = "tasks/update";
pub(crate) const CHANGED: &str = "notifications/tasks";

pub(crate) fn ttl_key(revision: Revision) -> &'static str {
    if revision.is_modern() { "ttlMs" } else { "ttl" }
}

pub(crate) fn interval_key(revision: Revision) -> &'static str {
    if revision.is_modern() { "pollIntervalMs" } else { "pollInterval" }
}

pub(crate) fn has_ended(task: &Value) -> bool {
    matches!(task["status"].as_str(), Some("completed" | "failed" | "cancelled"))
}

pub(crate) fn needs_input(task: &Value) -> bool {
    task["status"] == "input_required"
}

/// The task that a result holds in place of the request's own outcome.
pub(crate) fn created(result: &Value, revision: Revision) -> Option<&Value> {
    if revision.is_modern() {
        return (result["resultType"] == "task").then_some(result);
    }
    // A tool's result may have a field of its own with that name.
    let is_task = |task: &&Value| result.get("content").is_none() || task.get("taskId").and(task.get("ttl")).is_some();
    result.get("task").filter(|task| task.is_object() && revision == Revision::V2025_11_25).filter(is_task)
}

/// Whether a server with these capabilities runs calls of tools as tasks.
pub(crate) fn are_offered(capabilities: &Value, revision: Revision) -> bool {
    match revision {
        Revision::V2025_11_25 => capabilities["tasks"]["requests"]["tools"]["call"].is_object(),
        _ => revision.is_modern() && has_extension(capabilities),
    }
}

pub(crate) fn has_extension(capabilities: &Value) -> bool {
    capabilities["extensions"][EXTENSION].is_object()
}

/// Whether a request may be answered with a task.
pub(crate) fn are_allowed_by(request: &Value, revision: Revision) -> bool {
    match revision.is_modern() {
        true => has_extension(request.meta(CAPABILITIES_KEY)),
        false => request["params"]["task"].is_object(),
    }
}

pub(crate) fn declare_extension(request: &mut Value) {
    request["params"]["_meta"][CAPABILITIES_KEY]["extensions"][EXTENSION] = json!({});
}

/// What a tool of 2025-11-25 says about tasks.
pub(crate) fn support(tool: &Value) -> &str {
    tool["execution"]["taskSupport"].as_str().unwrap_or("forbidden")
}

/// The id of the task that a message of 2025-11-25 says it belongs to; null if it names none.
pub(crate) fn related(message: &Value) -> &Value {
    &message.meta(RELATED_KEY)["taskId"]
}

/// Makes a result or parameters name a task.
pub(crate) fn relate(mut body: Value, id: &Value) -> Value {
    if id.is_string() && body.is_object() && body.get("_meta").is_none_or(Value::is_object) {
        body["_meta"][RELATED_KEY] = json!({ "taskId": id });
    }
    body
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tools_own_field_named_task_is_no_task() {
        let own = json!({ "content": [], "task": { "taskId": "T-1", "title": "Buy milk" } });
        assert_eq!(created(&own, Revision::V2025_11_25), None);
        let bare = json!({ "task": { "status": "working" } });
        assert_eq!(created(&bare, Revision::V2025_11_25), Some(&bare["task"]));
        assert_eq!([created(&bare, Revision::V2025_06_18), created(&bare, Revision::MODERN)], [None, None]);
    }
}
