//! Tells a program's "no" from an effect on its exit status, by comparing the run with controls.

use std::collections::HashSet;
use std::sync::Arc;

use upheld_sandbox::End;

use super::difference::excerpt;
use super::echo::{Terms, has_whole, words};
use super::observation::{Channel, Observation};
use crate::runner::limits;

/// The name, value, command or path that control runs use.
pub(crate) const NONSENSE: &str = "upheld-nonsense";
/// How the runtimes of Python, Rust, Node and Java, and Go start a stack trace.
const CRASHES: [&str; 4] = ["Traceback (most recent call last)", "panicked at", "    at ", "goroutine "];

/// Runs beside which a failure can be read. Each is made only when it is needed.
pub(crate) trait Controls {
    /// With a flag or key that the program cannot know.
    fn nonsense_name(&self) -> Arc<Observation>;
    /// With the same member and a nonsense value, if it takes one.
    fn nonsense_value(&self) -> Option<Arc<Observation>>;
    /// The plain run and the judged one with empty input, if there is any input.
    fn without_input(&self) -> Option<[Arc<Observation>; 2]>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    /// It is answered as a nonsense name is.
    UnknownName,
    /// It is answered as a nonsense value is.
    BadValue,
    /// The complaint is about the command line.
    Usage,
    Crash,
    /// It fails, and nothing shows that the member's work is the reason.
    Unclear,
}

#[derive(Debug, Clone)]
pub(crate) struct Refusal {
    pub(crate) cause: Cause,
    /// What it said, and neither the plain run nor the one with a nonsense name did.
    pub(crate) said: Vec<String>,
    ending: String,
    /// What the sandbox refused the run, which may be the real cause.
    by_sandbox: Vec<String>,
}

fn without_digits(line: &str) -> String {
    line.replace(|character: char| character.is_ascii_digit(), "")
}

/// On a terminal, a complaint has colour codes between its words.
fn uncoloured(line: &str) -> String {
    anstream::adapter::strip_str(line).to_string().trim_end().to_owned()
}

/// What `run` says and `plain` does not. Some programs complain on stdout, where results go too.
fn complaint(run: &Observation, plain: &Observation) -> Vec<String> {
    let known: HashSet<String> = plain.printed().map(|line| without_digits(line)).collect();
    let news = |channel: Channel| -> Vec<String> {
        let new = run.on(channel).iter().filter(|line| !known.contains(&without_digits(line)));
        new.map(|line| uncoloured(line)).filter(|line| !line.trim().is_empty()).take(60).collect()
    };
    let channels = [Channel::Stderr, Channel::Terminal, Channel::Stdout];
    channels.into_iter().map(news).find(|lines| !lines.is_empty()).unwrap_or_default()
}

/// The words of a message, without those that repeat `values`.
fn wording(lines: &[String], values: &[String]) -> Vec<String> {
    let repeated: Vec<String> = values.iter().flat_map(|value| words(value)).chain(words(NONSENSE)).collect();
    let all = lines.iter().take(3).flat_map(|line| words(line));
    all.filter(|word| !repeated.contains(word) && !word.starts_with(char::is_numeric)).collect()
}

fn names_a_flag(line: &str) -> bool {
    let mut words = line.split(|character: char| !character.is_alphanumeric() && character != '-');
    words.any(|word| word.strip_prefix("--").is_some_and(|name| name.starts_with(char::is_alphabetic)))
}

pub(crate) fn is_crash(run: &Observation, said: &[String]) -> bool {
    let is_trace =
        |line: &String| CRASHES.iter().any(|sign| line.starts_with(sign) || (sign.len() > 10 && line.contains(sign)));
    matches!(run.end, Ok(End::Signalled(_))) || said.iter().any(is_trace)
}

/// Whether the failure of `run` is a verdict on its input. `None` if emptying that does not tell.
fn depends_on_input(run: &Observation, plain: &Observation, controls: &dyn Controls) -> Option<bool> {
    let [empty_plain, empty] = controls.without_input()?;
    let says = |seen: &Observation| wording(&Vec::from_iter(seen.printed().map(|line| uncoloured(line))), &[]);
    let is_alike = |one: &Observation, other: &Observation| one.end == other.end && says(one) == says(other);
    if empty.succeeded() {
        Some(true)
    } else if is_alike(&empty, run) {
        let ignores_input = plain.has_results() && empty_plain.lines == plain.lines;
        (!ignores_input).then_some(false)
    } else {
        // Empty input may fail before the member has had its say.
        (empty.end.is_ok() && !is_alike(&empty, &empty_plain)).then_some(true)
    }
}

/// The lines of its standard output that are not blank.
fn results(run: &Observation) -> HashSet<&str> {
    run.on(Channel::Stdout).iter().map(String::as_str).filter(|line| !line.trim().is_empty()).collect()
}

/// Whether `run` printed most of the plain run's output, which a nonsense value does not reach. The value was taken then,
/// and the failure is its doing. A number may be a limit that ends the work early, so one line is enough for that.
fn has_begun_its_work(run: &Observation, plain: &Observation, controls: &dyn Controls, terms: &Terms) -> bool {
    let Some(control) = controls.nonsense_value().filter(|control| !control.succeeded()) else { return false };
    let (printed, usual, early) = (results(run), results(plain), results(&control));
    let (kept, lost): (Vec<&str>, Vec<&str>) = usual.difference(&early).partition(|line| printed.contains(*line));
    let is_number = terms.values.first().is_some_and(|value| value.parse::<f64>().is_ok());
    kept.len() > if is_number { 0 } else { lost.len() }
}

/// A failure of `run`, whose new lines are `said`. With `guessed`, the value or the combination was a guess.
fn cause(
    (run, plain): (&Observation, &Observation),
    said: &[String],
    controls: &dyn Controls,
    terms: &Terms,
    guessed: bool,
) -> Option<Cause> {
    let (printed, same_end) = (run.on(Channel::Stdout), run.end == plain.end);
    if said.is_empty() && (same_end || !guessed) {
        return None;
    }
    if is_crash(run, said) {
        return Some(Cause::Crash);
    }
    // A linter that fails either way has done its work if it still reports some of the same.
    if same_end && !results(run).is_disjoint(&results(plain)) {
        return None;
    }
    let control = controls.nonsense_value().filter(|control| control.end == run.end);
    let is_like =
        |control: &Arc<Observation>| wording(&complaint(control, plain), &terms.values) == wording(said, &terms.values);
    if control.as_ref().is_some_and(is_like) {
        return Some(Cause::BadValue);
    }
    if !printed.is_empty() && printed == plain.on(Channel::Stdout) && (terms.values.is_empty() || !guessed) {
        // It did all its work, and then gave a verdict on it.
        return None;
    }
    if !guessed && has_begun_its_work(run, plain, controls, terms) {
        return None;
    }
    if guessed && !terms.values.is_empty() && !run.has_results() && (control.is_some() || !same_end) {
        return Some(Cause::Unclear);
    }
    let is_named = |line: &String| terms.names.iter().chain(&terms.values).any(|own| has_whole(line, own));
    let is_about_usage = said.iter().take(3).any(|line| is_named(line) || names_a_flag(line));
    match depends_on_input(run, plain, controls) {
        Some(true) => None,
        _ if is_about_usage => Some(Cause::Usage),
        None if !guessed && (!same_end || run.has_results()) => None,
        _ => Some(Cause::Unclear),
    }
}

impl Refusal {
    /// Judges `run` beside the `plain` one. With `guessed`, the value or the combination was a guess.
    pub(crate) fn of(
        run: &Observation,
        plain: &Observation,
        controls: &dyn Controls,
        terms: &Terms,
        guessed: bool,
    ) -> Option<Self> {
        let ending = run.end.as_ref().ok()?.to_string();
        let (mut said, control) = (complaint(run, plain), controls.nonsense_name());
        let usage = if control.end == run.end { complaint(&control, plain) } else { Vec::new() };
        let cause = if control.end == run.end && is_like_control(run, plain, &control, terms) {
            Cause::UnknownName
        } else if run.succeeded() {
            return None;
        } else if said.iter().any(|line| usage.contains(line)) {
            if is_crash(run, &said) { Cause::Crash } else { Cause::Usage }
        } else {
            cause((run, plain), &said, controls, terms, guessed)?
        };
        if said.iter().any(|line| !usage.contains(line)) {
            said.retain(|line| !usage.contains(line));
        }
        Some(Self { cause, said, ending, by_sandbox: run.refused.clone() })
    }

    pub(crate) fn quotes(&self, word: &str) -> bool {
        self.said.iter().any(|line| has_whole(line, word))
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
        if ["int", "integer", "digit", "float", "number", "parseint"].iter().any(|word| has_whole(&lowered, word)) {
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

fn is_like_control(run: &Observation, plain: &Observation, control: &Observation, terms: &Terms) -> bool {
    let fails = !control.succeeded() && control.lines != plain.lines;
    let Some(template) = control.printed().find(|line| line.contains(NONSENSE)) else {
        // Some programs answer what they do not know with their usage, and succeed.
        let has_usage = |seen: &Observation| seen.printed().any(|line| line.to_lowercase().starts_with("usage"));
        let asks_for_it = terms.names.iter().any(|name| name.contains("help") || name == "--usage" || name == "-h");
        // getopt quotes only the letter that it does not know, which in the control is the second dash.
        let letters = || terms.names.iter().filter_map(|name| name.strip_prefix('-')).filter(|it| it.len() == 1);
        let is_same = |said: &String, known: &String| {
            let with = |letter| known.rsplit_once('-').map(|(before, after)| format!("{before}{letter}{after}"));
            said == known || letters().any(|letter| with(letter).as_ref() == Some(said))
        };
        let is_alike = |channel: &Channel| {
            let (said, known) = (run.on(*channel), control.on(*channel));
            said.len() == known.len() && said.iter().zip(known).all(|(said, known)| is_same(said, known))
        };
        return (fails || (has_usage(control) && !has_usage(plain) && !asks_for_it))
            && [Channel::Stdout, Channel::Stderr].iter().all(is_alike);
    };
    let is_said = |name: &String| {
        let name = name.trim_start_matches('-').rsplit('.').next().unwrap_or_default();
        let expected = words(&without_digits(&uncoloured(template).replace(NONSENSE, name)));
        run.printed().any(|line| {
            let line = words(&without_digits(&uncoloured(line)));
            // The value may follow the name.
            line.len() <= expected.len() + 4 && expected.iter().all(|word| line.contains(word))
        })
    };
    fails && terms.names.iter().any(is_said)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the program says of a nonsense value, and of the judged run with empty input.
    #[derive(Default)]
    struct Said(Option<&'static str>, Option<&'static str>);

    impl Controls for Said {
        fn nonsense_name(&self) -> Arc<Observation> {
            Observation::of(1, "", "Werkzeug: was ist --upheld-nonsense?\nSiehe --help.").into()
        }

        fn nonsense_value(&self) -> Option<Arc<Observation>> {
            self.0.map(|said| Observation::of(1, "", said).into())
        }

        fn without_input(&self) -> Option<[Arc<Observation>; 2]> {
            let run = |said: &str| Observation::of(i32::from(!said.is_empty()), "", said).into();
            self.1.map(|said| [run(""), run(said)])
        }
    }

    fn judged(plain: Observation, stderr: &str, value: &str, controls: Said) -> Option<Cause> {
        let values = Vec::from_iter((!value.is_empty()).then(|| value.into()));
        let terms = Terms { names: vec!["--strict".into()], values, ..Terms::default() };
        Refusal::of(&Observation::of(1, "", stderr), &plain, &controls, &terms, false).map(|refusal| refusal.cause)
    }

    fn cause(stderr: &str, value: &str, controls: Said) -> Option<Cause> {
        judged(Observation::of(0, "fine", ""), stderr, value, controls)
    }

    #[test]
    fn what_a_control_got_is_a_refusal_in_any_language() {
        assert_eq!(cause("Werkzeug: was ist --strict?", "", Said::default()), Some(Cause::UnknownName));
        assert_eq!(cause("nein\nSiehe --help.", "", Said::default()), Some(Cause::Usage));
        assert_eq!(
            cause("'x' geht nicht", "x", Said(Some("'upheld-nonsense' geht nicht"), None)),
            Some(Cause::BadValue)
        );
    }

    #[test]
    fn getopt_names_an_unknown_flag_by_its_letter() {
        let said = |letter: char| Observation::of(1, "", &format!("jot: invalid option -- '{letter}'\nUsage: jot"));
        let terms = Terms { names: vec!["-s".into()], ..Terms::default() };
        let is_unknown = |letter| is_like_control(&said(letter), &Observation::of(0, "", ""), &said('-'), &terms);
        assert_eq!([is_unknown('s'), is_unknown('x')], [true, false]);
    }

    #[test]
    fn a_complaint_that_names_a_flag_is_about_the_command_line() {
        assert_eq!(cause("'\x1b[33m--strict\x1b[0m' ist abgeschafft", "", Said::default()), Some(Cause::Usage));
        assert_eq!(cause("dazu gehört `--url`", "", Said::default()), Some(Cause::Usage));
    }

    #[test]
    fn a_verdict_on_the_input_is_an_effect() {
        assert_eq!(cause("", "", Said::default()), None);
        assert_eq!(cause("2 warnings count as errors under --strict", "", Said(None, Some(""))), None);
    }

    #[test]
    fn a_value_that_fails_work_which_has_begun_is_an_effect() {
        let terms = Terms { names: vec!["--timeout".into()], values: vec!["1".into()], ..Terms::default() };
        let (plain, controls) = (Observation::of(0, "fetching\ndone", ""), Said(Some("no number"), None));
        let judged = |stdout| {
            let run = Observation::of(1, stdout, "too slow; raise --timeout");
            Refusal::of(&run, &plain, &controls, &terms, false).map(|refusal| refusal.cause)
        };
        assert_eq!((judged("fetching"), judged("")), (None, Some(Cause::Usage)));
        let terms = Terms { values: vec!["never".into()], ..terms.clone() };
        let refused = Observation::of(1, "fetching", "--timeout never is not supported");
        assert!(Refusal::of(&refused, &plain, &controls, &terms, false).is_some());
    }

    #[test]
    fn a_failure_on_any_input_is_no_effect() {
        assert_eq!(cause("noch nicht fertig", "", Said(None, Some("noch nicht fertig"))), Some(Cause::Unclear));
    }

    #[test]
    fn one_error_in_place_of_another_is_no_effect() {
        assert_eq!(judged(Observation::of(1, "", "no book"), "no shelf", "", Said::default()), Some(Cause::Unclear));
    }

    #[test]
    fn a_crash_is_no_effect() {
        assert_eq!(cause("thread 'main' panicked at src/main.rs:1:1:", "", Said::default()), Some(Cause::Crash));
    }
}
