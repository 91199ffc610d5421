//! `upheld mcp`.

mod flags;
mod progress;
mod saved;
mod tools;

use std::path::Path;

use anyhow::Result;
use clap::{ArgMatches, Args, Subcommand};
use upheld_conformance::{Options, Role};
use upheld_report::{Outcome, Report};

use self::flags::{Agent, Client, Common, Gateway, Server, Soak};
use self::progress::Meter;
use self::tools::Tools;

/// Check a program against the Model Context Protocol.
#[derive(Args)]
pub struct Mcp {
    #[command(subcommand)]
    subject: Subject,
}

#[derive(Subcommand)]
enum Subject {
    /// Check a server, over stdio or at a URL.
    Server(Server),
    /// Check a client: a program that connects to a server, does some work and exits.
    Client(Client),
    /// Check a bridge, proxy or gateway: as a server, as a client, and for what it relays between the two.
    Gateway(Gateway),
    /// Check how a coding agent that speaks the Agent Client Protocol hosts each session's servers.
    Agent(Agent),
    /// Put a server or gateway under load, and check that it leaks no memory, file descriptors or processes.
    Soak(Soak),
    /// Be the mock stdio server that `{upstream-command}` starts.
    #[command(hide = true)]
    Relay {
        /// Where the mock listens.
        address: String,
    },
}

impl Mcp {
    /// `matches` tell the order of the flags.
    pub fn run(self, matches: &ArgMatches) -> Result<Outcome> {
        let matches =
            std::iter::successors(Some(matches), |outer| Some(outer.subcommand()?.1)).last().unwrap_or(matches);
        let calling = |tools: &Tools, options: &mut Options| tools::apply(tools, matches, options);
        match self.subject {
            Subject::Server(server) => judge(Role::Server, &server.common, |options| {
                calling(&server.tools, options)?;
                server.apply(options)
            }),
            Subject::Client(client) => judge(Role::Client, &client.common, |options| {
                calling(&client.tools, options)?;
                client.apply(options)
            }),
            Subject::Gateway(gateway) => judge(Role::Gateway, &gateway.back.common, |options| {
                calling(&gateway.back.tools, options)?;
                gateway.apply(options)
            }),
            Subject::Agent(agent) => judge(Role::Agent, &agent.common, |options| agent.apply(options)),
            Subject::Soak(soak) => judge(Role::Soak, &soak.common, |options| {
                calling(&soak.tools, options)?;
                soak.apply(options)
            }),
            Subject::Relay { address } => std::process::exit(upheld_conformance::relay(&address)?.into()),
        }
    }
}

fn judge(role: Role, common: &Common, apply_own: impl FnOnce(&mut Options) -> Result<()>) -> Result<Outcome> {
    common.judging.run_on(Path::new("."), &common.subject_files(), &role.check_ids(), |selection| {
        let mut options = Options::new(role);
        options.invocation = ["upheld", "mcp", role.noun()].map(String::from).into();
        common.apply(&mut options)?;
        apply_own(&mut options)?;
        upheld_sandbox::survive_first_interrupt();
        let meter = Meter::new();
        Ok(upheld_conformance::judge(&options, selection, &|progress| meter.show(progress)).unwrap_or_else(|error| {
            let mut report = Report::not_judged(error.to_string());
            report.subject = Some(options.subject()).filter(|subject| !subject.is_empty());
            report
        }))
    })
}
