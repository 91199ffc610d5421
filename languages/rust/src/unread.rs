//! Code that is compiled into a crate and is not among its files, mostly because a build script writes it.

use super::code::Code;
use super::flow::short;
use super::index::{CrateId, Loc};
use super::reach::Reach;

pub(crate) struct Unread {
    krate: CrateId,
    /// What it is, and where it is declared.
    description: String,
    /// A module that every build has, and that has no file.
    pub is_missing: bool,
}

impl Unread {
    pub fn all(code: &Code) -> Vec<Self> {
        let mut found = Vec::new();
        for (krate, files) in code.crates.iter().map(|krate| &krate.files).enumerate() {
            for &id in files {
                let file = &code.files[id];
                found.extend(file.missing.iter().map(|module| &file.syntax.modules[*module]).map(|module| {
                    let place = short(&code.place(Loc::of(id, module.pos, &module.name)));
                    let description = format!("the module that is declared at {place} has no file");
                    Self { krate, description, is_missing: !module.conditional }
                }));
            }
        }
        found.extend(code.foreign_calls(&["include"]).filter(|site| !code.is_method_call(*site)).map(|site| Self {
            krate: code.function(site.function).krate,
            description: format!("the code that is included at {} cannot be seen", short(&code.place_of(site))),
            is_missing: false,
        }));
        found
    }

    /// The first such code of the program.
    pub fn first(code: &Code, reach: &Reach) -> Option<String> {
        code.unread.iter().find(|unread| reach.crates.contains(&unread.krate)).map(|it| it.description.clone())
    }

    /// Why such code of the program may use something that `owner` declares.
    pub fn doubt(code: &Code, reach: &Reach, owner: CrateId) -> Option<String> {
        let sees_owner = |krate: CrateId| {
            krate == owner || code.workspace.closure(code.crates[krate].package).contains(&code.crates[owner].package)
        };
        let unread =
            code.unread.iter().find(|unread| reach.crates.contains(&unread.krate) && sees_owner(unread.krate))?;
        Some(format!("{}, and may use it", unread.description))
    }
}
