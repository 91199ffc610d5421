//! The standard streams of a process that speaks JSON-RPC on them.

use std::cell::RefCell;
use std::io::{Read, Write};
use std::process::Command;
use std::rc::Rc;
use std::sync::mpsc;
use std::time::Duration;

use tokio::sync::watch;

use crate::subject::Subject;

/// How long the exit status may lag behind the end of stdout, and the other way round.
pub(super) const LAG: Duration = Duration::from_millis(500);

pub(crate) struct Pipes {
    pub subject: Rc<Subject>,
    input: RefCell<Option<mpsc::Sender<Vec<u8>>>>,
    reading: watch::Receiver<()>,
}

/// What the process writes. Dropping it says that all of it has been judged.
pub(crate) struct Output {
    pub chunks: tokio::sync::mpsc::Receiver<Vec<u8>>,
    _open: watch::Sender<()>,
}

impl Pipes {
    pub fn spawn(command: Command) -> Result<(Self, Output), String> {
        let (subject, mut stdin, mut stdout) = Subject::spawn(command)?;
        let (input, written) = mpsc::channel::<Vec<u8>>();
        std::thread::spawn(move || written.iter().try_for_each(|bytes| stdin.write_all(&bytes)));
        let (read, chunks) = tokio::sync::mpsc::channel(4);
        std::thread::spawn(move || {
            let mut chunk = [0; 8192];
            while let Ok(length @ 1..) = stdout.read(&mut chunk) {
                if read.blocking_send(chunk[..length].to_vec()).is_err() {
                    return;
                }
            }
        });
        let (_open, reading) = watch::channel(());
        Ok((Self { subject: Rc::new(subject), input: RefCell::new(Some(input)), reading }, Output { chunks, _open }))
    }

    /// Never blocks: a server that does not read runs into its check's deadline. Says whether stdin is still open.
    pub fn write(&self, bytes: Vec<u8>) -> bool {
        self.input.borrow().as_ref().map(|input| input.send(bytes)).is_some()
    }

    pub fn close_stdin(&self) {
        self.input.take();
    }

    /// Shuts the server down as a client should, and hears its last words.
    pub async fn shut_down(&self) {
        self.close_stdin();
        self.subject.exits_within(LAG).await;
        self.subject.end().await;
        let _ = tokio::time::timeout(LAG, self.reading.clone().changed()).await;
    }
}
