//! Holds the gateway to the official suite and to the TypeScript SDK's clients.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::{Value, json};
use upheld_sandbox::{Limits, Process, ScratchDir};

use super::mcp::install::Installed;
use crate::repo::{self, Profile};

const SUITE: &str = "node/node_modules/@modelcontextprotocol/conformance/dist/index.js";
const EVERYTHING: &str = "node/everything.mjs";
const PATIENCE: Duration = Duration::from_secs(300);

/// Run the official suite on servers with and without the gateway, and the TypeScript SDK through it. Needs npm.
#[derive(Args)]
pub struct Gateway {}

struct Bench {
    installed: Installed,
    gateway: PathBuf,
    scratch: ScratchDir,
}

impl Gateway {
    pub fn run(self) -> Result<()> {
        let bench = Bench {
            installed: Installed::ensure()?,
            gateway: repo::gateway(Profile::Debug)?,
            scratch: ScratchDir::new()?,
        };
        for script in fs::read_dir(repo::root().join("fixtures/gateway/peers"))? {
            let script = script?;
            fs::copy(script.path(), bench.installed.0.join("node").join(script.file_name()))?;
        }
        let lost = bench.compare(EVERYTHING, &["stdio", "streamableHttp", "sse"])?
            + bench.compare("node/suite_server.mjs", &["stdio", "streamableHttp"])?;
        ensure!(lost == 0, "{lost} checks pass directly and not through the gateway");
        for (major, is_stdio) in [("1", false), ("1", true), ("2", false), ("2", true)] {
            bench.use_client(major, is_stdio)?;
        }
        Ok(())
    }
}

impl Bench {
    fn node(&self) -> Command {
        self.installed.command(self.installed.0.join("node/node"), self.scratch.path())
    }

    /// Gives the number of checks that the gateway makes fail.
    fn compare(&self, script: &str, transports: &[&str]) -> Result<usize> {
        let (_server, url) = self.server(script, "streamableHttp")?;
        let (direct, mut lost) = (self.passing(&url)?, 0);
        ensure!(!direct.is_empty(), "no check passes on {script}");
        for transport in transports {
            let server = (*transport != "stdio").then(|| self.server(script, transport)).transpose()?;
            let entry = server
                .as_ref()
                .map_or(json!({ "command": "node/node", "args": [script, "stdio"] }), |(_, url)| json!({ "url": url }));
            let (_gateway, url, _) = self.serve(entry)?;
            let through = self.passing(&url)?;
            let missing: Vec<&String> = direct.difference(&through).collect();
            println!(
                "{script} over {transport}: {} checks pass directly, {} through the gateway; lost: {missing:?}",
                direct.len(),
                through.len()
            );
            lost += missing.len();
        }
        Ok(lost)
    }

    fn server(&self, script: &str, transport: &str) -> Result<(Process, String)> {
        let (mut command, port) = (self.node(), free_port()?);
        command.args([script, transport]).env("PORT", port.to_string());
        Ok((
            listening(command, port)?,
            format!("http://127.0.0.1:{port}/{}", if transport == "sse" { "sse" } else { "mcp" }),
        ))
    }

    /// The gateway's arguments for one server.
    fn configure(&self, entry: Value) -> Result<Vec<String>> {
        let config = self.scratch.path().join("servers.json");
        fs::write(&config, json!({ "mcpServers": { "peer": entry } }).to_string())?;
        Ok(vec!["serve".into(), "--config".into(), config.to_string_lossy().into_owned()])
    }

    fn serve(&self, entry: Value) -> Result<(Process, String, Vec<String>)> {
        let (mut args, port) = (self.configure(entry)?, free_port()?);
        args.extend(["--port".into(), port.to_string()]);
        let mut command = self.installed.command(&self.gateway, self.scratch.path());
        command.args(&args).env("TMPDIR", self.scratch.path());
        Ok((listening(command, port)?, format!("http://127.0.0.1:{port}/mcp"), args))
    }

    /// The ids of the suite's checks that pass.
    fn passing(&self, url: &str) -> Result<BTreeSet<String>> {
        let (results, mut suite, mut passing) = (ScratchDir::new()?, self.node(), BTreeSet::new());
        suite.args([SUITE, "server", "--url", url, "--output-dir"]).arg(results.path());
        let output = upheld_sandbox::run(suite, b"", Limits::new(PATIENCE))?;
        ensure!(
            String::from_utf8_lossy(&output.stdout).contains("Total: "),
            "the suite did not finish: {}",
            output.end
        );
        for scenario in fs::read_dir(results.path())? {
            let checks: Vec<Value> = serde_json::from_slice(&fs::read(scenario?.path().join("checks.json"))?)?;
            let passed = checks.iter().filter(|check| check["status"] == "SUCCESS");
            passing.extend(passed.filter_map(|check| check["id"].as_str().map(str::to_owned)));
        }
        Ok(passing)
    }

    fn use_client(&self, major: &str, is_stdio: bool) -> Result<()> {
        let entry = json!({ "command": "node/node", "args": [EVERYTHING, "stdio"] });
        let served = (!is_stdio).then(|| self.serve(entry.clone())).transpose()?;
        let (place, args) = match &served {
            Some((_, url, args)) => (url.as_str(), args.clone()),
            None => ("stdio", self.configure(entry)?),
        };
        let mut client = self.node();
        client
            .args(["node/gateway_client.mjs", major, place])
            .arg(&self.gateway)
            .args(args)
            .env("TMPDIR", self.scratch.path());
        let output = upheld_sandbox::run(client, b"", Limits::new(PATIENCE))?;
        let name =
            format!("the client of SDK {major} over {}", if is_stdio { "stdio" } else { "HTTP, with a takeover" });
        ensure!(output.succeeded(), "{name} failed:\n{}", String::from_utf8_lossy(&output.stderr));
        println!("{name}: works in {}", String::from_utf8_lossy(&output.stdout).trim());
        Ok(())
    }
}

fn free_port() -> Result<u16> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port())
}

fn listening(command: Command, port: u16) -> Result<Process> {
    let name = format!("{command:?}");
    let mut process = Process::spawn(command).with_context(|| format!("cannot start {name}"))?;
    for mut stream in [process.stdout.take(), process.stderr.take()].into_iter().flatten() {
        thread::spawn(move || io::copy(&mut stream, &mut io::sink()));
    }
    let started = Instant::now();
    while TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_err() {
        ensure!(
            process.wait(Duration::from_millis(50)).is_none() && started.elapsed() < PATIENCE,
            "{name} did not start"
        );
    }
    Ok(process)
}
