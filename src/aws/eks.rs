//! EKS's reads.

use aws_sdk_eks::Client;

use super::errors::{Classify, page, required};
use super::fields::{id, text, timestamp};
use crate::sweep::cloud::api::{Page, Token};
use crate::sweep::model::{
    ApiCall, CloudError, CloudResult, Cluster, ClusterPart, ErrorKind, Part,
};

const PAGE: i32 = 100;

/// Includes connected (external) clusters, since DescribeCluster finds those too.
pub async fn cluster_names(eks: &Client, token: Token) -> CloudResult<Page<String>> {
    let (api_call, request) = (ApiCall::ListClusters, eks.list_clusters().include("all"));
    let reply = request
        .max_results(PAGE)
        .set_next_token(token)
        .send()
        .await
        .classify(api_call)?;
    page(
        api_call,
        reply.clusters().iter().cloned().map(Some),
        reply.next_token(),
    )
}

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
    let remote = cluster.remote_network_config();
    let of_nodes = remote
        .iter()
        .flat_map(|it| it.remote_node_networks())
        .flat_map(|it| it.cidrs());
    let of_pods = remote
        .iter()
        .flat_map(|it| it.remote_pod_networks())
        .flat_map(|it| it.cidrs());
    Ok(Cluster {
        remote_networks: of_nodes
            .chain(of_pods)
            .filter_map(|it| crate::sweep::model::address_block(it))
            .collect(),
        status: text(cluster.status()),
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

/// Lists one kind of part. The list is empty if the region or the cluster does not support that kind.
pub async fn parts(
    eks: &Client,
    cluster: &str,
    part: ClusterPart,
    token: Token,
) -> CloudResult<Page<String>> {
    let is_lacking = |error: &CloudError| {
        let has_no_fargate = part == ClusterPart::FargateProfile
            && error
                .message
                .contains("is not authorized to use this service");
        has_no_fargate
            || error
                .message
                .contains("not supported for local EKS clusters")
    };
    match list_parts(eks, cluster, part, token).await {
        Err(error) if is_lacking(&error) => Ok(Page {
            items: Vec::new(),
            next: None,
        }),
        listed => listed,
    }
}

async fn list_parts(
    eks: &Client,
    cluster: &str,
    part: ClusterPart,
    token: Token,
) -> CloudResult<Page<String>> {
    let api_call = part.listing();
    // The SDK's builders share these methods, but no trait.
    macro_rules! names {
        ($list:ident, $items:ident, $name_of:expr) => {{
            let request = eks.$list().cluster_name(cluster).max_results(PAGE);
            let reply = request.set_next_token(token).send().await;
            let reply = reply.classify(api_call)?;
            let names = reply.$items().iter().map($name_of);
            page(api_call, names, reply.next_token())
        }};
    }
    let itself = |name: &String| Some(name.clone());
    match part {
        ClusterPart::NodeGroup => names!(list_nodegroups, nodegroups, itself),
        ClusterPart::FargateProfile => names!(list_fargate_profiles, fargate_profile_names, itself),
        ClusterPart::Capability => {
            names!(list_capabilities, capabilities, |it| id(
                it.capability_name()
            ))
        }
        ClusterPart::Addon => names!(list_addons, addons, itself),
    }
}

pub async fn part(eks: &Client, cluster: &str, kind: ClusterPart, name: &str) -> CloudResult<Part> {
    let api_call = kind.description();
    macro_rules! describe {
        ($describe:ident, $name:ident, $field:ident, $arn:ident) => {{
            let request = eks.$describe().cluster_name(cluster).$name(name);
            let reply = request.send().await.classify(api_call)?;
            let part = required(api_call, reply.$field())?;
            let issues = part.health().into_iter().flat_map(|it| it.issues());
            let health_issues =
                issues.map(|it| format!("{}: {}", text(it.code()), text(it.message())));
            Part {
                kind,
                health_issues: health_issues.collect(),
                cluster: cluster.to_owned(),
                name: name.to_owned(),
                arn: required(api_call, id(part.$arn()))?,
                status: text(part.status()),
                tags: part.tags().cloned().into_iter().flatten().collect(),
            }
        }};
    }
    Ok(match kind {
        ClusterPart::NodeGroup => {
            describe!(describe_nodegroup, nodegroup_name, nodegroup, nodegroup_arn)
        }
        ClusterPart::FargateProfile => describe!(
            describe_fargate_profile,
            fargate_profile_name,
            fargate_profile,
            fargate_profile_arn
        ),
        ClusterPart::Capability => describe!(describe_capability, capability_name, capability, arn),
        ClusterPart::Addon => describe!(describe_addon, addon_name, addon, addon_arn),
    })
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
