//! ECS, whose services and capacity providers may be scaled to zero.

use aws_sdk_ecs::types::Service;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use itertools::chain;

use super::common::{Leads, NONE, last_part, workload};
use crate::aws::errors::{Classify, page, refused_item};
use crate::aws::session::Session;
use crate::sweep::cloud::api::Token;
use crate::sweep::model::{ApiCall, Lead, Referrers, Values};

const PAGE: i32 = 100;
const SERVICES_PER_CALL: usize = 10;

/// A scheduled task needs a cluster, so EventBridge is read only if there is one.
pub async fn clusters(session: &Session, token: Token) -> Leads {
    let api_call = ApiCall::ListEcsClusters;
    let request = session.ecs.list_clusters();
    let reply = request
        .set_next_token(token)
        .send()
        .await
        .classify(api_call)?;
    let arns = reply.cluster_arns();
    let services = arns
        .iter()
        .cloned()
        .map(|cluster_arn| Referrers::EcsServiceArns { cluster_arn });
    let capacity = arns
        .iter()
        .cloned()
        .map(|cluster_arn| Referrers::EcsCapacity { cluster_arn });
    let scheduled = Values::batches(arns, arns.len())
        .into_iter()
        .flat_map(|cluster_arns| {
            [
                Referrers::EventBuses { cluster_arns },
                Referrers::ScheduleNames,
            ]
        });
    let further = chain!(services, capacity, scheduled).map(Lead::Further);
    page(api_call, further.map(Some), reply.next_token())
}

/// Those of Managed Instances have subnets of their own. The other kinds use an Auto Scaling group, or the task's subnets.
pub async fn capacity(session: &Session, cluster_arn: &str, token: Token) -> Leads {
    let api_call = ApiCall::DescribeEcsCapacity;
    let request = session
        .ecs
        .describe_capacity_providers()
        .cluster(last_part(cluster_arn));
    let reply = request.set_next_token(token).send().await;
    if reply
        .as_ref()
        .is_err_and(|it| it.code() == Some("UnsupportedFeatureException"))
    {
        return NONE;
    }
    let reply = reply.classify(api_call)?;
    let listed = reply.capacity_providers().iter().filter_map(|provider| {
        let template = provider
            .managed_instances_provider()?
            .instance_launch_template()?;
        let network = template.network_configuration()?;
        let ids = chain(network.subnets(), network.security_groups());
        Some(workload("ECS capacity provider", provider.name(), ids))
    });
    page(api_call, listed, reply.next_token())
}

pub async fn service_arns(session: &Session, cluster_arn: &str, token: Token) -> Leads {
    let api_call = ApiCall::ListEcsServices;
    let request = session
        .ecs
        .list_services()
        .cluster(cluster_arn)
        .max_results(PAGE);
    let reply = request
        .set_next_token(token)
        .send()
        .await
        .classify(api_call)?;
    let batches = Values::batches(reply.service_arns(), SERVICES_PER_CALL).into_iter();
    let further = batches.map(|arns| {
        let cluster_arn = cluster_arn.to_owned();
        Some(Lead::Further(Referrers::EcsServices { cluster_arn, arns }))
    });
    page(api_call, further, reply.next_token())
}

pub async fn services(session: &Session, cluster_arn: &str, arns: &Values) -> Leads {
    let api_call = ApiCall::DescribeEcsServices;
    let request = session
        .ecs
        .describe_services()
        .cluster(cluster_arn)
        .set_services(Some(arns.as_slice().to_vec()));
    let reply = request.send().await.classify(api_call)?;
    // A service that was deleted after it was listed is `MISSING`.
    let mut failures = reply.failures().iter();
    if let Some(failure) = failures.find(|it| it.reason() != Some("MISSING")) {
        return Err(refused_item(api_call, failure.reason(), failure.arn()));
    }
    let listed = reply.services().iter().map(|it| {
        let name = format!("{}/{}", last_part(cluster_arn), it.service_name()?);
        workload("ECS service", Some(&name), network_of(it))
    });
    page(api_call, listed, None)
}

/// A service that CodeDeploy or another controller deploys has its network settings in its task sets.
fn network_of(service: &Service) -> impl Iterator<Item = &String> {
    let (deployments, task_sets) = (service.deployments().iter(), service.task_sets().iter());
    let settings = chain!(
        service.network_configuration(),
        deployments.filter_map(|it| it.network_configuration()),
        task_sets.filter_map(|it| it.network_configuration()),
    );
    settings
        .filter_map(|it| it.awsvpc_configuration())
        .flat_map(|it| chain(it.subnets(), it.security_groups()))
}
