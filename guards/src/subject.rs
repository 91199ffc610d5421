//! The programs at a path, and the registry of each.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use upheld_facts::paths::{expand, normalize, relative};
use upheld_facts::{Layout, Program};
use upheld_registry::{Loaded, Registry, closest};
use upheld_report::Place;

use crate::languages::{EXTENSIONS, Languages};

/// One program, or one library that no program of its workspace uses.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Subject {
    /// The absolute directory that the files of findings are relative to.
    pub root: PathBuf,
    /// The directory of its registry, or of its package.
    pub dir: PathBuf,
    pub name: String,
    pub registry: Option<Loaded>,
    pub cargo: Option<CargoBinary>,
    /// The registry; one that declares no member is filled in from the source.
    pub surface: Registry,
    /// The package and the target in it, where there is source to read.
    pub(crate) target: Option<(usize, usize)>,
    /// Further names that start it, and the script that does.
    pub(crate) aliases: Vec<String>,
    pub(crate) is_executable: bool,
    pub(crate) is_rust: bool,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CargoBinary {
    pub manifest: PathBuf,
    pub name: String,
}

impl Subject {
    /// A program in `dir` that is known only by `surface`.
    pub(crate) fn without_source(dir: &Path, surface: Registry) -> Self {
        let (name, aliases, [is_executable, is_rust]) = (surface.program.name.clone(), Vec::new(), [false; 2]);
        let (root, dir) = (dir.into(), dir.into());
        Self { root, dir, name, registry: None, cargo: None, surface, target: None, aliases, is_executable, is_rust }
    }

    /// Whether a word of a command line, such as `./shelf.py` or `shelf@latest`, names it.
    pub(crate) fn is_started_by(&self, word: &str) -> bool {
        let word = word.rsplit_once('@').filter(|(name, _)| !name.is_empty()).map_or(word, |(name, _)| name);
        let last = word.rsplit(['/', '\\']).next().unwrap_or(word).trim_end_matches(".exe");
        [&self.name].into_iter().chain(&self.aliases).any(|own| own == word || own == last)
    }

    /// Where the registry has the key at `path`.
    pub fn place(&self, path: &[&str]) -> Option<Place> {
        let registry = self.registry.as_ref()?;
        let at = registry.locate(path)?;
        Some(Place::new(self.relative(&registry.path), at.line, at.column, at.width))
    }

    /// An absolute path as findings name it.
    pub fn relative(&self, path: &Path) -> String {
        relative(&self.root, &normalize(path))
    }

    /// Its source as a subject of its own, for which the registry only holds waivers and rule levels.
    pub(crate) fn source_alone(&self) -> Self {
        let mut surface = Registry::new(&self.name);
        (surface.waivers, surface.rules) = (self.surface.waivers.clone(), self.surface.rules.clone());
        let mut registry = self.registry.clone();
        registry.iter_mut().for_each(|loaded| loaded.registry = surface.clone());
        Self { registry, surface, ..self.clone() }
    }

    /// The registry, where it lists members and is not only there for waivers.
    pub(crate) fn declared(&self) -> Option<&Registry> {
        self.registry.as_ref().map(|loaded| &loaded.registry).filter(|registry| registry.declares_members())
    }
}

/// The projects and their subjects, whose surfaces are still only their registries.
pub(crate) fn discover(path: &Path) -> Result<(Languages, Vec<Subject>)> {
    let absolute = canonical(path).with_context(|| format!("cannot open {}", path.display()))?;
    let is_manifest =
        |file: &Path| ["Cargo.toml", "go.mod", "pyproject.toml", "package.json"].iter().any(|it| file.ends_with(it));
    let file = absolute.is_file().then_some(absolute.as_path()).filter(|file| !is_manifest(file));
    let is_script = |file: &&Path| match file.extension() {
        Some(own) => own != "go" && EXTENSIONS.concat().iter().any(|it| own == *it),
        None => std::fs::read(file).is_ok_and(|text| text.starts_with(b"#!")),
    };
    let script = file.filter(is_script);
    let only_file =
        file.filter(|it| script.is_none() && it.extension().is_none_or(|own| own != "go")).map(Path::to_owned);
    let root = if absolute.is_file() { absolute.parent().unwrap_or(&absolute) } else { &absolute };
    let languages = Languages::open(root, script, || Ok(only_file.is_some() || has_own_program(root)?))?;
    let layout = &languages.layout;
    let mut subjects: Vec<Subject> =
        layout.programs.iter().map(|program| of_program(root, &languages, program)).collect();
    let files = only_file.clone().map_or_else(|| registry_files(root, layout), |file| vec![file]);
    let mut registries: Vec<Loaded> = files.iter().map(|file| open(file)).collect::<Result<_>>()?;
    // The nearest registry wins, and one that names its program wins over one that is shared.
    registries.sort_by_key(|loaded| (program_name(loaded).is_none(), usize::MAX - loaded.path.components().count()));
    for loaded in registries {
        attach(loaded, root, &mut subjects)?;
    }
    subjects.retain(|subject| only_file.is_none() || subject.registry.is_some());
    if subjects.is_empty() {
        bail!(
            "nothing to check in {}: looked for upheld.toml, NAME.upheld.toml, a script, and a Cargo.toml, go.mod, \
             pyproject.toml or package.json with a program or library",
            path.display()
        );
    }
    Ok((languages, subjects))
}

/// Whether a registry in `root` is about a program, and does more than hold waivers.
fn has_own_program(root: &Path) -> Result<bool> {
    let registries: Vec<Loaded> =
        registry_files(root, &Layout::default()).iter().map(|file| open(file)).collect::<Result<_>>()?;
    Ok(registries
        .iter()
        .any(|it| program_name(it).is_some() || !it.registry.program.run.is_empty() || it.registry.declares_members()))
}

/// Without the `\\?\` of Windows, which globs and `..` do not work under.
fn canonical(path: &Path) -> std::io::Result<PathBuf> {
    let resolved = path.canonicalize()?;
    Ok(if cfg!(windows) { normalize(&std::path::absolute(path)?) } else { resolved })
}

fn open(file: &Path) -> Result<Loaded> {
    let loaded = Loaded::open(file)?;
    let known: Vec<&str> = crate::rules().iter().map(|rule| rule.id).collect();
    let numbers: Vec<String> = (0..loaded.registry.waivers.len()).map(|index| index.to_string()).collect();
    let waived = loaded.registry.waivers.iter().zip(&numbers).map(|(w, n)| (&w.rule, vec!["waiver", n, "rule"]));
    let levelled = loaded.registry.rules.keys().map(|rule| (rule, vec!["rules", rule]));
    for (rule, key) in waived.chain(levelled).filter(|(rule, _)| !known.contains(&rule.as_str())) {
        let at = loaded.locate(&key).map(|at| format!(":{}:{}", at.line, at.column)).unwrap_or_default();
        let help = match closest(rule, known.iter().copied()) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "name one rule; `upheld explain` lists them".to_owned(),
        };
        if cfg!(feature = "effect") {
            bail!("{}{at}: there is no rule `{rule}`\nhelp: {help}", file.display());
        }
    }
    Ok(loaded)
}

fn of_program(root: &Path, languages: &Languages, program: &Program) -> Subject {
    let (package, name) = (&languages.layout.packages[program.target.0], &program.name);
    Subject {
        root: root.to_owned(),
        dir: package.dir.clone(),
        name: name.clone(),
        registry: None,
        aliases: program.aliases.clone(),
        is_executable: program.is_executable,
        is_rust: languages.is_rust(program),
        cargo: (program.is_executable && languages.is_rust(program))
            .then(|| CargoBinary { manifest: package.manifest.clone(), name: name.clone() }),
        surface: Registry::new(name),
        target: Some(program.target),
    }
}

fn registry_files(root: &Path, layout: &Layout) -> Vec<PathBuf> {
    let members = layout.packages.iter().map(|package| package.dir.as_path());
    let dirs = std::iter::once(root).chain(members.filter(|dir| dir.starts_with(root) && *dir != root));
    dirs.flat_map(|dir| [expand(dir, "upheld.toml"), expand(dir, "*.upheld.toml")]).flatten().collect()
}

fn program_name(loaded: &Loaded) -> Option<String> {
    let from_file = || Some(loaded.path.file_name()?.to_str()?.strip_suffix(".upheld.toml")?.to_owned());
    Some(loaded.registry.program.name.clone()).filter(|name| !name.is_empty()).or_else(from_file)
}

/// Gives `loaded` to the subjects that it describes, or makes it a subject of its own.
fn attach(loaded: Loaded, root: &Path, subjects: &mut Vec<Subject>) -> Result<()> {
    let dir = loaded.path.parent().unwrap_or(root).to_owned();
    let name = program_name(&loaded);
    let runs_elsewhere = !loaded.registry.program.run.is_empty();
    let below: Vec<usize> =
        (0..subjects.len()).filter(|&i| subjects[i].target.is_some() && subjects[i].dir.starts_with(&dir)).collect();
    // A registry without `run` beside a crate is about Rust, whatever scripts and packages lie below it.
    let is_near =
        |i: &usize| subjects[*i].is_rust || subjects[*i].dir == dir && below.iter().all(|i| !subjects[*i].is_rust);
    let near: Vec<usize> = below.iter().copied().filter(is_near).collect();
    let started = |i: &usize| {
        !subjects[*i].is_rust && loaded.registry.program.run.iter().take(3).any(|word| subjects[*i].is_started_by(word))
    };
    let started = below.iter().copied().filter(|i| subjects[*i].registry.is_none()).find(started);
    let free: Vec<usize> = below.iter().copied().filter(|&i| subjects[i].registry.is_none()).collect();
    let named = below.iter().copied().find(|&i| Some(&subjects[i].name) == name.as_ref()).or(started);
    let owners = match named {
        Some(index) if !free.contains(&index) => {
            bail!("{}: `{}` already has a registry", loaded.path.display(), subjects[index].name)
        }
        Some(index) => vec![index],
        None if runs_elsewhere || below.is_empty() => Vec::new(),
        None if below.len() == 1 || (name.is_none() && !loaded.registry.declares_members()) => free,
        None if near.len() == 1 && free.contains(&near[0]) => near,
        None => {
            let names: Vec<&str> = below.iter().map(|&i| subjects[i].name.as_str()).collect();
            bail!(
                "{}: `name` under [program] must be one of {}; or give `run`",
                loaded.path.display(),
                names.join(", ")
            );
        }
    };
    if owners.is_empty() && (runs_elsewhere || below.is_empty()) {
        let name = name.unwrap_or_else(|| dir.file_name().unwrap_or_default().to_string_lossy().into_owned());
        subjects.push(Subject { root: root.to_owned(), ..Subject::without_source(&dir, Registry::new(&name)) });
        subjects.last_mut().into_iter().for_each(|subject| give(subject, &loaded, &dir));
    }
    owners.into_iter().for_each(|index| give(&mut subjects[index], &loaded, &dir));
    Ok(())
}

fn give(subject: &mut Subject, loaded: &Loaded, dir: &Path) {
    subject.dir = dir.to_owned();
    subject.surface = loaded.registry.clone();
    if subject.surface.program.name.is_empty() {
        subject.surface.program.name.clone_from(&subject.name);
    }
    if !subject.is_rust && subject.name != subject.surface.program.name {
        subject.aliases.push(std::mem::replace(&mut subject.name, subject.surface.program.name.clone()));
    }
    subject.registry = Some(loaded.clone());
}
