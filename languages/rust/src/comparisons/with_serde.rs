use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::programs::configuration;
use super::{assert_same, facts_of};

/// Has every key, and beside them some that only look right.
fn sample(title: &str) -> Value {
    let disk = json!({ "BLOCK-SIZE": 1, "block_size": 1 });
    json!({
        "max-size": 1, "max_size": 1, title: 1, "name": 1, "read": 1, "written": 1, "type": 1, "skipped": 1,
        "only-written": 1, "ipv4PerHost": 1, "level2Size": 1, "mode": "Fast", "threads": 1,
        "wrapped": disk, "clear": disk, "groups": { "<name>": [disk] },
        "internal": [
            { "kind": "on_disk", "BLOCK-SIZE": 1 },
            { "kind": "in_memory", "PageCount": 1, "page_count": 1, "Unseen": 1 },
            { "kind": "remote", "PORT_NUMBER": 1, "PortNumber": 1 },
        ],
        "adjacent": [{ "t": "Disk", "c": disk }, { "t": "Pipe", "c": { "width": 1 } }],
        "external": [{ "h-t-t-p-proxy": { "port_number": 1, "port-number": 1 } }, { "on-disk": disk }, { "fixed": 1 }],
        "untagged": [{ "first": 1, "second": 1 }, disk],
    })
}

/// Each plain value's dotted key, with its JSON pointer.
fn leaves(value: &Value, key: &str, pointer: &str) -> Vec<(String, String)> {
    match value {
        Value::Object(table) => table
            .iter()
            .flat_map(|(name, inner)| leaves(inner, &format!("{key}.{name}"), &format!("{pointer}/{name}")))
            .collect(),
        Value::Array(items) => {
            items.iter().enumerate().flat_map(|(at, inner)| leaves(inner, key, &format!("{pointer}/{at}"))).collect()
        }
        _ => vec![(key[1..].to_owned(), pointer.to_owned())],
    }
}

#[test]
fn the_settings_are_the_keys_that_serde_reads() {
    let mut real = BTreeSet::new();
    for sample in ["title", "caption"].map(sample) {
        assert_eq!(configuration::load(&sample.to_string()).err().map(|error| error.to_string()), None);
        // serde reads a key if it minds a value of the wrong type there.
        let is_read = |(_, pointer): &(String, String)| {
            let mut changed = sample.clone();
            *changed.pointer_mut(pointer).unwrap() = json!([[]]);
            configuration::load(&changed.to_string()).is_err()
        };
        real.extend(leaves(&sample, "", "").into_iter().filter(is_read).map(|(key, _)| key));
    }
    let settings = facts_of(include_str!("programs/configuration.rs"), "serde = '1'\nserde_json = '1'").settings;
    let values = settings.iter().filter(|setting| setting.shape == upheld_facts::SettingShape::Value);
    assert_same(&values.flat_map(|it| it.declared.aliases.iter().chain([&it.key])).cloned().collect(), &real);
}
