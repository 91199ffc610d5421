//! What the strings of a project name, and those that look like its help.

use rustc_hash::FxHashSet;

use super::Declarations;
use crate::code::{Name, Op};
use crate::graph::{Flow, Graph, Site};
use crate::words::is_shouted;
use crate::{HOLE, HelpText, Literals, is_usage};

pub(super) struct Strings {
    pub literals: Literals,
    pub usages: Vec<(Site, Name)>,
}

impl Strings {
    pub fn of(graph: &Graph, declared: &Declarations) -> Self {
        let options = declared.commands.values().flat_map(|command| &command.options).chain(&declared.unplaced);
        let of_commands = declared.commands.values().flat_map(|it| it.help.iter().chain([&it.declared.about]));
        let help: FxHashSet<&str> = options.map(|option| &option.help).chain(of_commands).map(String::as_str).collect();
        let mut found = Self { literals: Literals::default(), usages: Vec::new() };
        let mut seen: FxHashSet<Name> = FxHashSet::default();
        let names = declared.commands.values().flat_map(|it| &it.options).map(|it| it.name().trim_start_matches('-'));
        // The frame of a file's top level has the number of the file.
        for (frame, unit) in (0..).zip(graph.units) {
            for (op, span) in unit.code.functions.iter().flat_map(|function| &function.ops) {
                match *op {
                    Op::Text { text, .. } if seen.insert(text) => {
                        let is_help = help.contains(text.as_str());
                        found.literals.add(&text, || is_help);
                        if text.ends_with('_') && is_shouted(&text) {
                            found.literals.add(&format!("{text}{HOLE}"), || false);
                        }
                        found
                            .usages
                            .extend((!is_help && is_usage(&text)).then_some((Site { frame, span: *span }, text)));
                    }
                    // A field is a key by another syntax.
                    Op::Load { name, .. } | Op::Store { name, .. } if is_shouted(&name) && seen.insert(name) => {
                        found.literals.add(&name, || false);
                    }
                    _ => {}
                }
            }
        }
        // The name of a flag is in a string for that reason.
        names.for_each(|name| _ = found.literals.words.remove(name));
        found
    }
}

pub(super) fn help(flow: &Flow, (site, text): &(Site, Name)) -> HelpText {
    HelpText { text: text.to_string(), place: flow.place(*site), presumed: true }
}
