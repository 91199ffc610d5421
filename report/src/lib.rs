//! What a run found, and how it is shown.
//!
//! This crate is internal to upheld: any release may change it.

mod change;
mod check;
mod coverage;
mod excerpt;
mod finding;
mod github;
mod html;
mod human;
mod junit;
mod load;
mod markdown;
mod member;
pub mod paths;
mod problem;
mod report;
mod sarif;
mod secrets;
mod selection;
mod text;
pub mod text_file;
mod view;

pub use change::{Change, Impact};
pub use check::*;
pub use coverage::{Coverage, Extent, Suppression};
pub use finding::{Correction, Finding, Label, Place, Severity};
pub use github::without_workflow_commands;
pub use load::{Load, Sample};
pub use member::{Kind, Member, State};
pub use report::{Gate, Outcome, Report};
pub use secrets::{HIDDEN, Secrets, split_scheme};
pub use selection::Selection;
pub use text::{counted, printable};
pub use view::{Format, View};
