//! The answer to each system call that is held.

use std::io;
use std::path::Path;

use rustix::io::Errno;

use super::calls::{Kind, PathAt, kind_of};
use super::files::FileView;
use super::ipc::Objects;
use super::network::Network;
use super::processes;
use super::thread::{Answer, Call, failure};
use crate::linux::trace::Recorder;
use crate::view::Turn;

const MOST_NOTED: usize = 5;

/// Why a call fails: with a reason if it is refused, and without where the kernel would answer the same.
pub(super) struct Refusal {
    error: Errno,
    what: Option<String>,
}

impl Refusal {
    pub(super) fn of(what: impl Into<String>, error: Errno) -> Self {
        Self { error, what: Some(what.into()) }
    }
}

impl From<Errno> for Refusal {
    fn from(error: Errno) -> Self {
        Self { error, what: None }
    }
}

pub(super) type Decision = Result<Answer, Refusal>;

pub(in crate::linux) struct Policy {
    files: FileView,
    /// The run may connect to these, though another process listens.
    ports: Vec<u16>,
    objects: Objects,
    launches: Option<Recorder>,
    /// The latest things that were refused.
    pub(super) refused: Vec<String>,
}

impl Policy {
    pub(in crate::linux) fn new(
        turns: &[Turn],
        scratch: &Path,
        ports: &[u16],
        launches: Option<Recorder>,
    ) -> io::Result<Self> {
        let (files, objects) = (FileView::new(turns, scratch)?, Objects::new());
        Ok(Self { files, ports: ports.to_vec(), objects, launches, refused: Vec::new() })
    }

    pub(super) fn note(&mut self, what: String) {
        self.refused.retain(|known| *known != what);
        self.refused.push(what);
        self.refused.drain(..self.refused.len().saturating_sub(MOST_NOTED));
    }

    /// `run` has the threads of the run.
    pub(super) fn decide(&mut self, call: &Call, run: &[u32]) -> Answer {
        let decision = kind_of(call.number).map_or(Err(Errno::NOSYS.into()), |kind| self.judge(kind, call, run));
        decision.unwrap_or_else(|Refusal { error, what }| {
            what.into_iter().for_each(|what| self.note(what));
            failure(error)
        })
    }

    fn judge(&self, kind: Kind, call: &Call, run: &[u32]) -> Decision {
        let network = Network { call, run, files: &self.files, ports: &self.ports };
        match kind {
            Kind::Paths(paths) => self.files.use_paths(call, paths),
            Kind::Open(path) => self.files.open(call, path),
            Kind::Execute(path) => self.files.execute(call, path),
            Kind::Symlink(path) => self.files.symlink(call, path),
            Kind::FileSystem => self.files.file_system(call),
            Kind::List => self.files.list(call),
            Kind::Change(path, follow) => self.files.change(call, path, follow),
            Kind::ChangeOpen => self.files.change_open(call),
            Kind::Control => self.files.control(call),
            Kind::Socket => network.socket(),
            Kind::Bind => network.bind(),
            Kind::Listen => network.listen(),
            Kind::Connect => network.connect(),
            Kind::SendTo => network.send_to(),
            Kind::SendMessage => network.send_message(),
            Kind::SendMessages => network.send_messages(),
            Kind::JoinGroup => network.join_group(),
            Kind::Process(index) => processes::act_on(call.int(index), run),
            Kind::Priority(process, _) if call.int(0) == process => processes::act_on(call.int(1), run),
            Kind::Priority(_, group) if call.int(0) == group => processes::act_on(call.int(1).wrapping_neg(), run),
            Kind::Priority(..) => Err(Refusal::of("a change to all processes of a user", Errno::PERM)),
            Kind::IpcGet(_) => Ok(self.objects.get(call)),
            Kind::IpcUse(kind) => self.objects.use_one(kind, call),
            Kind::Ignored => Ok(Answer::Return(0)),
            Kind::Refused(what) => Err(Refusal::of(what, Errno::PERM)),
        }
    }

    /// Hears of a call that is about to be made, with the arguments that it will have.
    pub(super) fn admitted(&mut self, call: &Call) {
        if let (Some(launches), Some(Kind::Execute(PathAt::Cwd(_)))) = (&mut self.launches, kind_of(call.number)) {
            launches.record(call.thread, call.args);
        }
    }

    /// Hears the result of a call that was changed.
    pub(super) fn returned(&mut self, number: i64, result: i64) {
        if let Some(Kind::IpcGet(kind)) = kind_of(number).filter(|_| result >= 0) {
            self.objects.add(kind, result as i32);
        }
    }
}
