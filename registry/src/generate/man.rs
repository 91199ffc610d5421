//! Man pages. clap_mangen writes the title, the name and the lists of flags, and `roff` what it has no form for.

use std::collections::HashSet;
use std::io::{self, Write};

use clap_mangen::Man;

use super::public::{self, Entry, PRECEDENCE, Remarks};
use super::roff::{self, bold, heading, portable};
use super::text::{self, one_line, summary};
use super::{NOTICE, parser, synopsis};
use crate::{Registry, spelling};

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
    let page = |words: &str| {
        let page = Page { public, words, is_part: false };
        let end = if words.is_empty() { environment(public) } else { String::new() };
        let sections =
            [page.head(edition, "1"), page.command_line(), page.commands(), end, page.closing(), page.foot(edition)];
        (format!("{}.1", page_name(public, words)), finish(public, &sections.concat()))
    };
    public.scopes().into_iter().map(page).collect()
}

/// One page with every command in it.
pub(super) fn single_page(public: &Registry, edition: &Edition, section: &str) -> String {
    let top = Page { public, words: "", is_part: false };
    let mut text = top.head(edition, section) + &top.command_line();
    if !public.commands.is_empty() {
        text += &heading("SH", "COMMANDS");
    }
    for words in public.commands.keys() {
        let part = Page { public, words, is_part: true };
        text.extend([heading("SS", &public::full_name(public, words)), part.command_line(), part.closing()]);
    }
    if public::has_help_command(public, "") {
        text.extend([heading("SS", &public::full_name(public, "help")), roff::line(public::HELP_COMMAND)]);
    }
    finish(public, &[text, environment(public), top.closing(), top.foot(edition)].concat())
}

fn finish(public: &Registry, sections: &str) -> String {
    stamp(&public.program.name) + &roff::tidy(sections)
}

fn page_name(public: &Registry, command: &str) -> String {
    public::full_name(public, command).replace(|c: char| !c.is_alphanumeric() && !"_.+".contains(c), "-")
}

fn written(man: &Man, section: fn(&Man, &mut dyn Write) -> io::Result<()>) -> String {
    let mut bytes = Vec::new();
    section(man, &mut bytes).expect("writing to memory cannot fail");
    String::from_utf8_lossy(&bytes).into_owned()
}

/// What is said of one command.
struct Page<'a> {
    public: &'a Registry,
    words: &'a str,
    /// It is a subsection of the page of the whole program.
    is_part: bool,
}

impl Page<'_> {
    fn head(&self, edition: &Edition, section: &str) -> String {
        let (public, name) = (self.public, page_name(self.public, self.words));
        let version = edition.version.unwrap_or_default().replace(['"', '\\'], "");
        let command = public::command(public, self.words);
        let about = [&command.about, &command.long_about].into_iter().map(|it| summary(it)).find(|it| !it.is_empty());
        let about = about.map_or("command reference".into(), |about| text::without_backticks(&about));
        let man = Man::new(parser::command(&name).about(about))
            .title(name.to_uppercase())
            .section(section)
            .date(edition.date)
            .source(one_line(&format!("{} {version}", public.program.name)));
        written(&man, Man::render_title) + &written(&man, Man::render_name_section)
    }

    /// Nothing for an empty `body`.
    fn section(&self, title: &str, body: &str) -> String {
        match (self.is_part, title) {
            _ if body.is_empty() => String::new(),
            (false, _) => heading("SH", &title.to_uppercase()) + body,
            (true, "Synopsis" | "Description" | "Arguments" | "Options") => format!(".PP\n{body}"),
            (true, _) => format!(".PP\n{}.PP\n{body}", roff::escaped(&bold(title))),
        }
    }

    fn command_line(&self) -> String {
        let (public, words) = (self.public, self.words);
        let (command, name) = (public::command(public, words), public::full_name(public, words));
        let form = |line: String| roff::escaped(&line.strip_prefix(&name).map_or(line.clone(), |it| bold(&name) + it));
        let forms: Vec<_> = synopsis::lines(public, words).into_iter().map(form).collect();
        let about = Entry::new(public::longest(&command.about, &command.long_about), Remarks::of_command(&command));
        let mut page = self.section("Synopsis", &forms.join(".br\n"));
        page += &self.section("Description", &roff::escaped(&roff::entry(about)));

        let mut arguments = public::by_heading(public.arguments_of(words), |(_, it)| &it.heading);
        let mut listed = |heading: &str| {
            let group = arguments.shift_remove(heading).unwrap_or_default().into_iter();
            list(group.map(|(key, it)| (synopsis::argument(key, it), Entry::of_argument(it))))
        };
        page += &self.section("Arguments", &listed(""));
        let own: HashSet<_> = public.flags_of(words).map(|(key, _)| spelling(key)).collect();
        let (own, inherited): (Vec<_>, Vec<_>) =
            parser::flags(public, words, |_| true).into_iter().partition(|it| own.contains(it.0.get_id().as_str()));
        for (heading, group) in public::by_heading(own.into_iter(), |(_, it)| &it.heading) {
            let title = if heading.is_empty() { "Options" } else { &heading };
            page += &self.section(title, &(listed(&heading) + &flags(group)));
        }
        for heading in public::by_heading(public.arguments_of(words), |(_, it)| &it.heading).keys() {
            page += &self.section(heading, &listed(heading));
        }
        if self.is_part { page } else { page + &self.section("Global options", &flags(inherited)) }
    }

    fn commands(&self) -> String {
        let public = self.public;
        let below = public.commands_below(self.words).map(|(words, _)| {
            (format!("{}(1)", page_name(public, words)), summary(&public::command(public, words).about))
        });
        let help = public::has_help_command(public, self.words).then(|| ("help".into(), public::HELP_COMMAND.into()));
        let entries = below.chain(help).map(|(name, about)| (name, Entry::new(&about, Remarks::default())));
        self.section("Commands", &list(entries))
    }

    fn closing(&self) -> String {
        let sections = text::closing_sections(&public::command(self.public, self.words)).into_iter();
        sections.map(|(title, blocks)| self.section(&title, &roff::escaped(&roff::prose(&blocks)))).collect()
    }

    fn foot(&self, edition: &Edition) -> String {
        let above = page_name(self.public, crate::names::split_command(self.words).0);
        let above = if self.words.is_empty() { String::new() } else { roff::escaped(&(bold(&above) + "(1)")) };
        let version = edition.version.filter(|_| self.words.is_empty()).unwrap_or_default();
        self.section("Version", &roff::line(version))
            + &self.section("See also", &above)
            + &self.section("Authors", &roff::line(&public::command(self.public, self.words).author))
    }
}

fn flags(flags: Vec<(clap::Arg, &crate::Flag)>) -> String {
    let args = flags.into_iter().map(|(arg, flag)| arg.help(roff::entry(Entry::of_flag(flag))));
    let section = written(&Man::new(parser::command("flags").args(args)), Man::render_options_section);
    section.split_once(".SH OPTIONS\n").map(|(_, list)| list.to_owned()).unwrap_or_default()
}

fn list(entries: impl IntoIterator<Item = (String, Entry)>) -> String {
    let item = |(name, entry): (String, Entry)| {
        format!(".TP\n{}{}", roff::escaped(&bold(&name)), roff::escaped(&roff::entry(entry)))
    };
    entries.into_iter().map(item).collect()
}

fn environment(public: &Registry) -> String {
    let variable = |(name, it): (&str, public::Described)| {
        (name.to_owned(), Entry { default: it.default, ..Entry::new(&it.about, it.remarks) })
    };
    let setting = |(key, it): (&String, &crate::Setting)| {
        let mut entry = Entry::of_setting(it);
        entry.remarks = (entry.remarks)
            .list("Type:", it.value_type.map(|value_type| value_type.name()))
            .list("Variable:", &it.env)
            .list("Flag:", it.flag.as_deref().map(spelling));
        (key.clone(), entry)
    };
    let file = public.program.config_file.as_deref().unwrap_or("the configuration file");
    let routes = public.routes.iter().map(|(key, it)| (key.clone(), Entry::new(&it.about, Remarks::of_route(it))));
    let section = |title, preface: &str, list: String| match list.is_empty() {
        true => list,
        false => heading("SH", title) + &roff::line(preface) + &list,
    };
    [
        section(
            "SETTINGS",
            &format!("Keys are read from {file}. {PRECEDENCE}"),
            list(public.settings.iter().map(setting)),
        ),
        section("ROUTES", "", list(routes)),
        section("ENVIRONMENT", "", list(public::inbound(public).into_iter().map(variable))),
        section("ENVIRONMENT OF CHILD PROCESSES", "", list(public::outbound(public).into_iter().map(variable))),
    ]
    .concat()
}
