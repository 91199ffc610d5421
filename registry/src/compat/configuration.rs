//! Changes to settings and variables.

use indexmap::IndexMap;
use serde_json::Value;

use super::{Changes, Effect, life, successor};
use crate::surface::typed;
use crate::{Direction, MemberKind, Registry, Setting, Variable, variable_matches};

fn keys(key: &str, setting: &Setting) -> Vec<String> {
    [key.to_owned()].into_iter().chain(setting.aliases.clone()).collect()
}

fn choices(setting: &Setting) -> Vec<String> {
    let aliases = setting.choice_aliases.keys().filter(|_| !setting.choices.is_empty()).cloned();
    setting.choices.iter().map(typed).chain(aliases).collect()
}

/// `1` and `1.0` are one default.
fn default(setting: &Setting) -> Option<String> {
    setting.default.as_ref().map(|value| match value {
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    })
}

/// Every variable, however it is declared.
fn variables(registry: &Registry) -> IndexMap<&str, Variable> {
    let mut all: IndexMap<_, _> = registry.env.iter().map(|(name, it)| (name.as_str(), it.clone())).collect();
    for name in registry.channel_variables() {
        let setting = registry.settings.values().find(|setting| setting.env.as_deref() == Some(name));
        let about = setting.map(|setting| setting.about.clone()).unwrap_or_default();
        all.entry(name).or_insert(Variable { about, ..Variable::default() });
    }
    all
}

impl Changes<'_> {
    pub(super) fn settings(&mut self) {
        let (base, head) = (self.base, self.head);
        if let (Some(before), Some(now)) = (&base.program.config_file, &head.program.config_file)
            && before != now
        {
            let mut member = self.member(MemberKind::Setting, "", before, before);
            (member.label, member.path) =
                (format!("the configuration file `{before}`"), vec!["program".into(), "config-file".into()]);
            member.gone(Some(now));
        }
        let mut added: Vec<_> = head.settings.iter().filter(|(key, _)| !base.settings.contains_key(*key)).collect();
        for (key, before) in &base.settings {
            let by_alias = || head.settings.iter().find(|(_, setting)| setting.aliases.contains(key));
            let kept = head.settings.get_key_value(key).or_else(by_alias);
            let Some((new_key, now)) = kept.or_else(|| successor(&mut added, &before.about, |it| &it.1.about)) else {
                self.member(MemberKind::Setting, "", key, key).gone(None);
                continue;
            };
            added.retain(|(other, _)| *other != new_key);
            let mut member = self.member(MemberKind::Setting, "", key, new_key);
            match kept {
                Some(_) => member.spellings(&keys(key, before), &keys(new_key, now)),
                None => member.gone(Some(new_key)),
            }
            member.value_type(before.value_type, now.value_type);
            member.choices(&choices(before), &choices(now));
            member.default_value(default(before).as_deref(), default(now).as_deref());
            member.life(life!(before), life!(now));
        }
        for (key, _) in added {
            self.member(MemberKind::Setting, "", key, key).added(false);
        }
    }

    pub(super) fn variables(&mut self) {
        let (base, head) = (variables(self.base), variables(self.head));
        let (old_tables, new_tables) = (&self.base.env, &self.head.env);
        let mut added: Vec<_> = head.iter().filter(|(name, _)| !base.contains_key(*name)).collect();
        for (name, before) in &base {
            let by_pattern = || head.iter().find(|(pattern, _)| variable_matches(pattern, name));
            let kept = head.get_key_value(name).or_else(by_pattern);
            let Some((new_name, now)) = kept.or_else(|| successor(&mut added, &before.about, |it| &it.1.about)) else {
                self.member(MemberKind::Env, "", name, name).gone(None);
                continue;
            };
            let new_name = if kept.is_some() { name } else { new_name };
            let is_described = old_tables.contains_key(*name) && new_tables.contains_key(*new_name);
            let mut member = self.member(MemberKind::Env, "", name, new_name);
            if kept.is_none() {
                member.gone(Some(new_name));
            }
            let (old, new) = (before.direction, now.direction);
            member.freedom(old != Direction::Out, new != Direction::Out, "is no longer read", "is now read");
            let (lost, gained) = ("is no longer given to child processes", "is now given to child processes");
            member.freedom(old != Direction::In, new != Direction::In, lost, gained);
            if is_described {
                member.choices(&before.choices, &now.choices);
                member.default_value(before.default.as_deref(), now.default.as_deref());
                member.life(life!(before), life!(now));
            }
        }
        for (name, _) in added {
            self.member(MemberKind::Env, "", name, name).say(Effect::Addition, "is new");
        }
    }
}
