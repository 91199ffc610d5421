//! Parses the files that it is given, and does nothing else.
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
    let language = match file.rsplit('.').next() {
        Some("go") => tree_sitter_go::LANGUAGE,
        Some("py") => tree_sitter_python::LANGUAGE,
        Some("ts") => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        Some("js") => tree_sitter_javascript::LANGUAGE,
        _ => return of_rust(file, &text),
    };
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&language.into()).map_err(|error| error.to_string())?;
    Ok(parser.parse(&text, None).ok_or(format!("{file} does not parse"))?.root_node().descendant_count())
}

fn of_rust(file: &str, text: &str) -> Result<usize, String> {
    let mut identifiers = Identifiers(0);
    identifiers.visit_file(&syn::parse_file(text).map_err(|error| format!("{file}: {error}"))?);
    Ok(identifiers.0)
}

fn main() -> Result<(), String> {
    let files: Vec<String> = std::env::args().skip(1).collect();
    println!("{} nodes", files.par_iter().map(count).sum::<Result<usize, String>>()?);
    Ok(())
}
