//! System V shared memory, semaphores and queues: a run sees only its own, and they end with it.

use std::hash::{BuildHasher, RandomState};

use rustix::io::Errno;

use super::calls::Ipc;
use super::policy::Decision;
use super::thread::{Answer, Argument, Call};

pub(super) struct Objects {
    /// Mixed into each key, so that the run's keys are not those of other programs.
    salt: i32,
    made: Vec<(Ipc, i32)>,
}

impl Objects {
    pub(super) fn new() -> Self {
        Self { salt: RandomState::new().hash_one(()) as i32, made: Vec::new() }
    }

    pub(super) fn get(&self, call: &Call) -> Answer {
        let key = if call.int(0) == libc::IPC_PRIVATE { libc::IPC_PRIVATE } else { call.int(0) ^ self.salt };
        Answer::Change(vec![(0, Argument::Number(key as u64))])
    }

    pub(super) fn add(&mut self, kind: Ipc, id: i32) {
        if !self.made.contains(&(kind, id)) {
            self.made.push((kind, id));
        }
    }

    pub(super) fn use_one(&self, kind: Ipc, call: &Call) -> Decision {
        if self.made.contains(&(kind, call.int(0))) { Ok(Answer::Proceed) } else { Err(Errno::INVAL.into()) }
    }
}

impl Drop for Objects {
    #[allow(unsafe_code)]
    fn drop(&mut self) {
        for &(kind, id) in &self.made {
            // SAFETY: removal reads no buffer. An id has a sequence number, so one that is gone names nothing else.
            unsafe {
                match kind {
                    Ipc::Memory => libc::shmctl(id, libc::IPC_RMID, std::ptr::null_mut()),
                    Ipc::Semaphores => libc::semctl(id, 0, libc::IPC_RMID),
                    Ipc::Queue => libc::msgctl(id, libc::IPC_RMID, std::ptr::null_mut()),
                }
            };
        }
    }
}
