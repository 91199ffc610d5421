//! Whether the routes that were found are all that the program serves.

use crate::Scope;
use crate::code::Site;
use crate::syntax::ir::Kind;

/// Crates that serve or route requests, and whose routes are not read.
const OTHER_ROUTERS: &[&str] = &[
    "rocket",
    "warp",
    "tide",
    "poem",
    "salvo",
    "ntex",
    "gotham",
    "iron",
    "nickel",
    "rouille",
    "tiny_http",
    "trillium",
    "viz",
    "routerify",
    "route_recognizer",
    "dropshot",
    "loco_rs",
    "lambda_http",
    "utoipa_axum",
    "aide",
];
const KNOWN_ROUTERS: &[&str] = &["axum", "actix_web"];

/// `understood` says that a router was followed, and `lost` are the calls that add to none of those.
pub(super) fn doubt(scope: &Scope, understood: bool, lost: &[Site]) -> Option<String> {
    if let Some(first) = lost.first() {
        let count = if lost.len() == 1 { "1 route is".to_owned() } else { format!("{} routes are", lost.len()) };
        return Some(format!("{count} added outside the routers that were found, as at {}", scope.at(*first)));
    }
    let unread = scope.outside_calls().find(|(_, path)| match path.krate.as_str() {
        krate if OTHER_ROUTERS.contains(&krate) => true,
        _ if understood => false,
        krate if KNOWN_ROUTERS.contains(&krate) => {
            matches!(path.parent.as_str(), "Router" | "Server" | "App" | "HttpServer") || path.name == "serve"
        }
        // hyper is a client too.
        krate => krate == "hyper" && path.name.ends_with("service_fn"),
    });
    match unread {
        Some((site, path)) => Some(format!("its use of {} at {} is not understood", path.krate, scope.at(site))),
        None if understood => None,
        None => by_hand(scope),
    }
}

/// A program that listens, and writes the status line of an answer.
fn by_hand(scope: &Scope) -> Option<String> {
    let (listener, _) = scope.outside_calls().find(|(_, path)| path.is("TcpListener", "bind"))?;
    let mut kinds = scope.reach.functions().flat_map(|function| scope.code.body(function).kinds());
    let answers = kinds.any(|(_, kind)| match kind {
        Kind::Text(text) => text.starts_with("HTTP/1."),
        Kind::Template(template) => template.text.starts_with("HTTP/1."),
        _ => false,
    });
    answers.then(|| format!("it answers requests by hand, on the socket at {}", scope.at(listener)))
}
