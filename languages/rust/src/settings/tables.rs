//! The keys of a type that serde reads, and of the tables inside it.

use rustc_hash::{FxHashMap, FxHashSet};
use upheld_facts::{Fate, Setting, SettingShape};

use super::{defaults, overwrite, schema};
use crate::Scope;
use crate::cli::{long_text, summary};
use crate::fallbacks::Fallbacks;
use crate::flow::{self, Node};
use crate::index::{AdtId, FieldId, Ty};
use crate::serde_shape::{Side, field_names, fields, has, is_choice_of_tables, is_custom, is_record, wrapped};

/// Types that hold each other could otherwise give keys without number.
const MAX_FIELDS_VISITED: usize = 40_000;
const MAX_WRAPPERS: usize = 8;

pub(super) struct Walk<'a> {
    pub scope: &'a Scope<'a>,
    pub settings: Vec<Setting>,
    pub types: FxHashSet<AdtId>,
    keys: FxHashMap<String, usize>,
    /// The types on the way here.
    open: Vec<AdtId>,
    visited: usize,
    fates: FxHashMap<FieldId, Fate>,
    fallbacks: Fallbacks,
}

/// What the tables on the way to a key say about it.
#[derive(Clone)]
pub(super) struct Above {
    pub prefix: String,
    pub repeated: bool,
    pub certain: bool,
    pub topic: Option<String>,
    /// The fate of a table that is dropped as a whole.
    pub lost: Option<Fate>,
}

impl Above {
    pub fn setting(&self, name: &str, place: upheld_report::Place, fate: Fate) -> Setting {
        let topics = self.topic.iter().cloned().collect();
        let key = format!("{}{name}", self.prefix);
        Setting { repeated: self.repeated, certain: self.certain, topics, fate, ..Setting::new(key, place) }
    }
}

/// The type with keys that a field holds.
pub(super) struct Inner {
    adt: AdtId,
    /// What stands between the field's key and its keys.
    between: String,
    /// There are several, or a plain value may stand in its place, so a registry declares the field as a whole.
    pub repeated: bool,
}

impl<'a> Walk<'a> {
    pub fn new(scope: &'a Scope<'a>) -> Self {
        let (types, keys, fates) = Default::default();
        let fallbacks = Fallbacks::find(scope);
        Self { scope, settings: Vec::new(), types, keys, open: Vec::new(), visited: 0, fates, fallbacks }
    }

    /// Adds the keys of `adt`. Gives whether it takes others too.
    pub fn table(&mut self, adt: AdtId, above: &Above) -> bool {
        if self.open.contains(&adt) || self.visited > MAX_FIELDS_VISITED {
            return true;
        }
        let syntax = self.scope.code.adt(adt).syntax;
        self.types.insert(adt);
        self.open.push(adt);
        let is_open = match syntax.is_enum {
            true => self.variants(adt, above),
            false => self.fields(&fields(self.scope.code, adt, Side::Read), above) | has(&syntax.attributes, "tag"),
        };
        self.open.pop();
        is_open
    }

    pub fn fields(&mut self, ids: &[FieldId], above: &Above) -> bool {
        let (code, mut is_open) = (self.scope.code, false);
        for &id in ids {
            match has(&code.field(id).syntax.attributes, "flatten") {
                true => is_open |= self.flattened(id, above),
                false => self.keyed(id, &field_names(code, id, Side::Read), above),
            }
        }
        is_open
    }

    pub fn inner(&self, id: FieldId) -> Option<Inner> {
        let code = self.scope.code;
        let content = |id: FieldId| Some(&code.field(id).ty).filter(|_| !is_custom(&code.field(id).syntax.attributes));
        let (mut ty, mut between, mut repeated): (&Ty, _, _) = (content(id)?, String::new(), false);
        for _ in 0..MAX_WRAPPERS {
            ty = match (ty.foreign_name(), ty.args(), ty.adt()) {
                (Some("Option"), [inner], _) => inner,
                (Some(name), [inner], _) if name.starts_with("Vec") || name.ends_with("Set") => {
                    repeated = true;
                    inner
                }
                (Some(name), [_, inner], _) if name.ends_with("Map") => {
                    (between, repeated) = (between + "<name>.", true);
                    inner
                }
                (.., Some(adt)) if is_record(code, adt, Side::Read) => return Some(Inner { adt, between, repeated }),
                (.., Some(adt)) if is_choice_of_tables(code, adt) => {
                    let repeated = repeated || super::variants::may_be_plain(code, adt);
                    return super::variants::has_keys(code, adt).then_some(Inner { adt, between, repeated });
                }
                (.., adt) => content(wrapped(code, adt?)?)?,
            };
        }
        None
    }

    /// Gives the field a use that does not go through its value.
    pub fn presume(&mut self, id: FieldId, fate: Fate) {
        if fate.is_used() {
            self.fates.insert(id, fate);
        }
    }

    fn fate(&mut self, id: FieldId, above: &Above) -> Fate {
        let follow = || flow::fate(self.scope.code, self.scope.everywhere, Node::Field(id));
        self.visited += 1;
        above.lost.clone().unwrap_or_else(|| self.fates.entry(id).or_insert_with(follow).clone())
    }

    /// Adds the keys inside the field `id`, after `prefix`.
    fn below(&mut self, id: FieldId, inner: &Inner, prefix: &str, above: &Above) -> bool {
        // A table is often only passed along, so that just its leaves show whether it is used.
        let lost = Some(self.fate(id, above))
            .filter(|fate| matches!(fate, Fate::Dropped { trail, doubt: None } if trail.is_empty()));
        let (prefix, repeated) = (format!("{prefix}{}", inner.between), above.repeated || inner.repeated);
        self.table(inner.adt, &Above { prefix, repeated, lost, ..above.clone() })
    }

    /// Adds the keys inside the field `id` to the table that has the field. Gives whether that takes others too.
    pub fn flattened(&mut self, id: FieldId, above: &Above) -> bool {
        let Some(inner) = self.inner(id) else { return true };
        self.below(id, &inner, &above.prefix, above) || !inner.between.is_empty()
    }

    /// Adds the field `id` under the first of `names`, and the keys inside it.
    pub fn keyed(&mut self, id: FieldId, names: &[String], above: &Above) {
        let (scope, code) = (self.scope, self.scope.code);
        let Some((name, aliases)) = names.split_first() else { return };
        let field = code.field(id);
        let attributes = &field.syntax.attributes;
        let is_custom = is_custom(attributes) || schema::is_adapted(attributes);
        let mut setting = above.setting(name, code.place(code.field_loc(id)), self.fate(id, above));
        setting.declared.aliases = aliases.iter().map(|alias| format!("{}{alias}", above.prefix)).collect();
        setting.declared.about = summary(&attributes.doc);
        setting.declared.long_about = long_text(&attributes.doc);
        setting.declared.cfg.clone_from(&attributes.cfg);
        setting.declared.value_type = defaults::value_type(scope, &field.ty).filter(|_| !is_custom);
        (setting.doc, setting.identifier) = (attributes.doc.clone(), field.syntax.name.to_string());
        setting.marked_unused = code.is_marked_unused(id);
        match self.inner(id) {
            Some(inner) => {
                setting.shape = match (self.below(id, &inner, &format!("{}.", setting.key), above), inner.repeated) {
                    (true, false) => SettingShape::OpenTable,
                    (true, true) => SettingShape::Value,
                    (false, true) => SettingShape::Collection,
                    (false, false) => SettingShape::Table,
                };
            }
            None => self.describe_value(id, &mut setting, is_custom),
        }
        if setting.is_member() && !setting.repeated {
            schema::describe(scope, id, &mut setting.declared);
        }
        self.add(setting);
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
            setting.fallbacks =
                self.fallbacks.of(scope, Node::Field(id), setting.declared.default.is_some(), defaults::choice_name);
        }
    }

    /// Two files, or two variants of an enum, may share a key. It is used if either's is, and has no one default.
    pub fn add(&mut self, setting: Setting) {
        let is_member = setting.is_member();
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
                let (ours, theirs) = (&mut known.declared, &setting.declared);
                ours.nullable |= theirs.nullable;
                if (ours.minimum, ours.maximum, &ours.schema) != (theirs.minimum, theirs.maximum, &theirs.schema) {
                    (ours.minimum, ours.maximum, ours.schema) = Default::default();
                }
                ours.choice_about.retain(|choice, _| ours.choices.iter().any(|it| it == choice));
                if known.shape != setting.shape {
                    let are_members = known.is_member() && is_member;
                    known.shape = if are_members { SettingShape::Value } else { SettingShape::OpenTable };
                }
            }
            None => {
                self.keys.insert(setting.key.clone(), self.settings.len());
                self.settings.push(setting);
            }
        }
    }
}
