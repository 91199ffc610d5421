//! The Markdown reference.

use super::markdown::{cell, cell_code, code, code_block, line, prose, table, text};
use super::public::{self, Described, Entry, PRECEDENCE, Remarks, worded};
use super::synopsis;
use super::text::{self as help, Block, blocks, one_line, summary};
use crate::{Registry, Route, spelling};

/// The whole page, or with `under` the part that goes below a heading of that level.
pub(super) fn render(public: &Registry, version: Option<&str>, under: Option<usize>) -> String {
    let mut page = Page { public, level: under.unwrap_or(1), blocks: Vec::new() };
    if under.is_none() {
        let name = one_line(&public.program.name);
        page.heading(0, &if name.is_empty() { "Reference".to_owned() } else { text(&name) });
        page.blocks.push(prose(&blocks(public::longest(&public.program.about, &public.program.long_about))));
        page.blocks.extend(version.map(|version| format!("This is the reference of version {}.", code(version))));
    }
    if !(public.flags.is_empty() && public.arguments.is_empty() && public.commands.is_empty()) {
        page.heading(1, "Usage");
        page.command_line("", 2);
    }
    page.commands();
    page.settings();
    page.variables();
    page.routes();
    page.blocks.retain(|block| !block.is_empty());
    page.blocks.join("\n\n") + "\n"
}

struct Page<'a> {
    public: &'a Registry,
    level: usize,
    blocks: Vec<String>,
}

fn description(about: &str, remarks: &Remarks) -> String {
    let parts = [cell(about), worded(&remarks.0, text, cell_code)];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("<br>")
}

fn entry_cell(entry: &Entry) -> String {
    let choices = entry.choices.iter().map(|it| choice(it, text, cell_code));
    let parts = [cell(&entry.help)].into_iter().chain(choices).chain([worded(&entry.remarks.0, text, cell_code)]);
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("<br>")
}

fn choice((names, about): &(Vec<String>, String), text: fn(&str) -> String, code: fn(&str) -> String) -> String {
    let names = names.iter().map(|name| code(name)).collect::<Vec<_>>().join(", ");
    if about.is_empty() { names } else { format!("{names}: {}", text(about)) }
}

/// A flag or an argument, with the ways to write it.
struct Row<'a> {
    is_flag: bool,
    heading: &'a str,
    names: Vec<String>,
    entry: Entry,
}

fn optional(typed: Option<impl AsRef<str>>) -> String {
    typed.map(|typed| cell_code(typed.as_ref())).unwrap_or_default()
}

impl Page<'_> {
    fn heading(&mut self, depth: usize, title: &str) {
        self.blocks.push(format!("{} {title}", "#".repeat((self.level + depth).min(6))));
    }

    fn introduce(&mut self, name: &str, about: &str, remarks: &Remarks) {
        self.heading(2, &code(name));
        self.blocks.extend([prose(&blocks(about)), worded(&remarks.0, line, code)]);
    }

    /// `depth` is that of the headings within it.
    fn command_line(&mut self, words: &str, depth: usize) {
        let public = self.public;
        self.blocks.push(code_block(&synopsis::lines(public, words)));
        let arguments = public.arguments_of(words).map(|(key, it)| Row {
            is_flag: false,
            heading: &it.heading,
            names: vec![synopsis::argument(key, it)],
            entry: Entry::of_argument(it),
        });
        let has_commands = public.commands_below(words).next().is_some();
        let flags = public.flags_of(words).map(|(key, flag)| {
            let short = flag.short.map(|letter| format!("-{letter}")).filter(|short| *short != spelling(key));
            let names = short.into_iter().chain([spelling(key) + &synopsis::value(flag)]).collect();
            let mut entry = Entry::of_flag(flag);
            entry.remarks = entry.remarks.when(flag.global && has_commands, "Every command below takes it");
            Row { is_flag: true, heading: &flag.heading, names, entry }
        });
        let mut rows: Vec<_> = arguments.chain(flags).collect();
        // Bare names would only repeat the usage line.
        if rows.iter().all(|row| row.is_flag || (entry_cell(&row.entry).is_empty() && row.entry.default.is_none())) {
            rows.retain(|row| row.is_flag);
        }
        let fits_a_cell = |row: &Row| matches!(blocks(&row.entry.help)[..], [] | [Block::Paragraph(_)]);
        let are_short = rows.iter().all(fits_a_cell);
        for (heading, rows) in public::by_heading(rows.into_iter(), |row| row.heading) {
            if !heading.is_empty() {
                self.heading(depth, &line(&heading));
            }
            match are_short {
                true => self.tables(&rows),
                false => rows.into_iter().for_each(|row| self.entry(row, depth + usize::from(!heading.is_empty()))),
            }
        }
        for (title, blocks) in help::closing_sections(&public::command(public, words)) {
            self.heading(depth, &line(&title));
            self.blocks.push(prose(&blocks));
        }
    }

    fn tables(&mut self, rows: &[Row]) {
        for (title, is_flag) in [("Argument", false), ("Flag", true)] {
            let cells = rows.iter().filter(|row| row.is_flag == is_flag).map(|Row { names, entry, .. }| {
                let names = names.iter().map(|name| cell_code(name)).collect::<Vec<_>>().join(", ");
                [names, entry_cell(entry), optional(entry.default.as_ref())]
            });
            self.blocks.push(table([title, "Description", "Default"], cells));
        }
    }

    fn entry(&mut self, Row { names, entry, .. }: Row, depth: usize) {
        self.heading(depth, &code(&names.join(", ")));
        let choices = Vec::from_iter(entry.choices.iter().map(|it| format!("- {}", choice(it, line, code)))).join("\n");
        let choices = if choices.is_empty() { choices } else { format!("One of:\n\n{choices}") };
        let remarks = entry.remarks.list("Default:", entry.default);
        self.blocks.extend([prose(&blocks(&entry.help)), choices, worded(&remarks.0, line, code)]);
    }

    fn commands(&mut self) {
        let public = self.public;
        if public.commands.is_empty() {
            return;
        }
        self.heading(1, "Commands");
        let rows = public.commands.iter().map(|(words, command)| {
            let link = format!("[{}](#{})", cell_code(words), anchor(&public::full_name(public, words)));
            [link, text(&summary(&command.about))]
        });
        let help = public::has_help_command(public, "").then(|| [code("help"), public::HELP_COMMAND.to_owned()]);
        self.blocks.push(table(["Command", "Description"], rows.chain(help)));
        for (words, command) in &public.commands {
            let about = public::longest(&command.about, &command.long_about);
            self.introduce(&public::full_name(public, words), about, &Remarks::of_command(command));
            self.command_line(words, 3);
        }
    }

    fn settings(&mut self) {
        let public = self.public;
        if public.settings.is_empty() {
            return;
        }
        self.heading(1, "Settings");
        let file = public.program.config_file.as_deref().map_or("the configuration file".to_owned(), code);
        self.blocks.push(format!("Keys are read from {file}. {PRECEDENCE}"));
        let rows = public.settings.iter().map(|(key, setting)| {
            [
                cell_code(key),
                optional(setting.env.as_ref()),
                optional(setting.flag.as_deref().map(spelling)),
                setting.value_type.map(|value_type| value_type.name().to_owned()).unwrap_or_default(),
                entry_cell(&Entry::of_setting(setting)),
                optional(public::setting_default(setting)),
            ]
        });
        self.blocks.push(table(["Key", "Variable", "Flag", "Type", "Description", "Default"], rows));
    }

    fn variables(&mut self) {
        let row = |(name, it): (&str, Described)| {
            [cell_code(name), description(&it.about, &it.remarks), optional(it.default)]
        };
        let sections = [
            ("Environment variables", public::inbound(self.public)),
            ("Variables given to child processes", public::outbound(self.public)),
        ];
        for (title, variables) in sections.into_iter().filter(|(_, variables)| !variables.is_empty()) {
            self.heading(1, title);
            self.blocks.push(table(["Variable", "Description", "Default"], variables.into_iter().map(row)));
        }
    }

    fn routes(&mut self) {
        let public = self.public;
        if public.routes.is_empty() {
            return;
        }
        self.heading(1, "Routes");
        let row =
            |(key, route): (&String, &Route)| [cell_code(key), description(&route.about, &Remarks::of_route(route))];
        self.blocks.push(table(["Route", "Description"], public.routes.iter().map(row)));
        for (key, route) in &public.routes {
            let parts = [("path", &route.path), ("query", &route.query), ("body", &route.body)];
            let fields = parts.into_iter().flat_map(|(part, fields)| fields.iter().map(move |field| (part, field)));
            let rows = fields.map(|(part, (name, field))| {
                let value_type = field.value_type.map(|value_type| value_type.name().to_owned()).unwrap_or_default();
                let remarks = Remarks::default().when(field.required, "Required");
                [cell_code(name), part.to_owned(), value_type, description(&field.about, &remarks)]
            });
            let fields = table(["Field", "In", "Type", "Description"], rows);
            if !fields.is_empty() {
                self.heading(2, &code(key));
                self.blocks.push(fields);
            }
        }
    }
}

/// The fragment that GitHub and mdBook give a heading.
fn anchor(title: &str) -> String {
    let kept = title.chars().filter(|&character| character.is_alphanumeric() || "-_ ".contains(character));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}
