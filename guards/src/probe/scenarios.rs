//! The first scenarios of a new registry, from the examples in the docs and in the help.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use upheld_facts::Layout;
use upheld_facts::paths::{normalize, relative};
use upheld_probe::scenarios::{Block, Page, from_examples};
use upheld_probe::{Example, Program, Runner, help};
use upheld_registry::{Registry, Scenario};
use upheld_report::counted;

use super::Options;
use crate::Subject;
use crate::docs::{BlockKind, Library};
use crate::published::examples::command_lines;

/// The examples of a help text. Its usage only shows the form of a command.
fn help_page(text: &str) -> Page {
    let paragraphs = text.split("\n\n").filter(|it| !it.trim_start().to_lowercase().starts_with("usage"));
    // A description may follow an example on its line.
    let lines = |paragraph: &str| {
        let bare = paragraph.lines().map(|line| line.trim().split("   ").next().unwrap_or_default());
        Block { commands: command_lines(&bare.collect::<Vec<_>>().join("\n")), ..Block::default() }
    };
    paragraphs.map(lines).collect()
}

fn documents(subject: &Subject) -> Vec<Page> {
    // A workspace keeps its README above its packages.
    let subject = &Subject { dir: subject.root.clone(), ..subject.clone() };
    let library = Library::load(&Layout::default(), std::slice::from_ref(subject));
    let code = |page: &&crate::docs::Page| {
        let blocks = page.blocks.iter().filter(|block| matches!(block.kind, BlockKind::Code(_)));
        blocks
            .map(|it| Block { intro: it.intro.to_string(), text: it.text.clone(), commands: command_lines(&it.text) })
            .collect()
    };
    library.pages(0, subject).iter().filter(|page| page.promises).map(code).collect()
}

/// Gives `subject`'s surface the examples that run. What is said of those that do not goes to `warnings`.
fn add(
    subject: &Subject,
    runner: &Runner,
    help: &[String],
    typed: Option<&Scenario>,
    time: Duration,
    warnings: &mut Vec<String>,
) -> Result<Registry> {
    let pages: Vec<Page> = help.iter().map(|text| help_page(text)).chain(documents(subject)).collect();
    let selection = from_examples(runner, &subject.surface, &pages, typed, time)?;
    if selection.untried > 0 {
        warnings.push(format!(
            "there was no time to run {}; `--example-time` gives more",
            counted(selection.untried, "example")
        ));
    }
    warnings
        .extend(selection.dropped.iter().map(|(line, why)| format!("`{line}` is not saved as a scenario: it {why}")));
    let mut registry = subject.surface.clone();
    (registry.scenarios, registry.fixtures) = (selection.scenarios, selection.fixtures);
    Ok(registry)
}

/// The surface of a cargo binary, with scenarios. This builds it.
pub(crate) fn of_binary(
    subject: &Subject,
    time: Duration,
    options: &Options,
    warnings: &mut Vec<String>,
) -> Result<Registry> {
    let idle = Program { argv: Vec::new(), shown: Vec::new(), root: subject.dir.clone() };
    Runner::new(idle, &subject.surface, options.runs)?;
    let runner = Runner::new(super::program(subject, None)?, &subject.surface, options.runs)?;
    let pages = help::read(&runner, &subject.surface, &|_, _| true).map(|help| help.pages).unwrap_or_default();
    add(subject, &runner, &pages, None, time, warnings)
}

/// A registry for `dir`, read from the help of the program in `words`, with the example as its first scenario.
pub(crate) fn of_command(
    words: &[String],
    dir: &Path,
    example_time: Option<Duration>,
    options: &Options,
    warnings: &mut Vec<String>,
) -> Result<Registry> {
    let Example { mut runner, mut registry, run, scenario, help } = Example::read(words, None, true, options.runs)?;
    let dir = dir.canonicalize().with_context(|| format!("cannot open {}", dir.display()))?;
    let portable = |(index, word): (usize, &String)| {
        let path = normalize(&runner.program.root.join(word));
        if !path.is_file() || (index == 0 && !word.contains('/')) {
            return word.clone();
        }
        let is_outside = Path::new(word).is_absolute() && !path.starts_with(&dir);
        if is_outside { word.clone() } else { format!("{{root}}/{}", relative(&dir, &path)) }
    };
    registry.program.run = run.iter().enumerate().map(portable).collect();
    let Some(time) = example_time else { return Ok(registry) };
    runner.program.root.clone_from(&dir);
    let typed = Some(&scenario).filter(|it| !(it.args.is_empty() && it.command.is_empty()));
    add(&Subject::without_source(&dir, registry), &runner, &help, typed, time, warnings)
}
