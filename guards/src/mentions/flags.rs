//! Flags that documents and help texts name.

use rustc_hash::{FxHashMap, FxHashSet};
use upheld_facts::words::long_flags_in;

use super::command_lines::{CommandLines, usage_of};
use super::ownership::Ownership;
use super::{Arguments, FlagUse, Form, Mention, Program, Spot, Standing, history, promises};
use crate::docs::{Block, BlockKind, Page};

struct Reader<'p, 'a> {
    program: &'p Program<'a>,
    ownership: Ownership<'p, 'a>,
    /// Flags that the docs give to other programs.
    foreign: FxHashSet<String>,
    found: Vec<Mention<'a, FlagUse>>,
}

/// The command lines, and the flags outside them.
pub(super) fn read<'a>(
    program: &Program<'a>,
    pages: &[&'a Page],
) -> (Vec<Mention<'a, Arguments>>, Vec<Mention<'a, FlagUse>>) {
    let Program { subject, facts, .. } = *program;
    if facts.is_library
        || facts.cli.commands.iter().all(|it| it.options.is_empty() && it.words.is_empty() && !it.takes_arguments)
    {
        return Default::default();
    }
    let executables: usize = program.layout.packages.iter().map(|package| package.executables).sum();
    let is_in_package = |page: &Page| page.path.starts_with(program.package.map_or(&subject.dir, |it| &it.dir));
    // A page of the workspace that never names this program is about another.
    let names_it = |page: &Page| page.blocks.iter().any(|block| block.text.contains(&subject.name));
    let pages: Vec<&Page> =
        pages.iter().copied().filter(|page| executables < 2 || is_in_package(page) || names_it(page)).collect();
    let blocks = || promises(&pages).filter(|(_, block)| !matches!(block.kind, BlockKind::Sample(_)));
    let help = || facts.help.iter().filter(|help| help.text.contains('-'));

    let mut lines = CommandLines::default();
    blocks().for_each(|(page, block)| lines.read(program, block, Spot::Page(page, block, 0)));
    promises(&pages)
        .for_each(|(page, block)| lines.read_client_configuration(program, block, Spot::Page(page, block, 0)));
    help().for_each(|help| lines.read(program, &Block::of(CODE, &help.text), Spot::Help(&help.place)));
    let mut reader =
        Reader { program, ownership: Ownership::new(program), foreign: lines.foreign_flags, found: Vec::new() };
    blocks().for_each(|(_, block)| reader.note_foreign_flags(block));
    blocks().for_each(|(_, block)| reader.note_own_flags(block));

    // The other programs of the workspace share its pages, and their flags are not known in this run.
    let is_own = |page: &&&Page| {
        executables <= program.all.len() || is_in_package(page) || !subject.surface.program.docs.is_empty()
    };
    pages.iter().filter(is_own).filter(|page| program.is_topic_of(page)).for_each(|page| reader.page(page));
    for help in help() {
        match help.presumed {
            true => reader.pasted_help(&Block::of(CODE, &help.text), Spot::Help(&help.place)),
            false => reader.own_help(&Block::of(BlockKind::Prose, &help.text), Spot::Help(&help.place)),
        }
    }
    (lines.own, reader.found)
}

const CODE: BlockKind = BlockKind::Code(String::new());

impl<'a> Reader<'_, 'a> {
    fn has_unknown_flag(&self, block: &Block) -> bool {
        long_flags_in(&block.text).any(|(_, flag)| !self.program.has_flag(flag))
    }

    /// A flag that one sentence gives to another program is that program's in the next too.
    fn note_foreign_flags(&mut self, block: &Block) {
        let is_sentence = block.kind == BlockKind::Prose && block.lead.is_empty();
        if is_sentence && self.has_unknown_flag(block) && self.ownership.reason(block).is_some() {
            self.foreign.extend(long_flags_in(&block.text).map(|(_, flag)| flag.to_owned()));
        }
    }

    fn foreign_reason(&self, flag: &str) -> Option<String> {
        if self.foreign.contains(flag) {
            return Some("the documents give it to another program".to_owned());
        }
        self.program.facts.literals.flags.contains(flag).then(|| "the source has it in a string".to_owned())
    }

    /// The flags of an entry. Go's own library takes a long name after one dash.
    fn flags_of<'e>(&self, entry: &'e str) -> Vec<(usize, &'e str)> {
        let first = entry.split([' ', ',', '=', '[', '\t']).next().unwrap_or_default();
        let is_name = |name: &str| {
            name.len() > 1
                && name.starts_with(char::is_alphabetic)
                && name.chars().all(|it| it.is_alphanumeric() || "-_.".contains(it))
        };
        match self.program.facts.cli.has_single_dashes && first.strip_prefix('-').is_some_and(is_name) {
            true => vec![(0, first)],
            false => long_flags_in(entry).collect(),
        }
    }

    /// Whether a list of flags is this program's: most of its entries are, or it has most of the program's flags.
    fn is_own_list<'e>(&self, entries: impl Iterator<Item = &'e str>) -> bool {
        let is_real = |entry: &str| self.flags_of(entry).iter().any(|(_, flag)| self.program.flags.contains_key(*flag));
        let (real, all) = entries.fold((0, 0), |(real, all), entry| (real + usize::from(is_real(entry)), all + 1));
        let at_the_top = self.program.facts.cli.commands.first().map_or(0, |top| top.options.len());
        real > 0 && (real * 2 >= all || (real > 2 && real * 2 > at_the_top))
    }

    fn page(&mut self, page: &'a Page) {
        let list_of = |block: &'a Block| (block.list, block.headings.first().filter(|_| !page.is_manual_page));
        let mut lists: FxHashMap<_, Vec<String>> = FxHashMap::default();
        let dashes = if self.program.facts.cli.has_single_dashes { "-" } else { "--" };
        let is_entry = |lead: &String| lead.contains("--") || !self.flags_of(lead).is_empty();
        for block in page.blocks.iter().filter(|block| block.lead.iter().any(is_entry)) {
            lists.entry(list_of(block)).or_default().push(block.lead.join(" "));
        }
        lists.retain(|_, entries| self.is_own_list(entries.iter().map(String::as_str)));
        for block in page.blocks.iter().filter(|block| !block.generated && block.text.contains(dashes)) {
            match block.kind {
                BlockKind::Prose => self.prose(block, Spot::Page(page, block, 0), lists.contains_key(&list_of(block))),
                BlockKind::Code(_) => self.pasted_help(block, Spot::Page(page, block, 0)),
                BlockKind::Sample(_) => {}
            }
        }
    }

    fn prose(&mut self, block: &Block, spot: Spot<'a>, is_in_own_list: bool) {
        let (lead, today) = (block.lead.join(" "), Standing::unless(history::reason(self.program, block)));
        // Markup cuts `--colo[u]r` short.
        let is_whole = long_flags_in(&lead).all(|(_, flag)| long_flags_in(&block.text).any(|(_, whole)| whole == flag));
        if is_in_own_list && lead.starts_with('-') && is_whole {
            let command = block.headings.last().and_then(|heading| self.program.command_named(heading));
            self.entry(&lead, command, spot, today.clone());
        }
        let of_block = if self.has_unknown_flag(block) { self.standing_in(block) } else { Standing::Promised };
        for span in block.code_spans().filter(|span| span.starts_with('-')) {
            let Some((_, flag)) = long_flags_in(span).next().filter(|(at, _)| *at < 6) else { continue };
            let own = match self.program.has_flag(flag) {
                true => Standing::Promised,
                false => of_block.clone().max(Standing::unless(self.foreign_reason(flag))),
            };
            let detail = FlagUse { short: short_form(span), command: None };
            let standing = own.max(today.clone());
            self.found.push(Mention { name: flag.to_owned(), spot, form: Form::Prose, standing, detail });
        }
    }

    fn standing_in(&self, block: &Block) -> Standing {
        let doubt = || Standing::Unattributed("running text does not show whose flag it is".to_owned());
        self.ownership.reason(block).map_or_else(doubt, Standing::Suppressed)
    }

    /// Its own help outweighs a sentence that seems to give a flag to another program.
    fn note_own_flags(&mut self, block: &Block) {
        if matches!(block.kind, BlockKind::Code(_)) && usage_of(self.program, &block.text).is_some() {
            for (_, flag) in heads(block).into_iter().flat_map(|(_, head)| long_flags_in(head)) {
                self.foreign.remove(flag);
            }
        }
    }

    fn pasted_help(&mut self, block: &Block, spot: Spot<'a>) {
        let heads = heads(block);
        let is_own = usage_of(self.program, &block.text).is_some();
        if is_own || self.is_own_list(heads.iter().map(|(_, head)| *head)) {
            heads.into_iter().for_each(|(line, head)| self.entry(head, None, spot.on_line(line), Standing::Promised));
        }
    }

    /// An entry in a list of this program's flags, such as `-n, --limit <N>`.
    fn entry(&mut self, entry: &str, command: Option<&str>, spot: Spot<'a>, standing: Standing) {
        let Some((_, flag)) = self.flags_of(entry).into_iter().next().filter(|(at, _)| *at < 12) else { return };
        let doubt = self.foreign_reason(flag).filter(|_| !self.program.has_flag(flag));
        self.found.push(Mention {
            name: flag.to_owned(),
            spot,
            form: Form::Entry,
            standing: standing.max(doubt.map_or(Standing::Promised, Standing::Doubtful)),
            detail: FlagUse { short: short_form(entry), command: command.map(str::to_owned) },
        });
    }

    fn own_help(&mut self, block: &Block, spot: Spot<'a>) {
        if !self.has_unknown_flag(block) {
            return;
        }
        let of_block = history::reason(self.program, block).or_else(|| self.ownership.reason(block));
        for (at, flag) in long_flags_in(&block.text) {
            let line = block.text[..at].rsplit('\n').next().unwrap_or_default();
            let is_in_example = line.contains(" -- ")
                || line.trim_start().starts_with('$')
                || line.ends_with(['"', '='])
                || line.contains("  ");
            if !is_in_example {
                let standing = Standing::unless(of_block.clone().or_else(|| self.foreign_reason(flag)));
                let detail = FlagUse::default();
                self.found.push(Mention { name: flag.to_owned(), spot, form: Form::Help, standing, detail });
            }
        }
    }
}

/// `-d/--dir` and `-d, --dir` say that the two are one flag.
fn short_form(text: &str) -> Option<(String, bool)> {
    let (at, _) = long_flags_in(text).next()?;
    let short = text[..at].trim_end_matches([' ', ',', '/', '|']);
    let between = &text[short.len()..at];
    let is_pair = short.len() == 2 && short.starts_with('-') && short != "--" && !between.trim().is_empty();
    is_pair.then(|| (short.to_owned(), between.starts_with(',')))
}

/// The part before the description, of each line of a pasted help that lists a flag, with the line's number.
fn heads(block: &Block) -> Vec<(usize, &str)> {
    let is_head = |(_, head): &(usize, &str)| {
        head.starts_with('-')
            && !head.starts_with("- ")
            && !head.ends_with('\\')
            && !head.contains(". ")
            && head.split(' ').filter(|word| word.starts_with(char::is_lowercase)).count() < 2
    };
    let heads = block.text.lines().map(|line| line.trim_start().split("  ").next().unwrap_or_default());
    let lines: Vec<&str> = block.text.lines().collect();
    let starts_anew = |(number, _): &(usize, &str)| *number == 0 || !lines[number - 1].ends_with('\\');
    heads.enumerate().filter(is_head).filter(starts_anew).collect()
}
