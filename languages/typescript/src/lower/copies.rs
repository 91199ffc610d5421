//! Code that copies an object key by key. Followed as it is written, it would read every key and so prove nothing.

use upheld_facts::code::{Op, Var};
use upheld_tree::Syntax;

use super::Lowering;

/// The argument of a call of `function`.
fn argument_of<'t>(node: Syntax<'t>, function: &str) -> Option<Syntax<'t>> {
    node.get("arguments").filter(|_| node.text_of("function") == function)?.first()
}

impl<'t> Lowering<'t> {
    /// What a `for … of` walks. If it only copies pairs or drops some, that is done, and the loop gets none.
    pub(super) fn walked(&mut self, node: Syntax<'t>) -> Var {
        let names: Vec<&str> = node.get("left").into_iter().flat_map(Syntax::children).map(Syntax::text).collect();
        let (Some(table), Some(body), &[key, value]) =
            (node.get("right").and_then(|it| argument_of(it, "Object.entries")), node.get("body"), &names[..])
        else {
            return self.part(node, "right");
        };
        let is_copy = |it: &Syntax| {
            it.kind() == "assignment_expression"
                && it.text_of("right") == value
                && it.get("left").is_some_and(|it| it.text_of("index") == key)
        };
        let copies: Vec<Syntax> = body.descendants().filter(is_copy).collect();
        if copies.is_empty() && !body.text().contains("delete ") || !body.only_tests(value, &copies) {
            return self.part(node, "right");
        }
        let from = self.expression(table);
        for target in copies.into_iter().filter_map(|copy| copy.get("left")) {
            let object = self.part(target, "object");
            self.code.emit(Op::Spread { object, from }, target.span());
        }
        self.code.derive(&[from], node.span())
    }

    /// `Object.fromEntries(Object.entries(table).filter(…))`
    pub(super) fn filtered_copy(&mut self, call: Syntax<'t>) -> Option<Var> {
        let filtered = argument_of(call, "Object.fromEntries")?;
        let method = filtered.get("function").filter(|it| it.text_of("property") == "filter")?;
        let from = self.expression(argument_of(method.get("object")?, "Object.entries")?);
        let (object, test) = (self.code.make(call.span(), |to| Op::Table { to }), self.part(filtered, "arguments"));
        self.code.uses(test, call.span());
        self.code.emit(Op::Spread { object, from }, call.span());
        Some(object)
    }
}
