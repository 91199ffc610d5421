//! Keys that documents and sample files name, and that the table around them lacks.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use upheld_facts::SettingShape;
use upheld_facts::words::{is_shouted, says};
use upheld_report::Place;

use super::{Form, Mention, Program, Spot, Standing, history, promises};
use crate::docs::config::{self, Key};
use crate::docs::{Block, BlockKind, Page};

/// A sample may put the program's table this deep in another tool's file.
const MAX_NESTING: usize = 3;
const TOPIC: &[&str] = &["config", "configuration", "configure", "configuring", "setting", "option"];
const FILE_ENDINGS: &[&str] =
    &["toml", "yaml", "yml", "json", "rs", "md", "txt", "log", "db", "sh", "lua", "exe", "com", "io"];

struct Keys<'p, 'a> {
    program: &'p Program<'a>,
    /// With aliases.
    shapes: FxHashMap<&'a str, SettingShape>,
    /// Where the case of a key does not matter.
    by_lower_case: FxHashMap<String, &'a str>,
    /// The start of each key up to a `<name>.`.
    maps: FxHashSet<&'a str>,
    last_parts: FxHashSet<&'a str>,
    /// Those of them whose table also takes keys that cannot be seen.
    in_open_tables: FxHashSet<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Lookup {
    Known,
    /// The table that would have to hold it does not.
    Missing,
    Unseen,
}

pub(super) fn read<'a>(program: &Program<'a>, pages: &[&'a Page]) -> Vec<Mention<'a>> {
    if program.facts.settings.is_empty() {
        return Vec::new();
    }
    let all = program.all.iter().flat_map(|(_, facts)| &facts.settings);
    let spelt = all.flat_map(|it| it.declared.aliases.iter().chain([&it.key]).map(|key| (key.as_str(), it.shape)));
    let shapes: FxHashMap<&str, SettingShape> = spelt.collect();
    let maps = shapes.keys().flat_map(|&key| key.match_indices("<name>.").map(move |(at, map)| &key[..at + map.len()]));
    let last_parts = shapes.keys().filter_map(|key| key.rsplit('.').next()).collect();
    let is_open = |table: &str| {
        matches!(shapes.get(table.trim_end_matches(".<name>")), Some(SettingShape::OpenTable | SettingShape::Value))
    };
    let in_open_tables = shapes.keys().filter_map(|key| key.rsplit_once('.')).filter(|(table, _)| is_open(table));
    let in_open_tables = in_open_tables.map(|(_, last)| last).filter(|last| !shapes.contains_key(last)).collect();
    let by_lower_case =
        shapes.keys().filter(|_| program.facts.keys_ignore_case).map(|key| (key.to_lowercase(), *key)).collect();
    let keys = Keys { program, by_lower_case, maps: maps.collect(), last_parts, in_open_tables, shapes };
    let mut found = Vec::new();
    for page in pages {
        let lists = keys.own_lists(page);
        for (page, block) in promises(&[page]) {
            found.extend(match block.kind {
                BlockKind::Prose => keys.in_prose(page, block, lists.contains(&(block.list, &block.headings[..]))),
                _ => keys.in_sample(page, block),
            });
        }
    }
    found
}

/// The sample files that set the program's keys and do not parse. A template is not meant to.
pub(super) fn broken_samples(program: &Program, pages: &[&Page]) -> Vec<(Place, String)> {
    let own: FxHashSet<&str> = program.facts.settings.iter().filter_map(|it| it.key.rsplit('.').next()).collect();
    let broken = |(page, block): (&Page, &Block)| {
        let BlockKind::Sample(format) = &block.kind else { return None };
        let is_template = page.file.ends_with(".in") || ["{{", "{%", "${"].iter().any(|it| block.text.contains(it));
        let line = config::parse(block).err().filter(|_| !is_template)?;
        let keys = block.text.lines().filter(|line| !line.trim_start().starts_with('#'));
        let keys = keys.filter_map(|line| Some(line.split_once(['=', ':'])?.0.trim().trim_matches('"')));
        let (known, others): (Vec<&str>, Vec<&str>) = keys.partition(|key| own.contains(key));
        let fault = format!("is skipped, because it is not valid {}", format.to_uppercase());
        (known.len() > others.len()).then(|| (Place::new(&page.file, line as u32 + 1, 1, 1), fault))
    };
    promises(pages).filter(|_| !own.is_empty()).filter_map(broken).collect()
}

impl<'a> Keys<'_, 'a> {
    fn look_up(&self, path: &[impl AsRef<str>]) -> Lookup {
        let mut key = String::new();
        let mut is_open = self.shapes.contains_key("");
        for (depth, part) in path.iter().enumerate() {
            let (mut own, any) = (format!("{key}{}", part.as_ref()), format!("{key}<name>."));
            if let Some(spelt) = self.by_lower_case.get(&own.to_lowercase()) {
                (*spelt).clone_into(&mut own);
            }
            match self.shapes.get(own.as_str()) {
                Some(SettingShape::Value) if depth + 1 < path.len() => return Lookup::Unseen,
                Some(shape) => (key, is_open) = (own + ".", *shape == SettingShape::OpenTable),
                // Any dotted name fits a table whose names are free at the top of the file.
                None if self.maps.contains(any.as_str()) => (key, is_open) = (any, depth == 0),
                None if is_open || depth + 1 < path.len() => return Lookup::Unseen,
                None => return Lookup::Missing,
            }
        }
        Lookup::Known
    }

    fn mention(&self, name: String, spot: Spot<'a>, form: Form, standing: Standing) -> Option<Mention<'a>> {
        let last = name.rsplit('.').next().unwrap_or_default();
        if last.starts_with('$') || last.contains(['<', '*', ' ']) || is_shouted(last) {
            return None;
        }
        let reason = if self.last_parts.contains(last) {
            Some("another table has a key of that name")
        } else if self.program.facts.other_keys.iter().any(|key| key == last) {
            Some("another file of the program has a key of that name")
        } else {
            self.program.facts.literals.words.contains(last).then_some("the source has it in a string")
        };
        Some(Mention { name, spot, form, standing: standing.max(Standing::unless(reason.map(Into::into))), detail: () })
    }

    fn in_sample(&self, page: &'a Page, block: &'a Block) -> Vec<Mention<'a>> {
        let keys = config::keys(block);
        let look_up = |key: &Key, depth: usize| (key.path.len() > depth).then(|| self.look_up(&key.path[depth..]));
        let known_at = |depth: &usize| keys.iter().filter(|key| look_up(key, *depth) == Some(Lookup::Known)).count();
        let depth = (0..=MAX_NESTING).rev().max_by_key(known_at).unwrap_or_default();
        // For each table, how many of its keys are known and how many are missing.
        let mut tables: FxHashMap<&[String], (usize, usize)> = FxHashMap::default();
        for key in &keys {
            let (known, missing) = tables.entry(&key.path[..key.path.len() - 1]).or_default();
            *known += usize::from(look_up(key, depth) == Some(Lookup::Known));
            *missing += usize::from(look_up(key, depth) == Some(Lookup::Missing));
        }
        let lines: Vec<&str> = block.text.lines().collect();
        let is_mostly_ours = tables.get(&[][..]).is_some_and(|(known, missing)| known >= missing || *known > 2);
        let judge = |key: &Key| {
            let (name, table) = key.path.split_last()?;
            let ((known, missing), is_nested) = (tables[table], table.len() > depth);
            let is_in_our_part = depth == 0 || table[..depth].iter().any(|it| self.program.subject.name.contains(it));
            // A table of the program's own shows whose sample this is; at the top, only the other keys can.
            let is_ours = match key.value {
                Some(_) if is_in_our_part => {
                    known >= missing || known > 2 || (is_nested && depth == 0 && missing == 1 && is_mostly_ours)
                }
                _ => known >= missing && known > 2,
            };
            let standing = match is_ours {
                true if is_configuration(page, block, is_nested) => Standing::Promised,
                true => Standing::Unattributed("nothing says that the sample is the program's configuration".into()),
                false if known > 0 || is_nested => Standing::Suppressed("few keys beside it are the program's".into()),
                false => return None,
            };
            let dotted = [&table[depth..], std::slice::from_ref(name)].concat().join(".");
            self.mention(
                dotted,
                Spot::Page(page, block, key.line),
                Form::Sample,
                standing.max(Standing::unless(history::of_key(self.program, block, &lines, key.line))),
            )
        };
        keys.iter().filter(|key| look_up(key, depth) == Some(Lookup::Missing)).filter_map(judge).collect()
    }

    /// The lists of the page that are about a table whose keys are all known.
    fn own_lists(&self, page: &'a Page) -> FxHashSet<(usize, &'a [String])> {
        let mut lists: FxHashMap<_, (usize, usize)> = FxHashMap::default();
        let mut of_open_tables = FxHashSet::default();
        for block in page.blocks.iter().filter(|block| block.list > 0) {
            let Some(lead) = block.lead.first() else { continue };
            of_open_tables.extend(self.in_open_tables.contains(lead.as_str()).then_some(block.list));
            let (real, all) = lists.entry((block.list, &block.headings[..])).or_default();
            (*real, *all) = (*real + usize::from(self.last_parts.contains(lead.as_str())), *all + 1);
        }
        let is_own =
            |(real, all): (usize, usize)| real >= 2 && (real * 3 >= all * 2 || real * 2 > self.shapes.len().max(4));
        lists.retain(|(list, headings), counts| {
            !of_open_tables.contains(list) && is_own(*counts) && headings.iter().any(|heading| says(heading, TOPIC))
        });
        lists.into_keys().collect()
    }

    fn in_prose(&self, page: &'a Page, block: &'a Block, is_in_own_list: bool) -> Vec<Mention<'a>> {
        let is_missing = |text: &&str| {
            text.starts_with(|c: char| c.is_ascii_lowercase())
                && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
                && self.look_up(&Vec::from_iter(text.split('.'))) == Lookup::Missing
        };
        let is_dotted = |text: &&str| text.rsplit_once('.').is_some_and(|(_, last)| !FILE_ENDINGS.contains(&last));
        let listed = block.lead.first().map(String::as_str).filter(|lead| is_in_own_list && !lead.contains('.'));
        let mention = |key: &str| {
            let (form, standing) =
                match block.lead.iter().any(|lead| lead == key) && (is_in_own_list || is_about_settings(page, block)) {
                    true => (Form::Entry, Standing::Promised),
                    false => (Form::Prose, Standing::Unattributed("the text does not say that it is a setting".into())),
                };
            self.mention(
                key.to_owned(),
                Spot::Page(page, block, 0),
                form,
                standing.max(Standing::unless(history::reason(self.program, block))),
            )
        };
        block.code_spans().filter(is_dotted).chain(listed).filter(is_missing).filter_map(mention).collect()
    }
}

/// Front matter, data files and pages by other authors share keys with the configuration too.
fn is_configuration(page: &Page, block: &Block, is_nested: bool) -> bool {
    let is_announced = || says(&block.intro, TOPIC) || block.headings.last().is_some_and(|last| says(last, TOPIC));
    let is_readme = Path::new(&page.file).file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("readme"));
    matches!(block.kind, BlockKind::Sample(_))
        || says(&page.file.replace('_', " "), TOPIC)
        || (page.is_at_the_top || page.is_manual_page || is_readme && !page.is_in_manual)
            && (is_nested || is_announced())
}

fn is_about_settings(page: &Page, block: &Block) -> bool {
    block.is_under(TOPIC) || says(&block.intro, TOPIC) || says(&page.file.replace('_', " "), TOPIC)
}
