//! The program as it runs for one subcommand: without the branches that are taken for its siblings.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::CommandDraft;
use crate::Scope;
use crate::code::Site;
use crate::index::AdtId;
use crate::infer::Res;
use crate::reach::{Closed, Life, Reach};
use crate::syntax::ir::{ExprId, Kind, Pat};

/// Past this, a whole view costs little more.
const MAX_OWN_SITES: usize = 2_000;

/// What a branch is taken for.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Selector {
    Variant(AdtId, u32),
    Name(String),
    /// `None`, where an optional subcommand of that type is left out.
    Absent(AdtId),
}

/// The arms of one `match`, or the branches of one `if`. An empty list of selectors stands for all the rest.
struct Dispatch {
    branches: Vec<(Site, Vec<Selector>)>,
}

pub(super) struct Views<'a> {
    scope: &'a Scope<'a>,
    dispatches: OnceCell<Vec<Dispatch>>,
    /// The program may make a subcommand of its own, and run that too.
    made: OnceCell<FxHashSet<(AdtId, u32)>>,
    common: OnceCell<Reach>,
    branches: OnceCell<Branches>,
}

#[derive(Default)]
struct Branches {
    selectors: FxHashMap<Site, Vec<Selector>>,
    /// Those that lie in no other.
    outermost: FxHashMap<Selector, Vec<Site>>,
}

fn selector(command: &CommandDraft) -> Selector {
    command.variant.map_or_else(|| Selector::Name(command.name.clone()), |(adt, number)| Selector::Variant(adt, number))
}

impl<'a> Views<'a> {
    pub fn new(scope: &'a Scope<'a>) -> Self {
        let (dispatches, made, common, branches) = Default::default();
        Self { scope, dispatches, made, common, branches }
    }

    /// What runs whichever subcommand is given.
    pub fn common(&self) -> &Reach {
        self.common.get_or_init(|| {
            let mut closed = Closed::default();
            for (site, _) in self.dispatches.get_or_init(|| find(self.scope)).iter().flat_map(|it| &it.branches) {
                closed.entry(site.function).or_default().push(site.expr);
            }
            self.scope.reach.without(self.scope.code, closed)
        })
    }

    fn branches(&self) -> Branches {
        let (code, mut found) = (self.scope.code, Branches::default());
        for (site, selectors) in self.dispatches.get_or_init(|| find(self.scope)).iter().flat_map(|it| &it.branches) {
            found.selectors.insert(*site, selectors.clone());
            let around = code.body(site.function).parent(site.expr).map(|parent| site.with(parent));
            if around.is_some_and(|around| self.common().at(code, around) != Life::Dead) {
                selectors.iter().for_each(|one| found.outermost.entry(one.clone()).or_default().push(*site));
            }
        }
        found
    }

    /// Expressions that surely run for the subcommand at the end of `path`: its branches, and what they call.
    /// Unlike a view, they cost nothing for its siblings.
    pub fn own_sites(&self, path: &[&CommandDraft]) -> Vec<Site> {
        let (code, branches) = (self.scope.code, self.branches.get_or_init(|| self.branches()));
        let taken: Vec<Selector> = path[1..].iter().map(|command| selector(command)).collect();
        let is_open =
            |site: &Site| branches.selectors.get(site).is_none_or(|all| all.iter().any(|one| taken.contains(one)));
        let mut found = taken.first().and_then(|first| branches.outermost.get(first)).cloned().unwrap_or_default();
        let (mut entered, mut next) = (FxHashSet::default(), 0);
        while let Some(&site) = found.get(next).filter(|_| next < MAX_OWN_SITES) {
            next += 1;
            code.kind(site).each_child(&mut |child| found.extend(Some(site.with(child)).filter(is_open)));
            for &function in code.typed(site.function).targets(site.expr).iter().filter(|id| entered.insert(**id)) {
                found.extend(code.body(function).root.map(|expr| Site { function, expr }));
            }
        }
        found
    }

    /// `path` leads from the top level to the subcommand. `None` where no branch is known to be closed.
    pub fn of(&self, path: &[&CommandDraft]) -> Option<Reach> {
        let (code, reach) = (self.scope.code, self.scope.reach);
        let made = self.made.get_or_init(|| {
            reach.functions().flat_map(|function| &code.typed(function).constructed).copied().collect()
        });
        let taken: FxHashSet<Selector> = path[1..].iter().map(|command| selector(command)).collect();
        let below: FxHashSet<Selector> = path[path.len() - 1].paths().into_iter().flatten().map(selector).collect();
        let siblings = path[..path.len() - 1].iter().flat_map(|above| &above.children);
        let siblings: FxHashSet<Selector> = siblings
            .filter(|sibling| !sibling.variant.is_some_and(|variant| made.contains(&variant)))
            .map(selector)
            .collect();
        let is_taken = |selector: &Selector| taken.contains(selector);
        let is_excluded = |selector: &Selector| match selector {
            Selector::Absent(adt) => {
                path.iter().any(|command| command.variant.is_some_and(|variant| variant.0 == *adt))
            }
            _ => siblings.contains(selector) && !is_taken(selector) && !below.contains(selector),
        };
        let mut closed = Closed::default();
        for dispatch in self.dispatches.get_or_init(|| find(self.scope)) {
            let is_answered = dispatch
                .branches
                .iter()
                .any(|(site, selectors)| selectors.iter().any(is_taken) && is_sure(code.kind(*site)));
            for (site, selectors) in &dispatch.branches {
                if if selectors.is_empty() { is_answered } else { selectors.iter().all(is_excluded) } {
                    closed.entry(site.function).or_default().push(site.expr);
                }
            }
        }
        (!closed.is_empty()).then(|| reach.without(code, closed))
    }
}

/// Whether a branch is certain to be taken for its subcommand, so that a later `_` is not.
fn is_sure(branch: &Kind) -> bool {
    let Kind::Arm(arm) = branch else { return false };
    let mut tests = 0;
    arm.pat.each(&mut |pat| tests += usize::from(matches!(pat, Pat::Value(_) | Pat::Struct(..))));
    arm.guard.is_none() && tests == 1
}

fn find(scope: &Scope) -> Vec<Dispatch> {
    let code = scope.code;
    let mut found = Vec::new();
    for function in scope.reach.functions() {
        let body = code.body(function);
        let site = |expr: ExprId| Site { function, expr };
        for (_, kind) in body.kinds() {
            let branches: Vec<(Site, Vec<Selector>)> = match kind {
                Kind::Match(subject, arms) => arms
                    .iter()
                    .filter_map(|arm| {
                        Some((site(*arm), selectors(scope, site(*subject), &body[*arm].kind.patterns()[0])?))
                    })
                    .collect(),
                Kind::If { condition, then, .. }
                    if let Kind::Let(test) = &body[*condition].kind
                        && let Some(init) = test.init =>
                {
                    let asked = code
                        .argument(site(body.peeled(init)), 1)
                        .filter(|_| body.callee(body.peeled(init)) == Some("subcommand_matches"));
                    let named = asked
                        .map(|name| scope.eval.value(name).text().map(|name| vec![Selector::Name(name.to_owned())]));
                    named
                        .unwrap_or_else(|| selectors(scope, site(init), &test.pat))
                        .map(|all| (site(*then), all))
                        .into_iter()
                        .collect()
                }
                _ => continue,
            };
            if branches.iter().any(|(_, selectors)| !selectors.is_empty()) {
                found.push(Dispatch { branches });
            }
        }
    }
    found
}

/// What `pat` selects; an empty list for a pattern that takes anything, and `None` for one of no interest.
fn selectors(scope: &Scope, subject: Site, pat: &Pat) -> Option<Vec<Selector>> {
    let code = scope.code;
    let (body, typed) = (code.body(subject.function), code.typed(subject.function));
    let is_command = |adt: AdtId| {
        code.adt(adt).syntax.is_enum
            && ["Subcommand", "Parser", "StructOpt", "FromArgs", "Clap"]
                .iter()
                .any(|derive| code.adt(adt).syntax.attributes.derives(derive))
    };
    let is_by_name =
        || body.receivers(subject.expr).any(|id| body.callee(id).is_some_and(|callee| callee.contains("subcommand")));
    match pat {
        Pat::Wild | Pat::Bind(_, None) => Some(Vec::new()),
        Pat::Or(alternatives) => {
            let each: Vec<Vec<Selector>> = alternatives
                .iter()
                .map(|pat| selectors(scope, subject, pat).filter(|all| !all.is_empty()))
                .collect::<Option<_>>()?;
            Some(each.into_iter().flatten().collect())
        }
        Pat::Bind(_, Some(inner)) => selectors(scope, subject, inner),
        Pat::Tuple(items) if is_by_name() => selectors(scope, subject, items.first()?),
        Pat::Value(path) | Pat::Struct(path, _) => match (typed.res(*path), pat) {
            (Res::Variant(adt, variant), _) if is_command(*adt) => Some(vec![Selector::Variant(*adt, *variant)]),
            (Res::Foreign(path), Pat::Struct(_, inner)) if path.name == "Some" => {
                selectors(scope, subject, &inner.first()?.1)
            }
            (Res::Foreign(path), _) if path.name == "None" => {
                Some(vec![Selector::Absent(typed.ty(subject.expr).content().adt().filter(|adt| is_command(*adt))?)])
            }
            (_, Pat::Value(name)) if is_by_name() => {
                Some(vec![Selector::Name(scope.eval.value(subject.with(*name)).text()?.to_owned())])
            }
            _ => None,
        },
        _ => None,
    }
}
