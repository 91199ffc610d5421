//! What `/proc` tells of sockets.

use std::fs;
use std::path::Path;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Protocol {
    Tcp,
    Udp,
}

#[derive(PartialEq)]
pub(super) enum Owner {
    Nobody,
    Run,
    Other,
}

/// Of the socket behind a link in `/proc`, if it is an internet socket.
pub(super) fn protocol(descriptor: &Path) -> Option<Protocol> {
    let mut name = [0; 32];
    rustix::fs::getxattr(descriptor, "system.sockprotoname", &mut name).ok()?;
    [(b"TCP", Protocol::Tcp), (b"UDP", Protocol::Udp)].into_iter().find(|(it, _)| name.starts_with(*it)).map(|it| it.1)
}

/// Who receives what is sent to a port of this host. `run` has the threads of the run.
pub(super) fn owner(protocol: Protocol, port: u16, run: &[u32]) -> Owner {
    const LISTENING: &str = "0A";
    let tables = if protocol == Protocol::Tcp { ["tcp", "tcp6"] } else { ["udp", "udp6"] };
    let tables = tables.map(|name| fs::read_to_string(Path::new("/proc/net").join(name)).unwrap_or_default());
    let ending = format!(":{port:04X}");
    let receiver = |row: &str| match row.split_whitespace().collect::<Vec<_>>()[..] {
        [_, local, _, state, _, _, _, _, _, inode, ..] if local.ends_with(&ending) => {
            (protocol == Protocol::Udp || state == LISTENING).then(|| format!("socket:[{inode}]"))
        }
        _ => None,
    };
    let mut receivers: Vec<String> = tables.iter().flat_map(|table| table.lines()).filter_map(receiver).collect();
    if receivers.is_empty() {
        return Owner::Nobody;
    }
    let open = run.iter().flat_map(|thread| fs::read_dir(format!("/proc/{thread}/fd")).into_iter().flatten().flatten());
    for socket in open.filter_map(|descriptor| descriptor.path().read_link().ok()) {
        receivers.retain(|receiver| Path::new(receiver) != socket);
        if receivers.is_empty() {
            return Owner::Run;
        }
    }
    Owner::Other
}
