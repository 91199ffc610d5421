//! The command lines of a block that run this program, and the flags that the rest give to others.

use rustc_hash::FxHashSet;
use upheld_facts::words::{long_flags_in, says};

use super::{Arguments, Form, Mention, Program, Spot, Standing, history};
use crate::docs::command_lines::{self, CommandLine};
use crate::docs::{Block, BlockKind};
use crate::well_known::PROGRAMS;

const SHELLS: &[&str] =
    &["sh", "bash", "shell", "console", "zsh", "fish", "shell-session", "powershell", "cmd", "terminal"];

/// Programs that start another, each with the words that it takes before the other's name.
const RUNNERS: &[(&str, &[&str])] = &[
    ("python", &[]),
    ("uvx", &[]),
    ("uv", &["run", "tool", "python"]),
    ("pipx", &["run"]),
    ("poetry", &["run", "python"]),
    ("node", &[]),
    ("npx", &[]),
    ("bunx", &[]),
    ("pnpm", &["dlx", "exec"]),
    ("go", &["run"]),
];

#[derive(Default)]
pub(super) struct CommandLines<'a> {
    pub own: Vec<Mention<'a, Arguments>>,
    pub foreign_flags: FxHashSet<String>,
}

impl<'a> CommandLines<'a> {
    pub fn read_client_configuration(&mut self, program: &Program, block: &Block, spot: Spot<'a>) {
        for line in command_lines::in_client_configuration(&block.text) {
            self.own.extend(own_arguments(program, &line).map(|words| Mention {
                name: program.subject.name.clone(),
                spot: spot.on_line(line.line),
                form: Form::CommandLine,
                standing: standing_of(program, block),
                detail: Arguments { words: words.to_vec(), is_typed: true },
            }));
        }
    }

    pub fn read(&mut self, program: &Program, block: &Block, spot: Spot<'a>) {
        let (texts, is_shell): (Vec<&str>, bool) = match &block.kind {
            BlockKind::Code(language) if language.is_empty() || language == "text" => (vec![&block.text], false),
            BlockKind::Code(language) if SHELLS.contains(&language.as_str()) => (vec![&block.text], true),
            // `(shelf version, date)` is a pair, and [`shelf commands`] the title of a page.
            _ => {
                let is_title = |span: &str| !span.contains(" -") && block.raw.contains(&format!("[`{span}`]"));
                let is_line = |span: &&str| span.contains(' ') && !span.starts_with('(') && !is_title(span);
                (block.code_spans().filter(is_line).collect(), true)
            }
        };
        let mut standing = None;
        for line in texts.into_iter().flat_map(command_lines::find) {
            if let Some(words) = own_arguments(program, &line) {
                let is_lead = |lead: &String| words.first().is_some_and(|word| lead.contains(word));
                let is_in_a_sentence = block.kind == BlockKind::Prose && !block.lead.iter().any(is_lead);
                self.own.push(Mention {
                    name: program.subject.name.clone(),
                    spot: spot.on_line(line.line),
                    form: if is_in_a_sentence { Form::Prose } else { Form::CommandLine },
                    standing: standing.get_or_insert_with(|| standing_of(program, block)).clone(),
                    detail: Arguments { words: words.to_vec(), is_typed: is_shell || line.prompted },
                });
            } else if (!line.program.starts_with('-') && block.kind != BlockKind::Code(String::new()))
                || PROGRAMS.contains(&line.program.as_str())
            {
                let flags = line.args.iter().flat_map(|word| long_flags_in(word));
                self.foreign_flags.extend(flags.map(|(_, flag)| flag.to_owned()));
            }
        }
    }
}

fn standing_of(program: &Program, block: &Block) -> Standing {
    match history::reason(program, block) {
        None if says(&block.text, &["error:"]) => Standing::Doubtful("the example may show a failure".to_owned()),
        reason => Standing::unless(reason),
    }
}

/// The arguments, where the line runs this program.
pub(super) fn own_arguments<'l>(program: &Program, line: &'l CommandLine) -> Option<&'l [String]> {
    let name = &program.subject.name;
    match (line.program.as_str(), line.args.first().map(String::as_str)) {
        (started, _) if started == name || !program.subject.is_rust && is_only_one(program, started) => {
            Some(&line.args)
        }
        // `cargo x` runs `cargo-x x`, and `git x` runs `git-x`.
        (started, Some(word)) if format!("{started}-{word}") == *name => {
            Some(&line.args[usize::from(!program.commands.contains_key(word))..])
        }
        ("cargo", Some("run")) => {
            let (own, given) = line.args.split_at(line.args.iter().position(|arg| arg == "--")?);
            let value =
                |flags: &[&str]| own.windows(2).find(|pair| flags.contains(&pair[0].as_str())).map(|pair| &pair[1]);
            let is_meant = match (value(&["--bin", "--example"]), value(&["-p", "--package"])) {
                (Some(target), _) => target == name,
                (None, Some(package)) => program.package.is_some_and(|it| it.name == *package && it.executables == 1),
                (None, None) => program.all.len() == 1 && !own.iter().any(|arg| arg.contains('=')),
            };
            is_meant.then(|| &given[1..])
        }
        (started, _) => {
            // What is between a runner and the program is the runner's.
            let words = RUNNERS.iter().find(|(runner, _)| *runner == started.trim_end_matches(['3', '2']))?.1;
            let at = line.args.iter().position(|arg| !arg.starts_with('-') && !words.contains(&arg.as_str()))?;
            let rest = &line.args[at + 1..];
            let is_run = words.is_empty() || line.args.iter().take(at).any(|arg| words.contains(&arg.as_str()));
            let is_meant = is_only_one(program, &line.args[at])
                || started == "go" && line.args[at] == "." && program.all.len() == 1;
            (is_run && is_meant && !program.subject.is_rust).then_some(rest)
        }
    }
}

/// Whether `word` starts this program, and no other of the project.
fn is_only_one(program: &Program, word: &str) -> bool {
    program.subject.is_started_by(word)
        && program.all.iter().filter(|(other, _)| other.is_started_by(word)).count() == 1
}

/// The command that pasted help is about: `Some("")` for the top level, and `None` without a usage line of ours.
pub(super) fn usage_of<'a>(program: &Program<'a>, text: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once("Usage:").or_else(|| text.split_once("USAGE:"))?;
    let line = command_lines::find(rest.trim_start().lines().next()?).into_iter().next()?;
    let words = own_arguments(program, &line)?;
    let named = (1..=words.len().min(4)).rev().find_map(|count| program.command_named(&words[..count].join(" ")));
    Some(named.unwrap_or_default())
}
