//! What a terminal shows, set apart from the frames that were drawn over.

use std::collections::BTreeSet;

use super::observation::lines_of;

/// Starts a line that stands for frames of one shape.
pub(super) const FRAME: &str = "(drawn over) ";

/// The lines that stay, then each shape of frame once: which frames a progress bar draws is up to the clock.
pub(crate) fn terminal_lines(bytes: &[u8]) -> Vec<String> {
    let (mut kept, mut shapes) = (Vec::new(), BTreeSet::new());
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        let text = line.strip_suffix(b"\r\n").unwrap_or(line);
        let start = text.iter().rposition(|byte| *byte == b'\r').map_or(0, |at| at + 1);
        shapes.extend(line[..start].split(|byte| *byte == b'\r').map(shape).filter(|shape| !shape.trim().is_empty()));
        kept.extend_from_slice(&line[start..]);
    }
    lines_of(&kept).into_iter().chain(shapes.into_iter().map(|shape| format!("{FRAME}{shape}"))).collect()
}

/// A frame without its numbers, and with each run of one character cut to that character.
fn shape(frame: &[u8]) -> String {
    let text = String::from_utf8_lossy(frame).replace("\x1b[2K", "");
    let mut characters: Vec<char> = text.chars().filter(|character| !character.is_ascii_digit()).collect();
    characters.dedup();
    characters.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pace_of_a_progress_bar_does_not_show() {
        let slow = terminal_lines(b"[#   ] 1/4\r[##  ] 2/4\r[### ] 3/4\rdone\n");
        assert_eq!(slow, ["done", "(drawn over) [# ] /"]);
        assert_eq!(terminal_lines(b"[##  ] 2/4\rdone\n"), slow);
    }

    #[test]
    fn a_line_end_is_no_redraw() {
        assert_eq!(terminal_lines(b"a\r\nb\n"), ["a\r", "b"]);
    }
}
