//! How many subjects run at once.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{Options, subject};

/// Held while a subject starts.
pub(crate) type Slot = Option<OwnedSemaphorePermit>;

pub(crate) struct Scheduler {
    most: u32,
    running: Semaphore,
    starting: Arc<Semaphore>,
}

impl Scheduler {
    pub fn new(options: &Options) -> Self {
        let has_fixed_port = options.url.as_ref().is_some_and(|url| !url.contains("{port}"));
        let most = if has_fixed_port { 1 } else { options.jobs.min(1 << 16) };
        Self { most: most as u32, running: Semaphore::new(most), starting: subject::starting_slots().into() }
    }

    /// Runs beside the others. A subject that did not come up may have met a lock of theirs, and gets a turn alone.
    pub async fn take<T>(&self, attempt: impl AsyncFn(Slot) -> T, was_turned_away: impl Fn(&T) -> bool) -> T {
        let running = self.running.acquire().await;
        let outcome = attempt(self.starting.clone().acquire_owned().await.ok()).await;
        drop(running);
        if self.most > 1 && was_turned_away(&outcome) { self.alone(attempt).await } else { outcome }
    }

    pub async fn alone<T>(&self, attempt: impl AsyncFn(Slot) -> T) -> T {
        let _running = self.running.acquire_many(self.most).await;
        attempt(None).await
    }
}
