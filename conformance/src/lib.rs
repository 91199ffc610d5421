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

use std::time::Duration;

use upheld_report::{Gate, Outcome, Report, Secrets, Selection, Status};
use upheld_sandbox::was_interrupted;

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
        let checks = async {
            match options.role {
                Role::Server => server::judge(&run).await,
                Role::Client => client::judge(&run).await,
                Role::Gateway => gateway::judge(&run).await,
                Role::Agent => agent::judge(&run).await,
                Role::Soak => soak::judge(&run).await,
            }
        };
        tokio::task::LocalSet::new().block_on(&runtime, unless_interrupted(checks))?;
        report(&run, ledger, selection, &options.secrets())
    };
    judged().map_err(|error: Error| Error::new(options.secrets().mask(&error.to_string())))
}

/// Drops the checks that are running at Ctrl-C. An error after it only says that the subject was killed.
async fn unless_interrupted(checks: impl Future<Output = Result<(), Error>>) -> Result<(), Error> {
    let interrupt = async {
        while !was_interrupted() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::select! {
        biased;
        () = interrupt => Ok(()),
        judged = checks => if was_interrupted() { Ok(()) } else { judged },
    }
}

fn report(run: &Run, ledger: Option<Ledger>, selection: &Selection, secrets: &Secrets) -> Result<Report, Error> {
    let (options, order, subject) = (run.options, run.options.role.check_ids(), secrets.mask(&run.subject_name()));
    let mut results = run.results.take();
    results.sort_by_cached_key(|one| (one.face, one.protocol, order.iter().position(|id| *id == one.about.id)));
    // The ledger records and compares these texts.
    results.iter_mut().for_each(|result| result.edit_texts(|text| secrets.mask(text)));

    let (mut report, is_complete) = (Report::default(), !was_interrupted());
    report.findings = ledger.map(|ledger| ledger.hold(&mut results, selection, is_complete)).unwrap_or_default();
    if is_complete {
        report.findings.extend(ledger::unproven_claims(&options.claims, &results));
    }
    report.findings.iter_mut().for_each(|finding| finding.program.clone_from(&subject));
    report.checks = results.iter().map(|result| result.to_check(|| run.reproduce(result, secrets))).collect();
    (report.subject, report.notes) = (Some(subject.clone()), run.notes.take());
    report.mask(secrets);
    if !is_complete {
        return Ok(interrupted(report, options));
    }
    if report.checks.iter().all(|check| check.status == Status::Skip) {
        report.error = Some("nothing was examined: every selected check was skipped".to_owned());
    }
    soak::refuse_success_while_memory_grows(&mut report);
    if let (Some(path), None) = (&options.write_requirements, &report.error) {
        report.notes.push(ledger::write(path, &subject, &results)?);
    }
    Ok(report)
}

/// A partial run can fail, but it cannot pass.
fn interrupted(mut report: Report, options: &Options) -> Report {
    let ledger = if options.write_requirements.is_some() { ", and no ledger was written" } else { "" };
    report.notes.push(format!("the run was interrupted: only the checks that had finished are reported{ledger}"));
    if report.outcome(Gate::default()) != Outcome::Failed {
        report.error = Some("Ctrl-C stopped the run before all checks had finished".to_owned());
    }
    report
}
