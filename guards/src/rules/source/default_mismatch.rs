//! `default-mismatch`: two statements of one default disagree.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use upheld_facts::words::bare;
use upheld_facts::{Access, Fallback, Way};
use upheld_report::{Finding, Place};

use super::Case;
use super::case::shown;
use crate::docs::stated::{Contradiction, contradiction, is_same, of_value};
use crate::mentions::{Form, Mention, Standing, Statement};
use crate::{Rule, Verdicts};

pub(super) const RULE: Rule = Rule {
    id: "default-mismatch",
    commands: &["check", "probe"],
    summary: "Two places give different defaults for the same flag or setting.",
    explanation: "`check` compares the default in the code with the registry, the doc comment, the help text, the \
        documents, a sample file that says it shows the defaults, `impl Default`, and any fallback where the \
        value is used. `probe` runs the program: passing the declared default must give the same result as \
        passing nothing.\n\n\
        Thousands separators and units (`30 000`, `30s`, `10 MiB`) are understood. A default that is computed, or \
        described in words, is not compared. A default that is stated with a condition gets a warning.\n\n\
        Correct whichever is wrong.",
};

/// A flag or a setting, with what is said about its default.
pub(super) struct Defaulted<'a> {
    pub name: String,
    pub command: &'a str,
    pub place: &'a Place,
    pub in_code: Option<String>,
    pub in_registry: Option<(String, Place)>,
    pub fallbacks: &'a [Fallback],
    text: &'a str,
    choices: Vec<String>,
    topics: &'a [String],
}

pub(super) fn defaults<'a>(case: &Case<'a>) -> Vec<Defaulted<'a>> {
    let registry = case.subject.declared().filter(|_| case.found.is_some());
    let declared = |value: Option<String>, path: &[&str]| value.zip(case.subject.place(&[path, &["default"]].concat()));
    let of_setting = |key: &str| {
        declared(registry.and_then(|registry| shown(registry.settings.get(key)?.default.as_ref()?)), &["setting", key])
    };
    let flags = case.all_options().map(|(words, option)| {
        let key = option.key.as_str();
        let own = registry.and_then(|registry| {
            if words.is_empty() { registry.flags.get(key) } else { registry.commands.get(words)?.flags.get(key) }?
                .default
                .clone()
        });
        let path: &[&str] = if words.is_empty() { &["flag", key] } else { &["command", words, "flag", key] };
        let as_channel = || {
            of_setting(registry?.settings.iter().find(|(_, setting)| setting.flag.as_ref() == Some(&option.name()))?.0)
        };
        let (in_code, choices) = (option.declared.default.clone(), option.declared.choices.clone());
        Defaulted {
            name: option.name(),
            command: words,
            place: &option.place,
            in_code,
            in_registry: declared(own, path).or_else(as_channel),
            fallbacks: &option.fallbacks,
            text: &option.help,
            choices,
            topics: &[],
        }
    });
    let settings = case.facts.settings.iter().filter(|setting| setting.is_member()).map(|setting| {
        let (in_code, choices) = (
            setting.declared.default.as_ref().and_then(shown),
            setting.declared.choices.iter().filter_map(shown).collect(),
        );
        Defaulted {
            name: setting.key.clone(),
            command: "",
            place: &setting.place,
            in_code,
            in_registry: of_setting(&setting.key),
            fallbacks: &setting.fallbacks,
            text: &setting.doc,
            choices,
            topics: &setting.topics,
        }
    });
    flags.chain(settings).collect()
}

impl Defaulted<'_> {
    /// What the program does: the declared default, or else the one fallback that its uses agree on.
    fn actual(&self) -> Option<&str> {
        let first =
            self.fallbacks.first().filter(|first| self.fallbacks.iter().all(|other| other.value == first.value));
        self.in_code.as_deref().or(first.map(|fallback| fallback.value.as_str()))
    }

    fn finding(&self, source: &str, stated: &str, place: Place) -> Finding {
        let actual = self.actual().unwrap_or_default();
        let finding = Finding::new(
            RULE.id,
            &self.name,
            format!("the default of `{}` is `{actual}`, and {source} says `{stated}`", self.name),
        )
        .on(self.command)
        .help("correct whichever is wrong");
        let stated_at =
            self.fallbacks.first().filter(|_| self.in_code.is_none()).map_or(self.place, |fallback| &fallback.place);
        let finding = finding.at(place.clone(), format!("`{stated}` here"));
        if place == *stated_at { finding } else { finding.then(stated_at.clone(), format!("`{actual}` here")) }
    }
}

pub(super) fn judge(case: &Case, verdicts: &mut Verdicts) {
    let members = defaults(case);
    for member in &members {
        let Some(actual) = member.actual() else {
            verdicts.undecided(RULE.id, &member.name, None);
            continue;
        };
        if let Some((declared, place)) = member.in_registry.as_ref().filter(|(declared, _)| !is_same(declared, actual))
        {
            verdicts.findings.push(member.finding("the registry", declared, place.clone()));
        }
        if let Some(Contradiction { stated, certain }) = contradiction(member.text, actual, &member.choices) {
            verdicts.findings.push(
                member.finding("its description", &stated, member.place.clone()).certain(certain && member.is_firm()),
            );
        }
        let others = member
            .fallbacks
            .iter()
            .filter(|fallback| fallback.is_literal && !is_same(&fallback.value, actual) && !fallback.value.is_empty());
        verdicts.findings.extend(
            others.map(|fallback| member.finding("a fallback", &fallback.value, fallback.place.clone()).certain(false)),
        );
    }
    for setting in &case.facts.settings {
        let Some((value, place)) = &setting.second_default else { continue };
        let member = members.iter().find(|member| member.name == setting.key && member.in_code.is_some());
        let finding =
            member.zip(shown(value)).map(|(member, value)| member.finding("`impl Default`", &value, place.clone()));
        verdicts.findings.extend(finding.map(|finding| {
            finding.certain(false).note("leaving out the key and leaving out its whole table give different values")
        }));
    }
    let variables = of_variables(case, &members);
    let mut by_last_part: FxHashMap<&str, Vec<&Defaulted>> = FxHashMap::default();
    members
        .iter()
        .chain(&variables)
        .for_each(|member| by_last_part.entry(last_part(&member.name)).or_default().push(member));
    for mention in &case.mentions.defaults {
        let namesakes = by_last_part.get(last_part(&mention.name));
        let Some(finding) = namesakes.and_then(|namesakes| against(namesakes, mention)) else { continue };
        match &mention.standing {
            Standing::Promised => verdicts.findings.push(finding),
            Standing::Suppressed(reason) => {
                verdicts.suppress(RULE.id, &finding.name, finding.place.unwrap_or_default(), reason)
            }
            Standing::Doubtful(doubt) | Standing::Unattributed(doubt) => {
                verdicts.findings.push(finding.certain(false).note(doubt))
            }
        }
    }
}

/// The variables that have a default: that of their flag or setting, or one that all of their reads agree on.
fn of_variables<'a>(case: &Case<'a>, members: &[Defaulted<'a>]) -> Vec<Defaulted<'a>> {
    let mut by_name: IndexMap<&str, Vec<&Access>> = IndexMap::new();
    let accesses = case.facts.variables.accesses.iter().filter(|it| !matches!(it.way, Way::Exported | Way::Elsewhere));
    accesses.for_each(|access| by_name.entry(&access.name).or_default().push(access));
    let of_one = |(name, accesses): (&str, Vec<&'a Access>)| {
        let default_of = |access: &&Access| match access.way {
            Way::Read => access
                .fallbacks
                .first()
                .filter(|it| access.fallbacks.iter().all(|other| other.value == it.value))
                .map(|it| it.value.clone()),
            _ => members.iter().find(|member| *member.place == access.place)?.in_code.clone(),
        };
        let in_code =
            default_of(&accesses[0]).filter(|first| accesses.iter().all(|it| default_of(it).as_ref() == Some(first)));
        let (place, choices) = (&accesses[0].place, Vec::new());
        // An empty default only says that it is not set.
        let in_code = Some(in_code.filter(|it| !matches!(it.as_str(), "" | "0" | "false") && !case.subject.is_rust)?);
        Some(Defaulted {
            name: name.to_owned(),
            command: "",
            place,
            in_code,
            in_registry: None,
            fallbacks: &[],
            text: "",
            choices,
            topics: &[],
        })
    };
    by_name.into_iter().filter_map(of_one).collect()
}

fn last_part(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

impl Defaulted<'_> {
    /// A fallback of nothing may only mean that something else decides.
    fn is_firm(&self) -> bool {
        self.in_code.is_some() || !matches!(self.actual(), Some("0" | "false"))
    }
}

/// A name may mean several members; the statement is wrong only if it fits none of them.
fn against(namesakes: &[&Defaulted], mention: &Mention<Statement>) -> Option<Finding> {
    let (name, Statement { text, is_value, command, context }) = (&mention.name, &mention.detail);
    let ends_with = |whole: &str, part: &str| whole.strip_suffix(part).is_some_and(|before| before.ends_with('.'));
    let mut meant: Vec<&Defaulted> = namesakes.iter().copied().filter(|member| member.name == *name).collect();
    let is_exact = !meant.is_empty();
    if (!is_exact && !is_value) || (mention.form == Form::Entry && !name.starts_with('-')) {
        meant.extend(namesakes.iter().filter(|member| ends_with(&member.name, name) || ends_with(name, &member.name)));
    }
    let is_of_command = |member: &&Defaulted| Some(member.command) == command.as_deref();
    if meant.iter().any(is_of_command) {
        meant.retain(is_of_command);
    }
    // Where the name of its table is not known, another table may have the same key.
    meant.retain(|member| member.topics.is_empty() || member.topics.iter().any(|topic| context.contains(topic)));
    // So it is with a key that several tables have, in a place that names none of them.
    let is_in_named_table =
        |member: &&Defaulted| member.name.rsplit('.').nth(1).is_none_or(|table| context.contains(&bare(table)));
    if meant.len() > 1 {
        meant.retain(is_in_named_table);
    }
    let contradicts = if *is_value { of_value } else { contradiction };
    let compare = |member: &&Defaulted| contradicts(text.trim(), member.actual()?, &member.choices);
    let found = meant.iter().map(compare).collect::<Option<Vec<_>>>()?.into_iter().next()?;
    let place = mention.spot.place(name);
    let finding = meant[0].finding(&place.file.clone(), &found.stated, place);
    Some(finding.certain(found.certain && is_exact && meant[0].is_firm()))
}
