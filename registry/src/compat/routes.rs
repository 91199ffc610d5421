//! Changes to routes and their fields.

use std::collections::{HashMap, HashSet};

use super::{Changes, Effect, life, successor};
use crate::names::route_shape;
use crate::{MemberKind, Route};

impl Changes<'_> {
    pub(super) fn routes(&mut self) {
        let (base, head) = (self.base, self.head);
        let old_shapes: HashSet<_> = base.routes.keys().map(|key| route_shape(key)).collect();
        let by_shape: HashMap<_, _> = head.routes.iter().map(|entry| (route_shape(entry.0), entry)).collect();
        let mut added: Vec<_> = head.routes.iter().filter(|(key, _)| !old_shapes.contains(&route_shape(key))).collect();
        for (key, before) in &base.routes {
            let shape = route_shape(key);
            let any_method = format!("ANY {}", shape.split_once(' ').unwrap_or_default().1);
            match by_shape.get(&shape).or(by_shape.get(&any_method)) {
                Some(&(new_key, now)) => self.route(key, before, new_key, now),
                None => {
                    let renamed = successor(&mut added, &before.about, |it| &it.1.about);
                    let new_key = renamed.map(|(key, _)| key.as_str());
                    self.member(MemberKind::Route, "", key, new_key.unwrap_or(key)).gone(new_key);
                    renamed.into_iter().for_each(|(new_key, now)| self.route(key, before, new_key, now));
                }
            }
        }
        for (key, _) in added {
            self.member(MemberKind::Route, "", key, key).added(false);
        }
    }

    fn route(&mut self, key: &str, before: &Route, new_key: &str, now: &Route) {
        let mut member = self.member(MemberKind::Route, "", key, new_key);
        if before.streaming != now.streaming {
            member.say(Effect::Break, if now.streaming { "now answers with a stream" } else { "no longer streams" });
        }
        member.life(life!(before), life!(now));
        let parts = [
            ("path", &before.path, &now.path),
            ("query", &before.query, &now.query),
            ("body", &before.body, &now.body),
        ];
        for (part, old_fields, new_fields) in parts {
            let names: indexmap::IndexSet<_> = old_fields.keys().chain(new_fields.keys()).collect();
            for name in names {
                member.label = format!("the {part} field `{name}` of `{key}`");
                match (old_fields.get(name), new_fields.get(name)) {
                    (Some(before), Some(now)) => {
                        member.value_type(before.value_type, now.value_type);
                        member.required(before.required || part == "path", now.required || part == "path");
                    }
                    // The parameters of a path are its shape, which is the same.
                    _ if part == "path" => {}
                    // A handler that shows no field at all may read them by hand.
                    (Some(_), None) if new_fields.is_empty() => {
                        member.if_declared(Effect::Break, "was removed", "the handler may read it by hand now")
                    }
                    (None, Some(now)) if old_fields.is_empty() && now.required => {
                        let doubt = "the handler may have read it by hand before";
                        member.if_declared(Effect::Break, "is new, and required", doubt)
                    }
                    (Some(_), None) => member.gone(None),
                    (None, now) => member.added(now.is_some_and(|field| field.required)),
                }
            }
        }
    }
}
