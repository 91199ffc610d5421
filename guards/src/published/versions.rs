//! The version that each declared place states.

use std::path::Path;

use serde_json::Value;
use upheld_registry::VersionPlace;
use upheld_report::Place;

use super::rust_tokens;
use super::text::{Source, captured, fixed, pattern, read};
use crate::Subject;

/// Dotted numbers, then perhaps a pre-release and build metadata; not the `.tar.gz` or `-linux` of a file name.
const VERSION: &str =
    r"\d+(?:\.\d+)+(?:[-_.~]?(?i:alpha|beta|rc|pre|dev|post|snapshot|nightly|a|b)(?:[-.]?\d+)*\b)*(?:\+[\w.]*\w)?";
/// Where manifests keep it.
const KEYS: [&str; 6] = [
    "package.version",
    "workspace.package.version",
    "project.version",
    "tool.poetry.version",
    "version",
    "info.version",
];

/// One statement of the version.
pub(crate) struct Stated {
    /// The file, or the arguments.
    pub(crate) name: String,
    /// Without a leading `v`. The error is a whole clause.
    pub(crate) version: Result<String, String>,
    /// Where it stands; else where the registry names the place.
    pub(crate) place: Option<Place>,
}

pub(super) fn name(place: &VersionPlace) -> String {
    place.file.clone().unwrap_or_else(|| place.args.join(" "))
}

pub(super) fn in_files(subject: &Subject) -> Vec<Stated> {
    let mut stated = Vec::new();
    for (index, place) in subject.surface.versions.iter().enumerate() {
        let Some(file) = &place.file else { continue };
        let declared = subject.place(&["version", &index.to_string(), "file"]);
        let found = Source::open(subject, file).and_then(|source| in_file(&source, &subject.dir.join(file), place));
        match found {
            Ok(found) => stated.extend(found.into_iter().map(|(version, at)| Stated {
                name: file.clone(),
                version: Ok(version.trim_start_matches('v').to_owned()),
                place: at.or(declared.clone()),
            })),
            Err(why) => stated.push(Stated { name: file.clone(), version: Err(why), place: declared }),
        }
    }
    stated
}

/// The version in a manifest beside the registry.
pub(super) fn in_manifest(subject: &Subject) -> Option<String> {
    ["Cargo.toml", "pyproject.toml", "package.json"].into_iter().find_map(|file| {
        let found = in_file(&Source::open(subject, file).ok()?, &subject.dir.join(file), &VersionPlace::default());
        Some(found.ok()?.into_iter().next()?.0)
    })
}

/// The versions in a text: every match of the user's pattern, or else the first version in it.
pub(super) fn in_text<'a>(text: &'a str, written: Option<&str>) -> Result<Vec<&'a str>, String> {
    match written {
        Some(written) => Ok(captured(&pattern(written, "{version}", &format!(r"v?(?:{VERSION}|\d+)"), false)?, text)),
        None => Ok(fixed(VERSION).find(text).map(|found| found.as_str()).into_iter().collect()),
    }
}

fn in_file(source: &Source, path: &Path, place: &VersionPlace) -> Result<Vec<(String, Option<Place>)>, String> {
    let located = |part: &str| (part.to_owned(), Some(source.place_of(part)));
    let extension = path.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
    let (found, sought): (Vec<_>, _) = if let Some(written) = &place.pattern {
        (in_text(&source.text, Some(written))?.into_iter().map(located).collect(), format!("nothing like `{written}`"))
    } else if let Some(name) = place.constant.as_deref().filter(|_| extension == "rs") {
        (rust_constant(source, path, name), format!("no string constant `{name}`"))
    } else if ["toml", "json"].contains(&extension) && place.constant.is_none() {
        let tree = tree(&source.text, extension).map_err(|why| format!("`{}` does not parse: {why}", source.name))?;
        let keys = place.key.as_deref().map_or(KEYS.to_vec(), |key| vec![key]);
        let found = keys.iter().find_map(|key| Some((key, at_key(&tree, key, path)?)));
        let found = found.map(|(key, version)| {
            let (key, value) = (key.rsplit('.').next().unwrap_or(key), regex_lite::escape(&version));
            let line = fixed(&format!(r#"\b{}"?\s*[=:]\s*["']({value})["']"#, regex_lite::escape(key)));
            (version, captured(&line, &source.text).first().map(|part| source.place_of(part)))
        });
        (Vec::from_iter(found), place.key.as_ref().map_or("no version".into(), |key| format!("no key `{key}`")))
    } else if let Some(name) = place.constant.as_ref().or(place.key.as_ref()) {
        let last = regex_lite::escape(name.rsplit('.').next().unwrap_or(name));
        (assigned(&source.text, &last).into_iter().map(located).collect(), format!("no version in `{name}`"))
    } else {
        (
            by_convention(&source.text, path).into_iter().map(located).collect(),
            "no version that upheld recognizes".into(),
        )
    };
    if found.is_empty() { Err(format!("`{}` has {sought}", source.name)) } else { Ok(found) }
}

fn tree(text: &str, extension: &str) -> Result<Value, String> {
    match extension {
        "json" => serde_json::from_str(text).map_err(|error| error.to_string()),
        _ => toml::from_str(text).map_err(|error| error.message().to_owned()),
    }
}

fn at_key(tree: &Value, key: &str, path: &Path) -> Option<String> {
    let step = |tree, part: &str| Value::get(tree, part).or_else(|| Value::get(tree, part.parse::<usize>().ok()?));
    match key.split('.').try_fold(tree, step)? {
        Value::String(version) => Some(version.clone()),
        Value::Number(version) => Some(version.to_string()),
        inherited if inherited["workspace"] == true => {
            manifests_above(path).find_map(|tree| Some(tree["workspace"]["package"]["version"].as_str()?.to_owned()))
        }
        _ => None,
    }
}

fn manifests_above(path: &Path) -> impl Iterator<Item = Value> {
    path.ancestors().skip(1).filter_map(|dir| tree(&read(&dir.join("Cargo.toml")).ok()?, "toml").ok())
}

fn rust_constant(source: &Source, path: &Path, name: &str) -> Vec<(String, Option<Place>)> {
    let constants = rust_tokens::read(&source.text).unwrap_or_default().constants;
    let stated = |(text, line): (String, u32)| {
        let version = match text.as_str() {
            "CARGO_PKG_VERSION" => manifests_above(path).find_map(|tree| at_key(&tree, KEYS[0], path))?,
            _ => fixed(VERSION).find(&text).map_or(text.as_str(), |found| found.as_str()).to_owned(),
        };
        let written = source.text.lines().nth(line as usize - 1)?;
        let part = written.find(&text).map_or(written.trim(), |at| &written[at..at + text.len()]);
        Some((version, Some(source.place_of(part))))
    };
    let last = name.rsplit("::").next().unwrap_or(name);
    constants.into_iter().filter(|constant| constant.name == last).filter_map(|it| it.text.and_then(stated)).collect()
}

/// The first `NAME = "1.2"`, `NAME: 1.2`, `#define NAME "1.2"` or the like that is not commented out.
fn assigned<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let declared = r#"(?:#define |[\w<"'][\w \t."'<(]*?)??"#;
    let line = format!(r#"(?m)^[ \t]*{declared}\b{name}\b["']?(?::? &?\w+ ?=)?[ \t:?=>]*["']?v?({VERSION})"#);
    captured(&fixed(&line), text).into_iter().next()
}

fn by_convention<'a>(text: &'a str, path: &Path) -> Option<&'a str> {
    let first = |line: &str| captured(&fixed(&format!(r"(?m)^{line}({VERSION})")), text).into_iter().next();
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_one_line = text.trim().lines().count() == 1;
    // A man page's title line, after the name and the section.
    first(r#"\.TH +\S+ +\S+ .*?"#)
        .or_else(|| first(r"\.Os .*?"))
        .or_else(|| name.starts_with("change").then(|| first(r"(?:#+ .*?|\S+ \((?:\d+:)?)")).flatten())
        .or_else(|| first(r#"[ \t]*(?i:pkgver|_*version_*)[ \t:?=]*["']?v?"#))
        .or_else(|| first(r"[ \t]*url .*[/_-]v?"))
        .or_else(|| assigned(text, "(?i:version)").filter(|_| !name.ends_with(".xml") && name != "cmakelists.txt"))
        .or_else(|| is_one_line.then(|| first(".*?")).flatten())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recipes_and_pages_need_no_pattern() {
        for (file, text) in [
            ("PKGBUILD", "# was 0.9.0\npkgname=shelf\npkgver=1.2.3\npkgrel=1\n"),
            ("shelf.spec", "Name: shelf\nVersion:   1.2.3\nRelease: 1\n"),
            ("shelf.rb", "class Shelf\n  url \"https://example.org/shelf/v1.2.3.tar.gz\"\nend\n"),
            ("default.nix", "{\n  pname = \"shelf\";\n  version = \"1.2.3\";\n}\n"),
            ("shelf.1", ".\\\" Generated by help2man 1.49.3.\n.TH SHELF 1 2026-01-01 \"shelf 1.2.3\"\n.SH NAME\n"),
            ("debian/changelog", "shelf (1.2.3-1) unstable; urgency=low\n\nshelf (1.2.2-1) unstable\n"),
            ("CHANGELOG.md", "# Changes\n\n## Unreleased\n\n## [1.2.3] - 2026-01-01\n\n## [1.2.2]\n"),
            ("__init__.py", "import os\n__version__ = '1.2.3'\n"),
            ("version.go", "package main\n\nconst Version = \"1.2.3\"\n"),
            ("VERSION", "v1.2.3\n"),
        ] {
            assert_eq!(by_convention(text, Path::new(file)), Some("1.2.3"), "{file}");
        }
    }

    #[test]
    fn a_constant_is_not_read_from_a_comment_or_a_longer_name() {
        let text =
            "// VERSION = \"0.1.0\"\nconst MIN_VERSION = \"0.2.0\";\nexport const VERSION: string = \"1.0.0-rc.1\";";
        assert_eq!(assigned(text, "VERSION"), Some("1.0.0-rc.1"));
    }

    #[test]
    fn a_pattern_finds_every_mention_and_leaves_the_file_name_out() {
        let text = "get shelf-1.2.3.tar.gz\nor shelf-1.2.4-aarch64.zip";
        assert_eq!(in_text(text, Some("shelf-{version}")).unwrap(), ["1.2.3", "1.2.4"]);
    }
}
