//! The reads of RAM, VPC Lattice, Lambda and ECS: which of their resources name a VPC, a subnet or a security group.

use aws_sdk_ec2::types::Filter;
use aws_sdk_ecs::types::Service;
use aws_sdk_lambda::types::FunctionVersion;
use aws_sdk_ram::types::{ResourceShareAssociationStatus as Status, ResourceShareAssociationType};
use aws_smithy_runtime_api::client::result::SdkError;
use itertools::chain;

use super::errors::{Classify, page, refused_item};
use super::fields::id;
use super::session::Session;
use crate::sweep::cloud::api::{Page, Token};
use crate::sweep::model::{ApiCall, CloudResult, Referrer, Referrers, Resident, Values};

const ECS_PAGE: i32 = 100;
const RAM_PAGE: i32 = 500;

type Listed = CloudResult<Page<Referrer>>;

pub async fn list(session: &Session, listing: &Referrers, token: Token) -> Listed {
    match listing {
        Referrers::Shares => shares(&session.ram, token).await,
        Referrers::LatticeAssociations { vpc_id } => {
            lattice_associations(session, vpc_id, token).await
        }
        Referrers::Functions => functions(&session.lambda, token).await,
        Referrers::EcsServices { cluster_arn, arns } => {
            described_services(&session.ecs, cluster_arn, arns).await
        }
    }
}

async fn shares(ram: &aws_sdk_ram::Client, token: Token) -> Listed {
    let api_call = ApiCall::GetShareAssociations;
    let request = ram
        .get_resource_share_associations()
        .association_type(ResourceShareAssociationType::Resource);
    let reply = request
        .max_results(RAM_PAGE)
        .set_next_token(token)
        .send()
        .await
        .classify(api_call)?;
    let associations = reply.resource_share_associations().iter();
    let listed = associations
        .filter(|it| !matches!(it.status(), Some(Status::Disassociated | Status::Failed)))
        .map(|it| {
            Some(Referrer {
                resident: Resident::Share(id(it
                    .resource_share_name()
                    .or(it.resource_share_arn()))?),
                ids: [last_part(it.associated_entity()?)].into(),
            })
        });
    page(api_call, listed, reply.next_token())
}

async fn lattice_associations(session: &Session, vpc_id: &str, token: Token) -> Listed {
    let api_call = ApiCall::ListLatticeAssociations;
    let request = session
        .lattice
        .list_service_network_vpc_associations()
        .vpc_identifier(vpc_id);
    let reply = request.set_next_token(token).send().await;
    if matches!(reply, Err(SdkError::DispatchFailure(_))) && !offers_lattice(session).await? {
        return page(api_call, std::iter::empty(), None);
    }
    let reply = reply.classify(api_call)?;
    let listed = reply.items().iter().map(|it| {
        Some(Referrer {
            resident: Resident::LatticeAssociation(id(it.id())?),
            ids: [vpc_id.to_owned()].into(),
        })
    });
    page(api_call, listed, reply.next_token())
}

/// A region without Lattice has no endpoint for it, which looks like an outage. To tell the two apart, this looks for
/// Lattice's managed prefix list, which exists only where Lattice does.
async fn offers_lattice(session: &Session) -> CloudResult<bool> {
    let name = format!("com.amazonaws.{}.vpc-lattice", session.region);
    let filter = Filter::builder()
        .name("prefix-list-name")
        .values(name)
        .build();
    let request = session.ec2.describe_managed_prefix_lists().filters(filter);
    let reply = request
        .send()
        .await
        .classify(ApiCall::DescribePrefixLists)?;
    // With more pages to come, its absence is not proven.
    Ok(!reply.prefix_lists().is_empty() || id(reply.next_token()).is_some())
}

/// With every version, since an alias may point to an old one that has other settings.
async fn functions(lambda: &aws_sdk_lambda::Client, token: Token) -> Listed {
    let api_call = ApiCall::ListFunctions;
    let request = lambda
        .list_functions()
        .function_version(FunctionVersion::All);
    let reply = request.set_marker(token).send().await.classify(api_call)?;
    let listed = reply
        .functions()
        .iter()
        .filter_map(|it| Some((it, it.vpc_config()?)))
        .map(|(function, vpc)| {
            Some(Referrer {
                resident: Resident::Function(id(function.function_name())?),
                ids: chain(vpc.subnet_ids(), vpc.security_group_ids())
                    .cloned()
                    .collect(),
            })
        });
    page(api_call, listed, reply.next_marker())
}

pub async fn ecs_clusters(ecs: &aws_sdk_ecs::Client, token: Token) -> CloudResult<Page<String>> {
    let api_call = ApiCall::ListEcsClusters;
    let reply = ecs
        .list_clusters()
        .set_next_token(token)
        .send()
        .await
        .classify(api_call)?;
    let arns = reply.cluster_arns().iter().map(|it| id(Some(it)));
    page(api_call, arns, reply.next_token())
}

pub async fn ecs_services(
    ecs: &aws_sdk_ecs::Client,
    cluster_arn: &str,
    token: Token,
) -> CloudResult<Page<String>> {
    let api_call = ApiCall::ListEcsServices;
    let request = ecs
        .list_services()
        .cluster(cluster_arn)
        .max_results(ECS_PAGE);
    let reply = request
        .set_next_token(token)
        .send()
        .await
        .classify(api_call)?;
    let arns = reply.service_arns().iter().map(|it| id(Some(it)));
    page(api_call, arns, reply.next_token())
}

async fn described_services(ecs: &aws_sdk_ecs::Client, cluster_arn: &str, arns: &Values) -> Listed {
    let api_call = ApiCall::DescribeEcsServices;
    let request = ecs
        .describe_services()
        .cluster(cluster_arn)
        .set_services(Some(arns.as_slice().to_vec()));
    let reply = request.send().await.classify(api_call)?;
    // A service that was deleted after it was listed is `MISSING`.
    if let Some(failure) = reply
        .failures()
        .iter()
        .find(|it| it.reason() != Some("MISSING"))
    {
        return Err(refused_item(api_call, failure.reason(), failure.arn()));
    }
    let listed = reply.services().iter().map(|it| {
        let name = format!("{}/{}", last_part(cluster_arn), it.service_name()?);
        Some(Referrer {
            resident: Resident::EcsService(name),
            ids: network_of(it).cloned().collect(),
        })
    });
    page(api_call, listed, None)
}

/// A service that CodeDeploy or another controller deploys has its network settings in its task sets.
fn network_of(service: &Service) -> impl Iterator<Item = &String> {
    let settings = chain!(
        service.network_configuration(),
        service
            .deployments()
            .iter()
            .filter_map(|it| it.network_configuration()),
        service
            .task_sets()
            .iter()
            .filter_map(|it| it.network_configuration()),
    );
    settings
        .filter_map(|it| it.awsvpc_configuration())
        .flat_map(|it| chain(it.subnets(), it.security_groups()))
}

/// The id or name that an ARN ends with.
fn last_part(arn: &str) -> String {
    arn.rsplit_once('/')
        .map_or(arn, |(_, last)| last)
        .to_owned()
}
