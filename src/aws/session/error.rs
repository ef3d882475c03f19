//! Why a session could not be opened.

use std::error::Error;
use std::fmt;

/// The message is complete in itself, and holds no secret.
#[derive(Debug, Clone)]
pub struct SessionError {
    /// The argument of the provider block that is at fault, if one is.
    pub attribute: Option<&'static str>,
    message: String,
}

impl SessionError {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self::at(None, message)
    }

    pub(super) fn at(
        attribute: impl Into<Option<&'static str>>,
        message: impl Into<String>,
    ) -> Self {
        Self {
            attribute: attribute.into(),
            message: message.into(),
        }
    }
}

impl fmt::Display for SessionError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl Error for SessionError {}

/// An error and its causes on one line. The SDK's own rendering dumps the raw response, which
/// may hold credentials.
pub(super) fn describe(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    let mut causes: Vec<String> = chain.map(ToString::to_string).collect();
    causes.dedup();
    causes.join(": ")
}
