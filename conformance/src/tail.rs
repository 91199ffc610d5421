//! The end of what a process has written to a stream.

use std::collections::VecDeque;
use std::io::{PipeReader, Read};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::watch;

use crate::wire::trace::clip;

pub(crate) const TAIL_BYTES: usize = 64 * 1024;
const TAIL_LINES: usize = 8;
/// A child of the writer may hold the stream open for ever.
const END_WAIT: Duration = Duration::from_millis(500);

/// The stream is drained so that its writer never blocks.
#[derive(Clone)]
pub(crate) struct Tail {
    stream: Arc<Stream>,
    ended: watch::Receiver<()>,
}

impl Tail {
    pub fn of(pipe: PipeReader) -> Self {
        let (open, ended) = watch::channel(());
        let stream = Arc::new(Stream { pipe, kept: Mutex::default() });
        let tail = Self { stream: stream.clone(), ended };
        std::thread::spawn(move || {
            let _open = open;
            stream.drain();
        });
        tail
    }

    /// Waits for the last bytes of a writer that has exited.
    pub async fn drained(&self) {
        let _ = tokio::time::timeout(END_WAIT, self.ended.clone().changed()).await;
    }

    pub fn text(&self) -> String {
        // On a busy machine, an answer can arrive before the draining thread has had its turn.
        #[cfg(unix)]
        self.stream.catch_up();
        String::from_utf8_lossy(self.stream.kept().bytes.make_contiguous()).into_owned()
    }

    /// How many bytes have been written so far.
    pub fn position(&self) -> usize {
        #[cfg(unix)]
        self.stream.catch_up();
        self.stream.kept().total
    }

    pub fn last_lines(&self) -> Vec<String> {
        self.lines_since(0)
    }

    /// The last of the lines that begin at `position` or later.
    pub fn lines_since(&self, position: usize) -> Vec<String> {
        let wanted = self.position().saturating_sub(position);
        let mut kept = self.stream.kept();
        let bytes = kept.bytes.make_contiguous();
        let start = bytes.len().saturating_sub(wanted);
        let starts_inside_a_line = wanted >= TAIL_BYTES || bytes[..start].last().is_some_and(|byte| *byte != b'\n');
        let text = String::from_utf8_lossy(&bytes[start..]);
        // A line whose start is lost could begin inside a secret, which would then not be recognised.
        let whole = text.lines().skip(usize::from(starts_inside_a_line));
        let lines: Vec<&str> = whole.map(str::trim_end).filter(|line| !line.is_empty()).collect();
        lines[lines.len().saturating_sub(TAIL_LINES)..].iter().map(|line| clip(line)).collect()
    }
}

struct Stream {
    pipe: PipeReader,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    bytes: VecDeque<u8>,
    total: usize,
}

impl Stream {
    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes what waits in the pipe. It reads under the lock, so that no bytes are in another thread's hands.
    #[cfg(unix)]
    fn catch_up(&self) {
        let mut kept = self.kept();
        let waiting = rustix::io::ioctl_fionread(&self.pipe).unwrap_or(0);
        let mut chunk = Vec::new();
        let _ = (&self.pipe).take(waiting).read_to_end(&mut chunk);
        append(&mut kept, &chunk);
    }

    #[cfg(unix)]
    fn drain(&self) {
        use rustix::event::{PollFd, PollFlags, poll};
        let mut ready = [PollFd::new(&self.pipe, PollFlags::IN)];
        let is_over = PollFlags::HUP | PollFlags::ERR | PollFlags::NVAL;
        while !ready[0].revents().intersects(is_over) && rustix::io::retry_on_intr(|| poll(&mut ready, None)).is_ok() {
            self.catch_up();
        }
    }

    #[cfg(not(unix))]
    fn drain(&self) {
        let mut chunk = [0; 8192];
        while let Ok(length @ 1..) = (&self.pipe).read(&mut chunk) {
            append(&mut self.kept(), &chunk[..length]);
        }
    }
}

fn append(Kept { bytes, total }: &mut Kept, chunk: &[u8]) {
    *total += chunk.len();
    bytes.extend(chunk);
    bytes.drain(..bytes.len().saturating_sub(TAIL_BYTES));
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn it_has_what_was_written_before_it_is_asked() {
        let (reader, mut writer) = std::io::pipe().unwrap();
        let tail = Tail::of(reader);
        for number in 0..500 {
            writeln!(writer, "{number}").unwrap();
            assert_eq!(tail.last_lines().pop(), Some(number.to_string()));
        }
    }

    #[tokio::test]
    async fn it_keeps_the_end_of_more_than_a_pipe_holds_and_sees_the_stream_close() {
        let (reader, mut writer) = std::io::pipe().unwrap();
        let mut tail = Tail::of(reader);
        writeln!(writer, "{}\nlast", "x".repeat(16 * TAIL_BYTES)).unwrap();
        drop(writer);
        assert!(tail.ended.changed().await.is_err());
        assert_eq!((tail.text().len(), tail.last_lines()), (TAIL_BYTES, vec!["last".to_owned()]));
    }
}
