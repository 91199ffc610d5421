//! Tests, constants and modules of one Rust file.
//!
//! They are read from token trees, which also show the tests inside a macro call such as `proptest! { … }`.

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};

/// Attributes on an item that keep it from running, with their spaces taken out.
const NEVER_BUILT: [&str; 4] = ["cfg(any())", "cfg(false)", "cfg(FALSE)", "cfg(not(test))"];

#[derive(Default)]
pub(super) struct Items {
    pub(super) tests: Vec<Test>,
    pub(super) constants: Vec<Constant>,
    /// The names of `mod name;`.
    pub(super) modules: Vec<String>,
}

pub(super) struct Test {
    /// The inline modules around it, and its name.
    pub(super) path: Vec<String>,
    pub(super) line: u32,
    pub(super) column: u32,
    pub(super) is_ignored: bool,
}

pub(super) struct Constant {
    pub(super) name: String,
    /// The first string in its value, and its line.
    pub(super) text: Option<(String, u32)>,
}

/// A block that is still to be read.
struct Block {
    tokens: TokenStream,
    modules: Vec<String>,
    is_off: bool,
}

pub(super) fn read(source: &str) -> Option<Items> {
    let mut items = Items::default();
    let mut pending = vec![Block { tokens: source.parse().ok()?, modules: Vec::new(), is_off: false }];
    while let Some(block) = pending.pop() {
        read_block(block, &mut items, &mut pending);
    }
    Some(items)
}

fn read_block(block: Block, items: &mut Items, pending: &mut Vec<Block>) {
    let tokens: Vec<_> = block.tokens.into_iter().collect();
    let mut attributes: Vec<String> = Vec::new();
    let (mut module, mut block_is_off) = (None, block.is_off);
    for (index, token) in tokens.iter().enumerate() {
        let is_sign = |back: usize, sign| matches!(tokens.get(index.wrapping_sub(back)), Some(TokenTree::Punct(it)) if it.as_char() == sign);
        let is_off = block_is_off || attributes.iter().any(|attribute| NEVER_BUILT.contains(&attribute.as_str()));
        match (token, tokens.get(index + 1)) {
            (TokenTree::Group(group), _) if is_sign(1, '#') => attributes.push(compact(group.stream())),
            (TokenTree::Group(group), _) if is_sign(1, '!') && is_sign(2, '#') => {
                block_is_off |= NEVER_BUILT.contains(&compact(group.stream()).as_str());
            }
            (TokenTree::Group(group), _) if group.delimiter() == Delimiter::Brace => {
                let modules = block.modules.iter().cloned().chain(module.take()).collect();
                pending.push(Block { tokens: group.stream(), modules, is_off });
                attributes.clear();
            }
            (TokenTree::Punct(sign), _) if sign.as_char() == ';' => {
                items.modules.extend(module.take().filter(|_| !is_off));
                attributes.clear();
            }
            (TokenTree::Ident(word), Some(TokenTree::Ident(name))) if word == "mod" => module = Some(plain(name)),
            (TokenTree::Ident(word), Some(TokenTree::Ident(name)))
                if word == "fn" && attributes.iter().any(|it| marks_a_test(it)) =>
            {
                let start = name.span().start();
                let path = block.modules.iter().cloned().chain([plain(name)]).collect();
                let is_ignored = is_off || attributes.iter().any(|it| always_ignores(it));
                items.tests.push(Test { path, line: start.line as u32, column: start.column as u32 + 1, is_ignored });
            }
            (TokenTree::Ident(word), Some(TokenTree::Ident(name)))
                if (word == "const" || word == "static") && !is_sign(1, '\'') =>
            {
                items.constants.push(Constant { name: plain(name), text: first_string(&tokens[index..]) });
            }
            _ => {}
        }
    }
}

fn plain(name: &Ident) -> String {
    name.to_string().trim_start_matches("r#").to_owned()
}

/// An attribute's name and the first level of its arguments, without spaces.
fn compact(attribute: TokenStream) -> String {
    let shallow = |token: TokenTree| match token {
        TokenTree::Group(group) => if group.stream().is_empty() {
            "()"
        } else if group.stream().into_iter().all(|it| matches!(it, TokenTree::Ident(name) if name == "test")) {
            "(test)"
        } else {
            "(…)"
        }
        .to_owned(),
        other => other.to_string(),
    };
    let word = |token: TokenTree| match token {
        TokenTree::Group(group) => format!("({})", group.stream().into_iter().map(shallow).collect::<String>()),
        other => other.to_string(),
    };
    attribute.into_iter().map(word).collect()
}

fn marks_a_test(attribute: &str) -> bool {
    let name = attribute.split(['(', '=']).next().and_then(|path| path.rsplit(':').next()).unwrap_or_default();
    name.ends_with("test") || name.starts_with("test_") || name == "quickcheck"
}

/// A test that is ignored on some platform still runs on the others.
fn always_ignores(attribute: &str) -> bool {
    let unconditional = ["cfg_attr(test,", "cfg_attr(all(),"].iter().find_map(|prefix| attribute.strip_prefix(prefix));
    unconditional.unwrap_or(attribute).split(['=', ')', ',']).next() == Some("ignore")
}

fn first_string(item: &[TokenTree]) -> Option<(String, u32)> {
    let is_end = |token: &&TokenTree| matches!(token, TokenTree::Punct(sign) if sign.as_char() == ';');
    let flatten = |token: &TokenTree| match token {
        TokenTree::Group(group) => group.stream().into_iter().collect(),
        other => vec![other.clone()],
    };
    item.iter().take_while(|token| !is_end(token)).flat_map(flatten).find_map(|token| match token {
        TokenTree::Literal(literal) => match syn::Lit::new(literal) {
            syn::Lit::Str(text) => Some((text.value(), text.span().start().line as u32)),
            _ => None,
        },
        _ => None,
    })
}
