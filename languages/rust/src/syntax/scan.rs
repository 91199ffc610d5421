//! A rough lexer for what must work where syn cannot: before a parse, and on text that does not parse.

/// Brackets may nest this deep.
pub(crate) const MAX_DEPTH: usize = 256;
/// Operators nest without brackets (`!!!x`, `a + b + …`), so the tokens of one open expression are limited too.
const MAX_OPEN_TOKENS: usize = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Token<'a> {
    Word(&'a str),
    /// Between its quotes, with escapes as written.
    Text(&'a str),
    DocLine(&'a str),
    Punct(u8),
}

/// Calls `visit` with each token and its offset.
pub(crate) fn scan<'a>(source: &'a str, mut visit: impl FnMut(Token<'a>, usize)) {
    let bytes = source.as_bytes();
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80;
    let find = |from: usize, needle: &str| source[from..].find(needle).map_or(source.len(), |at| from + at);
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at += 1;
        match (byte, bytes.get(at)) {
            (b' ' | b'\n' | b'\t' | b'\r', _) => {}
            (b'/', Some(b'/')) => {
                at = source[at..].find('\n').map_or(source.len(), |end| at + end);
                if matches!(bytes.get(start + 2), Some(b'/' | b'!')) {
                    visit(Token::DocLine(&source[start + 3..at]), start);
                }
            }
            (b'/', Some(b'*')) => at = comment_end(bytes, at + 1),
            (b'"', _) => {
                while bytes.get(at).is_some_and(|byte| *byte != b'"') {
                    at += if bytes[at] == b'\\' { 2 } else { 1 };
                }
                visit(Token::Text(&source[start + 1..at.min(source.len())]), start);
                at += 1;
            }
            (b'\'', Some(b'\\')) => {
                at = (at + 2..bytes.len()).find(|&end| bytes[end] == b'\'').map_or(at, |end| end + 1)
            }
            (b'\'', _) if bytes.get(at + 1) == Some(&b'\'') => at += 2,
            _ if is_word(byte) => {
                at += bytes[at..].iter().take_while(|byte| is_word(**byte)).count();
                let word = &source[start..at];
                let hashes =
                    if matches!(word, "r" | "br" | "cr") { bytes[at..].iter().position(|b| *b != b'#') } else { None };
                match hashes.filter(|hashes| bytes[at + hashes] == b'"') {
                    Some(hashes) => {
                        let end = find(at + hashes + 1, &format!("\"{}", "#".repeat(hashes)));
                        visit(Token::Text(&source[at + hashes + 1..end]), start);
                        at = end + hashes + 1;
                    }
                    None => visit(Token::Word(word), start),
                }
            }
            _ => visit(Token::Punct(byte), start),
        }
    }
}

fn comment_end(bytes: &[u8], mut at: usize) -> usize {
    let mut depth = 1;
    while depth > 0 && at < bytes.len() {
        match &bytes[at..] {
            [b'*', b'/', ..] => (depth, at) = (depth - 1, at + 2),
            [b'/', b'*', ..] => (depth, at) = (depth + 1, at + 2),
            _ => at += 1,
        }
    }
    at
}

/// Finds out whether a parser would have to recurse too far.
#[derive(Default)]
pub(crate) struct Nesting {
    /// For each open bracket, the counts outside it.
    outer: Vec<(usize, usize)>,
    outer_tokens: usize,
    tokens: usize,
    /// Open `<` and closure heads, which a comma does not end.
    pending: usize,
    previous: u8,
    pub too_deep: bool,
}

impl Nesting {
    pub fn see(&mut self, token: Token) {
        let byte = if let Token::Punct(byte) = token { byte } else { b'a' };
        match (self.previous, token) {
            (_, Token::DocLine(_)) => return,
            (_, Token::Punct(b'(' | b'[' | b'{')) => {
                self.outer.push((self.tokens, self.pending));
                self.outer_tokens += self.tokens;
                (self.tokens, self.pending) = (0, 0);
            }
            (_, Token::Punct(b')' | b']' | b'}')) => {
                (self.tokens, self.pending) = self.outer.pop().unwrap_or_default();
                self.outer_tokens -= self.tokens;
            }
            (_, Token::Punct(b';')) | (b'=', Token::Punct(b'>')) | (b'}', Token::Punct(b'#')) => {
                (self.tokens, self.pending) = (0, 0)
            }
            (b'}', Token::Word(word)) if word != "else" && word != "as" => (self.tokens, self.pending) = (0, 0),
            (_, Token::Punct(b',')) => self.tokens = self.pending,
            (b'<', Token::Punct(b'<')) | (_, Token::Punct(b'>')) => self.pending = self.pending.saturating_sub(1),
            (_, Token::Punct(b'<')) | (b'|', Token::Punct(b'|')) => self.pending += 1,
            _ => {}
        }
        self.tokens += 1;
        self.previous = byte;
        self.too_deep |= self.outer.len() > MAX_DEPTH || self.outer_tokens + self.tokens > MAX_OPEN_TOKENS;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn too_deep(source: &str) -> bool {
        let mut nesting = Nesting::default();
        scan(source, |token, _| nesting.see(token));
        nesting.too_deep
    }

    #[test]
    fn brackets_in_strings_and_comments_do_not_nest() {
        let open = "(".repeat(300);
        assert!(too_deep(&open));
        assert!(!too_deep(&format!(
            "\"\\\"{open}\" r#\"\"{open}\"# /* /* */ {open} */ // {open}\n{}",
            "'(' ".repeat(300)
        )));
    }

    #[test]
    fn chains_without_brackets_nest_and_lists_do_not() {
        for link in ["!", "a + ", "A<B, ", "|a, b| ", "if a {} else "] {
            assert!(too_deep(&link.repeat(20_000)), "{link}");
        }
        for item in ["1 << 2, ", "a(); ", "fn a() {} ", "A | B => 1, "] {
            assert!(!too_deep(&item.repeat(20_000)), "{item}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]
        #[test]
        fn tokens_come_in_order_from_any_text(source in "[r#\"'\\\\/*!é a\n(]{0,40}") {
            let mut offsets = Vec::new();
            scan(&source, |_, offset| offsets.push(offset));
            prop_assert!(offsets.is_sorted() && offsets.iter().all(|at| *at < source.len()));
        }
    }
}
