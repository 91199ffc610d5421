//! Names the scenarios that are kept, and moves what several of them have into fixtures.

use std::collections::HashSet;

use indexmap::IndexMap;
use upheld_registry::{Fixture, Registry, Scenario};

/// Files that take less room than this in the registry read better where they are used.
const WORTH_SHARING: usize = 120;

fn free_name(taken: &mut HashSet<String>, wish: &str) -> String {
    let words = wish.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    let stem = words.collect::<Vec<_>>().join("-");
    let mut names = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
    names.find(|name| taken.insert(name.clone())).unwrap_or(stem)
}

/// Each scenario comes with the member that it is kept for. Its name will be none that `registry` has.
pub(super) fn arrange(
    registry: &Registry,
    mut kept: Vec<(Scenario, String)>,
) -> (Vec<Scenario>, IndexMap<String, Fixture>) {
    kept.sort_by_cached_key(|(scenario, member)| (scenario.command.clone(), member.clone()));
    let mut taken: HashSet<String> = registry.scenarios.iter().map(|scenario| scenario.name.clone()).collect();
    let named = |(mut scenario, member): (Scenario, String)| {
        let wish = format!("{} {member}", scenario.command);
        let wish = if wish.contains(char::is_alphanumeric) { wish } else { registry.program.name.clone() };
        (scenario.name, scenario.recorded) = (free_name(&mut taken, &wish), None);
        scenario
    };
    let mut scenarios: Vec<Scenario> = kept.into_iter().map(named).collect();
    let (mut fixtures, mut taken) = (IndexMap::new(), registry.fixtures.keys().cloned().collect());
    while let Some(fixture) = most_shared(&scenarios) {
        let name = free_name(&mut taken, if fixture.files.is_empty() { "setup" } else { "files" });
        for scenario in scenarios.iter_mut().filter(|scenario| has(scenario, &fixture)) {
            scenario.files.retain(|path, _| !fixture.files.contains_key(path));
            (scenario.fixture, scenario.setup) = (Some(name.clone()), None);
        }
        fixtures.insert(name, fixture);
    }
    (scenarios, fixtures)
}

fn has(scenario: &Scenario, fixture: &Fixture) -> bool {
    scenario.fixture.is_none()
        && scenario.setup == fixture.setup
        && fixture.files.iter().all(|(path, file)| scenario.files.get(path) == Some(file))
}

/// The files and setup that save the most room as a fixture.
fn most_shared(scenarios: &[Scenario]) -> Option<Fixture> {
    let open = || scenarios.iter().filter(|scenario| scenario.fixture.is_none());
    let common = |(one, other): (&Scenario, &Scenario)| {
        let mut fixture = Fixture::default();
        (fixture.files, fixture.setup) = (one.files.clone(), one.setup.clone());
        fixture.files.retain(|path, file| other.files.get(path) == Some(file));
        let size = serde_json::to_string(&fixture).map_or(0, |text| text.len());
        let users = open().filter(|scenario| has(scenario, &fixture)).count();
        (users > 1 && size >= WORTH_SHARING).then(|| (size * (users - 1), fixture))
    };
    let pairs =
        open().enumerate().flat_map(|(index, one)| open().skip(index + 1).take(16).map(move |other| (one, other)));
    let best = pairs.filter_map(common).min_by_key(|(saved, ..)| std::cmp::Reverse(*saved));
    best.map(|(_, fixture)| fixture)
}
