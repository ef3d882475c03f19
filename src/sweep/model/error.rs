//! Why a call to AWS failed.

use super::api_call::{ApiCall, Need};
use super::aws::Protection;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    NotFound,
    /// Something still depends on the object.
    Busy,
    /// Deletion or termination protection.
    Protected,
    Throttled,
    /// A server or network fault. A write may have happened all the same.
    Transient,
    Denied,
    /// Missing, invalid or expired credentials.
    Credentials,
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CloudError {
    pub api_call: ApiCall,
    pub kind: ErrorKind,
    /// AWS's code and message.
    pub message: String,
}

impl CloudError {
    /// Which switch made AWS refuse, for an error of the kind `Protected`.
    pub fn protection(&self) -> Protection {
        match self.api_call {
            ApiCall::TerminateInstance if self.message.contains("disableApiStop") => {
                Protection::Stop
            }
            ApiCall::TerminateInstance => Protection::Termination,
            _ => Protection::Deletion,
        }
    }

    /// The call was optional, and trying again would not help.
    pub fn can_go_on(&self) -> bool {
        match self.api_call.need() {
            Need::Optional => self.kind == ErrorKind::Denied,
            Need::WhereOffered => {
                !matches!(self.kind, ErrorKind::Throttled | ErrorKind::Credentials)
            }
            Need::Required | Need::Write => false,
        }
    }
}

pub type CloudResult<T> = Result<T, CloudError>;
