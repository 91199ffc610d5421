//! One confined run: its scratch directories, its network and its environment.

use std::ffi::OsString;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crate::capture::Capture;
#[cfg(target_os = "linux")]
use crate::linux::{landlock, namespaces, supply::Supply, trace};
use crate::terminal::{Streams, attach};
use crate::view::{self, Turn};
use crate::{Content, Files, Launch, Limits, Output, Process, ScratchDir, Trace, interrupt, platform, toolchain};

/// Below the range that the kernel hands out.
#[cfg(target_os = "linux")]
const FIRST_PORT: u16 = 28_080;

/// How much a run is kept from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Confinement {
    /// User, mount, PID, IPC and network namespaces.
    Namespaces,
    Landlock,
    /// Only scratch directories and a cleared environment.
    None,
}

/// The plan that every run of one program follows.
pub struct Sandbox {
    confinement: Confinement,
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    turns: Vec<Turn>,
    #[cfg(target_os = "linux")]
    supply: Supply,
    environment: Vec<(OsString, OsString)>,
}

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

impl Sandbox {
    /// The strongest confinement that this system grants. Besides the system and the toolchains on PATH, subjects
    /// can read `readable`, and what the programs among those paths need in order to start.
    pub fn strongest(readable: &[PathBuf]) -> Self {
        let mut sandbox = Self::plan(Confinement::None, readable);
        for confinement in [Confinement::Namespaces, Confinement::Landlock, Confinement::None] {
            sandbox.confinement = confinement;
            if sandbox.try_out().is_ok() {
                break;
            }
        }
        sandbox
    }

    /// Fails if the system does not grant `confinement`.
    pub fn new(confinement: Confinement, readable: &[PathBuf]) -> io::Result<Self> {
        let sandbox = Self::plan(confinement, readable);
        sandbox.try_out().map(|()| sandbox)
    }

    fn plan(confinement: Confinement, readable: &[PathBuf]) -> Self {
        let mut shown = Vec::new();
        readable.iter().for_each(|path| toolchain::needed_by(path, &mut shown));
        shown.extend(toolchain::directories());
        let turns = view::turns(&shown);
        let mut environment = toolchain::variables();
        environment.extend(std::env::join_paths(toolchain::search_path()).map(|path| ("PATH".into(), path)));
        let locale = if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" };
        environment.extend([("LANG", locale), ("TZ", "UTC")].map(|(name, value)| (name.into(), value.into())));
        // Windows cannot start much without it.
        environment
            .extend(std::env::var_os("SystemRoot").filter(|_| cfg!(windows)).map(|root| ("SystemRoot".into(), root)));
        Self {
            confinement,
            #[cfg(target_os = "linux")]
            supply: Supply::new(namespaces::Plan::new(&turns)),
            turns,
            environment,
        }
    }

    fn try_out(&self) -> io::Result<()> {
        match self.confinement {
            Confinement::None => Ok(()),
            #[cfg(target_os = "linux")]
            Confinement::Namespaces => namespaces::Namespaces::open(self.supply.plan()).map(drop),
            #[cfg(target_os = "linux")]
            Confinement::Landlock if landlock::version() > 0 => Ok(()),
            _ => Err(io::ErrorKind::Unsupported.into()),
        }
    }

    pub fn confinement(&self) -> Confinement {
        self.confinement
    }

    /// What a subject can still do for real, as a list in words; empty in namespaces.
    pub fn left_open(&self) -> Vec<&'static str> {
        match self.confinement {
            Confinement::Namespaces => Vec::new(),
            #[cfg(target_os = "linux")]
            Confinement::Landlock => landlock::left_open(),
            _ => vec!["your files", "the network", "your other processes"],
        }
    }

    /// A fresh cell, with nothing in it but `work`, `home` and `tmp`.
    pub fn cell(&self) -> io::Result<Cell<'_>> {
        let place = match self.confinement {
            #[cfg(target_os = "linux")]
            Confinement::Namespaces => Place::Namespaces(self.supply.take()?),
            _ => Place::Host(ScratchDir::new()?),
        };
        let cell = Cell { sandbox: self, place, ports: Vec::new() };
        let mut directories = Files::default();
        for name in ["work", "home", "tmp"] {
            directories.insert(Path::new(name), Content::Directory, 0o755)?;
        }
        cell.furnish(&directories)?;
        Ok(cell)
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
    /// The only ports that the subject may connect to, where it shares the host's network.
    ports: Vec<u16>,
}

impl<'a> Cell<'a> {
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
    pub fn furnish(&self, files: &Files) -> io::Result<()> {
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
        #[cfg(target_os = "linux")]
        let tracer = job.trace.clone().map(|trace| trace::begin(trace, launches.clone())).transpose()?;
        let process = Process::supervise(Streams::open(job.terminal)?, |ends| match &self.place {
            #[cfg(target_os = "linux")]
            Place::Namespaces(namespaces) => namespaces.start(&command, ends, tracer),
            #[cfg(target_os = "linux")]
            Place::Host(scratch) => {
                let rules = || landlock::for_host(&self.sandbox.turns, scratch.path(), &self.ports, &ends.1);
                let ruleset = (self.sandbox.confinement == Confinement::Landlock).then(rules).transpose()?;
                platform::spawn_under(attach(command, ends), ruleset, tracer)
            }
            #[cfg(not(target_os = "linux"))]
            Place::Host(_) => platform::spawn(attach(command, ends)),
        })?;
        Ok(Running { capture: Capture::begin(process, &job.stdin, job.limits), cell: self, launches })
    }
}

/// A job that has started.
pub struct Running<'a> {
    capture: Capture,
    cell: Cell<'a>,
    launches: Arc<Mutex<Vec<Launch>>>,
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
    /// The files are an error if they pass the limit of 256 MiB or 50,000 entries.
    pub fn finish(self) -> (Output, io::Result<Files>) {
        let mut output = self.capture.finish();
        output.launches = std::mem::take(&mut self.launches.lock().unwrap_or_else(PoisonError::into_inner));
        let mut files = Files::default();
        let root = self.cell.reach();
        // A subject may have put a link to anywhere in the place of its root.
        let is_directory = root.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
        let read = if is_directory { files.read(&root, Path::new(""), &|_| true, true) } else { Ok(()) };
        let read = read.and_then(|()| match &self.cell.place {
            #[cfg(target_os = "linux")]
            Place::Namespaces(namespaces) => namespaces.read_shared_tmp(self.cell.sandbox.supply.plan(), &mut files),
            Place::Host(_) => Ok(()),
        });
        (output, read.map(|()| files))
    }

    /// As [`Running::finish`], but ends the job now. Its end is then [`crate::End::TimedOut`].
    pub fn stop(mut self) -> (Output, io::Result<Files>) {
        self.capture.limits.deadline = Duration::ZERO;
        self.finish()
    }
}
