//! The names that stand in strings, and the long strings that are taken to be help.

use rustc_hash::FxHashSet;
use upheld_facts::{HelpText, Literals, is_usage};

use super::Scope;
use super::code::{Code, Site};
use super::syntax::ir::{FunctionKind, Kind};
use crate::cargo::TargetKind;

const HELP_METHODS: &[&str] =
    &["help", "long_help", "about", "long_about", "after_help", "after_long_help", "before_help"];

fn texts<'a>(code: &'a Code, function: u32) -> impl Iterator<Item = (Site, &'a str)> {
    code.body(function).kinds().filter_map(move |(expr, kind)| match kind {
        Kind::Text(text) => Some((Site { function, expr }, &**text)),
        Kind::Template(template) => Some((Site { function, expr }, &*template.text)),
        _ => None,
    })
}

pub(super) fn of_workspace(code: &Code) -> Literals {
    let mut literals = Literals::default();
    for function in code.function_ids().filter(|id| code.function(*id).syntax.kind != FunctionKind::Attributes) {
        let body = code.body(function);
        for (site, text) in texts(code, function) {
            let is_help = |outer| body.callee(outer).is_some_and(|name| HELP_METHODS.contains(&name));
            literals.add(text, || body.ancestors(site.expr).take(4).any(is_help));
        }
        if code.function(function).syntax.kind == FunctionKind::Salvaged {
            literals.variables.extend(
                body.kinds()
                    .filter_map(|(_, kind)| if let Kind::Word(word) = kind { Some(word.to_string()) } else { None }),
            );
        }
    }
    let libraries = code.crates.iter().filter(|krate| krate.kind != TargetKind::Binary);
    literals.documented = libraries
        .flat_map(|krate| &krate.files)
        .flat_map(|file| &code.files[*file].syntax.documented_variables)
        .map(|name| name.to_string())
        .collect::<FxHashSet<_>>();
    literals
}

/// Usage texts, and the documents that are compiled into the program.
pub(super) fn presumed_help(scope: &Scope) -> Vec<HelpText> {
    let code = scope.code;
    let help = |text: String, site: Site| HelpText { text, place: code.place_of(site), presumed: true };
    let written = scope
        .reach
        .functions()
        .flat_map(|function| texts(code, function))
        .filter(|(_, text)| is_usage(text))
        .map(|(site, text)| help(text.to_owned(), site));
    let included = code.foreign_calls(&["include_str"]).filter(|site| scope.reach.runs(site)).filter_map(|site| {
        let Kind::Macro(call) = code.kind(site) else { return None };
        let name = code
            .body(site.function)
            .text(*call.args.first()?)
            .filter(|name| name.ends_with(".txt") || name.contains("help") || name.contains("usage"))?;
        let text =
            upheld_report::text_file::read(&code.files[code.function(site.function).file].path.with_file_name(name))
                .ok()?;
        Some(help(text, site))
    });
    written.chain(included).collect()
}
