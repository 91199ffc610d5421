//! The Markdown reference.

use super::markdown::{cell, cell_code, code, code_block, prose, table, text};
use super::public::{self, Described, PRECEDENCE, Remarks, worded};
use crate::{Registry, Route, spelling};

/// The whole page, or with `under` the part that goes below a heading of that level.
pub(super) fn render(public: &Registry, under: Option<usize>) -> String {
    let mut page = Page { public, level: under.unwrap_or(1), blocks: Vec::new() };
    if under.is_none() {
        let name = public::one_line(&public.program.name);
        page.heading(0, &if name.is_empty() { "Reference".to_owned() } else { text(&name) });
        page.blocks.push(prose(&public.program.about));
    }
    if !(public.flags.is_empty() && public.arguments.is_empty() && public.commands.is_empty()) {
        page.heading(1, "Usage");
        page.command_line("");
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

fn optional(typed: Option<impl AsRef<str>>) -> String {
    typed.map(|typed| cell_code(typed.as_ref())).unwrap_or_default()
}

impl Page<'_> {
    fn heading(&mut self, depth: usize, title: &str) {
        self.blocks.push(format!("{} {title}", "#".repeat((self.level + depth).min(6))));
    }

    fn introduce(&mut self, name: &str, about: &str, remarks: &Remarks) {
        self.heading(2, &code(name));
        self.blocks.extend([prose(about), worded(&remarks.0, text, code)]);
    }

    fn command_line(&mut self, command: &str) {
        let public = self.public;
        self.blocks.push(code_block(&public::usage(public, command)));
        let arguments = public.arguments_of(command).map(|(key, argument)| {
            let usage = cell_code(&public::argument_usage(key, argument));
            [
                usage,
                description(&argument.about, &Remarks::of_argument(argument)),
                optional(argument.default.as_ref().filter(|default| !default.is_empty())),
            ]
        });
        // Bare names would only repeat the usage line.
        let arguments: Vec<_> = arguments.collect();
        if arguments.iter().any(|[_, description, default]| !description.is_empty() || !default.is_empty()) {
            self.blocks.push(table(["Argument", "Description", "Default"], arguments));
        }
        let has_commands = public.commands_below(command).next().is_some();
        let flags = public.flags_of(command).map(|(key, flag)| {
            let short = flag.short.map(|letter| format!("-{letter}")).filter(|short| *short != spelling(key));
            let names = short.into_iter().chain([spelling(key) + &public::value_usage(flag)]);
            let names = names.map(|name| cell_code(&name)).collect::<Vec<_>>().join(", ");
            let remarks = Remarks::of_flag(flag).when(flag.global && has_commands, "Every command below takes it");
            [names, description(&flag.about, &remarks), optional(flag.default.as_ref())]
        });
        self.blocks.push(table(["Flag", "Description", "Default"], flags));
    }

    fn commands(&mut self) {
        let public = self.public;
        if public.commands.is_empty() {
            return;
        }
        self.heading(1, "Commands");
        let rows = public.commands.iter().map(|(words, command)| {
            let link = format!("[{}](#{})", cell_code(words), anchor(&public::full_name(public, words)));
            [link, text(&public::summary(&command.about))]
        });
        self.blocks.push(table(["Command", "Description"], rows));
        for (words, command) in &public.commands {
            self.introduce(&public::full_name(public, words), &command.about, &Remarks::of_command(command));
            self.command_line(words);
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
                description(&setting.about, &Remarks::of_setting(setting)),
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
