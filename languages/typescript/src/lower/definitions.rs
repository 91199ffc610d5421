//! Functions, classes, enums and namespaces.

use upheld_facts::code::{Class, Op, Passing, Slot, Var, name};
use upheld_tree::Syntax;

use super::Lowering;
use super::statements::Binding;

impl<'t> Lowering<'t> {
    pub(super) fn definition(&mut self, node: Syntax<'t>) -> Var {
        let (span, members) = (node.span(), node.get("body").into_iter().flat_map(Syntax::children));
        match node.kind() {
            "enum_declaration" => {
                let table = self.code.make(span, |to| Op::Table { to });
                for member in members {
                    let value = self.part(member, "value");
                    self.code.store(table, member.get("name").unwrap_or(member).text(), value, member.span());
                }
                table
            }
            "internal_module" => {
                let (table, outer) = (self.code.make(span, |to| Op::Table { to }), std::mem::take(&mut self.exports));
                self.code.open_scope();
                members.for_each(|member| self.statement(member));
                self.export_to(table);
                self.code.close_scope();
                self.exports = outer;
                table
            }
            kind if kind.contains("class") => self.class(node),
            _ => self.function(node, None),
        }
    }

    /// `this` is that of a class's method.
    pub(super) fn function(&mut self, node: Syntax<'t>, this: Option<Var>) -> Var {
        let (own, span, is_arrow) = (node.get("name"), node.span(), node.kind() == "arrow_function");
        let (outer_this, itself) = (self.this, self.code.var(span));
        self.code.open_function(name(node.text_of("name")), own.unwrap_or(node).span());
        if !is_arrow {
            self.this = Some(self.code.var(span)).filter(|_| this.is_some() || node.text().contains("this"));
            match this.zip(self.this) {
                Some((of, to)) => self.code.copy(to, of, span),
                None => self.code.function().this = self.this,
            }
        }
        own.filter(|_| node.kind() == "function_expression")
            .into_iter()
            .for_each(|own| self.code.declare(own.text(), itself, own.span()));
        let params = node.get("parameters").into_iter().flat_map(Syntax::children).chain(node.get("parameter"));
        let mut all: Vec<(Passing, Var)> = params.filter_map(|param| self.parameter(param)).collect();
        if !is_arrow && node.text().contains("arguments") {
            all.push((Passing::Positional, self.code.param(Passing::Rest, Slot::default())));
            let list = self.code.list(&[], span);
            all.into_iter().for_each(|(_, value)| self.code.push(list, value, span));
            self.code.declare("arguments", list, span);
        }
        match node.get("body") {
            Some(body) if body.kind() == "statement_block" => {
                body.children().for_each(|statement| self.statement(statement))
            }
            Some(body) => {
                let value = self.expression(body);
                self.code.returns(0, value, body.span());
            }
            None => {}
        }
        self.this = outer_this;
        let function = self.code.close_function();
        self.code.copy(itself, function, span);
        function
    }

    fn parameter(&mut self, param: Syntax<'t>) -> Option<(Passing, Var)> {
        let (pattern, span) =
            (Some(param.get("pattern").unwrap_or(param)).filter(|it| it.kind() != "this")?, param.span());
        let passing = if pattern.kind() == "rest_pattern" { Passing::Rest } else { Passing::Positional };
        let var = self.code.param(passing, Slot { span: pattern.span(), ..Slot::default() });
        let mut value = self.with_default(var, param.get("value"));
        if passing == Passing::Rest {
            value = self.code.list(&[], span);
            self.code.push(value, var, span);
        }
        self.bind(pattern, value, Binding::Let);
        if let Some(this) = self.this.filter(|_| param.has("accessibility_modifier") || param.has("readonly")) {
            self.code.store(this, pattern.text(), value, pattern.span());
        }
        Some((passing, var))
    }

    fn class(&mut self, node: Syntax<'t>) -> Var {
        let own = node.get("name").unwrap_or(node);
        let extended = node.child("class_heritage").and_then(|it| {
            it.child("extends_clause")
                .map_or(it.first().filter(|it| it.kind() != "implements_clause"), |it| it.get("value"))
        });
        let (outer, class, base) =
            ((self.this, self.base), self.code.var(own.span()), extended.map(|it| self.expression(it)));
        self.code.class(
            class,
            Class {
                name: name(node.text_of("name")),
                span: own.span(),
                bases: Vec::from_iter(base),
                ..Class::default()
            },
        );
        let instances = self.code.make(own.span(), |to| Op::Instance { to, of: class, is_exact: false });
        let family = self.code.make(own.span(), |to| Op::Family { to, of: class });
        self.base = base;
        for member in node.get("body").into_iter().flat_map(Syntax::children) {
            let (this, key) = (
                if member.has("static") || member.has("static get") || member.kind() == "class_static_block" {
                    family
                } else {
                    instances
                },
                member.get("name").or(member.get("property")),
            );
            self.this = Some(this);
            let value = match member.kind() {
                "method_definition" => self.method(member, this, Some(this)),
                "public_field_definition" | "field_definition" => {
                    member.get("value").map(|value| self.expression(value))
                }
                "class_static_block" => member.get("body").map(|body| self.statement(body)).and(None),
                "decorator" => member.first().map(|decorator| self.expression(decorator)).and(None),
                _ => None,
            };
            match (key, value) {
                (Some(key), Some(value)) if key.kind() == "computed_property_name" => {
                    self.code.emit(Op::Escape { value }, key.span())
                }
                (Some(key), Some(value)) => self.code.emit(
                    Op::Define { object: class, name: name(key.text().trim_matches(['"', '\''])), value },
                    key.span(),
                ),
                _ => {}
            }
        }
        (self.this, self.base) = outer;
        class
    }

    /// What its name stands for in `holder`: the function, or what a getter gives. A setter gets what is stored there.
    pub(super) fn method(&mut self, node: Syntax<'t>, holder: Var, this: Option<Var>) -> Option<Var> {
        let is = |keyword: &str| node.tokens().any(|it| it.kind().ends_with(keyword) && it.role().is_empty());
        let function = self.function(node, this.or(Some(holder).filter(|_| is("get") || is("set"))));
        if is("set") {
            let stored = self.code.load(holder, node.text_of("name"), node.span());
            self.code.call(function, vec![(Passing::Positional, stored)], node.span(), |_| {});
            return None;
        }
        Some(if is("get") { self.code.call(function, Vec::new(), node.span(), |_| {}) } else { function })
    }
}
