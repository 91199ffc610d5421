//! OAuth: a mock authorization server, its tokens, and a stand-in for the user's browser.

mod browser;
mod challenge;
mod grants;
mod issuer;
mod protection;
mod request;
mod token;

pub(crate) use self::browser::{BROWSER_AGENT, Browser};
pub(crate) use self::challenge::{Challenge, RESOURCE_METADATA, covers};
pub(crate) use self::issuer::{CLIENT_ID, Issuer, Route};
pub(crate) use self::protection::{Protection, Variation};
pub(crate) use self::request::{Reply, bearer_token, client_credentials, parameter, parameters, serve};
pub(crate) use self::token::{Claims, Issued, Signature, make_key};

pub(crate) const ISSUER_URL: &str = "{issuer-url}";
/// Whom upheld's tokens are for.
pub(crate) const USER: &str = "upheld-user-ada";
pub(crate) const OTHER_USER: &str = "upheld-user-bob";
