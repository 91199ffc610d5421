//! How the runs of one program are confined on this system.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

#[cfg(target_os = "linux")]
use crate::linux::{landlock, namespaces, supply::Supply};
use crate::view::{self, Turn};
use crate::{Cell, Quota, toolchain};

/// How much a run is kept from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Confinement {
    /// User, mount, PID, IPC and network namespaces.
    Namespaces,
    /// Landlock, and a tracer that judges the system calls which Landlock does not.
    Landlock,
    /// Where a run cannot be traced.
    LandlockAlone,
    /// Only scratch directories, a cleared environment and the quota.
    None,
}

/// The plan that every run of one program follows.
pub struct Sandbox {
    confinement: Confinement,
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub(crate) turns: Vec<Turn>,
    #[cfg(target_os = "linux")]
    pub(crate) supply: Supply,
    pub(crate) environment: Vec<(OsString, OsString)>,
    quota: Quota,
}

impl Sandbox {
    /// The strongest confinement that this system grants. Besides the system and the toolchains on PATH, subjects
    /// can read `readable`, and what the programs among those paths need in order to start.
    pub fn strongest(readable: &[PathBuf]) -> Self {
        let mut sandbox = Self::plan(Confinement::None, readable);
        for confinement in
            [Confinement::Namespaces, Confinement::Landlock, Confinement::LandlockAlone, Confinement::None]
        {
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
        let quota = Quota::default();
        Self {
            confinement,
            quota,
            #[cfg(target_os = "linux")]
            supply: Supply::new(namespaces::Plan::new(&turns, quota)),
            turns,
            environment,
        }
    }

    fn try_out(&self) -> io::Result<()> {
        match self.confinement {
            Confinement::None => Ok(()),
            #[cfg(target_os = "linux")]
            Confinement::Namespaces => self.supply.try_out(),
            #[cfg(target_os = "linux")]
            Confinement::LandlockAlone if landlock::version() > 0 => Ok(()),
            // Only a run that is traced up to the start of its program learns that there is none.
            #[cfg(target_os = "linux")]
            Confinement::Landlock => {
                let (cell, job) = (self.cell()?, crate::Job::new("missing", crate::Limits::new(Default::default())));
                let missing =
                    |error: io::Error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) };
                cell.start(&job).map(drop).or_else(missing)
            }
            _ => Err(io::ErrorKind::Unsupported.into()),
        }
    }

    /// In the place of the default quota.
    pub fn with_quota(mut self, quota: Quota) -> Self {
        #[cfg(target_os = "linux")]
        if quota != self.quota {
            self.supply = Supply::new(namespaces::Plan::new(&self.turns, quota));
        }
        self.quota = quota;
        self
    }

    pub fn quota(&self) -> Quota {
        self.quota
    }

    pub fn confinement(&self) -> Confinement {
        self.confinement
    }

    /// What a subject can still do for real, as a list in words; empty where it is confined.
    pub fn left_open(&self) -> Vec<&'static str> {
        match self.confinement {
            Confinement::Namespaces | Confinement::Landlock => Vec::new(),
            #[cfg(target_os = "linux")]
            Confinement::LandlockAlone => landlock::left_open(),
            _ => vec!["your files", "the network", "your other processes"],
        }
    }

    /// A fresh cell, with nothing in it but `work`, `home` and `tmp`.
    pub fn cell(&self) -> io::Result<Cell<'_>> {
        Cell::new(self)
    }
}
