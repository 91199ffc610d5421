//! What is known about functions of the standard library and of common crates.

use super::index::ForeignPath;

/// Methods whose result has the type of their receiver.
pub(crate) fn keeps_type(method: &str) -> bool {
    matches!(
        method,
        "clone"
            | "cloned"
            | "copied"
            | "to_owned"
            | "to_vec"
            | "as_ref"
            | "as_mut"
            | "as_deref"
            | "as_deref_mut"
            | "as_slice"
            | "into_owned"
            | "take"
            | "or"
            | "or_else"
            | "filter"
            | "map_err"
            | "inspect"
            | "inspect_err"
            | "ok"
            | "ok_or"
            | "ok_or_else"
            | "context"
            | "with_context"
            | "wrap_err"
            | "wrap_err_with"
            | "into_diagnostic"
            | "rev"
            | "skip"
            | "peekable"
    )
}

/// Methods that take the value out of an `Option` or a `Result`.
pub(crate) fn unwraps(method: &str) -> bool {
    matches!(method, "unwrap" | "expect" | "unwrap_or" | "unwrap_or_else" | "unwrap_or_default")
}

/// Methods that give the same value in another form.
pub(crate) fn converts(method: &str) -> bool {
    matches!(
        method,
        "into"
            | "to_string"
            | "as_str"
            | "as_path"
            | "to_path_buf"
            | "as_os_str"
            | "to_os_string"
            | "to_str"
            | "to_string_lossy"
            | "into_string"
            | "display"
            | "borrow"
            | "deref"
            | "iter"
            | "into_iter"
            | "collect"
            | "leak"
    )
}

/// Methods that only compute their result from their arguments.
pub(crate) fn is_pure(method: &str) -> bool {
    keeps_type(method)
        || unwraps(method)
        || converts(method)
        || matches!(
            method,
            "map"
                | "map_or"
                | "map_or_else"
                | "and_then"
                | "then"
                | "then_some"
                | "is_some"
                | "is_none"
                | "is_some_and"
                | "is_empty"
                | "len"
                | "parse"
                | "try_into"
                | "trim"
                | "to_lowercase"
                | "to_uppercase"
                | "min"
                | "max"
                | "clamp"
                | "flatten"
                | "transpose"
                | "is_ok"
                | "is_err"
                | "join"
                | "saturating_sub"
                | "saturating_mul"
                | "saturating_add"
                | "first"
                | "contains"
                | "chain"
                | "split"
                | "value"
                | "string"
        )
}

/// Methods so common that one of ours with the same name is no proof that ours is called.
pub(crate) fn is_common(method: &str) -> bool {
    is_pure(method)
        || keeps(method)
        || matches!(
            method,
            "get"
                | "get_mut"
                | "next"
                | "last"
                | "remove"
                | "clear"
                | "keys"
                | "values"
                | "find"
                | "write"
                | "read"
                | "lock"
                | "flush"
                | "fmt"
                | "eq"
                | "cmp"
                | "hash"
                | "pop"
                | "count"
                | "iter_mut"
        )
}

/// Methods and functions that put their argument somewhere and do not look into it.
pub(crate) fn keeps(name: &str) -> bool {
    matches!(
        name,
        "push"
            | "push_back"
            | "insert"
            | "extend"
            | "append"
            | "clone_from"
            | "replace"
            | "set"
            | "store"
            | "send"
            | "swap"
            | "drop"
            | "or_insert"
            | "get_or_init"
            | "get_or_insert"
            | "with_state"
            | "app_data"
            | "manage"
            | "spawn"
            | "block_on"
            | "spawn_blocking"
            | "for_each"
            | "filter_map"
            | "flat_map"
            | "any"
            | "all"
            | "zip"
            | "retain"
    )
}

/// Functions that wrap their argument, or convert it, and do nothing else.
pub(crate) fn wraps(path: &ForeignPath) -> bool {
    matches!(
        (path.parent.as_str(), path.name.as_str()),
        (_, "Some" | "Ok")
            | ("mem", "take")
            | ("Duration", _)
            | ("Box" | "Arc" | "Rc" | "Mutex" | "RwLock" | "RefCell" | "Cell" | "Path", "new" | "clone")
            | ("String" | "PathBuf" | "OsString" | "Vec" | "usize" | "u64" | "u32" | "i64", "from")
    )
}

pub(crate) fn may_serialize(callee: &str) -> bool {
    let callee = callee.to_lowercase();
    [
        "serial", "json", "yaml", "to_", "encode", "render", "send", "query", "form", "write", "save", "dump", "emit",
        "from", "default", "source", "value",
    ]
    .iter()
    .any(|word| callee.contains(word))
}

/// Crates for the formats that people write by hand.
pub(crate) fn is_hand_written(krate: &str) -> bool {
    ["toml", "yaml", "yml", "norway", "saphyr", "_ini", "json5", "hjson", "kdl"]
        .iter()
        .any(|format| krate.contains(format))
        || matches!(krate, "ron" | "ini" | "confy")
}

/// The methods of clap's `ArgMatches` that ask for an argument by its id.
pub(crate) const ARGUMENT_GETTERS: &[&str] = &[
    "get_one",
    "get_many",
    "get_flag",
    "get_count",
    "get_raw",
    "get_occurrences",
    "get_raw_occurrences",
    "contains_id",
    "value_source",
    "remove_one",
    "remove_many",
    "remove_occurrences",
    "try_get_one",
    "try_get_many",
    "try_get_raw",
    "try_get_occurrences",
    "try_contains_id",
    "try_remove_one",
    "try_remove_many",
    "value_of",
    "values_of",
    "value_of_os",
    "values_of_os",
    "value_of_lossy",
    "values_of_lossy",
    "value_of_t",
    "values_of_t",
    "value_of_t_or_exit",
    "values_of_t_or_exit",
    "grouped_values_of",
    "is_present",
    "occurrences_of",
    "index_of",
    "indices_of",
];

/// Macros that only build a value.
pub(crate) fn macro_is_pure(name: &str) -> bool {
    matches!(name, "format" | "format_args" | "concat")
}

/// Macros that write diagnostics, which are not a program's result.
pub(crate) fn macro_logs(name: &str) -> bool {
    matches!(name, "trace" | "debug" | "info" | "warn" | "error" | "log" | "event" | "dbg" | "eprintln" | "eprint")
}

pub(crate) fn macro_fails(name: &str) -> bool {
    name.contains("assert")
        || matches!(name, "panic" | "unreachable" | "todo" | "unimplemented" | "bail" | "ensure" | "anyhow" | "eyre")
}

pub(crate) fn macro_writes(name: &str) -> bool {
    matches!(name, "print" | "println" | "write" | "writeln")
}

/// Macros that do nothing with their arguments but evaluate and show them.
pub(crate) fn macro_is_known(name: &str) -> bool {
    macro_is_pure(name) || macro_writes(name) || macro_logs(name) || macro_fails(name)
}

/// Derives that read no field, or whose reads are accounted for elsewhere.
pub(crate) fn derive_is_inert(name: &str) -> bool {
    matches!(
        name,
        "Debug"
            | "Clone"
            | "Copy"
            | "Default"
            | "PartialEq"
            | "Eq"
            | "PartialOrd"
            | "Ord"
            | "Hash"
            | "Parser"
            | "Clap"
            | "Args"
            | "Subcommand"
            | "ValueEnum"
            | "ArgEnum"
            | "StructOpt"
            | "FromArgs"
            | "Serialize"
            | "Deserialize"
            | "JsonSchema"
            | "ToSchema"
            | "IntoParams"
            | "SmartDefault"
            | "Derivative"
            | "Educe"
            | "Arbitrary"
            | "EnumIter"
            | "EnumString"
            | "AsRefStr"
            | "IntoStaticStr"
            | "VariantNames"
            | "EnumDiscriminants"
            | "TS"
            | "Builder"
            | "TypedBuilder"
            | "Constructor"
            | "new"
            | "Setters"
            | "Merge"
            | "EnumCount"
            | "EnumIs"
            | "EnumVariantNames"
            | "Documented"
            | "DocumentedFields"
            | "Zeroize"
            | "Decode"
    )
}
