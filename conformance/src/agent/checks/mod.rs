//! The checks of an agent, one topic a file.

mod calls;
mod endings;
mod sessions;
mod startup;

use super::check::Check;

pub(crate) fn all() -> impl Iterator<Item = &'static Check> {
    [startup::CHECKS, sessions::CHECKS, endings::CHECKS, calls::CHECKS].into_iter().flatten()
}
