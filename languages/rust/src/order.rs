//! Follows the order of a hash map or set to where it shows: a hash, an id or written output.

use rustc_hash::FxHashSet;
use upheld_facts::Unordered;

use super::Scope;
use super::code::Site;
use super::index::{FieldId, FnId, Ty};
use super::library;
use super::serde_shape::{Side, fields, has};
use super::syntax::ir::{BindingId, ExprId, For, Kind, MethodCall, Origin, Pat, Unary};

const ITERATORS: &[&str] =
    &["iter", "into_iter", "iter_mut", "keys", "values", "into_keys", "into_values", "drain", "values_mut"];
/// Calls are followed this deep, in search of a write.
const MAX_DEPTH: usize = 3;

struct Walk<'a> {
    scope: &'a Scope<'a>,
    seen: FxHashSet<Site>,
    partial_sort: Option<Site>,
}

#[derive(Clone, Copy)]
struct Sink {
    site: Site,
    is_hashed: bool,
}

pub(super) fn extract(scope: &Scope) -> Vec<Unordered> {
    let code = scope.code;
    let mut found: Vec<Unordered> = Vec::new();
    for function in scope.everywhere.functions().filter(|id| {
        scope.owns(code.function(*id).krate) && code.function(*id).of_trait.is_none_or(|name| name != "Debug")
    }) {
        let (body, typed) = (code.body(function), code.typed(function));
        for (expr, kind) in body.kinds() {
            let is_map = |ty: &Ty| matches!(ty.foreign_name(), Some("HashMap" | "HashSet"));
            let is_whole = is_shown_whole(scope, Site { function, expr });
            let (map, sequence) = match kind {
                Kind::For(each) => (each.over, each.over),
                Kind::Method(call) if ITERATORS.contains(&call.name.as_str()) => (call.receiver, expr),
                Kind::Call(_, args) if is_whole => (args[0], expr),
                Kind::Template(template)
                    if is_whole && let Some(map) = template.args.iter().find(|arg| is_map(typed.ty(**arg))) =>
                {
                    (*map, expr)
                }
                _ => continue,
            };
            let holder =
                typed.ty(map).adt().filter(|adt| is_whole && code.adt(*adt).syntax.attributes.derives("Serialize"));
            let held = holder.and_then(|adt| {
                let is_plain = |field: &FieldId| {
                    !["with", "serialize_with"].iter().any(|key| has(&code.field(*field).syntax.attributes, key))
                };
                fields(code, adt, Side::Written)
                    .into_iter()
                    .filter(is_plain)
                    .find(|field| is_map(&code.field(*field).ty))
            });
            if !is_map(typed.ty(map)) && held.is_none() {
                continue;
            }
            let mut walk = Walk { scope, seen: FxHashSet::default(), partial_sort: None };
            // Whoever reads a serialized map takes it as a map again, so its order only matters to a hash.
            let sink =
                walk.sequence(Site { function, expr: sequence }, is_whole).filter(|sink| sink.is_hashed || !is_whole);
            let Some(sink) = sink else { continue };
            let named = body.receivers(map).last().unwrap_or(map);
            let name = match &body[named].kind {
                _ if let Some(field) = held => code.field(field).syntax.name.to_string(),
                Kind::Field(_, name) => name.to_string(),
                Kind::Local(binding) => body.bindings[*binding as usize].name.to_string(),
                _ => code.function(function).syntax.name.to_string(),
            };
            let place = code.place_of(Site { function, expr: named });
            if !found
                .iter()
                .any(|known| known.name == name && known.place.file == place.file && known.is_hashed == sink.is_hashed)
            {
                found.push(Unordered {
                    name,
                    place,
                    sink: code.place_of(sink.site),
                    is_hashed: sink.is_hashed,
                    partial_sort: walk.partial_sort.map(|site| code.place_of(site)),
                });
            }
        }
    }
    found
}

/// Whether the expression makes text of a value as a whole: JSON, or `{:?}`.
fn is_shown_whole(scope: &Scope, site: Site) -> bool {
    match scope.code.kind(site) {
        Kind::Call(_, args) if args.len() == 1 => {
            scope.code.typed(site.function).foreign(site.expr).is_some_and(|path| {
                path.krate == "serde_json" && (path.name.starts_with("to_string") || path.name.starts_with("to_vec"))
            })
        }
        Kind::Template(template) => template.holes.iter().any(|(_, is_debug)| *is_debug),
        _ => false,
    }
}

impl Walk<'_> {
    /// The value at `site` has the map's order: as an iterator or a list, or already as text.
    fn sequence(&mut self, site: Site, is_text: bool) -> Option<Sink> {
        let code = self.scope.code;
        let (body, typed) = (code.body(site.function), code.typed(site.function));
        if !self.seen.insert(site) || self.seen.len() > 200 {
            return None;
        }
        let Some(parent) = body.parent(site.expr) else { return self.returned(site.function, is_text) };
        let outer = site.with(parent);
        match &body[parent].kind {
            Kind::For(each) if each.over == site.expr => self.each(outer, each),
            Kind::Method(call) if call.receiver == site.expr => self.method(outer, call, is_text),
            Kind::Method(_) | Kind::Call(..) if let Some(sink) = self.sink_at(outer) => Some(sink),
            Kind::Call(..) if typed.foreign(parent).is_some_and(library::wraps) => self.sequence(outer, is_text),
            Kind::Macro(call) if library::macro_writes(&call.name) => self.sink_at(outer),
            Kind::Macro(call) if library::macro_is_pure(&call.name) => self.sequence(outer, true),
            Kind::Let(statement) => {
                let binding = statement.pat.binding()?;
                is_list_or_text(typed.binding_types[binding as usize].foreign_name())
                    .then(|| self.variable(site.with(parent), binding, is_text))?
            }
            Kind::Block { tail, .. } if *tail == Some(site.expr) => self.sequence(outer, is_text),
            Kind::Return(_) => self.returned(site.function, is_text),
            Kind::Unary(Unary::Borrow | Unary::Deref | Unary::Try, _) | Kind::Template(_) => {
                self.sequence(outer, is_text)
            }
            _ => None,
        }
    }

    fn method(&mut self, site: Site, call: &MethodCall, is_text: bool) -> Option<Sink> {
        let code = self.scope.code;
        match call.name.as_str() {
            "for_each" | "try_for_each" => self.writes(site.with(*call.args.first()?), site.expr, 0),
            "hash" => Some(Sink { site, is_hashed: true }),
            "join" | "concat" => self.sequence(site, true),
            "collect" => is_list_or_text(code.typed(site.function).ty(site.expr).foreign_name())
                .then(|| self.sequence(site, is_text))?,
            "map" | "filter_map" | "flat_map" | "flatten" | "enumerate" | "chain" | "as_bytes" | "collect_vec" => {
                self.sequence(site, is_text)
            }
            name if library::keeps_type(name) || library::converts(name) || library::unwraps(name) => {
                self.sequence(site, is_text)
            }
            _ => None,
        }
    }

    /// Follows the uses of a variable after `from`, up to a sort that leaves no ties.
    fn variable(&mut self, from: Site, binding: BindingId, is_text: bool) -> Option<Sink> {
        let body = self.scope.code.body(from.function);
        for used in body.uses(binding).filter(|used| *used > from.expr) {
            match body.called_on(used).filter(|(_, call)| call.name.contains("sort")) {
                Some((sort, call)) if self.leaves_ties(from.function, call) => {
                    self.partial_sort = Some(from.with(sort))
                }
                Some(_) => return None,
                // Whoever gets to change it may sort it.
                None if body
                    .parent(used)
                    .is_some_and(|parent| matches!(body[parent].kind, Kind::Unary(Unary::BorrowMut, _))) =>
                {
                    return None;
                }
                None if let Some(sink) = self.sequence(from.with(used), is_text) => return Some(sink),
                None => {}
            }
        }
        None
    }

    /// Whether a sort of a map's pairs looks at the values alone.
    fn leaves_ties(&self, function: FnId, sort: &MethodCall) -> bool {
        let body = self.scope.code.body(function);
        let Some(Kind::Closure(params, key)) = sort.args.first().map(|arg| &body[*arg].kind) else { return false };
        let is_value_only = |pat: &Pat| match pat {
            Pat::Tuple(pair) => {
                matches!(&pair[..], [key, _] if key.binding().is_none_or(|key| body.uses(key).next().is_none()))
            }
            _ => pat.binding().is_some_and(|item| {
                body.uses(item).all(|used| {
                    body.parent(used)
                        .is_some_and(|parent| matches!(body[parent].kind, Kind::Field(_, name) if name == "1"))
                })
            }),
        };
        params.iter().all(is_value_only)
            && !body.subtree(*key).into_iter().any(|id| body.callee(id).is_some_and(|name| name.starts_with("then")))
    }

    fn returned(&mut self, id: FnId, is_text: bool) -> Option<Sink> {
        let code = self.scope.code;
        let function = code.function(id);
        let output = if function.output.is("Result") || function.output.is("Option") {
            function.output.content()
        } else {
            function.output.clone()
        };
        let is_text = is_text || output.is("String");
        if is_text && names_identity(&function.syntax.name) {
            return Some(Sink { site: Site { function: id, expr: function.syntax.body.root? }, is_hashed: true });
        }
        let calls = code
            .references(id)
            .iter()
            .filter(|_| is_text || output.is("Vec"))
            .filter_map(|reference| code.call_at(*reference));
        calls
            .filter(|call| self.scope.everywhere.runs(call))
            .collect::<Vec<_>>()
            .into_iter()
            .find_map(|call| self.sequence(call, is_text))
    }

    /// A loop shows the order by what it writes, or by the list or text that it builds.
    fn each(&mut self, site: Site, each: &For) -> Option<Sink> {
        let body = self.scope.code.body(site.function);
        self.writes(site.with(each.body), site.expr, 0).or_else(|| {
            let grown = body.subtree(each.body).into_iter().filter_map(|id| match &body[id].kind {
                Kind::Method(call) if matches!(call.name.as_str(), "push" | "push_str" | "extend_from_slice") => {
                    Some((call.receiver, call.name == "push_str"))
                }
                Kind::Assign { target, compound: true, .. }
                    if self.scope.code.typed(site.function).ty(*target).is("String") =>
                {
                    Some((*target, true))
                }
                Kind::Macro(call) if call.name.starts_with("write") => Some((*call.args.first()?, true)),
                _ => None,
            });
            let outer = grown.filter_map(|(target, is_text)| {
                if let Kind::Local(binding) = body[body.peeled(target)].kind { Some((binding, is_text)) } else { None }
            });
            outer.collect::<Vec<_>>().into_iter().find_map(|(binding, is_text)| self.variable(site, binding, is_text))
        })
    }

    /// A write in `region` to something that outlives one round of the loop `repeated`.
    fn writes(&self, region: Site, repeated: ExprId, depth: usize) -> Option<Sink> {
        let code = self.scope.code;
        let (body, typed) = (code.body(region.function), code.typed(region.function));
        let parts = body.subtree(region.expr);
        // A search that stops at its find writes once.
        if depth == 0 && parts.iter().any(|id| matches!(body[*id].kind, Kind::Return(_))) {
            return None;
        }
        let is_shared = |target: ExprId| match body
            .subtree(target)
            .into_iter()
            .find_map(|id| if let Kind::Local(binding) = body[id].kind { Some(binding) } else { None })
        {
            Some(binding) => match body.bindings[binding as usize].origin {
                Origin::Param(_) => true,
                Origin::Pattern(owner) => {
                    depth == 0
                        && !body.ancestors(owner).any(|outer| outer == repeated)
                        && !typed.binding_types[binding as usize].is("String")
                }
            },
            None => false,
        };
        parts.iter().find_map(|id| {
            let site = region.with(*id);
            let target = match &body[*id].kind {
                Kind::Macro(call) if call.name.starts_with("print") => {
                    return self.sink_at(site).filter(|_| depth == 0);
                }
                Kind::Macro(call) => call.args.first().copied(),
                Kind::Method(call) if call.name == "hash" => call.args.first().copied(),
                Kind::Method(call) => Some(call.receiver),
                _ => None,
            };
            let direct = target.filter(|target| is_shared(*target)).and_then(|_| self.sink_at(site));
            let hands_on = || {
                depth < MAX_DEPTH
                    && body.arguments(*id).any(|argument| is_shared(argument) && self.is_writer(site.with(argument)))
            };
            let inside = || {
                typed.targets(*id).iter().find_map(|callee| {
                    self.writes(Site { function: *callee, expr: code.body(*callee).root? }, repeated, depth + 1)
                })
            };
            direct.or_else(|| {
                (!typed.targets(*id).is_empty() && hands_on()).then(inside)?.map(|sink| Sink { site, ..sink })
            })
        })
    }

    /// Whether the argument is something that text or bytes are written to.
    fn is_writer(&self, argument: Site) -> bool {
        let code = self.scope.code;
        let ty = code.typed(argument.function).ty(argument.expr);
        let implements_write = ty.adt().is_some_and(|adt| {
            ["write", "write_str"]
                .iter()
                .any(|name| code.methods(adt, (*name).into()).iter().any(|id| code.function(*id).of_foreign_trait))
        });
        implements_write
            || ty.any(&|ty| {
                ty.foreign_name().is_some_and(|name| {
                    matches!(name, "Write" | "Formatter" | "File" | "BufWriter" | "Stdout")
                        || name.contains("Hasher")
                        || name.starts_with("Sha")
                })
            })
    }

    /// Whether the call or macro at `site` hashes or writes what it is given.
    fn sink_at(&self, site: Site) -> Option<Sink> {
        let code = self.scope.code;
        let (body, typed) = (code.body(site.function), code.typed(site.function));
        let name = body.callee(site.expr)?;
        let is_hasher = |id: ExprId| {
            let variable = if let Kind::Local(binding) = body[body.peeled(id)].kind {
                body.bindings[binding as usize].name.to_lowercase()
            } else {
                String::new()
            };
            ["hash", "digest", "sha", "md5", "crc"].iter().any(|word| variable.contains(word))
                || variable == "h"
                || typed
                    .ty(id)
                    .any(&|ty| ty.foreign_name().is_some_and(|name| name.contains("Hasher") || name.starts_with("Sha")))
        };
        let is_hashed = match &body[site.expr].kind {
            Kind::Macro(call) if library::macro_writes(name) => {
                let to_stderr = call.args.first().is_some_and(|target| {
                    body.subtree(*target).into_iter().any(|id| body.callee(id) == Some("stderr"))
                });
                return (!to_stderr).then_some(Sink { site, is_hashed: false });
            }
            Kind::Method(call) if name == "update" || name.starts_with("write") => is_hasher(call.receiver),
            Kind::Method(_) | Kind::Call(..) => matches!(name, "hash" | "digest" | "hash_one" | "new_v5" | "new_v3"),
            _ => false,
        };
        let is_written = matches!(name, "write_all" | "write_str" | "write_fmt")
            || typed.foreign(site.expr).is_some_and(|path| path.is("fs", "write"));
        (is_hashed || is_written).then_some(Sink { site, is_hashed })
    }
}

/// Whether a collection of this type keeps the order in which it is filled; one of an unknown type is taken to.
fn is_list_or_text(name: Option<&str>) -> bool {
    name.is_none_or(|name| matches!(name, "Vec" | "String" | "Iter" | "VecDeque"))
}

fn names_identity(function: &str) -> bool {
    function
        .split('_')
        .any(|word| matches!(word, "id" | "identity" | "key" | "fingerprint" | "signature" | "hash" | "digest"))
}
