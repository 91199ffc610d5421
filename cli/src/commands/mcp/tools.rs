//! The tools that may be called, with their arguments and the answers to their requests.

use anyhow::{Context, Result, ensure};
use clap::{ArgMatches, Args};
use serde_json::{Map, Value};
use upheld_conformance::{Options, ToolCall};

#[derive(Args)]
pub struct Tools {
    /// Each tool of a server that upheld may call several times, or the tool that a client calls, if not `echo`.
    #[arg(long, value_name = "NAME")]
    tool: Vec<String>,
    /// The arguments of the `--tool` before it, as a JSON object.
    #[arg(long, value_name = "JSON")]
    arguments: Vec<String>,
}

/// Keeps a flag for the command that runs one check again.
pub fn repeat(options: &mut Options, flag: &str, value: impl ToString) {
    options.invocation.extend([flag.to_owned(), value.to_string()]);
}

/// Each `--arguments` belongs to the last `--tool` before it, or else to the first tool.
pub fn apply(tools: &Tools, matches: &ArgMatches, options: &mut Options) -> Result<()> {
    let (names, all_arguments) = (&tools.tool, &tools.arguments);
    if !names.is_empty() {
        // As the only tool, it keeps the arguments of the saved one.
        let saved = options.tools.first().filter(|_| names.len() == 1 && options.tools.len() == 1);
        let arguments = saved.map(|tool| tool.arguments.clone()).unwrap_or_default();
        options.tools =
            names.iter().map(|name| ToolCall { name: name.clone(), arguments: arguments.clone() }).collect();
    }
    let positions = |id: &str| matches.indices_of(id).into_iter().flatten();
    let owners: Vec<usize> = positions("arguments")
        .map(|at| positions("tool").filter(|tool| *tool < at).count().saturating_sub(1))
        .collect();
    ensure!(
        owners.windows(2).all(|pair| pair[0] != pair[1]),
        "a tool has two `--arguments`; put each after its own `--tool`"
    );
    ensure!(owners.is_empty() || !options.tools.is_empty(), "`--arguments` needs `--tool`");
    for index in 0..options.tools.len() {
        names.get(index).into_iter().for_each(|name| repeat(options, "--tool", name));
        if let Some((_, json)) = owners.iter().zip(all_arguments).find(|(owner, _)| **owner == index) {
            options.tools[index].arguments = arguments(json)?;
            repeat(options, "--arguments", json);
        }
    }
    Ok(())
}

pub fn arguments(json: &str) -> Result<Map<String, Value>> {
    serde_json::from_str(json).context("the tool's arguments are not a JSON object")
}

pub fn answer(feature: &str, json: &str) -> Result<(String, Value)> {
    let result = serde_json::from_str(json).with_context(|| format!("the answer for {feature} is not valid JSON"))?;
    Ok((feature.to_owned(), result))
}
