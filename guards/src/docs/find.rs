//! Finds and reads a project's documents and scripts.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use upheld_facts::Layout;
use upheld_facts::paths::relative;
use upheld_facts::words::{is_shouted, variables_in, words_in};
use upheld_report::{Place, text_file};

use super::role::{Location, Role, is_log};
use super::{Block, BlockKind, Page, markdown, named, plain, roff};
use crate::{Subject, project_files};

const MAX_DEPTH: usize = 7;
/// Such a page neither promises nor documents anything.
const HISTORY: &str = "it tells of the past or the future";

/// All that is read of a project besides its source.
#[derive(Debug, Default)]
pub(crate) struct Library {
    pages: Vec<Page>,
    /// The paths that each subject's registry names, where it names any.
    named: Vec<Option<Vec<PathBuf>>>,
    package_dirs: Vec<PathBuf>,
    /// Every word of the pages that is written as variables are.
    pub shouted: FxHashSet<String>,
    pub read_by_scripts: FxHashSet<String>,
    pub set_by_scripts: FxHashSet<String>,
    pub skipped: Vec<(Place, String)>,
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
        let asked_for: FxHashSet<PathBuf> = named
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
            let (location, is_asked_for) = (Location(&inside), asked_for.contains(&path));
            let role = location.role(&names).filter(|_| is_asked_for || !location.is_test_data_or_vendored());
            let role = role.or(is_asked_for.then_some(Role::Plain))?;
            let set_aside = match role {
                _ if is_asked_for => None,
                Role::Script => None,
                _ if location.is_history() => Some(HISTORY),
                _ => location.lack_of_promise(role),
            };
            let page = Page {
                file: relative(root, &path),
                promises: set_aside.is_none() && role != Role::Words,
                set_aside,
                is_at_the_top: location.is_at_the_top() || is_asked_for,
                is_in_manual: location.is_in_manual(),
                is_manual_page: role == Role::Man,
                blocks: Vec::new(),
                path,
            };
            Some((page, role))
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
        let read = |(mut page, role): (Page, Role)| {
            let text = if page.set_aside == Some(HISTORY) { Ok(String::new()) } else { text_file::read(&page.path) };
            text.iter().for_each(|text| fill(&mut page, role, text));
            if !asked_for.contains(&page.path) && is_log(&page.blocks) {
                (page.promises, page.set_aside, page.blocks) = (false, Some(HISTORY), Vec::new());
            }
            (page, role, text)
        };
        let texts: Vec<_> = pages.into_par_iter().map(read).collect();
        let mut library = Self { named, package_dirs, ..Self::default() };
        for (page, role, text) in texts {
            match (role, text) {
                (Role::Script, text) => library.add_script(&text.unwrap_or_default()),
                (_, text) => {
                    text.iter().filter(|_| role == Role::Sample).for_each(|text| library.add_expansions(text));
                    let skipped = text.err().map(|why| format!("is skipped, because {why}"));
                    library.skipped.extend(skipped.map(|why| (Place::new(&page.file, 1, 1, 1), why)));
                    library.pages.push(page);
                }
            }
        }
        let words = library.pages.iter().flat_map(|page| &page.blocks).flat_map(|block| words_in(&block.text));
        let shouted: FxHashSet<&str> = words.map(|(_, word)| word).filter(|word| is_shouted(word)).collect();
        library.shouted = shouted.into_iter().map(str::to_owned).collect();
        library
    }

    fn add_script(&mut self, text: &str) {
        for (at, name) in variables_in(text) {
            let is_set = text[at + name.len()..].starts_with('=');
            if is_set { &mut self.set_by_scripts } else { &mut self.read_by_scripts }.insert(name.to_owned());
        }
    }

    /// A value such as `${SHELF_HOME}` or `{{ env.SHELF_HOME }}` is what reads the variable.
    fn add_expansions(&mut self, sample: &str) {
        for line in sample.lines().filter(|line| !line.trim_start().starts_with(['#', '/'])) {
            let expanded = variables_in(line).filter(|(at, _)| line[..*at].contains('{'));
            self.read_by_scripts.extend(expanded.map(|(_, name)| name.to_owned()));
        }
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

fn fill(page: &mut Page, role: Role, text: &str) {
    page.blocks = match role {
        Role::Markdown => markdown::blocks(text),
        Role::Man => roff::blocks(text),
        Role::Plain => plain::blocks(text),
        Role::Words => vec![Block::of(BlockKind::Prose, text)],
        // A schema is often named as the file that it describes, and may be another program's.
        Role::Sample if text.contains("//json-schema.org/") => {
            page.promises = false;
            vec![Block::of(BlockKind::Prose, text)]
        }
        Role::Sample => vec![Block::of(BlockKind::Sample(format_of(&page.path).to_owned()), text)],
        Role::Variables => vec![Block::of(BlockKind::Code("dotenv".to_owned()), text)],
        Role::Script => Vec::new(),
    };
    compact(page);
    if text.lines().next().is_some_and(|first| first.contains("Generated by upheld")) {
        page.blocks.iter_mut().for_each(|block| block.generated = true);
    }
}

/// All pages are kept for the whole run, and a large manual would take several times its size.
fn compact(page: &mut Page) {
    // Of a page that promises nothing, only the words are asked for.
    if !page.promises && !is_log(&page.blocks) {
        let texts: Vec<&str> = page.blocks.iter().map(|block| block.text.as_str()).collect();
        page.blocks = vec![Block { text: texts.join("\n"), ..Block::default() }];
    }
    page.blocks.shrink_to_fit();
    let mut last: Arc<[String]> = Arc::default();
    for block in &mut page.blocks {
        block.text.shrink_to_fit();
        if block.headings == last {
            block.headings = last.clone();
        }
        last = block.headings.clone();
    }
}

fn format_of(path: &Path) -> &'static str {
    let name = path.to_string_lossy();
    ["toml", "json"].into_iter().find(|format| name.contains(&format!(".{format}"))).unwrap_or("yaml")
}
