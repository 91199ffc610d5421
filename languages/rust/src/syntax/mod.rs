//! From the text of a Rust file to plain data. Only this module knows syn.

mod attributes;
mod body;
mod editions;
pub(crate) mod ir;
mod items;
mod macros;
mod patterns;
pub(crate) mod scan;
mod template;
mod thin;
mod types;
pub(crate) mod walk;

use std::cell::RefCell;
use std::hash::BuildHasher;

use upheld_facts::words::variables_in;

use ir::{FileSyntax, Function, FunctionKind, Kind, Module, Name, Pos};
use scan::{MAX_DEPTH, Nesting, Token, scan};

/// Why a file was not parsed.
#[derive(Debug, Clone)]
pub(crate) struct Unparsed {
    pub reason: String,
    pub pos: Pos,
}

pub(crate) fn parse(source: &str) -> Result<FileSyntax, Unparsed> {
    let mut file = FileSyntax { modules: vec![Module::default()], ..FileSyntax::default() };
    let (mut nesting, mut thinner) = (Nesting::default(), thin::Thinner::default());
    scan(source, |token, at| {
        nesting.see(token);
        thinner.see(token, at);
        if let Token::DocLine(line) = token {
            file.has_doc_example |= matches!(line.trim(), "```" | "```rust" | "```no_run" | "```rust,no_run");
            file.documented_variables.extend(variables_in(line).map(|(_, word)| Name::from(word)));
        }
    });
    if nesting.too_deep {
        let reason = format!("it is nested more than {MAX_DEPTH} deep");
        return Err(Unparsed { reason, pos: Pos { line: 1, column: 1 } });
    }
    let parsed = match editions::parse_file(&thinner.apply(source)) {
        Ok(tree) => {
            items::lower_file(&tree, &mut file);
            file.functions.shrink_to_fit();
            Ok(file)
        }
        Err(error) => Err(Unparsed { reason: format!("it does not parse: {error}"), pos: pos(error.span()) }),
    };
    // The thread would otherwise keep the text of every file that it has parsed.
    proc_macro2::extra::invalidate_current_thread_spans();
    parsed
}

/// What a file that does not parse might use: its words, its strings and its modules.
pub(crate) fn salvage(source: &str) -> FileSyntax {
    let mut file = FileSyntax { modules: vec![Module::default()], ..FileSyntax::default() };
    let mut lowering = body::Lowering::default();
    let mut seen = rustc_hash::FxHashSet::default();
    let mut previous = [Token::Punct(b';'); 2];
    scan(source, |token, _| {
        if let ([Token::Word("mod"), Token::Word(name)], Token::Punct(b';')) = (previous, token) {
            file.modules.push(Module::in_file(0, name.into()));
        }
        if let Token::Text(text) = token {
            lowering.push(Kind::Text(text.into()), Pos::default());
        }
        previous = [previous[1], token];
    });
    // An unclosed quote or comment would hide words from the lexer.
    for word in
        source.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty() && seen.insert(*word))
    {
        lowering.push(Kind::Word(word.into()), Pos::default());
    }
    file.functions.push(Function { kind: FunctionKind::Salvaged, body: lowering.finish(None), ..Function::default() });
    file
}

fn pos(span: proc_macro2::Span) -> Pos {
    let start = span.start();
    Pos { line: start.line.max(1) as u32, column: start.column as u32 + 1 }
}

fn name(ident: &syn::Ident) -> Name {
    use std::fmt::Write;
    thread_local!(static BUFFER: RefCell<String> = const { RefCell::new(String::new()) });
    BUFFER.with_borrow_mut(|buffer| {
        buffer.clear();
        let _ = write!(buffer, "{ident}");
        intern(buffer.strip_prefix("r#").unwrap_or(buffer))
    })
}

/// The table of all names is behind locks, so each thread remembers those that it has seen lately.
fn intern(text: &str) -> Name {
    const SLOTS: usize = 4096;
    thread_local!(static RECENT: RefCell<Vec<Option<Name>>> = RefCell::new(vec![None; SLOTS]));
    RECENT.with_borrow_mut(|recent| {
        let slot = &mut recent[rustc_hash::FxBuildHasher.hash_one(text) as usize % SLOTS];
        *slot.insert(slot.filter(|known| known.as_str() == text).unwrap_or_else(|| Name::from(text)))
    })
}

fn last_name(path: &syn::Path) -> Name {
    path.segments.last().map(|segment| name(&segment.ident)).unwrap_or_default()
}
