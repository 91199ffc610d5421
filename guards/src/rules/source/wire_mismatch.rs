//! `wire-mismatch`: a client and a route disagree on the name of a field.

use upheld_facts::{Message, WireField};
use upheld_report::Finding;

use super::Case;
use crate::{Rule, Verdicts};

pub(super) const RULE: Rule = Rule {
    id: "wire-mismatch",
    commands: &["check", "probe"],
    summary: "A client and a route disagree on the name of a field.",
    explanation: "A client sends a field that its route does not read, leaves out one that the route requires, or \
        reads one that the route never sends. Nothing fails at run time, because serde silently drops an unknown \
        field and can fill in a default for a missing one.\n\n\
        `check` matches the requests in the workspace (reqwest, ureq and similar) with its axum and actix-web \
        routes, by method and path. `probe` compares the requests of a client in any language with the declared \
        routes.\n\n\
        Give the field the same name on both sides. Sharing one type between them keeps it that way.",
};

fn lacks(message: &Message, field: &WireField) -> bool {
    !message.open && !message.fields.iter().any(|own| own.names.iter().any(|name| field.names.contains(name)))
}

pub(super) fn judge(case: &Case, verdicts: &mut Verdicts) {
    for exchange in &case.facts.exchanges {
        let (route, sent, read) = (&exchange.route, &exchange.sent, &exchange.read);
        let finding = |field: &WireField, message: String, label: &str, other: &Message, listed: &str| {
            let names: Vec<String> = other.fields.iter().map(|field| format!("`{}`", field.names[0])).collect();
            Finding::new(RULE.id, &field.names[0], message)
                .at(field.place.clone(), label)
                .then(other.place.clone(), format!("{listed} {}", names.join(", ")))
                .help("give the field one name on both sides")
        };
        // An answer may well hold more than one client needs.
        let unread: Vec<&WireField> =
            sent.fields.iter().filter(|field| !exchange.is_answer && lacks(read, field)).collect();
        verdicts.findings.extend(unread.iter().map(|field| {
            finding(
                field,
                format!("a client sends `{}` to `{route}`, which does not read it", field.names[0]),
                "sent here",
                read,
                "the route reads",
            )
        }));
        for field in read.fields.iter().filter(|field| lacks(sent, field)) {
            let name = &field.names[0];
            if exchange.is_answer {
                verdicts.findings.push(finding(
                    field,
                    format!("a client reads `{name}` from `{route}`, which never sends it"),
                    "read here",
                    sent,
                    "the route sends",
                ));
            } else if field.required && unread.is_empty() {
                verdicts.findings.push(finding(
                    field,
                    format!("`{route}` requires `{name}`, which a client does not send"),
                    "required here",
                    sent,
                    "the client sends",
                ));
            }
        }
    }
}
