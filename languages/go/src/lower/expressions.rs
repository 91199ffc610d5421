//! Go's expressions.

use upheld_facts::code::{Op, Passing, Var, name};
use upheld_tree::Syntax;

use super::Lowering;
use super::types::{element_of, is_predeclared};

/// The value of a string literal.
pub(super) fn string(node: Syntax) -> String {
    let part = |part: Syntax| if part.kind() == "escape_sequence" { part.unescaped() } else { part.text().to_owned() };
    node.children().map(part).collect()
}

/// A product of integers and at most one unit of time, as the amount and the unit.
fn amount(node: Syntax) -> Option<(i64, &'static str)> {
    match (node.kind(), node.text()) {
        ("int_literal", text) if !text.starts_with('0') || text == "0" => {
            Some((text.replace('_', "").parse().ok()?, ""))
        }
        ("selector_expression", "time.Millisecond") => Some((1, "ms")),
        ("selector_expression", "time.Second") => Some((1, "s")),
        ("selector_expression", "time.Minute") => Some((1, "m")),
        ("selector_expression", "time.Hour") => Some((1, "h")),
        ("unary_expression", text) if text.starts_with('-') => {
            amount(node.get("operand")?).map(|(number, unit)| (-number, unit))
        }
        ("binary_expression", _) if node.text_of("operator") == "*" => {
            let (right, left) = (amount(node.get("right")?)?, amount(node.get("left")?)?);
            Some((left.0.checked_mul(right.0)?, left.1.max(right.1)))
        }
        _ => None,
    }
}

/// The last name in an expression such as `a.b()`.
pub(crate) fn last_name(node: Syntax<'_>) -> &str {
    match node.kind() {
        "selector_expression" => node.text_of("field"),
        "call_expression" | "index_expression" => node.first().map_or("", last_name),
        "identifier" => node.text(),
        _ => "",
    }
}

impl<'t> Lowering<'t> {
    pub(super) fn identifier(&mut self, node: Syntax) -> Var {
        let known = self.code.lookup(node.text(), false, node.span());
        known.unwrap_or_else(|| self.code.load(Var::MODULE, node.text(), node.span()))
    }

    pub(super) fn part(&mut self, node: Syntax<'t>, role: &'static str) -> Var {
        match node.get(role) {
            Some(part) => self.expression(part),
            None => self.code.unknown(node.span()),
        }
    }

    /// `count` values, from a list or from one expression that has several.
    pub(super) fn values(&mut self, list: Syntax<'t>, count: usize) -> Vec<Var> {
        let items: Vec<Syntax> = if list.kind() == "expression_list" { list.children().collect() } else { vec![list] };
        match items[..] {
            [only] if count > 1 && only.kind() == "call_expression" => self.call(only, count),
            [only] if count > 1 => {
                let value = self.expression(only);
                vec![value, self.code.derive(&[value], only.span())]
            }
            _ => items.into_iter().map(|item| self.expression(item)).collect(),
        }
    }

    pub(super) fn element(&mut self, from: Var, node: Syntax) -> Var {
        self.code.make(node.span(), |to| Op::Element { to, from })
    }

    pub(super) fn expression(&mut self, node: Syntax<'t>) -> Var {
        let span = node.span();
        if let Some((number, unit)) = amount(node) {
            return self.code.scalar(&format!("{number}{unit}"), span);
        }
        match node.kind() {
            "identifier" | "type_identifier" => self.identifier(node),
            "interpreted_string_literal" | "raw_string_literal" => self.code.text(&string(node), span),
            "rune_literal" => self.code.text(node.text().trim_matches('\''), span),
            "float_literal" | "true" | "false" => self.code.scalar(node.text(), span),
            "nil" => self.code.scalar("", span),
            "selector_expression" => {
                let object = self.part(node, "operand");
                self.code.load(object, node.text_of("field"), span)
            }
            "qualified_type" => self.type_object(node),
            "call_expression" => self.call(node, 1)[0],
            "func_literal" => self.function(node),
            "composite_literal" => self.literal(node.get("type"), node.get("body").unwrap_or(node), node),
            "unary_expression" => self.unary(node),
            "binary_expression" => self.binary(node),
            "index_expression" | "slice_expression" | "generic_type" | "type_instantiation_expression" => {
                let parts: Vec<Var> = node.children().map(|part| self.expression(part)).collect();
                let Some((&from, keys)) = parts.split_first() else { return self.code.unknown(span) };
                let to = self.element(from, node);
                keys.iter().for_each(|&from| self.code.emit(Op::Decide { to, from }, span));
                to
            }
            // `handlers[key](value)` looks like a conversion to a generic type.
            "type_conversion_expression" if node.get("type").is_some_and(|it| it.kind() == "generic_type") => {
                let (callee, value) = (self.part(node, "type"), self.part(node, "operand"));
                self.code.call(callee, vec![(Passing::Positional, value)], span, |_| {})
            }
            "type_assertion_expression" | "type_conversion_expression" => {
                let (value, to) = (self.part(node, "operand"), self.code.var(span));
                node.get("type").into_iter().for_each(|written| self.give_type(to, written, true));
                self.code.copy(to, value, span);
                to
            }
            "parenthesized_expression" | "variadic_argument" | "literal_element" | "type_elem" | "type_arguments" => {
                let parts: Vec<Var> = node.children().map(|part| self.expression(part)).collect();
                self.code.either(&parts, span)
            }
            _ => {
                let parts: Vec<Var> = node.children().map(|part| self.expression(part)).collect();
                self.code.derive(&parts, span)
            }
        }
    }

    fn unary(&mut self, node: Syntax<'t>) -> Var {
        let (span, operand) = (node.span(), node.get("operand").unwrap_or(node));
        let (of, field) = match (node.text_of("operator"), operand.kind()) {
            ("&", "identifier") => match self.code.lookup(operand.text(), true, span) {
                Some(variable) => (variable, None),
                None => (Var::MODULE, Some(operand.text())),
            },
            ("&", "selector_expression") => (self.part(operand, "operand"), Some(operand.text_of("field"))),
            ("&" | "*" | "<-", _) => {
                let value = self.part(node, "operand");
                return self.code.either(&[value], span);
            }
            _ => {
                let value = self.part(node, "operand");
                return self.code.derive(&[value], span);
            }
        };
        self.code.make(span, |to| Op::Address { to, of, name: field.map(name) })
    }

    fn binary(&mut self, node: Syntax<'t>) -> Var {
        let (span, left) = (node.span(), self.part(node, "left"));
        let mark = self.code.mark();
        let right = self.part(node, "right");
        match node.text_of("operator") {
            "+" => self.code.join(vec![left, right], span),
            "==" | "!=" => self.code.compare(left, right, span),
            operator => {
                if matches!(operator, "&&" | "||") {
                    self.code.decide(left, mark, span);
                }
                self.code.derive(&[left, right], span)
            }
        }
    }

    /// `written` is its type, which a literal inside another may leave out.
    fn literal(&mut self, written: Option<Syntax<'t>>, body: Syntax<'t>, at: Syntax) -> Var {
        let (to, inner) = (self.code.var(at.span()), written.and_then(element_of));
        let op = match written {
            Some(written) if inner.is_some() => Ok(written),
            Some(written) => Err(Op::Make { to, of: self.type_object(written) }),
            None => Err(Op::Unknown { to }),
        };
        match op {
            Ok(written) => self.give_type(to, written, false),
            Err(op) => self.code.emit(op, at.span()),
        }
        for item in body.children() {
            let (key, value) = (item.get("key").and_then(Syntax::first), item.get("value").unwrap_or(item));
            let value = match value.first() {
                Some(nested) if nested.kind() == "literal_value" => self.literal(inner, nested, nested),
                Some(nested) => self.expression(nested),
                None => continue,
            };
            if let Some(key) = key.filter(|key| key.kind() == "identifier" && inner.is_none()) {
                self.code.store(to, key.text(), value, key.span());
                continue;
            }
            self.code.emit(Op::Element { to, from: value }, item.span());
            if let Some(key) = key {
                let key = self.expression(key);
                self.code.uses(key, item.span());
            }
            // Which field of a struct it is, is not worked out.
            if inner.is_none() {
                self.code.uses(value, item.span());
            }
        }
        to
    }

    fn call(&mut self, node: Syntax<'t>, count: usize) -> Vec<Var> {
        let (span, function) = (node.span(), node.get("function").unwrap_or(node));
        let written: Vec<Syntax> = node.get("arguments").into_iter().flat_map(Syntax::children).collect();
        if function.kind() == "identifier"
            && !self.code.is_declared(function.text())
            && let Some(value) = self.built_in(function.text(), &written, node)
        {
            return vec![value; count];
        }
        // `parse[Config]()` has the type as an index.
        let generic = Some(function).filter(|it| {
            it.kind() == "index_expression" && it.get("operand").is_some_and(|it| it.kind() == "selector_expression")
        });
        let types = node.get("type_arguments").or(generic.and_then(|it| it.get("index")));
        let is_method = function.kind() == "selector_expression";
        let callee = if is_method { self.part(function, "operand") } else { self.expression(function) };
        let args = written.into_iter().map(|arg| (Passing::Positional, self.expression(arg))).collect();
        let further: Vec<Var> = (1..count).map(|_| self.code.var(span)).collect();
        let first = self.code.call(callee, args, span, |call| {
            call.method = is_method.then(|| name(function.text_of("field")));
            call.written = name(last_name(function.get("operand").unwrap_or(function)));
            call.results.extend(&further);
        });
        types.into_iter().for_each(|written| self.give_type(first, written, false));
        [first].into_iter().chain(further).collect()
    }

    fn built_in(&mut self, function: &str, args: &[Syntax<'t>], node: Syntax) -> Option<Var> {
        let span = node.span();
        let is_known = matches!(
            function,
            "make" | "new" | "len" | "cap" | "append" | "min" | "max" | "copy" | "delete" | "close" | "clear" | "panic"
        );
        let first = *args.first().filter(|_| is_known || is_predeclared(function))?;
        let to = self.code.var(span);
        let values: Vec<Var> =
            args.iter().skip(usize::from(function == "make")).map(|arg| self.expression(*arg)).collect();
        if matches!(function, "make" | "new") {
            self.give_type(to, first, false);
        }
        for (index, from) in values.into_iter().enumerate() {
            let op = match function {
                "len" | "cap" => Op::Length { to, from },
                "append" if index > 0 => Op::Element { to, from },
                "make" | "new" => Op::Decide { to, from },
                "copy" | "delete" | "close" | "clear" | "panic" => Op::Use { value: from },
                _ => Op::Copy { to, from },
            };
            self.code.emit(op, span);
        }
        Some(to)
    }
}
