//! The projects and scripts among some files, and the programs of each.

use std::path::{Path, PathBuf};

use toml::{Table, Value};
use upheld_facts::{Layout, Package, Program, Scripts};
use upheld_tree::{Role, below, is_for_development, is_script_for, read};

use crate::Python;

const MANIFESTS: &[&str] = &["pyproject.toml", "setup.cfg", "setup.py"];
/// Scripts with these names build or test a project.
const TOOLS: &[&str] = &[
    "setup",
    "conftest",
    "noxfile",
    "tasks",
    "fabfile",
    "versioneer",
    "manage",
    "conf",
    "build",
    "release",
    "bootstrap",
];

#[derive(PartialEq)]
pub(crate) enum Start {
    File(PathBuf),
    /// A module, and a function in it.
    Function(String, String),
    Library,
}

fn is_test(top: &Path, file: &Path) -> bool {
    let name = file.file_stem().unwrap_or_default().to_string_lossy();
    let is_beside_code = name.starts_with("test_") || name.ends_with("_test") || name == "conftest" || name == "tests";
    // A package may have a module that is about tests. That one defines none.
    Role::of(top, file) == Role::Test
        || is_beside_code && ["def test", "unittest", "pytest"].iter().any(|it| read(file).contains(it))
}

impl Python {
    /// `files` are those below `top`.
    pub fn open(top: &Path, root: &Path, files: &[PathBuf], wanted: Scripts) -> Self {
        let is_built =
            |file: &Path| file.ancestors().any(|dir| dir.ends_with("build/lib") || dir.ends_with("__pycache__"));
        let own = files.iter().filter(|file| Role::of(top, file) != Role::Other && !is_built(file));
        let is_python = |file: &&PathBuf| {
            file.extension().is_some_and(|it| it == "py") || is_script_for(top, file, &["python", "uv run"])
        };
        let (tests, sources) = own.clone().filter(is_python).cloned().partition(|file| is_test(top, file));
        let mut python =
            Self { layout: Layout { root: top.into(), ..Layout::default() }, starts: Vec::new(), sources, tests };
        let manifests =
            own.filter(|file| MANIFESTS.iter().any(|name| file.ends_with(name)) && Role::of(top, file) == Role::Source);
        let mut dirs: Vec<&Path> = manifests
            .filter_map(|file| file.parent())
            .filter(|dir| !dir.join("__init__.py").exists() || *dir == top)
            .collect();
        dirs.sort();
        dirs.dedup();
        let projects: Vec<Project> = dirs.into_iter().filter_map(Project::read).collect();
        python.layout.packages = projects.iter().map(|project| project.package.clone()).collect();
        for (number, project) in projects.into_iter().enumerate() {
            if project.package.dir.starts_with(root) && !is_for_development(root, &project.package.dir) {
                python.add_project(number, project);
            }
        }
        let loose = python.sources.iter().filter(|file| {
            python.package_of(file).is_none()
                || root != top && !python.layout.packages.iter().any(|it| it.dir.starts_with(root))
        });
        let scripts = match wanted.only {
            Some(only) => python.sources.iter().filter(|file| *file == only).cloned().collect(),
            None => scripts(
                root,
                &Vec::from_iter(
                    loose
                        .filter(|file| wanted.is_wanted && python.layout.programs.is_empty() && file.starts_with(root)),
                ),
            ),
        };
        if !scripts.is_empty() {
            let name = root.file_name().unwrap_or_default().to_string_lossy().into_owned();
            python.layout.packages.push(Package { name, dir: root.into(), ..Package::default() });
            python.add_scripts(python.layout.packages.len() - 1, scripts);
        }
        python
    }

    pub(crate) fn package_of(&self, file: &Path) -> Option<usize> {
        let own = self.layout.packages.iter().enumerate().filter(|(_, package)| file.starts_with(&package.dir));
        own.max_by_key(|(_, package)| &package.dir).map(|(number, _)| number)
    }

    fn add(&mut self, package: usize, name: String, aliases: Vec<String>, start: Start) {
        let is_executable = start != Start::Library;
        let own = self.layout.programs.iter_mut().zip(&self.starts).filter(|(program, _)| program.target.0 == package);
        if let Some((same, _)) = own.into_iter().find(|(program, known)| **known == start || program.name == name) {
            return same.aliases.push(name);
        }
        self.layout.packages[package].executables += usize::from(is_executable);
        self.layout.programs.push(Program { name, is_executable, aliases, target: (package, self.starts.len()) });
        self.starts.push(start);
    }

    fn add_project(&mut self, number: usize, Project { package, mut entry_points, scripts: listed }: Project) {
        entry_points.sort_by_key(|(name, _)| *name != package.name);
        let is_path = |text: &str| {
            text.split('.').all(|part| !part.is_empty() && part.chars().all(|it| it.is_alphanumeric() || it == '_'))
        };
        for (name, target) in &entry_points {
            let target = target.split(['[', ' ']).next().and_then(|target| target.split_once(':'));
            if let Some((module, function)) = target.filter(|(module, function)| is_path(module) && is_path(function)) {
                // `python -m` most often starts the same.
                let aliases = if entry_points.len() == 1 {
                    vec![module.to_owned(), module.split('.').next().unwrap_or(module).to_owned()]
                } else {
                    Vec::new()
                };
                self.add(number, name.clone(), aliases, Start::Function(module.into(), function.into()));
            }
        }
        let own: Vec<&PathBuf> =
            below(&self.sources, &package.dir).iter().filter(|file| self.package_of(file) == Some(number)).collect();
        let mut found: Vec<PathBuf> =
            own.iter().filter(|file| listed.iter().any(|it| file.ends_with(it))).map(|it| (*it).clone()).collect();
        if found.is_empty() && self.layout.packages[number].executables == 0 {
            found = scripts(&package.dir, &own);
        }
        let has_source = own.iter().any(|file| !file.ends_with("setup.py") && !is_for_development(&package.dir, file));
        self.add_scripts(number, found);
        if self.layout.packages[number].executables == 0 && has_source {
            self.add(number, package.name, Vec::new(), Start::Library);
        }
    }

    fn add_scripts(&mut self, package: usize, files: Vec<PathBuf>) {
        for file in files {
            let last = |path: Option<&std::ffi::OsStr>| path.unwrap_or_default().to_string_lossy().into_owned();
            let (name, alias) = match file.ends_with("__main__.py") {
                true => (last(file.parent().and_then(Path::file_name)), last(file.file_name())),
                false => (last(file.file_stem()), last(file.file_name())),
            };
            self.add(package, name, vec![alias], Start::File(file));
        }
    }
}

/// Of the files that are meant to be started, those that are nearest to `dir`.
fn scripts(dir: &Path, files: &[&PathBuf]) -> Vec<PathBuf> {
    let depth = |file: &Path| {
        let parts = file.strip_prefix(dir).unwrap_or(file).iter().filter(|part| *part != "src" && *part != "bin");
        parts.count() - usize::from(file.ends_with("__main__.py")).min(1) + usize::from(is_for_development(dir, file))
    };
    let is_started = |file: &&&PathBuf| {
        let is_tool = TOOLS.iter().any(|name| file.file_stem().is_some_and(|stem| stem == *name)) && files.len() > 1;
        let text = if is_tool { String::new() } else { read(file) };
        let at_top = |line: &str| {
            line.starts_with("if __name__") || !line.starts_with([' ', '\t']) && line.contains(".parse_args(")
        };
        files.len() == 1 && !file.ends_with("setup.py") && !file.ends_with("__init__.py")
            || file.ends_with("__main__.py")
            || text.lines().any(at_top)
            || file.extension().is_none()
    };
    let at = |level: usize| {
        files.iter().filter(|file| depth(file).max(1) == level).filter(is_started).map(|it| (*it).clone()).collect()
    };
    (1..=2).map(at).find(|found: &Vec<PathBuf>| !found.is_empty()).unwrap_or_default()
}

struct Project {
    package: Package,
    /// Each name with `module:function`.
    entry_points: Vec<(String, String)>,
    /// The files that are installed as they are.
    scripts: Vec<String>,
}

impl Project {
    /// Nothing where the manifests only configure tools.
    fn read(dir: &Path) -> Option<Self> {
        let [pyproject, cfg, setup] = ["pyproject.toml", "setup.cfg", "setup.py"].map(|name| read(&dir.join(name)));
        let table = Value::Table(pyproject.parse::<Table>().unwrap_or_default());
        let at = |path: &str| path.split('.').try_fold(&table, |table, key| table.get(key));
        let tables = ["project.scripts", "project.gui-scripts", "tool.poetry.scripts", "tool.flit.scripts"]
            .into_iter()
            .filter_map(|it| at(it)?.as_table());
        let mut entry_points: Vec<(String, String)> =
            tables.flatten().filter_map(|(name, it)| Some((name.clone(), it.as_str()?.replace(' ', "")))).collect();
        entry_points.extend([&cfg, &setup].into_iter().flat_map(|text| console_scripts(text)));
        let assigned = |text: &str| {
            let value = text
                .split(['\n', '(', ','])
                .find_map(|line| line.trim().strip_prefix("name")?.trim().strip_prefix('='))?
                .trim();
            (value.starts_with(['"', '\'']) || text == cfg).then(|| value.trim_matches(['"', '\'', ')']).to_owned())
        };
        let named = at("project.name")
            .or(at("tool.poetry.name"))
            .and_then(Value::as_str)
            .map(str::to_owned)
            .or_else(|| assigned(&cfg))
            .or_else(|| assigned(&setup));
        // maturin packs a Rust program, which is checked as that.
        if (named.is_none() && !setup.contains("setup("))
            || at("tool.maturin.bindings").and_then(Value::as_str) == Some("bin")
        {
            return None;
        }
        let required =
            at("project.dependencies").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
        let of_poetry = at("tool.poetry.dependencies")
            .and_then(Value::as_table)
            .into_iter()
            .flat_map(Table::keys)
            .map(String::as_str);
        let names = required
            .chain(of_poetry)
            .filter_map(|it| it.split(|own: char| !own.is_alphanumeric() && !"-_".contains(own)).next());
        let listed = setup
            .split_once("scripts")
            .filter(|(before, _)| !before.ends_with('_'))
            .and_then(|(_, rest)| rest.split_once(']'));
        let package = Package {
            name: named.unwrap_or_else(|| dir.file_name().unwrap_or_default().to_string_lossy().into_owned()),
            dir: dir.into(),
            manifest: dir.join(if pyproject.is_empty() { "setup.py" } else { "pyproject.toml" }),
            readme: at("project.readme").and_then(Value::as_str).map(|file| dir.join(file)),
            unread_dependencies: names.map(str::to_owned).collect(),
            ..Package::default()
        };
        let scripts = listed
            .into_iter()
            .flat_map(|(list, _)| list.split(['"', '\'']).skip(1).step_by(2))
            .map(str::to_owned)
            .collect();
        Some(Self { package, entry_points, scripts })
    }
}

/// The `name = module:function` that follow `console_scripts` in setup.py or setup.cfg.
fn console_scripts(text: &str) -> Vec<(String, String)> {
    let rest = text
        .split_once("console_scripts")
        .map_or("", |(_, rest)| rest.trim_start_matches([']', '"', '\'', ':', '=', ' ']));
    let parts =
        rest.split([']']).next().unwrap_or_default().split(['"', '\'', '\n']).filter_map(|part| part.split_once('='));
    let entries = parts.map(|(name, target)| (name.trim().to_owned(), target.replace(' ', "")));
    entries.take_while(|(_, target)| target.contains(':')).collect()
}
