//! Tells a program's "no" from an effect on its exit status.

use upheld_sandbox::End;

use super::difference::excerpt;
use super::echo::{Spoken, has_whole, words};
use super::observation::{Channel, Observation};
use crate::effect::lab::limits;

/// The name of the flag, command or path that control runs use.
pub(crate) const NONSENSE: &str = "upheld-nonsense";

const UNKNOWN: &str = "unrecognized|unrecognised|unknown option|unknown flag|unknown shorthand|unknown argument|\
    unknown switch|unknown field|unknown key|unknown setting|invalid option|illegal option|bad option|no such option|\
    unexpected argument|not defined|not recognized|not a valid option|unsupported option";
const BAD_USE: &str = "unsupported|not supported|not implemented|require|need |needs|cannot be|can't be|can only|only be|\
    only valid|only with|only work|only meaningful|not allowed|conflict|incompatible|mutually|together|usage|\
    no longer|was removed|been removed|not available|not yet";
const BAD_VALUE: &str = "invalid|unknown|unexpected|expected|must |missing|not valid|not a |bad |illegal|malformed|\
    ambiguous|out of range";
/// The value was acted on, and what it names is not there.
const NOT_THERE: &str = "no such|not found|not exist|cannot open|can't open|cannot read|could not|couldn't|unable to|\
    failed to|is a directory|enoent";
const CRASHES: [&str; 4] = ["Traceback (most recent call last)", "panicked at", "    at ", "goroutine "];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ground {
    /// The program does not know the name.
    Unknown,
    /// It objects to the value, or to the company.
    Objection,
    Crash,
}

#[derive(Debug, Clone)]
pub(crate) struct Refusal {
    pub(crate) ground: Ground,
    /// All that it said and the other run did not.
    pub(crate) said: Vec<String>,
    ending: String,
    /// What the sandbox refused the run, which may be the real cause.
    by_sandbox: Vec<String>,
}

fn has_any(line: &str, phrases: &str) -> bool {
    let line = line.to_lowercase();
    phrases.split('|').any(|phrase| line.contains(phrase))
}

fn without_digits(line: &str) -> String {
    line.replace(|character: char| character.is_ascii_digit(), "")
}

fn news<'a>(lines: impl Iterator<Item = &'a String>, plain: &Observation) -> Vec<String> {
    let known: std::collections::HashSet<String> = plain.printed().map(|line| without_digits(line)).collect();
    let new = lines.filter(|line| !known.contains(&without_digits(line))).map(|line| uncoloured(line));
    new.filter(|line| !line.trim().is_empty()).take(60).collect()
}

/// On a terminal, a complaint has colour codes between its words.
fn uncoloured(line: &str) -> String {
    anstream::adapter::strip_str(line).to_string().trim_end().to_owned()
}

fn names_another_flag(line: &str, spoken: &Spoken) -> bool {
    let words = line.split(|character: char| !character.is_alphanumeric() && character != '-');
    let mut flags =
        words.filter(|word| word.strip_prefix("--").is_some_and(|name| name.starts_with(char::is_alphabetic)));
    flags.any(|flag| spoken.names.iter().all(|own| own != flag))
}

impl Refusal {
    /// Judges `run` beside the `plain` one and the `control`, which had a nonsense flag.
    /// With `wary`, the value or the company was guessed, so that any complaint is taken to be about that.
    pub(crate) fn of(
        run: &Observation,
        plain: &Observation,
        control: Option<&Observation>,
        spoken: &Spoken,
        wary: bool,
    ) -> Option<Self> {
        let ending = run.end.as_ref().ok()?.to_string();
        let mut said = news(run.on(Channel::Stderr).iter().chain(run.on(Channel::Terminal)), plain);
        if said.is_empty() {
            // Some programs complain on stdout, where results go too.
            let printed = news(run.on(Channel::Stdout).iter(), plain);
            let complains = printed
                .first()
                .is_some_and(|line| has_any(line, "error|usage") || has_any(line, UNKNOWN) || printed.len() == 1);
            said = if complains { printed } else { said };
        }
        let refusal =
            |ground| Some(Self { ground, said: said.clone(), ending: ending.clone(), by_sandbox: run.refused.clone() });
        let control = control.filter(|control| control.end == run.end);
        if control.is_some_and(|control| is_like_control(run, plain, control, spoken)) {
            return refusal(Ground::Unknown);
        }
        if run.end == plain.end || run.succeeded() {
            return None;
        }
        let is_named = |line: &String| {
            spoken.names.iter().any(|name| has_whole(line, name) || has_whole(line, name.trim_start_matches('-')))
        };
        let is_quoted = |line: &String| spoken.values.iter().any(|value| has_whole(line, value));
        let bare = |line: &String| {
            spoken
                .names
                .iter()
                .chain(&spoken.values)
                .filter(|own| own.len() > 2)
                .fold(line.clone(), |line, own| line.replace(own, ""))
        };
        if said.iter().any(|line| is_named(line) && !is_quoted(line) && has_any(&bare(line), UNKNOWN)) {
            return refusal(Ground::Unknown);
        }
        let says = |phrases: &str| said.iter().any(|line| has_any(&bare(line), phrases));
        let shows_usage = control.is_some_and(|control| control.printed().any(|line| said.contains(line)));
        if says(NOT_THERE) && !shows_usage {
            return if wary { refusal(Ground::Objection) } else { None };
        }
        if matches!(run.end, Ok(End::Signalled(_)))
            || said.iter().any(|line| {
                CRASHES.iter().any(|sign| line.starts_with(sign) || (sign.len() > 10 && line.contains(sign)))
            })
        {
            return refusal(Ground::Crash);
        }
        let printed = run.on(Channel::Stdout);
        if !printed.is_empty() && printed == plain.on(Channel::Stdout) && !shows_usage && spoken.values.is_empty() {
            // It did all its work, and then gave a verdict on it.
            return None;
        }
        let complains = says(BAD_USE) || (says(BAD_VALUE) && (wary || !spoken.values.is_empty()));
        let is_about_it = wary || said.iter().any(|line| is_named(line) || is_quoted(line));
        // Zero is the guess that is most often out of range.
        let is_zero = spoken.values.first().is_some_and(|value| value == "0");
        let gave_up = wary && !said.is_empty() && printed.is_empty() && (is_zero || said.iter().any(is_quoted));
        let wants_company = control.is_some() && said.first().is_some_and(|line| names_another_flag(line, spoken));
        if shows_usage || (complains && (is_about_it || wants_company)) || gave_up {
            refusal(Ground::Objection)
        } else {
            None
        }
    }

    /// The line that gives the reason.
    pub(crate) fn reason(&self) -> String {
        let telling = |line: &&String| !line.to_lowercase().starts_with("usage") && !line.starts_with([' ', '\t']);
        let mut lines = self.said.iter().filter(telling);
        let line =
            if self.said.iter().any(|line| line.starts_with(CRASHES[0])) { lines.next_back() } else { lines.next() };
        line.or(self.said.first()).map_or(self.ending.clone(), |line| format!("{}: {}", self.ending, excerpt(line, 0)))
            + &limits::refusals(&self.by_sandbox)
    }

    /// The values that the message offers instead.
    pub(crate) fn offers(&self) -> Vec<String> {
        let text =
            self.said.iter().take_while(|line| !line.starts_with("Try ") && !line.starts_with("For more")).cloned();
        let text = text.collect::<Vec<_>>().join(" ");
        let lowered = text.to_ascii_lowercase();
        if has_any(&text, "invalid int|invalid digit|invalid float|valid integer|not a number|an integer|strconv.parse")
        {
            return ["1", "2", "20", "0", "1000"].map(String::from).to_vec();
        }
        let markers = [
            "valid arguments",
            "possible values",
            "choose from",
            "choices are",
            "one of",
            "valid values",
            " are ",
            "expected",
        ];
        let Some(start) = markers.iter().find_map(|marker| Some(lowered.find(marker)? + marker.len())) else {
            return Vec::new();
        };
        let parts = text[start..].split(|character: char| !character.is_alphanumeric() && !"-_".contains(character));
        parts
            .filter(|part| part.starts_with(char::is_alphanumeric) && !["are", "or", "and"].contains(part))
            .map(String::from)
            .collect()
    }
}

fn is_like_control(run: &Observation, plain: &Observation, control: &Observation, spoken: &Spoken) -> bool {
    let fails = control.end != plain.end;
    let Some(template) = control.printed().find(|line| line.contains(NONSENSE)) else {
        // Some programs answer what they do not know with their usage, and succeed.
        let has_usage = |seen: &Observation| seen.printed().any(|line| line.to_lowercase().starts_with("usage"));
        let asks_for_it = spoken.names.iter().any(|name| name.contains("help") || name == "--usage" || name == "-h");
        return (fails || (has_usage(control) && !has_usage(plain) && !asks_for_it))
            && [Channel::Stdout, Channel::Stderr].iter().all(|channel| run.on(*channel) == control.on(*channel));
    };
    if !fails && ![UNKNOWN, BAD_USE, BAD_VALUE].iter().any(|phrases| has_any(template, phrases)) {
        return false;
    }
    spoken.names.iter().filter(|name| name.starts_with('-')).any(|name| {
        let expected = words(&without_digits(&template.replace(NONSENSE, name.trim_start_matches('-'))));
        run.printed().any(|line| {
            let line = words(&without_digits(&uncoloured(line)));
            // The value may follow the name.
            line.len() <= expected.len() + 4 && expected.iter().all(|word| line.contains(word))
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ground(status: i32, stderr: &str, value: &str) -> Option<Ground> {
        let control = Observation::of(1, "", "tool: what is --upheld-nonsense?\nSee tool --help.");
        let spoken = Spoken {
            names: vec!["--strict".into()],
            values: Vec::from_iter((!value.is_empty()).then(|| value.into())),
            ..Spoken::default()
        };
        let plain = Observation::of(0, "fine", "");
        Refusal::of(&Observation::of(status, "", stderr), &plain, Some(&control), &spoken, false)
            .map(|refusal| refusal.ground)
    }

    #[test]
    fn what_the_control_got_is_a_refusal_in_any_words() {
        assert_eq!(ground(1, "tool: what is --strict?", ""), Some(Ground::Unknown));
    }

    #[test]
    fn a_complaint_about_the_value_is_an_objection() {
        assert_eq!(ground(3, "invalid level 'x'", "x"), Some(Ground::Objection));
        assert_eq!(ground(1, "no\nSee tool --help.", ""), Some(Ground::Objection));
    }

    #[test]
    fn colour_hides_no_refusal() {
        let coloured = "\x1b[31merror:\x1b[0m the argument '\x1b[33m--strict\x1b[0m' cannot be used with FILE";
        assert_eq!(ground(2, coloured, ""), Some(Ground::Objection));
    }

    #[test]
    fn asking_for_another_flag_is_an_objection() {
        assert_eq!(ground(1, "error: headers need `--url`", ""), Some(Ground::Objection));
        assert_eq!(ground(1, "3 lines are too long; `--fix` wraps them", ""), None);
        assert_eq!(ground(1, "--strict is no longer available", ""), Some(Ground::Objection));
    }

    #[test]
    fn a_verdict_on_the_input_is_an_effect() {
        assert_eq!(ground(1, "", ""), None);
        assert_eq!(ground(1, "error: line 3 is invalid", ""), None);
        assert_eq!(ground(1, "2 warnings count as errors under --strict", ""), None);
    }

    #[test]
    fn a_declared_value_that_names_nothing_was_acted_on() {
        assert_eq!(ground(1, "cannot open other/books.txt", "other"), None);
        assert_eq!(ground(1, "--strict: book 3 has a missing title", ""), None);
    }

    #[test]
    fn a_crash_is_no_effect() {
        assert_eq!(ground(101, "thread 'main' panicked at src/main.rs:1:1:", ""), Some(Ground::Crash));
    }
}
