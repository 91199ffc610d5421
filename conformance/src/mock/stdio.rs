//! A mock's side of a relay process, which the client takes for a stdio server.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::net::tcp::OwnedReadHalf;
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::record::ChildProcess;
use super::relay::{self, frame};
use super::rule::{Call, Rule};
use super::scenario::{Behaviour, Child};
use super::state::Mock;
use super::writer::Writer;
use crate::wire::lines::Lines;

/// How long a polite server takes to exit. A client that signals sooner has not waited.
const WINDING_DOWN: Duration = Duration::from_millis(100);
const NOISE_LINES: usize = 8192;
/// As a shell reports death by SIGTERM.
const TERMINATED: u8 = 143;

pub(super) async fn serve(mock: Arc<Mock>, rules: Arc<Vec<Rule>>, socket: TcpStream) {
    let (mut reader, mut relay_input) = socket.into_split();
    let child = mock.update(|record| {
        record.children.push(ChildProcess::default());
        record.children.len() - 1
    });
    let (writer, mut stdout) = Writer::new(&mock);
    let (exit, mut exits) = mpsc::unbounded_channel::<u8>();
    let is_first_life = !mock.record.borrow().died;
    let writing = async {
        if mock.scenario.child == Child::Noisy {
            mock.trace.remark("the server writes 512 KiB to stderr");
            let line = format!("{:63}\n", "upheld's mock is only logging");
            relay_input.write_all(&frame(relay::STDERR, line.repeat(NOISE_LINES).as_bytes())).await?;
        }
        let status = loop {
            tokio::select! {
                biased;
                Some(bytes) = stdout.recv() => relay_input.write_all(&frame(relay::STDOUT, &bytes)).await?,
                Some(status) = exits.recv() => break status,
                () = mock.until(|record| record.died && is_first_life) => break 1,
            }
        };
        mock.update(|record| record.children[child].leaving = true);
        relay_input.write_all(&frame(relay::EXIT, &[status])).await?;
        std::future::pending::<io::Result<()>>().await
    };
    // The process is gone when its end of the socket closes.
    tokio::select! {
        _ = read_relay(&mock, &rules, &mut reader, child, &writer, &exit) => {}
        _ = writing => {}
    }
    note_cut_short(&mock, child, "SIGKILL");
    mock.update(|record| record.children[child].gone = true);
}

async fn read_relay(
    mock: &Arc<Mock>,
    rules: &[Rule],
    reader: &mut OwnedReadHalf,
    child: usize,
    writer: &Writer,
    exit: &mpsc::UnboundedSender<u8>,
) -> io::Result<()> {
    let mut lines = Lines::default();
    loop {
        let (tag, length) = (reader.read_u8().await?, reader.read_u32().await?);
        let mut payload = vec![0; usize::from(u16::try_from(length).map_err(io::Error::other)?)];
        reader.read_exact(&mut payload).await?;
        mock.update(|record| record.last_heard = Some(Instant::now()));
        match tag {
            relay::STARTED => {
                mock.update(|record| record.children[child].pid = payload.try_into().map_or(0, u32::from_be_bytes));
                if mock.scenario.has(&Behaviour::StillStarting) {
                    mock.trace.remark("the server has been started, and does not answer yet");
                    mock.mark_trigger();
                }
            }
            relay::STDIN => {
                for line in lines.feed(&payload).inspect_err(|_| mock.note_overrun()).map_err(io::Error::other)? {
                    for arrival in mock.hear(None, &line, child) {
                        Call { mock, arrival: &arrival, rules }.next().deliver(writer).await;
                    }
                }
            }
            relay::STDIN_CLOSED => {
                mock.trace.remark("the server's stdin is closed");
                if matches!(mock.scenario.child, Child::Polite | Child::Noisy) {
                    let exit = exit.clone();
                    tokio::spawn(async move {
                        tokio::time::sleep(WINDING_DOWN).await;
                        exit.send(0)
                    });
                }
            }
            _ => {
                note_cut_short(mock, child, "SIGTERM");
                if mock.scenario.child != Child::Stubborn {
                    let _ = exit.send(TERMINATED);
                }
            }
        }
    }
}

fn note_cut_short(mock: &Mock, child: usize, signal: &'static str) {
    if !mock.record.borrow().children[child].leaving {
        mock.trace.remark(&format!("the server gets {signal}"));
        mock.update(|record| _ = record.children[child].cut_short.get_or_insert(signal));
    }
}
