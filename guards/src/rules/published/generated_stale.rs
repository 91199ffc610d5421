//! `generated-stale`: a generated file is not what the registry gives.

use std::time::Duration;

use similar::TextDiff;
use upheld_registry::generate::Target;
use upheld_report::{Finding, Place};

use super::{Rule, showing};
use crate::Subject;
use crate::published::text::excerpt;

pub(crate) const RULE: Rule = Rule {
    id: "generated-stale",
    commands: &["check", "docs"],
    summary: "A generated file is out of date.",
    explanation: "A reference, man page, completion script, schema or example file that `[generate]` names is \
        missing, was edited by hand, or was not regenerated after the registry changed. The man page of a removed \
        command is reported too. The finding shows the difference.\n\n\
        Line endings are not compared, and neither is your own text outside the `upheld:begin` and `upheld:end` \
        markers. upheld never overwrites a file that it did not generate; the finding then says what to do with \
        that file.\n\n\
        Run `upheld docs`, and commit what it writes. To change the wording, edit the registry.",
};

const LONGEST_DIFF: usize = 60;

pub(crate) fn judge(subject: &Subject, targets: &[Target]) -> Vec<Finding> {
    targets.iter().filter(|target| target.is_stale()).map(|target| finding(subject, target)).collect()
}

fn finding(subject: &Subject, target: &Target) -> Finding {
    let file = subject.relative(&target.path);
    let name = upheld_facts::paths::relative(&subject.dir, &target.path);
    let stale = |what: &str| Finding::new(RULE.id, &name, format!("`{file}` {what}")).help("run `upheld docs`");
    let named = (subject.place(&["generate", target.key]), "generated because of this");
    match (&target.obstacle, &target.current, &target.wanted) {
        (Some(obstacle), ..) => {
            let error = obstacle.error();
            let file = subject.relative(error.path.as_ref().unwrap_or(&target.path));
            let at = error.position.map(|at| Place::new(&file, at.line, at.column, at.width));
            let finding = Finding::new(RULE.id, &name, format!("`{file}` cannot be brought up to date"));
            let help = error.suggestion.as_deref().unwrap_or_default();
            showing(finding.note(&error.message).help(help), [(at, "here"), named])
        }
        (None, Some(current), Some(wanted)) => {
            let [current, wanted] = [current, wanted].map(|text| text.replace("\r\n", "\n"));
            let same = current.lines().zip(wanted.lines()).take_while(|(ours, theirs)| ours == theirs).count();
            let line = (same + 1).min(current.lines().count()).max(1);
            let diff = TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(&current, &wanted);
            let diff = diff.unified_diff().context_radius(1).header(&file, "generated").to_string();
            stale("is stale")
                .at(Place::new(&file, line as u32, 1, 1), "the first difference")
                .note(excerpt(&diff, LONGEST_DIFF))
        }
        (None, None, _) => showing(stale("has not been generated"), [named]),
        (None, Some(_), None) => showing(stale("is the page of a command that is gone"), [named]),
    }
}
