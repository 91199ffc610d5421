//! Finds and reads a project's documents and scripts.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use upheld_facts::paths::relative;
use upheld_facts::words::{is_for_tests, is_shouted, says, variables_in, words_in};
use upheld_facts::{Layout, text_file};
use upheld_report::Place;

use super::{Block, BlockKind, Page, markdown, named, roff};
use crate::{Subject, project_files};

const MAX_DEPTH: usize = 7;
/// Pages about the past or the future neither promise nor document anything.
const HISTORY: &[&str] = &[
    "changelog",
    "changes",
    "history",
    "news",
    "release",
    "upgrad",
    "migrat",
    "blog",
    "rfc",
    "adr",
    "plan",
    "roadmap",
    "todo",
    "proposal",
    "archive",
    "license",
    "licence",
    "versioned",
    "breaking",
    "deprecat",
    "decision",
];
const FOR_DEVELOPERS: &[&str] = &[
    "contrib",
    "hacking",
    "develop",
    "agents",
    "claude",
    "design",
    "architecture",
    "internal",
    "spec",
    "notes",
    "bench",
    "security",
    "conduct",
    "research",
    "comparison",
    "alternatives",
    "building",
    "packaging",
    "maintain",
    "testing",
    "style guide",
];
const DOC_DIRECTORIES: &[&str] = &["doc", "book", "guide", "man", "wiki", "site", "website"];
const SCRIPT_EXTENSIONS: &[&str] = &[
    "sh", "bash", "zsh", "fish", "ps1", "nu", "elv", "xsh", "bat", "cmd", "py", "js", "mjs", "ts", "lua", "rb", "pl",
    "nix", "mk", "vim", "el", "c", "go", "service",
];

/// All that is read of a project besides its Rust source.
#[derive(Debug, Default)]
pub(crate) struct Library {
    pages: Vec<Page>,
    /// The paths that each subject's registry names, where it names any.
    named: Vec<Option<Vec<PathBuf>>>,
    package_dirs: Vec<PathBuf>,
    /// Every word of the pages that is written as variables are.
    pub shouted: FxHashSet<String>,
    /// The variables that shipped scripts name.
    pub script_variables: FxHashSet<String>,
    pub skipped: Vec<(Place, String)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Markdown,
    Man,
    Plain,
    Sample,
    Script,
}

impl Library {
    pub fn load(layout: &Layout, subjects: &[Subject]) -> Self {
        let Some(root) = subjects.first().map(|subject| &subject.root) else { return Self::default() };
        let top = if root.starts_with(&layout.root) && !layout.packages.is_empty() { &layout.root } else { root };
        let globs = |subject: &Subject| {
            let docs = &subject.surface.program.docs;
            (!docs.is_empty()).then(|| named::files(&subject.dir, docs.iter().map(String::as_str)))
        };
        let named: Vec<Option<Vec<PathBuf>>> = subjects.iter().map(globs).collect();
        let package_dirs: Vec<PathBuf> = layout.packages.iter().map(|package| package.dir.clone()).collect();
        let mut paths = project_files::below(top, MAX_DEPTH, {
            let package_dirs = package_dirs.clone();
            move |dir| {
                let is_other_project =
                    || !package_dirs.iter().any(|own| own.starts_with(dir)) && dir.join("Cargo.toml").exists();
                !project_files::is_hidden(dir) && !is_other_project()
            }
        });
        let asked_for: Vec<PathBuf> = named
            .iter()
            .flatten()
            .flatten()
            .cloned()
            .chain(layout.packages.iter().filter_map(|package| package.readme.clone()))
            .collect();
        paths.extend(asked_for.iter().filter(|path| path.is_file()).cloned());
        paths.sort();
        paths.dedup();
        let names: Vec<&str> = subjects.iter().map(|subject| subject.name.as_str()).collect();
        let home = |path: &Path| package_dirs.iter().filter(|dir| path.starts_with(dir)).max().unwrap_or(top);
        let read = |path: PathBuf| {
            let inside = relative(home(&path), &path).to_lowercase();
            let is_asked_for = asked_for.contains(&path);
            let role = role(&inside, &names)
                .filter(|_| is_asked_for || !is_test_data_or_vendored(&inside))
                .or(is_asked_for.then_some(Role::Plain))
                .filter(|role| *role == Role::Script || !says(&spaced(&inside), HISTORY))?;
            let promises = is_asked_for
                || (!says(&spaced(&inside), FOR_DEVELOPERS)
                    && (role != Role::Markdown || !inside.contains('/') || says(&spaced(&inside), DOC_DIRECTORIES)));
            Some((
                Page {
                    file: relative(root, &path),
                    promises: promises && role != Role::Plain,
                    blocks: Vec::new(),
                    path,
                },
                role,
            ))
        };
        let mut pages: Vec<(Page, Role)> = paths.into_par_iter().filter_map(read).collect();
        let promising: FxHashMap<PathBuf, bool> =
            pages.iter().map(|(page, _)| (page.path.clone(), page.promises)).collect();
        // A member often links to the workspace's pages, which would give each finding twice.
        let is_second_name = |page: &Page| {
            let Some(real) = page.path.canonicalize().ok().filter(|real| *real != page.path) else { return false };
            promising.get(&real).is_some_and(|promises| *promises >= page.promises)
                && page.path.starts_with(home(&real))
                && !named.iter().flatten().any(|paths| paths.contains(&page.path))
        };
        pages.retain(|(page, role)| *role == Role::Script || !is_second_name(page));
        let texts: Vec<_> = pages
            .into_par_iter()
            .map(|(mut page, role)| {
                let variables = text_file::read(&page.path).map(|text| fill(&mut page, role, &text));
                (page, role, variables)
            })
            .collect();
        let mut library = Self { named, package_dirs, ..Self::default() };
        for (mut page, role, variables) in texts {
            match variables {
                Ok(variables) => library.script_variables.extend(variables),
                Err(_) if role == Role::Script => {}
                Err(why) => {
                    library.skipped.push((Place::new(&page.file, 1, 1, 1), format!("is skipped, because {why}")));
                    page.promises = false;
                }
            }
            library.pages.extend(Some(page).filter(|_| role != Role::Script));
        }
        let words = library.pages.iter().flat_map(|page| &page.blocks).flat_map(|block| words_in(&block.text));
        let shouted: FxHashSet<&str> = words.map(|(_, word)| word).filter(|word| is_shouted(word)).collect();
        library.shouted = shouted.into_iter().map(str::to_owned).collect();
        library
    }

    /// Adds a subject that no page is about.
    pub fn add_undocumented_subject(&mut self) {
        self.named.push(Some(Vec::new()));
    }

    /// The pages about the subject with that number: those that it names, or else those in no other package.
    pub fn pages(&self, number: usize, subject: &Subject) -> Vec<&Page> {
        let is_meant = |page: &&Page| match &self.named[number] {
            Some(paths) => paths.contains(&page.path),
            None => self.package_dirs.iter().all(|dir| {
                !page.path.starts_with(dir)
                    || subject.dir.starts_with(dir)
                    || dir.starts_with(&subject.dir) && subject.target.is_none()
            }),
        };
        self.pages.iter().filter(is_meant).collect()
    }

    pub fn all_pages(&self) -> &[Page] {
        &self.pages
    }
}

/// Whether it is kept for tests or copied from another project. In a manual, such a directory is only a chapter.
fn is_test_data_or_vendored(path: &str) -> bool {
    let directories = path.rsplit_once('/').map_or("", |(directories, _)| directories).split('/');
    let mut outside_manual = directories.take_while(|name| !says(&spaced(name), DOC_DIRECTORIES));
    outside_manual
        .any(|name| is_for_tests(name) || matches!(name, "testdata" | "snapshots" | "fuzz" | "vendor" | "third_party"))
}

fn spaced(path: &str) -> String {
    path.replace(['_', '-', '/', '.'], " ")
}

/// `path` is in lower case.
fn role(path: &str, programs: &[&str]) -> Option<Role> {
    let name = path.rsplit('/').next().unwrap_or(path).trim_end_matches(".in");
    let is_sample = says(&spaced(name), &["example", "sample", "default", "dist"]);
    let unmarked = [".example", ".sample", ".dist"].iter().fold(name, |name, mark| name.trim_end_matches(mark));
    let (stem, extension) = unmarked.rsplit_once('.').unwrap_or((unmarked, ""));
    Some(match extension {
        "md" | "markdown" | "mdx" => Role::Markdown,
        "1" | "5" | "7" | "8" | "man" => Role::Man,
        "txt" | "rst" | "adoc" | "scd" | "org" => Role::Plain,
        _ if stem == "readme" || (name.starts_with(".env") && is_sample) => Role::Plain,
        "toml" | "yaml" | "yml" | "json"
            if is_sample || says(stem, &["config", "settings"]) || programs.contains(&stem.trim_start_matches('.')) =>
        {
            Role::Sample
        }
        _ if SCRIPT_EXTENSIONS.contains(&extension)
            || matches!(stem, "makefile" | "justfile" | "dockerfile" | "action") =>
        {
            Role::Script
        }
        _ => return None,
    })
}

/// Gives the variables that a script names.
fn fill(page: &mut Page, role: Role, text: &str) -> Vec<String> {
    let whole = |kind: BlockKind| {
        vec![Block { kind, text: text.to_owned(), raw: text.to_owned(), line: 1, ..Block::default() }]
    };
    page.blocks = match role {
        Role::Markdown => markdown::blocks(text),
        Role::Man => roff::blocks(text),
        Role::Plain => whole(BlockKind::Prose),
        // A schema is often named as the file that it describes, and may be another program's.
        Role::Sample if text.contains("//json-schema.org/") => {
            page.promises = false;
            whole(BlockKind::Prose)
        }
        Role::Sample => whole(BlockKind::Sample(format_of(&page.path).to_owned())),
        // To set a variable is not to read it.
        Role::Script => {
            return variables_in(text)
                .filter(|(at, name)| !text[at + name.len()..].starts_with('='))
                .map(|(_, name)| name.to_owned())
                .collect();
        }
    };
    page.blocks.iter_mut().for_each(|block| {
        block.generated |= text.lines().next().is_some_and(|first| first.contains("Generated by upheld"))
    });
    Vec::new()
}

fn format_of(path: &Path) -> &'static str {
    let name = path.to_string_lossy();
    ["toml", "json"].into_iter().find(|format| name.contains(&format!(".{format}"))).unwrap_or("yaml")
}
