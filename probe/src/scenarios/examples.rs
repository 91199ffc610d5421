//! Candidates from the example command lines of the docs and of `--help`.
//!
//! A shell reads each line, in the sandbox, with a script in the program's place that saves its arguments and input.

use std::collections::{BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;
use upheld_registry::{MemberKind, Registry, Scenario, is_within};
use upheld_report::Secrets;
use upheld_sandbox::{Content, End};

use super::project::Project;
use super::select::{Selection, select};
use super::{Candidate, Origin};
use crate::evidence::echo::words;
use crate::evidence::observation::Channel;
use crate::members::member::{Member, members};
use crate::members::{baseline, is_never_run};
use crate::runner::command_line::{command_below, split};
use crate::runner::{Runner, Sampler, UserFiles};

const SAVE: &str =
    r#"sh -c '[ -e ~/args ] || { for word; do printf "%s\0" "$word"; done >~/args; env >~/env; cat >~/stdin; }' sh"#;
/// The setup for a program that says it needs a git repository.
const REPOSITORY: &str = "git init -q --template= -b main
git config user.name Ada && git config user.email ada@example.com
git add . && git commit -q --allow-empty -m 'Add the shelf' && git tag v0.1.0
echo Emma >books.txt && git add . && git commit -q -m 'Add a book'
";
/// What may stand before the program's name.
const LAUNCHERS: [&str; 12] =
    ["python", "python3", "-m", "node", "npx", "ruby", "perl", "sh", "bash", "env", "time", "exec"];
/// Lines that start with these may make the files for a later example.
const FILE_MAKERS: [&str; 5] = ["echo", "printf", "cat", "touch", "mkdir"];
/// How many examples of one page are kept, and how many with the same commands and flags.
const MOST_ON_A_PAGE: usize = 300;
const MOST_ALIKE: usize = 2;
const MOST_SETUP_LINES: usize = 4;

/// The code blocks of a document or help text.
pub type Page = Vec<Block>;

#[derive(Default)]
pub struct Block {
    /// The sentence before it, which may say which file it shows.
    pub intro: String,
    pub text: String,
    /// Its text read as commands, each without its prompt.
    pub commands: Vec<String>,
}

/// The files that a page has shown so far, by name.
type Shown<'p> = HashMap<&'p str, &'p str>;

/// An earlier line that has changed files.
struct Writer {
    script: String,
    block: usize,
    written: Vec<String>,
    scenario: Scenario,
}

struct Reader<'a> {
    runner: &'a Runner<'a>,
    registry: &'a Registry,
    project: Project,
    members: Vec<Member>,
    secrets: Secrets,
}

/// The scenarios to keep of the examples on `pages`, of `typed`, and of the commands that run without arguments.
pub fn from_examples(
    runner: &Runner,
    registry: &Registry,
    pages: &[Page],
    typed: Option<&Scenario>,
) -> Result<Selection> {
    let project = Project::at(&runner.program.root);
    let reader = Reader { runner, registry, secrets: project.secrets(), project, members: members(registry) };
    let is_leaf = |words: &&str| !registry.commands.keys().any(|other| other != words && is_within(other, words));
    let commands = registry.commands.iter().filter(|(_, command)| !command.hidden).map(|(words, _)| words.as_str());
    let bare = |words: &str| {
        let mut scenario = Scenario::default();
        scenario.command = words.to_owned();
        reader.working(scenario).filter(|sampler| does_work(sampler)).map(|sampler| sampler.situation.scenario)
    };
    let bare_commands: Vec<&str> = commands.chain([""]).filter(is_leaf).collect();
    runner.options.progress.expect(
        3 * pages.iter().flatten().flat_map(|block| &block.commands).filter_map(|line| reader.script(line)).count(),
    );
    let scenarios: Vec<Scenario> = runner.in_parallel(false, || {
        let documented = pages.par_iter().with_max_len(1).flat_map_iter(|page| reader.read(page));
        documented.chain(bare_commands.into_par_iter().filter_map(bare)).collect()
    })?;
    let own = typed.map(|typed| reader.typed(typed));
    let mut selection = select(
        runner,
        registry,
        scenarios.into_iter().map(|scenario| Candidate { scenario, origin: Origin::Example }).collect(),
        &[],
    )?;
    selection.dropped.clear();
    match own {
        Some(Ok(scenario)) => selection.scenarios.insert(0, scenario),
        Some(Err(dropped)) => selection.dropped.push(dropped),
        None => {}
    }
    Ok(selection)
}

/// Whether a command without arguments shows anything but its help.
fn does_work(sampler: &Sampler) -> bool {
    let mut asking = sampler.plain().clone();
    asking.args.push("--help".to_owned());
    let seen = sampler.first(sampler.plain());
    let is_help =
        || seen.printed().count() > 2 && seen.on(Channel::Stdout) == sampler.first(&asking).on(Channel::Stdout);
    seen.has_results() && !is_help()
}

/// The words of a line that may name files below the working directory.
fn file_names(line: &str) -> Vec<&str> {
    let words = line.split(|character: char| character.is_whitespace() || "=<>|;&'\"`(),:@".contains(character));
    let is_below =
        |word: &&str| !word.is_empty() && Path::new(word).components().all(|it| matches!(it, Component::Normal(_)));
    words
        .map(|word| word.trim_start_matches("./"))
        .filter(is_below)
        .filter(|word| !word.starts_with(['-', '$', '~']))
        .collect()
}

fn ending(name: &str) -> Option<&str> {
    let (stem, ending) = name.rsplit_once('.')?;
    let is_ending = (1..=5).contains(&ending.len())
        && ending.starts_with(char::is_alphabetic)
        && ending.chars().all(char::is_alphanumeric);
    (is_ending && !stem.is_empty() && !stem.starts_with('.')).then_some(ending)
}

/// The flags and commands that a line has.
fn outline<'l>(line: &'l str, registry: &Registry) -> Vec<&'l str> {
    let is_command = |word: &str| registry.commands.keys().any(|known| known.split(' ').any(|own| own == word));
    line.split_whitespace().filter(|word| word.starts_with('-') || is_command(word)).collect()
}

impl<'a> Reader<'a> {
    /// `line` with `{program}` where it starts the program. `None` if it does not.
    fn script(&self, line: &str) -> Option<String> {
        let (first, rest) = line.split_at(
            line.match_indices('\n').find(|(at, _)| !line[..*at].ends_with('\\')).map_or(line.len(), |it| it.0),
        );
        let words: Vec<&str> = first.split(' ').collect();
        let is_program = |word: &str| {
            Path::new(word).file_stem().is_some_and(|stem| *stem == *self.registry.program.name)
                && !word.contains(['=', '\'', '"'])
        };
        let is_launcher = |word: &&&str| word.is_empty() || LAUNCHERS.contains(word);
        let span = (0..words.len()).filter(|at| is_program(words[*at])).find_map(|at| {
            let start = at - words[..at].iter().rev().take_while(is_launcher).count();
            let before = words[..start]
                .iter()
                .rev()
                .find(|word| !word.contains('=') || word.starts_with('-') || word.ends_with('\''));
            before
                .is_none_or(|word| word.trim().ends_with(['|', '&', ';']) || word.trim() == "\\")
                .then_some((start, at))
        })?;
        Some([&words[..span.0], &["{program}"], &words[span.1 + 1..]].concat().join(" ") + rest)
    }

    /// Where nothing confines it, a line must be a single command that names nothing outside its directory.
    fn is_safe(&self, script: &str) -> bool {
        let leaves = |word: &str| {
            word.contains("..")
                || word.contains("://")
                || word.trim_start_matches(['\'', '"']).starts_with('/')
                || word.contains("=/")
        };
        self.runner.unconfined().is_none()
            || (script.starts_with("{program}")
                && !script.contains(['|', '&', ';', '$', '`', '(', '>'])
                && !script.split(' ').any(leaves))
    }

    fn read(&self, page: &Page) -> Vec<Scenario> {
        let (mut found, mut writers, mut shown) = (Vec::new(), Vec::<Writer>::new(), Shown::new());
        for (number, block) in page.iter().enumerate() {
            if block.commands.iter().all(|line| self.script(line).is_none()) {
                let name =
                    file_names(&block.intro).into_iter().rfind(|name| ending(name.trim_end_matches('.')).is_some());
                shown.extend(name.map(|name| (name.trim_end_matches('.'), block.text.as_str())));
            }
            for line in block.commands.iter().filter(|line| self.secrets.mask(line) == **line) {
                let script = self.script(line);
                let makes_files = FILE_MAKERS.contains(&line.split(' ').next().unwrap_or_default());
                let Some(text) = script.clone().or(makes_files.then(|| line.clone())).filter(|it| self.is_safe(it))
                else {
                    continue;
                };
                let names = file_names(line);
                let is_needed = |writer: &&Writer| {
                    writer.block == number
                        || writer
                            .written
                            .iter()
                            .any(|it| names.contains(&it.as_str()) && !shown.contains_key(it.as_str()))
                };
                let needed: Vec<&Writer> = writers.iter().filter(is_needed).take(MOST_SETUP_LINES).collect();
                let tries = [&needed[..], &[]].into_iter().take(1 + usize::from(!needed.is_empty()));
                let starts: Vec<Scenario> = tries.flat_map(|needed| self.starts(&names, needed, &shown)).collect();
                let is_new = script.is_none() || self.is_new(line, &found);
                let Some((scenario, written)) = is_new.then(|| self.first_that_runs(&text, starts)).flatten() else {
                    continue;
                };
                if !written.is_empty() {
                    writers.push(Writer { script: text, block: number, written, scenario: scenario.clone() });
                }
                found.extend(script.map(|_| (outline(line, self.registry), scenario)));
            }
        }
        found.into_iter().map(|(_, scenario)| scenario).collect()
    }

    /// A manual has many examples that differ only in their arguments.
    fn is_new(&self, line: &str, found: &[(Vec<&str>, Scenario)]) -> bool {
        let own = outline(line, self.registry);
        found.len() < MOST_ON_A_PAGE && found.iter().filter(|(other, _)| *other == own).count() < MOST_ALIKE
    }

    /// The files and setup to try a line with: the files that it names, then also samples for those that are missing.
    fn starts(&self, names: &[&str], writers: &[&Writer], shown: &Shown) -> Vec<Scenario> {
        let mut start = Scenario::default();
        let scripts: Vec<&str> = writers.iter().map(|writer| writer.script.as_str()).collect();
        start.setup = (!scripts.is_empty()).then(|| scripts.join("\n"));
        start.files.extend(writers.iter().flat_map(|writer| writer.scenario.files.clone()));
        let mut missing = Vec::new();
        for name in
            names.iter().filter(|name| !writers.iter().any(|writer| writer.written.iter().any(|it| it == *name)))
        {
            let is_program =
                |path: &Path| self.runner.program.argv.iter().any(|word| Path::new(word).starts_with(path));
            let is_input = |path: &PathBuf| {
                self.project.files.contains(path) && !is_program(path) && !self.registry.commands.contains_key(*name)
            };
            let own = [&self.project.root, &self.project.top].map(|base| base.join(name)).into_iter().find(is_input);
            let printed = shown.get(name).filter(|text| self.secrets.mask(text) == **text);
            match printed
                .and_then(|text| self.project.content(text.as_bytes(), false))
                .or(own.map(|path| self.project.file(&path)))
            {
                Some(file) => drop(start.files.insert(name.to_string(), file)),
                None => missing.extend(
                    ending(name).and_then(|it| self.project.sample(it)).map(|path| (name.replace('*', "sample"), path)),
                ),
            }
        }
        let counts = BTreeSet::from([0, 1, 2, usize::MAX].map(|count| missing.len().min(count)));
        let with = |count: usize| {
            let mut start = start.clone();
            start.files.extend(missing[..count].iter().map(|(name, path)| (name.clone(), self.project.file(path))));
            start
        };
        counts.into_iter().map(with).collect()
    }

    /// A line that needs no file and gives no result is tried in a copy of the project, where its reader would be.
    fn first_that_runs(&self, script: &str, starts: Vec<Scenario>) -> Option<(Scenario, Vec<String>)> {
        let (scenario, written, has_results) = starts.into_iter().find_map(|start| self.attempt(script, start))?;
        let is_idle = !has_results && written.is_empty() && scenario.files.is_empty() && scenario.stdin.is_none();
        let mut among_all = Scenario::default();
        among_all.files.insert("./".to_owned(), self.project.copy(&self.project.root));
        let better = (is_idle && self.project.is_small()).then(|| self.attempt(script, among_all)).flatten();
        Some(better.filter(|it| it.2).map_or((scenario, written), |(scenario, ..)| (scenario, Vec::new())))
    }

    /// The scenario of one line if it runs, the files that the whole line changes, and whether it gives a result.
    fn attempt(&self, script: &str, start: Scenario) -> Option<(Scenario, Vec<String>, bool)> {
        let situation = self.runner.situations(self.registry, &start, &UserFiles::default()).ok()?.pop()?;
        let run = self.runner.run_script(&situation, &format!("set -u\n{}", script.replace("{program}", SAVE))).ok()?;
        let files = run.files.as_ref().ok().filter(|_| run.output.succeeded() && run.output.stderr.is_empty())?;
        let is_saved = |path: &Path| ["home/args", "home/env", "home/stdin"].iter().any(|it| path == Path::new(it));
        let made = files.iter().filter(|(path, entry)| {
            !is_saved(path) && situation.files().get(path).is_none_or(|old| old.content != entry.content)
        });
        let mut written: Vec<String> = made
            .filter_map(|(path, _)| Some(path.strip_prefix("work").ok()?.to_str()?.to_owned()))
            .filter(|it| !it.is_empty())
            .collect();
        let saved = |name: &str| match files.get(format!("home/{name}")).map(|entry| &entry.content) {
            Some(Content::Bytes(bytes)) => Some(bytes.clone()),
            _ => None,
        };
        let Some(args) = saved("args") else {
            return (!script.contains("{program}")).then_some((start, written, true));
        };
        let args: Vec<String> =
            String::from_utf8_lossy(&args).split_terminator('\0').map(|word| run.plainly(word.to_owned())).collect();
        // A synopsis is no example, and a pattern that matched nothing is no argument.
        let is_unquoted = |word: &String| script.split_whitespace().any(|typed| typed == word);
        let is_placeholder = |word: &String| {
            word.contains(['*', '[', '…'])
                || word.contains("...")
                || (word.len() > 2 && word.chars().all(|it| it.is_ascii_uppercase() || it == '_'))
        };
        // What lies outside the project differs from machine to machine.
        let is_outside = |word: &str| word.starts_with('/') && !word.starts_with("/dev/") && Path::new(word).exists();
        (!args.iter().any(|word| (is_placeholder(word) && is_unquoted(word)) || word.split('=').any(is_outside)))
            .then_some(())?;
        let mut scenario = split(self.registry, &args, &|above, word| command_below(self.registry, above, word));
        (scenario.files, scenario.setup) = (start.files, start.setup);
        scenario.stdin =
            saved("stdin").filter(|bytes| !bytes.is_empty()).and_then(|bytes| self.project.content(&bytes, false));
        let env = String::from_utf8_lossy(&saved("env")?).into_owned();
        let declared = self.registry.members(MemberKind::Env);
        let is_set =
            |(name, _): &(&str, &str)| script.contains(&format!("{name}=")) && declared.iter().any(|it| it.0 == *name);
        scenario.env = env
            .lines()
            .filter_map(|line| line.split_once('='))
            .filter(is_set)
            .map(|(name, value)| (name.to_owned(), run.plainly(value.to_owned())))
            .collect();
        let sampler = self.working(scenario)?;
        let changed = sampler.first(sampler.plain());
        written.extend(
            changed
                .on(Channel::Files)
                .iter()
                .filter_map(|line| Some(line.split_once(" (mode ")?.0.trim_end_matches('/').to_owned())),
        );
        Some((sampler.situation.scenario, written, changed.has_results()))
    }

    /// The scenario's runs if it works. A status other than 0 must be a verdict on its input, and is then expected.
    fn working(&self, scenario: Scenario) -> Option<Sampler<'a>> {
        let situation = self.runner.situations(self.registry, &scenario, &UserFiles::default()).ok()?.pop()?;
        let is_barred =
            self.members.iter().any(|member| member.is_never_run() && member.given_in(&situation).is_some());
        (!is_barred && !is_never_run(self.registry, &scenario.command)).then_some(())?;
        let mut sampler = Sampler::new(self.runner, situation);
        let seen = sampler.first(sampler.plain());
        let Ok(End::Exited(status)) = seen.end else { return None };
        let misses_git =
            seen.printed().any(|line| words(line).iter().any(|word| word == "git" || word == "repository"));
        if status != 0 && misses_git && scenario.setup.is_none() {
            let mut in_repository = scenario;
            in_repository.setup = Some(REPOSITORY.to_owned());
            return self.working(in_repository);
        }
        let is_about_input =
            || sampler.without_input(sampler.plain(), sampler.plain()).is_some_and(|[empty, _]| empty.succeeded());
        (status == 0
            || (is_about_input() && sampler.first(sampler.plain()).has_results() && baseline::is_verdict(&sampler)))
        .then_some(())?;
        sampler.situation.scenario.expect.status = Some(status).filter(|status| *status != 0);
        Some(sampler)
    }

    /// The command line that the user gave, with the files that it names; or why it does not run.
    fn typed(&self, typed: &Scenario) -> Result<Scenario, (String, String)> {
        let (mut scenario, here) = (typed.clone(), std::env::current_dir().unwrap_or_default());
        scenario.name = "example".to_owned();
        for name in typed.before.iter().chain(&typed.args).flat_map(|word| word.rsplit('=').next()) {
            let (name, path) = (name.trim_start_matches("./"), upheld_report::paths::normalize(&here.join(name)));
            let is_below =
                Path::new(name).components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir));
            let inside: Vec<_> = self
                .project
                .files
                .range(path.clone()..)
                .take_while(|file| file.starts_with(&path))
                .filter(|file| file.is_file())
                .take(9)
                .collect();
            match inside.len() {
                _ if !is_below || name.is_empty() || !path.exists() => {}
                1..=8 => scenario.files.extend(
                    inside
                        .into_iter()
                        .map(|file| (upheld_report::paths::relative(&here, file), self.project.file(file))),
                ),
                // An ignored file is named and not quoted, since the registry gets committed.
                _ => drop(scenario.files.insert(name.to_owned(), self.project.copy(&path))),
            }
        }
        let line = crate::shell_line(
            self.runner
                .program
                .shown
                .iter()
                .chain(&typed.before)
                .chain(Some(&typed.command).filter(|it| !it.is_empty()))
                .chain(&typed.args),
        );
        let mut situations = self
            .runner
            .situations(self.registry, &scenario, &UserFiles::default())
            .map_err(|error| (line.clone(), format!("{error:#}")))?;
        let sampler = Sampler::new(self.runner, situations.swap_remove(0));
        if let baseline::Health::Failed(why) = baseline::examine(&sampler, true) {
            return Err((line, why));
        }
        if let Ok(End::Exited(status @ 1..)) = sampler.first(sampler.plain()).end {
            scenario.expect.status = Some(status);
        }
        Ok(scenario)
    }
}
