//! Which values of an environment or a command line are secrets.

use std::env;
use std::path::Path;

use heck::ToSnakeCase;

use super::{PIECE, Secrets};

/// A name whose last word ends in one of these has a secret value, however plain that looks.
const SECRET_WORDS: [&str; 14] = [
    "key",
    "token",
    "secret",
    "password",
    "passwd",
    "pwd",
    "passphrase",
    "pass",
    "credentials",
    "auth",
    "authorization",
    "cookie",
    "sig",
    "signature",
];
const SWITCHES: [&str; 9] = ["true", "false", "yes", "off", "none", "null", "auto", "oauth", "oauth2"];
const SCHEMES: [&str; 3] = ["bearer", "basic", "token"];
/// A value under a telling name, or one that is set for a single command, is seldom an ordinary word once it is this long.
const LONG: usize = 12;
/// No word, version or file name mixes letters and digits for this long.
const TOKEN: usize = 20;

impl Secrets {
    /// Those among this process's variables, which a subject inherits.
    pub fn of_environment() -> Self {
        let mut secrets = Self::default();
        for (name, value) in env::vars_os() {
            secrets.add_variable(&name.to_string_lossy(), &value.to_string_lossy());
        }
        secrets
    }

    /// Adds the value, or parts of it, if its name or its looks say that it is secret.
    pub fn add_variable(&mut self, name: &str, value: &str) {
        if is_secret_name(name) || is_opaque(value) || (value.len() >= LONG && secret_words(name).any(|it| it)) {
            self.add_private(value);
        }
        self.add_command(&[value]);
    }

    /// Adds a value that may be anything, unless it is a switch, a small number, a placeholder or a path.
    pub fn add_private(&mut self, value: &str) {
        let is_number = value.len() < 6 && value.parse::<f64>().is_ok();
        let is_placeholder = value.starts_with('{') && value.ends_with('}') && !value.contains(['"', ' ']);
        let is_path = !value.contains("://") && env::split_paths(value).any(|path| path.is_absolute() && path.exists());
        if !(is_number || is_placeholder || is_path || SWITCHES.contains(&value.to_lowercase().as_str())) {
            self.add(split_scheme(value).1);
            self.add_url(value);
        }
    }

    /// Adds the secrets in assignments, flags, headers and URLs. A word may be a script, JSON or a whole file.
    pub fn add_command(&mut self, words: &[impl AsRef<str>]) {
        let words = || words.iter().map(AsRef::as_ref);
        let quoted = || words().flat_map(|word| word.split(['"', '\'', '\n']));
        self.add_sequence(words());
        self.add_sequence(quoted());
        self.add_sequence(quoted().flat_map(str::split_whitespace));
    }

    fn add_sequence<'a>(&mut self, words: impl Iterator<Item = &'a str>) {
        let (mut before, mut expects_secret) = ("", false);
        for word in words.map(str::trim).filter(|word| !word.is_empty()) {
            let is_scheme = SCHEMES.contains(&word.to_lowercase().as_str());
            if expects_secret && !is_scheme && !word.starts_with('-') && word.contains(char::is_alphanumeric) {
                self.add_private(word);
            }
            let name = word.strip_suffix(['=', ':']).map(|start| start.split_whitespace().last().unwrap_or(before));
            let name = name.or(word.starts_with('-').then_some(word));
            expects_secret = name.is_some_and(is_secret_name) || (is_scheme && expects_secret);
            // As curl and others take a login.
            if let ("-u" | "--user", Some((_, password))) = (before, word.split_once(':')) {
                self.add_private(password);
            }
            self.add_word(word);
            before = word;
        }
    }

    fn add_word(&mut self, word: &str) {
        // As in `--env=NAME=VALUE`.
        let flag = word.split_once('=').filter(|(flag, _)| flag.starts_with('-') && !is_secret_name(flag));
        let word = flag.map_or(word, |(_, value)| value);
        match (word.split_once('='), word.split_once(':')) {
            (Some((name, value)), _) if is_name(name) => self.add_assigned(name, value),
            (_, Some((name, value))) if is_secret_name(name) => self.add_private(value.trim()),
            _ if is_opaque(word) && runs(word).any(|run| run.len() >= TOKEN) => self.add_private(word),
            _ => {}
        }
        self.add_url(word);
    }

    fn add_assigned(&mut self, name: &str, value: &str) {
        if is_secret_name(name) || is_opaque(value) || (value.len() >= LONG && is_single(value)) {
            self.add_private(value);
        }
    }

    fn add_url(&mut self, text: &str) {
        let Some((_, rest)) = text.split_once("://").filter(|_| !text.contains([' ', '"'])) else { return };
        let (address, query) = rest.split_once(['?', '#']).unwrap_or((rest, ""));
        let mut parts = address.split('/');
        if let Some((user, _)) = parts.next().and_then(|authority| authority.rsplit_once('@')) {
            self.add(user.split_once(':').map(|(_, password)| password).filter(|it| !it.is_empty()).unwrap_or(user));
        }
        parts.filter(|part| part.len() >= 2 * PIECE && is_opaque(part)).for_each(|part| self.add(part));
        // A URL within the query ends the search.
        for pair in query.split(['&', '#']).filter(|pair| !pair.contains("://")) {
            let (name, value) = pair.split_once('=').unwrap_or(("", pair));
            self.add_assigned(name, value);
        }
    }
}

fn is_name(text: &str) -> bool {
    text.chars().all(|it| it.is_ascii_alphanumeric() || "_-.".contains(it))
}

/// For each word of a name but its numbers, whether it speaks of a secret.
fn secret_words(name: &str) -> std::vec::IntoIter<bool> {
    let snake = if is_name(name) { name.to_snake_case() } else { String::new() };
    let words = snake.split('_').filter(|word| word.contains(char::is_alphabetic));
    let is_secret =
        |word: &str| SECRET_WORDS.iter().any(|secret| word.trim_end_matches(char::is_numeric).ends_with(secret));
    Vec::from_iter(words.map(is_secret)).into_iter()
}

/// `API_KEY` is one, and `KEY_FILE` is not.
fn is_secret_name(name: &str) -> bool {
    secret_words(name).next_back() == Some(true)
}

fn runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric())
}

/// Not a file, nor a URL, a list of flags or a sentence, of which only parts can be secret.
fn is_single(value: &str) -> bool {
    let is_compound = value.contains(char::is_whitespace) || value.contains("://") || value.starts_with(['{', '[']);
    !(is_compound || value.starts_with("--") || Path::new(value).exists())
}

/// Unlike `en_US.UTF-8`, `release2026` or `Acme/MyServer`, it changes between kinds of characters again and again.
fn is_opaque(value: &str) -> bool {
    let is_change = |pair: &&[u8]| {
        pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
            || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    };
    let is_scrambled =
        runs(value).any(|run| run.len() >= PIECE && run.as_bytes().windows(2).filter(is_change).count() >= 2);
    let is_long = value.len() >= 2 * PIECE && looks_generated(value) && !value.contains('/');
    (is_scrambled || is_long) && is_single(value)
}

/// Whether it mixes digits with letters, or has a capital after a small letter.
pub(super) fn looks_generated(text: &str) -> bool {
    let has_digits_and_letters = text.contains(|it: char| it.is_ascii_digit()) && text.contains(char::is_alphabetic);
    has_digits_and_letters || text.trim_start_matches(|it: char| !it.is_lowercase()).contains(char::is_uppercase)
}

/// Splits a header value into its scheme with the space, if it has one, and the rest.
pub fn split_scheme(value: &str) -> (&str, &str) {
    match value.split_once(' ') {
        Some((scheme, _)) if SCHEMES.contains(&scheme.to_ascii_lowercase().as_str()) => {
            let (scheme, rest) = value.split_at(scheme.len() + 1);
            (scheme, rest.trim_start())
        }
        _ => ("", value),
    }
}
