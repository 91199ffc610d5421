//! The texts of a rule, all of which GitHub requires.

use serde_json::{Value, json};

use crate::View;
use crate::problem::{Problem, UNKNOWN_MEMBER};

/// GitHub's limit for a description, in characters.
const LONGEST: usize = 1024;

pub(super) fn describe(problem: &Problem, view: &View) -> Value {
    let id = problem.rule;
    let (summary, explanation) = match view.rules.get(id) {
        Some(texts) => texts.clone(),
        None if id == UNKNOWN_MEMBER => (
            "A command, flag, setting, variable or route could not be judged.".to_owned(),
            "Nothing shows whether it has an effect, and `--deny unknown` fails the run on that. The result says what \
             is missing. Add a scenario that uses it, or waive it with a reason."
                .to_owned(),
        ),
        None => (format!("upheld reports `{id}`."), format!("`upheld explain {id}` says what it asks for, and why.")),
    };
    let mut rule = json!({
        "id": id,
        "name": id,
        "shortDescription": { "text": shortened(&summary) },
        "fullDescription": { "text": shortened(explanation.split("\n\n").next().unwrap_or(&summary)) },
        "help": { "text": explanation, "markdown": explanation },
    });
    if let Some(source) = problem.source.filter(|source| source.starts_with("https://")) {
        rule["helpUri"] = source.into();
    }
    rule
}

fn shortened(text: &str) -> String {
    if text.chars().count() <= LONGEST {
        text.to_owned()
    } else {
        text.chars().take(LONGEST - 1).chain(['…']).collect()
    }
}
