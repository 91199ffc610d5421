//! The names of the libraries that are understood, and what Python's own library does with values.

use upheld_facts::code::{Name, name};
use upheld_facts::graph::{Base, Builtin, Conversion, Kind, Language};

use crate::libraries;

pub(crate) static PYTHON: Language = Language {
    is_typed: false,
    is_python: true,
    constructor: "__init__",
    kept: &["obj", "meta"],
    alias,
    object,
    base,
    function,
    method,
    declares: libraries::declares,
};

/// One name for all forks of a library.
pub(crate) fn short_path(path: &str) -> Name {
    name(match path {
        "rich_click" | "asyncclick" | "click.core" | "click.decorators" => "click",
        "tomli" | "toml" | "tomlkit" | "rtoml" => "tomllib",
        "simplejson" | "ujson" | "orjson" | "json5" => "json",
        "pydantic.v1" => "pydantic",
        "attr" => "attrs",
        "typing_extensions" => "typing",
        _ => path,
    })
}

fn alias(path: &str) -> Option<&'static str> {
    Some(match path {
        "pydantic.BaseSettings" => "pydantic_settings.BaseSettings",
        "typer.Context" => "click.Context",
        _ => return None,
    })
}

fn object(path: &str) -> Option<Kind> {
    Some(match path {
        "os.environ" => Kind::Record,
        "sys.argv" => Kind::List,
        _ => return None,
    })
}

fn base(path: &str) -> Base {
    match path {
        "builtins.object" | "abc.ABC" | "typing.Generic" | "typing.Protocol" | "argparse.Namespace" => Base::Harmless,
        "pydantic.BaseModel"
        | "pydantic_settings.BaseSettings"
        | "typing.NamedTuple"
        | "typing.TypedDict"
        | "msgspec.Struct" => Base::Data,
        "argparse.ArgumentParser" => Base::Library("argparse.ArgumentParser"),
        "optparse.OptionParser" => Base::Library("optparse.OptionParser"),
        "typer.Typer" => Base::Library("typer.Typer"),
        _ => Base::Unknown,
    }
}

fn function(path: &str) -> Option<Builtin> {
    Some(match path.rsplit_once('.')? {
        ("builtins", "vars")
        | ("copy", "copy" | "deepcopy")
        | ("asyncio", "run" | "create_task")
        | ("os.path", "expandvars") => Builtin::Same(0),
        ("typing", "cast") => Builtin::Same(1),
        ("builtins", "list" | "tuple" | "set" | "frozenset" | "sorted" | "reversed" | "iter") => Builtin::List,
        ("builtins", "dict")
        | ("dataclasses" | "attrs", "asdict")
        | ("argparse", "Namespace")
        | ("types", "SimpleNamespace") => Builtin::Table,
        ("collections", "OrderedDict") | ("pydantic", "ConfigDict") | ("pydantic_settings", "SettingsConfigDict") => {
            Builtin::Table
        }
        ("dataclasses", "replace") | ("attrs", "evolve") => Builtin::Merge,
        ("builtins", "enumerate") => Builtin::Numbered,
        ("builtins", "getattr") => Builtin::Get,
        ("builtins", "setattr") => Builtin::Set,
        ("builtins", "hasattr") | ("operator", "contains") => Builtin::Has,
        ("functools", "partial") => Builtin::Apply,
        ("string", "format") => Builtin::Text(Conversion::Format),
        ("builtins", "str" | "int") => Builtin::Text(Conversion::Same),
        ("builtins", "float" | "bool" | "repr" | "abs" | "round") | ("pathlib", "Path") => Builtin::Pure,
        ("os.path", "join" | "abspath" | "expanduser" | "basename" | "dirname" | "normpath") => Builtin::Pure,
        ("builtins", "isinstance" | "issubclass" | "type" | "callable" | "id") => Builtin::Inspect,
        ("builtins", "print") | ("pprint", "pprint" | "pformat") | ("click" | "typer", "echo" | "secho") => {
            Builtin::Print
        }
        ("logging", own) if method(own) == Some(Builtin::Print) => Builtin::Print,
        ("json" | "yaml" | "tomllib" | "tomli_w", "dump" | "dumps" | "safe_dump") | ("pickle", "dump" | "dumps") => {
            Builtin::Serialize(0)
        }
        ("builtins" | "io" | "codecs", "open") => Builtin::Read,
        ("json" | "yaml" | "tomllib", "load" | "loads" | "safe_load" | "full_load" | "parse") => Builtin::Parse,
        _ => return None,
    })
}

fn method(own: &str) -> Option<Builtin> {
    Some(match own {
        "get" | "pop" => Builtin::Get,
        "setdefault" => Builtin::Set,
        "append" | "add" | "insert" | "appendleft" => Builtin::Add,
        "update" | "extend" => Builtin::Merge,
        "copy" => Builtin::Clone,
        "values" => Builtin::Values,
        "items" | "iteritems" => Builtin::Pairs,
        "keys" => Builtin::Keys,
        "index" | "count" | "startswith" | "has_key" | "remove" => Builtin::Has,
        "upper" => Builtin::Text(Conversion::Upper),
        "lower" => Builtin::Text(Conversion::Lower),
        "strip" | "rstrip" => Builtin::Text(Conversion::Same),
        "replace" => Builtin::Text(Conversion::Replace),
        "format" => Builtin::Text(Conversion::Format),
        "read_text" | "read_bytes" | "open" => Builtin::Read,
        "debug" | "info" | "warning" | "warn" | "error" | "exception" | "critical" => Builtin::Print,
        _ => return None,
    })
}
