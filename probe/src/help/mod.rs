//! A program's surface, read from its `--help`.

mod drift;
mod notes;
mod options;
mod prose;
mod sections;
#[cfg(test)]
mod tests;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use rayon::prelude::*;
use upheld_registry::{Argument, Command, Flag, Registry, Scenario, is_within};
use upheld_sandbox::{End, Output};

use crate::evidence::difference::excerpt;
use crate::members::is_never_run;
use crate::runner::command_line::flags_above;
use crate::runner::{Runner, UserFiles, limits};
pub use drift::certainty;

const DEEPEST: usize = 3;

#[derive(Debug, Default, PartialEq)]
struct Page {
    /// The help of its own command.
    own: Command,
    /// The other names of its own command.
    aliases: Vec<String>,
    flags: IndexMap<String, Flag>,
    arguments: IndexMap<String, Argument>,
    commands: IndexMap<String, Command>,
}

/// Without colours, overstrikes and frames.
fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for (index, part) in text.split('\x08').enumerate() {
        if index > 0 {
            plain.pop();
        }
        plain.extend(anstream::adapter::strip_str(part));
    }
    plain.replace('\t', "    ").replace(|character| matches!(character, '\u{2500}'..='\u{257f}' | '\r'), " ")
}

fn parse(text: &str, program: &str) -> Page {
    let text = plain(text);
    let lines: Vec<&str> = text.lines().map(str::trim_end).collect();
    let mut flags = options::flags(&lines);
    let required = sections::required_flags(&lines);
    flags
        .iter_mut()
        .for_each(|(key, flag)| flag.required |= flag.spellings(key).iter().any(|typed| required.contains(typed)));
    let mut own = prose::read(&lines, sections::about(&lines, program));
    let mut commands = sections::commands(&lines, program);
    own.help_command = commands.shift_remove("help").is_some() && !commands.is_empty();
    own.command_required &= !commands.is_empty();
    Page { own, aliases: sections::aliases(&lines), flags, arguments: sections::arguments(&lines), commands }
}

/// How the program ends when it is given `flag` after `command`, and what it prints, without colours.
fn ask(runner: &Runner, settings: &Registry, command: &str, flag: &str) -> Result<(Output, String)> {
    let (mut bare, mut scenario) = (Registry::default(), Scenario::default());
    (bare.probe, scenario.command, scenario.args) = (settings.probe.clone(), command.to_owned(), vec![flag.to_owned()]);
    // A wide page cuts and wraps fewer descriptions.
    scenario.env.insert("COLUMNS".to_owned(), "200".to_owned());
    let situation = runner.situations(&bare, &scenario, &UserFiles::default())?.swap_remove(0);
    let run = runner.execute(&runner.program.argv, &situation, &situation.plain, true)?;
    let text = [&run.output.stdout, &run.output.stderr]
        .map(|bytes| String::from_utf8_lossy(&bytes[..bytes.len().min(1 << 20)]).into_owned())
        .join("\n");
    // A default may be built from the home or working directory.
    let text = plain(&run.plainly(text).replace("{home-dir}", "~").replace("{work-dir}", "."));
    Ok((run.output, text))
}

/// The help of `command`, parsed and as text.
fn read_page(runner: &Runner, settings: &Registry, command: &str) -> Result<(Page, String)> {
    let (mut complaint, mut usage_only) = (String::new(), None::<(Page, String)>);
    let mut lists_help = false;
    for flag in ["--help", "-h", "help"] {
        if flag == "help" && !(lists_help && command.is_empty()) {
            break;
        }
        let (output, text) = ask(runner, settings, command, flag)?;
        let page = parse(&text, &settings.program.name);
        // A program that prints its arguments seems to list `--help`.
        let is_listed = |(key, it): (&String, &Flag)| !(it.about.is_empty() && it.spellings(key) == [flag]);
        if page.flags.values().any(|it| !it.about.is_empty()) || !page.commands.is_empty() {
            return Ok((page, text));
        }
        // A usage line alone may be the answer to a flag that it does not know, and another page may say more.
        lists_help |= text.lines().any(|line| line.split_whitespace().next() == Some("help"));
        if usage_only.is_none() && page.flags.iter().any(is_listed) {
            let own = if output.succeeded() { page.own } else { Command::default() };
            usage_only = Some((Page { own, ..page }, text.clone()));
        }
        if complaint.is_empty() {
            let said = text.lines().find(|line| !line.trim().is_empty()).map(|line| format!(": {}", excerpt(line, 0)));
            let end = limits::exceeded(output.end, runner.sandbox.quota()).unwrap_or_else(|| output.end.to_string());
            complaint = format!("{end}{}{}", said.unwrap_or_default(), limits::refusals(&output.refused));
        }
        if !matches!(output.end, End::Exited(_)) || has_own_h(settings, command) {
            break;
        }
    }
    let typed = format!("{} {command}", runner.program.shown.join(" "));
    usage_only.with_context(|| format!("`{} --help` lists no flag ({complaint})", typed.trim_end()))
}

/// To some programs `-h` is a flag like any other, which may be one that must never be run.
fn has_own_h(settings: &Registry, command: &str) -> bool {
    let mut flags = flags_above(settings, command).into_iter();
    let is_help = |key: &str, flag: &Flag| flag.never_run.is_none() && (key == "help" || flag.about.contains("help"));
    flags.any(|(_, key, flag)| !is_help(key, flag) && flag.spellings(key).iter().any(|typed| typed == "-h"))
}

/// What a program's help says.
pub struct Help {
    /// The program's description, flags, arguments and commands.
    pub surface: Registry,
    /// The commands whose own help was not read.
    pub unread: Vec<String>,
    /// The text of each page.
    pub pages: Vec<String>,
}

impl Help {
    /// Whether it is the help of another program, to which a script has passed `--help` on.
    pub fn is_foreign(&self, declared: &Registry) -> bool {
        let usage = self.pages[0].split_whitespace().skip_while(|word| !word.eq_ignore_ascii_case("usage:")).nth(1);
        let is_own = |name: &str| {
            [&declared.program.name].into_iter().chain(&declared.program.run).any(|own| own.contains(name))
        };
        let is_shared = declared.flags.keys().any(|key| key != "help" && self.surface.flags.contains_key(key))
            || declared.commands.keys().any(|words| self.surface.commands.contains_key(words));
        !is_shared && usage.and_then(|name| name.rsplit('/').next()).is_some_and(|name| !is_own(name))
    }
}

/// Reads the top level, and those subcommands that `wanted` picks from what is known so far.
/// `settings` has the program's name, its `[probe]` table and what must never be run.
pub fn read(runner: &Runner, settings: &Registry, wanted: &dyn Fn(&Registry, &str) -> bool) -> Result<Help> {
    let (top, text) = read_page(runner, settings, "")?;
    let mut help = Help { surface: Registry::new(&settings.program.name), unread: Vec::new(), pages: vec![text] };
    let registry = &mut help.surface;
    registry.program.add_help(&top.own);
    (registry.flags, registry.arguments) = (top.flags, top.arguments);
    let mut level: Vec<(String, Command)> = top.commands.into_iter().collect();
    for depth in 0..=DEEPEST {
        level.retain(|(words, _)| wanted(registry, words));
        let page = |(words, _): &(String, Command)| {
            (depth < DEEPEST && !is_never_run(settings, words)).then(|| read_page(runner, settings, words).ok())?
        };
        let pages: Vec<Option<(Page, String)>> = level.par_iter().map(page).collect();
        for ((words, mut command), page) in std::mem::take(&mut level).into_iter().zip(pages) {
            // A program with one help text for all its commands lists their siblings again.
            let own = words.rsplit(' ').next().unwrap_or_default();
            match page.filter(|(page, text)| !page.commands.contains_key(own) && *text != help.pages[0]) {
                Some((page, text)) => {
                    level.extend(page.commands.into_iter().map(|(name, below)| (format!("{words} {name}"), below)));
                    let listed = std::mem::replace(&mut command, page.own);
                    command.aliases = listed.aliases;
                    command.flags =
                        page.flags.into_iter().filter(|(key, flag)| !inherit(registry, &words, key, flag)).collect();
                    command.arguments = page.arguments;
                    let aliases = page.aliases.into_iter().filter(|it| it != own && !command.aliases.contains(it));
                    command.aliases.extend(aliases.collect::<Vec<_>>());
                    // The list of commands may cut a description short.
                    if !command.about.starts_with(listed.about.trim_end_matches(['.', '…', ' '])) {
                        let on_its_page = std::mem::replace(&mut command.about, listed.about);
                        if command.long_about.is_empty() {
                            command.long_about = on_its_page;
                        }
                    }
                    help.pages.push(text);
                }
                None => help.unread.push(words.clone()),
            }
            registry.commands.insert(words, command);
        }
    }
    Ok(help)
}

/// Marks a flag above `command` as global if the command's help repeats it.
fn inherit(registry: &mut Registry, command: &str, key: &str, flag: &Flag) -> bool {
    let above =
        registry.commands.iter_mut().filter(|(words, _)| is_within(command, words)).map(|(_, above)| &mut above.flags);
    let mut same = [&mut registry.flags].into_iter().chain(above).filter_map(|flags| flags.get_mut(key));
    // Each command has a help of its own, whatever its description.
    same.find(|known| known.about == flag.about || key == "help").map(|known| known.global = true).is_some()
}
