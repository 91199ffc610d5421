use std::fs;

use proptest::prelude::*;

use super::{arbitrary, seeded};
use crate::{Loaded, generate};

const EVERYTHING: &str = "[generate]\nreference = 'r.md'\nman = 'man'\ncompletions = 'c'\n\
    config-schema = 's.json'\nopenapi = 'o.json'\nenv-example = 'env'\n";

proptest! {
    #![proptest_config(seeded(60))]

    /// clap panics on a command line that it finds ill-formed, and other parsers allow more than it does.
    #[test]
    fn any_surface_gives_every_file_without_control_characters(surface in arbitrary::found()) {
        let project = tempfile::tempdir().unwrap();
        let path = project.path().join("upheld.toml");
        fs::write(&path, EVERYTHING).unwrap();
        let targets = generate::plan(&Loaded::open(&path).unwrap(), &surface, None, project.path()).unwrap();
        prop_assert!(targets.len() >= 10);
        for target in targets {
            let text = target.wanted.unwrap();
            prop_assert!(!text.contains(|c: char| c.is_control() && !"\n\t".contains(c)), "{}", text);
            let is_roff = target.key == "man";
            prop_assert!(!(is_roff && (text.contains("uFDD") || text.matches("\n.nf\n").count() != text.matches("\n.fi\n").count())), "{}", text);
            prop_assert!(!text.contains("upheldonedash"), "{}", text);
        }
    }
}
