//! The system calls that are held, what each does with its arguments, and the filter that holds them.

use libc::sock_filter;

use crate::linux::seccomp::{ARCHITECTURE, NUMBER, answer, argument, if_above, if_equal, load, mask};

/// `mseal`, of Linux 6.10. Later calls fail as they do on that kernel, since nothing here knows what they change.
const LAST_KNOWN: u32 = 462;

/// The calls that the tracer has a thread make.
pub(super) const MMAP: i64 = if cfg!(target_arch = "x86_64") { 9 } else { 222 };
pub(super) const SETSOCKOPT: i64 = if cfg!(target_arch = "x86_64") { 54 } else { 208 };

/// The index of a path among the arguments.
#[derive(Clone, Copy)]
pub(super) enum PathAt {
    /// Relative to the working directory.
    Cwd(usize),
    /// Relative to the descriptor before it.
    Dir(usize),
}

/// Whether a final link in a path is followed.
#[derive(Clone, Copy)]
pub(super) enum Follow {
    Always,
    Never,
    /// Unless the flags at this index have `AT_SYMLINK_NOFOLLOW`.
    ByFlags(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ipc {
    Memory,
    Semaphores,
    Queue,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// Landlock decides what may be done with these.
    Paths(&'static [PathAt]),
    /// Its flags follow the path.
    Open(PathAt),
    Execute(PathAt),
    /// The target comes first.
    Symlink(PathAt),
    FileSystem,
    List,
    /// Of a mode, an owner, times, attributes or the length.
    Change(PathAt, Follow),
    ChangeOpen,
    Control,
    Socket,
    Bind,
    Listen,
    Connect,
    SendTo,
    SendMessage,
    SendMessages,
    JoinGroup,
    /// Acts on the process at this index, or on a group if that is negative.
    Process(usize),
    /// Takes the kind of target and then the target. These are the kinds for a process and for a group.
    Priority(i32, i32),
    IpcGet(Ipc),
    IpcUse(Ipc),
    /// Succeeds, and does nothing.
    Ignored,
    Refused(&'static str),
}

/// When a call is held, by one of its arguments.
#[derive(Clone, Copy)]
enum When {
    Always,
    OneOf(usize, &'static [i32]),
    /// The argument, under a mask, differs from a value.
    Unless(usize, u32, i32),
}

type Rule = (i64, Kind, When);

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod table {
    use libc::*;

    use super::Follow::{Always as Follows, ByFlags, Never};
    use super::Ipc::{Memory, Queue, Semaphores};
    use super::Kind::*;
    use super::PathAt::{Cwd, Dir};
    use super::Rule;
    use super::When::{Always, OneOf, Unless};

    /// As `seccomp_data` gives it.
    pub(super) const NATIVE: Option<u32> = Some(if cfg!(target_arch = "x86_64") { 0xc000_003e } else { 0xc000_00b7 });
    /// The C library's bindings lack these two on aarch64.
    const RENAMEAT: i64 = if cfg!(target_arch = "x86_64") { 264 } else { 38 };
    const FCHMODAT2: i64 = 452;
    const MEMBERSHIPS: &[i32] =
        &[IP_ADD_MEMBERSHIP, IP_ADD_SOURCE_MEMBERSHIP, IPV6_ADD_MEMBERSHIP, MCAST_JOIN_GROUP, MCAST_JOIN_SOURCE_GROUP];

    pub(super) const COMMON: &[Rule] = &[
        (SYS_openat, Open(Dir(1)), Always),
        // With this flag they look at a descriptor.
        (SYS_newfstatat, Paths(&[Dir(1)]), Unless(3, AT_EMPTY_PATH as u32, AT_EMPTY_PATH)),
        (SYS_statx, Paths(&[Dir(1)]), Unless(2, AT_EMPTY_PATH as u32, AT_EMPTY_PATH)),
        (SYS_openat2, Paths(&[Dir(1)]), Always),
        (SYS_faccessat, Paths(&[Dir(1)]), Always),
        (SYS_faccessat2, Paths(&[Dir(1)]), Always),
        (SYS_readlinkat, Paths(&[Dir(1)]), Always),
        (SYS_mkdirat, Paths(&[Dir(1)]), Always),
        (SYS_mknodat, Paths(&[Dir(1)]), Always),
        (SYS_unlinkat, Paths(&[Dir(1)]), Always),
        (SYS_name_to_handle_at, Paths(&[Dir(1)]), Always),
        (SYS_linkat, Paths(&[Dir(1), Dir(3)]), Always),
        (RENAMEAT, Paths(&[Dir(1), Dir(3)]), Always),
        (SYS_renameat2, Paths(&[Dir(1), Dir(3)]), Always),
        (SYS_chdir, Paths(&[Cwd(0)]), Always),
        (SYS_getxattr, Paths(&[Cwd(0)]), Always),
        (SYS_lgetxattr, Paths(&[Cwd(0)]), Always),
        (SYS_listxattr, Paths(&[Cwd(0)]), Always),
        (SYS_llistxattr, Paths(&[Cwd(0)]), Always),
        (SYS_inotify_add_watch, Paths(&[Cwd(1)]), Always),
        (SYS_getdents64, List, Always),
        (SYS_statfs, FileSystem, Always),
        (SYS_symlinkat, Symlink(Dir(2)), Always),
        (SYS_execve, Execute(Cwd(0)), Always),
        (SYS_execveat, Execute(Dir(1)), Always),
        (SYS_truncate, Change(Cwd(0), Follows), Always),
        (SYS_fchmodat, Change(Dir(1), Follows), Always),
        (FCHMODAT2, Change(Dir(1), ByFlags(3)), Always),
        (SYS_fchownat, Change(Dir(1), ByFlags(4)), Always),
        (SYS_utimensat, Change(Dir(1), ByFlags(3)), Always),
        (SYS_setxattr, Change(Cwd(0), Follows), Always),
        (SYS_lsetxattr, Change(Cwd(0), Never), Always),
        (SYS_removexattr, Change(Cwd(0), Follows), Always),
        (SYS_lremovexattr, Change(Cwd(0), Never), Always),
        (SYS_fchmod, ChangeOpen, Always),
        (SYS_fchown, ChangeOpen, Always),
        (SYS_fsetxattr, ChangeOpen, Always),
        (SYS_fremovexattr, ChangeOpen, Always),
        // The requests of the type `T` are for terminals and for the descriptor itself.
        (SYS_ioctl, Control, Unless(1, 0xff00, (b'T' as i32) << 8)),
        (SYS_socket, Socket, Always),
        (SYS_bind, Bind, Always),
        (SYS_listen, Listen, Always),
        (SYS_connect, Connect, Always),
        (SYS_sendto, SendTo, Unless(5, u32::MAX, 0)),
        (SYS_sendmsg, SendMessage, Always),
        (SYS_sendmmsg, SendMessages, Always),
        (SYS_setsockopt, JoinGroup, OneOf(2, MEMBERSHIPS)),
        (SYS_kill, Process(0), Always),
        (SYS_tkill, Process(0), Always),
        (SYS_tgkill, Process(0), Always),
        (SYS_rt_sigqueueinfo, Process(0), Always),
        (SYS_rt_tgsigqueueinfo, Process(0), Always),
        (SYS_pidfd_open, Process(0), Always),
        (SYS_fcntl, Process(2), OneOf(1, &[F_SETOWN])),
        (SYS_prlimit64, Process(0), Unless(0, u32::MAX, 0)),
        (SYS_sched_setaffinity, Process(0), Unless(0, u32::MAX, 0)),
        (SYS_sched_setattr, Process(0), Unless(0, u32::MAX, 0)),
        (SYS_sched_setparam, Process(0), Unless(0, u32::MAX, 0)),
        (SYS_sched_setscheduler, Process(0), Unless(0, u32::MAX, 0)),
        (SYS_setpriority, Priority(0, 1), Always),
        (SYS_ioprio_set, Priority(1, 2), Always),
        (SYS_shmget, IpcGet(Memory), Always),
        (SYS_shmat, IpcUse(Memory), Always),
        (SYS_shmctl, IpcUse(Memory), Always),
        (SYS_semget, IpcGet(Semaphores), Always),
        (SYS_semop, IpcUse(Semaphores), Always),
        (SYS_semtimedop, IpcUse(Semaphores), Always),
        (SYS_semctl, IpcUse(Semaphores), Always),
        (SYS_msgget, IpcGet(Queue), Always),
        (SYS_msgsnd, IpcUse(Queue), Always),
        (SYS_msgrcv, IpcUse(Queue), Always),
        (SYS_msgctl, IpcUse(Queue), Always),
        // It would keep the tracer from reading the arguments of later calls.
        (SYS_prctl, Ignored, OneOf(0, &[PR_SET_DUMPABLE])),
        (SYS_mq_open, Refused("POSIX message queues"), Always),
        (SYS_mq_unlink, Refused("POSIX message queues"), Always),
        (SYS_add_key, Refused("the kernel's keyrings"), Always),
        (SYS_request_key, Refused("the kernel's keyrings"), Always),
        (SYS_keyctl, Refused("the kernel's keyrings"), Always),
        // What is done through a ring passes no filter.
        (SYS_io_uring_setup, Refused("io_uring"), Always),
        (SYS_chroot, Refused("chroot"), Always),
        (SYS_ptrace, Refused("ptrace, which debuggers and LeakSanitizer need"), Always),
    ];

    #[cfg(target_arch = "aarch64")]
    pub(super) const OLDER: &[Rule] = &[];
    #[cfg(target_arch = "x86_64")]
    pub(super) const OLDER: &[Rule] = &[
        (SYS_open, Open(Cwd(0)), Always),
        (SYS_creat, Paths(&[Cwd(0)]), Always),
        (SYS_stat, Paths(&[Cwd(0)]), Always),
        (SYS_lstat, Paths(&[Cwd(0)]), Always),
        (SYS_access, Paths(&[Cwd(0)]), Always),
        (SYS_readlink, Paths(&[Cwd(0)]), Always),
        (SYS_mkdir, Paths(&[Cwd(0)]), Always),
        (SYS_mknod, Paths(&[Cwd(0)]), Always),
        (SYS_rmdir, Paths(&[Cwd(0)]), Always),
        (SYS_unlink, Paths(&[Cwd(0)]), Always),
        (SYS_link, Paths(&[Cwd(0), Cwd(1)]), Always),
        (SYS_rename, Paths(&[Cwd(0), Cwd(1)]), Always),
        (SYS_getdents, List, Always),
        (SYS_symlink, Symlink(Cwd(1)), Always),
        (SYS_chmod, Change(Cwd(0), Follows), Always),
        (SYS_chown, Change(Cwd(0), Follows), Always),
        (SYS_lchown, Change(Cwd(0), Never), Always),
        (SYS_utime, Change(Cwd(0), Follows), Always),
        (SYS_utimes, Change(Cwd(0), Follows), Always),
        (SYS_futimesat, Change(Dir(1), Follows), Always),
    ];
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod table {
    pub(super) const NATIVE: Option<u32> = None;
    pub(super) const COMMON: &[super::Rule] = &[];
    pub(super) const OLDER: &[super::Rule] = &[];
}

fn rules() -> impl Iterator<Item = &'static Rule> {
    table::COMMON.iter().chain(table::OLDER)
}

pub(super) fn kind_of(number: i64) -> Option<Kind> {
    rules().find(|rule| rule.0 == number).map(|rule| rule.1)
}

/// `None` on an architecture whose calls are not listed here.
pub(super) fn filter() -> Option<Vec<sock_filter>> {
    let (hold, allow) = (answer(libc::SECCOMP_RET_TRACE), answer(libc::SECCOMP_RET_ALLOW));
    let mut filter = vec![
        load(ARCHITECTURE),
        if_equal(table::NATIVE?, 1, 0),
        answer(libc::SECCOMP_RET_KILL_PROCESS),
        load(NUMBER),
        if_above(LAST_KNOWN, 0, 1),
        answer(libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
    ];
    for (number, _, when) in rules() {
        let steps = match *when {
            When::Always => vec![hold],
            When::Unless(index, bits, value) => {
                vec![load(argument(index)), mask(bits), if_equal(value as u32, 1, 0), hold, allow]
            }
            When::OneOf(index, values) => {
                let tests = values.iter().flat_map(|value| [if_equal(*value as u32, 0, 1), hold]);
                [load(argument(index))].into_iter().chain(tests).chain([allow]).collect()
            }
        };
        filter.push(if_equal(*number as u32, 0, steps.len() as u8));
        filter.extend(steps);
    }
    filter.push(allow);
    Some(filter)
}
