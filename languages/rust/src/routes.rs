//! HTTP routes of axum and actix-web.

use upheld_facts::{Route, Routes};
use upheld_registry as registry;

use super::Scope;
use super::code::Site;
use super::eval::{Chain, Step, UNSEEN_STEP, Value};
use super::index::FnId;
use super::syntax::ir::{HOLE, Kind};

const METHODS: &[&str] = &["get", "post", "put", "delete", "patch", "head", "options", "trace", "any"];

pub(super) struct Served {
    pub route: Route,
    pub handler: Option<FnId>,
}

#[derive(Default)]
struct Tree {
    served: Vec<Served>,
    open: Vec<String>,
    /// The calls that add to it, by which a router is known as part of another.
    sites: Vec<Site>,
}

pub(super) fn extract(scope: &Scope) -> (Routes, Vec<Served>) {
    let code = scope.code;
    let uses_router = |site: &Site| {
        scope.reach.runs(site)
            && ["axum", "actix-web"]
                .iter()
                .any(|name| code.package(code.function(site.function).krate).dependency(name).is_some())
    };
    let calls: Vec<Site> = code
        .foreign_calls(&[
            "route",
            "nest",
            "merge",
            "service",
            "configure",
            "route_service",
            "nest_service",
            "fallback_service",
        ])
        .filter(|site| uses_router(site) && matches!(code.kind(*site), Kind::Method(_)))
        .collect();
    let mut trees: Vec<Tree> = Vec::new();
    for call in &calls {
        let body = code.body(call.function);
        let is_last = !std::iter::successors(body.called_on(call.expr), |(next, _)| body.called_on(*next))
            .any(|(next, _)| calls.contains(&call.with(next)));
        if is_last {
            let end =
                std::iter::successors(Some(call.expr), |id| Some(body.called_on(*id)?.0)).last().unwrap_or(call.expr);
            let mut tree = Tree::default();
            scope
                .eval
                .built(call.with(end))
                .alternatives()
                .iter()
                .filter(|one| matches!(one, Value::Chain(_)))
                .for_each(|one| tree.add(scope, one, ""));
            trees.push(tree);
        }
    }
    trees.sort_by_key(|tree| std::cmp::Reverse(tree.sites.len()));
    let mut whole = Tree::default();
    for tree in trees {
        if !tree.sites.iter().all(|site| whole.sites.contains(site)) {
            let new: Vec<Served> = tree
                .served
                .into_iter()
                .filter(|served| whole.served.iter().all(|known| known.route.name != served.route.name))
                .collect();
            whole.served.extend(new);
            whole.open.extend(tree.open);
            whole.sites.extend(tree.sites);
        }
    }
    // A route that is added where no router was followed to could be under any prefix.
    let is_lost = |call: &Site| {
        matches!(code.body(call.function).callee(call.expr), Some("route" | "service")) && !whole.sites.contains(call)
    };
    if calls.iter().any(is_lost) || code.files.iter().any(|file| file.skipped.is_some()) {
        whole.open.push(String::new());
    }
    let served = whole.served.iter().map(|served| served.route.clone()).collect();
    (Routes { served, open: whole.open, understood: !whole.sites.is_empty(), doubt: None }, whole.served)
}

fn joined(prefix: &str, path: &str) -> String {
    let whole = match path {
        "" | "/" if !prefix.is_empty() => prefix.to_owned(),
        _ => format!("{}/{}", prefix.trim_end_matches('/'), path.trim_start_matches('/')),
    };
    whole
        .split('/')
        .map(|segment| segment.strip_prefix(':').map_or(segment.to_owned(), |name| format!("{{{name}}}")))
        .collect::<Vec<_>>()
        .join("/")
}

impl Tree {
    /// A router, an app, a scope, a resource or an annotated handler, below `prefix`.
    fn add(&mut self, scope: &Scope, value: &Value, prefix: &str) {
        for item in value.items() {
            match item {
                Value::Chain(chain) => self.chain(scope, chain, prefix),
                Value::Function(handler) => self.annotated(scope, *handler, prefix),
                _ => self.open.push(prefix.to_owned()),
            }
        }
    }

    /// Calls `add` with each path that `path` may be.
    fn below(&mut self, prefix: &str, path: &Value, mut add: impl FnMut(&mut Self, &str)) {
        for item in path.items() {
            match item {
                Value::Text(text, _) if !text.contains(HOLE) => add(self, &joined(prefix, text)),
                _ => self.open.push(prefix.to_owned()),
            }
        }
    }

    fn chain(&mut self, scope: &Scope, chain: &Chain, prefix: &str) {
        let steps =
            |tree: &mut Self, prefix: &str| chain.steps[1..].iter().for_each(|step| tree.step(scope, step, prefix));
        match chain.head.name.as_str() {
            "scope" | "resource" => self.below(prefix, chain.first().arg(0), steps),
            _ => steps(self, prefix),
        }
    }

    fn step(&mut self, scope: &Scope, step: &Step, prefix: &str) {
        match (step.name.as_str(), &step.args[..]) {
            ("route", [path, handlers]) => {
                self.below(prefix, path, |tree, path| tree.handlers(scope, handlers, path, step.site))
            }
            ("route", [handlers]) => self.handlers(scope, handlers, prefix, step.site),
            ("route_service", [path, _]) => {
                self.below(prefix, path, |tree, path| tree.serve(scope, "any", path, None, step.site))
            }
            ("to", [handler]) => self.serve(scope, "any", prefix, Some(handler), step.site),
            (method, [handler]) if METHODS.contains(&method) => {
                self.serve(scope, method, prefix, Some(handler), step.site)
            }
            ("nest", [path, inner]) => self.below(prefix, path, |tree, path| tree.add(scope, inner, path)),
            ("nest_service", [path, _]) => self.below(prefix, path, |tree, path| tree.open.push(path.to_owned())),
            ("merge" | "service", [inner]) => self.add(scope, inner, prefix),
            ("configure", [Value::Function(configure)]) => {
                let empty = Value::Chain(Chain::start(Default::default(), Vec::new(), step.site));
                self.add(scope, &scope.eval.configured(*configure, empty), prefix);
            }
            ("configure" | "fallback_service" | "routes" | UNSEEN_STEP, _) => self.open.push(prefix.to_owned()),
            _ => return,
        }
        self.sites.push(step.site);
    }

    /// axum's `get(a).post(b)`, or actix-web's `get().to(a)`.
    fn handlers(&mut self, scope: &Scope, handlers: &Value, path: &str, site: Site) {
        for one in handlers.alternatives() {
            let Value::Chain(chain) = one else { return self.open.push(path.to_owned()) };
            let target = chain.steps.iter().find(|step| step.name == "to").map(|step| step.arg(0));
            let before = self.served.len();
            for step in chain.steps.iter().filter(|step| METHODS.contains(&step.name.trim_end_matches("_service"))) {
                self.serve(scope, step.name.trim_end_matches("_service"), path, step.args.first().or(target), site);
            }
            if self.served.len() == before {
                self.serve(scope, "any", path, target, site);
            }
        }
    }

    /// `#[get("/path")]` and `#[route("/path", method = "GET")]`.
    fn annotated(&mut self, scope: &Scope, handler: FnId, prefix: &str) {
        let entries = &scope.code.function(handler).syntax.attributes.entries;
        let site = |expr: &u32| Site { function: handler, expr: *expr };
        let paths: Vec<_> = entries
            .iter()
            .filter(|entry| entry.key.is_empty() && (entry.group == "route" || METHODS.contains(&entry.group.as_str())))
            .collect();
        if paths.is_empty() {
            self.open.push(prefix.to_owned());
        }
        for (entry, path) in paths.into_iter().filter_map(|entry| Some((entry, site(entry.args.first()?)))) {
            let listed = entries
                .iter()
                .filter(|other| other.key == "method")
                .flat_map(|other| &other.args)
                .flat_map(|arg| scope.eval.value(site(arg)).texts());
            for method in if entry.group == "route" { listed.collect() } else { vec![entry.group.to_string()] } {
                self.below(prefix, &scope.eval.value(path), |tree, full| {
                    tree.serve(scope, &method, full, Some(&Value::Function(handler)), path)
                });
            }
        }
    }

    fn serve(&mut self, scope: &Scope, method: &str, path: &str, handler: Option<&Value>, site: Site) {
        let handler = if let Some(Value::Function(handler)) = handler { Some(*handler) } else { None };
        let mut declared = registry::Route::default();
        if let Some(handler) = handler {
            super::wire::describe(scope, handler, &mut declared);
        }
        let route = Route {
            name: format!("{} {}", method.to_uppercase(), joined("", path)),
            declared,
            place: scope.code.place_of(site),
        };
        if self.served.iter().all(|known| known.route.name != route.name) {
            self.served.push(Served { route, handler });
        }
    }
}
