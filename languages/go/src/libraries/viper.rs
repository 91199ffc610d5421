//! viper: the keys that it is asked for or loads into a struct, and the flags and variables that fill them.

use upheld_facts::graph::{Call, Graph, Invocation, Link, NodeId, Site};
use upheld_facts::interface::{SettingDraft, VariableDraft, typed_value};
use upheld_facts::words::bare;
use upheld_facts::{Fate, HOLE, SettingShape, Way};
use upheld_registry::ValueType;

use super::settings::{Format, load};
use super::tagged::structs;
use super::{About, Models};

/// All instances are taken for one.
#[derive(Default)]
struct Keys {
    all: Vec<SettingDraft>,
    /// The results of the calls whose key is not known.
    unknown: Vec<(NodeId, Site)>,
}

impl Keys {
    fn entry(&mut self, key: &str, site: Site) -> &mut SettingDraft {
        let at = self.all.iter().position(|own| own.key.eq_ignore_ascii_case(key)).unwrap_or_else(|| {
            self.all.push(SettingDraft::new(key.to_owned(), site, Vec::new()));
            self.all.len() - 1
        });
        &mut self.all[at]
    }

    /// Where a value goes that is put under `key`: to whoever asks for it, or for a table around it.
    fn readers(&self, key: &str) -> Vec<NodeId> {
        let key = format!("{}.", key.to_lowercase());
        let is_meant = |own: &&SettingDraft| {
            let own_key = format!("{}.", own.key.to_lowercase());
            own_key == key || own.shape != SettingShape::Table && key.starts_with(&own_key) || own_key.starts_with(&key)
        };
        self.all.iter().filter(is_meant).flat_map(|own| own.sources.iter().copied()).collect()
    }
}

fn is_key(text: &str) -> bool {
    !text.contains([HOLE, ' ']) && !text.split('.').any(str::is_empty)
}

impl Models<'_> {
    pub(super) fn viper_call(&mut self, graph: &mut Graph, invocation: Invocation, call: &Call) -> About {
        match invocation.name {
            "New" | "NewWithOptions" | "GetViper" | "Sub" => {
                let viper = graph.any_of_type("viper.Viper");
                graph.add(call.result(), viper);
            }
            "Unmarshal" | "UnmarshalExact" | "UnmarshalKey" | "BindPFlag" | "BindPFlags" => {
                call.positional().skip(2).for_each(|option| graph.give(option, call.site));
                graph.add_unknown(call.result());
            }
            _ => {
                graph.answer(invocation.call, None);
                call.positional().for_each(|arg| graph.call_anytime(arg));
            }
        }
        Some(None)
    }

    pub(super) fn declare_viper(&mut self, graph: &mut Graph) {
        let calls = self.calls_of(graph, &["viper"]);
        let named =
            |names: &'static [&str]| calls.iter().filter(|(it, ..)| names.contains(&it.name)).map(|(.., call)| call);
        let mut keys = asked_for(graph, &calls);
        let bound = self.bind_flags(graph, &calls, &keys);
        for call in named(&["SetDefault"]) {
            for key in call.arg(0).into_iter().flat_map(|key| graph.texts(key)).filter(|key| is_key(&key.value)) {
                let readers = keys.readers(&key.value);
                let draft = keys.entry(&key.value, graph.place_of(call.arg(0), call.site));
                draft.sources.extend(readers);
                let default = call.arg(1).and_then(|value| graph.text(value));
                draft.declared.default = default.and_then(|text| typed_value(&text, draft.declared.value_type));
            }
        }
        let prefix = named(&["SetEnvPrefix"])
            .next()
            .map(|call| call.arg(0).and_then(|it| graph.text(it)).unwrap_or("*".into()) + "_");
        let replaces = named(&["SetEnvKeyReplacer", "NewWithOptions"]).next().is_some();
        let variable = |key: &str| {
            let name = format!("{}{key}", prefix.as_deref().unwrap_or_default()).to_uppercase().replace(HOLE, "*");
            if replaces { name.replace(['.', '-'], "_") } else { name }
        };
        let mut add = |name: String, way: Way, site: Site, sources: Vec<NodeId>| {
            self.declared.variables.push(VariableDraft { name, way, site, sources })
        };
        for call in named(&["BindEnv", "MustBindEnv"]) {
            let own = call.arg(0).map(|key| graph.texts(key)).unwrap_or_default();
            let readers: Vec<NodeId> = own.iter().flat_map(|key| keys.readers(&key.value)).collect();
            let given =
                call.positional().skip(1).flat_map(|name| graph.texts(name)).map(|it| it.value.replace(HOLE, "*"));
            let derived = own.iter().filter(|_| call.args.len() == 1).map(|key| variable(&key.value));
            given.chain(derived).for_each(|name| add(name, Way::Read, call.site, readers.clone()));
        }
        for call in named(&["AutomaticEnv"]) {
            keys.all
                .iter()
                .filter(|own| !own.repeated && !own.sources.is_empty())
                .for_each(|own| add(variable(&own.key), Way::Setting, own.site, own.sources.clone()));
            keys.unknown.first().into_iter().for_each(|_| add(variable("*"), Way::Read, call.site, Vec::new()));
        }
        // Without a file, its keys are only the names of flags and variables.
        let Some(read) = named(&["ReadInConfig", "ReadConfig", "MergeInConfig", "MergeConfig"]).next() else { return };
        bound.iter().for_each(|key| {
            _ = keys.entry(key, read.site).effect.get_or_insert(Fate::Unknown("it is reported with its flag".into()))
        });
        if let Some((_, site)) = keys.unknown.first() {
            self.declared.settings_doubts.push((*site, "viper is asked for a key that cannot be worked out"));
            let by_key = keys.all.iter_mut().filter(|own| own.whole.is_none());
            by_key.for_each(|own| {
                _ = own
                    .effect
                    .get_or_insert(Fate::Unknown("keys are asked for in a way that cannot be followed".into()))
            });
            keys.entry("", *site).shape = SettingShape::OpenTable;
        }
        for key in keys.all.iter().map(|own| (own.key.clone(), own.site)).collect::<Vec<_>>() {
            for (end, _) in key.0.match_indices('.').filter(|(end, _)| !key.0[..*end].contains("<name>")) {
                let table = keys.entry(&key.0[..end], key.1);
                table.shape = if table.sources.is_empty() { SettingShape::Table } else { table.shape };
            }
        }
        self.declared.keys_ignore_case = true;
        self.declared.settings.extend(keys.all);
    }

    /// Copies flags to the readers of their keys, and gives those keys.
    fn bind_flags(&self, graph: &mut Graph, calls: &[(Invocation, Option<u32>, Call)], keys: &Keys) -> Vec<String> {
        let mut bound = Vec::new();
        let lookups = self.calls_of(graph, &["pflag", "cobra"]);
        for (invocation, _, call) in calls.iter().filter(|(it, ..)| it.name.starts_with("BindPFlag")) {
            let key = call.arg(0).and_then(|key| graph.text(key)).filter(|_| invocation.name == "BindPFlag");
            let flags = call.arg(1).map(|flag| graph.values(flag).to_vec()).unwrap_or_default();
            let own = lookups.iter().filter(|(_, about, _)| about.is_some_and(|it| flags.contains(&it)));
            let names: Vec<String> = own.filter_map(|(.., lookup)| graph.strings(lookup.arg(0)?)).flatten().collect();
            bound.extend(key.clone().filter(|key| is_key(key)));
            for (name, source, has_variable) in
                self.by_name.iter().filter(|(name, ..)| names.is_empty() || names.contains(name))
            {
                // A key that is built at run time most often ends with the name of its flag.
                let similar = keys
                    .all
                    .iter()
                    .filter(|own| bare(&own.key).ends_with(&bare(name)))
                    .flat_map(|own| own.sources.clone());
                let readers: Vec<NodeId> = match (&key, invocation.name) {
                    (Some(key), _) => keys.readers(key),
                    (None, "BindPFlags") => keys.readers(name),
                    (None, _) => similar.collect(),
                };
                bound.extend((invocation.name == "BindPFlags" && is_key(name)).then(|| name.clone()));
                readers.into_iter().for_each(|reader| graph.copy(*source, reader));
                keys.unknown
                    .iter()
                    .filter(|_| !has_variable)
                    .for_each(|(reader, _)| graph.link(*source, *reader, Link::Maybe));
                if key.is_none() && invocation.name == "BindPFlag" && !has_variable {
                    keys.all
                        .iter()
                        .flat_map(|own| &own.sources)
                        .for_each(|reader| graph.link(*source, *reader, Link::Maybe));
                }
            }
        }
        bound
    }
}

fn asked_for(graph: &mut Graph, calls: &[(Invocation, Option<u32>, Call)]) -> Keys {
    let mut keys = Keys::default();
    for (invocation, _, call) in calls.iter().filter(|(it, ..)| it.name.starts_with("Unmarshal")) {
        let is_keyed = invocation.name == "UnmarshalKey";
        let prefix = if is_keyed {
            call.arg(0).and_then(|key| graph.text(key)).map(|key| key + ".")
        } else {
            Some(String::new())
        };
        let Some(target) = call.arg(usize::from(is_keyed)) else { continue };
        let roots = structs(graph, target);
        if let Some(key) = prefix.as_deref().and_then(|it| it.strip_suffix('.')).filter(|key| is_key(key)) {
            // Whether it is a table, or a list or map of them, is not known.
            keys.entry(key, call.site).effect = Some(Fate::Unknown("it is loaded as a whole".into()));
            keys.entry(key, call.site).sources.extend(super::places(graph, target));
        } else if roots.is_empty() || prefix.is_none() {
            keys.unknown.push((target, call.site));
            graph.uses(target, call.site);
        } else {
            for draft in
                roots.into_iter().flat_map(|root| load(graph, root, Format::Viper, call.site)).collect::<Vec<_>>()
            {
                match keys.all.iter_mut().find(|own| own.key == draft.key) {
                    Some(known) => known.sources.extend(draft.sources),
                    None => keys.all.push(draft),
                }
            }
        }
    }
    for (invocation, _, call) in calls {
        let is_getter = invocation.name.starts_with("Get") && invocation.name != "GetViper"
            || matches!(invocation.name, "IsSet" | "InConfig");
        if matches!(invocation.name, "AllSettings" | "AllKeys" | "Sub" | "RegisterAlias") {
            keys.unknown.push((call.result(), call.site));
            graph.uses(call.result(), call.site);
        }
        let texts = call.arg(0).filter(|_| is_getter).map(|key| graph.texts(key)).unwrap_or_default();
        if is_getter
            && (texts.is_empty() || texts.iter().any(|key| !is_key(&key.value)))
            && !graph.is_presumed(call.site)
        {
            keys.unknown.push((call.result(), call.site));
        }
        for key in texts.iter().filter(|key| is_key(&key.value)) {
            let draft = keys.entry(&key.value, graph.place_of(call.arg(0), call.site));
            draft.sources.push(call.result());
            draft.declared.value_type = draft.declared.value_type.or(match invocation.name {
                "GetString" => Some(ValueType::String),
                "GetBool" => Some(ValueType::Boolean),
                "GetInt" | "GetInt64" => Some(ValueType::Integer),
                _ => None,
            });
        }
    }
    keys
}
