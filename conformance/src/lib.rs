//! MCP conformance checks for any server, client, gateway or agent.
//!
//! `judge` starts the subject, finds out what it speaks and runs the checks that apply. What a check is worth,
//! and in which revisions it runs, is not in its code: the catalogue of requirements says that.
//!
//! [`testing`] and [`Revision`] are the interface. The hidden items serve the `upheld` command, and may change in any
//! release.

mod about;
mod agent;
mod auth;
mod catalogue;
mod client;
mod connection;
mod deadline;
mod error;
mod explain;
mod gateway;
mod harness;
mod home;
mod ledger;
mod loopback;
mod mock;
mod observations;
mod options;
mod pattern;
mod result;
mod revision;
mod run;
mod scheduler;
mod server;
mod soak;
mod subject;
mod tail;
pub mod testing;
mod verdict;
mod wire;

use upheld_report::{Report, Secrets, Selection, Status};

#[doc(hidden)]
pub use error::Error;
#[doc(hidden)]
pub use explain::{checked_requirements, describe_rule, explain, reference};
#[doc(hidden)]
pub use mock::relay::relay;
#[doc(hidden)]
pub use options::{Options, Progress, Role, ToolCall};
pub use revision::Revision;

use crate::about::About;
use crate::ledger::Ledger;
use crate::run::Run;

/// Every check's id.
#[doc(hidden)]
pub fn check_ids() -> Vec<&'static str> {
    Role::ALL.into_iter().flat_map(Role::own_checks).map(|about| about.id).collect()
}

impl Role {
    /// The ids of this role's checks. A gateway has those of a server and a client too, and an agent a client's.
    pub fn check_ids(self) -> Vec<&'static str> {
        let roles = match self {
            Self::Gateway => vec![Self::Server, Self::Client, self],
            Self::Agent => vec![self, Self::Client],
            _ => vec![self],
        };
        roles.into_iter().flat_map(Self::own_checks).map(|about| about.id).collect()
    }

    fn own_checks(self) -> Vec<About> {
        match self {
            Self::Server => server::checks::all(),
            Self::Client => client::checks::all().map(|check| check.about).collect(),
            Self::Gateway => gateway::checks::all().map(|check| check.about).collect(),
            Self::Agent => agent::checks::all().map(|check| check.about).collect(),
            Self::Soak => soak::CHECKS.to_vec(),
        }
    }
}

/// Runs the selected checks on the subject. Nothing that it starts outlives the call.
#[doc(hidden)]
pub fn judge(options: &Options, selection: &Selection, progress: &dyn Fn(Progress)) -> Result<Report, Error> {
    let judged = || {
        options.validate()?;
        connection::validate_answers(&options.answers)?;
        let ledger = options.requirements.as_deref().map(Ledger::read).transpose()?;
        options.write_requirements.as_deref().map(ledger::refuse_to_replace).transpose()?;
        let run = Run::new(options, selection, progress);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::setup)?;
        tokio::task::LocalSet::new().block_on(&runtime, async {
            match options.role {
                Role::Server => server::judge(&run).await,
                Role::Client => client::judge(&run).await,
                Role::Gateway => gateway::judge(&run).await,
                Role::Agent => agent::judge(&run).await,
                Role::Soak => soak::judge(&run).await,
            }
        })?;
        report(&run, ledger, selection, &options.secrets())
    };
    judged().map_err(|error: Error| Error::new(options.secrets().mask(&error.to_string())))
}

fn report(run: &Run, ledger: Option<Ledger>, selection: &Selection, secrets: &Secrets) -> Result<Report, Error> {
    let (options, order, subject) = (run.options, run.options.role.check_ids(), secrets.mask(&run.subject_name()));
    let mut results = run.results.take();
    results.sort_by_cached_key(|one| (one.face, one.protocol, order.iter().position(|id| *id == one.about.id)));
    // The ledger records and compares these texts.
    results.iter_mut().for_each(|result| result.edit_texts(|text| secrets.mask(text)));

    let mut report = Report::default();
    report.findings = ledger.map(|ledger| ledger.hold(&mut results, selection)).unwrap_or_default();
    report.findings.extend(ledger::unproven_claims(&options.claims, &results));
    report.findings.iter_mut().for_each(|finding| finding.program.clone_from(&subject));
    report.checks = results.iter().map(|result| result.to_check(|| run.reproduce(result, secrets))).collect();
    (report.subject, report.notes) = (Some(subject.clone()), run.notes.take());
    report.mask(secrets);
    if report.checks.iter().all(|check| check.status == Status::Skip) {
        report.error = Some("nothing was examined: every selected check was skipped".to_owned());
    }
    soak::refuse_success_while_memory_grows(&mut report);
    if let (Some(path), None) = (&options.write_requirements, &report.error) {
        report.notes.push(ledger::write(path, &subject, &results)?);
    }
    Ok(report)
}
