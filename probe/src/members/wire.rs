//! Holds the requests that the program sent upstream against the declared routes.

use indexmap::IndexMap;
use upheld_registry::{Route, RouteField};
use upheld_report::Kind;

use super::{Baselines, single_case};
use crate::facts::{Incident, MemberId};
use crate::runner::http::path_matches;
use crate::runner::upstream::Request;

fn faults(request: &Request, route: &Route) -> Vec<String> {
    let compare = |noun: &str, sent: &[String], declared: &IndexMap<String, RouteField>| {
        let is_declared = |name: &String| {
            declared.keys().any(|key| key == name || key.strip_prefix(name).is_some_and(|rest| rest.starts_with('.')))
        };
        let stray = sent.iter().filter(|name| !is_declared(name));
        let missing = declared
            .iter()
            .filter(|(name, field)| field.required && !sent.iter().any(|sent| name.split('.').next() == Some(sent)));
        let stray = stray.map(|name| format!("sends the {noun} field `{name}`, which the route does not declare"));
        stray
            .chain(missing.map(|(name, _)| format!("leaves out the required {noun} field `{name}`")))
            .collect::<Vec<_>>()
    };
    // A route that lists no field has not said which it reads.
    if route.query.is_empty() && route.body.is_empty() {
        return Vec::new();
    }
    [compare("query", &request.query, &route.query), compare("body", &request.body, &route.body)].concat()
}

pub(super) fn strays(baselines: &Baselines) -> Vec<Incident> {
    let mut found: Vec<Incident> = Vec::new();
    for sampler in &baselines.samplers {
        for (variation, seen) in sampler.history(|seen| !seen.requests.is_empty()) {
            for request in &seen.requests {
                let on_path =
                    || {
                        baselines.registry.routes.iter().filter(|(name, _)| {
                            path_matches(name.rsplit(' ').next().unwrap_or_default(), &request.path)
                        })
                    };
                let matching = on_path().filter(|(name, _)| name.split(' ').next() == Some(&request.method));
                // `/books/new` is meant rather than `/books/{id}`.
                let (name, details) =
                    match (matching.min_by_key(|(name, _)| name.matches(['{', ':', '*']).count()), on_path().next()) {
                        (Some((name, route)), _) => (name, faults(request, route)),
                        (None, Some((name, _))) => {
                            (name, vec![format!("calls its path with {}, which no route declares", request.method)])
                        }
                        (None, None) => continue,
                    };
                for detail in details {
                    if !found.iter().any(|known| known.id.name == *name && known.detail == detail) {
                        let id = MemberId::new(Kind::Route, name, "", &["route", name]);
                        found.push(Incident { id, detail, case: single_case(sampler, &variation), certain: true });
                    }
                }
            }
        }
    }
    found
}
