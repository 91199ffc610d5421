//! Paths: `/tmp` and `/dev/shm` lead into the scratch directory, and only what is in there can be changed.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, Mode, OFlags, ResolveFlags};
use rustix::io::Errno;

use super::calls::{Follow, PathAt};
use super::policy::{Decision, Refusal};
use super::thread::{Answer, Argument, Arguments, Call};
use crate::cell::SHARED_MEMORY;
use crate::view::{Turn, is_visible};

/// It only reads where a file's blocks are, though its number says that it writes.
const FS_IOC_FIEMAP: u32 = 0xc020_660b;
const IOCTL_READS: u32 = 2;

/// A directory that all users share, and the run's own in its place.
struct Private {
    shared: &'static Path,
    own: PathBuf,
    /// The entries of the shared one that stay, because the project, a toolchain or the scratch directory is in them.
    kept: Vec<OsString>,
}

impl Private {
    fn redirect(&self, path: &Path) -> Option<PathBuf> {
        let is_kept = |rest: &&Path| rest.iter().next().is_some_and(|name| self.kept.iter().any(|kept| kept == name));
        // `mkdir -p` enters `/tmp`, and goes on by relative paths.
        let back = path.strip_prefix(&self.own).ok().filter(is_kept).map(|rest| self.shared.join(rest));
        back.or_else(|| Some(self.own.join(path.strip_prefix(self.shared).ok().filter(|rest| !is_kept(rest))?)))
    }
}

pub(super) struct FileView {
    scratch: PathBuf,
    private: [Private; 2],
    turns: Vec<Turn>,
}

/// A path of a call, as the kernel will get it.
pub(super) struct Named {
    /// The link in `/proc` to the directory that a relative path starts in.
    base: PathBuf,
    pub(super) path: PathBuf,
    pub(super) is_redirected: bool,
}

fn c_string(path: PathBuf) -> Argument {
    Argument::Bytes([path.into_os_string().into_vec(), vec![0]].concat())
}

fn answer(changes: Arguments) -> Decision {
    Ok(if changes.is_empty() { Answer::Proceed } else { Answer::Change(changes) })
}

fn path_at(call: &Call, index: usize) -> Result<PathBuf, Errno> {
    let bytes = if call.args[index] == 0 { Some(Vec::new()) } else { call.memory()?.string(call.args[index]) };
    Ok(OsString::from_vec(bytes.ok_or(Errno::FAULT)?).into())
}

fn index_of(at: PathAt) -> usize {
    let (PathAt::Cwd(index) | PathAt::Dir(index)) = at;
    index
}

/// The link in `/proc` to what a thread has open.
pub(super) fn descriptor(call: &Call, fd: i32) -> PathBuf {
    match fd {
        libc::AT_FDCWD => format!("/proc/{}/cwd", call.thread).into(),
        fd => format!("/proc/{}/fd/{fd}", call.thread).into(),
    }
}

impl Named {
    fn change(self, at: PathAt) -> Option<(usize, Argument)> {
        self.is_redirected.then(|| (index_of(at), c_string(self.path)))
    }

    /// The file that the thread will find at this path.
    pub(super) fn find(&self, call: &Call, follows: bool) -> Result<OwnedFd, Errno> {
        // These would lead to the descriptors of the process that follows them.
        let own = ["/proc/self/fd", "/proc/thread-self/fd", "/dev/fd"].into_iter().find_map(|directory| {
            let mut rest = self.path.strip_prefix(directory).ok()?.iter();
            Some((rest.next()?.to_str()?.parse().ok()?, rest.as_path()))
        });
        let stream = ["/dev/stdin", "/dev/stdout", "/dev/stderr"].iter().position(|name| self.path == Path::new(name));
        let own = own.or(stream.map(|fd| (fd as i32, Path::new(""))));
        let (base, rest) = own.map_or((self.base.clone(), &*self.path), |(fd, rest)| (descriptor(call, fd), rest));
        let flags = OFlags::PATH | OFlags::CLOEXEC;
        let last = if follows { flags } else { flags | OFlags::NOFOLLOW };
        if rest.is_absolute() {
            return rustix::fs::openat2(CWD, rest, last, Mode::empty(), ResolveFlags::NO_MAGICLINKS);
        }
        let base = rustix::fs::open(base, flags, Mode::empty()).map_err(|_| Errno::BADF)?;
        if rest.as_os_str().is_empty() {
            return Ok(base);
        }
        rustix::fs::openat2(base, rest, last, Mode::empty(), ResolveFlags::NO_MAGICLINKS)
    }
}

impl FileView {
    pub(super) fn new(turns: &[Turn], scratch: &Path) -> io::Result<Self> {
        fs::create_dir(scratch.join(SHARED_MEMORY))?;
        let private = [("/tmp", "tmp"), ("/dev/shm", SHARED_MEMORY)].map(|(shared, own)| {
            let shown = turns.iter().filter(|turn| turn.visible).map(|turn| turn.path.as_path()).chain([scratch]);
            let kept = shown.filter_map(|path| path.strip_prefix(shared).ok()?.iter().next());
            let kept = kept.chain([OsStr::new("..")]).map(OsString::from).collect();
            Private { shared: Path::new(shared), own: scratch.join(own), kept }
        });
        Ok(Self { scratch: scratch.to_owned(), private, turns: turns.to_vec() })
    }

    pub(super) fn scratch(&self) -> &Path {
        &self.scratch
    }

    fn redirect(&self, absolute: &Path) -> Option<PathBuf> {
        let path = self.private.iter().find_map(|private| private.redirect(absolute))?;
        let ends_in_slash = absolute.as_os_str().as_bytes().ends_with(b"/");
        Some(if ends_in_slash { path.join("") } else { path })
    }

    pub(super) fn name(&self, call: &Call, directory: i32, given: PathBuf) -> Named {
        let base = descriptor(call, directory);
        let redirected = match given.as_os_str().as_bytes().first() {
            None => None,
            Some(b'/') => self.redirect(&given),
            Some(_) => base.read_link().ok().and_then(|directory| self.redirect(&joined(directory, &given)?)),
        };
        Named { base, is_redirected: redirected.is_some(), path: redirected.unwrap_or(given) }
    }

    fn named(&self, call: &Call, at: PathAt) -> Result<Named, Errno> {
        let directory = if let PathAt::Dir(index) = at { call.int(index - 1) } else { libc::AT_FDCWD };
        Ok(self.name(call, directory, path_at(call, index_of(at))?))
    }

    /// The path of a file that is not the run's own. Pipes, sockets and files in memory have none.
    pub(super) fn outside(&self, file: &OwnedFd) -> Result<Option<PathBuf>, Errno> {
        let path = fs::read_link(format!("/proc/self/fd/{}", file.as_raw_fd())).map_err(|_| Errno::NAMETOOLONG)?;
        let is_own = path.is_relative() || path.starts_with(&self.scratch) || rustix::fs::fstat(file)?.st_nlink == 0;
        Ok((!is_own).then_some(path))
    }

    fn check_change(&self, file: &OwnedFd) -> Result<(), Refusal> {
        // This is the error that a run in namespaces gets.
        let refusal = |path: PathBuf| Refusal::of(format!("a change to {}", path.display()), Errno::ROFS);
        self.outside(file)?.map(refusal).map_or(Ok(()), Err)
    }

    pub(super) fn use_paths(&self, call: &Call, paths: &[PathAt]) -> Decision {
        let changes = paths.iter().filter_map(|at| self.named(call, *at).map(|named| named.change(*at)).transpose());
        answer(changes.collect::<Result<_, _>>()?)
    }

    pub(super) fn open(&self, call: &Call, at: PathAt) -> Decision {
        let (named, flags) = (self.named(call, at)?, call.int(index_of(at) + 1));
        if named.path == Path::new("/dev/ptmx") {
            return Err(Refusal::of("a new pseudo-terminal", Errno::ACCESS));
        }
        // Before Linux 6.2, Landlock takes this for reading.
        if flags & libc::O_TRUNC != 0 && flags & libc::O_ACCMODE == libc::O_RDONLY {
            named.find(call, true).map_or(Ok(()), |file| self.check_change(&file))?;
        }
        answer(Vec::from_iter(named.change(at)))
    }

    pub(super) fn execute(&self, call: &Call, at: PathAt) -> Decision {
        let named = self.named(call, at)?;
        // The kernel looks for a script's interpreter by itself, in the real `/tmp`.
        if let Some(interpreter) = interpreter_of(&named.base.join(&named.path))
            && self.redirect(&interpreter).is_some()
        {
            return Err(Refusal::of(format!("a script that starts with `#!{}`", interpreter.display()), Errno::NOENT));
        }
        answer(Vec::from_iter(named.change(at)))
    }

    /// The kernel follows a link by itself, so its target is redirected when it is made.
    pub(super) fn symlink(&self, call: &Call, at: PathAt) -> Decision {
        let target = self.redirect(&path_at(call, 0)?).map(|target| (0, c_string(target)));
        answer(target.into_iter().chain(self.named(call, at)?.change(at)).collect())
    }

    /// Before its version 2.34, glibc uses `/dev/shm` only if that is a file system in memory.
    pub(super) fn file_system(&self, call: &Call) -> Decision {
        let is_shared_memory = path_at(call, 0)? == Path::new("/dev/shm");
        if is_shared_memory { Ok(Answer::Proceed) } else { self.use_paths(call, &[PathAt::Cwd(0)]) }
    }

    /// A hidden directory looks empty, as it does in namespaces.
    pub(super) fn list(&self, call: &Call) -> Decision {
        let is_hidden = self.outside(&self.open_file(call)?)?.is_some_and(|path| !is_visible(&self.turns, &path));
        Ok(if is_hidden { Answer::Return(0) } else { Answer::Proceed })
    }

    pub(super) fn change(&self, call: &Call, at: PathAt, follow: Follow) -> Decision {
        let follows = match follow {
            Follow::Always => true,
            Follow::Never => false,
            Follow::ByFlags(index) => call.int(index) & libc::AT_SYMLINK_NOFOLLOW == 0,
        };
        let named = self.named(call, at)?;
        self.check_change(&named.find(call, follows)?)?;
        answer(Vec::from_iter(named.change(at)))
    }

    fn open_file(&self, call: &Call) -> Result<OwnedFd, Errno> {
        self.name(call, call.int(0), PathBuf::new()).find(call, true)
    }

    pub(super) fn change_open(&self, call: &Call) -> Decision {
        self.check_change(&self.open_file(call)?).map(|()| Answer::Proceed)
    }

    /// `ioctl` sets flags, versions and more of a file that is open only for reading.
    pub(super) fn control(&self, call: &Call) -> Decision {
        let request = call.int(1) as u32;
        if request >> 30 == IOCTL_READS || request == FS_IOC_FIEMAP {
            return Ok(Answer::Proceed);
        }
        self.change_open(call)
    }
}

/// `directory` has no links in it, so a leading `..` can be taken off it. `None` if nothing else is left: a walk up
/// the tree must get past `/tmp`.
fn joined(mut directory: PathBuf, relative: &Path) -> Option<PathBuf> {
    let mut rest = relative.as_os_str().as_bytes();
    while let Some(below) = rest.strip_prefix(b"../") {
        directory.pop();
        rest = below;
    }
    (!matches!(rest, b"" | b"." | b"..")).then(|| directory.join(OsStr::from_bytes(rest)))
}

fn interpreter_of(script: &Path) -> Option<PathBuf> {
    let mut start = Vec::new();
    script.is_file().then(|| fs::File::open(script))?.ok()?.take(256).read_to_end(&mut start).ok()?;
    let mut words = start.strip_prefix(b"#!")?.split(u8::is_ascii_whitespace);
    Some(OsStr::from_bytes(words.find(|word| !word.is_empty())?).into())
}
