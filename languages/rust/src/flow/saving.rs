//! Tells a value that is serialized into a file from one that is printed or sent, which somebody is meant to read.

use super::{Excuse, Node, Trace};
use crate::code::{Code, Site};
use crate::reach::Reach;

/// Conversions such as `.as_bytes()` may stand between a text and the call that writes it.
const MAX_CONVERSIONS: usize = 4;

/// Whether `value` is given to a serializer whose output only goes into files.
pub(super) fn is_saved(code: &Code, reach: &Reach, value: Site) -> bool {
    let Some(call) = code.body(value.function).parent(value.expr).map(|call| value.with(call)) else { return false };
    if !code.typed(call.function).foreign(call.expr).is_some_and(|path| path.name.starts_with("to_")) {
        return false;
    }
    writes_file(code, call) || {
        let text = Trace::run(code, reach, Node::Value(call), Excuse::FileWrites);
        text.excused.is_some() && text.used.is_none() && text.escaped.is_none() && text.fields().is_empty()
    }
}

pub(super) fn is_in_file_write(code: &Code, site: Site) -> bool {
    code.body(site.function).ancestors(site.expr).take(MAX_CONVERSIONS).any(|outer| writes_file(code, site.with(outer)))
}

fn writes_file(code: &Code, call: Site) -> bool {
    let (body, typed) = (code.body(call.function), code.typed(call.function));
    let opens_file = || {
        let mut called = typed.foreign_calls.iter().filter_map(|(_, other)| typed.foreign(*other));
        called.any(|path| path.parent == "OpenOptions" || (path.parent == "File" && path.name != "open"))
    };
    match body.callee(call.expr) {
        Some("write") if let Some(path) = typed.foreign(call.expr) => path.parent.starts_with("fs"),
        Some("write" | "writeln" | "write_all" | "to_writer" | "to_writer_pretty") => opens_file(),
        _ => false,
    }
}
