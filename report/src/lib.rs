//! What a run found, and how it is shown.

mod change;
mod check;
mod finding;
mod human;
mod load;
mod markdown;
mod member;
mod report;
mod selection;
mod text;

pub use change::{Change, Impact};
pub use check::*;
pub use finding::{Finding, Label, Place, Severity};
pub use load::{Load, Sample};
pub use member::{Kind, Member, State};
pub use report::{Gate, Outcome, Report};
pub use selection::Selection;
pub use text::printable;
