//! Why a call to AWS failed.

use super::api_call::ApiCall;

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

pub type CloudResult<T> = Result<T, CloudError>;
