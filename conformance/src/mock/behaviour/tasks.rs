//! A mock whose tool runs as a task, in the design of its revision. It sends no notifications about them.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use super::handshake::is_handshake;
use super::task_state::MockTask;
use super::trigger::{ASK, HOLD};
use super::{questions, task_delegation};
use crate::mock::rule::{Call, Reply, Rule};
use crate::mock::scenario::TaskPlan;
use crate::mock::state::lock;
use crate::wire::message::{self, INVALID_PARAMS, METHOD_NOT_FOUND, MISSING_CAPABILITY, Message};
use crate::wire::tasks::{self, CANCEL, EXTENSION, GET, LIST, RESULT, UPDATE};

/// A client that makes more tasks than this finds the oldest gone.
const KEPT: usize = 256;

type Task = Arc<Mutex<MockTask>>;

pub(super) fn rules(plan: TaskPlan) -> Vec<Rule> {
    if plan == TaskPlan::Delegates {
        return vec![task_delegation::rule()];
    }
    let all: Arc<Mutex<Vec<Task>>> = Arc::default();
    let is_own_call = |call: &Call| call.method() == "tools/call" && call.params()["name"] == call.mock.tool;
    let (created, served) = (all.clone(), all);
    vec![
        Rule::new(is_handshake, move |call| {
            call.next().edit(|result| announce(call, plan, &mut result["capabilities"]))
        }),
        Rule::on("tools/list", move |call| call.next().edit(|result| mark_tool(call, plan, result))),
        Rule::new(is_own_call, move |call| call.next().instead(|response| create(call, plan, &created, response))),
        Rule::new(|call| call.method().starts_with("tasks/"), move |call| serve(call, plan, &served)),
    ]
}

fn announce(call: &Call, plan: TaskPlan, capabilities: &mut Value) {
    if call.mock.is_modern() {
        capabilities["extensions"][EXTENSION] = json!({});
    } else if plan != TaskPlan::Unannounced {
        capabilities["tasks"] = json!({ "list": {}, "cancel": {}, "requests": { "tools": { "call": {} } } });
    }
}

fn mark_tool(call: &Call, plan: TaskPlan, list: &mut Value) {
    let support = match plan {
        TaskPlan::Unannounced => "optional",
        TaskPlan::Forbidden => "forbidden",
        _ => "required",
    };
    if let Some(tool) = list["tools"].get_mut(0).filter(|_| !call.mock.is_modern()) {
        tool["execution"] = json!({ "taskSupport": support });
    }
}

fn create(call: &Call, plan: TaskPlan, all: &Mutex<Vec<Task>>, mut response: Value) -> Reply {
    let is_asked = tasks::are_allowed_by(&call.arrival.message, call.mock.scenario.protocol.revision);
    let refuse = |text| Reply::Response(call.error(METHOD_NOT_FOUND, text));
    let plan = match plan {
        TaskPlan::Forbidden if is_asked => return refuse("The tool cannot be called as a task"),
        TaskPlan::Forbidden | TaskPlan::Unannounced => return Reply::Response(response),
        _ if !is_asked && !call.mock.is_modern() => return refuse("The tool must be called as a task"),
        _ if !is_asked => {
            let mut error = call.error(MISSING_CAPABILITY, "The tool needs the tasks extension");
            error["error"]["data"] = json!({ "requiredCapabilities": { "extensions": { EXTENSION: {} } } });
            return Reply::Refusal(400, error);
        }
        TaskPlan::OnTrigger if call.arrival.said().starts_with(ASK) => TaskPlan::NeedsInput,
        TaskPlan::OnTrigger if call.arrival.said().starts_with(HOLD) => TaskPlan::Lasts(call.mock.timeout * 4),
        TaskPlan::OnTrigger => TaskPlan::Completes,
        plan => plan,
    };
    call.mock.mark_trigger();
    let mut task = MockTask::new(call, plan, response["result"].take());
    let mut state = task.state();
    task.begin();
    let all = &mut *lock(all);
    all.drain(..all.len().saturating_sub(KEPT));
    all.push(Arc::new(Mutex::new(task)));
    if call.mock.is_modern() {
        state["resultType"] = "task".into();
        return call.result(state);
    }
    call.result(json!({ "task": state }))
}

fn serve(call: &Call, plan: TaskPlan, all: &Mutex<Vec<Task>>) -> Reply {
    // Behind a gateway, a task belongs to the session or process that made it.
    let is_visible = |task: &&Task| plan != TaskPlan::OnTrigger || lock(task).owner == call.arrival.connection();
    let visible: Vec<Task> = lock(all).iter().filter(is_visible).cloned().collect();
    let is_modern = call.mock.is_modern();
    let own_methods: &[&str] = if is_modern { &[GET, UPDATE, CANCEL] } else { &[GET, RESULT, LIST, CANCEL] };
    if !own_methods.contains(&call.method()) {
        return call.next();
    }
    if call.method() == LIST {
        return call.result(json!({ "tasks": Value::from_iter(visible.iter().map(|task| lock(task).state())) }));
    }
    let refuse = |text| Reply::Response(call.error(INVALID_PARAMS, text));
    let Some(shared) = visible.iter().find(|task| lock(task).id == call.params()["taskId"]) else {
        return refuse("No such task");
    };
    // Without a `resultType` the mock would add the hints for caches, whose `ttlMs` is another.
    let answer = |mut result: Value| {
        if is_modern {
            result["resultType"] = "complete".into();
        }
        call.result(result)
    };
    let mut task = lock(shared);
    match call.method() {
        GET => task.poll().map_or_else(|| refuse("The task has expired"), answer),
        UPDATE => {
            task.take_input(call.params()["inputResponses"].members().map(|(key, _)| key.as_str()));
            answer(json!({}))
        }
        CANCEL => match (task.cancel(), is_modern) {
            (_, true) => answer(json!({})),
            (true, false) => answer(task.state()),
            (false, false) => refuse("The task has ended"),
        },
        _ => result(call, shared.clone(), &task),
    }
}

/// tasks/result, on which the task makes its requests.
fn result(call: &Call, shared: Task, task: &MockTask) -> Reply {
    let (id, connection, left) = (call.arrival.message["id"].clone(), call.arrival.connection(), task.time_left());
    let mut asked = task.unanswered();
    asked.iter_mut().for_each(|question| question.params = tasks::relate(question.params.take(), &task.id));
    // Inside a batch there is no stream to wait on.
    let unstreamed = call.error(INVALID_PARAMS, "tasks/result cannot be part of a batch");
    Reply::stream(unstreamed, move |writer, _| async move {
        questions::ask(&writer, connection, asked).await;
        let deadline = tokio::time::Instant::now() + left;
        while tokio::time::Instant::now() < deadline && !lock(&shared).has_ended() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        let response = match lock(&shared).finish() {
            Ok(result) => message::result(&id, result),
            Err((code, text)) => message::error(&id, code, text),
        };
        writer.respond(response).await;
    })
}
