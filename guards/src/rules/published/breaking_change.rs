//! `breaking-change`: a break that no new epoch owns up to.

use upheld_registry::{Difference, Effect};
use upheld_report::{Finding, Place};

use super::{Rule, showing};
use crate::Subject;

pub(crate) const RULE: Rule = Rule {
    id: "breaking-change",
    commands: &["diff"],
    summary: "Something was removed, renamed or restricted, and `epoch` was not raised.",
    explanation: "`upheld diff` reports as a break: a command, flag, other member or spelling that was removed or \
        renamed; a flag, argument or field that is newly required; two flags that newly conflict; a choice that is no \
        longer accepted; and a changed default, delimiter or type. A rename that keeps the old name as an alias is not a break, and \
        neither is a change of help text.\n\n\
        Where the program's own code may make up for a change, as for a default that is no longer declared, it is \
        a possible break. That is a warning, which says what to look for.\n\n\
        `epoch` under `[program]` is a counter that you raise to say that a break is intended. Breaks are allowed \
        when it is higher than in the `--base` revision. If it is lower, or another branch raised it to the same \
        number first, the finding says which number to use.\n\n\
        Keep the old behaviour, or raise the epoch.",
};

pub(crate) struct Epochs {
    pub(crate) base: Option<u64>,
    pub(crate) head: Option<u64>,
    /// The epoch where this branch left the base, if the base has moved on since.
    pub(crate) at_fork: Option<u64>,
}

impl Epochs {
    pub(crate) fn is_raised(&self) -> bool {
        self.head > self.base
    }

    fn next(&self) -> u64 {
        self.base.unwrap_or(0) + 1
    }
}

pub(crate) fn judge(
    subject: &Subject,
    differences: &[Difference],
    place_of: &dyn Fn(&Difference) -> Option<Place>,
    base: &str,
    epochs: &Epochs,
) -> Vec<Finding> {
    if epochs.is_raised() {
        return Vec::new();
    }
    let epoch = subject.place(&["program", "epoch"]);
    let next = epochs.next();
    let help = match epochs.base {
        Some(taken) => format!("keep it working, or take `epoch = {next}`: `{base}` is at {taken}"),
        None => format!(
            "keep it working, or mark the break as intended with `epoch = {next}` under [program] in upheld.toml"
        ),
    };
    let finding = |it: &Difference| {
        let mut finding = Finding::new(RULE.id, &it.name, &it.message).on(&it.command).help(&help);
        if let Some(doubt) = &it.doubt {
            finding = finding.certain(false).note(format!("this may break nothing: {doubt}"));
        }
        showing(finding, [(place_of(it), "declared here"), (epoch.clone(), "not above the base's")])
    };
    let breaks = differences.iter().filter(|it| matches!(it.effect, Effect::Break | Effect::PossibleBreak));
    let mut findings: Vec<_> = breaks.map(finding).collect();
    let numbering = misnumbered(epochs, base, differences.iter().any(|it| it.effect == Effect::Break));
    findings.extend(numbering.map(|finding| showing(finding, [(epoch, "this number")])));
    findings
}

fn misnumbered(epochs: &Epochs, base: &str, has_breaks: bool) -> Option<Finding> {
    let (taken, next) = (epochs.base?, epochs.next());
    let raised_here = epochs.at_fork.zip(epochs.head).is_some_and(|(at_fork, head)| head > at_fork);
    let (message, help) = match epochs.head {
        Some(head) if head == taken && raised_here => {
            (format!("epoch {head} was also taken on `{base}`; take {next}"), format!("write `epoch = {next}`"))
        }
        Some(head) if head == taken => return None,
        head => {
            let state = head.map_or("the epoch was removed, and".into(), |head| format!("epoch {head} fell behind:"));
            let (number, help) = match has_breaks || raised_here {
                true => (next, format!("write `epoch = {next}`")),
                false => {
                    (taken, format!("write `epoch = {taken}`, or `epoch = {next}` if this branch breaks something"))
                }
            };
            (format!("{state} `{base}` is at {taken}; take {number}"), help)
        }
    };
    Some(Finding::new(RULE.id, "epoch", message).help(help))
}

pub(crate) fn program_removed(name: &str) -> Finding {
    let mut finding = Finding::new(RULE.id, name, format!("the program `{name}` was removed"));
    name.clone_into(&mut finding.program);
    finding.help("keep it, or compare the remaining programs one by one")
}
