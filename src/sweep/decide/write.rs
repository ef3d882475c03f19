//! `Write`, the approved request that every change to AWS needs.

use crate::sweep::model::{ApiCall, Request};

/// A request that a [`super::decision::Decision`] approved.
#[derive(Debug)]
pub struct Write(Request);

impl Write {
    pub(super) fn approved(request: Request) -> Self {
        Self(request)
    }

    pub fn request(&self) -> &Request {
        &self.0
    }

    pub fn api_call(&self) -> ApiCall {
        self.0.api_call()
    }
}
