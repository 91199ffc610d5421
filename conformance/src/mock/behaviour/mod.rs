//! The rules of each behaviour.

pub(crate) mod action;
pub(crate) mod features;
pub(crate) mod handshake;
pub(crate) mod pages;
pub(crate) mod payloads;
pub(crate) mod questions;
mod strict;
pub(crate) mod task_delegation;
pub(crate) mod task_state;
mod tasks;
pub(crate) mod trigger;

use super::rule::Rule;
use super::scenario::{Behaviour, Scenario};

/// In the order in which they are tried. Those of a plain server come last.
pub(super) fn rules(scenario: &Scenario) -> Vec<Rule> {
    let own = scenario.behaviours.iter().flat_map(|behaviour| match behaviour {
        Behaviour::StillStarting => vec![handshake::never_answer()],
        Behaviour::TooNew => vec![handshake::too_new()],
        Behaviour::RejectProbe(code) => vec![handshake::reject_probe(*code)],
        Behaviour::OneEra => vec![handshake::one_era()],
        Behaviour::ReadyForModels => vec![features::ready_for_models()],
        Behaviour::Tasks(plan) => tasks::rules(*plan),
        Behaviour::Payloads(revision) => payloads::rules(*revision),
        Behaviour::Strict => strict::rules(),
        Behaviour::At(method, action) => vec![action::at(method, *action)],
        Behaviour::Triggers => trigger::rules(),
        Behaviour::SlowHandshake => vec![handshake::slow()],
        Behaviour::InsistOn(version) => vec![handshake::insist_on(version)],
        Behaviour::AnyOlderRevision => vec![handshake::agree()],
        Behaviour::ToolsOnly => features::tools_only(),
        Behaviour::Pages(pages) => vec![pages::paged(*pages)],
        Behaviour::HeaderAnnotations => vec![features::header_annotations()],
        Behaviour::RemoteSchema => features::remote_schema(),
        // These are about HTTP.
        Behaviour::RefusePosts(_)
        | Behaviour::RefuseGets(_)
        | Behaviour::Sse
        | Behaviour::Streams
        | Behaviour::ExpireSession(_) => Vec::new(),
    });
    own.chain(handshake::plain()).chain([pages::single()]).chain(features::plain()).collect()
}
