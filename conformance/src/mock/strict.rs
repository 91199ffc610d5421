//! What a correct server refuses. A gateway may pass any request on, and must not be blamed for a lax answer.

use serde_json::Value;

use super::catalog::ADDED_TOOL;
use super::{Arrival, Due, Mock, unsupported_version};
use crate::Revision;
use crate::wire::VERSION_HEADER;
use crate::wire::message::{self, CAPABILITIES_KEY, HEADER_MISMATCH, INVALID_PARAMS, Message, VERSION_KEY};
use crate::wire::mirror::{self, METHOD_HEADER, NAME_HEADER};

impl Mock {
    pub(super) fn strict_refusal(&self, arrival: &Arrival) -> Option<Due> {
        let (request, sent) = (&arrival.message, arrival.header(VERSION_HEADER));
        let refuse = |code, text| Some(Due::Refusal(400, message::error(&request["id"], code, text)));
        if !self.is_modern() {
            let is_unknown = !sent.is_empty() && sent.parse::<Revision>().is_err();
            return if is_unknown { refuse(-32600, "Unknown version") } else { self.unknown_name(request) };
        }
        let version = request.meta(VERSION_KEY).as_str().unwrap_or_default();
        let mirrors = |name, value: &str| mirror::spells(&arrival.header(name), value);
        let is_mirrored = sent == version
            && mirrors(METHOD_HEADER, request.method())
            && mirror::name(request).is_none_or(|name| mirrors(NAME_HEADER, name));
        match () {
            () if arrival.verb.is_some() && !is_mirrored => refuse(HEADER_MISMATCH, "A header differs from the body"),
            () if version != Revision::MODERN.date() => Some(unsupported_version(request, Revision::MODERN.date())),
            () if request.meta(CAPABILITIES_KEY).is_null() => refuse(INVALID_PARAMS, "No capabilities"),
            () => self.unknown_name(request),
        }
    }

    fn unknown_name(&self, request: &Value) -> Option<Due> {
        let name = mirror::name(request)?;
        let is_known =
            [&self.tool, &self.resource(), ADDED_TOOL].contains(&name) || name.contains(super::catalog::FILLER);
        let code = if request.method() == "resources/read" && !self.is_modern() { -32002 } else { INVALID_PARAMS };
        (!is_known).then(|| Due::Response(message::error(&request["id"], code, "The mock has nothing of that name")))
    }
}
