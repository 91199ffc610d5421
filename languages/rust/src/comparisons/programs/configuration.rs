use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Config {
    max_size: u8,
    #[serde(rename = "title", alias = "caption", default)]
    name: u8,
    #[serde(rename(serialize = "written", deserialize = "read"))]
    two_ways: u8,
    r#type: u8,
    #[serde(skip)]
    skipped: u8,
    #[serde(skip_deserializing)]
    only_written: u8,
    #[serde(flatten)]
    limits: Limits,
    #[serde(flatten)]
    mode: Mode,
    wrapped: Wrapped,
    clear: Option<Box<Clear>>,
    groups: BTreeMap<String, Vec<Disk>>,
    internal: Vec<Internal>,
    adjacent: Vec<Adjacent>,
    external: Vec<External>,
    untagged: Vec<Untagged>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Limits {
    ipv4_per_host: u8,
    level_2_size: u8,
}

#[derive(Deserialize)]
#[serde(tag = "mode")]
enum Mode {
    Fast { threads: u8 },
}

#[derive(Deserialize)]
#[serde(rename_all = "SCREAMING-KEBAB-CASE")]
struct Disk {
    block_size: u8,
}

#[derive(Deserialize)]
struct Wrapped(Disk);

#[derive(Deserialize)]
#[serde(transparent)]
struct Clear {
    disk: Disk,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", rename_all_fields = "PascalCase")]
enum Internal {
    OnDisk(Disk),
    InMemory {
        page_count: u8,
    },
    #[serde(rename_all = "UPPERCASE")]
    Remote {
        port_number: u8,
    },
    #[serde(skip)]
    Never {
        unseen: u8,
    },
}

#[derive(Deserialize)]
#[serde(tag = "t", content = "c")]
enum Adjacent {
    Disk(Disk),
    Pipe { width: u8 },
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum External {
    HTTPProxy { port_number: u8 },
    OnDisk(Disk),
    Fixed(u8),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Untagged {
    Short(u8),
    Long { first: u8, second: u8 },
    Disk(Disk),
}

pub fn load(text: &str) -> serde_json::Result<Config> {
    serde_json::from_str::<Config>(text)
}

fn main() {
    drop(load("{}"));
}
