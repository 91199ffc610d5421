//! The processes that the program starts: what they are given, and whether they end.

use indexmap::IndexMap;
use rayon::prelude::*;
use upheld_registry::{Direction, Registry, variable_matches};
use upheld_report::Kind;
use upheld_sandbox::{Launch, Trace};

use super::{Ground, baseline, case, lone_case};
use crate::effect::evidence::echo::Spoken;
use crate::effect::facts::{Facts, Sighting, Standing, Study, Topic};
use crate::effect::lab::situation::Variation;
use crate::effect::lab::{Stage, shell_line};

/// How many runs that pass a flag to a child are repeated without it.
const RUNS_FOR_A_FLAG: usize = 4;
/// Shells and runtimes set these for every child.
const CUSTOMARY: [&str; 17] = [
    "_", "PWD", "OLDPWD", "SHLVL", "PATH", "HOME", "TERM", "LANG", "LC_*", "LD_*", "PYTHON*", "PYENV*", "NODE_*",
    "npm_*", "RUST*", "CARGO*", "COLUMNS",
];

/// One start of a child, and the run that it was in.
struct Start<'a> {
    stage: &'a Stage<'a>,
    variation: Variation,
    launch: Launch,
}

impl Start<'_> {
    fn passes(&self, pattern: &str) -> bool {
        self.launch.env.iter().any(|(name, _)| variable_matches(pattern, name))
            || self.variation.env.contains_key(pattern)
    }

    fn sighting(&self, topic: Topic, detail: String, certain: bool) -> Sighting {
        Sighting { topic, detail, case: lone_case(self.stage, &self.variation), certain }
    }
}

/// Launches are recorded only where something is declared about them.
pub(super) fn trace(registry: &Registry) -> Option<Trace> {
    let has_outbound = registry.env.values().any(|variable| variable.direction != Direction::In);
    (has_outbound || registry.program.env_prefix.is_some() || !registry.probe.children.is_empty()).then(Trace::default)
}

pub(super) fn gather(ground: &Ground, facts: &mut Facts) {
    let mut starts = Vec::new();
    for stage in &ground.stages {
        for (variation, seen) in stage.history(|seen| !seen.launches.is_empty()) {
            // `#!/usr/bin/env` and the like only hand over to the program itself, and what `around` starts is not its child.
            let is_itself = |launch: &&Launch| {
                let argv = &stage.lab.program.argv;
                let is_wrapped = stage.situation.scenario.around.is_some();
                ((launch.depth == 0 || is_wrapped) && launch.args.iter().any(|word| argv.contains(word)))
                    || (is_wrapped
                        && launch.depth <= 1
                        && !launch.env.iter().any(|(name, _)| ground.registry.env.contains_key(name)))
            };
            let launches = seen.launches.iter().filter(|launch| !is_itself(launch));
            starts.extend(launches.map(|launch| Start { stage, variation: variation.clone(), launch: launch.clone() }));
        }
    }
    outbound(ground, &starts, facts);
    facts.undeclared_variables = undeclared(ground.registry, &starts);
    facts.idle_child_flags = idle_flags(ground.registry, &starts);
    for leak in ground.stages.iter().filter_map(|stage| leak(ground.registry, stage)) {
        if !facts
            .leaks
            .iter()
            .any(|known| known.topic.name == leak.topic.name && known.topic.command == leak.topic.command)
        {
            facts.leaks.push(leak);
        }
    }
}

fn outbound(ground: &Ground, starts: &[Start], facts: &mut Facts) {
    for (name, variable) in ground.registry.env.iter().filter(|(_, variable)| variable.direction != Direction::In) {
        let topic = Topic::new(Kind::Env, name, "", &["env", name]);
        if !ground.scope.includes(&topic) {
            continue;
        }
        let standing = match (starts.iter().find(|start| start.passes(name)), starts.first()) {
            (Some(given), _) => {
                let (child, scenario) = (&given.launch.name, &given.stage.situation.scenario.name);
                let of_mode = |stage: &Stage| -> Vec<&Start> {
                    starts
                        .iter()
                        .filter(|start| std::ptr::eq(start.stage, stage) && start.launch.name == *child)
                        .collect()
                };
                let modes = ground
                    .stages
                    .iter()
                    .filter(|stage| stage.situation.scenario.name == *scenario)
                    .map(|stage| of_mode(stage));
                let lacking = modes
                    .filter(|starts| !starts.iter().any(|start| start.passes(name)))
                    .find_map(|starts| starts.first().copied());
                let detail = format!("`{child}` gets it in {}, and not here", given.stage.situation.label());
                facts.missing_variables.extend(lacking.map(|start| start.sighting(topic.clone(), detail, true)));
                Standing::Seen(format!("`{child}` receives it ({})", given.stage.situation.label()))
            }
            (None, Some(start)) => {
                let detail = format!("`{}` is started without it, and no other child gets it", start.launch.name);
                facts.missing_variables.push(start.sighting(topic.clone(), detail, true));
                Standing::Refused
            }
            (None, None) => Standing::Unknown("no scenario was seen to start a child process".to_owned()),
        };
        if variable.direction == Direction::Out {
            facts.studies.push(Study::new(topic, standing));
        }
    }
}

fn undeclared(registry: &Registry, starts: &[Start]) -> Vec<Sighting> {
    let has_outbound = registry.env.values().any(|variable| variable.direction != Direction::In);
    let flags = || registry.flags.values().chain(registry.commands.values().flat_map(|command| command.flags.values()));
    let channels = registry
        .settings
        .values()
        .filter_map(|setting| setting.env.as_ref())
        .chain(flags().filter_map(|flag| flag.env.as_ref()));
    let known: Vec<&str> = registry.env.keys().chain(channels).map(String::as_str).chain(CUSTOMARY).collect();
    let mut found = IndexMap::new();
    for start in starts {
        for (name, _) in
            start.launch.env.iter().filter(|(name, _)| !known.iter().any(|pattern| variable_matches(pattern, name)))
        {
            let is_own = registry.program.env_prefix.as_ref().is_some_and(|prefix| name.starts_with(prefix));
            if is_own || (has_outbound && start.launch.depth == 1) {
                let topic = Topic::new(Kind::Env, name, "", &["program"]);
                found.entry(name).or_insert_with(|| start.sighting(topic, start.launch.name.clone(), is_own));
            }
        }
    }
    found.into_values().collect()
}

fn idle_flags(registry: &Registry, starts: &[Start]) -> Vec<Sighting> {
    let is_declared = |start: &&Start| {
        registry.probe.children.iter().any(|child| child.rsplit('/').next() == Some(&start.launch.name))
    };
    let mut uses: IndexMap<(&str, &str), Vec<(&Start, usize)>> = IndexMap::new();
    for start in starts.iter().filter(is_declared) {
        let options = start.launch.args.iter().take_while(|word| *word != "--").enumerate();
        for (index, word) in options.filter(|(_, word)| word.len() > 1 && word.starts_with('-')) {
            let known = uses.entry((&start.launch.name, word.split('=').next().unwrap_or(word))).or_default();
            if known.len() < RUNS_FOR_A_FLAG
                && !known
                    .iter()
                    .any(|(other, _)| other.launch.args == start.launch.args && std::ptr::eq(other.stage, start.stage))
            {
                known.push((start, index));
            }
        }
    }
    let judge = |((child, flag), uses): ((&str, &str), Vec<(&Start, usize)>)| {
        // Whether the next word is the flag's value is not known, so both readings are tried.
        let idle_in = |(start, index): &(&Start, usize), terminal: bool| {
            let args = &start.launch.args;
            let value = args.get(index + 1).filter(|next| !next.starts_with('-') && args[*index] == flag);
            let spoken = Spoken {
                names: vec![flag.to_owned()],
                values: value.into_iter().cloned().collect(),
                speaker: child.to_owned(),
            };
            let whole = Variation { terminal, ..start.variation.clone() };
            let readings = [Some(&args[*index..=*index]), value.map(|_| &args[*index..index + 2])];
            let without = |words: &[String]| Variation {
                trace: Some(Trace::withholding(child, words.to_vec())),
                ..whole.clone()
            };
            readings.into_iter().flatten().any(|words| start.stage.compare(&whole, &without(words), &spoken).is_same())
        };
        let (start, _) = uses.first().filter(|_| uses.iter().all(|one| idle_in(one, false) && idle_in(one, true)))?;
        let topic = Topic::new(Kind::Flag, flag, &start.stage.situation.scenario.command, &["probe", "children"]);
        Some(start.sighting(topic, shell_line([&start.launch.name].into_iter().chain(&start.launch.args)), true))
    };
    Vec::from_iter(uses).into_par_iter().filter_map(judge).collect()
}

fn leak(registry: &Registry, stage: &Stage) -> Option<Sighting> {
    let scenario = &stage.situation.scenario;
    let mut leaking = stage.history(|seen| !seen.survivors.is_empty() && !scenario.daemon).into_iter();
    let (variation, seen) =
        leaking.find(|(variation, _)| stage.runs(variation, 2).iter().all(|run| !run.survivors.is_empty()))?;
    let mut topic = baseline::scenario_topic(registry, stage);
    let flag = variation
        .flags
        .iter()
        .rev()
        .find(|(_, word)| word.starts_with('-'))
        .and_then(|(_, word)| word.split('=').next());
    let command = Some(&scenario.command).filter(|command| !command.is_empty()).unwrap_or(&registry.program.name);
    topic.name = flag.unwrap_or(command).to_owned();
    let case = if variation == *stage.plain() {
        lone_case(stage, &variation)
    } else {
        case(stage, stage.plain(), &variation, None)
    };
    Some(Sighting { topic, detail: seen.survivors.iter().min()?.clone(), case, certain: true })
}
