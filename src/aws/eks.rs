//! EKS's reads.

use aws_sdk_eks::Client;

use super::errors::{Classify, page, required};
use super::{id, text, timestamp};
use crate::sweep::cloud::api::{Page, Token};
use crate::sweep::model::{ApiCall, CloudError, CloudResult, Cluster, ClusterPart, ErrorKind};

const PAGE: i32 = 100;

pub async fn cluster(eks: &Client, name: &str) -> CloudResult<Cluster> {
    let api_call = ApiCall::DescribeCluster;
    if !could_be_eks_name(name) {
        return Err(CloudError {
            api_call,
            kind: ErrorKind::NotFound,
            message: "no EKS cluster can have this name".to_owned(),
        });
    }
    let reply = eks
        .describe_cluster()
        .name(name)
        .send()
        .await
        .classify(api_call)?;
    let cluster = required(api_call, reply.cluster())?;
    let network = cluster.resources_vpc_config();
    Ok(Cluster {
        status: text(cluster.status().map(|status| status.as_str())),
        vpc_id: id(network.and_then(|network| network.vpc_id())),
        security_group_id: id(network.and_then(|network| network.cluster_security_group_id())),
        configured_groups: network
            .into_iter()
            .flat_map(|it| it.security_group_ids())
            .cloned()
            .collect(),
        created: timestamp(cluster.created_at()),
        deletion_protection: cluster.deletion_protection().unwrap_or(false),
    })
}

/// kOps names are domain names, which EKS rejects as invalid rather than as not found.
fn could_be_eks_name(name: &str) -> bool {
    name.len() <= 100
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
}

pub async fn parts(
    eks: &Client,
    cluster: &str,
    part: ClusterPart,
    token: Token,
) -> CloudResult<Page<String>> {
    let names =
        |api_call, names: &[String], next| page(api_call, names.iter().cloned().map(Some), next);
    match part {
        ClusterPart::NodeGroup => {
            let (api_call, request) = (
                ApiCall::ListNodeGroups,
                eks.list_nodegroups().cluster_name(cluster),
            );
            let reply = request
                .max_results(PAGE)
                .set_next_token(token)
                .send()
                .await
                .classify(api_call)?;
            names(api_call, reply.nodegroups(), reply.next_token())
        }
        ClusterPart::FargateProfile => {
            let (api_call, request) = (
                ApiCall::ListFargateProfiles,
                eks.list_fargate_profiles().cluster_name(cluster),
            );
            let reply = request
                .max_results(PAGE)
                .set_next_token(token)
                .send()
                .await
                .classify(api_call)?;
            names(api_call, reply.fargate_profile_names(), reply.next_token())
        }
        ClusterPart::Addon => {
            let (api_call, request) =
                (ApiCall::ListAddons, eks.list_addons().cluster_name(cluster));
            let reply = request
                .max_results(PAGE)
                .set_next_token(token)
                .send()
                .await
                .classify(api_call)?;
            names(api_call, reply.addons(), reply.next_token())
        }
    }
}

pub async fn part_status(
    eks: &Client,
    cluster: &str,
    part: ClusterPart,
    name: &str,
) -> CloudResult<String> {
    match part {
        ClusterPart::NodeGroup => {
            let request = eks
                .describe_nodegroup()
                .cluster_name(cluster)
                .nodegroup_name(name);
            let reply = request.send().await.classify(ApiCall::DescribeNodeGroup)?;
            Ok(text(
                reply
                    .nodegroup()
                    .and_then(|group| Some(group.status()?.as_str())),
            ))
        }
        ClusterPart::FargateProfile => {
            let request = eks
                .describe_fargate_profile()
                .cluster_name(cluster)
                .fargate_profile_name(name);
            let reply = request
                .send()
                .await
                .classify(ApiCall::DescribeFargateProfile)?;
            Ok(text(
                reply
                    .fargate_profile()
                    .and_then(|profile| Some(profile.status()?.as_str())),
            ))
        }
        ClusterPart::Addon => {
            let request = eks.describe_addon().cluster_name(cluster).addon_name(name);
            let reply = request.send().await.classify(ApiCall::DescribeAddon)?;
            Ok(text(
                reply
                    .addon()
                    .and_then(|addon| Some(addon.status()?.as_str())),
            ))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::could_be_eks_name;

    #[test]
    fn eks_is_asked_only_about_names_that_it_accepts() {
        assert!(
            ["demo", "0_Demo-2", &"a".repeat(100)]
                .into_iter()
                .all(could_be_eks_name)
        );
        assert!(
            !["dev.k8s.local", "_demo", "-demo", "demo*", &"a".repeat(101)]
                .into_iter()
                .any(could_be_eks_name)
        );
    }
}
