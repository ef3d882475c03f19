//! Reads which resources of other services name a VPC, a subnet or a security group.

mod ecs;
mod jobs;
mod links;
mod schedules;

use aws_sdk_ec2::types::Filter;
use aws_smithy_runtime_api::client::result::SdkError;

use super::errors::Classify;
use super::fields::id;
use super::session::Session;
use crate::sweep::cloud::api::{Page, Token};
use crate::sweep::model::{ApiCall, CloudResult, Lead, Referrer, Referrers, Resident};

type Leads = CloudResult<Page<Lead>>;

const NONE: Leads = Ok(Page {
    items: Vec::new(),
    next: None,
});

pub async fn list(session: &Session, listing: &Referrers, token: Token) -> Leads {
    match listing {
        Referrers::Shares => links::shares(session, token).await,
        Referrers::LatticeAssociations { vpc_id } => links::lattice(session, vpc_id, token).await,
        Referrers::Functions => jobs::functions(session, token).await,
        Referrers::FunctionCapacity { arn } => jobs::function_capacity(session, arn).await,
        Referrers::BatchEnvironments => jobs::batch_environments(session, token).await,
        Referrers::BuildProjectNames => jobs::build_project_names(session, token).await,
        Referrers::BuildProjects { names } => jobs::build_projects(session, names).await,
        Referrers::EcsClusters => ecs::clusters(session, token).await,
        Referrers::EcsCapacity { cluster_arn } => ecs::capacity(session, cluster_arn, token).await,
        Referrers::EcsServiceArns { cluster_arn } => {
            ecs::service_arns(session, cluster_arn, token).await
        }
        Referrers::EcsServices { cluster_arn, arns } => {
            ecs::services(session, cluster_arn, arns).await
        }
        Referrers::EventBuses { cluster_arns } => {
            schedules::buses(session, cluster_arns, token).await
        }
        Referrers::RuleNames { bus, cluster_arn } => {
            schedules::rule_names(session, bus, cluster_arn, token).await
        }
        Referrers::RuleTargets { bus, rule } => {
            schedules::rule_targets(session, bus, rule, token).await
        }
        Referrers::ScheduleNames => schedules::names(session, token).await,
        Referrers::Schedule { group, name } => schedules::schedule(session, group, name).await,
    }
}

/// `None` if it has no name, which makes its whole reply unusable.
fn workload(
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
async fn is_not_offered<T, E, R>(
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
fn last_part(arn: &str) -> &str {
    arn.rsplit_once(['/', ':']).map_or(arn, |(_, last)| last)
}
