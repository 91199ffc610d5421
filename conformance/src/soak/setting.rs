//! What the subject speaks, and how to start it afresh.

use std::rc::Rc;

use crate::gateway::faces::Faces;
use crate::gateway::scene::Scene;
use crate::mock::Mock;
use crate::mock::plan::{Offer, Plan};
use crate::outcome::{Dialect, Run};
use crate::server::{self, Target, Tool};
use crate::verdict::{Step, Stop};
use crate::{Error, Options};

pub(super) struct Setting<'a> {
    pub options: &'a Options,
    pub front: Dialect,
    back: Option<Dialect>,
    tool: Option<String>,
}

impl<'a> Setting<'a> {
    pub async fn find(run: &Run<'a>) -> Result<Self, Error> {
        let options = run.options;
        let plain = Target::new(options, None)?;
        if plain.endpoint.as_ref().is_some_and(|endpoint| !server::is_loopback(&endpoint.url)) {
            return Err(Error::new("a soak aims only at loopback; give `--url` the host 127.0.0.1 or localhost"));
        }
        if options.has_upstream() {
            let (faces, scene) = Faces::find(run, Offer::Whole).await?;
            scene.close().await;
            return Ok(Self {
                options,
                front: faces.front[0],
                back: Some(faces.back),
                tool: scene.target().tool.take(),
            });
        }
        let found = async {
            plain.ensure_listening().await?;
            let front = server::dialects(run, &plain).await?[0];
            Tool::require_consent(&plain, front).await.map(|()| front)
        };
        let found = found.await;
        plain.stop().await;
        Ok(Self { options, front: found?, back: None, tool: options.tool.clone() })
    }

    /// Does something with a fresh subject, and gives a failure that subject's last words.
    pub async fn with_subject<T>(&self, work: impl AsyncFnOnce(&Scene) -> Step<T>) -> Step<T> {
        let target: Result<Rc<Target>, Error> = match self.back {
            Some(back) => {
                let mock = Mock::of(self.options, Plan { offer: Offer::Whole, ..Plan::agreeable(back) });
                Scene::target_around(self.options, &mock).await
            }
            None => Target::new(self.options, None),
        };
        let scene = Scene::new(target.map_err(|error| Stop::Undecided(error.headline()))?, self.front);
        scene.target().tool.replace(self.tool.clone());
        let outcome = match scene.start().await {
            Ok(()) => work(&scene).await,
            Err(stop) => Err(stop),
        };
        let outcome = outcome.map_err(|stop| stop.shown(|| scene.probe.exchange(), || scene.probe.stderr()));
        scene.close().await;
        outcome
    }
}
