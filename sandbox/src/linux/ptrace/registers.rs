//! The registers of a stopped thread, as far as system calls use them.
#![allow(unsafe_code)]

use std::io;

/// Positions in the kernel's `user_regs_struct`.
struct Layout {
    count: usize,
    arguments: [usize; 6],
    /// Where the kernel keeps the call's number.
    number: usize,
    /// Where a program puts the number before it makes the call.
    number_to_call: usize,
    result: usize,
    counter: usize,
    instruction_bytes: u64,
}

const X86_64: Layout = Layout {
    count: 27,
    arguments: [14, 13, 12, 7, 9, 8],
    number: 15,
    number_to_call: 10,
    result: 10,
    counter: 16,
    instruction_bytes: 2,
};
const AARCH64: Layout = Layout {
    count: 34,
    arguments: [0, 1, 2, 3, 4, 5],
    number: 8,
    number_to_call: 8,
    result: 0,
    counter: 32,
    instruction_bytes: 4,
};
const IS_ARM: bool = cfg!(target_arch = "aarch64");
const LAYOUT: Layout = if IS_ARM { AARCH64 } else { X86_64 };

const NT_PRSTATUS: usize = 1;
const NT_ARM_SYSTEM_CALL: usize = 0x404;

#[derive(Clone, Copy)]
pub(super) struct Registers {
    thread: u32,
    words: [u64; LAYOUT.count],
}

fn transfer<T>(is_write: bool, thread: u32, set: usize, value: &mut T) -> io::Result<()> {
    let request = if is_write { libc::PTRACE_SETREGSET } else { libc::PTRACE_GETREGSET };
    let mut area = libc::iovec { iov_base: std::ptr::from_mut(value).cast(), iov_len: size_of::<T>() };
    // SAFETY: the kernel touches at most `iov_len` bytes of `value`, which holds only integers.
    match unsafe { libc::ptrace(request, thread, set, &raw mut area) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

impl Registers {
    pub(super) fn of(thread: u32) -> io::Result<Self> {
        let mut words = [0; LAYOUT.count];
        transfer(false, thread, NT_PRSTATUS, &mut words).map(|()| Self { thread, words })
    }

    pub(super) fn number(&self) -> i64 {
        self.words[LAYOUT.number] as i64
    }

    pub(super) fn arguments(&self) -> [u64; 6] {
        LAYOUT.arguments.map(|position| self.words[position])
    }

    pub(super) fn result(&self) -> i64 {
        self.words[LAYOUT.result] as i64
    }

    fn store(mut self) -> io::Result<()> {
        transfer(true, self.thread, NT_PRSTATUS, &mut self.words)
    }

    fn store_with_number(mut self, number: i64) -> io::Result<()> {
        if IS_ARM {
            transfer(true, self.thread, NT_ARM_SYSTEM_CALL, &mut (number as i32))?;
        } else {
            self.words[LAYOUT.number] = number as u64;
        }
        self.store()
    }

    /// Before a call: makes this one in its place.
    pub(super) fn replace_call(mut self, number: i64, arguments: [u64; 6]) -> io::Result<()> {
        LAYOUT.arguments.into_iter().zip(arguments).for_each(|(position, value)| self.words[position] = value);
        self.store_with_number(number)
    }

    /// Before a call: makes none.
    pub(super) fn skip_call(mut self, result: i64) -> io::Result<()> {
        self.words[LAYOUT.result] = result as u64;
        self.store_with_number(-1)
    }

    /// After a call: puts back these registers from before it, since programs count on their arguments to stay.
    pub(super) fn restore(mut self, result: i64) -> io::Result<()> {
        self.words[LAYOUT.result] = result as u64;
        self.store()
    }

    /// After a call: has the thread make the one that these registers were read before.
    pub(super) fn repeat_call(mut self) -> io::Result<()> {
        self.words[LAYOUT.number_to_call] = self.words[LAYOUT.number];
        self.words[LAYOUT.counter] -= LAYOUT.instruction_bytes;
        self.store()
    }
}
