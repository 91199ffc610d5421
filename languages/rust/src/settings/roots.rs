//! Which deserialized types are configuration.

use rustc_hash::FxHashSet;
use upheld_facts::words::bare;

use super::completeness::is_about_configuration;
use super::formats::{Format, LOADERS, format_at};
use crate::code::{Code, Site};
use crate::index::AdtId;
use crate::reach::Life;
use crate::serde_shape::{Side, is_choice_of_tables, is_record};
use crate::syntax::ir::Kind;
use crate::{Scope, target};

pub(super) const CONFIG_WORDS: &[&str] = &["config", "setting", "preference", "prefs", "conf.", "conf_", "rcfile"];
pub(super) const OTHER_WORDS: &[&str] =
    &["cargo", "manifest", "lock", "cache", "state", "history", "metadata", "package", "pyproject"];

pub(super) struct Root {
    pub adt: AdtId,
    /// It was seen to be loaded.
    pub certain: bool,
}

impl Root {
    /// What its name has besides the word for configuration: `theme` for `ThemeConfig`.
    pub fn topic(&self, scope: &Scope) -> String {
        let name = bare(&scope.code.adt(self.adt).syntax.name);
        let word = CONFIG_WORDS.iter().chain(&["options"]).filter_map(|word| name.find(word)).min();
        name[..word.unwrap_or(name.len())].to_owned()
    }
}

pub(super) fn mentions(text: &str, words: &[&str]) -> bool {
    let text = text.to_lowercase();
    words.iter().any(|word| text.contains(word))
}

pub(super) fn has_keys(code: &Code, adt: AdtId) -> bool {
    is_record(code, adt, Side::Read) || (is_choice_of_tables(code, adt) && super::variants::has_keys(code, adt))
}

pub(super) fn find(scope: &Scope) -> Vec<Root> {
    let code = scope.code;
    let name = |adt: AdtId| code.adt(adt).syntax.name.as_str();
    let is_named_so = |adt: AdtId| mentions(name(adt), CONFIG_WORDS) || name(adt).ends_with("Conf");
    let is_placed_so =
        |adt: AdtId| code.enclosing(code.adt(adt).module).any(|id| mentions(&code.module(id).name, CONFIG_WORDS));
    let mut roots: Vec<Root> = Vec::new();
    let mut payloads: FxHashSet<AdtId> = FxHashSet::default();
    for site in code.foreign_calls(LOADERS).filter(|site| scope.reach.runs(site)) {
        let Some(format) = format_at(scope, site) else { continue };
        for adt in target::types_at(code, site).into_iter().filter(|adt| has_keys(code, *adt)) {
            let certain = match format {
                Format::Machine => None,
                Format::Dedicated => Some(true),
                _ if is_named_so(adt) => Some(true),
                Format::Other => None,
                Format::HandWritten if mentions(name(adt), OTHER_WORDS) => None,
                Format::HandWritten
                    if is_placed_so(adt) || name(adt).ends_with("Options") || is_about_configuration(scope, site) =>
                {
                    Some(true)
                }
                Format::HandWritten => mentions(&surroundings(scope, site), CONFIG_WORDS).then_some(false),
            };
            match certain {
                Some(certain) => roots.push(Root { adt, certain }),
                None => _ = payloads.insert(adt),
            }
        }
    }
    payloads
        .extend(code.foreign_calls(&["json", "into_json", "read_json"]).flat_map(|site| target::types_at(code, site)));
    let is_held = |adt: AdtId| {
        code.holders(adt)
            .iter()
            .map(|field| code.field(*field).adt)
            .any(|holder| holder != adt && code.adt(holder).syntax.attributes.derives("Deserialize"))
    };
    let is_likely = |adt: &AdtId| {
        let is_plainly_so = matches!(name(*adt), "Config" | "Settings" | "Configuration")
            || (is_named_so(*adt) && is_placed_so(*adt) && roots.is_empty());
        let is_used = || {
            scope.reach.is_library
                || code.fields_of(*adt).flat_map(|field| code.readers(field)).any(|function| {
                    scope.reach.of(*function) != Life::Dead && !code.function(*function).of_foreign_trait
                })
        };
        is_plainly_so
            && is_used()
            && scope.reach.crates.contains(&code.crate_of(*adt))
            && is_record(code, *adt, Side::Read)
            && !is_held(*adt)
            && !payloads.contains(adt)
    };
    let likely: Vec<Root> = code.adt_ids().filter(is_likely).map(|adt| Root { adt, certain: false }).collect();
    roots.extend(likely);
    roots.sort_by_key(|root| (root.adt, !root.certain));
    roots.dedup_by_key(|root| root.adt);
    // A table that is also loaded by itself keeps its place in the whole.
    let all: Vec<AdtId> = roots.iter().map(|root| root.adt).collect();
    roots.retain(|root| {
        !code
            .holders(root.adt)
            .iter()
            .map(|field| code.field(*field).adt)
            .any(|holder| holder != root.adt && all.contains(&holder))
    });
    roots
}

/// The names and strings of the function around `site`.
pub(super) fn surroundings(scope: &Scope, site: Site) -> String {
    let function = scope.code.function(site.function).syntax;
    let body = &function.body;
    let named =
        body.kinds().filter_map(|(id, kind)| if let Kind::Text(text) = kind { Some(&**text) } else { body.callee(id) });
    named
        .chain(body.bindings.iter().map(|binding| binding.name.as_str()))
        .chain([function.name.as_str()])
        .collect::<Vec<_>>()
        .join(" ")
}

/// Whether the value at `site` comes straight from a file: from a loader, or from a function of ours that calls one.
pub(crate) fn is_loaded(scope: &Scope, site: Site) -> bool {
    let code = scope.code;
    let (body, typed) = (code.body(site.function), code.typed(site.function));
    let loads = |call: Site| {
        code.body(call.function).callee(call.expr).is_some_and(|callee| LOADERS.contains(&callee))
            && format_at(scope, call).is_some()
    };
    let has_loader = |function: &u32| {
        code.typed(*function).foreign_calls.iter().any(|(_, expr)| loads(Site { function: *function, expr: *expr }))
    };
    let origin = match body.receivers(site.expr).last().map(|root| &body[root].kind) {
        Some(Kind::Local(binding)) => match body.bindings[*binding as usize].origin {
            crate::syntax::ir::Origin::Pattern(owner) => owner,
            _ => return false,
        },
        _ => site.expr,
    };
    body.subtree(origin).into_iter().any(|expr| loads(site.with(expr)) || typed.targets(expr).iter().any(has_loader))
}
