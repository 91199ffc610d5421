//! Types: their declarations, and the values that a variable of a type holds.

use upheld_facts::code::{Class, ClassKind, Op, Shape, Slot, Var, name};
use upheld_tree::Syntax;

use super::Lowering;

pub(super) fn is_predeclared(written: &str) -> bool {
    matches!(
        written.trim_end_matches(|it: char| it.is_ascii_digit()),
        "string" | "bool" | "int" | "uint" | "float" | "byte" | "rune" | "error" | "any" | "uintptr" | "complex"
    )
}

/// The type of the elements, for a slice, array or map.
pub(super) fn element_of(written: Syntax) -> Option<Syntax> {
    written.get("element").or(written.get("value").filter(|_| written.kind() == "map_type"))
}

fn shape_of(written: Syntax) -> Shape {
    match written.kind() {
        "pointer_type" => written.first().map_or(Shape::Single, shape_of),
        "slice_type" | "array_type" => Shape::List,
        "map_type" => Shape::Map,
        _ => Shape::Single,
    }
}

impl<'t> Lowering<'t> {
    /// Gives `to` the values of a type. If it `is_exact`, `to` holds no struct of another.
    pub(super) fn give_type(&mut self, to: Var, written: Syntax<'t>, is_exact: bool) {
        if written.kind() == "map_type" {
            self.code.emit(Op::Foreign { to, path: name("map") }, written.span());
        }
        self.give_element_type(to, written, is_exact);
    }

    fn give_element_type(&mut self, to: Var, written: Syntax<'t>, is_exact: bool) {
        match written.kind() {
            "type_identifier" | "identifier" if is_predeclared(written.text()) => {}
            "type_identifier" | "identifier" | "qualified_type" | "selector_expression" | "struct_type" => {
                let of = self.type_object(written);
                // Each anonymous struct is a class of its own here, though Go takes equal ones for one type.
                self.code.emit(
                    Op::Instance { to, of, is_exact: is_exact && written.kind() != "struct_type" },
                    written.span(),
                );
            }
            "generic_type" | "type_arguments" => {
                written.children().for_each(|part| self.give_element_type(to, part, false))
            }
            "pointer_type" | "parenthesized_type" | "type_elem" | "channel_type" => {
                written.first().into_iter().for_each(|inner| self.give_element_type(to, inner, is_exact));
            }
            _ => element_of(written).into_iter().for_each(|inner| self.give_element_type(to, inner, is_exact)),
        }
    }

    /// The class that a type's name stands for.
    pub(super) fn type_object(&mut self, written: Syntax<'t>) -> Var {
        match (written.kind(), written.first()) {
            ("qualified_type", Some(package)) => {
                let package = self.identifier(package);
                self.code.load(package, written.text_of("name"), written.span())
            }
            ("generic_type" | "pointer_type" | "parenthesized_type", Some(inner)) => self.type_object(inner),
            ("struct_type", _) => {
                let class = self.code.var(written.span());
                self.declare_class(class, "", written, written);
                class
            }
            ("type_identifier", _) => self.identifier(written),
            _ => self.expression(written),
        }
    }

    pub(super) fn declare_type(&mut self, class: Var, spec: Syntax<'t>) {
        if let (Some(own), Some(written)) = (spec.get("name"), spec.get("type")) {
            self.declare_class(class, own.text(), own, written);
        }
    }

    fn declare_class(&mut self, to: Var, own: &str, at: Syntax, written: Syntax<'t>) {
        let mut class = Class { name: name(own), span: at.span(), ..Class::default() };
        match written.kind() {
            "struct_type" => {
                let fields = written.children().flat_map(Syntax::children);
                fields.for_each(|field| self.add_slots(field, &mut class.slots));
                let is_tagged = class.slots.iter().any(|slot| !slot.tag.is_empty());
                class.kind = if is_tagged || is_plain(own) { ClassKind::Data } else { ClassKind::Class };
            }
            "interface_type" => {
                class.kind = ClassKind::Interface;
                for member in written.children() {
                    match member.get("name") {
                        Some(own) => class.slots.push(Slot { name: name(own.text()), ..Slot::default() }),
                        None => class.slots.push(self.slot(member, member, true)),
                    }
                }
            }
            _ => {
                let values = self.code.var(written.span());
                self.give_type(values, written, false);
                class.kind = ClassKind::Named(values, shape_of(written));
            }
        }
        self.code.class(to, class);
    }

    fn add_slots(&mut self, field: Syntax<'t>, slots: &mut Vec<Slot>) {
        let Some(written) = field.get("type") else { return };
        let names: Vec<Syntax> = field.all("name").filter(|it| it.kind() == "field_identifier").collect();
        let embedded = written.descendants().find(|it| it.kind() == "type_identifier").filter(|_| names.is_empty());
        for own in names.into_iter().chain(embedded) {
            let mut slot = self.slot(own, written, embedded.is_some());
            slot.doc = field.comment();
            slot.tag = field.get("tag").map(super::expressions::string).unwrap_or_default();
            slots.push(slot);
        }
    }

    fn slot(&mut self, own: Syntax, written: Syntax<'t>, is_embedded: bool) -> Slot {
        let values = self.code.var(own.span());
        self.give_type(values, written, true);
        let type_name = name(if written.kind() == "struct_type" { "" } else { written.text() });
        let (name, span) = (name(own.text()), own.span());
        Slot { name, span, type_name, shape: shape_of(written), values: Some(values), is_embedded, ..Slot::default() }
    }
}

/// Whether a struct without tags is data all the same.
fn is_plain(own: &str) -> bool {
    own.is_empty() || upheld_facts::interface::is_named_as_configuration(own) || own.ends_with("Options")
}
