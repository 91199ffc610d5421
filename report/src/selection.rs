//! Which rules or checks a run was asked for.

use globset::{Glob, GlobMatcher};

/// The ids of `--only`. The default selects everything.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    patterns: Vec<GlobMatcher>,
}

impl Selection {
    /// A pattern that matches none of `known` is refused, since running nothing is no success.
    pub fn new(patterns: &[String], known: &[&str]) -> Result<Self, String> {
        let compile = |pattern: &String| {
            let glob = Glob::new(pattern).map_err(|error| format!("`--only {pattern}`: {}", error.kind()))?;
            let matcher = glob.compile_matcher();
            if known.iter().any(|id| matcher.is_match(id)) {
                Ok(matcher)
            } else {
                Err(format!("`--only {pattern}` matches none of: {}", known.join(", ")))
            }
        };
        Ok(Self { patterns: patterns.iter().map(compile).collect::<Result<_, _>>()? })
    }

    pub fn includes(&self, id: &str) -> bool {
        self.patterns.is_empty() || self.names(id)
    }

    /// Whether the user asked for `id` in particular.
    pub fn names(&self, id: &str) -> bool {
        self.patterns.iter().any(|pattern| pattern.is_match(id))
    }
}
