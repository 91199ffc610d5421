//! `route-unserved`: a route is declared, and no handler serves it.

use super::Case;
use crate::{Rule, Verdicts, coverage};
use upheld_registry::{Change, MemberKind};
use upheld_report::Finding;

pub(super) const RULE: Rule = Rule {
    id: "route-unserved",
    commands: &["check", "probe"],
    summary: "A route is declared, and no handler serves it.",
    explanation: "`check` follows the routers of axum (`route`, `nest`, `merge`) and actix-web (`route`, `scope`, \
        `resource`, `service`, `configure` and the method attributes). A handler does not count if the program \
        never builds its router. `probe` calls the route on the running server.\n\n\
        A route is unknown if its prefix is passed to code that upheld cannot see, or if the program uses a \
        framework that upheld does not know.\n\n\
        Add the handler, or remove the route from the registry.",
};

pub(super) fn judge(case: &Case, verdicts: &mut Verdicts) {
    for drift in case.drifts.iter().filter(|drift| drift.kind == MemberKind::Route && drift.change == Change::Removed) {
        if coverage::doubt(case.subject, case.facts, drift).is_some() {
            verdicts.undecided(RULE.id, &drift.name, None);
            continue;
        }
        let finding =
            Finding::new(RULE.id, &drift.name, format!("`{}` is declared, and no handler serves it", drift.name))
                .at(case.subject.place(&["route", &drift.name]).unwrap_or_default(), "declared here")
                .help("add it to the router, or take it out of the registry");
        let path = |name: &str| name.split_once(' ').map(|(_, path)| path.to_owned());
        let same_path = case.facts.routes.served.iter().find(|served| path(&served.name) == path(&drift.name));
        verdicts.findings.push(same_path.into_iter().fold(finding, |finding, served| {
            finding.then(served.place.clone(), format!("only `{}` is served", served.name))
        }));
    }
}
