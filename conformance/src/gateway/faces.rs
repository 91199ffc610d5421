//! Finds out what a gateway speaks on its front, and which upstream brings that front to life.

use super::scene::Scene;
use crate::mock::Mock;
use crate::mock::plan::{Offer, Plan};
use crate::outcome::{Dialect, Run};
use crate::verdict::Step;
use crate::{Error, Revision, rig, server};

pub(crate) struct Faces {
    /// The oldest first, and never empty.
    pub front: Vec<Dialect>,
    pub back: Dialect,
}

impl Faces {
    /// The scene is left running, with the front's name for the mock's tool in its target.
    pub async fn find(run: &Run<'_>, offer: Offer) -> Result<(Self, Scene), Error> {
        let older = |transport| Dialect { transport, revision: Revision::LAST_LEGACY };
        let mut candidates: Vec<Dialect> = rig::transports(run.options).into_iter().map(older).collect();
        let (mut first_error, mut without_tool) = (None, None);
        while !candidates.is_empty() {
            let back = candidates.remove(0);
            let mock = Mock::of(run.options, Plan { offer, ..Plan::agreeable(back) });
            match Self::with(run, &mock).await {
                Ok((faces, scene)) if scene.target().tool.borrow().is_some() => return Ok((faces, scene)),
                Ok((_, scene)) => {
                    scene.close().await;
                    without_tool.get_or_insert(back);
                }
                Err(error) => _ = first_error.get_or_insert(error),
            }
            if !back.revision.is_modern() && mock.record.borrow().messages().any(|arrival| arrival.is_modern()) {
                candidates.push(Dialect { revision: Revision::MODERN, ..back });
            }
        }
        let Some(back) = without_tool else { return Err(first_error.unwrap_or_else(|| Error::new("no upstream"))) };
        run.note("the mock's tool does not show on the front".to_owned());
        Self::with(run, &Mock::of(run.options, Plan { offer, ..Plan::agreeable(back) })).await
    }

    async fn with(run: &Run<'_>, mock: &std::sync::Arc<Mock>) -> Result<(Self, Scene), Error> {
        let target = Scene::target_around(run.options, mock).await?;
        let found = async {
            target.ensure_listening().await?;
            server::dialects(run, &target).await
        };
        let front = match found.await {
            Ok(front) => front,
            Err(error) => {
                target.stop().await;
                return Err(error);
            }
        };
        let scene = Scene::new(target, front[0]);
        let found: Step<_> = async { scene.tool(&scene.probe.session().await?, mock).await }.await;
        scene.target().tool.replace(found.ok().map(|tool| tool.name().to_owned()));
        scene.probe.close().await;
        Ok((Self { front, back: mock.plan.dialect }, scene))
    }
}
