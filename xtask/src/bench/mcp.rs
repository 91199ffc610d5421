//! The cost of a conformance run, beside the official suite's on the same server.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use anyhow::{Context, Result, ensure};
use clap::Args;
use upheld_sandbox::{Limits, Process, ScratchDir};

use crate::peers::mcp::Recorded;
use crate::peers::mcp::install::Installed;
use crate::repo::{self, Profile};

const OFFICIAL: &str = "node/node_modules/@modelcontextprotocol/conformance/dist/index.js";
/// Each measure, with the most that upheld may take of the official suite's.
const MEASURES: [(&str, f64); 3] = [("wall time (s)", 0.5), ("CPU time (s)", 0.2), ("peak memory (MiB)", 0.2)];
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
        let mut samples = [Vec::new(), Vec::new()];
        // The first pair warms the server up.
        for run in 0..=self.runs {
            for (words, samples) in [&ours, &theirs].into_iter().zip(&mut samples) {
                let sample = measure(installed, scratch.path(), words)?;
                samples.extend((run > 0).then_some(sample));
            }
        }
        println!(
            "{:20}{:>10}{:>10}{:>8}{:>9}",
            format!("median of {}", self.runs),
            "upheld",
            "official",
            "ratio",
            "at most"
        );
        let mut met = true;
        for (index, (name, limit)) in MEASURES.into_iter().enumerate() {
            let [ours, theirs] =
                samples.each_ref().map(|samples| median(samples.iter().map(|sample| sample[index]).collect()));
            println!("{name:20}{ours:10.2}{theirs:10.2}{:8.2}{limit:9.2}", ours / theirs);
            met &= ours / theirs <= limit;
        }
        Ok(met)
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

/// The figures of `MEASURES` for one run.
fn measure(installed: &Installed, scratch: &Path, words: &[String]) -> Result<[f64; 3]> {
    let figures = scratch.join("figures");
    let mut command = installed.command("/usr/bin/time", scratch);
    command.args(["--quiet", "--format", "%e %U %S %M", "--output"]).arg(&figures).args(words);
    let output =
        upheld_sandbox::run(command, b"", Limits::new(Duration::from_secs(120))).context("GNU time is needed")?;
    // Both fail some checks on this server, so the exit status does not tell a run from a crash.
    ensure!(String::from_utf8_lossy(&output.stdout).contains(" passed, "), "{words:?} did not finish: {}", output.end);
    let figures: Vec<f64> =
        fs::read_to_string(figures)?.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
    let [wall, user, system, kibibytes] = figures[..].try_into()?;
    Ok([wall, user + system, kibibytes / 1024.0])
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
