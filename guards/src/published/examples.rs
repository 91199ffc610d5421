//! The example command lines in a program's Markdown.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use upheld_report::Place;

use super::text::Source;
use crate::Subject;
use crate::docs;

const SHELLS: [&str; 8] = ["sh", "bash", "zsh", "fish", "shell", "console", "shell-session", "terminal"];

/// One code block.
#[cfg_attr(not(feature = "effect"), allow(dead_code))]
pub(crate) struct Example {
    pub(crate) lines: Vec<Line>,
    /// Whether its prompts or its language show that its lines are commands, and not output.
    pub(crate) is_shell: bool,
    /// It is marked as runnable: with the name of the scenario whose files it needs, or `""`.
    pub(crate) run: Option<String>,
    pub(crate) language: String,
}

pub(crate) struct Line {
    /// Without its prompt. It may span lines.
    pub(crate) text: String,
    /// The output that is shown below it.
    pub(crate) shown: Vec<String>,
    pub(crate) place: Place,
}

pub(super) fn gather(subject: &Subject) -> Vec<Example> {
    let named = &subject.surface.program.docs;
    let globs =
        if named.is_empty() { vec!["README.md", "docs/**/*.md"] } else { named.iter().map(String::as_str).collect() };
    let files = docs::named::files(&subject.dir, globs);
    let is_current_markdown = |file: &&std::path::PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_history =
            ["change", "history", "news", "release", "migrat", "upgrad"].iter().any(|it| name.starts_with(it));
        (name.ends_with(".md") || name.ends_with(".markdown"))
            && (!is_history || named.iter().any(|it| file.ends_with(it)) && !name.starts_with("change"))
    };
    let sources = files.iter().filter(is_current_markdown).filter_map(|file| Source::open(subject, file).ok());
    sources.flat_map(|source| blocks(&source)).collect()
}

fn blocks(source: &Source) -> Vec<Example> {
    let mut examples = Vec::new();
    let mut open: Option<(String, Vec<Range<usize>>)> = None;
    for (event, span) in Parser::new(&source.text).into_offset_iter() {
        match (event, &mut open) {
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))), _) => {
                open = Some((info.to_string(), Vec::new()))
            }
            (Event::Start(Tag::CodeBlock(_)), _) => open = Some(Default::default()),
            (Event::Text(_), Some((_, spans))) => spans.push(span),
            (Event::End(TagEnd::CodeBlock), Some((info, spans))) => {
                let lines: Vec<_> = spans.iter().flat_map(|span| source.text[span.clone()].lines()).collect();
                examples.extend(example(source, info, &lines));
                open = None;
            }
            _ => {}
        }
    }
    examples
}

fn example(source: &Source, info: &str, written: &[&str]) -> Option<Example> {
    let mut words = info.split([' ', ',']);
    let language = words.next().unwrap_or_default().to_lowercase();
    let run = words.find_map(|word| word.strip_prefix("run=").or((word == "run").then_some(""))).map(str::to_owned);
    let has_prompts = written.iter().any(|line| line.trim_start().starts_with("$ "));
    let is_shell = has_prompts || run.is_some() || SHELLS.contains(&language.as_str());
    if !is_shell && !language.is_empty() {
        return None;
    }
    let mut lines: Vec<Line> = Vec::new();
    let mut written = written.iter().copied();
    while let Some(line) = written.next() {
        let command = if has_prompts { line.trim_start().strip_prefix("$ ") } else { Some(line) }.map(str::trim);
        match (command, lines.last_mut()) {
            (Some(command), _) if command.is_empty() || command.starts_with('#') => {}
            (Some(command), _) => {
                let text = continued(command, &mut written);
                lines.push(Line { text, shown: Vec::new(), place: source.place_of(command) });
            }
            (None, Some(last)) => last.shown.push(line.to_owned()),
            (None, None) => {}
        }
    }
    Some(Example { lines, is_shell, run, language })
}

/// The commands of a code block, without their prompts. A quoted word may span lines.
#[cfg(feature = "effect")]
pub(crate) fn command_lines(block: &str) -> Vec<String> {
    const MOST_QUOTED_LINES: usize = 40;
    let has_prompts = block.lines().any(|line| line.trim_start().starts_with("$ "));
    let (mut commands, mut rest) = (Vec::new(), block.lines());
    while let Some(line) = rest.next() {
        let line = line.trim();
        let typed = ["$ ", "% ", "> ", "❯ "].iter().find_map(|prompt| line.strip_prefix(prompt));
        let Some(first) = typed.or((!has_prompts).then_some(line)).filter(|it| !it.starts_with('#')) else { continue };
        let command = continued(first.trim(), &mut rest);
        let longer = |count: usize| rest.clone().take(count).fold(command.clone(), |text, line| text + "\n" + line);
        let is_whole = |(_, text): &(usize, String)| text.contains("<<") || shlex::split(text).is_some();
        if let Some((count, whole)) = (0..MOST_QUOTED_LINES).map(|count| (count, longer(count))).find(is_whole) {
            rest.by_ref().take(count).for_each(drop);
            commands.push(whole);
        }
    }
    commands
}

/// A command with its continuation lines and its here-document.
fn continued<'a>(first: &str, rest: &mut impl Iterator<Item = &'a str>) -> String {
    let mut text = first.to_owned();
    while text.ends_with('\\') {
        let Some(next) = rest.next() else { break };
        text = format!("{text}\n{}", next.strip_prefix("> ").unwrap_or(next).trim_end());
    }
    let delimiter = text.split_once("<<").and_then(|(_, after)| after.split_whitespace().next());
    let delimiter =
        delimiter.map(|word| word.trim_matches(['-', '\'', '"']).to_owned()).filter(|it| !it.starts_with('<'));
    if let Some(delimiter) = delimiter {
        for line in rest {
            text = format!("{text}\n{line}");
            if line.trim() == delimiter {
                break;
            }
        }
    }
    text
}

impl Line {
    /// The words of each simple command, without redirections and the variables set in front.
    pub(crate) fn commands(&self) -> Vec<Vec<String>> {
        let joined = self.text.replace("\\\n", " ");
        let line = joined.lines().next().unwrap_or_default();
        simple_commands(line).into_iter().filter_map(|command| words(&command)).collect()
    }

    /// Whether the docs show it in order to show the error.
    pub(crate) fn shows_a_failure(&self) -> bool {
        let comment = self.text.rsplit_once(" #").map(|(_, comment)| comment);
        let speaks_of_failure = |text: &str| {
            ["error", "usage:", "invalid", "wrong", "fail", "refuse"]
                .iter()
                .any(|word| text.to_lowercase().contains(word))
        };
        self.shown.iter().take(2).map(String::as_str).chain(comment).any(speaks_of_failure)
    }
}

/// Splits at `|`, `&` and `;` outside quotes. A placeholder or a substitution becomes one word.
fn simple_commands(line: &str) -> Vec<String> {
    let piece = super::text::fixed(concat!(
        r#"'[^']*'|"(?:\\.|[^"\\])*"|\\."#,
        r"|(\$\([^)]*\)|<\([^)]*\)|`[^`]*`)",
        r"|(<\w[\w |.:/=-]*[\w.]>|<\w>)",
        r"|((?:\B\d|\b\d|&)?(?:>>?|<<?<?)&?\s*[^\s|;&]+|\s#.*)",
        r"|([|&;]+)|.",
    ));
    let mut commands = vec![String::new()];
    for found in piece.captures_iter(line) {
        let text = match (1..=4).find(|&group| found.get(group).is_some()) {
            Some(1) => "$SUBSTITUTED",
            Some(2) => "<VALUE>",
            Some(3) => " ",
            Some(_) => {
                commands.push(String::new());
                continue;
            }
            None => &found[0],
        };
        commands.last_mut().into_iter().for_each(|command| command.push_str(text));
    }
    commands
}

fn words(command: &str) -> Option<Vec<String>> {
    let is_preamble = |word: &String| ["sudo", "env", "time", "exec"].contains(&word.as_str()) || word.contains('=');
    Some(shlex::split(command)?.into_iter().skip_while(is_preamble).collect::<Vec<_>>())
        .filter(|words| !words.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commands(markdown: &str) -> Vec<String> {
        let examples = blocks(&Source { name: "README.md".into(), text: markdown.into() });
        examples.iter().flat_map(|it| &it.lines).flat_map(Line::commands).map(|words| words.join("·")).collect()
    }

    #[test]
    fn shell_syntax_is_no_argument() {
        let markdown = "```sh\nA=1 shelf add 'a | b' \\\n  --to <the shelf> 2>&1 >out | sort # why\nshelf get $(ls | head) < in\n```";
        assert_eq!(commands(markdown), ["shelf·add·a | b·--to·<VALUE>", "sort", "shelf·get·$SUBSTITUTED"]);
    }

    #[test]
    fn output_here_documents_and_other_languages_are_no_commands() {
        let markdown =
            "```console\n$ shelf --version\nshelf 1.0\n```\n```sh\ncat <<E\nshelf x\nE\n```\n```toml\nshelf = 1\n```";
        assert_eq!(commands(markdown), ["shelf·--version", "cat"]);
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded::seeded(300))]

        #[test]
        fn a_quoted_word_stays_one_word(word in "[ -&(-_a-~é]{1,12}") {
            proptest::prop_assert_eq!(commands(&format!("```sh\nshelf '{word}' | sort\n```")), [format!("shelf·{word}"), "sort".into()]);
        }

        #[test]
        fn any_block_is_read_without_a_panic(text in r#"(\$ |[a é<>|&;'"\\`(){}#\t]|<<E|\r?\n|```|> ){0,40}"#) {
            commands(&format!("```sh\n{text}"));
        }
    }
}
