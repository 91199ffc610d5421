//! Python's expressions.

use upheld_facts::code::{Op, Passing, Slot, Var, name};
use upheld_tree::Syntax;

use super::Lowering;

/// The last name in an expression such as `a.b()`.
pub(super) fn last_name(node: Syntax<'_>) -> &str {
    match node.kind() {
        "attribute" => node.text_of("attribute"),
        "call" | "subscript" | "type" => node.first().map_or("", last_name),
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
        node.children().map(|part| self.expression(part)).collect()
    }

    pub(super) fn expression(&mut self, node: Syntax<'t>) -> Var {
        let span = node.span();
        match node.kind() {
            "identifier" => self.code.read(node.text(), span),
            "string" | "concatenated_string" => self.string(node),
            "integer" | "float" => self.code.scalar(&node.text().replace('_', ""), span),
            "unary_operator" if node.text().parse::<f64>().is_ok() => self.code.scalar(node.text(), span),
            "true" | "false" => self.code.scalar(node.kind(), span),
            "none" => self.code.scalar("", span),
            "attribute" => match (self.part(node, "object"), node.text_of("attribute")) {
                (object, "__dict__") => object,
                (object, field) => self.code.load(object, field, span),
            },
            "subscript" if last_name(node) == "Annotated" => self.annotation(node, &mut Slot::default(), false),
            "subscript" => {
                let (object, key) = (self.part(node, "value"), self.part(node, "subscript"));
                match node.get("subscript").is_some_and(|key| key.kind() == "slice") {
                    true => self.chosen_by(key, &[object], node),
                    false => self.code.make(span, |to| Op::LoadKey { to, object, key: Some(key) }),
                }
            }
            "call" => self.call(node),
            "lambda" => self.function(node, None, false),
            "list" | "tuple" | "set" | "expression_list" => {
                let items = self.arguments(node);
                self.code.list(&items, span)
            }
            "dictionary" => {
                let table = self.code.make(span, |to| Op::Table { to });
                node.children().for_each(|entry| self.put(table, entry));
                table
            }
            "list_comprehension" | "set_comprehension" | "generator_expression" | "dictionary_comprehension" => {
                self.comprehension(node)
            }
            "assignment" | "augmented_assignment" | "named_expression" => self.assignment(node),
            "parenthesized_expression" | "await" => {
                let parts = self.parts(node);
                self.code.either(&parts, span)
            }
            "conditional_expression" => {
                let [then, condition, otherwise] =
                    [0, 1, 2].map(|index| node.children().nth(index).unwrap_or(node.first().unwrap_or(node)));
                let (condition, mark) = (self.expression(condition), self.code.mark());
                let values = [self.expression(then), self.expression(otherwise)];
                let value = self.code.either(&values, span);
                self.code.decide(condition, mark, span);
                value
            }
            "boolean_operator" => {
                let (left, mark) = (self.part(node, "left"), self.code.mark());
                let right = self.part(node, "right");
                self.code.decide(left, mark, span);
                if node.has("or") {
                    self.code.emit(Op::Fallback { value: left, default: right }, span);
                }
                self.code.either(&[left, right], span)
            }
            "binary_operator" => {
                let (left, right) = (self.part(node, "left"), self.part(node, "right"));
                self.binary(node, left, right)
            }
            "comparison_operator" => match self.parts(node)[..] {
                [key, container] if node.has("in") || node.has("not in") => {
                    let contains = self.code.foreign("operator.contains", span);
                    self.code.pure_call(contains, &[container, key], span)
                }
                [left, right] => self.code.compare(left, right, span),
                ref parts => self.code.derive(parts, span),
            },
            "yield" => {
                let passing = if node.has("from") { Passing::Rest } else { Passing::Positional };
                let items: Vec<(Passing, Var)> = self.parts(node).into_iter().map(|value| (passing, value)).collect();
                let list = self.code.list(&items, span);
                self.code.returns(0, list, span);
                self.code.unknown(span)
            }
            _ => {
                let parts = self.parts(node);
                self.code.derive(&parts, span)
            }
        }
    }

    /// One of `values`, as `chooser` decides.
    fn chosen_by(&mut self, chooser: Var, values: &[Var], node: Syntax) -> Var {
        let to = self.code.either(values, node.span());
        self.code.emit(Op::Decide { to, from: chooser }, node.span());
        to
    }

    fn string(&mut self, node: Syntax<'t>) -> Var {
        let strings: Vec<Syntax> = if node.kind() == "string" { vec![node] } else { node.children().collect() };
        let (mut parts, mut text) = (Vec::new(), String::new());
        for part in strings.into_iter().flat_map(Syntax::children) {
            match part.kind() {
                "string_content" => text += &part.unescaped(),
                "interpolation" => {
                    parts.extend((!text.is_empty()).then(|| self.code.text(&std::mem::take(&mut text), node.span())));
                    let value = self.part(part, "expression");
                    parts.push(match part.get("format_specifier").map(|format| self.expression(format)) {
                        Some(format) => self.code.derive(&[value, format], part.span()),
                        None => value,
                    });
                }
                _ => {}
            }
        }
        if parts.is_empty() {
            return self.code.text(&text, node.span());
        }
        parts.extend((!text.is_empty()).then(|| self.code.text(&text, node.span())));
        self.code.join(parts, node.span())
    }

    fn binary(&mut self, node: Syntax<'t>, left: Var, right: Var) -> Var {
        let (span, template) = (node.span(), node.get("left").filter(|left| left.kind().ends_with("string")));
        let has_text = template.is_some() || node.get("right").is_some_and(|right| right.kind() == "string");
        match node.text_of("operator").trim_end_matches('=') {
            "+" => {
                let sum = self.code.join(vec![left, right], span);
                // Lists are added too.
                [left, right].into_iter().filter(|_| !has_text).for_each(|from| self.code.copy(sum, from, span));
                sum
            }
            "|" => {
                let object = self.code.derive(&[left, right], span);
                [left, right].into_iter().for_each(|from| self.code.copy(object, from, span));
                object
            }
            "%" if template.is_some_and(|it| !it.text().contains("%("))
                && node.get("right").is_some_and(|it| it.kind() != "tuple") =>
            {
                let format = self.code.foreign("string.format", span);
                self.code.pure_call(format, &[left, right], span)
            }
            operator => {
                if operator == "%" && template.is_none_or(|template| template.text().contains("%(")) {
                    self.code.emit(Op::Escape { value: right }, span);
                }
                self.code.derive(&[left, right], span)
            }
        }
    }

    fn assignment(&mut self, node: Syntax<'t>) -> Var {
        let (Some(target), Some(written)) =
            (node.get("left").or(node.get("name")), node.get("right").or(node.get("value")))
        else {
            return self.code.var(node.span());
        };
        let mut value = self.expression(written);
        if node.kind() == "augmented_assignment" {
            // It may change a list that has other names too.
            self.code.uses(value, node.span());
            let before = self.expression(target);
            value = self.binary(node, before, value);
        }
        if let Some(annotation) = node.get("type") {
            let typed = self.annotation(annotation, &mut Slot::default(), false);
            value = self.code.either(&[value, typed], node.span());
        }
        self.assign(target, value);
        value
    }

    fn put(&mut self, object: Var, entry: Syntax<'t>) {
        let op = match (entry.kind(), entry.first()) {
            ("pair", _) => {
                Op::StoreKey { object, key: Some(self.part(entry, "key")), value: self.part(entry, "value") }
            }
            ("dictionary_splat", Some(from)) => Op::Spread { object, from: self.expression(from) },
            _ => return,
        };
        self.code.emit(op, entry.first().unwrap_or(entry).span());
    }

    fn comprehension(&mut self, node: Syntax<'t>) -> Var {
        let (span, is_table) = (node.span(), node.kind() == "dictionary_comprehension");
        let to = self.code.make(span, |to| if is_table { Op::Table { to } } else { Op::List { to } });
        self.code.open_scope();
        let mut conditions = Vec::new();
        for clause in node.children().filter(|clause| clause.role() != "body") {
            let from = match clause.kind() {
                "for_in_clause" => self.walked(clause, node, is_table.then_some(to)),
                _ => self.expression(clause),
            };
            if let Some(target) = clause.get("left") {
                for own in target.descendants().filter(|it| it.kind() == "identifier") {
                    let nothing = self.code.var(own.span());
                    self.code.declare(own.text(), nothing, own.span());
                }
                let element = self.code.elements(from, clause.span());
                self.assign(target, element);
            }
            self.code.emit(Op::Decide { to, from }, span);
            conditions.push((from, self.code.mark()));
        }
        match node.get("body") {
            Some(entry) if is_table => self.put(to, entry),
            _ => {
                let element = self.part(node, "body");
                self.code.push(to, element, span);
            }
        }
        conditions.into_iter().for_each(|(condition, mark)| self.code.decide(condition, mark, span));
        self.code.close_scope();
        to
    }

    fn arguments(&mut self, list: Syntax<'t>) -> Vec<(Passing, Var)> {
        let argument = |arg: Syntax<'t>| match (arg.kind(), arg.first()) {
            ("keyword_argument", _) => (Passing::Named(name(arg.text_of("name"))), self.part(arg, "value")),
            ("list_splat", Some(value)) => (Passing::Rest, self.expression(value)),
            ("dictionary_splat", Some(value)) => (Passing::NamedRest, self.expression(value)),
            _ => (Passing::Positional, self.expression(arg)),
        };
        list.children().map(argument).collect()
    }

    fn call(&mut self, node: Syntax<'t>) -> Var {
        let (span, function) = (node.span(), node.get("function").unwrap_or(node));
        let receiver = function.get("object").filter(|_| function.kind() == "attribute");
        // `super().name(…)` is `Base.name(self, …)`.
        let above =
            self.bases.filter(|_| receiver.is_some_and(|it| it.kind() == "call" && it.text_of("function") == "super"));
        let callee = above.map_or_else(|| self.expression(receiver.unwrap_or(function)), |(bases, _)| bases);
        let mut args = match node.get("arguments") {
            Some(list) if list.kind() == "argument_list" => self.arguments(list),
            only => only.map(|only| (Passing::Positional, self.expression(only))).into_iter().collect(),
        };
        if above.is_some_and(|(_, takes_instance)| takes_instance) {
            args.insert(0, (Passing::Positional, self.code.scalar("", span)));
        }
        match (function.text(), &args[..]) {
            ("len", &[(_, from)]) => return self.code.make(span, |to| Op::Length { to, from }),
            ("globals", []) => return Var::MODULE,
            ("locals" | "vars", []) => return self.locals(node),
            ("eval" | "exec", _) => {
                let value = self.locals(node);
                self.code.emit(Op::Escape { value }, span);
            }
            _ => {}
        }
        self.code.call(callee, args, span, |call| {
            call.method = receiver.map(|_| name(last_name(function)));
            call.written = name(last_name(receiver.unwrap_or(function)));
        })
    }

    /// The variables of the function as a table. To hand that over is not known to use any of them.
    fn locals(&mut self, node: Syntax) -> Var {
        let record = self.code.record(node.span());
        self.code.declared().into_iter().for_each(|(own, value, _)| self.code.store(record, &own, value, node.span()));
        record
    }
}
