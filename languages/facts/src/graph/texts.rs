//! The constant strings and numbers that a node may hold.

use rustc_hash::FxHashSet;

use super::{Conversion, Graph, Kind, Link, NodeId, Owner, Site};
use crate::HOLE;
use crate::code::Name;

/// How many edges and texts one question may look at.
const MOST_STEPS: usize = 2000;
const MOST_STEPS_FOR_ONE: usize = 150;
const MOST_TEXTS: usize = 200;
const MOST_NESTED: usize = 12;

pub(super) enum Constant {
    Text(Name),
    Scalar(Name),
    Join(Vec<NodeId>),
    Converted(Conversion, Vec<NodeId>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Text {
    pub value: String,
    /// Where it, or its last part that is known, is written.
    pub site: Option<Site>,
    /// It is a number or a truth value.
    pub is_scalar: bool,
}

impl Text {
    fn unknown() -> Self {
        Self { value: HOLE.into(), site: None, is_scalar: false }
    }

    pub fn is_known(&self) -> bool {
        !self.value.contains(HOLE)
    }
}

impl Graph<'_> {
    pub(super) fn set_constant(&mut self, node: NodeId, constant: Constant) {
        self.nodes[node as usize].constant = self.constants.len() as u32;
        self.constants.push(constant);
    }

    /// A new node with a string in it.
    pub fn constant(&mut self, text: &str) -> NodeId {
        let node = self.node();
        self.set_constant(node, Constant::Text(crate::code::name(text)));
        node
    }

    /// The string that is written at `node` itself.
    pub fn literal(&self, node: NodeId) -> Option<Name> {
        let own = &self.nodes[node as usize];
        match self.constants.get(own.constant as usize)? {
            Constant::Text(text) => Some(*text),
            _ => None,
        }
    }

    pub fn site_of(&self, node: NodeId) -> Option<Site> {
        if let Owner::Variable(site) = self.nodes[node as usize].owner { Some(site) } else { None }
    }

    /// All that `node` may hold, in the order of the source. Null is left out.
    pub fn texts(&self, node: NodeId) -> Vec<Text> {
        self.texts_within(node, &mut MOST_STEPS.clone(), 0)
    }

    /// The one text that `node` holds, if all of it is known.
    pub fn text(&self, node: NodeId) -> Option<String> {
        let [only] = <[Text; 1]>::try_from(self.texts_within(node, &mut MOST_STEPS_FOR_ONE.clone(), 0)).ok()?;
        only.is_known().then_some(only.value)
    }

    fn texts_within(&self, start: NodeId, budget: &mut usize, depth: usize) -> Vec<Text> {
        let (mut found, mut work, mut seen) = (Vec::new(), vec![start], FxHashSet::default());
        while let Some(node) = work.pop() {
            if *budget == 0 || depth > MOST_NESTED || found.len() > MOST_TEXTS {
                found.push(Text::unknown());
                break;
            }
            *budget -= 1;
            let before = found.len() + work.len();
            let (own, site) = (&self.nodes[node as usize], self.site_of(node));
            match self.constants.get(own.constant as usize) {
                Some(Constant::Scalar(text)) if text.is_empty() => {}
                Some(Constant::Text(text)) => found.push(Text { value: text.to_string(), site, is_scalar: false }),
                Some(Constant::Scalar(text)) => found.push(Text { value: text.to_string(), site, is_scalar: true }),
                Some(Constant::Join(parts)) => {
                    let parts: Vec<_> = parts.iter().map(|part| self.texts_within(*part, budget, depth + 1)).collect();
                    found.extend(product(&parts, |parts| parts.concat()));
                }
                Some(Constant::Converted(conversion, args)) => {
                    let args: Vec<_> = args.iter().map(|arg| self.texts_within(*arg, budget, depth + 1)).collect();
                    found.extend(product(&args, |args| convert(*conversion, args)));
                }
                None => {
                    let is_input =
                        || self.values(node).iter().any(|object| matches!(self.kind(*object), Kind::Data(_)));
                    found.extend((own.is_opaque || is_input()).then(Text::unknown));
                    let copies =
                        self.incoming(node).filter(|it| matches!(it.link, Link::Copy | Link::Maybe | Link::Element));
                    work.extend(copies.map(|edge| edge.from).filter(|from| seen.insert(*from)).take(*budget + 1));
                }
            }
            *budget = budget.saturating_sub(found.len() + work.len() - before);
        }
        found.sort_by_key(|text| text.site.map(|site| (self.unit(site).module, site.span)));
        let mut distinct = FxHashSet::default();
        found.retain(|text| distinct.insert(text.value.clone()));
        found
    }
}

/// `combine` for each choice of one text from each of `parts`.
fn product(parts: &[Vec<Text>], combine: impl Fn(&[&str]) -> String) -> Vec<Text> {
    let unknown = [Text::unknown()];
    let mut choices: Vec<Vec<&Text>> = vec![Vec::new()];
    for part in parts {
        let part = if part.is_empty() || part.len() * choices.len() > MOST_TEXTS { &unknown[..] } else { part };
        choices = choices.iter().flat_map(|before| part.iter().map(|next| [&before[..], &[next]].concat())).collect();
    }
    let text = |choice: Vec<&Text>| {
        // `1 + 2` is no string.
        if choice.len() > 1
            && choice.iter().all(|text| text.is_scalar || !text.is_known())
            && choice.iter().any(|it| it.is_scalar)
        {
            return Text::unknown();
        }
        let values: Vec<&str> = choice.iter().map(|text| text.value.as_str()).collect();
        let is_scalar = matches!(choice[..], [only] if only.is_scalar);
        Text { value: combine(&values), site: choice.iter().rev().find_map(|text| text.site), is_scalar }
    };
    choices.into_iter().map(text).collect()
}

fn convert(conversion: Conversion, args: &[&str]) -> String {
    match (conversion, args) {
        (Conversion::Same, [text, ..]) => (*text).to_owned(),
        (Conversion::Upper, [text, ..]) => text.to_uppercase(),
        (Conversion::Lower, [text, ..]) => text.to_lowercase(),
        (Conversion::Replace, [text, old, new, ..]) if !old.contains(HOLE) => text.replace(old, new),
        (Conversion::Format, [template, values @ ..]) => format(template, values),
        _ => HOLE.into(),
    }
}

/// Fills `%s`, `%d`, `%v` and `{}` in order. Any other placeholder makes the rest unknown.
fn format(template: &str, values: &[&str]) -> String {
    let (mut text, mut values, mut rest) = (String::new(), values.iter(), template);
    let marks = if template.contains("{}") || !template.contains('%') { '{' } else { '%' };
    while let Some(at) = rest.find(marks) {
        text += &rest[..at];
        match (rest.get(at..at + 2), values.next()) {
            (Some("%s" | "%d" | "%v" | "{}"), Some(value)) => text += value,
            _ => return text + &HOLE.to_string(),
        }
        rest = &rest[at + 2..];
    }
    text + rest
}
