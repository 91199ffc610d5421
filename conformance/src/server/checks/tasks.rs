use crate::connection::Watcher;
use crate::server::script::Script;

pub(super) const SCRIPTS: &[Script] = &[];
pub(super) const WATCHERS: &[Watcher] = &[];
