//! What earlier editions allow and syn, which knows only the latest, refuses.

use proc_macro2::{Delimiter, Group, Ident, Punct, Spacing, TokenStream, TokenTree};

/// The reserved words that are names before edition 2024, and before edition 2018.
const NAMES: [&[&str]; 2] = [&["gen"], &["gen", "async", "await", "try", "dyn"]];

/// Parses `source` in the latest edition that accepts it. A file may belong to crates of several.
pub(super) fn parse_file(source: &str) -> syn::Result<syn::File> {
    syn::parse_file(source).or_else(|error| {
        let in_edition = |names: &&[&str]| syn::parse2(updated(source.parse().ok()?, names)).ok();
        NAMES.iter().find_map(in_edition).ok_or(error)
    })
}

/// `tokens` as the latest edition writes them, each in its old place. The caller has checked how deep they nest.
fn updated(tokens: TokenStream, names: &[&str]) -> TokenStream {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let mut new: Vec<TokenTree> = Vec::new();
    // The open `<`, between a function's name and its parameters.
    let mut in_signature: Option<usize> = None;
    for (at, token) in tokens.iter().enumerate() {
        let (before, next) = (&tokens[..at], tokens.get(at + 1));
        in_signature = in_signature.map(|open| open_angles(open, before, token));
        match token {
            TokenTree::Group(group) => {
                let mut inner = updated(group.stream(), names);
                if in_signature.take_if(|open| *open == 0).is_some() && group.delimiter() == Delimiter::Parenthesis {
                    inner = with_named_parameters(inner);
                }
                let mut updated = Group::new(group.delimiter(), inner);
                updated.set_span(group.span());
                new.push(updated.into());
                continue;
            }
            TokenTree::Ident(word) if word == "fn" && matches!(next, Some(TokenTree::Ident(_))) => {
                in_signature = Some(0)
            }
            TokenTree::Ident(word) if word == "dyn" && next.is_some_and(starts_a_bound) => {}
            TokenTree::Ident(word) if names.iter().any(|name| word == name) => {
                new.push(Ident::new_raw(&word.to_string(), word.span()).into());
                continue;
            }
            // `Box<Fn(u8)>`
            TokenTree::Ident(word)
                if ["Fn", "FnMut", "FnOnce"].iter().any(|name| word == name)
                    && matches!(next, Some(TokenTree::Group(_)))
                    && leads_to_a_type(before) =>
            {
                new.push(Ident::new("dyn", word.span()).into())
            }
            _ => {}
        }
        new.push(token.clone());
    }
    new.into_iter().collect()
}

fn is_mark(token: &TokenTree, marks: &str) -> bool {
    matches!(token, TokenTree::Punct(mark) if marks.contains(mark.as_char()))
}

/// How many `<` are open after `token`, if `open` were before it.
fn open_angles(open: usize, before: &[TokenTree], token: &TokenTree) -> usize {
    let closes = is_mark(token, ">") && !before.last().is_some_and(|last| is_mark(last, "-"));
    (open + usize::from(is_mark(token, "<"))).saturating_sub(usize::from(closes))
}

fn leads_to_a_type(before: &[TokenTree]) -> bool {
    match before {
        [.., TokenTree::Ident(word)] if word == "mut" => true,
        [.., borrow, quote, TokenTree::Ident(_)] => is_mark(borrow, "&") && is_mark(quote, "'"),
        _ => before.last().is_some_and(|last| is_mark(last, "<&=")),
    }
}

/// In edition 2015 a trait's method may give only the types of its parameters.
fn with_named_parameters(tokens: TokenStream) -> TokenStream {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let (mut open, mut at) = (0, 0);
    let parameters = tokens.split_inclusive(|token| {
        (open, at) = (open_angles(open, &tokens[..at], token), at + 1);
        open == 0 && is_mark(token, ",")
    });
    let named = parameters.flat_map(|parameter| {
        // The colons of a path come in pairs.
        let has_name = parameter.iter().filter(|token| is_mark(token, ":")).count() % 2 == 1
            || parameter.iter().any(|token| matches!(token, TokenTree::Ident(word) if word == "self"))
            || is_mark(&parameter[0], ".");
        let name = [Ident::new("_", parameter[0].span()).into(), Punct::new(':', Spacing::Alone).into()];
        name.into_iter().filter(move |_| !has_name).chain(parameter.iter().cloned())
    });
    named.collect()
}

/// Before a trait or a lifetime, `dyn` is a keyword in every edition.
fn starts_a_bound(token: &TokenTree) -> bool {
    match token {
        TokenTree::Ident(word) => !["as", "in", "if", "else"].iter().any(|other| word == other),
        TokenTree::Punct(mark) => mark.as_char() == '\'',
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::parse_file;

    #[test]
    fn what_an_earlier_edition_allows_is_parsed() {
        for source in [
            "fn a(async: u8, await: u8, try: u8, dyn: &dyn Fn()) -> u8 { dyn(); try!(b(async)); await as u8 + try }",
            "mod async { pub struct A { pub dyn: u8 } fn try() {} }",
            "async fn a(gen: u8) { rng.gen::<u8>(); b(gen).await }",
            "trait A { fn a<F: Fn(u8) -> u8>(&self, &str, b: ::b::B, c::Map<u8, F>); }",
            "async fn a<'a, F: 'a + Fn()>(a: Box<Fn(u8) + Send>, b: &mut FnMut(), c: &'a Fn()) {} enum A { Fn(u8) }",
        ] {
            assert_eq!(parse_file(source).err().map(|error| error.to_string()), None, "{source}");
        }
    }

    #[test]
    fn a_file_that_no_edition_accepts_keeps_its_first_error() {
        let error = parse_file("async fn a() {}\nfn b( {}").err().map(|error| error.span().start().line);
        assert_eq!(error, Some(2));
    }
}
