//! Command lines that are derived from types: clap 3 and 4, structopt and argh.

mod arguments;
mod choices;
mod roots;

use upheld_report::Place;

pub(super) use self::choices::{choice_name, enum_choices};
pub(super) use self::roots::{PARSE_CALLS, is_parser, roots};
use super::budget::Budget;
use super::draft::{CommandDraft, Group, summary};
use super::{borrowed, builder, long_text};
use crate::Scope;
use crate::casing::recase;
use crate::code::Site;
use crate::eval::Value;
use crate::index::{AdtId, FieldId, Loc, Ty};
use crate::syntax::ir::{Attributes, Entry};

const ROOT_DERIVES: &[&str] = &["Parser", "Clap", "StructOpt", "FromArgs"];
const PART_DERIVES: &[&str] = &["Args", "Subcommand"];

/// What `Type::command()` gives.
pub(super) fn command(scope: &Scope, budget: &Budget, adt: AdtId) -> CommandDraft {
    let reader = Reader { scope, adt, budget: budget.clone() };
    let mut command = CommandDraft { place: reader.place(), ..CommandDraft::default() };
    augment(scope, budget, adt, &mut command);
    command.declared.command_required |= scope.code.adt(adt).syntax.is_enum;
    command.has_version |= reader.is_old() && reader.own().entry("structopt", "no_version").is_none();
    command
}

/// What `Type::augment_args` and `Type::augment_subcommands` do.
pub(super) fn augment(scope: &Scope, budget: &Budget, adt: AdtId, command: &mut CommandDraft) {
    let reader = Reader { scope, adt, budget: budget.clone() };
    let name = command.name.clone();
    reader.describe(command, reader.own(), &reader.place());
    if !name.is_empty() {
        command.name = name;
    }
    reader.fill(command);
}

struct Reader<'a> {
    scope: &'a Scope<'a>,
    adt: AdtId,
    budget: Budget,
}

fn entries(attributes: &Attributes) -> impl Iterator<Item = &Entry> {
    attributes
        .entries
        .iter()
        .filter(|entry| matches!(entry.group.as_str(), "arg" | "clap" | "command" | "structopt" | "argh" | "value"))
}

fn has(attributes: &Attributes, key: &str) -> bool {
    entries(attributes).any(|entry| entry.key == key)
}

impl<'a> Reader<'a> {
    fn own(&self) -> &'a Attributes {
        &self.scope.code.adt(self.adt).syntax.attributes
    }

    fn place(&self) -> Place {
        let adt = self.scope.code.adt(self.adt);
        self.scope.code.place(Loc::of(adt.file, adt.syntax.pos, &adt.syntax.name))
    }

    fn is_argh(&self) -> bool {
        self.own().derives("FromArgs")
    }

    fn is_old(&self) -> bool {
        self.own().derives("StructOpt") && self.scope.package().dependency("structopt").is_some()
    }

    fn sites(&self, entry: &Entry) -> impl Iterator<Item = Site> {
        let function = self.scope.code.adt(self.adt).attribute_body.unwrap_or_default();
        entry.args.iter().map(move |expr| Site { function, expr: *expr })
    }

    fn values(&self, entry: &Entry) -> Vec<Value> {
        self.sites(entry).map(|site| self.scope.eval.value(site)).collect()
    }

    fn text(&self, attributes: &Attributes, keys: &[&str]) -> Option<String> {
        let entry = entries(attributes).filter(|entry| keys.contains(&entry.key.as_str())).last()?;
        self.values(entry).first()?.text().map(str::to_owned)
    }

    /// The style that `key` has at `level`, or else on the type.
    fn style(&self, level: &Attributes, key: &str, usual: &str) -> String {
        [level, self.own()].into_iter().find_map(|level| self.text(level, &[key])).unwrap_or_else(|| usual.to_owned())
    }

    /// The reader for a part of type `ty`, where that is one of ours.
    fn part(&self, ty: &Ty) -> Option<Self> {
        let adt = if ty.is("Option") { ty.content().adt() } else { ty.adt() }?;
        Some(Self { scope: self.scope, adt, budget: self.budget.deeper()? })
    }

    /// `place` is the item that has the attributes.
    fn describe(&self, command: &mut CommandDraft, attributes: &Attributes, place: &Place) {
        if !attributes.doc.is_empty() {
            (command.declared.about, command.declared.long_about) =
                (summary(&attributes.doc), long_text(&attributes.doc));
            command.texts.push((attributes.doc.clone(), place.clone()));
        }
        for entry in entries(attributes) {
            match entry.key.as_str() {
                "about" if entry.args.is_empty() => command.declared.about = summary(&self.scope.package().description),
                "author" if entry.args.is_empty() => command.declared.author.clone_from(&self.scope.package().authors),
                "long_about" if entry.args.is_empty() => {}
                "id" => command.apply(self.scope.code, "name", &self.values(entry)),
                "arg" | "args" | "subcommand" | "subcommands" if !entry.args.is_empty() => builder::add(
                    self.scope,
                    &self.budget,
                    command,
                    &entry.key,
                    &self.values(entry)[0],
                    self.sites(entry).next(),
                ),
                key => command.apply(self.scope.code, key, &self.values(entry)),
            }
        }
    }

    /// A `next_help_heading` comes before the arguments that `attributes` bring.
    fn start_heading(&self, command: &mut CommandDraft, attributes: &Attributes) {
        for entry in entries(attributes).filter(|entry| entry.key == "next_help_heading") {
            command.apply(self.scope.code, &entry.key, &self.values(entry));
        }
    }

    /// Adds what this type declares: a struct's arguments, or an enum's subcommands.
    fn fill(&self, command: &mut CommandDraft) {
        let code = self.scope.code;
        let adt = code.adt(self.adt);
        command.types.push(self.adt);
        if !ROOT_DERIVES.iter().chain(PART_DERIVES).any(|derive| self.own().derives(derive)) {
            return self.fill_by_hand(command);
        }
        if !adt.syntax.is_enum {
            let first = command.args.len();
            code.fields_of(self.adt).for_each(|field| self.field(command, field, self.own()));
            let mut group = Group { id: adt.syntax.name.to_string(), multiple: true, ..Group::default() };
            for entry in self.own().entries.iter().filter(|entry| entry.group == "group") {
                group.apply(&entry.key, self.values(entry).first().unwrap_or(&Value::Nothing));
            }
            if group.members.is_empty() {
                group.members.extend(command.args[first..].iter().map(|arg| arg.id.clone()));
            }
            return command.groups.push(group);
        }
        (0..adt.variants.len()).for_each(|variant| self.variant(command, variant));
    }

    /// A type that implements `Args` or `Subcommand` itself uses the builder.
    fn fill_by_hand(&self, command: &mut CommandDraft) {
        let methods =
            ["augment_args", "augment_subcommands"].map(|name| self.scope.code.methods(self.adt, name.into())).concat();
        command.open_flags |= methods.is_empty();
        command.open_commands |= methods.is_empty() && self.scope.code.adt(self.adt).syntax.is_enum;
        methods.into_iter().for_each(|function| builder::extend(self.scope, &self.budget, function, command));
    }

    fn variant(&self, parent: &mut CommandDraft, number: usize) {
        let code = self.scope.code;
        let adt = code.adt(self.adt);
        let (variant, fields) = (&adt.syntax.variants[number], adt.variants[number].clone());
        let attributes = &variant.attributes;
        let is_wrapper = matches!(&variant.fields[..], [only] if only.name == "0");
        let inner = if is_wrapper { self.part(&code.field(fields.start).ty) } else { None };
        if has(attributes, "skip") {
            return;
        }
        if has(attributes, "external_subcommand") || has(attributes, "dynamic") || has(attributes, "flatten") {
            return match inner.filter(|_| has(attributes, "flatten")) {
                Some(inner) => inner.fill(parent),
                None => parent.open_commands = true,
            };
        }
        let name = recase(&variant.name, &self.style(attributes, "rename_all", "kebab-case"));
        let place = code.place(Loc::of(adt.file, variant.pos, &variant.name));
        let mut command = CommandDraft {
            name: name.clone(),
            place: place.clone(),
            variant: Some((self.adt, number as u32)),
            ..CommandDraft::default()
        };
        command.declared.cfg.clone_from(&attributes.cfg);
        self.start_heading(&mut command, attributes);
        match inner {
            Some(inner) => {
                inner.describe(&mut command, inner.own(), &inner.place());
                // With clap the variant names the command, whatever its struct says.
                if !self.is_argh() {
                    command.name = name;
                }
                inner.fill(&mut command);
                command.declared.command_required |= code.adt(inner.adt).syntax.is_enum;
            }
            None if is_wrapper => (command.open_flags, command.open_commands) = (true, true),
            None => fields.for_each(|field| self.field(&mut command, field, attributes)),
        }
        self.describe(&mut command, attributes, &place);
        parent.add_child(command);
    }

    fn field(&self, command: &mut CommandDraft, id: FieldId, container: &Attributes) {
        let field = self.scope.code.field(id);
        let attributes = &field.syntax.attributes;
        let is_flattened = has(attributes, "flatten");
        self.start_heading(command, attributes);
        match self.part(&field.ty) {
            _ if has(attributes, "skip") || has(attributes, "from_global") => {}
            Some(part) if is_flattened || has(attributes, "subcommand") => {
                let mut own = CommandDraft::default();
                part.describe(&mut own, part.own(), &part.place());
                command.excludes_subcommands |= own.excludes_subcommands;
                command.has_version |= own.has_version;
                command.last_wins |= own.last_wins;
                command.hyphen_values = command.hyphen_values.max(own.hyphen_values);
                command.absorb(own);
                part.start_heading(command, part.own());
                part.fill(command);
                command.declared.command_required |= !is_flattened && !field.ty.is("Option");
            }
            None if is_flattened => match borrowed::flags(self.scope, id) {
                Some(flags) => flags.into_iter().for_each(|arg| command.add_arg(arg)),
                None => command.open_flags = true,
            },
            None if has(attributes, "subcommand") => command.open_commands = true,
            _ => command.add_arg(self.argument(id, container)),
        }
    }
}
