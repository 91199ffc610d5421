//! What clients in the workspace send to its routes and read from them, beside what the handlers read and send.

use upheld_facts::{Exchange, Message, WireField};
use upheld_registry as registry;

use super::code::Site;
use super::eval::{Evaluator, Value};
use super::index::{AdtId, FnId, Head, Loc, Ty};
use super::routes::Served;
use super::serde_shape::{Side, field_names, fields, has, is_record, is_required};
use super::syntax::ir::{HOLE, Kind, Origin};
use super::{Scope, target};

/// The parameter of `handler` that `extractor` (`Json`, `Query` or `Form`) fills, and the type inside.
pub(super) fn extracted<'a>(scope: &Scope<'a>, handler: FnId, extractor: &str) -> Option<(usize, &'a Ty)> {
    let unwrapped = |ty: &'a Ty| if ty.is("Option") || ty.is("Result") { ty.args().first().unwrap_or(ty) } else { ty };
    let params = scope.code.function(handler).params.iter().map(unwrapped).enumerate();
    params.filter(|(_, ty)| ty.is(extractor)).find_map(|(number, ty)| Some((number, ty.args().first()?)))
}

/// Lists the fields of the handler's query and body.
pub(super) fn describe(scope: &Scope, handler: FnId, route: &mut registry::Route) {
    for (extractor, listed) in [("Query", &mut route.query), ("Json", &mut route.body)] {
        let message = extracted(scope, handler, extractor).and_then(|(_, ty)| of_type(scope, ty.adt()?, Side::Read, 0));
        for field in message.into_iter().flat_map(|message| message.fields) {
            listed.entry(field.names[0].clone()).or_default().required = field.required;
        }
    }
    route.about = super::cli::summary(&scope.code.function(handler).syntax.attributes.doc);
    route.streaming = scope.code.function(handler).output.any(&|ty| ty.is("Sse"));
}

fn of_type(scope: &Scope, adt: AdtId, side: Side, depth: usize) -> Option<Message> {
    let code = scope.code;
    let syntax = Some(code.adt(adt).syntax).filter(|_| is_record(code, adt, side) && depth < 8)?;
    let place = code.place(Loc::of(code.adt(adt).file, syntax.pos, &syntax.name));
    let mut message = Message { place, fields: Vec::new(), open: has(&syntax.attributes, "tag") };
    for id in fields(code, adt, side) {
        let field = code.field(id);
        if !has(&field.syntax.attributes, "flatten") {
            message.fields.push(WireField {
                names: field_names(code, id, side),
                place: code.place(code.field_loc(id)),
                required: is_required(code, id),
            });
        } else if let Some(inner) = field.ty.adt().and_then(|inner| of_type(scope, inner, side, depth + 1)) {
            message.fields.extend(inner.fields);
            message.open |= inner.open;
        } else {
            message.open = true;
        }
    }
    Some(message)
}

/// The fields of a value that is serialized: a struct, a `json!` object or a list of pairs.
fn sent(scope: &Scope, site: Site) -> Option<Message> {
    let code = scope.code;
    let body = code.body(site.function);
    let site = site.with(body.peeled(site.expr));
    if let Some(adt) = code.typed(site.function).ty(site.expr).adt() {
        return of_type(scope, adt, Side::Written, 0);
    }
    let keys: Vec<u32> = match code.kind(site) {
        Kind::Object(entries) => entries.iter().map(|(key, _)| *key).collect(),
        Kind::Array(pairs) => pairs
            .iter()
            .map(|pair| if let Kind::Tuple(pair) = &body[*pair].kind { pair.first().copied() } else { None })
            .collect::<Option<_>>()?,
        Kind::Local(binding)
            if let Origin::Pattern(owner) = body.bindings[*binding as usize].origin
                && let Kind::Let(statement) = &body[owner].kind =>
        {
            let is_changed = body.uses(*binding).any(|used| used < site.expr);
            return sent(scope, site.with(statement.init?))
                .map(|message| Message { open: message.open || is_changed, ..message });
        }
        _ => return None,
    };
    let fields: Vec<WireField> = keys.iter().filter_map(|key| named(scope, site.with(*key))).collect();
    Some(Message { place: code.place_of(site), open: fields.len() < keys.len(), fields })
}

fn named(scope: &Scope, key: Site) -> Option<WireField> {
    Some(WireField {
        names: vec![scope.eval.value(key).text()?.to_owned()],
        place: scope.code.place_of(key),
        required: false,
    })
}

/// The keys that are looked up in an untyped value, which is in the variable `binding`.
fn looked_up(scope: &Scope, function: FnId, binding: u32) -> Option<Message> {
    let body = scope.code.body(function);
    let key_at = |used: u32| match body[body.parent(used)?].kind {
        Kind::Binary(super::syntax::ir::Binary::Index, _, key) => Some(key),
        _ => {
            body.called_on(used).filter(|(_, call)| call.name == "get").and_then(|(_, call)| call.args.first().copied())
        }
    };
    let keys: Vec<Option<WireField>> =
        body.uses(binding).map(|used| named(scope, Site { function, expr: key_at(used)? })).collect();
    let open = keys.iter().any(Option::is_none);
    let fields: Vec<WireField> = keys.into_iter().flatten().collect();
    Some(Message { place: fields.first()?.place.clone(), fields, open })
}

fn read_by(scope: &Scope, handler: FnId, extractor: &str) -> Option<Message> {
    let (number, ty) = extracted(scope, handler, extractor)?;
    let mut bound = None;
    scope.code.function(handler).syntax.params[number].0.each(&mut |pat| bound = bound.or(pat.binding()));
    ty.adt().map_or_else(|| looked_up(scope, handler, bound?), |adt| of_type(scope, adt, Side::Read, 0))
}

/// Everything that the handler may answer with.
fn answered_by(scope: &Scope, handler: FnId) -> Option<Message> {
    let code = scope.code;
    let mut declared = None;
    code.function(handler)
        .output
        .each(&mut |ty| declared = declared.or(ty.args().first().filter(|_| ty.is("Json")).and_then(Ty::adt)));
    if let Some(adt) = declared {
        return of_type(scope, adt, Side::Written, 0);
    }
    let calls = code.typed(handler).foreign_calls.iter().filter(|(name, _)| *name == "Json" || *name == "json");
    let answers = calls
        .filter_map(|(_, call)| code.body(handler).arguments(*call).last())
        .map(|expr| sent(scope, Site { function: handler, expr }));
    answers.collect::<Option<Vec<Message>>>()?.into_iter().reduce(|all, next| Message {
        fields: [all.fields, next.fields].concat(),
        open: all.open || next.open,
        ..all
    })
}

/// Whether a client's `url`, which may have holes, leads to the route at `path`.
fn leads_to(url: &str, path: &str) -> bool {
    let without_query = url.split('?').next().unwrap_or(url);
    let (host, after_scheme) =
        without_query.split_once("://").map_or((HOLE.to_string(), without_query), |(_, rest)| {
            (rest.split('/').next().unwrap_or_default().to_owned(), rest)
        });
    let is_local = host.contains(HOLE) || host.starts_with("localhost") || host.starts_with("127.");
    let (asked, served): (Vec<&str>, Vec<&str>) =
        (after_scheme.split('/').skip(1).collect(), path.split('/').skip(1).collect());
    is_local && asked.len() == served.len() && asked.iter().zip(&served).all(|(a, s)| a == s || s.starts_with('{'))
}

/// A call such as `post(url)`, with the methods that are called on its result.
struct Request<'a> {
    site: Site,
    chain: Vec<(u32, &'a str)>,
    /// The call of the function around it, where that is a helper which is given the path.
    caller: Option<Site>,
}

pub(super) fn exchanges(scope: &Scope, served: &[Served]) -> Vec<Exchange> {
    let code = scope.code;
    let mut found = Vec::new();
    let calls = code.foreign_calls(&["get", "post", "put", "patch", "delete"]);
    let anywhere = Evaluator::new(code, scope.everywhere);
    for site in calls.filter(|site| !served.is_empty() && scope.everywhere.runs(site)) {
        let body = code.body(site.function);
        let chain: Vec<(u32, &str)> =
            std::iter::successors(body.called_on(site.expr), |(call, _)| body.called_on(*call))
                .map(|(id, call)| (id, call.name.as_str()))
                .collect();
        let is_sent = chain.iter().any(|(_, name)| name.starts_with("send") || matches!(*name, "call" | "json"));
        let Some(url) = body.arguments(site.expr).last().filter(|_| is_sent).map(|url| site.with(url)) else {
            continue;
        };
        let callers = code.references(site.function).iter().filter(|caller| scope.everywhere.runs(caller));
        let callers = callers.filter_map(|reference| code.call_at(*reference)).map(Some);
        let takes_body = chain
            .iter()
            .any(|(call, _)| code.argument(site.with(*call), 1).is_some_and(|given| parameter(scope, given).is_some()));
        let is_helper = takes_body || !matches!(anywhere.value(url), Value::Text(url, _) if url.contains('/'));
        for caller in if is_helper { callers.collect() } else { vec![None] } {
            let Value::Text(url, _) = caller.map_or_else(|| anywhere.value(url), |call| anywhere.value_in(url, call))
            else {
                continue;
            };
            found.extend(Request { site, chain: chain.clone(), caller }.exchanges(scope, served, &url));
        }
    }
    found
}

/// The number of the parameter that the expression at `site` is.
fn parameter(scope: &Scope, site: Site) -> Option<usize> {
    let body = scope.code.body(site.function);
    let Kind::Local(binding) = body[body.peeled(site.expr)].kind else { return None };
    if let Origin::Param(number) = body.bindings[binding as usize].origin { Some(number as usize) } else { None }
}

impl Request<'_> {
    fn exchanges(&self, scope: &Scope, served: &[Served], url: &str) -> Vec<Exchange> {
        let code = scope.code;
        let method = code.body(self.site.function).callee(self.site.expr).unwrap_or_default().to_uppercase();
        let is_meant = |served: &&Served| {
            served.route.name.split_once(' ').is_some_and(|(verb, path)| verb == method && leads_to(url, path))
        };
        let most_exact = served.iter().filter(is_meant).min_by_key(|served| served.route.name.matches('{').count());
        let Some((route, handler)) = most_exact.and_then(|served| Some((&served.route.name, served.handler?))) else {
            return Vec::new();
        };
        let of_payload = |(call, name): &(u32, &str)| {
            let extractor = match *name {
                "json" | "send_json" => "Json",
                "query" => "Query",
                "form" => "Form",
                _ => return None,
            };
            let payload = code.argument(self.site.with(*call), 1)?;
            let given =
                self.caller.zip(parameter(scope, payload)).and_then(|(call, number)| code.argument(call, number));
            let mut sent = sent(scope, given.unwrap_or(payload))?;
            sent.open |= extractor == "Query"
                && (url.contains('?') || self.chain.iter().filter(|(_, other)| other == name).count() > 1);
            Some(Exchange { route: route.clone(), is_answer: false, sent, read: read_by(scope, handler, extractor)? })
        };
        let answer = answered_by(scope, handler).zip(self.answer(scope));
        let answer = answer.map(|(sent, read)| Exchange { route: route.clone(), is_answer: true, sent, read });
        self.chain.iter().filter_map(of_payload).chain(answer).collect()
    }

    fn answer(&self, scope: &Scope) -> Option<Message> {
        let code = scope.code;
        let end = self.site.with(self.chain.last().map_or(self.site.expr, |(call, _)| *call));
        match self.caller.filter(|_| code.function(end.function).output.has(Head::Generic)) {
            Some(call) => of_type(scope, *target::types_at(code, call).first()?, Side::Read, 0),
            None => decoded(scope, end, &self.chain),
        }
    }
}

/// What the client reads of the answer: in the chain that ends at `end`, or from the variable that holds it.
fn decoded(scope: &Scope, end: Site, chain: &[(u32, &str)]) -> Option<Message> {
    let code = scope.code;
    let body = code.body(end.function);
    let variable_of = |id: u32| {
        body.ancestors(id)
            .take(4)
            .find_map(|outer| if let Kind::Let(statement) = &body[outer].kind { statement.pat.binding() } else { None })
    };
    let later = variable_of(end.expr)
        .into_iter()
        .flat_map(|binding| body.uses(binding))
        .filter(|used| !body.is_conditional(*used));
    let later = later
        .flat_map(|used| std::iter::successors(body.called_on(used), |(call, _)| body.called_on(*call)))
        .map(|(id, call)| (id, call.name.as_str()));
    let (call, _) = chain
        .iter()
        .copied()
        .chain(later)
        .find(|(call, name)| name.ends_with("json") && body.arguments(*call).count() == 1)?;
    match target::types_at(code, end.with(call))[..] {
        [adt] => of_type(scope, adt, Side::Read, 0),
        [] => looked_up(scope, end.function, variable_of(call)?),
        _ => None,
    }
}
