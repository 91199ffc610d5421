//! Starts a run that has no namespaces around it.

use std::io;
use std::os::fd::AsFd;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, OnceLock};

use super::ptrace::{Policy, Tracer};
use super::trace::{self, Recorder};
use super::{landlock, spawn_under};
use crate::process::Watch;
use crate::terminal::{Ends, attach};
use crate::view::Turn;
use crate::{Confinement, Quota, Resource};

pub(crate) struct Host<'a> {
    pub(crate) confinement: Confinement,
    pub(crate) turns: &'a [Turn],
    pub(crate) scratch: &'a Path,
    /// Those of the mocks, and those that the subject is to listen on.
    pub(crate) ports: &'a [u16],
    pub(crate) quota: Quota,
    pub(crate) exceeded: &'a Arc<OnceLock<Resource>>,
}

impl Host<'_> {
    pub(crate) fn start(
        &self,
        command: Command,
        ends: Ends,
        mut launches: Option<Recorder>,
    ) -> io::Result<(Arc<Watch>, Option<Tracer>)> {
        let is_traced = self.confinement == Confinement::Landlock;
        let rules = || landlock::for_host(self.turns, self.scratch, (!is_traced).then_some(self.ports), &ends.1);
        let ruleset = (self.confinement != Confinement::None).then(rules).transpose()?;
        let trace = || {
            let policy = Policy::new(self.turns, self.scratch, self.ports, launches.take())?;
            Tracer::start(policy, self.quota.processes, self.exceeded.clone())
        };
        let (tracer, tracee) = is_traced.then(trace).transpose()?.unzip();
        let listener = launches.map(trace::begin).transpose()?;
        let quota = self.quota;
        let confine = move || {
            quota.limit_files();
            listener.iter().try_for_each(|listener| trace::install(listener.as_fd()))?;
            ruleset.iter().try_for_each(|ruleset| landlock::enforce(ruleset.as_fd()))?;
            tracee.iter().try_for_each(|tracee| tracee.submit())
        };
        Ok((spawn_under(attach(command, ends), confine)?, tracer))
    }
}
