//! The programs of a cargo workspace.

use std::path::Path;

use upheld_facts::{Layout, Package, Program};

use crate::cargo::{self, TargetKind, Workspace};

impl Workspace {
    /// `root` is the absolute path that is checked.
    pub fn layout(&self, root: &Path) -> Layout {
        let packages = self.packages.iter().map(|package| self.describe(package)).collect();
        Layout { root: self.root.clone(), packages, programs: self.programs(root) }
    }

    fn describe(&self, package: &cargo::Package) -> Package {
        let dependencies = |is_read: bool| {
            let wanted = package.dependencies.iter().filter(|it| self.provider(it).is_some() == is_read);
            wanted.map(|dependency| dependency.package.clone()).collect()
        };
        Package {
            name: package.name.clone(),
            dir: package.dir.clone(),
            manifest: package.dir.join("Cargo.toml"),
            readme: package.readme.clone(),
            is_private: package.is_private,
            executables: package.binaries().count(),
            read_dependencies: dependencies(true),
            unread_dependencies: dependencies(false),
        }
    }

    fn programs(&self, root: &Path) -> Vec<Program> {
        let used = self.used_by_programs();
        let inside = || {
            self.packages.iter().enumerate().filter(|(_, package)| package.is_member && package.dir.starts_with(root))
        };
        let any_executable = inside().any(|(_, package)| package.binaries().next().is_some());
        let mut programs = Vec::new();
        for (index, package) in inside() {
            for (number, target) in package.targets.iter().enumerate() {
                let is_executable = target.kind == TargetKind::Binary;
                let is_library = matches!(target.kind, TargetKind::Library | TargetKind::ProcMacro);
                if is_executable || (is_library && !(any_executable && used.contains(&index))) {
                    let name = if is_executable { &target.name } else { &package.name };
                    programs.push(Program {
                        name: name.clone(),
                        is_executable,
                        aliases: Vec::new(),
                        target: (index, number),
                    });
                }
            }
        }
        programs
    }
}
