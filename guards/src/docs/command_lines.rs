//! The shell commands in a piece of text.

/// What may stand before a program's name without being the program.
const WRAPPERS: &[&str] = &["sudo", "time", "env", "exec", "nohup", "xargs", "RUN", "run:", "-", "then", "do", "!"];

#[derive(Debug, PartialEq)]
pub(crate) struct CommandLine {
    /// Counted from 0, in the text.
    pub line: usize,
    /// Without its directory and `.exe`.
    pub program: String,
    pub args: Vec<String>,
    /// A prompt shows that it is typed, and is no output.
    pub prompted: bool,
}

fn without_prompt(line: &str) -> Option<&str> {
    ["$ ", "% ", "❯ ", "> ", "➜ ", "PS> "].iter().find_map(|prompt| line.trim_start().strip_prefix(prompt))
}

/// Where some lines have a prompt, the others are output.
pub(crate) fn find(text: &str) -> Vec<CommandLine> {
    let has_prompts = text.lines().any(|line| line.trim_start().starts_with("$ "));
    let mut found = Vec::new();
    let mut lines = text.lines().enumerate();
    while let Some((number, line)) = lines.next() {
        let typed = without_prompt(line);
        let mut joined = typed.unwrap_or(line).to_owned();
        while joined.ends_with('\\')
            && let Some((_, next)) = lines.next()
        {
            joined.pop();
            joined += next;
        }
        if typed.is_some() || !has_prompts {
            found.extend(commands(&joined).into_iter().filter_map(|words| command(words, number, typed.is_some())));
        }
    }
    found
}

/// The servers that a sample of an MCP client's configuration starts. The sample may be a fragment.
pub(crate) fn in_client_configuration(text: &str) -> Vec<CommandLine> {
    fn after_colon<T: serde::de::DeserializeOwned>(text: &str) -> Option<T> {
        serde_json::Deserializer::from_str(text.trim_start().strip_prefix(':')?).into_iter().next()?.ok()
    }
    let server = |(at, key): (usize, &str)| {
        let (between, args) =
            text[at + key.len()..].split_once("\"args\"").filter(|(between, _)| !between.contains('}'))?;
        let words = [after_colon(between)?].into_iter().chain(after_colon::<Vec<String>>(args)?);
        // As in a shell, text with a space is a value.
        let words = words.map(|word: String| if word.contains(' ') { "…".to_owned() } else { word });
        command(words.collect(), text[..at + key.len() + between.len()].matches('\n').count(), true)
    };
    text.match_indices("\"command\"").filter_map(server).collect()
}

/// The words of each command of a pipeline or list. Quoted text is never a flag, so it is kept only as a value.
fn commands(line: &str) -> Vec<Vec<String>> {
    let mut all: Vec<Vec<String>> = vec![Vec::new()];
    let (mut word, mut outer, mut brackets) = (String::new(), Vec::new(), 0usize);
    let mut substituted = Vec::new();
    let mut letters = line.chars().chain([' ']);
    while let Some(letter) = letters.next() {
        match letter {
            '"' | '\'' => {
                let quoted: String = letters.by_ref().take_while(|close| *close != letter).collect();
                let inner = quoted.split_once("$(").filter(|_| letter == '"').and_then(|(_, it)| it.split_once(')'));
                substituted.extend(inner.into_iter().flat_map(|(inner, _)| commands(inner)));
                word.push('…');
            }
            '\\' => word.extend(letters.next().map(|_| '…')),
            '#' if word.is_empty() => break,
            '|' if brackets > 0 => word.push(letter),
            ' ' | '\t' | '|' | ';' | '&' | '(' | ')' | '`' => {
                let is_inner = letter == '(' && word.ends_with(['$', '<', '=']);
                if let Some(current) = all.last_mut().filter(|_| !word.is_empty()) {
                    current.push(std::mem::take(&mut word));
                }
                match letter {
                    '(' if is_inner => outer.extend(all.pop()),
                    ')' if let Some(resumed) = outer.pop() => {
                        all.push(resumed);
                        continue;
                    }
                    ' ' | '\t' => continue,
                    _ => {}
                }
                all.push(Vec::new());
            }
            _ => {
                brackets =
                    if letter == '[' { brackets + 1 } else { brackets.saturating_sub(usize::from(letter == ']')) };
                word.push(letter);
            }
        }
    }
    all.extend(substituted);
    all
}

fn command(words: Vec<String>, line: usize, prompted: bool) -> Option<CommandLine> {
    let mut words = words.into_iter().skip_while(|word| {
        WRAPPERS.contains(&word.as_str())
            || word.split_once('=').is_some_and(|(name, _)| upheld_facts::words::is_shouted(name))
    });
    let first = words.next()?;
    // `/shelf retry` is said to a bot.
    let is_for_a_chat = first.rfind('/') == Some(0);
    let program = if is_for_a_chat { &first } else { first.rsplit('/').next()? }.trim_end_matches(".exe").to_owned();
    let is_redirection =
        |word: &String| word.trim_start_matches(['1', '2']).starts_with('>') || word == "<" || word.starts_with("<<");
    Some(CommandLine { line, program, args: words.take_while(|word| !is_redirection(word)).collect(), prompted })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn words(text: &str) -> Vec<String> {
        find(text)
            .into_iter()
            .map(|found| format!("{} {}", found.program, found.args.join(" ")).trim().to_owned())
            .collect()
    }

    #[test]
    fn each_flag_stays_with_its_own_program() {
        assert_eq!(words("A_B=1 sudo ./bin/a --x | b --y && c 'd --e' > f # --g"), ["a --x", "b --y", "c …"]);
        assert_eq!(words("a --x $(b --y) --z"), ["b --y", "a --x $ --z"]);
        assert_eq!(words(r#"a "in $(b --y)" '$(c --z)'"#), ["a … …", "b --y"]);
    }

    #[test]
    fn output_below_a_prompt_is_no_command() {
        assert_eq!(words("$ a \\\n  --x\na --y"), ["a --x"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]
        #[test]
        fn any_text_gives_lines_that_exist(text in "[a$ \\\\'\"()|#\\[\\]\né-]{0,60}") {
            prop_assert!(find(&text).iter().all(|found| found.line < text.lines().count()));
        }
    }
}
