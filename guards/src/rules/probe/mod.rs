//! The rules on behaviour.

use super::Rule;

pub(crate) const RULES: &[&Rule] = &[];
