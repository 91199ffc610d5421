//! Finds or builds the program under test.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use upheld_sandbox::{Limits, find_program, run};

const BUILD_DEADLINE: Duration = Duration::from_secs(3600);

#[derive(Debug, Clone)]
pub struct Program {
    /// The words that start it. The first is an absolute path.
    pub argv: Vec<String>,
    /// The same as a person would type them.
    pub shown: Vec<String>,
    /// What `{root}` stands for.
    pub root: PathBuf,
}

impl Program {
    /// Runs start in a scratch directory, so words that name files under `root` become absolute.
    pub fn from_words(words: &[String], root: &Path) -> Result<Self> {
        let root = root.canonicalize().with_context(|| format!("cannot read {}", root.display()))?;
        let filled: Vec<String> = words.iter().map(|word| word.replace("{root}", &root.to_string_lossy())).collect();
        let (name, rest) = filled.split_first().context("the command is empty")?;
        let file = find_program(name, &root).with_context(|| format!("the program `{name}` was not found"))?;
        let anchored = |word: &String| {
            let path = root.join(word);
            if path.is_file() { path.to_string_lossy().into_owned() } else { word.clone() }
        };
        let argv = [file.to_string_lossy().into_owned()].into_iter().chain(rest.iter().map(anchored)).collect();
        Ok(Self { argv, shown: words.iter().map(|word| word.replace("{root}", ".")).collect(), root })
    }

    pub fn build(manifest: &Path, name: &str, features: &[String], root: &Path) -> Result<Self> {
        let manifest = std::path::absolute(manifest)?;
        let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        cargo
            .args(["build", "--message-format=json-render-diagnostics", "--bin", name, "--manifest-path"])
            .arg(&manifest);
        cargo.args(features.iter().flat_map(|feature| ["--features", feature]));
        cargo.current_dir(manifest.parent().unwrap_or(root));
        let output =
            run(cargo, b"", Limits::new(BUILD_DEADLINE)).context("cannot start `cargo` to build the program")?;
        if !output.succeeded() {
            let errors = String::from_utf8_lossy(&output.stderr);
            let from_first_error = errors.lines().skip_while(|line| !line.starts_with("error")).take(20);
            bail!("`cargo build --bin {name}` failed:\n{}", from_first_error.collect::<Vec<_>>().join("\n"));
        }
        let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().map_while(Result::ok);
        let built = messages.filter(|message| message["target"]["name"] == name);
        let file = built.into_iter().find_map(|message| message["executable"].as_str().map(PathBuf::from));
        Self::built(&file.with_context(|| format!("cargo built no binary named `{name}`"))?, name, root)
    }

    pub fn built(file: &Path, name: &str, root: &Path) -> Result<Self> {
        ensure!(file.is_file(), "the binary {} was not found", file.display());
        let argv = vec![std::path::absolute(file)?.to_string_lossy().into_owned()];
        Ok(Self { argv, shown: vec![name.to_owned()], root: root.canonicalize()? })
    }

    /// The project, and the files that the command names with what lies beside them.
    pub(crate) fn readable(&self) -> Vec<PathBuf> {
        let marks = [".git", "Cargo.lock", "node_modules"];
        let home = std::env::home_dir();
        let above = self.root.ancestors().take_while(|directory| Some(*directory) != home.as_deref());
        let project = above.filter(|directory| marks.iter().any(|mark| directory.join(mark).exists()));
        let mut paths: Vec<PathBuf> = project.chain([self.root.as_path()]).map(Path::to_owned).collect();
        for file in self.argv.iter().map(Path::new).filter(|path| path.is_absolute() && path.exists()) {
            let real = file.canonicalize().unwrap_or_else(|_| file.to_owned());
            paths.extend([Some(file), real.parent()].into_iter().flatten().map(Path::to_owned));
        }
        paths
    }
}
