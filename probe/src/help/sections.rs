//! The summary, the positional arguments and the subcommands of a help text.

use indexmap::IndexMap;
use upheld_registry::{Argument, Command, Flag};

use super::options::{from_column, indent};

/// The first paragraph of prose.
pub(super) fn about(lines: &[&str], program: &str) -> String {
    let is_prose = |line: &&&str| {
        line.trim_start().starts_with(char::is_alphabetic)
            && indent(line) <= 2
            && !line.to_lowercase().trim_start().starts_with("usage")
            && !line.contains("  or:")
    };
    let before_sections =
        lines.iter().take_while(|line| !line.ends_with(':') || line.to_lowercase().starts_with("usage: "));
    let is_version = |line: &str| {
        line.strip_prefix(program).is_some_and(|rest| rest.trim_start_matches([' ', 'v']).starts_with(char::is_numeric))
    };
    let mut from_first = before_sections.skip_while(|line| !is_prose(line) || is_version(line));
    let goes_on = |line: &&&str| {
        !line.is_empty()
            && indent(line) <= 2
            && !line.to_lowercase().starts_with("usage")
            && !line.trim_start().starts_with('-')
    };
    let first = from_first.next();
    first.into_iter().chain(from_first.take_while(goes_on)).map(|line| line.trim()).collect::<Vec<_>>().join(" ")
}

/// The names that cobra lists for the page's own command.
pub(super) fn aliases(lines: &[&str]) -> Vec<String> {
    let names = sections(lines, |heading| heading == "aliases").into_iter().flatten().flat_map(|line| line.split(','));
    names.map(str::trim).filter(|name| is_word(name)).map(String::from).collect()
}

/// The outermost entries of `body`: the left column, and the description.
fn entries<'a>(body: &[&'a str]) -> Vec<(&'a str, String)> {
    let margin = body.iter().filter(|line| !line.is_empty()).map(|line| indent(line)).min().unwrap_or_default();
    let mut entries: Vec<(&str, String)> = Vec::new();
    for line in body.iter().filter(|line| !line.is_empty()) {
        match entries.last_mut().filter(|_| indent(line) > margin) {
            Some((_, description)) => *description = format!("{description} {}", line.trim()).trim().to_owned(),
            None => {
                let (left, description) = line.trim().split_once("  ").unwrap_or((line.trim(), ""));
                entries.push((left, description.trim().to_owned()));
            }
        }
    }
    entries
}

/// The entries of `body` whose description stands below them, each with its lines.
fn laid_out<'a>(body: &[&'a str]) -> Vec<(&'a str, Vec<&'a str>)> {
    let margin = body.iter().filter(|line| !line.is_empty()).map(|line| indent(line)).min().unwrap_or_default();
    let entries = body.chunk_by(|_, next| next.is_empty() || indent(next) > margin);
    let lines = |entry: &[&'a str]| {
        let column = entry[1..].iter().find(|line| !line.is_empty()).map(|line| indent(line))?;
        (!entry[0].trim().contains("  ")).then_some(())?;
        Some((entry[0].trim(), entry[1..].iter().map(|line| from_column(line, column)).collect()))
    };
    entries.filter_map(lines).collect()
}

/// The indented lines under each heading that `is_wanted`.
fn sections<'a, 'l>(lines: &'l [&'a str], is_wanted: impl Fn(&str) -> bool) -> Vec<&'l [&'a str]> {
    let is_heading = |line: &str| {
        indent(line) <= 3
            && (line.ends_with(':') || line.split_whitespace().count() <= 2)
            && !line.trim().contains("  ")
    };
    let headings = lines
        .iter()
        .enumerate()
        .filter(|(_, line)| is_heading(line) && is_wanted(line.trim().to_lowercase().trim_end_matches(':')));
    let body = |(at, heading): (usize, &&str)| {
        let rest = &lines[at + 1..];
        // A framed section ends at its lower edge, which has become an empty line.
        let goes_on =
            |line: &&&str| if indent(heading) > 0 { !line.is_empty() } else { line.is_empty() || indent(line) > 0 };
        &rest[..rest.iter().take_while(goes_on).count()]
    };
    headings.map(body).collect()
}

/// The lines under argparse's `{add,list}`, and the names in the braces.
fn subparsers<'a, 'l>(lines: &'l [&'a str]) -> Option<(&'l [&'a str], Vec<&'a str>)> {
    let usage = lines.iter().take_while(|line| !line.is_empty()).flat_map(|line| line.split_whitespace());
    let usage: Vec<&str> = usage.collect();
    let name = usage.windows(2).find(|pair| pair[1] == "..." && !pair[0].contains('['))?[0];
    let at = lines.iter().position(|line| indent(line) == 2 && line.split_whitespace().next() == Some(name))?;
    let body = &lines[at + 1..];
    let names =
        name.strip_prefix('{').map(|names| names.trim_end_matches('}').split(',').collect()).unwrap_or_default();
    Some((&body[..body.iter().take_while(|line| indent(line) >= 4).count()], names))
}

fn is_word(name: &str) -> bool {
    name.starts_with(char::is_lowercase)
        && !name.ends_with(':')
        && name.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c))
}

pub(super) fn commands(lines: &[&str], program: &str) -> IndexMap<String, Command> {
    let (described, braced) = subparsers(lines).unwrap_or_default();
    let described = &described[described.iter().position(|line| indent(line) == 4).unwrap_or(described.len())..];
    let bodies = sections(lines, |heading| heading.ends_with("commands") || heading.ends_with("commands are"));
    let mut commands: IndexMap<String, Command> = IndexMap::new();
    for (left, about) in bodies.into_iter().chain([described]).flat_map(entries) {
        // yargs repeats the whole command line.
        let words = left.split(' ').take_while(|word| !word.starts_with(['<', '[']));
        let left =
            if left.starts_with(&format!("{program} ")) { words.skip(1).last().unwrap_or_default() } else { left };
        let mut names = left
            .split(['<', '['])
            .next()
            .unwrap_or_default()
            .split([',', '|', '(', ')'])
            .map(str::trim)
            .filter(|name| !name.is_empty());
        let Some(name) = names.next().filter(|name| is_word(name)) else { continue };
        let mut command = Command::default();
        command.about = about;
        let noted = super::notes::aliases(&mut command.about);
        command.aliases = names.map(String::from).chain(noted).filter(|name| is_word(name)).collect();
        commands.entry(name.to_owned()).or_insert(command);
    }
    for name in braced.into_iter().filter(|name| is_word(name)) {
        if !commands.values().any(|command| command.aliases.iter().any(|alias| alias == name)) {
            commands.entry(name.to_owned()).or_default();
        }
    }
    commands
}

/// The flags that stand outside all brackets in the usage, where that has a single form.
pub(super) fn required_flags(lines: &[&str]) -> Vec<String> {
    let mut usage = lines.iter().skip_while(|line| !line.to_lowercase().starts_with("usage: "));
    let Some(first) = usage.next() else { return Vec::new() };
    let wrapped: Vec<&str> =
        usage.take_while(|line| indent(line) > 1 && (indent(line) > 6 || line.contains("or:"))).copied().collect();
    let program = first.split_whitespace().nth(1).unwrap_or_default();
    if wrapped.iter().any(|line| line.split_whitespace().any(|word| word == program)) {
        return Vec::new();
    }
    let mut depth = 0;
    let is_outside = |character: &char| {
        depth += i32::from("[(<{".contains(*character)) - i32::from("])>}".contains(*character));
        depth == 0
    };
    let outside: String = format!("{first} {}", wrapped.join(" ")).chars().filter(is_outside).collect();
    let flags =
        outside.split([' ', '=']).filter(|word| word.starts_with('-') && !outside.contains('|') && *word != "-m");
    flags.map(String::from).collect()
}

pub(super) fn arguments(lines: &[&str]) -> IndexMap<String, Argument> {
    let usage =
        lines.iter().skip_while(|line| !line.to_lowercase().contains("usage")).take_while(|line| !line.is_empty());
    let usage = usage.copied().collect::<Vec<_>>().join(" ");
    let has_subparsers =
        |left: &str| left.starts_with('{') || (usage.contains(&format!(" {left} ...")) && subparsers(lines).is_some());
    let bodies =
        sections(lines, |heading| ["arguments", "args", "positional arguments", "positionals"].contains(&heading));
    let descriptions: IndexMap<_, _> = bodies.iter().flat_map(|body| laid_out(body)).collect();
    let mut listed: Vec<(&str, String)> = bodies.into_iter().flat_map(entries).collect();
    if listed.is_empty() {
        // click and GNU name them only in the usage line.
        let first = lines
            .iter()
            .find(|line| line.starts_with("Usage: "))
            .filter(|line| !usage.contains(" or: ") && !line.contains(" -") && !line.contains("[-"));
        let is_generic = |word: &&str| {
            ["OPTION", "COMMAND", "ARGS", "FLAG"].iter().any(|generic| word.to_uppercase().contains(generic))
        };
        let words = first.into_iter().flat_map(|line| line.split(' ').skip(2)).filter(|word| !is_generic(word));
        listed.extend(
            words
                .filter(|word| word.starts_with(['<', '[']) || !word.contains(char::is_lowercase))
                .map(|word| (word, String::new())),
        );
    }
    let argument = |(left, about): (&str, String)| {
        let name = left.trim_matches(['<', '>', '[', ']', '.']);
        let is_written = |forms: &[String]| forms.iter().any(|form| usage.contains(form));
        let mut argument = Argument::default();
        argument.repeatable = left.contains("...") || is_written(&[format!("{name} ..."), format!("{name}...")]);
        let is_first_of_many = is_written(&[format!(" {name} [{name} ")]);
        argument.required = is_first_of_many
            || !(left.starts_with('[') || is_written(&[format!("[{name}]"), format!("[{name} "), format!("[{name}.")]));
        let (about, default) = about
            .split_once("[default: ")
            .map_or((about.as_str(), None), |(about, rest)| (about, rest.split(']').next()));
        (argument.about, argument.default) = (about.trim_end().to_owned(), default.map(String::from));
        let on_one_line = vec![argument.about.as_str()];
        let mut read = Flag::default();
        read.value = Some(name.to_owned());
        super::notes::describe(&mut read, descriptions.get(left).unwrap_or(&on_one_line));
        let (summary, more) = read.about.split_once("\n\n").unwrap_or((&read.about, ""));
        if !more.is_empty() || read.env.is_some() || !read.choices.is_empty() {
            argument.about = summary.to_owned();
        }
        argument.long_about = if read.long_about.is_empty() && !more.is_empty() { read.about } else { read.long_about };
        (argument.env, argument.choices, argument.choice_about) = (read.env, read.choices, read.choice_about);
        let is_whole = left.starts_with('<') == left.contains('>');
        (name.starts_with(char::is_alphabetic) && !name.contains(' ') && is_whole && !has_subparsers(left))
            .then(|| (name.to_owned(), argument))
    };
    listed.into_iter().filter_map(argument).collect()
}
