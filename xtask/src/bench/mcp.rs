//! The cost of a conformance run, beside the official suite's on the same server.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{io, thread};

use anyhow::{Result, ensure};
use clap::Args;
use upheld_sandbox::{Process, ScratchDir};

use super::usage::{TIME, measure, side_by_side, within};
use crate::peers::mcp::Recorded;
use crate::peers::mcp::install::Installed;
use crate::repo::{self, Profile};

const OFFICIAL: &str = "node/node_modules/@modelcontextprotocol/conformance/dist/index.js";
const CLIENT_LIMIT: Duration = Duration::from_secs(45);

/// Time `upheld mcp server` beside the official suite, and `upheld mcp client` on real clients. Needs GNU time.
#[derive(Args)]
pub struct Mcp {
    /// Pairs of server runs, of which the medians are taken.
    #[arg(long, default_value_t = 9, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
}

impl Mcp {
    pub fn run(self) -> Result<()> {
        let (installed, upheld) = (Installed::ensure()?, repo::upheld(Profile::Release)?);
        let mut met = self.beside_the_official_suite(&installed, &upheld)?;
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
        let cost = |words: &[String; 5]| {
            let (usage, printed) = measure(installed.command(TIME, scratch.path()), words)?;
            // Both fail some checks on this server, so the exit status does not tell a run from a crash.
            ensure!(printed.contains(" passed, "), "{words:?} did not finish");
            Ok(usage)
        };
        let [ours, theirs] = side_by_side([ours, theirs], self.runs, cost)?;
        println!("{:14}{ours}\n{:14}{theirs}", "upheld", "official");
        Ok(within(&[
            ("wall time against the official suite", ours.wall / theirs.wall, 0.25),
            ("CPU time against it", ours.cpu / theirs.cpu, 0.2),
            ("peak memory against it", ours.mebibytes / theirs.mebibytes, 0.2),
        ]))
    }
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
