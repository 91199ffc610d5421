//! What every generated page says about a member, before it is put into a format.

use indexmap::IndexMap;

use crate::names::is_within;
use crate::surface::typed;
use crate::{Argument, Command, Direction, Flag, Registry, Route, Setting, Variable, spelling};

/// The surface without what is hidden.
pub(super) fn visible(surface: &Registry) -> Registry {
    let mut public = surface.spelt_out();
    let hidden: Vec<_> = public.commands.iter().filter(|(_, it)| it.hidden).map(|(words, _)| words.clone()).collect();
    public.commands.retain(|words, _| !hidden.iter().any(|hidden| is_within(words, hidden)));
    let below = public.commands.values_mut().map(|command| (&mut command.flags, &mut command.arguments));
    for (flags, arguments) in below.chain([(&mut public.flags, &mut public.arguments)]) {
        flags.retain(|_, flag| !flag.hidden);
        arguments.retain(|_, argument| !argument.hidden);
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
        let others = |choice: &String| aliases.iter().filter(|it| it.1 == choice).map(|it| it.0.clone()).collect();
        let main = choices.into_iter().filter(|choice| aliases.get(choice).is_none_or(|meant| meant == choice));
        let typed: Vec<_> = main.map(|choice| (choice.clone(), others(&choice))).collect();
        self.0.extend((!typed.is_empty()).then(|| Remark { words: "One of".to_owned(), typed }));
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
        let remarks = Self::default().list("One of", &argument.choices).list("Variable:", &argument.env);
        remarks.life(&argument.cfg, &argument.since, &argument.deprecated)
    }

    pub(super) fn of_setting(setting: &Setting) -> Self {
        Self::default()
            .choices(setting.choices.iter().map(typed), &setting.choice_aliases)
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
    let remarks = Remarks::default().list("One of", choices).life(cfg, since, deprecated);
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
        let remarks = Remarks::default().list("One of", choices).list("Sets", [member]);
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
            channel(name, &it.about, it.default.clone(), it.choices.clone(), argument_usage(key, it));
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

pub(super) fn about<'a>(public: &'a Registry, command: &str) -> &'a str {
    public.commands.get(command).map_or(&public.program.about, |command| &command.about)
}

pub(super) fn usage(public: &Registry, command: &str) -> String {
    let flags = public.flags_taken(command);
    let mut words = vec![full_name(public, command)];
    words.extend(flags.values().any(|flag| !flag.required).then(|| "[OPTIONS]".to_owned()));
    words.extend(flags.iter().filter(|(_, flag)| flag.required).map(|(name, flag)| name.clone() + &value_usage(flag)));
    words.extend(public.arguments_of(command).map(|(key, argument)| argument_usage(key, argument)));
    words.extend(public.commands_below(command).next().map(|_| "[COMMAND]".to_owned()));
    one_line(&words.join(" "))
}

/// What follows a flag's name.
pub(super) fn value_usage(flag: &Flag) -> String {
    match flag.value.as_deref().map(bare) {
        None => String::new(),
        Some(value) if flag.value_optional => format!("[=<{value}>]"),
        Some(value) => format!(" <{value}>"),
    }
}

pub(super) fn argument_usage(key: &str, argument: &Argument) -> String {
    let (name, more) = (bare(key), if argument.repeatable { "..." } else { "" });
    match (argument.required, argument.last) {
        (true, true) => format!("-- <{name}>{more}"),
        (false, true) => format!("[-- <{name}>{more}]"),
        (true, false) => format!("<{name}>{more}"),
        (false, false) => format!("[{name}]{more}"),
    }
}

/// A value's name without the brackets that a help text puts around it.
pub(super) fn bare(name: &str) -> &str {
    name.strip_prefix('<').and_then(|name| name.strip_suffix('>')).unwrap_or(name)
}

pub(super) fn one_line(text: &str) -> String {
    text.split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// Help text as paragraphs of lines. Wrapped lines are joined; one that is indented or starts an item stands alone.
pub(super) fn paragraphs(text: &str) -> Vec<Vec<String>> {
    let mut paragraphs: Vec<Vec<String>> = vec![Vec::new()];
    let mut previous_indent = 0;
    for line in text.lines() {
        let (words, indent) = (one_line(line), line.len() - line.trim_start().len());
        let is_item = words.starts_with("- ") || words.starts_with("* ");
        let Some(paragraph) = paragraphs.last_mut() else { break };
        match paragraph.last_mut() {
            _ if words.is_empty() => paragraphs.push(Vec::new()),
            Some(last) if !is_item && indent == 0 && previous_indent == 0 => *last = format!("{last} {words}"),
            _ => paragraph.push(words),
        }
        previous_indent = indent;
    }
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs
}

/// The first paragraph, on one line.
pub(super) fn summary(text: &str) -> String {
    paragraphs(text).first().map(|lines| lines.join(" ")).unwrap_or_default()
}

/// Help text and what follows it, as plain text.
pub(super) fn plain(about: &str, remarks: &Remarks) -> Vec<Vec<String>> {
    let mut paragraphs = paragraphs(about);
    let remarks =
        worded(&remarks.0, str::to_owned, |typed| if typed.is_empty() { "\"\"".into() } else { one_line(typed) });
    paragraphs.extend((!remarks.is_empty()).then(|| vec![remarks]));
    paragraphs
}
