//! Finds the test that a claim names, and whether it runs.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use upheld_report::Place;

use super::rust_tokens;
use super::text::{Source, captured, fixed};
use crate::{Subject, project_files};

const LANGUAGES: [&str; 11] = ["rs", "py", "go", "js", "mjs", "cjs", "jsx", "ts", "mts", "tsx", "bats"];

pub(crate) struct NamedTest {
    pub(crate) place: Place,
    /// Why it never runs.
    pub(crate) dormant: Option<&'static str>,
}

pub(super) struct Search<'a> {
    subject: &'a Subject,
    sources: OnceCell<Vec<Source>>,
}

impl<'a> Search<'a> {
    pub(super) fn new(subject: &'a Subject) -> Self {
        Self { subject, sources: OnceCell::new() }
    }

    fn sources(&self) -> &[Source] {
        self.sources.get_or_init(|| {
            let project = super::project(self.subject);
            let files =
                project_files::below(&project, usize::MAX, |dir| !project_files::is_hidden(dir) && !dir.is_symlink())
                    .into_iter();
            let is_source = |path: &PathBuf| LANGUAGES.contains(&extension(path)) || path.ends_with("Cargo.toml");
            files.filter(is_source).filter_map(|path| Source::open(self.subject, path).ok()).collect()
        })
    }

    /// Every test of that name.
    pub(super) fn find(&self, name: &str, file: Option<&str>) -> Vec<NamedTest> {
        let named_file = file.map(|file| Source::open(self.subject, file).into_iter().collect::<Vec<_>>());
        let sources = named_file.as_deref().unwrap_or_else(|| self.sources());
        let path: Vec<_> = name.split("::").filter(|part| *part != "crate").collect();
        let last = path.last().copied().unwrap_or(name);
        let tests = |source: &Source| match extension(Path::new(&source.name)) {
            "rs" => self.in_rust(source, &path),
            "py" => in_python(source, &path),
            "go" => in_go(source, name),
            _ => by_title(source, name),
        };
        sources.iter().filter(|source| source.text.contains(last)).flat_map(tests).collect()
    }

    fn in_rust(&self, source: &Source, path: &[&str]) -> Vec<NamedTest> {
        let tests = rust_tokens::read(&source.text).unwrap_or_default().tests;
        let file = source.name.trim_end_matches(".rs").replace('-', "_");
        let file: Vec<_> = file.split('/').filter(|part| !["src", "mod", "main", "lib"].contains(part)).collect();
        let is_named = |test: &rust_tokens::Test| {
            file.iter().copied().chain(test.path.iter().map(String::as_str)).collect::<Vec<_>>().ends_with(path)
        };
        let found = |test: rust_tokens::Test| NamedTest {
            place: Place::new(&source.name, test.line, test.column, test.path.last().map_or(1, String::len) as u32),
            dormant: match test.is_ignored {
                true => Some("is ignored"),
                false => (!self.is_compiled(source)).then_some("is in a file that no `mod` declares"),
            },
        };
        tests.into_iter().filter(is_named).map(found).collect()
    }

    /// Whether the file is the root of a cargo target, or something names it.
    fn is_compiled(&self, source: &Source) -> bool {
        let path = self.subject.root.join(&source.name);
        let name_of =
            |path: Option<&Path>| path.and_then(Path::file_stem).unwrap_or_default().to_string_lossy().into_owned();
        let (stem, directory) = (name_of(Some(&path)), name_of(path.parent()));
        let beside_a_manifest = path.ancestors().nth(2).is_some_and(|package| package.join("Cargo.toml").exists());
        let is_discovered =
            directory == "bin" || (beside_a_manifest && ["tests", "examples", "benches"].contains(&&*directory));
        let module = if stem == "mod" { &directory } else { &stem };
        let names_it = |other: &Source| {
            let declares = || rust_tokens::read(&other.text).is_some_and(|items| items.modules.contains(module));
            other.text.contains(&format!("{stem}.rs\""))
                || other.text.contains("automod")
                || (other.text.contains(&format!("{module};")) && declares())
        };
        stem == "main" || stem == "lib" || is_discovered || self.sources().iter().any(names_it)
    }
}

fn extension(path: &Path) -> &str {
    path.extension().and_then(|extension| extension.to_str()).unwrap_or_default()
}

fn skipped(is_skipped: bool) -> Option<&'static str> {
    is_skipped.then_some("is skipped")
}

/// pytest and unittest. A skip that has a condition still runs somewhere.
fn in_python(source: &Source, path: &[&str]) -> Vec<NamedTest> {
    let Some((name, above)) = path.split_last().filter(|(name, _)| name.starts_with("test")) else { return Vec::new() };
    let definition = fixed(&format!(r"(?m)^[ \t]*(?:async )?def ({})\(", regex_lite::escape(name)));
    let skip = fixed(r"(?m)^\s*(@[\w.]*\b(skip|xfail|expectedFailure)\b|pytestmark = pytest\.mark\.skip\b)");
    let skips_at_once = fixed(r"^[^\n]*\n\s*(pytest\.skip|self\.skipTest)\(");
    let decorators = |before: &str| {
        let lines = before.lines().rev().take_while(|line| !line.trim().is_empty() && !line.contains("def "));
        lines.collect::<Vec<_>>().join("\n")
    };
    let mut tests = Vec::new();
    for found in captured(&definition, &source.text) {
        let at = found.as_ptr().addr() - source.text.as_ptr().addr();
        let line_start = source.text[..at].rfind('\n').map_or(0, |newline| newline + 1);
        let before = &source.text[..line_start];
        let class = before.rfind("\nclass ").filter(|_| source.text[line_start..].starts_with([' ', '\t']));
        let is_around =
            |part: &&str| source.name.contains(part) || class.is_some_and(|at| before[at + 7..].starts_with(part));
        if above.iter().all(is_around) {
            let module_marks =
                before.lines().filter(|line| line.starts_with("pytestmark")).collect::<Vec<_>>().join("\n");
            let marks = [decorators(before), decorators(&before[..class.unwrap_or(0)]), module_marks];
            let is_skipped =
                marks.iter().any(|marks| skip.is_match(marks)) || skips_at_once.is_match(&source.text[at..]);
            tests.push(NamedTest { place: source.place_of(found), dormant: skipped(is_skipped) });
        }
    }
    tests
}

fn in_go(source: &Source, name: &str) -> Vec<NamedTest> {
    let name = regex_lite::escape(name);
    let definition = fixed(&format!(r"(?m)^func ({name})\(\w+ \*testing\.[TF]\) \{{(\s*\w+\.Skip)?"));
    let test = |found: regex_lite::Captures| {
        Some(NamedTest { place: source.place_of(found.get(1)?.as_str()), dormant: skipped(found.get(2).is_some()) })
    };
    definition.captures_iter(&source.text).filter_map(test).collect()
}

/// JavaScript's `test("title", …)` and `it(…)`, and Bats' `@test "title"`.
fn by_title(source: &Source, title: &str) -> Vec<NamedTest> {
    let title = regex_lite::escape(title);
    let opening = r"(?m)^[ \t]*(?:await )?(x?(?:it|test)(?:\.\w+)*\(|@test )";
    let skip = r"(\s*\{\s*skip\b|,\s*\{\s*(?:skip|todo)\b)?";
    let definition = fixed(&format!(r#"{opening}\s*["'`]({title})["'`]{skip}"#));
    let test = |found: regex_lite::Captures| {
        let call = found.get(1)?.as_str();
        let is_skipped =
            call.starts_with('x') || call.contains(".skip(") || call.contains(".todo(") || found.get(3).is_some();
        Some(NamedTest { place: source.place_of(found.get(2)?.as_str()), dormant: skipped(is_skipped) })
    };
    definition.captures_iter(&source.text).filter_map(test).collect()
}
