//! Reading and writing a ledger.

use std::io::{Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;
use upheld_report::{Check, Status};

use crate::catalogue::{self, REQUIREMENTS};
use crate::verdict::count;
use crate::{Error, Revision};

const FORMAT: u64 = 1;
const SIZE_LIMIT: u64 = 16 << 20;

pub(crate) struct Ledger {
    pub(super) file: String,
    pub(super) subject: String,
    pub(super) entries: Vec<Entry>,
}

#[derive(Deserialize)]
struct Document {
    format: u64,
    #[serde(default)]
    subject: String,
    requirements: Vec<Entry>,
}

/// Other fields are there for the reader, and are not believed.
#[derive(Deserialize)]
pub(super) struct Entry {
    pub id: String,
    pub status: Standing,
    pub reason: Option<String>,
    /// Line and column of the id.
    #[serde(skip)]
    pub position: (u32, u32),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Standing {
    Implemented,
    KnownFailure,
    NotImplementedByChoice,
}

impl Standing {
    pub fn word(self) -> &'static str {
        match self {
            Self::Implemented => "implemented",
            Self::KnownFailure => "a known failure",
            Self::NotImplementedByChoice => "not implemented by choice",
        }
    }
}

impl Ledger {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let file = path.display().to_string();
        let refuse = |problem: String| Error::new(format!("{file}: {problem}"));
        let text = read_text(path).map_err(refuse)?;
        let Document { format, subject, requirements: mut entries } =
            serde_json::from_str(&text).map_err(|error| refuse(format!("not a ledger: {error}")))?;
        if format != FORMAT {
            return Err(refuse(format!("this upheld reads format {FORMAT}, not {format}")));
        }
        for index in 0..entries.len() {
            entries[index].position = position(&text, &entries[index].id);
            let (entry, earlier) = (&entries[index], &entries[..index]);
            if let Some(problem) = flaw(entry, earlier) {
                return Err(Error::new(format!("{file}:{}:{}: {problem}", entry.position.0, entry.position.1)));
            }
        }
        Ok(Self { file, subject, entries })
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
    if earlier.iter().any(|other| other.id == *id) {
        return Some(format!("`{id}` is recorded twice"));
    }
    let lacks_reason =
        entry.status != Standing::Implemented && entry.reason.as_deref().is_none_or(|reason| reason.trim().is_empty());
    lacks_reason.then(|| format!("`{id}` is recorded as {}, which needs a `reason`", entry.status.word()))
}

/// Where `id` stands as the value of an `"id"` key.
fn position(text: &str, id: &str) -> (u32, u32) {
    let is_value =
        |at: &usize| text[..*at].trim_end().strip_suffix(':').is_some_and(|key| key.trim_end().ends_with("\"id\""));
    let before = &text[..text.match_indices(&format!("\"{id}\"")).map(|(at, _)| at).find(is_value).unwrap_or(0)];
    (
        before.matches('\n').count() as u32 + 1,
        before.chars().rev().take_while(|character| *character != '\n').count() as u32 + 1,
    )
}

/// A ledger holds reasons that a person wrote.
pub(crate) fn refuse_to_replace(path: &Path) -> Result<(), Error> {
    match path.symlink_metadata() {
        Ok(_) => Err(Error::new(format!("{} exists already; hold a run to it with `--requirements`", path.display()))),
        Err(_) if !directory_of(path).is_dir() => {
            Err(Error::new(format!("{} is no directory", directory_of(path).display())))
        }
        Err(_) => Ok(()),
    }
}

fn directory_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Records each requirement on which the run reached a verdict, and says what was written.
pub(crate) fn write(path: &Path, subject: &str, checks: &[Check]) -> Result<String, Error> {
    let mut entries = Vec::new();
    for requirement in REQUIREMENTS.iter() {
        let evidence = super::evidence(&requirement.id, checks);
        let failed = evidence.iter().find(|check| check.status == Status::Fail);
        let Some(telling) = failed.or(evidence.iter().rfind(|check| check.status == Status::Pass)) else { continue };
        let mut entry = json!({ "id": requirement.id, "status": Standing::Implemented });
        if failed.is_some() {
            (entry["status"], entry["reason"]) =
                (json!(Standing::KnownFailure), json!(format!("{}: {}", telling.id, telling.detail)));
        }
        entry["level"] = json!(requirement.level);
        entry["summary"] = json!(requirement.summary);
        entry["source"] = json!(requirement.link(telling.revision.parse().unwrap_or(Revision::MODERN)));
        entry["checks"] = json!(requirement.checks);
        entries.push(entry);
    }
    let failures = entries.iter().filter(|entry| entry.get("reason").is_some()).count();
    let note = format!(
        "wrote {} to {}, with {}",
        count(entries.len(), "requirement"),
        path.display(),
        count(failures, "known failure")
    );
    let document = json!({ "format": FORMAT, "subject": subject, "requirements": entries });
    let created = std::fs::File::create_new(path)
        .and_then(|mut file| writeln!(file, "{document:#}").inspect_err(|_| _ = std::fs::remove_file(path)));
    created.map(|()| note).map_err(|error| Error::new(format!("cannot write {}: {error}", path.display())))
}
