//! An example env file.

use super::NOTICE;
use super::{public, text};
use crate::Registry;

/// Every line is a comment: a variable that was set to its default would override the configuration file.
pub(super) fn render(public: &Registry) -> String {
    let mut file = format!("# {NOTICE}\n# Each variable is shown with its default. Take away the `#` to set one.\n");
    for (name, variable) in public::inbound(public) {
        let mut help = text::plain_lines(&variable.about);
        let code = |typed: &str| if typed.is_empty() { "\"\"".into() } else { text::one_line(typed) };
        help.extend(Some(public::worded(&variable.remarks.0, str::to_owned, code)).filter(|it| !it.is_empty()));
        let assignment = format!("{name}={}", quoted(&variable.default.unwrap_or_default()));
        file.push('\n');
        file.extend(help.iter().map(|line| format!("# {line}\n")));
        file.extend(assignment.split(['\n', '\r']).map(|line| format!("#{line}\n")));
    }
    file
}

fn quoted(value: &str) -> String {
    // A colour code would act on the terminal of whoever reads the file.
    let shown =
        |c: char| if c.is_control() && !"\n\r\t".contains(c) { c.escape_default().to_string() } else { c.into() };
    let value: String = value.chars().map(shown).collect();
    if value.chars().all(|character| character.is_ascii_alphanumeric() || "-_.,:/@%+=".contains(character)) {
        value
    } else if value.contains('\'') {
        let escape = |c: char| if "\"$`\\".contains(c) { format!("\\{c}") } else { c.to_string() };
        format!("\"{}\"", value.chars().map(escape).collect::<String>())
    } else {
        format!("'{value}'")
    }
}
