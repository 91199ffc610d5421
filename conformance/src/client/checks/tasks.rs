use crate::client::check::Check;

pub(super) const CHECKS: &[Check] = &[];
