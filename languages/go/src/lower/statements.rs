//! Go's statements.

use upheld_facts::code::{Op, Var};
use upheld_tree::Syntax;

use super::Lowering;
use crate::order;

impl<'t> Lowering<'t> {
    pub(super) fn statement(&mut self, node: Syntax<'t>) {
        let span = node.span();
        match node.kind() {
            "block" | "if_statement" | "for_statement" | "expression_switch_statement" | "type_switch_statement" => {
                self.code.open_scope();
                self.compound(node);
                self.code.close_scope();
            }
            "communication_case" => {
                self.code.effect();
                self.branch(node, false);
            }
            "var_spec" | "const_spec" => {
                for (own, value) in self.spec_values(node) {
                    self.code.declare_fixed(own.text(), value);
                }
            }
            "type_spec" | "type_alias" => {
                let class = self.code.var(span);
                self.code.declare_fixed(node.text_of("name"), class);
                self.declare_type(class, node);
            }
            "short_var_declaration" | "assignment_statement" | "receive_statement" => self.assignment(node),
            "inc_statement" | "dec_statement" => {
                let Some(target) = node.first() else { return };
                let before = self.expression(target);
                let after = self.code.derive(&[before], span);
                self.assign(target, after);
            }
            "send_statement" => {
                let value = self.part(node, "value");
                node.get("channel").into_iter().for_each(|channel| self.put_into(channel, value));
            }
            "return_statement" => {
                let count = self.functions.last().map_or(0, |(_, count)| *count);
                let values = node.first().map(|list| self.values(list, count)).unwrap_or_default();
                values.into_iter().enumerate().for_each(|(index, value)| self.code.returns(index, value, span));
                self.code.effect();
            }
            "break_statement" | "continue_statement" | "goto_statement" | "fallthrough_statement" => self.code.effect(),
            "expression_statement" | "go_statement" | "defer_statement" => {
                node.children().for_each(|part| _ = self.expression(part));
                self.code.effect();
            }
            _ => node.children().for_each(|part| self.statement(part)),
        }
    }

    /// The statements of a block or a case, which may not run, or may run again.
    fn branch(&mut self, node: Syntax<'t>, is_loop: bool) {
        let mark = self.code.mark();
        self.code.open_scope();
        node.children().filter(|part| !matches!(part.role(), "value" | "type")).for_each(|part| self.statement(part));
        self.code.close_scope();
        self.code.end_branch(mark, is_loop);
    }

    fn compound(&mut self, node: Syntax<'t>) {
        node.get("initializer").into_iter().for_each(|first| self.statement(first));
        match node.kind() {
            "if_statement" => {
                let (condition, mark) = (self.part(node, "condition"), self.code.mark());
                node.get("consequence").into_iter().for_each(|block| self.branch(block, false));
                let otherwise = self.code.mark();
                node.get("alternative").into_iter().for_each(|other| self.statement(other));
                self.code.end_branch(otherwise, false);
                self.code.decide(condition, mark, node.get("condition").unwrap_or(node).span());
            }
            "for_statement" => self.repetition(node),
            "expression_switch_statement" => {
                let (tag, mark) = (node.get("value").map(|value| self.expression(value)), self.code.mark());
                let mut conditions = Vec::from_iter(tag);
                for case in node.children().filter(|case| case.kind().ends_with("_case")) {
                    for written in case.get("value").into_iter().flat_map(Syntax::children) {
                        let value = self.expression(written);
                        conditions.push(tag.map_or(value, |tag| self.code.compare(tag, value, written.span())));
                    }
                    self.branch(case, false);
                }
                let condition = self.code.derive(&conditions, node.span());
                self.code.decide(condition, mark, node.get("value").unwrap_or(node).span());
            }
            "type_switch_statement" => {
                let value = self.part(node, "value");
                self.code.uses(value, node.span());
                for case in node.children().filter(|case| case.kind().ends_with("_case")) {
                    let narrowed = self.code.var(case.span());
                    let types = case.all("type").filter(|it| it.kind() != ",");
                    types.clone().for_each(|written| self.give_type(narrowed, written, types.clone().count() == 1));
                    self.code.copy(narrowed, value, case.span());
                    self.code.declare_fixed(node.text_of("alias"), narrowed);
                    self.branch(case, false);
                }
            }
            _ => node.children().for_each(|part| self.statement(part)),
        }
    }

    fn repetition(&mut self, node: Syntax<'t>) {
        let (body, head) = (node.get("body"), node.children().find(|part| part.role() != "body"));
        head.and_then(|head| head.get("initializer")).into_iter().for_each(|first| self.statement(first));
        let condition = match head {
            Some(head) if head.kind() == "range_clause" => Some(self.range(head, node)),
            Some(head) if head.kind() == "for_clause" => head.get("condition").map(|it| self.expression(it)),
            head => head.map(|condition| self.expression(condition)),
        };
        let mark = self.code.mark();
        body.into_iter().for_each(|body| self.branch(body, true));
        head.and_then(|head| head.get("update")).into_iter().for_each(|update| self.statement(update));
        self.code.end_branch(mark, true);
        condition.into_iter().for_each(|condition| self.code.decide(condition, mark, head.unwrap_or(node).span()));
    }

    fn range(&mut self, head: Syntax<'t>, statement: Syntax<'t>) -> Var {
        let walked = self.part(head, "right");
        let targets: Vec<Syntax> = head.get("left").into_iter().flat_map(Syntax::children).collect();
        for (index, target) in targets.iter().enumerate() {
            // Alone, it is a key, an index or the element of a channel.
            let value = if index == 1 || targets.len() == 1 {
                self.element(walked, *target)
            } else {
                self.code.derive(&[walked], target.span())
            };
            match head.has(":=") {
                true => self.code.declare(target.text(), value, target.span()),
                false => self.assign(*target, value),
            }
        }
        if let Some((function, _)) = self.functions.last() {
            self.loops.extend(order::shown(statement, head, *function, self.code.function_index(), walked));
        }
        walked
    }

    fn assignment(&mut self, node: Syntax<'t>) {
        let targets: Vec<Syntax> = node.get("left").into_iter().flat_map(Syntax::children).collect();
        let values = node.get("right").map(|right| self.values(right, targets.len())).unwrap_or_default();
        let declares = node.has(":=");
        for (target, mut value) in targets.into_iter().zip(values) {
            if !matches!(node.text_of("operator"), "" | "=") {
                let before = self.expression(target);
                value = self.code.derive(&[before, value], node.span());
            }
            match declares && !self.code.is_in_this_scope(target.text()) {
                true => self.code.declare(target.text(), value, target.span()),
                false => self.assign(target, value),
            }
        }
    }

    fn assign(&mut self, target: Syntax<'t>, value: Var) {
        let span = target.span();
        match (target.kind(), target.get("operand").or(target.first())) {
            ("identifier", _) if target.text() == "_" || self.code.assign_declared(target.text(), value, span) => {}
            ("identifier", _) => self.code.store(Var::MODULE, target.text(), value, span),
            ("selector_expression", Some(object)) => {
                let object = self.expression(object);
                self.code.store(object, target.text_of("field"), value, span);
            }
            ("index_expression", Some(container)) => {
                let key = self.part(target, "index");
                self.code.uses(key, span);
                self.put_into(container, value);
            }
            ("unary_expression", Some(pointer)) => {
                let pointer = self.expression(pointer);
                self.code.emit(Op::StoreThrough { pointer, value }, span);
            }
            ("parenthesized_expression", Some(inner)) => self.assign(inner, value),
            _ => self.code.emit(Op::Escape { value }, span),
        }
    }

    /// A map, slice or channel has other names, so what is put into one counts as used.
    fn put_into(&mut self, container: Syntax<'t>, value: Var) {
        let before = self.expression(container);
        self.code.uses(value, container.span());
        let element = self.element(value, container);
        let after = self.code.either(&[before, element], container.span());
        if matches!(container.kind(), "identifier" | "selector_expression") {
            self.assign(container, after);
        }
    }
}
