//! Holds back Ctrl-C while files are written, so that no temporary file and no half-done change is left.

use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Mutex, PoisonError};

/// The signal that came in the meantime, or 0.
static ARRIVED: AtomicI32 = AtomicI32::new(0);
/// How many guards live, and the handlers that the last of them puts back.
static HELD: Mutex<(usize, Vec<system::Handler>)> = Mutex::new((0, Vec::new()));

/// While one lives, a signal to stop is only noted. It takes its usual course when the last one is dropped.
pub(super) struct Deferred(());

impl Deferred {
    pub(super) fn start() -> Self {
        let (count, usual) = &mut *HELD.lock().unwrap_or_else(PoisonError::into_inner);
        *count += 1;
        if *count == 1 {
            *usual = system::take_over();
        }
        Self(())
    }

    pub(super) fn has_arrived(&self) -> bool {
        ARRIVED.load(Ordering::SeqCst) != 0
    }
}

impl Drop for Deferred {
    fn drop(&mut self) {
        let (count, usual) = &mut *HELD.lock().unwrap_or_else(PoisonError::into_inner);
        *count -= 1;
        if *count == 0 {
            system::hand_back(usual);
        }
    }
}

#[cfg(unix)]
#[allow(unsafe_code)]
mod system {
    use std::{mem, ptr};

    use super::{ARRIVED, Ordering};

    pub(super) type Handler = (i32, libc::sigaction);

    extern "C" fn note(signal: i32) {
        ARRIVED.store(signal, Ordering::SeqCst);
    }

    /// A signal that is ignored, as a hang-up is under `nohup`, stays so.
    pub(super) fn take_over() -> Vec<Handler> {
        // SAFETY: a zeroed `sigaction` is valid, a null one is skipped, and `note` only stores to an atomic.
        let take = |signal| unsafe {
            let (mut usual, mut ours): (libc::sigaction, libc::sigaction) = mem::zeroed();
            (ours.sa_sigaction, ours.sa_flags) = (note as *const () as usize, libc::SA_RESTART);
            let is_heeded =
                libc::sigaction(signal, ptr::null(), &mut usual) == 0 && usual.sa_sigaction != libc::SIG_IGN;
            (is_heeded && libc::sigaction(signal, &ours, ptr::null_mut()) == 0).then_some((signal, usual))
        };
        [libc::SIGINT, libc::SIGTERM, libc::SIGHUP].into_iter().filter_map(take).collect()
    }

    pub(super) fn hand_back(usual: &[Handler]) {
        for (signal, handler) in usual {
            // SAFETY: it is the handler that the system gave for this signal.
            unsafe { libc::sigaction(*signal, handler, ptr::null_mut()) };
        }
        if let signal @ 1.. = ARRIVED.swap(0, Ordering::SeqCst) {
            // SAFETY: `raise` has no preconditions.
            unsafe { libc::raise(signal) };
        }
    }
}

/// Elsewhere the next run removes what is left.
#[cfg(not(unix))]
mod system {
    pub(super) type Handler = ();

    pub(super) fn take_over() -> Vec<Handler> {
        Vec::new()
    }

    pub(super) fn hand_back(_: &[Handler]) {}
}
