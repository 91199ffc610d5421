//! What a correct server refuses. A gateway may pass any request on, and must not be blamed for a lax answer.

use super::features::resource;
use super::handshake::unsupported_version;
use super::pages::FILLER;
use crate::Revision;
use crate::mock::rule::{Call, Reply, Rule};
use crate::mock::state::lock;
use crate::wire::VERSION_HEADER;
use crate::wire::message::{
    CAPABILITIES_KEY, HEADER_MISMATCH, INVALID_PARAMS, LOG_LEVEL_KEY, LOG_LEVELS, Message, VERSION_KEY,
};
use crate::wire::mirror::{self, METHOD_HEADER, NAME_HEADER};

pub(super) fn rules() -> Vec<Rule> {
    [wrong_metadata, unknown_name, unknown_log_level].map(Rule::refusing).into()
}

fn wrong_metadata(call: &Call) -> Option<Reply> {
    let (request, sent) = (&call.arrival.message, call.arrival.header(VERSION_HEADER));
    let refuse = |code, text| Some(Reply::Refusal(400, call.error(code, text)));
    if !call.mock.is_modern() {
        return refuse(-32600, "Unknown version").filter(|_| !sent.is_empty() && sent.parse::<Revision>().is_err());
    }
    let version = request.meta(VERSION_KEY).as_str().unwrap_or_default();
    let mirrors = |name, value: &str| mirror::spells(&call.arrival.header(name), value);
    let is_mirrored = sent == version
        && mirrors(METHOD_HEADER, request.method())
        && mirror::name(request).is_none_or(|name| mirrors(NAME_HEADER, name));
    match () {
        () if version.is_empty() || request.meta(CAPABILITIES_KEY).is_null() => {
            refuse(INVALID_PARAMS, "`_meta` is incomplete")
        }
        () if call.arrival.http.is_some() && !is_mirrored => refuse(HEADER_MISMATCH, "A header differs from the body"),
        () => (version != Revision::MODERN.date()).then(|| unsupported_version(call, Revision::MODERN.date())),
    }
}

fn unknown_name(call: &Call) -> Option<Reply> {
    let (mock, name) = (call.mock, mirror::name(&call.arrival.message)?);
    let is_known = name == mock.tool
        || name == resource(mock)
        || name.contains(FILLER)
        || lock(&mock.other_tools).iter().any(|(tool, _)| tool["name"] == name);
    let code = if call.method() == "resources/read" && !mock.is_modern() { -32002 } else { INVALID_PARAMS };
    (!is_known).then(|| Reply::Response(call.error(code, "The mock has nothing of that name")))
}

fn unknown_log_level(call: &Call) -> Option<Reply> {
    let level = if call.method() == "logging/setLevel" {
        &call.params()["level"]
    } else {
        call.arrival.message.meta(LOG_LEVEL_KEY)
    };
    (!LOG_LEVELS.contains(&level.as_str()?)).then(|| Reply::Response(call.error(INVALID_PARAMS, "No such level")))
}
