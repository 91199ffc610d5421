//! A connection to a server process, through its standard streams.

use std::rc::Rc;

use super::audit::{Channel, Seen};
use super::pipes::{LAG, Output, Pipes};
use super::state::Connection;
use crate::subject::Subject;
use crate::wire::frame::Frame;
use crate::wire::lines::Lines;
use crate::wire::trace::excerpt;

impl Connection {
    pub fn launch(self: &Rc<Self>) -> Result<(), String> {
        let (pipes, mut output) = Pipes::spawn(self.target.command())?;
        let (connection, subject) = (self.clone(), pipes.subject.clone());
        let _ = self.pipes.set(pipes);
        tokio::task::spawn_local(async move {
            let cause = connection.read_stdout(&mut output, &subject).await;
            connection.lose(&cause);
        });
        Ok(())
    }

    /// Reads until no more can come, and says why.
    async fn read_stdout(self: &Rc<Self>, output: &mut Output, subject: &Subject) -> String {
        let mut lines = Lines::default();
        while let Some(chunk) = output.chunks.recv().await {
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
            self.observe(&Seen::Frame(&Frame::read(&rest)), None, &|| vec![format!("< {}", excerpt(&rest))]);
        }
        subject.stderr.drained().await;
        status.map_or("the server closed its stdout".to_owned(), |status| format!("the server exited ({status})"))
    }
}
