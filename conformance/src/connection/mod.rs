//! upheld as the client of a server or a gateway.

mod answers;
mod audit;
mod changes;
mod client;
mod credentials;
mod exchange;
mod http;
mod list;
mod listing;
mod metadata;
mod pipes;
mod session;
mod state;
mod stdio;
mod target;
mod task;
mod task_access;
mod task_call;
mod task_input;
mod task_log;
mod tool;

pub(crate) use self::answers::{all_features, basic_features, validate_answers};
pub(crate) use self::audit::{Arrival, Channel, Seen};
pub(crate) use self::changes::filter_key;
pub(crate) use self::client::{Client, Connector};
pub(crate) use self::credentials::Credentials;
pub(crate) use self::exchange::{Answer, Call, Intent, RATE_LIMITED};
pub(crate) use self::http::Edits;
pub(crate) use self::list::{LISTS, List, PROMPTS, RESOURCES, TEMPLATES, TOOLS};
pub(crate) use self::pipes::{Output, Pipes};
pub(crate) use self::session::Session;
pub(crate) use self::state::Connection;
pub(crate) use self::target::{Target, client_builder, is_loopback};
pub(crate) use self::task::Task;
pub(crate) use self::task_input::HeldRequests;
pub(crate) use self::tool::{TaskUse, Tool};

pub(crate) type Watcher = audit::Watcher<Connection>;
