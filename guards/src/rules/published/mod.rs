//! The rules on what is published.

use super::Rule;

pub(crate) const RULES: &[&Rule] = &[];
