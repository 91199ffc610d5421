//! What the source says about one program, as plain data for the rules.

use upheld_registry as registry;
use upheld_report::Place;

#[derive(Debug, Default)]
pub struct Facts {
    pub is_library: bool,
    /// At least one of its files was parsed.
    pub examined: bool,
    pub cli: Cli,
    pub settings: Vec<Setting>,
    /// Why there may be more settings.
    pub settings_doubt: Option<String>,
    pub keys_ignore_case: bool,
    /// Generated code that may hold its whole interface, since no parser was found outside it.
    pub generated: Option<String>,
    /// The keys of the other files that people write for it.
    pub other_keys: Vec<String>,
    pub variables: Variables,
    pub routes: Routes,
    pub uncalled: Vec<Uncalled>,
    pub payload_fields: Vec<PayloadField>,
    pub exchanges: Vec<Exchange>,
    pub unordered: Vec<Unordered>,
    /// Text that the program shows its users: help, usage and the like.
    pub help: Vec<HelpText>,
    pub literals: std::sync::Arc<crate::Literals>,
    /// Only where the registry declares settings.
    pub lookups: Vec<Lookup>,
    /// Files that could not be parsed, and why.
    pub skipped: Vec<(Place, String)>,
}

/// What becomes of a value.
#[derive(Debug, Clone, PartialEq)]
pub enum Fate {
    /// With the evidence.
    Used(String),
    /// With the reason.
    Unknown(String),
    /// `doubt` says what might use it after all.
    Dropped { trail: Vec<(Place, String)>, doubt: Option<String> },
}

impl Fate {
    pub fn never_read() -> Self {
        Self::Dropped { trail: Vec::new(), doubt: None }
    }

    pub fn is_used(&self) -> bool {
        matches!(self, Self::Used(_))
    }

    pub fn is_dropped(&self) -> bool {
        matches!(self, Self::Dropped { .. })
    }

    /// The fate of a value that goes two ways.
    pub fn or(self, other: impl FnOnce() -> Fate) -> Self {
        if self.is_used() {
            return self;
        }
        match (self, other()) {
            (_, used @ Self::Used(_)) => used,
            (unknown @ Self::Unknown(_), _) | (_, unknown @ Self::Unknown(_)) => unknown,
            (Self::Dropped { trail, doubt }, Self::Dropped { trail: second, doubt: more }) => {
                Self::Dropped { trail: if trail.is_empty() { second } else { trail }, doubt: doubt.or(more) }
            }
            (own, _) => own,
        }
    }
}

#[derive(Debug, Default)]
pub struct Cli {
    /// The top level first. Empty where no parser was understood.
    pub commands: Vec<Command>,
    /// Why the command line is not known.
    pub not_understood: Option<String>,
    /// Why the program may parse more than `commands`.
    pub doubt: Option<String>,
    /// The start of a long flag stands for it.
    pub abbreviates: bool,
    /// A long flag has one dash or two, and letters cannot be joined.
    pub has_single_dashes: bool,
    /// A subcommand's flags may come before its name.
    pub has_free_order: bool,
    /// The subcommand that the program itself may put first.
    pub default_command: Option<String>,
    /// Flags of a command that could not be worked out.
    pub unplaced: Vec<Opt>,
    /// Spellings that the program declares somewhere outside `commands`.
    pub other_flags: Vec<String>,
    /// Words that may be commands outside `commands`.
    pub other_commands: Vec<String>,
    /// Commands that do exist outside `commands`: a library adds them, or their parent is not known.
    pub unplaced_commands: Vec<String>,
    /// Ids that the code asks the parser for, and that no argument has.
    pub undeclared_ids: Vec<(String, Place)>,
}

impl Cli {
    /// Every way to type `option`.
    pub fn spellings(&self, option: &Opt) -> Vec<String> {
        let mut all = option.spellings();
        let other = |own: &String| own.strip_prefix("--").map_or(format!("-{own}"), |name| format!("-{name}"));
        all.extend(all.iter().filter(|_| self.has_single_dashes).map(other).collect::<Vec<_>>());
        all
    }
}

#[derive(Debug, Default)]
pub struct Command {
    /// Empty for the top level.
    pub words: String,
    pub declared: registry::Command,
    pub place: Place,
    /// Flags that stand for it, as `-S` and `--sync` do for `sync`.
    pub flag_spellings: Vec<String>,
    pub options: Vec<Opt>,
    /// It takes flags, or subcommands, that cannot be seen.
    pub open_flags: bool,
    pub open_commands: bool,
    /// It takes words that are no subcommands, without declaring them.
    pub takes_arguments: bool,
    pub has_version: bool,
    pub has_help: bool,
    /// The parser's own flags have their letters too.
    pub has_short_help: bool,
}

/// A flag or a positional argument.
#[derive(Debug, Clone)]
pub struct Opt {
    /// Its key in the registry.
    pub key: String,
    pub positional: bool,
    pub declared: registry::Flag,
    pub place: Place,
    /// All of its help.
    pub help: String,
    /// Its name in the code.
    pub identifier: String,
    pub hyphen_values: HyphenValues,
    /// How many more words than one it may take each time that it is given. `usize::MAX` where no limit is known.
    pub extra_values: usize,
    /// It only comes after `--`.
    pub last: bool,
    pub fate: Fate,
    /// The author has marked its field as unused, with `allow(dead_code)` or a type that keeps no value.
    pub marked_unused: bool,
    pub gaps: Vec<Gap>,
    pub fallbacks: Vec<Fallback>,
}

/// When an argument takes a word that looks like a flag as its value.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum HyphenValues {
    #[default]
    Never,
    AfterAValue,
    Always,
}

impl Opt {
    /// As typed.
    pub fn name(&self) -> String {
        if self.positional { self.key.clone() } else { registry::spelling(&self.key) }
    }

    pub fn spellings(&self) -> Vec<String> {
        if self.positional { Vec::new() } else { self.declared.spellings(&self.key) }
    }
}

/// A path on which a flag that is read elsewhere is lost.
#[derive(Debug, Clone)]
pub enum Gap {
    /// `command` accepts it and never reads it. `shared` is how it comes to accept it.
    Command { command: String, place: Place, shared: Sharing, siblings_reading: usize, siblings: usize },
    /// A function that merges two values takes over `merged` fields, and leaves out `omitted`, with this one.
    Merge { function: String, place: Place, field: String, merged: usize, omitted: usize },
    /// It fills a list, of which only the length is used.
    Counted,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    /// A flag of a command above.
    Inherited,
    /// The same, where the subcommand has a flag of its own with that spelling.
    Shadowed,
    /// From a struct that several commands flatten.
    Flattened,
}

/// What stands in for a missing value where the value is used.
#[derive(Debug, Clone)]
pub struct Fallback {
    /// It is written out there. A constant is one statement of the default, however often it is used.
    pub is_literal: bool,
    pub value: String,
    pub place: Place,
}

#[derive(Debug, Clone)]
pub struct Setting {
    /// Dotted. `<name>` stands for the keys of a map.
    pub key: String,
    pub declared: registry::Setting,
    pub place: Place,
    pub doc: String,
    pub identifier: String,
    pub shape: SettingShape,
    /// Inside a list or a map, which a registry declares as a whole.
    pub repeated: bool,
    /// The code was seen to read configuration into its struct; otherwise only names suggest so.
    pub certain: bool,
    /// What its structs are named after, where the file is cut into many tables that are loaded one by one.
    /// `key` then lacks the name of its table.
    pub topics: Vec<String>,
    pub fate: Fate,
    /// The author has marked its field as unused, with `allow(dead_code)` or a type that keeps no value.
    pub marked_unused: bool,
    /// Where the value from the file is always replaced.
    pub overwritten: Option<Place>,
    /// The default in `impl Default`, where serde has another.
    pub second_default: Option<(serde_json::Value, Place)>,
    pub fallbacks: Vec<Fallback>,
}

impl Setting {
    pub fn new(key: String, place: Place) -> Self {
        Self {
            key,
            place,
            declared: registry::Setting::default(),
            doc: String::new(),
            identifier: String::new(),
            shape: SettingShape::Value,
            topics: Vec::new(),
            repeated: false,
            certain: true,
            fate: Fate::never_read(),
            marked_unused: false,
            overwritten: None,
            second_default: None,
            fallbacks: Vec::new(),
        }
    }

    /// Whether it holds a value, and not just other settings.
    pub fn is_member(&self) -> bool {
        matches!(self.shape, SettingShape::Value | SettingShape::Collection)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SettingShape {
    Value,
    /// A list or map of tables whose keys are listed too.
    Collection,
    /// A table whose keys are all listed.
    Table,
    /// A table that also takes keys that cannot be seen.
    OpenTable,
}

#[derive(Debug, Default)]
pub struct Variables {
    pub accesses: Vec<Access>,
    /// Where a variable is read whose name cannot be worked out.
    pub dynamic: Option<Place>,
}

#[derive(Debug, Clone)]
pub struct Access {
    /// `*` stands for a part that is built at run time.
    pub name: String,
    pub way: Way,
    pub place: Place,
    pub fate: Fate,
    /// The project's tests give it a value.
    pub set_by_tests: bool,
    /// It is read here only after another variable was found missing.
    pub is_fallback: bool,
    /// The comments at the read and at the constant that holds the name, without their slashes.
    pub comment: String,
    /// What stands in for it where it is not set.
    pub fallbacks: Vec<Fallback>,
}

impl Access {
    pub fn new(name: String, way: Way, place: Place, fate: Fate) -> Self {
        Self {
            name,
            way,
            place,
            fate,
            set_by_tests: false,
            is_fallback: false,
            comment: String::new(),
            fallbacks: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    Read,
    /// By the command-line parser, whose help names it.
    Flag,
    /// By a configuration library, which gives it to the setting that it is named after.
    Setting,
    Exported,
    /// While the program is compiled, or by another program of the workspace.
    Elsewhere,
}

#[derive(Debug, Default)]
pub struct Routes {
    pub served: Vec<Route>,
    /// Names that are answered too, and need no declaration: `HEAD /path` beside axum's `GET /path`.
    pub implied: Vec<String>,
    /// Prefixes below which requests go to code that cannot be seen.
    pub open: Vec<String>,
    /// Whether any router was understood.
    pub understood: bool,
    /// Why the program may serve more.
    pub doubt: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Route {
    /// `GET /path`
    pub name: String,
    pub declared: registry::Route,
    pub place: Place,
}

/// A function that tests call and the program does not.
#[derive(Debug, Clone)]
pub struct Uncalled {
    pub name: String,
    /// With its type.
    pub full_name: String,
    pub place: Place,
    pub tested_at: Place,
    /// It is a library's public item, or one calls it.
    pub exported: bool,
    /// Its library presents itself as an API: in doc comments, in examples, or as a package to publish.
    pub in_api: bool,
    pub library: String,
    /// No other function has its name, so the test is known to mean this one.
    pub unique: bool,
    /// It only builds or shows a value, as the helpers of tests do.
    pub trivial: bool,
}

/// A deserialized field, outside configuration, that is not known to be used.
#[derive(Debug, Clone)]
pub struct PayloadField {
    /// As it is spelt on the wire.
    pub name: String,
    pub owner: String,
    pub place: Place,
    pub fate: Fate,
    /// The route whose request it is part of.
    pub route: Option<String>,
    /// How many fields its struct has, and how many of them are dropped.
    pub fields: usize,
    pub dropped: usize,
    /// Nobody writes it by hand, the author has marked it as unused, or it is there to tell shapes apart.
    pub excused: bool,
}

/// What one side sends to the other, in a request to a route or in its answer.
#[derive(Debug, Clone)]
pub struct Exchange {
    pub route: String,
    pub is_answer: bool,
    pub sent: Message,
    pub read: Message,
}

#[derive(Debug, Clone)]
pub struct Message {
    pub place: Place,
    pub fields: Vec<WireField>,
    /// It has further fields that cannot be seen.
    pub open: bool,
}

#[derive(Debug, Clone)]
pub struct WireField {
    /// The first is its name; the rest are aliases.
    pub names: Vec<String>,
    pub place: Place,
    pub required: bool,
}

/// The order of a hash map or set reaches something that shows it.
#[derive(Debug, Clone)]
pub struct Unordered {
    pub name: String,
    pub place: Place,
    pub sink: Place,
    pub is_hashed: bool,
    /// A sort that leaves ties in the map's order.
    pub partial_sort: Option<Place>,
}

#[derive(Debug, Clone)]
pub struct HelpText {
    pub text: String,
    pub place: Place,
    /// A long string that is only taken to be help.
    pub presumed: bool,
}

/// A call that is given a key, as in `settings.Int("catalog.budget")`.
#[derive(Debug, Clone)]
pub struct Lookup {
    /// What it is called on, or the function's own name.
    pub owner: String,
    pub method: String,
    /// `*` stands for a part that is built at run time.
    pub key: String,
    pub place: Place,
    pub fate: Fate,
}
