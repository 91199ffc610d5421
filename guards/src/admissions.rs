//! Whether the help of a flag or the comment of a setting says that it does nothing.

use upheld_facts::words::says;

/// A clause admits it if it has one of these, and besides only words of `FILLER`.
const ADMISSIONS: &[&str] = &[
    "ignored",
    "unused",
    "used",
    "deprecated",
    "obsolete",
    "reserved",
    "placeholder",
    "dummy",
    "removed",
    "implemented",
    "unimplemented",
    "supported",
    "unsupported",
    "needed",
    "necessary",
];
/// Those of the above that need a "not" or a "no longer".
const NEGATED: &[&str] = &["used", "implemented", "supported", "needed", "necessary"];
const FILLER: &[&str] = &[
    "this",
    "the",
    "a",
    "it",
    "its",
    "flag",
    "option",
    "argument",
    "switch",
    "parameter",
    "setting",
    "key",
    "field",
    "value",
    "is",
    "was",
    "has",
    "been",
    "will",
    "be",
    "now",
    "currently",
    "always",
    "silently",
    "simply",
    "just",
    "only",
    "and",
    "but",
    "accepted",
    "parsed",
    "kept",
    "not",
    "no",
    "longer",
    "yet",
    "anymore",
    "for",
    "future",
    "use",
];
/// Wherever these stand, they are said of the member itself.
const STATEMENTS: &[&str] = &["no-op", "noop", "no effect", "does nothing", "always on", "always enabled"];
const CONDITIONS: &[&str] = &["if", "unless", "when", "without", "with", "on windows", "otherwise"];

pub(crate) fn admits_no_effect(text: &str) -> bool {
    let text = text.to_lowercase().replace(" - ", ";");
    text.split(['.', ';', '\n']).any(|sentence| {
        // "Ignored if …" and "no effect unless …" say when it does work.
        let mut clauses = sentence.split([',', ':', '(', ')', '[', ']', '—']);
        is_for_compatibility(sentence)
            || clauses.clone().any(|clause| words(clause).next() != Some("for") && is_for_compatibility(clause))
            || (!says(sentence, CONDITIONS) && (says(sentence, STATEMENTS) || clauses.any(is_admission)))
    })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn is_admission(clause: &str) -> bool {
    let is_negated = words(clause).any(|word| word == "not" || word == "no");
    let admits = |word: &str| ADMISSIONS.contains(&word) && NEGATED.contains(&word) == is_negated;
    // As in "(no longer functional)".
    if matches!(Vec::from_iter(words(clause))[..], ["no", "longer", _] | ["not", "yet", _]) {
        return true;
    }
    // What follows "in favour of" or "since" is about something else.
    let own = || words(clause).take_while(|word| !matches!(*word, "in" | "since" | "by"));
    own().any(admits) && own().all(|word| ADMISSIONS.contains(&word) || FILLER.contains(&word))
}

/// As in "Kept for POSIX compatibility", where the sentence gives the member no job.
fn is_for_compatibility(sentence: &str) -> bool {
    let is_filler = |word: &&str| {
        FILLER.contains(word) || ADMISSIONS.contains(word) || matches!(*word, "exists" | "provided" | "retained")
    };
    let purpose = words(sentence).skip_while(|word| *word != "for" && is_filler(word)).take(4);
    let purpose: Vec<&str> = purpose.collect();
    purpose.first() == Some(&"for") && purpose.iter().any(|word| word.starts_with("compat"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clause_about_the_member_itself_admits_it() {
        for text in [
            "Ignored.",
            "Use buffers (ignored)",
            "The output is always unbuffered - this option is simply ignored.",
            "Deprecated: use --all",
            "Deprecated in favour of --all",
            "Not yet implemented",
            "Redirect to HTTPS (no longer functional)",
            "Reserved for future use",
            "Accepted for compatibility with GNU tar",
            "Write a matrix (default, kept for compatibility)",
            "For ls compatibility purposes only",
            "Sort the rows. This is a no-op.",
        ] {
            assert!(admits_no_effect(text), "{text}");
        }
    }

    #[test]
    fn the_same_words_in_the_description_of_a_job_do_not() {
        for text in [
            "Write output compatible with GNU tar.",
            "Write LF endings, for compatibility with Unix",
            "Enable compatibility mode",
            "Report unused imports",
            "Hidden files are ignored.",
            "Warn about deprecated calls",
            "Number of reserved slots",
            "Has no effect unless --all is given",
            "The value is used",
        ] {
            assert!(!admits_no_effect(text), "{text}");
        }
    }
}
