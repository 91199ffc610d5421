//! Statements, and the patterns that values are bound to.

use upheld_facts::code::{Op, Var};
use upheld_tree::Syntax;

use super::Lowering;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Binding {
    Let,
    Var,
    Assignment,
}

impl<'t> Lowering<'t> {
    /// Code that may not run, or may run again.
    fn branch(&mut self, nodes: impl IntoIterator<Item = Syntax<'t>>, is_loop: bool) {
        let mark = self.code.mark();
        nodes.into_iter().for_each(|node| self.statement(node));
        self.code.end_branch(mark, is_loop);
    }

    pub(super) fn statement(&mut self, node: Syntax<'t>) {
        let span = node.span();
        match node.kind() {
            "statement_block" | "for_statement" | "for_in_statement" | "switch_statement" | "catch_clause" => {
                self.code.open_scope();
                self.scoped(node);
                self.code.close_scope();
            }
            "import_statement" => self.import(node),
            "export_statement" => self.export(node),
            "lexical_declaration" | "variable_declaration" => {
                for declarator in node.children() {
                    let value = declarator
                        .get("value")
                        .map(|value| self.expression(value))
                        .unwrap_or_else(|| self.code.var(span));
                    let binding = if node.kind() == "lexical_declaration" { Binding::Let } else { Binding::Var };
                    declarator.get("name").into_iter().for_each(|pattern| self.bind(pattern, value, binding));
                }
            }
            "function_declaration"
            | "generator_function_declaration"
            | "class_declaration"
            | "abstract_class_declaration"
            | "enum_declaration"
            | "internal_module" => {
                let value = self.definition(node);
                node.get("name").into_iter().for_each(|own| self.code.declare(own.text(), value, own.span()));
            }
            "if_statement" | "while_statement" | "do_statement" => {
                let (condition, mark, written) =
                    (self.part(node, "condition"), self.code.mark(), node.get("condition").unwrap_or(node));
                let is_guard = ["require.main", "import.meta.main"].iter().any(|it| written.text().contains(it))
                    && !written.text().contains('!');
                self.code.code.main_only.extend(node.get("consequence").filter(|_| is_guard).map(Syntax::span));
                self.branch(node.get("consequence").or(node.get("body")), node.kind() != "if_statement");
                self.branch(node.get("alternative"), false);
                self.code.decide(condition, mark, written.span());
            }
            "try_statement" => node.children().for_each(|part| self.branch([part], false)),
            "return_statement" | "throw_statement" => {
                match (node.first().map(|value| self.expression(value)), node.kind()) {
                    (Some(value), "return_statement") => self.code.returns(0, value, span),
                    (Some(value), _) => self.code.emit(Op::Escape { value }, span),
                    (None, _) => self.code.effect(),
                }
            }
            "break_statement" | "continue_statement" => self.code.effect(),
            "else_clause" | "finally_clause" | "labeled_statement" | "expression_statement" => {
                node.children().for_each(|it| self.statement(it))
            }
            "interface_declaration"
            | "type_alias_declaration"
            | "ambient_declaration"
            | "function_signature"
            | "hash_bang_line"
            | "empty_statement"
            | "statement_identifier" => {}
            _ => _ = self.expression(node),
        }
    }

    fn scoped(&mut self, node: Syntax<'t>) {
        match node.kind() {
            "for_statement" => {
                node.get("initializer").into_iter().for_each(|first| self.statement(first));
                let written = node.get("condition").filter(|it| it.kind() != "empty_statement" && it.kind() != ";");
                let (condition, mark) = (written.map(|it| self.expression(it)), self.code.mark());
                self.branch(node.get("body").into_iter().chain(node.get("increment")), true);
                condition
                    .into_iter()
                    .for_each(|condition| self.code.decide(condition, mark, written.unwrap_or(node).span()));
            }
            "for_in_statement" => {
                let (walked, mark, span) =
                    (self.walked(node), self.code.mark(), node.get("right").unwrap_or(node).span());
                let element =
                    if node.has("of") { self.code.elements(walked, span) } else { self.code.derive(&[walked], span) };
                let binding = if node.get("kind").is_some() { Binding::Let } else { Binding::Assignment };
                node.get("left").into_iter().for_each(|pattern| self.bind(pattern, element, binding));
                self.branch(node.get("body"), true);
                self.code.decide(walked, mark, span);
            }
            "switch_statement" => {
                let (tag, mark) = (self.part(node, "value"), self.code.mark());
                let mut conditions = vec![tag];
                for case in node.get("body").into_iter().flat_map(Syntax::children) {
                    if let Some(written) = case.get("value") {
                        let value = self.expression(written);
                        conditions.push(self.code.compare(tag, value, written.span()));
                    }
                    self.branch(case.all("body"), false);
                }
                let condition = self.code.derive(&conditions, node.span());
                self.code.decide(condition, mark, node.get("value").unwrap_or(node).span());
            }
            "catch_clause" => {
                let error = self.code.unknown(node.span());
                node.get("parameter").into_iter().for_each(|pattern| self.bind(pattern, error, Binding::Let));
                self.branch(node.get("body"), false);
            }
            _ => node.children().for_each(|statement| self.statement(statement)),
        }
    }

    /// `value`, or `default` where it is missing.
    pub(super) fn with_default(&mut self, value: Var, default: Option<Syntax<'t>>) -> Var {
        let Some(written) = default else { return value };
        let default = self.expression(written);
        self.code.emit(Op::Fallback { value, default }, written.span());
        self.code.either(&[value, default], written.span())
    }

    pub(super) fn bind(&mut self, pattern: Syntax<'t>, value: Var, binding: Binding) {
        let (span, own) = (pattern.span(), pattern.text());
        match pattern.kind() {
            "identifier" | "shorthand_property_identifier_pattern" => match binding {
                Binding::Let => self.code.declare(own, value, span),
                Binding::Var => self.code.assign_local(own, value, span),
                Binding::Assignment => self.code.assign(own, value, span),
            },
            "member_expression" if own == "module.exports" => self.export_whole(value, pattern),
            "member_expression" => {
                let object = self.part(pattern, "object");
                self.code.store(object, pattern.text_of("property"), value, span);
                // Whoever imports the default of such a module gets all of it.
                if matches!(pattern.text_of("object"), "exports" | "module.exports") && self.code.is_at_top_level() {
                    self.code.store(Var::MODULE, "default", Var::MODULE, span);
                }
            }
            "subscript_expression" => {
                let (object, key) = (self.part(pattern, "object"), Some(self.part(pattern, "index")));
                self.code.emit(Op::StoreKey { object, key, value }, span);
            }
            "object_pattern" => pattern.children().for_each(|part| self.bind_property(part, value, binding)),
            "array_pattern" => {
                // A hole shifts what follows it.
                let has_holes = own.split_whitespace().collect::<String>().replace("[,", ",,").contains(",,");
                for (index, part) in pattern.children().enumerate() {
                    let element = match part.kind() {
                        "rest_pattern" => value,
                        _ if has_holes || index >= 8 => self.code.elements(value, part.span()),
                        _ => self.code.load(value, &index.to_string(), part.span()),
                    };
                    self.bind(part, element, binding);
                }
            }
            "assignment_pattern" | "object_assignment_pattern" => {
                let value = self.with_default(value, pattern.get("right"));
                pattern.get("left").into_iter().for_each(|inner| self.bind(inner, value, binding));
            }
            "rest_pattern" | "parenthesized_expression" | "non_null_expression" | "as_expression" => {
                pattern.first().into_iter().for_each(|inner| self.bind(inner, value, binding));
            }
            _ => self.code.emit(Op::Escape { value }, span),
        }
    }

    fn bind_property(&mut self, part: Syntax<'t>, object: Var, binding: Binding) {
        let span = part.span();
        let value = match part.kind() {
            "rest_pattern" => {
                let rest = self.code.make(span, |to| Op::Table { to });
                self.code.emit(Op::Spread { object: rest, from: object }, span);
                rest
            }
            _ => {
                let key = Some(self.key(part.get("key").or(part.get("left")).unwrap_or(part)));
                self.code.make(span, |to| Op::LoadKey { to, object, key })
            }
        };
        self.bind(part.get("value").unwrap_or(part), value, binding);
    }
}
