//! Each version place, claim and parity says one thing, and no two of a kind share a name.

use std::collections::HashSet;

use super::Fault;
use crate::{MemberKind, ParitySet, Registry, VersionPlace};

pub(super) fn check(registry: &Registry) -> Result<(), Fault> {
    distinct("scenario", registry.scenarios.iter().map(|scenario| scenario.name.as_str()))?;
    distinct("parity", registry.parities.iter().map(|parity| parity.name.as_str()))?;
    if registry.generate.man_date.as_deref().is_some_and(|date| !is_date(date)) {
        return Err(Fault::new(&["generate", "man-date"], "this is not a date", "write it as \"2026-03-01\""));
    }
    for (index, place) in registry.versions.iter().enumerate() {
        version(&["version", &index.to_string()], place)?;
    }
    for (index, claim) in registry.claims.iter().enumerate() {
        if !claim.says.contains(char::is_alphanumeric) {
            let path = ["claim", &index.to_string(), "says"];
            return Err(Fault::new(&path, "this claim says nothing", "quote the sentence that makes it"));
        }
    }
    for (index, parity) in registry.parities.iter().enumerate() {
        set(&["parity", &index.to_string(), "left"], &parity.left)?;
        set(&["parity", &index.to_string(), "right"], &parity.right)?;
    }
    Ok(())
}

fn is_date(text: &str) -> bool {
    text.parse::<toml_edit::Datetime>().is_ok_and(|parsed| parsed.date.is_some() && parsed.time.is_none())
}

fn distinct<'a>(list: &str, names: impl Iterator<Item = &'a str>) -> Result<(), Fault> {
    let mut seen = HashSet::new();
    let Some((index, name)) = names.enumerate().find(|&(_, name)| !seen.insert(name)) else { return Ok(()) };
    Err(Fault::new(&[list, &index.to_string(), "name"], format!("a second {list} is named `{name}`"), "rename it"))
}

fn version(path: &[&str], place: &VersionPlace) -> Result<(), Fault> {
    if place.file.is_some() != place.args.is_empty() {
        let suggestion = "write `file = \"Cargo.toml\"`, or `args = [\"--version\"]`";
        return Err(Fault::new(path, "a version is stated in one `file` or printed for `args`", suggestion));
    }
    let in_file = usize::from(place.key.is_some()) + usize::from(place.constant.is_some());
    if in_file + usize::from(place.pattern.is_some()) > 1 || (in_file > 0 && place.file.is_none()) {
        let message = "a version is found by one of `key`, `constant` and `pattern`, and in output by `pattern` alone";
        return Err(Fault::new(path, message, "write one `[[version]]` for each place"));
    }
    placeholder(path, place.pattern.as_deref(), "{version}")
}

fn set(path: &[&str], set: &ParitySet) -> Result<(), Fault> {
    let sources = [set.kind.is_some(), set.file.is_some(), !set.args.is_empty(), !set.run.is_empty()];
    if sources.into_iter().filter(|&given| given).count() != 1 {
        let message = "a set comes from one of `kind`, `file`, `args` and `run`";
        return Err(Fault::new(path, message, "write, for example, `{ kind = \"route\" }`"));
    }
    if set.streaming.is_some() && set.kind != Some(MemberKind::Route) {
        return Err(Fault::new(path, "only routes stream", "remove `streaming`").field("streaming"));
    }
    if set.command.is_some() && !matches!(set.kind, Some(MemberKind::Command | MemberKind::Flag | MemberKind::Argument))
    {
        let message = "`command` narrows a set of commands, flags or arguments";
        return Err(Fault::new(path, message, "for the lines that the program prints, write `args`").field("command"));
    }
    placeholder(path, set.pattern.as_deref(), "{name}")
}

fn placeholder(path: &[&str], pattern: Option<&str>, placeholder: &str) -> Result<(), Fault> {
    if pattern.is_some_and(|pattern| pattern.matches(placeholder).count() != 1) {
        let message = format!("this pattern must contain `{placeholder}` exactly once");
        return Err(Fault::new(path, message, "write the text around it as it stands on the line").field("pattern"));
    }
    Ok(())
}
