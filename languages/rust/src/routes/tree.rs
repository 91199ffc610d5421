//! What one router serves, with the routers inside it.

use rustc_hash::FxHashSet;
use upheld_facts::Route;
use upheld_registry as registry;

use super::Served;
use crate::Scope;
use crate::code::Site;
use crate::eval::Value;

const METHODS: &[&str] = &["get", "post", "put", "delete", "patch", "head", "options", "trace", "connect"];

/// The method that a function, constant or attribute is named after.
pub(super) fn method_named(name: &str) -> Option<&'static str> {
    METHODS.iter().copied().find(|method| method.eq_ignore_ascii_case(name))
}

/// The methods of `Method::GET` or `MethodFilter::GET.or(MethodFilter::PUT)`. `None` unless all are known.
pub(super) fn methods_in(value: &Value) -> Option<Vec<&'static str>> {
    let one = |value: &Value| if let Value::Foreign(path) = value { method_named(&path.name) } else { None };
    value.alternatives().iter().map(one).collect()
}

pub(super) struct Tree<'a> {
    pub scope: &'a Scope<'a>,
    pub served: Vec<Served>,
    names: FxHashSet<String>,
    pub implied: Vec<String>,
    pub open: Vec<String>,
    /// The calls that add to it, by which a router is known as part of another.
    pub sites: FxHashSet<Site>,
}

impl<'a> Tree<'a> {
    pub fn new(scope: &'a Scope<'a>) -> Self {
        let (served, names, implied, open, sites) = Default::default();
        Self { scope, served, names, implied, open, sites }
    }

    /// Each text that `path` may be. One that is not known leaves `prefix` open.
    pub fn paths<'v>(&mut self, prefix: &str, path: &'v Value) -> Vec<&'v str> {
        let all: Vec<Option<&str>> = path.items().into_iter().map(Value::text).collect();
        self.open.extend(all.contains(&None).then(|| prefix.to_owned()));
        all.into_iter().flatten().collect()
    }

    pub fn serve(&mut self, method: &str, path: &str, handler: Option<&Value>, site: Site) {
        let handler = if let Some(Value::Function(handler)) = handler { Some(*handler) } else { None };
        let mut declared = registry::Route::default();
        if let Some(handler) = handler {
            crate::wire::describe(self.scope, handler, &mut declared);
        }
        let name = format!("{} {}", method.to_uppercase(), if path.is_empty() { "/" } else { path });
        self.keep(Served { route: Route { name, declared, place: self.scope.code.place_of(site) }, handler });
    }

    fn keep(&mut self, served: Served) {
        if self.names.insert(served.route.name.clone()) {
            self.served.push(served);
        }
    }

    /// Adds `other`, unless it is a part of this one.
    pub fn absorb(&mut self, other: Tree) {
        if !other.sites.is_subset(&self.sites) {
            other.served.into_iter().for_each(|served| self.keep(served));
            self.implied.extend(other.implied);
            self.open.extend(other.open);
            self.sites.extend(other.sites);
        }
    }

    /// A middleware makes one path of `/books` and `/books/`.
    pub fn ignore_trailing_slashes(&mut self) {
        self.names.clear();
        for mut served in std::mem::take(&mut self.served) {
            if !served.route.name.ends_with(" /") {
                served.route.name = served.route.name.trim_end_matches('/').to_owned();
                self.implied.push(format!("{}/", served.route.name));
            }
            self.keep(served);
        }
    }
}
