//! Expressions.

use upheld_facts::code::{Op, Passing, Var, name};
use upheld_tree::Syntax;

use super::Lowering;
use super::statements::Binding;

/// What compilers wrap around `require`.
const INTEROP: &[&str] =
    &["__importDefault", "__importStar", "__toESM", "_interopRequireDefault", "_interopRequireWildcard"];

/// The value of a string that has no substitutions.
pub(super) fn plain_string(node: Syntax) -> Option<String> {
    let is_plain = matches!(node.kind(), "string" | "template_string") && !node.has("template_substitution");
    is_plain.then(|| node.children().map(Syntax::unescaped).collect())
}

/// The last name in an expression such as `a.b()`.
fn last_name(node: Syntax<'_>) -> &str {
    match node.kind() {
        "member_expression" => node.text_of("property"),
        "call_expression" | "subscript_expression" | "non_null_expression" => node.first().map_or("", last_name),
        "identifier" => node.text(),
        _ => "",
    }
}

impl<'t> Lowering<'t> {
    pub(super) fn part(&mut self, node: Syntax<'t>, role: &'static str) -> Var {
        match node.get(role) {
            Some(part) => self.expression(part),
            None => self.code.unknown(node.span()),
        }
    }

    fn parts(&mut self, node: Syntax<'t>) -> Vec<Var> {
        node.children().filter(|part| part.kind() != "type_arguments").map(|part| self.expression(part)).collect()
    }

    /// The key of a property.
    pub(super) fn key(&mut self, node: Syntax<'t>) -> Var {
        match node.kind() {
            "computed_property_name" | "string" => self.expression(node),
            _ => self.code.text(node.text(), node.span()),
        }
    }

    pub(super) fn expression(&mut self, node: Syntax<'t>) -> Var {
        let span = node.span();
        match node.kind() {
            "identifier" | "shorthand_property_identifier" => self.code.read(node.text(), span),
            "this" => self.this.unwrap_or_else(|| self.code.unknown(span)),
            "super" => self.base.unwrap_or_else(|| self.code.unknown(span)),
            "string" | "template_string" => self.string(node),
            "number" | "true" | "false" => self.code.scalar(&node.text().replace('_', ""), span),
            "unary_expression" if node.text().parse::<f64>().is_ok() => self.code.scalar(node.text(), span),
            "null" | "undefined" => self.code.scalar("", span),
            "meta_property" => self.code.foreign(node.text(), span),
            "member_expression" if node.text() == "module.exports" => {
                let default = self.code.load(Var::MODULE, "default", span);
                self.code.either(&[Var::MODULE, default], span)
            }
            "member_expression" => {
                let object = self.part(node, "object");
                self.code.load(object, node.text_of("property"), span)
            }
            "subscript_expression" => {
                let (object, key) = (self.part(node, "object"), Some(self.part(node, "index")));
                self.code.make(span, |to| Op::LoadKey { to, object, key })
            }
            "call_expression" | "new_expression" => self.call(node),
            "arrow_function" | "function_expression" | "generator_function" | "class" => self.definition(node),
            "array" => {
                let items = self.arguments(node);
                self.code.list(&items, span)
            }
            "object" => {
                let table = self.code.make(span, |to| Op::Table { to });
                node.children().for_each(|entry| self.put(table, entry));
                table
            }
            "assignment_expression" | "augmented_assignment_expression" | "update_expression" => self.assignment(node),
            "as_expression" | "satisfies_expression" | "instantiation_expression" => {
                self.expression(node.first().unwrap_or(node))
            }
            "parenthesized_expression"
            | "await_expression"
            | "non_null_expression"
            | "type_assertion"
            | "sequence_expression"
            | "computed_property_name"
            | "template_substitution"
            | "jsx_expression"
            | "expression_statement" => self.parts(node).pop().unwrap_or_else(|| self.code.var(span)),
            "ternary_expression" => {
                let (condition, mark) = (self.part(node, "condition"), self.code.mark());
                let values = [self.part(node, "consequence"), self.part(node, "alternative")];
                self.code.end_branch(mark, false);
                let value = self.code.either(&values, span);
                self.code.decide(condition, mark, span);
                value
            }
            "binary_expression" => {
                let left = self.part(node, "left");
                self.binary(node, left)
            }
            "yield_expression" => {
                let passing = if node.has("*") { Passing::Rest } else { Passing::Positional };
                let items: Vec<(Passing, Var)> = self.parts(node).into_iter().map(|value| (passing, value)).collect();
                let list = self.code.list(&items, span);
                self.code.returns(0, list, span);
                self.code.unknown(span)
            }
            "jsx_opening_element" | "jsx_self_closing_element" => self.element(node),
            "jsx_element" => {
                let parts = self.parts(node);
                parts.iter().for_each(|&value| self.code.emit(Op::Escape { value }, span));
                self.code.unknown(span)
            }
            "regex" | "jsx_text" | "jsx_closing_element" => self.code.unknown(span),
            _ => {
                let parts = self.parts(node);
                self.code.derive(&parts, span)
            }
        }
    }

    fn string(&mut self, node: Syntax<'t>) -> Var {
        let (mut parts, mut text) = (Vec::new(), String::new());
        for part in node.children() {
            if part.kind() == "template_substitution" {
                parts.extend((!text.is_empty()).then(|| self.code.text(&std::mem::take(&mut text), node.span())));
                parts.push(self.expression(part));
            } else {
                text += &part.unescaped();
            }
        }
        if parts.is_empty() {
            return self.code.text(&text, node.span());
        }
        parts.extend((!text.is_empty()).then(|| self.code.text(&text, node.span())));
        self.code.join(parts, node.span())
    }

    fn binary(&mut self, node: Syntax<'t>, left: Var) -> Var {
        let (span, mark) = (node.span(), self.code.mark());
        let right = self.part(node, "right");
        match node.text_of("operator") {
            "+" | "+=" => self.code.join(vec![left, right], span),
            "==" | "===" | "!=" | "!==" => self.code.compare(left, right, span),
            "in" => {
                let contains = self.code.foreign("operator.contains", span);
                self.code.pure_call(contains, &[right, left], span)
            }
            operator @ ("&&" | "||" | "??" | "&&=" | "||=" | "??=") => {
                self.code.end_branch(mark, false);
                self.code.decide(left, mark, span);
                if !operator.starts_with('&') {
                    self.code.emit(Op::Fallback { value: left, default: right }, span);
                    return self.code.either(&[left, right], span);
                }
                // What is on the left of `&&` is given only if it is empty.
                let value = self.code.either(&[right], span);
                self.code.emit(Op::Decide { to: value, from: left }, span);
                value
            }
            _ => self.code.derive(&[left, right], span),
        }
    }

    fn assignment(&mut self, node: Syntax<'t>) -> Var {
        let Some(target) = node.get("left").or(node.get("argument")) else { return self.code.unknown(node.span()) };
        let value = match node.kind() {
            "assignment_expression" => self.part(node, "right"),
            _ => {
                let before = self.expression(target);
                self.binary(node, before)
            }
        };
        self.bind(target, value, Binding::Assignment);
        value
    }

    fn put(&mut self, object: Var, entry: Syntax<'t>) {
        let written = entry.get("key").or(entry.get("name")).unwrap_or(entry);
        let value = match entry.kind() {
            "spread_element" => {
                let from = self.parts(entry).pop().unwrap_or(object);
                // `...(wanted && { key })` is decided by what it tests.
                self.code.uses(from, entry.span());
                return self.code.emit(Op::Spread { object, from }, entry.span());
            }
            "method_definition" => self.method(entry, object, None),
            _ => Some(self.expression(entry.get("value").unwrap_or(entry))),
        };
        let Some(value) = value else { return };
        match plain_string(written).or((written.kind() != "computed_property_name").then(|| written.text().to_owned()))
        {
            Some(field) => self.code.store(object, &field, value, written.span()),
            None => {
                let key = Some(self.key(written));
                self.code.emit(Op::StoreKey { object, key, value }, written.span());
            }
        }
    }

    fn arguments(&mut self, list: Syntax<'t>) -> Vec<(Passing, Var)> {
        let argument = |arg: Syntax<'t>| match arg.first().filter(|_| arg.kind() == "spread_element") {
            Some(value) => (Passing::Rest, self.expression(value)),
            None => (Passing::Positional, self.expression(arg)),
        };
        list.children()
            .filter(|arg| !matches!(arg.kind(), "string_fragment" | "escape_sequence"))
            .map(argument)
            .collect()
    }

    fn call(&mut self, node: Syntax<'t>) -> Var {
        let (span, mut function) = (node.span(), node.first().unwrap_or(node));
        let first = node.get("arguments").and_then(Syntax::first);
        if let Some(copy) = self.filtered_copy(node) {
            return copy;
        }
        match (function.text(), first) {
            ("require" | "import", Some(source)) => return self.require(source),
            (own, Some(inner)) if INTEROP.contains(&own) => return self.expression(inner),
            ("__exportStar", Some(inner)) => {
                let from = self.expression(inner);
                self.code.emit(Op::Spread { object: Var::MODULE, from }, span);
                return from;
            }
            _ => {}
        }
        // The grammar binds `await` closer than the call, if that has type arguments.
        while let ("non_null_expression" | "await_expression", Some(inner)) = (function.kind(), function.first()) {
            function = inner;
        }
        let is_new = node.kind() == "new_expression";
        let receiver = function.get("object").filter(|_| function.kind() == "member_expression" && !is_new);
        let callee = self.expression(receiver.unwrap_or(function));
        let args = node.get("arguments").map(|list| self.arguments(list)).unwrap_or_default();
        self.code.call(callee, args, span, |call| {
            call.method = receiver
                .map(|_| last_name(function))
                .or((function.kind() == "super").then_some("constructor"))
                .map(name);
            (call.written, call.is_new) = (name(last_name(receiver.unwrap_or(function))), is_new);
        })
    }

    /// A component is called with its attributes.
    fn element(&mut self, node: Syntax<'t>) -> Var {
        let table = self.code.make(node.span(), |to| Op::Table { to });
        for attribute in node.all("attribute") {
            match (attribute.first(), attribute.children().nth(1)) {
                (Some(spread), _) if spread.kind() == "spread_element" => self.put(table, spread),
                (Some(key), Some(value)) => {
                    let value = self.expression(value);
                    self.code.store(table, key.text(), value, key.span());
                }
                _ => {}
            }
        }
        let component = self.part(node, "name");
        let made = self.code.call(component, vec![(Passing::Positional, table)], node.span(), |_| {});
        self.code.emit(Op::Escape { value: made }, node.span());
        made
    }
}
