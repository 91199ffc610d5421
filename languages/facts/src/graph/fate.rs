//! What becomes of a value, once the graph is complete.

use std::collections::VecDeque;
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};
use upheld_report::Place;

use super::escapes::{Exposed, is_exported};
use super::{Action, Exposure, Frames, Graph, Kind, Link, NodeId, ObjectId, Owner, Site};
use crate::code::{Name, name};
use crate::words::words_in;
use crate::{Fallback, Fate};

pub struct Flow<'g, 'a> {
    pub graph: &'g Graph<'a>,
    exposed: Vec<Exposed>,
    /// The words of the code that could not be read.
    unread_words: FxHashSet<Name>,
    fallbacks: FxHashMap<NodeId, Vec<NodeId>>,
    /// Where the lines of each file start.
    lines: Vec<OnceLock<Vec<u32>>>,
}

/// How a search for a use is narrowed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Search<'s> {
    /// Code that cannot run with this value.
    pub excluded: Option<&'s Frames>,
    /// The value is an object, so to look inside is to use it.
    pub is_object: bool,
    pub ignores_length: bool,
    /// The configuration that it is part of. That is serialized to show or save it, which uses none of its settings.
    pub whole: Option<ObjectId>,
}

impl<'g, 'a> Flow<'g, 'a> {
    /// `unread` is source that may use what it names.
    pub fn new(graph: &'g Graph<'a>, unread: &[String]) -> Self {
        let parts = graph.units.iter().flat_map(|unit| {
            unit.code.unparsed.iter().filter_map(|span| unit.text.get(span.start as usize..span.end as usize))
        });
        let texts = unread.iter().map(String::as_str).chain(parts);
        let unread_words = texts.flat_map(words_in).map(|(_, word)| name(word)).collect();
        let mut fallbacks: FxHashMap<NodeId, Vec<NodeId>> = FxHashMap::default();
        graph.fallbacks.iter().for_each(|(value, default)| fallbacks.entry(*value).or_default().push(*default));
        let lines = graph.units.iter().map(|_| OnceLock::new()).collect();
        Self { graph, exposed: graph.exposures(), unread_words, fallbacks, lines }
    }

    pub fn place(&self, site: Site) -> Place {
        let number = self.graph.frames.all[site.frame as usize].unit;
        let unit = &self.graph.units[number];
        let starts = self.lines[number].get_or_init(|| {
            [0].into_iter().chain(unit.text.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect()
        });
        let line = starts.partition_point(|start| *start <= site.span.start);
        let text = |start: u32, end: u32| unit.text.get(start as usize..end as usize).unwrap_or_default();
        let column = text(starts[line - 1], site.span.start).chars().count() + 1;
        let width = text(site.span.start, site.span.end).chars().take_while(|it| *it != '\n').count();
        Place::new(&unit.file, line as u32, column as u32, width as u32)
    }

    /// `file:line`
    pub fn at(&self, site: Site) -> String {
        let place = self.place(site);
        format!("{}:{}", place.file, place.line)
    }

    /// Where the object goes as a whole to code that may look inside it.
    pub fn given_at(&self, object: ObjectId) -> Option<Site> {
        self.exposed
            .get(object as usize)?
            .filter(|(exposure, ..)| *exposure != Exposure::Shown)
            .map(|(_, site, _)| site)
    }

    pub(crate) fn given(&self) -> impl Iterator<Item = (ObjectId, Site)> {
        (0..self.exposed.len() as ObjectId).filter_map(|object| Some((object, self.given_at(object)?)))
    }

    pub fn fate(&self, sources: &[NodeId]) -> Fate {
        self.search(sources, Search::default())
    }

    pub(crate) fn search(&self, sources: &[NodeId], search: Search) -> Fate {
        let graph = self.graph;
        let runs = |site: Site| search.excluded.is_none_or(|excluded| !excluded.has(site));
        // Each node with whether the value is sure to reach it, and whether it chooses what the node holds.
        // The sure ones come first.
        let mut work: VecDeque<(NodeId, bool, bool)> = sources.iter().map(|node| (*node, true, false)).collect();
        let mut guesses: VecDeque<(NodeId, bool, bool)> = VecDeque::new();
        let (mut seen, mut fate, mut last) = (FxHashSet::default(), Fate::never_read(), None);
        while let Some((node, is_sure, chooses)) = work.pop_front().or_else(|| guesses.pop_front()) {
            if !is_sure && matches!(fate, Fate::Unknown(_)) {
                break;
            }
            let owner = graph.nodes[node as usize].owner;
            if !seen.insert((node, chooses)) || matches!(owner, Owner::Variable(site) if !runs(site)) {
                continue;
            }
            let is_use = |action: Action| {
                matches!(action, Action::Use)
                    || chooses
                        && matches!(
                            action,
                            Action::Store(..) | Action::StoreKey(..) | Action::SpreadInto(_) | Action::Method(_)
                        )
                    || search.is_object && matches!(action, Action::Load(..))
            };
            let used = graph.watches_of(node).filter(|watch| is_use(watch.action) && runs(watch.site)).last();
            let own = match (used, owner) {
                (Some(watch), _) => Fate::Used(format!("used at {}", self.at(watch.site))),
                (None, Owner::Variable(site))
                    if !sources.contains(&node) && !graph.unit(site).code.unparsed.is_empty() =>
                {
                    Fate::Unknown(format!("it reaches code that does not parse, at {}", self.at(site)))
                }
                (None, Owner::Field(object, field)) => self.of_field(object, field, search.whole),
                _ => Fate::never_read(),
            };
            fate = match own {
                Fate::Used(how) if is_sure => return Fate::Used(how),
                Fate::Used(how) => {
                    Fate::Unknown(format!("a read by a computed name or of unknown origin may mean it; that is {how}"))
                }
                own => fate.or(|| own),
            };
            last = if sources.contains(&node) || !is_sure { last } else { self.step(node).or(last) };
            let edges = graph.outgoing(node).filter(|edge| !(search.ignores_length && edge.link == Link::Length));
            // To choose an object is to choose what is loaded from it.
            let loads = graph.watches_of(node).filter(|_| chooses).filter_map(|watch| match watch.action {
                Action::Load(to, _) | Action::LoadKey(to, _) | Action::Values(to) => Some((to, Link::Decide)),
                _ => None,
            });
            for (to, link) in edges.map(|edge| (edge.to, edge.link)).chain(loads) {
                let chooses = chooses || link == Link::Decide;
                match is_sure && !matches!(link, Link::Maybe | Link::ByName) {
                    true => work.push_back((to, true, chooses)),
                    false => guesses.push_back((to, false, chooses)),
                }
            }
        }
        if let (Fate::Dropped { trail, .. }, Some((site, text))) = (&mut fate, last) {
            trail.push((self.place(site), text.to_owned()));
        }
        fate
    }

    /// What to say of a node if it is the last that a value reaches.
    fn step(&self, node: NodeId) -> Option<(Site, &'static str)> {
        match self.graph.nodes[node as usize].owner {
            Owner::Variable(site) => Some((site, "and dropped here")),
            Owner::Field(object, _) if self.graph.kind(object) != Kind::Record => {
                let fields = &self.graph.objects[object as usize].fields;
                Some((fields.iter().find(|(_, own, _)| *own == node)?.2?, "and stored here, and never read"))
            }
            _ => None,
        }
    }

    /// Who may read a field without naming it.
    fn of_field(&self, object: ObjectId, field: Name, whole: Option<ObjectId>) -> Fate {
        let (graph, kind) = (self.graph, self.graph.kind(object));
        let is_hidden = graph.language.is_typed && !is_exported(field);
        match self.exposed.get(object as usize).copied().flatten().filter(|_| !is_hidden) {
            Some((_, site, _)) if matches!(kind, Kind::Table | Kind::List) && self.is_stored(object, field) => {
                Fate::Used(format!("used at {}", self.at(site)))
            }
            _ if self.unread_words.contains(&field) => Fate::Unknown(format!("code that is not read names `{field}`")),
            Some((Exposure::Saved, site, by)) if Some(by) == whole => {
                let doubt = format!(
                    "the whole configuration is written out at {}, and whoever reads that may use it",
                    self.at(site)
                );
                Fate::Dropped { trail: Vec::new(), doubt: Some(doubt) }
            }
            Some((Exposure::Saved | Exposure::Given, site, _)) => {
                Fate::Unknown(format!("what holds it goes as a whole to code that is not read, at {}", self.at(site)))
            }
            _ if graph.lost.unimported.contains(&object) => {
                Fate::Unknown("whatever loads its module may use it".to_owned())
            }
            _ if graph.is_open(object) => Fate::Unknown("a base class that is not read may use it".to_owned()),
            _ => Fate::never_read(),
        }
    }

    fn is_stored(&self, object: ObjectId, field: Name) -> bool {
        field.is_empty()
            || self.graph.objects[object as usize].fields.iter().any(|(own, _, at)| *own == field && at.is_some())
    }

    /// The constants that stand in for the value, where it is first read.
    pub(crate) fn fallbacks(&self, sources: &[NodeId]) -> Vec<Fallback> {
        let is_alone = |to: NodeId| self.graph.incoming(to).filter(|edge| edge.link == Link::Copy).count() <= 2;
        let next = |node: &NodeId| {
            self.graph.outgoing(*node).filter(|it| it.link == Link::Copy && is_alone(it.to)).map(|it| it.to)
        };
        let mut nodes = sources.to_vec();
        let mut level = nodes.clone();
        for _ in 0..3 {
            level = level.iter().filter(|node| !self.fallbacks.contains_key(node)).flat_map(next).take(50).collect();
            nodes.extend(&level);
        }
        let defaults = nodes.iter().filter_map(|node| self.fallbacks.get(node)).flatten();
        let fallback = |default: &NodeId| {
            let (value, place) = (self.graph.text(*default)?, self.place(self.graph.site_of(*default)?));
            Some(Fallback { is_literal: false, value, place })
        };
        // One that is computed may well be what the documents state.
        defaults.map(fallback).collect::<Option<Vec<_>>>().unwrap_or_default()
    }
}
