//! What the model of a library finds, before it is known which program it belongs to and what becomes of each value.

use indexmap::IndexMap;
use upheld_registry::{self as registry, Flag};

use crate::graph::{Graph, NodeId, ObjectId, Site};
use crate::{Fate, HyphenValues, SettingShape, Way};

#[derive(Default)]
pub struct Declarations {
    /// By the library's object for each.
    pub commands: IndexMap<ObjectId, CommandDraft>,
    /// Flags of a command that could not be worked out.
    pub unplaced: Vec<OptionDraft>,
    /// Declarations that are not understood.
    pub unknown: Vec<Site>,
    pub settings: Vec<SettingDraft>,
    /// Why a program that has the site may have more settings.
    pub settings_doubts: Vec<(Site, &'static str)>,
    pub other_keys: Vec<String>,
    pub keys_ignore_case: bool,
    pub variables: Vec<VariableDraft>,
    /// The object whose fields are the environment variables.
    pub environment: Option<ObjectId>,
}

impl Declarations {
    pub fn command(&mut self, graph: &Graph, object: ObjectId) -> &mut CommandDraft {
        self.commands.entry(object).or_insert_with(|| CommandDraft { site: graph.site(object), ..Default::default() })
    }

    /// Adds a flag, or notes that one is declared whose name is not known.
    pub fn add(&mut self, graph: &Graph, command: ObjectId, options: Option<Vec<OptionDraft>>) {
        let command = self.command(graph, command);
        command.open_flags |= options.is_none();
        command.options.extend(options.into_iter().flatten());
    }

    pub fn adopt(&mut self, graph: &Graph, parent: ObjectId, child: ObjectId) {
        self.command(graph, child);
        let children = &mut self.command(graph, parent).children;
        children.extend((parent != child && !children.contains(&child)).then_some(child));
    }
}

#[derive(Default, Clone)]
pub struct CommandDraft {
    pub site: Site,
    /// Empty where it is not known. With several, a loop makes one command of each, and their flags may differ.
    pub names: Vec<String>,
    pub declared: registry::Command,
    /// Its long help, usage and examples.
    pub help: Vec<String>,
    pub options: Vec<OptionDraft>,
    pub children: Vec<ObjectId>,
    /// The commands whose flags it has too.
    pub includes: Vec<ObjectId>,
    /// The functions that run for it.
    pub handlers: Vec<ObjectId>,
    /// The records of a parser that takes any flag. Whoever gets one as a whole may read more.
    pub values: Vec<ObjectId>,
    /// Where it is given the command line.
    pub parsed_at: Vec<Site>,
    /// It leaves what it does not know to another parser.
    pub is_preliminary: bool,
    /// It only holds flags for other commands.
    pub is_part: bool,
    pub open_flags: bool,
    pub open_commands: bool,
    /// It runs where no subcommand is named.
    pub is_default: bool,
    pub has_version: bool,
    pub lacks_help: bool,
    pub abbreviates: bool,
    pub has_single_dashes: bool,
    pub has_free_order: bool,
    pub takes_arguments: bool,
    /// What the library takes besides what is declared.
    pub other_flags: Vec<String>,
    pub other_commands: Vec<String>,
}

#[derive(Default, Clone)]
pub struct OptionDraft {
    /// As typed, or the name of a positional argument.
    pub spellings: Vec<String>,
    pub positional: bool,
    pub declared: Flag,
    pub help: String,
    pub site: Site,
    pub identifier: String,
    /// Where the library puts its value.
    pub sources: Vec<NodeId>,
    /// What it does without being read.
    pub effect: Option<Fate>,
    /// Its value is an object of the program's own.
    pub is_object: bool,
    /// A function of the program's own converts its value, and may do more with it.
    pub is_checked: bool,
    /// Its value is a list of words.
    pub is_list: bool,
    pub extra_values: usize,
    pub hyphen_values: HyphenValues,
}

impl OptionDraft {
    pub fn new(spellings: Vec<String>, help: String, site: Site) -> Self {
        let positional = spellings.first().is_some_and(|first| !first.starts_with('-'));
        Self { spellings, positional, help, site, ..Self::default() }
    }

    pub fn acts(&mut self, how: &str) {
        self.effect = Some(Fate::Used(how.to_owned()));
    }

    pub fn takes_value(&mut self, name: &str) {
        self.declared.value = Some(if name.is_empty() { "VALUE" } else { name }.to_owned());
    }

    /// The spelling that it is known by: the first long one, with two dashes if there is one.
    pub fn name(&self) -> &str {
        let long = self.spellings.iter().filter(|it| it.chars().count() > 2).min_by_key(|it| !it.starts_with("--"));
        long.or(self.spellings.first()).map_or("", String::as_str)
    }
}

#[derive(Clone)]
pub struct SettingDraft {
    pub key: String,
    pub site: Site,
    /// Where the configuration is loaded.
    pub loaded_at: Site,
    pub declared: registry::Setting,
    pub doc: String,
    pub identifier: String,
    pub shape: SettingShape,
    pub repeated: bool,
    pub certain: bool,
    pub sources: Vec<NodeId>,
    pub effect: Option<Fate>,
    /// The object for the whole configuration.
    pub whole: Option<ObjectId>,
}

impl SettingDraft {
    pub fn new(key: String, site: Site, sources: Vec<NodeId>) -> Self {
        Self {
            key,
            site,
            loaded_at: site,
            declared: Default::default(),
            doc: String::new(),
            identifier: String::new(),
            shape: SettingShape::Value,
            repeated: false,
            certain: true,
            sources,
            effect: None,
            whole: None,
        }
    }
}

pub struct VariableDraft {
    /// `*` stands for a part that is not known.
    pub name: String,
    pub way: Way,
    pub site: Site,
    pub sources: Vec<NodeId>,
}
