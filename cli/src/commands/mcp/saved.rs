//! A subject that is saved in the registry.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use clap::ValueEnum;
use upheld_conformance::{Options, ToolCall};
use upheld_registry::{Loaded, McpSubject};

use super::flags::{self, FailOn};
use super::tools;

pub fn apply(path: &Path, name: &str, options: &mut Options) -> Result<()> {
    let file = if path.is_dir() { path.join("upheld.toml") } else { path.to_owned() };
    let registry = Loaded::open(&file)?.registry;
    let saved = registry.mcp.get(name).with_context(|| {
        let names: Vec<&str> = registry.mcp.keys().map(String::as_str).collect();
        let others = if names.is_empty() { String::new() } else { format!(", only {}", names.join(", ")) };
        format!("{} has no `[mcp.{name}]`{others}", file.display())
    })?;
    let root = std::path::absolute(&file)?.parent().map(Path::to_owned).unwrap_or_default();
    take(saved, &root, options).with_context(|| format!("{}, `[mcp.{name}]`", file.display()))?;

    let (own, all) = (options.role.check_ids(), upheld_conformance::check_ids());
    let claims = registry.claims.iter().filter(|claim| claim.mcp.as_ref().is_none_or(|subject| subject == name));
    let claims = claims.filter_map(|claim| Some((claim.check.clone()?, claim.title().to_owned())));
    options.claims =
        claims.filter(|(check, _)| own.contains(&check.as_str()) || !all.contains(&check.as_str())).collect();
    Ok(())
}

fn take(saved: &McpSubject, root: &Path, options: &mut Options) -> Result<()> {
    let seconds = |key, value: Option<f64>| value.map(|seconds| flags::duration(key, seconds)).transpose();
    let filled = |words: &[String]| words.iter().map(|word| word.replace("{root}", &root.to_string_lossy())).collect();
    (options.command, options.takeover) = (filled(&saved.command), filled(&saved.takeover));
    options.sessions = saved.sessions.map_or(options.sessions, |sessions| sessions as usize);
    options.load_time = seconds("load-time", saved.load_time)?.unwrap_or(options.load_time);
    options.directory = Some(root.to_owned());
    options.url.clone_from(&saved.url);
    options.revisions = flags::revisions(&saved.revisions)?;
    for (name, variable) in &saved.header_env {
        options.headers.push((name.clone(), flags::header_value(name, variable)?));
    }
    ensure!(saved.tool.is_some() || saved.arguments.is_none(), "`arguments` needs `tool`");
    let listed = saved.tools.iter().map(|tool| (&tool.name, &tool.arguments));
    for (name, json) in saved.tool.iter().map(|name| (name, &saved.arguments)).chain(listed) {
        let arguments = json.as_deref().map(tools::arguments).transpose()?.unwrap_or_default();
        options.tools.push(ToolCall { name: name.clone(), arguments });
    }
    for (feature, answers) in &saved.answers {
        options.answers.extend(answers.iter().map(|json| tools::answer(feature, json)).collect::<Result<Vec<_>>>()?);
    }
    options.allow_destructive = saved.allow_destructive;
    options.requirements = saved.requirements.as_ref().map(|file| root.join(file));
    options.config_template =
        saved.config_template.as_ref().map(|file| flags::template(&root.join(file), options.role)).transpose()?;
    if let Some(level) = &saved.fail_on {
        let level =
            FailOn::from_str(level, false).map_err(|_| anyhow!("`fail-on` is `must`, `should` or `practice`"))?;
        options.fail_on = level.into();
    }
    options.timeout = seconds("timeout", saved.timeout)?.unwrap_or(options.timeout);
    options.start_timeout = seconds("start-timeout", saved.start_timeout)?;
    options.client_timeout = seconds("client-timeout", saved.client_timeout)?;
    Ok(())
}
