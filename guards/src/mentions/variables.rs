//! The variables that documents and help texts offer to users.

use rustc_hash::FxHashSet;
use upheld_facts::words::{says, variables_in};

use super::command_lines::own_arguments;
use super::{Form, Mention, Program, Spot, Standing, history, promises};
use crate::docs::{Block, BlockKind, Page, command_lines};

const TOPIC: &[&str] = &["env", "environment", "variable", "export"];

pub(super) fn read<'a>(program: &Program<'a>, pages: &[&'a Page]) -> Vec<Mention<'a>> {
    let mut found = Vec::new();
    for page in pages {
        let mut about_page = None;
        for (page, block) in promises(&[page]).filter(|(_, block)| variables_in(&block.text).next().is_some()) {
            let (expanded, own_lists) = about_page.get_or_insert_with(|| (expanded_on(page), own_lists(program, page)));
            let is_listed = |name: &str| lead_of(block) == Some(name);
            let is_own_block = is_own_block(program, block);
            let is_own = |name: &str| {
                let is_among_own = is_own_block || (is_listed(name) && own_lists.contains(&block.list));
                program.has_prefix(name)
                    || (is_among_own && (!program.is_well_known(name) || program.reads_family_of(name)))
            };
            let names = offered(block, is_own);
            let today = Standing::unless(history::reason(program, block).filter(|_| !names.is_empty()));
            let is_for_program = is_about_the_program(program, block);
            for name in names {
                let (form, standing) = match block.kind {
                    _ if expanded.contains(name) => {
                        (Form::CommandLine, Standing::Suppressed("a script on the page reads it".into()))
                    }
                    _ if !program.has_prefix(name) => (Form::Entry, Standing::Doubtful("a library may read it".into())),
                    _ if is_listed(name) => (Form::Entry, Standing::Promised),
                    BlockKind::Code(ref language) if language == "dotenv" => (Form::Sample, Standing::Promised),
                    BlockKind::Prose => (Form::Prose, attributed(is_for_program)),
                    _ => (Form::CommandLine, attributed(is_for_program)),
                };
                let (spot, standing) = (Spot::Page(page, block, 0), standing.max(today.clone()));
                found.push(Mention { name: name.to_owned(), spot, form, standing, detail: () });
            }
        }
    }
    let texts = program.facts.help.iter().filter(|help| variables_in(&help.text).next().is_some());
    for help in texts.filter(|help| !help.presumed || says(&help.text, &["usage:"])) {
        let block = Block::of(BlockKind::Prose, &help.text);
        let own =
            if help.presumed { Standing::Doubtful("the string may not be help".into()) } else { Standing::Promised };
        let standing = own.max(Standing::unless(history::reason(program, &block)));
        found.extend(offered(&block, |name| program.has_prefix(name)).into_iter().map(|name| Mention {
            name: name.to_owned(),
            spot: Spot::Help(&help.place),
            form: Form::Help,
            standing: standing.clone(),
            detail: (),
        }));
    }
    found
}

fn attributed(is_for_program: bool) -> Standing {
    match is_for_program {
        true => Standing::Promised,
        false => Standing::Unattributed("an extension or a script elsewhere may be what reads it".into()),
    }
}

/// A prefix does not show who reads a variable. A section on variables, a flag or a command line of the program does.
fn is_about_the_program(program: &Program, block: &Block) -> bool {
    let has_own_flag = || block.code_spans().any(|span| program.flags.contains_key(span));
    let runs_it = || command_lines::find(&block.text).iter().any(|line| own_arguments(program, line).is_some());
    block.is_under(TOPIC) || if block.kind == BlockKind::Prose { has_own_flag() } else { runs_it() }
}

fn lead_of(block: &Block) -> Option<&str> {
    Some(block.lead.first()?.trim().trim_start_matches('$'))
}

/// The lists of variables in which the program reads one that lacks its prefix.
fn own_lists(program: &Program, page: &Page) -> FxHashSet<usize> {
    let is_read = |name: &str| {
        !program.has_prefix(name) && !program.is_well_known(name) && program.accesses(name).next().is_some()
    };
    let listed = page.blocks.iter().filter(|block| lead_of(block).is_some_and(is_read) && block.is_under(TOPIC));
    listed.map(|block| block.list).collect()
}

/// Whether a block of code sets variables, and the program reads more than two in three of them.
fn is_own_block(program: &Program, block: &Block) -> bool {
    let names: FxHashSet<&str> = offered(block, |_| block.kind != BlockKind::Prose).into_iter().collect();
    names.iter().filter(|name| program.accesses(name).next().is_some()).count() * 3 > names.len() * 2
}

/// The variables that scripts on the page read themselves. The last two forms are those of cmd.exe.
fn expanded_on(page: &Page) -> FxHashSet<&str> {
    let code = page.blocks.iter().filter(|block| block.kind != BlockKind::Prose).map(|block| block.text.as_str());
    let is_expanded = |before: &str| ["$", "${", "%", "defined "].iter().any(|start| before.ends_with(start));
    code.flat_map(|text| variables_in(text).filter(move |(at, _)| is_expanded(&text[..*at])))
        .map(|(_, it)| it)
        .collect()
}

/// The names that are put forward as variables to set, and are no constants, patterns or files.
fn offered(block: &Block, is_own: impl Fn(&str) -> bool) -> Vec<&str> {
    let is_prose = block.kind == BlockKind::Prose;
    let is_topic = is_prose && (says(&block.text, TOPIC) || says(&block.text, &["set"]) || block.is_under(TOPIC));
    let is_offered = |(at, name): &(usize, &str)| {
        let (before, after) = (&block.text[..*at], &block.text[at + name.len()..]);
        let is_partial = name.ends_with('_')
            || after.starts_with(['*', '{', '<', '…', '['])
            || before.ends_with(['.', '<', '/'])
            || after.starts_with(".md")
            || name.ends_with("_VERSION");
        let is_assigned = after.starts_with('=') || (!is_prose && after.trim_start_matches('"').starts_with(": "));
        !is_partial && (is_topic || is_assigned || (is_prose && before.ends_with('$'))) && is_own(name)
    };
    variables_in(&block.text).filter(is_offered).map(|(_, name)| name).collect()
}
