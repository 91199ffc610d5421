//! MCP conformance checks for any server, client or gateway.
//!
//! [`judge`] starts the subject, finds out what it speaks and runs the checks that apply. What a check is worth,
//! and in which revisions it runs, is not in its code: the catalogue of requirements says that.

mod catalogue;
mod client;
mod error;
mod explain;
mod gateway;
mod home;
mod ledger;
mod mock;
mod options;
mod outcome;
mod revision;
mod rig;
mod server;
mod soak;
mod subject;
mod tail;
pub mod testing;
mod turns;
mod verdict;
mod wire;

use upheld_report::{Report, Selection};

pub use error::Error;
pub use explain::{explain, reference};
pub use mock::relay::relay;
pub use options::{Options, Progress, Role};
pub use revision::Revision;

use crate::ledger::Ledger;
use crate::outcome::{About, Run};

/// Every check's id.
pub fn check_ids() -> Vec<&'static str> {
    Role::ALL.into_iter().flat_map(Role::own_checks).map(|about| about.id).collect()
}

impl Role {
    /// The ids of this role's checks. A gateway has those of a server and a client too.
    pub fn check_ids(self) -> Vec<&'static str> {
        let roles = if self == Self::Gateway { vec![Self::Server, Self::Client, self] } else { vec![self] };
        roles.into_iter().flat_map(Self::own_checks).map(|about| about.id).collect()
    }

    fn own_checks(self) -> Vec<About> {
        match self {
            Self::Server => server::checks::all(),
            Self::Client => client::checks::all().map(|check| check.about).collect(),
            Self::Gateway => gateway::checks::all().map(|check| check.about).collect(),
            Self::Soak => soak::CHECKS.to_vec(),
        }
    }
}

/// Runs the selected checks on the subject. Nothing that it starts outlives the call.
pub fn judge(options: &Options, selection: &Selection, progress: &dyn Fn(Progress)) -> Result<Report, Error> {
    let secrets = options.secrets();
    let judged = || {
        options.validate()?;
        let ledger = options.requirements.as_deref().map(Ledger::read).transpose()?;
        options.write_requirements.as_deref().map(ledger::refuse_to_replace).transpose()?;
        let run = Run::new(options, selection, progress);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::setup)?;
        tokio::task::LocalSet::new().block_on(&runtime, async {
            match options.role {
                Role::Server => server::judge(&run).await,
                Role::Client => client::judge(&run).await,
                Role::Gateway => gateway::judge(&run).await,
                Role::Soak => soak::judge(&run).await,
            }
        })?;
        let subject = secrets.mask(&run.subject_name());
        let mut report = run.into_report(&secrets);
        report.mask(&secrets);
        if let Some(ledger) = ledger {
            ledger.hold(&mut report, options.role, selection);
        }
        ledger::hold_claims(&options.claims, &subject, &mut report, selection);
        soak::refuse_success_while_memory_grows(&mut report);
        if let (Some(path), None) = (&options.write_requirements, &report.error) {
            let note = ledger::write(path, &subject, &report.checks)?;
            report.notes.push(note);
        }
        Ok(report)
    };
    judged().map_err(|error: Error| Error::new(secrets.mask(&error.to_string())))
}
