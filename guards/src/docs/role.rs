//! What a file is to the reader, and whether it promises anything, as its path and its headings show.

use upheld_facts::words::{is_for_tests, says};
use upheld_report::paths::is_dotenv;

use super::Block;

/// Names of pages and directories about the past or the future.
const HISTORY: &[&str] = &[
    "changelog",
    "release notes",
    "breaking changes",
    "upgrading",
    "upgrade guide",
    "migration",
    "migrating",
    "roadmap",
    "todo",
    "rfc",
    "adr",
    "proposal",
    "blog",
    "versioned",
    "license",
    "licence",
    "deprecations",
];
/// These may also name a command's page, so they count only for a directory or at the top of a package.
const HISTORY_AT_THE_TOP: &[&str] =
    &["changes", "history", "news", "release", "upgrade", "plan", "archive", "decision", "deprecated"];
const FOR_DEVELOPERS: &[&str] = &[
    "contrib",
    "contributing",
    "contributor",
    "hacking",
    "develop",
    "developer",
    "developing",
    "development",
    "agents",
    "claude",
    "design",
    "architecture",
    "internal",
    "spec",
    "specification",
    "notes",
    "bench",
    "benchmark",
    "security",
    "conduct",
    "research",
    "comparison",
    "alternatives",
    "building",
    "packaging",
    "maintainer",
    "maintaining",
    "testing",
    "style guide",
];
const MANUALS: &[&str] = &[
    "doc",
    "documentation",
    "book",
    "mdbook",
    "guide",
    "man",
    "manual",
    "manpage",
    "wiki",
    "site",
    "website",
    "usage",
];
const SCRIPT_EXTENSIONS: &[&str] = &[
    "sh", "bash", "zsh", "fish", "ps1", "nu", "elv", "xsh", "bat", "cmd", "py", "js", "mjs", "ts", "lua", "rb", "pl",
    "nix", "mk", "vim", "el", "c", "go", "service",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Markdown,
    Man,
    /// reStructuredText or plain text.
    Plain,
    /// A format whose structure is not read. It can document a variable, and promises nothing.
    Words,
    Sample,
    /// A sample of a `.env` file.
    Variables,
    Script,
}

/// A path inside its package, in lower case.
pub(super) struct Location<'a>(pub &'a str);

fn has(path: &str, words: &[&str]) -> bool {
    says(&path.replace(['_', '-', '/', '.'], " "), words)
}

pub(crate) fn is_test_data_or_vendored(directory: &str) -> bool {
    is_for_tests(directory)
        || matches!(directory.trim_matches('_'), "testdata" | "snapshots" | "fuzz" | "vendor" | "third_party")
}

impl Location<'_> {
    fn split(&self) -> (&str, &str) {
        self.0.rsplit_once('/').unwrap_or(("", self.0))
    }

    pub fn is_at_the_top(&self) -> bool {
        self.split().0.is_empty()
    }

    pub fn is_in_manual(&self) -> bool {
        has(self.split().0, MANUALS)
    }

    pub fn role(&self, programs: &[&str]) -> Option<Role> {
        let name = self.split().1.trim_end_matches(".in");
        let is_sample = has(name, &["example", "sample", "default", "dist"]);
        let unmarked = [".example", ".sample", ".dist"].iter().fold(name, |name, mark| name.trim_end_matches(mark));
        let (stem, extension) = unmarked.rsplit_once('.').unwrap_or((unmarked, ""));
        // Those of a project's tools.
        if ["tsconfig", "jsconfig", "package"].iter().any(|it| name.starts_with(it)) && extension == "json" {
            return None;
        }
        let is_configuration = stem.trim_start_matches('.').starts_with("config") || has(stem, &["config", "settings"]);
        Some(match extension {
            "md" | "markdown" | "mdx" | "dj" => Role::Markdown,
            "1" | "5" | "7" | "8" | "man" => Role::Man,
            "rst" => Role::Plain,
            "txt" | "" if stem == "readme" || has(stem, &["manual", "usage"]) => Role::Plain,
            "txt" if self.is_in_manual() => Role::Plain,
            "txt" | "adoc" | "asciidoc" | "scd" | "org" | "texi" | "pod" | "ronn" | "typ" => Role::Words,
            _ if stem == "readme" => Role::Words,
            _ if is_dotenv(name) && has(name, &["example", "sample", "template"]) => Role::Variables,
            "toml" | "yaml" | "yml" | "json" | "jsonc" | "json5"
                if is_sample || is_configuration || programs.contains(&stem.trim_start_matches('.')) =>
            {
                Role::Sample
            }
            // A front end tells what such a file reads.
            _ if crate::languages::EXTENSIONS.iter().any(|own| own.contains(&extension)) => return None,
            _ if SCRIPT_EXTENSIONS.contains(&extension) => Role::Script,
            _ if stem.contains("compose") && extension.starts_with('y') => Role::Script,
            _ if matches!(stem, "makefile" | "justfile" | "dockerfile" | "action") => Role::Script,
            _ => return None,
        })
    }

    /// Whether it is kept for tests or copied from another project. In a manual, such a directory is only a chapter.
    pub fn is_test_data_or_vendored(&self) -> bool {
        let mut outside_manual = self.split().0.split('/').take_while(|name| !has(name, MANUALS));
        outside_manual.any(is_test_data_or_vendored)
    }

    pub fn is_history(&self) -> bool {
        let (directories, name) = self.split();
        let is_dated =
            name.len() > 10 && name.as_bytes()[..4].iter().all(u8::is_ascii_digit) && name[4..].starts_with('-');
        let is_just =
            |word: &str| HISTORY_AT_THE_TOP.iter().any(|it| word == *it || word.strip_suffix('s') == Some(it));
        has(self.0, HISTORY)
            || is_dated
            || directories.split('/').any(is_just)
            || (self.is_at_the_top() && has(name, HISTORY_AT_THE_TOP))
    }

    /// Why a page that is not history promises nothing all the same.
    pub fn lack_of_promise(&self, role: Role) -> Option<&'static str> {
        if has(self.0, FOR_DEVELOPERS) {
            return Some("its path says that it is for contributors");
        }
        let is_prose = matches!(role, Role::Markdown | Role::Plain);
        (is_prose && !self.is_at_the_top() && !has(self.0, MANUALS)).then_some("it is outside the manual")
    }
}

/// Whether the sections of a page are versions or dates, as those of a changelog are.
pub(super) fn is_log(blocks: &[Block]) -> bool {
    let is_version = |heading: &&String| {
        let first = heading.split_whitespace().find(|word| word.contains(|c: char| c.is_ascii_digit())).unwrap_or("");
        let parts = first.trim_matches(|c: char| !c.is_ascii_digit()).split(['.', '-']);
        let numbers = parts.take_while(|part| part.parse::<u32>().is_ok()).count();
        numbers >= 3
            && (first.starts_with(['v', '[']) || heading.split_whitespace().count() <= 2 || heading.contains("20"))
    };
    let mut versions: Vec<&String> = blocks.iter().flat_map(|block| block.headings.iter()).filter(is_version).collect();
    versions.dedup();
    let below = blocks.iter().filter(|block| block.headings.iter().any(|heading| is_version(&heading))).count();
    versions.len() >= 2 && below * 2 > blocks.len()
}
