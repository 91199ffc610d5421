//! The members: their counts, and each with its evidence, folded by state.

use maud::{Markup, html};

use super::{evidence, fold};
use crate::member::tally;
use crate::{Member, State, printable};

const FOLDS: [(State, &str, &str); 5] = [
    (State::Broken, "Broken", "bad"),
    (State::Unknown, "Unknown", "unsure"),
    (State::Waived, "Waived", "aside"),
    (State::Proven, "Proven by a run", "good"),
    (State::Read, "Read by the source", "good"),
];

pub(super) fn section(members: &[Member]) -> Markup {
    let several = members.iter().any(|member| member.program != members[0].program);
    let row = |member: &Member, tone: &str| {
        html! {
            div.row data-tone=(tone) {
                div {
                    code { @if several { (printable(&member.program)) " " } (printable(&member.title())) }
                    " " span.quiet { (member.kind.noun()) }
                }
                div { (evidence(&member.evidence)) }
            }
        }
    };
    html! {
        @if !members.is_empty() {
            section {
                h2 { "Members" }
                div.wide {
                    table.counts {
                        tr { td {} @for state in State::ALL { th { (state.word()) } } }
                        @for (kind, counts) in tally(members) {
                            tr { th { (kind.noun()) "s" } @for count in counts { td.quiet[count == 0] { (count) } } }
                        }
                    }
                }
                @for (state, title, tone) in FOLDS {
                    @let own = members.iter().filter(|member| member.state == state);
                    (fold(title, &own.map(|member| row(member, tone)).collect::<Vec<_>>()))
                }
            }
        }
    }
}
