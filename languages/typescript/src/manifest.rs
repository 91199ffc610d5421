//! package.json and tsconfig.json.

use std::path::{Path, PathBuf};

use serde_json::Value;
use upheld_facts::Package;
use upheld_facts::paths::normalize;
use upheld_tree::read;

#[derive(Default)]
pub(crate) struct Manifest {
    pub json: Value,
    /// Where the compiler writes, and the directory that imports without a dot may start from.
    pub out_dir: Option<PathBuf>,
    pub base_dir: Option<PathBuf>,
    /// Each pattern of an import, with the path that it stands for. Either may have a `*`.
    pub aliases: Vec<(String, PathBuf)>,
}

fn parse(file: &Path) -> Value {
    jsonc_parser::parse_to_serde_value(&read(file), &Default::default()).unwrap_or_default()
}

/// The paths in a value of `exports`, `imports` or `paths`, whatever their conditions.
pub(crate) fn paths_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(path) => vec![path],
        Value::Array(items) => items.iter().flat_map(paths_in).collect(),
        Value::Object(conditions) => conditions.values().flat_map(paths_in).collect(),
        _ => Vec::new(),
    }
}

impl Manifest {
    pub fn read(dir: &Path) -> Self {
        let mut manifest = Self { json: parse(&dir.join("package.json")), ..Self::default() };
        let mut next = Some(dir.join("tsconfig.json"));
        for _ in 0..4 {
            let Some(file) = next.take() else { break };
            let (config, home) = (parse(&file), file.parent().unwrap_or(dir));
            let path = |key: &str| config["compilerOptions"][key].as_str().map(|path| normalize(&home.join(path)));
            manifest.out_dir = manifest.out_dir.or(path("outDir")).filter(|out| out != dir);
            manifest.base_dir = manifest.base_dir.or(path("baseUrl"));
            manifest.add_aliases(&config["compilerOptions"]["paths"], &path("baseUrl").unwrap_or(home.into()));
            next = config["extends"]
                .as_str()
                .filter(|path| path.starts_with('.'))
                .map(|path| home.join(path).with_extension("json"));
        }
        manifest.add_aliases(&manifest.json["imports"].clone(), dir);
        manifest
    }

    fn add_aliases(&mut self, table: &Value, dir: &Path) {
        for (pattern, value) in table.as_object().into_iter().flatten() {
            self.aliases.extend(paths_in(value).into_iter().map(|path| (pattern.clone(), normalize(&dir.join(path)))));
        }
    }

    pub fn name(&self) -> &str {
        self.json["name"].as_str().unwrap_or_default()
    }

    pub fn dependencies(&self) -> impl Iterator<Item = (&String, &Value)> {
        ["dependencies", "devDependencies"]
            .into_iter()
            .flat_map(|table| self.json[table].as_object().into_iter().flatten())
    }

    /// Whether it needs a version of `dependency` below `major`.
    pub fn has_before(&self, dependency: &str, major: u32) -> bool {
        let first =
            |range: &str| range.split(|it: char| !it.is_ascii_digit()).find(|it| !it.is_empty())?.parse::<u32>().ok();
        self.dependencies()
            .any(|(name, range)| name == dependency && range.as_str().and_then(first).is_some_and(|it| it < major))
    }

    pub fn package(&self, dir: &Path) -> Package {
        let unscoped = |name: &str| name.rsplit('/').next().unwrap_or(name).to_owned();
        let named = Some(unscoped(self.name())).filter(|name| !name.is_empty());
        let needed =
            self.json["dependencies"].as_object().into_iter().flatten().map(|(name, _)| name.trim_start_matches('@'));
        Package {
            name: named.unwrap_or_else(|| dir.file_name().unwrap_or_default().to_string_lossy().into_owned()),
            dir: dir.into(),
            manifest: dir.join("package.json"),
            is_private: self.json["private"] == true,
            unread_dependencies: needed.filter_map(|name| name.split('/').next()).map(str::to_owned).collect(),
            ..Package::default()
        }
    }
}
