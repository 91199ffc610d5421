//! `default-redeclared`: a default is written again where the value is used.

use super::Case;
use super::case::typed;
use super::default_mismatch::defaults;
use crate::docs::stated::is_same;
use crate::{Rule, Verdicts};
use upheld_report::Finding;

pub(super) const RULE: Rule = Rule {
    id: "default-redeclared",
    commands: &["check"],
    summary: "A default is written again where the value is used.",
    explanation: "If a flag declares a default of 10, then `limit.unwrap_or(10)` is right today, and wrong as \
        soon as one of the two is changed.\n\n\
        It is an error if the registry declares the default and the code states it more than once, and a warning \
        otherwise. A named constant counts once, however often it is used.\n\n\
        State the default once: in the declaration of the flag or setting, or in a constant.",
};

pub(super) fn judge(case: &Case, verdicts: &mut Verdicts) {
    for member in defaults(case) {
        let Some(value) = member.in_registry.as_ref().map(|(value, _)| value).or(member.in_code.as_ref()) else {
            continue;
        };
        let repeats: Vec<_> =
            member.fallbacks.iter().filter(|fallback| fallback.is_literal && is_same(&fallback.value, value)).collect();
        let certain = member.in_registry.is_some() && (member.in_code.is_some() || repeats.len() > 1);
        let declared_at = member.in_registry.as_ref().map_or(member.place, |(_, place)| place);
        verdicts.findings.extend(repeats.into_iter().map(|fallback| {
            Finding::new(
                RULE.id,
                &member.name,
                format!("the default of `{}` is written again where it is used", typed(member.command, &member.name)),
            )
            .on(member.command)
            .certain(certain)
            .at(fallback.place.clone(), "written again here")
            .then(declared_at.clone(), format!("declared as `{value}` here"))
            .help("state it once, in the declaration or in a constant")
        }));
    }
}
