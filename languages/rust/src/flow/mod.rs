//! Follows a value forward from where it is parsed, until it is used or there is nowhere left to go.
//!
//! A field is one node for all values of its type. That can make a value look used, but never dropped.

mod checks;
mod escapes;
mod instances;
mod saving;
mod steps;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashSet;
use upheld_facts::Fate;
use upheld_report::Place;

use super::code::{Code, Site};
use super::index::{FieldId, FnId, Loc};
use super::reach::{Life, Reach};
use super::syntax::ir::{BindingId, Origin};

const MAX_TRAIL: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    Value(Site),
    /// The value decides whether this expression runs.
    Controls(Site),
    Binding(FnId, BindingId),
    Field(FieldId),
    Return(FnId),
}

/// What does not count as a use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Excuse {
    Nothing,
    /// A test that refuses a value which makes no sense.
    Checks,
    FileWrites,
}

struct Trace<'a> {
    code: &'a Code<'a>,
    reach: &'a Reach,
    /// Each node with the index of the one that led to it.
    nodes: Vec<(Node, usize)>,
    seen: FxHashSet<Node>,
    current: usize,
    excuse: Excuse,
    /// The first place that would be a use without the excuse.
    excused: Option<Site>,
    used: Option<Site>,
    escaped: Option<String>,
    doubt: Option<String>,
    dead_read: Option<Site>,
}

impl<'a> Trace<'a> {
    fn run(code: &'a Code<'a>, reach: &'a Reach, start: Node, excuse: Excuse) -> Self {
        let (nodes, seen) = (vec![(start, 0)], FxHashSet::from_iter([start]));
        let mut trace = Self {
            code,
            reach,
            nodes,
            seen,
            current: 0,
            excuse,
            excused: None,
            used: None,
            escaped: None,
            doubt: None,
            dead_read: None,
        };
        while let Some(&(node, _)) = trace.nodes.get(trace.current).filter(|_| trace.used.is_none()) {
            trace.step(node);
            trace.current += 1;
        }
        trace
    }

    fn go(&mut self, node: Node) {
        if let Node::Value(site) | Node::Controls(site) = node
            && self.reach.at(self.code, site) == Life::Dead
        {
            self.dead_read = self.dead_read.or(Some(site).filter(|site| !self.reach.runs(site)));
        } else if self.seen.insert(node) {
            self.nodes.push((node, self.current));
        }
    }

    fn used_at(&mut self, site: Site) {
        match self.reach.at(self.code, site) {
            Life::Live if self.excuse == Excuse::FileWrites && saving::is_in_file_write(self.code, site) => {
                self.excused = Some(site)
            }
            Life::Live => self.used = self.used.or(Some(site)),
            Life::Maybe => self.escape(|code| {
                format!("used at {}, which only code that cannot be seen would call", short(&code.place_of(site)))
            }),
            Life::Dead => {}
        }
    }

    fn escape(&mut self, reason: impl FnOnce(&Code) -> String) {
        self.escaped.get_or_insert_with(|| reason(self.code));
    }

    fn fields(&self) -> Vec<FieldId> {
        self.nodes
            .iter()
            .filter_map(|(node, _)| if let Node::Field(field) = node { Some(*field) } else { None })
            .collect()
    }

    /// The places where the value has a name, on the longest way that it goes.
    fn trail(&self) -> Vec<(Place, String)> {
        let code = self.code;
        let describe = |node: Node| match node {
            Node::Field(field) => {
                Some((code.place(code.field_loc(field)), format!("copied to `{}`", code.field_name(field))))
            }
            Node::Binding(function, binding) => {
                let binding = &code.body(function).bindings[binding as usize];
                let text = if matches!(binding.origin, Origin::Param(_)) {
                    format!("passed to `{}`", code.function_name(function))
                } else {
                    "bound here".into()
                };
                Some((code.place(Loc::of(code.function(function).file, binding.pos, &binding.name)), text))
            }
            _ => None,
        };
        let last = self
            .nodes
            .iter()
            .rposition(|(node, _)| matches!(node, Node::Field(_) | Node::Binding(..)))
            .unwrap_or_default();
        let way = std::iter::successors(Some(last), |at| Some(self.nodes[*at].1)).take_while(|at| *at != 0);
        let mut trail: Vec<(Place, String)> = way.filter_map(|at| describe(self.nodes[at].0)).take(MAX_TRAIL).collect();
        trail.reverse();
        match (self.dead_read, trail.last_mut()) {
            _ if let Some(site) = self.excused => trail.push((code.place_of(site), "only checked here".into())),
            (Some(site), _) => trail.push((
                code.place_of(site),
                format!("read in `{}`, which the program never calls", code.function_name(site.function)),
            )),
            (None, Some((_, text))) => *text += ", and dropped",
            (None, None) => {
                let read = self
                    .nodes
                    .iter()
                    .skip(1)
                    .find_map(|(node, _)| if let Node::Value(site) = node { Some(*site) } else { None });
                trail.extend(read.map(|site| (code.place_of(site), "read here, to no effect".into())));
            }
        }
        trail
    }
}

/// `file:line`
pub(crate) fn short(place: &Place) -> String {
    format!("{}:{}", place.file, place.line)
}

/// What becomes of a value that the user chooses. To check it and then ignore it is no use.
pub(crate) fn fate(code: &Code, reach: &Reach, start: Node) -> Fate {
    conclude(Trace::run(code, reach, start, Excuse::Checks))
}

/// The same where a check is a use, as it is for a switch or for the status in an answer.
pub(crate) fn fate_with_checks(code: &Code, reach: &Reach, start: Node) -> Fate {
    conclude(Trace::run(code, reach, start, Excuse::Nothing))
}

fn conclude(mut trace: Trace) -> Fate {
    let code = trace.code;
    if trace.used.is_none() {
        trace.doubt = trace.excused.map(|site| {
            format!("it only decides whether the program refuses to go on, at {}", short(&code.place_of(site)))
        });
        let fields = trace.fields().into_iter().flat_map(|field| code.field_twins(field));
        fields.for_each(|field| trace.field_escapes(field));
    }
    match (trace.used, &trace.escaped) {
        (Some(site), _) => Fate::Used(format!("used at {}", short(&code.place_of(site)))),
        (None, Some(reason)) => Fate::Unknown(reason.clone()),
        (None, None) => Fate::Dropped { trail: trace.trail(), doubt: trace.doubt },
    }
}

/// The fields that the value is put into before it is used, starting with its own.
pub(crate) fn copies(code: &Code, reach: &Reach, start: Node) -> Vec<FieldId> {
    Trace::run(code, reach, start, Excuse::Nothing).fields()
}
