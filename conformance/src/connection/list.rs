//! The lists that a server has.

use std::rc::Rc;

use serde_json::Value;
use tokio::sync::OnceCell;

use crate::verdict::{Step, Stop};
use crate::wire::trace::{Trace, brief};

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct List {
    pub method: &'static str,
    pub capability: &'static str,
    pub field: &'static str,
    /// The field that tells items apart.
    pub key: &'static str,
}

pub(crate) const TOOLS: List = List { method: "tools/list", capability: "tools", field: "tools", key: "name" };
pub(crate) const PROMPTS: List = List { method: "prompts/list", capability: "prompts", field: "prompts", key: "name" };
pub(crate) const RESOURCES: List =
    List { method: "resources/list", capability: "resources", field: "resources", key: "uri" };
pub(crate) const TEMPLATES: List = List {
    method: "resources/templates/list",
    capability: "resources",
    field: "resourceTemplates",
    key: "uriTemplate",
};
pub(crate) const LISTS: [List; 4] = [TOOLS, PROMPTS, RESOURCES, TEMPLATES];

pub(crate) type Listings = [OnceCell<Step<Rc<Listing>>>; LISTS.len()];

#[derive(Default)]
pub(crate) struct Listing {
    pub items: Vec<Value>,
    pub pages: usize,
    /// The first cursor, with the keys on the page that it led to.
    pub second_page: Option<(Value, Vec<String>)>,
    /// The different values of `cacheScope` on its pages.
    pub cache_scopes: Vec<Value>,
    /// Why the list did not come to its end.
    pub unfinished: Option<Stop>,
}

impl List {
    /// Shows a whole list in an exchange, by its keys.
    pub fn show(self, trace: &Trace, keys: &[String]) {
        trace.sent(self.method);
        trace.received(&format!("… {}", keys.join(", ")));
    }

    /// Shows the item that is at fault where the exchange would be.
    pub fn blame(self, item: &Value, step: Step<()>) -> Step<()> {
        let exchange = || vec![format!("> {}", self.method), format!("< … {}", brief(item))];
        step.map_err(|stop| stop.with_evidence(exchange, Vec::new))
    }

    pub fn keys(self, items: &[Value]) -> Vec<String> {
        items.iter().map(|item| item[self.key].as_str().unwrap_or_default().to_owned()).collect()
    }
}
