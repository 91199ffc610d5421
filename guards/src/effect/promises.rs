//! Runs what the rules on claims, versions and parity need.

use std::sync::atomic::AtomicBool;

use anyhow::Result;
use upheld_registry::{Registry, Scenario};
use upheld_sandbox::End;

use super::lab::{Inputs, Lab, Stage, limits};
use super::members::baseline;
use crate::published::{Printed, Runner, Unmet};

pub(super) struct Promises<'a> {
    pub(super) lab: &'a Lab<'a>,
    pub(super) registry: &'a Registry,
}

impl Runner for Promises<'_> {
    fn program(&self) -> Vec<String> {
        self.lab.program.argv.clone()
    }

    fn run(&self, argv: &[String], setting: &Scenario) -> Result<Printed> {
        let (mut bare, mut place) = (Registry::default(), Scenario::default());
        bare.probe = self.registry.probe.clone();
        (place.name, place.dir, place.timeout) = (setting.name.clone(), setting.dir.clone(), setting.timeout);
        (place.files, place.env, place.setup) = (setting.files.clone(), setting.env.clone(), setting.setup.clone());
        let situation = self.lab.situations(&bare, &place, &Inputs::default())?.swap_remove(0);
        let output = self.lab.perform(argv, &situation, &situation.plain, &AtomicBool::new(false))?.output;
        let [stdout, mut stderr] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        // The rules show the end of stderr as the cause of a failure.
        stderr.extend(limits::exceeded(output.end, self.lab.sandbox.quota()).map(|why| format!("\nit {why}")));
        stderr.extend((!output.succeeded()).then(|| limits::refusals(&output.refused)));
        Ok(Printed { status: if let End::Exited(code) = output.end { Some(code) } else { None }, stdout, stderr })
    }

    fn unmet(&self, scenario: &Scenario) -> Result<Option<Unmet>> {
        let situations = self.lab.situations(self.registry, scenario, &Inputs::default())?;
        let stages: Vec<Stage> = situations.into_iter().map(|situation| Stage::new(self.lab, situation)).collect();
        let fault = |stage: &Stage| {
            let why =
                baseline::unmet(stage, false).map(|why| format!("it {why}")).or_else(|| baseline::variance(stage))?;
            Some(Unmet { why, reproduce: Some(stage.shown(stage.plain())) })
        };
        Ok(stages.iter().find_map(fault).or_else(|| {
            let disparity = baseline::disparities(self.registry, &Vec::from_iter(&stages)).into_iter().next()?;
            Some(Unmet {
                why: format!("{} differ:\n{}", disparity.detail, disparity.case.diff),
                reproduce: Some(disparity.case.with),
            })
        }))
    }
}
