//! Python's statements.

use upheld_facts::code::{Op, Var};
use upheld_tree::Syntax;

use super::Lowering;

impl<'t> Lowering<'t> {
    pub(super) fn block(&mut self, node: Syntax<'t>) {
        node.children().for_each(|statement| self.statement(statement));
    }

    /// Code that may not run, or may run again.
    fn branch(&mut self, node: Option<Syntax<'t>>, is_loop: bool) {
        let mark = self.code.mark();
        node.into_iter().for_each(|node| self.statement(node));
        self.code.end_branch(mark, is_loop);
    }

    pub(super) fn statement(&mut self, node: Syntax<'t>) {
        let span = node.span();
        match node.kind() {
            "block" | "else_clause" | "finally_clause" | "with_statement" | "with_clause" => self.block(node),
            // A docstring names things without doing anything with them.
            "expression_statement" => {
                node.children().filter(|it| it.kind() != "string").for_each(|it| _ = self.expression(it))
            }
            "import_statement" | "import_from_statement" => self.import(node),
            "function_definition" | "class_definition" | "decorated_definition" => self.definition(node, None),
            "if_statement" | "elif_clause" | "while_statement" => self.conditional(node),
            "for_statement" => {
                let (walked, mark) = (self.walked(node, node.get("body").unwrap_or(node), None), self.code.mark());
                let element = self.code.elements(walked, span);
                node.get("left").into_iter().for_each(|target| self.assign(target, element));
                self.branch(node.get("body"), true);
                self.branch(node.get("alternative"), false);
                self.code.end_branch(mark, false);
                self.code.decide(walked, mark, node.get("right").unwrap_or(node).span());
            }
            "try_statement" => node.children().for_each(|part| self.branch(Some(part), false)),
            "except_clause" | "except_group_clause" | "with_item" => {
                for part in node.children() {
                    let (Some(value), Some(target)) = (part.first(), part.get("alias").and_then(Syntax::first)) else {
                        self.statement(part);
                        continue;
                    };
                    let (value, unknown) = (self.expression(value), self.code.unknown(span));
                    self.code.uses(value, span);
                    let value =
                        if node.kind() == "with_item" { self.code.either(&[value, unknown], span) } else { unknown };
                    self.assign(target, value);
                }
            }
            "match_statement" => self.matching(node),
            "return_statement" => {
                node.first().into_iter().for_each(|value| {
                    let value = self.expression(value);
                    self.code.returns(0, value, span);
                });
                self.code.effect();
            }
            "global_statement" | "nonlocal_statement" if !self.code.is_at_top_level() => {
                self.outer_names
                    .last_mut()
                    .into_iter()
                    .for_each(|names| names.extend(node.children().map(Syntax::text)));
                self.globals.extend(node.children().map(Syntax::text).filter(|_| node.kind() == "global_statement"));
            }
            "pass_statement" | "future_import_statement" | "global_statement" | "type_alias_statement" => {}
            "break_statement" | "continue_statement" | "delete_statement" => self.code.effect(),
            _ => {
                let value = self.expression(node);
                self.code.uses(value, span);
            }
        }
    }

    fn conditional(&mut self, node: Syntax<'t>) {
        let (condition, mark) = (self.part(node, "condition"), self.code.mark());
        let (body, written) = (node.get("consequence").or(node.get("body")), node.get("condition").unwrap_or(node));
        if written.text().contains("__name__")
            && written.text().contains("__main__")
            && written.has("==")
            && self.code.is_at_top_level()
        {
            self.code.code.main_only.extend(body.map(Syntax::span));
        }
        self.branch(body, node.kind() == "while_statement");
        // An `elif` also decides whether those after it run.
        let mut conditions = vec![(condition, mark, written.span())];
        for other in node.all("alternative") {
            conditions.extend(other.get("condition").map(|it| (self.expression(it), self.code.mark(), it.span())));
            self.branch(other.get("consequence").or(other.get("body")), false);
        }
        conditions.into_iter().rev().for_each(|(condition, mark, span)| self.code.decide(condition, mark, span));
    }

    fn matching(&mut self, node: Syntax<'t>) {
        let subjects: Vec<Var> = node.all("subject").map(|subject| self.expression(subject)).collect();
        let subject = self.code.either(&subjects, node.span());
        self.code.uses(subject, node.span());
        for case in node.get("body").into_iter().flat_map(Syntax::children) {
            let mark = self.code.mark();
            for part in case.children().filter(|part| part.kind() == "case_pattern").flat_map(Syntax::descendants) {
                match part.kind() {
                    "string" => {
                        let text = self.expression(part);
                        self.code.compare(subject, text, part.span());
                    }
                    "keyword_pattern" | "dict_pattern" | "class_pattern" => {
                        self.code.emit(Op::Escape { value: subject }, part.span())
                    }
                    "identifier"
                        if part.text().starts_with(char::is_lowercase) && !self.code.is_declared(part.text()) =>
                    {
                        let unknown = self.code.unknown(part.span());
                        let value = self.code.either(&[subject, unknown], part.span());
                        self.assign(part, value);
                    }
                    _ => {}
                }
            }
            case.children().filter(|part| part.kind() != "case_pattern").for_each(|part| self.statement(part));
            self.code.end_branch(mark, false);
        }
    }

    fn import(&mut self, node: Syntax<'t>) {
        let (span, from) = (node.span(), node.get("module_name").map(Syntax::text));
        let module = from.map(|from| self.code.import(from, span));
        if let Some(from) = module.filter(|_| node.has("wildcard_import")) {
            self.has_star_import = true;
            self.code.emit(Op::Spread { object: Var::MODULE, from }, span);
        }
        for item in node.all("name").filter(|item| item.kind() != ",") {
            let (path, alias) = (item.get("name").unwrap_or(item).text(), item.get("alias"));
            let first = path.split('.').next().unwrap_or(path);
            let value = match from.zip(module) {
                Some((from, module)) => {
                    self.code.import(&format!("?{from}{}{path}", if from.ends_with('.') { "" } else { "." }), span);
                    self.code.load(module, path, item.span())
                }
                None => {
                    let whole = self.code.import(path, span);
                    if alias.is_some() || first == path { whole } else { self.code.import(first, span) }
                }
            };
            self.assign_name(alias.map_or(first, Syntax::text), value, item);
        }
    }

    pub(super) fn assign_name(&mut self, own: &str, value: Var, at: Syntax) {
        match self.outer_names.last().is_some_and(|names| names.contains(&own)) {
            true => self.code.assign(own, value, at.span()),
            false => self.code.assign_local(own, value, at.span()),
        }
    }

    pub(super) fn assign(&mut self, target: Syntax<'t>, value: Var) {
        let span = target.span();
        match target.kind() {
            "identifier" => self.assign_name(target.text(), value, target),
            "attribute" => {
                let object = self.part(target, "object");
                self.code.store(object, target.text_of("attribute"), value, span);
            }
            "subscript" => {
                let (object, key) = (self.part(target, "value"), Some(self.part(target, "subscript")));
                self.code.emit(Op::StoreKey { object, key, value }, span);
            }
            "list_splat_pattern" | "list_splat" | "parenthesized_expression" => {
                target.children().for_each(|it| self.assign(it, value))
            }
            _ => {
                let mut is_in_place = true;
                for (index, part) in target.children().enumerate() {
                    let is_rest = part.kind().starts_with("list_splat");
                    is_in_place &= !is_rest && index < 8;
                    let own = match is_in_place {
                        true => self.code.load(value, &index.to_string(), part.span()),
                        false if is_rest => value,
                        false => self.code.elements(value, part.span()),
                    };
                    self.assign(part, own);
                }
            }
        }
    }
}
