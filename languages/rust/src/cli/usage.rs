//! Arguments that are declared by how they are typed: clap's `arg!`, and the usage strings of clap 2.

use super::draft::ArgDraft;

/// clap 2's `-c, --config=[FILE] 'Help'`, which says what `arg!` says.
pub(super) fn usage_line(arg: &mut ArgDraft, line: &str) {
    let (syntax, help) = line.split_once('\'').unwrap_or((line, ""));
    let words: Vec<String> = syntax
        .replace("...", " . ")
        .split([' ', ',', '=', '\t'])
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect();
    let help = format!("\"{}", help.trim_end().trim_end_matches('\''));
    let names_id = |word: &String| word.starts_with(['[', '<']) && words.iter().any(|other| other.starts_with('-'));
    let id =
        words.first().filter(|word| names_id(word)).map(|word| format!("{}:", word.trim_matches(['[', ']', '<', '>'])));
    usage_tokens(arg, id.iter().chain(words.iter().skip(id.iter().count())).chain([&help]).map(String::as_str));
}

/// The tokens of `arg!(id: -s --long <VALUE> ... "Help")`, where a string starts with its quote.
pub(super) fn usage_tokens<'t>(arg: &mut ArgDraft, tokens: impl Iterator<Item = &'t str>) {
    let mut spaced = String::new();
    for token in tokens {
        match token.strip_prefix('"') {
            Some(help) if !spaced.ends_with('-') && !spaced.ends_with('<') && !spaced.is_empty() => {
                arg.describe(help, true)
            }
            quoted => {
                let token = quoted.unwrap_or(token);
                // `--dry-run` and `-d -r` have the same tokens but for their dashes: a name goes on after one letter only.
                let continues = spaced.rsplit(' ').next().is_some_and(|last| {
                    last.starts_with("--") || last == "-" || last.starts_with('<') && !last.ends_with('>')
                });
                let is_new =
                    token.starts_with(['<', '[', '.']) || (token.starts_with('-') && (!continues || token.len() > 1));
                spaced += if is_new { " " } else { "" };
                spaced += token;
            }
        }
    }
    let mut value: Option<(String, bool)> = None;
    for word in spaced.split_whitespace() {
        match word.as_bytes() {
            [.., b':'] => arg.id = word.trim_end_matches(':').to_owned(),
            [b'-', b'-', ..] => arg.long = Some(word[2..].to_owned()),
            [b'-', ..] => arg.declared.short = word[1..].chars().next(),
            [b'<' | b'[', ..] => {
                value = Some((word.trim_matches(['<', '>', '[', ']']).to_owned(), word.starts_with('<')))
            }
            _ => arg.declared.repeatable = true,
        }
    }
    if let Some((name, is_required)) = value {
        arg.declared.required = is_required && arg.is_positional();
        arg.declared.value_optional = !is_required && !arg.is_positional();
        arg.declared.value = Some(name);
    }
    if arg.id.is_empty() {
        arg.id = arg
            .long
            .clone()
            .or(arg.declared.value.clone())
            .or(arg.declared.short.map(String::from))
            .unwrap_or_default();
    }
}
