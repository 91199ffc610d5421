//! `check --fix`: applies the corrections that have exactly one candidate, and changes nothing else.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use upheld_report::{Correction, Report};

/// Corrects the files below `root`, and says what was changed.
pub(crate) fn apply(root: &Path, report: &Report) -> Result<Vec<String>> {
    let mut by_file: BTreeMap<&str, Vec<&Correction>> = BTreeMap::new();
    for correction in report.findings.iter().flat_map(|finding| &finding.corrections) {
        by_file.entry(&correction.place.file).or_default().push(correction);
    }
    let mut done = Vec::new();
    for (file, mut corrections) in by_file {
        // A file in another encoding would not be written back as it was.
        let Ok(text) = std::fs::read_to_string(root.join(file)) else { continue };
        let mut lines: Vec<String> = text.split_inclusive('\n').map(str::to_owned).collect();
        // From the end of each line, so that the columns before stay right.
        corrections.sort_by_key(|it| (it.place.line, std::cmp::Reverse(it.place.column)));
        corrections.dedup_by_key(|it| &it.place);
        let before = done.len();
        for Correction { place, old, new, .. } in corrections {
            let Some(line) = lines.get_mut(place.line as usize - 1) else { continue };
            let mut characters = line.char_indices().filter(|(_, character)| *character != '\u{feff}');
            let start = characters.nth(place.column as usize - 1).map(|(start, _)| start);
            if let Some(start) = start.filter(|start| line[*start..].starts_with(old)) {
                line.replace_range(start..start + old.len(), new);
                done.push(format!("{file}:{}: changed `{old}` to `{new}`", place.line));
            }
        }
        if done.len() > before {
            upheld_registry::replace(&root.join(file), &lines.concat())?;
        }
    }
    Ok(done)
}
