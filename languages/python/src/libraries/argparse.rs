//! The parsers of argparse and optparse, and their subcommands.

use rustc_hash::FxHashMap;
use upheld_facts::Fate;
use upheld_facts::code::{Passing, name};
use upheld_facts::graph::{Call, Graph, Invocation, Kind, ObjectId};

use super::{Models, arguments, has_unknown_keywords, keyword, keyword_text};

const PARSER: &str = "argparse.ArgumentParser";

impl Models {
    pub(super) fn argparse_call(&mut self, graph: &mut Graph, invocation: Invocation, call: &Call) -> Option<()> {
        match (invocation.name, invocation.receiver) {
            ("ArgumentParser", None) | ("add_parser", Some(_)) => _ = self.make(graph, invocation, PARSER),
            ("OptionParser", None) => _ = self.make(graph, invocation, "optparse.OptionParser"),
            ("add_subparsers" | "add_mutually_exclusive_group", Some(_)) => {
                _ = self.make(graph, invocation, "argparse.Group")
            }
            ("OptionGroup", None) => graph.copy(call.arg(0)?, call.result()),
            ("add_argument_group" | "add_option_group", Some(parser)) => graph.add(call.result(), parser),
            ("add_argument" | "add_option" | "add_options", Some(_)) => {
                graph.answer(invocation.call, None);
                call.args.iter().for_each(|(_, value)| graph.call_anytime(*value));
            }
            ("new" | "set_defaults" | "set_default", Some(_)) => {}
            (own, Some(parser)) if own.starts_with("parse_") && own.ends_with("args") => {
                let record = self.record(graph, parser);
                let values = graph.holding(record);
                if let Some(namespace) = call.arg(1).or(call.named("namespace")).or(call.named("values")) {
                    graph.spread_into(namespace, values, call.site);
                    graph.copy(namespace, values);
                }
                if own.contains("known") || invocation.owner.starts_with("optparse") {
                    let (pair, words) = (graph.object(Kind::List, call.site), graph.node());
                    graph.add_unknown(words);
                    graph.store(pair, name("0"), values, call.site);
                    graph.store(pair, name("1"), words, call.site);
                    graph.add(call.result(), pair);
                } else {
                    graph.copy(values, call.result());
                }
            }
            _ => return None,
        }
        Some(())
    }

    /// The parser that a group belongs to.
    fn parser_of(&self, graph: &Graph, object: ObjectId) -> ObjectId {
        let above = self
            .origins
            .get(&object)
            .and_then(|origin| origin.receiver)
            .filter(|_| graph.kind(object) == Kind::Library("argparse.Group"));
        above.map_or(object, |above| self.parser_of(graph, above))
    }

    /// Each parser with one that takes its flags: as a subcommand's, or through `parents`.
    fn takers(&self, graph: &Graph) -> Vec<(ObjectId, ObjectId, bool)> {
        let mut all = Vec::new();
        for (invocation, call) in self.calls_of(graph, &["argparse"]) {
            let made = self
                .made
                .get(&(invocation.call, invocation.receiver))
                .copied()
                .or(invocation.receiver.filter(|_| invocation.name == "new"));
            let Some(made) = made else { continue };
            all.extend(
                invocation
                    .receiver
                    .filter(|_| invocation.name == "add_parser")
                    .map(|it| (made, self.parser_of(graph, it), true)),
            );
            let parents = keyword(graph, &call, "parents").into_iter().flat_map(|list| graph.items(list));
            all.extend(
                parents.flat_map(|item| graph.of_type(item, |own| own == PARSER)).map(|part| (part, made, false)),
            );
        }
        all
    }

    /// The records that get the values of a parser's flags.
    fn records_of(&self, takers: &[(ObjectId, ObjectId, bool)], parser: ObjectId) -> Vec<ObjectId> {
        let (mut all, mut next) = (vec![parser], 0);
        while let Some(&own) = all.get(next) {
            let above: Vec<ObjectId> =
                takers.iter().filter(|it| it.0 == own && !all.contains(&it.1)).map(|it| it.1).collect();
            all.extend(above);
            next += 1;
        }
        all.iter().filter_map(|parser| self.records.get(parser)).copied().collect()
    }

    /// `set_defaults` is how a subcommand names its function.
    pub(super) fn set_defaults(&mut self, graph: &mut Graph) {
        let takers = self.takers(graph);
        for (invocation, call) in
            self.calls_of(graph, &["argparse", "optparse"]).into_iter().filter(|(it, _)| it.name == "set_defaults")
        {
            let parser = self.parser_of(graph, invocation.receiver.unwrap_or_default());
            for record in self
                .records_of(&takers, parser)
                .into_iter()
                .filter(|it| self.connected.insert((invocation.call, *it)))
                .collect::<Vec<_>>()
            {
                for &(passing, value) in &call.args {
                    let Passing::Named(field) = passing else {
                        let target = graph.holding(record);
                        graph.spread_into(target, value, call.site);
                        continue;
                    };
                    let is_code = graph
                        .values(value)
                        .iter()
                        .any(|it| matches!(graph.kind(*it), Kind::Function(..) | Kind::Class(_) | Kind::Instance(_)));
                    let node = if is_code { graph.define(record, field) } else { graph.field(record, field) };
                    graph.copy(value, node);
                }
            }
        }
    }

    pub(super) fn declare_argparse(&mut self, graph: &mut Graph) {
        let (calls, takers) = (self.calls_of(graph, &["argparse", "optparse"]), self.takers(graph));
        let mut exclusive = FxHashMap::default();
        for (invocation, call) in &calls {
            let made = self.made.get(&(invocation.call, invocation.receiver)).copied();
            let Some(receiver) = made.or(invocation.receiver) else { continue };
            let parser = self.parser_of(graph, receiver);
            match invocation.name {
                "ArgumentParser" | "OptionParser" | "add_parser" | "new" => {
                    self.describe_parser(graph, *invocation, call, parser)
                }
                "add_argument" | "add_option" => {
                    let records = self.records_of(&takers, parser);
                    let mut options = arguments::options(graph, call, &records, invocation.name == "add_option");
                    let group =
                        self.origin(graph, receiver).filter(|(it, _)| it.name == "add_mutually_exclusive_group");
                    for option in options.iter_mut().flatten().filter(|it| group.is_some() && !it.positional) {
                        let earlier: &mut Vec<String> = exclusive.entry(receiver).or_default();
                        option.declared.excludes.clone_from(earlier);
                        earlier.push(option.name().to_owned());
                    }
                    if group.is_some_and(|(_, group)| graph.truth(group.named("required"))) {
                        let why = || Fate::Unknown("it is one of several of which one is required".to_owned());
                        options.iter_mut().flatten().for_each(|option| _ = option.effect.get_or_insert_with(why));
                    }
                    self.declared.add(graph, parser, options);
                }
                "add_options" => self.declared.add(graph, parser, None),
                own if own.starts_with("parse_") => {
                    let draft = self.declared.command(graph, parser);
                    draft.parsed_at.push(call.site);
                    draft.open_flags |= own.contains("known");
                    draft.is_preliminary =
                        own.contains("known") && (draft.is_preliminary || draft.parsed_at.len() == 1);
                }
                _ => {}
            }
        }
        for (part, taker, is_subcommand) in takers {
            match is_subcommand {
                true => self.declared.adopt(graph, taker, part),
                false => self.declared.command(graph, taker).includes.push(part),
            }
        }
        for (invocation, call) in calls.iter().filter(|(it, _)| it.name == "set_defaults") {
            let draft = self.declared.command(graph, self.parser_of(graph, invocation.receiver.unwrap_or_default()));
            for &(passing, value) in &call.args {
                draft.handlers.extend(graph.functions(value));
                let is_meant = |own: &str| {
                    matches!(passing, Passing::Named(field) if field == own) || passing == Passing::NamedRest
                };
                let options =
                    draft.options.iter_mut().filter(|it| is_meant(&it.identifier) && it.declared.value.is_some());
                options.for_each(|option| {
                    option.declared.default = graph.text(value).filter(|_| passing != Passing::NamedRest)
                });
            }
        }
    }

    fn describe_parser(&mut self, graph: &Graph, invocation: Invocation, call: &Call, parser: ObjectId) {
        let (draft, is_optparse) = (self.declared.command(graph, parser), invocation.owner.starts_with("optparse"));
        let prose = |own: &str| graph.prose(keyword(graph, call, own));
        if invocation.name == "add_parser" {
            draft.names = call.arg(0).or(call.named("name")).and_then(|it| graph.strings(it)).unwrap_or_default();
            draft.declared.aliases =
                keyword(graph, call, "aliases").and_then(|it| graph.strings(it)).unwrap_or_default();
        }
        draft.declared.about =
            Some(prose("help")).filter(|help| !help.is_empty()).unwrap_or_else(|| prose("description"));
        draft.help = ["description", "epilog", "usage"].map(prose).into();
        draft.declared.long_about.clone_from(&draft.help[0]);
        draft.declared.set_closing_help(&draft.help[1]);
        draft.abbreviates = keyword_text(graph, call, "allow_abbrev").as_deref() != Some("false");
        draft.lacks_help = keyword_text(graph, call, "add_help").as_deref() == Some("false");
        draft.has_version = keyword(graph, call, "version").is_some();
        draft.takes_arguments = is_optparse;
        let parents = keyword(graph, call, "parents").into_iter().flat_map(|list| graph.items(list));
        draft.open_flags |= ["prefix_chars", "option_list"].iter().any(|own| keyword(graph, call, own).is_some())
            || has_unknown_keywords(graph, call)
            || parents.into_iter().any(|parent| graph.is_unknown(parent) && graph.of_type(parent, |_| true).is_empty());
    }
}
