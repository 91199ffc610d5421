//! SIGTERM with work in progress.

use std::process::ExitStatus;

use super::Fixture;
use super::work::{Work, Worker, open_stream};
use crate::revision::Transport;
use crate::verdict::{Preparation, Verdict, fail, require, seconds, undecided};
use crate::wire::trace::clip;

const SIGTERM: i32 = 15;

pub(super) async fn judge(fixture: &Fixture<'_>) -> Verdict {
    let judging = fixture.with_subject(async |instance| {
        let worker = Worker::new(instance, Work::Calls).await.or_undecided("setup failed before SIGTERM")?;
        let has_streams = instance.client.is_over(Transport::Streamable) && !instance.client.is_modern();
        let _stream = if has_streams { Some(open_stream(&worker.session).await) } else { None };
        let Some(subject) = instance.client.process().filter(|subject| subject.status().is_none()) else {
            return undecided("the command has exited and left the server running in the background");
        };
        instance.client.trace.remark("the subject's main process gets SIGTERM");
        subject.terminate();
        let (expected, timeout) =
            ("the subject exits with status 0 or by SIGTERM, and leaves no process running", fixture.options.timeout);
        let Some(status) = subject.exits_within(timeout).await else {
            return fail(expected, format!("it is still running after {}", seconds(timeout)));
        };
        require(is_clean(status), expected, format!("it exited ({status})"))?;
        subject.tree_ends_within(timeout / 2).await;
        match subject.tree().first() {
            Some(survivor) => fail(expected, format!("`{}` is still running", clip(&survivor.command))),
            None => Ok(format!("exits ({status}), and leaves no process running")),
        }
    });
    judging.await
}

fn is_clean(status: ExitStatus) -> bool {
    #[cfg(unix)]
    if std::os::unix::process::ExitStatusExt::signal(&status) == Some(SIGTERM) {
        return true;
    }
    status.success() || status.code() == Some(128 + SIGTERM)
}
