//! The keeper: the parent of a subject and of its orphans.
//!
//! All of this runs in the fork of a threaded process, so nothing here may allocate, lock or panic.
#![allow(unsafe_code)]

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags, RawDir};
use rustix::io::Errno;
use rustix::net::{AddressFamily, SendAncillaryBuffer, SendAncillaryMessage, SendFlags, SocketType};
use rustix::process::{Pid, Signal, WaitOptions};

use super::procfs::Stat;

/// `fork` with namespace flags, and without the handlers of the C library. `None` in the child.
pub(super) fn fork(flags: i32) -> io::Result<Option<Pid>> {
    let flags = (flags | libc::SIGCHLD) as libc::c_ulong;
    let none: libc::c_ulong = 0;
    let (first, second) = if cfg!(target_arch = "s390x") { (none, flags) } else { (flags, none) };
    // SAFETY: with no stack and no sharing flags this is a fork; callers keep the child to system calls.
    match unsafe { libc::syscall(libc::SYS_clone, first, second, none, none, none) } {
        -1 => Err(io::Error::last_os_error()),
        pid => Ok(Pid::from_raw(pid as i32)),
    }
}

pub(super) fn exit() -> ! {
    // SAFETY: ends the process without running the parent's exit handlers.
    unsafe { libc::_exit(0) }
}

/// Also leaves the terminal's session, so that Ctrl-C does not kill the keeper before its work is done.
pub(super) fn adopt_orphans() -> io::Result<()> {
    rustix::process::setsid()?;
    Ok(rustix::process::set_child_subreaper(Some(Pid::INIT))?)
}

pub(super) fn report(line: BorrowedFd, number: i32) {
    let _ = rustix::net::send(line, &number.to_ne_bytes(), SendFlags::NOSIGNAL);
}

pub(super) fn send_descriptor(channel: BorrowedFd, descriptor: BorrowedFd) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    let descriptors = [descriptor];
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    rustix::net::sendmsg(channel, &[io::IoSlice::new(&[0; 4])], &mut control, SendFlags::NOSIGNAL)?;
    Ok(())
}

/// Answers one request on `counter` with a socket of this process's network. False once there can be no more.
pub(super) fn serve_socket(counter: BorrowedFd) -> bool {
    let mut request = [0];
    if rustix::io::read(counter, &mut request) != Ok(1) || request == [0] {
        return false;
    }
    let family = if request == [6] { AddressFamily::INET6 } else { AddressFamily::INET };
    match rustix::net::socket(family, SocketType::STREAM, None) {
        Ok(socket) => drop(send_descriptor(counter, socket.as_fd())),
        Err(error) => report(counter, error.raw_os_error()),
    }
    true
}

/// Closes every descriptor but the given ones: a pipe of another run must not be held open from here.
pub(super) fn close_all_but(kept: &mut [i32]) {
    kept.sort_unstable();
    let mut first = 0;
    for last in kept.iter().map(|fd| fd - 1).chain([i32::MAX]) {
        // SAFETY: the owners of these descriptors are never dropped in this process.
        unsafe {
            if first <= last && libc::syscall(libc::SYS_close_range, first, last, 0) != 0 {
                for fd in first..=last.min(1 << 14) {
                    libc::close(fd);
                }
            }
        }
        first = last.saturating_add(2);
    }
}

/// Blocks every signal, and gives a descriptor that is readable when a child has ended.
fn child_events() -> Option<OwnedFd> {
    // SAFETY: the sets are initialised before use, and the new descriptor has no other owner.
    unsafe {
        let mut signals: libc::sigset_t = std::mem::zeroed();
        libc::sigfillset(&mut signals);
        libc::sigprocmask(libc::SIG_SETMASK, &signals, std::ptr::null_mut());
        let fd = libc::signalfd(-1, &signals, 0);
        (fd >= 0).then(|| OwnedFd::from_raw_fd(fd))
    }
}

/// Reaps until no child is left, and kills them all once `line` closes.
pub(super) fn keep(subject: Pid, line: BorrowedFd, mut counter: Option<BorrowedFd>) -> ! {
    close_all_but(&mut [line.as_raw_fd(), counter.unwrap_or(line).as_raw_fd()]);
    let Some(events) = child_events() else { exit() };
    loop {
        reap(subject, line);
        let mut ready =
            [events.as_fd(), line, counter.unwrap_or(line)].map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN));
        let _ = poll(&mut ready, None);
        let [child_ended, line_closed, socket_wanted] = ready.map(|fd| !fd.revents().is_empty());
        if line_closed {
            break;
        }
        if child_ended {
            let _ = rustix::io::read(&events, &mut [0; 1024]);
        }
        if socket_wanted {
            counter = counter.filter(|counter| serve_socket(*counter));
        }
    }
    loop {
        kill_children();
        let _ = poll(&mut [], Some(&Timespec { tv_sec: 0, tv_nsec: 1_000_000 }));
        reap(subject, line);
    }
}

fn reap(subject: Pid, line: BorrowedFd) {
    loop {
        match rustix::process::wait(WaitOptions::NOHANG) {
            Ok(Some((pid, status))) if pid == subject => report(line, status.as_raw()),
            Ok(Some(_)) | Err(Errno::INTR) => {}
            Ok(None) => return,
            Err(_) => {
                report(line, 0);
                exit()
            }
        }
    }
}

/// Their children then become ours, and are killed in the next round.
fn kill_children() {
    let own = rustix::process::getpid();
    // The end of a namespace's first process kills all the others.
    if own.is_init() {
        exit()
    }
    let Ok(proc) = rustix::fs::open(c"/proc", OFlags::DIRECTORY, Mode::empty()) else { exit() };
    let mut buffer = [MaybeUninit::uninit(); 4096];
    let mut entries = RawDir::new(&proc, &mut buffer);
    while let Some(Ok(entry)) = entries.next() {
        let stat = Stat::read(proc.as_fd(), entry.file_name());
        let child = stat.filter(|stat| stat.parent as i32 == own.as_raw_nonzero().get());
        if let Some(pid) = child.and_then(|stat| Pid::from_raw(stat.pid as i32)) {
            let _ = rustix::process::kill_process(pid, Signal::KILL);
        }
    }
}
