//! The JSON Schemas of the protocol's messages, for one revision, and the validators made from them.
//!
//! A subschema with `x-since` or `x-until` is only in those revisions. One with `x-requirement` stands for that entry
//! of the catalogue. `cargo xtask peers schemas` compares the files with the specification's own schemas.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use jsonschema::paths::Location;
use jsonschema::{Keyword, Registry, ValidationError, Validator};
use serde_json::{Value, json};

use crate::Revision;
use crate::wire::message::Message;

const FILES: [&str; 5] = [
    include_str!("base.json"),
    include_str!("content.json"),
    include_str!("server.json"),
    include_str!("client.json"),
    include_str!("tasks.json"),
];
const URI: &str = "urn:upheld:messages";
const TAG: &str = "x-requirement";
const VALID: &str = "the tests compile every schema";

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub(super) struct Document {
    pub root: Value,
    registry: Registry<'static>,
    /// By JSON pointer. A run needs few of them.
    validators: Mutex<HashMap<String, Arc<Validator>>>,
}

pub(super) struct Validation<'a> {
    /// The tag of each subschema that was applied.
    pub applied: Vec<Arc<Value>>,
    /// Each error, with the tags on the way to it, the innermost first.
    pub errors: Vec<(ValidationError<'static>, Vec<&'a Value>)>,
}

impl Document {
    pub fn of(revision: Revision) -> &'static Self {
        static DOCUMENTS: [OnceLock<Document>; Revision::ALL.len()] = [const { OnceLock::new() }; Revision::ALL.len()];
        DOCUMENTS[revision as usize].get_or_init(|| {
            let mut root = json!({});
            for file in FILES.map(|text| serde_json::from_str::<Value>(text).expect(VALID)) {
                for (section, members) in file.members() {
                    members.members().for_each(|(name, schema)| root[section][name] = schema.clone());
                }
            }
            prune(&mut root, revision.date());
            let registry = Registry::new().add(URI, root.clone()).and_then(|it| it.prepare()).expect(VALID);
            Self { root, registry, validators: Mutex::default() }
        })
    }

    /// Nothing is judged where the revision has no such schema.
    pub fn validate(&self, pointer: &str, value: &Value) -> Option<Validation<'_>> {
        let schema = self.root.pointer(pointer)?;
        let validator = self.validator(pointer);
        APPLIED.take();
        let errors = validator.iter_errors(value).map(|error| {
            let tags = self.tags_along(schema, error.evaluation_path());
            (error.to_owned(), tags)
        });
        Some(Validation { errors: errors.take(500).collect(), applied: APPLIED.take() })
    }

    fn validator(&self, pointer: &str) -> Arc<Validator> {
        let compile = || {
            let options = jsonschema::draft202012::options()
                .with_registry(&self.registry)
                .should_validate_formats(true)
                .with_format("byte", |text: &str| BASE64.decode(text.replace(['\r', '\n'], "")).is_ok())
                .with_format("media-type", |text: &str| text.trim_matches('/').contains('/'))
                .with_keyword(TAG, |_, tag, _| Ok(Box::new(Tag(Arc::new(tag.clone())))));
            Arc::new(options.build(&json!({ "$ref": format!("{URI}#{pointer}") })).expect(VALID))
        };
        let mut validators = self.validators.lock().unwrap_or_else(PoisonError::into_inner);
        validators.entry(pointer.to_owned()).or_insert_with(compile).clone()
    }

    fn tags_along<'a>(&'a self, start: &'a Value, path: &Location) -> Vec<&'a Value> {
        let mut tags = Vec::from_iter(start.get(TAG));
        let mut schema = start;
        // The first step is the validator's own `$ref`, which leads to `start`.
        for step in path.as_str().split('/').skip(2) {
            let next = match schema["$ref"].as_str().filter(|_| step == "$ref") {
                Some(target) => self.root.pointer(target.trim_start_matches('#')),
                None => schema.pointer(&format!("/{step}")),
            };
            let Some(next) = next else { break };
            schema = next;
            tags.extend(schema.get(TAG));
        }
        tags.reverse();
        tags
    }
}

fn prune(value: &mut Value, date: &str) {
    let belongs = |part: &mut Value| {
        let is_in = part["x-since"].as_str().is_none_or(|first| first <= date)
            && part["x-until"].as_str().is_none_or(|last| date <= last);
        prune(part, date);
        is_in
    };
    match value {
        Value::Object(members) => members.retain(|_, member| belongs(member)),
        Value::Array(items) => items.retain_mut(belongs),
        _ => {}
    }
}

thread_local! {
    static APPLIED: RefCell<Vec<Arc<Value>>> = const { RefCell::new(Vec::new()) };
}

/// Accepts any value, and notes that its subschema was applied to one.
struct Tag(Arc<Value>);

impl<'i> Keyword<'i> for Tag {
    fn validate(&self, instance: &'i Value) -> Result<(), ValidationError<'i>> {
        self.is_valid(instance);
        Ok(())
    }

    fn is_valid(&self, _: &'i Value) -> bool {
        APPLIED.with_borrow_mut(|applied| {
            if !applied.contains(&self.0) {
                applied.push(self.0.clone());
            }
        });
        true
    }
}
