//! The front ends, and the one layout that their projects make together.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use upheld_facts::{Facts, FrontEnd, Layout, Program, Request};
use upheld_rust::Workspace;

use crate::docs::is_test_data_or_vendored;
use crate::project_files;

/// A cargo manifest is looked for down to `a/b/Cargo.toml`.
const MANIFEST_DEPTH: usize = 3;
const SOURCE_DEPTH: usize = 24;
/// Room for the deepest nesting that a file may have. Only what is used of it takes memory.
const STACK_BYTES: usize = 128 << 20;

/// The extensions of the files that the front ends besides Rust's read.
pub(crate) const EXTENSIONS: &[&[&str]] = &[
    #[cfg(feature = "go")]
    &["go"],
    #[cfg(feature = "python")]
    &["py"],
    #[cfg(feature = "typescript")]
    &["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"],
];

#[derive(Default)]
pub(crate) struct Languages {
    rust: Workspace,
    /// Each with the number of its first package in `layout`.
    others: Vec<(Box<dyn FrontEnd>, usize)>,
    pub layout: Layout,
    rust_packages: usize,
}

/// What the front ends say.
pub(crate) struct Extracted {
    /// For each program that was asked for.
    pub programs: Vec<Option<Facts>>,
    /// Of all the source that is part of none of those.
    pub rest: Vec<Facts>,
}

impl Languages {
    /// With `only_here`, the projects in the directories below `root` are left out. A `script` is all that is asked for.
    pub fn open(root: &Path, script: Option<&Path>, only_here: impl FnOnce() -> Result<bool>) -> Result<Self> {
        let (here, only_here) = (Workspace::open(root)?.filter(|_| script.is_none()), only_here()?);
        let rust = match here {
            Some(workspace) => workspace,
            None if only_here || script.is_some() => Workspace::default(),
            None => Workspace::of_several(root, &manifests_below(root))?,
        };
        let layout = rust.layout(root);
        let mut all = Self { rust_packages: layout.packages.len(), rust, layout, others: Vec::new() };
        if all.layout.packages.is_empty() {
            root.clone_into(&mut all.layout.root);
        }
        all.add_others(root, script);
        let is_meant = |program: &Program| match script.and_then(Path::file_name) {
            Some(name) => program.aliases.iter().any(|alias| name == alias.as_str()),
            None => {
                !only_here || program.target.0 < all.rust_packages || all.layout.packages[program.target.0].dir == root
            }
        };
        all.layout.programs = all.layout.programs.iter().filter(|program| is_meant(program)).cloned().collect();
        Ok(all)
    }

    #[cfg_attr(not(all(feature = "go", feature = "python", feature = "typescript")), allow(unused))]
    fn add_others(&mut self, root: &Path, script: Option<&Path>) {
        if EXTENSIONS.is_empty() {
            return;
        }
        let top = top_of(root);
        let mut files = project_files::sources_below(top, SOURCE_DEPTH);
        files.extend(script.map(Path::to_owned));
        files.sort();
        files.dedup();
        #[cfg(feature = "go")]
        self.add(upheld_go::Go::open(top, root, &files));
        // Beside a project, a script is one of its tools.
        let scripts = upheld_facts::Scripts { only: script, is_wanted: self.layout.programs.is_empty() };
        #[cfg(feature = "python")]
        self.add(upheld_python::Python::open(top, root, &files, scripts));
        let scripts = upheld_facts::Scripts {
            is_wanted: scripts.is_wanted
                && self.layout.packages.iter().all(|it| it.manifest.as_os_str().is_empty() || it.executables == 0),
            ..scripts
        };
        #[cfg(feature = "typescript")]
        self.add(upheld_typescript::TypeScript::open(top, root, &files, scripts));
    }

    #[cfg(any(feature = "go", feature = "python", feature = "typescript"))]
    fn add(&mut self, front_end: impl FrontEnd + 'static) {
        let (own, first) = (front_end.layout(), self.layout.packages.len());
        // A package that is named as a compiled program here most often only installs that.
        let is_installer =
            |program: &Program| self.layout.programs.iter().any(|it| it.name == program.name && it.is_executable);
        let programs = own.programs.iter().filter(|program| !is_installer(program));
        let programs: Vec<Program> =
            programs.map(|it| Program { target: (first + it.target.0, it.target.1), ..it.clone() }).collect();
        if !programs.is_empty() && self.layout.root.starts_with(&own.root) {
            self.layout.root.clone_from(&own.root);
        }
        self.layout.programs.extend(programs);
        self.layout.packages.extend(own.packages.iter().cloned());
        self.others.push((Box::new(front_end), first));
    }

    pub fn is_rust(&self, program: &Program) -> bool {
        program.target.0 < self.rust_packages
    }

    pub fn extract(&self, programs: &[Program], request: Request) -> Result<Extracted> {
        let of_rust: Vec<Program> = programs.iter().filter(|program| self.is_rust(program)).cloned().collect();
        let mut from_rust = upheld_rust::extract(&self.rust, request, &of_rust)?.into_iter();
        let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().context("cannot start threads")?;
        let mut from_others: Vec<(Option<(usize, usize)>, Facts)> = Vec::new();
        for (front_end, first) in &self.others {
            let targets = front_end.layout().programs.iter().map(|it| Some((first + it.target.0, it.target.1)));
            from_others.extend(targets.chain([None]).zip(pool.install(|| front_end.extract(request))));
        }
        let facts_of = |program: &Program| match self.is_rust(program) {
            true => from_rust.next().flatten(),
            false => from_others
                .iter()
                .position(|(target, _)| *target == Some(program.target))
                .map(|at| from_others.remove(at).1),
        };
        let programs = programs.iter().map(facts_of).collect();
        Ok(Extracted { programs, rest: from_others.into_iter().map(|(_, facts)| facts).collect() })
    }
}

/// `root`, or the Go module or npm workspace around it, whose other packages its programs may be made of.
fn top_of(root: &Path) -> &Path {
    let has = |dir: &Path, file: &str| dir.join(file).exists();
    let has_go = || !upheld_facts::paths::expand(root, "*.go").is_empty();
    let is_workspace = |dir: &Path| {
        has(dir, "pnpm-workspace.yaml")
            || std::fs::read_to_string(dir.join("package.json")).is_ok_and(|it| it.contains("\"workspaces\""))
    };
    let is_top = |dir: &&Path| has(dir, "go.mod") && has_go() || has(root, "package.json") && is_workspace(dir);
    let count = root.ancestors().position(|dir| has(dir, ".git")).map_or(usize::MAX, |last| last + 1);
    root.ancestors().take(count).find(is_top).unwrap_or(root)
}

/// The outermost directories below `root` that have a cargo manifest, outside examples and test data.
fn manifests_below(root: &Path) -> Vec<PathBuf> {
    let enters = |dir: &Path| {
        let name = dir.file_name().unwrap_or_default().to_string_lossy();
        !project_files::is_hidden(dir)
            && !is_test_data_or_vendored(&name)
            && !name.starts_with("example")
            && !name.starts_with("template")
    };
    let files = project_files::below(root, MANIFEST_DEPTH, enters);
    let dirs: Vec<&Path> =
        files.iter().filter(|file| file.ends_with("Cargo.toml")).filter_map(|file| file.parent()).collect();
    let is_outermost = |dir: &&&Path| !dir.ancestors().skip(1).any(|above| dirs.contains(&above));
    dirs.iter().filter(is_outermost).map(|dir| dir.to_path_buf()).collect()
}
