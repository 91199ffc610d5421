//! The packages and programs of Go modules.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use upheld_facts::{self as facts, Layout, Program};
use upheld_tree::{Role, is_for_development, read};

use crate::Go;

pub(crate) struct Package {
    /// Its import path.
    pub path: String,
    pub name: String,
    pub dir: PathBuf,
    pub files: Vec<PathBuf>,
    /// The index of its module.
    module: usize,
}

impl Package {
    /// Whether other modules can import it.
    pub fn is_public(&self) -> bool {
        self.name != "main" && !self.path.split('/').any(|part| part == "internal")
    }
}

impl Go {
    /// `files` are those below `top`, which is `root` or the module around it.
    pub fn open(top: &Path, root: &Path, files: &[PathBuf]) -> Self {
        // The go command leaves these out too.
        let is_ignored = |file: &Path| {
            file.strip_prefix(top).unwrap_or(file).iter().any(|it| it.as_encoded_bytes().starts_with(b"_"))
        };
        let files = files.iter().filter(|file| Role::of(top, file) != Role::Other && !is_ignored(file));
        let manifests = files.clone().filter(|file| file.ends_with("go.mod"));
        let mut modules: Vec<(facts::Package, String)> = manifests.map(|manifest| module(manifest)).collect();
        let (tests, sources): (Vec<&PathBuf>, Vec<&PathBuf>) = files
            .filter(|file| file.extension().is_some_and(|it| it == "go"))
            .partition(|file| file.to_string_lossy().ends_with("_test.go") || Role::of(top, file) == Role::Test);
        if modules.is_empty() && !sources.is_empty() {
            let name = top.file_name().unwrap_or_default().to_string_lossy().into_owned();
            modules.push((facts::Package { name, dir: top.into(), ..Default::default() }, String::new()));
        }
        let mut dirs: BTreeMap<&Path, Vec<PathBuf>> = BTreeMap::new();
        let mut names: BTreeMap<&Path, String> = BTreeMap::new();
        for (file, name) in sources.into_iter().filter_map(|file| Some((file, package_name(file)?))) {
            let dir = file.parent().unwrap_or(top);
            dirs.entry(dir).or_default().push(file.clone());
            let known = names.entry(dir).or_default();
            *known = if known == "main" { "main".to_owned() } else { name };
        }
        let package = |(dir, files): (&Path, Vec<PathBuf>)| {
            let own = modules.iter().enumerate().filter(|(_, (module, _))| dir.starts_with(&module.dir));
            let (module, (home, path)) = own.max_by_key(|(_, (module, _))| &module.dir)?;
            let path = format!("{path}/{}", facts::paths::relative(&home.dir, dir)).trim_end_matches('/').to_owned();
            Some(Package { path, name: names.remove(dir)?, dir: dir.into(), files, module })
        };
        let packages: Vec<Package> = dirs.into_iter().filter_map(package).collect();
        let mut go = Self {
            layout: Layout { root: top.into(), ..Layout::default() },
            packages,
            entries: Vec::new(),
            tests: tests.into_iter().cloned().collect(),
        };
        for (number, (module, path)) in modules.into_iter().enumerate() {
            go.add_programs(number, module, !path.is_empty(), root);
        }
        go
    }

    fn add_programs(&mut self, number: usize, mut module: facts::Package, has_manifest: bool, root: &Path) {
        let own = || self.packages.iter().zip(0..).filter(|(package, _)| package.module == number);
        let is_product = |package: &Package| !is_for_development(root, &package.dir) && package.dir.starts_with(root);
        let mains =
            own().filter(|(package, _)| package.name == "main" && !is_for_development(&module.dir, &package.dir));
        module.executables = mains.count();
        let mut programs: Vec<(String, Vec<usize>)> = Vec::new();
        for (package, index) in own().filter(|(package, _)| package.name == "main" && is_product(package)) {
            let last = package.dir.file_name().unwrap_or_default().to_string_lossy();
            // Nobody calls a program `cmd`.
            let is_named = package.dir != module.dir && !["cmd", "main", "src", "app", "cli"].contains(&&*last);
            let above = package
                .dir
                .parent()
                .filter(|it| *it != module.dir && package.dir != module.dir)
                .and_then(Path::file_name);
            let name = if is_named { &*last } else { above.and_then(|it| it.to_str()).unwrap_or(&module.name) };
            programs.push((name.to_owned(), vec![index]));
        }
        let is_executable = !programs.is_empty();
        let public: Vec<usize> =
            own().filter(|(package, _)| package.is_public() && is_product(package)).map(|it| it.1).collect();
        if !is_executable && has_manifest && !public.is_empty() {
            programs.push((module.name.clone(), public));
        }
        for (index, (name, entry)) in programs.iter().cloned().enumerate() {
            // The only program of a module is often built under the module's name.
            let aliases = Vec::from_iter((programs.len() == 1 && name != module.name).then(|| module.name.clone()));
            self.layout.programs.push(Program { name, is_executable, aliases, target: (number, index) });
            self.entries.push(entry);
        }
        self.layout.packages.push(module);
    }
}

/// With its import path.
fn module(manifest: &Path) -> (facts::Package, String) {
    let text = read(manifest);
    let lines = text.lines().map(|line| line.trim().trim_start_matches("require ").trim());
    let path =
        lines.clone().find_map(|line| line.strip_prefix("module")?.split_whitespace().next()).unwrap_or_default();
    let path = path.trim_matches('"');
    let required = lines.filter(|line| !line.contains("// indirect")).filter_map(|line| line.split_once(" v"));
    let package = facts::Package {
        name: last_part(path).to_owned(),
        dir: manifest.parent().unwrap_or(manifest).into(),
        manifest: manifest.into(),
        unread_dependencies: required.map(|(path, _)| last_part(path).to_owned()).collect(),
        ..Default::default()
    };
    (package, path.to_owned())
}

/// Of an import path, without its major version.
pub(crate) fn last_part(path: &str) -> &str {
    without_version(path).rsplit('/').next().unwrap_or(path)
}

pub(crate) fn without_version(path: &str) -> &str {
    let is_version = |last: &str| last.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    path.rsplit_once(['/', '.']).filter(|(_, last)| is_version(last)).map_or(path, |(start, _)| start)
}

/// The name in the package clause, unless the file is part of no build.
fn package_name(file: &Path) -> Option<String> {
    let lines = BufReader::new(File::open(file).ok()?).split(b'\n').map_while(Result::ok).take(2000);
    let mut is_in_comment = false;
    for line in lines {
        let line = String::from_utf8_lossy(&line);
        let line = line.trim_start_matches('\u{feff}').trim();
        let tag = line.strip_prefix("//go:build ").or(line.strip_prefix("// +build "));
        if tag.is_some_and(|tag| ["ignore", "tools", "mage", "generate", "none"].contains(&tag)) {
            return None;
        }
        if let Some(rest) = line.strip_prefix("package ").filter(|_| !is_in_comment) {
            return rest.split([' ', ';', '/']).find(|word| !word.is_empty()).map(str::to_owned);
        }
        is_in_comment = (is_in_comment || line.starts_with("/*")) && !line.contains("*/");
    }
    // It is read all the same, so that its fault is reported.
    Some(file.parent()?.file_name()?.to_string_lossy().into_owned())
}
