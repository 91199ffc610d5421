//! An OpenAPI 3.1 description of the routes.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::config_schema::of_type;
use super::text::{blocks, summary};
use super::{NOTICE, markdown};
use crate::{Registry, Route, RouteField};

const METHODS: [&str; 8] = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];

pub(super) fn render(public: &Registry, version: Option<&str>) -> Value {
    let mut info = json!({ "title": public.program.name, "version": version.unwrap_or("unversioned") });
    explain(&mut info, &public.program.about);
    let mut paths = json!({});
    let (mut templates, mut ids) = (HashMap::new(), HashSet::new());
    for (key, route) in &public.routes {
        let Some((method, path)) = key.split_once(' ') else { continue };
        let own = Template::of(path);
        // OpenAPI allows one spelling for paths that differ only in the names of their parameters.
        let shared: &Template = templates.entry(own.shape.clone()).or_insert_with(|| own.clone());
        let method = method.to_lowercase();
        let item = &mut paths[&shared.path];
        let methods = match method.as_str() {
            "any" => METHODS.iter().filter(|method| item.get(method).is_none()).map(|it| it.to_string()).collect(),
            _ if METHODS.contains(&method.as_str()) => vec![method],
            _ => vec![format!("x-{method}")],
        };
        for method in methods {
            let base = identifier(&format!("{method} {}", shared.path));
            let numbered = (2..).map(|number| format!("{base}_{number}"));
            let id = [base.clone()].into_iter().chain(numbered).find(|id| ids.insert(id.clone()));
            item[method] = operation(route, id.unwrap_or_default(), shared.names.iter().zip(&own.names));
        }
    }
    json!({ "openapi": "3.1.0", "x-comment": NOTICE, "info": info, "paths": paths })
}

/// A path as OpenAPI writes it, whichever way the router did.
#[derive(Clone)]
struct Template {
    path: String,
    shape: String,
    names: Vec<String>,
}

impl Template {
    fn of(path: &str) -> Self {
        let mut template = Self { path: String::new(), shape: String::new(), names: Vec::new() };
        let mut rest = path;
        while let Some(first) = rest.chars().next() {
            let (length, name) = if first == '{' {
                let length = closing_brace(rest);
                (length, rest[1..length].trim_start_matches('*').split([':', '}']).next())
            } else if template.path.ends_with('/') && ":*".contains(first) {
                let length = rest.find('/').unwrap_or(rest.len());
                (length, Some(&rest[1..length]))
            } else {
                (first.len_utf8(), None)
            };
            match name {
                Some(name) => template.push_parameter(name),
                None => [&mut template.path, &mut template.shape].into_iter().for_each(|text| text.push(first)),
            }
            rest = &rest[length..];
        }
        template
    }

    fn push_parameter(&mut self, name: &str) {
        let is_usable = !name.is_empty() && !self.names.iter().any(|taken| taken == name);
        let name = if is_usable { name.to_owned() } else { format!("part{}", self.names.len() + 1) };
        self.path += &format!("{{{name}}}");
        self.shape += "{}";
        self.names.push(name);
    }
}

/// The length of the parameter that `text` starts with, whose pattern may hold braces too.
fn closing_brace(text: &str) -> usize {
    let mut depth = 0;
    let closes = |&(_, character): &(usize, char)| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        depth == 0
    };
    text.char_indices().find(closes).map_or(text.len(), |(at, _)| at + 1)
}

fn identifier(text: &str) -> String {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}

/// A summary is plain text, and a description is Markdown.
fn explain(object: &mut Value, about: &str) {
    if !about.trim().is_empty() {
        object["summary"] = summary(about).into();
    }
    if blocks(about).len() > 1 {
        object["description"] = markdown::prose(&blocks(about)).into();
    }
}

fn with_description(mut object: Value, field: &RouteField) -> Value {
    if !field.about.is_empty() {
        object["description"] = markdown::prose(&blocks(&field.about)).into();
    }
    object
}

/// `path_names` pairs each parameter's published name with the one that this route declares it under.
fn operation<'a>(route: &Route, id: String, path_names: impl Iterator<Item = (&'a String, &'a String)>) -> Value {
    let mut operation = json!({ "operationId": id });
    explain(&mut operation, &route.about);
    if route.deprecated.is_some() {
        operation["deprecated"] = true.into();
    }
    let parameter = |name: &str, place: &str, field: &RouteField| {
        let schema = of_type(field.value_type.or(Some(crate::ValueType::String)));
        let required = place == "path" || field.required;
        with_description(json!({ "name": name, "in": place, "required": required, "schema": schema }), field)
    };
    let undeclared = RouteField::default();
    let in_path = path_names.map(|(name, own)| parameter(name, "path", route.path.get(own).unwrap_or(&undeclared)));
    let parameters: Vec<_> = in_path.chain(route.query.iter().map(|(name, it)| parameter(name, "query", it))).collect();
    if !parameters.is_empty() {
        operation["parameters"] = parameters.into();
    }
    if !route.body.is_empty() {
        let properties: Value =
            route.body.iter().map(|(name, it)| (name, with_description(of_type(it.value_type), it))).collect();
        let required: Vec<_> = route.body.iter().filter(|(_, field)| field.required).map(|(name, _)| name).collect();
        let schema = json!({ "type": "object", "properties": properties, "required": required });
        operation["requestBody"] =
            json!({ "required": !required.is_empty(), "content": { "application/json": { "schema": schema } } });
    }
    let answer = if route.streaming { "A stream that stays open." } else { "The answer." };
    operation["responses"] = json!({ "default": { "description": answer } });
    operation
}
