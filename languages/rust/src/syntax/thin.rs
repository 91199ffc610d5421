//! Takes out of a file, before it is parsed, what no rule reads: test modules, and doc comments that are no help text.
//! Every line and column of the rest stays where it is.

use std::ops::Range;

use super::scan::Token;

/// The derives whose doc comments are help texts, or describe settings.
pub(super) fn shows_docs(derive: &str) -> bool {
    matches!(
        derive,
        "Parser" | "Clap" | "Args" | "Subcommand" | "StructOpt" | "FromArgs" | "Deserialize" | "ValueEnum" | "ArgEnum"
    )
}

const TEST_MODULE: [Token; 8] = [
    Token::Punct(b'#'),
    Token::Punct(b'['),
    Token::Word("cfg"),
    Token::Punct(b'('),
    Token::Word("test"),
    Token::Punct(b')'),
    Token::Punct(b']'),
    Token::Word("mod"),
];

#[derive(Default)]
pub(super) struct Thinner {
    /// The open braces.
    depth: usize,
    in_derive: bool,
    /// The depth of the item whose doc comments are kept.
    documented: Option<usize>,
    /// Where each doc comment starts that is not kept; those from `undecided` on belong to the next item.
    docs: Vec<usize>,
    undecided: usize,
    /// How much of [`TEST_MODULE`] has just been seen.
    matched: usize,
    /// The depth and the start of the test module that is open.
    in_tests: Option<(usize, usize)>,
    tests: Vec<Range<usize>>,
}

impl Thinner {
    pub fn see(&mut self, token: Token, at: usize) {
        match token {
            Token::DocLine(_) if self.documented.is_none() => self.docs.push(at),
            Token::Word("derive") => self.in_derive = true,
            Token::Word(word) if self.in_derive && shows_docs(word) && self.documented.is_none() => {
                self.documented = Some(self.depth);
                self.docs.truncate(self.undecided);
            }
            // It may be a route's handler.
            Token::Word("async") => self.docs.truncate(self.undecided),
            Token::Punct(b']') => self.in_derive = false,
            Token::Punct(b'{') => {
                if self.matched > TEST_MODULE.len() {
                    self.in_tests.get_or_insert((self.depth, at + 1));
                }
                (self.depth, self.undecided) = (self.depth + 1, self.docs.len());
            }
            Token::Punct(b'}') => {
                (self.depth, self.undecided) = (self.depth.saturating_sub(1), self.docs.len());
                // A brace may close inside the item's attributes, but then more of the item follows.
                self.documented.take_if(|depth| *depth > self.depth);
                self.tests.extend(self.in_tests.take_if(|(depth, _)| *depth == self.depth).map(|(_, start)| start..at));
            }
            Token::Word("fn" | "impl") => _ = self.documented.take_if(|depth| *depth == self.depth),
            _ => {}
        }
        self.matched = match TEST_MODULE.get(self.matched) {
            Some(next) if *next == token => self.matched + 1,
            None if self.matched == TEST_MODULE.len() => self.matched + 1,
            _ => usize::from(token == TEST_MODULE[0]),
        };
    }

    pub fn apply(self, source: &str) -> String {
        let line_end = |start: usize| source[start..].find('\n').map_or(source.len(), |end| start + end);
        let mut unread: Vec<Range<usize>> = self.docs.into_iter().map(|start| start..line_end(start)).collect();
        unread.extend(self.tests);
        unread.sort_by_key(|part| part.start);
        let (mut thinned, mut done) = (String::with_capacity(source.len()), 0);
        for part in unread {
            if part.start < done {
                continue;
            }
            thinned.push_str(&source[done..part.start]);
            let text = &source[part.clone()];
            thinned.extend(text.matches('\n'));
            if !source[part.end..].starts_with('\n') {
                thinned.extend(text.chars().rev().take_while(|c| *c != '\n').map(|_| ' '));
            }
            done = part.end;
        }
        thinned + &source[done..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn thinned(source: &str) -> String {
        let mut thinner = Thinner::default();
        super::super::scan::scan(source, |token, at| thinner.see(token, at));
        thinner.apply(source)
    }

    #[test]
    fn only_the_docs_of_parsed_types_stay() {
        let kept = "/// a\n#[derive(Parser)]\n#[command(name = { N })]\n/// b\nstruct A {\n/// c\nf: fn() }\n";
        assert_eq!(
            thinned(&format!("/// x\nfn x() {{}}\n{kept}fn y() {{\n/// y\n}}")),
            format!("\nfn x() {{}}\n{kept}fn y() {{\n\n}}")
        );
    }

    #[test]
    fn a_test_module_is_emptied_and_keeps_its_lines() {
        assert_eq!(
            thinned("#[cfg(test)] mod t {\n/// x\n\"}é\" {}\n\"é\" } mod u { a }"),
            "#[cfg(test)] mod t {\n\n\n    } mod u { a }"
        );
        assert_eq!(thinned("#[cfg(test)] mod t; fn a() { b }"), "#[cfg(test)] mod t; fn a() { b }");
    }
}
