//! Flags and commands as commander, cac and yargs spell them: `-o, --output <file>` and `add <name> [tags...]`.

use upheld_facts::graph::Site;
use upheld_facts::interface::OptionDraft;

pub(super) fn flag(usage: &str, help: String, site: Site) -> Option<OptionDraft> {
    let words = usage.split([' ', ',', '|', '=']).take_while(|word| !word.starts_with(['<', '[']));
    let spellings: Vec<String> =
        words.filter(|word| word.starts_with('-') && word.len() > 1).map(str::to_owned).collect();
    let mut option = (!spellings.is_empty()).then(|| OptionDraft::new(spellings, help, site))?;
    if let Some(at) = usage.find(['<', '[']) {
        option.takes_value(usage[at..].trim_matches(['<', '>', '[', ']', '.', ' ']));
        option.declared.value_optional = usage[at..].starts_with('[');
        option.extra_values = if usage[at..].contains("...") { usize::MAX } else { 0 };
        option.is_list = option.extra_values > 0;
    }
    Some(option)
}

/// The words that name a command, and its positional arguments.
pub(super) fn command(usage: &str, site: Site) -> (Vec<&str>, Vec<OptionDraft>) {
    let at = usage.find(['<', '[']).unwrap_or(usage.len());
    let arguments =
        usage.match_indices(['<', '[']).filter_map(|(start, _)| usage[start..].split_inclusive(['>', ']']).next());
    let arguments = arguments.map(|own| argument(own, String::new(), site));
    (usage[..at].split_whitespace().collect(), arguments.collect())
}

pub(super) fn argument(usage: &str, help: String, site: Site) -> OptionDraft {
    let own = usage.split(['>', ']']).next().unwrap_or(usage).trim_matches(['<', '[', '.', ' ']);
    let mut option = OptionDraft::new(vec![if own.is_empty() { "argument" } else { own }.to_owned()], help, site);
    option.positional = true;
    (option.declared.required, option.declared.repeatable) = (!usage.starts_with('['), usage.contains(".."));
    option
}
