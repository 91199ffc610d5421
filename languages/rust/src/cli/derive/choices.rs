//! The variants of a `ValueEnum` as they are typed.

use super::{Reader, entries, has};
use crate::Scope;
use crate::casing::recase;
use crate::cli::budget::Budget;
use crate::cli::draft::{ArgDraft, summary};
use crate::index::AdtId;

pub(in crate::cli) fn choice_name(scope: &Scope, adt: AdtId, number: u32) -> Option<String> {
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

pub(in crate::cli) fn enum_choices(scope: &Scope, adt: AdtId, arg: &mut ArgDraft) {
    let reader = Reader { scope, adt, budget: Budget::default() };
    for (number, variant) in scope.code.adt(adt).syntax.variants.iter().enumerate() {
        let names = choice_names(scope, adt, number).unwrap_or_default();
        let Some((name, aliases)) = names.split_first() else { continue };
        let help = reader.text(&variant.attributes, &["help"]);
        arg.declared.choice_about.insert(name.clone(), summary(help.as_ref().unwrap_or(&variant.attributes.doc)));
        arg.declared.choices.push(name.clone());
        arg.declared.choice_aliases.extend(aliases.iter().map(|alias| (alias.clone(), name.clone())));
    }
}
