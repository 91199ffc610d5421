//! One confined run: its scratch directories, its network and its environment.

use std::ffi::OsString;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use crate::capture::Capture;
use crate::files::MAX_ENTRIES;
#[cfg(target_os = "linux")]
use crate::linux::{host::Host, namespaces, ptrace::Tracer, trace};
use crate::quota::Meter;
use crate::terminal::Streams;
use crate::{Content, End, Files, Launch, Limits, Output, Process, Resource, Sandbox, ScratchDir, Trace, interrupt};

/// What stands for `/dev/shm` in a cell without namespaces. It is not among the files that a run leaves.
pub(crate) const SHARED_MEMORY: &str = ".shm";

/// Below the range that the kernel hands out.
#[cfg(target_os = "linux")]
const FIRST_PORT: u16 = 28_080;

/// What is run in a cell.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Job {
    /// An absolute path, or one relative to the working directory.
    pub program: PathBuf,
    pub args: Vec<String>,
    /// Added to, or replacing, PATH, the scratch directories, the locale and the time zone.
    pub env: Vec<(String, String)>,
    pub stdin: Vec<u8>,
    /// Both output streams go to a pseudo-terminal, and are captured as stdout.
    pub terminal: bool,
    pub trace: Option<Trace>,
    pub limits: Limits,
}

impl Job {
    pub fn new(program: impl Into<PathBuf>, limits: Limits) -> Self {
        Self {
            program: program.into(),
            args: Vec::new(),
            env: Vec::new(),
            stdin: Vec::new(),
            terminal: false,
            trace: None,
            limits,
        }
    }
}

enum Place {
    #[cfg(target_os = "linux")]
    Namespaces(namespaces::Namespaces),
    Host(ScratchDir),
}

/// The place of one run.
pub struct Cell<'a> {
    sandbox: &'a Sandbox,
    place: Place,
    /// Those of the mocks, and those that the subject is to listen on.
    ports: Vec<u16>,
}

impl<'a> Cell<'a> {
    pub(crate) fn new(sandbox: &'a Sandbox) -> io::Result<Self> {
        let place = match sandbox.confinement() {
            #[cfg(target_os = "linux")]
            crate::Confinement::Namespaces => Place::Namespaces(sandbox.supply.take()?),
            _ => Place::Host(ScratchDir::new()?),
        };
        let cell = Self { sandbox, place, ports: Vec::new() };
        let mut directories = Files::default();
        for name in ["work", "home", "tmp"] {
            directories.insert(Path::new(name), Content::Directory, 0o755)?;
        }
        cell.write_files(&directories)?;
        Ok(cell)
    }

    /// The cell's root as the subject sees it. In namespaces it is the same for every run.
    pub fn root(&self) -> &Path {
        match &self.place {
            #[cfg(target_os = "linux")]
            Place::Namespaces(_) => Path::new(namespaces::ROOT),
            Place::Host(scratch) => scratch.path(),
        }
    }

    /// The cell's root as this process sees it.
    fn reach(&self) -> PathBuf {
        match &self.place {
            #[cfg(target_os = "linux")]
            Place::Namespaces(namespaces) => namespaces.reach(),
            Place::Host(scratch) => scratch.path().to_owned(),
        }
    }

    /// A listener on the loopback that the subject sees. In namespaces the ports are the same for every run.
    pub fn listen(&mut self) -> io::Result<TcpListener> {
        let listener = match &self.place {
            #[cfg(target_os = "linux")]
            Place::Namespaces(namespaces) => namespaces.listen(FIRST_PORT + self.ports.len() as u16)?,
            Place::Host(_) => TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?,
        };
        self.ports.push(listener.local_addr()?.port());
        Ok(listener)
    }

    /// A port for the subject to listen on.
    pub fn reserve_port(&mut self) -> io::Result<u16> {
        let port = match &self.place {
            #[cfg(target_os = "linux")]
            Place::Namespaces(_) => FIRST_PORT + self.ports.len() as u16,
            Place::Host(_) => {
                interrupt::without_forks(|| TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr())?.port()
            }
        };
        self.ports.push(port);
        Ok(port)
    }

    /// Writes `files` to the cell's root, where `work` is the working directory, `home` the home directory and `tmp`
    /// the temporary one.
    pub fn write_files(&self, files: &Files) -> io::Result<()> {
        files.write(&self.reach())
    }

    /// All the variables that `job` starts with.
    pub fn environment(&self, job: &Job) -> Vec<(String, String)> {
        let root = self.root();
        let directories = [
            ("HOME", "home"),
            ("XDG_CONFIG_HOME", "home/.config"),
            ("XDG_CACHE_HOME", "home/.cache"),
            ("XDG_DATA_HOME", "home/.local/share"),
            ("XDG_STATE_HOME", "home/.local/state"),
            ("XDG_RUNTIME_DIR", "tmp"),
            ("TMPDIR", "tmp"),
        ];
        let mut env: std::collections::BTreeMap<OsString, OsString> =
            self.sandbox.environment.iter().cloned().collect();
        env.extend(directories.map(|(name, path)| (name.into(), root.join(path).into())));
        env.extend(job.env.iter().map(|(name, value)| (name.into(), value.into())));
        env.into_iter().map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into())).collect()
    }

    pub fn start(self, job: &Job) -> io::Result<Running<'a>> {
        if job.args.iter().any(|word| word.contains('\0')) {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "an argument holds a NUL byte"));
        }
        let work = self.root().join("work");
        let mut command = Command::new(work.join(&job.program));
        command.args(&job.args).env_clear().envs(self.environment(job)).current_dir(work);
        let launches = Arc::<Mutex<Vec<Launch>>>::default();
        let (quota, exceeded) = (self.sandbox.quota(), Arc::new(OnceLock::new()));
        #[cfg(target_os = "linux")]
        let (recorder, mut tracer) = (job.trace.clone().map(|it| trace::Recorder::new(it, launches.clone())), None);
        let process = Process::supervise(Streams::open(job.terminal)?, |ends| match &self.place {
            #[cfg(target_os = "linux")]
            Place::Namespaces(namespaces) => namespaces.start(&command, ends, recorder.map(trace::begin).transpose()?),
            #[cfg(target_os = "linux")]
            Place::Host(scratch) => {
                let (confinement, turns) = (self.sandbox.confinement(), &self.sandbox.turns);
                let (scratch, ports, exceeded) = (scratch.path(), &self.ports, &exceeded);
                let watch;
                (watch, tracer) =
                    Host { confinement, turns, scratch, ports, quota, exceeded }.start(command, ends, recorder)?;
                Ok(watch)
            }
            #[cfg(not(target_os = "linux"))]
            Place::Host(_) => crate::portable::spawn_within(crate::terminal::attach(command, ends), quota),
        })?;
        let meter = match &self.place {
            #[cfg(target_os = "linux")]
            Place::Namespaces(namespaces) => Meter::Namespaces(namespaces.tmp()),
            Place::Host(scratch) => Meter::Host(scratch.path().to_owned()),
        };
        quota.enforce(meter, process.watch(), exceeded.clone())?;
        Ok(Running {
            capture: Capture::begin(process, &job.stdin, job.limits),
            cell: self,
            launches,
            exceeded,
            #[cfg(target_os = "linux")]
            tracer,
        })
    }

    /// Adds what a run has left.
    fn read_into(&self, files: &mut Files) -> io::Result<()> {
        let (root, mut room) = (self.reach(), self.sandbox.quota().disk);
        // A subject may have put a link to anywhere in the place of its root.
        if root.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            files.read(&root, Path::new(""), &|path| path != Path::new(SHARED_MEMORY), true, &mut room)?;
        }
        match &self.place {
            #[cfg(target_os = "linux")]
            Place::Namespaces(namespaces) => namespaces.read_shared_tmp(self.sandbox.supply.plan(), files, &mut room),
            Place::Host(_) => Ok(()),
        }
    }
}

/// A job that has started.
pub struct Running<'a> {
    capture: Capture,
    cell: Cell<'a>,
    launches: Arc<Mutex<Vec<Launch>>>,
    exceeded: Arc<OnceLock<Resource>>,
    #[cfg(target_os = "linux")]
    tracer: Option<Tracer>,
}

impl Running<'_> {
    /// Whether the job's own process ends within `timeout`.
    pub fn ends_within(&self, timeout: Duration) -> bool {
        self.capture.process.wait(timeout).is_some()
    }

    /// Connects to a port of the loopback that the subject sees.
    pub fn connect(&self, port: u16) -> io::Result<TcpStream> {
        let connect = |address: SocketAddr| match &self.cell.place {
            #[cfg(target_os = "linux")]
            Place::Namespaces(namespaces) => namespaces.connect(address),
            Place::Host(_) => TcpStream::connect(address),
        };
        connect((Ipv4Addr::LOCALHOST, port).into()).or_else(|_| connect((std::net::Ipv6Addr::LOCALHOST, port).into()))
    }

    /// Waits for the end or the deadline, and gives the output and the files of the cell.
    /// The files are an error if the run has gone past its quota.
    pub fn finish(self) -> (Output, io::Result<Files>) {
        let mut output = self.capture.finish();
        output.launches = std::mem::take(&mut self.launches.lock().unwrap_or_else(PoisonError::into_inner));
        #[cfg(target_os = "linux")]
        output.refused.extend(self.tracer.into_iter().flat_map(Tracer::refused));
        #[cfg(unix)]
        if output.end == End::Signalled(libc::SIGXFSZ) {
            self.exceeded.get_or_init(|| Resource::Disk);
        }
        let mut files = Files::default();
        let read = match self.exceeded.get() {
            Some(_) => Err(io::ErrorKind::QuotaExceeded.into()),
            None => self.cell.read_into(&mut files),
        };
        if read.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::QuotaExceeded) {
            let left = || if files.iter().count() > MAX_ENTRIES { Resource::Files } else { Resource::Disk };
            output.end = End::Exceeded(*self.exceeded.get_or_init(left));
        }
        (output, read.map(|()| files))
    }

    /// As [`Running::finish`], but ends the job now. Its end is then [`crate::End::TimedOut`].
    pub fn stop(mut self) -> (Output, io::Result<Files>) {
        self.capture.limits.deadline = Duration::ZERO;
        self.finish()
    }
}
