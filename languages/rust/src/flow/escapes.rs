//! The ways in which a field can be read without being named on a type that is known.

use super::{Trace, saving, short};
use crate::code::{Code, Site};
use crate::index::{AdtId, FieldId, FnId};
use crate::infer::{Exposure, StrayKind};
use crate::library;
use crate::reach::Life;
use crate::serde_shape::{Side, is_skipped};
use crate::syntax::ir::{Body, FunctionKind, Kind};
use crate::unread::Unread;

/// Attributes whose macros read no field.
const HELPERS: &[&str] = &[
    "serde",
    "clap",
    "command",
    "group",
    "structopt",
    "argh",
    "schemars",
    "schema",
    "serde_as",
    "strum",
    "default",
    "skip_serializing_none",
    "derivative",
    "educe",
    "ts",
    "deprecated",
    "value",
    "into_params",
    "builder",
    "merge",
    "new",
    "setters",
];

/// Whether a derive reads into the values that its type holds.
fn renders(derive: &str) -> bool {
    crate::templates::is_derive(derive) || matches!(derive, "Display" | "Tabled")
}

/// Whether a use of its name at `site` could be a read of `id` that has not been followed.
fn may_read(code: &Code, site: Site, id: FieldId) -> bool {
    let (field, function) = (code.field(id), code.function(site.function));
    let is_visible = field.syntax.public
        || function.krate == code.crate_of(field.adt)
        || function.syntax.kind == FunctionKind::Macro;
    // Only a pattern reads the field of a variant.
    let fits = !matches!(code.kind(site), Kind::Field(..)) || !code.adt(field.adt).syntax.is_enum;
    is_visible && fits && !code.typed(site.function).fields(site.expr).contains(&id)
}

impl Trace<'_> {
    pub(super) fn field_escapes(&mut self, id: FieldId) {
        let field = self.code.field(id);
        let adt = self.code.adt(field.adt).syntax;
        let (name, attributes) = (adt.name, &adt.attributes);
        let is_input = self.code.is_input(field.adt);
        let macros = attributes.derives.iter().filter(|derive| !library::derive_is_inert(derive));
        let mut macros = macros.chain(
            attributes.entries.iter().map(|entry| &entry.group).filter(|group| !HELPERS.contains(&group.as_str())),
        );
        let is_left_out = is_skipped(&field.syntax.attributes, Side::Written);
        let is_serialized = attributes.derives("Serialize") && !is_left_out;
        if is_left_out && attributes.derives("Serialize") && !attributes.derives("Deserialize") {
            self.doubt.get_or_insert(format!("`{name}` is serialized as a whole, and leaves it out on purpose"));
        }
        let passed = if is_serialized { self.exposures(field.adt, Exposure::Passed) } else { Vec::new() };
        let sent = passed.iter().copied().find(|site| !saving::is_saved(self.code, self.reach, *site));
        if let Some(unseen) = macros.next() {
            self.escape(|_| format!("`{unseen}` on `{name}` makes code that cannot be seen"));
        } else if let Some(holder) = self
            .with_holders(field.adt, |_| true)
            .into_iter()
            .map(|id| self.code.adt(id).syntax)
            .find(|holder| holder.attributes.derives.iter().any(|derive| renders(derive)))
        {
            self.escape(|_| format!("a template of `{}` may read it", holder.name));
        } else if let Some(site) = self.exposure(field.adt, Exposure::Unseen) {
            self.escape(|code| {
                format!("`{name}` goes to code that cannot be seen, at {}", short(&code.place_of(site)))
            });
        } else if self.reach.is_library && adt.public && field.syntax.public {
            self.escape(|_| format!("a public field of `{name}`, which the library's users may read"));
        } else if is_serialized && !attributes.derives("Deserialize") {
            self.escape(|_| format!("`{name}` is serialized as a whole"));
        } else if let Some(site) = sent {
            self.escape(|code| format!("`{name}` may be serialized as a whole at {}", short(&code.place_of(site))));
        } else if !is_input && (attributes.derives("Hash") || attributes.derives("Ord") || name.ends_with("Error")) {
            self.escape(|_| format!("`{name}` is used as a whole"));
        } else if !is_input
            && let Some(site) =
                self.exposure(field.adt, Exposure::Printed).or_else(|| self.exposure(field.adt, Exposure::Compared))
        {
            self.escape(|code| {
                format!("`{name}` is printed or compared as a whole at {}", short(&code.place_of(site)))
            });
        } else if is_input && let Some(function) = self.refusal(field.adt) {
            self.escape(|code| format!("`{}` refuses to run at all", code.function_name(function)));
        } else if self.code.has_unseen_file {
            self.escape(|_| "a source file could not be read".into());
        }
        if is_serialized && let Some(site) = self.exposure(field.adt, Exposure::Saved).or(passed.first().copied()) {
            let place = short(&self.code.place_of(site));
            self.doubt.get_or_insert(format!("it is only written out again with the whole of `{name}`, at {place}"));
        }
        if is_serialized && let Some(site) = self.exposure(field.adt, Exposure::Given) {
            let place = short(&self.code.place_of(site));
            self.doubt
                .get_or_insert(format!("`{name}` can be serialized, and goes to code that cannot be seen at {place}"));
        }
        self.strays(id);
        if self.doubt.is_none() {
            self.doubt = Unread::doubt(self.code, self.reach, self.code.crate_of(field.adt));
        }
    }

    /// A live function that takes the whole of `adt`, of which nothing is read, and does nothing but fail.
    fn refusal(&self, adt: AdtId) -> Option<FnId> {
        let code = self.code;
        if code.fields_of(adt).any(|field| !code.readers(field).is_empty()) {
            return None;
        }
        let only_fails = |body: &Body| {
            let Some(Kind::Block { statements, tail }) = body.root.map(|root| &body[root].kind) else { return false };
            statements
                .first()
                .or(tail.as_ref())
                .and_then(|first| body.callee(*first))
                .is_some_and(|name| matches!(name, "bail" | "Err"))
        };
        self.reach
            .functions()
            .find(|id| code.function(*id).params.iter().any(|ty| ty.adt() == Some(adt)) && only_fails(code.body(*id)))
    }

    /// `adt` and the types that hold one, as far as they pass `test`.
    fn with_holders(&self, adt: AdtId, test: impl Fn(AdtId) -> bool) -> Vec<AdtId> {
        let mut found = vec![adt];
        let mut next = 0;
        while let Some(&adt) = found.get(next) {
            next += 1;
            for holder in self.code.holders(adt).iter().map(|field| self.code.field(*field).adt) {
                if !found.contains(&holder) && test(holder) {
                    found.push(holder);
                }
            }
        }
        found
    }

    fn exposure(&self, adt: AdtId, how: Exposure) -> Option<Site> {
        self.exposures(adt, how).first().copied()
    }

    /// The live places where `adt`, or something that holds one, is exposed in that way.
    fn exposures(&self, adt: AdtId, how: Exposure) -> Vec<Site> {
        let passes_on = |holder: AdtId| {
            !matches!(how, Exposure::Passed | Exposure::Given | Exposure::Saved)
                || self.code.adt(holder).syntax.attributes.derives("Serialize")
        };
        self.with_holders(adt, passes_on)
            .into_iter()
            .flat_map(|adt| self.code.exposures(adt, how))
            .filter(|site| self.reach.runs(site))
            .copied()
            .collect()
    }

    /// Reads of a field with this name whose owner is not known.
    fn strays(&mut self, id: FieldId) {
        let field = self.code.field(id);
        let name = field.syntax.name;
        let is_only_one = self.code.fields_named(name).len() == self.code.field_twins(id).count();
        // Two of a struct's names on a value of no known type are hardly chance.
        let code = self.code;
        let has_sibling_beside = |site: &Site| {
            let siblings = code.fields_of(field.adt).filter(|other| *other != id);
            siblings
                .flat_map(|other| code.strays(&code.field(other).syntax.name))
                .any(|(other, _)| other.function == site.function)
        };
        for (site, kind) in code.strays(&name) {
            if !may_read(code, *site, id) || self.reach.at(code, *site) == Life::Dead || self.is_only_written(*site) {
                continue;
            }
            let reason = |code: &Code| format!("`{name}` at {} may be this field", short(&code.place_of(*site)));
            match kind {
                StrayKind::Word => self.escape(reason),
                StrayKind::Foreign | StrayKind::Untyped if is_only_one && name.contains('_') => self.escape(reason),
                StrayKind::Foreign if is_only_one || has_sibling_beside(site) => {
                    _ = self.doubt.get_or_insert_with(|| reason(self.code))
                }
                StrayKind::Foreign => {}
                StrayKind::Unresolved if is_only_one || self.exposure(field.adt, Exposure::Lost).is_some() => {
                    self.escape(reason)
                }
                StrayKind::Unresolved | StrayKind::Untyped => _ = self.doubt.get_or_insert_with(|| reason(self.code)),
            }
        }
    }
}
