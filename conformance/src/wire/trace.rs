//! An exchange, as a failure shows it: the lines around the moment that a check is about, and the last ones.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const KEPT_LINES: usize = 16;
const BEFORE_MARK: usize = 3;
const AFTER_MARK: usize = 8;
const LINE_WIDTH: usize = 320;

#[derive(Clone, Default)]
pub(crate) struct Trace(Arc<Mutex<Lines>>);

#[derive(Default)]
struct Lines {
    kept: VecDeque<String>,
    /// How many of the first lines stay, whatever follows.
    pinned: usize,
    left_out: usize,
}

impl Trace {
    /// Something that went to the subject.
    pub fn sent(&self, text: &str) {
        self.push('>', text);
    }

    /// Something that came from the subject.
    pub fn received(&self, text: &str) {
        self.push('<', text);
    }

    /// Something that happened beside the wire.
    pub fn remark(&self, text: &str) {
        self.push('*', text);
    }

    /// Keeps the lines around this moment. Only the first mark counts.
    pub fn mark(&self) {
        let mut lines = self.lock();
        if lines.pinned == 0 {
            let earlier = lines.kept.len().saturating_sub(BEFORE_MARK);
            lines.kept.drain(..earlier);
            (lines.pinned, lines.left_out) = (lines.kept.len() + AFTER_MARK, 0);
        }
    }

    fn push(&self, sign: char, text: &str) {
        let lines = &mut *self.lock();
        if lines.kept.len() == KEPT_LINES {
            lines.kept.remove(lines.pinned);
            lines.left_out += 1;
        }
        lines.kept.push_back(format!("{sign} {}", clip(text.trim_end())));
    }

    fn lock(&self) -> MutexGuard<'_, Lines> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn lines(&self) -> Vec<String> {
        let lines = self.lock();
        let mut shown = Vec::from(lines.kept.clone());
        if lines.left_out > 0 && lines.pinned > 0 {
            shown.insert(lines.pinned, format!("* {} more", lines.left_out));
        }
        shown
    }
}

pub(crate) fn clip(text: &str) -> String {
    match text.char_indices().nth(LINE_WIDTH) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The start of some bytes, as text.
pub(crate) fn excerpt(bytes: &[u8]) -> String {
    clip(String::from_utf8_lossy(&bytes[..bytes.len().min(4 * LINE_WIDTH + 4)]).trim_end())
}

pub(crate) fn brief(value: &serde_json::Value) -> String {
    clip(&value.to_string())
}
