//! Installs the pinned MCP programs under the target directory.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::repo;

const NPM: [&str; 14] = [
    "@modelcontextprotocol/client@2.6.0",
    "@modelcontextprotocol/conformance@0.2.0-alpha.12",
    "@modelcontextprotocol/node@2.1.2",
    "@modelcontextprotocol/sdk@1.32.3",
    "@modelcontextprotocol/server@2.6.0",
    "@modelcontextprotocol/server-everything@2026.8.31",
    "mcp-remote@0.15.1",
    "mcp-remote-0.1.38@npm:mcp-remote@0.1.38",
    "mcp-remote-0.1.49@npm:mcp-remote@0.1.49",
    "sdk-1.23.1@npm:@modelcontextprotocol/sdk@1.23.1",
    "sdk-1.24.0@npm:@modelcontextprotocol/sdk@1.24.0",
    "supergateway@4.0.0",
    "supergateway-3.4.3@npm:supergateway@3.4.3",
    "zod@4.6.7",
];
/// Each is 100 to 450 MB, so they are installed apart, and only when they are run.
const AGENTS: [&str; 4] = [
    "@agentclientprotocol/claude-agent-acp@0.117.1",
    "@agentclientprotocol/codex-acp@2.13.0",
    "@google/gemini-cli@0.72.0",
    "opencode-ai@1.19.5",
];
/// The two major versions of the SDK have one package name, and fastmcp's tasks have no release for its 4.2.10.
const PYTHON: [(&str, &[&str]); 3] = [
    ("py1", &["mcp==1.30.0"]),
    ("py2", &["mcp==2.4.1", "fastmcp==4.2.10"]),
    ("py3", &["mcp==2.4.1", "fastmcp[tasks]==4.2.8"]),
];
/// The official suite crashes on anything older, in a way that looks like a quick run with failures.
const NODE_MAJOR: u32 = 22;

/// The directory with the programs: `node/node`, the scripts beside it, and `py1` to `py3`.
pub struct Installed(pub PathBuf);

impl Installed {
    pub fn ensure() -> Result<Self> {
        let root = repo::target().join("peers/mcp");
        let (node, stamp, pins) = (root.join("node"), root.join("pins"), format!("{NPM:?}{PYTHON:?}"));
        if fs::read_to_string(&stamp).ok().as_ref() != Some(&pins) {
            npm_install(&node, &NPM)?;
            link_node(&root)?;
            for (name, packages) in PYTHON {
                repo::run(Command::new("python3").args(["-m", "venv"]).arg(root.join(name)))?;
                repo::run(Command::new(root.join(name).join("bin/pip")).args(["install", "--quiet"]).args(packages))?;
            }
            fs::write(stamp, pins)?;
        }
        // Node looks for packages beside the script.
        for script in fs::read_dir(repo::root().join("fixtures/mcp/peers"))? {
            let script = script?;
            fs::copy(script.path(), node.join(script.file_name()))?;
        }
        Ok(Self(root))
    }

    pub fn add_agents(&self) -> Result<()> {
        let (directory, pins) = (self.0.join("agents"), format!("{AGENTS:?}"));
        if fs::read_to_string(directory.join("pins")).ok().as_ref() != Some(&pins) {
            npm_install(&directory, &AGENTS)?;
            fs::write(directory.join("pins"), pins)?;
        }
        Ok(())
    }

    /// A command in that directory, with nothing of the caller's but PATH.
    pub fn command(&self, program: impl AsRef<Path>, home: &Path) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.0).env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.env("HOME", home).env("BROWSER", "true").env("FASTMCP_CHECK_FOR_UPDATES", "off");
        command
    }
}

fn npm_install(directory: &Path, packages: &[&str]) -> Result<()> {
    fs::create_dir_all(directory)?;
    fs::write(directory.join("package.json"), "{}")?;
    let flags = ["install", "--ignore-scripts", "--no-audit", "--no-fund", "--save-exact"];
    repo::run(Command::new("npm").current_dir(directory).args(flags).args(packages))
}

fn link_node(root: &Path) -> Result<()> {
    let script = format!("parseInt(process.versions.node) >= {NODE_MAJOR} ? process.execPath : ''");
    let own = String::from_utf8(Command::new("node").args(["--print", &script]).output()?.stdout)?;
    let prefix = root.join(format!("node{NODE_MAJOR}"));
    let node = if own.trim().is_empty() { prefix.join("bin/node") } else { PathBuf::from(own.trim()) };
    if !node.exists() {
        let mut create = Command::new("micromamba");
        create.args(["create", "--quiet", "--yes", "--channel", "conda-forge", "--prefix"]).arg(&prefix);
        repo::run(create.arg(format!("nodejs={NODE_MAJOR}")))
            .with_context(|| format!("install Node {NODE_MAJOR}, or micromamba to fetch it"))?;
    }
    repo::run(Command::new("ln").arg("-sf").arg(node).arg(root.join("node/node")))
}
