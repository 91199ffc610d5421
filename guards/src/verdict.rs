//! From what the rules found to a report: waivers, rule levels and `--only`.

use upheld_registry::{RuleLevel, Waiver};
use upheld_report::{Coverage, Extent, Finding, Member, Place, Report, Selection, Severity, State, Suppression};

use crate::Subject;
use crate::rules::source::not_examined;
use crate::rules::waiver_stale;

#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Verdicts {
    pub findings: Vec<Finding>,
    pub members: Vec<Member>,
    /// Questions that a rule could not answer. A waiver on one of them is not stale.
    pub undecided: Vec<Undecided>,
    pub notes: Vec<String>,
    pub coverage: Vec<Coverage>,
    pub suppressed: Vec<Suppression>,
    /// A finding, and one on the same declaration under another name, which is not shown. They share their waivers.
    pub(crate) repeats: Vec<(Finding, Finding)>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Undecided {
    pub rule: &'static str,
    /// `None` where the rule could decide about no member.
    pub name: Option<String>,
    /// `None` for any command; `""` is the top level.
    pub command: Option<String>,
}

impl Verdicts {
    pub fn extend(&mut self, other: Verdicts) {
        self.findings.extend(other.findings);
        self.members.extend(other.members);
        self.undecided.extend(other.undecided);
        self.notes.extend(other.notes);
        self.coverage.extend(other.coverage);
        self.suppressed.extend(other.suppressed);
        self.repeats.extend(other.repeats);
    }

    /// Records why `rule` says nothing of `name`, which it otherwise would.
    pub fn suppress(&mut self, rule: &'static str, name: &str, place: Place, reason: impl Into<String>) {
        self.suppressed.push(Suppression::new(rule, name, place, reason.into()));
    }

    /// Records that `rule` reached no verdict on `name`.
    pub fn undecided(&mut self, rule: &'static str, name: &str, command: Option<&str>) {
        self.undecided.push(Undecided { rule, name: Some(name.to_owned()), command: command.map(str::to_owned) });
    }

    /// Names the program wherever none is named yet.
    pub(crate) fn attribute(&mut self, program: &str) {
        let findings =
            self.findings.iter_mut().chain(self.repeats.iter_mut().flat_map(|(shown, other)| [shown, other]));
        let names = findings.map(|f| &mut f.program).chain(self.members.iter_mut().map(|m| &mut m.program));
        names.filter(|name| name.is_empty()).for_each(|name| program.clone_into(name));
    }
}

/// The report for `subject`. `ran` lists the rules that were applied: only their waivers can be stale.
/// A member that is `Broken` and whose findings are all waived becomes `Waived`.
pub fn settle(subject: &Subject, mut verdicts: Verdicts, ran: &[&str], selection: &Selection) -> Report {
    verdicts.attribute(&subject.name);
    let Verdicts { mut findings, mut members, undecided, mut notes, mut coverage, mut suppressed, repeats } = verdicts;
    let registry = &subject.surface;
    let is_off = |rule: &str| registry.rules.get(rule) == Some(&RuleLevel::Off);
    let mut needed = vec![false; registry.waivers.len()];
    let mut waived: Vec<(Finding, &Waiver)> = Vec::new();
    findings.retain(|finding| {
        let others = repeats.iter().filter(|(shown, _)| shown == finding).map(|(_, other)| other);
        let all = std::iter::once(finding).chain(others);
        let covers_any = |(_, waiver): &(usize, &Waiver)| all.clone().any(|it| covers(subject, waiver, it));
        let covering = registry.waivers.iter().enumerate().filter(covers_any);
        let waiver = covering.inspect(|(index, _)| needed[*index] = true).last();
        waived.extend(waiver.into_iter().flat_map(|(_, waiver)| all.clone().map(move |it| (it.clone(), waiver))));
        waiver.is_none()
    });
    for member in &mut members {
        let excuse = waived.iter().find(|(finding, _)| concerns(finding, member));
        let stands = || findings.iter().any(|finding| concerns(finding, member));
        if let Some((_, waiver)) =
            excuse.filter(|_| matches!(member.state, State::Broken | State::Unknown) && !stands())
        {
            member.state = State::Waived;
            member.evidence.clone_from(&waiver.reason);
        }
    }
    // Some members can never be tried. A waiver then says why, and is needed for as long as that lasts.
    for (index, waiver) in
        registry.waivers.iter().enumerate().filter(|(_, w)| w.rule == "inert" && ran.contains(&"inert"))
    {
        let is_meant = |member: &&mut Member| {
            let command = member.command.as_deref().unwrap_or_default();
            member.state == State::Unknown
                && member.name == waiver.name
                && waiver.command.as_ref().is_none_or(|named| named == command)
        };
        for member in members.iter_mut().filter(is_meant) {
            (member.state, needed[index]) = (State::Waived, true);
            member.evidence.clone_from(&waiver.reason);
        }
    }
    for (index, waiver) in registry.waivers.iter().enumerate().filter(|(_, it)| it.rule == not_examined::RULE.id) {
        let is_meant =
            |gap: &&mut Coverage| gap.extent != Extent::Complete && serde_json::json!(gap.kind) == *waiver.name;
        for gap in coverage.iter_mut().filter(is_meant) {
            (gap.waived, needed[index]) = (Some(waiver.reason.clone()), true);
        }
    }
    suppressed.retain(|it| selection.includes(it.rule) && !is_off(it.rule));
    let judged = |rule: &str| ran.contains(&rule) && !is_off(rule);
    findings.extend(waiver_stale::judge(subject, &needed, &undecided, &judged));
    findings.retain(|finding| selection.includes(finding.rule) && !is_off(finding.rule));
    for finding in &mut findings {
        match registry.rules.get(finding.rule) {
            Some(RuleLevel::Warning) => finding.severity = Severity::Warning,
            Some(RuleLevel::Error) => finding.severity = Severity::Error,
            _ => {}
        }
    }
    findings.sort_by(|a, b| (a.severity, &a.place, a.rule, &a.name).cmp(&(b.severity, &b.place, b.rule, &b.name)));
    findings.dedup();
    notes.extend(exemptions(subject));
    let mut report = Report::default();
    (report.findings, report.members, report.notes) = (findings, members, notes);
    (report.coverage, report.suppressed) = (coverage, suppressed);
    report
}

fn covers(subject: &Subject, waiver: &Waiver, finding: &Finding) -> bool {
    let file = finding.place.as_ref().map(|place| place.file.as_str());
    waiver.rule == finding.rule
        && waiver.name == finding.name
        && waiver.command.as_deref().is_none_or(|command| command == finding.command.as_deref().unwrap_or_default())
        && waiver.file.as_ref().is_none_or(|named| file == Some(&subject.relative(&subject.dir.join(named))))
}

fn concerns(finding: &Finding, member: &Member) -> bool {
    // A finding on a table is about its keys.
    let is_named = member
        .name
        .strip_prefix(&finding.name)
        .is_some_and(|rest| rest.is_empty() || (finding.rule == "setting-unread" && rest.starts_with('.')));
    is_named && finding.program == member.program && is_within(&finding.command, &member.command)
}

/// A finding on a subcommand may be about a flag that it inherits from above.
pub(crate) fn is_within(command: &Option<String>, above: &Option<String>) -> bool {
    let words = |command: &Option<String>| command.as_ref().map(|words| format!("{words} ")).unwrap_or_default();
    words(command).starts_with(&words(above))
}

/// What the summary must say about the ways in which this run is less strict.
fn exemptions(subject: &Subject) -> Vec<String> {
    let (name, registry) = (&subject.name, &subject.surface);
    let mut notes: Vec<String> = Vec::new();
    for (rule, level) in &registry.rules {
        match level {
            RuleLevel::Warning => notes.push(format!("{name}: `{rule}` is lowered to a warning")),
            RuleLevel::Off => notes.push(format!("{name}: `{rule}` is turned off")),
            _ => {}
        }
    }
    let (all, existing) = (registry.waivers.len(), registry.waivers.iter().filter(|waiver| waiver.existing).count());
    if all > 0 {
        let adopted = if existing > 0 {
            format!(", {existing} from `--waive-existing` and not yet reviewed")
        } else {
            String::new()
        };
        notes.push(format!("{name}: {all} waiver{}{adopted}", if all == 1 { "" } else { "s" }));
    }
    notes
}

/// Waivers that accept `findings` as they stand today, one for each.
#[cfg(feature = "effect")]
pub fn existing_waivers(subject: &Subject, findings: &[Finding]) -> Vec<Waiver> {
    let mut waivers: Vec<Waiver> = Vec::new();
    for finding in findings.iter().filter(|f| f.program == subject.name && f.rule != waiver_stale::RULE.id) {
        let mut waiver = Waiver::default();
        waiver.rule = finding.rule.to_owned();
        waiver.name.clone_from(&finding.name);
        // As narrow as it can be, so that the same name elsewhere is still a new finding.
        waiver.command = finding.command.clone().or_else(|| finding.name.starts_with('-').then(String::new));
        let file = finding.place.as_ref().filter(|_| waiver.command.is_none());
        waiver.file = file.map(|place| {
            upheld_facts::paths::relative(
                &subject.dir,
                &upheld_facts::paths::normalize(&subject.root.join(&place.file)),
            )
        });
        waiver.reason = "Already there when upheld was adopted.".to_owned();
        waiver.existing = true;
        if !waivers.contains(&waiver) {
            waivers.push(waiver);
        }
    }
    waivers
}
