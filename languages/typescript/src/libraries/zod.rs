//! zod's schemas of objects, where they are given the environment or a configuration file.

use rustc_hash::FxHashMap;
use upheld_facts::code::{Name, name};
use upheld_facts::graph::{Call, Data, Graph, Invocation, Kind, NodeId, ObjectId, Site};
use upheld_facts::interface::{SettingDraft, VariableDraft, is_named_as_configuration, typed_value};
use upheld_facts::{SettingShape, Way};
use upheld_registry::ValueType;

use super::{Models, chain};

const OBJECT: &str = "zod.Object";
const MOST_NESTED: usize = 8;
/// These leave the keys as they are.
const SAME: &[&str] = &[
    "optional",
    "nullable",
    "nullish",
    "default",
    "prefault",
    "describe",
    "strict",
    "strip",
    "partial",
    "refine",
    "superRefine",
    "readonly",
    "meta",
];

#[derive(Clone, Default)]
pub(super) struct Schema {
    /// The tables of its keys, and the schemas whose keys it has too.
    parts: Vec<NodeId>,
    is_open: bool,
}

impl Models {
    pub(super) fn zod_call(&mut self, graph: &mut Graph, invocation: Invocation, call: &Call) -> Option<ObjectId> {
        match (invocation.name, invocation.receiver) {
            ("object" | "strictObject" | "looseObject", None)
            | ("extend" | "merge" | "passthrough" | "loose" | "catchall", Some(_)) => {
                let schema = self.make(graph, invocation, OBJECT);
                let parts = invocation
                    .receiver
                    .map(|it| graph.holding(it))
                    .into_iter()
                    .chain(call.arg(0).filter(|_| invocation.name != "catchall"))
                    .collect();
                self.schemas.insert(
                    schema,
                    Schema {
                        parts,
                        is_open: !matches!(invocation.name, "object" | "strictObject" | "extend" | "merge"),
                    },
                );
                Some(schema)
            }
            (own, Some(schema)) if SAME.contains(&own) => Some(schema).inspect(|schema| chain(graph, call, *schema)),
            ("parse" | "parseAsync" | "safeParse" | "safeParseAsync", Some(schema)) => {
                let record =
                    *self.made.entry((invocation.call, None)).or_insert_with(|| graph.object(Kind::Record, call.site));
                let mut values = graph.holding(record);
                graph.spread_into(values, call.arg(0)?, call.site);
                if invocation.name.starts_with("safe") {
                    let (result, verdict) = (graph.object(Kind::Table, call.site), graph.node());
                    graph.add_unknown(verdict);
                    [("data", values), ("success", verdict), ("error", verdict)]
                        .into_iter()
                        .for_each(|(key, it)| graph.store(result, name(key), it, call.site));
                    values = graph.holding(result);
                }
                graph.copy(values, call.result());
                Some(schema)
            }
            _ => None,
        }
    }

    /// The keys of a schema, each with its own schema, and whether it takes more.
    fn keys(&self, graph: &Graph, schema: ObjectId, depth: usize) -> (Vec<(Name, NodeId, Site)>, bool) {
        let Some(own) = self.schemas.get(&schema).filter(|_| depth < MOST_NESTED) else { return (Vec::new(), true) };
        let objects = own.parts.iter().flat_map(|part| graph.values(*part));
        let each = objects.map(|it| {
            if graph.kind(*it) == Kind::Library(OBJECT) { self.keys(graph, *it, depth + 1) } else { graph.entries(*it) }
        });
        each.fold((Vec::new(), own.is_open), |(all, any_open), (keys, is_open)| {
            ([keys, all].concat(), any_open || is_open)
        })
    }

    /// Each schema that is given a configuration file, with the call and its record.
    fn configurations(&self, graph: &Graph) -> Vec<(ObjectId, Call, ObjectId)> {
        let parses = self
            .calls_of(graph, &["zod"])
            .into_iter()
            .filter(|(it, _, call)| it.name.contains("arse") && is_named_as_configuration(&call.written));
        let is_document = |it: ObjectId| graph.kind(it) == Kind::Data(Data::Document);
        let with_record =
            parses.filter_map(|(it, schema, call)| Some((schema, *self.made.get(&(it.call, None))?, call)));
        with_record
            .filter(|(_, record, _)| graph.is_made_from(*record, is_document))
            .map(|(schema, record, call)| (schema, call, record))
            .collect()
    }

    /// Calls `visit` for each key below `schema`, with the field that has its value. A nested schema gets a record too.
    fn walk(
        &mut self,
        graph: &mut Graph,
        schema: ObjectId,
        record: ObjectId,
        prefix: &str,
        visit: &mut dyn FnMut(String, Site, NodeId, NodeId, SettingShape),
    ) {
        for (key, own, site) in self
            .keys(graph, schema, prefix.matches('.').count())
            .0
            .into_iter()
            .filter(|(key, ..)| !key.is_empty() && !key.contains('.'))
        {
            let (field, inner) = (graph.field(record, key), graph.of_type(own, |_| true));
            let [inner] = inner[..] else {
                visit(format!("{prefix}{key}"), site, own, field, SettingShape::Value);
                continue;
            };
            let nested = *self.nested.entry((record, key)).or_insert_with(|| graph.object(Kind::Record, site));
            graph.add(field, nested);
            let shape = if self.keys(graph, inner, 0).1 { SettingShape::OpenTable } else { SettingShape::Table };
            visit(format!("{prefix}{key}"), site, own, field, shape);
            self.walk(graph, inner, nested, &format!("{prefix}{key}."), visit);
        }
    }

    pub(super) fn start_zod(&mut self, graph: &mut Graph) {
        for (schema, _, record) in self.configurations(graph) {
            self.walk(graph, schema, record, "", &mut |_, _, _, _, _| {});
        }
    }

    pub(super) fn declare_zod(&mut self, graph: &mut Graph) {
        let environment = graph.foreign("process.env");
        for (invocation, schema, _) in
            self.calls_of(graph, &["zod"]).into_iter().filter(|(it, ..)| it.name.contains("arse"))
        {
            let record = self
                .made
                .get(&(invocation.call, None))
                .copied()
                .filter(|it| graph.is_made_from(*it, |own| own == environment));
            for (record, (key, _, site)) in record
                .into_iter()
                .flat_map(|it| self.keys(graph, schema, 0).0.into_iter().map(move |key| (it, key)))
                .collect::<Vec<_>>()
            {
                self.declared.variables.push(VariableDraft {
                    name: key.to_string(),
                    way: Way::Read,
                    site,
                    sources: vec![graph.field(record, key)],
                });
            }
        }
        let all = self.configurations(graph);
        let made_by: FxHashMap<NodeId, usize> =
            graph.calls.iter().zip(0..).filter(|_| !all.is_empty()).map(|(call, id)| (call.result(), id)).collect();
        let count = all.iter().map(|(schema, ..)| schema).collect::<rustc_hash::FxHashSet<_>>().len();
        for (schema, call, record) in all {
            let mut found = Vec::new();
            self.walk(graph, schema, record, "", &mut |key, site, own, field, shape| {
                found.push((SettingDraft { shape, ..SettingDraft::new(key, site, vec![field]) }, own))
            });
            for (mut draft, own) in found {
                (draft.loaded_at, draft.certain, draft.whole) = (call.site, count == 1, Some(record));
                describe(graph, &made_by, own, &mut draft);
                self.declared.settings.push(draft);
            }
            let open = SettingDraft {
                shape: SettingShape::OpenTable,
                ..SettingDraft::new(String::new(), call.site, Vec::new())
            };
            self.declared.settings.extend(self.keys(graph, schema, 0).1.then_some(open));
        }
    }
}

/// Follows a chain such as `z.number().default(3).describe("…")` from its end.
fn describe(graph: &Graph, made_by: &FxHashMap<NodeId, usize>, own: NodeId, draft: &mut SettingDraft) {
    let made = |node: NodeId| made_by.get(&node).map(|id| &graph.calls[*id]);
    let mut default = None;
    draft.doc = upheld_facts::words::comment_at(&graph.unit(draft.site).text, draft.site.span.start as usize);
    for call in
        std::iter::successors(graph.inputs(own).find_map(|(node, _)| made(node)), |call| made(call.callee)).take(20)
    {
        match call.method.unwrap_or_default().as_str() {
            "default" => default = call.arg(0).and_then(|it| graph.text(it)),
            "describe" => draft.doc = graph.prose(call.arg(0)),
            "string" | "enum" => draft.declared.value_type = draft.declared.value_type.or(Some(ValueType::String)),
            "boolean" => draft.declared.value_type = draft.declared.value_type.or(Some(ValueType::Boolean)),
            "number" => draft.declared.value_type = draft.declared.value_type.or(Some(ValueType::Float)),
            "int" => draft.declared.value_type = Some(ValueType::Integer),
            "array" => draft.declared.value_type = Some(ValueType::Array),
            _ => {}
        }
    }
    draft.declared.default = default.and_then(|text| typed_value(&text, draft.declared.value_type));
}
