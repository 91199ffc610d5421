//! A field of a derived type as a flag or a positional argument.

use upheld_registry::Completion;

use super::{Reader, choice_name, entries, enum_choices, has};
use crate::casing::recase;
use crate::cli::draft::{ArgDraft, word};
use crate::eval::Value;
use crate::flow::Node;
use crate::index::{FieldId, Head, Ty};
use crate::syntax::ir::{Attributes, Entry};

impl Reader<'_> {
    pub(super) fn argument(&self, id: FieldId, container: &Attributes) -> ArgDraft {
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
        // The derive goes by the spelling, so `Option<std::option::Option<T>>` is how one opts out.
        arg.declared.value_optional &= field.syntax.ty.args.first().is_some_and(|inner| inner.path.len() == 1);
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
        arg.declared.is_validated |= !field.ty.adts().is_empty();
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
        arg.declared.completes = ty.any(&|ty| ty.is("PathBuf")).then_some(Completion::Path);
        arg.declared.value_optional = ty.is("Option") && inner.is("Option");
        arg.declared.repeatable = inner.is("Vec");
        arg.extra_values = if inner.is("Vec") && self.is_old() { usize::MAX } else { 0 };
        arg.declared.required = !is_switch && !ty.is("Option") && !ty.is("Vec") && ty.head != Head::Unknown;
    }
}
