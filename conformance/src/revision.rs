//! The revisions of the specification, and its transports.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// A revision of the specification. The oldest is the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Revision {
    V2024_11_05,
    V2025_03_26,
    V2025_06_18,
    V2025_11_25,
    V2026_07_28,
}

impl Revision {
    pub(crate) const ALL: [Self; 5] =
        [Self::V2024_11_05, Self::V2025_03_26, Self::V2025_06_18, Self::V2025_11_25, Self::V2026_07_28];
    /// The newest revision that opens with `initialize`.
    pub(crate) const LAST_LEGACY: Self = Self::V2025_11_25;
    pub(crate) const MODERN: Self = Self::V2026_07_28;

    pub(crate) fn date(self) -> &'static str {
        ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"][self as usize]
    }

    /// Whether each request carries its own version, with no handshake and no session.
    pub(crate) fn is_modern(self) -> bool {
        self > Self::LAST_LEGACY
    }

    /// The revision that an `initialize` request or result names, if it is one that has that handshake.
    pub(crate) fn legacy(version: &serde_json::Value) -> Option<Self> {
        version.as_str()?.parse().ok().filter(|revision: &Self| !revision.is_modern())
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.date())
    }
}

impl FromStr for Revision {
    type Err = Error;

    fn from_str(date: &str) -> Result<Self, Error> {
        Self::ALL.into_iter().find(|revision| revision.date() == date).ok_or_else(|| {
            Error::new(format!(
                "unknown revision `{date}`; the known ones are {}",
                Self::ALL.map(Self::date).join(", ")
            ))
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Deserialize)]
pub(crate) enum Transport {
    #[serde(rename = "streamable-http")]
    Streamable,
    /// The HTTP+SSE transport of 2024-11-05.
    #[serde(rename = "http-sse")]
    Sse,
    #[serde(rename = "stdio")]
    Stdio,
}

/// One revision over one transport.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Protocol {
    pub transport: Transport,
    pub revision: Revision,
}

pub(crate) const ANY: &[Transport] = &[Transport::Stdio, Transport::Streamable, Transport::Sse];
pub(crate) const HTTP: &[Transport] = &[Transport::Streamable, Transport::Sse];
pub(crate) const STREAMABLE: &[Transport] = &[Transport::Streamable];
pub(crate) const SSE: &[Transport] = &[Transport::Sse];
pub(crate) const STDIO: &[Transport] = &[Transport::Stdio];

impl Transport {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Stdio => "stdio",
            Self::Streamable => "streamable-http",
            Self::Sse => "http-sse",
        }
    }

    pub(crate) fn names(transports: &[Self]) -> String {
        transports.iter().map(|transport| transport.name()).collect::<Vec<_>>().join(" and ")
    }
}

impl<'de> serde::Deserialize<'de> for Revision {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
