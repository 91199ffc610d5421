//! Where a program uses the crates outside its workspace.

use super::Scope;
use super::code::Site;
use super::index::ForeignPath;

impl Scope<'_> {
    /// Whether a package of the program has this dependency.
    pub(crate) fn depends_on(&self, package: &str) -> bool {
        self.reach.crates.iter().any(|krate| self.code.package(*krate).dependency(package).is_some())
    }

    pub(crate) fn is_in_workspace(&self, package: &str) -> bool {
        self.code.workspace.packages.iter().any(|own| own.name == package)
    }

    /// The calls by path that the program may make into other crates.
    pub(crate) fn outside_calls(&self) -> impl Iterator<Item = (Site, &ForeignPath)> {
        self.reach.functions().flat_map(move |function| {
            let typed = self.code.typed(function);
            let calls = typed.foreign_calls.iter();
            calls.filter_map(move |(_, expr)| Some((Site { function, expr: *expr }, typed.foreign(*expr)?)))
        })
    }

    /// Whether the program has this dependency for itself, and not for another program of its package.
    pub(crate) fn uses(&self, package: &str) -> bool {
        let (code, name) = (self.code, package.replace('-', "_"));
        let files = || self.reach.crates.iter().flat_map(|krate| &code.crates[*krate].files);
        let mut imports = files().flat_map(|file| &code.files[*file].syntax.imports);
        self.depends_on(package)
            && (self.package().binaries().count() < 2
                || imports.any(|import| import.path.iter().take(2).any(|part| *part == name))
                || self.outside_calls().any(|(_, path)| path.krate == name))
    }

    /// `file:line`
    pub(crate) fn at(&self, site: Site) -> String {
        super::flow::short(&self.code.place_of(site))
    }
}
