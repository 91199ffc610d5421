//! One Go file as operations. A slice, map, channel or pointer is not told apart from what it holds.

pub(crate) mod expressions;
mod statements;
mod types;

use std::sync::LazyLock;

use upheld_facts::code::{Builder, Op, Passing, Slot, Var, name};
use upheld_tree::{Grammar, Lowered, Syntax};

use crate::discover::last_part;
use crate::order::Loop;

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_go::LANGUAGE, &[]));

pub(crate) struct Lowering<'t> {
    code: Builder,
    /// The functions that are open, each with how many results it has.
    functions: Vec<(Syntax<'t>, usize)>,
    loops: Vec<Loop>,
}

/// `name_of` gives the name of a package of the project, by its import path.
pub(crate) fn file(text: &str, name_of: &dyn Fn(&str) -> Option<String>) -> Result<Lowered<Vec<Loop>>, String> {
    let tree = GRAMMAR.parse(text, &with_plain_new(text))?;
    let mut lowering = Lowering { code: Builder::new(tree.root().span()), functions: Vec::new(), loops: Vec::new() };
    tree.root().children().for_each(|declaration| lowering.top_level(declaration, name_of));
    // A group on one line, as in `var (a = 1)`, needs no semicolon.
    let faults = tree.faults.iter().copied().filter(|it| {
        it.start < it.end
            || !text[it.start as usize..].trim_start().starts_with(')')
            || !text[..it.start as usize].rsplit('\n').next().is_some_and(is_group)
    });
    let code = lowering.code.finish(|code, _, span| code.unknown(span));
    Ok(Lowered { code, faults: faults.collect(), extra: lowering.loops })
}

fn is_group(line: &str) -> bool {
    ["var (", "const (", "type (", "import ("].iter().any(|start| line.trim_start().starts_with(start))
}

/// The grammar takes only a type after `new`. Since Go 1.26 it may be a value, so such a call is parsed as any other.
fn with_plain_new(text: &str) -> String {
    let mut plain = text.to_owned();
    for (at, _) in text.match_indices("new(") {
        let is_type = ["[", "*[", "map[", "struct", "chan ", "func(", "interface"]
            .iter()
            .any(|it| text[at + 4..].starts_with(it));
        if !is_type {
            plain.replace_range(at..at + 3, "neW");
        }
    }
    plain
}

impl<'t> Lowering<'t> {
    fn top_level(&mut self, node: Syntax<'t>, name_of: &dyn Fn(&str) -> Option<String>) {
        let (span, own) = (node.span(), node.text_of("name"));
        match node.kind() {
            "import_declaration" | "import_spec_list" | "var_spec_list" | "ERROR" => {
                node.children().for_each(|it| self.top_level(it, name_of))
            }
            "type_declaration" | "const_declaration" | "var_declaration" => {
                node.children().for_each(|it| self.top_level(it, name_of))
            }
            "import_spec" => {
                let path = node.text_of("path").trim_matches(['"', '`']);
                let package = self.code.import(path, span);
                let guessed =
                    || last_part(path).trim_start_matches("go-").trim_end_matches("-go").replace(['-', '.'], "");
                match own {
                    "." => self.code.emit(Op::Spread { object: Var::MODULE, from: package }, span),
                    "" => self.code.declare_fixed(&name_of(path).unwrap_or_else(guessed), package),
                    _ => self.code.declare_fixed(own, package),
                }
            }
            "type_spec" | "type_alias" => {
                let class = self.code.var(span);
                self.declare_type(class, node);
                self.code.store(Var::MODULE, own, class, span);
            }
            "const_spec" => self.globals(node),
            "var_spec" => {
                // Values are computed once all types are known.
                self.code.open_function(name(""), span);
                self.functions.push((node, 0));
                self.globals(node);
                self.functions.pop();
                let initializer = self.code.close_function();
                self.code.call(initializer, Vec::new(), span, |_| {});
            }
            "function_declaration" => match (own, self.function(node)) {
                ("main" | "init", function) => _ = self.code.call(function, Vec::new(), span, |_| {}),
                (_, function) => self.code.store(Var::MODULE, own, function, span),
            },
            "method_declaration" => {
                let mut names = node.get("receiver").into_iter().flat_map(Syntax::descendants);
                let owner = names.find(|it| it.kind() == "type_identifier").map_or("", Syntax::text);
                let (object, value) = (self.code.load(Var::MODULE, owner, span), self.function(node));
                self.code.emit(Op::Define { object, name: name(own), value }, span);
            }
            _ => {}
        }
    }

    fn globals(&mut self, spec: Syntax<'t>) {
        for (own, value) in self.spec_values(spec) {
            self.code.store(Var::MODULE, own.text(), value, own.span());
        }
    }

    /// Each name of a `var` or `const`, with a variable that has its type and its value.
    fn spec_values(&mut self, spec: Syntax<'t>) -> Vec<(Syntax<'t>, Var)> {
        let names: Vec<Syntax> = spec.all("name").filter(|it| it.kind() == "identifier").collect();
        let values = spec.get("value").map(|list| self.values(list, names.len())).unwrap_or_default();
        let declare = |(index, own): (usize, Syntax<'t>)| {
            let var = self.code.var(own.span());
            spec.get("type").into_iter().for_each(|written| self.give_type(var, written, true));
            match values.get(index) {
                Some(value) => self.code.copy(var, *value, own.span()),
                None if spec.kind() == "const_spec" => self.code.emit(Op::Unknown { to: var }, own.span()),
                None => {}
            }
            (own, var)
        };
        names.into_iter().enumerate().map(declare).collect()
    }

    fn function(&mut self, node: Syntax<'t>) -> Var {
        self.code.open_function(name(node.text_of("name")), node.get("name").unwrap_or(node).span());
        self.code.function().is_method = node.kind() == "method_declaration";
        for (own, written, _) in node.get("receiver").into_iter().flat_map(parameters) {
            let var = self.code.var(own.span());
            self.declare_typed(own, var, written);
        }
        for (own, written, passing) in node.get("parameters").into_iter().flat_map(parameters) {
            let var = self.code.param(passing, Slot { name: name(own.text()), span: own.span(), ..Slot::default() });
            self.declare_typed(own, var, written);
        }
        let results: Vec<_> = match node.get("result") {
            Some(list) if list.kind() == "parameter_list" => parameters(list),
            single => single.map(|written| (written, written, Passing::Positional)).into_iter().collect(),
        };
        for (index, (own, written, _)) in results.iter().enumerate() {
            let var = self.code.result(index);
            self.declare_typed(*own, var, *written);
        }
        self.functions.push((node, results.len()));
        node.get("body").into_iter().flat_map(Syntax::children).for_each(|statement| self.statement(statement));
        self.functions.pop();
        self.code.close_function()
    }

    fn declare_typed(&mut self, own: Syntax, var: Var, written: Syntax<'t>) {
        self.give_type(var, written, true);
        if own.kind() == "identifier" {
            self.code.declare_fixed(own.text(), var);
        }
    }
}

/// Each with its name, or else its type, and with its type.
fn parameters(list: Syntax) -> Vec<(Syntax, Syntax, Passing)> {
    let mut all = Vec::new();
    for (declaration, written) in list.children().filter_map(|it| Some((it, it.get("type")?))) {
        let passing = if declaration.kind().starts_with("variadic") { Passing::Rest } else { Passing::Positional };
        let names = declaration.all("name").filter(|it| it.kind() == "identifier");
        let unnamed = names.clone().next().is_none().then_some(written);
        all.extend(names.chain(unnamed).map(|own| (own, written, passing)));
    }
    all
}
