//! What the listings of other services' resources share.

use aws_sdk_ec2::types::Filter;
use aws_smithy_runtime_api::client::result::SdkError;

use crate::aws::errors::Classify;
use crate::aws::fields::id;
use crate::aws::session::Session;
use crate::sweep::cloud::api::Page;
use crate::sweep::model::{ApiCall, CloudResult, Lead, Referrer, Resident};

pub type Leads = CloudResult<Page<Lead>>;

pub const NONE: Leads = Ok(Page {
    items: Vec::new(),
    next: None,
});

/// `None` if it has no name, which makes its whole reply unusable.
pub fn workload(
    noun: &'static str,
    name: Option<&str>,
    ids: impl IntoIterator<Item = impl ToString>,
) -> Option<Lead> {
    Some(Lead::Referrer(Referrer {
        resident: Resident::Workload {
            noun,
            name: id(name)?,
        },
        ids: ids.into_iter().map(|it| it.to_string()).collect(),
    }))
}

/// Whether a first page went unanswered because the region lacks the service. That looks just like an outage, so this asks
/// EC2 whether PrivateLink has the service here.
pub async fn is_not_offered<T, E, R>(
    session: &Session,
    service: &str,
    reply: &Result<T, SdkError<E, R>>,
) -> CloudResult<bool> {
    if !matches!(reply, Err(SdkError::DispatchFailure(_))) {
        return Ok(false);
    }
    let name = format!("com.amazonaws.{}.{service}", session.region);
    let names = vec![format!("cn.{name}"), name];
    let filter = Filter::builder()
        .name("service-name")
        .set_values(Some(names.clone()));
    let request = session
        .ec2
        .describe_vpc_endpoint_services()
        .filters(filter.build());
    let offered = request
        .send()
        .await
        .classify(ApiCall::DescribeOfferedServices)?;
    // GovCloud has been seen to ignore the filter. With more pages to come, the absence is not proven.
    let is_listed = offered.service_names().iter().any(|it| names.contains(it));
    Ok(!is_listed && id(offered.next_token()).is_none())
}

/// The id or name that an ARN ends with.
pub fn last_part(arn: &str) -> &str {
    arn.rsplit_once(['/', ':']).map_or(arn, |(_, last)| last)
}
