//! The processes that the program starts: what they are given, and whether they end.

use indexmap::IndexMap;
use rayon::prelude::*;
use upheld_registry::{Direction, Registry, variable_matches};
use upheld_report::Kind;
use upheld_sandbox::{Launch, Trace};

use super::{Baselines, baseline, case, single_case};
use crate::evidence::echo::Terms;
use crate::facts::{Facts, Incident, MemberId, MemberResult, Verdict};
use crate::runner::situation::Variation;
use crate::runner::{Sampler, shell_line};

/// How many runs that pass a flag to a child are repeated without it.
const RUNS_FOR_A_FLAG: usize = 4;
/// Shells and runtimes set these for every child.
const CUSTOMARY: [&str; 17] = [
    "_", "PWD", "OLDPWD", "SHLVL", "PATH", "HOME", "TERM", "LANG", "LC_*", "LD_*", "PYTHON*", "PYENV*", "NODE_*",
    "npm_*", "RUST*", "CARGO*", "COLUMNS",
];

/// One start of a child, and the run that it was in.
struct Start<'a> {
    sampler: &'a Sampler<'a>,
    variation: Variation,
    launch: Launch,
}

impl Start<'_> {
    fn passes(&self, pattern: &str) -> bool {
        self.launch.env.iter().any(|(name, _)| variable_matches(pattern, name))
            || self.variation.env.contains_key(pattern)
    }

    fn incident(&self, id: MemberId, detail: String, certain: bool) -> Incident {
        Incident { id, detail, case: single_case(self.sampler, &self.variation), certain }
    }
}

/// Launches are recorded only where something is declared about them.
pub(super) fn trace(registry: &Registry) -> Option<Trace> {
    let has_outbound = registry.env.values().any(|variable| variable.direction != Direction::In);
    (has_outbound || registry.program.env_prefix.is_some() || !registry.probe.children.is_empty()).then(Trace::default)
}

pub(super) fn gather(baselines: &Baselines, facts: &mut Facts) {
    let mut starts = Vec::new();
    for sampler in &baselines.samplers {
        for (variation, seen) in sampler.history(|seen| !seen.launches.is_empty()) {
            // `#!/usr/bin/env` and the like only hand over to the program itself, and what `around` starts is not its child.
            let is_itself = |launch: &&Launch| {
                let argv = &sampler.runner.program.argv;
                let is_wrapped = sampler.situation.scenario.around.is_some();
                ((launch.depth == 0 || is_wrapped) && launch.args.iter().any(|word| argv.contains(word)))
                    || (is_wrapped
                        && launch.depth <= 1
                        && !launch.env.iter().any(|(name, _)| baselines.registry.env.contains_key(name)))
            };
            let launches = seen.launches.iter().filter(|launch| !is_itself(launch));
            starts.extend(launches.map(|launch| Start {
                sampler,
                variation: variation.clone(),
                launch: launch.clone(),
            }));
        }
    }
    outbound(baselines, &starts, facts);
    if baselines.runner.stopped().is_some() {
        return;
    }
    facts.undeclared_variables = undeclared(baselines.registry, &starts);
    facts.idle_child_flags =
        baselines.runner.unless_stopped(|| idle_flags(baselines.registry, &starts)).unwrap_or_default();
    for leak in baselines.samplers.iter().filter_map(|sampler| leak(baselines.registry, sampler)) {
        if !facts.leaks.iter().any(|known| known.id.name == leak.id.name && known.id.command == leak.id.command) {
            facts.leaks.push(leak);
        }
    }
}

fn outbound(baselines: &Baselines, starts: &[Start], facts: &mut Facts) {
    for (name, variable) in baselines.registry.env.iter().filter(|(_, variable)| variable.direction != Direction::In) {
        let id = MemberId::new(Kind::Env, name, "", &["env", name]);
        if !baselines.scope.includes(&id) {
            continue;
        }
        let verdict = match (starts.iter().find(|start| start.passes(name)), starts.first()) {
            (Some(given), _) => {
                let (child, scenario) = (&given.launch.name, &given.sampler.situation.scenario.name);
                let of_mode = |sampler: &Sampler| -> Vec<&Start> {
                    starts
                        .iter()
                        .filter(|start| std::ptr::eq(start.sampler, sampler) && start.launch.name == *child)
                        .collect()
                };
                let modes = baselines
                    .samplers
                    .iter()
                    .filter(|sampler| sampler.situation.scenario.name == *scenario)
                    .map(|sampler| of_mode(sampler));
                let lacking = modes
                    .filter(|starts| !starts.iter().any(|start| start.passes(name)))
                    .find_map(|starts| starts.first().copied());
                let detail = format!("`{child}` gets it in {}, and not here", given.sampler.situation.label());
                let lacking = lacking.filter(|_| baselines.runner.stopped().is_none());
                facts.missing_variables.extend(lacking.map(|start| start.incident(id.clone(), detail, true)));
                Verdict::Seen(format!("`{child}` receives it ({})", given.sampler.situation.label()))
            }
            (None, _) if baselines.runner.stopped().is_some() => Verdict::Unknown(baselines.why_stopped()),
            (None, Some(start)) => {
                let detail = format!("`{}` is started without it, and no other child gets it", start.launch.name);
                facts.missing_variables.push(start.incident(id.clone(), detail, true));
                Verdict::Refused
            }
            (None, None) => Verdict::Unknown("no scenario was seen to start a child process".to_owned()),
        };
        if variable.direction == Direction::Out {
            facts.results.push(MemberResult::new(id, verdict));
        }
    }
}

fn undeclared(registry: &Registry, starts: &[Start]) -> Vec<Incident> {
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
                let id = MemberId::new(Kind::Env, name, "", &["program"]);
                found.entry(name).or_insert_with(|| start.incident(id, start.launch.name.clone(), is_own));
            }
        }
    }
    found.into_values().collect()
}

fn idle_flags(registry: &Registry, starts: &[Start]) -> Vec<Incident> {
    let is_declared = |start: &&Start| {
        registry.probe.children.iter().any(|child| child.rsplit('/').next() == Some(&start.launch.name))
    };
    let mut uses: IndexMap<(&str, &str), Vec<(&Start, usize)>> = IndexMap::new();
    for start in starts.iter().filter(is_declared) {
        let options = start.launch.args.iter().take_while(|word| *word != "--").enumerate();
        for (index, word) in options.filter(|(_, word)| word.len() > 1 && word.starts_with('-')) {
            let known = uses.entry((&start.launch.name, word.split('=').next().unwrap_or(word))).or_default();
            if known.len() < RUNS_FOR_A_FLAG
                && !known.iter().any(|(other, _)| {
                    other.launch.args == start.launch.args && std::ptr::eq(other.sampler, start.sampler)
                })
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
            let terms = Terms {
                names: vec![flag.to_owned()],
                values: value.into_iter().cloned().collect(),
                program: child.to_owned(),
            };
            let whole = Variation { terminal, ..start.variation.clone() };
            let readings = [Some(&args[*index..=*index]), value.map(|_| &args[*index..index + 2])];
            let without = |words: &[String]| Variation {
                trace: Some(Trace::withholding(child, words.to_vec())),
                ..whole.clone()
            };
            readings.into_iter().flatten().any(|words| start.sampler.compare(&whole, &without(words), &terms).is_same())
        };
        let (start, _) = uses.first().filter(|_| uses.iter().all(|one| idle_in(one, false) && idle_in(one, true)))?;
        let id = MemberId::new(Kind::Flag, flag, &start.sampler.situation.scenario.command, &["probe", "children"]);
        Some(start.incident(id, shell_line([&start.launch.name].into_iter().chain(&start.launch.args)), true))
    };
    Vec::from_iter(uses).into_par_iter().filter_map(judge).collect()
}

fn leak(registry: &Registry, sampler: &Sampler) -> Option<Incident> {
    let scenario = &sampler.situation.scenario;
    let mut leaking = sampler.history(|seen| !seen.survivors.is_empty() && !scenario.daemon).into_iter();
    let (variation, seen) =
        leaking.find(|(variation, _)| sampler.runs(variation, 2).iter().all(|run| !run.survivors.is_empty()))?;
    let mut id = baseline::scenario_id(registry, sampler);
    let flag = variation
        .flags
        .iter()
        .rev()
        .find(|(_, word)| word.starts_with('-'))
        .and_then(|(_, word)| word.split('=').next());
    let command = Some(&scenario.command).filter(|command| !command.is_empty()).unwrap_or(&registry.program.name);
    id.name = flag.unwrap_or(command).to_owned();
    let case = if variation == *sampler.plain() {
        single_case(sampler, &variation)
    } else {
        case(sampler, sampler.plain(), &variation, None)
    };
    Some(Incident { id, detail: seen.survivors.iter().min()?.clone(), case, certain: true })
}
