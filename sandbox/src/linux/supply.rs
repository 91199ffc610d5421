//! Namespaces take longer to make than a small program takes to run, so the next ones are made during a run.

use std::io;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use super::namespaces::{Namespaces, Plan};
use crate::interrupt;

pub(crate) struct Supply {
    plan: Arc<Plan>,
    /// Started by the first run.
    maker: Mutex<Option<(Receiver<Namespaces>, JoinHandle<()>)>>,
}

fn open(plan: &Plan) -> io::Result<Namespaces> {
    interrupt::guarded(|| Namespaces::open(plan))
}

impl Supply {
    pub(crate) fn new(plan: Plan) -> Self {
        Self { plan: Arc::new(plan), maker: Mutex::new(None) }
    }

    pub(crate) fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Namespaces that nothing has run in.
    pub(crate) fn take(&self) -> io::Result<Namespaces> {
        let start = || {
            let (plan, (sender, receiver)) = (self.plan.clone(), mpsc::sync_channel(0));
            (receiver, thread::spawn(move || while open(&plan).is_ok_and(|spare| sender.send(spare).is_ok()) {}))
        };
        let spare = self.maker.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(start).0.try_recv();
        spare.or_else(|_| open(&self.plan))
    }
}

impl Drop for Supply {
    fn drop(&mut self) {
        if let Some((receiver, maker)) = self.maker.get_mut().unwrap_or_else(PoisonError::into_inner).take() {
            drop(receiver);
            let _ = maker.join();
        }
    }
}
