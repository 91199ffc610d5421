//! What counts as a difference between two runs. Nothing here starts a process.

pub(crate) mod difference;
pub(crate) mod echo;
mod noise;
pub(crate) mod observation;
pub(crate) mod refusal;
pub(crate) mod screen;
