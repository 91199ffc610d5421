//! The packages and scripts among some files, and the programs of each.

use std::path::{Path, PathBuf};

use upheld_facts::{Layout, Package, Program, Scripts};
use upheld_tree::{Role, below, is_for_development, is_script_for, read};

use crate::TypeScript;
use crate::imports::{BUILT, EXTENSIONS};
use crate::manifest::Manifest;

const RUNNERS: &[&str] = &["node", "tsx", "ts-node", "bun", "deno", "nodemon"];

fn is_source(top: &Path, file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let has_extension = name
        .rsplit_once('.')
        .is_some_and(|(stem, it)| EXTENSIONS.contains(&it) && !stem.ends_with(".d") && !stem.ends_with(".min"));
    has_extension || is_script_for(top, file, RUNNERS)
}

fn is_test(top: &Path, file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let is_in_test_dir =
        || file.ancestors().any(|dir| dir.ends_with("test") && dir.with_file_name("package.json").exists());
    Role::of(top, file) == Role::Test
        || [".test.", ".spec.", ".stories.", ".test-d."].iter().any(|it| name.contains(it))
        || name.starts_with("test.")
        || is_in_test_dir()
}

impl TypeScript {
    /// `files` are those below `top`.
    pub fn open(top: &Path, root: &Path, files: &[PathBuf], wanted: Scripts) -> Self {
        let own = files.iter().filter(|file| Role::of(top, file) != Role::Other);
        let dirs = own
            .clone()
            .filter(|file| file.ends_with("package.json") && !is_test(top, file))
            .filter_map(|file| file.parent());
        let (packages, manifests): (Vec<Package>, Vec<Manifest>) =
            dirs.map(|dir| (Manifest::read(dir), dir)).map(|(it, dir)| (it.package(dir), it)).unzip();
        let (tests, sources): (Vec<PathBuf>, Vec<PathBuf>) =
            own.filter(|file| is_source(top, file)).cloned().partition(|file| is_test(top, file));
        let layout = Layout { root: top.into(), packages, programs: Vec::new() };
        let mut all = Self { layout, manifests, starts: Vec::new(), sources: Default::default(), tests };
        all.sources = sources.iter().filter(|file| !all.is_built(file, &sources)).cloned().collect();
        let is_inside = |package: &Package| package.dir.starts_with(root) && !is_for_development(root, &package.dir);
        let inside: Vec<usize> =
            (0..all.manifests.len()).filter(|number| is_inside(&all.layout.packages[*number])).collect();
        inside.iter().for_each(|number| all.add_executables(*number));
        inside.iter().for_each(|number| all.add_library(*number));
        if wanted.only.is_some() || wanted.is_wanted && all.layout.programs.is_empty() {
            all.add_scripts(root, wanted);
        }
        all
    }

    pub(crate) fn package_of(&self, file: &Path) -> Option<usize> {
        let own = self.layout.packages.iter().enumerate().filter(|(_, package)| file.starts_with(&package.dir));
        own.max_by_key(|(_, package)| &package.dir).map(|(number, _)| number)
    }

    /// What a compiler wrote is read only where its source is not here, as in a published package.
    fn is_built(&self, file: &Path, all: &[PathBuf]) -> bool {
        let has_typescript =
            || ["ts", "tsx", "mts"].iter().any(|it| all.binary_search(&file.with_extension(it)).is_ok());
        let Some(number) = self.package_of(file) else { return false };
        let (dir, out_dir) = (&self.layout.packages[number].dir, &self.manifests[number].out_dir);
        let is_output = |file: &Path| {
            out_dir.as_ref().is_some_and(|it| file.starts_with(it))
                || BUILT.iter().any(|it| file.starts_with(dir.join(it)))
        };
        let is_written = |other: &PathBuf| {
            !is_output(other) && (other.extension().is_some_and(|it| it == "ts") || other.starts_with(dir.join("src")))
        };
        file.extension().is_some_and(|it| it.to_string_lossy().contains("js"))
            && (has_typescript() || is_output(file) && below(all, dir).iter().any(is_written))
    }

    fn add(&mut self, package: usize, name: &str, aliases: Vec<String>, start: Option<PathBuf>, is_executable: bool) {
        let mut own =
            self.layout.programs.iter_mut().zip(&self.starts).filter(|(program, _)| program.target.0 == package);
        if let Some((same, _)) = own.find(|(_, known)| **known == start) {
            return same.aliases.extend(aliases.into_iter().chain([name.to_owned()]));
        }
        self.layout.packages[package].executables += usize::from(is_executable);
        self.layout.programs.push(Program {
            name: name.to_owned(),
            is_executable,
            aliases,
            target: (package, self.starts.len()),
        });
        self.starts.push(start);
    }

    fn add_executables(&mut self, number: usize) {
        let (package, json) = (self.layout.packages[number].clone(), self.manifests[number].json.clone());
        let listed = json["bin"]
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(name, path)| Some((name.as_str(), path.as_str()?)));
        let mut executables: Vec<(&str, &str)> =
            listed.chain(json["bin"].as_str().map(|path| (package.name.as_str(), path))).collect();
        executables.sort_by_key(|(name, _)| *name != package.name);
        // A server has no `bin`, and says how it is started.
        let words = json["scripts"]["start"]
            .as_str()
            .unwrap_or_default()
            .split_whitespace()
            .skip_while(|word| !RUNNERS.contains(word));
        let started =
            words.skip(1).find(|word| !word.starts_with('-') && self.source_of(&package.dir.join(word)).is_some());
        // Below a package that has a `bin`, a private one is a sample for that to work on.
        let has_bin =
            |(other, own): (&Package, &Manifest)| package.dir.starts_with(&other.dir) && !own.json["bin"].is_null();
        let is_sample = json["private"] == true && self.layout.packages.iter().zip(&self.manifests).any(has_bin);
        executables
            .extend(started.filter(|_| executables.is_empty() && !is_sample).map(|path| (package.name.as_str(), path)));
        let is_alone = executables.iter().all(|(_, path)| *path == executables[0].1);
        for (name, path) in executables {
            let guessed = || {
                ["src/cli", "src/bin", "src/main", "src/index", "index"]
                    .iter()
                    .find_map(|it| self.source_of(&package.dir.join(it)))
            };
            let in_development = || {
                let words =
                    json["scripts"]["dev"].as_str()?.split_whitespace().skip_while(|word| !RUNNERS.contains(word));
                words.filter(|word| word.contains('.')).find_map(|word| self.source_of(&package.dir.join(word)))
            };
            let start = self
                .source_of(&package.dir.join(path))
                .or_else(|| in_development().or_else(guessed).filter(|_| is_alone));
            // `npx` starts it by the name of its package.
            let mut aliases = Vec::from_iter(is_alone.then(|| self.manifests[number].name().to_owned()));
            aliases.extend(Some(path.trim_start_matches("./").to_owned()).filter(|path| path.contains('/')));
            // Without any source, it only installs a program in another language.
            if start.is_some() || self.sources.iter().any(|file| self.package_of(file) == Some(number)) {
                self.add(number, name, aliases, start, true);
            }
        }
    }

    fn add_library(&mut self, number: usize) {
        let (package, manifest) = (&self.layout.packages[number], &self.manifests[number]);
        let users = self
            .manifests
            .iter()
            .zip(&self.layout.packages)
            .filter(|(_, other)| other.executables > 0 || other.dir != self.layout.root);
        let is_used = users.flat_map(|(other, _)| other.dependencies()).any(|(name, _)| name == manifest.name());
        if package.executables == 0 && !package.is_private && !is_used && self.main_of(number, "").is_some() {
            self.add(number, &package.name.clone(), Vec::new(), None, false);
        }
    }

    fn add_scripts(&mut self, root: &Path, wanted: Scripts) {
        let is_near = |file: &&PathBuf| {
            ["", "bin", "src"].iter().any(|dir| file.parent() == Some(&root.join(dir)))
                && wanted.only.is_none_or(|only| only == *file)
        };
        let near: Vec<&PathBuf> =
            self.sources.iter().filter(is_near).filter(|it| !it.to_string_lossy().contains(".config.")).collect();
        let is_started = |file: &&&PathBuf| {
            let text = read(file);
            self.sources.len() == 1
                || wanted.only.is_some()
                || text.trim_start_matches('\u{feff}').starts_with("#!")
                || ["process.argv", ".parse()", "parseArgs("].iter().any(|it| text.contains(it))
        };
        let scripts: Vec<PathBuf> = near.iter().filter(is_started).map(|file| (*file).clone()).collect();
        let mut package = self.layout.packages.iter().position(|package| package.dir == root);
        for file in scripts {
            let number = *package.get_or_insert_with(|| {
                self.layout.packages.push(Manifest::default().package(root));
                self.manifests.push(Manifest::default());
                self.manifests.len() - 1
            });
            let [name, whole] =
                [file.file_stem(), file.file_name()].map(|it| it.unwrap_or_default().to_string_lossy().into_owned());
            self.add(number, &name, vec![whole], Some(file), true);
        }
    }
}
