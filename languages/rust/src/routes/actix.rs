//! What is known of actix-web's `App`, `Scope`, `Resource` and `Route`, and of its attributes.

use super::tree::{Tree, method_named, methods_in};
use crate::code::Site;
use crate::eval::{Chain, Step, UNSEEN_STEP, Value};
use crate::index::FnId;

/// Every slash counts: a scope's `"/"` is served with one at its end, and its `""` without.
fn joined(prefix: &str, path: &str) -> String {
    let slash = if path.is_empty() || path.starts_with('/') { "" } else { "/" };
    format!("{prefix}{slash}{path}")
}

/// An app, a scope, a resource or an annotated handler, below `prefix`.
pub(super) fn add(tree: &mut Tree, service: &Value, prefix: &str) {
    for item in service.items() {
        match item {
            Value::Chain(chain)
                if matches!(chain.head.name.as_str(), "scope" | "resource" | "redirect")
                    || matches!(chain.head.parent.as_str(), "Scope" | "Resource" | "Redirect") =>
            {
                for path in tree.paths(prefix, chain.first().arg(0)) {
                    steps(tree, chain, &joined(prefix, path));
                }
            }
            Value::Chain(chain) => steps(tree, chain, prefix),
            Value::Function(handler) => annotated(tree, *handler, prefix),
            _ => tree.open.push(prefix.to_owned()),
        }
    }
}

fn steps(tree: &mut Tree, chain: &Chain, prefix: &str) {
    if chain.head.name == "redirect" || chain.head.parent == "Redirect" {
        return tree.serve("any", prefix, None, chain.first().site);
    }
    let guarded: Vec<&str> = chain.steps.iter().filter_map(|step| guarded_method(step)).collect();
    for step in &chain.steps[1..] {
        match (step.name.as_str(), &step.args[..]) {
            ("route", [path, handler]) => {
                for path in tree.paths(prefix, path) {
                    route(tree, handler, &joined(prefix, path), step.site);
                }
            }
            ("route", [handler]) => route(tree, handler, prefix, step.site),
            ("to", [handler]) => serve(tree, &guarded, prefix, Some(handler), step.site),
            (name, [handler]) if let Some(method) = method_named(name) => {
                tree.serve(method, prefix, Some(handler), step.site)
            }
            ("service", [inner]) => add(tree, inner, prefix),
            ("configure", [Value::Function(configure)]) => {
                let empty = Value::Chain(Chain::start(Default::default(), Vec::new(), step.site));
                add(tree, &tree.scope.eval.configured(*configure, empty), prefix);
            }
            ("configure" | UNSEEN_STEP, _) => tree.open.push(prefix.to_owned()),
            _ => continue,
        }
        tree.sites.insert(step.site);
    }
}

/// `guard(guard::Post())`
fn guarded_method(step: &Step) -> Option<&'static str> {
    match step.arg(0) {
        Value::Chain(guard) if step.name == "guard" => method_named(&guard.head.name),
        _ => None,
    }
}

/// Without `methods`, it takes any.
fn serve(tree: &mut Tree, methods: &[&str], path: &str, handler: Option<&Value>, site: Site) {
    for method in if methods.is_empty() { &["any"] } else { methods } {
        tree.serve(method, path, handler, site);
    }
}

/// `get().to(a)`, `method(Method::PUT).to(a)` or `route().guard(Post()).to(a)`
fn route(tree: &mut Tree, route: &Value, path: &str, site: Site) {
    for one in route.alternatives() {
        let Value::Chain(chain) = one else { return tree.open.push(path.to_owned()) };
        let handler = chain.steps.iter().find(|step| step.name == "to").map(|step| step.arg(0));
        let of_step = |step: &Step| match step.name.as_str() {
            "method" => methods_in(step.arg(0)),
            name => Some(method_named(name).or(guarded_method(step)).into_iter().collect()),
        };
        match chain.steps.iter().map(|step| of_step(step)).collect::<Option<Vec<_>>>() {
            Some(methods) => serve(tree, &methods.concat(), path, handler, site),
            None => tree.open.push(path.to_owned()),
        }
    }
}

/// `#[get("/path")]` and `#[route("/path", method = "GET")]`, in a module that may have `#[scope("/prefix")]`.
fn annotated(tree: &mut Tree, handler: FnId, prefix: &str) {
    let (scope, function) = (tree.scope, tree.scope.code.function(handler));
    let module = &scope.code.files[function.file].syntax.modules[function.syntax.module];
    let start = module.labels.iter().find(|(name, _)| *name == "scope").map_or("", |(_, start)| start);
    let entries = &function.syntax.attributes.entries;
    let value = |expr: &u32| scope.eval.value(Site { function: handler, expr: *expr });
    let mut is_route = false;
    for (number, entry) in entries.iter().enumerate().filter(|(_, entry)| entry.key.is_empty()) {
        let options = entries[number + 1..].iter().take_while(|option| !option.key.is_empty());
        let listed = options.filter(|option| option.key == "method").flat_map(|option| &option.args);
        let methods: Vec<String> = match method_named(&entry.group) {
            Some(method) => vec![method.to_owned()],
            None if entry.group == "route" => listed.flat_map(|arg| value(arg).texts()).collect(),
            None => continue,
        };
        let Some(&expr) = entry.args.first() else { continue };
        is_route = true;
        for path in tree.paths(prefix, &value(&expr)) {
            let path = joined(prefix, &format!("{start}{path}"));
            for method in &methods {
                tree.serve(method, &path, Some(&Value::Function(handler)), Site { function: handler, expr });
            }
        }
    }
    tree.open.extend((!is_route).then(|| prefix.to_owned()));
}
