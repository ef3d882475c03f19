//! Puts each reply's request id on the call's line in the log.

use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::interceptors::Intercept;
use aws_smithy_runtime_api::client::interceptors::context::BeforeDeserializationInterceptorContextRef;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::config_bag::ConfigBag;
use aws_types::request_id::RequestId;
use tracing::{Span, field};

#[derive(Debug)]
pub struct RecordRequestId;

impl Intercept for RecordRequestId {
    fn name(&self) -> &'static str {
        "RecordRequestId"
    }

    fn read_after_transmit(
        &self,
        context: &BeforeDeserializationInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        Span::current().record(
            "request_id",
            context.response().request_id().map(field::display),
        );
        Ok(())
    }
}
