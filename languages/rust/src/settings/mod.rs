//! Settings: the keys of the structs that configuration is read into.

mod defaults;
mod keys;
mod overwrite;
mod roots;

use rustc_hash::FxHashSet;
use upheld_facts::{Fate, Setting, SettingShape};

use super::cli::summary;
use super::flow::{self, Node};
use super::index::{AdtId, FieldId, Ty};
use super::serde_shape::{Side, field_names, fields, has, is_record};
use super::{Scope, fallbacks};
pub(super) use roots::{LOADERS, doubt, format_at, is_loaded};

/// Types that hold each other could otherwise give keys without number.
const MAX_SETTINGS: usize = 20_000;
/// More structs than this that are loaded by themselves are tables of a file, and not files.
const MOST_FILES: usize = 3;

/// The settings, and the types that they are fields of.
pub(super) fn extract(scope: &Scope) -> (Vec<Setting>, FxHashSet<AdtId>) {
    let mut walk =
        Walk { scope, settings: Vec::new(), types: FxHashSet::default(), open: Vec::new(), keys: Default::default() };
    let roots = roots::find(scope);
    for root in &roots {
        let topic = Some(root.topic(scope)).filter(|topic| roots.len() > MOST_FILES && !topic.is_empty());
        let above = Above { prefix: String::new(), repeated: false, certain: root.certain, topic, lost: None };
        let is_open = walk.table(root.adt, &above);
        if is_open {
            walk.settings
                .push(Setting { shape: SettingShape::OpenTable, ..Setting::new(String::new(), Default::default()) });
        }
    }
    keys::add(scope, &mut walk.settings);
    keys::excuse_looked_up(scope, &mut walk.settings);
    (walk.settings, walk.types)
}

struct Walk<'a> {
    scope: &'a Scope<'a>,
    settings: Vec<Setting>,
    keys: rustc_hash::FxHashMap<String, usize>,
    types: FxHashSet<AdtId>,
    open: Vec<AdtId>,
}

/// What the tables on the way to a key say about it.
#[derive(Clone)]
struct Above {
    prefix: String,
    repeated: bool,
    certain: bool,
    topic: Option<String>,
    /// The fate of a table that is dropped as a whole.
    lost: Option<Fate>,
}

impl Walk<'_> {
    /// Adds the keys of `adt`. Gives whether it takes others too.
    fn table(&mut self, adt: AdtId, above: &Above) -> bool {
        if self.open.contains(&adt) || self.settings.len() > MAX_SETTINGS {
            return true;
        }
        self.types.insert(adt);
        self.open.push(adt);
        let mut is_open = has(&self.scope.code.adt(adt).syntax.attributes, "tag");
        for field in fields(self.scope.code, adt, Side::Read) {
            is_open |= self.field(field, above);
        }
        self.open.pop();
        is_open
    }

    /// The table type inside `ty`, what stands between its keys and the field's, and whether there are several.
    fn inner_table(&self, ty: &Ty) -> Option<(AdtId, &'static str, bool)> {
        match (ty.foreign_name(), ty.args()) {
            (Some("Option"), [inner]) => self.inner_table(inner),
            (Some("Vec"), [inner]) => Some((inner.adt()?, "", true)),
            (Some(name), [_, inner]) if name.ends_with("Map") => Some((inner.adt()?, "<name>.", true)),
            _ => Some((ty.adt()?, "", false)),
        }
        .filter(|(adt, ..)| is_record(self.scope.code, *adt, Side::Read))
    }

    fn field(&mut self, id: FieldId, above: &Above) -> bool {
        let (scope, code) = (self.scope, self.scope.code);
        let field = code.field(id);
        let attributes = &field.syntax.attributes;
        let is_custom = has(attributes, "deserialize_with") || has(attributes, "with");
        let inner = self.inner_table(&field.ty).filter(|_| !is_custom);
        let fate = above.lost.clone().unwrap_or_else(|| flow::fate(code, scope.everywhere, Node::Field(id)));
        // A table is often only passed along, so that just its leaves show whether it is used.
        let lost = matches!(&fate, Fate::Dropped { trail, doubt: None } if trail.is_empty()).then(|| fate.clone());
        if has(attributes, "flatten") {
            let Some((adt, between, repeated)) = inner else { return true };
            let prefix = format!("{}{between}", above.prefix);
            return self.table(adt, &Above { prefix, repeated: above.repeated || repeated, lost, ..above.clone() })
                || repeated;
        }
        let mut names = field_names(code, id, Side::Read).into_iter().map(|name| format!("{}{name}", above.prefix));
        let mut setting = Setting::new(names.next().unwrap_or_default(), code.place(code.field_loc(id)));
        setting.declared.aliases = names.collect();
        setting.declared.about = summary(&attributes.doc);
        setting.declared.cfg.clone_from(&attributes.cfg);
        setting.declared.value_type = defaults::value_type(scope, &field.ty).filter(|_| !is_custom);
        (setting.doc, setting.identifier) = (attributes.doc.clone(), field.syntax.name.to_string());
        (setting.repeated, setting.certain, setting.fate) = (above.repeated, above.certain, fate);
        setting.topics.extend(above.topic.clone());
        setting.marked_unused = code.is_marked_unused(id);
        match inner {
            Some((adt, between, repeated)) => {
                let below = Above {
                    prefix: format!("{}.{between}", setting.key),
                    repeated: above.repeated || repeated,
                    lost,
                    ..above.clone()
                };
                setting.shape = match (self.table(adt, &below), repeated) {
                    (true, false) => SettingShape::OpenTable,
                    (true, true) => SettingShape::Value,
                    (false, true) => SettingShape::Collection,
                    (false, false) => SettingShape::Table,
                };
            }
            None => self.describe_value(id, &mut setting, is_custom),
        }
        self.add(setting);
        false
    }

    fn describe_value(&self, id: FieldId, setting: &mut Setting, is_custom: bool) {
        let (scope, code) = (self.scope, self.scope.code);
        for names in defaults::choices(scope, &code.field(id).ty).iter().filter(|_| !is_custom) {
            setting.declared.choices.push(names[0].as_str().into());
            setting.declared.choice_aliases.extend(names[1..].iter().map(|alias| (alias.clone(), names[0].clone())));
        }
        setting.declared.default = defaults::when_absent(scope, id);
        let differs =
            |(value, _): &(serde_json::Value, _)| setting.declared.default.as_ref().is_some_and(|own| own != value);
        setting.second_default =
            defaults::in_default_impl(scope, id).filter(differs).map(|(value, site)| (value, code.place_of(site)));
        setting.overwritten = overwrite::of(scope, id).map(|site| code.place_of(site));
        if code.field(id).ty.is("Option") {
            setting.fallbacks = fallbacks::of(scope, Node::Field(id));
        }
    }

    /// Two files, or two versions of one, may share a key. It is used if either's is, and has no one default.
    fn add(&mut self, setting: Setting) {
        match self.keys.get(&setting.key).map(|at| &mut self.settings[*at]) {
            Some(known) => {
                known.fate = known.fate.clone().or(|| setting.fate);
                known.topics.extend(setting.topics);
                if known.declared.default != setting.declared.default
                    || known.declared.value_type != setting.declared.value_type
                {
                    (known.declared.default, known.declared.value_type, known.declared.choices) =
                        (None, None, Vec::new());
                }
                if known.shape != setting.shape {
                    known.shape = SettingShape::OpenTable;
                }
            }
            None => {
                self.keys.insert(setting.key.clone(), self.settings.len());
                self.settings.push(setting);
            }
        }
    }
}
