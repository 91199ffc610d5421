//! Man pages. clap_mangen writes the command line, and its `roff` the sections that clap knows nothing of.

use std::collections::HashSet;
use std::io::{self, Write};

use clap::Arg;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use super::NOTICE;
use super::parser::{self, ONE_DASH};
use super::public::{self, PRECEDENCE, Remarks};
use crate::{Registry, spelling};

/// What mandoc's lint takes for the longest line of text.
const WIDTH: usize = 78;
/// Stands for a line break in help text while it passes through clap, which has no way to say one.
const BREAK: &str = "\u{1}";

pub(super) struct Edition<'a> {
    pub(super) version: Option<&'a str>,
    pub(super) date: &'a str,
}

/// The section that a file name such as `shelf.1` ends in.
pub(super) fn section_of(path: &str) -> Option<&str> {
    path.rsplit_once('.').map(|(_, section)| section).filter(|it| matches!(it.as_bytes(), [b'1'..=b'9']))
}

/// How each page of a program starts.
fn stamp(program: &str) -> String {
    format!(".\\\" {NOTICE}\n.\\\" Program: {program}\n")
}

/// Whether `text` was generated for `program` under the file name `name`.
pub(super) fn is_page(text: &str, program: &str, name: &str) -> bool {
    let text = crate::load::normalized(text);
    let title = portable(&name.strip_suffix(".1").unwrap_or(name).to_uppercase());
    text.starts_with(&stamp(program)) && text.contains(&format!("\n.TH {title} "))
}

/// One page for each command, with its file name.
pub(super) fn pages(public: &Registry, edition: &Edition) -> Vec<(String, String)> {
    let page = |command: &str| {
        let mut roff = head(public, command, edition, "1");
        let below = public.commands_below(command).map(|(words, _)| {
            (format!("{}(1)", page_name(public, words)), vec![vec![public::summary(public::about(public, words))]])
        });
        roff += &list("COMMANDS", None, below);
        if command.is_empty() {
            roff += &environment(public);
        } else {
            let above = page_name(public, crate::names::split_command(command).0);
            roff += &written(|out| {
                Roff::new().control("SH", ["SEE ALSO"]).text([bold(above), roman("(1)")]).to_writer(out)
            });
        }
        (format!("{}.1", page_name(public, command)), tidy(public, &roff))
    };
    public.scopes().into_iter().map(page).collect()
}

/// One page with every command in it.
pub(super) fn single_page(public: &Registry, edition: &Edition, section: &str) -> String {
    let mut roff = head(public, "", edition, section);
    if !public.commands.is_empty() {
        roff += ".SH COMMANDS\n";
    }
    for command in public.commands.keys() {
        let man = Man::new(clap_command(public, command, false));
        let title = Roff::new().text([roman(public::full_name(public, command))]).to_roff();
        roff += &format!(".SS \"{}\"\n", title.trim_end().replace('"', "\\(dq"));
        for section in [Man::render_synopsis_section, Man::render_description_section, Man::render_options_section] {
            let text = written(|out| section(&man, out));
            roff.extend(text.lines().flat_map(|line| [if line.starts_with(".SH") { ".PP" } else { line }, "\n"]));
        }
    }
    tidy(public, &(roff + &environment(public)))
}

fn page_name(public: &Registry, command: &str) -> String {
    public::full_name(public, command).replace(|c: char| !c.is_alphanumeric() && !"_.+".contains(c), "-")
}

fn written(render: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> String {
    let mut bytes = Vec::new();
    render(&mut bytes).expect("writing to memory cannot fail");
    String::from_utf8_lossy(&bytes).into_owned()
}

fn head(public: &Registry, command: &str, edition: &Edition, section: &str) -> String {
    let version = edition.version.unwrap_or_default().replace(['"', '\\'], "");
    let man = Man::new(clap_command(public, command, true))
        .title(page_name(public, command).to_uppercase())
        .section(section)
        .date(edition.date)
        .source(public::one_line(&format!("{} {version}", public.program.name)));
    let sections = [
        Man::render_title,
        Man::render_name_section,
        Man::render_synopsis_section,
        Man::render_description_section,
        Man::render_options_section,
    ];
    sections.iter().map(|section| written(|out| section(&man, out))).collect()
}

fn help(paragraphs: &[Vec<String>]) -> String {
    let paragraph = |lines: &Vec<String>| lines.join(&format!("\n{BREAK}\n"));
    paragraphs.iter().map(paragraph).collect::<Vec<_>>().join("\n\n")
}

fn clap_command(public: &Registry, words: &str, with_inherited: bool) -> clap::Command {
    let about = public::about(public, words);
    let remarks = public.commands.get(words).map(Remarks::of_command).unwrap_or_default();
    let summary =
        Some(public::summary(about)).filter(|it| !it.is_empty()).unwrap_or_else(|| "command reference".into());
    let mut command = parser::command(&page_name(public, words))
        .bin_name(public::full_name(public, words))
        .override_usage(public::usage(public, words))
        .about(summary)
        .long_about(help(&public::plain(about, &remarks)));
    let explained = |arg: Arg, about: &str, remarks: Remarks, default: &Option<String>| {
        arg.help(help(&public::plain(about, &remarks.list("Default:", default))))
    };
    for (arg, argument) in parser::arguments(public, words) {
        let arg = explained(arg, &argument.about, Remarks::of_argument(argument), &argument.default);
        command = command.arg(arg.help_heading("Arguments"));
    }
    let own: HashSet<_> = public.flags_of(words).map(|(key, _)| spelling(key)).collect();
    for (arg, flag) in parser::flags(public, words, |_| true) {
        let is_own = own.contains(arg.get_id().as_str());
        if is_own || with_inherited {
            let arg = explained(arg, &flag.about, Remarks::of_flag(flag), &flag.default);
            command = command.arg(arg.help_heading(if is_own { "Options" } else { "Global options" }));
        }
    }
    command
}

fn list(title: &str, preface: Option<String>, entries: impl IntoIterator<Item = (String, Vec<Vec<String>>)>) -> String {
    let mut roff = Roff::new();
    roff.control("SH", [title]).text(Vec::from_iter(preface.map(roman)));
    let mut is_empty = true;
    for (name, paragraphs) in entries {
        roff.control("TP", []).text([bold(public::one_line(&name))]).text([roman(help(&paragraphs))]);
        is_empty = false;
    }
    if is_empty { String::new() } else { roff.render() }
}

fn environment(public: &Registry) -> String {
    let variable = |(name, it): (&str, public::Described)| {
        (name.to_owned(), public::plain(&it.about, &it.remarks.list("Default:", it.default)))
    };
    let setting = |(key, it): (&String, &crate::Setting)| {
        let remarks = Remarks::of_setting(it)
            .list("Type:", it.value_type.map(|value_type| value_type.name()))
            .list("Default:", public::setting_default(it))
            .list("Variable:", &it.env)
            .list("Flag:", it.flag.as_deref().map(spelling));
        (key.clone(), public::plain(&it.about, &remarks))
    };
    let file = public::one_line(public.program.config_file.as_deref().unwrap_or("the configuration file"));
    let routes = public.routes.iter().map(|(key, it)| (key.clone(), public::plain(&it.about, &Remarks::of_route(it))));
    [
        list("SETTINGS", Some(format!("Keys are read from {file}. {PRECEDENCE}")), public.settings.iter().map(setting)),
        list("ROUTES", None, routes),
        list("ENVIRONMENT", None, public::inbound(public).into_iter().map(variable)),
        list("ENVIRONMENT OF CHILD PROCESSES", None, public::outbound(public).into_iter().map(variable)),
    ]
    .concat()
}

/// Joins the sections into one page that mandoc's lint has nothing to say about.
fn tidy(public: &Registry, roff: &str) -> String {
    let preamble = Roff::new().render();
    let roff = roff.replace(&preamble, "").replace(&format!("\\-\\-{ONE_DASH}"), "\\-");
    let mut lines: Vec<String> = Vec::new();
    for line in roff.lines().map(str::trim_end) {
        let line = match line {
            "" => ".sp",
            BREAK => ".br",
            _ => line,
        };
        let is_space = |line: &str| [".sp", ".br", ".PP"].contains(&line);
        let previous = lines.last().map_or("", String::as_str);
        if is_space(line) && previous.starts_with('.') {
            continue;
        }
        if line.starts_with('.') {
            lines.pop_if(|last| is_space(last));
            lines.pop_if(|last| last.starts_with(".SH") && line.starts_with(".SH"));
            lines.push(portable(line));
        } else if previous == ".TP" {
            lines.push(portable(line));
        } else {
            lines.extend(wrapped(&portable(line)));
        }
    }
    while lines.pop_if(|last| last.starts_with('.') && !last.starts_with(".SS")).is_some() {}
    format!("{}{preamble}{}\n", stamp(&public.program.name), lines.join("\n"))
}

/// Spells out what formatters would change or misread.
fn portable(line: &str) -> String {
    let spell = |character: char| match character {
        '`' => "\\(ga".to_owned(),
        '^' => "\\(ha".to_owned(),
        '~' => "\\(ti".to_owned(),
        _ if character.is_ascii() => character.to_string(),
        _ => format!("\\[u{:04X}]", u32::from(character)),
    };
    line.replace("\\\\", "\\e").chars().map(spell).collect()
}

fn wrapped(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ').filter(|word| !word.is_empty()) {
        match lines.last_mut() {
            Some(line) if line.len() + 1 + word.len() <= WIDTH => *line = format!("{line} {word}"),
            _ => lines.push(if word.starts_with(['.', '\'']) { format!("\\&{word}") } else { word.to_owned() }),
        }
    }
    lines
}
