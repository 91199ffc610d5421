//! Which schemas hold for the messages of tasks, where their method alone does not say.

use serde_json::Value;

use super::{Judge, of_method};
use crate::Role;
use crate::wire::tasks::{self, CANCEL, CHANGED, GET, RESULT, UPDATE};

impl Judge {
    /// Judges a result if it belongs to a task, and says whether it does.
    pub(super) fn task_result(&mut self, result: &Value, method: &str) -> bool {
        let revision = self.sender.revision;
        let is_creation = tasks::created(result, revision).is_some()
            && (method == "tools/call" || (self.sender.role == Role::Client && !method.starts_with("tasks/")));
        match (revision.is_modern(), method) {
            (false, _) if is_creation => self.validate("/$defs/CreatedTask", result, "result"),
            // upheld asks a server for no other kind of task.
            (false, RESULT) if self.sender.role == Role::Server => self.tool_output(result, "result"),
            (true, _) if is_creation => {
                self.any_result(result);
                self.validate("/$defs/ExtensionTask", result, "result");
            }
            (true, GET | UPDATE | CANCEL) => {
                self.any_result(result);
                self.validate("/$defs/TaskAnswer", result, "result");
                if method == GET {
                    self.detailed_task(result, "result");
                }
            }
            _ => return false,
        }
        true
    }

    pub(super) fn task_params(&mut self, params: &Value, method: &str) {
        if method == CHANGED && self.sender.revision.is_modern() {
            self.detailed_task(params, "params");
        }
    }

    /// What holds for each result, but for the value of `resultType`, which the extension has its own rules for.
    fn any_result(&mut self, result: &Value) {
        let mut result = result.clone();
        result.get_mut("resultType").into_iter().for_each(|kind| *kind = "complete".into());
        self.validate("/$defs/Result", &result, "result");
    }

    fn detailed_task(&mut self, task: &Value, path: &str) {
        self.validate("/$defs/DetailedTask", task, path);
        if task["status"] == "completed" && task["result"].is_object() {
            self.tool_output(&task["result"], &format!("{path}.result"));
        }
    }

    fn tool_output(&mut self, result: &Value, path: &str) {
        self.validate(&of_method("tools/call", "result"), result, path);
    }
}
