//! A run that uses too much is ended, however it is confined. Each of these uses a small, fixed amount.

use upheld_sandbox::{Confinement, End, Job, Quota, Resource, Sandbox};

use crate::support::{assert_prints, job, python, sandboxes};

fn tight_sandboxes() -> Vec<Sandbox> {
    let mut quota = Quota::default();
    (quota.memory, quota.processes, quota.disk) = (64 << 20, 12, 2 << 20);
    let weaker = [Confinement::LandlockAlone, Confinement::None].map(|kind| Sandbox::new(kind, &[]).ok());
    sandboxes(&[]).into_iter().chain(weaker.into_iter().flatten()).map(|sandbox| sandbox.with_quota(quota)).collect()
}

#[track_caller]
fn assert_exceeds(job: &Job, resource: Resource) {
    for sandbox in tight_sandboxes() {
        let (output, files) = sandbox.cell().unwrap().start(job).unwrap().finish();
        assert_eq!((output.end, files.is_err()), (End::Exceeded(resource), true), "{:?}", sandbox.confinement());
    }
}

#[test]
fn the_memory_of_all_processes_is_added_up() {
    let code = "import os, time; os.fork(); held = b'x' * (40 << 20); time.sleep(600)";
    assert_exceeds(&python(code), Resource::Memory);
}

#[test]
fn memory_that_is_only_reserved_or_is_shared_by_forks_is_not() {
    let code = "import mmap, os, time
reserved, held = mmap.mmap(-1, 64 << 30, mmap.MAP_PRIVATE, 0), b'x' * (30 << 20)
for _ in range(3):
    if not os.fork(): time.sleep(0.5); os._exit(0)
print(len([os.wait() for _ in range(3)]))";
    tight_sandboxes().iter().for_each(|sandbox| assert_prints(sandbox, &python(code), "3\n"));
}

#[test]
fn processes_and_threads_are_counted() {
    assert_exceeds(&job("for _ in {1..16}; do sleep 600 & done; wait"), Resource::Processes);
    let code = "import threading, time\nfor _ in range(16): threading.Thread(target=time.sleep, args=[600]).start()";
    assert_exceeds(&python(code), Resource::Processes);
}

#[test]
fn those_that_have_ended_are_not() {
    let one_by_one = job("for _ in {1..50}; do /bin/true; done; echo done");
    tight_sandboxes().iter().for_each(|sandbox| assert_prints(sandbox, &one_by_one, "done\n"));
}

#[test]
fn writing_ends_at_the_limit_in_one_file_in_many_and_in_those_without_a_name() {
    assert_exceeds(&job("exec head -c 8M /dev/zero > big"), Resource::Disk);
    assert_exceeds(&job("for name in a b ~/c; do head -c 1M /dev/zero > $name; done; sleep 600"), Resource::Disk);
    let code = "import tempfile, time
files = [tempfile.TemporaryFile(buffering=0) for _ in range(3)]
[file.write(b'x' * (1 << 20)) for file in files], time.sleep(600)";
    assert_exceeds(&python(code), Resource::Disk);
}
