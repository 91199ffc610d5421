//! Values for `primaryLocationLineHash`, by which GitHub knows an alert again in a later run.

use std::collections::HashMap;

/// How many characters, from the start of a line, go into its hash.
const SPAN: usize = 100;
const END_OF_FILE: u16 = u16::MAX;

/// The fingerprint of each line, as `upload-sarif` computes it; that action warns of any other value.
pub(super) fn of_lines(text: &str) -> Vec<String> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace([' ', '\t'], "");
    let units: Vec<u16> = text.encode_utf16().chain([END_OF_FILE]).collect();
    let starts = (0..units.len()).filter(|&at| at == 0 || units[at - 1] == u16::from(b'\n'));
    let mut seen: HashMap<u64, usize> = HashMap::new();
    let fingerprint = |start: usize| {
        let span = units[start..].iter().copied().chain(std::iter::repeat(0)).take(SPAN);
        let hash = span.fold(0_u64, |hash, unit| hash.wrapping_mul(37).wrapping_add(unit.into()));
        format!("{hash:x}:{}", seen.entry(hash).and_modify(|count| *count += 1).or_insert(1))
    };
    starts.map(fingerprint).collect()
}

/// For a problem that its line does not tell from others. This is FNV-1a, which no release of Rust will change.
pub(super) fn of_name(name: &str) -> String {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    format!("{:x}", name.bytes().fold(0xcbf2_9ce4_8422_2325, step))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_hash_as_they_do_in_githubs_action() {
        let expected = ["e11621dccfecac57:1", "d3e55eec1e107698:1", "c129715d7a2bc9a3:1"];
        assert_eq!(of_lines("[flag.all]\r\n\tabout = \"Älle 🦀\"\n"), expected);
    }

    #[test]
    fn equal_stretches_are_numbered() {
        let all = of_lines(&format!("{}\n", "x".repeat(SPAN)).repeat(2));
        assert_eq!(all[0].replace(":1", ":2"), all[1]);
    }
}
