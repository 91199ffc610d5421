//! Turns the starts that a test suite made into candidates, which hold no secret and no path of this machine.

use std::path::{Path, PathBuf};

use anyhow::Result;
use indexmap::IndexMap;
use rayon::prelude::*;
use upheld_registry::{Registry, Scenario, ScenarioFile, variable_matches};
use upheld_report::Secrets;
use upheld_report::paths::{normalize, relative};
use upheld_sandbox::{Access, Found, Start, Stdin};

use super::paths::{Places, anchored};
use super::project::{MOST_NAMED_ONE_BY_ONE, Project, link, without_secrets};
use super::select::{Selection, select};
use super::{Candidate, Origin};
use crate::runner::Runner;
use crate::runner::command_line::{command_below, split};

/// A file that was only listed needs no more of its content.
const MOST_IF_LISTED: usize = 4096;
const MOST_FILES: usize = 200;

struct Converter<'a> {
    registry: &'a Registry,
    project: Project,
    secrets: Secrets,
    /// The names and patterns of the declared variables.
    variables: Vec<String>,
    /// The program's own files, which are run where they are.
    program: Vec<PathBuf>,
}

/// The scenarios to keep of `starts`. `registry` has the members, and the scenarios that stay.
pub fn from_tests(runner: &Runner, registry: &Registry, starts: &[&Start], earlier: &[Scenario]) -> Result<Selection> {
    let project = Project::at(&runner.program.root);
    let variables = registry.members(upheld_registry::MemberKind::Env).into_iter().map(|(name, ..)| name).collect();
    let program = runner.program.argv.iter().filter_map(|word| Path::new(word).canonicalize().ok()).collect();
    let converter = Converter { registry, secrets: project.secrets(), project, variables, program };
    let (mut candidates, mut unsaved) = (Vec::new(), Vec::new());
    for converted in starts.par_iter().map(|start| converter.convert(start)).collect::<Vec<_>>() {
        match converted {
            Ok(candidate) => candidates.push(candidate),
            Err(scenario) => unsaved.push(*scenario),
        }
    }
    candidates.extend(
        earlier.iter().map(|scenario| Candidate { scenario: scenario.clone(), origin: Origin::Test { prints: false } }),
    );
    select(runner, registry, candidates, &unsaved, None)
}

impl Converter<'_> {
    fn scenario(&self, args: &[String], env: IndexMap<String, String>) -> Scenario {
        let mut scenario = split(self.registry, args, &|above, word| command_below(self.registry, above, word));
        scenario.env = env;
        scenario
    }

    /// The error has what a start that cannot be saved gave to the program.
    fn convert(&self, start: &Start) -> Result<Candidate, Box<Scenario>> {
        // What the tests inherit from their caller is not theirs.
        let is_set_by_test = |(name, value): &&(String, String)| {
            self.variables.iter().any(|it| variable_matches(it, name)) && std::env::var(name).as_ref() != Ok(value)
        };
        let mut env: IndexMap<String, String> = start.env.iter().filter(is_set_by_test).cloned().collect();
        env.sort_keys();
        self.portable(start, &env).ok_or_else(|| self.scenario(&start.args, env).into())
    }

    fn portable(&self, start: &Start, env: &IndexMap<String, String>) -> Option<Candidate> {
        let status = start.status.filter(|_| !start.is_incomplete)?;
        let args: Vec<String> = start.args.iter().map(|word| anchored(start, word)).collect();
        let words: Vec<&str> = args.iter().chain(env.values()).map(String::as_str).collect();
        let stdin = if let Stdin::Bytes(bytes) = &start.stdin { &bytes[..] } else { &[] };
        let contents = start.paths.values().filter_map(|access| match &access.found {
            Found::File { content: Some(bytes), .. } if !access.is_only_listed => Some(&bytes[..]),
            _ => None,
        });
        let texts: Vec<&str> = contents.chain([stdin]).filter_map(|bytes| str::from_utf8(bytes).ok()).collect();
        let places = Places::of(start, &self.project, &words, &texts);
        let mut cleaner = Cleaner { places: &places, shared: &self.secrets, own: Secrets::default() };
        let is_path = |word: &&String| start.paths.contains_key(&start.directory.join(word));
        cleaner.own.add_command(&Vec::from_iter(args.iter().map(|word| if is_path(&word) { "-" } else { word })));
        env.iter().filter(|(_, value)| !is_path(value)).for_each(|(name, value)| cleaner.own.add_variable(name, value));

        let args = args.iter().map(|word| cleaner.text(word, true)).collect::<Option<Vec<String>>>()?;
        let env = env.iter().map(|(name, value)| Some((name.clone(), cleaner.text(value, true)?)));
        let mut scenario = self.scenario(&args, env.collect::<Option<_>>()?);
        scenario.expect.status = Some(status).filter(|status| *status != 0);
        scenario.stdin = match &start.stdin {
            Stdin::Bytes(bytes) if !bytes.is_empty() => Some(self.project.content(&cleaner.bytes(bytes)?, false)?),
            Stdin::File(path) if self.project.files.contains(path) => Some(self.project.file(path)),
            _ => None,
        };
        scenario.files = self.files(start, &cleaner)?;
        Some(Candidate { scenario, origin: Origin::Test { prints: start.printed } })
    }

    /// Whether the program met `path` as input. Its own code lies in the project too, and is read by absolute path.
    fn is_input(&self, start: &Start, places: &Places, path: &Path, access: &Access) -> bool {
        let is_among_code = self.project.root.starts_with(&start.directory) && path.starts_with(&start.directory);
        let is_beside = path.parent() == Some(&start.directory) && !access.is_only_listed;
        let is_beside = is_beside && !matches!(access.found, Found::Directory);
        let was_made = |above: &Path| start.paths.get(above).is_some_and(|it| matches!(it.found, Found::Nothing));
        (!is_among_code || access.is_relative || is_beside || places.is_named(path))
            && !self.program.iter().any(|own| own == path)
            && !path.ancestors().any(was_made)
    }

    /// A file that was there before the tests is taken only if it is the project's, and git does not ignore it.
    fn files(&self, start: &Start, cleaner: &Cleaner) -> Option<IndexMap<String, ScenarioFile>> {
        let (places, project) = (cleaner.places, &self.project);
        let mut inputs: Vec<(&PathBuf, &Access)> =
            start.paths.iter().filter(|(path, access)| self.is_input(start, places, path, access)).collect();
        let is_own = |(path, access): &(&PathBuf, &Access)| {
            (project.files.contains(*path) || **path == project.top)
                && (!access.is_new || matches!(access.found, Found::Directory))
        };
        let mut files: IndexMap<String, ScenarioFile> = IndexMap::new();
        let mut copied: Vec<&PathBuf> = Vec::new();
        for (directory, _) in inputs.iter().filter(|it| matches!(it.1.found, Found::Directory) && is_own(it)) {
            let inside = || inputs.iter().filter(|it| it.0.parent() == Some(directory) && is_own(it));
            let was_listed = inside().any(|(_, access)| access.is_only_listed) || places.is_named(directory);
            if was_listed
                && project.is_small(directory)
                && inside().count() > MOST_NAMED_ONE_BY_ONE
                && !copied.iter().any(|it| directory.starts_with(it))
            {
                let names =
                    places.names(directory).into_iter().map(|name| if name.is_empty() { ".".into() } else { name });
                files.extend(names.map(|name| (format!("{name}/"), project.copy(directory))));
                copied.push(directory);
            }
        }
        inputs.retain(|it| !(is_own(it) && copied.iter().any(|directory| it.0.starts_with(directory))));
        for input @ (path, access) in &inputs {
            let file = match &access.found {
                Found::Link(target) if access.is_new || is_own(input) => self.link(places, path, target).map(link),
                Found::File { .. } if is_own(input) => Some(project.file(path)),
                Found::File { content: Some(bytes), is_executable } => {
                    let needed = if access.is_only_listed && bytes.len() > MOST_IF_LISTED { &[] } else { &bytes[..] };
                    project.content(&cleaner.bytes(needed)?, *is_executable)
                }
                _ => None,
            };
            for name in places.names(path).into_iter().filter(|name| !["", "~"].contains(&name.as_str())) {
                (cleaner.text(&name, false)? == name).then_some(())?;
                files.extend(file.clone().map(|file| (name, file)));
            }
        }
        // A directory in which nothing could be saved must still be there.
        let directories =
            inputs.iter().filter(|it| matches!(it.1.found, Found::Directory) && (it.1.is_new || is_own(it)));
        for name in directories.rev().flat_map(|(path, _)| places.names(path)).map(|name| format!("{name}/")) {
            if !["/", "~/"].contains(&name.as_str()) && !files.keys().any(|known| known.starts_with(&name)) {
                files.insert(name, ScenarioFile::Text(String::new()));
            }
        }
        (files.len() <= MOST_FILES).then_some(files)
    }

    fn link(&self, places: &Places, path: &Path, target: &Path) -> Option<String> {
        if target.is_relative() {
            // What it leads to outside the scenario differs from machine to machine.
            places.names(&normalize(&path.parent()?.join(target))).first()?;
            return target.to_str().map(String::from);
        }
        let [own, other] = [path, target].map(|path| Some(Path::new("/").join(places.names(path).first()?)));
        Some(relative(own?.parent()?, &other?))
    }
}

/// Takes paths and secrets out of the texts of one start.
struct Cleaner<'a> {
    places: &'a Places,
    shared: &'a Secrets,
    own: Secrets,
}

impl Cleaner<'_> {
    /// `None` if a path of this machine is left.
    fn text(&self, text: &str, is_argument: bool) -> Option<String> {
        let moved = self.places.rewrite(text, is_argument);
        let clean = without_secrets(&self.own, &without_secrets(self.shared, &moved));
        (!self.places.is_local(&clean, is_argument)).then_some(clean)
    }

    /// What is no text cannot be rewritten, so it must be clean as it is.
    fn bytes(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let text = String::from_utf8_lossy(bytes);
        let clean = self.text(&text, false)?;
        if clean == text {
            Some(bytes.to_vec())
        } else {
            (str::from_utf8(bytes).is_ok() && !bytes.contains(&0)).then(|| clean.into_bytes())
        }
    }
}
