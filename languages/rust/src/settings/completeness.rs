//! Whether the settings that were found are all that the program reads.

use rustc_hash::FxHashSet;
use upheld_facts::Setting;

use super::formats::{CONFIGURATION_PACKAGES, Format, LOADERS, format_at};
use super::roots::{CONFIG_WORDS, OTHER_WORDS, has_keys, mentions, surroundings};
use crate::code::Site;
use crate::index::AdtId;
use crate::syntax::ir::Kind;
use crate::{Scope, library, target};

/// How the functions of a format's crate start that read it.
const READING: &[&str] = &["load", "parse", "read", "from_str", "from_file"];
const EXTENSIONS: &[&str] = &[".ini", ".conf", ".cfg"];

/// Why there may be more than `settings`, which are the fields of `types`.
pub(crate) fn doubt(scope: &Scope, settings: &[Setting], types: &FxHashSet<AdtId>) -> Option<String> {
    let code = scope.code;
    let live = code.foreign_calls(LOADERS).filter(|site| scope.reach.runs(site));
    let loads: Vec<(Site, Vec<AdtId>)> = live
        .filter(|site| matches!(format_at(scope, *site), Some(Format::Dedicated | Format::HandWritten)))
        .map(|site| (site, target::types_at(code, site).into_iter().filter(|adt| has_keys(code, *adt)).collect()))
        .collect();
    let typed: FxHashSet<_> =
        loads.iter().filter(|(_, adts)| !adts.is_empty()).map(|(site, _)| site.function).collect();
    let without_serde = scope.outside_calls().filter(|(site, path)| {
        library::is_hand_written(&path.krate)
            && READING.iter().any(|start| path.name.starts_with(start))
            && !typed.contains(&site.function)
    });
    let untyped = loads.iter().filter(|(_, adts)| adts.is_empty()).map(|(site, _)| *site);
    if let Some(site) =
        untyped.chain(without_serde.map(|(site, _)| site)).find(|site| !is_of_another_file(scope, *site))
    {
        return Some(format!("the keys of what is loaded at {} cannot be seen", scope.at(site)));
    }
    if settings.iter().any(|setting| setting.certain) {
        return None;
    }
    let mut loaded = loads.iter().flat_map(|(site, adts)| adts.iter().map(move |adt| (*site, *adt)));
    let name = |adt: AdtId| code.adt(adt).syntax.name;
    let mut undecided = || {
        let (site, adt) = loaded.find(|(_, adt)| !types.contains(adt) && !mentions(&name(*adt), OTHER_WORDS))?;
        Some(format!("`{}` is loaded at {}, and is not known to be configuration", name(adt), scope.at(site)))
    };
    let by_library = || {
        let is_used = |package: &&&str| scope.uses(package) && !scope.is_in_workspace(package);
        Some(format!("its use of {} is not understood", CONFIGURATION_PACKAGES.iter().find(is_used)?))
    };
    let by_hand = || {
        let (site, _) = scope.outside_calls().find(|(site, path)| {
            matches!((path.parent.as_str(), path.name.as_str()), ("fs", "read" | "read_to_string") | ("File", "open"))
                && is_about_configuration(scope, *site)
        })?;
        Some(format!("the file that is read at {} may be configuration, and its keys cannot be seen", scope.at(site)))
    };
    undecided().or_else(by_library).or_else(by_hand)
}

/// By the name of what the call at `site` is given, the file names beside it, and the names of what it is in.
pub(super) fn is_about_configuration(scope: &Scope, site: Site) -> bool {
    let (code, body) = (scope.code, scope.code.body(site.function));
    let name = |id: u32| match &body[id].kind {
        Kind::Local(binding) => Some(body.bindings[*binding as usize].name.as_str()),
        Kind::Field(_, name) => Some(name.as_str()),
        _ => body.callee(id).or(body.last_name(id)),
    };
    let own_name = |argument| body.receivers(argument).filter_map(name).find(|name| !library::is_pure(name));
    let given = body.arguments(site.expr).filter_map(own_name);
    let texts = body
        .kinds()
        .filter_map(|(id, kind)| if let Kind::Template(it) = kind { Some(&*it.text) } else { body.text(id) });
    let files: Vec<&str> = texts.filter(|text| !text.contains(' ') && text.contains(['.', '/'])).collect();
    let is_rc_file =
        |file: &str| file.ends_with("rc") && file.rsplit('/').next().is_some_and(|name| name.starts_with('.'));
    let modules = code.enclosing(code.function(site.function).scope).map(|id| code.module(id).name.as_str());
    let function = code.function_name(site.function);
    files.iter().any(|file| is_rc_file(file) || EXTENSIONS.iter().any(|extension| file.ends_with(extension)))
        || given.chain(modules).any(|name| mentions(name, CONFIG_WORDS))
        || files.into_iter().chain([function.as_str()]).any(|name| mentions(name, CONFIG_WORDS))
}

/// Whether what is read at `site` is plainly something else, such as a manifest.
fn is_of_another_file(scope: &Scope, site: Site) -> bool {
    let around = surroundings(scope, site);
    format_at(scope, site) != Some(Format::Dedicated)
        && !is_about_configuration(scope, site)
        && mentions(&around, OTHER_WORDS)
        && !mentions(&around, CONFIG_WORDS)
}
