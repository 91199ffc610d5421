//! Settings that documents and sample files name.

use rustc_hash::{FxHashMap, FxHashSet};
use upheld_facts::{Setting, SettingShape};

use super::Ghost;
use crate::docs::config::{self, Key};
use crate::docs::{Block, BlockKind, Page};
use crate::rules::source::Case;

/// A sample may put the program's table this deep in another tool's file.
const MAX_NESTING: usize = 3;

struct Keys<'a> {
    case: &'a Case<'a>,
    /// With aliases.
    by_key: FxHashMap<&'a str, &'a Setting>,
    last_parts: FxHashSet<&'a str>,
}

enum Standing {
    Known,
    /// The table that would have to hold it does not.
    Missing,
    Unseen,
}

pub(super) fn ghosts(case: &Case) -> Vec<Ghost> {
    if case.facts.settings.is_empty() || !case.facts.skipped.is_empty() {
        return Vec::new();
    }
    let all = case.all.iter().flat_map(|(_, facts)| &facts.settings);
    let by_key: FxHashMap<&str, &Setting> = all
        .flat_map(|setting| {
            setting.declared.aliases.iter().chain([&setting.key]).map(move |key| (key.as_str(), setting))
        })
        .collect();
    let keys = Keys { case, last_parts: by_key.keys().filter_map(|key| key.rsplit('.').next()).collect(), by_key };
    let of_block = |(page, block): (&Page, &Block)| {
        let found =
            if block.kind == BlockKind::Prose { keys.in_prose(page, block) } else { keys.in_sample(page, block) };
        if !found.is_empty() && !matches!(block.kind, BlockKind::Sample(_)) && case.is_history(block) {
            Vec::new()
        } else {
            found
        }
    };
    case.promises().flat_map(of_block).collect()
}

impl Keys<'_> {
    fn standing(&self, path: &[String]) -> Standing {
        let mut key = String::new();
        let mut is_open = self.by_key.contains_key("");
        for (depth, part) in path.iter().enumerate() {
            let any = format!("{key}<name>.");
            let own = format!("{key}{part}");
            match self.by_key.get(own.as_str()).map(|setting| setting.shape) {
                Some(SettingShape::Value) if depth + 1 < path.len() => return Standing::Unseen,
                Some(shape) => (key, is_open) = (own + ".", shape == SettingShape::OpenTable),
                None if self.by_key.keys().any(|known| known.starts_with(&any)) => {
                    // Any dotted name fits a table whose names are free at the top of the file.
                    (key, is_open) = (any, depth == 0)
                }
                None if is_open || depth + 1 < path.len() => return Standing::Unseen,
                None => return Standing::Missing,
            }
        }
        Standing::Known
    }

    /// Whether the name could be a key that is read in another way, or one of another table.
    fn is_heard_of(&self, name: &str) -> bool {
        self.last_parts.contains(name)
            || self.case.facts.literals.words.contains(name)
            || name.starts_with('$')
            || name.contains(['<', '*', ' '])
            || upheld_facts::words::is_shouted(name)
    }

    fn ghost(&self, name: String, place: upheld_report::Place, certain: bool) -> Ghost {
        let known = self.case.facts.settings.iter().map(|setting| setting.key.clone()).collect();
        let certain = certain && self.case.facts.settings.iter().all(|setting| setting.certain);
        Ghost { message: format!("there is no setting `{name}`"), name, command: String::new(), place, certain, known }
    }

    fn in_sample(&self, page: &Page, block: &Block) -> Vec<Ghost> {
        let keys = config::keys(block);
        let is_known = |key: &&Key, depth: usize| {
            key.path.len() > depth && matches!(self.standing(&key.path[depth..]), Standing::Known)
        };
        let depth = (0..=MAX_NESTING)
            .rev()
            .max_by_key(|depth| keys.iter().filter(|key| is_known(key, *depth)).count())
            .unwrap_or_default();
        let missing =
            |key: &&Key| key.path.len() > depth && matches!(self.standing(&key.path[depth..]), Standing::Missing);
        let judge = |key: &Key| {
            let (name, table) = key.path.split_last()?;
            let siblings =
                || keys.iter().filter(|other| other.path.len() == key.path.len() && other.path.starts_with(table));
            let (real, unreal) =
                (siblings().filter(|other| is_known(other, depth)).count(), siblings().filter(missing).count());
            // A table of the program's own shows whose sample this is; at the top, only the other keys can.
            let is_in_our_part =
                depth == 0 || key.path[..depth].iter().any(|table| self.case.subject.name.contains(table));
            let is_ours = (table.len() > depth && depth == 0 && unreal == 1)
                || (real >= unreal && (key.value.is_some() && is_in_our_part || real > 2));
            (is_ours && !self.is_heard_of(name)).then(|| {
                self.ghost(
                    key.path[depth..].join("."),
                    page.place(block, key.line, name),
                    real > 0 || table.len() > depth,
                )
            })
        };
        keys.iter().filter(missing).filter_map(judge).collect()
    }

    fn in_prose(&self, page: &Page, block: &Block) -> Vec<Ghost> {
        let is_key = |text: &str| {
            text.starts_with(|c: char| c.is_ascii_lowercase())
                && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
        };
        let is_missing = |text: &str| {
            matches!(self.standing(&text.split('.').map(str::to_owned).collect::<Vec<_>>()), Standing::Missing)
                && !self.is_heard_of(text.rsplit('.').next().unwrap_or(text))
        };
        let is_file_name = |text: &str| {
            text.rsplit('.').next().is_some_and(|last| {
                matches!(
                    last,
                    "toml"
                        | "yaml"
                        | "yml"
                        | "json"
                        | "rs"
                        | "md"
                        | "txt"
                        | "log"
                        | "db"
                        | "sh"
                        | "lua"
                        | "exe"
                        | "com"
                        | "io"
                )
            })
        };
        let dotted = block
            .code_spans()
            .filter(|span| span.contains('.') && is_key(span) && !is_file_name(span) && is_missing(span));
        let mut found: Vec<Ghost> = dotted
            .map(|key| self.ghost(key.to_owned(), page.place(block, 0, key), block.lead.iter().any(|lead| lead == key)))
            .collect();
        if let Some(lead) =
            block.lead.first().filter(|lead| block.list > 0 && is_key(lead) && !lead.contains('.') && is_missing(lead))
        {
            let leads: Vec<&String> = page
                .blocks
                .iter()
                .filter(|other| other.list == block.list && other.headings == block.headings)
                .filter_map(|other| other.lead.first())
                .collect();
            let real = leads.iter().filter(|other| self.last_parts.contains(other.as_str())).count();
            let is_about_settings = block.is_under(&["config", "setting", "option"]);
            found.extend(
                (is_about_settings && real >= 2 && real * 3 >= leads.len() * 2)
                    .then(|| self.ghost(lead.clone(), page.place(block, 0, lead), true)),
            );
        }
        found
    }
}
