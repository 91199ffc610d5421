//! Each scenario names a fixture that exists, and each file has one content.

use super::Fault;
use crate::{Registry, ScenarioFile, closest};

pub(super) fn check(registry: &Registry) -> Result<(), Fault> {
    for (index, scenario) in registry.scenarios.iter().enumerate() {
        let at = ["scenario", &index.to_string()];
        if let Some(name) = scenario.fixture.as_ref().filter(|name| !registry.fixtures.contains_key(*name)) {
            let near = closest(name, registry.fixtures.keys().map(String::as_str));
            let suggestion = near.map_or(format!("add [fixture.{name}]"), |near| format!("did you mean `{near}`?"));
            return Err(Fault::new(&at, format!("there is no fixture `{name}`"), suggestion).field("fixture"));
        }
        let of_modes = scenario.modes.values().flat_map(|mode| mode.files.values());
        scenario.files.values().chain(of_modes).chain(&scenario.stdin).try_for_each(|it| file(&at, it))?;
    }
    let mut shared = registry.fixtures.iter();
    shared.try_for_each(|(name, fixture)| fixture.files.values().try_for_each(|it| file(&["fixture", name], it)))
}

fn file(at: &[&str], file: &ScenarioFile) -> Result<(), Fault> {
    let ScenarioFile::Detailed(details) = file else { return Ok(()) };
    let contents =
        [details.base64.is_some(), details.copy.is_some(), details.link.is_some() || !details.text.is_empty()];
    if contents.into_iter().filter(|given| *given).count() > 1 {
        return Err(Fault::new(
            at,
            "a file here has more than one source of content",
            "give one of `text`, `base64`, `copy` and `link`",
        ));
    }
    Ok(())
}
