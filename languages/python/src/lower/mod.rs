//! One Python file as operations.

mod annotations;
mod copies;
mod definitions;
mod expressions;
mod statements;

use std::sync::LazyLock;

use upheld_facts::code::{Builder, Var};
use upheld_tree::{Grammar, Lowered};

static GRAMMAR: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::new(tree_sitter_python::LANGUAGE, &["type", "type_parameter"]));

struct Lowering<'t> {
    code: Builder,
    /// For each open function, the names that it declares `global` or `nonlocal`.
    outer_names: Vec<Vec<&'t str>>,
    globals: Vec<&'t str>,
    /// The bases of the class whose method is open, and whether that method takes an instance.
    bases: Option<(Var, bool)>,
    has_star_import: bool,
}

pub(crate) fn file(text: &str) -> Result<Lowered<()>, String> {
    let tree = GRAMMAR.parse(text, text)?;
    let (root, code) = (tree.root(), Builder::new(tree.root().span()));
    let mut lowering =
        Lowering { code, outer_names: vec![Vec::new()], globals: Vec::new(), bases: None, has_star_import: false };
    if text.contains("__doc__") {
        let doc = lowering.code.text(&definitions::docstring(root), root.first().unwrap_or(root).span());
        lowering.code.assign_local("__doc__", doc, root.span());
    }
    lowering.block(root);
    let Lowering { mut code, globals, has_star_import, .. } = lowering;
    for own in globals.into_iter().filter(|own| !code.is_declared(own)).collect::<Vec<_>>() {
        let nothing = code.var(root.span());
        code.assign_local(own, nothing, root.span());
    }
    // Other modules read its variables, and may change them.
    for (own, value, span) in code.declared() {
        code.store(Var::MODULE, &own, value, span);
        let changed = code.load(Var::MODULE, &own, span);
        code.assign_local(&own, changed, span);
    }
    let code = code.finish(|code, own, span| match has_star_import && !is_built_in(own) {
        true => code.load(Var::MODULE, own, span),
        false => code.foreign(&format!("builtins.{own}"), span),
    });
    Ok(Lowered { code, faults: tree.faults.clone(), extra: () })
}

fn is_built_in(own: &str) -> bool {
    own == "object" || (crate::standard::PYTHON.function)(&format!("builtins.{own}")).is_some()
}
