//! The framing of stdio: one message a line.

use super::{MESSAGE_LIMIT, TooLong};

/// The most lines of a pretty-printed object that are put together again.
const JOINED: usize = 2000;

#[derive(Default)]
pub(crate) struct Lines {
    partial: Vec<u8>,
    /// The lines so far of an object whose first line was only its brace.
    object: Vec<Vec<u8>>,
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
                let line = std::mem::take(&mut self.partial);
                if self.object.is_empty() && line.trim_ascii_end() != b"{" {
                    lines.push(line);
                } else {
                    lines.extend(self.join(line));
                }
            }
        }
        Ok(lines)
    }

    /// Such an object is one fault, and not one for each of its lines.
    fn join(&mut self, line: Vec<u8>) -> Vec<Vec<u8>> {
        let is_last = line.trim_ascii_end() == b"}";
        let is_inside = self.object.is_empty() || line.starts_with(b" ") || line.starts_with(b"\t");
        let fits = self.object.len() < JOINED && line.len() < MESSAGE_LIMIT / JOINED;
        self.object.push(line);
        match () {
            () if is_last => vec![std::mem::take(&mut self.object).join(&b'\n')],
            () if is_inside && fits => Vec::new(),
            () => std::mem::take(&mut self.object),
        }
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
    fn a_pretty_printed_object_is_put_together_and_an_unfinished_one_is_not() {
        let mut lines = Lines::default();
        assert_eq!(lines.feed(b"{\n  1\n}\n"), Ok(vec![b"{\n  1\n}".to_vec()]));
        assert_eq!(lines.feed(b"{\n{}\n"), Ok(vec![b"{".to_vec(), b"{}".to_vec()]));
    }

    #[test]
    fn a_line_may_span_chunks() {
        let mut lines = Lines::default();
        assert_eq!(lines.feed(b"a\nb"), Ok(vec![b"a".to_vec()]));
        assert_eq!(lines.feed(b"c\n\nd"), Ok(vec![b"bc".to_vec(), Vec::new()]));
        assert_eq!(lines.rest(), Some(b"d".to_vec()));
    }
}
