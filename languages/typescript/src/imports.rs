//! Which file an import means.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use upheld_facts::graph::Target;
use upheld_facts::paths::normalize;

use crate::manifest::paths_in;
use crate::{TypeScript, standard};

pub(crate) const EXTENSIONS: &[&str] = &["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"];
/// The directories of a package that compilers write to.
pub(crate) const BUILT: &[&str] = &["dist", "build", "out", "distribution", "esm", "cjs", "coverage"];

impl TypeScript {
    /// The source at `path`, whose extension or `index` may be left out.
    fn file_at(&self, path: &Path) -> Option<PathBuf> {
        let text = path.to_string_lossy();
        let stem = text.rsplit_once('.').filter(|(_, last)| EXTENSIONS.contains(last)).map_or(&*text, |(stem, _)| stem);
        let with = |start: &'static str| EXTENSIONS.iter().map(move |it| PathBuf::from(format!("{stem}{start}.{it}")));
        [path.to_owned()].into_iter().chain(with("")).chain(with("/index")).find(|file| self.sources.contains(file))
    }

    /// The same, or the source that a file in a package's output is built from.
    pub(crate) fn source_of(&self, path: &Path) -> Option<PathBuf> {
        let path = normalize(path);
        self.file_at(&path).or_else(|| {
            let dir = &self.layout.packages[self.package_of(&path)?].dir;
            let parts: Vec<_> = path.strip_prefix(dir).ok()?.iter().collect();
            let inner = (1..=2)
                .filter(|skipped| *skipped < parts.len().max(2))
                .map(|skipped| PathBuf::from_iter(parts.iter().skip(skipped)));
            let candidates =
                inner.flat_map(|inner| ["src", "source", "", "lib"].map(|home| dir.join(home).join(&inner)));
            candidates.into_iter().find_map(|candidate| self.file_at(&candidate))
        })
    }

    /// The source that a package offers under `subpath`.
    pub(crate) fn main_of(&self, number: usize, subpath: &str) -> Option<PathBuf> {
        let (dir, json) = (&self.layout.packages[number].dir, &self.manifests[number].json);
        let is_by_path = json["exports"].as_object().is_some_and(|it| it.keys().any(|key| key.starts_with('.')));
        let mut paths = paths_in(if is_by_path { &json["exports"][format!(".{subpath}")] } else { &json["exports"] });
        match subpath {
            "" => paths.extend(
                ["main", "module"].into_iter().filter_map(|key| json[key].as_str()).chain(["index", "src/index"]),
            ),
            _ if is_by_path => paths.push(&subpath[1..]),
            _ => paths = vec![&subpath[1..]],
        }
        let inside = || self.file_at(&dir.join("src").join(subpath.trim_start_matches('/')));
        paths.into_iter().find_map(|path| self.source_of(&dir.join(path))).or_else(inside)
    }

    pub(crate) fn resolve(&self, from: &Path, written: &str, numbers: &FxHashMap<PathBuf, usize>) -> Target {
        let is_relative = written.starts_with('.');
        let file = match is_relative {
            true => self.source_of(&from.with_file_name(written)),
            false => self.aliased(from, written).or_else(|| self.in_workspace(written)),
        };
        let is_data = [".json", ".css", ".scss", ".md", ".txt", ".svg", ".png", ".html", ".node", ".wasm", "/package"]
            .iter()
            .any(|it| written.ends_with(it));
        match file.map(|file| numbers.get(&file)) {
            Some(Some(&module)) if !is_data => Target::Module(module),
            None if !is_relative => Target::Foreign(standard::short_path(written)),
            _ if is_data => Target::Foreign(standard::short_path("data")),
            _ => Target::Missing,
        }
    }

    fn aliased(&self, from: &Path, written: &str) -> Option<PathBuf> {
        let manifest = &self.manifests[self.package_of(from)?];
        let expand = |(pattern, path): &(String, PathBuf)| {
            let rest = pattern.split_once('*').map_or((pattern == written).then_some(""), |(start, end)| {
                written.strip_prefix(start)?.strip_suffix(end)
            })?;
            self.source_of(Path::new(&path.to_string_lossy().replace('*', rest)))
        };
        let is_dependency = manifest.dependencies().any(|(name, _)| name == written);
        manifest
            .aliases
            .iter()
            .find_map(expand)
            .or_else(|| self.file_at(&manifest.base_dir.as_ref().filter(|_| !is_dependency)?.join(written)))
    }

    fn in_workspace(&self, written: &str) -> Option<PathBuf> {
        let inside = |(number, manifest): (usize, &crate::manifest::Manifest)| {
            let subpath =
                written.strip_prefix(manifest.name()).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
            self.main_of(number, subpath).filter(|_| !manifest.name().is_empty())
        };
        self.manifests.iter().enumerate().find_map(inside)
    }
}
