//! `parity-gap`: two sets that should mirror each other do not.

use std::collections::{HashMap, HashSet};

use heck::ToSnakeCase;
use upheld_registry::{Parity, ParitySet};
use upheld_report::Finding;

use super::{Rule, showing};
use crate::Subject;
use crate::published::sets::{Entry, Side};

pub(crate) const RULE: Rule = Rule {
    id: "parity-gap",
    commands: &["check", "probe"],
    summary: "Two lists of names should match, and one lacks a name.",
    explanation: "A `[[parity]]` in the registry says that two sets of names must match: for example, every route \
        has a command, or every tool is in the generated client. Each name without a counterpart is reported, on \
        either side. So is a set that cannot be read, and so are two empty sets, which prove nothing.\n\n\
        `check` compares sets that come from the registry or from a file's lines, and `probe` those that a \
        command prints. Case and punctuation are ignored. Use `pairs` to match names that differ in more than \
        that.\n\n\
        Add the counterpart, or waive the name with the reason why it has none.",
};

pub(crate) fn judge(subject: &Subject, index: usize, sides: &[Side; 2]) -> Vec<Finding> {
    let parity = &subject.surface.parities[index];
    let declared = subject.place(&["parity", &index.to_string(), "name"]);
    let unjudged = |why: &str| {
        let finding = Finding::new(RULE.id, &parity.name, format!("\"{}\" cannot hold: {why}", parity.name));
        vec![showing(finding.help("fix the set, or remove the parity"), [(declared.clone(), "promised here")])]
    };
    let (left, right) = match sides {
        [Err(why), _] | [_, Err(why)] => return unjudged(why),
        [Ok(left), Ok(right)] if left.is_empty() && (right.is_empty() || parity.one_way) => {
            return unjudged(&format!("there is nothing among {}", described(&subject.name, &parity.left)));
        }
        [Ok(left), Ok(right)] => (left, right),
    };
    let gap = |(entry, other): (&Entry, &ParitySet)| {
        let message = format!("`{}` has no counterpart among {}", entry.name, described(&subject.name, other));
        let finding = Finding::new(RULE.id, &entry.name, message)
            .help("add one, name it under `pairs`, or waive this with a reason");
        showing(finding, [(entry.place.clone(), "has no counterpart"), (declared.clone(), "promised here")])
    };
    let mut named = HashSet::new();
    unmatched(parity, left, right).into_iter().filter(|(entry, _)| named.insert(&entry.name)).map(gap).collect()
}

/// Each entry without a counterpart, with the set that lacks one.
fn unmatched<'a>(parity: &'a Parity, left: &'a [Entry], right: &'a [Entry]) -> Vec<(&'a Entry, &'a ParitySet)> {
    let pairs: HashMap<_, _> = parity.pairs.iter().map(|(left, right)| (shape(left), shape(right))).collect();
    let wanted = |entry: &Entry| {
        let paired = pairs.get(&shape(&entry.name)).or_else(|| pairs.get(&shape(&entry.compared)));
        paired.cloned().unwrap_or_else(|| shape(&entry.compared))
    };
    let answers = |entry: &Entry| [shape(&entry.compared), shape(&entry.name)];
    let (asked, offered): (HashSet<_>, HashSet<_>) =
        (left.iter().map(wanted).collect(), right.iter().flat_map(answers).collect());
    let only_left = left.iter().filter(|entry| !offered.contains(&wanted(entry))).map(|entry| (entry, &parity.right));
    let only_right =
        right.iter().filter(|entry| !parity.one_way && !answers(entry).iter().any(|it| asked.contains(it)));
    only_left.chain(only_right.map(|entry| (entry, &parity.left))).collect()
}

/// `listBooks`, `list-books` and `--list-books` have one shape.
fn shape(name: &str) -> String {
    name.to_snake_case()
}

pub(crate) fn command_line(program: &str, set: &ParitySet) -> String {
    if set.run.is_empty() { format!("{program} {}", set.args.join(" ")) } else { set.run.join(" ") }
}

fn described(program: &str, set: &ParitySet) -> String {
    match (set.kind, &set.file) {
        (Some(kind), _) => {
            let streaming = set.streaming.map_or("", |streams| if streams { "streaming " } else { "non-streaming " });
            let command = set.command.as_ref().filter(|it| !it.is_empty()).map(|it| format!(" of `{it}`"));
            format!("the {streaming}{}s{}", kind.noun(), command.unwrap_or_default())
        }
        (None, Some(file)) => format!("the names in `{file}`"),
        (None, None) => format!("the names that `{}` prints", command_line(program, set)),
    }
}
