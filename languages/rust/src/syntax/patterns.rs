//! Patterns and the variables that they bind.

use super::body::Lowering;
use super::ir::{BindingId, Kind, Name, Pat, PathRef};
use super::{name, pos, types};

impl Lowering {
    pub(super) fn pattern(&mut self, pat: &syn::Pat) -> Pat {
        self.pattern_from(pat, self.next_binding())
    }

    /// Alternatives share the variables that were bound since `first`.
    fn pattern_from(&mut self, pat: &syn::Pat, first: BindingId) -> Pat {
        let mut all = |items: &mut dyn Iterator<Item = &syn::Pat>| {
            items.map(|pat| self.pattern_from(pat, first)).collect::<Box<[Pat]>>()
        };
        let is_rest = |pat: &syn::Pat| matches!(pat, syn::Pat::Rest(_));
        match pat {
            syn::Pat::Ident(ident) => {
                let (name, at) = (name(&ident.ident), pos(ident.ident.span()));
                if name.starts_with(char::is_uppercase) && ident.subpat.is_none() {
                    let path = PathRef { segments: Box::new([name]), types: Box::default() };
                    return Pat::Value(self.push(Kind::Path(Box::new(path)), at));
                }
                let inner = ident.subpat.as_ref().map(|(_, inner)| Box::new(self.pattern_from(inner, first)));
                Pat::Bind(self.bind(name, at, first), inner)
            }
            syn::Pat::Struct(unpacked) => {
                let path = self.path(unpacked.qself.as_ref(), &unpacked.path);
                Pat::Struct(
                    path,
                    unpacked
                        .fields
                        .iter()
                        .map(|field| (member(&field.member), self.pattern_from(&field.pat, first)))
                        .collect(),
                )
            }
            syn::Pat::TupleStruct(unpacked) => {
                let items = all(&mut unpacked.elems.iter());
                let known = unpacked.elems.iter().position(is_rest).unwrap_or(usize::MAX);
                let named = items
                    .into_iter()
                    .enumerate()
                    .map(|(number, pat)| (if number < known { numbered(number) } else { Name::default() }, pat));
                Pat::Struct(self.path(unpacked.qself.as_ref(), &unpacked.path), named.collect())
            }
            syn::Pat::Tuple(tuple) if tuple.elems.iter().any(is_rest) => Pat::Slice(all(&mut tuple.elems.iter())),
            syn::Pat::Tuple(tuple) => Pat::Tuple(all(&mut tuple.elems.iter())),
            syn::Pat::Slice(slice) => Pat::Slice(all(&mut slice.elems.iter())),
            syn::Pat::Or(alternatives) => Pat::Or(all(&mut alternatives.cases.iter())),
            syn::Pat::Paren(inner) => self.pattern_from(&inner.pat, first),
            syn::Pat::Reference(inner) => self.pattern_from(&inner.pat, first),
            syn::Pat::Guard(guarded) => self.pattern_from(&guarded.pat, first),
            syn::Pat::Type(typed) => {
                Pat::Typed(Box::new((self.pattern_from(&typed.pat, first), types::lower(&typed.ty))))
            }
            syn::Pat::Lit(literal) => Pat::Value(self.literal(&literal.lit)),
            syn::Pat::Path(path) => Pat::Value(self.path(path.qself.as_ref(), &path.path)),
            syn::Pat::Range(range) => Pat::Value(self.range(range)),
            syn::Pat::Macro(call) => Pat::Value(self.macro_call(&call.mac)),
            _ => Pat::Wild,
        }
    }
}

fn numbered(number: usize) -> Name {
    if number == 0 { "0".into() } else { number.to_string().into() }
}

pub(super) fn member(member: &syn::Member) -> Name {
    match member {
        syn::Member::Named(ident) => name(ident),
        syn::Member::Unnamed(index) => numbered(index.index as usize),
    }
}
