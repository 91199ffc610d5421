//! Finds out what a gateway speaks on its front, and which upstream brings that front to child.

use super::instance::Instance;
use crate::mock::Mock;
use crate::mock::scenario::Scenario;
use crate::revision::Protocol;
use crate::run::Run;
use crate::verdict::Step;
use crate::{Error, Revision, ToolCall, harness, server};

pub(crate) struct Faces {
    /// The oldest first, and never empty.
    pub front: Vec<Protocol>,
    pub back: Protocol,
}

impl Faces {
    /// The instance is left running, with the front's name for the mock's tool in its target.
    pub async fn find(run: &Run<'_>, scenario: fn(Protocol) -> Scenario) -> Result<(Self, Instance), Error> {
        let older = |transport| Protocol { transport, revision: Revision::LAST_LEGACY };
        let mut candidates: Vec<Protocol> = harness::transports(run.options).into_iter().map(older).collect();
        let (mut first_error, mut without_tool) = (None, None);
        while !candidates.is_empty() {
            let back = candidates.remove(0);
            let mock = Mock::of(run.options, scenario(back), run.options.mock_arguments());
            match Self::with(run, &mock).await {
                Ok((faces, instance)) if !instance.target().tools.borrow().is_empty() => return Ok((faces, instance)),
                Ok((_, instance)) => {
                    instance.close().await;
                    without_tool.get_or_insert(back);
                }
                Err(error) => _ = first_error.get_or_insert(error),
            }
            if !back.revision.is_modern() && mock.record.borrow().messages().any(|arrival| arrival.is_modern()) {
                candidates.push(Protocol { revision: Revision::MODERN, ..back });
            }
        }
        let Some(back) = without_tool else {
            return Err(first_error.unwrap_or_else(|| Error::new("the gateway was given no upstream server")));
        };
        run.note("the gateway does not list the mock upstream server's tool".to_owned());
        Self::with(run, &Mock::of(run.options, scenario(back), run.options.mock_arguments())).await
    }

    async fn with(run: &Run<'_>, mock: &std::sync::Arc<Mock>) -> Result<(Self, Instance), Error> {
        let target = Instance::target_around(run.options, mock).await?;
        let found = async {
            target.ensure_listening().await?;
            server::protocols(run, &target).await
        };
        let front = match found.await {
            Ok(front) => front,
            Err(error) => {
                target.stop().await;
                return Err(error);
            }
        };
        let instance = Instance::new(target, front[0]);
        let found: Step<_> = async { instance.tool(&instance.client.session().await?, mock).await }.await;
        let arguments = || run.options.tools.first().map(|tool| tool.arguments.clone()).unwrap_or_default();
        instance.target().tools.replace(
            found.iter().map(|tool| ToolCall { name: tool.name().to_owned(), arguments: arguments() }).collect(),
        );
        instance.client.close().await;
        Ok((Self { front, back: mock.scenario.protocol }, instance))
    }
}
