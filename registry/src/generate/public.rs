//! What every generated page says about a member, before it is put into a format.

use std::borrow::Cow;

use indexmap::IndexMap;

use super::synopsis;
use super::text::one_line;
use crate::names::{ancestors, is_within};
use crate::surface::typed;
use crate::{Argument, Command, Direction, Flag, Registry, Route, Setting, Variable, spelling};

const ONE_OF: &str = "One of";

/// The surface without what is hidden.
pub(super) fn visible(surface: &Registry) -> Registry {
    let mut public = surface.spelt_out();
    let hidden: Vec<_> = public.commands.iter().filter(|(_, it)| it.hidden).map(|(words, _)| words.clone()).collect();
    public.commands.retain(|words, _| !hidden.iter().any(|hidden| is_within(words, hidden)));
    // `sync` adds a command at the end of the registry, and a page lists it with its siblings.
    let declared = public.commands.clone();
    public.commands.sort_by_cached_key(|words, _| {
        let mut path: Vec<_> = ancestors(words).map(|above| declared.get_index_of(above)).collect();
        path.reverse();
        path.push(declared.get_index_of(words));
        path
    });
    let below = public.commands.values_mut().map(|command| (&mut command.flags, &mut command.arguments));
    for (flags, arguments) in below.chain([(&mut public.flags, &mut public.arguments)]) {
        flags.retain(|_, flag| !flag.hidden);
        arguments.retain(|_, argument| !argument.hidden);
    }
    // Parsers give each command a `--help`, which a registry declares once.
    if let Some((_, help)) = public.flags.iter_mut().find(|(key, it)| spelling(key) == "--help" && it.value.is_none()) {
        help.global = true;
    }
    public.settings.retain(|_, setting| !setting.hidden);
    public.env.retain(|_, variable| !variable.hidden);
    public.routes.retain(|_, route| !route.hidden);
    public
}

/// A sentence about a member: words, then things that are typed.
pub(super) struct Remark {
    words: String,
    /// Each with its other spellings.
    typed: Vec<(String, Vec<String>)>,
}

/// Joins remarks, with `text` and `code` as the format's ways to write the two parts.
pub(super) fn worded(remarks: &[Remark], text: fn(&str) -> String, code: fn(&str) -> String) -> String {
    let item = |(main, others): &(String, Vec<String>)| match &others[..] {
        [] => code(main),
        others => format!("{} ({})", code(main), others.iter().map(|it| code(it)).collect::<Vec<_>>().join(", ")),
    };
    let sentence = |Remark { words, typed }: &Remark| match &typed[..] {
        [] => format!("{}.", text(words.trim_end().trim_end_matches('.'))),
        typed => format!("{} {}.", text(words), typed.iter().map(item).collect::<Vec<_>>().join(", ")),
    };
    remarks.iter().map(sentence).collect::<Vec<_>>().join(" ")
}

#[derive(Default)]
pub(super) struct Remarks(pub(super) Vec<Remark>);

impl Remarks {
    pub(super) fn when(mut self, holds: bool, words: &str) -> Self {
        self.0.extend(holds.then(|| Remark { words: words.to_owned(), typed: Vec::new() }));
        self
    }

    pub(super) fn list<T: ToString>(mut self, words: &str, typed: impl IntoIterator<Item = T>) -> Self {
        let typed: Vec<_> = typed.into_iter().map(|item| (item.to_string(), Vec::new())).collect();
        self.0.extend((!typed.is_empty()).then(|| Remark { words: words.to_owned(), typed }));
        self
    }

    fn choices(mut self, choices: impl IntoIterator<Item = String>, aliases: &IndexMap<String, String>) -> Self {
        let typed = with_aliases(choices, aliases);
        self.0.extend((!typed.is_empty()).then(|| Remark { words: ONE_OF.to_owned(), typed }));
        self
    }

    fn life(self, cfg: &Option<String>, since: &Option<String>, deprecated: &Option<String>) -> Self {
        let why = deprecated.as_deref().map(|why| format!("Deprecated: {}", one_line(why))).unwrap_or_default();
        self.list("Only in builds with", cfg)
            .list("Since", since)
            .when(deprecated.is_some(), why.trim_end_matches([':', ' ']))
    }

    pub(super) fn of_command(command: &Command) -> Self {
        Self::default().list("Also", &command.aliases).life(&command.cfg, &command.since, &command.deprecated)
    }

    pub(super) fn of_flag(flag: &Flag) -> Self {
        Self::default()
            .choices(flag.choices.clone(), &flag.choice_aliases)
            .when(flag.required, "Required")
            .when(flag.repeatable, "May be repeated")
            .list("Needs", flag.requires.iter().map(|name| spelling(name)))
            .list("Also", flag.aliases.iter().map(|name| spelling(name)))
            .list("Variable:", &flag.env)
            .life(&flag.cfg, &flag.since, &flag.deprecated)
    }

    pub(super) fn of_argument(argument: &Argument) -> Self {
        let remarks = Self::default().list(ONE_OF, &argument.choices).list("Variable:", &argument.env);
        remarks.life(&argument.cfg, &argument.since, &argument.deprecated)
    }

    pub(super) fn of_setting(setting: &Setting) -> Self {
        Self::default()
            .choices(setting.choices.iter().map(typed), &setting.choice_aliases)
            .list("At least", setting.minimum.filter(|least| *least > 0))
            // The limits of a wide type tell a reader nothing.
            .list("At most", setting.maximum.filter(|most| *most < i64::from(i32::MAX)))
            .list("Also", &setting.aliases)
            .list("The flag is on", setting.commands.iter().filter(|words| setting.flag.is_some() && !words.is_empty()))
            .life(&setting.cfg, &setting.since, &setting.deprecated)
    }

    pub(super) fn of_route(route: &Route) -> Self {
        Self::default().when(route.streaming, "The answer is a stream").life(
            &route.cfg,
            &route.since,
            &route.deprecated,
        )
    }
}

/// A variable, whether it has a table of its own or is a channel of another member.
pub(super) struct Described {
    pub(super) about: String,
    pub(super) default: Option<String>,
    pub(super) remarks: Remarks,
}

fn described(variable: &Variable) -> Described {
    let Variable { about, default, choices, cfg, since, deprecated, .. } = variable;
    let remarks = Remarks::default().list(ONE_OF, choices).life(cfg, since, deprecated);
    Described { about: about.clone(), default: default.clone(), remarks }
}

/// The variables that the program gives to its children.
pub(super) fn outbound(public: &Registry) -> IndexMap<&str, Described> {
    let given = public.env.iter().filter(|(_, variable)| variable.direction != Direction::In);
    given.map(|(name, variable)| (name.as_str(), described(variable))).collect()
}

/// The variables that the program reads.
pub(super) fn inbound(public: &Registry) -> IndexMap<&str, Described> {
    let read = public.env.iter().filter(|(_, variable)| variable.direction != Direction::Out);
    let mut variables: IndexMap<_, _> = read.map(|(name, variable)| (name.as_str(), described(variable))).collect();
    let mut channels: IndexMap<&str, Described> = IndexMap::new();
    let mut channel = |name, about: &String, default, choices: Vec<String>, member: String| {
        let remarks = Remarks::default().list(ONE_OF, choices).list("Sets", [member]);
        channels.entry(name).or_insert(Described { about: about.clone(), default, remarks });
    };
    for (key, it) in &public.settings {
        let Some(name) = &it.env else { continue };
        channel(name, &it.about, it.default.as_ref().map(typed), it.choices.iter().map(typed).collect(), key.clone());
    }
    for command in public.scopes() {
        for (key, it) in public.flags_of(command) {
            let Some(name) = &it.env else { continue };
            channel(name, &it.about, it.default.clone(), it.choices.clone(), spelling(key));
        }
        for (key, it) in public.arguments_of(command) {
            let Some(name) = &it.env else { continue };
            channel(name, &it.about, it.default.clone(), it.choices.clone(), synopsis::argument(key, it));
        }
    }
    for (name, channel) in channels {
        if variables.get(name).is_none_or(|own| own.about.is_empty()) {
            variables.insert(name, channel);
        }
    }
    variables
}

/// How the channels of a setting rank.
pub(super) const PRECEDENCE: &str =
    "A flag overrides a variable, which overrides the file, which overrides the default.";

/// A setting's default as it stands in a configuration file.
pub(super) fn setting_default(setting: &Setting) -> Option<String> {
    setting.default.as_ref().map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}

pub(super) fn full_name(public: &Registry, command: &str) -> String {
    format!("{} {command}", public.program.name).trim().to_owned()
}

/// A command without its flags and arguments. `""` is the program itself.
pub(super) fn command<'a>(public: &'a Registry, words: &str) -> Cow<'a, Command> {
    public.commands.get(words).map_or_else(|| Cow::Owned(public.program.as_command()), Cow::Borrowed)
}

/// What the parser's own `help` command is listed with.
pub(super) const HELP_COMMAND: &str = "Print the help of a command.";

pub(super) fn has_help_command(public: &Registry, words: &str) -> bool {
    let below: Vec<_> = public.commands_below(words).map(|(_, last)| last).collect();
    let is_help = |last: &&str| *last == "help";
    let has_alias =
        || public.commands_below(words).any(|(it, _)| public.commands[it].aliases.iter().any(|it| it == "help"));
    command(public, words).help_command && !below.is_empty() && !below.iter().any(is_help) && !has_alias()
}

/// The text that a page shows for a member.
pub(super) fn longest<'a>(about: &'a str, long_about: &'a str) -> &'a str {
    if long_about.trim().is_empty() { about } else { long_about }
}

/// The choices with what each means, or none where no choice is described.
pub(super) fn described_choices(
    choices: &[String],
    about: &IndexMap<String, String>,
    aliases: &IndexMap<String, String>,
) -> Vec<(Vec<String>, String)> {
    if !choices.iter().any(|choice| about.contains_key(choice)) {
        return Vec::new();
    }
    let described = |(choice, others): (String, Vec<String>)| {
        let about = one_line(about.get(&choice).map_or("", String::as_str));
        ([choice].into_iter().chain(others).collect(), about)
    };
    with_aliases(choices.iter().cloned(), aliases).into_iter().map(described).collect()
}

fn with_aliases(
    choices: impl IntoIterator<Item = String>,
    aliases: &IndexMap<String, String>,
) -> Vec<(String, Vec<String>)> {
    let others = |choice: &String| aliases.iter().filter(|it| it.1 == choice).map(|it| it.0.clone()).collect();
    let main = choices.into_iter().filter(|choice| aliases.get(choice).is_none_or(|meant| meant == choice));
    main.map(|choice| (choice.clone(), others(&choice))).collect()
}

/// All that a page says about a flag, an argument or a setting, below its name.
#[derive(Default)]
pub(super) struct Entry {
    pub(super) help: String,
    /// Each with its spellings and its meaning.
    pub(super) choices: Vec<(Vec<String>, String)>,
    pub(super) remarks: Remarks,
    pub(super) default: Option<String>,
}

impl Entry {
    pub(super) fn new(help: &str, remarks: Remarks) -> Self {
        Self { help: help.to_owned(), remarks, ..Self::default() }
    }

    fn of(help: &str, choices: Vec<(Vec<String>, String)>, mut remarks: Remarks, default: Option<String>) -> Self {
        remarks.0.retain(|remark| choices.is_empty() || remark.words != ONE_OF);
        Self { help: help.to_owned(), choices, remarks, default }
    }

    pub(super) fn of_flag(it: &Flag) -> Self {
        let choices = described_choices(&it.choices, &it.choice_about, &it.choice_aliases);
        // That a switch is off until it is given goes without saying.
        let default = it.default.clone().filter(|default| it.value.is_some() || default != "false");
        Self::of(longest(&it.about, &it.long_about), choices, Remarks::of_flag(it), default)
    }

    pub(super) fn of_argument(it: &Argument) -> Self {
        let choices = described_choices(&it.choices, &it.choice_about, &IndexMap::new());
        let default = it.default.clone().filter(|default| !default.is_empty());
        Self::of(longest(&it.about, &it.long_about), choices, Remarks::of_argument(it), default)
    }

    pub(super) fn of_setting(it: &Setting) -> Self {
        let choices = Vec::from_iter(it.choices.iter().map(typed));
        let choices = described_choices(&choices, &it.choice_about, &it.choice_aliases);
        Self::of(longest(&it.about, &it.long_about), choices, Remarks::of_setting(it), setting_default(it))
    }
}

/// `members` under their headings: those without one first, and the others as they first appear.
pub(super) fn by_heading<T>(members: impl Iterator<Item = T>, heading: fn(&T) -> &str) -> IndexMap<String, Vec<T>> {
    let mut groups = IndexMap::from([(String::new(), Vec::new())]);
    for member in members {
        groups.entry(one_line(heading(&member)).trim_end_matches(':').to_owned()).or_default().push(member);
    }
    groups
}
