//! The formats of a report, and what they need to know besides the report.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use crate::{Gate, Report};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Has colour codes, for a stream that strips them where they are unwanted.
    Human,
    /// The same without colour.
    Plain,
    Json,
    Github,
    Sarif,
    Junit,
    Markdown,
    Html,
}

impl Format {
    /// The format that a file's ending names.
    pub fn of_file(name: &str) -> Option<Self> {
        let endings = [
            (".sarif", Self::Sarif),
            (".sarif.json", Self::Sarif),
            (".json", Self::Json),
            (".xml", Self::Junit),
            (".md", Self::Markdown),
            (".html", Self::Html),
        ];
        endings.into_iter().find(|(ending, _)| name.to_lowercase().ends_with(ending)).map(|(_, format)| format)
    }
}

/// Where a run took place, what fails it, and what its rules are about.
#[derive(Debug, Clone)]
pub struct View {
    pub(crate) gate: Gate,
    /// The directory that the files of findings are relative to.
    pub(crate) root: PathBuf,
    here: PathBuf,
    /// The top of the git work tree around `root`, or else the working directory.
    pub(crate) repository: PathBuf,
    /// The summary and the explanation of each rule.
    pub(crate) rules: HashMap<String, (String, String)>,
    /// Files that stand for the subject, the best first.
    pub(crate) subject_files: Vec<PathBuf>,
}

impl View {
    /// `path` is the directory or the registry file that was judged.
    pub fn new(path: &Path, gate: Gate) -> Self {
        let here = Path::new(".").canonicalize().unwrap_or_default();
        let mut root = path.canonicalize().unwrap_or_else(|_| here.clone());
        let mut subject_files = Vec::new();
        if root.is_file() {
            subject_files.push(root.clone());
            root.pop();
        }
        let repository = root.ancestors().find(|dir| dir.join(".git").exists()).unwrap_or(&here).to_owned();
        Self { gate, root, here, repository, rules: HashMap::new(), subject_files }
    }

    /// Gives a rule its texts, for the formats that carry them.
    pub fn describe(&mut self, rule: &str, summary: &str, explanation: &str) {
        self.rules.insert(rule.to_owned(), (summary.to_owned(), explanation.to_owned()));
    }

    /// Offers a file to which a problem that has no place is attached, for the formats that need one.
    /// The first that is a text file of the repository is taken.
    pub fn offer_subject_file(&mut self, file: &Path) {
        self.subject_files.push(self.here.join(file));
    }

    /// A finding's file as an editor started here would open it.
    pub(crate) fn local(&self, file: &str) -> String {
        self.seen_from(&self.here, file)
    }

    /// A finding's file as a code host names it.
    pub(crate) fn in_repository(&self, file: &str) -> String {
        self.seen_from(&self.repository, file)
    }

    /// Where the judged path is not below `base`, files stay relative to that path.
    fn seen_from(&self, base: &Path, file: &str) -> String {
        let mut path = PathBuf::new();
        for part in self.root.strip_prefix(base).unwrap_or(Path::new("")).join(file).components() {
            match part {
                Component::ParentDir if path.file_name().is_some() => _ = path.pop(),
                Component::CurDir => {}
                _ => path.push(part),
            }
        }
        path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }
}

impl Report {
    /// In every format, the text of the program that was judged stays text.
    pub fn render(&self, format: Format, view: &View) -> String {
        match format {
            Format::Human => crate::human::render(self, view),
            Format::Plain => anstream::adapter::strip_str(&crate::human::render(self, view)).to_string(),
            Format::Json => self.to_json(),
            Format::Github => crate::github::render(self, view),
            Format::Sarif => crate::sarif::render(self, view),
            Format::Junit => crate::junit::render(self, view),
            Format::Markdown => crate::markdown::render(self, view),
            Format::Html => crate::html::render(self, view),
        }
    }
}
