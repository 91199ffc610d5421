//! One TypeScript or JavaScript file as operations. Types are not read.

mod copies;
mod definitions;
mod expressions;
mod modules;
mod statements;

use std::path::Path;
use std::sync::LazyLock;

use upheld_facts::code::{Builder, Var};
use upheld_tree::{Grammar, Lowered};

const TYPES: &[&str] = &[
    "type_annotation",
    "type_arguments",
    "type_parameters",
    "type_alias_declaration",
    "interface_declaration",
    "ambient_declaration",
    "jsx_text",
    "jsx_attribute",
    "regex",
];
static TYPESCRIPT: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::new(tree_sitter_typescript::LANGUAGE_TYPESCRIPT, TYPES));
static JAVASCRIPT: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_javascript::LANGUAGE, TYPES));
static WITH_JSX: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_typescript::LANGUAGE_TSX, TYPES));

struct Lowering<'t> {
    code: Builder,
    this: Option<Var>,
    /// The class that the open one extends.
    base: Option<Var>,
    /// Each name that is exported, with the variable that has its value.
    exports: Vec<(&'t str, &'t str)>,
}

pub(crate) fn file(path: &Path, text: &str) -> Result<Lowered<()>, String> {
    let plain = without_new_syntax(text);
    let tree = match path.extension().and_then(|it| it.to_str()) {
        Some("ts" | "mts" | "cts") => TYPESCRIPT.parse(text, &plain)?,
        Some("tsx") => WITH_JSX.parse(text, &plain)?,
        // Flow's annotations are much like TypeScript's.
        _ if text.contains("@flow") => WITH_JSX.parse(text, &plain)?,
        _ => JAVASCRIPT.parse(text, text)?,
    };
    let root = tree.root();
    let mut lowering = Lowering { code: Builder::new(root.span()), this: None, base: None, exports: Vec::new() };
    root.children().for_each(|statement| lowering.statement(statement));
    lowering.export_to(Var::MODULE);
    let code = lowering.code.finish(|code, own, span| match own {
        "exports" => Var::MODULE,
        "undefined" => code.scalar("", span),
        _ => code.foreign(own, span),
    });
    Ok(Lowered { code, faults: tree.faults.clone(), extra: () })
}

/// The text with blanks or plain names for the syntax of types that the grammar does not know.
fn without_new_syntax(text: &str) -> String {
    [("export type *", "export      *"), ("typeof import(", "typeof imporT.")].iter().fold(
        text.to_owned(),
        |text, (new, plain)| {
            let mut plain_text = text.replace(new, plain);
            // `imporT.` needs a name where the path was.
            for (at, _) in text.match_indices(new).filter(|_| new.ends_with('(')) {
                let start = at + new.len();
                if let Some(length) =
                    text[start..].find(')').filter(|length| !text[start..start + length].contains('\n'))
                {
                    plain_text.replace_range(start..=start + length, &"x".repeat(length + 1));
                }
            }
            plain_text
        },
    )
}
