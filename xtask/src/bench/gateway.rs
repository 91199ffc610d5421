//! The gateway under takeovers and abandoned sessions. The loads are those of its tests, at full size.

use anyhow::Result;
use clap::Args;

use crate::repo;

/// Take the gateway over 100 times under constant calls, and abandon 10,000 sessions on it. Needs Linux and Python.
#[derive(Args)]
pub struct Gateway {}

impl Gateway {
    pub fn run(self) -> Result<()> {
        let tests = ["test", "--quiet", "--release", "--package", "upheld-gateway", "--"];
        repo::run(repo::cargo().args(tests).args(["load::", "--ignored", "--nocapture", "--test-threads", "1"]))
    }
}
