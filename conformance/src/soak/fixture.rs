//! What the subject speaks, and how to start it afresh.

use std::rc::Rc;

use crate::connection::{Target, Tool, is_loopback};
use crate::gateway::faces::Faces;
use crate::gateway::instance::Instance;
use crate::mock::Mock;
use crate::mock::scenario::Scenario;
use crate::revision::Protocol;
use crate::run::Run;
use crate::server;
use crate::verdict::{Step, Stop};
use crate::{Error, Options, ToolCall};

pub(super) struct Fixture<'a> {
    pub options: &'a Options,
    pub front: Protocol,
    back: Option<Protocol>,
    tools: Vec<ToolCall>,
}

impl<'a> Fixture<'a> {
    pub async fn find(run: &Run<'a>) -> Result<Self, Error> {
        let options = run.options;
        let plain = Target::new(options, None).await?;
        if plain.endpoint.as_ref().is_some_and(|endpoint| !is_loopback(&endpoint.url)) {
            return Err(Error::new("a soak runs only against loopback; give `--url` the host 127.0.0.1 or localhost"));
        }
        if options.has_upstream() {
            let (faces, instance) = Faces::find(run, Scenario::strict).await?;
            instance.close().await;
            return Ok(Self {
                options,
                front: faces.front[0],
                back: Some(faces.back),
                tools: instance.target().tools.take(),
            });
        }
        let found = async {
            plain.ensure_listening().await?;
            let front = server::protocols(run, &plain).await?[0];
            Tool::require_callable(&plain, &[front]).await.map(|()| front)
        };
        let found = found.await;
        plain.stop().await;
        Ok(Self { options, front: found?, back: None, tools: options.tools.clone() })
    }

    /// Does something with a fresh subject, and gives a failure that subject's last words.
    pub async fn with_subject<T>(&self, work: impl AsyncFnOnce(&Instance) -> Step<T>) -> Step<T> {
        let target: Result<Rc<Target>, Error> = match self.back {
            Some(back) => {
                let mock = Mock::of(self.options, Scenario::strict(back), self.options.mock_arguments());
                Instance::target_around(self.options, &mock).await
            }
            None => Target::new(self.options, None).await,
        };
        let instance = Instance::new(target.map_err(|error| Stop::Undecided(error.headline()))?, self.front);
        instance.target().tools.replace(self.tools.clone());
        let outcome = match instance.start().await {
            Ok(()) => work(&instance).await,
            Err(stop) => Err(stop),
        };
        let outcome =
            outcome.map_err(|stop| stop.with_evidence(|| instance.client.exchange(), || instance.client.stderr()));
        instance.close().await;
        outcome
    }
}
