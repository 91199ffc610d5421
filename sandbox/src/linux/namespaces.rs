//! A run's namespaces, seen from outside.

use std::ffi::CStr;
use std::io::{self, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};

use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags};
use rustix::process::{Pid, WaitOptions};

use super::fork_server::ForkServer;
pub(crate) use super::mounts::Plan;
use super::{Tree, keeper, read_number, watch};
use crate::Files;
use crate::process::Watch;
use crate::terminal::Ends;

pub(crate) const ROOT: &str = "/tmp/upheld-cell";
pub(super) const C_ROOT: &CStr = c"/tmp/upheld-cell";
pub(super) const NEW_NAMESPACES: i32 =
    libc::CLONE_NEWUSER | libc::CLONE_NEWNS | libc::CLONE_NEWPID | libc::CLONE_NEWNET | libc::CLONE_NEWIPC;
const NAME: &str = "upheld-cell";

/// The first process, while it has not been given a command.
struct Idle {
    pid: Pid,
    line: UnixStream,
}

pub(crate) struct Namespaces {
    idle: Mutex<Option<Idle>>,
    /// Where the first process takes orders and hands out descriptors.
    counter: Mutex<UnixStream>,
    /// Keeps the files, which are in memory, after the last process is gone.
    tmp: Option<OwnedFd>,
}

/// Takes a descriptor, or the error number that was sent in its place. Does not allocate.
pub(super) fn receive_descriptor(channel: BorrowedFd) -> io::Result<OwnedFd> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let mut number = libc::EPIPE.to_ne_bytes();
    rustix::io::retry_on_intr(|| {
        rustix::net::recvmsg(channel, &mut [IoSliceMut::new(&mut number)], &mut control, RecvFlags::CMSG_CLOEXEC)
    })?;
    let descriptor = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    descriptor.ok_or(io::Error::from_raw_os_error(i32::from_ne_bytes(number)))
}

impl Namespaces {
    pub(super) fn open(server: &ForkServer) -> io::Result<Self> {
        let (line, their_line) = UnixStream::pair()?;
        let (counter, their_counter) = UnixStream::pair()?;
        let pid = server.fork(their_line.as_fd(), their_counter.as_fd())?;
        drop((their_line, their_counter));
        let tmp = receive_descriptor(counter.as_fd());
        let mut opened = Self { idle: Mutex::new(Some(Idle { pid, line })), counter: Mutex::new(counter), tmp: None };
        opened.tmp = Some(tmp?);
        Ok(opened)
    }

    pub(crate) fn tmp(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.tmp.as_ref().map_or(-1, AsRawFd::as_raw_fd)).into()
    }

    pub(crate) fn reach(&self) -> PathBuf {
        self.tmp().join(NAME)
    }

    /// Adds, as `tmp`, what a subject wrote to `/tmp` without asking TMPDIR.
    pub(crate) fn read_shared_tmp(&self, plan: &Plan, files: &mut Files, room: &mut u64) -> io::Result<()> {
        let wanted = |path: &Path| path != Path::new(NAME) && !plan.in_tmp.iter().any(|name| path == name);
        files.read(&self.tmp(), Path::new("tmp"), &wanted, true, room)
    }

    fn socket(&self, address: SocketAddr) -> io::Result<OwnedFd> {
        let mut counter = self.counter.lock().unwrap_or_else(PoisonError::into_inner);
        counter.write_all(&[if address.is_ipv6() { 6 } else { 4 }])?;
        receive_descriptor(counter.as_fd())
    }

    pub(crate) fn listen(&self, port: u16) -> io::Result<TcpListener> {
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, port));
        let socket = self.socket(address)?;
        rustix::net::sockopt::set_socket_reuseaddr(&socket, true)?;
        rustix::net::bind(&socket, &address)?;
        rustix::net::listen(&socket, 128)?;
        Ok(socket.into())
    }

    pub(crate) fn connect(&self, address: SocketAddr) -> io::Result<TcpStream> {
        let socket = self.socket(address)?;
        rustix::net::connect(&socket, &address)?;
        Ok(socket.into())
    }

    pub(crate) fn start(
        &self,
        command: &Command,
        (input, output, errors): Ends,
        tracer: Option<UnixStream>,
    ) -> io::Result<Arc<Watch>> {
        let order = encode(command, tracer.is_some())?;
        let mut counter = self.counter.lock().unwrap_or_else(PoisonError::into_inner);
        counter.write_all(&[0])?;
        for stream in [input.as_fd(), output.as_fd(), errors.as_fd()] {
            keeper::send_descriptor(counter.as_fd(), stream)?;
        }
        counter.write_all(&order)?;
        tracer.into_iter().try_for_each(|tracer| keeper::send_descriptor(counter.as_fd(), tracer.as_fd()))?;
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let failure = idle.as_ref().map_or(Ok(libc::EALREADY), |idle| read_number(&idle.line))?;
        let Some(Idle { pid, line }) = idle.take_if(|_| failure == 0) else {
            return Err(io::Error::from_raw_os_error(failure));
        };
        let keeper = pid.as_raw_nonzero().get() as u32;
        watch(Tree { keeper, subject: keeper, line })
    }
}

impl Drop for Namespaces {
    fn drop(&mut self) {
        if let Some(idle) = self.idle.get_mut().unwrap_or_else(PoisonError::into_inner).take() {
            let _ = self.counter.get_mut().unwrap_or_else(PoisonError::into_inner).shutdown(Shutdown::Both);
            let _ = rustix::io::retry_on_intr(|| rustix::process::waitpid(Some(idle.pid), WaitOptions::empty()));
        }
    }
}

/// In the form that `init::start` reads.
fn encode(command: &Command, traced: bool) -> io::Result<Vec<u8>> {
    let mut strings = vec![command.get_current_dir().unwrap_or(Path::new("/")).as_os_str().as_bytes().to_vec()];
    strings.extend([command.get_program()].into_iter().chain(command.get_args()).map(|word| word.as_bytes().to_vec()));
    let arguments = strings.len() - 1;
    strings
        .extend(command.get_envs().filter_map(|(name, value)| Some([name.as_bytes(), value?.as_bytes()].join(&b'='))));
    if strings.iter().any(|string| string.contains(&0)) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "a variable holds a NUL byte"));
    }
    let variables = strings.len() - 1 - arguments;
    let text: Vec<u8> = strings.into_iter().flat_map(|string| string.into_iter().chain([0])).collect();
    Ok([text.len(), arguments, variables, usize::from(traced)]
        .into_iter()
        .flat_map(usize::to_ne_bytes)
        .chain(text)
        .collect())
}
