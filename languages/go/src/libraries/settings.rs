//! The structs that a file or the environment is loaded into.

use heck::ToShoutySnakeCase;
use rustc_hash::FxHashSet;
use upheld_facts::Way;
use upheld_facts::code::Slot;
use upheld_facts::graph::{Call, Data, Graph, Invocation, NodeId, ObjectId, Site};
use upheld_facts::interface::{Key, SettingDraft, VariableDraft, is_named_as_configuration, settings_of, typed_value};
use upheld_facts::words::bare;

use super::tagged::structs;
use super::tags::Tags;
use super::{About, Models};

const MOST_NESTED: usize = 8;
/// What the name of a program's own configuration may have besides "config". Any other word names another file.
const OWN_WORDS: &[&str] = &[
    "config",
    "configuration",
    "settings",
    "conf",
    "cfg",
    "app",
    "file",
    "raw",
    "user",
    "global",
    "main",
    "root",
    "yaml",
    "toml",
    "json",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Json,
    Yaml,
    Toml,
    Viper,
}

/// The settings of the struct `root`.
pub(super) fn load(graph: &mut Graph, root: ObjectId, format: Format, site: Site) -> Vec<SettingDraft> {
    let mut describe = |graph: &mut Graph, slot: &Slot, draft: &mut SettingDraft| {
        let tags = Tags::of(&slot.tag);
        let (own, options) = tags.name(match format {
            Format::Json => "json",
            Format::Yaml => "yaml",
            Format::Toml => "toml",
            // A decoder can be told to read another tag.
            Format::Viper => ["mapstructure", "yaml", "json", "toml"]
                .into_iter()
                .find(|key| tags.get(key).is_some())
                .unwrap_or_default(),
        });
        let tagged =
            ["default", "env-default", "envDefault"].into_iter().find_map(|key| tags.get(key)).map(str::to_owned);
        draft.declared.default = tagged
            .or_else(|| default_of(graph, draft.sources[0]))
            .and_then(|text| typed_value(&text, draft.declared.value_type));
        draft.doc = draft.doc.strip_prefix(&format!("{} ", slot.name)).unwrap_or(&draft.doc).to_owned();
        graph.add_unknown(draft.sources[0]);
        let is_inline = ["inline", "squash", "remain"].iter().any(|it| options.contains(it));
        match own {
            _ if is_inline || slot.is_embedded && own.is_empty() && format != Format::Yaml => Key::Inline,
            _ if own == "-" || !slot.name.starts_with(char::is_uppercase) => Key::Skipped,
            "" => {
                // A field without a tag, among some with one, is often filled by the code.
                draft.certain = false;
                Key::Named(if format == Format::Json { slot.name.to_string() } else { slot.name.to_lowercase() })
            }
            _ => Key::Named(own.to_owned()),
        }
    };
    settings_of(graph, root, "", site, &mut describe)
}

/// The one constant that a function which is named after defaults stores in a field.
fn default_of(graph: &Graph, field: NodeId) -> Option<String> {
    let stored =
        graph.inputs(field).filter(|(_, site)| graph.function_at(*site).name.to_lowercase().contains("default"));
    let mut values = stored.map(|(value, _)| graph.text(value));
    let first = values.next()??;
    values.all(|other| other.as_ref() == Some(&first)).then_some(first)
}

impl Models<'_> {
    pub(super) fn loader_call(&mut self, graph: &mut Graph, invocation: Invocation, call: &Call) -> About {
        let decoder = match invocation.owner {
            "json" => "json.Decoder",
            "yaml" => "yaml.Decoder",
            _ => "toml.Decoder",
        };
        match invocation.name {
            "NewDecoder" => return Some(Some(self.make(graph, invocation, decoder))),
            "NewEncoder" => _ = self.make(graph, invocation, "json.Encoder"),
            "Encode" => graph.save(call.arg(0)?, call.site),
            name if ["Unmarshal", "Decode", "Parse", "Process", "MustProcess", "Read", "StrictDecode"]
                .iter()
                .any(|it| name.starts_with(it)) =>
            {
                let is_target =
                    |arg: &NodeId| call.positional().last() == Some(*arg) || !structs(graph, *arg).is_empty();
                let (targets, others): (Vec<NodeId>, Vec<NodeId>) = call.positional().partition(is_target);
                others.into_iter().for_each(|arg| graph.uses(arg, call.site));
                targets
                    .into_iter()
                    .flat_map(|it| super::places(graph, it))
                    .collect::<Vec<_>>()
                    .into_iter()
                    .for_each(|it| graph.add_unknown(it));
                call.results.iter().for_each(|result| graph.add_unknown(*result));
            }
            _ => return None,
        }
        Some(invocation.receiver)
    }

    pub(super) fn declare_settings(&mut self, graph: &mut Graph) {
        let calls = self.calls_of(graph, &["json", "yaml", "jsonyaml", "toml", "env", "envconfig", "cleanenv"]);
        let (mut roots, mut with_variables): (Vec<(ObjectId, Format, Site)>, FxHashSet<ObjectId>) = Default::default();
        for (invocation, decoder, call) in
            calls.iter().filter(|(it, ..)| !it.name.contains("ncode") && it.name != "NewDecoder")
        {
            let targets: Vec<ObjectId> =
                call.positional().chain([call.result()]).flat_map(|arg| structs(graph, arg)).collect();
            let made =
                calls.iter().find(|(it, made, _)| it.name == "NewDecoder" && decoder.is_some() && made == decoder);
            let is_from_file =
                made.map_or(call, |(.., made)| made).arg(0).is_some_and(|data| graph.holds(data, Data::File));
            let format = match invocation.owner.split('.').next() {
                Some("json") => Some(Format::Json).filter(|_| is_from_file),
                Some("jsonyaml") => Some(Format::Json),
                Some("toml") => Some(Format::Toml),
                Some("yaml") => Some(Format::Yaml),
                _ => (invocation.name == "ReadConfig").then_some(Format::Yaml),
            };
            for target in targets {
                roots.extend(format.map(|format| (target, format, call.site)));
                if invocation.owner.contains("env") {
                    let given = call
                        .arg(0)
                        .filter(|_| invocation.owner == "envconfig")
                        .map(|it| graph.text(it).unwrap_or("*".into()));
                    let has_options = call.args.len() > 1 + usize::from(invocation.name != "ParseWithOptions")
                        || invocation.name.ends_with("With");
                    let prefix = given.map_or(if has_options { "*" } else { "" }.to_owned(), |it| {
                        if it.is_empty() { it } else { it.to_uppercase() + "_" }
                    });
                    self.add_variables(graph, target, &prefix, invocation.owner == "envconfig", 0, &mut with_variables);
                }
            }
        }
        self.add_roots(graph, roots);
        // A library that is not understood may read these, with a prefix of its own.
        for own in graph.instances().filter(|own| !with_variables.contains(own)).collect::<Vec<_>>() {
            for slot in
                graph.class(own).into_iter().flat_map(|(class, _)| &class.slots).filter(|slot| slot.tag.contains("env"))
            {
                let (tags, site) = (Tags::of(&slot.tag), graph.site(own));
                let names = [tags.name("env").0, tags.name("envconfig").0].into_iter().filter(|name| name.len() > 1);
                self.declared.variables.extend(names.map(|name| VariableDraft {
                    name: format!("*{}", name.to_uppercase()),
                    way: Way::Elsewhere,
                    site,
                    sources: Vec::new(),
                }));
            }
        }
    }

    /// Makes settings of the structs that are named as the program's own configuration.
    fn add_roots(&mut self, graph: &mut Graph, mut roots: Vec<(ObjectId, Format, Site)>) {
        roots.sort_by_key(|(_, format, _)| *format == Format::Json);
        let mut seen: FxHashSet<ObjectId> = self.declared.settings.iter().filter_map(|draft| draft.whole).collect();
        let mut loaded = Vec::new();
        for (root, format, site) in roots.into_iter().filter(|(root, ..)| seen.insert(*root)) {
            let own = graph
                .class(root)
                .map(|(class, _)| class.name.to_shouty_snake_case().to_lowercase())
                .unwrap_or_default();
            let is_plain =
                |word: &str| OWN_WORDS.contains(&word) || self.programs.iter().any(|it| bare(it).contains(word));
            let is_own = is_named_as_configuration(&own)
                && own.split('_').all(is_plain)
                && !graph.function_at(site).name.starts_with("Unmarshal");
            let drafts = load(graph, root, format, site);
            match is_own {
                true => loaded.push((root, format, drafts)),
                false => {
                    self.declared
                        .other_keys
                        .extend(drafts.iter().filter_map(|it| it.key.rsplit('.').next()).map(str::to_owned));
                    let is_doubtful = is_named_as_configuration(&own) && self.declared.settings.is_empty();
                    self.declared
                        .settings_doubts
                        .extend(is_doubtful.then_some((site, "a file is loaded that may be its configuration")));
                }
            }
        }
        let is_at_home =
            |root: ObjectId| graph.unit(graph.site(root)).file.rsplit('/').nth(1).is_none_or(is_named_as_configuration);
        let has_home = loaded.iter().any(|(root, ..)| is_at_home(*root)) || !self.declared.settings.is_empty();
        let count = loaded.len();
        for (root, format, mut drafts) in loaded {
            if has_home && !is_at_home(root) {
                self.declared
                    .other_keys
                    .extend(drafts.iter().filter_map(|it| it.key.rsplit('.').next()).map(str::to_owned));
                continue;
            }
            drafts.iter_mut().for_each(|draft| draft.certain &= has_home || count == 1);
            self.declared.keys_ignore_case |= format != Format::Yaml;
            self.declared.settings_doubts.retain(|(_, why)| !why.starts_with("a file is loaded"));
            self.declared.settings.extend(drafts);
        }
    }

    /// envconfig names a variable after its field, where the others need a tag.
    fn add_variables(
        &mut self,
        graph: &mut Graph,
        own: ObjectId,
        prefix: &str,
        by_name: bool,
        depth: usize,
        seen: &mut FxHashSet<ObjectId>,
    ) {
        let Some((class, _)) = graph.class(own).filter(|_| depth < MOST_NESTED) else { return };
        seen.insert(own);
        for slot in class.slots.iter().filter(|slot| slot.is_embedded || slot.name.starts_with(char::is_uppercase)) {
            let (tags, field) = (Tags::of(&slot.tag), graph.field(own, slot.name));
            let (tagged, options) = tags.name(if by_name { "envconfig" } else { "env" });
            let derived =
                if tags.says("split_words") { slot.name.to_shouty_snake_case() } else { slot.name.to_uppercase() };
            let name = if tagged.is_empty() && by_name {
                derived
            } else if by_name {
                tagged.to_uppercase()
            } else {
                tagged.to_owned()
            };
            let inner = structs(graph, field);
            let added = match options.split(',').find_map(|it| it.trim().strip_prefix("prefix=")) {
                _ if by_name && !slot.is_embedded => format!("{name}_"),
                option => option.or(tags.get("envPrefix")).or(tags.get("env-prefix")).unwrap_or_default().to_owned(),
            };
            inner.iter().for_each(|part| {
                self.add_variables(graph, *part, &format!("{prefix}{added}"), by_name, depth + 1, seen)
            });
            if name.is_empty() || name == "-" || tags.says("ignored") || (by_name && !inner.is_empty()) {
                continue;
            }
            graph.add_unknown(field);
            let (site, sources) = (
                Site { frame: graph.site(own).frame, span: slot.span },
                if inner.is_empty() { vec![field] } else { Vec::new() },
            );
            let bare = (by_name && !tagged.is_empty() && !prefix.is_empty()).then(|| (name.clone(), Way::Setting));
            for (name, way) in [(format!("{prefix}{name}"), Way::Read)].into_iter().chain(bare) {
                self.declared.variables.push(VariableDraft { name, way, site, sources: sources.clone() });
            }
        }
    }
}
