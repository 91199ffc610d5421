//! What is known of the crates that read configuration, and of the formats that they read.

use crate::code::Site;
use crate::{Scope, library};

pub(crate) const LOADERS: &[&str] = &[
    "from_str",
    "from_slice",
    "from_reader",
    "from_value",
    "from_bytes",
    "try_deserialize",
    "extract",
    "try_into",
    "deserialize",
    "load",
    "load_path",
    "get_deserialized_opt",
    "from_env",
];
const MACHINE_FORMATS: &[&str] =
    &["bincode", "postcard", "rmp_serde", "ciborium", "serde_cbor", "bson", "serde_urlencoded", "serde_qs"];
/// Packages that read nothing but configuration.
pub(super) const CONFIGURATION_PACKAGES: &[&str] =
    &["config", "figment", "confy", "confique", "twelf", "schematic", "configparser", "rust-ini", "tini", "hocon"];

#[derive(PartialEq)]
pub(crate) enum Format {
    /// By a crate that reads nothing but configuration.
    Dedicated,
    /// A format that people write by hand.
    HandWritten,
    /// One that only programs write.
    Machine,
    Other,
}

/// The format that the call at `site` reads, if it reads one.
pub(crate) fn format_at(scope: &Scope, site: Site) -> Option<Format> {
    let code = scope.code;
    let package = code.package(code.function(site.function).krate);
    let krate = code.typed(site.function).foreign(site.expr).map(|path| path.krate.as_str());
    match (code.body(site.function).callee(site.expr)?, krate) {
        ("try_deserialize", None) | (_, Some("confy")) => Some(Format::Dedicated),
        ("from_env", _) => {
            let mut steps = code.body(site.function).receivers(site.expr);
            let is_of_envy = |step| code.typed(site.function).foreign(step).is_some_and(|path| path.krate == "envy");
            steps.any(is_of_envy).then_some(Format::Dedicated)
        }
        ("extract", None) => package.dependency("figment").map(|_| Format::Dedicated),
        (_, Some(krate)) if MACHINE_FORMATS.contains(&krate) => Some(Format::Machine),
        ("try_into" | "deserialize" | "get_deserialized_opt", _) => Some(Format::Other),
        (_, Some(krate)) if library::is_hand_written(krate) => Some(Format::HandWritten),
        (_, Some(krate)) => (krate.starts_with("serde") || krate.contains("json")).then_some(Format::Other),
        _ => None,
    }
}
