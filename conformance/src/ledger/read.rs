//! Reads a ledger, and refuses one that does not say what it seems to.

use std::io::Read;
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::entry::Entry;
use crate::Error;
use crate::catalogue::{self, REQUIREMENTS};

pub(super) const FORMAT: u64 = 1;
const SIZE_LIMIT: u64 = 16 << 20;

pub(crate) struct Ledger {
    pub(super) file: String,
    pub(super) entries: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    format: u64,
    #[serde(default, rename = "subject")]
    _subject: IgnoredAny,
    requirements: Vec<Entry>,
}

impl Ledger {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let file = path.display().to_string();
        let refuse = |problem: String| Error::new(format!("{file}: {problem}"));
        let text = read_text(path).map_err(refuse)?;
        let Document { format, requirements: mut entries, .. } =
            serde_json::from_str(&text).map_err(|error| refuse(format!("not a ledger: {error}")))?;
        if format != FORMAT {
            return Err(refuse(format!("this version of upheld reads ledger format {FORMAT}, not {format}")));
        }
        for index in 0..entries.len() {
            let repeats = entries[..index].iter().filter(|other| other.id == entries[index].id).count();
            entries[index].position = position(&text, &entries[index].id, repeats);
            let (entry, earlier) = (&entries[index], &entries[..index]);
            if let Some(problem) = flaw(entry, earlier) {
                return Err(Error::new(format!("{file}:{}:{}: {problem}", entry.position.0, entry.position.1)));
            }
        }
        Ok(Self { file, entries })
    }
}

fn read_text(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(SIZE_LIMIT + 1).read_to_end(&mut bytes));
    if read.map_err(|error| format!("cannot be read: {error}"))? as u64 > SIZE_LIMIT {
        return Err("is larger than the limit of 16 MiB".into());
    }
    let text = String::from_utf8(bytes).map_err(|_| "is not UTF-8; save it in that encoding")?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

fn flaw(entry: &Entry, earlier: &[Entry]) -> Option<String> {
    let (id, checks) = (&entry.id, crate::check_ids());
    if catalogue::find(id).is_none() && !checks.contains(&id.as_str()) {
        let known = REQUIREMENTS.iter().map(|requirement| requirement.id.as_str()).chain(checks);
        let nearest =
            known.map(|known| (strsim::levenshtein(known, id), known)).min().filter(|(distance, _)| *distance <= 4);
        let hint = nearest.map(|(_, known)| format!("; did you mean `{known}`?")).unwrap_or_default();
        return Some(format!("`{id}` is neither a requirement nor a check{hint}"));
    }
    if earlier
        .iter()
        .any(|other| other.id == *id && (other.transport, other.revision) == (entry.transport, entry.revision))
    {
        return Some(format!("`{id}` is recorded twice"));
    }
    if (entry.transport.is_some() || entry.revision.is_some()) && !entry.can_apply() {
        return Some(format!("`{id}` does not apply to this `transport` and `revision`; see `upheld explain {id}`"));
    }
    if !entry.is_excuse() && !entry.observed.is_empty() {
        return Some(format!("`{id}` is recorded as implemented, and still has an `observed` failure"));
    }
    let lacks_reason = entry.is_excuse() && entry.reason.as_deref().is_none_or(|reason| reason.trim().is_empty());
    lacks_reason.then(|| format!("`{id}` is recorded as {}, which needs a `reason`", entry.status.word()))
}

/// Where `id` stands as the value of an `"id"` key, after it has done so `repeats` times.
fn position(text: &str, id: &str, repeats: usize) -> (u32, u32) {
    let is_value =
        |at: &usize| text[..*at].trim_end().strip_suffix(':').is_some_and(|key| key.trim_end().ends_with("\"id\""));
    let before =
        &text[..text.match_indices(&format!("\"{id}\"")).map(|(at, _)| at).filter(is_value).nth(repeats).unwrap_or(0)];
    (
        before.matches('\n').count() as u32 + 1,
        before.chars().rev().take_while(|character| *character != '\n').count() as u32 + 1,
    )
}
