//! Annotations, as the values that they say a field or parameter holds.

use upheld_facts::code::{Op, Shape, Slot, Var, name};
use upheld_facts::words::words_in;
use upheld_tree::Syntax;

use super::Lowering;
use super::expressions::last_name;

const LISTS: &[&str] = &["list", "List", "Sequence", "set", "Set", "frozenset", "tuple", "Tuple", "Iterable"];
const MAPS: &[&str] = &["dict", "Dict", "Mapping", "MutableMapping"];

impl<'t> Lowering<'t> {
    /// Notes the type's name and shape in `slot`. A field holds its list or table; a parameter gets it from its callers.
    pub(super) fn annotation(&mut self, node: Syntax<'t>, slot: &mut Slot, is_field: bool) -> Var {
        let span = node.span();
        match node.kind() {
            "identifier" | "attribute" => {
                let own = last_name(node);
                slot.type_name = if slot.type_name.is_empty() { name(own) } else { name("Union") };
                slot.shape = shape_of(own).unwrap_or(slot.shape);
                if own.starts_with(char::is_lowercase) {
                    return self.code.var(span);
                }
                let of = self.expression(node);
                self.code.make(span, |to| Op::Instance { to, of, is_exact: false })
            }
            "string" => {
                let names =
                    words_in(node.text()).map(|(_, word)| word).filter(|word| word.starts_with(char::is_uppercase));
                let classes: Vec<Var> = names.map(|word| self.code.read(word, span)).collect();
                // Whether it is a list or a table is not worked out.
                let of = self.code.either(if node.text().contains('[') && is_field { &[] } else { &classes }, span);
                self.code.make(span, |to| Op::Instance { to, of, is_exact: false })
            }
            "generic_type" | "subscript" => self.generic(node, slot, is_field),
            "type" | "union_type" | "binary_operator" | "parenthesized_expression" => {
                let parts: Vec<Var> = node.children().map(|part| self.annotation(part, slot, is_field)).collect();
                self.code.either(&parts, span)
            }
            _ => self.code.var(span),
        }
    }

    fn generic(&mut self, node: Syntax<'t>, slot: &mut Slot, is_field: bool) -> Var {
        let (span, head) = (node.span(), node.first().unwrap_or(node));
        let args: Vec<Syntax> = node
            .child("type_parameter")
            .map_or_else(|| node.children().skip(1).collect(), |it| it.children().collect());
        let parts: Vec<Var> = match (last_name(head), shape_of(last_name(head)), &args[..]) {
            ("Annotated", _, [first, rest @ ..]) => {
                let mut parts = vec![self.annotation(*first, slot, is_field)];
                let notes = rest.iter().map(|it| it.first().filter(|_| it.kind() == "type").unwrap_or(*it));
                for of in notes.map(|note| self.expression(note)).collect::<Vec<_>>() {
                    parts.push(self.code.make(span, |to| Op::Instance { to, of, is_exact: false }));
                }
                parts
            }
            ("Optional" | "Union" | "Final" | "Required" | "NotRequired", ..) => {
                args.iter().map(|it| self.annotation(*it, slot, is_field)).collect()
            }
            ("Literal" | "type" | "Type" | "Callable", ..) => Vec::new(),
            (_, Some(shape), [first, ..]) => {
                let (mut inner, element) =
                    (Slot::default(), if shape == Shape::Map { args.last().unwrap_or(first) } else { first });
                let elements = self.annotation(*element, &mut inner, is_field);
                slot.shape = shape;
                let holds_classes =
                    is_field && inner.type_name.starts_with(char::is_uppercase) && inner.type_name != "Any";
                let container = holds_classes.then(|| {
                    self.code.make(span, |to| if shape == Shape::Map { Op::Table { to } } else { Op::List { to } })
                });
                container.into_iter().inspect(|container| self.code.push(*container, elements, span)).collect()
            }
            _ => vec![self.annotation(head, slot, is_field)],
        };
        self.code.either(&parts, span)
    }
}

fn shape_of(own: &str) -> Option<Shape> {
    LISTS.contains(&own).then_some(Shape::List).or(MAPS.contains(&own).then_some(Shape::Map))
}
