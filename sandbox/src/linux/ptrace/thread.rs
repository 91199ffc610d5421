//! One traced thread: why it has stopped, and how its system call is changed.
#![allow(unsafe_code)]

use std::io;

use rustix::io::Errno;

use super::registers::Registers;
use crate::linux::memory::Memory;

const WORD: usize = size_of::<usize>();
/// Room for two paths of the greatest length.
const BUFFER_BYTES: usize = 2 * libc::PATH_MAX as usize;

pub(super) enum Event {
    /// The filter holds it before a system call.
    Call,
    /// It enters or leaves a system call, having been resumed so.
    Return,
    NewProgram {
        former_id: u32,
    },
    /// This signal is about to reach it.
    Signal(i32),
    /// By job control.
    Suspended,
    Ended {
        signal: Option<i32>,
        code: Option<i32>,
    },
    Other,
}

/// A system call that is held.
pub(super) struct Call {
    pub(super) thread: u32,
    pub(super) number: i64,
    pub(super) args: [u64; 6],
    registers: Registers,
}

impl Call {
    /// An argument that is an `int`, whose upper half may hold anything.
    pub(super) fn int(&self, index: usize) -> i32 {
        self.args[index] as i32
    }

    pub(super) fn memory(&self) -> Result<Memory, Errno> {
        Memory::of(self.thread).map_err(|_| Errno::FAULT)
    }

    /// Writes whole words, and fills the last with zeros. Unlike `/proc`, this cannot be mounted read-only.
    pub(super) fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Errno> {
        for (index, chunk) in bytes.chunks(WORD).enumerate() {
            let mut word = [0; WORD];
            word[..chunk.len()].copy_from_slice(chunk);
            let (place, word) = (address as usize + index * WORD, usize::from_ne_bytes(word));
            // SAFETY: this request takes only numbers, and the address is one of the other process.
            if unsafe { libc::ptrace(libc::PTRACE_POKEDATA, self.thread, place, word) } == -1 {
                return Err(Errno::FAULT);
            }
        }
        Ok(())
    }
}

pub(super) enum Argument {
    Number(u64),
    /// Put in the thread's memory, and passed as a pointer.
    Bytes(Vec<u8>),
}

/// Arguments by their index.
pub(super) type Arguments = Vec<(usize, Argument)>;

pub(super) enum Answer {
    Proceed,
    /// The call is not made, and gives this.
    Return(i64),
    /// It is made with these arguments in the place of its own.
    Change(Arguments),
    /// It is made as it is, after this other one.
    Precede(i64, Arguments),
}

/// What the call under way was made for.
enum Purpose {
    Own,
    Buffer,
    Preceding,
}

pub(super) struct Thread {
    id: u32,
    /// Memory of its own for changed arguments. Its stack will not do: those of Go are tiny.
    buffer: Option<u64>,
    /// The registers from before a call that was changed.
    changed: Option<(Registers, Purpose)>,
    /// The call that has had the one which was to precede it.
    preceded: Option<(i64, [u64; 6])>,
}

/// Traces `pid` and all that it starts, from the calling thread.
pub(super) fn attach(pid: i32) -> io::Result<()> {
    let options = libc::PTRACE_O_TRACESECCOMP
        | libc::PTRACE_O_TRACESYSGOOD
        | libc::PTRACE_O_TRACECLONE
        | libc::PTRACE_O_TRACEFORK
        | libc::PTRACE_O_TRACEVFORK
        | libc::PTRACE_O_TRACEEXEC
        | libc::PTRACE_O_EXITKILL;
    // SAFETY: this request takes only numbers.
    match unsafe { libc::ptrace(libc::PTRACE_SEIZE, pid, 0usize, options as usize) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Waits for one of the threads that the calling thread traces. `None` once all are gone.
pub(super) fn next_event() -> Option<(u32, Event)> {
    let mut status = 0;
    let id = loop {
        // SAFETY: the status is a valid place to write to.
        match unsafe { libc::waitpid(-1, &mut status, libc::__WALL | libc::__WNOTHREAD) } {
            -1 if io::Error::last_os_error().kind() == io::ErrorKind::Interrupted => {}
            -1 => return None,
            id => break id as u32,
        }
    };
    let event = match (status >> 16, libc::WSTOPSIG(status)) {
        _ if !libc::WIFSTOPPED(status) => Event::Ended {
            signal: libc::WIFSIGNALED(status).then(|| libc::WTERMSIG(status)),
            code: libc::WIFEXITED(status).then(|| libc::WEXITSTATUS(status)),
        },
        (libc::PTRACE_EVENT_SECCOMP, _) => Event::Call,
        (libc::PTRACE_EVENT_EXEC, _) => {
            let mut former_id: libc::c_ulong = 0;
            // SAFETY: this request writes one `unsigned long`.
            unsafe { libc::ptrace(libc::PTRACE_GETEVENTMSG, id, 0usize, &raw mut former_id) };
            Event::NewProgram { former_id: former_id as u32 }
        }
        (libc::PTRACE_EVENT_STOP, signal) if signal != libc::SIGTRAP => Event::Suspended,
        (0, signal) if signal == libc::SIGTRAP | 0x80 => Event::Return,
        (0, signal) => Event::Signal(signal),
        _ => Event::Other,
    };
    Some((id, event))
}

pub(super) fn failure(error: Errno) -> Answer {
    Answer::Return(-i64::from(error.raw_os_error()))
}

/// A request fails only if the thread has been killed meanwhile, which the next event tells.
impl Thread {
    pub(super) fn new(id: u32) -> Self {
        Self { id, buffer: None, changed: None, preceded: None }
    }

    pub(super) fn call(&self) -> Option<Call> {
        let registers = Registers::of(self.id).ok()?;
        Some(Call { thread: self.id, number: registers.number(), args: registers.arguments(), registers })
    }

    /// Gives the call as it will be made, if it will be made now.
    pub(super) fn answer(&mut self, call: &Call, answer: Answer) -> Option<Call> {
        let (number, arguments, purpose) = match answer {
            Answer::Proceed => return Some(Call { ..*call }),
            Answer::Return(result) => return call.registers.skip_call(result).ok().and(None),
            Answer::Precede(..) if self.preceded.take() == Some((call.number, call.args)) => {
                return Some(Call { ..*call });
            }
            Answer::Precede(number, arguments) => (number, arguments, Purpose::Preceding),
            Answer::Change(arguments) => (call.number, arguments, Purpose::Own),
        };
        if self.buffer.is_none() && arguments.iter().any(|(_, argument)| matches!(argument, Argument::Bytes(_))) {
            let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
            let args = [0, BUFFER_BYTES as u64, protection as u64, flags as u64, u64::MAX, 0];
            self.changed = Some((call.registers, Purpose::Buffer));
            return call.registers.replace_call(super::calls::MMAP, args).ok().and(None);
        }
        let args = match self.place(call, arguments) {
            Ok(args) => args,
            Err(error) => return self.answer(call, failure(error)),
        };
        call.registers.replace_call(number, args).ok()?;
        let is_own = matches!(purpose, Purpose::Own);
        self.changed = Some((call.registers, purpose));
        is_own.then_some(Call { args, ..*call })
    }

    fn place(&self, call: &Call, arguments: Arguments) -> Result<[u64; 6], Errno> {
        let (mut args, mut used) = (call.args, 0);
        for (index, argument) in arguments {
            args[index] = match argument {
                Argument::Number(number) => number,
                Argument::Bytes(bytes) if used + bytes.len() > BUFFER_BYTES => return Err(Errno::NAMETOOLONG),
                Argument::Bytes(bytes) => {
                    let address = self.buffer.ok_or(Errno::FAULT)? + used as u64;
                    call.write(address, &bytes)?;
                    used += bytes.len().next_multiple_of(WORD);
                    address
                }
            };
        }
        Ok(args)
    }

    /// Finishes a call that was changed. Gives its number and result, if it was the thread's own.
    pub(super) fn leave(&mut self) -> Option<(i64, i64)> {
        let (before, purpose) = self.changed.take()?;
        let result = Registers::of(self.id).ok()?.result();
        match purpose {
            Purpose::Own => return before.restore(result).ok().map(|()| (before.number(), result)),
            Purpose::Buffer if result < 0 => return before.restore(result).ok().and(None),
            Purpose::Buffer => self.buffer = Some(result as u64),
            Purpose::Preceding => self.preceded = Some((before.number(), before.arguments())),
        }
        before.repeat_call().ok().and(None)
    }

    /// Delivers `signal`, unless that is 0.
    pub(super) fn resume(&self, signal: i32) {
        resume(self.id, signal, self.changed.is_some());
    }
}

/// Delivers `signal`, unless that is 0. With `stop_at_calls`, it stops where it next enters or leaves a system call.
pub(super) fn resume(id: u32, signal: i32, stop_at_calls: bool) {
    let request = if stop_at_calls { libc::PTRACE_SYSCALL } else { libc::PTRACE_CONT };
    // SAFETY: these requests take only numbers.
    unsafe { libc::ptrace(request, id, 0usize, signal as usize) };
}

pub(super) fn stay_suspended(id: u32) {
    // SAFETY: this request takes only numbers.
    unsafe { libc::ptrace(libc::PTRACE_LISTEN, id, 0usize, 0usize) };
}

/// Where a thread is at an [`Event::Return`].
pub(super) enum Stop {
    Entry(i64, [u64; 6]),
    Exit(i64),
}

pub(super) fn stop(id: u32) -> Option<Stop> {
    const GET_SYSCALL_INFO: u16 = 0x420e;
    // A `ptrace_syscall_info`, which not every C library declares. Its first byte says which stop this is.
    let mut info = [0u64; 10];
    // SAFETY: the kernel writes at most the given number of bytes.
    unsafe { libc::ptrace(GET_SYSCALL_INFO.into(), id, size_of_val(&info), info.as_mut_ptr()) };
    let [kind, _, _, number_or_result, args @ ..] = info;
    match kind.to_ne_bytes()[0] {
        1 => Some(Stop::Entry(number_or_result as i64, args)),
        2 => Some(Stop::Exit(number_or_result as i64)),
        _ => None,
    }
}
