//! What a check of tasks has observed so far.

use crate::observations::Observations;
use crate::verdict::Step;
use crate::wire::trace::Trace;

/// A check goes on after a failure, so each is given the exchange as it stands at that moment.
pub(super) struct Notes {
    pub observed: Observations,
    trace: Trace,
}

impl Notes {
    pub fn new(trace: &Trace) -> Self {
        Self { observed: Observations::default(), trace: trace.clone() }
    }

    pub fn add(&mut self, requirement: &'static str, step: Step<()>) {
        self.observed.add(requirement, step.map_err(|stop| stop.with_evidence(|| self.trace.lines(), Vec::new)));
    }

    /// Adds a step that the rest of the check depends on.
    pub fn need<T>(&mut self, requirement: &'static str, step: Step<T>) -> Step<T> {
        self.add(requirement, step.as_ref().map(|_| ()).map_err(Clone::clone));
        step
    }
}
