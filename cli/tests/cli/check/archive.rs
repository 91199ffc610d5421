//! The projects under `fixtures/check`, each in one file. Its README has the format.

use std::path::Path;

use crate::support::Project;

#[derive(Default)]
pub struct Archive {
    pub files: Vec<(String, String)>,
    pub findings: Vec<String>,
    pub unknown: Vec<String>,
}

impl Archive {
    pub fn read(path: &Path) -> Self {
        let mut archive = Self::default();
        let mut manifest = "[package]\nname = \"shelf\"\nedition = \"2021\"\n[dependencies]\n".to_owned();
        for line in std::fs::read_to_string(path).unwrap().lines() {
            if let Some(name) = line.strip_prefix("=== ") {
                archive.files.push((name.to_owned(), String::new()));
            } else if let Some((name, text)) = archive.files.last_mut() {
                match line.trim_start().strip_prefix("^^^ ") {
                    Some(finding) => archive.findings.push(format!("{name}:{} {finding}", text.lines().count())),
                    None => *text += &format!("{line}\n"),
                }
            } else if let Some(names) = line.strip_prefix("unknown: ") {
                archive.unknown = names.split(", ").map(str::to_owned).collect();
            } else if let Some(crates) = line.strip_prefix("uses: ") {
                let versioned = crates.split(' ').map(|spec| spec.split_once('@').unwrap_or((spec, "4")));
                manifest.extend(versioned.map(|(name, version)| format!("{name} = \"{version}\"\n")));
            }
        }
        let has = |ending: &str| archive.files.iter().any(|(name, _)| name.ends_with(ending));
        if !has("Cargo.toml") && (has(".rs") || ![".go", ".py", ".js", ".ts"].into_iter().any(has)) {
            archive.files.push(("Cargo.toml".to_owned(), manifest));
        }
        archive.findings.sort();
        archive.unknown.sort();
        archive
    }

    /// The project, with each file's text as `save` gives it.
    pub fn unpack(&self, save: impl Fn(&str) -> String) -> Project {
        let project = Project::new(&[]);
        self.files.iter().for_each(|(name, text)| project.write(name, save(text)));
        project
    }
}
