use crate::gateway::check::Check;

pub(super) const CHECKS: &[Check] = &[];
