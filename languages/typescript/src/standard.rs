//! The names of the libraries that are understood, and what JavaScript's own library does with values.

use upheld_facts::code::{Name, name};
use upheld_facts::graph::{Base, Builtin, Conversion, Kind, Language};

use crate::libraries;

pub(crate) static JAVASCRIPT: Language = Language {
    is_typed: false,
    is_python: false,
    constructor: "constructor",
    kept: &[],
    alias,
    object,
    base,
    function,
    method,
    declares: libraries::declares,
};

/// One name for all forms of a library.
pub(crate) fn short_path(path: &str) -> Name {
    name(match path.trim_start_matches("node:").trim_start_matches("npm:") {
        "@commander-js/extra-typings" | "commander/esm.mjs" => "commander",
        "yargs/yargs" => "yargs",
        "mri" => "minimist",
        "zod/v3" | "zod/v4" => "zod",
        "fs/promises" | "fs-extra" | "graceful-fs" => "fs",
        "js-yaml" | "json5" | "jsonc-parser" | "smol-toml" | "toml" | "@iarna/toml" => "yaml",
        "lodash-es" => "lodash",
        other => other,
    })
}

fn alias(path: &str) -> Option<&'static str> {
    Some(match path {
        "globalThis.process" | "global.process" => "process",
        "Bun.env" | "import.meta.env" => "process.env",
        "Bun.argv" | "Deno.args" => "process.argv",
        "zod.z" => "zod",
        "fs.promises" => "fs",
        "cac.cac" | "cac.CAC" => "cac",
        _ => return None,
    })
}

fn object(path: &str) -> Option<Kind> {
    Some(match path {
        "process.env" => Kind::Record,
        "process.argv" => Kind::List,
        "commander.program" => Kind::Library("commander.Command"),
        _ => return None,
    })
}

fn base(path: &str) -> Base {
    match path {
        "commander.Command" => Base::Library("commander.Command"),
        _ => Base::Unknown,
    }
}

fn function(path: &str) -> Option<Builtin> {
    Some(match path {
        "Object.freeze"
        | "structuredClone"
        | "Promise.resolve"
        | "Promise.all"
        | "yargs/helpers.hideBin"
        | "lodash.cloneDeep" => Builtin::Same(0),
        "Object.assign" | "lodash.merge" | "lodash.assign" | "lodash.extend" | "lodash.defaults" | "util._extend" => {
            Builtin::Merge
        }
        "deepmerge" | "defu" | "defu.defu" => Builtin::Table,
        "Object.entries" => Builtin::Pairs,
        "Object.values" => Builtin::Values,
        "Object.keys" => Builtin::Keys,
        "Object.hasOwn" | "operator.contains" => Builtin::Has,
        "Array.isArray" | "Number.isNaN" | "isNaN" => Builtin::Inspect,
        "String" | "Number" | "parseInt" | "Number.parseInt" => Builtin::Text(Conversion::Same),
        "Boolean" | "parseFloat" | "Number.parseFloat" | "path.join" | "path.resolve" => Builtin::Pure,
        "JSON.stringify" | "yaml.stringify" | "yaml.dump" => Builtin::Serialize(0),
        "JSON.parse" | "yaml.parse" | "yaml.load" | "yaml.safeLoad" => Builtin::Parse,
        "fs.readFileSync" | "fs.readFile" => Builtin::Read,
        _ if path.starts_with("console.") => Builtin::Print,
        _ => return None,
    })
}

fn method(own: &str) -> Option<Builtin> {
    Some(match own {
        "push" | "unshift" => Builtin::Add,
        "slice" | "concat" | "reverse" | "flat" | "splice" => Builtin::List,
        "shift" | "pop" | "at" => Builtin::Take,
        "map" | "forEach" | "flatMap" | "some" | "every" | "findIndex" => Builtin::Map,
        "filter" => Builtin::Filter,
        "find" => Builtin::Find,
        "entries" => Builtin::Numbered,
        "includes" | "indexOf" | "lastIndexOf" | "startsWith" | "hasOwnProperty" => Builtin::Has,
        "then" => Builtin::Then,
        "catch" | "finally" => Builtin::Settle,
        "call" | "apply" | "bind" => Builtin::Apply,
        "toUpperCase" => Builtin::Text(Conversion::Upper),
        "toLowerCase" => Builtin::Text(Conversion::Lower),
        "trim" | "toString" => Builtin::Text(Conversion::Same),
        "replace" | "replaceAll" => Builtin::Text(Conversion::Replace),
        "debug" | "info" | "warn" | "error" | "log" | "trace" => Builtin::Print,
        _ => return None,
    })
}
