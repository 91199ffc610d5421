//! The last lines of an exchange, as a failure shows them.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

const KEPT_LINES: usize = 14;
const LINE_WIDTH: usize = 320;

#[derive(Clone, Default)]
pub(crate) struct Trace(Arc<Mutex<VecDeque<String>>>);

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

    fn push(&self, mark: char, text: &str) {
        let mut lines = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if lines.len() == KEPT_LINES {
            lines.pop_front();
        }
        lines.push_back(format!("{mark} {}", clip(text.trim_end())));
    }

    pub fn lines(&self) -> Vec<String> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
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
