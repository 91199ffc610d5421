//! Why a subject could not be judged.

/// The cause, in words for the user.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }

    pub(crate) fn setup(cause: impl std::fmt::Display) -> Self {
        Self(format!("cannot set up the run: {cause}"))
    }

    /// The cause without its evidence.
    pub(crate) fn headline(&self) -> String {
        self.0.lines().next().unwrap_or_default().to_owned()
    }

    /// Adds what helps to find the cause, under a heading.
    pub(crate) fn with(mut self, heading: &str, lines: &[String]) -> Self {
        if !lines.is_empty() {
            self.0 += &format!("\n  {heading}:\n    {}", lines.join("\n    "));
        }
        self
    }
}
