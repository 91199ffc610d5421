//! Access tokens, the keys that sign them, and the list of secrets that a run has made.

use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jsonwebtoken::jwk::{Jwk, PublicKeyUse};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use rsa::pkcs1::EncodeRsaPrivateKey;
use serde::Serialize;

use crate::mock::lock;

const KEY_ID: &str = "upheld";
/// Longer than any run, in seconds.
const LIFETIME: u64 = 86_400;

/// Made for each run, since a key in the source would let anyone into a server that is under test.
static KEY: LazyLock<EncodingKey> = LazyLock::new(new_key);
static FOREIGN_KEY: LazyLock<EncodingKey> = LazyLock::new(new_key);

fn new_key() -> EncodingKey {
    let key = rsa::PrivateKey::new(&mut getrandom::SysRng, 2048).expect("the system gives random numbers");
    EncodingKey::from_rsa_der(key.to_pkcs1_der().expect("a new key can be encoded").as_bytes())
}

/// Makes the key now. It takes long enough for a client that waited for its token to give up.
pub(crate) async fn make_key() {
    let _ = tokio::task::spawn_blocking(|| _ = LazyLock::force(&KEY)).await;
}

pub(super) fn public_key() -> Jwk {
    let mut key = Jwk::from_encoding_key(&KEY, Algorithm::RS256).expect("the key is for RSA");
    (key.common.key_id, key.common.public_key_use) = (Some(KEY_ID.into()), Some(PublicKeyUse::Signature));
    key
}

#[derive(Clone, Serialize)]
pub(crate) struct Claims {
    pub iss: String,
    pub sub: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aud: Option<String>,
    pub client_id: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub scope: String,
    pub iat: u64,
    pub exp: u64,
    pub jti: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Signature {
    Valid,
    /// By another key, under the id of the issuer's.
    Foreign,
    /// `alg` is `none`.
    Absent,
}

impl Claims {
    pub fn new(issuer: &str, user: &str, client: &str, audience: Option<String>, scope: String) -> Self {
        let now = jsonwebtoken::get_current_timestamp();
        let (iss, sub, client_id) = (issuer.to_owned(), user.to_owned(), client.to_owned());
        Self { iss, sub, aud: audience, client_id, scope, iat: now, exp: now + LIFETIME, jti: random_text() }
    }

    /// By far more than any allowance for clocks that differ.
    pub fn expired(self) -> Self {
        Self { iat: self.iat - 7200, exp: self.iat - 3600, ..self }
    }

    pub fn is_expired(&self) -> bool {
        self.exp <= jsonwebtoken::get_current_timestamp()
    }

    pub(super) fn encode(&self, signature: Signature) -> String {
        let header = Header { kid: Some(KEY_ID.into()), ..Header::new(Algorithm::RS256) };
        let key = if signature == Signature::Foreign { &FOREIGN_KEY } else { &KEY };
        let signed = jsonwebtoken::encode(&header, self, key).expect("the key is for RSA");
        match (signature, signed.split('.').nth(1)) {
            (Signature::Absent, Some(claims)) => {
                format!("{}.{claims}.", BASE64_URL_SAFE_NO_PAD.encode(r#"{"alg":"none","typ":"JWT"}"#))
            }
            _ => signed,
        }
    }
}

fn random_text() -> String {
    let mut bytes = [0_u8; 16];
    getrandom::fill(&mut bytes).expect("the system gives random numbers");
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Every token, code and client secret of a run, so that no report shows one.
#[derive(Clone, Default)]
pub(crate) struct Issued {
    all: Arc<Mutex<Vec<String>>>,
    client_secret: Arc<OnceLock<String>>,
}

impl Issued {
    pub(super) fn keep(&self, secret: String) -> String {
        lock(&self.all).push(secret.clone());
        secret
    }

    pub(super) fn new_secret(&self) -> String {
        self.keep(random_text())
    }

    /// The value of `{client-secret}`.
    pub fn client_secret(&self) -> String {
        self.client_secret.get_or_init(|| self.new_secret()).clone()
    }

    pub fn all(&self) -> Vec<String> {
        lock(&self.all).clone()
    }
}
