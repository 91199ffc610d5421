//! The framing of stdio: one message a line.

use super::{MESSAGE_LIMIT, TooLong};

#[derive(Default)]
pub(crate) struct Lines {
    partial: Vec<u8>,
}

impl Lines {
    /// The lines that `chunk` completes, without their line feeds.
    pub fn feed(&mut self, chunk: &[u8]) -> Result<Vec<Vec<u8>>, TooLong> {
        let mut lines = Vec::new();
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            if self.partial.len() + piece.len() > MESSAGE_LIMIT {
                self.partial = Vec::new();
                return Err(TooLong);
            }
            self.partial.extend_from_slice(piece);
            if self.partial.pop_if(|byte| *byte == b'\n').is_some() {
                lines.push(std::mem::take(&mut self.partial));
            }
        }
        Ok(lines)
    }

    /// What came after the last line feed.
    pub fn rest(self) -> Option<Vec<u8>> {
        (!self.partial.is_empty()).then_some(self.partial)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_may_span_chunks() {
        let mut lines = Lines::default();
        assert_eq!(lines.feed(b"a\nb"), Ok(vec![b"a".to_vec()]));
        assert_eq!(lines.feed(b"c\n\nd"), Ok(vec![b"bc".to_vec(), Vec::new()]));
        assert_eq!(lines.rest(), Some(b"d".to_vec()));
    }
}
