//! The memory of a process that is held in a system call.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

const POINTER: usize = size_of::<usize>();
const MAX_STRINGS: usize = 4096;
const MAX_STRING: usize = 128 << 10;

pub(super) struct Memory(File);

impl Memory {
    pub(super) fn of(pid: u32) -> io::Result<Self> {
        File::open(format!("/proc/{pid}/mem")).map(Self)
    }

    pub(super) fn bytes(&self, address: u64, length: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.0.read_exact_at(&mut bytes, address).ok().map(|()| bytes)
    }

    pub(super) fn word(&self, address: u64) -> Option<usize> {
        Some(usize::from_ne_bytes(self.bytes(address, POINTER)?.try_into().ok()?))
    }

    pub(super) fn string(&self, address: u64) -> Option<Vec<u8>> {
        let (mut string, mut chunk) = (Vec::new(), [0; 256]);
        while string.len() < MAX_STRING {
            let count = self.0.read_at(&mut chunk, address + string.len() as u64).ok().filter(|count| *count > 0)?;
            let end = chunk[..count].iter().position(|byte| *byte == 0);
            string.extend(&chunk[..end.unwrap_or(count)]);
            if end.is_some() {
                break;
            }
        }
        Some(string)
    }

    /// A list that ends in a null pointer.
    pub(super) fn pointers(&self, address: u64) -> Vec<usize> {
        let pointer = |index: usize| self.word(address + (index * POINTER) as u64).filter(|pointer| *pointer != 0);
        (0..MAX_STRINGS).map_while(pointer).collect()
    }
}
