//! A cargo workspace as its manifests describe it. Cargo itself is never run.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use toml::{Table, Value};
use upheld_facts::paths::{expand, normalize};
use upheld_facts::text_file;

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

#[derive(Debug, Clone)]
pub(crate) struct Package {
    pub name: String,
    pub description: String,
    pub dir: PathBuf,
    pub readme: Option<PathBuf>,
    pub edition_2015: bool,
    pub is_private: bool,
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
        if !manifest(dir)?.contains_key("workspace") {
            let is_root = |above: &&Path| manifest(above).is_ok_and(|table| table.contains_key("workspace"));
            let enclosing = dir.ancestors().skip(1).find(is_root).and_then(|root| Self::at(root).ok());
            if let Some(workspace) = enclosing.filter(|found| found.packages.iter().any(|p| p.dir == dir)) {
                return Ok(Some(workspace));
            }
        }
        Self::at(dir).map(Some)
    }

    fn at(root: &Path) -> Result<Self> {
        let root_manifest = manifest(root)?;
        let shared = root_manifest.get("workspace");
        let listed = |key: &str| strings(shared.and_then(|table| table.get(key))).flat_map(|glob| expand(root, glob));
        let excluded: Vec<PathBuf> = listed("exclude").collect();
        let mut dirs: Vec<PathBuf> = vec![root.to_owned()];
        dirs.extend(listed("members").filter(|dir| !excluded.contains(dir) && dir.join("Cargo.toml").is_file()));
        let mut packages: Vec<Package> = Vec::new();
        let mut next = 0;
        while let Some(dir) = dirs.get(next).cloned() {
            next += 1;
            if packages.iter().any(|package| package.dir == dir) {
                continue;
            }
            let Some(package) = Package::read(&dir, &manifest(&dir)?, root, shared) else { continue };
            let local = package.dependencies.iter().filter_map(|dependency| dependency.dir.clone());
            dirs.extend(local.filter(|dir| dir.join("Cargo.toml").is_file()));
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
    fn read(dir: &Path, manifest: &Table, root: &Path, shared: Option<&Value>) -> Option<Self> {
        let package = manifest.get("package")?;
        let field = |key: &str| match package.get(key)? {
            Value::Table(_) => shared?.get("package")?.get(key),
            own => Some(own),
        };
        let text = |key: &str| field(key)?.as_str();
        let name = text("name")?.to_owned();
        Some(Self {
            description: text("description").unwrap_or_default().to_owned(),
            readme: package.get("readme").and_then(Value::as_str).map(|file| normalize(&dir.join(file))),
            edition_2015: text("edition").is_none_or(|edition| edition == "2015"),
            is_private: field("publish").and_then(Value::as_bool) == Some(false),
            targets: targets(dir, &name, manifest, package),
            dependencies: dependencies(dir, manifest, root, shared),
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
    text.parse().with_context(|| format!("{} is not valid TOML", path.display()))
}

fn strings(value: Option<&Value>) -> impl Iterator<Item = &str> {
    value.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

fn targets(dir: &Path, name: &str, manifest: &Table, package: &Value) -> Vec<Target> {
    let field = |table: Option<&Value>, key: &str| Some(table?.get(key)?.as_str()?.to_owned());
    let mut found: Vec<Target> = Vec::new();
    let mut add = |kind: TargetKind, name: String, candidates: Vec<String>| {
        let path = candidates.iter().map(|file| normalize(&dir.join(file))).find(|path| path.is_file());
        let is_new = |path: &PathBuf, automatic: &Target| {
            automatic.kind != kind || (automatic.name != name && automatic.path != *path)
        };
        if let Some(path) = path.filter(|path| found.iter().all(|other| is_new(path, other))) {
            found.push(Target { kind, name, path });
        }
    };
    let lib = manifest.get("lib");
    let is_macro =
        ["proc-macro", "proc_macro"].iter().any(|key| lib.and_then(|lib| lib.get(key)?.as_bool()) == Some(true));
    add(
        if is_macro { TargetKind::ProcMacro } else { TargetKind::Library },
        field(lib, "name").unwrap_or_else(|| name.replace('-', "_")),
        vec![field(lib, "path").unwrap_or_else(|| "src/lib.rs".into())],
    );
    for bin in manifest.get("bin").and_then(Value::as_array).into_iter().flatten() {
        let name = field(Some(bin), "name").unwrap_or_else(|| name.to_owned());
        let usual = || vec![format!("src/bin/{name}.rs"), format!("src/bin/{name}/main.rs"), "src/main.rs".into()];
        add(TargetKind::Binary, name.clone(), field(Some(bin), "path").map_or_else(usual, |path| vec![path]));
    }
    if package.get("autobins").and_then(Value::as_bool) != Some(false) {
        add(TargetKind::Binary, name.to_owned(), vec!["src/main.rs".into()]);
        for path in expand(dir, "src/bin/*") {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let files = vec![format!("src/bin/{stem}.rs"), format!("src/bin/{stem}/main.rs")];
            add(TargetKind::Binary, stem, files);
        }
    }
    if package.get("build").and_then(Value::as_bool) != Some(false) {
        let script = field(Some(package), "build").unwrap_or_else(|| "build.rs".into());
        add(TargetKind::BuildScript, "build".into(), vec![script]);
    }
    found
}

fn dependencies(dir: &Path, manifest: &Table, root: &Path, shared: Option<&Value>) -> Vec<Dependency> {
    let platforms = manifest.get("target").and_then(Value::as_table).into_iter().flat_map(Table::values);
    let tables = manifest.get("dependencies").into_iter().chain(platforms.filter_map(|p| p.get("dependencies")));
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
