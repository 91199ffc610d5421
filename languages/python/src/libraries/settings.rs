//! pydantic-settings, and the data classes that a file is loaded into.

use rustc_hash::FxHashSet;
use upheld_facts::code::{Slot, name};
use upheld_facts::graph::{Call, Data, Graph, Invocation, Kind, NodeId, ObjectId};
use upheld_facts::interface::{Key, SettingDraft, VariableDraft, is_named_as_configuration, settings_of, typed_value};
use upheld_facts::{SettingShape, Way};

use super::{Models, keyword};

const SETTINGS: &str = "pydantic_settings.BaseSettings";

impl Models {
    pub(super) fn settings_call(&mut self, graph: &mut Graph, invocation: Invocation, call: &Call) -> Option<()> {
        let (class, data) = match (invocation.owner, invocation.name) {
            ("pydantic" | "dataclasses" | "attrs" | "msgspec", "Field" | "field" | "ib") => {
                self.make(graph, invocation, "pydantic.Field");
                call.args.iter().for_each(|(_, value)| graph.give(*value, call.site));
                return Some(());
            }
            ("pydantic", "AliasChoices") => {
                call.positional().for_each(|alias| graph.copy(alias, call.result()));
                return Some(());
            }
            ("dataclasses" | "attrs", "fields" | "is_dataclass") => {
                graph.answer(invocation.call, None);
                return Some(());
            }
            ("pydantic.BaseModel" | SETTINGS, "model_copy" | "copy") => {
                (call.callee, keyword(graph, call, "update").unwrap_or(call.callee))
            }
            ("pydantic.BaseModel" | SETTINGS, "model_dump" | "dict") => {
                let table = graph.object(Kind::Table, call.site);
                graph.spread(table, invocation.receiver?);
                graph.add(call.result(), table);
                return Some(());
            }
            ("pydantic.BaseModel" | SETTINGS, own)
                if own.starts_with("model_validate") || own.starts_with("parse_") =>
            {
                (call.callee, call.arg(0)?)
            }
            ("dacite", "from_dict") => (call.arg(0).or(call.named("data_class"))?, call.arg(1).or(call.named("data"))?),
            ("cattrs" | "cattr" | "msgspec", "structure" | "convert") => {
                (call.arg(1).or(call.named("type"))?, call.arg(0)?)
            }
            _ => return None,
        };
        graph.fill(class, data, call.result(), call.site);
        Some(())
    }

    pub(super) fn declare_settings(&mut self, graph: &mut Graph) {
        let is_file = |object: &ObjectId| matches!(graph.kind(*object), Kind::Data(Data::Document | Data::File));
        let is_loaded =
            |own: ObjectId| graph.is_made_from(own, |it| is_file(&it) || graph.unnamed_values(it).iter().any(is_file));
        let is_mapped =
            |own: ObjectId| graph.entries(own).0.iter().any(|(_, field, _)| graph.holds(*field, Data::Document));
        let has_variables = |own: ObjectId| graph.foreign_bases(own).contains(&name(SETTINGS));
        let is_own = |own: ObjectId| graph.class(own).is_some_and(|(class, _)| is_named_as_configuration(&class.name));
        let bases: FxHashSet<ObjectId> =
            graph.instances().flat_map(|own| graph.lineage(own).into_iter().skip(1)).collect();
        let candidates = graph.instances().filter(|own| graph.is_data(*own));
        let roots = candidates.filter(|own| {
            has_variables(*own) && !bases.contains(own) || is_own(*own) && (is_loaded(*own) || is_mapped(*own))
        });
        let roots: Vec<(ObjectId, bool, bool)> =
            roots.map(|own| (own, has_variables(own), has_variables(own) || is_loaded(own))).collect();
        let all: Vec<Vec<SettingDraft>> = roots
            .iter()
            .map(|(root, has_variables, is_whole)| self.load(graph, *root, *has_variables, *is_whole))
            .collect();
        let nested = |graph: &Graph, source: NodeId| -> Vec<ObjectId> {
            let values = graph.values(source).iter();
            values.flat_map(|it| [it].into_iter().chain(graph.unnamed_values(*it))).copied().collect()
        };
        let tables = all.iter().flatten().filter(|draft| draft.shape != SettingShape::Value);
        let inner: FxHashSet<ObjectId> =
            tables.flat_map(|draft| &draft.sources).flat_map(|source| nested(graph, *source)).collect();
        let count = roots.iter().filter(|(root, has_variables, _)| !inner.contains(root) && !has_variables).count();
        for ((root, has_variables, _), mut drafts) in roots.into_iter().zip(all) {
            if !inner.contains(&root) {
                drafts.iter_mut().for_each(|draft| draft.certain &= has_variables || count == 1);
                self.declared.settings.extend(drafts);
                continue;
            }
            // Its keys are listed below the table that holds it, and it reads variables of its own.
            let own = drafts.into_iter().filter_map(|it| {
                Some(VariableDraft { name: it.declared.env?, way: Way::Setting, site: it.site, sources: it.sources })
            });
            self.declared.variables.extend(own);
        }
    }

    /// Unless the class `is_whole`, the program copies keys into its fields one by one, and may rename them.
    fn load(&mut self, graph: &mut Graph, root: ObjectId, has_variables: bool, is_whole: bool) -> Vec<SettingDraft> {
        let document = graph.data(Data::Document);
        let asked_for: FxHashSet<_> = graph.loaded(document).into_iter().map(|(key, _)| key).collect();
        let mut aliases: Vec<(NodeId, Vec<String>)> = Vec::new();
        let mut describe = |graph: &mut Graph, slot: &Slot, draft: &mut SettingDraft| {
            let described =
                [slot.default, slot.values].into_iter().flatten().map(|var| graph.var(draft.site.frame, var));
            let field = described
                .flat_map(|node| graph.of_type(node, |own| own == "pydantic.Field"))
                .find_map(|it| self.origin(graph, it));
            let mut key = slot.name.to_string();
            if let Some((_, call)) = field {
                let default = call.named("default").or(call.arg(0)).and_then(|default| graph.text(default));
                draft.declared.default = default
                    .and_then(|text| typed_value(&text, draft.declared.value_type))
                    .or(draft.declared.default.take());
                draft.doc = Some(graph.prose(call.named("description")))
                    .filter(|it| !it.is_empty())
                    .unwrap_or(draft.doc.clone());
                let alias = ["validation_alias", "alias", "env"].iter().find_map(|own| call.named(own));
                let names =
                    alias.map(|alias| graph.strings(alias).unwrap_or_else(|| vec!["*".to_owned()])).unwrap_or_default();
                if let Some(first) = names.first().filter(|_| !has_variables) {
                    key.clone_from(first);
                }
                aliases.push((draft.sources[0], names));
                if call.named("init").is_some() || graph.truth(call.named("exclude")) {
                    return Key::Skipped;
                }
            }
            draft.certain = is_whole;
            graph.add_unknown(draft.sources[0]);
            match key.starts_with(['_', '*']) || key == "model_config" || !(is_whole || asked_for.contains(&slot.name))
            {
                true => Key::Skipped,
                false => Key::Named(key),
            }
        };
        let site = graph.site(root);
        let mut drafts = settings_of(graph, root, "", site, &mut describe);
        let is_open = !is_whole
            || option(graph, root, "alias_generator").is_some()
            || option(graph, root, "extra").is_some_and(|it| graph.text(it).as_deref() == Some("allow"));
        if is_open || has_variables {
            drafts
                .iter_mut()
                .filter(|draft| draft.shape == SettingShape::Table && is_open)
                .for_each(|draft| draft.shape = SettingShape::OpenTable);
            self.declared.other_keys.extend(asked_for.iter().map(|key| key.to_string()));
            drafts.extend(is_open.then(|| SettingDraft {
                shape: SettingShape::OpenTable,
                ..SettingDraft::new(String::new(), site, Vec::new())
            }));
        }
        if has_variables {
            self.name_variables(graph, root, &mut drafts, &aliases);
        }
        drafts
    }

    fn name_variables(
        &mut self,
        graph: &mut Graph,
        root: ObjectId,
        drafts: &mut [SettingDraft],
        aliases: &[(NodeId, Vec<String>)],
    ) {
        let mut text = |own: &str| option(graph, root, own).map(|it| graph.text(it).unwrap_or_else(|| "*".to_owned()));
        let (prefix, delimiter) = (text("env_prefix").unwrap_or_default(), text("env_nested_delimiter"));
        for draft in drafts
            .iter_mut()
            .filter(|draft| !draft.sources.is_empty() && (delimiter.is_some() || !draft.key.contains('.')))
        {
            let own = format!(
                "{prefix}{}",
                draft.key.replace("<name>", "*").replace('.', delimiter.as_deref().unwrap_or_default())
            );
            let given = aliases
                .iter()
                .find(|(source, names)| *source == draft.sources[0] && !names.is_empty() && !draft.key.contains('.'));
            let mut names: Vec<String> = given
                .map_or(vec![own.clone()], |(_, names)| names.clone())
                .iter()
                .map(|it| it.to_uppercase())
                .collect();
            names.extend(
                delimiter
                    .iter()
                    .filter(|_| draft.shape == SettingShape::Value)
                    .map(|it| format!("{own}{it}*").to_uppercase()),
            );
            draft.declared.env = (!names[0].contains('*')).then(|| names.remove(0));
            self.declared.variables.extend(names.into_iter().map(|name| VariableDraft {
                name,
                way: Way::Setting,
                site: draft.site,
                sources: draft.sources.clone(),
            }));
        }
    }
}

/// An option of a pydantic model, from `model_config` or from its class `Config`.
fn option(graph: &mut Graph, root: ObjectId, own: &str) -> Option<NodeId> {
    let holders = graph
        .lineage(root)
        .into_iter()
        .flat_map(|class| ["model_config", "Config"].map(|holder| graph.stored(class, holder)));
    holders.collect::<Vec<_>>().into_iter().find_map(|holder| graph.entry(holder, own))
}
