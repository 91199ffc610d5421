//! What is known of axum's `Router` and `MethodRouter`.

use super::tree::{Tree, method_named, methods_in};
use crate::code::Site;
use crate::eval::{Chain, Step, UNSEEN_STEP, Value};

/// How a router writes the parameters of a path.
#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    /// `:id` and `*rest`, before 0.8. Braces are plain text there.
    Colons,
    /// `{id}` and `{*rest}`. The router panics at the older form.
    Braces,
    /// The version is not known, or its checks are off.
    Either,
}

impl Syntax {
    fn of(tree: &Tree, chain: &Chain) -> Self {
        let code = tree.scope.code;
        match code.package(code.function(chain.first().site.function).krate).dependency("axum") {
            _ if chain.steps.iter().any(|step| step.name == "without_v07_checks") => Self::Either,
            Some(axum) if axum.is_before(0, 8) => Self::Colons,
            Some(axum) if axum.is_before(1, 0) => Self::Braces,
            _ => Self::Either,
        }
    }

    /// `path` with its parameters in braces. `None` where the router refuses it, or sees no parameter in one.
    fn read(self, path: &str) -> Option<String> {
        let segment = |segment: &str| match segment.strip_prefix(':').or(segment.starts_with('*').then_some(segment)) {
            Some(name) => (self != Self::Braces).then(|| format!("{{{name}}}")),
            None => (self != Self::Colons || !segment.starts_with('{')).then(|| segment.to_owned()),
        };
        let segments: Vec<String> = path.split('/').map(segment).collect::<Option<_>>()?;
        (path.starts_with('/') || (path.is_empty() && self != Self::Braces)).then(|| segments.join("/"))
    }
}

fn joined(prefix: &str, path: &str) -> String {
    match path {
        _ if prefix.ends_with('/') => format!("{prefix}{}", path.trim_start_matches('/')),
        "/" if !prefix.is_empty() => prefix.to_owned(),
        _ => format!("{prefix}{path}"),
    }
}

pub(super) fn add(tree: &mut Tree, router: &Value, prefix: &str) {
    for item in router.items() {
        let Value::Chain(chain) = item else {
            tree.open.push(prefix.to_owned());
            continue;
        };
        let syntax = Syntax::of(tree, chain);
        chain.steps[1..].iter().for_each(|step| router_step(tree, step, syntax, prefix));
    }
}

fn router_step(tree: &mut Tree, step: &Step, syntax: Syntax, prefix: &str) {
    match (step.name.as_str(), &step.args[..]) {
        (method @ ("route" | "route_service" | "nest" | "nest_service"), [path, inner]) => {
            for path in tree.paths(prefix, path).into_iter().filter_map(|path| syntax.read(path)) {
                let path = joined(prefix, &path);
                match method {
                    "route" => methods(tree, inner, &path, step.site),
                    "route_service" => tree.serve("any", &path, None, step.site),
                    "nest" => add(tree, inner, &path),
                    _ => tree.open.push(path),
                }
            }
        }
        ("merge", [inner]) => add(tree, inner, prefix),
        ("fallback_service" | UNSEEN_STEP, _) => tree.open.push(prefix.to_owned()),
        // Other crates add routes with methods of their own: `typed_get`, `api_route`, `routes`.
        (name, _) if name != "route_layer" && (name.contains("route") || name.starts_with("typed_")) => {
            tree.open.push(prefix.to_owned())
        }
        _ => return,
    }
    tree.sites.insert(step.site);
}

/// `get(a).post(b).on(MethodFilter::PUT, c)`
fn methods(tree: &mut Tree, router: &Value, path: &str, site: Site) {
    for one in router.alternatives() {
        let Value::Chain(chain) = one else { return tree.open.push(path.to_owned()) };
        for step in chain.steps.iter() {
            let methods = match step.name.trim_end_matches("_service") {
                "on" => methods_in(step.arg(0)),
                "any" => Some(vec!["any"]),
                "merge" => {
                    methods(tree, step.arg(0), path, site);
                    tree.sites.insert(step.site);
                    continue;
                }
                // Its fallback mostly answers 405, but may serve the other methods.
                "fallback" | UNSEEN_STEP => None,
                name => Some(method_named(name).into_iter().collect()),
            };
            tree.open.extend(methods.is_none().then(|| path.to_owned()));
            for method in methods.unwrap_or_default() {
                tree.serve(method, path, step.args.last(), site);
                tree.implied.extend((method == "get").then(|| format!("HEAD {path}")));
            }
        }
    }
}
