//! A mock's side of a relay process, which the client takes for a stdio server.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use hyper::HeaderMap;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::net::tcp::OwnedReadHalf;
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::outlet::Outlet;
use super::plan::{Child, Opening};
use super::record::Life;
use super::relay::{self, frame};
use super::{Due, Mock};
use crate::wire::lines::Lines;

/// How long a polite server takes to exit. A client that signals sooner has not waited.
const WINDING_DOWN: Duration = Duration::from_millis(100);
const NOISE_LINES: usize = 8192;
/// As a shell reports death by SIGTERM.
const TERMINATED: u8 = 143;

impl Mock {
    pub(super) async fn serve_relay(self: Arc<Self>, socket: TcpStream) {
        let (mut reader, mut writer) = socket.into_split();
        let child = self.update(|record| {
            record.children.push(Life::default());
            record.children.len() - 1
        });
        let (outlet, mut stdout) = Outlet::new();
        let (exit, mut exits) = mpsc::unbounded_channel::<u8>();
        let is_first_life = !self.record.borrow().died;
        let writing = async {
            if self.plan.child == Child::Noisy {
                self.trace.remark("the server writes 512 KiB to stderr");
                let line = format!("{:63}\n", "upheld's mock is only logging");
                writer.write_all(&frame(relay::STDERR, line.repeat(NOISE_LINES).as_bytes())).await?;
            }
            let status = loop {
                tokio::select! {
                    biased;
                    Some(bytes) = stdout.recv() => writer.write_all(&frame(relay::STDOUT, &bytes)).await?,
                    Some(status) = exits.recv() => break status,
                    () = self.until(|record| record.died && is_first_life) => break 1,
                }
            };
            self.update(|record| record.children[child].leaving = true);
            writer.write_all(&frame(relay::EXIT, &[status])).await?;
            std::future::pending::<io::Result<()>>().await
        };
        // The process is gone when its end of the socket closes.
        tokio::select! {
            _ = self.read_relay(&mut reader, child, &outlet, &exit) => {}
            _ = writing => {}
        }
        self.note_cut_short(child, "SIGKILL");
        self.update(|record| record.children[child].gone = true);
    }

    async fn read_relay(
        self: &Arc<Self>,
        reader: &mut OwnedReadHalf,
        child: usize,
        outlet: &Outlet,
        exit: &mpsc::UnboundedSender<u8>,
    ) -> io::Result<()> {
        let mut lines = Lines::default();
        loop {
            let (tag, length) = (reader.read_u8().await?, reader.read_u32().await?);
            let mut payload = vec![0; usize::from(u16::try_from(length).map_err(io::Error::other)?)];
            reader.read_exact(&mut payload).await?;
            self.update(|record| record.last_heard = Some(Instant::now()));
            match tag {
                relay::STARTED => {
                    self.update(|record| record.children[child].pid = payload.try_into().map_or(0, u32::from_be_bytes));
                    if self.plan.opening == Opening::StillStarting {
                        self.trace.remark("the server has been started, and does not answer yet");
                        self.reach_point();
                    }
                }
                relay::STDIN => {
                    for line in lines.feed(&payload).inspect_err(|_| self.note_overrun()).map_err(io::Error::other)? {
                        self.answer_line(&line, child, outlet).await;
                    }
                }
                relay::STDIN_CLOSED => {
                    self.trace.remark("the server's stdin is closed");
                    if matches!(self.plan.child, Child::Polite | Child::Noisy) {
                        let exit = exit.clone();
                        tokio::spawn(async move {
                            tokio::time::sleep(WINDING_DOWN).await;
                            exit.send(0)
                        });
                    }
                }
                _ => {
                    self.note_cut_short(child, "SIGTERM");
                    if self.plan.child != Child::Stubborn {
                        let _ = exit.send(TERMINATED);
                    }
                }
            }
        }
    }

    fn note_cut_short(&self, child: usize, signal: &'static str) {
        if !self.record.borrow().children[child].leaving {
            self.trace.remark(&format!("the server gets {signal}"));
            self.update(|record| _ = record.children[child].cut_short.get_or_insert(signal));
        }
    }

    async fn answer_line(self: &Arc<Self>, line: &[u8], child: usize, outlet: &Outlet) {
        for arrival in self.hear(None, "", &HeaderMap::new(), line, child) {
            match self.due(&arrival) {
                Due::Twisted(response) => {
                    let (mock, outlet) = (self.clone(), outlet.clone());
                    tokio::spawn(async move { mock.play(outlet, response).await });
                }
                Due::Cued(response) => {
                    let (mock, outlet) = (self.clone(), outlet.clone());
                    tokio::spawn(async move { mock.follow_cue(&arrival, outlet, response).await });
                }
                Due::Response(response) => outlet.respond(self, response).await,
                other => {
                    if let Some(message) = other.into_message() {
                        outlet.send(self, &message).await;
                    }
                }
            }
        }
    }
}
