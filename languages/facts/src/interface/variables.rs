//! The environment variables that a program reads and sets.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Declarations, Scope, VariableDraft};
use crate::code::Passing;
use crate::graph::{Flow, Graph, NodeId, ObjectId, Site};
use crate::words::{is_shouted, variables_in};
use crate::{Access, Facts, Fate, HOLE, Way};

/// Every access of the project. The name of one that cannot be worked out is `*`.
pub(super) fn all(flow: &Flow, declared: &Declarations, tests: &[String]) -> Vec<(Site, Access)> {
    let graph = flow.graph;
    let mut drafts = Vec::new();
    for access in declared.environment.iter().flat_map(|environment| graph.accesses(*environment)) {
        let is_copy = Some(access.object) != declared.environment;
        for key in access.keys.iter().filter(|key| !key.is_scalar) {
            let name = pattern(&key.value);
            // A copy of the environment has other things added to it.
            let is_variable = if is_copy { is_shouted(&name.replace('*', "X")) } else { !name.is_empty() };
            if !is_variable
                || name.contains(|it: char| it.is_whitespace() || it == '=')
                || (name == "*" && (access.is_write || graph.is_presumed(access.site)))
            {
                continue;
            }
            // The caller of a wrapper has the name, unless a constant does.
            let outermost = graph.callers(access.site).last().unwrap_or(access.site);
            let site =
                key.site.filter(|site| site.frame != access.site.frame && !graph.function_at(*site).name.is_empty());
            let way = if access.is_write { Way::Exported } else { Way::Read };
            drafts.push(VariableDraft { name, way, site: site.unwrap_or(outermost), sources: vec![access.value] });
        }
    }
    drafts.extend(prefixes_given(graph));
    let in_tests: FxHashSet<&str> = tests.iter().flat_map(|text| variables_in(text)).map(|(_, name)| name).collect();
    let reads: FxHashSet<u32> = drafts.iter().flat_map(|draft| draft.sources.iter().copied()).collect();
    let second: FxHashSet<u32> =
        graph.fallbacks.iter().filter(|(first, _)| reads.contains(first)).map(|it| it.1).collect();
    let finish = |draft: &VariableDraft| {
        let fate = match draft.way {
            Way::Exported => Fate::Used(format!("set at {}", flow.at(draft.site))),
            _ if draft.sources.is_empty() => Fate::Unknown(format!("a library reads it, at {}", flow.at(draft.site))),
            _ => flow.fate(&draft.sources),
        };
        let mut access = Access::new(draft.name.clone(), draft.way, flow.place(draft.site), fate);
        access.fallbacks = flow.fallbacks(&draft.sources);
        access.set_by_tests = in_tests.contains(draft.name.as_str());
        access.is_fallback = draft.sources.iter().any(|source| second.contains(source));
        access.comment = crate::words::comment_at(&graph.unit(draft.site).text, draft.site.span.start as usize);
        (draft.site, access)
    };
    let mut all: Vec<(Site, Access)> = drafts.iter().chain(&declared.variables).map(finish).collect();
    all.sort_by(|(_, a), (_, b)| a.place.cmp(&b.place));
    all
}

/// A library that is given the start of a name, as in `WithEnvPrefix("shelf")`, may read all that start so.
fn prefixes_given(graph: &Graph) -> Vec<VariableDraft> {
    let is_about_variables = |name: &str| name.contains("env") || name.contains("Env");
    let (mut found, mut of_table) = (Vec::new(), FxHashMap::<ObjectId, Vec<NodeId>>::default());
    for call in graph.calls.iter().filter(|call| call.is_external) {
        let name = call.method.unwrap_or(call.written);
        for &(passing, value) in &call.args {
            let is_meant =
                is_about_variables(&name) || matches!(passing, Passing::Named(it) if is_about_variables(&it));
            let entries =
                |object: ObjectId| graph.entries(object).0.into_iter().filter(|(key, ..)| is_about_variables(key));
            let tables = graph.values(value).iter().filter(|_| !is_meant);
            let in_table = tables.flat_map(|it| {
                of_table.entry(*it).or_insert_with(|| entries(*it).map(|(_, node, _)| node).collect()).clone()
            });
            for text in in_table.chain(is_meant.then_some(value)).filter_map(|node| graph.text(node)) {
                let name = format!("{}_*", text.trim_end_matches('_').to_uppercase().replace('-', "_"));
                found.push(VariableDraft { name, way: Way::Elsewhere, site: call.site, sources: Vec::new() });
            }
        }
    }
    found
}

/// A name with `*` for what is not known, or `*` alone where too little is.
fn pattern(text: &str) -> String {
    let known = text.chars().filter(char::is_ascii_alphanumeric).count();
    if text.contains(HOLE) && known < 2 { "*".to_owned() } else { text.replace(HOLE, "*").replace("**", "*") }
}

pub(super) fn extract(scope: &Scope, all: &[(Site, Access)], facts: &mut Facts) {
    for (_, access) in all.iter().filter(|(site, _)| scope.has(*site)) {
        let mut access = access.clone();
        if scope.entry.is_library && access.fate.is_dropped() {
            access.fate = Fate::Unknown("the library's users may read its value".to_owned());
        }
        match access.name.as_str() {
            "*" => _ = facts.variables.dynamic.get_or_insert(access.place),
            _ => facts.variables.accesses.push(access),
        }
    }
}
