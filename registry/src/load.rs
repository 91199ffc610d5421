//! Reads a registry and remembers where each key stands.

use std::fs::{self, File};
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use toml_edit::{Document, Item};

use crate::error::Lines;
use crate::{Error, FORMAT, Position, Registry, closest, validate};

const LARGEST: u64 = 16 * 1024 * 1024;

/// A registry that was read and found sound.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Loaded {
    pub path: PathBuf,
    /// The file as it is stored.
    pub text: String,
    pub registry: Registry,
    document: Document<String>,
    lines: Lines,
}

impl Loaded {
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::parse(path, read(path).map_err(|error| error.in_file(path))?)
    }

    /// Reads `text` as the content of `path`.
    pub fn parse(path: &Path, text: String) -> Result<Self, Error> {
        let (document, registry) = interpret(&text).map_err(|error| error.in_file(path))?;
        Ok(Self { path: path.to_owned(), lines: Lines::of(document.raw()), text, registry, document })
    }

    /// Where a key path is written, such as `["command", "list", "flag", "limit"]` or `["waiver", "0"]`.
    pub fn locate(&self, path: &[&str]) -> Option<Position> {
        span_of(&self.document, path).map(|span| self.lines.position(self.document.raw(), span))
    }

    pub(crate) fn error(&self, path: &[&str], message: String) -> Error {
        Error::new(message).in_file(&self.path).at(self.document.raw(), span_of(&self.document, path))
    }
}

fn read(path: &Path) -> Result<String, Error> {
    let unreadable = |error| Error::new(format!("cannot be read: {error}"));
    if !fs::metadata(path).map_err(unreadable)?.is_file() {
        return Err(Error::new("is not a regular file"));
    }
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take(LARGEST + 1).read_to_end(&mut bytes)).map_err(unreadable)?;
    within_limit(bytes.len())?;
    String::from_utf8(bytes).map_err(|error| {
        let valid = String::from_utf8_lossy(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
        Error::new("is not UTF-8").at(&valid, Some(valid.len()..valid.len())).suggest("save the file as UTF-8")
    })
}

fn within_limit(size: usize) -> Result<(), Error> {
    if size as u64 > LARGEST {
        return Err(Error::new("is larger than 16 MiB, the limit for a registry"));
    }
    Ok(())
}

/// Without a byte order mark and with plain line ends, so that a checkout's settings change no value.
pub(crate) fn normalized(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

pub(crate) fn interpret(text: &str) -> Result<(Document<String>, Registry), Error> {
    within_limit(text.len())?;
    let text = normalized(text);
    let document = Document::parse(text.clone()).map_err(|error| syntax_error(&text, &error))?;
    check_format(&document)?;
    let registry: Registry = toml_edit::de::from_document(document.clone()).map_err(|e| shape_error(&text, &e))?;
    validate::check(&registry).map_err(|fault| {
        let path: Vec<_> = fault.path.iter().map(String::as_str).collect();
        let span = (1..=path.len()).rev().find_map(|depth| span_of(&document, &path[..depth]));
        Error::new(fault.message).at(&text, span).suggest(fault.suggestion)
    })?;
    Ok((document, registry))
}

fn span_of(document: &Document<String>, path: &[&str]) -> Option<Range<usize>> {
    let (mut item, mut span): (&Item, _) = (document.as_item(), None);
    for part in path {
        if let Some(table) = item.as_table_like() {
            let (key, inner) = table.get_key_value(part)?;
            (item, span) = (inner, key.span().or_else(|| inner.span()));
        } else {
            item = item.get(part.parse::<usize>().ok()?)?;
            span = item.span();
        }
    }
    span
}

/// Comes before all else: a later format has keys that this release would call misspelt.
fn check_format(document: &Document<String>) -> Result<(), Error> {
    let Some(format) = document.get("format") else { return Ok(()) };
    let error = match format.as_integer() {
        Some(number) if number > FORMAT.into() => {
            Error::new(format!("format {number} is later than format {FORMAT}, the newest that this upheld reads"))
                .suggest("upgrade upheld")
        }
        Some(1..) => return Ok(()),
        _ => Error::new("`format` is not a format number").suggest(format!("write `format = {FORMAT}`")),
    };
    Err(error.at(document.raw(), format.span()))
}

fn syntax_error(text: &str, error: &toml_edit::TomlError) -> Error {
    let written = error.span().and_then(|span| text.get(span)).unwrap_or_default();
    let refusal = if error.message().starts_with("duplicate key") {
        Error::new(format!("duplicate key `{written}`: it is declared twice"))
            .suggest("merge the two, or remove one of them")
    } else {
        Error::new(format!("invalid TOML: {}", error.message().trim_end()))
            .suggest("text goes in quotes, and so does a key with a space, dot or slash: [command.\"remote add\"]")
    };
    refusal.at(text, error.span())
}

fn shape_error(text: &str, error: &toml_edit::de::Error) -> Error {
    let message = error.message().trim_end();
    let (problem, expected) = message.rsplit_once(", expected ").unwrap_or((message, ""));
    let quoted = |text| str::split(text, '`').skip(1).step_by(2);
    let name = quoted(problem).next().unwrap_or_default();
    let alternatives = |what: &str| match closest(name, quoted(expected)).or_else(|| usual_name(name, expected)) {
        Some(near) => format!("did you mean `{near}`?"),
        None if expected.is_empty() => "remove it".to_owned(),
        None => format!("the {what} here must be {expected}"),
    };
    let refusal = if problem.starts_with("unknown field")
        && let Some(header) = quoted_header(text, error.span())
    {
        Error::new(format!("unknown key `{name}`")).suggest(format!("a name of several parts is one key: {header}"))
    } else if problem.starts_with("unknown field") {
        Error::new(format!("unknown key `{name}`")).suggest(alternatives("key"))
    } else if problem.starts_with("unknown variant") {
        Error::new(format!("unknown value `{name}`")).suggest(alternatives("value"))
    } else if problem.starts_with("missing field") {
        Error::new(format!("`{name}` is missing")).suggest(format!("add `{name} = …` to this table"))
    } else {
        let written = error.span().and_then(|span| text.get(span)).unwrap_or_default();
        wrong_type(problem, expected, written)
    };
    refusal.at(text, error.span())
}

/// The header that was meant by `[setting.output.width]` or `[command.remote.add]`.
fn quoted_header(text: &str, key: Option<Range<usize>>) -> Option<String> {
    let start = text.get(..key?.start)?.rfind('\n').map_or(0, |newline| newline + 1);
    let header = text[start..].lines().next()?.trim().strip_prefix('[')?.split_once(']')?.0;
    let parts: Vec<_> = header.split('.').collect();
    match parts[..] {
        ["setting", _, _, ..] => Some(format!("[setting.\"{}\"]", parts[1..].join("."))),
        ["command", above, below] if closest(below, ["flag", "argument"]).is_none() => {
            Some(format!("[command.\"{above} {below}\"]"))
        }
        _ => None,
    }
}

/// What other tools call the same thing.
fn usual_name(name: &str, expected: &str) -> Option<&'static str> {
    let ours = match name {
        "help" | "description" | "doc" => "about",
        "option" | "options" => "flag",
        "arg" | "args" | "positional" => "argument",
        "subcommand" => "command",
        "variable" | "variables" => "env",
        "values" | "enum" => "choices",
        "alias" => "aliases",
        "int" => "integer",
        "bool" => "boolean",
        "str" => "string",
        "number" => "float",
        "list" => "array",
        "warn" => "warning",
        _ => return None,
    };
    expected.contains(&format!("`{ours}`")).then_some(ours)
}

fn wrong_type(problem: &str, expected: &str, written: &str) -> Error {
    let is_scalar = !written.is_empty() && !written.contains(['[', '{', '\n']);
    let (expected, suggestion) = match expected {
        "" => return Error::new(problem).suggest("correct the value, or remove it"),
        "a string" if is_scalar => (expected, format!("write it in quotes, as it is typed: \"{written}\"")),
        "a sequence" if is_scalar => ("an array", format!("write `[{written}]`")),
        "a sequence" => ("an array", "write `[…]` for values, and `[[name]]` above each entry of a list".to_owned()),
        "a boolean" => (expected, "write `true` or `false`, without quotes".to_owned()),
        "a character" => ("one character", "write one letter without its dash, such as \"n\"".to_owned()),
        "u32" | "u64" | "usize" => ("a whole number", "write a number from 0 up, without quotes".to_owned()),
        _ if expected == "a map" || expected.starts_with("struct ") => {
            ("a table", "give each member a table of its own, such as `[flag.verbose]`".to_owned())
        }
        _ => (expected, format!("write {expected}")),
    };
    Error::new(format!("{problem}, expected {expected}")).suggest(suggestion)
}
