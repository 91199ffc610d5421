//! Format strings.

use super::body::Lowering;
use super::ir::{ExprId, HOLE, Kind, Name, PathRef, Pos, Template};
use super::name;

impl Lowering {
    /// A format string and the macro arguments after it. Captured names become arguments.
    pub(super) fn template(&mut self, format: &str, given: &[&syn::Expr], at: Pos) -> ExprId {
        let mut names: Vec<Option<Name>> = Vec::new();
        let mut args: Vec<ExprId> = Vec::new();
        for arg in given {
            let (key, value) = named_argument(arg);
            names.push(key);
            args.push(self.expr(value));
        }
        let mut argument = |this: &mut Self, key: &str| {
            key.parse()
                .ok()
                .or_else(|| names.iter().position(|name| name.is_some_and(|name| name == key)))
                .unwrap_or_else(|| {
                    names.push(Some(key.into()));
                    args.push(this.captured(key, at));
                    args.len() - 1
                })
        };
        let (mut text, mut holes, mut next) = (String::with_capacity(format.len()), Vec::new(), 0);
        let mut rest = format;
        while let Some(open) = rest.find('{') {
            text += &rest[..open].replace("}}", "}");
            rest = &rest[open + 1..];
            let inside = rest.split_once('}').filter(|_| !rest.starts_with('{'));
            let Some((inside, after)) = inside else {
                text.push('{');
                rest = rest.strip_prefix('{').unwrap_or(rest);
                continue;
            };
            let (key, spec) = inside.split_once(':').unwrap_or((inside, ""));
            for width in spec.split_inclusive('$').filter_map(|part| part.strip_suffix('$')) {
                let word = width.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or(width);
                argument(self, word.strip_prefix('0').filter(|name| !name.is_empty()).unwrap_or(word));
            }
            next += usize::from(spec.contains(".*")) + usize::from(key.is_empty());
            holes.push((if key.is_empty() { next - 1 } else { argument(self, key.trim()) }, spec.ends_with('?')));
            text.push(HOLE);
            rest = after;
        }
        text += &rest.replace("}}", "}");
        self.push(Kind::Template(Box::new(Template { text: text.into(), holes: holes.into(), args: args.into() })), at)
    }

    /// `name`, or the `name.field` that some macros take.
    fn captured(&mut self, key: &str, at: Pos) -> ExprId {
        let mut parts = key.split('.').map(Name::from);
        let first = parts.next().unwrap_or_default();
        let path = || Kind::Path(Box::new(PathRef { segments: Box::new([first]), types: Box::default() }));
        let start = self.push(self.local(first).map_or_else(path, Kind::Local), at);
        parts.fold(start, |base, field| self.push(Kind::Field(base, field), at))
    }
}

/// `name = value` is no assignment in a macro's arguments.
pub(super) fn named_argument(arg: &syn::Expr) -> (Option<Name>, &syn::Expr) {
    match arg {
        syn::Expr::Assign(pair) => match &*pair.left {
            syn::Expr::Path(key) => (key.path.get_ident().map(name), &pair.right),
            _ => (None, arg),
        },
        _ => (None, arg),
    }
}
