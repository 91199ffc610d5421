//! What an expression may evaluate to.

use std::rc::Rc;

use crate::code::Site;
use crate::index::{AdtId, FnId, ForeignPath};
use crate::syntax::ir::{HOLE, Name};

const MAX_ALTERNATIVES: usize = 512;

#[derive(Debug, Clone)]
pub(crate) enum Value {
    Unknown,
    /// `None`, `()`, or a path that is never taken.
    Nothing,
    /// Text with holes, and the literal that it most stems from.
    Text(Rc<str>, Site),
    /// A number or a truth value.
    Scalar(Name),
    Variant(AdtId, u32),
    Foreign(ForeignPath),
    Function(FnId),
    /// An array or a tuple.
    List(Rc<[Value]>),
    /// With its start.
    Range(Rc<Value>),
    Record(Rc<[(Name, Value)]>),
    Chain(Chain),
    /// One of these.
    Any(Rc<[Value]>),
}

/// A foreign builder: the call that made it, and the methods that were called on it.
#[derive(Debug, Clone)]
pub(crate) struct Chain {
    pub head: ForeignPath,
    /// The first is the call that made it.
    pub steps: Rc<[Rc<Step>]>,
}

#[derive(Debug)]
pub(crate) struct Step {
    pub name: Name,
    pub args: Vec<Value>,
    pub site: Site,
}

impl Step {
    pub fn arg(&self, number: usize) -> &Value {
        self.args.get(number).unwrap_or(&Value::Nothing)
    }
}

impl Chain {
    pub fn start(head: ForeignPath, args: Vec<Value>, site: Site) -> Self {
        Self { head, steps: Rc::new([Rc::new(Step { name: head.name, args, site })]) }
    }

    pub fn first(&self) -> &Step {
        &self.steps[0]
    }

    pub fn then(&self, step: Rc<Step>) -> Self {
        Self { head: self.head, steps: self.steps.iter().cloned().chain([step]).collect() }
    }

    /// One builder that went two ways has the steps of both.
    fn merged(&self, other: &Chain) -> Self {
        let shared = self.steps.iter().zip(other.steps.iter()).take_while(|(a, b)| Rc::ptr_eq(a, b)).count();
        let added =
            other.steps[shared..].iter().filter(|step| !self.steps[shared..].iter().any(|own| Rc::ptr_eq(own, step)));
        Self { head: self.head, steps: self.steps.iter().chain(added).cloned().collect() }
    }
}

impl Value {
    pub fn any(values: impl IntoIterator<Item = Value>) -> Self {
        let mut all: Vec<Value> = Vec::new();
        for value in values {
            for one in value.alternatives() {
                match (one, all.iter_mut().find(|known| known.is_same(one))) {
                    (Self::Chain(chain), Some(Self::Chain(known))) => *known = known.merged(chain),
                    (_, None) => all.push(one.clone()),
                    _ => {}
                }
            }
            if all.len() > MAX_ALTERNATIVES {
                return Self::Unknown;
            }
        }
        match all.len() {
            0 | 1 => all.pop().unwrap_or(Self::Nothing),
            _ => Self::Any(all.into()),
        }
    }

    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Unknown, Self::Unknown) => true,
            (Self::Text(a, _), Self::Text(b, _)) => a == b,
            (Self::Scalar(a), Self::Scalar(b)) => a == b,
            (Self::Variant(a, x), Self::Variant(b, y)) => (a, x) == (b, y),
            (Self::Chain(a), Self::Chain(b)) => Rc::ptr_eq(&a.steps[0], &b.steps[0]),
            (Self::List(a), Self::List(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }

    pub fn alternatives(&self) -> &[Value] {
        match self {
            Self::Nothing => &[],
            Self::Any(all) => all,
            one => std::slice::from_ref(one),
        }
    }

    pub fn map(&self, change: impl FnMut(&Value) -> Value) -> Self {
        Self::any(self.alternatives().iter().map(change))
    }

    /// Its alternatives, and the elements of those that are lists.
    pub fn items(&self) -> Vec<&Value> {
        let all = self
            .alternatives()
            .iter()
            .flat_map(|one| if let Self::List(items) = one { items } else { std::slice::from_ref(one) });
        all.flat_map(Self::alternatives).collect()
    }

    /// The text, where it is just one and has no hole.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text, _) if !text.contains(HOLE) => Some(text),
            _ => None,
        }
    }

    /// The value as it would be typed.
    pub fn shown(&self) -> Option<&str> {
        if let Self::Scalar(scalar) = self { Some(scalar.as_str()) } else { self.text() }
    }

    pub fn truth(&self) -> Option<bool> {
        if let Self::Scalar(scalar) = self { scalar.parse().ok() } else { None }
    }

    /// Every text among its items.
    pub fn texts(&self) -> Vec<String> {
        self.items().into_iter().filter_map(Self::shown).map(str::to_owned).collect()
    }

    /// `parts` one after another. Only one of them may have alternatives, or names would be made that never occur.
    pub fn concat(parts: &[Value], site: Site) -> Self {
        let varying = parts.iter().filter(|part| part.alternatives().len() > 1).count();
        let mut texts: Vec<(String, Site)> = vec![(String::new(), site)];
        let piece = |value: &Value| match value {
            Self::Text(text, _) => text.to_string(),
            Self::Scalar(scalar) => scalar.to_string(),
            _ => HOLE.to_string(),
        };
        for part in parts {
            match part.alternatives() {
                several @ [_, _, ..] if varying == 1 => {
                    let origin = |one: &Value| if let Self::Text(_, origin) = one { *origin } else { site };
                    texts = several.iter().map(|one| (texts[0].0.clone() + &piece(one), origin(one))).collect();
                }
                _ => texts.iter_mut().for_each(|(text, _)| *text += &piece(part)),
            }
        }
        Self::any(texts.into_iter().map(|(text, site)| Self::Text(text.into(), site)))
    }
}
