//! A mock of 2025-11-25 that has the client run a task.

use serde_json::{Value, json};

use super::questions::{self, Question};
use crate::mock::ConnectionId;
use crate::mock::rule::{Reply, Rule};
use crate::mock::writer::Writer;
use crate::wire::message::{ELICITATION, SAMPLING};
use crate::wire::tasks::{GET, RESULT};

/// The names of its requests. Those for the task that was created go by their methods.
pub(crate) const AS_TASK: &str = "a request as a task";
pub(crate) const UNKNOWN_TASK: &str = "tasks/get with an unknown id";

/// The first request that a client with these capabilities serves as a task.
pub(crate) fn request_as_task(capabilities: &Value) -> Option<Question> {
    let requests = &capabilities["tasks"]["requests"];
    let is_announced = |question: &Question| match question.method {
        ELICITATION => requests["elicitation"]["create"].is_object(),
        method => method == SAMPLING && requests["sampling"]["createMessage"].is_object(),
    };
    let mut question = questions::announced(capabilities).into_iter().rfind(is_announced)?;
    question.params["task"] = json!({ "ttl": 60_000 });
    Some(Question { name: AS_TASK, ..question })
}

pub(super) fn rule() -> Rule {
    Rule::on("tools/call", |call| {
        let (connection, is_first) = (call.arrival.connection(), call.mock.record.borrow().triggered_at.is_none());
        let question = request_as_task(&call.mock.record.borrow().announced);
        let Some(question) = question.filter(|_| is_first) else { return call.next() };
        call.mock.mark_trigger();
        call.next().instead(|response| {
            Reply::stream(response, |writer, response| async move {
                delegate(&writer, connection, question).await;
                writer.respond(response).await;
            })
        })
    })
}

async fn delegate(writer: &Writer, connection: ConnectionId, question: Question) {
    questions::ask(writer, connection.clone(), vec![question]).await;
    let id = writer.mock.record.borrow().response_to(AS_TASK).map(|it| it.message["result"]["task"]["taskId"].clone());
    let Some(id) = id.filter(Value::is_string) else { return };
    let unknown = Question { name: UNKNOWN_TASK, ..Question::new(GET, json!({ "taskId": "upheld-never-issued" })) };
    let [get, result] = [GET, RESULT].map(|method| Question::new(method, json!({ "taskId": id })));
    questions::ask(writer, connection, vec![get, unknown, result]).await;
}
