//! Loops whose order reaches a hash or written output, within their function.

use upheld_facts::code::{Span, Var};
use upheld_facts::words::says;
use upheld_tree::Syntax;

use crate::lower::expressions::last_name;

const HASH_PACKAGES: &[&str] = &[
    "sha256", "sha512", "sha1", "sha3", "md5", "fnv", "crc32", "crc64", "adler32", "hmac", "xxhash", "blake2b",
    "blake3", "murmur3",
];

/// A loop whose order shows. Whether it walks a map is known only later.
pub(crate) struct Loop {
    pub function: usize,
    pub walked: Var,
    pub name: String,
    pub span: Span,
    pub sink: Span,
    pub is_hashed: bool,
}

/// The package or receiver, and the function, of a call.
fn callee(call: Syntax<'_>) -> (&str, &str) {
    let function = call.get("function").unwrap_or(call);
    (function.get("operand").map_or("", Syntax::text), last_name(function))
}

fn mentions(node: Syntax, names: &[&str]) -> bool {
    let is_counted = |inner: Syntax| {
        node.descendants()
            .any(|it| it.kind() == "call_expression" && callee(it).1 == "len" && it.span().contains(inner.span()))
    };
    node.descendants().any(|it| it.kind() == "identifier" && names.contains(&it.text()) && !is_counted(it))
}

/// What a call writes its arguments to, if it writes them.
fn destination(call: Syntax<'_>) -> Option<&str> {
    let first = || Some(call.get("arguments")?.first()?.text().trim_start_matches('&'));
    match callee(call) {
        ("fmt", "Print" | "Printf" | "Println") => Some("os.Stdout"),
        ("fmt", "Fprint" | "Fprintf" | "Fprintln") | ("io", "WriteString") | ("binary", "Write") => first(),
        (receiver, "Write" | "WriteString") => Some(receiver),
        _ => None,
    }
}

pub(crate) fn shown(statement: Syntax, head: Syntax, function: Syntax, index: usize, walked: Var) -> Option<Loop> {
    let (body, right) = (statement.get("body")?, head.get("right")?);
    let is_step = |node: &Syntax| {
        matches!(
            node.kind(),
            "call_expression" | "assignment_statement" | "short_var_declaration" | "range_clause" | "return_statement"
        )
    };
    // The hashers, and the variables that depend on the element or, after the loop, on the order.
    let (mut hashers, mut inside, mut ordered): (Vec<&str>, Vec<&str>, Vec<&str>) = Default::default();
    inside.extend(head.get("left")?.children().map(Syntax::text).filter(|name| *name != "_"));
    let names_an_identity = says(
        &heck::ToTitleCase::to_title_case(function.text_of("name")),
        &["hash", "fingerprint", "digest", "checksum", "cache key", "etag"],
    );
    for node in function.descendants().filter(is_step) {
        let (is_inside, is_after) = (body.span().contains(node.span()), node.span().start >= body.span().end);
        let (targets, value) =
            (node.get("left").into_iter().flat_map(Syntax::children).map(Syntax::text), node.get("right"));
        let makes_hasher = |value: Syntax| {
            value.first().is_some_and(|it| HASH_PACKAGES.contains(&callee(it).0) && callee(it).1.starts_with("New"))
        };
        if value.is_some_and(makes_hasher) {
            hashers.extend(targets);
            continue;
        }
        let tainted = if is_inside { &inside } else { &ordered };
        if !(is_inside || is_after) || tainted.is_empty() || !mentions(value.unwrap_or(node), tainted) {
            continue;
        }
        let found = |is_hashed: bool| {
            Some(Loop {
                function: index,
                walked,
                name: last_name(right).to_owned(),
                span: right.span(),
                sink: node.span(),
                is_hashed,
            })
        };
        match (node.kind(), destination(node)) {
            ("call_expression", Some(target)) if hashers.contains(&target) => return found(true),
            ("call_expression", Some("os.Stdout")) => return found(false),
            ("call_expression", Some(target)) => ordered.push(target),
            ("call_expression", _)
                if is_after && callee(node).0.to_lowercase().contains("sort")
                    || callee(node).1.to_lowercase().contains("sort") =>
            {
                return None;
            }
            ("call_expression", _)
                if is_after
                    && (HASH_PACKAGES.contains(&callee(node).0)
                        || matches!(callee(node), ("uuid", "NewSHA1" | "NewMD5"))) =>
            {
                return found(true);
            }
            ("return_statement", _)
                if is_after && names_an_identity && !node.text().to_lowercase().contains("sort") =>
            {
                return found(true);
            }
            ("assignment_statement", _) if is_inside => {
                let appends = value.and_then(Syntax::first).is_some_and(|it| callee(it).1 == "append");
                let joins = node.text_of("operator") == "+=" && value.is_some_and(|it| it.text().contains(['"', '`']));
                ordered.extend(targets.filter(|target| (appends || joins) && !target.contains('[')));
            }
            _ if is_inside => inside.extend(targets),
            _ => ordered.extend(targets.filter(|target| !matches!(*target, "_" | "err") && !target.contains('['))),
        }
    }
    None
}
