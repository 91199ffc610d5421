//! The variables that figment, envy and the config crate give to settings: `APP_DOOR__PAINT` for `door.paint`.

use upheld_facts::words::is_shouted;
use upheld_facts::{Access, Facts, Fate, Setting, SettingShape, Way};
use upheld_registry::ValueType;

use crate::Scope;
use crate::code::Site;
use crate::syntax::ir::Kind;

/// How a source of variables turns their names into keys.
struct Mapping {
    prefix: String,
    /// What stands for the dot of a key.
    separator: Option<String>,
}

/// Replaces the pattern of each prefix by the names of the settings, where all of those are known.
pub(crate) fn name_variables(scope: &Scope, facts: &mut Facts) {
    let code = scope.code;
    let is_placed = |setting: &Setting| setting.certain && setting.topics.is_empty() && !setting.key.is_empty();
    // These take a table for the whole, so that its keys lack the start of their names.
    let takes_a_part = code.foreign_calls(&["focus", "extract_inner"]).any(|call| scope.reach.runs(&call));
    if facts.settings.is_empty()
        || facts.settings_doubt.is_some()
        || takes_a_part
        || !facts.settings.iter().all(is_placed)
    {
        return;
    }
    let calls = code.foreign_calls(&["prefixed", "with_prefix"]).filter(|call| scope.reach.runs(call));
    let sources = calls.filter(|call| {
        code.typed(call.function)
            .foreign(call.expr)
            .is_some_and(|path| matches!(path.krate.as_str(), "figment" | "config" | "envy"))
    });
    let Some(mappings) = sources.map(|call| mapping(scope, call)).collect::<Option<Vec<_>>>() else { return };
    for mapping in mappings {
        let is_its_pattern = |access: &Access| {
            let stem = access.name.strip_suffix('*').map(|stem| stem.trim_end_matches('_'));
            access.way == Way::Read && stem == Some(mapping.prefix.trim_end_matches('_'))
        };
        facts.variables.accesses.retain(|access| !is_its_pattern(access));
        facts.variables.accesses.extend(facts.settings.iter().flat_map(|setting| mapping.accesses(setting)));
    }
}

/// `None` where the names may be changed in a way that is not followed.
fn mapping(scope: &Scope, call: Site) -> Option<Mapping> {
    let (code, body) = (scope.code, scope.code.body(call.function));
    let text = |call: Site, number| Some(scope.eval.value(code.argument(call, number)?).text()?.to_uppercase());
    let (mut separator, mut after_prefix, mut end) = (None, None, call.expr);
    while let Some((step, method)) = body.called_on(end) {
        match method.name.as_str() {
            "split" | "separator" if separator.is_none() => separator = Some(text(call.with(step), 1)?),
            // envy's last step, which loads.
            "from_env" => break,
            "prefix_separator" => after_prefix = Some(text(call.with(step), 1)?),
            "global"
            | "profile"
            | "filter"
            | "only"
            | "ignore"
            | "try_parsing"
            | "list_separator"
            | "with_list_parse_key"
            | "ignore_empty" => {}
            _ => return None,
        }
        end = step;
    }
    // In a variable, or returned, it may be changed further.
    let user = body.parent(end)?;
    if !matches!(body[user].kind, Kind::Method(_) | Kind::Call(..))
        || !code.typed(call.function).targets(user).is_empty()
    {
        return None;
    }
    let mut prefix = text(call, 0)?;
    if body.callee(call.expr) == Some("with_prefix") {
        // Before 0.12 the config crate always put one underscore after the prefix.
        let is_old = code.package(code.function(call.function).krate).dependency("config")?.is_before(0, 12);
        prefix += &after_prefix.or(separator.clone().filter(|_| !is_old)).unwrap_or_else(|| "_".to_owned());
    }
    Some(Mapping { prefix, separator })
}

impl Mapping {
    /// `None` for a key that no variable reaches: the separator cuts it in two, or a shell cannot spell it.
    fn name(&self, key: &str) -> Option<String> {
        let key = key.replace("<name>", "*").to_uppercase();
        let name = match &self.separator {
            Some(separator) if key.contains(separator.as_str()) && separator != "." => return None,
            Some(separator) => key.replace('.', separator),
            None => key,
        };
        Some(format!("{}{name}", self.prefix)).filter(|name| is_shouted(&name.replace('*', "X")))
    }

    fn accesses(&self, setting: &Setting) -> Vec<Access> {
        let may_hold_keys = match setting.shape {
            SettingShape::Table => false,
            SettingShape::OpenTable | SettingShape::Collection => true,
            SettingShape::Value => {
                matches!(setting.declared.value_type, None | Some(ValueType::Table | ValueType::Array))
            }
        };
        let keys = std::iter::once(&setting.key).chain(&setting.declared.aliases);
        let keys = keys.flat_map(|key| [Some(key.clone()), may_hold_keys.then(|| format!("{key}.<name>"))]).flatten();
        let fate = Fate::Used(format!("it is given to the setting `{}`", setting.key));
        let access = |name| Access::new(name, Way::Setting, setting.place.clone(), fate.clone());
        keys.filter_map(|key| self.name(&key)).map(access).collect()
    }
}
