//! HTTP routes: finds the routers of a program, and puts together what they serve.

mod actix;
mod axum;
mod completeness;
mod tree;

use rustc_hash::FxHashSet;
use upheld_facts::{Route, Routes};

use super::Scope;
use super::code::Site;
use super::eval::Value;
use super::index::FnId;
use super::syntax::ir::Kind;
use tree::Tree;

const ADDING: &[&str] =
    &["route", "nest", "merge", "service", "configure", "route_service", "nest_service", "fallback_service"];

pub(super) struct Served {
    pub route: Route,
    pub handler: Option<FnId>,
}

pub(super) fn extract(scope: &Scope) -> (Routes, Vec<Served>) {
    let code = scope.code;
    let uses_router = |site: &Site| {
        let package = code.package(code.function(site.function).krate);
        scope.reach.runs(site) && ["axum", "actix-web"].iter().any(|name| package.dependency(name).is_some())
    };
    let calls: Vec<Site> = code
        .foreign_calls(ADDING)
        .filter(|site| uses_router(site) && matches!(code.kind(*site), Kind::Method(_)))
        .collect();
    let mut ends = FxHashSet::default();
    let mut trees: Vec<Tree> = Vec::new();
    for call in &calls {
        let body = code.body(call.function);
        let end = std::iter::successors(Some(call.expr), |id| Some(body.called_on(*id)?.0)).last().unwrap_or(call.expr);
        if ends.insert(call.with(end)) {
            let mut tree = Tree::new(scope);
            for one in scope.eval.built(call.with(end)).alternatives() {
                match one {
                    Value::Chain(chain) if is_actix(scope, chain) => actix::add(&mut tree, one, ""),
                    Value::Chain(_) => axum::add(&mut tree, one, ""),
                    _ => {}
                }
            }
            trees.push(tree);
        }
    }
    trees.sort_by_key(|tree| std::cmp::Reverse(tree.sites.len()));
    let mut whole = Tree::new(scope);
    trees.into_iter().for_each(|tree| whole.absorb(tree));
    // A route that is added where no router was followed to could be under any prefix.
    let is_lost = |call: &&Site| {
        matches!(code.body(call.function).callee(call.expr), Some("route" | "service")) && !whole.sites.contains(call)
    };
    let lost: Vec<Site> = calls.iter().filter(is_lost).copied().collect();
    let understood = !whole.sites.is_empty();
    if !lost.is_empty() || (understood && code.files.iter().any(|file| file.skipped.is_some())) {
        whole.open.push(String::new());
    }
    if scope.outside_calls().any(|(_, path)| path.parent.starts_with("NormalizePath")) {
        whole.ignore_trailing_slashes();
    }
    let served = whole.served.iter().map(|served| served.route.clone()).collect();
    let doubt = completeness::doubt(scope, understood, &lost);
    (Routes { served, implied: whole.implied, open: whole.open, understood, doubt }, whole.served)
}

fn is_actix(scope: &Scope, chain: &super::eval::Chain) -> bool {
    let package = scope.code.package(scope.code.function(chain.first().site.function).krate);
    chain.head.krate == "actix_web" || package.dependency("axum").is_none()
}
