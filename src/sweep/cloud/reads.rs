//! Each read that the engine makes.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::client::{Client, found};
use crate::sweep::model::{
    ApiCall, Balancer, By, CloudResult, Cluster, ClusterPart, EndpointService, Filter, Group,
    Index, Instance, InstanceProfile, Interface, Listing, NetworkKind, NetworkPart, Object, Part,
    Rule, ScalingGroup, Tags, Target, TargetGroup, Values,
};

impl Client {
    pub async fn index(&self, index: Index) -> CloudResult<Vec<String>> {
        self.whole(index.api_call(), |token| self.cloud.index(index, token))
            .await
    }

    pub async fn network(
        &self,
        kind: NetworkKind,
        by: By,
        values: &[&str],
    ) -> CloudResult<Vec<NetworkPart>> {
        let page = |filter, token| async move { self.cloud.network(kind, &filter, token).await };
        self.filtered(kind.api_call(), by, values, page).await
    }

    pub async fn interfaces(&self, by: By, values: &[&str]) -> CloudResult<Vec<Interface>> {
        let page = |filter, token| async move { self.cloud.interfaces(&filter, token).await };
        self.filtered(ApiCall::DescribeInterfaces, by, values, page)
            .await
    }

    pub async fn instances(&self, by: By, values: &[&str]) -> CloudResult<Vec<Instance>> {
        let page = |filter, token| async move { self.cloud.instances(&filter, token).await };
        self.filtered(ApiCall::DescribeInstances, by, values, page)
            .await
    }

    pub async fn groups(&self, by: By, values: &[&str]) -> CloudResult<Vec<Group>> {
        let page = |filter, token| async move { self.cloud.groups(&filter, token).await };
        self.filtered(ApiCall::DescribeGroups, by, values, page)
            .await
    }

    pub async fn rules(&self, group_ids: &[&str]) -> CloudResult<Vec<Rule>> {
        let page =
            |filter: Filter, token| async move { self.cloud.rules(&filter.values, token).await };
        self.filtered(ApiCall::DescribeRules, By::Id, group_ids, page)
            .await
    }

    pub async fn tagged(&self, listing: Listing, tag_keys: &[&str]) -> CloudResult<Vec<Object>> {
        let page = |filter, token| async move { self.cloud.objects(listing, &filter, token).await };
        self.filtered(listing.api_call(), By::TagKey, tag_keys, page)
            .await
    }

    pub async fn endpoint_services(&self) -> CloudResult<Vec<EndpointService>> {
        self.whole(ApiCall::DescribeEndpointServices, |token| {
            self.cloud.endpoint_services(token)
        })
        .await
    }

    pub async fn instance_is_protected(&self, id: &str) -> CloudResult<Option<bool>> {
        found(
            self.call(ApiCall::DescribeInstanceAttribute, || {
                self.cloud.instance_is_protected(id)
            })
            .await,
        )
    }

    pub async fn classic_balancers(&self) -> CloudResult<Vec<Balancer>> {
        self.whole(ApiCall::DescribeClassicBalancers, |token| {
            self.cloud.classic_balancers(None, token)
        })
        .await
    }

    pub async fn classic_balancers_named(&self, names: &[&str]) -> CloudResult<Vec<Balancer>> {
        let batch = |names| async move {
            Ok(self
                .cloud
                .classic_balancers(Some(&names), None)
                .await?
                .items)
        };
        self.named(ApiCall::DescribeClassicBalancers, names, batch, |it| &it.id)
            .await
    }

    pub async fn balancers(&self) -> CloudResult<Vec<Balancer>> {
        self.whole(ApiCall::DescribeBalancers, |token| {
            self.cloud.balancers(token)
        })
        .await
    }

    pub async fn target_groups(&self) -> CloudResult<Vec<TargetGroup>> {
        self.whole(ApiCall::DescribeTargetGroups, |token| {
            self.cloud.target_groups(None, token)
        })
        .await
    }

    /// Empty if the balancer is gone.
    pub async fn target_groups_of(&self, balancer_arn: &str) -> CloudResult<Vec<TargetGroup>> {
        let page = |token| self.cloud.target_groups(Some(balancer_arn), token);
        Ok(found(self.paged(ApiCall::DescribeTargetGroups, page).await)?.unwrap_or_default())
    }

    pub async fn scaling_groups(
        &self,
        tag_keys: &BTreeSet<String>,
    ) -> CloudResult<Vec<ScalingGroup>> {
        let list = |tag_keys: Vec<String>| async move {
            let mut groups = BTreeMap::new();
            for keys in Values::batches(tag_keys, Values::PER_SCALING_FILTER) {
                let page = |token| self.cloud.scaling_groups(&keys, token);
                let listed = self.paged(ApiCall::DescribeScalingGroups, page).await?;
                groups.extend(listed.into_iter().map(|it| (it.name.clone(), it)));
            }
            Ok(groups.into_values().collect())
        };
        let keys = Vec::from_iter(tag_keys.iter().map(String::as_str));
        self.pooled(
            (ApiCall::DescribeScalingGroups, Some(By::TagKey)),
            &keys,
            list,
            |it: &ScalingGroup, keys| it.tags.keys().any(|key| keys.contains(key)),
        )
        .await
    }

    pub async fn classic_tags(&self, names: &[&str]) -> CloudResult<HashMap<String, Tags>> {
        let batch = |names| async move { self.cloud.classic_tags(&names).await };
        Ok(self
            .named(ApiCall::DescribeClassicTags, names, batch, |(name, _)| name)
            .await?
            .into_iter()
            .collect())
    }

    /// Of balancers and target groups.
    pub async fn balancer_tags(&self, arns: &[&str]) -> CloudResult<HashMap<String, Tags>> {
        let batch = |arns| async move { self.cloud.balancer_tags(&arns).await };
        Ok(self
            .named(ApiCall::DescribeBalancerTags, arns, batch, |(arn, _)| arn)
            .await?
            .into_iter()
            .collect())
    }

    pub async fn balancer_is_protected(&self, arn: &str) -> CloudResult<Option<bool>> {
        found(
            self.call(ApiCall::DescribeBalancerAttributes, || {
                self.cloud.balancer_is_protected(arn)
            })
            .await,
        )
    }

    pub async fn targets(&self, target_group_arn: &str) -> CloudResult<Option<Vec<Target>>> {
        found(
            self.call(ApiCall::DescribeTargetHealth, || {
                self.cloud.targets(target_group_arn)
            })
            .await,
        )
    }

    pub async fn cluster(&self, name: &str) -> CloudResult<Option<Cluster>> {
        if self.is_for_census()
            && !self
                .index(Index::Clusters)
                .await?
                .iter()
                .any(|it| it == name)
        {
            return Ok(None);
        }
        found(
            self.call(ApiCall::DescribeCluster, || self.cloud.cluster(name))
                .await,
        )
    }

    pub async fn cluster_parts(
        &self,
        cluster: &str,
        part: ClusterPart,
    ) -> CloudResult<Vec<String>> {
        let api_call = match part {
            ClusterPart::NodeGroup => ApiCall::ListNodeGroups,
            ClusterPart::FargateProfile => ApiCall::ListFargateProfiles,
            ClusterPart::Addon => ApiCall::ListAddons,
        };
        self.paged(api_call, |token| {
            self.cloud.cluster_parts(cluster, part, token)
        })
        .await
    }

    pub async fn cluster_part(
        &self,
        cluster: &str,
        part: ClusterPart,
        name: &str,
    ) -> CloudResult<Option<Part>> {
        let api_call = match part {
            ClusterPart::NodeGroup => ApiCall::DescribeNodeGroup,
            ClusterPart::FargateProfile => ApiCall::DescribeFargateProfile,
            ClusterPart::Addon => ApiCall::DescribeAddon,
        };
        found(
            self.call(api_call, || self.cloud.cluster_part(cluster, part, name))
                .await,
        )
    }

    pub async fn instance_profiles(&self) -> CloudResult<Vec<InstanceProfile>> {
        self.whole(ApiCall::ListInstanceProfiles, |token| {
            self.cloud.instance_profiles(token)
        })
        .await
    }

    pub async fn instance_profile(&self, name: &str) -> CloudResult<Option<InstanceProfile>> {
        found(
            self.call(ApiCall::GetInstanceProfile, || {
                self.cloud.instance_profile(name)
            })
            .await,
        )
    }
}
