//! A syntax tree as one array, which is much quicker to walk than the parser's own.

use std::ops::ControlFlow;

use tree_sitter::{Language, ParseOptions, ParseState, Parser};
use upheld_facts::code::{Span, name};

const MOST_NESTED: usize = 2000;
/// The parser reports its progress about every 100 steps, and needs about one step for each byte of valid code.
const BYTES_PER_REPORT: usize = 8;

pub struct Grammar {
    language: Language,
    kinds: Vec<&'static str>,
    fields: Vec<&'static str>,
    /// The kinds of node inside which a fault changes nothing that is read.
    unread: &'static [&'static str],
}

impl Grammar {
    pub fn new(language: impl Into<Language>, unread: &'static [&'static str]) -> Self {
        let language: Language = language.into();
        let known = |text: Option<&str>| name(text.unwrap_or_default()).as_str();
        let kinds = (0..language.node_kind_count() as u16).map(|id| known(language.node_kind_for_id(id))).collect();
        let fields = (0..=language.field_count() as u16).map(|id| known(language.field_name_for_id(id))).collect();
        Self { language, kinds, fields, unread }
    }

    /// `parsed` is what the parser gets: `text`, or a copy in which it finds no syntax that it does not know.
    pub fn parse<'t>(&self, text: &'t str, parsed: &str) -> Result<Tree<'t>, String> {
        let mut parser = Parser::new();
        parser.set_language(&self.language).map_err(|error| error.to_string())?;
        let mut reports = text.len() / BYTES_PER_REPORT + 1000;
        let mut limit = |_: &ParseState| {
            reports = reports.saturating_sub(1);
            if reports == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let options = Some(ParseOptions::new().progress_callback(&mut limit));
        let parsed =
            parser.parse_with_options(&mut |at, _| parsed.as_bytes().get(at..).unwrap_or_default(), None, options);
        let parsed = parsed.ok_or("it does not parse")?;
        let mut tree = Tree { text, nodes: Vec::with_capacity(text.len() / 6), faults: Vec::new() };
        let (mut cursor, mut open) = (parsed.walk(), Vec::<usize>::new());
        let has_faults = parsed.root_node().has_error();
        loop {
            let node = cursor.node();
            let kind = self.kinds.get(usize::from(node.kind_id())).copied().unwrap_or("ERROR");
            let is_punctuation = matches!(kind, "(" | ")" | "{" | "}" | "[" | "]" | "," | ";" | "." | "\"" | "comment");
            let span = || Span { start: node.start_byte() as u32, end: node.end_byte() as u32 };
            if has_faults
                && (kind == "ERROR" || node.is_missing())
                && !open.iter().any(|it| self.unread.contains(&tree.nodes[*it].kind))
            {
                tree.faults.push(span());
            }
            if !is_punctuation {
                let field = self.fields[cursor.field_id().map_or(0, |id| usize::from(id.get()))];
                let end = tree.nodes.len() as u32 + 1;
                tree.nodes.push(Node { kind, field, span: span(), end, is_named: node.is_named() });
                if cursor.goto_first_child() {
                    open.push(tree.nodes.len() - 1);
                    if open.len() > MOST_NESTED {
                        return Err(format!("it is nested more than {MOST_NESTED} deep"));
                    }
                    continue;
                }
            }
            while !cursor.goto_next_sibling() {
                let Some(parent) = open.pop().filter(|_| cursor.goto_parent()) else { return Ok(tree) };
                tree.nodes[parent].end = tree.nodes.len() as u32;
            }
        }
    }
}

pub struct Tree<'t> {
    text: &'t str,
    /// Each before its children, without punctuation and comments.
    nodes: Vec<Node>,
    /// What the parser could not fit in.
    pub faults: Vec<Span>,
}

struct Node {
    kind: &'static str,
    field: &'static str,
    span: Span,
    /// The index after its last descendant.
    end: u32,
    is_named: bool,
}

impl Tree<'_> {
    pub fn root(&self) -> Syntax<'_> {
        Syntax { tree: self, index: 0 }
    }
}

#[derive(Clone, Copy)]
pub struct Syntax<'t> {
    tree: &'t Tree<'t>,
    index: u32,
}

impl<'t> Syntax<'t> {
    fn node(self) -> &'t Node {
        &self.tree.nodes[self.index as usize]
    }

    pub fn kind(self) -> &'static str {
        self.node().kind
    }

    pub fn span(self) -> Span {
        self.node().span
    }

    pub fn text(self) -> &'t str {
        self.tree.text.get(self.span().start as usize..self.span().end as usize).unwrap_or_default()
    }

    /// The comments above it or beside it.
    pub fn comment(self) -> String {
        upheld_facts::words::comment_at(self.tree.text, self.span().start as usize)
    }

    /// Its children, with keywords and operators.
    pub fn tokens(self) -> impl Iterator<Item = Self> + Clone {
        let at = move |index: u32| (index < self.node().end).then_some(Self { index, ..self });
        std::iter::successors(at(self.index + 1), move |child| at(child.node().end))
    }

    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        self.tokens().filter(|child| child.node().is_named)
    }

    pub fn first(self) -> Option<Self> {
        self.children().next()
    }

    pub fn descendants(self) -> impl Iterator<Item = Self> + Clone {
        (self.index..self.node().end).map(move |index| Self { index, ..self })
    }

    /// What it is to its parent, such as `left`.
    pub fn role(self) -> &'static str {
        self.node().field
    }

    pub fn all(self, role: &'static str) -> impl Iterator<Item = Self> + Clone {
        self.tokens().filter(move |child| child.role() == role)
    }

    pub fn get(self, role: &'static str) -> Option<Self> {
        self.all(role).next()
    }

    /// The text of the child that has `role`, or nothing.
    pub fn text_of(self, role: &'static str) -> &'t str {
        self.get(role).map_or("", Self::text)
    }

    pub fn child(self, kind: &str) -> Option<Self> {
        self.tokens().find(|child| child.kind() == kind)
    }

    pub fn has(self, kind: &str) -> bool {
        self.child(kind).is_some()
    }

    /// Whether the variable `name` stands only in `allowed` and in conditions that single out no key by a string.
    pub fn only_tests(self, name: &str, allowed: &[Self]) -> bool {
        let is_general =
            |it: &Self| it.text().contains("typeof") || it.descendants().all(|inner| inner.kind() != "string");
        let conditions = self.descendants().filter(|it| it.role() == "condition" || it.kind() == "if_clause");
        let spans: Vec<Span> = conditions.filter(is_general).chain(allowed.iter().copied()).map(Self::span).collect();
        let mut mentions = self.descendants().filter(|it| it.kind().ends_with("identifier") && it.text() == name);
        mentions.all(|mention| spans.iter().any(|span| span.contains(mention.span())))
    }

    /// The text of an escape sequence or of the plain part of a string. Only those that matter in a name or in help
    /// are decoded.
    pub fn unescaped(self) -> String {
        let (mut text, mut characters) = (String::new(), self.text().chars());
        while let Some(character) = characters.next() {
            match (character, characters.clone().next()) {
                ('\\', Some('n')) => text.push('\n'),
                ('\\', Some('t')) => text.push('\t'),
                ('\\', Some('\n' | 'b')) => {}
                ('\\', Some(next @ ('\\' | '"' | '\'' | '`' | '$'))) => text.push(next),
                _ => {
                    text.push(character);
                    continue;
                }
            }
            characters.next();
        }
        text
    }
}
