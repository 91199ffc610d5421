//! Looks for an effect of each knob: alone, then on a terminal and in company.

use rayon::prelude::*;
use upheld_registry::typed;
use upheld_report::Kind;

use super::company::{self, Companion};
use super::knob::{Arity, Knob};
use super::search::{Context, Given, Tally, Trial, Witness};
use super::{Ground, followup, values};
use crate::effect::evidence::echo::has_whole;
use crate::effect::evidence::observation::Channel;
use crate::effect::evidence::refusal::Ground as Cause;
use crate::effect::facts::{Gap, Refused, Standing, Study};
use crate::effect::lab::Stage;

/// How many values are tried in each company.
const VALUES_IN_COMPANY: usize = 4;
const CONTEXTS_AFTER_REFUSAL: usize = 8;

/// A knob's results in one situation.
pub(super) struct Visit<'a> {
    pub(super) stage: &'a Stage<'a>,
    pub(super) witness: Option<Witness<'a>>,
    tally: Tally<'a>,
}

pub(super) struct Search<'a> {
    pub(super) ground: &'a Ground<'a>,
    knobs: &'a [Knob],
    companions: Vec<Companion<'a>>,
}

fn visit_alone<'a>(ground: &Ground<'a>, knob: &'a Knob) -> Vec<Visit<'a>> {
    let mut visits: Vec<Visit> = Vec::new();
    let mut stages: Vec<&Stage> =
        ground.stages.iter().copied().filter(|stage| knob.applies_in(&stage.situation)).collect();
    stages.sort_by_key(|stage| stage.situation.scenario.slow);
    for stage in stages {
        let scenario = &stage.situation.scenario;
        let is_proof = |visit: &Visit| visit.witness.is_some() && visit.stage.situation.scenario.name != scenario.name;
        if scenario.slow && visits.iter().any(is_proof) {
            break;
        }
        let mut tally = Tally::default();
        // One clear result is enough of a run that does not end.
        let is_hopeless = visits.iter().filter(|visit| visit.tally.cut).count() > 1;
        let trial = Trial::new(stage, knob, Context::default()).filter(|_| !is_hopeless && !carries_port(stage, knob));
        let witness =
            trial.and_then(|trial| knob.ways_in(&stage.situation).find_map(|way| trial.search(way, &mut tally)));
        visits.push(Visit { stage, witness, tally });
    }
    visits
}

/// A server that is not told its port cannot be found.
fn carries_port(stage: &Stage, knob: &Knob) -> bool {
    let own = || knob.clear(&stage.situation, &mut stage.plain().clone());
    stage.situation.listen.is_some() && own().is_some_and(|value| typed(&value).contains("{port}"))
}

fn companion<'a>(knob: &Knob, visits: &[Visit<'a>]) -> Option<Companion<'a>> {
    if knob.is_about_the_program() || knob.topic.kind == Kind::Argument {
        return None;
    }
    let proven = visits.iter().find_map(|visit| visit.witness.as_ref());
    let silent = || visits.iter().find_map(|visit| visit.tally.silent.first());
    let companion = proven.map(|witness| Companion {
        given: witness.given.clone(),
        growth: Some(witness.difference.growth()),
        writes: witness.difference.is_on(Channel::Files),
    });
    companion.or_else(|| Some(Companion { given: silent()?.0.clone(), growth: None, writes: false }))
}

pub(super) fn all<'a>(ground: &'a Ground<'a>, knobs: &'a [Knob]) -> Vec<Study> {
    let progress = ground.progress;
    let chosen: Vec<&Knob> = knobs.iter().filter(|knob| ground.scope.includes(&knob.topic)).collect();
    // Those that were not asked for are still needed as company.
    let shares_a_stage = |knob: &&Knob| {
        let has_both = |stage: &&Stage| {
            knob.applies_in(&stage.situation) && chosen.iter().any(|one| one.applies_in(&stage.situation))
        };
        ground.scope.includes(&knob.topic) || ground.stages.iter().any(has_both)
    };
    let needed: Vec<&Knob> = knobs.iter().filter(shares_a_stage).collect();
    progress.plan(needed.len() + chosen.len());
    let alone = needed.par_iter().with_max_len(1).map(|knob| (*knob, visit_alone(ground, knob)));
    let mut visited: Vec<(&Knob, Vec<Visit>)> = alone.inspect(|_| progress.advance()).collect();
    let search = Search {
        ground,
        knobs,
        companions: visited.iter().filter_map(|(knob, visits)| companion(knob, visits)).collect(),
    };
    visited.retain(|(knob, _)| ground.scope.includes(&knob.topic));
    visited
        .into_par_iter()
        .with_max_len(1)
        .map(|(knob, visits)| search.study(knob, visits))
        .inspect(|_| progress.advance())
        .collect()
}

impl<'a> Search<'a> {
    pub(super) fn contexts(&self, stage: &'a Stage<'a>, knob: &'a Knob, complaints: &str) -> Vec<Context<'a>> {
        let required = knob.requires.iter().filter_map(|name| {
            let is_it =
                |other: &Knob| other.applies_in(&stage.situation) && other.spellings().any(|typed| typed == name);
            let known = self
                .companions
                .iter()
                .find(|companion| is_it(companion.given.knob))
                .map(|companion| companion.given.clone());
            known.or_else(|| {
                let other = self.knobs.iter().find(|other| is_it(other))?;
                Trial::new(stage, other, Context::default())?.candidates(other.ways.first()?).into_iter().next()
            })
        });
        company::contexts(
            stage,
            knob,
            &self.companions,
            &required.collect::<Vec<_>>(),
            complaints,
            self.ground.scope.budget,
        )
    }

    fn escalate(&self, knob: &'a Knob, visit: &mut Visit<'a>) {
        let tally = &mut visit.tally;
        let is_known = |given: &Given| {
            !tally
                .refused
                .iter()
                .any(|(refused, refusal, _)| refused.way == given.way && refusal.ground == Cause::Unknown)
        };
        let mut givens: Vec<Given> = tally.silent.iter().map(|(given, _)| given.clone()).collect();
        if givens.is_empty() {
            givens.extend(tally.refused.iter().map(|(given, ..)| given.clone()).filter(is_known));
        }
        // Which channels work is asked later, of a value that shows something.
        let rank = |given: &Given| {
            givens.iter().filter(|other| other.way == given.way).position(|other| other.value == given.value)
        };
        let mut ranked: Vec<(usize, &Given)> =
            givens.iter().map(|given| (rank(given).unwrap_or_default(), given)).collect();
        ranked.sort_by_key(|(rank, given)| (values::is_default(&knob.domain, &given.value), *rank));
        if ranked.is_empty() || tally.cut {
            return;
        }
        let complaints = tally.refused.first().map(|(_, refusal, _)| refusal.reason()).unwrap_or_default();
        // What was refused alone is taken, if at all, in the company that is named for it.
        let most = if tally.silent.is_empty() { CONTEXTS_AFTER_REFUSAL } else { usize::MAX };
        for (index, context) in self.contexts(visit.stage, knob, &complaints).into_iter().take(most).enumerate() {
            let Some(trial) = Trial::new(visit.stage, knob, context) else { continue };
            let mut in_company = Tally::default();
            let count = if index < 4 { 2 * VALUES_IN_COMPANY } else { VALUES_IN_COMPANY };
            let attempt = |(_, given): &(usize, &Given<'a>)| {
                if in_company.cut { None } else { trial.attempt(given, &mut in_company) }
            };
            visit.witness = ranked.iter().take(count).find_map(attempt);
            // A value may be looked at only in this company.
            let offers = if visit.witness.is_none() { in_company.offers() } else { Vec::new() };
            visit.witness =
                visit.witness.take().or_else(|| offers.iter().find_map(|offer| trial.attempt(offer, &mut in_company)));
            if tally.silent.is_empty() && !trial.context.company.is_empty() {
                tally.silent = in_company.silent;
            }
            if visit.witness.is_some() {
                return;
            }
        }
    }

    /// Modes in which the knob stays silent although it works in another mode of the same scenario.
    fn silent_modes(&self, knob: &'a Knob, visits: &mut [Visit<'a>]) -> Vec<Gap> {
        let mut gaps = Vec::new();
        for index in 0..visits.len() {
            let situation = &visits[index].stage.situation;
            let is_sibling = |visit: &&Visit| visit.stage.situation.scenario.name == situation.scenario.name;
            let is_same_mode = |visit: &&Visit| {
                visit.stage.situation.mode == situation.mode
                    && visit.stage.situation.scenario.command == situation.scenario.command
            };
            // A knob that one mode gives and another does not is what tells them apart.
            let own = |visit: &Visit| knob.clear(&visit.stage.situation, &mut visit.stage.plain().clone());
            let makes_the_mode = visits.iter().filter(is_sibling).any(|visit| own(visit) != own(&visits[index]));
            if makes_the_mode || visits.iter().filter(is_same_mode).any(|visit| visit.witness.is_some()) {
                continue;
            }
            let working = visits
                .iter()
                .filter(is_sibling)
                .find_map(|visit| Some((visit.stage.situation.mode.clone()?, visit.witness.clone()?)));
            let Some((working, proof)) = working else { continue };
            let (visit, mut tally) = (&mut visits[index], Tally::default());
            visit.witness = Trial::new(visit.stage, knob, proof.context.clone())
                .and_then(|trial| trial.attempt(&proof.given, &mut tally));
            if visit.witness.is_none() {
                self.escalate(knob, visit);
            }
            if let (None, Some((_, case)), None) = (&visit.witness, tally.silent.first(), &tally.doubt) {
                gaps.push(Gap {
                    silent: situation.mode.clone().unwrap_or_default(),
                    working,
                    case: case.clone(),
                    proof: proof.case,
                });
            }
        }
        let mut seen = std::collections::HashSet::new();
        gaps.retain(|gap| seen.insert(gap.silent.clone()));
        gaps
    }

    fn study(&self, knob: &'a Knob, mut visits: Vec<Visit<'a>>) -> Study {
        if visits.iter().all(|visit| visit.witness.is_none()) {
            visits.iter_mut().any(|visit| {
                self.escalate(knob, visit);
                visit.witness.is_some()
            });
        }
        let mut study = Study::new(knob.topic.clone(), Standing::Refused);
        if knob.topic.kind != Kind::Argument {
            study.silent_modes = self.silent_modes(knob, &mut visits);
        }
        for command in visits.iter().map(|visit| &visit.stage.situation.scenario.command) {
            let works = visits
                .iter()
                .any(|visit| visit.witness.is_some() && visit.stage.situation.scenario.command == *command);
            if !works && *command != knob.topic.command && !study.silent_commands.contains(command) {
                study.silent_commands.push(command.clone());
            }
        }
        match visits.iter().find_map(|visit| visit.witness.as_ref()) {
            Some(witness) => {
                study.standing = Standing::Proven(witness.case.clone());
                followup::examine(self, knob, &visits, &mut study);
            }
            None if visits.iter().any(|visit| carries_port(visit.stage, knob)) => {
                study.standing = Standing::Seen("the server answers on the port that it names".to_owned());
            }
            None => study.standing = self.without_proof(knob, &visits, &mut study.refusals),
        }
        study
    }

    fn without_proof(&self, knob: &Knob, visits: &[Visit], refusals: &mut Vec<Refused>) -> Standing {
        if visits.is_empty() {
            let command = Some(&knob.topic.command).filter(|command| !command.is_empty());
            let none = command
                .map_or("there is no scenario for it".to_owned(), |command| format!("no scenario runs `{command}`"));
            return Standing::Unknown(
                knob.barred.clone().unwrap_or_else(|| self.ground.lack(|situation| knob.applies_in(situation), none)),
            );
        }
        let silent: Vec<_> = visits
            .iter()
            .flat_map(|visit| &visit.tally.silent)
            .filter(|(given, _)| !values::is_default(&knob.domain, &given.value))
            .collect();
        let refused: Vec<_> = visits.iter().flat_map(|visit| &visit.tally.refused).collect();
        let unknown_name = refused.iter().find(|(_, refusal, _)| refusal.ground == Cause::Unknown);
        let failed = self.ground.lack(|situation| knob.applies_in(situation), String::new());
        let doubt = visits.iter().find_map(|visit| visit.tally.doubt.clone());
        // A scenario that failed might have been the one to show it.
        if let Some(why) = doubt.or((!failed.is_empty() && unknown_name.is_none()).then_some(failed)) {
            return Standing::Unknown(why);
        }
        if let Some((_, case)) = silent.iter().find(|(_, case)| !case.diff.is_empty()).or(silent.first()) {
            let mut tried: Vec<String> = Vec::new();
            for (given, _) in
                silent.iter().filter(|(given, _)| knob.domain.arity != Arity::Switch && !given.value.is_null())
            {
                let value = format!("`{}`", typed(&given.value));
                tried.extend((!tried.contains(&value)).then_some(value));
            }
            return Standing::Silent {
                case: case.clone(),
                tried: tried.join(", "),
                guessed: silent.iter().all(|(given, _)| given.guessed),
            };
        }
        let Some((given, refusal, case)) =
            unknown_name.or(refused.iter().find(|(given, ..)| !given.guessed)).or(refused.first())
        else {
            return Standing::Unknown("no other value could be derived; give one in `try`".to_owned());
        };
        let reason = refusal.reason();
        let blames_another = self
            .knobs
            .iter()
            .flat_map(Knob::spellings)
            .any(|typed| has_whole(&reason, typed) && !knob.spellings().any(|own| own == typed));
        match refusal.ground {
            Cause::Unknown if knob.conditional => return Standing::Unknown("this build does not have it".to_owned()),
            Cause::Unknown => {}
            _ if given.guessed => {
                return Standing::Unknown(format!("every guessed value was refused; give one in `try` ({reason})"));
            }
            _ if blames_another || self.ground.scope.tentative => {
                return Standing::Unknown(format!("no scenario suits it ({reason})"));
            }
            _ => {}
        }
        refusals.push(Refused {
            what: String::new(),
            reason,
            case: case.clone(),
            certain: refusal.ground != Cause::Crash,
        });
        Standing::Refused
    }
}
