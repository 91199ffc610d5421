//! The names of a program, by which a document's mentions are told from those of other programs.

use rustc_hash::{FxHashMap, FxHashSet};
use upheld_facts::{Access, Command, Facts, Layout, Opt, Package, Way};
use upheld_registry::variable_matches;

use crate::docs::Page;
use crate::{Subject, well_known};

pub(crate) struct Program<'a> {
    pub subject: &'a Subject,
    pub facts: &'a Facts,
    pub package: Option<&'a Package>,
    pub layout: &'a Layout,
    /// Every program of the run, this one too.
    pub all: Vec<(&'a Subject, &'a Facts)>,
    /// Of the source that is part of none of them.
    pub rest: &'a [Facts],
    /// The flags of every program, by each of their spellings.
    pub flags: FxHashMap<String, Vec<(&'a Command, &'a Opt)>>,
    pub commands: FxHashMap<&'a str, &'a Command>,
    /// What its own variables start with.
    pub prefixes: Vec<String>,
    by_name: FxHashMap<&'a str, Vec<&'a Access>>,
    patterns: Vec<&'a Access>,
}

impl<'a> Program<'a> {
    /// `number` is its place in `all`.
    pub fn new(layout: &'a Layout, all: Vec<(&'a Subject, &'a Facts)>, rest: &'a [Facts], number: usize) -> Self {
        let (subject, facts) = all[number];
        let package = subject.target.map(|(package, _)| &layout.packages[package]);
        let mut flags: FxHashMap<String, Vec<_>> = FxHashMap::default();
        // The packages of a large workspace each have their own pages, and their own flags.
        let is_beside = |other: &Subject| subject.is_rust || other.dir.starts_with(&subject.dir);
        for cli in all.iter().filter(|(other, _)| is_beside(other)).map(|(_, facts)| &facts.cli) {
            let of_commands = cli.commands.iter().flat_map(|command| &command.flag_spellings);
            cli.other_flags.iter().chain(of_commands).for_each(|flag| _ = flags.entry(flag.clone()).or_default());
            for (command, option) in
                cli.commands.iter().flat_map(|it| it.options.iter().map(move |option| (it, option)))
            {
                cli.spellings(option)
                    .into_iter()
                    .for_each(|flag| flags.entry(flag).or_default().push((command, option)));
            }
        }
        let (patterns, plain): (Vec<&Access>, Vec<&Access>) =
            facts.variables.accesses.iter().partition(|access| access.name.contains('*'));
        let mut by_name: FxHashMap<&str, Vec<&Access>> = FxHashMap::default();
        plain.into_iter().for_each(|access| by_name.entry(&access.name).or_default().push(access));
        let commands = facts.cli.commands.iter().map(|command| (command.words.as_str(), command)).collect();
        let prefixes = prefixes(subject, package, facts);
        Self { subject, facts, package, layout, all, rest, flags, commands, prefixes, by_name, patterns }
    }

    pub fn has_flag(&self, flag: &str) -> bool {
        let is_abbreviation = || self.facts.cli.abbreviates && self.flags.keys().any(|whole| whole.starts_with(flag));
        self.flags.contains_key(flag) || is_built_in(flag) || is_abbreviation()
    }

    /// Whether the lists and tables of a page are about this program, where a project in another language has several.
    pub fn is_topic_of(&self, page: &Page) -> bool {
        let title = page.blocks.first().and_then(|block| block.headings.first()).map_or("", String::as_str);
        let stem = page.path.file_stem().unwrap_or_default().to_string_lossy();
        let is_named = |subject: &Subject| {
            stem == subject.name || title.split(' ').any(|word| word.eq_ignore_ascii_case(&subject.name))
        };
        let programs = self
            .all
            .iter()
            .filter(|(other, facts)| other.is_executable && facts.cli.commands.iter().any(|it| !it.options.is_empty()));
        let others: Vec<&Subject> =
            programs.map(|(other, _)| *other).filter(|other| other.name != self.subject.name).collect();
        let is_nearest = || {
            page.path.starts_with(&self.subject.dir)
                && others.iter().all(|it| it.dir != self.subject.dir || !is_named(it))
        };
        let is_alone =
            others.is_empty() && self.layout.packages.iter().all(|it| it.dir.starts_with(&self.subject.root));
        self.subject.is_rust || is_alone || is_named(self.subject) || is_nearest()
    }

    pub fn has_prefix(&self, variable: &str) -> bool {
        self.prefixes.iter().any(|prefix| variable.starts_with(prefix))
    }

    pub fn is_well_known(&self, variable: &str) -> bool {
        well_known::is_variable(variable, &self.subject.name)
    }

    /// Whether it has variables of its own that start as `variable` does, though others have that prefix too.
    pub fn reads_family_of(&self, variable: &str) -> bool {
        let family = variable.split_inclusive('_').next().filter(|first| first.ends_with('_') && *first != "XDG_");
        family.is_some_and(|family| self.by_name.keys().filter(|name| name.starts_with(family)).count() > 2)
    }

    /// `name` may be a pattern.
    pub fn accesses(&self, name: &str) -> impl Iterator<Item = &'a Access> {
        let (exact, searched) = match name.contains('*') {
            true => (None, Some(&self.facts.variables.accesses)),
            false => (self.by_name.get(name), None),
        };
        let patterns = self.patterns.iter().copied().filter(move |_| searched.is_none());
        let fits = move |access: &&Access| variable_matches(&access.name, name) || variable_matches(name, &access.name);
        exact.into_iter().flatten().copied().chain(searched.into_iter().flatten().chain(patterns).filter(fits))
    }

    /// The words of the command that a heading or a usage line is about.
    pub fn command_named(&self, text: &str) -> Option<&'a str> {
        let words = text.trim().trim_start_matches(&self.subject.name).trim();
        self.commands.get_key_value(words).map(|(words, _)| *words).filter(|words| !words.is_empty())
    }
}

pub(crate) fn is_built_in(flag: &str) -> bool {
    matches!(flag, "--help" | "-h" | "--version" | "-V")
}

fn prefixes(subject: &Subject, package: Option<&Package>, facts: &Facts) -> Vec<String> {
    if let Some(prefix) = &subject.surface.program.env_prefix {
        return vec![prefix.clone()];
    }
    let names = [Some(&subject.name), package.map(|package| &package.name)];
    let names: Vec<String> =
        names.into_iter().flatten().map(|name| name.to_uppercase().replace(['-', '.'], "_")).collect();
    let trimmed =
        names.iter().map(|name| name.trim_start_matches("CARGO_").trim_end_matches("_CLI").trim_end_matches("_RS"));
    // An abbreviation of the name counts once a variable that is read has it. So does the first word of the name.
    let is_short_for = |short: &str, name: &String| {
        let mut letters = name.chars();
        short.len() > 1
            && name.starts_with(&short[..1])
            && short.chars().all(|letter| letters.any(|other| other == letter))
    };
    let own = facts.variables.accesses.iter().filter(|access| access.way != Way::Elsewhere);
    let firsts: FxHashSet<&str> = own
        .filter(|access| !well_known::is_variable(&access.name, &subject.name))
        .filter_map(|access| Some(access.name.split_once('_')?.0))
        .collect();
    let used =
        firsts.into_iter().filter(|first| first.is_ascii() && names.iter().any(|name| is_short_for(first, name)));
    // So does the prefix that it gives to a configuration library.
    let of_settings = facts.variables.accesses.iter().filter(|access| access.way == Way::Setting);
    let given: FxHashSet<&str> = of_settings.filter_map(|access| Some(access.name.split_once('_')?.0)).collect();
    let given = given.iter().copied().filter(|_| given.len() == 1 || subject.is_rust);
    let mut all: Vec<String> = names
        .iter()
        .map(String::as_str)
        .chain(trimmed)
        .chain(used)
        .chain(given)
        .map(|name| format!("{name}_"))
        .collect();
    all.sort();
    all.dedup();
    all
}
