//! Errors and warnings, as Terraform shows them.

use std::fmt::Display;

use super::proto::terraform as wire;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnostic {
    severity: wire::diagnostic::Severity,
    pub summary: String,
    pub detail: String,
    pub attribute: Option<String>,
}

impl Diagnostic {
    pub fn error(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            severity: wire::diagnostic::Severity::Error,
            summary: summary.into(),
            detail: detail.into(),
            attribute: None,
        }
    }

    /// Terraform folds warnings that share a summary into one.
    pub fn warning(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            severity: wire::diagnostic::Severity::Warning,
            ..Self::error(summary, detail)
        }
    }

    /// Points at an argument, such as `mode` or `timeouts.delete`, whose source line Terraform then quotes.
    pub fn at(mut self, attribute: impl Into<String>) -> Self {
        self.attribute = Some(attribute.into());
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == wire::diagnostic::Severity::Error
    }

    /// A fault that no change of configuration can mend.
    pub(super) fn bug(cause: impl Display) -> Self {
        Self::error(
            "Internal provider error",
            format!("{cause:#}\n\nThis is a bug in the provider. Please report it."),
        )
    }
}

impl From<Diagnostic> for wire::Diagnostic {
    fn from(diagnostic: Diagnostic) -> Self {
        Self {
            severity: diagnostic.severity.into(),
            summary: diagnostic.summary,
            detail: diagnostic.detail,
            attribute: diagnostic.attribute.map(|path| wire::Path {
                steps: Vec::from_iter(path.split('.').map(|name| wire::Step {
                    attribute_name: Some(name.to_owned()),
                })),
            }),
        }
    }
}
