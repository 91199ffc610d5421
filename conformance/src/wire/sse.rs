//! An incremental parser of server-sent events. Unlike a client's, it keeps events without data, leaves the data's
//! bytes undecoded and has a size limit.

use super::{MESSAGE_LIMIT, TooLong};

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Event {
    pub name: Option<String>,
    pub id: Option<String>,
    pub retry: Option<u64>,
    pub data: Option<Vec<u8>>,
}

impl Event {
    /// The data of an event that carries a message.
    pub fn message(&self) -> Option<&[u8]> {
        let is_message = matches!(self.name.as_deref(), None | Some("" | "message"));
        self.data.as_deref().filter(|data| is_message && !data.is_empty())
    }
}

#[derive(Default)]
pub(crate) struct Parser {
    line: Vec<u8>,
    event: Event,
    after_return: bool,
    past_first_line: bool,
}

impl Parser {
    /// The events that `chunk` completes.
    pub fn feed(&mut self, chunk: &[u8]) -> Result<Vec<Event>, TooLong> {
        let mut events = Vec::new();
        for piece in chunk.split_inclusive(|byte| matches!(byte, b'\r' | b'\n')) {
            let second_half = self.after_return && piece == b"\n";
            self.after_return = piece.ends_with(b"\r");
            if self.line.len() + self.event.data.as_ref().map_or(0, Vec::len) + piece.len() > MESSAGE_LIMIT {
                return Err(TooLong);
            }
            if second_half {
                continue;
            }
            self.line.extend_from_slice(piece);
            if self.line.pop_if(|byte| matches!(byte, b'\r' | b'\n')).is_some() {
                events.extend(self.end_line());
            }
        }
        Ok(events)
    }

    fn end_line(&mut self) -> Option<Event> {
        let whole = std::mem::take(&mut self.line);
        let first = !std::mem::replace(&mut self.past_first_line, true);
        let line = whole.strip_prefix("\u{feff}".as_bytes()).filter(|_| first).unwrap_or(&whole);
        if line.is_empty() {
            return Some(std::mem::take(&mut self.event)).filter(|event| *event != Event::default());
        }
        let mut parts = line.splitn(2, |byte| *byte == b':');
        let (field, value) = (parts.next()?, parts.next().unwrap_or_default());
        let value = value.strip_prefix(b" ").unwrap_or(value);
        let text = || String::from_utf8_lossy(value).into_owned();
        match (field, &mut self.event.data) {
            (b"event", _) => self.event.name = Some(text()),
            (b"id", _) if !value.contains(&0) => self.event.id = Some(text()),
            (b"retry", _) if value.iter().all(u8::is_ascii_digit) => self.event.retry = text().parse().ok(),
            (b"data", Some(data)) => data.extend_from_slice(&[b"\n", value].concat()),
            (b"data", None) => self.event.data = Some(value.to_vec()),
            _ => {}
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The standard's algorithm over a whole stream, as plainly as it can be written.
    fn reference(stream: &[u8]) -> Vec<(Option<String>, Vec<u8>)> {
        // One character for each byte, so that broken UTF-8 stays as it is.
        let text: String =
            stream.strip_prefix(b"\xef\xbb\xbf").unwrap_or(stream).iter().copied().map(char::from).collect();
        let bytes = |text: &str| text.chars().map(|character| character as u8).collect::<Vec<u8>>();
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let (mut events, mut name, mut data) = (Vec::new(), None, Vec::new());
        for line in text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')) {
            let (field, value) = line.split_once(':').unwrap_or((line, ""));
            let value = value.strip_prefix(' ').unwrap_or(value);
            match field {
                "event" => name = Some(String::from_utf8_lossy(&bytes(value)).into_owned()),
                "data" => data.push(value),
                _ if line.is_empty() => {
                    events.extend((!data.is_empty()).then(|| (name.clone(), bytes(&data.join("\n")))));
                    (name, data) = (None, Vec::new());
                }
                _ => {}
            }
        }
        events
    }

    fn stream() -> impl Strategy<Value = Vec<u8>> {
        let words =
            ["data", "data: ", "event:", "id:", "retry:", ":", " ", "\n", "\n\n", "\r", "\r\n", "\u{feff}", "€", "7"];
        let word = prop::sample::select(words.to_vec()).prop_map(|word| word.as_bytes().to_vec());
        let piece = prop_oneof![9 => word, 1 => prop::collection::vec(any::<u8>(), 0..4)];
        prop::collection::vec(piece, 0..60).prop_map(|pieces| pieces.concat())
    }

    #[test]
    fn neither_a_line_nor_an_event_grows_past_the_limit() {
        let line = [b"data:".as_slice(), &[b'x'; 1 << 20]].concat();
        for chunk in [line.clone(), [line, b"\n".to_vec()].concat()] {
            let mut parser = Parser::default();
            assert_eq!((0..70).position(|_| parser.feed(&chunk) == Err(TooLong)), Some(63));
        }
    }

    proptest! {
        // `PROPTEST_CASES` turns these into a fuzzer.
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_stream_in_any_chunks_is_read_as_the_standard_says(stream in stream(), size in 1..24usize) {
            let mut parser = Parser::default();
            let events = stream.chunks(size).flat_map(|chunk| parser.feed(chunk).unwrap());
            let read: Vec<_> = events.filter_map(|event| Some((event.name, event.data?))).collect();
            prop_assert_eq!(read, reference(&stream));
        }

        #[test]
        fn neither_line_ends_nor_chunks_change_the_events(end in "\r|\n|\r\n", size in 1..40usize) {
            let stream = "\u{feff}id: 7\ndata:\n\n: hello\n\nevent: beat\ndata: x\n\nretry:5\ndata:{é\ndata:  }\n\ndata: cut";
            let mut parser = Parser::default();
            let events: Vec<Event> =
                stream.replace('\n', &end).as_bytes().chunks(size).flat_map(|chunk| parser.feed(chunk).unwrap()).collect();
            let messages: Vec<_> = events.iter().map(Event::message).collect();
            prop_assert_eq!(messages, [None, None, Some("{é\n }".as_bytes())]);
            prop_assert_eq!((events[0].id.as_deref(), events[2].retry), (Some("7"), Some(5)));
        }
    }
}
