//! What becomes of each argument: in the parser, in the code, and under each subcommand.

use std::cell::{LazyCell, OnceCell};

use rustc_hash::{FxHashMap, FxHashSet};
use upheld_facts::{Fallback, Fate, Gap, Opt, Sharing};
use upheld_report::Place;

use super::asks::{Asks, raw_spellings};
use super::draft::{ArgDraft, CommandDraft};
use super::views::Views;
use super::{derive, merge, rivals, words};
use crate::Scope;
use crate::code::Site;
use crate::fallbacks::Fallbacks;
use crate::flow::{self, Node, short};
use crate::index::FieldId;
use crate::reach::Reach;
use crate::syntax::ir::{FunctionKind, Kind};
use crate::unread::Unread;

pub(super) struct Judge<'a> {
    scope: &'a Scope<'a>,
    paths: &'a [Vec<&'a CommandDraft>],
    others: &'a [ArgDraft],
    asks: Asks,
    raw: FxHashMap<String, Site>,
    omissions: FxHashMap<FieldId, Gap>,
    views: Views<'a>,
    viewed: Vec<OnceCell<Option<Reach>>>,
    fallbacks: Fallbacks,
    /// Every id that the code may ask for.
    ids: FxHashSet<String>,
    strays: Vec<String>,
    /// The ids that are declared in more than one place.
    namesakes: FxHashSet<&'a str>,
    /// How many commands have the argument that is declared at a place.
    sharers: FxHashMap<(&'a Place, &'a str), usize>,
}

fn last<'a>(path: &[&'a CommandDraft]) -> &'a CommandDraft {
    path[path.len() - 1]
}

impl<'a> Judge<'a> {
    pub fn new(scope: &'a Scope<'a>, paths: &'a [Vec<&'a CommandDraft>], others: &'a [ArgDraft]) -> Self {
        let viewed = paths.iter().map(|_| OnceCell::new()).collect();
        let commands = || paths.iter().map(|path| last(path));
        let (mut sites, mut namesakes, mut sharers) =
            (FxHashMap::default(), FxHashSet::default(), FxHashMap::default());
        for arg in commands().flat_map(|command| &command.args) {
            namesakes.extend((*sites.entry(&arg.id).or_insert(arg.site) != arg.site).then_some(arg.id.as_str()));
            *sharers.entry((&arg.place, arg.id.as_str())).or_default() += 1;
        }
        let mut ids: FxHashSet<String> = ["", "help", "version"].map(str::to_owned).into_iter().collect();
        for arg in commands().flat_map(|command| &command.args).chain(others) {
            ids.extend(arg.groups.iter().chain([&arg.id]).cloned());
            ids.extend((!arg.starts.is_empty()).then(|| arg.id.replace('_', "-")));
        }
        ids.extend(commands().flat_map(|it| it.groups.iter().map(|group| &group.id).chain([&it.name])).cloned());
        let asks = Asks::find(scope);
        Self {
            scope,
            paths,
            others,
            strays: asks.strays(|id| ids.contains(id)),
            asks,
            raw: raw_spellings(scope),
            omissions: merge::omissions(scope),
            views: Views::new(scope),
            viewed,
            fallbacks: Fallbacks::find(scope),
            ids,
            namesakes,
            sharers,
        }
    }

    pub fn raw_spellings(&self) -> impl Iterator<Item = String> {
        self.raw.keys().cloned()
    }

    pub fn undeclared_ids(&self) -> Vec<(String, Place)> {
        let is_known = self.paths.iter().all(|path| !last(path).open_flags && !last(path).open_commands);
        let undeclared = self
            .asks
            .direct
            .iter()
            .filter(|(id, _)| is_known && !self.scope.reach.is_library && !self.ids.contains(id));
        undeclared.map(|(id, site)| (id.clone(), self.scope.code.place_of(*site))).collect()
    }

    fn view(&self, command: usize) -> Option<&Reach> {
        self.viewed[command].get_or_init(|| self.views.of(&self.paths[command])).as_ref()
    }

    /// Where the value of `arg` shows up in the code.
    fn starts(&self, arg: &ArgDraft) -> impl Iterator<Item = Node> {
        let code = self.scope.code;
        let is_copy = move |field: &&FieldId| {
            code.field(**field).syntax.attributes.entries.iter().any(|entry| entry.key == "from_global")
        };
        let named = if arg.declared.global { code.fields_named(arg.id.as_str().into()) } else { &[] };
        let copies = named.iter().filter(is_copy).map(|field| Node::Field(*field));
        arg.starts.iter().copied().chain(copies).chain(self.asks.sites(arg).map(Node::Value))
    }

    fn fate(&self, arg: &ArgDraft, reach: &Reach, start: Node) -> Fate {
        // A switch such as `--force` may have no other job than to lift a refusal.
        let fate_of =
            if arg.declared.value.is_none() && !arg.is_positional() { flow::fate_with_checks } else { flow::fate };
        fate_of(self.scope.code, reach, start)
    }

    fn follow(&self, arg: &ArgDraft, reach: &Reach) -> Fate {
        let (mut fate, mut starts) = (Fate::never_read(), self.starts(arg));
        while let Some(start) = starts.next().filter(|_| !fate.is_used()) {
            fate = fate.or(|| self.fate(arg, reach, start));
        }
        fate
    }

    /// What becomes of `arg` when `command` is given. `None` where no branch is known to be closed then.
    fn follow_under(&self, arg: &ArgDraft, command: usize) -> Option<Fate> {
        let (code, reach) = (self.scope.code, self.scope.reach);
        let reads = |site: &Site| {
            self.asks.is_asked_at(&arg.id, *site)
                || code.typed(site.function).fields(site.expr).iter().any(|id| arg.starts.contains(&Node::Field(*id)))
        };
        // Only a view tells who reads a copy in a field.
        let own = self.views.own_sites(&self.paths[command]).into_iter().filter(reads).map(Node::Value);
        let mut direct = own.filter(|start| flow::copies(code, reach, *start).is_empty());
        let used = direct.find_map(|start| Some(self.fate(arg, reach, start)).filter(Fate::is_used));
        used.or_else(|| Some(self.follow(arg, self.view(command)?)))
    }

    pub fn option(&self, command: usize, arg: &ArgDraft) -> Opt {
        let path = &self.paths[command];
        let positional = arg.is_positional();
        let mut declared = arg.declared.clone();
        let key = match (&arg.long, declared.short) {
            (Some(long), _) => long.clone(),
            (None, Some(_)) => format!("-{}", declared.short.take().unwrap_or_default()),
            (None, None) => arg.id.clone(),
        };
        let spelt = |id: &String| {
            path.iter()
                .flat_map(|command| &command.args)
                .find(|other| other.id == *id)?
                .long
                .as_ref()
                .map(|long| format!("--{long}"))
        };
        declared.requires = arg.requires.iter().filter_map(spelt).collect();
        let in_kebab_case = arg.requires.iter().filter(|id| spelt(id).is_none());
        declared.also_requires = in_kebab_case.filter_map(|id| spelt(&id.replace('-', "_"))).collect();
        declared.excludes = rivals::rivals(last(path), arg).filter_map(|other| other.spellings().next()).collect();
        declared.last_wins =
            !declared.repeatable && (arg.is_among(&arg.overrides) || path.iter().any(|it| it.last_wins));
        declared.multiple_values = declared.value.is_some() && arg.extra_values > 0 && !arg.is_one_word;
        let spellings = if positional { Vec::new() } else { declared.spellings(&key) };
        let everywhere = self.follow(arg, self.scope.reach);
        // An id says nothing about its command, so a namesake's reads must not count for this one.
        let has_namesake = || arg.starts.is_empty() && self.namesakes.contains(arg.id.as_str());
        let is_in_question = command > 0 && !everywhere.is_dropped() && has_namesake();
        let in_code = is_in_question.then(|| self.follow_under(arg, command)).flatten().unwrap_or(everywhere);
        let elsewhere = LazyCell::new(|| self.used_otherwise(command, arg, &spellings));
        let gaps = if in_code.is_used() && !positional { self.gaps(command, arg) } else { Vec::new() };
        Opt {
            gaps: if !gaps.is_empty() && elsewhere.is_dropped() { gaps } else { Vec::new() },
            fate: self.with_sharers(arg, self.with_slip(arg, in_code.or(|| elsewhere.clone()))),
            fallbacks: if arg.declared.value.is_none() || has_namesake() { Vec::new() } else { self.fallbacks(arg) },
            hyphen_values: if positional { arg.hyphen_values.max(last(path).hyphen_values) } else { arg.hyphen_values },
            extra_values: arg.extra_values,
            last: arg.last,
            marked_unused: arg
                .starts
                .iter()
                .any(|start| matches!(start, Node::Field(field) if self.scope.code.is_marked_unused(*field))),
            place: arg.place.clone(),
            help: arg.help.clone(),
            identifier: arg.id.clone(),
            key,
            positional,
            declared,
        }
    }

    fn fallbacks(&self, arg: &ArgDraft) -> Vec<Fallback> {
        let Scope { code, reach, .. } = *self.scope;
        let of = |node: Node| self.fallbacks.of(self.scope, node, arg.declared.default.is_some(), derive::choice_name);
        let own: Vec<Fallback> = self.starts(arg).flat_map(of).collect();
        if !own.is_empty() || arg.declared.default.is_some() || !arg.help.contains("efault") {
            return own;
        }
        // The default that its help speaks of may be filled in after the value was handed on.
        let copies = self.starts(arg).flat_map(|start| flow::copies(code, reach, start));
        copies.map(Node::Field).flat_map(of).map(|found| Fallback { is_literal: false, ..found }).collect()
    }

    /// A helper program often parses the flags of the main one, and has no use for some.
    fn with_sharers(&self, arg: &ArgDraft, mut fate: Fate) -> Fate {
        if let Fate::Dropped { doubt, .. } = &mut fate
            && !arg.starts.is_empty()
            && self.follow(arg, self.scope.everywhere).is_used()
        {
            doubt.get_or_insert_with(|| "another program of the workspace shares its declaration, and uses it".into());
        }
        fate
    }

    /// Adds the misspelt id that is asked for in place of a dropped one.
    fn with_slip(&self, arg: &ArgDraft, mut fate: Fate) -> Fate {
        if let Fate::Dropped { trail, .. } = &mut fate
            && trail.is_empty()
            && let Some((asked, site)) = self.asks.near(&arg.id, &self.strays)
        {
            trail.push((
                self.scope.code.place_of(site),
                format!("its id is `{}`, and the code asks for `{asked}`", arg.id),
            ));
        }
        fate
    }

    /// Uses that do not go through the argument's own value.
    fn used_otherwise(&self, command: usize, arg: &ArgDraft, spellings: &[String]) -> Fate {
        let code = self.scope.code;
        let owner = last(&self.paths[command]);
        let siblings = || owner.args.iter().filter(|other| other.id != arg.id);
        let overrides =
            arg.overrides.iter().any(|id| *id != arg.id) || siblings().any(|other| arg.is_among(&other.overrides));
        let is_switch = arg.declared.value.is_none();
        let is_standard = is_switch && arg.starts.is_empty() && matches!(arg.long.as_deref(), Some("help" | "version"));
        let parsed_again = |other: &&ArgDraft| {
            other.long.is_some()
                && other.long == arg.long
                && other.place != arg.place
                && self.follow(other, self.scope.reach).is_used()
        };
        if arg.built_in || is_standard {
            Fate::Used("the parser acts on it".into())
        } else if overrides
            || (is_switch && rivals::is_implied(owner, arg))
            || siblings().any(|other| arg.is_among(&other.depends_on) || (is_switch && arg.is_among(&other.requires)))
        {
            Fate::Used("it acts through the parser, on other arguments".into())
        } else if let Some(site) = spellings
            .iter()
            .find_map(|spelling| self.raw.get(spelling).filter(|_| spelling.starts_with("--") || arg.long.is_none()))
        {
            Fate::Used(format!("looked for in the raw arguments at {}", short(&code.place_of(*site))))
        } else if let Some(other) = self.others.iter().find(parsed_again) {
            Fate::Used(format!("a second parser takes it at {}", short(&other.place)))
        } else if let Some(group) = arg
            .groups
            .iter()
            .chain(owner.groups.iter().filter(|group| arg.is_among(&group.members)).map(|group| &group.id))
            .find(|group| self.asks.asks_for(group).is_some())
        {
            Fate::Used(format!("read through its group `{group}`"))
        } else if let Some(reason) = &self.asks.escape {
            Fate::Unknown(reason.clone())
        } else if self.scope.reach.is_library && arg.starts.is_empty() {
            Fate::Unknown("the library's users may ask for it".into())
        } else if arg.starts.is_empty() && (code.has_unseen_file || self.is_in_unparsed_file(arg)) {
            Fate::Unknown("a file that was skipped may ask for it".into())
        } else if let Some(site) = self.asks.dynamic.filter(|_| arg.starts.is_empty()) {
            Fate::Unknown(format!("the id that is asked for at {} cannot be worked out", short(&code.place_of(site))))
        } else {
            let unread = || Unread::doubt(code, self.scope.reach, code.function(arg.site?.function).krate);
            let is_read = |other: &ArgDraft| !self.follow(other, self.scope.reach).is_dropped();
            Fate::Dropped { trail: Vec::new(), doubt: rivals::doubt(owner, arg, is_read).or_else(unread) }
        }
    }

    /// An id may be asked for through a constant, so any getter in such a file could mean it.
    fn is_in_unparsed_file(&self, arg: &ArgDraft) -> bool {
        let code = self.scope.code;
        let salvaged = code.function_ids().filter(|id| code.function(*id).syntax.kind == FunctionKind::Salvaged);
        salvaged.flat_map(|id| code.body(id).kinds()).any(|(_, kind)| match kind {
            Kind::Text(text) => **text == arg.id,
            Kind::Word(word) => crate::library::ARGUMENT_GETTERS.contains(&word.as_str()),
            _ => false,
        })
    }

    fn gaps(&self, command: usize, arg: &ArgDraft) -> Vec<Gap> {
        let path = &self.paths[command];
        let owner = last(path);
        // What is used outside every subcommand's branch is used under each, which saves a view for each.
        let is_used_by_all = LazyCell::new(|| self.follow(arg, self.views.common()).is_used());
        let is_lost_under = |number: usize| {
            !*is_used_by_all && matches!(self.follow_under(arg, number), Some(Fate::Dropped { doubt: None, .. }))
        };
        let gap = |number: usize, shared, siblings_reading, siblings| Gap::Command {
            command: words(&self.paths[number]),
            place: last(&self.paths[number]).place.clone(),
            shared,
            siblings_reading,
            siblings,
        };
        let mut gaps: Vec<Gap> = Vec::new();
        if !self.omissions.is_empty() {
            gaps.extend(self.starts(arg).flat_map(|start| merge::gaps(self.scope, &self.omissions, start)));
        }
        let sharers = self.sharers.get(&(&arg.place, arg.id.as_str())).copied().unwrap_or_default();
        if command > 0 && sharers > 1 && is_lost_under(command) {
            return vec![gap(command, Sharing::Flattened, 0, sharers - 1)];
        }
        if owner.children.is_empty() || (owner.excludes_subcommands && !arg.declared.global) {
            return gaps;
        }
        let is_child =
            |other: &Vec<&CommandDraft>| other.len() == path.len() + 1 && std::ptr::eq(other[path.len() - 1], owner);
        let children: Vec<usize> = (0..self.paths.len()).filter(|number| is_child(&self.paths[*number])).collect();
        let lost: Vec<usize> = children.iter().copied().filter(|child| is_lost_under(*child)).collect();
        for child in &lost {
            let twin =
                last(&self.paths[*child]).args.iter().find(|other| other.long.is_some() && other.long == arg.long);
            let shared = match twin {
                // clap gives a global's value to a subcommand's argument of the same id.
                Some(twin) if arg.declared.global && twin.id == arg.id => continue,
                // Where the subcommand requires its own, a misplaced one is refused.
                Some(twin) if !twin.declared.required => Sharing::Shadowed,
                _ => Sharing::Inherited,
            };
            gaps.push(gap(*child, shared, children.len() - lost.len(), children.len() - 1));
        }
        gaps
    }
}
