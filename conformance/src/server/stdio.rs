//! A connection to a server process, through its standard streams.

use std::cell::RefCell;
use std::io::{Read, Write};
use std::rc::Rc;
use std::sync::mpsc;
use std::time::Duration;

use super::audit::{Channel, Seen};
use super::link::Link;
use crate::subject::Subject;
use crate::wire::lines::Lines;
use crate::wire::message::Frame;

/// How long the exit status may lag behind the end of stdout, and the other way round.
const LAG: Duration = Duration::from_millis(500);

pub(crate) struct Pipes {
    pub subject: Rc<Subject>,
    input: RefCell<Option<mpsc::Sender<Vec<u8>>>>,
    /// Closed once all of stdout has been judged.
    reading: tokio::sync::watch::Receiver<()>,
}

impl Pipes {
    /// Never blocks: a server that does not read runs into its check's deadline.
    pub fn write(&self, bytes: Vec<u8>) {
        if let Some(input) = &*self.input.borrow() {
            let _ = input.send(bytes);
        }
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

impl Link {
    pub fn launch(self: &Rc<Self>) -> Result<(), String> {
        let (subject, mut stdin, mut stdout) = Subject::spawn(self.target.command())?;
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
        let (open, reading) = tokio::sync::watch::channel(());
        let subject = Rc::new(subject);
        let _ = self.pipes.set(Pipes { subject: subject.clone(), input: RefCell::new(Some(input)), reading });
        let link = self.clone();
        tokio::task::spawn_local(async move {
            let cause = link.read_stdout(chunks, &subject).await;
            link.lose(&cause);
            drop(open);
        });
        Ok(())
    }

    /// Reads until no more can come, and says why.
    async fn read_stdout(
        self: &Rc<Self>,
        mut chunks: tokio::sync::mpsc::Receiver<Vec<u8>>,
        subject: &Subject,
    ) -> String {
        let mut lines = Lines::default();
        while let Some(chunk) = chunks.recv().await {
            match lines.feed(&chunk) {
                Ok(lines) => lines.iter().for_each(|line| self.receive(line, Channel::Only, None)),
                Err(limit) => return limit.to_string(),
            }
            // A flood must not keep the deadlines from being noticed.
            tokio::task::yield_now().await;
        }
        let status = subject.exits_within(LAG).await;
        // A message that our own signal cut short is not the server's fault.
        if let Some(rest) = lines.rest().filter(|rest| !rest.starts_with(b"{")) {
            let frame = Frame::read(&rest);
            self.audit
                .observe(self, &Seen::Frame(&frame), &|| vec![format!("< {}", crate::wire::trace::excerpt(&rest))]);
        }
        subject.stderr.drained().await;
        status.map_or("the server closed its stdout".to_owned(), |status| format!("the server ended ({status})"))
    }
}
