//! Flags, arguments, settings and variables as one kind of thing: a value, and ways to give it.

use indexmap::IndexMap;
use serde_json::Value;
use upheld_registry::{Argument, Direction, Flag, Registry, Setting, ValueType, Variable, is_within, spelling, typed};
use upheld_report::Kind;

use crate::evidence::echo::{Terms, words};
use crate::facts::MemberId;
use crate::runner::shell_line;
use crate::runner::situation::{Situation, Variation};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Source {
    Flag(String),
    Position(usize),
    /// All the words after `--`.
    Last,
    Env(String),
    File(String),
}

impl Source {
    pub(super) fn is_of_kind(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }

    pub(super) fn noun(&self) -> String {
        match self {
            Self::Flag(typed) => format!("the flag `{typed}`"),
            Self::Position(_) | Self::Last => "the argument".to_owned(),
            Self::Env(name) => format!("the variable `{name}`"),
            Self::File(key) => format!("the file key `{key}`"),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Arity {
    Switch,
    #[default]
    Value,
    /// A null value stands for the bare flag.
    Optional,
}

/// What is declared about a member's values.
#[derive(Debug, Default)]
pub(crate) struct Domain {
    pub(super) arity: Arity,
    pub(super) value_name: String,
    pub(super) value_type: Option<ValueType>,
    pub(super) default: Option<Value>,
    pub(crate) choices: Vec<Value>,
    pub(super) choice_aliases: IndexMap<String, String>,
    pub(super) tries: Vec<Value>,
    pub(super) repeatable: bool,
    /// The values that scenarios give it.
    pub(super) seen: Vec<Value>,
}

impl Domain {
    /// How many words one value has.
    pub(super) fn words(&self) -> usize {
        self.value_name.split_whitespace().count().max(1)
    }
}

#[derive(Debug)]
pub(crate) struct Member {
    pub(crate) id: MemberId,
    pub(super) about: String,
    /// In the order of their precedence.
    pub(super) sources: Vec<Source>,
    pub(super) aliases: Vec<Source>,
    pub(crate) domain: Domain,
    pub(super) requires: Vec<String>,
    /// Another flag requires it, so that the parser refuses a run without it, whatever it does.
    pub(super) is_required_by_another: bool,
    /// Every command below its own takes it.
    pub(super) is_global: bool,
    /// The commands that a setting's flag is limited to.
    flag_commands: Vec<String>,
    /// Why it is not to be tried.
    pub(super) barred: Option<String>,
    /// It exists only in some builds.
    pub(super) conditional: bool,
}

fn strings(texts: &[String]) -> Vec<Value> {
    texts.iter().map(|text| text.as_str().into()).collect()
}

impl Member {
    fn new(id: MemberId, about: &str, sources: Vec<Source>, domain: Domain, cfg: &Option<String>) -> Self {
        let (aliases, requires, flag_commands) = (Vec::new(), Vec::new(), Vec::new());
        Self {
            id,
            about: about.into(),
            sources,
            aliases,
            domain,
            requires,
            flag_commands,
            is_required_by_another: false,
            is_global: false,
            barred: None,
            conditional: cfg.is_some(),
        }
    }

    fn of_flag(command: &str, path: &[&str], key: &str, flag: &Flag) -> Self {
        let name = spelling(key);
        let arity = match &flag.value {
            None if flag.choices.is_empty() => Arity::Switch,
            _ if flag.value_optional => Arity::Optional,
            _ => Arity::Value,
        };
        let domain = Domain {
            arity,
            value_name: flag.value.clone().unwrap_or_default(),
            default: flag.default.as_deref().filter(|_| arity != Arity::Switch).map(Value::from),
            choices: strings(&flag.choices),
            choice_aliases: flag.choice_aliases.clone(),
            tries: strings(&flag.try_values),
            repeatable: flag.repeatable,
            ..Domain::default()
        };
        let sources = [Source::Flag(name.clone())].into_iter().chain(flag.env.clone().map(Source::Env)).collect();
        let id = MemberId::new(Kind::Flag, &name, command, &[path, &["flag", key]].concat());
        Self {
            aliases: flag.spellings(key).into_iter().skip(1).map(Source::Flag).collect(),
            requires: flag.requires.iter().map(|name| spelling(name)).collect(),
            is_global: flag.global,
            barred: flag.never_run.as_ref().map(|reason| format!("never run: {reason}")),
            ..Self::new(id, &flag.about, sources, domain, &flag.cfg)
        }
    }

    fn of_argument(command: &str, path: &[&str], index: usize, name: &str, argument: &Argument) -> Self {
        let domain = Domain {
            value_name: name.into(),
            default: argument.default.as_deref().map(Value::from),
            choices: strings(&argument.choices),
            tries: strings(&argument.try_values),
            repeatable: argument.repeatable,
            ..Domain::default()
        };
        let sources = [if argument.last { Source::Last } else { Source::Position(index) }]
            .into_iter()
            .chain(argument.env.clone().map(Source::Env))
            .collect();
        let id = MemberId::new(Kind::Argument, name, command, &[path, &["argument", name]].concat());
        Self::new(id, &argument.about, sources, domain, &argument.cfg)
    }

    fn of_setting(registry: &Registry, key: &str, setting: &Setting) -> Self {
        let flag = setting.flag.as_deref().map(spelling);
        let all_flags = registry.flags.iter().chain(registry.commands.values().flat_map(|command| &command.flags));
        let declared = all_flags.into_iter().find(|(key, _)| Some(spelling(key)) == flag).map(|(_, flag)| flag);
        let sample = setting.default.iter().chain(&setting.try_values).next();
        let is_boolean = setting.value_type == Some(ValueType::Boolean) || sample.is_some_and(Value::is_boolean);
        let domain = Domain {
            arity: if is_boolean && declared.is_none_or(|flag| flag.value.is_none()) {
                Arity::Switch
            } else {
                Arity::Value
            },
            value_type: if is_boolean { Some(ValueType::Boolean) } else { setting.value_type },
            default: setting.default.clone(),
            choices: setting.choices.clone(),
            choice_aliases: setting.choice_aliases.clone(),
            tries: setting.try_values.clone(),
            ..Domain::default()
        };
        let has_file = registry.program.config_file.is_some() && registry.program.format_of_config().is_some();
        let in_file = |key: &str| has_file.then(|| Source::File(key.into()));
        let flag = flag.filter(|_| declared.is_none_or(|flag| flag.never_run.is_none()));
        let sources: Vec<Source> = [flag.map(Source::Flag), setting.env.clone().map(Source::Env), in_file(key)]
            .into_iter()
            .flatten()
            .collect();
        Self {
            aliases: setting.aliases.iter().filter_map(|alias| in_file(alias)).collect(),
            flag_commands: setting.commands.clone(),
            barred: sources.is_empty().then(|| match registry.program.config_file {
                Some(_) => "[program] has no `config-format`".to_owned(),
                None => "it has no flag or variable, and [program] names no `config-file`".to_owned(),
            }),
            ..Self::new(
                MemberId::new(Kind::Setting, key, "", &["setting", key]),
                &setting.about,
                sources,
                domain,
                &setting.cfg,
            )
        }
    }

    fn of_variable(name: &str, variable: &Variable) -> Self {
        let domain = Domain {
            default: variable.default.as_deref().map(Value::from),
            choices: strings(&variable.choices),
            tries: strings(&variable.try_values),
            ..Domain::default()
        };
        let id = MemberId::new(Kind::Env, name, "", &["env", name]);
        Self {
            barred: name.contains('*').then(|| "its name is a pattern, so there is no variable to set".to_owned()),
            ..Self::new(id, &variable.about, vec![Source::Env(name.into())], domain, &variable.cfg)
        }
    }

    pub(crate) fn applies_in(&self, situation: &Situation) -> bool {
        let command = &situation.scenario.command;
        let is_offered = if self.id.kind == Kind::Argument {
            *command == self.id.command
        } else {
            is_within(command, &self.id.command)
        };
        is_offered && self.barred.is_none() && self.sources_in(situation).next().is_some()
    }

    pub(super) fn sources_in(&self, situation: &Situation) -> impl Iterator<Item = &Source> {
        let command = &situation.scenario.command;
        let covers = |named: &String| named == command || (!named.is_empty() && is_within(command, named));
        let has_flag = self.flag_commands.is_empty() || self.flag_commands.iter().any(covers);
        self.sources.iter().filter(move |source| has_flag || !matches!(source, Source::Flag(_)))
    }

    /// The number of command words that its flag follows.
    pub(super) fn depth(&self, situation: &Situation) -> usize {
        let command = if self.id.kind == Kind::Setting { &situation.scenario.command } else { &self.id.command };
        command.split_whitespace().count()
    }

    pub(super) fn spellings(&self) -> impl Iterator<Item = &String> {
        self.sources
            .iter()
            .chain(&self.aliases)
            .filter_map(|source| if let Source::Flag(typed) = source { Some(typed) } else { None })
    }

    /// Whether `flag` turns this setting off, as `--no-color` does `color`.
    pub(super) fn is_negated_by(&self, flag: &str) -> bool {
        let is_negative =
            |name: &str| words(name).iter().any(|word| ["no", "disable", "without"].contains(&word.as_str()));
        self.id.kind == Kind::Setting && is_negative(flag) && !is_negative(&self.id.name)
    }

    /// Help and version end a program whatever else is given.
    pub(crate) fn is_about_the_program(&self) -> bool {
        ["--help", "-help", "--version", "-version", "--usage"].contains(&self.id.name.as_str())
    }

    pub(super) fn terms<'v>(
        &self,
        situation: &Situation,
        program: &str,
        values: impl IntoIterator<Item = &'v Value>,
    ) -> Terms {
        let names = self.sources.iter().chain(&self.aliases).filter_map(|source| match source {
            Source::Flag(name) | Source::Env(name) | Source::File(name) => Some(name.clone()),
            Source::Position(_) | Source::Last => None,
        });
        let values =
            values.into_iter().filter(|value| !value.is_null() && self.domain.arity != Arity::Switch).map(typed);
        let own_name = (self.id.kind != Kind::Argument).then(|| self.id.name.clone());
        Terms {
            names: own_name.into_iter().chain(names).collect(),
            values: values.collect(),
            program: format!("{program} {}", situation.scenario.command),
        }
    }

    /// The value that the scenario itself gives it.
    pub(crate) fn given_in(&self, situation: &Situation) -> Option<Value> {
        let (id, command) = (&self.id, &situation.scenario.command);
        let is_offered =
            if id.kind == Kind::Argument { *command == id.command } else { is_within(command, &id.command) };
        is_offered.then(|| self.clear(situation, &mut situation.plain.clone())).flatten().map(|(_, value)| value)
    }

    pub(crate) fn is_never_run(&self) -> bool {
        self.id.kind == Kind::Flag && self.barred.is_some()
    }

    /// Takes out what the scenario itself gives to this member, and returns that value with its source.
    pub(crate) fn clear(&self, situation: &Situation, variation: &mut Variation) -> Option<(&Source, Value)> {
        let mut own = None;
        for source in self.sources.iter().chain(&self.aliases) {
            let taken = match source {
                Source::Flag(typed) => {
                    let before = self.take_flag(situation, &mut variation.before, typed);
                    before.or(self.take_flag(situation, &mut variation.args, typed))
                }
                Source::Position(index) => {
                    let places = positionals(situation, &variation.args);
                    // Without a word in the middle, the later ones would change their meaning.
                    let own: Vec<usize> = places.iter().skip(*index).copied().collect();
                    let value = own.first().map(|at| variation.args[*at].as_str().into());
                    if self.domain.repeatable || own.len() == 1 {
                        own.iter().rev().for_each(|at| drop(variation.args.remove(*at)));
                    }
                    value
                }
                Source::Last => {
                    let separator = variation.args.iter().position(|word| word == "--");
                    separator.map(|at| shell_line(&variation.args.split_off(at)[1..]).into())
                }
                Source::Env(name) => variation.env.remove(name).map(Value::from),
                Source::File(key) => {
                    situation.configured(key).inspect(|_| variation.settings.push((key.clone(), None)))
                }
            };
            own = own.or(self.sources.iter().find(|main| main.is_of_kind(source)).zip(taken));
        }
        own
    }

    /// Removes each use of one spelling, and gives the first value.
    fn take_flag(&self, situation: &Situation, words: &mut Vec<String>, typed: &str) -> Option<Value> {
        let mut uses = situation.flags.tokens(words);
        uses.retain(|token| token.flag.as_deref() == Some(typed));
        uses.iter().rev().for_each(|token| drop(words.drain(token.words.clone())));
        Some(match (uses.into_iter().next()?.value, self.domain.arity) {
            (_, Arity::Switch) => (!self.is_negated_by(typed)).into(),
            (value, _) => value.into(),
        })
    }
}

/// The places of the words that are neither flags nor their values.
pub(super) fn positionals(situation: &Situation, args: &[String]) -> Vec<usize> {
    let tokens = situation.flags.tokens(args);
    let after_dashes = tokens.last().map_or(0, |last| last.words.end) + 1..args.len();
    let bare = tokens.iter().filter(|token| token.flag.is_none()).map(|token| token.words.start);
    bare.chain(after_dashes.filter(|_| !situation.has_last)).collect()
}

pub(crate) fn members(registry: &Registry) -> Vec<Member> {
    let commands =
        registry.commands.iter().map(|(words, command)| (words.as_str(), &command.flags, &command.arguments));
    let mut members = Vec::new();
    for (command, flags, arguments) in [("", &registry.flags, &registry.arguments)].into_iter().chain(commands) {
        let path: &[&str] = if command.is_empty() { &[] } else { &["command", command] };
        members.extend(flags.iter().map(|(key, flag)| Member::of_flag(command, path, key, flag)));
        let numbered = arguments.iter().enumerate();
        members.extend(
            numbered.map(|(index, (name, argument))| Member::of_argument(command, path, index, name, argument)),
        );
    }
    members.extend(registry.settings.iter().map(|(key, setting)| Member::of_setting(registry, key, setting)));
    let inbound = registry.env.iter().filter(|(_, variable)| variable.direction != Direction::Out);
    members.extend(inbound.map(|(name, variable)| Member::of_variable(name, variable)));
    let required: Vec<String> = members.iter().flat_map(|member| member.requires.clone()).collect();
    for member in &mut members {
        let is_required = member.spellings().any(|typed| required.contains(typed));
        member.is_required_by_another = is_required;
    }
    members
}
