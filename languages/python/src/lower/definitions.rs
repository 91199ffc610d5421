//! Functions and classes, with their decorators.

use upheld_facts::code::{Class, ClassKind, Op, Passing, Slot, Var, name};
use upheld_tree::Syntax;

use super::Lowering;
use super::expressions::last_name;

const DATA_DECORATORS: &[&str] = &["dataclass", "define", "frozen", "mutable", "s", "attrs"];
const PROPERTIES: &[&str] = &["property", "cached_property", "abstractproperty"];
const PLAIN: &[&str] = &["str", "int", "float", "bool", "None", "list", "set", "tuple", "List", "Optional"];
/// These leave a function as it is.
const MARKS: &[&str] = &[
    "staticmethod",
    "classmethod",
    "abstractmethod",
    "override",
    "overload",
    "final",
    "lru_cache",
    "cache",
    "setter",
    "deleter",
];

/// The class whose body is open, and its bases.
#[derive(Clone, Copy)]
pub(super) struct Owner {
    class: Var,
    bases: Var,
}

pub(super) fn docstring(body: Syntax) -> String {
    let string = body.first().and_then(Syntax::first).filter(|first| first.kind() == "string");
    string
        .into_iter()
        .flat_map(Syntax::children)
        .filter(|it| it.kind() == "string_content")
        .map(Syntax::unescaped)
        .collect()
}

impl<'t> Lowering<'t> {
    pub(super) fn definition(&mut self, outer: Syntax<'t>, owner: Option<Owner>) {
        let node = outer.get("definition").unwrap_or(outer);
        let decorators: Vec<Syntax> =
            outer.children().filter(|it| it.kind() == "decorator").filter_map(Syntax::first).collect();
        let has = |names: &[&str]| decorators.iter().any(|decorator| names.contains(&last_name(*decorator)));
        let (own, is_class) = (node.get("name").unwrap_or(node), node.kind() == "class_definition");
        let is_known = |it: &Syntax| {
            [MARKS, PROPERTIES].concat().contains(&last_name(*it))
                || is_class && DATA_DECORATORS.contains(&last_name(*it))
        };
        let applied: Vec<(Syntax, Var)> =
            decorators.iter().filter(|it| !is_known(it)).map(|it| (*it, self.expression(*it))).collect();
        let plain = match is_class {
            true => self.class(node, has(DATA_DECORATORS)),
            false => self.function(node, owner.filter(|_| !has(&["staticmethod"])), has(&["classmethod"])),
        };
        let mut value = plain;
        for (decorator, callee) in applied.into_iter().rev() {
            let method = (decorator.kind() == "attribute").then(|| name(last_name(decorator)));
            value = self.code.call(callee, vec![(Passing::Positional, value)], decorator.span(), |call| {
                (call.is_decorator, call.written) = (true, method.unwrap_or(name(last_name(decorator))));
            });
        }
        // A method keeps its receiver, which its wrapper does not get here.
        if value != plain && (is_class || owner.is_some()) {
            value = self.code.either(&[plain, value], own.span());
        }
        match owner {
            Some(Owner { class, .. }) if has(&["setter", "deleter"]) => {
                let instances = self.code.make(own.span(), |to| Op::Instance { to, of: class, is_exact: false });
                let stored = self.code.load(instances, own.text(), own.span());
                self.code.call(plain, vec![(Passing::Positional, stored)], own.span(), |_| {});
            }
            Some(_) if has(PROPERTIES) => {
                let result = self.code.call(plain, Vec::new(), own.span(), |_| {});
                self.assign_name(own.text(), result, own);
            }
            _ => self.assign_name(own.text(), value, own),
        }
    }

    fn class(&mut self, node: Syntax<'t>, is_data: bool) -> Var {
        let own = node.get("name").unwrap_or(node);
        let written = node
            .get("superclasses")
            .into_iter()
            .flat_map(Syntax::children)
            .filter(|it| it.kind() != "keyword_argument");
        let bases: Vec<Var> = written.map(|base| self.expression(base.get("value").unwrap_or(base))).collect();
        let owner = Owner { class: self.code.var(own.span()), bases: self.code.either(&bases, own.span()) };
        let kind = if is_data { ClassKind::Data } else { ClassKind::Class };
        let mut class = Class { name: name(own.text()), span: own.span(), kind, bases, slots: Vec::new() };
        self.code.open_class_scope();
        let mut statements = node.get("body").into_iter().flat_map(Syntax::children).peekable();
        while let Some(statement) = statements.next() {
            let field = statement
                .first()
                .filter(|it| it.kind() == "assignment" && it.get("left").is_some_and(|it| it.kind() == "identifier"));
            match (
                statement.kind(),
                field.filter(|it| it.get("type").is_some() && !it.text_of("type").contains("ClassVar")),
            ) {
                ("function_definition" | "decorated_definition", _) => self.definition(statement, Some(owner)),
                (_, Some(field)) => {
                    let left = field.get("left").unwrap_or(field);
                    let mut slot = self.slot(left, field.get("type"), field.get("right"), true);
                    let below = statements.peek().and_then(|next| next.first()).filter(|it| it.kind() == "string");
                    slot.doc = below.map_or_else(
                        || statement.comment(),
                        |it| it.text().trim_matches(['"', '\'']).trim().to_owned(),
                    );
                    slot.default.into_iter().for_each(|value| self.assign_name(left.text(), value, left));
                    class.slots.push(slot);
                }
                _ => self.statement(statement),
            }
        }
        self.code.class(owner.class, class);
        for (member, value, span) in self.code.declared() {
            self.code.emit(Op::Define { object: owner.class, name: member, value }, span);
        }
        self.code.close_scope();
        owner.class
    }

    fn slot(
        &mut self,
        own: Syntax,
        annotation: Option<Syntax<'t>>,
        default: Option<Syntax<'t>>,
        is_field: bool,
    ) -> Slot {
        let mut slot = Slot { name: name(own.text()), span: own.span(), ..Slot::default() };
        slot.values = annotation.map(|annotation| self.annotation(annotation, &mut slot, is_field));
        let is_built_in = |(_, word): (usize, &str)| PLAIN.contains(&word);
        slot.is_plain = annotation.is_some_and(|it| upheld_facts::words::words_in(it.text()).all(is_built_in));
        slot.default = default.map(|default| self.expression(default));
        slot
    }

    /// A `def` or a lambda.
    pub(super) fn function(&mut self, node: Syntax<'t>, owner: Option<Owner>, takes_class: bool) -> Var {
        let (mut params, mut is_named_only) = (Vec::new(), false);
        for param in node.get("parameters").into_iter().flat_map(Syntax::children) {
            let kind = param.first().filter(|_| param.kind() == "typed_parameter").unwrap_or(param).kind();
            let own = param.descendants().find(|it| it.kind() == "identifier");
            let passing = match (kind, own) {
                ("list_splat_pattern", _) => Passing::Rest,
                ("dictionary_splat_pattern", _) => Passing::NamedRest,
                (_, Some(own)) if is_named_only => Passing::Named(name(own.text())),
                _ => Passing::Positional,
            };
            is_named_only |= matches!(kind, "keyword_separator" | "list_splat_pattern");
            params.extend(own.map(|own| (passing, self.slot(own, param.get("type"), param.get("value"), false))));
        }
        let own = node.get("name").unwrap_or(node);
        self.code.open_function(name(node.text_of("name")), own.span());
        self.outer_names.push(Vec::new());
        let outer_bases = self.bases;
        let takes_class = takes_class || matches!(own.text(), "__new__" | "__init_subclass__");
        if params.first().is_some_and(|(passing, first)| {
            *passing == Passing::Positional
                && (owner.is_some() || first.name == "self" && !self.code.is_in_top_level_function())
        }) {
            let (_, Slot { name: receiver, span, .. }) = params.remove(0);
            let to = self.code.var(span);
            match owner {
                Some(Owner { class: of, .. }) if takes_class => self.code.emit(Op::Family { to, of }, span),
                Some(Owner { class: of, .. }) => self.code.emit(Op::Instance { to, of, is_exact: false }, span),
                // It is the wrapper of a method.
                None => self.code.function().this = Some(to),
            }
            self.code.function().is_method = !takes_class;
            self.code.declare(&receiver, to, span);
            self.bases = owner.map(|owner| (owner.bases, !takes_class)).or(outer_bases);
        }
        params.into_iter().for_each(|(passing, slot)| self.parameter(passing, slot));
        match node.get("body") {
            Some(body) if node.kind() == "lambda" => {
                let value = self.expression(body);
                self.code.returns(0, value, body.span());
            }
            Some(body) => {
                self.code.function().doc = docstring(body);
                self.block(body);
            }
            None => {}
        }
        self.bases = outer_bases;
        self.outer_names.pop();
        self.code.close_function()
    }

    fn parameter(&mut self, passing: Passing, slot: Slot) {
        let (own, span, given) = (slot.name, slot.span, [slot.values, slot.default]);
        let var = self.code.param(passing, slot);
        let value = match passing {
            Passing::Rest => {
                let list = self.code.list(&[], span);
                self.code.push(list, var, span);
                list
            }
            Passing::NamedRest => {
                self.code.emit(Op::Table { to: var }, span);
                var
            }
            _ => {
                given.into_iter().flatten().for_each(|from| self.code.copy(var, from, span));
                var
            }
        };
        self.code.declare(&own, value, span);
    }
}
