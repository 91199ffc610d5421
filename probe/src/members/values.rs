//! Values to try where the registry gives none.

use serde_json::Value;
use upheld_registry::{ValueType, typed};
use upheld_report::Kind;
use upheld_sandbox::Content;

use super::member::{Arity, Domain, Member};
use crate::evidence::echo::words;
use crate::runner::files::text_of;
use crate::runner::shell_line;
use crate::runner::situation::{Situation, stand_in, tried_file};

pub(super) const MOST_GUESSES: usize = 10;

/// Words of a value's name, and values that suit them. Those in angle brackets come from the scenario.
const BY_NAME: [(&str, &str); 22] = [
    ("when color colour", "always never"),
    ("out output outfile dest destination target log logfile report save export", "upheld.out <dir>"),
    ("url uri endpoint server remote proxy registry upstream", "{upstream-url}"),
    ("dir directory folder root home cwd prefix", "<dir> upheld-dir"),
    (
        "pattern patterns glob regex regexp exclude include ignore filter match query search grep",
        "<word> <file> <glob> * . .*",
    ),
    ("file files path filename input config", "<file> <dir> upheld.out"),
    ("ext extension suffix type filetype", "<extension> f"),
    (
        "n num number count int integer uint limit max min depth width cols columns lines len length level jobs threads offset \
      indent skip seed retries height rows bytes",
        "1 2 20 0 1000",
    ),
    ("size", "1 1K +1b 1000"),
    ("float ratio rate scale factor threshold", "0.5 2"),
    ("duration timeout delay interval seconds secs", "1 1s 0"),
    ("date since until after before time", "2021-01-01 2019-01-01"),
    ("char sep separator delim delimiter", ", : ;"),
    ("format fmt style", "json csv yaml plain %s"),
    ("encoding charset", "utf-16 latin1"),
    ("loglevel level verbosity", "debug error"),
    ("cmd command editor pager exec program hook shell", "echo cat false"),
    ("header", "X-Upheld:1"),
    ("key define var env set", "upheld=1"),
    ("port", "28099"),
    ("host address addr bind", "127.0.0.2"),
    ("bool boolean debug verbose quiet no disable enable", "1 true 0 false"),
];

/// Each value, and whether it was guessed. The declared default comes last, since it should change nothing.
pub(super) fn candidates(member: &Member, situation: &Situation, own: Option<&Value>) -> Vec<(Value, bool)> {
    let domain = &member.domain;
    let mut values: Vec<(Value, bool)> = Vec::new();
    if domain.arity == Arity::Switch && member.id.kind == Kind::Flag {
        return vec![(true.into(), false)];
    }
    // A run starts in a scratch directory, where a file that `try` names is not.
    let copies = domain.tries.iter().map(|value| tried_file(&typed(value)));
    let in_project = copies.filter(|path| situation.files().get(&path[3..]).is_some()).map(Value::from);
    let declared = domain.tries.iter().cloned().chain(in_project).chain(domain.choices.iter().chain(own).cloned());
    values.extend(declared.chain((domain.arity == Arity::Optional).then_some(Value::Null)).map(|value| (value, false)));
    if domain.value_type == Some(ValueType::Boolean) {
        values.extend([true, false].map(|value| (value.into(), false)));
    } else if domain.tries.is_empty() && domain.choices.is_empty() {
        // Of several values, the last is changed.
        let mut words =
            own.and_then(|own| shlex::split(&typed(own))).filter(|_| domain.words() > 1).unwrap_or_default();
        let last = words.pop().map(Value::from);
        let whole = |last: String| if words.is_empty() { last } else { shell_line(words.iter().chain([&last])) };
        let guesses = guesses(member, situation, last.as_ref().or(own)).into_iter().map(whole);
        let guesses = domain.seen.iter().take(3).cloned().chain(guesses.filter_map(|text| as_declared(domain, text)));
        values.extend(guesses.take(MOST_GUESSES).map(|value| (value, true)));
    }
    values.extend(domain.default.clone().filter(is_literal).map(|value| (value, true)));
    values.sort_by_key(|(value, _)| is_default(domain, value));
    let mut seen = std::collections::HashSet::new();
    values.retain(|(value, _)| seen.insert(typed(value)));
    values
}

pub(super) fn is_default(domain: &Domain, value: &Value) -> bool {
    domain.default.as_ref().is_some_and(|default| typed(default) == typed(value))
}

/// A default such as `~/.cache` or `<cores>` describes a value, and is none.
pub(super) fn is_literal(default: &Value) -> bool {
    let text = typed(default);
    !(text.is_empty() || text.starts_with(['~', '<', '(']) || text.contains('$') || default.is_object())
}

fn as_declared(domain: &Domain, text: String) -> Option<Value> {
    let default = domain.default.as_ref();
    match domain.value_type {
        Some(ValueType::Table) => None,
        _ if default.is_some_and(Value::is_object) => None,
        Some(ValueType::Array) => Some(vec![text].into()),
        None if default.is_some_and(Value::is_array) => Some(vec![text].into()),
        Some(ValueType::Integer) => text.parse::<i64>().ok().map(Value::from),
        Some(ValueType::Float) => text.parse::<f64>().ok().map(Value::from),
        None if default.is_some_and(Value::is_number) => serde_json::from_str(&text).ok().filter(Value::is_number),
        _ => Some(text.into()),
    }
}

fn neighbours(text: &str) -> Vec<String> {
    let (digits, unit) = text
        .split_at(text.find(|character: char| !character.is_ascii_digit() && character != '.').unwrap_or(text.len()));
    let numbers = match (digits.parse::<u32>().map(u64::from), digits.parse::<f64>()) {
        (Ok(number), _) => [1, number / 2, number * 2 + 1, 0, 2].map(|number| number.to_string()).to_vec(),
        (_, Ok(number)) => [number / 2.0, number * 2.0 + 0.5, 0.0].map(|number| number.to_string()).to_vec(),
        _ if text == "true" || text == "false" => return vec![(text == "false").to_string()],
        _ => Vec::new(),
    };
    numbers.into_iter().map(|number| number + unit).collect()
}

/// The declared choices, or else the longest list in the help text that is written as `a|b|c`.
pub(super) fn choices(member: &Member) -> Vec<Value> {
    let is_in_list = |character: char| character.is_alphanumeric() || "|-_".contains(character);
    let lists = member.about.split(|character| !is_in_list(character)).filter(|list| list.contains('|'));
    let listed = lists.max_by_key(|list| list.len()).filter(|_| member.domain.choices.is_empty());
    let listed = listed.into_iter().flat_map(|list| list.split('|')).filter(|word| !word.is_empty()).map(Value::from);
    member.domain.choices.iter().cloned().chain(listed).collect()
}

/// What the help text offers: `--flag=VALUE`, quoted words, and lists after a colon.
fn from_help(member: &Member) -> Vec<String> {
    let is_value = |word: &str| {
        word.starts_with(char::is_alphanumeric) && word.len() < 24 && !word.contains([' ', '\'', '"', '`'])
    };
    let trimmed = |word: &str| word.trim_matches(|character: char| " '\"`.;)]".contains(character)).to_owned();
    let attached = member
        .about
        .split_whitespace()
        .filter_map(|word| word.split_once(&format!("{}=", member.id.name)))
        .map(|(_, value)| trimmed(value));
    let quoted = member.about.split(['\'', '"', '`']).skip(1).step_by(2).map(String::from);
    let lists = member
        .about
        .split(':')
        .skip(1)
        .filter(|list| list.contains([',', '|']))
        .flat_map(|list| list.split([',', '|']));
    let lists = lists.flat_map(|item| item.split(" or "));
    let listed =
        lists.filter_map(|item| item.split_whitespace().find(|word| !["or", "and"].contains(word))).map(trimmed);
    // A single letter in such a list is short for the word before it.
    let alternatives = choices(member).into_iter().map(|choice| typed(&choice)).filter(|word| word.len() > 2);
    attached
        .chain(alternatives.take(6))
        .chain(listed.take(4))
        .chain(quoted.take(3))
        .filter(|word| is_value(word) && *word != member.domain.value_name)
        .collect()
}

fn from_scenario(placeholder: &str, situation: &Situation) -> Vec<String> {
    let visible = || situation.work_files().filter(|(name, _)| !name.starts_with('.'));
    let files = || visible().filter(|(_, content)| matches!(content, Content::Bytes(_)));
    let extension = || files().find_map(|(name, _)| Some(name.rsplit_once('.')?.1.to_owned()));
    match placeholder {
        "<dir>" => visible()
            .filter(|(_, content)| **content == Content::Directory)
            .map(|(name, _)| name.to_owned())
            .take(1)
            .collect(),
        "<file>" => files()
            .map(|(name, _)| name.to_owned())
            .filter(|name| !situation.plain.args.contains(name))
            .take(2)
            .collect(),
        "<extension>" => extension().into_iter().collect(),
        "<glob>" => extension().map(|extension| format!("*.{extension}")).into_iter().collect(),
        "<word>" => {
            let texts =
                str::from_utf8(&situation.stdin).into_iter().chain(files().filter_map(|(_, content)| text_of(content)));
            let words = texts.flat_map(|text| text.split(|character: char| !character.is_alphanumeric()));
            words.filter(|word| (3..20).contains(&word.len())).map(String::from).take(1).collect()
        }
        value => vec![value.to_owned()],
    }
}

fn guesses(member: &Member, situation: &Situation, own: Option<&Value>) -> Vec<String> {
    let domain = &member.domain;
    let own = own.map(typed);
    let mut guesses =
        Vec::from_iter(own.as_deref().map(stand_in).filter(|path| situation.files().get(&path[3..]).is_some()));
    guesses.extend(domain.default.iter().map(typed).chain(own).flat_map(|known| neighbours(&known)));
    guesses.extend(from_help(member));
    let by_type = match domain.value_type {
        Some(ValueType::Integer) => "number",
        Some(ValueType::Float) => "float",
        Some(ValueType::Path) => "path",
        _ => "",
    };
    // The last word of a name says most: `output-format` is a format.
    let hints =
        [by_type, &domain.value_name, &member.id.name].into_iter().flat_map(|name| words(name).into_iter().rev());
    let mut hints: Vec<String> = hints.collect();
    hints.sort_by_key(|hint| {
        !["out", "output", "outfile"].contains(&hint.as_str()) || words(&member.id.name).last() != Some(hint)
    });
    let suited = hints
        .iter()
        .flat_map(|hint| BY_NAME.iter().filter(move |(names, _)| names.split_whitespace().any(|name| name == hint)));
    let patterns = suited.flat_map(|(_, values)| values.split(' ')).chain(["1", "<word>", "upheld", "<file>", "20"]);
    guesses.extend(patterns.flat_map(|pattern| from_scenario(pattern, situation)));
    let mut seen = std::collections::HashSet::new();
    guesses.retain(|guess| seen.insert(guess.clone()));
    guesses
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_keep_their_unit() {
        assert_eq!(neighbours("30s"), ["1s", "15s", "61s", "0s", "2s"]);
        assert_eq!(neighbours("false"), ["true"]);
        assert!(neighbours("auto").is_empty());
    }
}
