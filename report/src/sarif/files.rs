//! Where a result is shown. GitHub shows only those that point at a line of a file in the repository.

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::{Place, View};

/// What stands for a project, where nothing better is known.
const PROJECT_FILES: [&str; 6] = ["upheld.toml", "Cargo.toml", "go.mod", "pyproject.toml", "package.json", "README.md"];
/// What is below these is built or installed, and not committed.
const NOT_COMMITTED: [&str; 6] = ["target", "node_modules", "dist", "build", "venv", ".venv"];

#[derive(Clone)]
pub(super) struct Location {
    pub(super) file: PathBuf,
    /// With the file named from the top of the repository.
    pub(super) place: Place,
}

/// `None` if the place is in no file of the repository.
pub(super) fn of_place(place: &Place, view: &View) -> Option<Location> {
    let (file, name) = resolved(&view.root.join(&place.file), view)?;
    Some(Location { file, place: Place::new(name, place.line.max(1), place.column.max(1), place.width.max(1)) })
}

/// The first line of the file that best stands for the subject.
pub(super) fn of_subject(view: &View) -> Option<Location> {
    let directories = view.root.ancestors().take_while(|dir| *dir == view.root || dir.starts_with(&view.repository));
    let usual = directories.flat_map(|dir| PROJECT_FILES.map(|name| dir.join(name)));
    let mut others: Vec<PathBuf> = view.root.read_dir().into_iter().flatten().flatten().map(|it| it.path()).collect();
    others.retain(|file| !is_hidden_or_a_report(file));
    others.sort();
    let candidates = view.subject_files.iter().cloned().chain(usual).chain(others);
    let is_source = |(file, name): &(PathBuf, String)| {
        !name.split('/').rev().skip(1).any(|directory| NOT_COMMITTED.contains(&directory)) && is_text(file)
    };
    let (file, name) = candidates.filter_map(|file| resolved(&file, view)).find(is_source)?;
    Some(Location { file, place: Place::new(name, 1, 1, 1) })
}

/// GitHub does not follow links.
fn resolved(file: &Path, view: &View) -> Option<(PathBuf, String)> {
    let file = file.canonicalize().ok().filter(|file| file.is_file())?;
    let top = if view.root.starts_with(&view.repository) { &view.repository } else { &view.root };
    let name = file.strip_prefix(top).ok()?.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    Some((file, name))
}

fn is_hidden_or_a_report(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with('.') || crate::Format::of_file(&name).is_some()
}

fn is_text(file: &Path) -> bool {
    let mut start = Vec::new();
    std::fs::File::open(file).and_then(|file| file.take(1024).read_to_end(&mut start)).is_ok() && !start.contains(&0)
}
