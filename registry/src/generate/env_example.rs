//! An example env file.

use super::NOTICE;
use super::public;
use crate::Registry;

/// Every line is a comment: a variable that was set to its default would override the configuration file.
pub(super) fn render(public: &Registry) -> String {
    let mut file = format!("# {NOTICE}\n# Each variable is shown with its default. Take away the `#` to set one.\n");
    for (name, variable) in public::inbound(public) {
        let help = public::plain(&variable.about, &variable.remarks).concat();
        let assignment = format!("{name}={}", quoted(&variable.default.unwrap_or_default()));
        file.push('\n');
        file.extend(help.iter().map(|line| format!("# {line}\n")));
        file.extend(assignment.split(['\n', '\r']).map(|line| format!("#{line}\n")));
    }
    file
}

fn quoted(value: &str) -> String {
    if value.chars().all(|character| character.is_ascii_alphanumeric() || "-_.,:/@%+=".contains(character)) {
        value.to_owned()
    } else if value.contains('\'') {
        let escape = |c: char| if "\"$`\\".contains(c) { format!("\\{c}") } else { c.to_string() };
        format!("\"{}\"", value.chars().map(escape).collect::<String>())
    } else {
        format!("'{value}'")
    }
}
