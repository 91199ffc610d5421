//! Namespaces take longer to make than a small program takes to run, so the next ones are made during a run.

use std::io;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use super::fork_server::ForkServer;
use super::namespaces::{Namespaces, Plan};
use crate::interrupt;

/// What the first run starts.
struct Maker {
    server: Arc<ForkServer>,
    spares: Receiver<Namespaces>,
    thread: JoinHandle<()>,
}

pub(crate) struct Supply {
    plan: Plan,
    maker: Mutex<Option<Maker>>,
}

fn open(server: &ForkServer) -> io::Result<Namespaces> {
    interrupt::guarded(|| Namespaces::open(server))
}

impl Supply {
    pub(crate) fn new(plan: Plan) -> Self {
        Self { plan, maker: Mutex::new(None) }
    }

    pub(crate) fn plan(&self) -> &Plan {
        &self.plan
    }

    fn start_server(&self) -> io::Result<ForkServer> {
        interrupt::guarded(|| ForkServer::start(&self.plan))
    }

    /// Fails if the system denies namespaces.
    pub(crate) fn try_out(&self) -> io::Result<()> {
        open(&self.start_server()?).map(drop)
    }

    /// Namespaces that nothing has run in.
    pub(crate) fn take(&self) -> io::Result<Namespaces> {
        let mut slot = self.maker.lock().unwrap_or_else(PoisonError::into_inner);
        let maker = match &*slot {
            Some(maker) => maker,
            None => {
                let (server, (sender, spares)) = (Arc::new(self.start_server()?), mpsc::sync_channel(2));
                let own = server.clone();
                let thread = thread::spawn(move || while open(&own).is_ok_and(|spare| sender.send(spare).is_ok()) {});
                slot.insert(Maker { server, spares, thread })
            }
        };
        let (spare, server) = (maker.spares.try_recv(), maker.server.clone());
        drop(slot);
        spare.or_else(|_| open(&server))
    }
}

impl Drop for Supply {
    fn drop(&mut self) {
        if let Some(Maker { spares, thread, .. }) = self.maker.get_mut().unwrap_or_else(PoisonError::into_inner).take()
        {
            drop(spares);
            let _ = thread.join();
        }
    }
}
