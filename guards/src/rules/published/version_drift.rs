//! `version-drift`: two places state different versions.

use upheld_report::Finding;

use super::{Rule, showing};
use crate::published::versions::Stated;

pub(crate) const RULE: Rule = Rule {
    id: "version-drift",
    commands: &["check", "probe"],
    summary: "The places that state the version disagree.",
    explanation: "Each `[[version]]` in the registry names a place that states the version: a manifest, a \
        constant, a package recipe, a man page, or the program's output. Every place is compared with the first \
        file. A place where no version can be found is reported too, since it would otherwise always pass.\n\n\
        `check` reads the files, and `probe` runs the program. A leading `v`, build metadata after `+` and the \
        punctuation of a pre-release (`1.0.0-rc.1`, `1.0.0rc1`) are ignored.\n\n\
        Update the version in that place, or derive it from the first one.",
};

pub(crate) fn judge(stated: &[Stated]) -> Vec<Finding> {
    let reference = stated.iter().find_map(|first| Some((first, first.version.as_ref().ok()?)));
    let finding = |other: &Stated| match (&other.version, reference) {
        (Err(why), _) => {
            let finding = Finding::new(RULE.id, &other.name, format!("the version cannot be compared: {why}"));
            let finding = finding.help("say where to find it with `key`, `constant` or `pattern`, or remove the place");
            Some(showing(finding, [(other.place.clone(), "named here")]))
        }
        (Ok(version), Some((first, wanted))) if parts(version) != parts(wanted) => {
            let message = format!("`{}` says {version}, and `{}` says {wanted}", other.name, first.name);
            let finding = Finding::new(RULE.id, &other.name, message).help(format!("make it {wanted}"));
            Some(showing(finding, [(other.place.clone(), "this version"), (first.place.clone(), "is not this one")]))
        }
        _ => None,
    };
    stated.iter().filter_map(finding).collect()
}

/// The runs of digits and of letters, which is what ecosystems agree on.
fn parts(version: &str) -> Vec<String> {
    let release: Vec<_> = version.split('+').next().unwrap_or_default().to_lowercase().chars().collect();
    let runs = release.chunk_by(|a, b| (a.is_numeric() && b.is_numeric()) || (a.is_alphabetic() && b.is_alphabetic()));
    let short = |word: String| if word == "alpha" || word == "beta" { word[..1].to_owned() } else { word };
    runs.filter(|run| run[0].is_alphanumeric()).map(String::from_iter).map(short).collect()
}

#[cfg(test)]
mod tests {
    use super::parts;

    #[test]
    fn only_the_spelling_of_a_version_is_forgiven() {
        assert_eq!(parts("1.0.0-beta.1+abc"), parts("1.0.0b1"));
        assert_ne!(parts("1.0.0-rc.1"), parts("1.0.0"));
        assert_ne!(parts("1.2.30"), parts("1.23.0"));
    }
}
