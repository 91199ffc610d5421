//! Development tasks: `cargo xtask --help`.

mod bench;
mod conformance;
mod corpus;
mod dist;
mod docs;
mod guards;
mod package;
mod peers;
mod repo;
mod suite;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
enum Task {
    Guards(guards::Guards),
    Conformance(conformance::Conformance),
    Corpus(corpus::Corpus),
    /// Generate this repository's reference pages.
    Docs(docs::Docs),
    Dist(dist::Dist),
    Package(package::Package),
    /// Run upheld against real programs and consumers, which it installs.
    Peers(suite::Suite<peers::Peers>),
    /// Measure speed and memory side by side with a reference.
    Bench(suite::Suite<bench::Bench>),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Guards(task) => task.run(),
        Task::Conformance(task) => task.run(),
        Task::Corpus(task) => task.run(),
        Task::Docs(task) => task.run(),
        Task::Dist(task) => task.run(),
        Task::Package(task) => task.run(),
        Task::Peers(task) => task.run(peers::Peers::run),
        Task::Bench(task) => task.run(bench::Bench::run),
    }
}
