//! One run, from its files to its observation.

use std::borrow::Cow;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, bail};
use upheld_sandbox::{Content, End, Files, Job, Limits, Output, Quota, Running, find_program};

use super::http::{self, Answer};
use super::situation::{PLACEHOLDERS, Situation, Variation};
use super::upstream::{Request, Upstream};
use super::{Runner, limits};
use crate::evidence::observation::{Channel, Observation, changes, lines_of};
use crate::evidence::screen::terminal_lines;

/// How often a run is looked at, to end it when the probe stops.
const PATIENCE: Duration = Duration::from_millis(50);
/// Pagers would wait for a key.
const ON_TERMINAL: [(&str, &str); 3] = [("TERM", "xterm-256color"), ("PAGER", "cat"), ("GIT_PAGER", "cat")];

/// A run as it was.
pub(crate) struct Run {
    pub(crate) output: Output,
    pub(crate) files: std::io::Result<Files>,
    quota: Quota,
    started: SystemTime,
    given: Vec<(String, String)>,
    /// The files at the start, where they are not the situation's.
    pub(super) own_files: Option<Files>,
    requests: Vec<Request>,
    /// `None` unless it served.
    answers: Option<Vec<Answer>>,
    /// Texts that differ from run to run or from machine to machine, and what stands for each.
    aliases: Vec<(String, &'static str)>,
}

impl Runner<'_> {
    /// Runs `argv` with the situation's words after it. `leaks` cuts the wait for survivors short.
    pub(crate) fn execute(
        &self,
        argv: &[String],
        situation: &Situation,
        variation: &Variation,
        leaks: bool,
    ) -> Result<Run> {
        if let Some(how) = self.stopped() {
            bail!("stopped {how}");
        }
        self.options.progress.ran();
        let around = situation.scenario.around.iter().flat_map(|script| self.shell("-c", script));
        let words: Vec<String> = around.chain(argv.iter().cloned()).chain(situation.words(variation)).collect();
        let config = situation.config_for(variation)?;
        let mut templates: Vec<(&Path, &str)> = situation.template_texts().collect();
        templates
            .extend(variation.without_input.then(|| situation.input_files()).into_iter().flatten().map(|it| (it, "")));
        templates.extend(config.as_ref().map(|(path, text)| (*path, text.as_str())));
        let stdin: &[u8] = if variation.without_input { &[] } else { &situation.stdin };
        let typed = str::from_utf8(stdin).ok();
        let mentions = |name: &str| {
            let given = words.iter().chain(variation.env.values()).chain(&situation.listen);
            given
                .map(String::as_str)
                .chain(typed)
                .chain(templates.iter().map(|(_, text)| *text))
                .any(|text| text.contains(name))
        };

        let mut cell = self.sandbox.cell().context("cannot set up a scratch directory")?;
        let mut aliases = vec![
            (cell.root().join("work").to_string_lossy().into_owned(), "{work-dir}"),
            (cell.root().join("home").to_string_lossy().into_owned(), "{home-dir}"),
            (cell.root().to_string_lossy().into_owned(), "{scratch}"),
            (self.program.root.to_string_lossy().into_owned(), "{root}"),
        ];
        let mut upstream = None;
        let reserved = mentions("{port}").then(|| cell.reserve_port()).transpose()?;
        if mentions("{upstream-url}") {
            let listener = cell.listen()?;
            let address = listener.local_addr()?;
            aliases.extend([(format!("http://{address}"), "{upstream-url}"), (address.to_string(), "{upstream}")]);
            upstream = Some(Upstream::start(listener, &situation.scenario.upstream)?);
        }
        aliases.extend(reserved.map(|port| (port.to_string(), "{port}")));
        let fill = |text: &str| {
            let known = aliases.iter().filter(|(_, name)| PLACEHOLDERS.contains(name));
            known.fold(text.to_owned(), |text, (value, name)| text.replace(name, value))
        };
        let mut files = Cow::Borrowed(situation.files());
        for (path, text) in templates {
            let mode = files.get(path).map_or(0o644, |entry| entry.mode);
            files.to_mut().insert(path, Content::Bytes(fill(text).as_bytes().into()), mode)?;
        }
        cell.write_files(&files).context("cannot write the scenario's files")?;

        let mut limits = Limits::new(situation.timeout);
        if leaks {
            limits.linger /= 10;
        }
        let name = fill(words.first().context("the command is empty")?);
        let found = (!name.contains('/')).then(|| find_program(&name, &self.program.root)).flatten();
        let mut job = Job::new(found.unwrap_or_else(|| name.clone().into()), limits);
        job.args = words[1..].iter().map(|word| fill(word)).collect();
        job.env.extend(
            ON_TERMINAL
                .iter()
                .filter(|_| variation.terminal)
                .map(|(name, value)| (name.to_string(), value.to_string())),
        );
        job.env.extend(variation.env.iter().map(|(name, value)| (name.clone(), fill(value))));
        (job.stdin, job.terminal, job.trace) = (
            typed.map_or_else(|| stdin.to_vec(), |text| fill(text).into_bytes()),
            variation.terminal,
            variation.trace.clone(),
        );
        let (started, given) = (SystemTime::now(), cell.environment(&job));
        let running = cell.start(&job).with_context(|| format!("cannot start `{name}`"))?;
        let port = situation.listen.as_deref().map(|listen| port_of(&fill(listen))).transpose()?;
        let answers = port.and_then(|port| self.visit(&running, port, situation, variation));
        let deadline = Instant::now() + if port.is_some() { Duration::ZERO } else { situation.timeout };
        while self.stopped().is_none() && Instant::now() < deadline && !running.ends_within(PATIENCE) {}
        let (output, after) = if running.ends_within(Duration::ZERO) { running.finish() } else { running.stop() };
        let requests = upstream.map(Upstream::requests).unwrap_or_default();
        let own_files = if let Cow::Owned(files) = files { Some(files) } else { None };
        Ok(Run {
            output,
            files: after,
            quota: self.sandbox.quota(),
            started,
            given,
            own_files,
            requests,
            answers,
            aliases,
        })
    }

    /// Waits for the server and makes the calls. `None` if it ends or never listens.
    fn visit(&self, running: &Running, port: u16, situation: &Situation, variation: &Variation) -> Option<Vec<Answer>> {
        let deadline = Instant::now() + situation.timeout;
        let mut first = running.connect(port).ok();
        while first.is_none() {
            if running.ends_within(Duration::from_millis(5)) || Instant::now() > deadline || self.stopped().is_some() {
                return None;
            }
            first = running.connect(port).ok();
        }
        let answer = |call| {
            let stream = first.take().or_else(|| running.connect(port).ok());
            stream
                .map(|stream| http::exchange(stream, call, &situation.scenario.headers, situation.timeout))
                .unwrap_or_default()
        };
        Some(variation.calls.iter().map(answer).collect())
    }
}

fn port_of(listen: &str) -> Result<u16> {
    let port = listen.trim_end_matches('/').rsplit(':').next().and_then(|port| port.parse().ok());
    port.with_context(|| format!("`listen = \"{listen}\"` names no port"))
}

impl Run {
    pub(crate) fn plainly(&self, text: String) -> String {
        let real = self.aliases.iter().filter(|(value, _)| value.len() > 1);
        real.fold(text, |text, (value, name)| if text.contains(value) { text.replace(value, name) } else { text })
    }

    pub(crate) fn observe(&self, situation: &Situation, variation: &Variation) -> Observation {
        let seconds = situation.timeout.as_secs_f64();
        let end = match (self.output.end, &self.files) {
            (End::Flooded, _) => Err("wrote more than the limit of 64 MiB".to_owned()),
            (end, Err(error)) => Err(limits::exceeded(end, self.quota)
                .unwrap_or_else(|| format!("left files that cannot be compared: {error}"))),
            (End::TimedOut, _) if self.answers.is_some() => Ok(End::Exited(0)),
            (End::TimedOut, _) if situation.listen.is_some() => Err(format!("did not listen within {seconds} s")),
            (End::TimedOut, _) => Err(format!("did not end within {seconds} s")),
            (end, _) => Ok(end),
        };
        let mut seen = Observation::new(end);
        let mut put = |channel: Channel, lines: Vec<String>| {
            seen.lines[channel as usize].extend(lines.into_iter().map(|line| self.plainly(line)))
        };
        let kept = if self.output.end == End::Flooded { 0 } else { usize::MAX };
        let stream = |bytes: &[u8]| lines_of(&bytes[..bytes.len().min(kept)]);
        match variation.terminal && kept > 0 {
            true => put(Channel::Terminal, terminal_lines(&self.output.stdout)),
            false => put(Channel::Stdout, stream(&self.output.stdout)),
        }
        put(Channel::Stderr, stream(&self.output.stderr));
        if let Ok(after) = &self.files {
            put(Channel::Files, changes(self.own_files.as_ref().unwrap_or(situation.files()), after, self.started));
        }
        put(Channel::Requests, self.requests.iter().flat_map(|request| request.lines.clone()).collect());
        for (index, (call, answer)) in variation.calls.iter().zip(self.answers.iter().flatten()).enumerate() {
            if variation.tested_call == Some(index) {
                put(Channel::Answer, answer.lines().collect());
            } else {
                put(
                    Channel::Served,
                    answer.lines().map(|line| format!("{} {}: {line}", call.method, call.target)).collect(),
                );
            }
        }
        put(
            Channel::Status,
            Vec::from_iter(self.output.survivors.first().map(|_| "a process is left running".to_owned())),
        );
        seen.survivors = self.output.survivors.iter().map(|command| self.plainly(command.clone())).collect();
        seen.refused = self.output.refused.iter().map(|what| self.plainly(what.clone())).collect();
        seen.launches = self.output.launches.clone();
        for launch in &mut seen.launches {
            launch.env.retain(|variable| !self.given.contains(variable));
        }
        (seen.requests, seen.answers) = (self.requests.clone(), self.answers.clone().unwrap_or_default());
        seen
    }
}
