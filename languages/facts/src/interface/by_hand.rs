//! The flags that a program looks for in the words of its command line, without a library.

use super::{OptionDraft, Scope, options};
use crate::graph::{Data, Kind, Site};
use crate::{Cli, Command, Fate};

/// A program this small, in operations, only starts something else.
const LAUNCHER: usize = 40;

pub(super) struct Comparisons {
    pub flags: Vec<(String, Site)>,
    /// It takes words apart, or compares them with what cannot be worked out.
    is_open: bool,
    /// Where the words go, as a list, to code that is not read.
    pub passed_on: Option<Site>,
}

impl Comparisons {
    pub fn of(scope: &Scope) -> Self {
        let graph = scope.graph;
        let has_words =
            |list: u32| graph.unnamed_values(list).iter().any(|it| graph.kind(*it) == Kind::Data(Data::Word));
        let is_whole = |list: u32| graph.kind(list) == Kind::List && has_words(list);
        let passed_on =
            scope.flow.given().find(|(list, site)| is_whole(*list) && scope.has(*site)).map(|(_, site)| site);
        let mut found = Self { flags: Vec::new(), is_open: false, passed_on };
        let sides =
            graph.comparisons.iter().flat_map(|&(left, right, site)| [(left, right, site), (right, left, site)]);
        for (_, other, site) in sides.filter(|(word, _, site)| graph.holds(*word, Data::Word) && scope.has(*site)) {
            for text in graph.texts(other) {
                let flag = text.value.split('=').next().unwrap_or_default();
                let name = flag.trim_start_matches('-');
                let is_name = name.starts_with(char::is_alphabetic)
                    && name.chars().all(|it| it.is_alphanumeric() || "-_".contains(it));
                found.is_open |= text.value.starts_with("--") && !text.is_known();
                if is_name
                    && (1..=2).contains(&(flag.len() - name.len()))
                    && found.flags.iter().all(|(own, _)| own != flag)
                {
                    found.flags.push((flag.to_owned(), text.site.unwrap_or(site)));
                }
            }
        }
        found
    }

    /// Describes a command line for which no parser was found.
    pub fn describe(&self, scope: &Scope, cli: &mut Cli, advice: &str) {
        let graph = scope.graph;
        let Some((_, first)) = self.flags.first() else {
            let uses_words = |call: &crate::graph::Call| {
                let holds = |node: u32| graph.items(node).into_iter().any(|item| graph.holds(item, Data::Word));
                scope.has(call.site) && call.args.iter().map(|(_, node)| *node).chain([call.callee]).any(holds)
            };
            let units = graph.units.iter().filter(|unit| scope.has_module(unit.module));
            let size: usize = units.flat_map(|unit| &unit.code.functions).map(|function| function.ops().count()).sum();
            if graph.calls.iter().any(uses_words) {
                cli.not_understood = Some(format!("it reads its arguments itself; {advice}"));
            } else if size < LAUNCHER && graph.calls.iter().any(|call| call.is_external && scope.has(call.site)) {
                cli.not_understood = Some(format!("it only starts code that is not read; {advice}"));
            }
            return;
        };
        let option = |(flag, site): &(String, Site)| {
            let mut draft = OptionDraft::new(vec![flag.clone()], String::new(), *site);
            draft.effect = Some(Fate::Unknown(format!(
                "it is looked for by hand at {}, and the answer is not followed",
                scope.flow.at(*site)
            )));
            options::finish(scope, &draft, None)
        };
        // What a flag takes, and on which command, is not known. So none of them is listed for a registry.
        cli.unplaced = self.flags.iter().map(option).collect();
        let (place, open_flags) = (scope.flow.place(*first), self.is_open || self.passed_on.is_some());
        cli.commands.push(Command { place, open_flags, takes_arguments: true, ..Command::default() });
        cli.doubt = Some(format!("it reads its arguments itself; {advice}"));
    }
}
