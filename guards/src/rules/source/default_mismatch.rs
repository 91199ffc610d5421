//! `default-mismatch`: two statements of one default disagree.

use upheld_facts::Fallback;
use upheld_facts::words::{bare, long_flags_in, says};
use upheld_report::{Finding, Place};

use super::Case;
use super::case::shown;
use crate::docs::stated::{Contradiction, contradiction, is_same, of_value};
use crate::docs::{Block, BlockKind, Page, config};
use crate::{Rule, Verdicts};

pub(super) const RULE: Rule = Rule {
    id: "default-mismatch",
    commands: &["check", "probe"],
    summary: "Two statements of one default disagree.",
    explanation: "`check` holds the default in the code against the registry, the doc comment, the help text, the \
        documents, a sample file that calls its values the defaults, `impl Default`, and a fallback where \
        the value is used. `probe` runs the program: giving the declared default must equal giving nothing.\n\n\
        Separators of thousands and other units (`30 000`, `30s`, `10 MiB`) are understood. A default that \
        is computed, or described in words, is not compared. A statement with a condition gets a warning.\n\n\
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
        let others =
            member.fallbacks.iter().filter(|fallback| !is_same(&fallback.value, actual) && !fallback.value.is_empty());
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
    for (page, block) in case.promises().filter(|_| members.iter().any(|member| member.actual().is_some())) {
        let statements = statements(page, block);
        if !statements.is_empty() && !case.is_history(block) {
            verdicts
                .findings
                .extend(statements.iter().filter_map(|statement| against(&members, page, block, statement)));
        }
    }
}

impl Defaulted<'_> {
    /// A fallback of nothing may only mean that something else decides.
    fn is_firm(&self) -> bool {
        self.in_code.is_some() || !matches!(self.actual(), Some("0" | "false"))
    }
}

/// What a document says about the default of the flag or setting `name`.
struct Statement {
    name: String,
    line: usize,
    text: String,
    /// `text` is the value itself, and no sentence.
    is_value: bool,
}

fn statements(page: &Page, block: &Block) -> Vec<Statement> {
    let mentions = |text: &str| text.contains("efault");
    if block.kind == BlockKind::Prose {
        let lead = block.lead.join(" ");
        let name = long_flags_in(&lead)
            .next()
            .map(|(_, flag)| flag)
            .or(lead.split([' ', '=', ':']).next())
            .filter(|name| !name.is_empty());
        let text = block.default_cell.as_ref().or(Some(&block.text).filter(|text| mentions(text)));
        return name
            .zip(text)
            .map(|(name, text)| Statement {
                name: name.to_owned(),
                line: 0,
                text: text.clone(),
                is_value: block.default_cell.is_some(),
            })
            .into_iter()
            .collect();
    }
    let lines: Vec<&str> = block.text.lines().collect();
    let header: String =
        lines.iter().take_while(|line| line.starts_with('#')).take(8).copied().chain([block.intro.as_str()]).collect();
    let lists_defaults = page.file.rsplit('/').next().is_some_and(mentions)
        && matches!(block.kind, BlockKind::Sample(_))
        || says(&header, &["default values", "the defaults", "default config", "default settings", "are default"]);
    let keys = if lists_defaults || mentions(&block.text) { config::keys(block) } else { Vec::new() };
    let of_keys = keys.into_iter().filter_map(|key| {
        let comments =
            lines.get(..key.line)?.iter().rev().take_while(|line| line.trim_start().starts_with('#')).copied();
        let comment: Vec<&str> = lines
            .get(key.line)?
            .split_once(" #")
            .map(|(_, comment)| comment)
            .into_iter()
            .chain(comments)
            .filter(|line| mentions(line) && !header.contains(line))
            .collect();
        let is_value = comment.is_empty() && lists_defaults;
        Some(Statement {
            name: key.path.join("."),
            line: key.line,
            text: if is_value { format!("`{}`", key.value?) } else { comment.join(". ") },
            is_value,
        })
    });
    // Pasted help: each flag's text runs to the next flag.
    let starts: Vec<usize> =
        (0..lines.len()).filter(|at| lines[*at].trim_start().starts_with('-') && mentions(&block.text)).collect();
    let of_help = starts.iter().enumerate().filter_map(|(number, start)| {
        let text = lines[*start..starts.get(number + 1).copied().unwrap_or(lines.len())].join("\n");
        Some(Statement {
            name: long_flags_in(lines[*start].trim_start().split("  ").next()?).next()?.1.to_owned(),
            line: *start,
            text,
            is_value: false,
        })
    });
    of_keys.chain(of_help).collect()
}

/// A name may mean several members; the statement is wrong only if it fits none of them.
fn against(members: &[Defaulted], page: &Page, block: &Block, statement: &Statement) -> Option<Finding> {
    let name = &statement.name;
    let ends_with = |whole: &str, part: &str| whole.strip_suffix(part).is_some_and(|before| before.ends_with('.'));
    let mut meant: Vec<&Defaulted> = members.iter().filter(|member| member.name == *name).collect();
    let is_exact = !meant.is_empty();
    if (!is_exact && !statement.is_value) || (block.kind == BlockKind::Prose && !name.starts_with('-')) {
        meant.extend(members.iter().filter(|member| ends_with(&member.name, name) || ends_with(name, &member.name)));
    }
    let around = || block.headings.iter().chain([&page.file, &block.intro, &block.text]).map(|text| bare(text));
    let is_named = |topic: &str| around().any(|text| text.contains(topic));
    // Where the name of its table is not known, another table may have the same key.
    meant.retain(|member| member.topics.is_empty() || member.topics.iter().any(|topic| is_named(topic)));
    // So it is with a key that several tables have, in a place that names none of them.
    let is_in_named_table =
        |member: &&Defaulted| member.name.rsplit('.').nth(1).is_none_or(|table| is_named(&bare(table)));
    if meant.len() > 1 && !meant.iter().any(is_in_named_table) {
        return None;
    }
    let compare = |member: &&Defaulted| if statement.is_value { of_value } else { contradiction }(statement.text.trim(), member.actual()?, &member.choices);
    let found = meant.iter().map(compare).collect::<Option<Vec<_>>>()?.into_iter().next()?;
    let place = page.place(block, statement.line, name.rsplit('.').next().unwrap_or(name));
    let is_plain = is_exact
        && meant[0].is_firm()
        && (block.kind == BlockKind::Prose || !statement.is_value || matches!(block.kind, BlockKind::Sample(_)));
    Some(meant[0].finding(&page.file, &found.stated, place).certain(found.certain && is_plain))
}
