//! All that one run showed, as lines.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::SystemTime;

use upheld_sandbox::{Content, End, Entry, Files, Launch};

use crate::runner::http::Answer;
use crate::runner::upstream::Request;

/// Past these a stream or file is compared by its hash, which no mask can steady.
const MAX_BYTES: usize = 1 << 20;
const MAX_LINE: usize = 4000;
const MAX_BINARY: usize = 64 << 10;
const ROW: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Channel {
    Status,
    Stdout,
    Stderr,
    Terminal,
    Files,
    Requests,
    /// A server's answer to the call under test.
    Answer,
    /// Its answers to the other calls.
    Served,
}

impl Channel {
    pub(crate) const ALL: [Self; 8] = [
        Self::Status,
        Self::Stdout,
        Self::Stderr,
        Self::Terminal,
        Self::Files,
        Self::Requests,
        Self::Answer,
        Self::Served,
    ];

    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Status => "the exit status",
            Self::Stdout => "stdout",
            Self::Stderr => "stderr",
            Self::Terminal => "the terminal",
            Self::Files => "files",
            Self::Requests => "upstream requests",
            Self::Answer => "the answer",
            Self::Served => "what is served",
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Observation {
    /// An error says why the run came to no end that can be compared.
    pub(crate) end: Result<End, String>,
    pub(crate) lines: [Vec<String>; Channel::ALL.len()],
    pub(crate) survivors: Vec<String>,
    /// With only the variables that the run itself was not given.
    pub(crate) launches: Vec<Launch>,
    /// By the sandbox.
    pub(crate) refused: Vec<String>,
    pub(crate) requests: Vec<Request>,
    pub(crate) answers: Vec<Answer>,
}

impl Observation {
    pub(crate) fn new(end: Result<End, String>) -> Self {
        let mut lines: [Vec<String>; Channel::ALL.len()] = Default::default();
        lines[Channel::Status as usize].extend(end.iter().map(End::to_string));
        Self {
            end,
            lines,
            survivors: Vec::new(),
            launches: Vec::new(),
            refused: Vec::new(),
            requests: Vec::new(),
            answers: Vec::new(),
        }
    }

    pub(crate) fn on(&self, channel: Channel) -> &[String] {
        &self.lines[channel as usize]
    }

    /// Whether they differ in more than numbers, ids and spacing.
    pub(crate) fn differs_in_words(&self, other: &Self, channel: Channel) -> bool {
        fn words(lines: &[String]) -> impl Iterator<Item = &str> {
            let all = lines.iter().flat_map(|line| line.split_whitespace());
            all.filter(|word| !word.contains(|character: char| character.is_ascii_digit()))
        }
        self.on(channel) != other.on(channel) && !words(self.on(channel)).eq(words(other.on(channel)))
    }

    pub(crate) fn succeeded(&self) -> bool {
        self.end == Ok(End::Exited(0))
    }

    /// It printed a result, changed a file or sent a request.
    pub(crate) fn has_results(&self) -> bool {
        [Channel::Stdout, Channel::Files, Channel::Requests].iter().any(|channel| !self.on(*channel).is_empty())
    }

    /// The words that it shows. The more there are, the more a member can change.
    pub(crate) fn vocabulary(&self) -> HashSet<&str> {
        let lines = self.lines.iter().skip(1).flatten();
        lines.flat_map(|line| line.split(|it: char| !it.is_alphabetic())).filter(|word| !word.is_empty()).collect()
    }

    /// What a person would have read, complaints first.
    pub(crate) fn printed(&self) -> impl Iterator<Item = &String> {
        [Channel::Stderr, Channel::Terminal, Channel::Stdout].into_iter().flat_map(|channel| self.on(channel))
    }

    #[cfg(test)]
    pub(crate) fn of(status: i32, stdout: &str, stderr: &str) -> Self {
        let mut observation = Self::new(Ok(End::Exited(status)));
        observation.lines[Channel::Stdout as usize] = stdout.lines().map(String::from).collect();
        observation.lines[Channel::Stderr as usize] = stderr.lines().map(String::from).collect();
        observation
    }
}

/// Loses nothing: two byte strings that differ give lines that differ.
pub(crate) fn lines_of(bytes: &[u8]) -> Vec<String> {
    let (kept, rest) = bytes.split_at(bytes.len().min(MAX_BYTES));
    let pieces = kept.split_inclusive(|byte| *byte == b'\n').flat_map(|line| line.chunks(MAX_LINE));
    let mut lines: Vec<String> = pieces.map(|line| text_of(line.strip_suffix(b"\n").unwrap_or(line))).collect();
    if !rest.is_empty() {
        let mut hasher = DefaultHasher::new();
        rest.hash(&mut hasher);
        lines.push(format!("({} more bytes, hash {:016x})", rest.len(), hasher.finish()));
    } else if kept.last().is_some_and(|byte| *byte != b'\n') {
        lines.push("(no line end)".to_owned());
    }
    lines
}

/// A small binary file is taken byte by byte, so that a time in it masks no more than its own bytes.
fn content_lines(bytes: &[u8]) -> Vec<String> {
    if bytes.len() > MAX_BINARY || !bytes.contains(&0) || str::from_utf8(bytes).is_ok() {
        return lines_of(bytes);
    }
    let rows = bytes.chunks(ROW).enumerate().filter(|(_, row)| row.iter().any(|byte| *byte != 0));
    let dump = |(index, row): (usize, &[u8])| {
        row.iter().fold(format!("at {}:", index * ROW), |line, byte| format!("{line} {byte:02x}"))
    };
    [format!("{} bytes", bytes.len())].into_iter().chain(rows.map(dump)).collect()
}

fn text_of(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}

/// The path as the subject would write it.
fn shown(path: &Path) -> String {
    let text = path.to_string_lossy().replace('\\', "/");
    match text.split_once('/') {
        Some(("work", rest)) => rest.to_owned(),
        Some(("home", rest)) => format!("~/{rest}"),
        Some(("tmp", rest)) => format!("$TMPDIR/{rest}"),
        _ => format!("../{text}"),
    }
}

/// What became of the files. A time counts only where it was set to something other than the present.
pub(crate) fn changes(before: &Files, after: &Files, started: SystemTime) -> Vec<String> {
    let gone = before.iter().filter(|(path, _)| after.get(path).is_none());
    let mut lines: Vec<String> = gone.map(|(path, _)| format!("{} (removed)", shown(path))).collect();
    let is_cache = |path: &Path| path.iter().any(|part| part == "__pycache__");
    for (path, entry) in after.iter().filter(|(path, _)| path.iter().count() > 1 && !is_cache(path)) {
        let unchanged = |old: &Entry| {
            let is_link = matches!(entry.content, Content::Link(_));
            let dated = matches!(entry.content, Content::Bytes(_)) && old.modified != entry.modified;
            old.content == entry.content && (is_link || old.mode == entry.mode) && !dated
        };
        if before.get(path).is_some_and(unchanged) {
            continue;
        }
        let (name, mode) = (shown(path), entry.mode);
        let seconds = |time: SystemTime| time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_secs());
        let present = seconds(started).saturating_sub(2)..=seconds(SystemTime::now()) + 2;
        let date = Some(seconds(entry.modified)).filter(|date| !present.contains(date));
        let date = date.map(|date| format!(", dated {date}")).unwrap_or_default();
        lines.push(match &entry.content {
            Content::Bytes(_) => format!("{name} (mode {mode:o}{date})"),
            Content::Directory => format!("{name}/ (mode {mode:o})"),
            Content::Link(target) => format!("{name} (link to {})", target.display()),
            Content::HardLink(first) => format!("{name} (same file as {})", shown(first)),
            _ => format!("{name} (special file)"),
        });
        if let Content::Bytes(bytes) = &entry.content {
            lines.extend(content_lines(bytes).into_iter().map(|line| format!("{name}: {line}")));
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_ends_and_broken_text_are_kept_apart() {
        assert_ne!(lines_of(b"a"), lines_of(b"a\n"));
        assert_ne!(lines_of(b"a\r\n"), lines_of(b"a\n"));
        assert_ne!(lines_of(b"\xfe\n"), lines_of(b"\xff\n"));
    }

    #[test]
    fn a_difference_past_the_cap_still_shows() {
        let long = |last| [vec![b'\n'; MAX_BYTES], vec![last]].concat();
        assert!(lines_of(&long(b'a')) != lines_of(&long(b'b')));
    }
}
