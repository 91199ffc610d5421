//! What the search for one member's effect comes to.

use std::collections::HashSet;

use upheld_registry::typed;
use upheld_report::Kind;

use super::given::Given;
use super::member::{Arity, Member};
use super::search::{Search, Visit, carries_port};
use super::steps::Others;
use super::trial::{Attempts, Trial};
use super::{Baselines, followup, values};
use crate::evidence::refusal::{Cause, Refusal};
use crate::facts::{Effort, Gap, MemberResult, Refused, Verdict};

/// How many combinations a member gets in a mode in which it shows nothing, unless `budget` is given.
const COMBINATIONS_IN_A_MODE: usize = 16;

pub(super) fn result<'a>(baselines: &Baselines<'a>, others: &Others<'a>, search: &mut Search<'a>) -> MemberResult {
    let member = search.member;
    let mut result = MemberResult::new(member.id.clone(), Verdict::Refused);
    if member.id.kind != Kind::Argument {
        result.silent_modes = silent_modes(others, search, baselines.scope.budget.unwrap_or(COMBINATIONS_IN_A_MODE));
    }
    let (visits, command) = (&search.visits, |visit: &Visit| visit.sampler.situation.scenario.command.clone());
    for name in visits.iter().map(command) {
        let works = visits.iter().any(|visit| visit.proof.is_some() && command(visit) == name);
        if !works && name != member.id.command && !result.silent_commands.contains(&name) {
            result.silent_commands.push(name);
        }
    }
    result.verdict = match search.proof() {
        Some(proof) => {
            followup::examine(baselines, others, search, &mut result);
            Verdict::Proven(proof.case.clone())
        }
        None if visits.iter().any(|visit| carries_port(visit.sampler, member)) => {
            Verdict::Seen("the server answers on the port that it names".to_owned())
        }
        None => without_proof(baselines, others, search, &mut result.refusals),
    };
    result
}

/// Modes in which the member stays silent although it works in another mode of the same scenario.
fn silent_modes<'a>(others: &Others<'a>, search: &mut Search<'a>, budget: usize) -> Vec<Gap> {
    let (member, mut gaps) = (search.member, Vec::<Gap>::new());
    for index in 0..search.visits.len() {
        let (visits, sampler) = (&search.visits, search.visits[index].sampler);
        let situation = &sampler.situation;
        let siblings =
            || visits.iter().filter(|visit| visit.sampler.situation.scenario.name == situation.scenario.name);
        let is_same_mode = |visit: &&Visit| {
            let other = &visit.sampler.situation;
            other.mode == situation.mode && other.scenario.command == situation.scenario.command
        };
        // A member that one mode gives and another does not is what tells them apart.
        let makes_the_mode = siblings().any(|it| member.given_in(&it.sampler.situation) != member.given_in(situation));
        if makes_the_mode || visits.iter().filter(is_same_mode).any(|visit| visit.proof.is_some()) {
            continue;
        }
        let working = siblings().find_map(|visit| Some((visit.sampler.situation.mode.clone()?, visit.proof.clone()?)));
        let Some((working, proof)) = working else { continue };
        let mut attempts = Attempts::default();
        let trial = Trial::new(sampler, member, proof.combination.clone());
        search.visits[index].proof = trial.and_then(|trial| trial.attempt(&proof.given, &mut attempts));
        search.search_in(index, others, budget);
        let silent = situation.mode.clone().unwrap_or_default();
        if let (None, Some((_, case)), None) = (&search.visits[index].proof, attempts.silent.first(), &attempts.doubt)
            && gaps.iter().all(|gap| gap.silent != silent)
        {
            gaps.push(Gap { silent, working, case: case.clone(), proof: proof.case });
        }
    }
    gaps
}

/// Whether the complaint may be about a combination with another flag, and not about the member.
pub(super) fn blames_another(refusal: &Refusal, member: &Member, others: &Others) -> bool {
    let foreign = others.members.iter().filter(|other| !other.is_about_the_program()).flat_map(Member::spellings);
    foreign.filter(|typed| !member.spellings().any(|own| own == *typed)).any(|typed| refusal.quotes(typed))
}

fn without_proof(baselines: &Baselines, others: &Others, search: &Search, refusals: &mut Vec<Refused>) -> Verdict {
    let (member, visits) = (search.member, &search.visits);
    if visits.is_empty() {
        let command = Some(&member.id.command).filter(|command| !command.is_empty());
        let none = command.map_or("there is no scenario for it".to_owned(), |it| format!("no scenario runs `{it}`"));
        return Verdict::Unknown(
            member.barred.clone().unwrap_or_else(|| baselines.lack(|it| member.applies_in(it), none)),
        );
    }
    let taken = visits.iter().flat_map(|visit| &visit.attempts.silent);
    let silent: Vec<_> = taken.filter(|(given, _)| !values::is_default(&member.domain, &given.value)).collect();
    let refused: Vec<_> = visits.iter().flat_map(|visit| &visit.attempts.refused).collect();
    let unknown_name = refused.iter().find(|(_, refusal, _)| refusal.cause == Cause::UnknownName);
    let failed = baselines.lack(|situation| member.applies_in(situation), String::new());
    let doubt = visits.iter().find_map(|visit| visit.attempts.doubt.clone());
    // A scenario that failed might have been the one to show it.
    if let Some(why) = doubt.or((!failed.is_empty() && unknown_name.is_none()).then_some(failed)) {
        return Verdict::Unknown(why);
    }
    // A value that passes in one place and fails in another is looked at, whatever the failure means.
    let is_taken_elsewhere = |given: &Given| silent.iter().any(|(taken, _)| taken.value == given.value);
    if let Some((_, refusal, _)) = refused.iter().find(|(given, refusal, _)| {
        let is_own = matches!(refusal.cause, Cause::Usage | Cause::Unclear) && !blames_another(refusal, member, others);
        is_own && member.domain.arity == Arity::Value && !given.guessed && is_taken_elsewhere(given)
    }) {
        return Verdict::Unknown(format!(
            "it only makes the run fail, which may mean that its value was rejected ({})",
            refusal.reason()
        ));
    }
    if let Some((_, case)) = silent.iter().find(|(_, case)| !case.diff.is_empty()).or(silent.first()) {
        let valued = silent.iter().filter(|(given, _)| member.domain.arity != Arity::Switch && !given.value.is_null());
        let tried: indexmap::IndexSet<String> = valued.map(|(given, _)| format!("`{}`", typed(&given.value))).collect();
        let guessed = silent.iter().all(|(given, _)| given.guessed);
        let scenarios: HashSet<&String> = visits.iter().map(|visit| &visit.sampler.situation.scenario.name).collect();
        let effort = Effort {
            scenarios: scenarios.len(),
            combinations: search.tried.len(),
            is_cut_short: search.steps_left() > 0,
        };
        return Verdict::Silent { case: case.clone(), tried: Vec::from_iter(tried).join(", "), guessed, effort };
    }
    let declared = refused.iter().find(|(given, ..)| !given.guessed);
    let Some((given, refusal, case)) = unknown_name.or(declared).or(refused.first()) else {
        return Verdict::Unknown(match member.domain.arity {
            Arity::Switch => "every scenario passes it; add one without it".to_owned(),
            _ => "there is no other value to compare with; list one under `try` in upheld.toml".to_owned(),
        });
    };
    let reason = refusal.reason();
    match refusal.cause {
        Cause::UnknownName if member.conditional => return Verdict::Unknown("this build does not have it".to_owned()),
        Cause::UnknownName => {}
        _ if given.guessed => {
            return Verdict::Unknown(format!(
                "every guessed value was refused; list a valid one under `try` in upheld.toml ({reason})"
            ));
        }
        cause if cause == Cause::Unclear || baselines.scope.is_example || blames_another(refusal, member, others) => {
            return Verdict::Unknown(format!(
                "it fails wherever it was tried; add a scenario that suits it ({reason})"
            ));
        }
        _ => {}
    }
    refusals.push(Refused { what: String::new(), reason, case: case.clone(), certain: refusal.cause != Cause::Crash });
    Verdict::Refused
}
