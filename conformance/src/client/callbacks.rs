//! Keeps logins apart while a client may have a fixed port for its redirect URI. Side by side, one run would get the
//! other's code.

use std::cell::Cell;

use tokio::sync::{Mutex, MutexGuard};

use crate::mock::login::Login;

#[derive(Default)]
pub(super) struct Callbacks {
    turn: Mutex<()>,
    last_port: Cell<Option<u16>>,
    may_overlap: Cell<bool>,
}

impl Callbacks {
    /// To be held during a run against a protected mock.
    pub async fn wait_for_turn(&self) -> Option<MutexGuard<'_, ()>> {
        Some(self.turn.lock().await).filter(|_| !self.may_overlap.get())
    }

    pub fn learn_from(&self, login: &Login) {
        let needs_no_turn = match login.callback_port() {
            Some(port) => self.last_port.replace(Some(port)).is_some_and(|last| last != port),
            None => self.last_port.get().is_none() && (login.is_complete() || !login.has_begun()),
        };
        self.may_overlap.set(self.may_overlap.get() || needs_no_turn);
    }
}
