//! The rules, one file each. A rule is a pure function of facts.

#[cfg(feature = "effect")]
pub(crate) mod probe;
pub(crate) mod published;
pub(crate) mod source;
pub(crate) mod waiver_stale;

/// What `upheld explain` says about a rule.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Rule {
    pub id: &'static str,
    /// The commands that report it: `check`, `probe`, `docs` or `diff`.
    pub commands: &'static [&'static str],
    /// One line.
    pub summary: &'static str,
    /// Markdown: why it matters, what is left alone, and how to mend it.
    pub explanation: &'static str,
}

/// Every rule.
pub fn rules() -> Vec<&'static Rule> {
    let mut all: Vec<&Rule> = source::RULES.iter().map(|(rule, _)| *rule).collect();
    all.extend(published::RULES);
    all.push(&waiver_stale::RULE);
    #[cfg(feature = "effect")]
    all.extend(probe::RULES);
    all
}
