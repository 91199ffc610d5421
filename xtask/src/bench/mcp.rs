//! The cost of a conformance run, beside the official suite's on the same server.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{io, thread};

use anyhow::{Result, ensure};
use clap::Args;
use upheld_sandbox::{Process, ScratchDir};

use super::usage::{TIME, Usage, measure, side_by_side, within};
use crate::peers::mcp::Recorded;
use crate::peers::mcp::install::Installed;
use crate::repo::{self, Profile};

const OFFICIAL: &str = "node/node_modules/@modelcontextprotocol/conformance/dist/index.js";
/// The checks that stand for the official suite's `auth`, but for its one scenario with a client id that is given.
const LIKE_OFFICIAL: &str = "--only=auth-*-metadata-found,auth-metadata-document-used,auth-client-authenticates,auth-resource-sent,\
    auth-scopes-chosen,auth-step-up,auth-retries-bounded,auth-pkce-s256,auth-application-type-sent,auth-token-on-every-request";
const CLIENT_LIMIT: Duration = Duration::from_secs(45);

/// Time `upheld mcp server` and a client's logins beside the official suite, and `upheld mcp client` on real clients. Needs GNU time.
#[derive(Args)]
pub struct Mcp {
    /// Runs of each side, of which the medians are taken.
    #[arg(long, default_value_t = 9, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
}

impl Mcp {
    pub fn run(self) -> Result<()> {
        let (installed, upheld) = (Installed::ensure()?, repo::upheld(Profile::Release)?);
        let mut met = self.beside_the_official_suite(&installed, &upheld)?;
        met &= self.logins_beside_the_official_suite(&installed, &upheld)?;
        for peer in Recorded::read()?.peers.iter().filter(|peer| peer.run.starts_with("client")) {
            let started = Instant::now();
            peer.judge(&installed, &upheld)?;
            println!("{}: {:.1?} (at most {CLIENT_LIMIT:?})", peer.name, started.elapsed());
            met &= started.elapsed() <= CLIENT_LIMIT;
        }
        ensure!(met, "a target is missed");
        Ok(())
    }

    fn beside_the_official_suite(&self, installed: &Installed, upheld: &Path) -> Result<bool> {
        let scratch = ScratchDir::new()?;
        let (_server, url) = start_server(installed, scratch.path())?;
        let ours = [&*upheld.to_string_lossy(), "mcp", "server", "--url", &url].map(String::from);
        let theirs = ["node/node", OFFICIAL, "server", "--url", &url].map(String::from);
        let cost = |words: &[String; 5]| cost(installed, scratch.path(), words);
        let [ours, theirs] = side_by_side([ours, theirs], self.runs, cost)?;
        println!("{:14}{ours}\n{:14}{theirs}", "upheld", "official");
        Ok(within(&[
            ("wall time against the official suite", ours.wall / theirs.wall, 0.25),
            ("CPU time against it", ours.cpu / theirs.cpu, 0.2),
            ("peak memory against it", ours.mebibytes / theirs.mebibytes, 0.2),
        ]))
    }

    fn logins_beside_the_official_suite(&self, installed: &Installed, upheld: &Path) -> Result<bool> {
        let (scratch, client) = (ScratchDir::new()?, "node/node node/auth_client.mjs 2");
        let ours = |only| {
            [&*upheld.to_string_lossy(), "mcp", "client", only, "--"]
                .into_iter()
                .chain(client.split(' '))
                .map(String::from)
                .collect()
        };
        let theirs =
            ["node/node", OFFICIAL, "client", "--suite=auth", "--spec-version=2026-07-28", "--command", client];
        let commands: [Vec<String>; 3] = [ours(LIKE_OFFICIAL), ours("--only=auth-*"), theirs.map(String::from).into()];
        let [alike, all, theirs] = side_by_side(commands, self.runs, |words| cost(installed, scratch.path(), words))?;
        println!("{:14}{alike}\n{:14}{all}\n{:14}{theirs}", "same logins", "all logins", "official");
        Ok(within(&[("wall time of the same logins against the official suite", alike.wall / theirs.wall, 0.5)]))
    }
}

fn cost(installed: &Installed, home: &Path, words: &[String]) -> Result<Usage> {
    let (usage, printed) = measure(installed.command(TIME, home), words)?;
    // Both fail some checks, so the exit status does not tell a run from a crash.
    ensure!(printed.contains(" passed, "), "{words:?} did not finish");
    Ok(usage)
}

fn start_server(installed: &Installed, home: &Path) -> Result<(Process, String)> {
    let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
    let mut command = installed.command(installed.0.join("node/node"), home);
    command.args(["node/everything.mjs", "streamableHttp"]).env("PORT", address.port().to_string());
    let mut server = Process::spawn(command)?;
    for mut stream in [server.stdout.take(), server.stderr.take()].into_iter().flatten() {
        thread::spawn(move || io::copy(&mut stream, &mut io::sink()));
    }
    let started = Instant::now();
    while TcpStream::connect(address).is_err() {
        let is_running = server.wait(Duration::from_millis(50)).is_none();
        ensure!(is_running && started.elapsed() < Duration::from_secs(60), "server-everything did not start");
    }
    Ok((server, format!("http://{address}/mcp")))
}
