//! `upheld explain`.

use anyhow::{Result, anyhow};
use clap::Args;
use upheld_report::Outcome;

use crate::output::print;

/// Explain a rule, an MCP check or an MCP requirement.
#[derive(Args)]
pub struct Explain {
    /// The id of a rule, a check or a requirement. Without one, the rules are listed.
    #[arg(value_name = "RULE-OR-CHECK")]
    id: Option<String>,
}

impl Explain {
    pub fn run(self) -> Result<Outcome> {
        let rules = upheld_guards::rules();
        let Some(id) = self.id else {
            print(&rules.iter().map(|rule| format!("{:21} {}\n", rule.id, rule.summary)).collect::<String>())?;
            return Ok(Outcome::Upheld);
        };
        let of_rule = rules.iter().find(|rule| rule.id == id).map(|rule| {
            format!("{id}: {}\nReported by: {}\n\n{}\n", rule.summary, rule.commands.join(", "), rule.explanation)
        });
        let text = of_rule.or_else(|| upheld_conformance::explain(&id)).ok_or_else(|| {
            let known = rules.iter().map(|rule| rule.id).chain(upheld_conformance::check_ids());
            match upheld_registry::closest(&id, known) {
                Some(near) => anyhow!("there is no rule or check `{id}`\nhelp: did you mean `{near}`?"),
                None => anyhow!("there is no rule or check `{id}`\nhelp: `upheld explain` lists the rules"),
            }
        })?;
        print(&text)?;
        Ok(Outcome::Upheld)
    }
}
