//! The combinations in which a member that shows nothing alone is tried, the likeliest first.

use std::cmp::Reverse;
use std::collections::HashSet;

use serde_json::Value;
use upheld_registry::typed;
use upheld_sandbox::Content;

use super::given::Given;
use super::member::{Member, Source};
use super::trial::{Combination, Trial};
use super::values;
use crate::evidence::echo::{has_whole, words};
use crate::runner::Sampler;
use crate::runner::situation::Situation;

/// How many of the members that add most to the output are combined.
const GROUP: usize = 6;
/// How many of those that are described in the same words come before the others.
const CLOSEST: usize = 6;

/// Another member, with a value that the program takes.
#[derive(Clone)]
pub(super) struct Partner<'k> {
    pub(super) given: Given<'k>,
    /// How many words it adds to the output; `None` if it showed nothing alone.
    pub(super) growth: Option<isize>,
    /// It changes files.
    pub(super) writes: bool,
}

fn stem(name: &str) -> &str {
    let name = name.trim_start_matches('-');
    ["no-", "disable-", "enable-", "without-", "with-", "show-", "hide-"]
        .iter()
        .find_map(|prefix| name.strip_prefix(prefix))
        .unwrap_or(name)
}

/// Whether `text` names `member`, also in a cluster such as `-lt`.
pub(super) fn names(text: &str, member: &Member) -> bool {
    let clusters = || {
        text.split([' ', ',', ':', ';'])
            .filter_map(|word| word.strip_prefix('-'))
            .filter(|rest| rest.len() < 4 && rest.chars().all(char::is_alphabetic))
    };
    has_whole(text, &member.id.name)
        || member.spellings().any(|typed| {
            has_whole(text, typed) || (typed.len() == 2 && clusters().any(|cluster| cluster.contains(&typed[1..])))
        })
}

fn vocabulary(member: &Member) -> HashSet<String> {
    let all = words(&format!("{} {}", member.id.name, member.about.lines().next().unwrap_or_default()));
    all.into_iter().filter(|word| word.len() > 3).map(|word| word.chars().take(5).collect()).collect()
}

/// The partner with its own value, and with the other choices.
fn variants<'k>(partner: &Partner<'k>) -> Vec<Given<'k>> {
    let given = &partner.given;
    let others = given.member.domain.choices.iter().filter(|choice| **choice != given.value).take(5);
    [given.value.clone()].into_iter().chain(others.cloned()).map(|value| Given { value, ..given.clone() }).collect()
}

/// The partners with a choice that is among `said`, as `-o lua` is for `--lua-prefix`.
fn by_choice<'k>(said: &[String], partners: &[&Partner<'k>]) -> Vec<Vec<Given<'k>>> {
    let is_said = |choice: &Value| {
        let choice = typed(choice).to_lowercase();
        // `props` is short for `properties`.
        choice.len() > 2
            && said
                .iter()
                .any(|word| *word == choice || (choice.len() > 4 && word.starts_with(choice.trim_end_matches('s'))))
    };
    let chosen = partners.iter().flat_map(|partner| {
        let choices = values::choices(partner.given.member).into_iter().filter(is_said);
        choices.take(2).map(|value| Given { value, guessed: true, ..partner.given.clone() })
    });
    chosen.map(|given| vec![given]).collect()
}

/// Those that the member belongs to, undoes or is described with.
fn related<'k>(member: &Member, partners: &[&Partner<'k>]) -> Vec<Vec<Given<'k>>> {
    let mut groups = by_choice(&words(&member.id.name), partners);
    let (mut named, mut naming) = (Vec::new(), Vec::new());
    for partner in partners {
        let other = partner.given.member;
        let spelt = |word: &str| {
            let value = other.spellings().find_map(|flag| word.split_once(&format!("{flag}=")))?.1;
            Some(vec![Given { value: value.trim_end_matches([',', '.', ';', ')']).into(), ..partner.given.clone() }])
        };
        groups.extend(member.about.split_whitespace().filter_map(spelt));
        let follows = matches!((&member.sources[..], partner.given.source), ([Source::Position(own), ..], Source::Position(its)) if *own == its + 1);
        if follows
            || stem(&other.id.name).eq_ignore_ascii_case(stem(&member.id.name))
            || other.requires.contains(&member.id.name)
        {
            groups.extend(variants(partner).into_iter().take(3).map(|given| vec![given]));
        } else if names(&member.about, other) {
            named.push(*partner);
        } else if names(&other.about, member) {
            naming.push(*partner);
        }
    }
    groups.extend(named.iter().chain(&naming).map(|partner| vec![partner.given.clone()]));
    groups.extend((named.len() > 1).then(|| named.iter().map(|partner| partner.given.clone()).collect()));
    groups.extend(by_choice(&words(&member.about), partners).into_iter().take(4));
    groups
}

/// The members that add most to the output, as far as the program takes them together.
fn richest<'k>(sampler: &'k Sampler<'k>, member: &'k Member, partners: &[&Partner<'k>]) -> Vec<Given<'k>> {
    let mut growing: Vec<&&Partner> = partners.iter().filter(|partner| partner.growth > Some(0)).collect();
    growing.sort_by_key(|partner| Reverse(partner.growth));
    let mut group: Vec<Given> = Vec::new();
    for partner in growing.into_iter().take(GROUP) {
        let added = [&group[..], std::slice::from_ref(&partner.given)].concat();
        if Trial::new(sampler, member, Combination { added: added.clone(), ..Combination::default() }).is_some() {
            group = added;
        }
    }
    group
}

/// Those that write the file which they name, each aimed at one that exists.
fn overwriting<'k>(sampler: &Sampler, partners: &[&Partner<'k>]) -> Vec<Given<'k>> {
    let files = sampler.situation.work_files().filter(|(_, content)| matches!(content, Content::Bytes(_)));
    let Some((existing, _)) = files.min_by_key(|(name, _)| sampler.plain().args.iter().any(|word| word == name)) else {
        return Vec::new();
    };
    let writers = partners.iter().filter(|partner| partner.writes && partner.given.value.is_string());
    writers.take(2).map(|writer| Given { value: existing.into(), ..writer.given.clone() }).collect()
}

/// The flags that the scenario gives besides `member`.
pub(super) fn other_flags<'k>(situation: &Situation, member: &Member, members: &'k [Member]) -> Vec<&'k Member> {
    let flags = members.iter().filter(|other| other.id.name != member.id.name && other.spellings().next().is_some());
    flags.filter(|other| other.given_in(situation).is_some()).collect()
}

/// `required` are in each of them. `members` are all that there are.
pub(super) fn of<'k>(
    sampler: &'k Sampler<'k>,
    member: &'k Member,
    members: &'k [Member],
    partners: &[Partner<'k>],
    required: &[Given<'k>],
) -> Vec<Combination<'k>> {
    let fits = |other: &Member| {
        other.applies_in(&sampler.situation)
            && other.id.name != member.id.name
            && !other.sources.iter().any(|source| member.sources.contains(source))
    };
    let is_new = |partner: &&Partner| {
        let is_argument = matches!(partner.given.source, Source::Position(_) | Source::Last);
        fits(partner.given.member) && !(is_argument && partner.given.member.given_in(&sampler.situation).is_some())
    };
    let mut partners: Vec<&Partner> = partners.iter().filter(is_new).collect();
    let adding = |added: Vec<Given<'k>>| Combination { added: [required, &added].concat(), ..Combination::default() };
    let on_terminal = |added: Vec<Given<'k>>| Combination { terminal: true, ..adding(added) };
    let alone = |partner: &&Partner<'k>| vec![partner.given.clone()];
    let (related, group) = (related(member, &partners), richest(sampler, member, &partners));
    let with_richest = |added: Vec<Given<'k>>| group.iter().take(1).cloned().chain(added).collect::<Vec<_>>();
    let given = other_flags(&sampler.situation, member, members);
    let removing = |removed: Vec<&'k Member>| Combination { removed, ..adding(Vec::new()) };
    let own_words = vocabulary(member);
    partners.sort_by_cached_key(|it| {
        (Reverse(vocabulary(it.given.member).intersection(&own_words).count()), it.growth.is_none())
    });
    let (closest, others) = partners.split_at(partners.len().min(CLOSEST));
    let arguments = partners.iter().filter(|it| matches!(it.given.source, Source::Position(_) | Source::Last));
    let clash = |given: Given<'k>| Combination { may_be_refused: true, ..adding(vec![given]) };

    let mut all = vec![Combination { is_remedy: true, ..adding(Vec::new()) }];
    all.extend(related.iter().take(3).cloned().map(adding));
    all.extend([on_terminal(Vec::new()), removing(given.clone())]);
    all.extend(arguments.map(alone).chain([with_richest(Vec::new()), group.clone()]).map(adding));
    all.extend(related.iter().skip(3).cloned().map(adding));
    all.extend(related.iter().take(4).cloned().map(with_richest).chain(closest.iter().map(alone)).map(adding));
    all.extend(overwriting(sampler, &partners).into_iter().map(clash));
    all.extend(given.iter().map(|other| removing(vec![other])));
    all.extend(related.iter().take(3).chain([&group]).cloned().map(on_terminal));
    all.extend(closest.iter().map(alone).map(with_richest).chain(others.iter().map(alone)).map(adding));
    all.extend(partners.iter().flat_map(|partner| variants(partner).into_iter().skip(1)).map(|it| adding(vec![it])));
    let mut seen = HashSet::from([Combination::default().key()]);
    all.retain(|combination| seen.insert(combination.key()));
    all
}

impl Combination<'_> {
    /// The same for two that give the same runs.
    pub(super) fn key(&self) -> String {
        let added: Vec<_> = self.added.iter().map(|given| (&given.member.id.path, typed(&given.value))).collect();
        let removed: Vec<_> = self.removed.iter().map(|member| &member.id.path).collect();
        format!("{added:?}{removed:?}{:?}", [self.terminal, self.own_command, self.after_dashes])
    }
}
