//! Calls each route of a server, and sends each of its fields.

use indexmap::IndexMap;
use rayon::prelude::*;
use serde_json::{Map, Value};
use upheld_registry::{Registry, Route, RouteField, ValueType, path_parameter, typed};
use upheld_report::Kind;

use super::{Baselines, case, single_case};
use crate::evidence::echo::Terms;
use crate::evidence::observation::Channel;
use crate::evidence::refusal::NONSENSE;
use crate::facts::{Case, MemberId, MemberResult, Verdict};
use crate::runner::http::{Answer, Call, escaped};
use crate::runner::situation::Variation;
use crate::runner::{Outcome, Question, Sampler};

/// A server's log repeats every request, so it proves nothing about a field.
const EFFECTS: [Channel; 4] = [Channel::Answer, Channel::Served, Channel::Files, Channel::Requests];

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Query,
    Body,
}

/// A field that is given another value than usual, or none.
type Change<'a> = (Part, &'a str, Option<&'a Value>);

fn values(field: &RouteField) -> Vec<Value> {
    match field.value_type {
        _ if !field.try_values.is_empty() => field.try_values.clone(),
        Some(ValueType::Boolean) => vec![true.into(), false.into()],
        Some(ValueType::Integer | ValueType::Float) => vec![1.into(), 2.into(), 0.into()],
        Some(ValueType::Array) => vec![vec!["upheld"].into(), Value::Array(Vec::new())],
        Some(ValueType::Table) => vec![serde_json::json!({"upheld": 1}), Map::new().into()],
        _ => vec!["1".into(), "upheld".into(), "true".into()],
    }
}

fn call(name: &str, route: &Route, changes: &[Change]) -> Call {
    let (method, pattern) = name.split_once(' ').unwrap_or(("GET", name));
    let segment = |segment: &str| match path_parameter(segment) {
        Some(name) => {
            escaped(&typed(&values(&route.path.get(name).cloned().unwrap_or_default())[0])).replace("%2F", "/")
        }
        None => segment.to_owned(),
    };
    let sent = |part: Part, fields: &IndexMap<String, RouteField>| -> Map<String, Value> {
        let value = |(name, field): (&String, &RouteField)| {
            let change = changes.iter().rev().find(|(changed, key, _)| *changed == part && key == name);
            Some((
                name.clone(),
                change.map_or(field.required.then(|| values(field).swap_remove(0)), |change| change.2.cloned())?,
            ))
        };
        fields.iter().filter_map(value).collect()
    };
    let query: Vec<String> = sent(Part::Query, &route.query)
        .iter()
        .map(|(name, value)| format!("{}={}", escaped(name), escaped(&typed(value))))
        .collect();
    let path = pattern.split('/').map(segment).collect::<Vec<_>>().join("/");
    let has_body = !route.body.is_empty() || ["POST", "PUT", "PATCH"].contains(&method);
    Call {
        method: if method.chars().all(char::is_alphabetic) && method != "ANY" {
            method.to_owned()
        } else {
            "GET".to_owned()
        },
        target: if query.is_empty() { path } else { format!("{path}?{}", query.join("&")) },
        body: has_body.then(|| Value::from(sent(Part::Body, &route.body)).to_string()),
        streaming: route.streaming,
    }
}

fn calls(registry: &Registry, methods: &[&str]) -> Vec<Call> {
    let callable = registry.routes.iter().filter(|(_, route)| route.never_run.is_none() && !route.streaming);
    callable
        .map(|(name, route)| call(name, route, &[]))
        .filter(|call| methods.contains(&call.method.as_str()))
        .collect()
}

/// What a server is asked in order to see the effect of a flag or setting.
pub(super) fn tour(registry: &Registry) -> Vec<Call> {
    let reads = calls(registry, &["GET"]);
    let front = Call { method: "GET".into(), target: "/".into(), body: None, streaming: false };
    let writes = calls(registry, &["POST", "PUT", "PATCH"]);
    let again = if writes.is_empty() { Vec::new() } else { reads.clone() };
    reads.into_iter().chain(writes).chain(again).chain(registry.routes.is_empty().then_some(front)).collect()
}

struct Caller<'a> {
    sampler: &'a Sampler<'a>,
    registry: &'a Registry,
    name: &'a str,
    route: &'a Route,
}

impl Caller<'_> {
    /// A fresh server gets `tested`, and is then read. With `filled`, things are first created for it to act on.
    fn variation(&self, tested: Call, filled: bool) -> Variation {
        let creations = if filled { calls(self.registry, &["POST"]) } else { Vec::new() };
        let mut calls_made = [creations.clone(), creations].concat();
        let tested_call = Some(calls_made.len());
        let reads = if tested.method == "GET" { Vec::new() } else { calls(self.registry, &["GET"]) };
        calls_made.extend([tested].into_iter().chain(reads));
        Variation { calls: calls_made, tested_call, ..self.sampler.plain().clone() }
    }

    fn ask(&self, call: Call, filled: bool) -> (Answer, Variation) {
        let variation = self.variation(call, filled);
        let answer = variation.tested_call.and_then(|index| self.sampler.first(&variation).answers.get(index).cloned());
        (answer.unwrap_or_default(), variation)
    }

    /// The same call to paths that cannot exist: at the top, and beside the route, where a nested router may answer.
    fn controls(&self, call: &Call) -> [Call; 2] {
        let pattern: Vec<&str> = self.name.rsplit(' ').next().unwrap_or_default().split('/').collect();
        let last_literal = pattern.iter().rposition(|segment| path_parameter(segment).is_none()).unwrap_or(1).max(1);
        let (path, query) = call.target.split_at(call.target.find('?').unwrap_or(call.target.len()));
        let beside =
            path.split('/').enumerate().map(|(index, segment)| if index == last_literal { NONSENSE } else { segment });
        [format!("/{NONSENSE}{}", call.target), beside.collect::<Vec<_>>().join("/") + query]
            .map(|target| Call { target, ..call.clone() })
    }

    /// Whether `call` is answered as a path that does not exist is.
    fn is_like_nothing(&self, call: &Call, filled: bool) -> bool {
        let own = self.ask(call.clone(), filled).0;
        // An error page may name the path, and the time.
        let shape = |answer: &Answer, call: &Call| {
            let path = call.target.split('?').next().unwrap_or_default();
            let text = answer.body.concat().replace(&call.target, "").replace(path, "");
            (
                answer.status,
                if answer.status >= Some(400) {
                    text.replace(|character: char| character.is_ascii_digit(), "")
                } else {
                    text
                },
            )
        };
        let [top, beside] = self.controls(call);
        let is_like = |control: &Call| shape(&self.ask(control.clone(), filled).0, control) == shape(&own, call);
        let is_caught_all = self.name.contains('*') || self.name.ends_with(" /") || self.name.contains(" /{");
        if own.status == Some(404) { is_like(&top) || is_like(&beside) } else { !is_caught_all && is_like(&top) }
    }

    /// The verdict, or how the route is seen to be missing.
    fn presence(&self) -> Result<Verdict, Box<(String, Case)>> {
        let call = call(self.name, self.route, &[]);
        let (answer, variation) = self.ask(call.clone(), false);
        let case = single_case(self.sampler, &variation);
        let seen = |how: &str| {
            Ok(Verdict::Seen(format!(
                "`{} {}` gets {}{how} ({})",
                call.method,
                call.target,
                answer.summary(),
                case.label
            )))
        };
        match answer.status {
            None => Ok(Verdict::Unknown(format!("`{} {}` got no answer", call.method, call.target))),
            Some(405 | 501) => Err((format!("it is answered with {}", answer.summary()), case).into()),
            _ if !self.is_like_nothing(&call, false) => seen(", unlike a path that does not exist"),
            Some(401 | 403) => {
                Ok(Verdict::Unknown("every path is refused; give the scenario `headers` that authenticate".to_owned()))
            }
            Some(404) if !self.is_like_nothing(&call, true) => seen(" until something has been created"),
            Some(404) if self.router_knows(&call) => seen(" from its handler"),
            _ => {
                Err((format!("it is answered with {}, just as a path that does not exist", answer.summary()), case)
                    .into())
            }
        }
    }

    /// A handler's 404 may look like the router's. But a router refuses other methods on a path that it knows,
    /// or lists the ones that it has.
    fn router_knows(&self, call: &Call) -> bool {
        let [odd, options] =
            ["PROPFIND", "OPTIONS"].map(|method| Call { method: method.into(), body: None, ..call.clone() });
        let lists_it = |header: &String| header.starts_with("allow:") && header.contains(&call.method);
        (self.ask(odd.clone(), false).0.status == Some(405) && !self.is_like_nothing(&odd, false))
            || (self.ask(options.clone(), false).0.headers.iter().any(lists_it)
                && !self.is_like_nothing(&options, false))
    }

    /// `Ok` if it has an effect; otherwise the case in which it was taken and had none, if there is one.
    fn field(&self, part: Part, name: &str, field: &RouteField) -> Result<(), Option<Case>> {
        let own = values(field);
        let fields = [(Part::Query, &self.route.query), (Part::Body, &self.route.body)];
        let usual: Vec<(Part, &str, Value)> = fields
            .iter()
            .flat_map(|(part, fields)| {
                fields.iter().map(|(name, field)| (*part, name.as_str(), values(field).swap_remove(0)))
            })
            .collect();
        let all: Vec<Change> = usual.iter().map(|(part, name, value)| (*part, *name, Some(value))).collect();
        let terms =
            Terms { names: vec![name.to_owned()], values: own.iter().map(typed).collect(), program: String::new() };
        let mut silent = None;
        for (others, filled) in [(&[][..], false), (&[][..], true), (&all[..], true)] {
            let ask = |value: Option<&Value>| {
                self.ask(call(self.name, self.route, &[others, &[(part, name, value)]].concat()), filled)
            };
            let is_taken =
                |(answer, _): &(Answer, Variation)| answer.status.is_some_and(|status| status < 400 || status == 404);
            let mut taken =
                (!field.required).then_some(None).into_iter().chain(own.iter().map(Some)).map(ask).filter(is_taken);
            let Some((first_answer, before)) = taken.next() else { continue };
            for (_, after) in taken {
                match (Question {
                    before: (self.sampler, &before),
                    after: (self.sampler, &after),
                    channels: &EFFECTS,
                    terms: &terms,
                })
                .answer()
                {
                    Outcome::Effect(_) => return Ok(()),
                    _ if first_answer.status == Some(404) => {}
                    Outcome::Echo(echo) => drop(silent.get_or_insert(case(self.sampler, &before, &after, Some(&echo)))),
                    Outcome::Same => drop(silent.get_or_insert(case(self.sampler, &before, &after, None))),
                    _ => return Err(None),
                }
            }
        }
        Err(silent)
    }
}

fn result(baselines: &Baselines, id: MemberId, route: &Route) -> MemberResult {
    let name = id.name.clone();
    let servers =
        baselines.samplers.iter().filter(|sampler| sampler.situation.listen.is_some() && route.never_run.is_none());
    let callers: Vec<Caller> =
        servers.map(|sampler| Caller { sampler, registry: baselines.registry, name: &name, route }).collect();
    let lack = baselines
        .lack(|situation| situation.listen.is_some(), "no scenario starts the server; give one `listen`".to_owned());
    let mut result = MemberResult::new(
        id,
        Verdict::Unknown(route.never_run.as_ref().map_or(lack, |reason| format!("never run: {reason}"))),
    );
    let presences: Vec<_> = callers.iter().map(Caller::presence).collect();
    let serving: Vec<&Caller> = callers
        .iter()
        .zip(&presences)
        .filter(|(_, presence)| matches!(presence, Ok(Verdict::Seen(_))))
        .map(|(caller, _)| caller)
        .collect();
    match presences.into_iter().min_by_key(|presence| (presence.is_err(), !matches!(presence, Ok(Verdict::Seen(_))))) {
        Some(Ok(verdict)) => result.verdict = verdict,
        Some(Err(_)) if route.cfg.is_some() => {
            result.verdict = Verdict::Unknown("this build does not have it".to_owned())
        }
        Some(Err(missing)) => (result.verdict, result.unserved) = (Verdict::Refused, Some(*missing)),
        None => {}
    }
    let fields = [(Part::Query, "query", &route.query), (Part::Body, "body", &route.body)];
    for (part, noun, (key, field)) in
        fields.into_iter().flat_map(|(part, noun, fields)| fields.iter().map(move |field| (part, noun, field)))
    {
        let mut results = Vec::new();
        if serving.is_empty()
            || serving
                .iter()
                .any(|caller| caller.field(part, key, field).map_err(|silent| results.push(silent)).is_ok())
        {
            continue;
        }
        match results.into_iter().flatten().next() {
            Some(case) => result.silent_fields.push((format!("{noun} field `{key}`"), case)),
            None => {
                result.verdict = Verdict::Unknown(format!(
                    "it is served, but no two values of its {noun} field `{key}` were accepted; list some under `try` in upheld.toml"
                ))
            }
        }
    }
    result
}

pub(super) fn results(baselines: &Baselines) -> Vec<MemberResult> {
    let ids = baselines
        .registry
        .routes
        .iter()
        .map(|(name, route)| (MemberId::new(Kind::Route, name, "", &["route", name]), route));
    let chosen: Vec<(MemberId, &Route)> = ids.filter(|(id, _)| baselines.scope.includes(id)).collect();
    let judge = |(id, route): (MemberId, &Route)| {
        let whole = baselines.runner.unless_stopped(|| result(baselines, id.clone(), route));
        whole.unwrap_or_else(|| MemberResult::new(id, Verdict::Unknown(baselines.why_stopped())))
    };
    chosen.into_par_iter().map(judge).collect()
}
