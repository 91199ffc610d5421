//! The keys of a configuration sample, in TOML, YAML or JSON.

use granit_parser::{Event, Parser};
use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use toml::de::{DeTable, DeValue};

use super::{Block, BlockKind};

const MAX_DEPTH: usize = 32;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Key {
    pub path: Vec<String>,
    /// Counted from 0, in the block.
    pub line: usize,
    /// Where it is a plain value.
    pub value: Option<String>,
}

/// Nothing where the block is in no such format, or does not parse.
pub(crate) fn keys(block: &Block) -> Vec<Key> {
    parse(block).unwrap_or_default()
}

/// Fails with the line of the fault, counted from 0.
pub(crate) fn parse(block: &Block) -> Result<Vec<Key>, usize> {
    let (BlockKind::Code(format) | BlockKind::Sample(format)) = &block.kind else { return Ok(Vec::new()) };
    let mut found = Vec::new();
    let line_ends: Vec<usize> = block.text.match_indices('\n').map(|(at, _)| at).collect();
    let source = Source { text: &block.text, line_ends };
    match format.as_str() {
        "toml" => {
            let table = DeTable::parse(&block.text);
            let table = table.map_err(|fault| source.line_at(fault.span().unwrap_or_default().start))?;
            of_toml(&source, table.get_ref(), &[], &mut found);
        }
        "json" | "jsonc" | "json5" => {
            let parsed = jsonc_parser::parse_to_ast(&block.text, &Default::default(), &Default::default());
            let parsed = parsed.map_err(|fault| source.line_at(fault.range().start))?;
            parsed.value.iter().for_each(|value| of_json(&source, value, &[], &mut found));
        }
        "yaml" | "yml" => found = of_yaml(&block.text)?,
        _ => {}
    }
    Ok(found)
}

struct Source<'a> {
    text: &'a str,
    line_ends: Vec<usize>,
}

impl Source<'_> {
    fn line_at(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|end| *end < offset)
    }
}

fn of_json(source: &Source, value: &Value, above: &[String], found: &mut Vec<Key>) {
    match value {
        Value::Array(items) => items.elements.iter().for_each(|item| of_json(source, item, above, found)),
        Value::Object(object) => {
            for field in &object.properties {
                let path = [above, &[field.name.as_str().to_owned()]].concat();
                let plain = match &field.value {
                    Value::StringLit(string) => Some(string.value.to_string()),
                    Value::Array(_) | Value::Object(_) => None,
                    other => Some(other.text(source.text).to_owned()),
                };
                found.push(Key { path: path.clone(), line: source.line_at(field.start()), value: plain });
                of_json(source, &field.value, &path, found);
            }
        }
        _ => {}
    }
}

fn of_toml(source: &Source, table: &DeTable, above: &[String], found: &mut Vec<Key>) {
    for (key, value) in table {
        let path = [above, &[key.get_ref().to_string()]].concat();
        let plain = match value.get_ref() {
            DeValue::String(string) => Some(string.to_string()),
            DeValue::Array(_) | DeValue::Table(_) => None,
            _ => source.text.get(value.span()).map(str::to_owned),
        };
        found.push(Key { path: path.clone(), line: source.line_at(key.span().start), value: plain });
        let items = value.get_ref().as_array().into_iter().flat_map(|items| items.iter());
        items
            .chain([value])
            .filter_map(|item| item.get_ref().as_table())
            .for_each(|inner| of_toml(source, inner, &path, found));
    }
}

fn of_yaml(text: &str) -> Result<Vec<Key>, usize> {
    /// An open mapping, with the key whose value is being read; or an open sequence.
    enum Open {
        Mapping(Option<String>),
        Sequence,
    }
    let mut found: Vec<Key> = Vec::new();
    let mut open: Vec<Open> = Vec::new();
    for item in Parser::new_from_str(text) {
        let (event, span) = item.map_err(|fault| fault.marker().line().saturating_sub(1))?;
        let line = span.start.line().saturating_sub(1);
        if open.len() >= MAX_DEPTH {
            return Err(line);
        }
        match (event, open.last_mut()) {
            (Event::MappingStart { .. }, _) => open.push(Open::Mapping(None)),
            (Event::SequenceStart { .. }, _) => open.push(Open::Sequence),
            (Event::Scalar { value: name, .. }, Some(Open::Mapping(key @ None))) => {
                *key = Some(name.to_string());
                let path = open
                    .iter()
                    .filter_map(|level| if let Open::Mapping(key) = level { key.clone() } else { None })
                    .collect();
                found.push(Key { path, line, value: None });
            }
            (Event::Scalar { value, .. }, Some(Open::Mapping(key))) => {
                (*key, found.last_mut().ok_or(line)?.value) = (None, Some(value.to_string()))
            }
            (Event::Alias { .. }, Some(Open::Mapping(key))) => *key = None,
            (Event::MappingEnd { .. } | Event::SequenceEnd { .. }, _) => {
                open.pop();
                if let Some(Open::Mapping(key)) = open.last_mut() {
                    *key = None;
                }
            }
            _ => {}
        }
    }
    Ok(found)
}
