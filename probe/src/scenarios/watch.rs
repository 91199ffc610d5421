//! Tells a start of the program from the other commands of a test suite.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use upheld_registry::Registry;
use upheld_sandbox::{Filter, Start, find_program};

use super::project::top_of;
use crate::example::program_length;

/// No test's input lies in these, and a program reads hundreds of files there as it starts.
const LIBRARIES: [&str; 3] = ["node_modules", "site-packages", "__pycache__"];

struct Wanted {
    name: String,
    /// The last word of `run`, which is the program's file or its Python module.
    last_word: Option<String>,
    root: PathBuf,
}

/// The programs to watch for, numbered in the order in which they were added.
#[derive(Default)]
pub struct Watcher {
    programs: Vec<Wanted>,
    /// Where tests keep their files.
    areas: Vec<PathBuf>,
}

/// The temporary directories, also by their real paths.
pub(super) fn temporary_directories() -> Vec<PathBuf> {
    let given = [std::env::temp_dir(), "/tmp".into(), "/var/tmp".into(), "/dev/shm".into()];
    given.iter().flat_map(|directory| directory.canonicalize()).chain(given.clone()).collect()
}

/// The directories that a start was given in the place of the user's own, with their names in a scenario.
pub(super) fn own_homes(start: &Start) -> impl Iterator<Item = (&Path, &'static str)> {
    let homes = [
        ("HOME", "~"),
        ("XDG_CONFIG_HOME", "~/.config"),
        ("XDG_CACHE_HOME", "~/.cache"),
        ("XDG_DATA_HOME", "~/.local/share"),
        ("XDG_STATE_HOME", "~/.local/state"),
    ];
    homes.into_iter().filter_map(|(variable, name)| {
        let (_, value) = start.env.iter().find(|(own, _)| own == variable)?;
        let is_own = value.len() > 1 && value.starts_with('/') && std::env::var(variable).as_ref() != Ok(value);
        is_own.then_some((Path::new(value), name))
    })
}

impl Watcher {
    /// `root` is the registry's directory.
    pub fn add(&mut self, registry: &Registry, root: &Path) {
        let (program, root) = (&registry.program, root.canonicalize().unwrap_or_else(|_| root.to_owned()));
        let run: Vec<String> = program.run.iter().map(|word| word.replace("{root}", &root.to_string_lossy())).collect();
        let last = (!run.is_empty()).then(|| run[program_length(&run, &root) - 1].clone()).filter(|it| it != "cargo");
        // A name on PATH may be a link to the file that tests start.
        let found = |word: String| match find_program(&word, &root).filter(|_| run.len() == 1) {
            Some(file) => file.to_string_lossy().into_owned(),
            None => word,
        };
        self.areas.extend(temporary_directories().into_iter().chain([top_of(&root)]));
        self.programs.push(Wanted { name: program.name.clone(), last_word: last.map(found), root });
    }
}

impl Wanted {
    /// Whether this is the program: the same file or module, or a file with its very name, as installed or built.
    fn is(&self, word: &str, is_module: bool, directory: &Path) -> bool {
        let is_same = |own: &String| match is_module {
            true => own == word || self.root.join(own).file_stem() == Some(OsStr::new(word)),
            false => self
                .root
                .join(own)
                .canonicalize()
                .is_ok_and(|own| directory.join(word).canonicalize().is_ok_and(|it| it == own)),
        };
        let name = if is_module {
            word.split('.').next().unwrap_or(word).replace('_', "-")
        } else {
            word.rsplit('/').next().unwrap_or(word).to_owned()
        };
        // The script that an installed command is made from: `shelf.py` for `shelf`.
        let is_script = || {
            let file = directory.join(word).canonicalize().unwrap_or_default();
            !is_module && file.file_stem() == Some(OsStr::new(&self.name)) && file.parent() == Some(&self.root)
        };
        name == self.name || is_script() || self.last_word.as_ref().is_some_and(is_same)
    }
}

impl Filter for Watcher {
    fn program(&self, words: &[String], directory: &Path) -> Option<(usize, usize)> {
        let length = (!words.is_empty()).then(|| program_length(words, directory))?;
        let (word, before) = (&words[length - 1], length.checked_sub(2).map(|at| words[at].as_str()));
        // The script of `sh -c` is no file, and the shell starts the program anyway.
        let is_it = |wanted: &Wanted| before != Some("-c") && wanted.is(word, before == Some("-m"), directory);
        Some((self.programs.iter().position(is_it)?, length))
    }

    fn wants(&self, start: &Start, path: &Path) -> bool {
        let own = own_homes(start).map(|(home, _)| home).chain(start.directory.parent().map(|_| &*start.directory));
        let mut inside = self.areas.iter().map(PathBuf::as_path).chain(own).flat_map(|area| path.strip_prefix(area));
        inside.any(|rest| !rest.iter().any(|part| LIBRARIES.iter().any(|name| part == *name)))
    }
}
