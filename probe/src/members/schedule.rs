//! The order in which members are tried, and how many runs they get.

use rayon::prelude::*;

use super::member::Member;
use super::search::Search;
use super::steps::Others;
use super::{Baselines, verdict};
use crate::facts::{MemberResult, Verdict};

/// What a probe may cost on average, and what one of a very small program may cost in all.
pub(super) const RUNS_FOR_A_MEMBER: usize = 25;
const LEAST_RUNS: usize = 200;
/// About how many more runs go into confirming a proof and into its spellings, default and choices.
const RUNS_FOR_A_PROOF: usize = 12;
const RUNS_FOR_A_BASELINE: usize = 4;
/// How many values each member that is still open gets in one round.
const ROUND: usize = 3;
/// These rounds are made whatever they cost.
const LEAST_ROUNDS: usize = 2;

/// The runs that are spent or promised. They are counted so that the same members get the same share each time.
fn spent(baselines: &Baselines, searches: &[Search]) -> usize {
    let made: usize = baselines.samplers.iter().map(|sampler| sampler.variations() + RUNS_FOR_A_BASELINE).sum();
    made + RUNS_FOR_A_PROOF * searches.iter().filter(|search| search.proof().is_some()).count()
}

fn each<'a>(searches: &mut [Search<'a>], work: impl Fn(&mut Search<'a>) + Send + Sync) {
    searches.par_iter_mut().with_max_len(1).for_each(work);
}

pub(super) fn results<'a>(baselines: &'a Baselines<'a>, members: &'a [Member]) -> Vec<MemberResult> {
    let (runner, scope) = (baselines.runner, baselines.scope);
    // Those that were not asked for are still needed in combinations.
    let chosen: Vec<&Member> = members.iter().filter(|member| scope.includes(&member.id)).collect();
    let is_needed = |member: &&Member| {
        let mut own = baselines.samplers.iter().filter(|sampler| member.applies_in(&sampler.situation));
        scope.includes(&member.id) || own.any(|sampler| chosen.iter().any(|one| one.applies_in(&sampler.situation)))
    };
    let mut searches: Vec<Search> =
        members.iter().filter(is_needed).map(|it| Search::new(baselines, it, members)).collect();
    each(&mut searches, Search::where_it_is_used);
    each(&mut searches, |search| search.alone(baselines));
    let others = Others { members, partners: searches.iter().filter_map(Search::as_partner).collect() };
    let tried = searches.iter().filter(|search| !search.visits.is_empty()).count();
    let allowed = if scope.budget.is_some() { usize::MAX } else { (RUNS_FOR_A_MEMBER * tried).max(LEAST_RUNS) };
    searches.retain(|search| scope.includes(&search.member.id));

    each(&mut searches, |search| {
        if search.proof().is_none() {
            search.plan(&others, scope.budget);
        }
    });
    for round in 0.. {
        let open = searches.iter().filter(|search| search.steps_left() > 0).count();
        let left = allowed.saturating_sub(spent(baselines, &searches));
        let steps: usize = searches.iter().map(Search::steps_left).sum();
        runner.options.progress.expect(left.min(2 * steps) + searches.len() * RUNS_FOR_A_PROOF / 2);
        if open == 0 || (round >= LEAST_ROUNDS && left < 2 * open * ROUND) || runner.stopped().is_some() {
            break;
        }
        each(&mut searches, |search| {
            let mut taken = 0;
            while taken < ROUND && search.steps_left() > 0 && runner.stopped().is_none() {
                taken += search.step(&others);
            }
        });
    }
    let judge = |mut search: Search<'a>| {
        let whole = runner.unless_stopped(|| verdict::result(baselines, &others, &mut search));
        whole.unwrap_or_else(|| {
            let known = search.proof().map(|proof| Verdict::Proven(proof.case.clone()));
            let unknown = || Verdict::Unknown(search.member.barred.clone().unwrap_or_else(|| baselines.why_stopped()));
            MemberResult::new(search.member.id.clone(), known.unwrap_or_else(unknown))
        })
    };
    searches.into_par_iter().with_max_len(1).map(judge).collect()
}
