//! The first process of a run's namespaces. It sets them up, starts the subject and becomes its keeper.
//!
//! All of this runs in the fork of a threaded process, so nothing here may allocate, lock or panic.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};

use rustix::fs::{Mode, OFlags, open};
use rustix::net::{AddressFamily, RecvFlags, SocketType};
use rustix::process::{DumpableBehavior, Pid, Resource, Rlimit, setrlimit};

use super::landlock::{self, ALL, CONNECT_UNIX, READ, Ruleset};
use super::mounts::Plan;
use super::namespaces::{C_ROOT, receive_descriptor};
use super::{keeper, trace};

/// Sends `/tmp` over `counter`, serves sockets until the command arrives there, and reports on `line`.
pub(super) fn main(plan: &Plan, line: BorrowedFd, counter: BorrowedFd) -> ! {
    keeper::close_all_but(&mut [0, 1, 2, line.as_raw_fd(), counter.as_raw_fd()]);
    let code = |error: io::Error| error.raw_os_error().unwrap_or(libc::EIO);
    if let Err(error) = set_up(plan).and_then(|tmp| keeper::send_descriptor(counter, tmp.as_fd())) {
        keeper::report(counter, code(error));
        keeper::exit()
    }
    while keeper::serve_socket(counter) {}
    match start(plan, counter) {
        Ok(subject) => {
            keeper::report(line, 0);
            keeper::keep(subject, line, Some(counter))
        }
        Err(error) => {
            keeper::report(line, code(error));
            keeper::exit()
        }
    }
}

fn set_up(plan: &Plan) -> io::Result<OwnedFd> {
    for signal in [libc::SIGPIPE, libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT] {
        // SAFETY: restores the default action, which the subject then inherits.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    rustix::process::setsid()?;
    let write =
        |path: &CStr, text: &str| rustix::io::write(open(path, OFlags::WRONLY, Mode::empty())?, text.as_bytes());
    write(c"/proc/self/setgroups", "deny")?;
    write(c"/proc/self/uid_map", &plan.uid_map)?;
    write(c"/proc/self/gid_map", &plan.gid_map)?;
    plan.apply()?;
    raise_loopback()?;
    rustix::fs::mkdir(C_ROOT, Mode::from_raw_mode(0o755))?;
    Ok(open(c"/tmp", OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?)
}

fn raise_loopback() -> io::Result<()> {
    let socket = rustix::net::socket(AddressFamily::INET, SocketType::DGRAM, None)?;
    // SAFETY: a zeroed `ifreq` is valid, and it is what this request reads.
    let result = unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        (request.ifr_name[0], request.ifr_name[1]) = (b'l' as c_char, b'o' as c_char);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as libc::c_short;
        libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request)
    };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

fn receive(counter: BorrowedFd, mut buffer: &mut [u8]) -> io::Result<()> {
    while !buffer.is_empty() {
        let (count, _) = rustix::net::recv(counter, &mut *buffer, RecvFlags::empty())?;
        buffer = buffer.get_mut(count..).filter(|_| count > 0).ok_or(rustix::io::Errno::PIPE)?;
    }
    Ok(())
}

/// Zeroed memory that is never given back.
fn memory<T>(count: usize) -> io::Result<&'static mut [T]> {
    let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: the mapping is new, aligned and large enough, and zero is valid for the bytes and pointers kept in it.
    unsafe {
        match libc::mmap(std::ptr::null_mut(), count * size_of::<T>(), protection, flags, -1, 0) {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(std::slice::from_raw_parts_mut(start.cast(), count)),
        }
    }
}

/// Takes three streams; the numbers of bytes, arguments, variables and tracers; the directory, the arguments and
/// the variables as C strings; then the tracer.
fn start(plan: &Plan, counter: BorrowedFd) -> io::Result<Pid> {
    rustix::stdio::dup2_stdin(receive_descriptor(counter)?)?;
    rustix::stdio::dup2_stdout(receive_descriptor(counter)?)?;
    rustix::stdio::dup2_stderr(receive_descriptor(counter)?)?;
    let mut numbers = [[0; size_of::<usize>()]; 4];
    receive(counter, numbers.as_flattened_mut())?;
    let [length, arguments, variables, traced] = numbers.map(usize::from_ne_bytes);
    let text = memory::<u8>(length)?;
    receive(counter, text)?;
    let mut strings = text.split_inclusive(|byte| *byte == 0);
    rustix::process::chdir(strings.next().and_then(|path| CStr::from_bytes_with_nul(path).ok()).unwrap_or_default())?;
    let (argv, envp) = (memory::<*const u8>(arguments + 1)?, memory::<*const u8>(variables + 1)?);
    let slots = argv.iter_mut().take(arguments).chain(envp.iter_mut().take(variables));
    slots.zip(strings).for_each(|(slot, string)| *slot = string.as_ptr());

    // This process holds a copy of its parent's memory and environment.
    rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    plan.quota.limit_files();
    // In a user namespace this counts only the run. It stops a fork bomb that keeps the watchdog from being run.
    let most = Some(plan.quota.processes.saturating_mul(2).saturating_add(2));
    let _ = setrlimit(Resource::Nproc, Rlimit { current: most, maximum: most });
    confine()?;
    if traced != 0 {
        trace::install(receive_descriptor(counter)?.as_fd())?;
    }
    let mut pid = 0;
    // SAFETY: both lists hold C strings and end in a null pointer. `posix_spawn` does not use the allocator.
    let failure = unsafe {
        let mut attributes = std::mem::zeroed();
        libc::posix_spawnattr_init(&mut attributes);
        libc::posix_spawnattr_setflags(&mut attributes, libc::POSIX_SPAWN_SETPGROUP as libc::c_short);
        let program = argv.first().map_or(std::ptr::null(), |first| first.cast());
        libc::posix_spawn(&mut pid, program, std::ptr::null(), &attributes, argv.as_ptr().cast(), envp.as_ptr().cast())
    };
    Pid::from_raw(pid).filter(|_| failure == 0).ok_or(io::Error::from_raw_os_error(failure))
}

/// Read-only mounts leave named pipes and sockets open; Landlock, where there is one, closes those that the run did not make.
fn confine() -> io::Result<()> {
    let Ok(ruleset) = Ruleset::new(0, 0) else { return landlock::drop_privileges() };
    ruleset.allow(c"/", READ);
    ruleset.allow(c"/dev", ALL & !CONNECT_UNIX);
    ruleset.allow(c"/tmp", ALL & !CONNECT_UNIX);
    ruleset.allow_open(rustix::stdio::stdout(), ALL);
    landlock::enforce(ruleset.fd.as_fd())
}
