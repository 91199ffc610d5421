//! How a server process ends.

use crate::connection::Client;
use crate::revision::STDIO;
use crate::server::script::{Script, script};
use crate::subject::Subject;
use crate::verdict::{Preparation, Step, Verdict, fail, require, seconds, undecided};
use crate::wire::trace::clip;

pub(super) const SCRIPTS: &[Script] = &[
    script!(
        "exits-on-stdin-close",
        STDIO,
        OwnConnection,
        exits_on_stdin_close,
        "Closes stdin after the handshake, and waits for the process to exit. No signal is sent."
    ),
    script!(
        "leaves-no-process",
        STDIO,
        OwnConnection,
        leaves_no_process,
        "Closes stdin, and once the server has exited waits for everything that it started."
    ),
];

async fn close_stdin(client: &Client) -> Step<std::rc::Rc<Subject>> {
    let session = client.session().await?;
    session.round_trip().await.or_undecided("a request failed before stdin was closed")?;
    let Some(pipes) = session.connection.pipes.get() else { return undecided("the server has no stdin") };
    pipes.close_stdin();
    client.trace.remark("stdin is closed");
    let has_exited = pipes.subject.exits_within(session.timeout()).await.is_some();
    require(
        has_exited,
        "the server exits when its stdin is closed",
        format!("it is still running after {}", seconds(session.timeout())),
    )?;
    Ok(pipes.subject.clone())
}

async fn exits_on_stdin_close(client: &Client) -> Verdict {
    close_stdin(client).await?;
    Ok("exits".into())
}

async fn leaves_no_process(client: &Client) -> Verdict {
    let subject = close_stdin(client).await.or_undecided("the server does not exit")?;
    subject.tree_ends_within(client.options().timeout).await;
    match subject.tree().first() {
        Some(survivor) => {
            fail("no process is left after the server exits", format!("`{}` is still running", clip(&survivor.command)))
        }
        None => Ok("no process is left".into()),
    }
}
