//! Sockets reach only the run itself and its mocks, and cannot be reached from another host.

use std::ffi::OsStr;
use std::mem::offset_of;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::ffi::OsStrExt;

use rustix::io::Errno;

use super::files::{FileView, descriptor};
use super::policy::{Decision, Refusal};
use super::sockets::{self, Owner, Protocol};
use super::thread::{Answer, Argument, Call};

const SO_BINDTOIFINDEX: u64 = 62;
const LOOPBACK_INDEX: i32 = 1;
const MOST_PARTS: usize = 1024;

pub(super) struct Network<'a> {
    pub(super) call: &'a Call,
    pub(super) run: &'a [u32],
    pub(super) files: &'a FileView,
    pub(super) ports: &'a [u16],
}

/// Where something that is sent to an address goes.
enum Route {
    AsGiven,
    /// To this address in its place.
    Instead(Vec<u8>),
    /// In namespaces nobody would listen there, and the sender of a datagram would not be told.
    Nowhere,
}

fn family(address: &[u8]) -> Option<i32> {
    Some(u16::from_ne_bytes(*address.first_chunk()?).into())
}

/// An IPv4 socket reads an address without a family as its own kind.
fn internet(address: &[u8]) -> Option<SocketAddr> {
    let ip = match family(address)? {
        libc::AF_INET | libc::AF_UNSPEC => IpAddr::from(*address.get(4..)?.first_chunk::<4>()?),
        libc::AF_INET6 => IpAddr::from(*address.get(8..)?.first_chunk::<16>()?).to_canonical(),
        _ => return None,
    };
    Some(SocketAddr::new(ip, u16::from_be_bytes(*address.get(2..)?.first_chunk()?)))
}

fn unix(name: &[u8]) -> Result<Vec<u8>, Refusal> {
    let address = [&(libc::AF_UNIX as u16).to_ne_bytes(), name].concat();
    if address.len() > size_of::<libc::sockaddr_un>() {
        let what = "a Unix socket whose name is too long once it is moved to the scratch directory";
        return Err(Refusal::of(what, Errno::NAMETOOLONG));
    }
    Ok(address)
}

/// Passes `address` at `index`, and its length after it.
fn with_address(index: usize, address: Vec<u8>) -> Answer {
    Answer::Change(vec![(index + 1, Argument::Number(address.len() as u64)), (index, Argument::Bytes(address))])
}

impl Network<'_> {
    fn protocol(&self) -> Option<Protocol> {
        sockets::protocol(&descriptor(self.call, self.call.int(0)))
    }

    fn address(&self, pointer: u64, length: u32) -> Result<Vec<u8>, Errno> {
        if pointer == 0 {
            return Ok(Vec::new());
        }
        let length = (length as usize).min(size_of::<libc::sockaddr_storage>());
        self.call.memory()?.bytes(pointer, length).ok_or(Errno::FAULT)
    }

    /// The address that stands for that of a Unix socket. With `must_exist`, it has to be one of the run.
    fn own_unix(&self, address: &[u8], must_exist: bool) -> Result<Option<Vec<u8>>, Refusal> {
        match address.get(2..).unwrap_or_default() {
            [] => Ok(None),
            // The scratch directory's path in front of an abstract name keeps it apart from all others.
            [0, name @ ..] => {
                let prefix = self.files.scratch().as_os_str().as_bytes();
                (!name.starts_with(prefix)).then(|| unix(&[&[0], prefix, name].concat())).transpose()
            }
            path => {
                let path = OsStr::from_bytes(path.split(|byte| *byte == 0).next().unwrap_or_default());
                let named = self.files.name(self.call, libc::AT_FDCWD, path.into());
                if must_exist && let Some(path) = self.files.outside(&named.find(self.call, true)?)? {
                    return Err(Refusal::of(format!("a connection to {}", path.display()), Errno::ACCESS));
                }
                named.is_redirected.then(|| unix(named.path.as_os_str().as_bytes())).transpose()
            }
        }
    }

    fn route(&self, address: &[u8]) -> Result<Route, Refusal> {
        if family(address) == Some(libc::AF_UNIX) {
            return Ok(self.own_unix(address, true)?.map_or(Route::AsGiven, Route::Instead));
        }
        let Some(target) = internet(address) else { return Ok(Route::AsGiven) };
        let protocol = self.protocol().ok_or(Errno::AFNOSUPPORT)?;
        let refusal = |error| Err(Refusal::of(format!("a connection to {target}"), error));
        if !(target.ip().is_loopback() || target.ip().is_unspecified()) {
            return refusal(Errno::NETUNREACH);
        }
        if protocol == Protocol::Tcp && self.ports.contains(&target.port()) {
            return Ok(Route::AsGiven);
        }
        match (sockets::owner(protocol, target.port(), self.run), protocol) {
            (Owner::Run, _) => Ok(Route::AsGiven),
            (_, Protocol::Udp) => Ok(Route::Nowhere),
            (Owner::Nobody, _) => Err(Errno::CONNREFUSED.into()),
            (Owner::Other, _) => refusal(Errno::CONNREFUSED),
        }
    }

    pub(super) fn socket(&self) -> Decision {
        let kind = self.call.int(1) & !(libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK);
        match (self.call.int(0), kind, self.call.int(2)) {
            // Without capabilities, the routing socket can only list interfaces and routes.
            (libc::AF_UNIX, ..)
            | (libc::AF_NETLINK, _, libc::NETLINK_ROUTE)
            | (libc::AF_INET | libc::AF_INET6, libc::SOCK_STREAM, 0 | libc::IPPROTO_TCP)
            | (libc::AF_INET | libc::AF_INET6, libc::SOCK_DGRAM, 0 | libc::IPPROTO_UDP) => Ok(Answer::Proceed),
            // Go asks for this first, and then takes TCP.
            (_, _, libc::IPPROTO_MPTCP) => Err(Errno::PROTONOSUPPORT.into()),
            _ => Err(Refusal::of("a socket other than TCP, UDP and Unix", Errno::PROTONOSUPPORT)),
        }
    }

    pub(super) fn bind(&self) -> Decision {
        let address = self.address(self.call.args[1], self.call.args[2] as u32)?;
        if family(&address) == Some(libc::AF_UNIX) {
            return Ok(self.own_unix(&address, false)?.map_or(Answer::Proceed, |own| with_address(1, own)));
        }
        // Two sockets that share a port would share what arrives there.
        if let Some((protocol, port)) = self.protocol().zip(internet(&address).map(|local| local.port()))
            && port != 0
            && !(protocol == Protocol::Tcp && self.ports.contains(&port))
            && sockets::owner(protocol, port, self.run) == Owner::Other
        {
            return Err(Refusal::of(format!("port {port}, which another process has"), Errno::ADDRINUSE));
        }
        self.listen()
    }

    /// Ties the socket to the loopback first, so that one which listens on every address is still not reached.
    pub(super) fn listen(&self) -> Decision {
        let index = LOOPBACK_INDEX.to_ne_bytes().to_vec();
        let arguments = vec![
            (1, Argument::Number(libc::SOL_SOCKET as u64)),
            (2, Argument::Number(SO_BINDTOIFINDEX)),
            (4, Argument::Number(index.len() as u64)),
            (3, Argument::Bytes(index)),
        ];
        Ok(self.protocol().map_or(Answer::Proceed, |_| Answer::Precede(super::calls::SETSOCKOPT, arguments)))
    }

    pub(super) fn connect(&self) -> Decision {
        let mut address = self.address(self.call.args[1], self.call.args[2] as u32)?;
        // This undoes a connection.
        if family(&address) == Some(libc::AF_UNSPEC) {
            return Ok(Answer::Proceed);
        }
        Ok(match self.route(&address)? {
            Route::AsGiven => Answer::Proceed,
            Route::Instead(own) => with_address(1, own),
            // Nobody can listen on port 0.
            Route::Nowhere => {
                address[2..4].fill(0);
                with_address(1, address)
            }
        })
    }

    pub(super) fn send_to(&self) -> Decision {
        Ok(match self.route(&self.address(self.call.args[4], self.call.args[5] as u32)?)? {
            Route::AsGiven => Answer::Proceed,
            Route::Instead(own) => with_address(4, own),
            Route::Nowhere => Answer::Return(self.call.args[2] as i64),
        })
    }

    /// The length of the first message, if that goes nowhere.
    fn dropped_length(&self) -> Result<Option<usize>, Refusal> {
        let memory = self.call.memory()?;
        let word = |start: u64, offset: usize| memory.word(start.wrapping_add(offset as u64)).ok_or(Errno::FAULT);
        let field = |offset: usize| word(self.call.args[1], offset);
        let name = field(offset_of!(libc::msghdr, msg_name))? as u64;
        match self.route(&self.address(name, field(offset_of!(libc::msghdr, msg_namelen))? as u32)?)? {
            Route::AsGiven => Ok(None),
            Route::Instead(_) => Err(Refusal::of("`sendmsg` to an abstract socket or one in /tmp", Errno::CONNREFUSED)),
            Route::Nowhere => {
                let parts = field(offset_of!(libc::msghdr, msg_iov))? as u64;
                let length = |part| word(parts, part * size_of::<libc::iovec>() + offset_of!(libc::iovec, iov_len));
                let mut lengths = (0..field(offset_of!(libc::msghdr, msg_iovlen))?.min(MOST_PARTS)).map(length);
                Ok(Some(lengths.try_fold(0, |sum: usize, length| length.map(|length| sum.saturating_add(length)))?))
            }
        }
    }

    pub(super) fn send_message(&self) -> Decision {
        Ok(self.dropped_length()?.map_or(Answer::Proceed, |length| Answer::Return(length as i64)))
    }

    /// Sends only the first. The result tells the caller so, and it sends the others again.
    pub(super) fn send_messages(&self) -> Decision {
        if self.call.int(2) == 0 {
            return Ok(Answer::Proceed);
        }
        let Some(length) = self.dropped_length()? else { return Ok(Answer::Change(vec![(2, Argument::Number(1))])) };
        let sent = self.call.args[1] + offset_of!(libc::mmsghdr, msg_len) as u64;
        self.call.write(sent, &(length as u32).to_ne_bytes())?;
        Ok(Answer::Return(1))
    }

    /// Joining is announced on the network.
    pub(super) fn join_group(&self) -> Decision {
        match (self.call.int(1), self.call.int(2)) {
            (libc::IPPROTO_IP, libc::IP_ADD_MEMBERSHIP | libc::IP_ADD_SOURCE_MEMBERSHIP)
            | (libc::IPPROTO_IPV6, libc::IPV6_ADD_MEMBERSHIP)
            | (libc::IPPROTO_IP | libc::IPPROTO_IPV6, libc::MCAST_JOIN_GROUP | libc::MCAST_JOIN_SOURCE_GROUP) => {
                Err(Refusal::of("multicast", Errno::NODEV))
            }
            _ => Ok(Answer::Proceed),
        }
    }
}
