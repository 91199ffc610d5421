//! Attributes: `cfg`, docs, derives and the entries of helper attributes.

use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, Lit, Meta, Token};

use super::body::Lowering;
use super::ir::{Attributes, Entry, Exprs, Kind, Name};
use super::{last_name, name, pos};

/// Attributes of the language and its tools, which neither call nor read anything.
const INERT: &[&str] = &[
    "warn",
    "deny",
    "forbid",
    "inline",
    "cold",
    "must_use",
    "track_caller",
    "non_exhaustive",
    "macro_use",
    "macro_export",
    "path",
    "skip",
    "instrument",
    "async_trait",
    "async_recursion",
    "target_feature",
    "coverage",
];
/// Attributes in which `key(…)` is known to be a key.
const KEYED: &[&str] = &["arg", "clap", "command", "group", "value", "structopt", "argh", "serde"];
const TEST_MARKS: &[&str] = &["test", "bench", "rstest", "test_case", "proptest", "quickcheck", "wasm_bindgen_test"];

fn list(tokens: &TokenStream) -> Vec<Meta> {
    Punctuated::<Meta, Token![,]>::parse_terminated.parse2(tokens.clone()).into_iter().flatten().collect()
}

/// The value of a `cfg` condition outside tests; `None` where it depends on the build.
fn holds(condition: &Meta) -> Option<bool> {
    let Meta::List(call) = condition else {
        return ["test", "doctest"].iter().any(|name| condition.path().is_ident(name)).then_some(false);
    };
    let parts: Vec<Option<bool>> = list(&call.tokens).iter().map(holds).collect();
    let decided_by = |decisive: bool| match parts.contains(&Some(decisive)) {
        true => Some(decisive),
        false => (!parts.is_empty() && !parts.contains(&None)).then_some(!decisive),
    };
    match last_name(&call.path).as_str() {
        "not" => parts.first().copied().flatten().map(|value| !value),
        "all" => decided_by(false),
        "any" => decided_by(true),
        _ => None,
    }
}

pub(super) fn condition_holds(tokens: &TokenStream) -> Option<bool> {
    list(tokens).first().and_then(holds)
}

pub(super) fn is_test_only(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| match &attribute.meta {
        Meta::NameValue(_) => false,
        Meta::List(cfg) if cfg.path.is_ident("cfg") => condition_holds(&cfg.tokens) == Some(false),
        other => other.path().segments.last().is_some_and(|last| TEST_MARKS.iter().any(|mark| last.ident == mark)),
    })
}

/// Visits each attribute, and whether it is inside a `cfg_attr`.
pub(super) fn each(attributes: &[Attribute], visit: &mut impl FnMut(&Meta, bool)) {
    fn unfold(meta: &Meta, conditional: bool, visit: &mut impl FnMut(&Meta, bool)) {
        match meta {
            Meta::List(outer) if outer.path.is_ident("cfg_attr") => {
                if let [condition, inner @ ..] = &list(&outer.tokens)[..]
                    && holds(condition) != Some(false)
                {
                    inner.iter().for_each(|meta| unfold(meta, true, visit));
                }
            }
            _ => visit(meta, conditional),
        }
    }
    attributes.iter().for_each(|attribute| unfold(&attribute.meta, false, visit));
}

fn is_allowance(meta: &Meta) -> bool {
    let Meta::List(lints) = meta else { return false };
    (lints.path.is_ident("allow") || lints.path.is_ident("expect"))
        && list(&lints.tokens).iter().any(|lint| matches!(last_name(lint.path()).as_str(), "dead_code" | "unused"))
}

pub(super) fn allows_dead_code(attributes: &[Attribute]) -> bool {
    let mut allows = false;
    each(attributes, &mut |meta, _| allows |= is_allowance(meta));
    allows
}

pub(super) fn string_value(meta: &Meta) -> Option<String> {
    match &meta.require_name_value().ok()?.value {
        Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    }
}

impl Lowering {
    pub(super) fn attributes(&mut self, attributes: &[Attribute], with_doc: bool) -> Attributes {
        let mut found = Attributes::default();
        each(attributes, &mut |meta, _| {
            if let Meta::NameValue(pair) = meta
                && pair.path.is_ident("doc")
            {
                if with_doc && let Some(line) = string_value(meta) {
                    found.doc += line.strip_prefix(' ').unwrap_or(&line);
                    found.doc.push('\n');
                }
                return;
            }
            let group = last_name(meta.path());
            let tokens = if let Meta::List(list) = meta { list.tokens.clone() } else { TokenStream::new() };
            match group.as_str() {
                "doc" => found.doc_hidden |= tokens.to_string() == "hidden",
                "allow" | "expect" => found.allows_dead_code |= is_allowance(meta),
                "derive" => found.derives.extend(list(&tokens).iter().map(|derive| last_name(derive.path()))),
                "cfg" => {
                    let own = tokens.to_string().replace(" (", "(").replace(" ,", ",");
                    found.cfg =
                        Some(found.cfg.take().map_or_else(|| own.clone(), |other| format!("all({other}, {own})")));
                }
                other if INERT.contains(&other) => {}
                _ => self.entries(group, tokens, &mut found.entries),
            }
        });
        found
    }

    fn entries(&mut self, group: Name, tokens: TokenStream, into: &mut Vec<Entry>) {
        let parse = |input: ParseStream| Punctuated::<_, Token![,]>::parse_terminated_with(input, parse_entry);
        let at = tokens.clone().into_iter().next().map(|first| pos(first.span())).unwrap_or_default();
        match parse.parse2(tokens.clone()) {
            Ok(entries) if !entries.is_empty() => {
                for (key, args, has_parentheses) in entries {
                    let args: Exprs = args.iter().map(|arg| self.expr(arg)).collect();
                    into.push(Entry { group, key, args });
                    // In `#[display("{}", join(_0))]`, what looks like a key is a call.
                    if has_parentheses && !KEYED.contains(&group.as_str()) {
                        let callee = self.push(Kind::Word(key), at);
                        into.push(Entry { group, key: Name::default(), args: Box::new([callee]) });
                    }
                }
            }
            _ => into.push(Entry { group, key: Name::default(), args: self.scraps(tokens).into() }),
        }
    }
}

/// The key, the values, and whether they are in parentheses.
fn parse_entry(input: ParseStream) -> syn::Result<(Name, Vec<Expr>, bool)> {
    if !input.peek(syn::Ident::peek_any) || input.peek2(Token![::]) {
        return Ok((Name::default(), vec![input.parse()?], false));
    }
    let key = name(&syn::Ident::parse_any(input)?);
    if input.parse::<Option<Token![=]>>()?.is_some() {
        return Ok((key, vec![input.parse()?], false));
    }
    if !input.peek(syn::token::Paren) {
        return Ok((key, Vec::new(), false));
    }
    let inside;
    syn::parenthesized!(inside in input);
    Ok((key, Punctuated::<Expr, Token![,]>::parse_terminated(&inside)?.into_iter().collect(), true))
}
