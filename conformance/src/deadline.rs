//! Waits for a subject, without counting upheld's own delays against it.

use std::time::Duration;

const STEP: Duration = Duration::from_millis(250);

/// The future's output, unless `deadline` passes first.
///
/// While upheld is busy or has no CPU it cannot read an answer that is already there. So the wait is made of short
/// steps, and one that overruns counts only for its planned length.
pub(crate) async fn within<T>(deadline: Duration, future: impl Future<Output = T>) -> Option<T> {
    let (mut future, mut left) = (std::pin::pin!(future), deadline);
    loop {
        let step = left.min(STEP);
        let output = tokio::time::timeout(step, &mut future).await.ok();
        left -= step;
        if output.is_some() || left.is_zero() {
            return output;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_stall_of_upheld_does_not_use_up_the_deadline() {
        let (sender, receiver) = tokio::sync::oneshot::channel();
        tokio::spawn(async move {
            std::thread::sleep(STEP * 5);
            tokio::time::sleep(Duration::from_millis(10)).await;
            sender.send(())
        });
        assert!(within(STEP * 4, receiver).await.is_some());
        assert!(within(STEP / 10, std::future::pending::<()>()).await.is_none());
    }
}
