//! Moves the paths of one recorded start into a scenario's working and home directories.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use upheld_report::paths::normalize;
use upheld_sandbox::{Found, Start};

use super::project::Project;
use super::watch::{own_homes, temporary_directories};

/// These are the same on every machine.
const SYSTEM: [&str; 6] = ["/dev", "/proc", "/usr", "/bin", "/etc", "/sys"];

pub(super) struct Places {
    /// Real directories and files, with their names in the scenario. The working directory's is empty.
    moved: Vec<(PathBuf, String)>,
    /// The paths that the command line, the variables and the input name.
    named: Vec<PathBuf>,
    /// The project, the temporary directories and the user's home.
    areas: Vec<PathBuf>,
}

fn ends_a_path(character: char) -> bool {
    character.is_whitespace() || "\"'`:;,()[]{}<>|=*\0".contains(character)
}

fn is_in_a_name(character: char) -> bool {
    character.is_alphanumeric() || "._-".contains(character)
}

/// Where `text` has the whole of `path`, perhaps with more below it.
fn mentions<'t>(text: &'t str, path: &'t str) -> impl Iterator<Item = usize> {
    let places = text.match_indices(path).map(|(at, _)| at);
    // `-I/tmp` and `file:///tmp` name it, and `a/tmp` does not.
    let starts = |before: &str| !before.ends_with(is_in_a_name) || (before.len() == 2 && before.starts_with('-'));
    places.filter(move |at| starts(&text[..*at]) && !text[at + path.len()..].starts_with(is_in_a_name))
}

/// `word` with a path that has `..` in it made absolute.
pub(super) fn anchored(start: &Start, word: &str) -> String {
    let (flag, value) = word.split_at(word.find('=').filter(|_| word.starts_with('-')).map_or(0, |at| at + 1));
    let path = normalize(&start.directory.join(value));
    let leads_up = value.contains("../") && start.paths.contains_key(&path);
    if leads_up { format!("{flag}{}", path.display()) } else { word.to_owned() }
}

impl Places {
    /// `words` are the arguments and the variables' values; `texts` are the input and the files.
    pub(super) fn of(start: &Start, project: &Project, words: &[&str], texts: &[&str]) -> Self {
        let temporary = temporary_directories();
        let mut moved: Vec<(PathBuf, String)> =
            own_homes(start).map(|(home, name)| (home.into(), name.into())).collect();
        if start.directory.parent().is_some() && !temporary.contains(&start.directory) {
            moved.insert(0, (start.directory.clone(), String::new()));
        }
        let areas: Vec<PathBuf> = temporary.iter().cloned().chain([project.top.clone()]).collect();
        let mut named: Vec<PathBuf> = words
            .iter()
            .flat_map(|word| [*word, word.rsplit('=').next().unwrap_or(word)])
            .filter(|word| !word.is_empty())
            .map(|word| normalize(&start.directory.join(word)))
            .filter(|path| start.paths.contains_key(path))
            .collect();
        for (area, text) in areas
            .iter()
            .filter_map(|area| area.to_str())
            .flat_map(|area| words.iter().chain(texts).map(move |text| (area, text)))
        {
            let path_at = |at: usize| normalize(Path::new(text[at..].split(ends_a_path).next().unwrap_or_default()));
            let is_whole = |path: &PathBuf| {
                !named.iter().any(|known| known.to_string_lossy().starts_with(&format!("{} ", path.display())))
            };
            named.extend(mentions(text, area).map(path_at).filter(is_whole).collect::<Vec<_>>());
        }
        let is_directory = |path: &Path| start.paths.get(path).is_some_and(|it| matches!(it.found, Found::Directory));
        let holder = |path: &PathBuf| {
            let parent = path.parent().filter(|parent| !is_directory(path) && !temporary.iter().any(|it| it == parent));
            parent.unwrap_or(path).to_owned()
        };
        let mut holders: Vec<PathBuf> = named.iter().map(holder).filter(|path| !temporary.contains(path)).collect();
        holders.sort_by_key(|path| path.components().count());
        for path in holders {
            if moved.iter().any(|(known, _)| path.starts_with(known)) {
                continue;
            }
            // A temporary name differs from run to run, and may hold the user's.
            let own = path.file_name().filter(|_| project.files.contains(&path));
            let is_file = named.contains(&path) && !is_directory(&path);
            let stem = own.map_or(if is_file { "file" } else { "dir" }.into(), |name| name.to_string_lossy());
            let ending = path.extension().filter(|it| is_file && it.len() <= 5).map(|it| format!(".{}", it.display()));
            let numbered = (1..).map(|n| {
                format!(
                    "{stem}{}{}",
                    if n > 1 { format!("-{n}") } else { String::new() },
                    ending.as_deref().unwrap_or_default()
                )
            });
            let is_free = |name: &String| {
                moved.iter().all(|(_, it)| it != name) && !start.paths.contains_key(&start.directory.join(name))
            };
            moved.extend(numbered.into_iter().find(is_free).map(|name| (path, name)));
        }
        moved.sort_by_key(|(path, _)| Reverse(path.components().count()));
        Self { moved, named, areas: areas.into_iter().chain(std::env::home_dir()).collect() }
    }

    /// The names of `path` in the scenario: two, if the working directory is also the home directory.
    pub(super) fn names(&self, path: &Path) -> Vec<String> {
        let Some((nearest, _)) = self.moved.iter().find(|(known, _)| path.starts_with(known)) else {
            return Vec::new();
        };
        let rest = path.strip_prefix(nearest).ok().and_then(Path::to_str);
        let name = |(_, name): &(PathBuf, String)| Some(format!("{name}/{}", rest?).trim_matches('/').to_owned());
        self.moved.iter().filter(|(known, _)| known == nearest).filter_map(name).collect()
    }

    pub(super) fn is_named(&self, path: &Path) -> bool {
        self.named.iter().any(|named| path.starts_with(named))
    }

    /// `text` with placeholders for the real paths. An argument that starts with one gets a relative path.
    pub(super) fn rewrite(&self, text: &str, is_argument: bool) -> String {
        let mut text = text.to_owned();
        for (path, name) in self.moved.iter().filter_map(|(path, name)| Some((path.to_str()?, name))) {
            let placeholder = match name.strip_prefix('~') {
                Some(rest) => format!("{{home-dir}}{rest}"),
                None => format!("{{work-dir}}/{name}").trim_end_matches('/').to_owned(),
            };
            let places: Vec<usize> = mentions(&text, path).collect();
            places.into_iter().rev().for_each(|at| text.replace_range(at..at + path.len(), &placeholder));
        }
        match text
            .split_once("{work-dir}/")
            .filter(|(_, rest)| is_argument && !rest.is_empty() && !rest.starts_with(['-', '/']))
        {
            Some((before, rest)) if before.is_empty() || before.ends_with('=') => format!("{before}{rest}"),
            _ => text,
        }
    }

    /// Whether `text` still names a place of this machine.
    pub(super) fn is_local(&self, text: &str, is_argument: bool) -> bool {
        let rest_is_path = |text: &str, area: &str| {
            mentions(text, area).any(|at| !text[..at].ends_with('}') && text[at + area.len()..].starts_with('/'))
        };
        let is_foreign = |piece: &str| {
            let path = Path::new(piece);
            let first: PathBuf = path.components().take(2).collect();
            path.is_absolute()
                && path.components().count() > 2
                && !SYSTEM.iter().any(|it| first == Path::new(it))
                && first.exists()
        };
        self.areas.iter().filter_map(|area| area.to_str()).any(|area| area.len() > 1 && rest_is_path(text, area))
            || (is_argument && text.split(|it: char| ends_a_path(it) && it != '}').any(is_foreign))
    }
}
