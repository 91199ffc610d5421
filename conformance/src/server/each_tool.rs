//! Makes a check of one tool for each tool of `--tool`.

use crate::connection::{Client, Tool};
use crate::observations::Observations;
use crate::verdict::Step;

/// A tool that cannot be judged leaves the check undecided.
pub(super) async fn each_tool<T: Into<Observations>>(
    client: &Client,
    judge: impl AsyncFn(&Tool) -> T,
) -> Step<Observations> {
    let (mut all, mut summaries) = (Observations::default(), Vec::new());
    for tool in Tool::all(client).await? {
        let observed: Observations = match &tool {
            Ok(tool) => judge(tool).await.into().about(tool.name()),
            Err(stop) => Step::<()>::Err(stop.clone()).into(),
        };
        summaries.extend(
            tool.ok()
                .filter(|_| !observed.summary.is_empty())
                .map(|it| format!("`{}`: {}", it.name(), observed.summary)),
        );
        all.merge(observed.with_evidence(|| client.exchange(), || client.stderr()));
    }
    Ok(all.summarized(summaries.join("; ")))
}

/// For a check that needs a certain kind of tool, such as a slow one: one that reaches its point is enough.
pub(super) async fn any_tool<T: Into<Observations>>(
    client: &Client,
    judge: impl AsyncFn(&Tool) -> T,
) -> Step<Observations> {
    let mut observed = each_tool(client, judge).await?;
    if observed.by_requirement.values().any(|tally| tally.met > 0) {
        observed.by_requirement.values_mut().for_each(|tally| tally.undecided = None);
    }
    Ok(observed)
}
