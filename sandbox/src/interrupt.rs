//! Leaves no process and no scratch directory behind when this process is told to stop.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError, RwLock, Weak};

use crate::process::Watch;
use crate::scratch;

struct Live {
    trees: Vec<Weak<Watch>>,
    directories: Vec<PathBuf>,
}

static LIVE: Mutex<Live> = Mutex::new(Live { trees: Vec::new(), directories: Vec::new() });
/// Read while something is being started. The handler writes it for good.
static STARTING: RwLock<()> = RwLock::new(());

static SURVIVES: AtomicBool = AtomicBool::new(false);
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// The first Ctrl-C now only ends what is running, so that the caller can report what it knows.
pub fn survive_first_interrupt() {
    guarded(|| SURVIVES.store(true, Ordering::SeqCst));
}

pub fn was_interrupted() -> bool {
    INTERRUPTED.load(Ordering::SeqCst)
}

fn live() -> MutexGuard<'static, Live> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn guarded<T>(start: impl FnOnce() -> T) -> T {
    static FIRST_USE: Once = Once::new();
    FIRST_USE.call_once(|| {
        scratch::remove_leftovers();
        install();
    });
    let _starting = STARTING.read().unwrap_or_else(PoisonError::into_inner);
    start()
}

/// A fork holds every descriptor for a moment, which keeps a program from being started and a port from being taken.
pub(crate) fn without_forks<T>(action: impl FnOnce() -> T) -> T {
    let _alone = STARTING.write().unwrap_or_else(PoisonError::into_inner);
    action()
}

pub(crate) fn track(start: impl FnOnce() -> io::Result<Arc<Watch>>) -> io::Result<Arc<Watch>> {
    guarded(|| {
        let watch = start()?;
        let mut live = live();
        live.trees.retain(|tree| tree.strong_count() > 0);
        live.trees.push(Arc::downgrade(&watch));
        Ok(watch)
    })
}

pub(crate) fn track_directory(directory: &Path) {
    live().directories.push(directory.to_owned());
}

pub(crate) fn forget_directory(directory: &Path) {
    live().directories.retain(|known| known != directory);
}

/// Blocks for good once the handler is at work, so that a run which it cut short is never judged.
pub(crate) fn yield_to_handler() {
    drop(STARTING.read());
}

#[cfg(unix)]
fn install() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    let wanted = [SIGINT, SIGTERM].into_iter().chain((!is_ignored(SIGHUP)).then_some(SIGHUP));
    let Ok(mut signals) = signal_hook::iterator::Signals::new(wanted) else { return };
    std::thread::spawn(move || {
        let Some(signal) = signals.forever().find(|signal| !is_survived(*signal)) else { return };
        let _no_more_starts = STARTING.write();
        let live = live();
        end_all(&live);
        live.directories.iter().for_each(|directory| scratch::remove(directory));
        let _ = signal_hook::low_level::emulate_default_handler(signal);
        std::process::exit(128 + signal);
    });
}

#[cfg(unix)]
fn is_survived(signal: i32) -> bool {
    let survives = signal == libc::SIGINT && SURVIVES.swap(false, Ordering::SeqCst);
    if survives {
        INTERRUPTED.store(true, Ordering::SeqCst);
        end_all(&live());
    }
    survives
}

#[cfg(unix)]
fn end_all(live: &Live) {
    let trees: Vec<Arc<Watch>> = live.trees.iter().filter_map(Weak::upgrade).collect();
    std::thread::scope(|scope| {
        for tree in &trees {
            scope.spawn(|| tree.end(std::time::Duration::from_millis(300)));
        }
    });
}

/// Under `nohup`, a hang-up must stay without effect.
#[cfg(unix)]
#[allow(unsafe_code)]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: a zeroed `sigaction` is valid, and a null new action only reads the current one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// A console sends Ctrl-C to the children as well.
#[cfg(not(unix))]
fn install() {}
