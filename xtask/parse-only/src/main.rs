//! Parses and visits the files that it is given, and does nothing else.
//!
//! It is a package of its own, so that it is built without the span locations that upheld pays for.

use rayon::prelude::*;
use syn::visit::Visit;

struct Identifiers(usize);

impl Visit<'_> for Identifiers {
    fn visit_ident(&mut self, _: &syn::Ident) {
        self.0 += 1;
    }
}

fn count(file: &String) -> Result<usize, String> {
    let text = std::fs::read_to_string(file).map_err(|error| format!("{file}: {error}"))?;
    let mut identifiers = Identifiers(0);
    identifiers.visit_file(&syn::parse_file(&text).map_err(|error| format!("{file}: {error}"))?);
    Ok(identifiers.0)
}

fn main() -> Result<(), String> {
    let files: Vec<String> = std::env::args().skip(1).collect();
    println!("{} identifiers", files.par_iter().map(count).sum::<Result<usize, String>>()?);
    Ok(())
}
