//! A program's surface, read from its `--help`.

mod notes;
mod options;
mod sections;
#[cfg(test)]
mod tests;

use std::sync::atomic::AtomicBool;

use anyhow::{Result, bail};
use indexmap::IndexMap;
use rayon::prelude::*;
use upheld_registry::{Argument, Command, Flag, Registry, Scenario};

use super::evidence::difference::excerpt;
use super::lab::situation::{Situation, is_within};
use super::lab::{Inputs, Lab, limits};

const DEEPEST: usize = 3;

#[derive(Debug, Default, PartialEq)]
struct Page {
    about: String,
    flags: IndexMap<String, Flag>,
    arguments: IndexMap<String, Argument>,
    commands: IndexMap<String, Command>,
}

/// Without colours, overstrikes and frames.
fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '\x1b' => drop(characters.by_ref().skip(1).find(char::is_ascii_alphabetic)),
            '\x08' => drop(plain.pop()),
            '\t' => plain += "    ",
            '\u{2500}'..='\u{257f}' | '\r' => plain.push(' '),
            _ => plain.push(character),
        }
    }
    plain
}

fn parse(text: &str, program: &str) -> Page {
    let text = plain(text);
    let lines: Vec<&str> = text.lines().map(str::trim_end).collect();
    let mut flags = options::flags(&lines);
    let required = sections::required_flags(&lines);
    flags
        .iter_mut()
        .for_each(|(key, flag)| flag.required |= flag.spellings(key).iter().any(|typed| required.contains(typed)));
    Page {
        about: sections::about(&lines),
        flags,
        arguments: sections::arguments(&lines),
        commands: sections::commands(&lines, program),
    }
}

fn read_page(lab: &Lab, settings: &Registry, command: &str) -> Result<Page> {
    let mut scenario = Scenario::default();
    scenario.command = command.to_owned();
    let mut complaint = String::new();
    for flag in ["--help", "-h"] {
        scenario.args = vec![flag.to_owned()];
        let situation = Situation::all(settings, &scenario, &lab.program, &Inputs::default())?.swap_remove(0);
        let run = lab.perform(&lab.program.argv, &situation, &situation.plain, &AtomicBool::new(true))?;
        let output = &run.output;
        let text = [&output.stdout, &output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes[..bytes.len().min(1 << 20)]).into_owned())
            .join("\n");
        // A default may be built from the home or working directory.
        let text = run.plainly(text).replace("{scratch}/home", "~").replace("{scratch}/work", ".");
        let page = parse(&text, &settings.program.name);
        if !(page.flags.is_empty() && page.commands.is_empty()) {
            return Ok(page);
        }
        if complaint.is_empty() {
            let said = text.lines().find(|line| !line.trim().is_empty()).map(|line| format!(": {}", excerpt(line, 0)));
            let end = limits::exceeded(output.end, lab.sandbox.quota()).unwrap_or_else(|| output.end.to_string());
            complaint = format!("{end}{}{}", said.unwrap_or_default(), limits::refusals(&output.refused));
        }
        if !matches!(output.end, upheld_sandbox::End::Exited(_)) {
            break;
        }
    }
    bail!("`{} --help` lists no flag ({complaint})", format!("{} {command}", lab.program.shown.join(" ")).trim_end())
}

/// Adds the top level to `registry`, and those of its subcommands that `wanted` picks from what is known so far.
pub(super) fn read(lab: &Lab, registry: &mut Registry, wanted: &dyn Fn(&Registry, &str) -> bool) -> Result<()> {
    let top = read_page(lab, registry, "")?;
    (registry.program.about, registry.flags, registry.arguments) = (top.about, top.flags, top.arguments);
    let mut level: Vec<(String, Command)> = top.commands.into_iter().collect();
    for _ in 0..DEEPEST {
        level.retain(|(words, _)| wanted(registry, words));
        let pages: Vec<Page> =
            level.par_iter().map(|(words, _)| read_page(lab, registry, words).unwrap_or_default()).collect();
        for ((words, mut command), page) in std::mem::take(&mut level).into_iter().zip(pages) {
            // A program with one help text for all its commands lists their siblings again.
            let is_repeat = words.rsplit(' ').next().is_some_and(|own| page.commands.contains_key(own));
            if !is_repeat {
                level.extend(page.commands.into_iter().map(|(name, below)| (format!("{words} {name}"), below)));
                command.flags =
                    page.flags.into_iter().filter(|(key, flag)| !inherit(registry, &words, key, flag)).collect();
                command.arguments = page.arguments;
            }
            registry.commands.insert(words, command);
        }
    }
    Ok(())
}

/// Marks a flag above `command` as global if the command's help repeats it.
fn inherit(registry: &mut Registry, command: &str, key: &str, flag: &Flag) -> bool {
    let above =
        registry.commands.iter_mut().filter(|(words, _)| is_within(command, words)).map(|(_, above)| &mut above.flags);
    let mut same = [&mut registry.flags].into_iter().chain(above).filter_map(|flags| flags.get_mut(key));
    // Each command has a help of its own, whatever its description.
    same.find(|known| known.about == flag.about || key == "help").map(|known| known.global = true).is_some()
}
