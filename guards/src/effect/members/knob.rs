//! Flags, arguments, settings and variables as one kind of thing: a value, and ways to give it.

use indexmap::IndexMap;
use serde_json::Value;
use upheld_registry::{Argument, Direction, Flag, Registry, Setting, ValueType, Variable, spelling, typed};
use upheld_report::Kind;

use crate::effect::evidence::echo::{Spoken, words};
use crate::effect::facts::Topic;
use crate::effect::lab::shell_line;
use crate::effect::lab::situation::{Situation, Variation, is_within};

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Way {
    Flag(String),
    Position(usize),
    /// All the words after `--`.
    Last,
    Env(String),
    File(String),
}

impl Way {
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
pub(super) enum Arity {
    Switch,
    #[default]
    Value,
    /// A null value stands for the bare flag.
    Optional,
}

/// What is declared about a knob's values.
#[derive(Debug, Default)]
pub(super) struct Domain {
    pub(super) arity: Arity,
    pub(super) value_name: String,
    pub(super) value_type: Option<ValueType>,
    pub(super) default: Option<Value>,
    pub(super) choices: Vec<Value>,
    pub(super) choice_aliases: IndexMap<String, String>,
    pub(super) tries: Vec<Value>,
    pub(super) repeatable: bool,
}

#[derive(Debug)]
pub(super) struct Knob {
    pub(super) topic: Topic,
    pub(super) about: String,
    /// In the order of their precedence.
    pub(super) ways: Vec<Way>,
    pub(super) aliases: Vec<Way>,
    pub(super) domain: Domain,
    pub(super) requires: Vec<String>,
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

impl Knob {
    fn new(topic: Topic, about: &str, ways: Vec<Way>, domain: Domain, cfg: &Option<String>) -> Self {
        let (aliases, requires, flag_commands) = (Vec::new(), Vec::new(), Vec::new());
        Self {
            topic,
            about: about.into(),
            ways,
            aliases,
            domain,
            requires,
            flag_commands,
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
        let ways = [Way::Flag(name.clone())].into_iter().chain(flag.env.clone().map(Way::Env)).collect();
        let topic = Topic::new(Kind::Flag, &name, command, &[path, &["flag", key]].concat());
        Self {
            aliases: flag.spellings(key).into_iter().skip(1).map(Way::Flag).collect(),
            requires: flag.requires.iter().map(|name| spelling(name)).collect(),
            barred: flag.never_run.as_ref().map(|reason| format!("never run: {reason}")),
            ..Self::new(topic, &flag.about, ways, domain, &flag.cfg)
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
        let ways = [if argument.last { Way::Last } else { Way::Position(index) }]
            .into_iter()
            .chain(argument.env.clone().map(Way::Env))
            .collect();
        let topic = Topic::new(Kind::Argument, name, command, &[path, &["argument", name]].concat());
        Self::new(topic, &argument.about, ways, domain, &argument.cfg)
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
        let has_file = registry.program.config_file.is_some();
        let in_file = |key: &str| has_file.then(|| Way::File(key.into()));
        let flag = flag.filter(|_| declared.is_none_or(|flag| flag.never_run.is_none()));
        let ways: Vec<Way> =
            [flag.map(Way::Flag), setting.env.clone().map(Way::Env), in_file(key)].into_iter().flatten().collect();
        Self {
            aliases: setting.aliases.iter().filter_map(|alias| in_file(alias)).collect(),
            flag_commands: setting.commands.clone(),
            barred: ways
                .is_empty()
                .then(|| "it has no flag or variable, and [program] names no `config-file`".to_owned()),
            ..Self::new(
                Topic::new(Kind::Setting, key, "", &["setting", key]),
                &setting.about,
                ways,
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
        let topic = Topic::new(Kind::Env, name, "", &["env", name]);
        Self {
            barred: name.contains('*').then(|| "a pattern is no name that can be set".to_owned()),
            ..Self::new(topic, &variable.about, vec![Way::Env(name.into())], domain, &variable.cfg)
        }
    }

    pub(super) fn applies_in(&self, situation: &Situation) -> bool {
        let command = &situation.scenario.command;
        let is_offered = if self.topic.kind == Kind::Argument {
            *command == self.topic.command
        } else {
            is_within(command, &self.topic.command)
        };
        is_offered && self.barred.is_none() && self.ways_in(situation).next().is_some()
    }

    pub(super) fn ways_in(&self, situation: &Situation) -> impl Iterator<Item = &Way> {
        let command = &situation.scenario.command;
        let covers = |named: &String| named == command || (!named.is_empty() && is_within(command, named));
        let has_flag = self.flag_commands.is_empty() || self.flag_commands.iter().any(covers);
        self.ways.iter().filter(move |way| has_flag || !matches!(way, Way::Flag(_)))
    }

    /// The number of command words that its flag follows.
    pub(super) fn depth(&self, situation: &Situation) -> usize {
        let command = if self.topic.kind == Kind::Setting { &situation.scenario.command } else { &self.topic.command };
        command.split_whitespace().count()
    }

    pub(super) fn spellings(&self) -> impl Iterator<Item = &String> {
        self.ways
            .iter()
            .chain(&self.aliases)
            .filter_map(|way| if let Way::Flag(typed) = way { Some(typed) } else { None })
    }

    /// Whether `flag` turns this setting off, as `--no-color` does `color`.
    pub(super) fn is_negated_by(&self, flag: &str) -> bool {
        let is_negative =
            |name: &str| words(name).iter().any(|word| ["no", "disable", "without"].contains(&word.as_str()));
        self.topic.kind == Kind::Setting && is_negative(flag) && !is_negative(&self.topic.name)
    }

    /// Help and version end a program whatever else is given.
    pub(super) fn is_about_the_program(&self) -> bool {
        ["--help", "-help", "--version", "-version", "--usage"].contains(&self.topic.name.as_str())
    }

    pub(super) fn spoken<'v>(
        &self,
        situation: &Situation,
        speaker: &str,
        values: impl IntoIterator<Item = &'v Value>,
    ) -> Spoken {
        let names = self.ways.iter().chain(&self.aliases).filter_map(|way| match way {
            Way::Flag(name) | Way::Env(name) | Way::File(name) => Some(name.clone()),
            Way::Position(_) | Way::Last => None,
        });
        let values =
            values.into_iter().filter(|value| !value.is_null() && self.domain.arity != Arity::Switch).map(typed);
        let own_name = (self.topic.kind != Kind::Argument).then(|| self.topic.name.clone());
        Spoken {
            names: own_name.into_iter().chain(names).collect(),
            values: values.collect(),
            speaker: format!("{speaker} {}", situation.scenario.command),
        }
    }

    /// Takes out what the scenario itself gives to this knob, and returns that value.
    pub(super) fn clear(&self, situation: &Situation, variation: &mut Variation) -> Option<Value> {
        let mut own = None;
        for way in self.ways.iter().chain(&self.aliases) {
            let taken = match way {
                Way::Flag(typed) => {
                    let before = take_flag(&mut variation.before, typed, self.domain.arity);
                    before.or(take_flag(&mut variation.args, typed, self.domain.arity))
                }
                Way::Position(index) => {
                    let places = positionals(situation, &variation.args);
                    // Without a word in the middle, the later ones would change their meaning.
                    let own: Vec<usize> = places.iter().skip(*index).copied().collect();
                    let value = own.first().map(|at| variation.args[*at].as_str().into());
                    if self.domain.repeatable || own.len() == 1 {
                        own.iter().rev().for_each(|at| drop(variation.args.remove(*at)));
                    }
                    value
                }
                Way::Last => {
                    let separator = variation.args.iter().position(|word| word == "--");
                    separator.map(|at| shell_line(&variation.args.split_off(at)[1..]).into())
                }
                Way::Env(name) => variation.env.remove(name).map(Value::from),
                Way::File(key) => situation.configured(key).inspect(|_| variation.settings.push((key.clone(), None))),
            };
            own = own.or(taken);
        }
        own
    }
}

fn take_flag(words: &mut Vec<String>, typed: &str, arity: Arity) -> Option<Value> {
    let mut first = None;
    loop {
        let attached = |word: &str| {
            let rest = word.strip_prefix(typed).filter(|_| arity != Arity::Switch)?;
            rest.strip_prefix('=').or((typed.len() == 2 && !rest.is_empty()).then_some(rest)).map(Value::from)
        };
        let Some(at) =
            words.iter().take_while(|word| *word != "--").position(|word| word == typed || attached(word).is_some())
        else {
            return first;
        };
        let word = words.remove(at);
        first.get_or_insert(match (attached(&word), arity) {
            (Some(value), _) => value,
            (None, Arity::Value) if at < words.len() => words.remove(at).into(),
            (None, Arity::Switch) => true.into(),
            (None, _) => Value::Null,
        });
    }
}

/// The places of the words that are neither flags nor their values.
pub(super) fn positionals(situation: &Situation, args: &[String]) -> Vec<usize> {
    let (mut places, mut words) = (Vec::new(), args.iter().enumerate());
    while let Some((at, word)) = words.next() {
        if word == "--" {
            places.extend(words.by_ref().map(|(at, _)| at).filter(|_| !situation.has_last));
        } else if word.len() < 2 || !word.starts_with('-') {
            places.push(at);
        } else if situation.arities.get(word) == Some(&true) {
            words.next();
        }
    }
    places
}

pub(super) fn knobs(registry: &Registry) -> Vec<Knob> {
    let commands =
        registry.commands.iter().map(|(words, command)| (words.as_str(), &command.flags, &command.arguments));
    let mut knobs = Vec::new();
    for (command, flags, arguments) in [("", &registry.flags, &registry.arguments)].into_iter().chain(commands) {
        let path: &[&str] = if command.is_empty() { &[] } else { &["command", command] };
        knobs.extend(flags.iter().map(|(key, flag)| Knob::of_flag(command, path, key, flag)));
        let numbered = arguments.iter().enumerate();
        knobs.extend(numbered.map(|(index, (name, argument))| Knob::of_argument(command, path, index, name, argument)));
    }
    knobs.extend(registry.settings.iter().map(|(key, setting)| Knob::of_setting(registry, key, setting)));
    let inbound = registry.env.iter().filter(|(_, variable)| variable.direction != Direction::Out);
    knobs.extend(inbound.map(|(name, variable)| Knob::of_variable(name, variable)));
    knobs
}
