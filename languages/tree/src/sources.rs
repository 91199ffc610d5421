//! Which files of a project are its source, and reading them all at once.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use upheld_facts::code::{Code, Span};
use upheld_facts::graph::Unit;
use upheld_facts::paths::relative;
use upheld_facts::words::position;
use upheld_report::{Place, text_file};

/// No person writes lines that are this long on average.
const MINIFIED: usize = 400;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Source,
    Test,
    /// An example, a template, or a copy of another project.
    Other,
}

impl Role {
    /// Of a file, from its directories below `top`.
    pub fn of(top: &Path, path: &Path) -> Self {
        let directories = path.strip_prefix(top).unwrap_or(path).parent().into_iter().flatten();
        let role = |name: &str| match name {
            "tests" | "__tests__" | "__mocks__" | "e2e" => Some(Self::Test),
            "testdata" | "fixtures" | "__fixtures__" | "vendor" | "_vendor" | "third_party" | "site-packages" => {
                Some(Self::Other)
            }
            "examples" | "example" | "_examples" | "samples" => Some(Self::Other),
            _ => None,
        };
        let is_at_top = |name: &str| path.starts_with(top.join(name));
        let own = directories.filter_map(|name| role(name.to_str()?)).next();
        own.unwrap_or(if ["test", "spec", "testing"].into_iter().any(is_at_top) { Self::Test } else { Self::Source })
    }
}

/// Whether a file or project lies where a project keeps what only its developers run.
pub fn is_for_development(top: &Path, path: &Path) -> bool {
    const NAMES: &[&str] = &[
        "scripts",
        "script",
        "hack",
        "docs",
        "doc",
        "website",
        "site",
        "benchmarks",
        "benchmark",
        "bench",
        "ci",
        "demo",
        "demos",
        "playground",
        "templates",
        "template",
        "evals",
        "generate",
        "gen",
        "codegen",
        "contrib",
    ];
    let mut parts = path.strip_prefix(top).unwrap_or(path).iter().filter_map(|part| part.to_str());
    parts.any(|part| {
        NAMES.contains(&part)
            || part.ends_with("tests")
            || upheld_facts::words::is_for_tests(part) && !part.contains('.')
    }) || path.starts_with(top.join("tools"))
}

/// Whether `file` has no extension, lies near `top` or among its executables, and starts with a line that names one of
/// `interpreters`.
pub fn is_script_for(top: &Path, file: &Path, interpreters: &[&str]) -> bool {
    let is_near = file.parent().is_some_and(|dir| dir == top || dir.ends_with("bin") || dir.ends_with("scripts"));
    let mut start = [0; 80];
    let is_read =
        file.extension().is_none() && is_near && File::open(file).and_then(|mut it| it.read(&mut start)).is_ok();
    let start = String::from_utf8_lossy(&start);
    let line = start.trim_start_matches('\u{feff}').lines().next().filter(|line| is_read && line.starts_with("#!"));
    line.is_some_and(|line| interpreters.iter().any(|interpreter| line.contains(interpreter)))
}

/// The text of a manifest or script, or nothing.
pub fn read(path: &Path) -> String {
    text_file::read(path).unwrap_or_default()
}

/// The manifest at `path` as a skipped file, if it is there and `parses` refuses its text.
pub fn broken_manifest(root: &Path, path: &Path, parses: impl Fn(&str) -> bool) -> Option<(Place, String)> {
    let why = "is skipped, because it does not parse; the programs that it names are not known";
    (path.is_file() && !parses(&read(path))).then(|| (Place::new(relative(root, path), 1, 1, 1), why.to_owned()))
}

/// The files of the sorted `files` that are below `dir`.
pub fn below<'f>(files: &'f [PathBuf], dir: &Path) -> &'f [PathBuf] {
    let start = files.partition_point(|file| file.as_path() < dir);
    &files[start..start + files[start..].partition_point(|file| file.starts_with(dir))]
}

/// What a front end makes of one file.
pub struct Lowered<T> {
    pub code: Code,
    pub faults: Vec<Span>,
    pub extra: T,
}

pub struct Sources<T> {
    /// Their modules are their own indices, and their imports are not resolved.
    pub units: Vec<Unit>,
    pub extras: Vec<T>,
    /// The files that could not be parsed, or not wholly.
    pub skipped: Vec<(PathBuf, Place, String)>,
    /// The files that are not among `units`, with their texts.
    pub left_out: Vec<(PathBuf, String)>,
}

impl<T: Send> Sources<T> {
    /// Leaves out generated files, unless `is_needed`. The threads need stacks for the deepest nesting.
    pub fn load(
        root: &Path,
        files: &[PathBuf],
        is_needed: impl Fn(&Path) -> bool + Sync,
        lower: impl Fn(&Path, &str) -> Result<Lowered<T>, String> + Sync,
    ) -> Self {
        let load = |path: &PathBuf| match text_file::read(path) {
            Ok(text) if is_minified(&text) || (is_generated(&text) && !is_needed(path)) => (text, None),
            Ok(text) => {
                let lowered = lower(path, &text);
                (text, Some(lowered))
            }
            Err(error) => (String::new(), Some(Err(error.to_string()))),
        };
        let loaded: Vec<_> = files.par_iter().with_max_len(1).map(load).collect();
        let mut all = Self { units: Vec::new(), extras: Vec::new(), skipped: Vec::new(), left_out: Vec::new() };
        for (path, (text, lowered)) in files.iter().cloned().zip(loaded) {
            let file = relative(root, &path);
            let Some(Ok(Lowered { mut code, faults, extra })) = lowered else {
                let why = lowered.and_then(Result::err).map(|why| format!("is skipped, because {why}"));
                all.skipped.extend(why.map(|why| (path.clone(), Place::new(file, 1, 1, 1), why)));
                all.left_out.push((path, text));
                continue;
            };
            if let Some((line, column)) =
                faults.first().map(|fault| position(&text, text.floor_char_boundary(fault.start as usize)))
            {
                let why = "is read only in part, because it does not parse here".to_owned();
                all.skipped.push((path.clone(), Place::new(&file, line, column, 1), why));
                // What the parser made of the rest may be wrong.
                code.unparsed.push(Span { start: 0, end: text.len() as u32 });
            }
            all.units.push(Unit { path, file, text, code, module: all.units.len(), targets: Vec::new() });
            all.extras.push(extra);
        }
        all
    }

    pub fn skipped_where(&self, is_meant: impl Fn(&Path) -> bool) -> Vec<(Place, String)> {
        self.skipped
            .iter()
            .filter(|(path, ..)| is_meant(path))
            .map(|(_, place, why)| (place.clone(), why.clone()))
            .collect()
    }
}

fn is_minified(text: &str) -> bool {
    text.len() > 5000 && text.len() / text.lines().count() > MINIFIED
}

fn is_generated(text: &str) -> bool {
    let comments =
        text.lines().take(40).take_while(|line| line.is_empty() || line.trim_start().starts_with(['/', '#', '*']));
    comments
        .map(str::to_lowercase)
        .any(|line| line.contains("@generated") || line.contains("generated") && line.contains("do not edit"))
}
