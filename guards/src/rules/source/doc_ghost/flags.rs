//! Flags and commands that documents and help texts name.

use rustc_hash::{FxHashMap, FxHashSet};
use upheld_facts::words::{long_flags_in, says, words_in};
use upheld_facts::{Cli, Command, Opt};
use upheld_report::Place;

use super::Ghost;
use super::invocation::{self, Refused, is_built_in};
use crate::docs::command_lines::{self, CommandLine};
use crate::docs::{Block, BlockKind, Page};
use crate::rules::source::Case;
use crate::rules::source::case::typed;
use crate::well_known::PROGRAMS;

const SHELLS: &[&str] =
    &["sh", "bash", "shell", "console", "zsh", "fish", "shell-session", "powershell", "cmd", "terminal"];
const ELSEWHERE: &[&str] = &[
    "install",
    "build",
    "compil",
    "develop",
    "contribut",
    "bench",
    "test",
    "compar",
    "alternative",
    "packag",
    "docker",
    "integrat",
    "differen",
    "editor",
    "pager",
];
const HANDS_ON: &[&str] = &[
    "passed",
    "pass ",
    "passes",
    "passing",
    "forward",
    "like ",
    "similar",
    "equivalent",
    "same as",
    "e.g",
    "such as",
    "for example",
    "underlying",
    "'s `-",
    "’s `-",
];
const PLACEHOLDERS: &[&str] =
    &["--flag", "--option", "--options", "--foo", "--bar", "--arg", "--args", "--name", "--key", "--long", "--opt"];

struct Search<'a> {
    case: &'a Case<'a>,
    cli: &'a Cli,
    /// Every spelling of every program of the run.
    known: FxHashSet<String>,
    /// The flags of every program, by each of their spellings.
    spelt: FxHashMap<String, Vec<(&'a Command, &'a Opt)>>,
    /// Flags that the docs give to other programs.
    foreign: FxHashSet<String>,
    /// Every program's flags are all known.
    is_closed: bool,
    ghosts: Vec<Ghost>,
}

type Locate<'l> = &'l dyn Fn(usize, &str) -> Place;

pub(super) fn ghosts(case: &Case) -> Vec<Ghost> {
    let cli = &case.facts.cli;
    if cli.commands.iter().all(|command| command.options.is_empty() && command.words.is_empty())
        || case.facts.is_library
    {
        return Vec::new();
    }
    let programs = || case.all.iter().map(|(_, facts)| &facts.cli);
    let mut spelt: FxHashMap<String, Vec<(&Command, &Opt)>> = FxHashMap::default();
    for command in programs().flat_map(|cli| &cli.commands) {
        for option in &command.options {
            option
                .spellings()
                .into_iter()
                .for_each(|spelling| spelt.entry(spelling).or_default().push((command, option)));
        }
    }
    let known = spelt.keys().chain(programs().flat_map(|cli| &cli.other_flags)).cloned().collect();
    let is_closed = cli.commands.iter().all(|command| !command.open_flags) && case.facts.skipped.is_empty();
    let mut search = Search { case, cli, known, spelt, foreign: FxHashSet::default(), is_closed, ghosts: Vec::new() };
    let own_dir = case.package.map_or(&case.subject.dir, |package| &package.dir);
    // A page of the workspace that never names this program is about another.
    let is_about_it = |page: &Page| {
        let names_it = |block: &Block| block.text.contains(&case.subject.name);
        page.path.starts_with(own_dir)
            || case.layout.packages.iter().map(|package| package.executables).sum::<usize>() < 2
            || page.blocks.iter().any(names_it)
    };
    let pages: Vec<&Page> = case.pages.iter().copied().filter(|page| is_about_it(page)).collect();
    let is_meant = |page: &Page| pages.iter().any(|own| std::ptr::eq(*own, page));
    let blocks: Vec<_> =
        case.promises().filter(|(page, block)| !matches!(block.kind, BlockKind::Sample(_)) && is_meant(page)).collect();
    // The other programs of the workspace share its pages, and their flags are not known in this run.
    let has_unseen_programs =
        case.layout.packages.iter().map(|package| package.executables).sum::<usize>() > case.all.len();
    let is_own_page = |page: &Page| {
        !has_unseen_programs || page.path.starts_with(own_dir) || !case.subject.surface.program.docs.is_empty()
    };
    for (page, block) in &blocks {
        search.command_lines(block, &|line, name| page.place(block, line, name));
    }
    // A flag that one sentence gives to another program is that program's in the next too.
    let with_flags = blocks.iter().map(|(_, block)| block).filter(|block| {
        block.kind == BlockKind::Prose && long_flags_in(&block.text).any(|(_, flag)| search.is_ghost(flag))
    });
    let given_away: Vec<&str> = with_flags
        .filter(|block| block.lead.is_empty() && search.speaks_of_others(block))
        .flat_map(|block| long_flags_in(&block.text))
        .map(|(_, flag)| flag)
        .collect();
    search.foreign.extend(given_away.into_iter().map(str::to_owned));
    for (page, block) in blocks.iter().filter(|(page, block)| block.text.contains('-') && is_own_page(page)) {
        let is_real = |other: &Block| long_flags_in(&other.lead.join(" ")).any(|(_, flag)| search.known.contains(flag));
        let entries = || {
            let is_sibling =
                |other: &&Block| other.list == block.list && other.headings.first() == block.headings.first();
            page.blocks.iter().filter(is_sibling).filter(|other| other.lead.iter().any(|lead| lead.contains("--")))
        };
        let has_ghost = long_flags_in(&block.text).any(|(_, flag)| search.is_ghost(flag));
        let in_list_of_flags = !block.lead.is_empty()
            && (!has_ghost || entries().filter(|other| is_real(other)).count() * 2 >= entries().count());
        search.named(block, in_list_of_flags, &|line, name| page.place(block, line, name));
    }
    for help in case.facts.help.iter().filter(|help| help.text.contains('-')) {
        let locate = |_: usize, _: &str| help.place.clone();
        let block = |kind: BlockKind| Block { kind, text: help.text.clone(), ..Block::default() };
        search.command_lines(&block(BlockKind::Code(String::new())), &locate);
        match help.presumed {
            true => search.named(&block(BlockKind::Code(String::new())), false, &locate),
            false => search.in_help(&block(BlockKind::Prose), &locate),
        }
    }
    search.ghosts
}

impl Search<'_> {
    /// The arguments, where the line runs this program.
    fn own_arguments<'l>(&self, line: &'l CommandLine) -> Option<&'l [String]> {
        let name = &self.case.subject.name;
        let first = line.args.first().map(String::as_str);
        let names_itself = |word: &str| self.cli.commands.iter().any(|command| command.words == word);
        match (line.program.as_str(), first) {
            (program, _) if program == name => Some(&line.args),
            // `cargo x` runs `cargo-x x`, and `git x` runs `git-x`.
            (program, Some(word)) if format!("{program}-{word}") == *name => {
                Some(&line.args[usize::from(!names_itself(word))..])
            }
            ("cargo", Some("run"))
                if self.case.all.len() == 1 && !line.args.iter().any(|arg| arg == "--example" || arg == "-p") =>
            {
                Some(&line.args[line.args.iter().position(|arg| arg == "--")? + 1..])
            }
            _ => None,
        }
    }

    fn command_lines(&mut self, block: &Block, locate: Locate) {
        let (texts, is_shell): (Vec<&str>, bool) = match &block.kind {
            BlockKind::Code(language) if language.is_empty() || language == "text" => (vec![&block.text], false),
            BlockKind::Code(language) if SHELLS.contains(&language.as_str()) => (vec![&block.text], true),
            // `(shelf version, date)` is a pair, and [`shelf commands`] the title of a page.
            _ => {
                let is_title = |span: &str| !span.contains(" -") && block.raw.contains(&format!("[`{span}`]"));
                let is_line = |span: &&str| span.contains(' ') && !span.starts_with('(') && !is_title(span);
                (block.code_spans().filter(is_line).collect(), true)
            }
        };
        for line in texts.into_iter().flat_map(command_lines::find) {
            let Some(args) = self.own_arguments(&line) else {
                self.foreign.extend(
                    line.args
                        .iter()
                        .filter(|_| {
                            !line.program.starts_with('-') && block.kind != BlockKind::Code(String::new())
                                || PROGRAMS.contains(&line.program.as_str())
                        })
                        .flat_map(|arg| long_flags_in(arg))
                        .map(|(_, flag)| flag.to_owned()),
                );
                continue;
            };
            let Some(Refused { word, command, is_flag }) = invocation::refused(self.cli, args) else { continue };
            let is_typed = is_shell || line.prompted;
            // Outside a shell, a line that starts with the name may be a sentence about the program.
            if self.case.is_history(block)
                || PLACEHOLDERS.contains(&word.as_str())
                || (!is_flag && (!is_typed || args.len() > 5 && args.iter().all(|arg| !arg.starts_with('-'))))
                || !self.case.facts.skipped.is_empty()
            {
                continue;
            }
            let shows_a_failure = says(&block.text, &["error:"])
                || self.case.facts.literals.flags.contains(&word) && !self.known.contains(&word)
                // The program may look for the word itself, before its parser does.
                || !is_flag && command.open_flags && self.case.facts.literals.words.contains(&word);
            let whole = typed(&self.case.subject.name, &command.words);
            let known = match is_flag {
                true => invocation::flags(self.cli, command).flat_map(Opt::spellings).collect(),
                false => invocation::children(self.cli, command).map(|(word, _)| word.to_owned()).collect(),
            };
            let message =
                format!("`{}` has no {} `{word}`", whole.trim_end(), if is_flag { "flag" } else { "command" });
            self.ghosts.push(Ghost {
                place: locate(line.line, &word),
                name: word,
                command: command.words.clone(),
                message,
                certain: !shows_a_failure,
                known,
            });
        }
    }

    fn is_ghost(&self, flag: &str) -> bool {
        let is_abbreviation = || self.cli.abbreviates && self.known.iter().any(|whole| whole.starts_with(flag));
        let stands_for_others = flag.ends_with(['-', '_']) || PLACEHOLDERS.contains(&flag);
        !(self.known.contains(flag) || is_abbreviation() || is_built_in(flag) || stands_for_others)
    }

    fn is_foreign(&self, flag: &str) -> bool {
        self.foreign.contains(flag) || self.case.facts.literals.flags.contains(flag)
    }

    fn speaks_of_others(&self, block: &Block) -> bool {
        // With its links, which may lead to the other program's manual.
        let lower = if block.raw.is_empty() { &block.text } else { &block.raw }.to_lowercase();
        let names_tool = words_in(&lower).any(|(_, word)| PROGRAMS.contains(&word) && word != self.case.subject.name);
        let is_other_command = |span: &str| {
            command_lines::find(span).first().is_some_and(|line| {
                span.contains(" -") && !line.program.starts_with('-') && self.own_arguments(line).is_none()
            })
        };
        let is_own_word = |word: &str| {
            let in_command = |command: &Command| {
                command.words.split(' ').any(|own| own == word)
                    || command
                        .options
                        .iter()
                        .any(|option| option.key == word || option.declared.choices.iter().any(|choice| choice == word))
            };
            self.case.all.iter().any(|(subject, _)| subject.name == word)
                || self.cli.commands.iter().any(in_command)
                || self.case.facts.literals.words.contains(word)
        };
        let before_flag = block
            .code_spans()
            .take_while(|span| !long_flags_in(span).any(|(_, flag)| self.is_ghost(flag)))
            .filter(|span| !span.starts_with('-'))
            .last();
        let is_named_first =
            before_flag.is_some_and(|word| word.chars().all(|c| c.is_ascii_lowercase()) && !is_own_word(word));
        let title = block.headings.first().filter(|title| says(title, PROGRAMS) && title.split(' ').count() > 2);
        let is_ours = |cell: &str| self.case.all.iter().any(|(subject, _)| cell.contains(&subject.name));
        names_tool
            || block.program_cell.as_deref().is_some_and(|cell| !is_ours(cell))
            || is_named_first
            || title.is_some()
            || says(&block.text, HANDS_ON)
            || block.code_spans().any(is_other_command)
            || block.headings.iter().skip(1).any(|heading| says(heading, ELSEWHERE) || says(heading, PROGRAMS))
    }

    fn report(&mut self, flag: &str, place: Place, certain: bool) {
        let message = format!("`{}` has no flag `{flag}`", self.case.subject.name);
        let mut known: Vec<String> = self.known.iter().cloned().collect();
        known.sort();
        self.ghosts.push(Ghost { name: flag.to_owned(), command: String::new(), message, place, certain, known });
    }

    /// Flags that are named outside a command line.
    fn named(&mut self, block: &Block, in_list_of_flags: bool, locate: Locate) {
        if !self.is_closed {
            return;
        }
        let before = self.ghosts.len();
        if block.kind == BlockKind::Prose {
            let lead = block.lead.join(" ");
            // Markup cuts `--colo[u]r` short.
            let is_whole =
                long_flags_in(&lead).all(|(_, flag)| long_flags_in(&block.text).any(|(_, whole)| whole == flag));
            if in_list_of_flags && lead.starts_with('-') && is_whole {
                self.listed(&lead, self.section(block), 0, locate);
            }
            for span in block.code_spans().filter(|span| span.starts_with('-')) {
                let Some((at, flag)) = long_flags_in(span).next() else { continue };
                if at < 6 && self.is_ghost(flag) && !self.is_foreign(flag) && !self.speaks_of_others(block) {
                    self.report(flag, locate(0, flag), !block.raw.contains("]("));
                } else if !self.is_ghost(flag) {
                    self.short_form(span, 0, locate);
                }
            }
        } else {
            // Pasted help: the part of each line before its description.
            let heads = block
                .text
                .lines()
                .enumerate()
                .map(|(number, line)| (number, line.trim_start().split("  ").next().unwrap_or_default()));
            let heads: Vec<(usize, &str)> = heads
                .filter(|(_, head)| {
                    head.starts_with('-')
                        && !head.starts_with("- ")
                        && !head.ends_with('\\')
                        && !head.contains(". ")
                        && head.split(' ').filter(|word| word.starts_with(char::is_lowercase)).count() < 2
                })
                .collect();
            let real = heads
                .iter()
                .filter(|(_, head)| long_flags_in(head).next().is_some_and(|(_, flag)| self.known.contains(flag)))
                .count();
            if real > 0 && real * 2 >= heads.len() {
                heads.into_iter().for_each(|(number, head)| self.listed(head, None, number, locate));
            }
        }
        if self.ghosts.len() > before && block.kind == BlockKind::Prose && self.case.is_history(block) {
            self.ghosts.truncate(before);
        }
    }

    /// The command that the nearest heading is about.
    fn section(&self, block: &Block) -> Option<String> {
        let heading = block.headings.last()?.trim_start_matches(&self.case.subject.name).trim();
        self.cli
            .commands
            .iter()
            .find(|command| !command.words.is_empty() && command.words == heading)
            .map(|command| command.words.clone())
    }

    /// An entry in a list of this program's flags, such as `-n, --limit <N>`.
    fn listed(&mut self, entry: &str, section: Option<String>, line: usize, locate: Locate) {
        let Some((_, flag)) = long_flags_in(entry).next().filter(|(at, _)| *at < 12) else { return };
        let command = section.and_then(|words| self.cli.commands.iter().find(|command| command.words == words));
        let is_related = |other: &&Command, own: &Command| {
            invocation::lineage(self.cli, other).any(|above| above.words == own.words)
                || invocation::lineage(self.cli, own).any(|above| above.words == other.words)
        };
        let lacks = |own: &&Command| {
            !self
                .cli
                .commands
                .iter()
                .filter(|other| is_related(other, own))
                .flat_map(|other| &other.options)
                .any(|option| option.spellings().iter().any(|spelling| spelling == flag))
        };
        if self.is_ghost(flag) {
            self.report(flag, locate(line, flag), !self.is_foreign(flag));
        } else if let Some(command) = command.filter(lacks).filter(|_| !is_built_in(flag)) {
            let message = format!("`{} {}` has no flag `{flag}`", self.case.subject.name, command.words);
            self.ghosts.push(Ghost {
                name: flag.to_owned(),
                command: command.words.clone(),
                message,
                place: locate(line, flag),
                certain: true,
                known: Vec::new(),
            });
        } else {
            self.short_form(entry, line, locate);
        }
    }

    /// `-d/--dir` and `-d, --dir` say that the two are one flag.
    fn short_form(&mut self, text: &str, line: usize, locate: Locate) {
        let Some((at, long)) = long_flags_in(text).next() else { return };
        let short = text[..at].trim_end_matches([' ', ',', '/', '|']);
        let is_pair = short.len() == 2
            && short.starts_with('-')
            && short != "--"
            && (text[2..].starts_with([',', '/', '|']) || text[2..].starts_with(" /"));
        let owners = self.spelt.get(long).filter(|_| is_pair).map_or(&[][..], Vec::as_slice);
        let has_short = |(_, option): &(&Command, &Opt)| option.spellings().iter().any(|spelling| spelling == short);
        if let Some((command, _)) = owners.first().filter(|_| !owners.iter().any(has_short)) {
            // `-v/--quiet` may also list two flags.
            let is_other_flag = self.known.contains(short) && !text[2..].starts_with(',');
            let message = format!("`{short}` is not the short form of `{long}`");
            self.ghosts.extend((!is_other_flag).then(|| Ghost {
                name: short.to_owned(),
                command: command.words.clone(),
                message,
                place: locate(line, short),
                certain: true,
                known: Vec::new(),
            }));
        }
    }

    fn in_help(&mut self, block: &Block, locate: Locate) {
        for (at, flag) in long_flags_in(&block.text) {
            let line = block.text[..at].rsplit('\n').next().unwrap_or_default();
            let is_in_example = line.contains(" -- ")
                || line.trim_start().starts_with('$')
                || line.ends_with(['"', '='])
                || line.contains("  ");
            if self.is_closed
                && self.is_ghost(flag)
                && !is_in_example
                && !self.is_foreign(flag)
                && !self.speaks_of_others(block)
                && !self.case.is_history(block)
            {
                self.report(flag, locate(0, flag), true);
            }
        }
    }
}
