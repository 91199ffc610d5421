//! Runs an example. A shell reads its line, with a script in the program's place that saves the arguments and input.

use std::path::Path;
use std::sync::Arc;

use upheld_registry::{MemberKind, Scenario};
use upheld_sandbox::{Content, End, Files};

use super::{Ran, Reader, line};
use crate::evidence::echo::words;
use crate::evidence::observation::Channel;
use crate::members::baseline;
use crate::runner::command_line::{command_below, split};
use crate::runner::situation::Situation;
use crate::runner::{Run, Sampler, UserFiles};

const SAVE: &str =
    r#"sh -c '[ -e ~/args ] || { for word; do printf "%s\0" "$word"; done >~/args; env >~/env; cat >~/stdin; }' sh"#;
/// The setup for a program that says it needs a git repository.
const REPOSITORY: &str = "git init -q --template= -b main
git config user.name Ada && git config user.email ada@example.com
git add . && git commit -q --allow-empty -m 'Add the shelf' && git tag v0.1.0
echo Emma >books.txt && git add . && git commit -q -m 'Add a book'
";

fn saved(files: &Files, name: &str) -> Option<Arc<[u8]>> {
    if let Content::Bytes(bytes) = &files.get(format!("home/{name}"))?.content { Some(bytes.clone()) } else { None }
}

/// What lies outside the project differs from machine to machine.
fn is_outside(word: &str) -> bool {
    word.split('=').any(|it| it.starts_with('/') && !it.starts_with("/dev/") && Path::new(it).exists())
}

impl<'a> Reader<'a> {
    fn situation(&self, scenario: &Scenario) -> Option<Situation> {
        self.runner.situations(self.registry, scenario, &UserFiles::default()).ok()?.pop()
    }

    /// A line that needs no file and gives no result is tried in a copy of the project, where its reader would be.
    pub(super) fn first_that_runs(&self, script: &str, starts: Vec<Scenario>) -> Option<Ran> {
        let ran = starts.into_iter().find_map(|start| self.attempt(script, start))?;
        let (project, scenario) = (&self.project, &ran.scenario);
        if ran.has_results || !scenario.files.is_empty() || scenario.stdin.is_some() || !project.is_small(&project.root)
        {
            return Some(ran);
        }
        let mut among_all = Scenario::default();
        among_all.files.insert("./".to_owned(), project.copy(&project.root));
        let better = self.attempt(script, among_all).filter(|it| it.has_results);
        Some(better.map_or(ran, |better| Ran { written: Vec::new(), ..better }))
    }

    fn attempt(&self, script: &str, start: Scenario) -> Option<Ran> {
        let situation = self.situation(&start)?;
        let run = self.runner.run_script(&situation, &format!("set -u\n{}", script.replace("{program}", SAVE))).ok()?;
        let files = run.files.as_ref().ok().filter(|_| run.output.succeeded() && run.output.stderr.is_empty())?;
        let made =
            files.iter().filter(|(path, it)| situation.files().get(path).is_none_or(|old| old.content != it.content));
        let made =
            made.filter_map(|(path, _)| path.strip_prefix("work").ok()?.to_str()).filter(|name| !name.is_empty());
        let mut ran = Ran {
            script: script.to_owned(),
            scenario: start,
            written: made.map(String::from).collect(),
            has_results: true,
        };
        if script.contains("{program}") {
            let sampler = self.working(self.as_scenario(&run, files, ran.scenario, script)?)?;
            let seen = sampler.first(sampler.plain());
            let changed = seen.on(Channel::Files).iter().filter_map(|line| line.split_once(" (mode "));
            ran.written.extend(changed.map(|(name, _)| name.trim_end_matches('/').to_owned()));
            (ran.scenario, ran.has_results) = (sampler.situation.scenario, seen.has_results());
        }
        Some(ran)
    }

    /// `start` with what the shell gave to the program.
    fn as_scenario(&self, run: &Run, files: &Files, start: Scenario, script: &str) -> Option<Scenario> {
        let [args, env] =
            ["args", "env"].map(|name| Some(run.plainly(String::from_utf8_lossy(&saved(files, name)?).into())));
        let args: Vec<String> = args?.split_terminator('\0').map(String::from).collect();
        (!args.iter().any(|word| line::is_placeholder(word, script) || is_outside(word))).then_some(())?;
        let mut scenario = split(self.registry, &args, &|above, word| command_below(self.registry, above, word));
        (scenario.files, scenario.setup) = (start.files, start.setup);
        let stdin = saved(files, "stdin").filter(|bytes| !bytes.is_empty());
        scenario.stdin = stdin.and_then(|bytes| self.project.content(&bytes, false));
        let declared = self.registry.members(MemberKind::Env);
        let is_set = |name: &str| script.contains(&format!("{name}=")) && declared.iter().any(|it| it.0 == name);
        let env = env?;
        let set = env.lines().filter_map(|line| line.split_once('=')).filter(|(name, _)| is_set(name));
        scenario.env = set.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        Some(scenario)
    }

    /// The scenario's runs if it works. A status other than 0 must be a verdict on its input, and is then expected.
    fn working(&self, mut scenario: Scenario) -> Option<Sampler<'a>> {
        let mut sampler = Sampler::new(self.runner, self.situation(&scenario)?);
        let (plain, seen) = (sampler.plain(), sampler.first(sampler.plain()));
        let Ok(End::Exited(status)) = seen.end else { return None };
        if status == 0 {
            return Some(sampler);
        }
        let misses_git = seen.printed().flat_map(|line| words(line)).any(|word| word == "git" || word == "repository");
        if misses_git && scenario.setup.is_none() {
            scenario.setup = Some(REPOSITORY.to_owned());
            return self.working(scenario);
        }
        let passes_if_empty = || sampler.without_input(plain, plain).is_some_and(|[empty, _]| empty.succeeded());
        (seen.has_results() && passes_if_empty() && baseline::is_verdict(&sampler)).then_some(())?;
        sampler.situation.scenario.expect.status = Some(status);
        Some(sampler)
    }

    /// A command without arguments, if it shows anything but its help.
    pub(super) fn bare(&self, command: &str) -> Option<Scenario> {
        let mut scenario = Scenario::default();
        scenario.command = command.to_owned();
        let sampler = self.working(scenario)?;
        let (seen, mut asking) = (sampler.first(sampler.plain()), sampler.plain().clone());
        asking.args.push("--help".to_owned());
        let is_help =
            || seen.printed().count() > 2 && seen.on(Channel::Stdout) == sampler.first(&asking).on(Channel::Stdout);
        (seen.has_results() && !is_help()).then_some(sampler.situation.scenario)
    }
}
