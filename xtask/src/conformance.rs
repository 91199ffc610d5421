//! The reference gateway, held to the root `requirements.json`.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use clap::Args;
use upheld_sandbox::ScratchDir;

use crate::repo::{self, Profile};

const URL: &str = "--url=http://127.0.0.1:{port}/mcp";
const LEDGER: [&str; 2] = ["--requirements=requirements.json", "--deny=warnings"];
const TOKEN: &str = "conformance-token";
/// What only a stdio front, or its way of ending, shows.
const OVER_STDIO: &str = "--only=message-shape,stdout-*,exits-*,leaves-*,session-deleted-*,process-tree-*,*-relayed";

/// Check the reference gateway on each front and under a short soak, against requirements.json.
#[derive(Args)]
pub struct Conformance {}

impl Conformance {
    pub fn run(self) -> Result<()> {
        let upheld = repo::upheld(Profile::Debug)?;
        let gateway = repo::gateway(Profile::Debug)?.to_string_lossy().into_owned();
        let stdio = [gateway.as_str(), "serve", "--config", "{config}"];
        let http = [&stdio[..], &["--port", "{port}"]].concat();
        let protected = [&http[..], &["--issuer", "{issuer-url}", "--require-scope", "tools"]].concat();
        let scoped = [&http[..], &["--scope", "session"]].concat();
        let capped = [&http[..], &["--max-sessions", "64"]].concat();
        let takeover = |command: &[&str]| {
            anyhow::Ok(format!("--takeover={} --takeover", shlex::try_join(command.iter().copied())?))
        };

        let judge = Judge { upheld: &upheld, runtime: ScratchDir::new()? };
        judge.run("gateway", &[URL, &takeover(&protected)?, LEDGER[0], LEDGER[1]], &protected, None)?;
        let header = format!("--header=Authorization: Bearer {TOKEN}");
        let only = "--only=token-required,auth-token-not-forwarded,sessions-isolated,takeover-*,session-deleted-*,process-tree-*";
        judge.run("gateway", &[URL, &takeover(&scoped)?, &header, only, "--deny=unknown"], &scoped, Some(TOKEN))?;
        judge.run("gateway", &[OVER_STDIO, "--deny=unknown"], &stdio, None)?;
        judge.run("soak", &[URL, "--sessions=10000", LEDGER[0]], &capped, None)
    }
}

struct Judge<'a> {
    upheld: &'a Path,
    /// Holds the gateways' private sockets.
    runtime: ScratchDir,
}

impl Judge<'_> {
    fn run(&self, role: &str, flags: &[&str], subject: &[&str], token: Option<&str>) -> Result<()> {
        println!("upheld mcp {role} {} -- {}", flags.join(" "), subject.join(" "));
        let mut command = Command::new(self.upheld);
        command.current_dir(repo::root()).env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("XDG_RUNTIME_DIR", self.runtime.path()).envs(token.map(|token| ("UPHELD_GATEWAY_TOKEN", token)));
        repo::run(command.args(["mcp", role, "--fail-on=practice"]).args(flags).arg("--").args(subject))
    }
}
