//! Command lines that are derived from types: clap 3 and 4, structopt and argh.

use upheld_report::Place;

use super::budget::Budget;
use super::draft::{ArgDraft, CommandDraft, Group, summary, word};
use super::{borrowed, builder};
use crate::Scope;
use crate::casing::recase;
use crate::code::Site;
use crate::eval::Value;
use crate::flow::Node;
use crate::index::{AdtId, FieldId, Head, Loc, Ty};
use crate::syntax::ir::{Attributes, Entry, ExprId, FunctionKind, Kind};

const ROOT_DERIVES: &[&str] = &["Parser", "Clap", "StructOpt", "FromArgs"];
const PART_DERIVES: &[&str] = &["Args", "Subcommand"];
pub(super) const PARSE_CALLS: &[&str] = &[
    "parse",
    "try_parse",
    "parse_from",
    "try_parse_from",
    "from_args",
    "from_args_safe",
    "from_iter",
    "from_iter_safe",
    "from_clap",
    "from_arg_matches",
    "from_arg_matches_mut",
    "from_env",
    "cargo_from_env",
];

fn a_macro_derives_a_root(scope: &Scope) -> bool {
    let macros = scope.reach.functions().filter(|id| scope.code.function(*id).syntax.kind == FunctionKind::Macro);
    macros.map(|id| scope.code.body(id)).any(|body| {
        let is_root_derive = |id: ExprId| body.last_name(id).is_some_and(|name| ROOT_DERIVES.contains(&name));
        body.kinds().any(|(id, _)| body.callee(id) == Some("derive") && body.arguments(id).any(is_root_derive))
    })
}

/// Whether a whole command line of the program is derived from this type.
pub(super) fn is_parser(scope: &Scope, adt: AdtId) -> bool {
    let (code, syntax) = (scope.code, scope.code.adt(adt).syntax);
    let fields = || syntax.variants.iter().flat_map(|variant| &variant.fields);
    // Other crates have derives of these names. pest's is on a struct without fields, with attributes of its own.
    let is_of_a_known_library = || {
        let mut all = fields().map(|field| &field.attributes).chain([&syntax.attributes]);
        let package = code.package(code.crate_of(adt));
        all.any(|attributes| entries(attributes).next().is_some())
            || (["clap", "structopt", "argh"].iter().any(|library| package.dependency(library).is_some())
                && (syntax.is_enum || fields().next().is_some() || syntax.attributes.entries.is_empty()))
    };
    ROOT_DERIVES.iter().any(|derive| syntax.attributes.derives(derive))
        && scope.reach.crates.contains(&code.crate_of(adt))
        && is_of_a_known_library()
}

/// The derived command lines that the program parses, the likeliest first.
pub(super) fn roots(scope: &Scope) -> Vec<CommandDraft> {
    let code = scope.code;
    let derives = |adt: AdtId, list: &[&str]| list.iter().any(|derive| code.adt(adt).syntax.attributes.derives(derive));
    let is_root = |adt: &AdtId| is_parser(scope, *adt);
    let calls: Vec<Site> = code
        .foreign_calls(PARSE_CALLS)
        .filter(|site| scope.reach.runs(site) && matches!(code.kind(*site), Kind::Call(..)))
        .collect();
    let mut parsed: Vec<AdtId> =
        calls.iter().flat_map(|site| crate::target::types_at(code, *site)).filter(is_root).collect();
    // What is parsed may be a type that a macro declares, of which those that are found are only parts.
    let names_a_root = |site: &Site| code.typed(site.function).ty(site.expr).adts().iter().any(is_root);
    let is_in_macro = !calls.iter().any(names_a_root) && a_macro_derives_a_root(scope);
    if parsed.is_empty() {
        let is_part = |adt: AdtId| {
            code.holders(adt)
                .iter()
                .any(|field| derives(code.field(*field).adt, &[ROOT_DERIVES, PART_DERIVES].concat()))
        };
        let is_used = |adt: AdtId| {
            code.crate_of(adt) == scope.entry
                || code.fields_of(adt).any(|field| {
                    code.readers(field).iter().any(|function| scope.reach.runs(&Site { function: *function, expr: 0 }))
                })
        };
        parsed.extend(code.adt_ids().filter(is_root).filter(|adt| !is_part(*adt) && is_used(*adt)));
    }
    parsed.sort_unstable();
    parsed.dedup();
    let root = |adt: AdtId| {
        let mut command = command(scope, &Budget::default(), adt);
        command.open_flags |= is_in_macro;
        command.open_commands |= is_in_macro;
        command
    };
    let mut roots: Vec<CommandDraft> = parsed.into_iter().map(root).collect();
    roots.sort_by_cached_key(|root| std::cmp::Reverse(root.size()));
    roots
}

/// What `Type::command()` gives.
pub(super) fn command(scope: &Scope, budget: &Budget, adt: AdtId) -> CommandDraft {
    let reader = Reader { scope, adt, budget: budget.clone() };
    let mut command = CommandDraft { place: reader.place(), ..CommandDraft::default() };
    augment(scope, budget, adt, &mut command);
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
            command.declared.about = summary(&attributes.doc);
            command.texts.push((attributes.doc.clone(), place.clone()));
        }
        for entry in entries(attributes) {
            match entry.key.as_str() {
                "about" if entry.args.is_empty() => command.declared.about = summary(&self.scope.package().description),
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
        match inner {
            Some(inner) => {
                inner.describe(&mut command, inner.own(), &inner.place());
                // With clap the variant names the command, whatever its struct says.
                if !self.is_argh() {
                    command.name = name;
                }
                inner.fill(&mut command);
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
        match self.part(&field.ty) {
            _ if has(attributes, "skip") || has(attributes, "from_global") => {}
            Some(part) if is_flattened || has(attributes, "subcommand") => {
                let mut own = CommandDraft::default();
                part.describe(&mut own, part.own(), &part.place());
                command.excludes_subcommands |= own.excludes_subcommands;
                command.has_version |= own.has_version;
                command.greed = command.greed.max(own.greed);
                command.absorb(own);
                part.fill(command);
            }
            None if is_flattened => match borrowed::flags(self.scope, id) {
                Some(flags) => flags.into_iter().for_each(|arg| command.add_arg(arg)),
                None => command.open_flags = true,
            },
            None if has(attributes, "subcommand") => command.open_commands = true,
            _ => command.add_arg(self.argument(id, container)),
        }
    }

    fn argument(&self, id: FieldId, container: &Attributes) -> ArgDraft {
        let code = self.scope.code;
        let field = code.field(id);
        let (attributes, identifier) = (&field.syntax.attributes, field.syntax.name.as_str());
        let given_name = self.text(attributes, &["id", "name"]);
        let place = code.place(code.field_loc(id));
        let mut arg = ArgDraft {
            id: given_name.unwrap_or_else(|| identifier.to_owned()),
            place,
            starts: vec![Node::Field(id)],
            ..ArgDraft::default()
        };
        arg.declared.cfg.clone_from(&attributes.cfg);
        arg.describe(&attributes.doc, true);
        self.shape(&mut arg, &field.ty, attributes);
        // The derive works out `short`, `long` and `env` when it comes to them, from what it has read so far.
        let mut assigned: Option<String> = None;
        let mut style = self.style(container, "rename_all", "kebab-case");
        let mut env_style = self.style(container, "rename_all_env", "SCREAMING_SNAKE_CASE");
        if self.is_argh() && !has(attributes, "positional") {
            arg.long = Some(recase(identifier, &style));
        }
        for entry in entries(attributes) {
            let name = |style: &str| assigned.clone().unwrap_or_else(|| recase(identifier, style));
            let text = || Some(self.values(entry).first()?.text()?.to_owned());
            match (entry.key.as_str(), entry.args.is_empty()) {
                ("long", true) => arg.long = Some(name(&style)),
                ("short", true) => arg.declared.short = name(&style).chars().next(),
                ("env", true) => arg.declared.env = Some(name(&env_style)),
                ("id" | "name", false) => assigned = text(),
                ("rename_all", false) => style = text().unwrap_or(style),
                ("rename_all_env", false) => env_style = text().unwrap_or(env_style),
                ("default_value_t", true) => {
                    arg.apply("default_value_t", &[self.as_typed(crate::fallbacks::default_of(self.scope, &field.ty))])
                }
                ("num_args", false) => {
                    arg.apply("num_args", &self.values(entry));
                    self.sites(entry).for_each(|range| arg.limit_values(code, range));
                }
                ("parse", _) if self.counts(entry) => (arg.declared.value, arg.declared.required) = (None, false),
                ("default", _) if self.is_argh() => arg.apply("default", &[self.argh_default(entry)]),
                (key, _) => arg
                    .apply(key, &self.values(entry).into_iter().map(|value| self.as_typed(value)).collect::<Vec<_>>()),
            }
        }
        // No value fits an enum without variants, so the parser refuses every one.
        arg.built_in |= field.ty.adts().iter().any(|adt| code.adt(*adt).variants.is_empty());
        if arg.declared.choices.is_empty()
            && !entries(attributes)
                .any(|entry| matches!(entry.key.as_str(), "value_parser" | "parse") && !entry.args.is_empty())
        {
            field.ty.adts().first().into_iter().for_each(|adt| enum_choices(self.scope, *adt, &mut arg));
        }
        arg
    }

    /// `parse(from_occurrences)` and `parse(from_flag)` take no value.
    fn counts(&self, entry: &Entry) -> bool {
        let body = self.scope.code.body(self.scope.code.adt(self.adt).attribute_body.unwrap_or_default());
        entry
            .args
            .iter()
            .flat_map(|arg| body.subtree(*arg))
            .any(|id| matches!(body.last_name(id), Some("from_occurrences" | "from_flag")))
    }

    /// argh's default is Rust source in a string; only a literal says what it is.
    fn argh_default(&self, entry: &Entry) -> Value {
        let values = self.values(entry);
        let (Some(source), Some(Value::Text(_, site))) = (values.first().map(word), values.first()) else {
            return Value::Unknown;
        };
        match source.split('"').collect::<Vec<_>>()[..] {
            [number] if number.parse::<f64>().is_ok() || number.parse::<bool>().is_ok() => Value::Scalar(number.into()),
            ["" | "String::from(" | "PathBuf::from(", text, _] => Value::Text(text.into(), *site),
            _ => Value::Unknown,
        }
    }

    /// A variant of a `ValueEnum` as it is typed.
    fn as_typed(&self, value: Value) -> Value {
        match value {
            Value::Variant(adt, number) => {
                choice_name(self.scope, adt, number).map_or(Value::Unknown, |name| Value::Scalar(name.into()))
            }
            other => other,
        }
    }

    /// What the field's type says about the argument.
    fn shape(&self, arg: &mut ArgDraft, ty: &Ty, attributes: &Attributes) {
        let inner = if ty.is("Option") { ty.content() } else { ty.clone() };
        let sets = |entry: &Entry| entry.key == "action" && self.values(entry).iter().any(|it| word(it) == "Set");
        let is_switch = match self.is_argh() {
            false if entries(attributes).any(sets) => false,
            true => has(attributes, "switch"),
            false => (ty.is("bool") || (ty.head == Head::Tuple && ty.args().is_empty())) && !has(attributes, "parse"),
        };
        if !is_switch {
            arg.take_value();
        }
        arg.declared.value_optional = ty.is("Option") && inner.is("Option");
        arg.declared.repeatable = inner.is("Vec");
        arg.extra_values = if inner.is("Vec") && self.is_old() { usize::MAX } else { 0 };
        arg.declared.required = !is_switch && !ty.is("Option") && !ty.is("Vec") && ty.head != Head::Unknown;
    }
}

pub(super) fn choice_name(scope: &Scope, adt: AdtId, number: u32) -> Option<String> {
    choice_names(scope, adt, number as usize)?.into_iter().next()
}

/// The name and aliases of a variant of a `ValueEnum`; none for one that is skipped.
fn choice_names(scope: &Scope, adt: AdtId, number: usize) -> Option<Vec<String>> {
    let reader = Reader { scope, adt, budget: Budget::default() };
    let variant = scope
        .code
        .adt(adt)
        .syntax
        .variants
        .get(number)
        .filter(|_| reader.own().derives("ValueEnum") || reader.own().derives("ArgEnum"))?;
    let attributes = &variant.attributes;
    let name = reader
        .text(attributes, &["name"])
        .unwrap_or_else(|| recase(&variant.name, &reader.style(attributes, "rename_all", "kebab-case")));
    let aliases = entries(attributes)
        .filter(|entry| entry.key.starts_with("alias"))
        .flat_map(|entry| reader.values(entry))
        .flat_map(|value| value.texts());
    Some([name].into_iter().chain(aliases).filter(|_| !has(attributes, "skip")).collect())
}

pub(super) fn enum_choices(scope: &Scope, adt: AdtId, arg: &mut ArgDraft) {
    for names in (0..scope.code.adt(adt).variants.len()).filter_map(|number| choice_names(scope, adt, number)) {
        let Some((name, aliases)) = names.split_first() else { continue };
        arg.declared.choices.push(name.clone());
        arg.declared.choice_aliases.extend(aliases.iter().map(|alias| (alias.clone(), name.clone())));
    }
}
