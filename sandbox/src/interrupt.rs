//! Leaves no process and no scratch directory behind when this process is told to stop.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError, RwLock, Weak};
use std::{fs, io};

use crate::process::Watch;

struct Live {
    trees: Vec<Weak<Watch>>,
    directories: Vec<PathBuf>,
}

static LIVE: Mutex<Live> = Mutex::new(Live { trees: Vec::new(), directories: Vec::new() });
/// Read while something is being started. The handler writes it for good.
static STARTING: RwLock<()> = RwLock::new(());

fn live() -> MutexGuard<'static, Live> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn guarded<T>(start: impl FnOnce() -> T) -> T {
    static HANDLER: Once = Once::new();
    HANDLER.call_once(install);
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
        let Some(signal) = signals.forever().next() else { return };
        let _no_more_starts = STARTING.write();
        let live = live();
        let trees: Vec<Arc<Watch>> = live.trees.iter().filter_map(Weak::upgrade).collect();
        std::thread::scope(|scope| {
            for tree in &trees {
                scope.spawn(|| tree.end(std::time::Duration::from_millis(300)));
            }
        });
        live.directories.iter().for_each(|directory| remove(directory));
        let _ = signal_hook::low_level::emulate_default_handler(signal);
        std::process::exit(128 + signal);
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

/// A temporary directory that is removed when it is dropped, and on Ctrl-C.
#[derive(Debug)]
pub struct ScratchDir {
    path: PathBuf,
}

impl ScratchDir {
    pub fn new() -> io::Result<Self> {
        guarded(|| {
            let made = tempfile::Builder::new().prefix("upheld-").tempdir()?.keep();
            // Programs print the real path, and the temporary directory may be behind a link.
            let path = if cfg!(unix) { made.canonicalize().unwrap_or(made) } else { made };
            live().directories.push(path.clone());
            Ok(Self { path })
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for ScratchDir {
    fn drop(&mut self) {
        remove(&self.path);
        live().directories.retain(|directory| *directory != self.path);
    }
}

fn remove(directory: &Path) {
    if fs::remove_dir_all(directory).is_err() {
        open_up(directory);
        let _ = fs::remove_dir_all(directory);
    }
}

/// A subject may leave directories that their owner cannot enter or change.
fn open_up(directory: &Path) {
    #[cfg(unix)]
    let _ = fs::set_permissions(directory, std::os::unix::fs::PermissionsExt::from_mode(0o700));
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            open_up(&entry.path());
        }
    }
}
