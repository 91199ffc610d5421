//! The process that a client starts as its stdio server. It has no mind of its own: it reports what happens to it to
//! the mock, and does as it is told.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::{Arc, Mutex, PoisonError};

use crate::Error;

// To the mock.
pub(super) const STARTED: u8 = b'p';
pub(super) const STDIN: u8 = b'i';
pub(super) const STDIN_CLOSED: u8 = b'z';
#[cfg(unix)]
pub(super) const SIGTERM: u8 = b't';
// From the mock.
pub(super) const STDOUT: u8 = b'o';
pub(super) const STDERR: u8 = b'e';
pub(super) const EXIT: u8 = b'x';

/// A tag, a length and that many bytes.
pub(super) fn frame(tag: u8, payload: &[u8]) -> Vec<u8> {
    [&[tag][..], &(payload.len() as u32).to_be_bytes(), payload].concat()
}

/// Acts as the stdio server of the mock at `address`, and gives the status to exit with.
pub fn relay(address: &str) -> Result<u8, Error> {
    let is_local = |address: &SocketAddr| address.ip().is_loopback();
    let address = address
        .parse()
        .ok()
        .filter(is_local)
        .ok_or_else(|| Error::new(format!("`{address}` is not a loopback address")))?;
    serve(address).map_err(|error| Error::new(format!("the mock server at {address} is no longer reachable: {error}")))
}

fn serve(address: SocketAddr) -> io::Result<u8> {
    let mut socket = TcpStream::connect(address)?;
    socket.set_nodelay(true)?;
    let writer = Arc::new(Mutex::new(socket.try_clone()?));
    let report = move |tag: u8, payload: &[u8]| {
        let _ = writer.lock().unwrap_or_else(PoisonError::into_inner).write_all(&frame(tag, payload));
    };
    #[cfg(unix)]
    report_sigterm(report.clone())?;
    report(STARTED, &std::process::id().to_be_bytes());
    std::thread::spawn(move || {
        let mut chunk = [0; 8192];
        while let Ok(length @ 1..) = io::stdin().read(&mut chunk) {
            report(STDIN, &chunk[..length]);
        }
        report(STDIN_CLOSED, &[]);
    });
    loop {
        let mut head = [0; 5];
        socket.read_exact(&mut head)?;
        let mut payload = Vec::new();
        (&socket).take(u32::from_be_bytes([head[1], head[2], head[3], head[4]]).into()).read_to_end(&mut payload)?;
        // A client that has gone is no reason to exit: whether this process is ended is what is being judged.
        let _ = match head[0] {
            STDOUT => io::stdout().write_all(&payload).and_then(|()| io::stdout().flush()),
            STDERR => io::stderr().write_all(&payload),
            _ => return Ok(payload.first().copied().unwrap_or_default()),
        };
    }
}

#[cfg(unix)]
fn report_sigterm(report: impl Fn(u8, &[u8]) + Send + 'static) -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let mut signals = runtime.block_on(async { signal(SignalKind::terminate()) })?;
    std::thread::spawn(move || {
        while runtime.block_on(signals.recv()).is_some() {
            report(SIGTERM, &[]);
        }
    });
    Ok(())
}
