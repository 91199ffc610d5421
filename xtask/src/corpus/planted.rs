//! Faults that are planted in copies of real crates. Where each goes is found with syn, not with upheld.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use syn::visit::{self, Visit};

use super::crates::{self, Checker, Report};

const LEAST_FOUND: f64 = 90.0;

/// What is inserted into a file and where, and the finding that it deserves.
pub struct Fault {
    pub kind: &'static str,
    pub file: PathBuf,
    pub insertions: Vec<(usize, String)>,
    pub rule: &'static str,
    pub name: String,
}

impl Fault {
    pub fn in_readme(dir: &Path, kind: &'static str, text: String, rule: &'static str, name: String) -> Option<Self> {
        let file =
            ["README.md", "readme.md", "Readme.md"].iter().map(|name| dir.join(name)).find(|file| file.exists())?;
        Some(Self { kind, insertions: vec![(fs::read(&file).ok()?.len(), text)], file, rule, name })
    }
}

/// How many faults of each kind were found, and how many planted.
#[derive(Default)]
pub struct Tally(BTreeMap<&'static str, (usize, usize)>);

impl Tally {
    /// Plants `fault` in the copy at `dir`, checks that, and takes the fault out again.
    pub fn try_fault(
        &mut self,
        checker: &Checker,
        dir: &Path,
        before: &Report,
        title: &str,
        mut fault: Fault,
    ) -> Result<()> {
        let clean = fs::read_to_string(&fault.file)?;
        let mut faulty = clean.clone();
        fault.insertions.sort();
        fault.insertions.iter().rev().for_each(|(offset, text)| faulty.insert_str(*offset, text));
        fs::write(&fault.file, faulty)?;
        let is_found = checker.check(dir)?.severity(fault.rule, &fault.name).is_some()
            && before.severity(fault.rule, &fault.name).is_none();
        fs::write(&fault.file, clean)?;
        if !is_found {
            println!("{:24}{title:36}{:22}{}", "MISS (planted)", fault.rule, fault.name);
        }
        let (found, planted) = self.0.entry(fault.kind).or_default();
        (*found, *planted) = (*found + usize::from(is_found), *planted + 1);
        Ok(())
    }

    /// Prints the counts, and says whether at least that share was found.
    pub fn meets(&self, least: f64) -> bool {
        self.0.iter().for_each(|(kind, (found, planted))| println!("{kind}: {found} of {planted}"));
        let (found, planted) = self.0.values().fold((0, 0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
        let share = 100.0 * found as f64 / planted as f64;
        println!("planted faults: {found} of {planted} found, {share:.0}% (at least {least}%)");
        share >= least
    }
}

/// A struct that declares flags.
struct Flags {
    file: PathBuf,
    /// Just inside its opening brace.
    offset: usize,
    attribute: &'static str,
    fields: Vec<String>,
}

#[derive(Default)]
struct Survey {
    file: PathBuf,
    structs: Vec<Flags>,
    /// Where a call of `.arg(Arg::…)` ends.
    builder: Option<(PathBuf, usize)>,
    main: Option<(PathBuf, usize)>,
    field_reads: BTreeMap<String, usize>,
    strings: BTreeSet<String>,
}

fn mentions(attributes: &[syn::Attribute], name: &str, word: &str) -> bool {
    let lists = attributes.iter().filter(|attribute| attribute.path().is_ident(name));
    let texts = lists.filter_map(|attribute| Some(attribute.meta.require_list().ok()?.tokens.to_string()));
    texts.into_iter().any(|text| text.split(|c: char| !c.is_alphanumeric()).any(|own| own == word))
}

impl Visit<'_> for Survey {
    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if !mentions(&item.attrs, "cfg", "test") {
            visit::visit_item_mod(self, item);
        }
    }

    fn visit_item_struct(&mut self, item: &syn::ItemStruct) {
        let styles = [("StructOpt", "structopt"), ("Parser", "clap"), ("Args", "clap")];
        if let syn::Fields::Named(named) = &item.fields
            && let Some((_, attribute)) = styles.iter().find(|(derive, _)| mentions(&item.attrs, "derive", derive))
        {
            let fields = named.named.iter().flat_map(|field| &field.ident).map(ToString::to_string).collect();
            let offset = named.brace_token.span.open().byte_range().end;
            self.structs.push(Flags { file: self.file.clone(), offset, attribute, fields });
        }
    }

    fn visit_item_fn(&mut self, item: &syn::ItemFn) {
        if item.sig.ident == "main" && self.main.is_none() {
            self.main = Some((self.file.clone(), item.block.brace_token.span.open().byte_range().end));
        }
        visit::visit_item_fn(self, item);
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        let start = std::iter::successors(call.args.first(), |expr| match expr {
            syn::Expr::MethodCall(inner) => Some(&*inner.receiver),
            syn::Expr::Call(inner) => Some(&*inner.func),
            _ => None,
        });
        let makes_arg = matches!(start.last(), Some(syn::Expr::Path(made)) if made.path.segments.iter().any(|part| part.ident == "Arg"));
        if call.method == "arg" && makes_arg && self.builder.is_none() {
            self.builder = Some((self.file.clone(), call.paren_token.span.close().byte_range().end));
        }
        visit::visit_expr_method_call(self, call);
    }

    fn visit_expr_field(&mut self, access: &syn::ExprField) {
        if let syn::Member::Named(name) = &access.member {
            *self.field_reads.entry(name.to_string()).or_default() += 1;
        }
        visit::visit_expr_field(self, access);
    }

    fn visit_lit_str(&mut self, literal: &syn::LitStr) {
        self.strings.insert(literal.value());
    }
}

impl Survey {
    fn of(dir: &Path) -> Result<Self> {
        let mut survey = Self::default();
        for file in crates::rust_files(&dir.join("src")) {
            // Some are templates, and no Rust.
            let Ok(tree) = syn::parse_file(&fs::read_to_string(&file)?) else { continue };
            survey.file = file;
            survey.visit_file(&tree);
        }
        Ok(survey)
    }

    /// The name that most field accesses have, of those that no flag has yet.
    fn much_used_name(&self) -> Option<&str> {
        let is_taken = |name: &String| {
            self.structs.iter().any(|flags| flags.fields.contains(name))
                || [name.clone(), name.replace('_', "-")].iter().any(|spelling| self.strings.contains(spelling))
        };
        let free = self.field_reads.iter().filter(|(name, _)| !is_taken(name) && !name.starts_with("r#"));
        free.max_by_key(|(_, reads)| **reads).map(|(name, _)| name.as_str())
    }

    fn flag(&self, kind: &'static str, field: &str) -> Option<Fault> {
        let long = field.replace('_', "-");
        let (file, offset, text) = match self.structs.iter().max_by_key(|flags| flags.fields.len()) {
            Some(flags) => {
                let text = format!(
                    "\n/// Tune the run.\n#[{}(long = \"{long}\")]\npub {field}: Option<String>,",
                    flags.attribute
                );
                (flags.file.clone(), flags.offset, text)
            }
            None => {
                let (file, offset) = self.builder.clone()?;
                (file, offset, format!(".arg(clap::Arg::new(\"{long}\").long(\"{long}\").help(\"Tune the run.\"))"))
            }
        };
        Some(Fault { kind, file, insertions: vec![(offset, text)], rule: "flag-unread", name: format!("--{long}") })
    }

    fn variable(&self, program: &str) -> Option<Fault> {
        let name = format!("{}_SPOOL_DIR", program.to_uppercase().replace('-', "_"));
        let text = format!("\nif let Ok(dir) = std::env::var(\"{name}\") {{ eprintln!(\"{{dir}}\"); }}");
        let (file, offset) = self.main.clone()?;
        Some(Fault {
            kind: "undeclared variable",
            file,
            insertions: vec![(offset, text)],
            rule: "env-undeclared",
            name,
        })
    }
}

pub fn ghost(dir: &Path, program: &str) -> Option<Fault> {
    let text = format!("\n\n## Spooling\n\n```sh\n{program} --spool-ahead\n```\n");
    Fault::in_readme(dir, "ghost in the README", text, "doc-ghost", "--spool-ahead".into())
}

/// Plants each kind of fault in each of `specs` that is a program, and says whether enough are found.
pub fn score<'a>(checker: &Checker, specs: impl Iterator<Item = &'a str>) -> Result<bool> {
    let mut tally = Tally::default();
    for spec in specs {
        let scratch = tempfile::tempdir()?;
        crates::copy(&crates::unpacked(spec)?, scratch.path())?;
        let (survey, before) = (Survey::of(scratch.path())?, checker.check(scratch.path())?);
        let with_flags = before.members.iter().find(|member| member.kind == "flag");
        let Some(member) = with_flags.or(before.members.first()).filter(|_| survey.main.is_some()) else { continue };
        let faults = [
            survey.flag("flag with a fresh name", "spool_depth"),
            survey.much_used_name().and_then(|name| survey.flag("flag with a much-used name", name)),
            survey.variable(&member.program),
            ghost(scratch.path(), &member.program),
        ];
        for fault in faults.into_iter().flatten() {
            tally.try_fault(checker, scratch.path(), &before, spec, fault)?;
        }
    }
    Ok(tally.meets(LEAST_FOUND))
}
