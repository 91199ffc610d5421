//! Macro calls. None is expanded: its arguments are read as Rust where they are, and as scraps where they are not.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Expr, Token};

use super::attributes::condition_holds;
use super::body::Lowering;
use super::ir::{Binary, ExprId, Kind, MacroCall, MethodCall, Name, PathRef, Pos};
use super::template::named_argument;
use super::{last_name, name, pos};

/// Macros whose first string is no format string.
const LITERAL_TAKERS: &[&str] = &["concat", "env", "option_env", "include_str", "vec", "assert_eq", "assert_ne"];

impl Lowering {
    pub(super) fn macro_call(&mut self, call: &syn::Macro) -> ExprId {
        let called = last_name(&call.path);
        let at = call.path.segments.last().map(|last| pos(last.ident.span())).unwrap_or_default();
        let special = match called.as_str() {
            "cfg" => Some(self.push(Kind::Opaque, at)),
            "matches" => self.matches(call, at),
            "json" => Some(self.json(call.tokens.clone().into_iter().collect(), at)),
            "arg" => Some(self.verbatim(call, at)),
            "cfg_if" => self.cfg_if(call, at),
            "lazy_static" | "thread_local" => {
                let item = syn::ItemMacro { attrs: Vec::new(), ident: None, mac: call.clone(), semi_token: None };
                self.items.push(syn::Item::Macro(item));
                Some(self.statements(&[], at))
            }
            _ => None,
        };
        if let Some(id) = special {
            return id;
        }
        let args: Vec<ExprId> = match call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated) {
            Ok(list) => self.macro_arguments(called, &list.iter().collect::<Vec<_>>()),
            Err(_) => return self.scrap_macro(called, call.tokens.clone(), at),
        };
        match called.as_str() {
            // clap 2's typed getters.
            "value_t" | "values_t" | "value_t_or_exit" | "values_t_or_exit" if let [receiver, id, _] = args[..] => {
                let call =
                    MethodCall { receiver, name: "value_of_t".into(), types: Box::default(), args: Box::new([id]) };
                self.push(Kind::Method(Box::new(call)), at)
            }
            "vec" => self.push(Kind::Array(args.into()), at),
            _ => self.push(Kind::Macro(Box::new(MacroCall { name: called, args: args.into(), parsed: true })), at),
        }
    }

    fn macro_arguments(&mut self, called: Name, list: &[&Expr]) -> Vec<ExprId> {
        let mut args = Vec::with_capacity(list.len());
        for (number, arg) in list.iter().enumerate() {
            let may_format =
                !LITERAL_TAKERS.contains(&called.as_str()) || (called.starts_with("assert") && number == 2);
            if may_format && let Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(literal), .. }) = arg {
                let text = literal.value();
                if text.contains('{') {
                    args.push(self.template(&text, &list[number + 1..], pos(literal.span())));
                    break;
                }
            }
            args.push(self.expr(named_argument(arg).1));
        }
        args
    }

    fn matches(&mut self, call: &syn::Macro, at: Pos) -> Option<ExprId> {
        let parse = |input: ParseStream| {
            let subject: Expr = input.parse()?;
            input.parse::<Token![,]>()?;
            let pat = syn::Pat::parse_multi_with_leading_vert(input)?;
            let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse::<Expr>()).transpose()?;
            input.parse::<Option<Token![,]>>()?;
            Ok((subject, pat, guard))
        };
        let (subject, pat, guard) = call.parse_body_with(parse).ok()?;
        Some(self.scoped(|this| {
            let subject = this.expr(&subject);
            let test = this.let_form(&pat, Some(subject), None, true, at);
            guard.map_or(test, |guard| {
                let guard = this.expr(&guard);
                this.push(Kind::Binary(Binary::Lazy, test, guard), at)
            })
        }))
    }

    fn cfg_if(&mut self, call: &syn::Macro, at: Pos) -> Option<ExprId> {
        let parse = |tokens| syn::Block::parse_within.parse2(tokens).ok();
        let branches: Vec<Vec<syn::Stmt>> = cfg_branches(call)?.into_iter().map(parse).collect::<Option<_>>()?;
        // What a branch declares stays in scope after the macro, so only the scraps of such a one are safe to read.
        if branches.iter().flatten().any(|statement| matches!(statement, syn::Stmt::Local(_))) {
            return None;
        }
        let blocks: Vec<ExprId> = branches.iter().map(|branch| self.statements(branch, at)).collect();
        blocks.into_iter().reduce(|then, otherwise| {
            let condition = self.push(Kind::Opaque, at);
            self.push(Kind::If { condition, then, otherwise: Some(otherwise) }, at)
        })
    }

    fn json(&mut self, tokens: Vec<TokenTree>, at: Pos) -> ExprId {
        let kind = match &tokens[..] {
            [TokenTree::Group(group)] if group.delimiter() == Delimiter::Brace => {
                let mut entry = |mut key: Vec<TokenTree>| {
                    let colon = key.iter().position(|token| is_punct(token, ':')).unwrap_or(key.len());
                    let value = key.split_off(colon).into_iter().skip(1).collect();
                    (self.json(key, at), self.json(value, at))
                };
                Kind::Object(split(group.stream(), ',').into_iter().map(&mut entry).collect())
            }
            [TokenTree::Group(group)] if group.delimiter() == Delimiter::Bracket => {
                Kind::Array(split(group.stream(), ',').into_iter().map(|item| self.json(item, at)).collect())
            }
            _ => {
                let tokens: TokenStream = tokens.into_iter().collect();
                return match syn::parse2::<Expr>(tokens.clone()) {
                    Ok(value) => self.expr(&value),
                    Err(_) => self.scrap_macro("json".into(), tokens, at),
                };
            }
        };
        self.push(kind, at)
    }

    /// clap's `arg!`, as one text for each token, with the brackets of a group kept around it.
    fn verbatim(&mut self, call: &syn::Macro, at: Pos) -> ExprId {
        let args = call.tokens.clone().into_iter().map(|token| {
            let text = match &token {
                TokenTree::Literal(literal) => match syn::Lit::new(literal.clone()) {
                    syn::Lit::Str(text) => format!("\"{}", text.value()),
                    syn::Lit::Char(letter) => letter.value().to_string(),
                    _ => literal.to_string(),
                },
                other => other.to_string().replace([' ', '"'], ""),
            };
            self.push(Kind::Text(text.into()), at)
        });
        let call = MacroCall { name: "arg".into(), args: args.collect(), parsed: false };
        self.push(Kind::Macro(Box::new(call)), at)
    }

    pub(super) fn scrap_macro(&mut self, name: Name, tokens: TokenStream, at: Pos) -> ExprId {
        let args = self.scraps(tokens).into();
        self.push(Kind::Macro(Box::new(MacroCall { name, args, parsed: false })), at)
    }

    /// Every literal, path, call and field access that can be made out in `tokens`.
    pub(super) fn scraps(&mut self, tokens: TokenStream) -> Vec<ExprId> {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let mut found: Vec<ExprId> = Vec::new();
        // Whether the last scrap ends right here, so that a dot continues it.
        let mut adjacent = false;
        let mut rest = &tokens[..];
        while let [first, after @ ..] = rest {
            rest = after;
            let at = pos(first.span());
            let scrap = match (first, after) {
                (TokenTree::Punct(dot), [next, ..]) if dot.as_char() == '.' && !is_punct(next, '.') => {
                    let base = found.pop_if(|_| adjacent).unwrap_or_else(|| self.push(Kind::Opaque, at));
                    self.member_scrap(base, &mut rest, at)
                }
                (TokenTree::Punct(dots), [next, more @ ..]) if dots.as_char() == '.' && is_punct(next, '.') => {
                    (rest, adjacent) = (more, false);
                    continue;
                }
                (TokenTree::Punct(dollar), [TokenTree::Ident(ident), more @ ..])
                    if dollar.as_char() == '$' && ident != "crate" =>
                {
                    rest = more;
                    self.push(Kind::Opaque, at)
                }
                (TokenTree::Ident(ident), _) => self.path_scrap(name(ident), &mut rest, at),
                (TokenTree::Literal(literal), _) => match syn::Lit::new(literal.clone()) {
                    syn::Lit::Str(text) if text.value().contains('{') => self.template(&text.value(), &[], at),
                    other => self.literal(&other),
                },
                (TokenTree::Group(group), _) => {
                    found.extend(self.scraps(group.stream()));
                    adjacent = false;
                    continue;
                }
                (TokenTree::Punct(punct), _) => {
                    adjacent &= punct.as_char() == '?';
                    continue;
                }
            };
            found.push(scrap);
            adjacent = true;
        }
        found
    }

    /// What follows a dot. A macro's `.$field` gets an empty name.
    fn member_scrap(&mut self, base: ExprId, rest: &mut &[TokenTree], at: Pos) -> ExprId {
        let (member, after) = match *rest {
            [TokenTree::Ident(ident), after @ ..] => (name(ident), after),
            [TokenTree::Literal(number), after @ ..] => (number.to_string().into(), after),
            other => (Name::default(), other),
        };
        *rest = without_turbofish(after);
        let kind = match self.call_scraps(rest) {
            Some(args) => Kind::Method(Box::new(MethodCall {
                receiver: base,
                name: member,
                types: Box::default(),
                args: args.into(),
            })),
            None => Kind::Field(base, member),
        };
        self.push(kind, at)
    }

    fn path_scrap(&mut self, first: Name, rest: &mut &[TokenTree], at: Pos) -> ExprId {
        let mut segments = vec![first];
        while let [one, two, TokenTree::Ident(next), after @ ..] = *rest
            && is_punct(one, ':')
            && is_punct(two, ':')
        {
            segments.push(name(next));
            *rest = after;
        }
        if let [bang, TokenTree::Group(group), after @ ..] = *rest
            && is_punct(bang, '!')
        {
            *rest = after;
            return self.scrap_macro(segments[segments.len() - 1], group.stream(), at);
        }
        let is_call =
            matches!(rest.first(), Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Parenthesis);
        let kind = match (&segments[..], self.local(first)) {
            ([_], Some(binding)) => Kind::Local(binding),
            ([word], None) if !is_call && !word.starts_with(char::is_uppercase) => Kind::Word(*word),
            _ => Kind::Path(Box::new(PathRef { segments: segments.into(), types: Box::default() })),
        };
        let path = self.push(kind, at);
        self.call_scraps(rest).map_or(path, |args| self.push(Kind::Call(path, args.into()), at))
    }

    /// The arguments in parentheses that come next, one expression each.
    fn call_scraps(&mut self, rest: &mut &[TokenTree]) -> Option<Vec<ExprId>> {
        let [TokenTree::Group(group), after @ ..] = *rest else { return None };
        if group.delimiter() != Delimiter::Parenthesis {
            return None;
        }
        *rest = after;
        let mut argument = |tokens: Vec<TokenTree>| match self.scraps(tokens.into_iter().collect())[..] {
            [only] => only,
            ref several => self.push(
                Kind::Macro(Box::new(MacroCall { name: Name::default(), args: several.into(), parsed: false })),
                pos(group.span()),
            ),
        };
        Some(split(group.stream(), ',').into_iter().map(&mut argument).collect())
    }
}

/// What follows `::<…>`, where `tokens` start with that and a call comes next.
fn without_turbofish(tokens: &[TokenTree]) -> &[TokenTree] {
    let starts = tokens.len() > 3 && tokens.iter().zip("::<".chars()).all(|(token, mark)| is_punct(token, mark));
    let is_call = |pair: &[TokenTree]| {
        is_punct(&pair[0], '>')
            && matches!(&pair[1], TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis)
    };
    starts.then(|| tokens.windows(2).position(is_call)).flatten().map_or(tokens, |end| &tokens[end + 1..])
}

/// The modules that a macro such as `mod_pub!(a, b)` may declare.
pub(super) fn modules(call: &syn::Macro) -> Option<Vec<syn::Ident>> {
    let is_about_modules =
        last_name(&call.path).split('_').any(|word| matches!(word, "mod" | "mods" | "module" | "modules"));
    let tokens = call.tokens.clone().into_iter().filter(|token| !is_punct(token, ',') && !is_punct(token, ';'));
    let names = tokens.map(|token| if let TokenTree::Ident(ident) = token { Some(ident) } else { None });
    is_about_modules.then(|| names.collect()).flatten()
}

/// Whether the rules of a macro have a `mod $name;`.
pub(super) fn declares_modules(rules: TokenStream) -> bool {
    let tokens: Vec<TokenTree> = rules.into_iter().collect();
    let is_declaration = |four: &[TokenTree]| {
        matches!(&four[0], TokenTree::Ident(word) if word == "mod")
            && is_punct(&four[1], '$')
            && is_punct(&four[3], ';')
    };
    tokens.windows(4).any(is_declaration)
        || tokens.iter().any(|token| matches!(token, TokenTree::Group(group) if declares_modules(group.stream())))
}

fn is_punct(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == wanted)
}

fn split(tokens: TokenStream, separator: char) -> Vec<Vec<TokenTree>> {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    tokens.split(|token| is_punct(token, separator)).filter(|part| !part.is_empty()).map(<[_]>::to_vec).collect()
}

/// The branches of a `cfg_if!` that are not test code.
pub(super) fn cfg_branches(call: &syn::Macro) -> Option<Vec<TokenStream>> {
    if last_name(&call.path) != "cfg_if" {
        return None;
    }
    let mut branches = Vec::new();
    let mut is_test = false;
    for token in call.tokens.clone() {
        let TokenTree::Group(group) = token else { continue };
        if group.delimiter() != Delimiter::Brace {
            let condition = group.stream().into_iter().last();
            is_test =
                matches!(condition, Some(TokenTree::Group(inner)) if condition_holds(&inner.stream()) == Some(false));
        } else if !std::mem::take(&mut is_test) {
            branches.push(group.stream());
        }
    }
    Some(branches)
}

/// What `lazy_static!` or `thread_local!` declares.
pub(super) fn statics(call: &syn::Macro) -> Option<Vec<(syn::Ident, syn::Type, Expr)>> {
    let one = |input: ParseStream| {
        input.call(syn::Attribute::parse_outer)?;
        input.parse::<syn::Visibility>()?;
        input.parse::<Token![static]>()?;
        input.parse::<Option<Token![ref]>>()?;
        let (ident, _, ty, _, value) =
            (input.parse()?, input.parse::<Token![:]>()?, input.parse()?, input.parse::<Token![=]>()?, input.parse()?);
        Ok((ident, ty, value))
    };
    let all = |input: ParseStream| Punctuated::<_, Token![;]>::parse_terminated_with(input, one);
    let declares = matches!(last_name(&call.path).as_str(), "lazy_static" | "thread_local");
    declares.then(|| call.parse_body_with(all).ok()).flatten().map(|list| list.into_iter().collect())
}
