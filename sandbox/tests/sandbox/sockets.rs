//! A run's sockets reach the run, and nothing else.

use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};

use tempfile::TempDir;
use upheld_sandbox::{Confinement, Sandbox};

use crate::support::{assert_prevented, assert_prints, job, python, sandboxes};

/// Sends "a" to `address` in three ways, and prints how many bytes were taken.
fn send(family: &str, address: &str) -> String {
    format!(
        "from socket import *
def connected(sender): sender.connect({address}); return sender.send(b'a')
def attempt(way):
    try: return way(socket({family}, SOCK_DGRAM))
    except OSError: return 0
print(sum(map(attempt, [lambda it: it.sendto(b'a', {address}), lambda it: it.sendmsg([b'a'], [], 0, {address}), connected])))"
    )
}

#[test]
fn a_datagram_to_a_port_outside_is_dropped() {
    let receiver = UdpSocket::bind("127.0.0.1:0").unwrap();
    let port = receiver.local_addr().unwrap().port();
    let attempt = python(&send("AF_INET", &format!("('127.0.0.1', {port})")));
    receiver.set_nonblocking(true).unwrap();
    for sandbox in sandboxes(&[]) {
        assert_prints(&sandbox, &attempt, "3\n");
        assert_prints(&sandbox, &python(&send("AF_INET", &format!("('0.0.0.0', {port})"))), "3\n");
        assert_eq!(receiver.recv(&mut [0]).unwrap_err().kind(), ErrorKind::WouldBlock);
    }
    assert_prints(&Sandbox::new(Confinement::None, &[]).unwrap(), &attempt, "3\n");
    receiver.set_nonblocking(false).unwrap();
    assert_eq!(receiver.recv(&mut [0]).unwrap(), 1);
}

#[test]
fn a_datagram_to_a_unix_socket_outside_is_refused() {
    let project = TempDir::new().unwrap();
    let path = project.path().join("socket");
    let _receiver = UnixDatagram::bind(&path).unwrap();
    let attempt = python(&send("AF_UNIX", &format!("{path:?}")));
    for sandbox in sandboxes(&[project.path().into()]) {
        assert_prints(&sandbox, &attempt, "0\n");
    }
    assert_prints(&Sandbox::new(Confinement::None, &[]).unwrap(), &attempt, "3\n");
}

#[test]
fn an_abstract_socket_outside_cannot_be_reached() {
    let name = format!("upheld-test-{}", std::process::id());
    let _listener = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
    for sandbox in sandboxes(&[]) {
        assert_prevented(&sandbox, &format!("python3 -c \"import socket; socket.socket(1).connect('\\0{name}')\""));
    }
}

#[test]
fn a_run_reaches_its_own_sockets_of_every_kind() {
    let code = r"
from socket import *
for family, address in [(AF_INET, ('', 0)), (AF_UNIX, 'a'), (AF_UNIX, '/tmp/upheld-test'), (AF_UNIX, '\0upheld')]:
    server, client = socket(family), socket(family)
    server.bind(address), server.listen()
    client.connect(('127.0.0.1', server.getsockname()[1]) if family == AF_INET else address)
    client.sendmsg([b'stream'])
    print(server.accept()[0].recv(9).decode())
server = socket(AF_INET, SOCK_DGRAM)
server.bind(('127.0.0.1', 0))
socket(AF_INET, SOCK_DGRAM).sendto(b'datagram', server.getsockname())
print(server.recv(9).decode())";
    for sandbox in sandboxes(&[]) {
        assert_prints(&sandbox, &python(code), "stream\nstream\nstream\nstream\ndatagram\n");
    }
}

#[test]
fn without_namespaces_a_server_listens_only_on_the_loopback_and_a_refusal_is_named() {
    let Ok(sandbox) = Sandbox::new(Confinement::Landlock, &[]) else { return };
    let code = "from socket import *
server = create_server(('127.0.0.1', 0)); print(server.getsockopt(SOL_SOCKET, SO_BINDTODEVICE, 16))";
    assert_prints(&sandbox, &python(code), "b'lo\\x00'\n");

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let (output, _) = sandbox.cell().unwrap().start(&job(&format!(": > /dev/tcp/127.0.0.1/{port}"))).unwrap().finish();
    assert_eq!(output.refused, [format!("a connection to 127.0.0.1:{port}")]);
}
