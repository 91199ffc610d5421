//! Loops that copy a table key by key. Followed as they are written, they would read every key and so prove nothing.

use upheld_facts::code::{Op, Var};
use upheld_tree::Syntax;

use super::Lowering;

/// The table, and the names of the key and the value, of `for key, value in table.items()`.
fn pairs(clause: Syntax<'_>) -> Option<(Syntax<'_>, &str, &str)> {
    let function = clause.get("right")?.get("function").filter(|it| it.text_of("attribute") == "items")?;
    let [key, value] = clause.get("left")?.children().map(Syntax::text).collect::<Vec<_>>()[..] else { return None };
    Some((function.get("object")?, key, value))
}

/// What `target[key] = value` or `setattr(target, key, value)` copies to.
fn target<'t>(node: Syntax<'t>, key: &str, value: &str) -> Option<Syntax<'t>> {
    let args: Vec<Syntax> = node.get("arguments").into_iter().flat_map(Syntax::children).collect();
    match (node.get("left"), &args[..]) {
        (Some(left), _) if left.text_of("subscript") == key && node.text_of("right") == value => left.get("value"),
        (_, [object, name, stored])
            if node.text_of("function") == "setattr" && name.text() == key && stored.text() == value =>
        {
            Some(*object)
        }
        _ => None,
    }
}

impl<'t> Lowering<'t> {
    /// What `clause` walks. If `body` only copies the pairs, to `made` or elsewhere, that is done, and the rest gets none.
    pub(super) fn walked(&mut self, clause: Syntax<'t>, body: Syntax<'t>, made: Option<Var>) -> Var {
        let Some((table, key, value)) = pairs(clause) else { return self.part(clause, "right") };
        let is_entry = |it: &Syntax| {
            made.is_some() && it.role() == "body" && it.text_of("key") == key && it.text_of("value") == value
        };
        let copies: Vec<Syntax> =
            body.descendants().filter(|it| is_entry(it) || target(*it, key, value).is_some()).collect();
        if copies.is_empty()
            || !body.only_tests(value, &Vec::from_iter(copies.iter().copied().chain(clause.get("left"))))
        {
            return self.part(clause, "right");
        }
        let from = self.expression(table);
        for copy in copies {
            let object = target(copy, key, value).map(|target| self.expression(target)).or(made);
            object.into_iter().for_each(|object| self.code.emit(Op::Spread { object, from }, copy.span()));
        }
        self.code.derive(&[from], clause.span())
    }
}
