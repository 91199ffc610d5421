//! A cargo workspace as its manifests describe it. Cargo itself is never run.

mod targets;

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;
use toml::{Table, Value};
use upheld_facts::paths::{expand, normalize};
use upheld_report::text_file;

const DEPENDENCY_TABLES: &[&str] = &["dependencies", "dev-dependencies", "build-dependencies"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TargetKind {
    Binary,
    Library,
    ProcMacro,
    BuildScript,
}

#[derive(Debug, Clone)]
pub(crate) struct Target {
    pub kind: TargetKind,
    pub name: String,
    pub path: PathBuf,
}

#[derive(Debug, Clone)]
pub(crate) struct Dependency {
    /// What the source calls it.
    pub alias: String,
    pub package: String,
    pub requirement: String,
    pub dir: Option<PathBuf>,
}

impl Dependency {
    /// Whether its requirement asks for a version before this one. Not so for one that is open upwards.
    pub fn is_before(&self, major: u32, minor: u32) -> bool {
        let mut numbers = self.requirement.trim_start_matches(['^', '=', '~', ' ']).split('.').map(str::parse::<u32>);
        match (numbers.next(), numbers.next()) {
            (Some(Ok(first)), Some(Ok(second))) => (first, second) < (major, minor),
            (Some(Ok(first)), _) => first != 0 && first < major,
            _ => false,
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Package {
    pub name: String,
    pub description: String,
    pub authors: String,
    pub dir: PathBuf,
    pub readme: Option<PathBuf>,
    pub edition_2015: bool,
    pub is_private: bool,
    /// Otherwise it is only a path dependency of a member, and its library is all that is read of it.
    pub is_member: bool,
    pub targets: Vec<Target>,
    pub dependencies: Vec<Dependency>,
}

#[derive(Debug, Clone, Default)]
pub struct Workspace {
    pub(crate) root: PathBuf,
    pub(crate) packages: Vec<Package>,
}

impl Workspace {
    /// The workspace that has a manifest in `dir`, which is absolute. Its other members are loaded too, since they
    /// may be the users of a member's library.
    pub fn open(dir: &Path) -> Result<Option<Self>> {
        if !dir.join("Cargo.toml").is_file() {
            return Ok(None);
        }
        let enclosing = root_of(dir, &manifest(dir)?).filter(|root| root != dir).and_then(|root| Self::at(&root).ok());
        match enclosing.filter(|found| found.packages.iter().any(|package| package.is_member && package.dir == dir)) {
            Some(workspace) => Ok(Some(workspace)),
            None => Self::at(dir).map(Some),
        }
    }

    /// The workspaces in `dirs` as one, for a repository at `root` that has no manifest of its own.
    pub fn of_several(root: &Path, dirs: &[PathBuf]) -> Result<Self> {
        let mut packages: Vec<Package> = Vec::new();
        dirs.iter().try_for_each(|dir| Self::at(dir).map(|found| packages.extend(found.packages)))?;
        // One workspace's member may be a path dependency of another.
        packages.sort_by_key(|package| !package.is_member);
        let mut seen = FxHashSet::default();
        packages.retain(|package| seen.insert(package.dir.clone()));
        Ok(Self { root: root.to_owned(), packages })
    }

    fn at(root: &Path) -> Result<Self> {
        let root_manifest = manifest(root)?;
        let shared = root_manifest.get("workspace");
        let listed = strings(shared.and_then(|table| table.get("members"))).flat_map(|glob| expand(root, glob));
        let mut members = VecDeque::from([root.to_owned()]);
        members.extend(listed.filter(|dir| !is_excluded(root, shared, dir)));
        let mut seen = FxHashSet::default();
        let mut packages: Vec<Package> = Vec::new();
        // Path dependencies wait until all members are known.
        let mut later: Vec<PathBuf> = Vec::new();
        while let Some((dir, is_member)) =
            members.pop_front().map(|dir| (dir, true)).or_else(|| Some((later.pop()?, false)))
        {
            if !dir.join("Cargo.toml").is_file() || !seen.insert(dir.clone()) {
                continue;
            }
            let own = manifest(&dir)?;
            let home =
                if is_member { None } else { root_of(&dir, &own).and_then(|home| Some((manifest(&home).ok()?, home))) };
            let (base, inherited) =
                home.as_ref().map_or((root, shared), |(table, home)| (home, table.get("workspace")));
            let Some(package) = Package::read(&dir, &own, base, inherited, is_member) else { continue };
            let belongs = |dir: &PathBuf| {
                let names_root = || manifest(dir).is_ok_and(|table| root_of(dir, &table).as_deref() == Some(root));
                is_member
                    && shared.is_some()
                    && !is_excluded(root, shared, dir)
                    && (dir.starts_with(root) || names_root())
            };
            let all = DEPENDENCY_TABLES.iter().flat_map(|table| dependencies(&dir, &own, table, base, inherited));
            members.extend(all.filter_map(|dependency| dependency.dir).filter(belongs));
            later.extend(package.dependencies.iter().filter_map(|dependency| dependency.dir.clone()));
            packages.push(package);
        }
        Ok(Self { root: root.to_owned(), packages })
    }

    /// The package of the workspace that `dependency` names. Unpacked crates have lost their `path`, so a name does.
    pub(crate) fn provider(&self, dependency: &Dependency) -> Option<usize> {
        self.packages.iter().position(|package| match &dependency.dir {
            Some(dir) => package.dir == *dir,
            None => package.name == dependency.package,
        })
    }

    /// The packages that have a program, and all that those depend on.
    pub(crate) fn used_by_programs(&self) -> Vec<usize> {
        let programs = (0..self.packages.len()).filter(|index| self.packages[*index].binaries().next().is_some());
        programs.flat_map(|index| self.closure(index)).collect()
    }

    /// `package` and all of the workspace that it depends on.
    pub(crate) fn closure(&self, package: usize) -> Vec<usize> {
        let mut found = vec![package];
        let mut next = 0;
        while let Some(&current) = found.get(next) {
            next += 1;
            for provider in self.packages[current].dependencies.iter().filter_map(|d| self.provider(d)) {
                if !found.contains(&provider) {
                    found.push(provider);
                }
            }
        }
        found
    }
}

impl Package {
    fn read(dir: &Path, manifest: &Table, root: &Path, shared: Option<&Value>, is_member: bool) -> Option<Self> {
        let package = manifest.get("package").or(manifest.get("project"))?;
        let field = |key: &str| match package.get(key)? {
            Value::Table(_) => shared?.get("package")?.get(key),
            own => Some(own),
        };
        let text = |key: &str| field(key)?.as_str();
        let authors = field("authors").and_then(Value::as_array).into_iter().flatten();
        let name = text("name")?.to_owned();
        let edition_2015 = text("edition").is_none_or(|edition| edition == "2015");
        let mut targets = targets::find(dir, &name, manifest, package, edition_2015);
        targets.retain(|target| is_member || target.kind != TargetKind::Binary);
        Some(Self {
            description: text("description").unwrap_or_default().to_owned(),
            authors: authors.filter_map(Value::as_str).collect::<Vec<_>>().join(", "),
            readme: package.get("readme").and_then(Value::as_str).map(|file| normalize(&dir.join(file))),
            edition_2015,
            is_member,
            is_private: field("publish").and_then(Value::as_bool) == Some(false),
            targets,
            dependencies: dependencies(dir, manifest, "dependencies", root, shared),
            dir: dir.to_owned(),
            name,
        })
    }

    pub fn binaries(&self) -> impl Iterator<Item = &Target> {
        self.targets.iter().filter(|target| target.kind == TargetKind::Binary)
    }

    pub fn dependency(&self, package: &str) -> Option<&Dependency> {
        self.dependencies.iter().find(|dependency| dependency.package == package)
    }
}

fn manifest(dir: &Path) -> Result<Table> {
    let path = dir.join("Cargo.toml");
    let text = text_file::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let table: Table = text.parse().with_context(|| format!("{} is not valid TOML", path.display()))?;
    let is_named = table.get("package").is_none_or(|package| package.get("name").is_some());
    anyhow::ensure!(is_named, "{} has no `name` under [package]", path.display());
    Ok(table)
}

/// The root of the workspace that cargo would look for the package at `dir` in.
fn root_of(dir: &Path, own: &Table) -> Option<PathBuf> {
    let named = own.get("package").and_then(|package| package.get("workspace")?.as_str());
    let takes_it = |above: &&Path| {
        manifest(above)
            .is_ok_and(|table| table.get("workspace").is_some_and(|shared| !is_excluded(above, Some(shared), dir)))
    };
    named.map(|path| normalize(&dir.join(path))).or_else(|| dir.ancestors().find(takes_it).map(Path::to_owned))
}

/// Both lists are taken as plain paths here, and one in `members` wins.
fn is_excluded(root: &Path, shared: Option<&Value>, dir: &Path) -> bool {
    let is_below = |key: &str| {
        strings(shared.and_then(|table| table.get(key))).any(|path| dir.starts_with(normalize(&root.join(path))))
    };
    is_below("exclude") && !is_below("members")
}

fn strings(value: Option<&Value>) -> impl Iterator<Item = &str> {
    value.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

fn dependencies(dir: &Path, manifest: &Table, table: &str, root: &Path, shared: Option<&Value>) -> Vec<Dependency> {
    let platforms = manifest.get("target").and_then(Value::as_table).into_iter().flat_map(Table::values);
    let tables = manifest.get(table).into_iter().chain(platforms.filter_map(|p| p.get(table)));
    let read = |(key, own): (&String, &Value)| {
        let inherited = own.get("workspace").and_then(|_| shared?.get("dependencies")?.get(key));
        let (spec, base) = inherited.map_or((own, dir), |spec| (spec, root));
        let text = |field: &str| spec.get(field).and_then(Value::as_str);
        Dependency {
            alias: key.replace('-', "_"),
            package: text("package").unwrap_or(key).to_owned(),
            requirement: spec.as_str().or(text("version")).unwrap_or_default().to_owned(),
            dir: text("path").map(|path| normalize(&base.join(path))),
        }
    };
    tables.filter_map(Value::as_table).flatten().map(read).collect()
}
